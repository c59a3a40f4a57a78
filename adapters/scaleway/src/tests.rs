//! The oddities that the simulator does not show. The stories cover the rest.

use trueup_adapter_sdk::*;

use crate::ADAPTER;
use crate::pool::Pool;

const UUID: &str = "11111111-1111-4111-8111-111111111111";

fn host(answer: impl Fn(&Request) -> (u16, Value) + 'static) -> Context {
    Context::fake(&ADAPTER, json!({ "zone": "nl-ams-2" }), move |request| {
        let (status, body) = answer(request);
        Response::new(status, &body)
    })
}

fn read_pools(cx: &Context, ids: &[&str], wanted: &[&str]) -> Vec<Option<Object>> {
    let options = ReadOptions {
        wanted: crate::rows::names(wanted),
        raw: false,
    };
    let readings = Pool.read(cx, &crate::rows::names(ids), &options).unwrap();
    readings.into_iter().map(Result::unwrap).collect()
}

#[test]
fn every_updatable_field_has_a_call() {
    assert_eq!(ADAPTER.audit(), Vec::<String>::new());
}

#[test]
fn ids_are_read_with_a_region_a_zone_or_neither() {
    let cx = host(|_| (500, Value::Null));
    let parse = |id: String| crate::ids::parse(&cx, &IdSource::Import(id)).ok();
    assert_eq!(
        parse(format!("fr-par-1/{UUID}")),
        Some(format!("fr-par/{UUID}"))
    );
    assert_eq!(parse(format!(" {UUID}\n")), Some(format!("nl-ams/{UUID}")));
    assert_eq!(parse("fr-par/my-cluster".into()), None);
}

#[test]
fn a_pool_that_a_list_leaves_out_is_gone_only_if_it_is_not_found() {
    let cx = host(|request| match request.path.rsplit('/').next() {
        Some("pools") => (200, json!({ "total_count": 0, "pools": [] })),
        Some("a") => (
            200,
            json!({ "id": "a", "region": "fr-par", "status": "ready" }),
        ),
        _ => (404, json!({ "type": "not_found" })),
    });
    let found = read_pools(&cx, &["fr-par/c/a", "fr-par/c/b"], &[]);
    assert_eq!(
        found.iter().map(Option::is_some).collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
fn a_ready_pool_waits_for_its_nodes_unless_they_cannot_come() {
    let health = |node_type: &'static str, statuses: &'static [&'static str]| {
        let cx = host(move |request| match request.path.rsplit('/').next() {
            Some("nodes") => {
                let nodes = statuses
                    .iter()
                    .map(|status| json!({ "pool_id": "a", "name": "n", "status": status }));
                (
                    200,
                    json!({ "total_count": statuses.len(), "nodes": nodes.collect::<Value>() }),
                )
            }
            Some("a") => (
                200,
                json!({ "id": "a", "status": "ready", "size": 2, "node_type": node_type }),
            ),
            Some("c") => (
                200,
                json!({ "region": "fr-par", "private_network_id": UUID }),
            ),
            _ => (403, json!({ "type": "permissions_denied" })),
        });
        read_pools(&cx, &["fr-par/c/a"], &["nodes"])
            .remove(0)
            .unwrap()
            .health
    };
    let waiting = Health::Settling("1 of 2 nodes".into());
    assert_eq!(health("dev1_m", &["ready"]), waiting);
    assert_eq!(health("dev1_m", &["ready", "creating"]), waiting);
    assert_eq!(health("dev1_m", &["ready", "not_ready"]), Health::Ready);
    assert!(matches!(
        health("dev1_m", &["ready", "creation_error"]),
        Health::Failed(_)
    ));
    assert_eq!(health("external", &[]), Health::Ready);
}

#[test]
fn an_upgrade_names_the_minor_that_is_no_longer_offered() {
    let cx = host(|_| {
        (
            200,
            json!({ "versions": [{ "name": "1.35.3" }, { "name": "1.34.6" }] }),
        )
    });
    let catalogue = crate::versions::Catalogue::fetch(&cx, "fr-par").unwrap();
    assert_eq!(
        catalogue.hops("1.33.2", "1.35").unwrap(),
        ["1.34.6", "1.35.3"]
    );
    let Err(Error::Invalid(remark)) = catalogue.hops("1.32.2", "1.35") else {
        panic!("the upgrade was accepted");
    };
    assert!(
        remark.message.contains("through 1.33"),
        "{}",
        remark.message
    );
    assert!(catalogue.find("1.3").is_none());
}

#[test]
fn a_refusal_keeps_its_details() {
    let body = json!({
        "type": "quotas_exceeded", "message": "quota(s) exceeded",
        "details": [{ "resource": "cp_servers_type_DEV1_M", "quota": 5, "current": 5 }],
    });
    let refusal = crate::api::refusal(&Response::new(403, &body));
    assert_eq!(
        refusal.message,
        "quota(s) exceeded: cp_servers_type_DEV1_M, quota 5, current 5"
    );
}
