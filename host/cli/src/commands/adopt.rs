//! `adopt` and `import`, which change whose an object is and nothing else.

use anyhow::{Result, bail};
use trueup_core::{InstanceAddr, Target};
use trueup_runtime::folder::{Adoption, Folder, Options};

use crate::adapters::{self, Reach};
use crate::args::{Inputs, Locking};
use crate::project::Project;
use crate::render::report;
use crate::signals::cancel_on_signal;
use crate::terminal::{count, inert, say};

pub(super) async fn adopt(
    project: &Project,
    targets: Vec<Target>,
    inputs: &Inputs,
    locking: &Locking,
) -> Result<()> {
    let options = Options {
        targets,
        ..Options::default()
    };
    let Adoption { adopted, .. } = take(project, options, inputs, locking).await?;
    if adopted.is_empty() {
        say(
            "Nothing to adopt: Terraform's state has no supported resource that is not trueup's already.",
        );
        return Ok(());
    }
    // A child that is declared in its parent's block has no address of its own in Terraform.
    let resources = adopted
        .iter()
        .filter(|(address, _)| address.child.is_none());
    let resources: Vec<_> = resources
        .map(|(at, id)| (quoted(&at.to_string()), quoted(id)))
        .collect();
    say(format_args!(
        "Adopted {}. The cloud was not changed.",
        count(resources.len(), "resource")
    ));
    // Only the simulator's copies were adopted, so Terraform has to keep the real ones.
    if project.global.sim {
        say("\nThis was a rehearsal. A real run ends with what to tell Terraform.");
        return Ok(());
    }
    say(
        "\nRelease them from Terraform, and move their blocks out of its sight, or it will create them again:",
    );
    for (address, _) in &resources {
        say(format_args!("  terraform state rm {address}"));
    }
    say("\nThe way back:");
    for (address, id) in &resources {
        say(format_args!(
            "  terraform import {address} {id} && trueup state rm {address}"
        ));
    }
    Ok(())
}

pub(super) async fn import(
    project: &Project,
    import: (InstanceAddr, String),
    inputs: &Inputs,
    locking: &Locking,
) -> Result<()> {
    let address = import.0.clone();
    let options = Options {
        imports: vec![import],
        ..Options::default()
    };
    let Adoption { adopted, .. } = take(project, options, inputs, locking).await?;
    if adopted.is_empty() {
        bail!("nothing was imported at {address}");
    }
    for (address, id) in adopted {
        say(inert(&format!("Imported {id} as {address}.")));
    }
    say("The cloud was not changed. `trueup plan` shows where it differs from the files.");
    Ok(())
}

async fn take(
    project: &Project,
    options: Options,
    inputs: &Inputs,
    locking: &Locking,
) -> Result<Adoption> {
    let importing = !options.imports.is_empty();
    let config = project.config(inputs).await?;
    let options = project.options(options, inputs)?;
    let options = crate::trial::prepare(project, &config, options).await?;
    let catalog = adapters::catalog(project, Reach::Cloud)?;
    let cancel = cancel_on_signal()?;
    let session = project.lock(locking, &cancel).await?;
    let folder = Folder::new(&config, &catalog, options).cancelled_by(cancel);
    let adoption = match importing {
        true => folder.import(&session).await,
        false => folder.adopt(&session).await,
    };
    session.close().await?;
    let adoption = adoption?;
    report(&adoption.warnings);
    Ok(adoption)
}

/// One word for a POSIX shell.
fn quoted(text: &str) -> String {
    format!("'{}'", inert(text).replace('\'', r"'\''"))
}
