//! Runs OpenTofu with the real Google provider in a project's folder, against its simulator.

use std::path::PathBuf;
use std::process::Command;

use super::tools::{exits, provided};
use crate::harness::Project;

const VERSIONS_TF: &str = r#"
terraform {
  required_providers {
    google = {
      source = "registry.terraform.io/hashicorp/google"
    }
  }
}
"#;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Google {
    /// The one that the default pool bug was reported against.
    V5,
    V7,
}

pub(crate) struct Tofu<'p> {
    project: &'p Project,
    provider: Google,
    prefix: PathBuf,
}

impl<'p> Tofu<'p> {
    /// Adds `versions.tf` to the folder, and runs `init`.
    pub(crate) fn init(project: &'p Project, provider: Google) -> Self {
        let (tool, block) = match provider {
            Google::V5 => ("TOFU_GOOGLE_5", ""),
            Google::V7 => (
                "TOFU_GOOGLE_7",
                "provider \"google\" {\n  poll_interval = \"100ms\"\n}\n",
            ),
        };
        project.write("versions.tf", format!("{VERSIONS_TF}{block}"));
        let tofu = Self {
            project,
            provider,
            prefix: provided(tool),
        };
        tofu.ok(&[
            "init",
            &format!("-plugin-dir={}", tofu.prefix.join("plugins").display()),
        ]);
        tofu
    }

    /// The standard output of a command that must exit with `code`.
    #[track_caller]
    pub(crate) fn exits(&self, code: i32, arguments: &[&str]) -> String {
        let mut command = Command::new(self.prefix.join("bin/tofu"));
        command
            .args(arguments)
            .current_dir(self.project.path(""))
            .env_clear();
        for (name, value) in self.project.sim.environment() {
            // Version 5 adds the API's version itself.
            let is_bare = self.provider == Google::V5 && name == "GOOGLE_CONTAINER_CUSTOM_ENDPOINT";
            command.env(
                name,
                if is_bare {
                    value.trim_end_matches("v1/")
                } else {
                    &value
                },
            );
        }
        command
            .env("HOME", self.project.path("../home"))
            .env("PATH", "/usr/bin:/bin")
            .env("TF_CLI_ARGS", "-no-color");
        // The provider calls one Google address whatever its endpoints say. This refuses it at once.
        command
            .env("HTTPS_PROXY", "http://127.0.0.1:9")
            .env("CHECKPOINT_DISABLE", "1");
        exits(code, &mut command)
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &[&str]) -> String {
        self.exits(0, arguments)
    }

    #[track_caller]
    pub(crate) fn assert_empty_plan(&self) {
        self.ok(&["plan", "-detailed-exitcode"]);
    }
}
