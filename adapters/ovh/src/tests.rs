use trueup_adapter_sdk::*;

use crate::ADAPTER;

const CLUSTER: &str = "ovh_cloud_project_kube";
const POOL: &str = "ovh_cloud_project_kube_nodepool";

fn serving(status: u16, body: Value) -> Context {
    Context::fake(&ADAPTER, json!({}), move |_| Response::new(status, &body))
}

fn calls(type_name: &str, id: &str, raw: Value, changes: Vec<FieldChange>) -> Vec<Call> {
    let (cx, resource) = (serving(200, raw), ADAPTER.resource(type_name).unwrap());
    let options = ReadOptions {
        wanted: Vec::new(),
        raw: true,
    };
    let live = resource
        .read(&cx, &[id.into()], &options)
        .unwrap()
        .remove(0)
        .unwrap()
        .unwrap();
    resource
        .translate(&cx, &Change::Update(Update::new(live, changes)))
        .unwrap()
}

#[test]
fn every_updatable_field_has_a_call() {
    assert_eq!(ADAPTER.audit(), Vec::<String>::new());
    assert_eq!(ADAPTER.describe().resources.len(), 3);
}

#[test]
fn one_label_resends_the_whole_template() {
    let mut template = json!({
        "metadata": {"labels": {"a": "1"}, "annotations": {"b": "2"}, "finalizers": []},
        "spec": {"unschedulable": false, "taints": [{"key": "k", "value": "", "effect": "NoSchedule"}]},
    });
    let change = FieldChange::set("template.metadata.labels", json!({"c": "3"}));
    let calls = calls(POOL, "p/k/n", json!({ "template": template }), vec![change]);
    template["metadata"]["labels"] = json!({"c": "3"});
    assert_eq!(calls[0].request.path, "cloud/project/p/kube/k/nodepool/n");
    assert_eq!(calls[0].request.body, Some(json!({ "template": template })));
}

#[test]
fn each_minor_is_a_call_that_must_not_be_repeated() {
    let change = FieldChange::set("version", "1.27");
    let calls = calls(CLUSTER, "p/k", json!({"version": "1.24.4-1"}), vec![change]);
    assert_eq!(calls.len(), 3);
    assert!(
        calls
            .iter()
            .all(|call| !call.repeatable && call.delivers == ["version"])
    );
}

#[test]
fn a_plugin_that_leaves_one_list_joins_the_other() {
    let lists = json!({"enabled": ["NodeRestriction"], "disabled": ["AlwaysPullImages"]});
    let raw = json!({"customization": {"apiServer": {"admissionPlugins": lists}}});
    let change = FieldChange::set(
        "customization.apiserver.admissionplugins.disabled",
        json!([]),
    );
    let body = calls(CLUSTER, "p/k", raw, vec![change])
        .remove(0)
        .request
        .body
        .unwrap();
    let lists = json!({"enabled": ["AlwaysPullImages", "NodeRestriction"], "disabled": []});
    assert_eq!(body, json!({"apiServer": {"admissionPlugins": lists}}));
}

#[test]
fn a_pool_that_never_appears_is_not_polled_for_ever() {
    let (cx, pool) = (serving(404, json!({})), ADAPTER.resource(POOL).unwrap());
    let mut step = Step::Replied(Exchange {
        id: None,
        request: Request::new("api", Method::Post, "cloud/project/p/kube/k/nodepool"),
        response: Response::new(
            200,
            &json!({"id": "n", "status": "INSTALLING", "flavor": "b3-8"}),
        ),
    });
    assert_eq!(
        pool.follow(&cx, &step).unwrap().id.as_deref(),
        Some("p/k/n")
    );
    let mut polls = 0;
    while let Outcome::Poll(continuation) = pool.follow(&cx, &step).unwrap().outcome {
        step = Step::Resumed(continuation);
        polls += 1;
        assert!(polls < 100);
    }
    assert!(polls > 10);
}

#[test]
fn a_list_that_is_no_list_is_not_taken_for_deleted_pools() {
    let cx = serving(200, json!({"message": "maintenance"}));
    let options = ReadOptions {
        wanted: Vec::new(),
        raw: false,
    };
    let ids = ["p/k/a".into(), "p/k/b".into()];
    let readings = ADAPTER
        .resource(POOL)
        .unwrap()
        .read(&cx, &ids, &options)
        .unwrap();
    assert!(readings.iter().all(Result::is_err));
}
