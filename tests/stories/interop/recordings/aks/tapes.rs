use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::interop::tools::provided;

const BASE: &str = "https://management.azure.com/";

#[derive(Clone, Deserialize)]
pub(super) struct Recorded {
    pub method: String,
    url: String,
    pub request_body: Value,
    pub status: u16,
    pub response_body: Value,
    response_headers: BTreeMap<String, String>,
}

impl Recorded {
    /// Without a leading slash, and with the query.
    pub(super) fn target(&self) -> &str {
        self.url.trim_start_matches(BASE)
    }

    pub(super) fn path(&self) -> &str {
        self.target().split('?').next().unwrap()
    }

    /// What follows the provider, in lower case and with `*` for each name: `managedclusters/*`.
    pub(super) fn route(&self) -> String {
        let path = self.path().to_lowercase();
        let (_, rest) = path.split_once("microsoft.containerservice/").unwrap();
        let parts = rest.split('/').enumerate();
        let parts: Vec<_> = parts
            .map(|(at, part)| if at % 2 == 1 { "*" } else { part })
            .collect();
        parts.join("/")
    }

    /// Its operation's link, as the host hands it to an adapter.
    pub(super) fn operation(&self) -> Option<&str> {
        let link = self.response_headers.get("azure-asyncoperation")?;
        Some(link.trim_start_matches(BASE))
    }

    /// Whether it is a write of a kind that trueup sends.
    pub(super) fn is_write(&self) -> bool {
        matches!(self.method.as_str(), "PUT" | "DELETE")
            && self.route().starts_with("managedclusters/")
    }
}

/// Each file's name and its exchanges, oldest first.
pub(super) fn tapes() -> BTreeMap<String, Vec<Recorded>> {
    let files = std::fs::read_dir(provided("VENDORS").join("azure/recordings")).unwrap();
    let tape = |file: std::path::PathBuf| {
        let name = file
            .file_name()?
            .to_str()?
            .strip_suffix(".jsonl")?
            .to_owned();
        let text = std::fs::read_to_string(file).unwrap();
        Some((
            name,
            text.lines()
                .map(|line| serde_json::from_str(line).unwrap())
                .collect(),
        ))
    };
    files
        .filter_map(|entry| tape(entry.unwrap().path()))
        .collect()
}
