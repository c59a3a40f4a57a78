//! `adapter new`, `build` and `inspect`, as far as they go without a WebAssembly toolchain.

use crate::harness::{Project, repository};

#[test]
fn new_names_everything_after_the_adapter() {
    let project = Project::empty();
    project.ok("adapter new my-cloud --sdk https://git.test/trueup.git");
    let files = ["api", "cluster", "lib", "pool", "tests"];
    let source = (files.map(|it| project.read(&format!("my-cloud/src/{it}.rs")))).concat();
    assert!(source.contains("\"my-cloud_pool\"") && source.contains("MY_CLOUD_TOKEN"));
    assert!(!source.to_lowercase().contains("acme"));
    assert!(
        project
            .read("my-cloud/Cargo.toml")
            .contains(r#"{ git = "https://git.test/trueup.git" }"#)
    );
}

#[test]
fn new_brings_its_own_copy_of_the_sdk() {
    let project = Project::empty();
    project.ok("adapter new fresh");
    let manifest = project.read("fresh/Cargo.toml");
    assert!(manifest.contains(r#"{ path = "sdk/adapter" }"#));
    for (copy, source) in [
        ("adapter/src/table/row.rs", "adapters/sdk/src/table/row.rs"),
        ("adapter/wit/adapter.wit", "wit/v1/adapter.wit"),
        ("contract/src/lib.rs", "wit/src/lib.rs"),
    ] {
        let source = std::fs::read_to_string(repository().join(source)).unwrap();
        assert_eq!(project.read(&format!("fresh/sdk/{copy}")), source);
    }
    let manifest = project.read("fresh/sdk/adapter/Cargo.toml");
    assert!(manifest.contains(r#"path = "../contract""#) && !manifest.contains("workspace"));
}

#[test]
fn a_type_with_no_adapter_says_how_to_add_one() {
    Project::new("resource \"acme_pool\" \"web\" {}")
        .fails("plan")
        .shows("no adapter")
        .shows("trueup adapter add");
}

#[test]
fn new_refuses_bad_input_and_overwrites_nothing() {
    let project = Project::empty();
    project
        .env("TRUEUP_SDK", repository().display())
        .write("taken/README.md", "mine");
    project
        .fails("adapter new taken")
        .shows("cannot make the folder");
    assert_eq!(project.read("taken/README.md"), "mine");
    project.fails("adapter new My_Cloud").shows("lower-case");
    project.fails("adapter new google").shows("bundled");
    project
        .fails("adapter new fresh --sdk nowhere")
        .shows("neither a checkout");
    assert!(!project.path("fresh").exists());
}

#[cfg(unix)]
#[test]
fn build_says_what_is_missing() {
    let project = Project::empty();
    project.fails("adapter build").shows("no Cargo.toml");
    // It prints no folder that exists, like a rustc without the target.
    project.write("Cargo.toml", "").env("RUSTC", "/bin/echo");
    project
        .fails("adapter build")
        .shows("rustup target add wasm32-unknown-unknown");
}

#[cfg(unix)]
#[test]
fn build_keeps_the_users_flags_beside_its_own() {
    use std::os::unix::fs::PermissionsExt;

    let cargo = r#"#!/bin/sh
case $1 in
metadata) echo '{"packages": [], "workspace_root": "/w", "target_directory": "/w/t"}' ;;
*) printf %s "$CARGO_ENCODED_RUSTFLAGS" > flags; exit 1 ;;
esac"#;
    let project = Project::empty();
    for (name, script) in [("bin/cargo", cargo), ("bin/rustc", "#!/bin/sh\necho /")] {
        project.write(name, script);
        let executable = std::fs::Permissions::from_mode(0o755);
        std::fs::set_permissions(project.path(name), executable).unwrap();
    }
    project
        .write("Cargo.toml", "")
        .env("PATH", project.path("bin").display())
        .env("RUSTFLAGS", "--cfg  mine")
        .fails("adapter build")
        .shows("does not build");
    let flags = ["--cfg", "mine", "--remap-path-prefix=/w/t=/target"];
    assert_eq!(project.read("flags"), flags.join("\x1f"));
}

#[test]
fn inspect_lists_resources_hosts_secrets_and_posts() {
    let project = Project::empty();
    (project.ok("adapter inspect ovh"))
        .shows("ovh_cloud_project_kube_nodepool")
        .shows("reach https://eu.api.ovh.com")
        .shows("have the secret OVH_APPLICATION_SECRET sent to")
        .shows("POST, while planning, to");
    assert_eq!(
        project.ok("adapter inspect ovh --json").json()["name"],
        "ovh"
    );
}
