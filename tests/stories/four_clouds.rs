//! One folder, several vendors.

use std::collections::BTreeSet;

use trueup_sim::{Fault, FaultKind};

use crate::harness::{Project, Run, repository};

/// The key of the cluster of each pool that the simulator holds, in the vendors' alphabetical order.
fn clusters(project: &Project) -> Vec<String> {
    let markers = [
        "/nodePools/",
        "/nodepool/",
        "/nodepools/",
        "/pools/",
        "/node-groups/",
        "/agentPools/",
    ];
    let keys = project.sim.objects("").into_keys();
    let clusters: BTreeSet<_> = keys
        .filter_map(|key| {
            markers
                .iter()
                .find_map(|marker| Some(key.split_once(marker)?.0.to_owned()))
        })
        .collect();
    clusters.into_iter().collect()
}

fn node_counts(project: &Project) -> Vec<usize> {
    clusters(project)
        .iter()
        .map(|cluster| project.sim.nodes(cluster).len())
        .collect()
}

#[test]
fn four_clouds_are_created_resized_and_destroyed_together() {
    let project = Project::example("four-clouds");
    assert_eq!(project.planned_actions().len(), 10);
    project.apply_ok();
    assert_eq!(node_counts(&project), [1, 1, 1, 1]);
    project.assert_empty_plan();

    let resize = project.var("nodes", 2).apply_ok();
    let vendors: BTreeSet<_> = resize.writes.iter().map(|write| write.vendor).collect();
    assert_eq!((resize.writes.len(), vendors.len()), (4, 4));
    assert_eq!(node_counts(&project), [2, 2, 2, 2]);
    project.assert_empty_plan();

    project.destroy_ok();
    assert_eq!(clusters(&project), Vec::<String>::new());
}

#[test]
fn one_cloud_that_fails_does_not_stop_the_others() {
    let project = Project::example("four-clouds");
    project.apply_ok();
    project
        .sim
        .add_fault(Fault::new(FaultKind::FailOperation).path("/ovh/"));
    project
        .var("nodes", 2)
        .apply_fails()
        .shows("ovh_cloud_project_kube_nodepool.web");
    assert_eq!(node_counts(&project), [2, 2, 1, 2]);
}

#[test]
fn six_clouds_are_planned_and_applied_in_one_run() {
    let project = Project::example("four-clouds");
    for example in ["eks-instance-type", "aks-default-pool"] {
        let files = repository().join("examples").join(example).join("main.tf");
        project.write(&format!("{example}.tf"), std::fs::read(files).unwrap());
    }
    let vendors = |run: Run| {
        let writes = run
            .writes
            .iter()
            .filter(|write| write.vendor != "kubernetes");
        writes
            .map(|write| write.vendor)
            .collect::<BTreeSet<_>>()
            .len()
    };
    assert_eq!(project.planned_actions().len(), 14);
    assert_eq!(vendors(project.apply_ok()), 6);
    assert_eq!(node_counts(&project), [2, 2, 1, 1, 1, 1]);
    project.assert_empty_plan();

    project.var("nodes", 2).var("instance_type", "m6i.large");
    assert_eq!(
        vendors(project.var("vm_size", "Standard_D4s_v5").apply_ok()),
        6
    );
    assert_eq!(node_counts(&project), [2; 6]);
    project.assert_empty_plan();

    project.destroy_ok();
    assert_eq!(clusters(&project), Vec::<String>::new());
}
