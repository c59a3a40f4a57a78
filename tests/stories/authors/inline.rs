//! A cluster's one inline pool, on the guide's adapter. Its API refuses to delete the last such pool.

use serde_json::json;
use trueup_sim::Moment;

use super::clusters::{APPLY, Guide};
use crate::harness::Run;

const POOL: &str = "acme_cluster.shop.node_pool";
const CREATE: &str = "POST /clusters/shop/pools";
const WEB: &str = "/clusters/shop/pools/web";

#[test]
fn it_is_created_in_its_cluster_and_updated_by_itself() {
    let guide = Guide::new();
    guide.apply_ok();
    assert_eq!(guide.take_writes(), ["POST /clusters"]);
    assert_eq!(guide.output("nodes"), json!(["web-0", "web-1"]));
    guide.assert_settled("web", "small");

    guide.edit("main.tf", "node_count = 2", "node_count = 3");
    let actions = guide.planned_actions();
    assert_eq!(actions, [(POOL.to_owned(), "update".to_owned())].into());
    guide.apply_ok();
    assert_eq!(guide.take_writes(), [format!("PATCH {WEB}")]);
    assert_eq!(guide.output("nodes"), json!(["web-0", "web-1", "web-2"]));
    guide.ok("verify");
    guide.ok(&format!("state show {POOL}")).shows("storefront");

    guide.destroy_ok();
    assert_eq!(guide.take_writes(), ["DELETE /clusters/shop"]);
}

#[test]
fn the_pools_own_check_runs_before_its_cluster_is_created() {
    let guide = Guide::new();
    guide.edit("main.tf", "node_count = 2", "node_count = 0");
    (guide.apply_fails().shows("needs at least one node")).shows("main.tf:7");
    assert_eq!(guide.take_writes(), [""; 0]);

    guide.edit("main.tf", "node_count = 0", "node_count = 1");
    let spare = "resource \"acme_pool\" \"spare\" {\n cluster = acme_cluster.shop.id\n name = \"spare\"\n size = \"small\"\n node_count = 0\n}";
    guide.write("spare.tf", spare).apply_ok();
    let objects = &guide.cloud().objects;
    assert!(objects["/clusters/shop/pools/spare"]["system"].is_null());
}

#[test]
fn a_new_name_moves_the_pods_to_a_successor() {
    let guide = Guide::applied();
    guide.edit("main.tf", "\"web\"", "\"front\"").apply_ok();
    assert_eq!(guide.take_writes(), [CREATE, &format!("DELETE {WEB}")]);
    let drained = guide.kubernetes.writes();
    assert!(drained.iter().any(|it| it.path.ends_with("/eviction")));
    guide.assert_settled("front", "small");
    assert_eq!(guide.output("nodes"), json!(["front-0", "front-1"]));
}

#[test]
fn a_stopgaps_name_fits_the_vendors_rule_and_nothing_goes_first() {
    let guide = Guide::new();
    guide
        .edit("main.tf", "\"web\"", "\"twelveletter\"")
        .apply_ok();
    guide.take_writes();
    guide.edit("main.tf", "small", "large");
    (guide.ok(&format!("{APPLY} --replace-strategy delete-first"))).shows("twelvelet{..}");
    let writes = guide.take_writes();
    let old = "DELETE /clusters/shop/pools/twelveletter";
    assert_eq!(writes[..3], [CREATE, old, CREATE]);
    let stopgap = writes[3].rsplit('/').next().unwrap();
    assert!(stopgap.starts_with("twelvelet") && stopgap.len() == 12);
    guide.assert_settled("twelveletter", "large");
}

#[test]
fn replace_takes_its_address() {
    let guide = Guide::applied();
    guide.ok(&format!("{APPLY} -replace={POOL}"));
    assert_eq!(guide.take_writes().len(), 4);
    guide.assert_settled("web", "small");
}

#[test]
fn its_fields_can_be_ignored_and_sensitive() {
    let guide = Guide::new();
    let lifecycle = "lifecycle {\n ignore_changes = [node_pool[0].node_count]\n}\n node_pool {";
    guide
        .edit("main.tf", "node_pool {", lifecycle)
        .edit("main.tf", "\"storefront\"", "sensitive(\"hush-hush\")")
        .edit("main.tf", "value = ", "sensitive = true\n value = ");
    guide.apply_ok().lacks("hush-hush");
    assert!(!guide.state().to_string().contains("hush-hush"));
    guide.cloud().objects.get_mut(WEB).unwrap()["nodeCount"] = json!(5);
    guide.assert_empty_plan();
    guide.cloud().objects.get_mut(WEB).unwrap()["labels"] = json!({});
    guide.plan().shows("labels").lacks("hush-hush");
}

#[test]
fn it_is_still_ours_when_it_is_renamed_after_its_clusters_create_was_killed() {
    let guide = Guide::new();
    assert!(guide.kill_at_call(1, Moment::After).code.is_none());
    guide.edit("main.tf", "\"web\"", "\"front\"");
    assert!(guide.kill_at_call(1, Moment::After).code.is_none());
    guide.apply_ok();
    guide.assert_settled("front", "small");
}

#[test]
fn it_comes_along_when_its_cluster_is_imported_or_replaced() {
    let guide = Guide::applied();
    guide.ok("state rm acme_cluster.shop");
    guide.ok("import acme_cluster.shop shop");
    guide.assert_settled("web", "small");
    guide.ok(&format!("{APPLY} -replace=acme_cluster.shop"));
    let writes = guide.take_writes();
    assert_eq!(writes, ["DELETE /clusters/shop", "POST /clusters"]);
    guide.assert_empty_plan();
}

#[test]
fn beside_terraform_it_is_known_by_its_name_in_the_state() {
    let guide = Guide::applied();
    let pool = json!({"name": "web", "size": "small", "node_count": 2});
    let instance = json!({"attributes": {"id": "shop", "name": "shop", "node_pool": [pool]}});
    let cluster =
        json!({"mode": "managed", "type": "acme_cluster", "name": "shop", "instances": [instance]});
    guide.write(
        "tf.json",
        json!({"version": 4, "serial": 1, "resources": [cluster]}).to_string(),
    );
    guide.ok("state rm acme_cluster.shop");
    guide.ok("verify --tfstate tf.json");
    guide.edit("main.tf", "\"web\"", "\"front\"");
    let run = guide.fails(&format!("{APPLY} --tfstate tf.json"));
    run.shows("name differs and needs a replacement");
    assert_eq!(guide.take_writes(), [""; 0]);
}

/// Each round changes the size back, so one cluster serves them all.
fn survives_every_kill(least_writes: usize, kill: impl Fn(&Guide, usize, Moment) -> Option<i32>) {
    let (guide, mut sizes) = (Guide::applied(), ["small", "large"]);
    for nth in 1.. {
        for moment in [Moment::Before, Moment::After] {
            println!("killed {moment:?} write {nth}");
            guide.edit("main.tf", sizes[0], sizes[1]);
            sizes.reverse();
            if let Some(code) = kill(&guide, nth, moment) {
                assert!(code == 0 && nth > least_writes, "exit {code}");
                return;
            }
            guide.apply_ok();
            guide.assert_settled("web", sizes[0]);
        }
    }
}

#[test]
fn a_replacement_survives_a_kill_at_every_call() {
    survives_every_kill(4, |guide, nth, moment| guide.kill_at_call(nth, moment).code);
}

#[test]
fn a_replacement_survives_a_kill_at_every_write_to_kubernetes() {
    survives_every_kill(8, |guide, nth, moment| {
        let cue = |kill| guide.kubernetes.on_write(nth, moment, kill);
        let run = guide.kill_on_cue(|| guide.spawn(APPLY), cue);
        guide.kubernetes.clear_faults();
        run.code
    });
}

fn kit(guide: &Guide, only: &str) -> Run {
    let endpoint = &guide.api.url;
    let run = guide.run(&format!(
        "adapter test acme.wasm --endpoint {endpoint} --only {only}"
    ));
    assert!(
        guide.cloud().objects.is_empty(),
        "something was left by {run}"
    );
    run
}

#[test]
fn the_kit_replaces_both_kinds_of_pool_on_a_kubernetes_of_its_own() {
    let guide = Guide::new();
    (kit(&guide, "acme_cluster --only acme_pool").exits(0))
        .shows("ok acme_cluster.node_pool (replacement) create, replace, replace, delete")
        .shows("ok acme_pool (replacement) create, replace, replace, delete")
        .shows("ok acme_cluster.node_pool.labels")
        .shows("10 passed, 0 failed");
    assert_eq!(guide.kubernetes.request_count(), 0);
}

#[test]
fn the_kit_catches_a_selector_that_two_pools_share() {
    (kit(&Guide::new(), "'acme_greedy (replacement)'").exits(1))
        .shows("selects the same nodes for sample/sample and sample/samplekit");
}

#[test]
fn the_kit_catches_a_rename_that_deletes_the_pool() {
    (kit(&Guide::new(), "acme_listing.node_pool.name").exits(1))
        .shows(r#"it would delete acme_listing.subject.node_pool["one"]"#);
}
