//! The commands that deal with `trueup.lock` and registries.

use std::path::Path;

use anyhow::{Result, bail};
use trueup_core::{Diagnostic, Diagnostics};
use trueup_runtime::adapters::digest_of;
use trueup_runtime::distribution::{LockFile, Locked, Source, clashes, read_component, registry};
use trueup_runtime::policy::Grants;

use super::inspect::Candidate;
use crate::adapters::{self, Reach};
use crate::project::Project;
use crate::terminal::{confirm, inert, say};

pub(super) async fn add(project: &Project, source: Source, auto_approve: bool) -> Result<()> {
    let mut lock = LockFile::load(&project.root, None)?;
    let candidate = Candidate::at(project, &source).await?;
    let name = &candidate.manifest.name;
    let earlier = lock.adapters.remove(name);
    refuse_takeover(project, &candidate, &lock).await?;

    let locked = Locked {
        version: candidate.manifest.version.clone(),
        source,
        digest: candidate.digest(),
        grants: Grants::of(&candidate.manifest),
    };
    let is_approved = |earlier: &Locked| {
        earlier.digest == locked.digest && locked.grants.beyond(&earlier.grants).is_empty()
    };
    if !earlier.as_ref().is_some_and(is_approved) {
        candidate.show(earlier.as_ref().map(|earlier| &earlier.grants));
        if let Some(Locked {
            version, source, ..
        }) = &earlier
        {
            say(format_args!(
                "\n{}",
                inert(&format!("It replaces {name} {version} from {source}."))
            ));
        }
        if !auto_approve {
            confirm(
                &project.global,
                "Approve this adapter?",
                "-auto-approve",
                &Default::default(),
            )
            .await?;
        }
    }
    if matches!(locked.source, Source::Registry(_)) {
        adapters::shelf(project).keep(&candidate.component)?;
    }
    lock.adapters.insert(name.clone(), locked);
    lock.save(&project.root)?;
    say(format_args!(
        "\n{} is pinned in trueup.lock.",
        candidate.title()
    ));
    Ok(())
}

async fn refuse_takeover(
    project: &Project,
    candidate: &Candidate,
    others: &LockFile,
) -> Result<()> {
    let catalog = adapters::catalog_with(project, Reach::Offline, others)?;
    let mut problems = Diagnostics::default();
    for holder in catalog.all().await? {
        if holder.is_newcomer() {
            continue;
        }
        for clash in clashes(&candidate.manifest, holder.manifest()) {
            problems.push(Diagnostic::error(format!(
                "cannot add {}: {clash}",
                candidate.title()
            )));
        }
    }
    if problems.has_errors() {
        Err(problems.into())
    } else {
        Ok(())
    }
}

pub(super) fn remove(project: &Project, name: &str) -> Result<()> {
    let mut lock = LockFile::load(&project.root, None)?;
    if lock.adapters.remove(name).is_none() {
        bail!("trueup.lock has no adapter named {name:?}");
    }
    lock.save(&project.root)?;
    say(format_args!("{} is no longer in trueup.lock.", inert(name)));
    Ok(())
}

pub(super) async fn push(project: &Project, file: &Path, destination: &Source) -> Result<()> {
    let Source::Registry(reference) = destination else {
        bail!("the destination must be oci://REGISTRY/NAME:TAG, not {destination}");
    };
    let candidate = Candidate::of(project, read_component(file)?).await?;
    let (title, digest) = (candidate.title(), digest_of(&candidate.component));
    registry::push(reference, candidate.component).await?;
    say(format_args!("Pushed {title} to {destination}\n{digest}"));
    Ok(())
}

/// Leaves every locked adapter at hand, so that no later command needs a registry.
pub(crate) async fn fetch_locked(project: &Project) -> Result<()> {
    let lock = LockFile::load(&project.root, project.policy.as_ref())?;
    let (shelf, mut problems) = (adapters::shelf(project), Diagnostics::default());
    for (name, locked) in &lock.adapters {
        match shelf.fetch(name, locked).await {
            Ok(true) => say(inert(&format!(
                "Fetched {name} {} from {}.",
                locked.version, locked.source
            ))),
            Ok(false) => {}
            Err(error) => problems.append(error),
        }
    }
    if problems.has_errors() {
        Err(problems.into())
    } else {
        Ok(())
    }
}
