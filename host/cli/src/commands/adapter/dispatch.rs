use anyhow::{Result, ensure};

use super::{build, inspect, install, new, test};
use crate::args::AdapterCommand;
use crate::commands::Exit;
use crate::project::Project;

pub(crate) async fn run(project: &Project, command: AdapterCommand) -> Result<Exit> {
    ensure!(
        project.policy.is_none(),
        "`trueup adapter` does not run under a policy, which alone decides what adapters there are"
    );
    match command {
        AdapterCommand::New { name, sdk } => new::run(&name, sdk.as_deref())?,
        AdapterCommand::Build { folder } => build::run(project, &folder).await?,
        AdapterCommand::Inspect { component, json } => {
            inspect::run(project, &component, json).await?
        }
        AdapterCommand::Test(args) => return test::run(project, &args).await,
        AdapterCommand::Add {
            component,
            auto_approve,
        } => install::add(project, component, auto_approve).await?,
        AdapterCommand::Remove { name } => install::remove(project, &name)?,
        AdapterCommand::Push {
            component,
            destination,
        } => install::push(project, &component, &destination).await?,
    }
    Ok(Exit::Success)
}
