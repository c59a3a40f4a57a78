//! Starting a simulated cloud with the objects of Terraform's state.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use trueup_config::{Config, LoadOptions};
use trueup_core::{Diagnostic, Diagnostics, InstanceAddr, ObjectAddr, Severity};
use trueup_runtime::adapters::Catalog;
use trueup_runtime::folder::{Folder, Options, Seed};
use trueup_runtime::store::{DEFAULT_WORKSPACE, StateAddress, Store};

use crate::project::Project;
use crate::render::report;
use crate::terminal::{count, remark};

const PROGRESS_FILE: &str = "rehearsal.json";

/// How far a rehearsal has come. It lasts from one command to the next, like its cloud.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    seeded: BTreeSet<InstanceAddr>,
    /// Pools that were replaced, which the state will always have under their old ids.
    renewed_ids: HashMap<ObjectAddr, String>,
}

impl Progress {
    fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(PROGRESS_FILE);
        let damaged = || {
            format!(
                "cannot read {}; delete its folder to start again",
                path.display()
            )
        };
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            bytes => serde_json::from_slice(&bytes.with_context(damaged)?).with_context(damaged),
        }
    }

    fn write(&self, folder: &Path) -> Result<()> {
        let file = tempfile::NamedTempFile::new_in(folder)?;
        serde_json::to_writer(&file, self)?;
        file.persist(folder.join(PROGRESS_FILE))?;
        Ok(())
    }
}

/// Creates what the simulator has not had yet. Returns the ids of the pools replaced since then.
pub(super) async fn start(
    project: &Project,
    catalog: &Catalog,
    seeds: Vec<Seed>,
) -> Result<HashMap<ObjectAddr, String>> {
    let (simulator, folder) = (project.simulator()?, project.sim_folder()?);
    let mut progress = Progress::read(&folder)?;
    remark(match progress.seeded.is_empty() {
        true => format!(
            "Rehearsal: the simulator starts with {} of Terraform's state, which is only read.",
            count(seeds.len(), "resource")
        ),
        false => format!(
            "Rehearsal: going on from the last run. To start again, delete {}.",
            folder.display()
        ),
    });
    (seeds.iter()).for_each(|seed| simulator.expect(&seed.type_name, &seed.arguments));
    for mut seed in seeds {
        if progress.seeded.contains(&seed.address) {
            continue;
        }
        // The files and the state name objects by their ids, so those have to stay the same.
        let id = seed.id.rsplit('/').next().unwrap_or_default();
        simulator.give_next_id(uuid::Uuid::try_parse(id).is_ok().then_some(id));
        let created = create(catalog, &mut seed).await?;
        simulator.give_next_id(None);
        let address = seed.address;
        let warning = match created {
            Ok(left_out) => {
                progress.seeded.insert(address.clone());
                progress.write(&folder)?;
                if left_out.is_empty() {
                    continue;
                }
                let names = Vec::from_iter(left_out).join(", ");
                format!(
                    "{address} starts without the state's {names}, which the simulator does not take"
                )
            }
            Err(problems) => {
                let reasons: Vec<_> = errors(&problems).map(|it| it.message.as_str()).collect();
                format!("{address} cannot be simulated: {}", reasons.join("; "))
            }
        };
        report(&Diagnostic::warning(warning).into());
    }
    Ok(progress.renewed_ids)
}

fn errors(problems: &Diagnostics) -> impl Iterator<Item = &Diagnostic> {
    (problems.0.iter()).filter(|it| it.severity == Severity::Error)
}

/// Tries again without whatever is refused, and returns the names of what the files set of that.
async fn create(
    catalog: &Catalog,
    seed: &mut Seed,
) -> Result<Result<BTreeSet<String>, Diagnostics>> {
    let (mut left_out, mut first) = (BTreeSet::new(), None);
    loop {
        let Err(problems) = apply(catalog, &seed.file()).await? else {
            return Ok(Ok(left_out));
        };
        let lines = errors(&problems).filter_map(|it| Some(it.location.as_ref()?.line()));
        let names = seed.leave_out(lines.collect());
        // Later errors may be only about what has been left out.
        let first = first.get_or_insert(problems);
        if names.is_empty() {
            return Ok(Err(first.clone()));
        }
        left_out.extend(names.into_iter().filter(|it| seed.is_written(it)));
    }
}

/// With a state that is thrown away, since the object is to be Terraform's.
async fn apply(catalog: &Catalog, file: &str) -> Result<Result<(), Diagnostics>> {
    let root = tempfile::tempdir()?;
    fs::write(root.path().join("main.tf"), file)?;
    let config = Config::load(&LoadOptions {
        root: root.path().to_owned(),
        ..LoadOptions::default()
    });
    let config = match config {
        Ok(config) => config,
        Err(problems) => return Ok(Err(problems)),
    };
    let options = Options {
        settle: Some(Duration::ZERO),
        no_drain: true,
        ..Options::default()
    };
    let folder = Folder::new(&config, catalog, options);
    let store = Store::open(
        &StateAddress::Folder(root.path().to_owned()),
        DEFAULT_WORKSPACE,
    )?;
    let session = store.lock("a rehearsal", Duration::ZERO).await?;
    let problems = match Box::pin(folder.plan_for_apply(&session)).await {
        Ok(planned) => Box::pin(folder.apply(&session, planned)).await.diagnostics,
        Err(problems) => problems,
    };
    // What reads back differently shows in the rehearsal's own plan, if the files care about it.
    let exists = session.with(|state| !state.objects.is_empty());
    session.close().await?;
    Ok(if exists { Ok(()) } else { Err(problems) })
}

/// After an apply, so that the next command finds the pools that it replaced.
pub(crate) fn note_new_pools(project: &Project, applied: &Folder<'_>) -> Result<()> {
    let renewed_ids = applied.renewed_ids();
    if !project.global.sim || project.global.replay.is_some() || renewed_ids.is_empty() {
        return Ok(());
    }
    let folder = project.sim_folder()?;
    let progress = Progress {
        renewed_ids,
        ..Progress::read(&folder)?
    };
    progress.write(&folder)
}
