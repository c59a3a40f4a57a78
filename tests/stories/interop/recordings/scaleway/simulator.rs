//! The recorded requests, sent again to the simulator.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value;
use trueup_sim::{Options, Simulator};

use super::cassette::{Recorded, cassettes};

/// Side calls of the recorded tests, to things that trueup does not manage.
const NOT_SIMULATED: &[&str] = &["vpc vpcs", "instance ips", "instance servers"];
/// Catalogues, of which the simulator has only the members that say what is on offer.
const ABRIDGED: &[&str] = &["instance products/servers", "rdb database-engines"];
/// Maps, whose keys are data.
const MAPS: &[&str] = &[
    "labels",
    "kubelet_args",
    "available_kubelet_args",
    "conditions",
    "servers",
];
/// Only the oldest recordings have it.
const RETIRED: &str = ".new_images_enabled";

/// Each place in a route's replies, with the kind of value there.
type Shapes = BTreeMap<String, BTreeSet<String>>;

fn collect(place: &str, value: &Value, shape: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(members) => {
            let is_map = MAPS.iter().any(|map| place.ends_with(&format!(".{map}")));
            for (name, member) in members {
                collect(
                    &format!("{place}.{}", if is_map { "*" } else { name }),
                    member,
                    shape,
                );
            }
            "object"
        }
        Value::Array(items) => {
            items
                .iter()
                .for_each(|item| collect(&format!("{place}[]"), item, shape));
            "array"
        }
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    shape.insert(format!("{place}: {kind}"));
}

/// A cloud whose operations end only when the recording shows that they had.
struct Replay {
    sim: Simulator,
    client: reqwest::blocking::Client,
    /// Recorded ids, node names and versions, and the simulator's own for them.
    names: BTreeMap<String, String>,
}

impl Replay {
    fn new(tape: &[Recorded]) -> Self {
        let options = Options {
            operation_duration: Duration::from_secs(3600),
            ..Options::default()
        };
        let mut replay = Self {
            sim: Simulator::start(options).unwrap(),
            client: reqwest::blocking::Client::builder()
                .no_proxy()
                .build()
                .unwrap(),
            names: BTreeMap::new(),
        };
        let offered = replay
            .request("GET", "k8s/v1/regions/fr-par/versions", &Value::Null)
            .1;
        let minor = |version: &str| version.rsplit_once('.').map(|(minor, _)| minor.to_owned());
        for asked in tape
            .iter()
            .filter_map(|one| one.request_body["version"].as_str())
        {
            let mut names = offered["versions"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|one| one["name"].as_str());
            let same_minor = names.find(|name| minor(name) == minor(asked)).unwrap();
            replay.names.insert(asked.into(), same_minor.into());
        }
        replay
    }

    fn request(&self, method: &str, target: &str, body: &Value) -> (u16, Value) {
        let rename = |text: String| {
            self.names
                .iter()
                .fold(text, |text, (real, ours)| text.replace(real, ours))
        };
        let environment: BTreeMap<_, _> = self.sim.environment().into_iter().collect();
        let url = format!("{}/{}", environment["SCW_API_URL"], rename(target.into()));
        let request = self.client.request(method.parse().unwrap(), url);
        let body = if body.is_null() {
            String::new()
        } else {
            rename(body.to_string())
        };
        let reply = request
            .header("X-Auth-Token", &environment["SCW_SECRET_KEY"])
            .body(body)
            .send()
            .unwrap();
        (reply.status().as_u16(), reply.json().unwrap_or_default())
    }

    fn send(&mut self, real: &Recorded) -> (u16, Value) {
        let send = || self.request(&real.method, real.target(), &real.request_body);
        let progress = |body: &Value| (body["status"].clone(), body["nodes"][0]["status"].clone());
        let (mut status, mut body) = send();
        let is_behind = match real.method.as_str() {
            "GET" => status != real.status || progress(&body) != progress(&real.response_body),
            _ => status == 409 || status == 412,
        };
        if is_behind {
            self.sim.finish_operations();
            (status, body) = send();
        }
        for place in ["/id", "/nodes/0/name"] {
            if let (Some(Value::String(real)), Some(Value::String(ours))) =
                (real.response_body.pointer(place), body.pointer(place))
            {
                self.names.insert(real.clone(), ours.clone());
            }
        }
        (status, body)
    }
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_simulator_answers_the_recorded_requests_with_the_same_statuses_and_shapes() {
    let (mut real_shapes, mut our_shapes) = (Shapes::new(), Shapes::new());
    let (mut problems, mut count) = (Vec::new(), 0);
    for (name, tape) in cassettes() {
        let mut replay = Replay::new(&tape);
        for (line, real) in (1..).zip(&tape) {
            if NOT_SIMULATED
                .iter()
                .any(|route| real.route().starts_with(route))
            {
                continue;
            }
            let (status, body) = replay.send(real);
            let (ours, theirs) = (&body["status"], &real.response_body["status"]);
            // Operations all end together here, so the simulator may be at rest sooner.
            let is_ahead = ours == "ready" && (theirs == "scaling" || theirs == "creating");
            if status != real.status || (ours != theirs && !is_ahead) {
                problems.push(format!(
                    "{name}, line {line}: {status} {ours} in place of {} {theirs}",
                    real.status
                ));
            }
            let route = format!("{} ({})", real.route(), real.status);
            collect(
                "",
                &real.response_body,
                real_shapes.entry(route.clone()).or_default(),
            );
            collect("", &body, our_shapes.entry(route).or_default());
            count += 1;
        }
    }
    for (route, real) in &real_shapes {
        let is_whole = !ABRIDGED.iter().any(|abridged| route.starts_with(abridged));
        let missing = real
            .difference(&our_shapes[route])
            .filter(|place| is_whole && !place.starts_with(RETIRED));
        problems.extend(missing.map(|place| format!("{route} lacks {place}")));
        problems.extend(
            our_shapes[route]
                .difference(real)
                .map(|place| format!("{route} invents {place}")),
        );
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    println!("{count} recorded requests answered alike");
}
