//! Each recorded write, said in our fields, against the object that GKE then returned.

use std::collections::BTreeMap;

use trueup_adapter_google::ADAPTER;
use trueup_adapter_sdk::*;
use trueup_core::declared::{Occasion, add_defaults, leaves};
use trueup_core::{Ignored, Stages};

use super::objects::{Objects, POOL, flatten, schema, type_of};
use super::tapes::{Recorded, tapes};

/// The members of updates whose place in the object is not their own name without `desired`.
#[rustfmt::skip]
const PLACES: &[(&str, &str)] = &[
    ("desiredClusterAutoscaling", "autoscaling"),
    ("desiredNodePoolAutoscaling", "autoscaling"),
    ("desiredNodePoolAutoConfigNetworkTags", "nodePoolAutoConfig.networkTags"),
    ("desiredDefaultEnablePrivateNodes", "networkConfig.defaultEnablePrivateNodes"),
    ("desiredEnablePrivateEndpoint", "privateClusterConfig.enablePrivateEndpoint"),
    ("containerdConfig", "config.containerdConfig"),
    ("linuxNodeConfig", "config.linuxNodeConfig"),
    ("taints", "config"),
];

/// Places in a request, and where a reply has the same value.
#[rustfmt::skip]
const MOVED: &[(&str, &str)] = &[
    ("network", "networkConfig.network"),
    ("subnetwork", "networkConfig.subnetwork"),
    ("initialClusterVersion", "currentMasterVersion"),
    ("masterAuthorizedNetworksConfig", "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig"),
    ("privateClusterConfig.enablePrivateEndpoint", "controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint"),
    ("privateClusterConfig.masterGlobalAccessConfig.enabled", "controlPlaneEndpointsConfig.ipEndpointsConfig.globalAccess"),
    ("privateClusterConfig.enablePrivateNodes", "networkConfig.defaultEnablePrivateNodes"),
];

/// Members that say which object is meant, or which version of it.
const NOT_VALUES: &[&str] = &[
    "name",
    "nodePoolId",
    "desiredNodePoolId",
    "labelFingerprint",
];

/// The recorder put this in the place of every range for pods, in its later recordings.
const OVERWRITTEN_RANGE: &str = "10.112.0.0/14";

/// A write as the path of its object, and the part of that object that it asks for.
fn asked(write: &Recorded) -> (String, Value) {
    let (path, body) = (write.path().split(':').next().unwrap(), &write.request_body);
    for key in ["cluster", "nodePool"] {
        if let Some(name) = body[key].text("name") {
            return (format!("{path}/{name}"), body[key].clone());
        }
    }
    let update = body.get("update").unwrap_or(body);
    let mut part = json!({});
    for (key, value) in update.as_object().unwrap() {
        let (first, rest) = key.trim_start_matches("desired").split_at(1);
        let usual = first.to_lowercase() + rest;
        let listed = PLACES.iter().find(|(member, _)| member == key);
        if !NOT_VALUES.contains(&key.as_str()) {
            part.put(listed.map_or(&usual, |(_, place)| place), value.clone());
        }
    }
    match update.text("desiredNodePoolId") {
        Some(pool) => (format!("{path}/nodePools/{pool}"), part),
        None => (path.to_owned(), part),
    }
}

/// The files that ask for that part of an object, as the engine would hand them to the diff.
fn declared(path: &str, part: &Value, occasion: Occasion) -> trueup_core::Value {
    let type_name = type_of(path);
    let fields = &schema(type_name).fields;
    let mut part = part.clone();
    // A request leaves `false` out.
    if part.at("autoscaling.defaultComputeClassConfig") == &json!({}) {
        part.put("autoscaling.defaultComputeClassConfig.enabled", false);
    }
    for (older, current) in MOVED {
        let value = part.pull(older);
        match value
            .as_bool()
            .filter(|_| current.ends_with("enablePublicEndpoint"))
        {
            Some(is_private) => part.put(current, !is_private),
            None if value.is_null() => {}
            None => part.put(current, value),
        }
    }
    let decoded = ADAPTER.resource(type_name).unwrap().table().decode(&part);
    let decoded = trueup_core::Value::from_json(&decoded).unwrap();
    let mut written = trueup_core::Value::empty_object();
    for leaf in leaves(fields, &decoded) {
        if leaf.value.as_str() != Some("") {
            written.put(&leaf.path, Some(leaf.value.clone()));
        }
    }
    add_defaults(fields, &mut written, occasion);
    let mut written = written.to_json();
    let segments: Vec<_> = path.split('/').collect();
    written.put("location", segments[3]);
    if type_name == POOL {
        written.put("cluster", segments[..6].join("/"));
    }
    let host = Objects::default().host();
    let normal = ADAPTER.normalize(&host, type_name, vec![written.into()]);
    trueup_core::Value::from_json(normal[0].as_ref().unwrap()).unwrap()
}

fn differences(objects: &Objects, path: &str, desired: &trueup_core::Value) -> Vec<String> {
    let live = objects.read(path, &[]).unwrap().value;
    let stages = Stages {
        prior: Some(desired),
        hashes: &BTreeMap::new(),
        desired,
        live: &trueup_core::Value::from_json(&live).unwrap(),
        ignored: &Ignored::default(),
    };
    let diff = trueup_core::diff(schema(type_of(path)), stages);
    let json =
        |value: &Option<trueup_core::Value>| Value::from(value.as_ref().map(|it| it.to_json()));
    let is_real = |change: &&trueup_core::FieldChange| json(&change.before) != OVERWRITTEN_RANGE;
    let changes = diff.changes.iter().filter(is_real).map(|change| {
        let (before, after) = (json(&change.before), json(&change.after));
        format!("{} is {before}, and not {after}", change.path)
    });
    let mut found: Vec<_> = changes.collect();
    found.extend(diff.refusals.into_iter().map(|remark| remark.message));

    let default_pool = format!("{path}/nodePools/default-pool");
    if let (Some(config), Some(_)) = (desired.at("node_config"), objects.get(&default_pool)) {
        let mut pool = trueup_core::Value::empty_object();
        pool.put("node_config", Some(config.clone()));
        found.extend(differences(objects, &default_pool, &pool));
    }
    found
}

fn is_write(one: &Recorded) -> bool {
    matches!(one.method.as_str(), "POST" | "PUT")
}

fn is_create(one: &Recorded) -> bool {
    one.path().ends_with("/clusters") || one.path().ends_with("/nodePools")
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn what_each_recorded_write_declares_reads_back_as_a_match() {
    let (mut problems, mut count) = (Vec::new(), 0);
    for (name, tape) in tapes() {
        let writes = tape.iter().enumerate();
        for (index, write) in writes.filter(|(_, one)| is_write(one) && one.status == 200) {
            let (path, part) = asked(write);
            let occasion = match is_create(write) {
                true => Occasion::Creation,
                false => Occasion::Update,
            };
            let desired = declared(&path, &part, occasion);
            let mut note = |problem| problems.push(format!("{name}:{}: {problem}", index + 1));

            let objects_at = |one: &Recorded| {
                let mut objects = Objects::default();
                objects.insert(one.path(), &one.response_body);
                (one.reads_object() && objects.get(&path).is_some()).then_some(objects)
            };
            let mut later = tape[index..]
                .iter()
                .skip_while(|one| !one.reads("operations"));
            let after = later.find_map(objects_at).unwrap();
            // An update that our fields missed altogether would match too.
            if let Some(before) = tape[..index].iter().rev().find_map(objects_at) {
                let (old, new) = (before.get(&path).unwrap(), after.get(&path).unwrap());
                let mut keys = part.as_object().unwrap().keys();
                if keys.any(|key| old[key] != new[key])
                    && differences(&before, &path, &desired).is_empty()
                {
                    note("it matched before the write".to_owned());
                }
            }
            differences(&after, &path, &desired)
                .into_iter()
                .for_each(&mut note);
            count += 1;
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    assert!(count > 50, "only {count} writes");
    println!("{count} recorded writes read back as a match");
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn our_creates_send_what_the_recorded_ones_did() {
    let mut problems = Vec::new();
    for (name, tape) in tapes() {
        for write in tape.iter().filter(|one| is_write(one) && is_create(one)) {
            let (path, part) = asked(write);
            let change =
                Change::Create(declared(&path, &part, Occasion::Creation).to_json().into());
            let resource = ADAPTER.resource(type_of(&path)).unwrap();
            let calls = resource
                .translate(&Objects::default().host(), &change)
                .unwrap();
            let ours = flatten(calls[0].request.body.as_ref().unwrap());
            for (place, value) in flatten(&write.request_body) {
                if !ours.contains_key(&place) {
                    problems.push(format!("{name}: {place} = {value} is not sent"));
                }
            }
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
