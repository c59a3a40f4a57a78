//! The tool does not check a provider that trueup starts for it, so trueup has to.

use std::fs;

use super::setup::{PLAN, scaleway_files, with_both_tools};
use crate::interop::providers::{Provider, binary_path};
use crate::interop::tofu::{Tofu, Tool};

const LOCK_FILE: &str = ".terraform.lock.hcl";

with_both_tools!(only_a_provider_that_the_lock_file_vouches_for_is_started);
fn only_a_provider_that_the_lock_file_vouches_for_is_started(tool: Tool) {
    let project = scaleway_files("");
    let tofu = Tofu::init_with(tool, &project, Provider::Test);
    let source = match tool {
        Tool::OpenTofu => "registry.opentofu.org/scaleway/scaleway",
        Tool::Terraform => "registry.terraform.io/scaleway/scaleway",
    };
    let binary = format!(".terraform/providers/{}", binary_path(source, "1.0.0"));
    let assert_not_started = || {
        tofu.plain(PLAN).exits(1);
        tofu.through(PLAN).exits(1).shows("scaleway");
        assert!(!project.path("started").exists());
    };
    let vouch = || {
        let _ = fs::remove_file(project.path(LOCK_FILE));
        tofu.plain(&format!("init {}", tofu.plugin_flags)).exits(0);
    };

    project.edit(&binary, "#!/bin/sh\n", "#!/bin/sh\ntouch started\n");
    assert_not_started();

    // The hash covers every file of the package.
    vouch();
    let neighbour = format!("{binary}.extra");
    project.write(&neighbour, "");
    assert_not_started();
    fs::remove_file(project.path(&neighbour)).unwrap();

    fs::remove_file(project.path(LOCK_FILE)).unwrap();
    assert_not_started();

    vouch();
    tofu.through(PLAN).exits(2);
    assert!(project.path("started").exists());
}
