//! Public bug reports, played against the simulator from the files under `examples/`.

use std::fs;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use console::style;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;
use trueup_config::VariableSource;
use trueup_runtime::folder::{Folder, Options};
use trueup_runtime::store::DEFAULT_WORKSPACE;
use trueup_sim::Fault;

use super::{Exit, apply};
use crate::adapters::{self, Reach};
use crate::args::{ApplyArgs, Global, Inputs, Locking};
use crate::project::{Project, process_environment};
use crate::signals::cancel_on_signal;
use crate::terminal::say;

struct Story {
    name: &'static str,
    files: &'static str,
    /// What goes wrong elsewhere.
    report: &'static str,
    /// As `-var` takes it.
    edit: &'static str,
    /// A key of its JSON that the vendor accepts and drops.
    ignored: Option<&'static str>,
}

macro_rules! example {
    ($name:literal) => {
        include_str!(concat!("../../../../examples/", $name, "/main.tf"))
    };
}

const STORIES: &[Story] = &[
    Story {
        name: "gke-tag-order",
        files: example!("gke-tag-order"),
        report: "Elsewhere: the tags a, b, c were put in another order, and the plan wanted to change the pool.",
        edit: "tags=c,a,b",
        ignored: None,
    },
    Story {
        name: "gke-default-pool",
        files: example!("gke-default-pool"),
        report: "Elsewhere: the default pool's kubelet setting was edited, the apply succeeded, and nothing was sent.",
        edit: "cpu_manager_policy=static",
        ignored: None,
    },
    Story {
        name: "scaleway-stale-nodes",
        files: example!("scaleway-stale-nodes"),
        report: "Elsewhere: a pool was resized, and the apply failed before the database's rules got the new node.",
        edit: "pool_size=2",
        ignored: None,
    },
    Story {
        name: "ovh-labels-lost",
        files: example!("ovh-labels-lost"),
        report: "Elsewhere: a label was edited on two pools, the apply succeeded, and one pool kept its old labels.",
        edit: "canary=enabled",
        ignored: None,
    },
    Story {
        name: "ionos-public-ips",
        files: example!("ionos-public-ips"),
        report: "Elsewhere: public_ips was deleted from the file, the apply succeeded, and the addresses stayed.",
        edit: "fixed_addresses=false",
        ignored: None,
    },
    Story {
        name: "eks-instance-type",
        files: example!("eks-instance-type"),
        report: "Elsewhere: a node group's instance type was edited, and its nodes were deleted before the pods had moved.",
        edit: "instance_type=m6i.large",
        ignored: None,
    },
    Story {
        name: "aks-default-pool",
        files: example!("aks-default-pool"),
        report: "Elsewhere: the default pool got a larger machine, and the apply failed for want of a temporary name.",
        edit: "vm_size=Standard_D4s_v5",
        ignored: None,
    },
    Story {
        name: "ignored-write",
        files: example!("ovh-labels-lost"),
        report: "This time the vendor is at fault: it accepts the label edit, says that it is done, and drops it.",
        edit: "canary=enabled",
        ignored: Some("labels"),
    },
];

pub(crate) fn names() -> PossibleValuesParser {
    STORIES
        .iter()
        .map(|story| story.name)
        .collect::<Vec<_>>()
        .into()
}

pub(super) async fn run(only: Option<String>) -> Result<()> {
    say(
        "All of this runs against the built-in simulator: no account, no network, no files of yours.",
    );
    let cancel = cancel_on_signal()?;
    let chosen = |story: &&Story| only.as_ref().is_none_or(|name| name == story.name);
    for story in STORIES.iter().filter(chosen) {
        play(story, &cancel).await?;
    }
    say("\nTo try it on your own files, still with no account: trueup apply --sim");
    Ok(())
}

async fn play(story: &Story, cancel: &CancellationToken) -> Result<()> {
    say(format_args!(
        "\n{}\n{}\n",
        style(format!("== {}", story.name)).bold(),
        story.report
    ));
    let folder = TempDir::new()?;
    fs::write(folder.path().join("main.tf"), story.files)?;
    let mut global = Global::default();
    global.sim = true;
    let mut environment = process_environment();
    environment.retain(|name, _| !name.starts_with("TF_"));
    let mut project =
        Project::in_workspace(&global, folder.path(), environment, DEFAULT_WORKSPACE)?;
    set_up(&project, cancel).await?;

    if let Some(field) = story.ignored {
        project.simulator()?.add_fault(Fault::ignore_field(field));
    }
    say(style(format!("$ trueup apply -var '{}'\n", story.edit)).bold());
    project.global.variables = vec![VariableSource::Assignment(story.edit.to_owned())];
    let args = ApplyArgs {
        auto_approve: true,
        ..ApplyArgs::default()
    };
    let succeeded = apply::run(&project, &args, cancel).await? == Exit::Success;
    ensure!(
        succeeded == story.ignored.is_none() && !cancel.is_cancelled(),
        "the demo did not go as it should"
    );
    if !succeeded {
        say("\ntrueup exits 1 here, and the next plan shows the change again.");
    }
    Ok(())
}

/// Creates what the story starts from, without showing it.
async fn set_up(project: &Project, cancel: &CancellationToken) -> Result<()> {
    let config = project.config(&Inputs::default()).await?;
    let catalog = adapters::catalog(project, Reach::Cloud)?;
    let options = project.options(Options::default(), &Inputs::default())?;
    let folder = Folder::new(&config, &catalog, options).cancelled_by(cancel.clone());
    let session = project.lock(&Locking::default(), cancel).await?;
    let mut next = Some(folder.plan_for_apply(&session).await?);
    while let Some(planned) = next {
        let report = folder.apply(&session, planned).await;
        if report.diagnostics.has_errors() {
            return Err(report.diagnostics.into());
        }
        next = report.next;
    }
    Ok(session.close().await?)
}
