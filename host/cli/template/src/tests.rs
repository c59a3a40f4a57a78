//! Native tests, with a fake host. `trueup adapter test` runs the component itself.

use trueup_adapter_sdk::{
    Change, Context, FieldChange, ReadOptions, Resource, Response, Update, json,
};

use crate::ADAPTER;
use crate::pool::NodePool;

#[test]
fn every_updatable_field_has_a_call() {
    assert_eq!(ADAPTER.audit(), [""; 0]);
}

#[test]
fn removed_labels_are_sent_as_empty() {
    let pool = json!({"name": "web", "nodeCount": 2, "labels": {"team": "a"}});
    let cx = Context::fake(&ADAPTER, json!({}), move |_| Response::new(200, &pool));
    let options = ReadOptions {
        wanted: Vec::new(),
        raw: true,
    };
    let mut readings = NodePool.read(&cx, &["shop/web".into()], &options).unwrap();
    let live = readings.remove(0).unwrap().unwrap();
    assert_eq!(live.value["node_count"], 2);

    let update = Update::new(live, vec![FieldChange::clear("labels")]);
    let calls = NodePool.translate(&cx, &Change::Update(update)).unwrap();
    assert_eq!(calls[0].request.path, "clusters/shop/pools/web");
    assert_eq!(calls[0].request.body, Some(json!({"labels": {}})));
}
