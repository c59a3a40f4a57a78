use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;
use trueup_runtime::store::DEFAULT_WORKSPACE;

use crate::args::{Global, Locking, Switch, WorkspaceCommand};
use crate::project::{Project, process_environment};
use crate::terminal::{inert, say};

pub(super) async fn run(global: &Global, command: WorkspaceCommand) -> Result<()> {
    let here = Path::new("");
    let (name, may_exist, may_create) = match command {
        WorkspaceCommand::Show => {
            say(inert(&Project::open(global, here)?.workspace));
            return Ok(());
        }
        WorkspaceCommand::List => return list(&Project::open(global, here)?).await,
        WorkspaceCommand::Select { name, or_create } => {
            (name, true, or_create == Some(Switch::True))
        }
        WorkspaceCommand::New { name } => (name, false, true),
    };
    let project = Project::in_workspace(global, here, process_environment(), &name)?;
    let exists = all(&project).await?.contains(&name);
    match exists {
        true if !may_exist => bail!("the workspace {name:?} exists already"),
        false if !may_create => {
            bail!(
                "the workspace {name:?} has no state; start it with `trueup workspace new {name}`"
            )
        }
        _ => project.selection().select(&name)?,
    }
    if !exists {
        let session = project
            .lock(&Locking::default(), &CancellationToken::new())
            .await?;
        let created = session.create().await;
        session.close().await?;
        created?;
    }
    say(format_args!("Switched to the workspace {name:?}."));
    Ok(())
}

async fn all(project: &Project) -> Result<BTreeSet<String>> {
    let stored = project.store()?.workspaces().await?.into_iter();
    Ok(stored.chain([DEFAULT_WORKSPACE.to_owned()]).collect())
}

async fn list(project: &Project) -> Result<()> {
    let mut names = all(project).await?;
    names.insert(project.workspace.clone());
    for name in names {
        let mark = if name == project.workspace { '*' } else { ' ' };
        say(format_args!("{mark} {}", inert(&name)));
    }
    Ok(())
}
