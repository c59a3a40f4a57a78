//! The adapter, built natively, with its reads answered from the recordings.

use std::collections::BTreeSet;
use std::rc::Rc;

use trueup_adapter_scaleway::{ADAPTER, EVIDENCE};
use trueup_adapter_sdk::manifest::{Fields, Kind};
use trueup_adapter_sdk::*;

use super::cassette::{Recorded, cassettes};

const TRANSIENT: &[&str] = &[
    "creating",
    "updating",
    "deleting",
    "scaling",
    "provisioning",
    "configuring",
];

/// For each type: its route, and pairs of a field and the place in the reply that it must equal.
type Expected = (
    &'static str,
    &'static str,
    &'static [(&'static str, &'static str)],
);
const TYPES: &[Expected] = &[
    (
        "scaleway_k8s_cluster",
        "k8s clusters/*",
        &[
            ("name", "name"),
            ("version", "version"),
            ("tags", "tags"),
            ("apiserver_url", "cluster_url"),
            ("auto_upgrade.enable", "auto_upgrade.enabled"),
            (
                "auto_upgrade.maintenance_window_day",
                "auto_upgrade.maintenance_window.day",
            ),
            (
                "autoscaler_config.disable_scale_down",
                "autoscaler_config.scale_down_disabled",
            ),
            ("private_network_id", "private_network_id"),
        ],
    ),
    (
        "scaleway_k8s_pool",
        "k8s pools/*",
        &[
            ("node_type", "node_type"),
            ("current_size", "size"),
            ("labels", "labels"),
            ("taints", "taints"),
            ("kubelet_args", "kubelet_args"),
            ("upgrade_policy", "upgrade_policy"),
        ],
    ),
    (
        "scaleway_rdb_instance",
        "rdb instances/*",
        &[
            ("engine", "engine"),
            ("volume_type", "volume.type"),
            ("endpoint_ip", "endpoint.ip"),
            ("load_balancer.port", "endpoint.port"),
            ("disable_backup", "backup_schedule.disabled"),
            ("backup_schedule_retention", "backup_schedule.retention"),
        ],
    ),
    (
        "scaleway_vpc_private_network",
        "vpc private-networks/*",
        &[
            ("name", "name"),
            (
                "enable_default_route_propagation",
                "default_route_propagation_enabled",
            ),
        ],
    ),
    ("scaleway_k8s_acl", "k8s clusters/*/acls", &[]),
    ("scaleway_rdb_acl", "rdb instances/*/acls", &[]),
];

/// The recorded read that answers `request` at the moment `now`: the next one, or else the last.
fn answer<'a>(tape: &'a [Recorded], now: usize, request: &Request) -> Option<&'a Recorded> {
    let filters = ["pool_id", "resource_name", "page"];
    let matches = |recorded: &&Recorded| {
        let mut asked = request
            .query
            .iter()
            .filter(|(name, _)| filters.contains(&name.as_str()));
        recorded.method == "GET"
            && recorded.path() == request.path
            && asked.all(|(name, value)| recorded.target().contains(&format!("{name}={value}")))
    };
    let alive = |recorded: &&Recorded| recorded.status == 200;
    let mut others = tape[now..]
        .iter()
        .chain(tape[..now].iter().rev())
        .filter(alive);
    Some(&tape[now])
        .filter(matches)
        .or_else(|| others.find(matches))
}

fn host(tape: &Rc<[Recorded]>, now: usize) -> Context {
    let tape = tape.clone();
    Context::fake(&ADAPTER, json!({}), move |request| {
        match answer(&tape, now, request) {
            Some(recorded) => Response::new(recorded.status, &recorded.response_body),
            // The adapter's look at the endpoint after a 404, which Terraform does not take.
            None if request.query == [("page_size".into(), "1".into())] => {
                let lists = json!({ "clusters": [], "instances": [], "private_networks": [] });
                Response::new(200, &lists)
            }
            None => Response::new(404, &json!({ "type": "not_found" })),
        }
    })
}

/// Reads the object of the exchange at `now`, with every on-demand field that the tape can answer.
fn read(type_name: &str, tape: &Rc<[Recorded]>, now: usize) -> Option<Object> {
    let resource = ADAPTER.resource(type_name).unwrap();
    let parts: Vec<_> = tape[now].path().split('/').collect();
    let id = IdSource::Import(format!("{}/{}", parts[3], parts[5]));
    let first_read = tape
        .iter()
        .position(|one| one.path() == tape[now].path())
        .unwrap();
    let id = resource.parse_id(&host(tape, first_read), &id).unwrap();
    let is_recorded = |field: &&str| tape.iter().any(|one| one.path().ends_with(*field));
    let wanted = ["kubeconfig", "nodes", "certificate"]
        .into_iter()
        .filter(is_recorded);
    let options = ReadOptions {
        wanted: wanted.map(Into::into).collect(),
        raw: true,
    };
    resource
        .read(&host(tape, now).with_evidence(&EVIDENCE), &[id], &options)
        .unwrap()
        .remove(0)
        .unwrap()
}

fn fits(kind: &Kind, value: &Value) -> bool {
    let members_fit = |fields: &Fields, members: &Map<String, Value>| {
        members.iter().all(|(name, value)| {
            fields
                .get(name)
                .is_some_and(|field| fits(&field.kind, value))
        })
    };
    match (kind, value) {
        (Kind::Object(fields), Value::Object(members)) => members_fit(fields, members),
        (Kind::Map(of), Value::Object(entries)) => entries.values().all(|entry| fits(of, entry)),
        (Kind::List { of, .. }, Value::Array(items)) => items.iter().all(|item| fits(of, item)),
        (Kind::Integer, _) => value.is_i64(),
        _ => matches!(
            (kind, value),
            (Kind::String, Value::String(_))
                | (Kind::Bool, Value::Bool(_))
                | (Kind::Number, Value::Number(_))
        ),
    }
}

fn column(list: &[Value], member: &str) -> Vec<Value> {
    list.iter().map(|item| item[member].clone()).collect()
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn every_recorded_object_is_read_with_the_health_of_its_status() {
    let manifest = ADAPTER.describe();
    let (mut count, mut filled) = (0, BTreeSet::new());
    for (name, tape) in cassettes() {
        let tape: Rc<[Recorded]> = tape.into();
        for (now, recorded) in tape
            .iter()
            .enumerate()
            .filter(|(_, one)| one.method == "GET")
        {
            let Some((type_name, _, pairs)) = TYPES
                .iter()
                .find(|(_, route, _)| *route == recorded.route())
            else {
                continue;
            };
            let (place, real) = (format!("{name}, line {}", now + 1), &recorded.response_body);
            let Some(object) = read(type_name, &tape, now) else {
                assert_eq!(recorded.status, 404, "{place}");
                continue;
            };
            count += 1;
            let schema = Kind::Object(manifest.resources[*type_name].fields.clone());
            assert!(fits(&schema, &object.value), "{place}: {}", object.value);
            for (field, member) in *pairs {
                assert_eq!(object.value.at(field), real.at(member), "{place}: {field}");
            }
            assert_eq!(
                column(object.value.items("acl_rules"), "ip"),
                column(real.items("rules"), "ip"),
                "{place}"
            );
            let nodes = object.value.items("nodes");
            let mut addresses = column(object.raw.items("nodes"), "public_ip_v4");
            addresses.retain(|address| address != "");
            assert_eq!(column(nodes, "public_ip"), addresses, "{place}");
            match real.text("status") {
                Some(status) if TRANSIENT.contains(&status) => {
                    assert_eq!(object.health, Health::Settling(status.into()), "{place}");
                }
                Some(_) => assert_eq!(object.health, Health::Ready, "{place}"),
                None => {}
            }
            filled.extend(
                SELDOM
                    .iter()
                    .filter(|place| object.value.pointer(place).is_some_and(|text| text != "")),
            );
        }
    }
    assert_eq!(filled, SELDOM.iter().collect());
    println!("{count} recorded objects read");
}

/// What needs a further request or a conversion, and must have come out at least once.
const SELDOM: &[&str] = &[
    "/kubeconfig/0/token",
    "/kubeconfig/0/host",
    "/nodes/0/private_ips/1/address",
    "/certificate",
    "/settings/work_mem",
    "/ipv4_subnet/subnet_mask",
    "/ipv6_subnets/0/subnet",
    "/acl_rules/0/description",
    "/root_volume_size_in_gb",
];

#[test]
#[ignore = "run by cargo xtask interop"]
fn every_recorded_write_is_followed_to_its_end() {
    let writes = [
        ("scaleway_k8s_acl", "k8s clusters/*/acls"),
        ("scaleway_rdb_acl", "rdb instances/*/acls"),
        ("scaleway_k8s_pool", "k8s clusters/*/pools"),
        ("scaleway_k8s_pool", "k8s pools"),
        ("scaleway_k8s_cluster", "k8s clusters"),
        ("scaleway_rdb_instance", "rdb instances"),
        ("scaleway_vpc_private_network", "vpc private-networks"),
    ];
    let (mut count, mut polls) = (0, 0);
    for (name, tape) in cassettes() {
        let tape: Rc<[Recorded]> = tape.into();
        for (now, write) in tape
            .iter()
            .enumerate()
            .filter(|(_, one)| one.method != "GET")
        {
            let Some((type_name, _)) = writes
                .iter()
                .find(|(_, route)| write.route().starts_with(route))
            else {
                continue;
            };
            let (resource, place) = (
                ADAPTER.resource(type_name).unwrap(),
                format!("{name}, line {}", now + 1),
            );
            let method = match write.method.as_str() {
                "POST" => Method::Post,
                "PUT" => Method::Put,
                "PATCH" => Method::Patch,
                _ => Method::Delete,
            };
            let parts: Vec<_> = write.path().split('/').collect();
            let is_create = method == Method::Post && !write.path().ends_with("/upgrade");
            let mut request = Request::new("api", method, write.path());
            request.body = Some(write.request_body.clone()).filter(|body| !body.is_null());
            let step = Step::Replied(Exchange {
                id: (!is_create).then(|| format!("{}/{}", parts[3], parts[5])),
                request,
                response: Response::new(write.status, &write.response_body),
            });

            let mut progress = resource.follow(&host(&tape, now), &step).unwrap();
            if is_create {
                let id = progress.id.clone().unwrap();
                assert!(
                    id.ends_with(write.response_body.text("id").unwrap()),
                    "{place}: {id}"
                );
            }
            let mut reads = (now..tape.len()).filter(|&at| tape[at].route() == "k8s clusters/*");
            while let Outcome::Poll(continuation) = progress.outcome {
                let at = reads.next().expect("the poll outlasts the recording");
                progress = resource
                    .follow(&host(&tape, at), &Step::Resumed(continuation))
                    .unwrap();
                let is_over = tape[at].response_body["status"] != "updating";
                assert_eq!(progress.outcome == Outcome::Done, is_over, "{place}");
                polls += 1;
            }
            assert_eq!(progress.outcome, Outcome::Done, "{place}");
            count += 1;
        }
    }
    assert!(polls > 1, "no upgrade was polled");
    println!("{count} recorded writes followed");
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_recorded_catalogues_resolve_versions_and_catch_typos() {
    let tapes: Vec<Rc<[Recorded]>> = cassettes()
        .into_iter()
        .map(|(_, tape)| tape.into())
        .collect();
    let at = |route: &str| {
        let find = |tape: &Rc<[Recorded]>| {
            Some((
                tape.clone(),
                tape.iter().position(|one| one.route() == route)?,
            ))
        };
        tapes.iter().find_map(find).unwrap()
    };

    let (tape, now) = at("k8s versions");
    let arguments = json!({ "name": "latest" });
    let latest = ADAPTER
        .read_data(&host(&tape, now), "scaleway_k8s_version", &arguments)
        .unwrap();
    assert_eq!(
        latest["name"],
        tape[now].response_body["versions"][0]["name"]
    );

    let errors = |route: &str, type_name: &str, desired: Value| {
        let (tape, now) = at(route);
        let host = Context::fake(&ADAPTER, json!({ "project_id": "p" }), move |request| {
            let page = answer(&tape, now, request).map(|recorded| recorded.response_body.clone());
            Response::new(200, &page.unwrap_or_else(|| json!({})))
        });
        let resource = ADAPTER.resource(type_name).unwrap();
        resource
            .check(&host, &Change::Create(desired.into()))
            .unwrap()
            .errors
            .len()
    };
    let pool = |kind| {
        errors(
            "instance products/servers",
            "scaleway_k8s_pool",
            json!({ "node_type": kind }),
        )
    };
    assert_eq!(
        [pool("pro2_xxs"), pool("DEV1-M"), pool("PRO2-XXXS")],
        [0, 0, 1]
    );
    let database = |name| {
        errors(
            "rdb database-engines",
            "scaleway_rdb_instance",
            json!({ "engine": name }),
        )
    };
    assert_eq!(
        [database("postgresql-14"), database("PostgreSQL-11")],
        [0, 1]
    );
}
