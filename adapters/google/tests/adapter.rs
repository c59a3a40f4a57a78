//! The adapter against replies that the simulator does not give.

use trueup_adapter_google::ADAPTER;
use trueup_adapter_sdk::*;

const CLUSTER: &str = "projects/p/locations/us-central1/clusters/c";

fn pool() -> &'static dyn Resource {
    ADAPTER.resource("google_container_node_pool").unwrap()
}

fn host(answer: impl Fn(&Request) -> Response + 'static) -> Context {
    Context::fake(&ADAPTER, json!({"project": "p"}), answer)
}

fn nothing_there() -> Context {
    host(|_| Response::new(404, &json!({})))
}

fn outcome(status: u16, body: Value) -> Outcome {
    let step = Step::Replied(Exchange {
        id: None,
        request: Request::new("container", Method::Put, CLUSTER),
        response: Response::new(status, &body),
    });
    pool().follow(&nothing_there(), &step).unwrap().outcome
}

#[test]
fn every_updatable_field_names_its_call() {
    assert_eq!(ADAPTER.audit(), Vec::<String>::new());
}

#[test]
fn import_ids_take_terraforms_forms_and_cannot_leave_their_path() {
    let parse = |id: &str| pool().parse_id(&nothing_there(), &IdSource::Import(id.into()));
    let id = format!("{CLUSTER}/nodePools/n");
    for form in [&id, "p/us-central1/c/n", "us-central1/c/n"] {
        assert_eq!(parse(form), Ok(id.clone()), "{form}");
    }
    for bad in [
        "",
        "n",
        "c/n",
        "p/us-central1/../n",
        "p/us-central1/c/n:setSize",
        "p/us-central1/c/n?x",
    ] {
        assert!(matches!(parse(bad), Err(Error::Invalid(_))), "{bad}");
    }
}

#[test]
fn only_preconditions_that_pass_mean_busy() {
    let refused = |message| {
        outcome(
            400,
            json!({"error": {"status": "FAILED_PRECONDITION", "message": message}}),
        )
    };
    let older = "Operation op-1 is currently upgrading cluster c. Please wait and try again once it is done.";
    assert!(matches!(refused(older), Outcome::Busy(_)));
    let vague =
        "Cluster is currently being created, deleted, updated or repaired and cannot be updated.";
    assert!(matches!(refused(vague), Outcome::Busy(_)));
    assert!(matches!(
        refused("The network is not peered."),
        Outcome::Failed(_)
    ));
}

#[test]
fn an_operation_can_fail_in_either_of_two_places() {
    for failure in [
        json!({"statusMessage": "no room"}),
        json!({"error": {"code": 8, "message": "no room"}}),
    ] {
        let mut operation = failure;
        operation.put("name", "op-1");
        operation.put("status", "DONE");
        assert!(
            matches!(outcome(200, operation), Outcome::Failed(error) if error.message == "no room")
        );
    }
}

#[test]
fn a_missing_operation_is_polled_a_few_times_and_then_left_to_the_read_back() {
    let mut outcome = outcome(200, json!({"name": "op-1", "status": "PENDING"}));
    let mut polls = 0;
    while let Outcome::Poll(continuation) = outcome {
        polls += 1;
        assert!(polls < 10);
        outcome = pool()
            .follow(&nothing_there(), &Step::Resumed(continuation))
            .unwrap()
            .outcome;
    }
    assert!(polls > 1 && outcome == Outcome::Done);
}

#[test]
fn the_node_count_is_the_mean_of_the_groups() {
    let link = |zone| {
        format!(
            "https://www.googleapis.com/compute/v1/projects/123/zones/{zone}/instanceGroupManagers/gke-g"
        )
    };
    let raw =
        json!({"name": "n", "status": "RUNNING", "instanceGroupUrls": [link("a"), link("b")]});
    let cx = host(move |request| match request.path.split('/').nth(3) {
        Some("a") => Response::new(
            200,
            &json!({"name": "gke-g", "targetSize": 4, "instanceGroup": "a"}),
        ),
        Some("b") => Response::new(
            200,
            &json!({"name": "gke-g", "targetSize": 3, "instanceGroup": "b"}),
        ),
        _ => Response::new(200, &raw),
    });
    let options = ReadOptions {
        wanted: vec!["node_count".into(), "managed_instance_group_urls".into()],
        raw: false,
    };
    let mut readings = pool()
        .read(&cx, &[format!("{CLUSTER}/nodePools/n")], &options)
        .unwrap();
    let value = readings.remove(0).unwrap().unwrap().value;
    assert_eq!(value["node_count"], 3);
    assert_eq!(value["managed_instance_group_urls"], json!(["a", "b"]));
}

#[test]
fn maintenance_times_are_spelled_as_the_server_spells_them() {
    let window = |start, rule| {
        let window = json!({"start_time": start, "recurrence": rule});
        json!({"name": "c", "maintenance_policy": {"recurring_window": window}})
    };
    let written = window(
        "2030-01-01T01:00:00+02:00",
        "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA,SU",
    );
    let normalized = ADAPTER.normalize(
        &nothing_there(),
        "google_container_cluster",
        vec![written.into()],
    );
    assert_eq!(
        normalized,
        [Ok(window("2029-12-31T23:00:00Z", "FREQ=DAILY"))]
    );
}

#[test]
fn a_cluster_may_take_a_patch_that_only_a_faster_channel_lists() {
    let channel = |name, versions: &[&str]| json!({"channel": name, "validVersions": versions});
    let config = json!({"channels": [
        channel("STABLE", &["1.27.9-gke.1"]),
        channel("REGULAR", &["1.27.11-gke.1"]),
        channel("RAPID", &["1.28.1-gke.1", "1.27.12-gke.1"]),
    ]});
    let cx = host(move |_| Response::new(200, &config));
    let is_allowed = |version: &str| {
        let desired = json!({
            "name": "c", "location": "us-central1", "initial_node_count": 1,
            "min_master_version": version, "release_channel": {"channel": "REGULAR"},
        });
        let cluster = ADAPTER.resource("google_container_cluster").unwrap();
        let verdict = cluster.check(&cx, &Change::Create(desired.into()));
        verdict.unwrap().errors.is_empty()
    };
    assert!(is_allowed("1.27.11-gke.1") && is_allowed("1.27.12-gke.1"));
    for version in ["1.27.9-gke.1", "1.28.1-gke.1", "1.27.99-gke.1"] {
        assert!(!is_allowed(version), "{version}");
    }
}
