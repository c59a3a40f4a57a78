//! `show` and `output`.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::Value;
use trueup_core::closest;

use crate::adapters::{self, Reach, Schemas};
use crate::args::{Detail, PlanFormat};
use crate::project::Project;
use crate::render::plan::Setting;
use crate::render::{self, terraform_json};
use crate::saved_plan::SavedPlan;
use crate::terminal::{self, inert, remark, say, say_json};

pub(super) async fn show(
    project: &Project,
    saved: Option<PathBuf>,
    format: PlanFormat,
    detail: Detail,
) -> Result<()> {
    let catalog = adapters::catalog(project, Reach::Offline)?;
    if let Some(path) = saved {
        let saved = SavedPlan::read(&path)?;
        let setting = Setting {
            workspace: &saved.basis.workspace,
            simulated: saved.basis.simulated,
            planning: &saved.planning,
            detail,
        };
        let context = &saved.json_context;
        return super::plan::print(&catalog, &saved.plan, context, setting, format).await;
    }
    let state = project.read_state().await?;
    match format {
        PlanFormat::Text => terminal::write(render::state::whole(&state)),
        PlanFormat::Markdown => bail!("only a plan can be shown as Markdown"),
        PlanFormat::Json => {
            let types = state
                .objects
                .values()
                .map(|record| record.type_name.as_str());
            let schemas = Schemas::load(&catalog, types).await?;
            say_json(&terraform_json::state(&state, &schemas));
        }
    }
    Ok(())
}

pub(super) async fn output(
    project: &Project,
    name: Option<String>,
    json: bool,
    raw: bool,
) -> Result<()> {
    let outputs = project.read_state().await?.outputs;
    let reveal = project.policy.is_none();
    let Some(name) = name else {
        match json {
            true => say_json(&terraform_json::outputs(&outputs, reveal)),
            false if outputs.is_empty() => {
                remark("The state has no outputs. An apply records them.")
            }
            false => terminal::write(render::state::outputs(&outputs)),
        }
        return Ok(());
    };
    let Some(output) = outputs.get(&name) else {
        match closest(&name, outputs.keys().map(String::as_str)) {
            Some(near) => bail!("the state has no output `{name}`; did you mean `{near}`?"),
            None => bail!("the state has no output `{name}`; an apply records them"),
        }
    };
    if output.sensitive && !reveal {
        bail!("the output `{name}` is sensitive, and a policy withholds such values");
    }
    if output.sensitive && !json && !raw {
        bail!("the output `{name}` is sensitive; to print it, add -raw or -json");
    }
    match &output.value {
        value if json => say_json(value),
        value if !raw => say(inert(&value.to_string())),
        Value::String(text) if std::io::stdout().is_terminal() => {
            text.lines().for_each(|line| say(inert(line)));
        }
        Value::String(text) => terminal::write(text),
        value @ (Value::Bool(_) | Value::Number(_)) => terminal::write(value.to_string()),
        _ => bail!("-raw prints only a string, a number or a boolean; use -json"),
    }
    Ok(())
}
