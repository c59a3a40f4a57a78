//! The modules that `terraform init` has downloaded.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use trueup_core::Diagnostic;

use crate::LoadOptions;
use crate::module::Call;
use crate::source::Disk;

const USUAL_FOLDER: &str = ".terraform/modules";
const INIT: &str = "run `terraform init` or `tofu init`, which download modules";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Entry {
    key: String,
    source: String,
    version: String,
    dir: String,
}

pub(crate) struct Installed {
    folder: PathBuf,
    manifest: Result<Manifest, Diagnostic>,
}

impl Installed {
    pub(crate) fn read(disk: &Disk, options: &LoadOptions) -> Self {
        let given = options
            .modules
            .as_ref()
            .and_then(|folder| std::path::absolute(folder).ok());
        let moved = options
            .environment
            .get("TF_DATA_DIR")
            .map(|data| Path::new(data).join("modules"));
        let folder = given.or(moved).unwrap_or_else(|| USUAL_FOLDER.into());
        let path = folder.join("modules.json");
        let manifest = if disk.root().join(&path).exists() {
            disk.source(&path).and_then(|file| {
                serde_json::from_str(&file.text).map_err(|error| {
                    let position = format!("line {}, column {}", error.line(), error.column());
                    Diagnostic::error(format!("{} is damaged at {position}", file.name)).help(INIT)
                })
            })
        } else {
            Ok(Manifest::default())
        };
        Self { folder, manifest }
    }

    pub(crate) fn lacks(&self, path: &[String]) -> bool {
        let key = path.join(".");
        (self.manifest.as_ref()).is_ok_and(|it| it.modules.iter().all(|entry| entry.key != key))
    }

    /// Where the module at this path of calls is. A stale download would give a wrong plan.
    pub(crate) fn folder_of(&self, path: &[String], call: &Call) -> Result<PathBuf, Diagnostic> {
        let key = path.join(".");
        let refuse =
            |why: String| Err(Diagnostic::error(format!("module `{key}` {why}")).help(INIT));
        let manifest = self.manifest.as_ref().map_err(Clone::clone)?;
        let Some(entry) = manifest.modules.iter().find(|entry| entry.key == key) else {
            return refuse("is not installed".into());
        };
        if !same_source(&call.source, &entry.source) {
            return refuse("was installed from another source than the files give".into());
        }
        if let Some(wanted) = call
            .version
            .as_ref()
            .filter(|wanted| !satisfies(&entry.version, wanted))
        {
            return refuse(format!(
                "is installed at version {:?}, but the files ask for {wanted:?}",
                entry.version
            ));
        }
        let dir = PathBuf::from(entry.dir.replace('\\', "/"));
        Ok(dir
            .strip_prefix(USUAL_FOLDER)
            .map_or_else(|_| dir.clone(), |inside| self.folder.join(inside)))
    }
}

/// Terraform records a source in its long form, which adds a host or scheme in front and `.git`.
fn same_source(written: &str, recorded: &str) -> bool {
    let words = |source: &str| -> Vec<String> {
        let words = source
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !["", "git"].contains(word));
        words.map(str::to_lowercase).collect()
    };
    let (written, recorded) = (written.replace("%2F", "/"), recorded.replace("%2F", "/"));
    words(&recorded).ends_with(&words(&written))
}

/// Whether a version meets constraints such as `>= 1.2, < 2` or `~> 30.1`.
fn satisfies(version: &str, constraints: &str) -> bool {
    let numbers = |text: &str| -> Vec<u64> {
        let release = text
            .trim()
            .trim_start_matches('v')
            .split(['-', '+'])
            .next()
            .unwrap_or_default();
        release
            .split('.')
            .map_while(|number| number.parse().ok())
            .collect()
    };
    let padded = |numbers: &[u64]| [0, 1, 2].map(|at| numbers.get(at).copied().unwrap_or(0));
    let have = numbers(version);
    constraints
        .split(',')
        .map(str::trim)
        .filter(|one| !one.is_empty())
        .all(|constraint| {
            let bound = constraint.trim_start_matches(['<', '>', '=', '!', '~']);
            let operator = &constraint[..constraint.len() - bound.len()];
            let bound = numbers(bound);
            let order = padded(&have).cmp(&padded(&bound));
            match operator {
                "<" => order.is_lt(),
                "<=" => order.is_le(),
                ">" => order.is_gt(),
                ">=" => order.is_ge(),
                "!=" => order.is_ne(),
                "~>" => order.is_ge() && have.starts_with(&bound[..bound.len().saturating_sub(1)]),
                _ => order == Ordering::Equal,
            }
        })
}
