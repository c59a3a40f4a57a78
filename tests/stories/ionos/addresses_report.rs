//! A pool's `public_ips` cannot be removed: `[]` is refused, and deleting the line does nothing.

use serde_json::{Value, json};
use trueup_sim::Fault;

use super::fixture::{BLOCK, applied, bounds, files, id, set, stored};
use crate::harness::Project;

/// A pool in the old provider's names, with the ids and addresses of things made elsewhere.
struct Reported {
    project: Project,
    ips: Vec<Value>,
}

impl Reported {
    /// With two nodes and three addresses.
    fn new() -> Self {
        let elsewhere = applied(&(files("", "") + BLOCK).replace("1.24.6", "1.18.5"));
        let ips = stored(&elsewhere, "reserved")["ips"]
            .as_array()
            .unwrap()
            .clone();
        let reported = Self {
            project: elsewhere.neighbour(),
            ips,
        };
        reported.declare(2, &reported.line(3)).apply_ok();
        reported
    }

    fn line(&self, addresses: usize) -> String {
        format!("public_ips = {}", json!(self.ips[..addresses]))
    }

    fn declare(&self, nodes: u32, lines: &str) -> &Project {
        let (datacenter, cluster) = (id(&self.project, "site"), id(&self.project, "main"));
        let files = format!(
            r#"
provider "profitbricks" {{
  username = ""
  password = ""
}}

resource "profitbricks_k8s_node_pool" "example" {{
  name              = "example"
  k8s_version       = "1.18.5"
  datacenter_id     = "{datacenter}"
  k8s_cluster_id    = "{cluster}"
  cpu_family        = "INTEL_XEON"
  availability_zone = "AUTO"
  storage_type      = "SSD"
  node_count        = {nodes}
  cores_count       = 2
  ram_size          = 2048
  storage_size      = 40
  {lines}
}}"#
        );
        self.project.write("main.tf", files)
    }

    fn held(&self) -> Value {
        stored(&self.project, "example")["publicIps"].take()
    }
}

#[test]
fn addresses_shrink_with_the_pool_and_go_with_an_empty_list_or_a_deleted_line() {
    for removal in ["public_ips = []", ""] {
        let reported = Reported::new();
        assert_eq!(
            reported
                .declare(1, &reported.line(2))
                .apply_ok()
                .writes
                .len(),
            1
        );
        assert_eq!(reported.held(), json!(reported.ips[..2]));

        let writes = reported.declare(1, removal).apply_ok().writes;
        assert_eq!(writes[0].request_body["properties"]["publicIps"], json!([]));
        assert_eq!(reported.held(), Value::Null);
        assert_eq!(
            stored(&reported.project, "reserved")["ipConsumers"],
            json!([])
        );
        reported.project.assert_empty_plan();
    }
}

#[test]
fn addresses_go_from_an_autoscaled_pool_and_the_bounds_stay() {
    let reported = Reported::new();
    reported
        .declare(1, &format!("{}\n{}", bounds(1, 2), reported.line(3)))
        .apply_ok();
    reported.declare(1, &bounds(1, 2)).apply_ok();
    assert_eq!(reported.held(), Value::Null);
    assert_eq!(
        stored(&reported.project, "example")["autoScaling"]["maxNodeCount"],
        2
    );
    reported.project.assert_empty_plan();
}

#[test]
fn too_few_addresses_for_the_count_or_the_maximum_fail_the_plan() {
    let reported = Reported::new();
    reported
        .declare(2, &reported.line(2))
        .refuses("plan")
        .shows("needs at least 3 addresses and has 2");
    let autoscaled = format!("{}\n{}", bounds(1, 3), reported.line(3));
    reported
        .declare(2, &autoscaled)
        .refuses("plan")
        .shows("needs at least 4 addresses and has 3");
}

#[test]
fn addresses_in_another_order_are_no_diff() {
    let mut reported = Reported::new();
    reported.ips.reverse();
    reported.declare(2, &reported.line(3)).assert_empty_plan();
}

#[test]
fn a_clear_that_the_vendor_ignores_fails_and_is_planned_again() {
    let reported = Reported::new();
    reported
        .project
        .sim
        .add_fault(Fault::ignore_field("publicIps").times(1));
    reported.declare(2, "").apply_fails().shows("public_ips");
    reported.project.plan().shows("public_ips");
    reported.project.apply_ok();
    assert_eq!(reported.held(), Value::Null);
}

#[test]
fn addresses_that_were_added_by_hand_are_drift_unless_they_are_ignored() {
    let project = applied(&(files("", "") + BLOCK));
    let ips = stored(&project, "reserved")["ips"].take();
    set(&project, "web", "publicIps", ips.clone());
    project
        .var("nodes", 2)
        .ok("apply -auto-approve --ignore public_ips");
    assert_eq!(stored(&project, "web")["publicIps"], ips);
    project.apply_ok();
    assert_eq!(stored(&project, "web")["publicIps"], Value::Null);
}

#[test]
fn the_example_gives_its_addresses_back() {
    let project = Project::example("ionos-public-ips");
    project.apply_ok();
    assert_eq!(
        stored(&project, "web")["publicIps"],
        stored(&project, "nodes")["ips"]
    );
    project.var("fixed_addresses", false).apply_ok();
    assert_eq!(stored(&project, "web")["publicIps"], Value::Null);
    project.assert_empty_plan();
}
