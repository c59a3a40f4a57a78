//! What a provider is never told, and the tool can be asked for. These commands take no lock.

use std::ffi::OsStr;
use std::process::Stdio;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use tokio::process::Command;
use trueup_core::{InstanceAddr, InstanceKey, Value};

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

#[derive(Deserialize)]
struct State {
    #[serde(default)]
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    #[serde(default)]
    instances: Vec<Instance>,
}

#[derive(Deserialize)]
struct Instance {
    index_key: Option<Json>,
    status: Option<String>,
    #[serde(default)]
    attributes: Json,
}

pub(crate) struct InState {
    pub address: InstanceAddr,
    pub attributes: Value,
    pub is_tainted: bool,
}

impl Tool {
    pub(crate) async fn saved_changes(&self, plan: &OsStr) -> Result<Vec<SavedChange>, String> {
        let plan: SavedPlan = self.ask(["show", "-json"], Some(plan)).await?;
        Ok(plan.resource_changes)
    }

    pub(crate) async fn resources(&self) -> Result<Vec<InState>, String> {
        let state: State = self.ask(["state", "pull"], None).await?;
        let mut all = Vec::new();
        for it in state
            .resources
            .into_iter()
            .filter(|it| it.mode == "managed")
        {
            let module = it.module.map(|it| format!("{it}.")).unwrap_or_default();
            let address = format!("{module}{}.{}", it.type_name, it.name).parse::<InstanceAddr>();
            let address = address.map_err(|error| error.to_string())?;
            all.extend(it.instances.into_iter().map(|instance| {
                let key = instance.index_key.and_then(|key| match key {
                    Json::String(name) => Some(InstanceKey::Name(name)),
                    other => other.as_u64().map(InstanceKey::Index),
                });
                let address = address.clone();
                InState {
                    address: InstanceAddr { key, ..address },
                    attributes: Value::from_json(&instance.attributes)
                        .unwrap_or_else(Value::empty_object),
                    is_tainted: instance.status.as_deref() == Some("tainted"),
                }
            }));
        }
        Ok(all)
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        words: [&str; 2],
        file: Option<&OsStr>,
    ) -> Result<T, String> {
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
        // Nothing is printed for a state that does not exist yet.
        let json = Some(output.stdout.trim_ascii()).filter(|it| !it.is_empty());
        // The reason is left out because it may quote a secret.
        serde_json::from_slice(json.unwrap_or(b"{}"))
            .map_err(|_| format!("{asked} printed no JSON"))
    }
}
