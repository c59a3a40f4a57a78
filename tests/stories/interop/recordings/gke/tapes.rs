//! The recorded files, with their placeholders filled in.

use std::path::PathBuf;

use serde::Deserialize;
use trueup_adapter_sdk::{Json, Value};

use crate::interop::tools::provided;

const PLACEHOLDERS: &[(&str, &str)] = &[
    ("${projectId}", "sim-project"),
    ("${projectNumber}", "123456789"),
    ("${uniqueId}", "abc"),
    ("${networkID}", "net-abc"),
    ("${subnetworkID}", "subnet-abc"),
    ("${operationID}", "operation-1"),
    ("${privateEndpointIPV4}", "10.128.0.2"),
    ("${publicEndpointIPV4}", "192.0.2.1"),
    ("PROJECT_ID", "sim-project"),
    ("CLUSTER_NAME", "c"),
    ("RANDOM_STRING", "abc"),
];

#[derive(Clone, Deserialize)]
pub(super) struct Recorded {
    pub method: String,
    url: String,
    pub request_body: Value,
    pub status: u16,
    pub response_body: Value,
}

impl Recorded {
    /// From `projects/` on, without the query.
    pub(super) fn path(&self) -> &str {
        let start = self.url.find("projects/").unwrap();
        self.url[start..].split('?').next().unwrap()
    }

    /// Whether it is a successful read of a member of this collection.
    pub(super) fn reads(&self, collection: &str) -> bool {
        self.method == "GET"
            && self.status == 200
            && self.path().rsplit('/').nth(1) == Some(collection)
    }

    pub(super) fn reads_object(&self) -> bool {
        self.reads("clusters") || self.reads("nodePools")
    }
}

/// Each file's name and text, in order.
fn files(folder: &str) -> Vec<(String, String)> {
    let folder = provided("VENDORS").join("google/recordings").join(folder);
    let entries = std::fs::read_dir(&folder).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty(), "{} is empty", folder.display());
    let load = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let fill =
            |text: String, (placeholder, value): &(&str, &str)| text.replace(placeholder, value);
        let name = path.file_stem().unwrap().display().to_string();
        (name, PLACEHOLDERS.iter().fold(text, fill))
    };
    paths.into_iter().map(load).collect()
}

/// Config Connector's tests, each with its exchanges, oldest first.
pub(super) fn tapes() -> Vec<(String, Vec<Recorded>)> {
    let parse = |text: &str| {
        let lines = text.lines();
        lines
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    };
    let files = files("kcc").into_iter();
    files.map(|(name, text)| (name, parse(&text))).collect()
}

/// Replies that were saved without their requests.
pub(super) fn replies() -> Vec<(String, Value)> {
    let files = ["terraform-google-modules", "gcpdiag"].map(files).concat();
    let parse = |(name, text): (String, String)| {
        let mut reply = serde_json::from_str(&text).unwrap();
        undo_edits(&mut reply);
        (name, reply)
    };
    files.into_iter().map(parse).collect()
}

/// The module's maintainers trimmed some objects, and spelled two values as Cloud Asset Inventory
/// does.
fn undo_edits(value: &mut Value) {
    let is_object = ["network", "config"]
        .iter()
        .any(|key| !value[key].is_null());
    if is_object && value.text("name").is_some() && value["status"].is_null() {
        value.put("status", "RUNNING");
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(undo_edits),
        Value::Object(members) => {
            for (key, member) in members {
                match &*member {
                    Value::String(size) if key.starts_with("hugepageSize") => {
                        *member = size.parse::<u64>().unwrap().into();
                    }
                    Value::Object(_) if key == "gcpPublicCidrsAccessEnabled" => {
                        *member = false.into();
                    }
                    _ => undo_edits(member),
                }
            }
        }
        _ => {}
    }
}
