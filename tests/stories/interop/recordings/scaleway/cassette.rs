use serde::Deserialize;
use serde_json::Value;

use crate::interop::tools::provided;

#[derive(Clone, Deserialize)]
pub(super) struct Recorded {
    pub method: String,
    url: String,
    pub request_body: Value,
    pub status: u16,
    pub response_body: Value,
}

impl Recorded {
    /// Without a leading slash, and with the query.
    pub(super) fn target(&self) -> &str {
        self.url.trim_start_matches("https://api.scaleway.com/")
    }

    pub(super) fn path(&self) -> &str {
        self.target().split('?').next().unwrap()
    }

    /// Such as `k8s clusters/*/pools`: the product, and the path within a region or zone.
    pub(super) fn route(&self) -> String {
        let parts: Vec<_> = self.path().split('/').collect();
        let is_name = |part: &str| part.contains(|letter: char| letter.is_ascii_digit());
        let rest: Vec<_> = parts[4..]
            .iter()
            .map(|&part| if is_name(part) { "*" } else { part })
            .collect();
        format!("{} {}", parts[0], rest.join("/"))
    }
}

/// Each file's name and its exchanges, oldest first.
pub(super) fn cassettes() -> Vec<(String, Vec<Recorded>)> {
    let folder = provided("VENDORS").join("scaleway/recordings");
    let mut cassettes = Vec::new();
    for file in std::fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if file
            .extension()
            .is_some_and(|extension| extension == "jsonl")
        {
            let text = std::fs::read_to_string(&file).unwrap();
            let exchanges = text.lines().map(|line| serde_json::from_str(line).unwrap());
            cassettes.push((
                file.file_stem().unwrap().display().to_string(),
                exchanges.collect(),
            ));
        }
    }
    assert!(
        !cassettes.is_empty(),
        "{} holds no recordings",
        folder.display()
    );
    cassettes.sort_by(|(a, _), (b, _)| a.cmp(b));
    cassettes
}
