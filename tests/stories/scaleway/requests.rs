//! How many requests a plan and an apply cost.

use super::cloud::{CLUSTER, all, applied};
use crate::harness::Project;

fn fleet(count: usize) -> Project {
    let pools = format!(
        r#"
        resource "scaleway_k8s_pool" "fleet" {{
          count      = {count}
          cluster_id = scaleway_k8s_cluster.main.id
          name       = "pool-${{count.index}}"
          node_type  = "DEV1-M"
          size       = 0
          labels     = {{ release = count.index == 0 ? "old" : "same" }}
        }}"#
    );
    applied(&[CLUSTER, &pools])
}

/// The paths of the requests that `run` makes, from the product on, in order of name.
fn reads_of(project: &Project, run: impl FnOnce()) -> Vec<String> {
    project.sim.clear_requests();
    run();
    let mut paths: Vec<_> = project
        .sim
        .requests()
        .into_iter()
        .map(|request| request.path)
        .collect();
    paths.sort();
    paths
}

#[test]
fn a_plan_lists_a_clusters_pools_a_hundred_at_a_time_and_an_edit_reads_only_its_own() {
    let project = fleet(101);
    assert_eq!(all(&project, "pools").len(), 101);
    let paths = reads_of(&project, || drop(project.assert_empty_plan()));
    let lists = |paths: &[String]| paths.iter().filter(|path| path.ends_with("/pools")).count();
    assert_eq!((paths.len(), lists(&paths)), (4, 2), "{paths:#?}");

    project.edit("main.tf", "\"old\"", "\"new\"");
    let paths = reads_of(&project, || drop(project.apply_ok()));
    // The plan's refresh, and the last look at the whole cluster.
    assert_eq!(lists(&paths), 4, "{paths:#?}");
    assert!(paths.len() <= 14, "{paths:#?}");
}
