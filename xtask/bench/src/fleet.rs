//! A folder that declares many GKE pools, a simulator for it, and the two tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use trueup_sim::{Options, Simulator};

use crate::Arguments;
use crate::measure::{self, Cost};

const FILES: &str = r#"
terraform {
  required_providers {
    google = {
      source = "registry.terraform.io/hashicorp/google"
    }
  }
}

provider "google" {
  poll_interval = "250ms"
}

variable "release" {
  default = "r0"
}

locals {
  zones    = flatten([for region in ["us-central1", "europe-west1", "us-east1", "asia-east1"] : ["${region}-b", "${region}-c"]])
  clusters = { for c in range(CLUSTERS) : "c${c}" => local.zones[floor(c * length(local.zones) / max(CLUSTERS, 800))] }
  pools = merge([
    for cluster in keys(local.clusters) : { for p in range(POOLS) : "${cluster}-p${p}" => { cluster = cluster, name = "p${p}" } }
  ]...)
}

resource "google_container_cluster" "clusters" {
  for_each                 = local.clusters
  name                     = each.key
  location                 = each.value
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_container_node_pool" "pools" {
  for_each   = local.pools
  name       = each.value.name
  cluster    = each.value.cluster
  location   = local.clusters[each.value.cluster]
  node_count = 1

  # A reference to one cluster would make OpenTofu evaluate all of them for each pool.
  depends_on = [google_container_cluster.clusters]

  node_config {
    machine_type = "e2-standard-4"
    labels       = { pool = each.value.name, release = var.release }
    tags         = ["fleet", "nodes"]
  }
}
"#;

pub(crate) struct Fleet<'a> {
    arguments: &'a Arguments,
    folder: TempDir,
    pub sim: Simulator,
    /// More variables for both tools.
    pub environment: Vec<(&'static str, String)>,
}

impl<'a> Fleet<'a> {
    pub(crate) fn new(
        arguments: &'a Arguments,
        clusters: usize,
        pools_each: usize,
    ) -> Result<Self> {
        let folder = TempDir::new()?;
        fs::write(
            folder.path().join("main.tf"),
            FILES
                .replace("CLUSTERS", &clusters.to_string())
                .replace("POOLS", &pools_each.to_string()),
        )?;
        let sim = Simulator::start(Options {
            operation_duration: Duration::ZERO,
            keep_log: false,
            record: None,
            ..Options::default()
        })?;
        Ok(Self {
            arguments,
            folder,
            sim,
            environment: Vec::new(),
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn trueup(&self, arguments: &str) -> Result<Cost> {
        self.trueup_exiting(arguments, 0)
    }

    pub(crate) fn trueup_exiting(&self, arguments: &str, code: i32) -> Result<Cost> {
        self.run(&self.arguments.trueup, arguments, code)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.path(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(fs::write(path, text)?)
    }

    pub(crate) fn tofu(&self, arguments: &str) -> Result<Cost> {
        self.run(&self.arguments.peer.join("bin/tofu"), arguments, 0)
    }

    /// With `--must-check`, a run in which trueup skipped its work cannot pass for a fast one.
    pub(crate) fn tofu_through_trueup(&self, arguments: &str) -> Result<Cost> {
        self.trueup(&format!("--must-check tofu {arguments}"))
    }

    pub(crate) fn create_with_tofu(&self) -> Result<()> {
        self.tofu(&format!(
            "init -plugin-dir={}",
            self.arguments.peer.join("plugins").display()
        ))?;
        self.tofu("apply -auto-approve -parallelism=50").map(drop)
    }

    /// OpenTofu makes the fleet and trueup adopts it, so that each has its own state of the same objects.
    pub(crate) fn create_for_both(&self) -> Result<()> {
        self.create_with_tofu()?;
        self.trueup("adopt --tfstate terraform.tfstate")?;
        // Only a second run leaves compiled code in the cache.
        self.trueup("validate").map(drop)
    }

    pub(crate) fn empty_the_compile_cache(&self) -> Result<()> {
        Ok(fs::remove_dir_all(self.path("cache"))?)
    }

    /// Fails unless it exits with `code`. For a plan with `-detailed-exitcode`, 0 means that it is empty.
    fn run(&self, program: &Path, arguments: &str, code: i32) -> Result<Cost> {
        let (report, log) = (self.path("report"), self.path("log"));
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg(measure::FLAG)
            .arg(&report)
            .arg(program)
            .args(arguments.split(' '))
            .current_dir(self.folder.path());
        command
            .env_clear()
            .envs(self.sim.environment())
            .envs(self.environment.clone());
        command
            .env("HOME", self.folder.path())
            .env(
                "PATH",
                format!("{}/bin:/usr/bin:/bin", self.arguments.peer.display()),
            )
            .env("TRUEUP_CACHE_DIR", self.path("cache"));
        // The provider calls one Google address whatever its endpoints say. Without a proxy that
        // refuses at once, it stalls for a minute.
        command
            .env("HTTPS_PROXY", "http://127.0.0.1:9")
            .env("CHECKPOINT_DISABLE", "1");
        let before = self.sim.request_count();
        let status = command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(fs::File::create(&log)?)
            .status()?;
        let tail = || {
            fs::read_to_string(&log).map(|text| {
                text.lines()
                    .rev()
                    .take(20)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .rev()
                    .collect::<Vec<_>>()
                    .join("\n")
            })
        };
        ensure!(
            status.code() == Some(code),
            "{} {arguments} ended with {status}\n{}",
            program.display(),
            tail()?
        );
        Cost::read(&report, self.sim.request_count() - before)
    }
}
