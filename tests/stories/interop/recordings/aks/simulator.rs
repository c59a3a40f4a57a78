//! The simulator answers the recorded writes as AKS did.

use std::collections::BTreeSet;

use reqwest::blocking::Client;
use serde_json::Value;
use trueup_sim::{Options, Simulator};

use super::tapes::{Recorded, tapes};
use crate::azure::fixture::token;

/// Places in a reply that the simulator leaves out, each with the reason.
const LEFT_OUT: &[(&str, &str)] = &[(
    "addonProfiles.azurepolicy",
    "A policy of the subscription added it, unasked.",
)];

/// The JSON type at each place in a value. A list's elements share one place.
fn shape(value: &Value, path: &str, found: &mut BTreeSet<(String, &'static str)>) {
    let kind = match value {
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            return items
                .iter()
                .for_each(|it| shape(it, &format!("{path}[]"), found));
        }
        Value::Object(members) => {
            return (members.iter())
                .for_each(|(key, it)| shape(it, &format!("{path}.{key}"), found));
        }
    };
    found.insert((path.to_owned(), kind));
}

fn shape_of(value: &Value) -> BTreeSet<(String, &'static str)> {
    let mut found = BTreeSet::new();
    shape(value, "", &mut found);
    found
}

/// The default version, its patch and the network have changed since, and later writes build on the old ones.
fn with_its_days_defaults(write: &Recorded) -> Value {
    let mut body = write.request_body.clone();
    if write.status == 201 && write.route() == "managedclusters/*" {
        let chosen = &write.response_body["properties"];
        let asked = &mut body["properties"];
        asked["kubernetesVersion"] = chosen["currentKubernetesVersion"].clone();
        if asked["networkProfile"]["networkPlugin"].is_null()
            && chosen["networkProfile"]["networkPlugin"] == "kubenet"
        {
            asked["networkProfile"]["networkPlugin"] = "kubenet".into();
        }
    }
    body
}

struct Replay {
    sim: Simulator,
    client: Client,
    token: String,
}

impl Replay {
    /// The recordings have versions and regions that are long gone, so the simulator is lenient.
    fn start() -> Self {
        let sim = Simulator::start(Options {
            lenient: true,
            ..Options::default()
        })
        .unwrap();
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .build()
            .unwrap();
        let token = token(&sim, &client);
        Self { sim, client, token }
    }

    /// The status, the body, and what its operation says once it has ended.
    fn send(&self, write: &Recorded) -> (u16, Value, Option<Value>) {
        let url = format!("{}/azure/{}", self.sim.url(), write.target());
        let mut request = self.client.request(write.method.parse().unwrap(), url);
        if !write.request_body.is_null() {
            request = request.json(&with_its_days_defaults(write));
        }
        let reply = request.bearer_auth(&self.token).send().unwrap();
        self.sim.finish_operations();
        let operation = reply.headers().get("azure-asyncoperation").map(|link| {
            let poll = self
                .client
                .get(link.to_str().unwrap())
                .bearer_auth(&self.token);
            poll.send().unwrap().json().unwrap()
        });
        (
            reply.status().as_u16(),
            reply.json().unwrap_or_default(),
            operation,
        )
    }
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_simulator_answers_the_recorded_writes_with_the_same_statuses_and_shapes() {
    let tapes = tapes();
    let replies = tapes.values().flatten().map(|it| &it.response_body);
    let ever_seen: BTreeSet<_> = replies.flat_map(shape_of).collect();
    let (mut problems, mut excused, mut count) = (BTreeSet::new(), BTreeSet::new(), 0);
    for (name, tape) in &tapes {
        let replay = Replay::start();
        // A 404 for a write comes of deleting the resource group, which the tapes leave out.
        for write in tape.iter().filter(|it| it.is_write() && it.status != 404) {
            let (status, body, operation) = replay.send(write);
            let mut note = |what: String| {
                problems.insert(format!(
                    "{name}: {} {}: {what}",
                    write.method,
                    write.route()
                ))
            };
            count += 1;
            // Two tapes begin after their cluster was made.
            let is_late_start = (status, write.status) == (201, 200)
                && write.path() == tape[0].path()
                && tape[0].status == 200;
            if (status != write.status && !is_late_start)
                || operation.is_some() != write.operation().is_some()
            {
                note(format!(
                    "{status} where AKS said {}: {}",
                    write.status, body["message"]
                ));
                continue;
            }
            let (ours, theirs) = (shape_of(&body), shape_of(&write.response_body));
            for (path, kind) in ours.iter().chain(&shape_of(&operation.unwrap_or_default())) {
                if !ever_seen.contains(&(path.clone(), *kind)) {
                    note(format!("AKS never had the {kind} {path}"));
                }
            }
            // The older tapes are of previews, with fields that the stable API does not have.
            for (path, _) in theirs
                .difference(&ours)
                .filter(|_| name.starts_with("aso-"))
            {
                match LEFT_OUT.iter().find(|(part, _)| path.contains(part)) {
                    Some(excuse) => drop(excused.insert(excuse)),
                    None => drop(note(format!("the simulator leaves out {path}"))),
                }
            }
        }
    }
    assert!(problems.is_empty(), "{problems:#?}");
    assert_eq!(excused.len(), LEFT_OUT.len(), "only {excused:?} are needed");
    assert!(count >= 100, "{count}");
    println!("replayed {count} writes");
}
