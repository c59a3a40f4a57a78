//! The recorded writes, sent again to the simulator.

use std::collections::{BTreeMap, BTreeSet};

use trueup_adapter_sdk::{Json, Value};
use trueup_sim::{Options, Simulator};

use super::objects::{Objects, flatten};
use super::tapes::{Recorded, tapes};

/// Endings of the fields whose values differ between any two clusters. Both must have one.
const ARBITRARY: &[&str] = &[
    "version",
    "endpoint",
    "self_link",
    "label_fingerprint",
    "certificate",
    "_cidr",
    "_cidr_block",
    "_range_name",
    "pod_range",
    "private_endpoint_subnetwork",
    "instance_group_urls",
];

/// Fields in which the simulator differs from some recording, with the reason.
#[rustfmt::skip]
const UNLIKE: &[(&str, &str)] = &[
    ("release_channel.channel", "which versions a channel has changes from week to week"),
    ("anonymous_authentication_config.mode", NEWER),
    ("ip_allocation_policy.network_tier_config.network_tier", NEWER),
    ("node_config.boot_disk.disk_type", NEWER),
    ("node_config.boot_disk.size_gb", NEWER),
    ("node_config.kubelet_config.max_parallel_image_pulls", NEWER),
];
const NEWER: &str = "the oldest recordings were made before GKE had this field";

/// GKE's beta API said this of requests that have the field, so the rule behind it is not known.
const UNEXPLAINED: &str = "The cert field in client is required.";

struct Replay {
    sim: Simulator,
    client: reqwest::blocking::Client,
}

impl Replay {
    fn request(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let environment: BTreeMap<_, _> = self.sim.environment().into_iter().collect();
        let url = format!("{}/google/container/v1/{path}", self.sim.url());
        let mut request = (self.client.request(method.parse().unwrap(), url))
            .bearer_auth(&environment["GOOGLE_OAUTH_ACCESS_TOKEN"]);
        if !body.is_null() {
            request = request.body(body.to_string());
        }
        let reply = request.send().unwrap();
        let answer = (reply.status().as_u16(), reply.json().unwrap());
        self.sim.finish_operations();
        answer
    }

    fn send(&self, real: &Recorded, recorded_version: &str) -> (u16, Value) {
        let mut body = real.request_body.clone();
        // What GKE adds depends on the version, and its default one has moved between recordings.
        if body["cluster"].is_object() {
            let minor: Vec<_> = recorded_version.split('.').take(2).collect();
            body.put("cluster.initialClusterVersion", minor.join("."));
            if body.at("cluster.releaseChannel").is_object() {
                body.put("cluster.releaseChannel.channel", "RAPID");
            }
        }
        if let Some((cluster, "setResourceLabels")) = real.path().split_once(':') {
            let (_, live) = self.request("GET", cluster, &Value::Null);
            body.put("labelFingerprint", live["labelFingerprint"].clone());
        }
        self.request(&real.method, real.path(), &body)
    }
}

/// The fields in which two replies for one object differ, the default pool's included.
fn differences(path: &str, real: &Value, ours: &Value) -> Vec<(String, String)> {
    let [real, ours] = [real, ours].map(|reply| {
        let mut objects = Objects::default();
        objects.insert(path, reply);
        objects.read(path, &["node_config"]).unwrap().value
    });
    let (real, ours) = (flatten(&real), flatten(&ours));
    let fields: BTreeSet<_> = real.keys().chain(ours.keys()).collect();
    let differing = fields.into_iter().filter_map(|field| {
        let [real, ours] = [&real, &ours].map(|side| {
            let mut value = side.get(field).map_or(Value::Null, |&value| value.clone());
            if let Value::Array(items) = &mut value {
                items.sort_by_key(Value::to_string);
            }
            value
        });
        let is_alike = match ARBITRARY.iter().any(|ending| field.ends_with(ending)) {
            true => real.is_null() == ours.is_null(),
            false => real == ours,
        };
        (!is_alike).then(|| (field.clone(), format!("{ours} in place of {real}")))
    });
    differing.collect()
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_simulator_rewrites_and_adds_what_gke_did() {
    let (mut problems, mut excused, mut count) = (BTreeMap::new(), BTreeSet::new(), 0);
    // Two tapes only go on reading a cluster that another made.
    for (name, tape) in tapes()
        .into_iter()
        .filter(|(_, tape)| tape[0].status == 404)
    {
        let replay = Replay {
            sim: Simulator::start(Options::default()).unwrap(),
            client: reqwest::blocking::Client::builder()
                .no_proxy()
                .build()
                .unwrap(),
        };
        let mut versions = tape
            .iter()
            .map(|one| &one.response_body["currentMasterVersion"]);
        let version = versions.find_map(Value::as_str).unwrap();
        let mut is_at_rest = true;
        for (line, real) in (1..).zip(&tape) {
            if real.reads("operations") && std::mem::replace(&mut is_at_rest, true) {
                // Its write repeated an earlier one, and was dropped from the recording.
                break;
            }
            let is_unexplained = real.response_body.text("error.message") == Some(UNEXPLAINED);
            if is_unexplained || (real.method == "GET" && !(real.reads_object() && is_at_rest)) {
                continue;
            }
            let (status, body) = replay.send(real, version);
            let place = format!("{name}:{line}");
            count += 1;
            if status != real.status {
                problems.insert(
                    format!("{status} in place of {}: {body}", real.status),
                    place,
                );
            } else if real.method != "GET" {
                is_at_rest = status != 200;
            } else {
                for (field, how) in differences(real.path(), &real.response_body, &body) {
                    if UNLIKE.iter().any(|(known, _)| *known == field) {
                        excused.insert(field);
                    } else {
                        problems.insert(format!("{field} is {how}"), place.clone());
                    }
                }
            }
        }
    }
    assert!(problems.is_empty(), "{problems:#?}");
    assert_eq!(excused.len(), UNLIKE.len(), "only {excused:?} still differ");
    println!("{count} recorded requests answered alike");
}
