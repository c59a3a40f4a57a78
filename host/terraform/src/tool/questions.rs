//! What a provider is never told, and the tool can be asked for. These commands take no lock.

use std::ffi::OsStr;
use std::process::Stdio;

use serde::Deserialize;

use serde_json::Value as Json;
use tokio::process::Command;
use trueup_core::{InstanceAddr, Value};
use trueup_runtime::folder::TerraformState;

use super::Tool;

#[derive(Deserialize)]
struct SavedPlan {
    #[serde(default)]
    resource_changes: Vec<SavedChange>,
}

#[derive(Deserialize)]
pub(crate) struct SavedChange {
    pub address: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub change: Change,
}

#[derive(Deserialize)]
pub(crate) struct Change {
    pub actions: Vec<String>,
    #[serde(default)]
    pub before: Json,
    #[serde(default)]
    pub after: Json,
    #[serde(default)]
    pub after_unknown: Json,
}

impl SavedChange {
    pub(crate) fn does(&self, action: &str) -> bool {
        self.change.actions.iter().any(|it| it == action)
    }
}

pub(crate) struct InState {
    pub address: InstanceAddr,
    pub attributes: Value,
    pub is_tainted: bool,
}

impl Tool {
    pub(crate) async fn saved_changes(&self, plan: &OsStr) -> Result<Vec<SavedChange>, String> {
        let plan =
            serde_json::from_str::<SavedPlan>(&self.ask(["show", "-json"], Some(plan)).await?);
        // The reason is left out because it may quote a secret.
        let plan = plan.map_err(|_| format!("`{} show -json` printed no plan", self.program))?;
        Ok(plan.resource_changes)
    }

    pub(crate) async fn resources(&self) -> Result<Vec<InState>, String> {
        let text = self.ask(["state", "pull"], None).await?;
        // Nothing is printed for a state that does not exist yet.
        if text.trim().is_empty() {
            return Ok(Vec::new());
        }
        let state = TerraformState::parse(&text).map_err(|problem| problem.message)?;
        let objects = state
            .objects()
            .map(|(address, attributes, is_tainted)| InState {
                address: address.clone(),
                attributes: Value::from_json(attributes).unwrap_or_else(Value::empty_object),
                is_tainted,
            });
        Ok(objects.collect())
    }

    async fn ask(&self, words: [&str; 2], file: Option<&OsStr>) -> Result<String, String> {
        let asked = format!("`{} {}`", self.program, words.join(" "));
        let mut switch = std::ffi::OsString::from("-chdir=");
        switch.push(self.folder());
        let mut command = Command::new(&self.program);
        // The user's own flags are meant for the command that they typed.
        command
            .arg(switch)
            .args(words)
            .args(self.variable_flags())
            .args(file)
            .env_remove("TF_CLI_ARGS");
        let output = command
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output()
            .await;
        let output = output.map_err(|error| format!("cannot run {asked}: {error}"))?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{asked} failed: {}", complaint.trim()));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
