//! Data centers, LANs and IP blocks.

use serde_json::{Value, json};
use trueup_sim::{Fault, FaultKind, Moment};

use super::fixture::{BLOCK, LAN, applied, files, key, stored};
use crate::harness::Project;

const ATTACHED: &str = "lans {\nid = ionoscloud_lan.backend.id\n}";

#[test]
fn a_list_of_numbers_and_blocks_are_the_same_lans() {
    let project = applied(&(files("", "lans = [ionoscloud_lan.backend.id]") + LAN));
    assert_eq!(
        stored(&project, "web")["lans"],
        json!([{ "id": 1, "dhcp": true, "routes": [] }])
    );
    project
        .edit("main.tf", "lans = [ionoscloud_lan.backend.id]", ATTACHED)
        .assert_empty_plan();
}

#[test]
fn routes_are_added_and_cleared() {
    let routed = "lans {\nid = ionoscloud_lan.backend.id\nroutes {\nnetwork = \"10.9.0.0/16\"\ngateway_ip = \"10.1.222.1\"\n}\n}";
    let project = applied(&(files("", ATTACHED) + LAN));
    let routes = || stored(&project, "web")["lans"][0]["routes"].take();
    project.edit("main.tf", ATTACHED, routed).apply_ok();
    assert_eq!(
        routes(),
        json!([{ "network": "10.9.0.0/16", "gatewayIp": "10.1.222.1" }])
    );
    project.edit("main.tf", routed, ATTACHED).apply_ok();
    assert_eq!(routes(), json!([]));
}

#[test]
fn a_lan_and_a_block_are_let_go_of_and_deleted_in_one_apply() {
    let pool = format!("{ATTACHED}\npublic_ips = ionoscloud_ipblock.reserved.ips");
    let project = applied(&(files("", &pool) + LAN + BLOCK));
    let keys = ["backend", "reserved"].map(|name| key(&project, name));
    project.write("main.tf", files("", "")).apply_ok();
    assert_eq!(keys.map(|key| project.sim.object(&key)), [None, None]);
    assert_eq!(stored(&project, "web")["lans"], Value::Null);
}

#[test]
fn an_automatic_ipv6_range_is_no_diff_and_stays_when_its_line_is_deleted() {
    const AUTO: &str = "ipv6_cidr_block = \"AUTO\"\n}";
    let project = applied(&(files("", "") + &LAN.replace('}', AUTO)));
    assert_eq!(
        stored(&project, "backend")["ipv6CidrBlock"],
        "2001:db8:0:1::/64"
    );
    project.assert_empty_plan();
    project
        .edit("main.tf", AUTO, "}")
        .apply_ok()
        .wrote_nothing();
}

#[test]
fn a_request_that_fails_in_the_queue_gives_the_vendors_reason() {
    let project = applied(BLOCK);
    project.sim.add_fault(Fault::new(FaultKind::FailOperation));
    project.edit("main.tf", r#"= "reserved""#, r#"= "renamed""#);
    project
        .apply_fails()
        .shows("ionoscloud_ipblock.reserved")
        .shows("PATCH")
        .shows("Not enough capacity");
    project.plan().shows("renamed");
}

#[test]
fn a_killed_create_is_found_on_a_later_page() {
    let project = Project::new(BLOCK);
    for number in 0..120 {
        let id = format!("0-{number}");
        let properties = json!({ "name": "other", "location": "de/fra", "size": 1, "ips": [] });
        project.sim.insert(
            &format!("ionos/ipblocks/{id}"),
            json!({ "id": id, "properties": properties }),
        );
    }
    project.kill_at_write("apply -auto-approve", 1, Moment::After);
    project.apply_ok().wrote_nothing();
    assert_eq!(project.sim.objects("ionos/ipblocks/").len(), 121);
}

#[test]
fn a_destroy_says_what_goes_with_the_data_center_and_leaves_nothing() {
    let project = applied(&(files("", ATTACHED) + LAN + BLOCK));
    project
        .destroy_ok()
        .shows("destroys every server and volume in it");
    assert!(project.sim.objects("ionos/").is_empty());
}
