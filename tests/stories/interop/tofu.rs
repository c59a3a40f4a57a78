//! Runs OpenTofu or Terraform in a project's folder against its simulator, plain or through trueup.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::providers::Provider;
use super::tools::{exits, provided};
use crate::harness::{Project, Run, Running};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tool {
    OpenTofu,
    Terraform,
}

pub(crate) struct Tofu {
    project: Project,
    program: PathBuf,
    provider: Provider,
    /// The arguments with which `init` finds the providers.
    pub plugin_flags: String,
}

impl Tofu {
    /// Adds `versions.tf` to the folder, and runs OpenTofu's `init`.
    pub(crate) fn init(project: &Project, provider: Provider) -> Self {
        Self::init_with(Tool::OpenTofu, project, provider)
    }

    pub(crate) fn init_with(tool: Tool, project: &Project, provider: Provider) -> Self {
        let tofu = Self::before_init(tool, project, provider);
        tofu.plain(&format!("init {}", tofu.plugin_flags)).exits(0);
        tofu
    }

    pub(crate) fn before_init(tool: Tool, project: &Project, provider: Provider) -> Self {
        fs::create_dir_all(project.path("../tmp")).unwrap();
        let folders = provider.offer(project);
        let flag = |folder: &PathBuf| format!("-plugin-dir={}", folder.display());
        Self {
            project: project.clone(),
            program: match tool {
                Tool::OpenTofu => provider.opentofu(),
                Tool::Terraform => provided("TERRAFORM"),
            },
            provider,
            plugin_flags: folders.iter().map(flag).collect::<Vec<_>>().join(" "),
        }
    }

    /// `tofu` or `terraform`.
    pub(crate) fn name(&self) -> &str {
        self.program.file_name().unwrap().to_str().unwrap()
    }

    /// Any program, with the tool on its `PATH`.
    pub(crate) fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = self.project.program(program, arguments);
        let folder = self.program.parent().unwrap().display();
        command
            .env("PATH", format!("{folder}:/usr/bin:/bin"))
            .env(
                "TMPDIR",
                self.project.path("../tmp").canonicalize().unwrap(),
            )
            .env("TF_CLI_ARGS", "-no-color");
        // The provider calls one Google address whatever its endpoints say. This refuses it at once.
        command
            .env("HTTPS_PROXY", "http://127.0.0.1:9")
            .env("CHECKPOINT_DISABLE", "1");
        if self.provider == Provider::Test {
            command.env("TF_DISABLE_PLUGIN_TLS", "1");
        }
        command
    }

    pub(crate) fn start(&self, program: impl AsRef<Path>, arguments: &str) -> Running {
        Running::job(self.command(program, arguments), self.project.sim.clone())
    }

    pub(crate) fn start_plain(&self, arguments: &str) -> Running {
        self.start(&self.program, arguments)
    }

    /// Starts `trueup FLAGS tofu ARGUMENTS`.
    pub(crate) fn start_through(&self, flags: &str, arguments: &str) -> Running {
        let arguments = format!("{flags} {} {arguments}", self.name());
        self.start(env!("CARGO_BIN_EXE_trueup"), &arguments)
    }

    pub(crate) fn plain(&self, arguments: &str) -> Run {
        self.start_plain(arguments).wait()
    }

    pub(crate) fn through(&self, arguments: &str) -> Run {
        self.through_with("", arguments)
    }

    pub(crate) fn through_with(&self, flags: &str, arguments: &str) -> Run {
        self.start_through(flags, arguments).wait()
    }

    /// Makes the link `trueup-tofu` or `trueup-terraform`, outside the checkout.
    pub(crate) fn link(&self) -> PathBuf {
        let link = self.project.path(&format!("../trueup-{}", self.name()));
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_trueup"), &link).unwrap();
        link
    }

    /// The standard output of a plain command that must exit with `code`.
    #[track_caller]
    pub(crate) fn exits(&self, code: i32, arguments: &[&str]) -> String {
        exits(code, self.command(&self.program, "").args(arguments))
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &[&str]) -> String {
        self.exits(0, arguments)
    }

    /// The plain tool has nothing to do.
    #[track_caller]
    pub(crate) fn assert_empty_plan(&self) {
        self.ok(&["plan", "-detailed-exitcode"]);
    }

    /// What the state file has for `TYPE.NAME`: its `attributes`, `private`, `status` and so on.
    #[track_caller]
    pub(crate) fn recorded(&self, address: &str) -> Value {
        let state: Value = serde_json::from_str(&self.project.read("terraform.tfstate")).unwrap();
        let (kind, name) = address.split_once('.').unwrap();
        let mut resources = state["resources"].as_array().unwrap().iter();
        match resources.find(|it| it["type"] == kind && it["name"] == name) {
            Some(resource) => resource["instances"][0].clone(),
            None => panic!("the state has no {address}: {state:#}"),
        }
    }
}
