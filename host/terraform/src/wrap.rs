//! A whole run of the tool, from finding its providers to its exit code.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use futures::future::try_join_all;
use tokio::task::LocalSet;
use trueup_core::{Diagnostic, Diagnostics, Value};
use trueup_runtime::adapters::Catalog;

use crate::plan::takes_nodes_along;
use crate::plugin::{Children, Launcher, Locked, locked_providers};
use crate::run::{Options, Run};
use crate::server::StandIn;
use crate::tool::Tool;

type Reattachments = serde_json::Map<String, serde_json::Value>;

/// Returns the exit code. `say` prints a line of progress, away from the tool's own output.
pub async fn wrap(
    tool: Tool,
    options: Options,
    catalog: &Catalog,
    say: fn(&str),
) -> Result<u8, Diagnostics> {
    if tool.may_run_remotely() {
        let problem = Diagnostic::error("this backend can plan and apply remotely, past trueup");
        let help = "set TF_FORCE_LOCAL_BACKEND=1 to run here, with the state still kept there";
        return Err(problem.help(help).into());
    }
    let sockets = tempfile::Builder::new()
        .prefix("trueup-")
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir_in(socket_home())
        .map_err(|error| Diagnostic::error(format!("cannot make a temporary folder: {error}")))?;
    let run = Rc::new(Run::new(tool, options, say));
    let children = Rc::<Children>::default();
    let running = async {
        let providers =
            serde_json::Value::from(stand_in(&run, catalog, sockets.path(), &children).await?);
        refuse_saved_deletes(&run, catalog).await?;
        let code = run.tool.run(&providers.to_string(), &run.stop).await;
        let program = &run.tool.program;
        let code = code.map_err(|it| Diagnostic::error(format!("cannot run {program}: {it}")))?;
        Ok(run.conclude(code).await)
    };
    let code = LocalSet::new().run_until(running).await;
    children.end().await;
    code
}

/// A socket's path may have only about a hundred bytes.
fn socket_home() -> PathBuf {
    let usual = Some(std::env::temp_dir()).filter(|it| it.as_os_str().len() <= 70);
    usual.unwrap_or_else(|| "/tmp".into())
}

/// Listens in place of each provider that has an adapter. The tool starts the others itself.
async fn stand_in(
    run: &Rc<Run>,
    catalog: &Catalog,
    sockets: &Path,
    children: &Rc<Children>,
) -> Result<Reattachments, Diagnostics> {
    let given = run.tool.variable("TF_REATTACH_PROVIDERS").unwrap_or("{}");
    let mut all: Reattachments = serde_json::from_str(given)
        .map_err(|error| Diagnostic::error(format!("TF_REATTACH_PROVIDERS is wrong: {error}")))?;
    let start = async |(number, locked): (usize, Locked)| {
        let Some(adapter) = catalog.for_type(locked.name()).await? else {
            return Ok(None);
        };
        let address = &locked.address;
        let is_taken = all
            .keys()
            .any(|it| it.rsplit('/').next() == Some(locked.name()));
        let program = match locked.program(&run.tool.data_folder())? {
            Some(program) if !is_taken => program,
            _ if run.may_leave_alone(&adapter) => {
                run.say_unchecked(address, "trueup cannot stand in for it");
                return Ok(None);
            }
            found => {
                let (why, help) = match found {
                    Some(_) => ("is reattached already", "unset TF_REATTACH_PROVIDERS"),
                    None => ("is not installed", "run `init` first"),
                };
                let message = format!("{address} {why}, so trueup cannot stand in for it");
                return Err(Diagnostic::error(message).help(help).into());
            }
        };
        let launcher = Launcher {
            program,
            folder: run.tool.folder(),
            socket_folder: sockets.to_owned(),
            children: children.clone(),
        };
        let socket = sockets.join(number.to_string());
        let listening = StandIn::listen(run, (address.clone(), adapter), launcher, socket).await;
        let failure = |error| Diagnostic::error(format!("cannot start {address}: {error}"));
        Ok::<_, Diagnostics>(Some(listening.map_err(failure)?))
    };
    let locked = locked_providers(&run.tool.folder())?.into_iter();
    for it in try_join_all(locked.enumerate().map(start))
        .await?
        .iter()
        .flatten()
    {
        all.insert(it.address.clone(), it.reattachment());
    }
    Ok(all)
}

/// The deletes in a saved plan are not planned again, and would be refused only in mid-apply.
async fn refuse_saved_deletes(run: &Run, catalog: &Catalog) -> Result<(), Diagnostics> {
    let Some(objection) = run.options.objection_to_losing_pools() else {
        return Ok(());
    };
    let saved = run
        .rest_of_plan
        .saved(&run.tool)
        .await
        .map_err(Diagnostic::error)?;
    for it in saved.into_iter().flatten().filter(|it| it.does("delete")) {
        let before = Value::from_json(&it.change.before).unwrap_or_else(Value::empty_object);
        if let Some(adapter) = catalog.for_type(&it.type_name).await?
            && takes_nodes_along(&adapter, &it.type_name, &before)
        {
            let message = format!("{}: {}", it.address, objection.why);
            return Err(Diagnostic::error(message).help(objection.help).into());
        }
    }
    Ok(())
}
