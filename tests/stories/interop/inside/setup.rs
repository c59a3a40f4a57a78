//! Projects that the plain tool has applied.

use serde_json::Value;

use crate::harness::Project;
use crate::interop::providers::Provider;
use crate::interop::tofu::{Tofu, Tool};
use crate::replace::scene::{SCALEWAY, Scene, Vendor};

pub(super) const APPLY: &str = "apply -auto-approve";
pub(super) const PLAN: &str = "plan -detailed-exitcode";

/// The address of the pool in [`scaleway`].
pub(super) const WEB: &str = "scaleway_k8s_pool.web";

/// One test for each tool, from a function that takes one.
macro_rules! with_both_tools {
    ($story:ident) => {
        mod $story {
            use $crate::interop::tofu::Tool;

            #[test]
            #[ignore = "needs cargo xtask interop"]
            fn opentofu() {
                super::$story(Tool::OpenTofu);
            }

            #[test]
            #[ignore = "needs cargo xtask interop"]
            fn terraform() {
                super::$story(Tool::Terraform);
            }
        }
    };
}
pub(super) use with_both_tools;

pub(super) fn applied(tool: Tool, project: &Project, provider: Provider) -> Tofu {
    let tofu = Tofu::init_with(tool, project, provider);
    tofu.plain(APPLY).exits(0);
    tofu
}

/// A vendor's small pool, whose files go on asking for that until a test sets `big`.
pub(super) fn scene(tool: Tool, vendor: &'static Vendor, project: Project) -> (Scene, Tofu) {
    let provider = match vendor.pool.starts_with("google") {
        true => Provider::Google7,
        false => Provider::Test,
    };
    let tofu = applied(tool, &project, provider);
    let scene = Scene::around(vendor, project);
    scene.var("big", false);
    (scene, tofu)
}

/// OpenTofu's Scaleway pool, with these further lines in its block.
pub(super) fn scaleway(lines: &str) -> (Scene, Tofu) {
    scene(Tool::OpenTofu, &SCALEWAY, scaleway_files(lines))
}

pub(super) fn scaleway_files(lines: &str) -> Project {
    let project = SCALEWAY.project();
    add_to_pool(&project, lines);
    project
}

pub(super) fn add_to_pool(project: &Project, lines: &str) {
    project.edit(
        "main.tf",
        "  timeouts {",
        &format!("{lines}\n  timeouts {{"),
    );
}

/// Adds the pool `spare`. It comes after the pods, which therefore all run on `web`.
pub(super) fn add_spare_pool(scene: &Scene, tofu: &Tofu) {
    scene.write(
        "spare.tf",
        r#"resource "scaleway_k8s_pool" "spare" {
             cluster_id = scaleway_k8s_cluster.main.id
             name       = "spare"
             node_type  = "DEV1-M"
             size       = 2
           }"#,
    );
    tofu.plain(APPLY).exits(0);
    scene.sim.reset_capacity_history();
}

/// Deletes the block of the pool `web`, which is the last in its file.
pub(super) fn remove_pool(project: &Project) {
    let files = project.read("main.tf");
    project.write("main.tf", &files[..files.rfind("resource ").unwrap()]);
}

/// What the simulator has stored for a cluster's only pool.
#[track_caller]
pub(super) fn stored_pool(scene: &Scene) -> Value {
    let mut pools = scene.pools();
    assert_eq!(pools.len(), 1, "{pools:?}");
    pools.remove(0).1
}
