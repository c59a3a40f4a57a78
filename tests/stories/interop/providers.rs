//! The providers that `init` installs in a project, and the `versions.tf` that asks for them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use super::tools::provided;
use crate::harness::{Project, repository};

const GOOGLE: &str = "registry.terraform.io/hashicorp/google";
const RANDOM: &str = "registry.terraform.io/hashicorp/random";

/// Where Terraform and OpenTofu look for a source that names no registry.
const REGISTRIES: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];
const TEST_PROVIDERS: [(&str, &str); 4] = [
    ("scaleway", "scaleway/scaleway"),
    ("ovh", "ovh/ovh"),
    ("ionoscloud", "ionos-cloud/ionoscloud"),
    ("acme", "acme/acme"),
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Provider {
    /// The one that the default pool bug was reported against.
    Google5,
    Google7,
    Aws,
    /// It speaks only HTTPS, so the project needs a front as in [`azurerm`](super::azurerm).
    Azurerm,
    /// `tests/interop/provider`, under the name of each vendor whose types the files have.
    Test,
}

impl Provider {
    /// The OpenTofu that was installed with it.
    pub(super) fn opentofu(self) -> PathBuf {
        match self {
            Self::Google5 => provided("TOFU_GOOGLE_5").join("bin/tofu"),
            Self::Google7 => provided("TOFU_GOOGLE_7").join("bin/tofu"),
            Self::Aws => provided("TOFU_AWS").join("bin/tofu"),
            Self::Azurerm => provided("TOFU_AZURERM").join("bin/tofu"),
            Self::Test => provided("TOFU"),
        }
    }

    /// Writes `versions.tf`, and returns the folders for `-plugin-dir`. HashiCorp's `random` comes
    /// too if `main.tf` uses it.
    pub(super) fn offer(self, project: &Project) -> Vec<PathBuf> {
        let files = project.read("main.tf");
        let uses = |name: &str| files.contains(&format!("resource \"{name}_"));
        let mut folders = vec![project.path("../plugins")];
        let mut sources = vec![("google", GOOGLE)];
        let mut block = "";
        match self {
            Self::Google5 => wrap_google_5(project),
            Self::Google7 => {
                folders = vec![provided("TOFU_GOOGLE_7").join("plugins")];
                block = "provider \"google\" {\n  poll_interval = \"100ms\"\n}\n";
            }
            Self::Aws => {
                folders = vec![provided("TOFU_AWS").join("plugins")];
                sources = vec![("aws", "registry.terraform.io/hashicorp/aws")];
            }
            Self::Azurerm => {
                folders = vec![provided("TOFU_AZURERM").join("plugins")];
                sources = vec![("azurerm", "registry.terraform.io/hashicorp/azurerm")];
                block = "provider \"azurerm\" {\n  features {}\n  use_cli = false\n  \
                         resource_provider_registrations = \"none\"\n}\n";
            }
            Self::Test => {
                sources = TEST_PROVIDERS.to_vec();
                sources.retain(|(name, _)| uses(name));
                for (name, source) in &sources {
                    wrap_test_provider(project, name, source);
                }
            }
        }
        if uses("random") {
            sources.push(("random", RANDOM));
            folders.push(provided("RANDOM_PROVIDER"));
        }
        let entry = |(name, source): &(&str, &str)| format!("{name} = {{ source = {source:?} }}");
        let entries = sources.iter().map(entry).collect::<Vec<_>>().join("\n");
        let versions = format!("terraform {{\nrequired_providers {{\n{entries}\n}}\n}}\n{block}");
        project.write("versions.tf", versions);
        folders
    }
}

/// Version 5 adds the API's version to a plain HTTP endpoint even if it has one. trueup reads the
/// same variable, so only the provider may see it shortened.
fn wrap_google_5(project: &Project) {
    let binary = binary_path(GOOGLE, "5.41.0");
    let real = provided("TOFU_GOOGLE_5").join("plugins").join(&binary);
    let variable = "GOOGLE_CONTAINER_CUSTOM_ENDPOINT";
    let script = format!("{variable}=${{{variable}%v1/}} exec {real:?}");
    write_script(project, &binary, &script);
}

fn wrap_test_provider(project: &Project, name: &str, source: &str) {
    let (python, package) = (provided("PYTHON"), repository().join("tests/interop"));
    let script = format!("PYTHONPATH={package:?} exec {python:?} -B -m provider {name}");
    for registry in REGISTRIES {
        let binary = binary_path(&format!("{registry}/{source}"), "1.0.0");
        write_script(project, &binary, &script);
    }
}

/// Where a provider's program is, under a plugin folder or under `.terraform/providers`.
pub(super) fn binary_path(source: &str, version: &str) -> String {
    let name = source.rsplit('/').next().unwrap();
    let processor = match std::env::consts::ARCH {
        "aarch64" => "arm64",
        _ => "amd64",
    };
    format!("{source}/{version}/linux_{processor}/terraform-provider-{name}_v{version}")
}

fn write_script(project: &Project, binary: &str, script: &str) {
    let name = format!("../plugins/{binary}");
    project.write(&name, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(project.path(&name), Permissions::from_mode(0o755)).unwrap();
}
