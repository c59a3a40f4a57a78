//! A listing is whole, or it says that it is not.

use axum::Json;
use serde_json::json;
use trueup_sim::{Fault, FaultKind};

use super::{assert_taken_over, discover};
use crate::harness::{Project, Server};

fn scaleway_clusters(regions: &str) -> Project {
    let maker = Project::new(&format!(
        r#"
        locals {{ regions = {regions} }}
        resource "scaleway_k8s_cluster" "all" {{
          count   = length(local.regions)
          name    = "c${{count.index}}"
          region  = local.regions[count.index]
          type    = "multicloud"
          version = "1.34.6"
          cni     = "kilo"
        }}
        "#
    ));
    maker.apply_ok();
    maker.neighbour()
}

#[test]
fn every_page_and_region_is_listed() {
    let project =
        scaleway_clusters(r#"concat([for n in range(101) : "fr-par"], ["pl-waw", "it-mil"])"#);
    discover(&project, "scaleway").shows("Wrote 103 resources");
    assert_taken_over(&project, &[]);
}

#[test]
fn a_region_that_fails_is_named_in_the_file_and_the_exit_code() {
    let project = scaleway_clusters(r#"["fr-par", "nl-ams"]"#);
    let outage = Fault::new(FaultKind::ServerError { status: 501 });
    project.sim.add_fault(outage.path("nl-ams"));
    let run = project.refuses("discover scaleway --out main.tf");
    (run.shows("nl-ams").shows("the listing is incomplete")).shows("Wrote 1 resource to");
    let text = project.read("main.tf");
    assert!(
        text.contains("# INCOMPLETE: trueup could not list every scaleway_k8s_cluster: nl-ams")
    );
}

#[test]
fn pools_that_cannot_be_listed_are_not_taken_for_none() {
    let maker = Project::example("four-clouds");
    maker.apply_ok();
    let project = maker.neighbour();
    for (vendor, list) in [
        ("scaleway", "/pools"),
        ("ovh", "/nodepool"),
        ("ionoscloud", "/nodepools"),
    ] {
        let outage = Fault::new(FaultKind::ServerError { status: 501 });
        project.sim.add_fault(outage.path_end(list));
        let run = project.refuses(&format!("discover {vendor}"));
        run.shows("could not list every").shows("Wrote 1 resource.");
        project.sim.clear_faults();
    }
}

#[test]
fn zones_that_gke_could_not_reach_and_a_foreign_reply_are_errors() {
    for (reply, error) in [
        (
            json!({"missingZones": ["us-east1-b"]}),
            "GKE could not reach us-east1-b",
        ),
        (json!({"greeting": "hello"}), "not a list of clusters"),
    ] {
        let gke = Server::start(move |_, _, _, _| Json(reply.clone()));
        let project = Project::empty();
        project.env(
            "GOOGLE_CONTAINER_CUSTOM_ENDPOINT",
            format!("{}/v1/", gke.url),
        );
        let run = project.refuses("discover google --out main.tf");
        run.shows(error)
            .shows("nothing was written")
            .lacks("Found no cluster");
        assert!(!project.path("main.tf").exists());
    }
}

#[test]
fn without_a_project_all_of_an_ovh_account_is_listed() {
    let maker = Project::new(
        r#"
        resource "ovh_cloud_project_kube" "all" {
          for_each     = toset(["aaaa", "bbbb"])
          service_name = each.key
          name         = "main"
          region       = "GRA9"
        }
        "#,
    );
    maker.apply_ok();
    let project = maker.neighbour();
    project.unset_env("OVH_CLOUD_PROJECT_SERVICE");
    discover(&project, "ovh").shows("Wrote 2 resources");
    assert_taken_over(&project, &[]);
}

#[test]
fn what_cannot_be_expressed_is_named() {
    const CLUSTER: &str = "google/projects/sim-project/locations/us-central1-a/clusters/main";
    let maker = Project::example("gke");
    maker.apply_ok();
    let project = maker.neighbour();
    project.sim.edit(CLUSTER, |cluster| {
        cluster["releaseChannel"] = json!({"channel": "GLACIAL"});
    });
    let outage = Fault::new(FaultKind::ServerError { status: 501 });
    project.sim.add_fault(outage.path("instanceGroupManagers"));
    let remarks = [
        "release_channel is left out, because the cloud has a value that trueup does not accept",
        "node_count is left out, because it could not be read",
    ];
    let run = discover(&project, "google");
    for remark in remarks {
        assert!(run.has(remark), "{run}");
        assert!(project.read("google.tf").contains(&format!("# {remark}")));
    }
    project.sim.clear_faults();
    assert_taken_over(&project, &["google.tf"]);
}
