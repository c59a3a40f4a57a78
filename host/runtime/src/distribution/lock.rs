//! `trueup.lock`. It is a stored format: members are only ever added, with a default.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, de};
use trueup_core::{Diagnostic, Diagnostics, Location, SourceFile};

use super::component::{confine, replace};
use super::{DistributionError, Source};
use crate::policy::{Grants, Policy};

const NAME: &str = "trueup.lock";
const FORMAT: u32 = 1;
const HEADER: &str =
    "# Written by `trueup adapter add`. Commit it, and review changes to it as you would code.\n";

/// The third parties' adapters that a folder uses, by name.
#[derive(Debug, Default)]
pub struct LockFile {
    pub adapters: BTreeMap<String, Locked>,
}

/// What the user approved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Locked {
    /// For the reader; the digest decides.
    pub version: String,
    pub source: Source,
    #[serde(deserialize_with = "digest")]
    pub digest: String,
    #[serde(default)]
    pub grants: Grants,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    format: u32,
    #[serde(default)]
    adapters: BTreeMap<String, Locked>,
}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

/// It becomes part of a file name and of a URL.
fn digest<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    let digits = text.strip_prefix("sha256:").unwrap_or_default();
    match digits.len() == 64
        && digits
            .bytes()
            .all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
    {
        true => Ok(text),
        false => Err(de::Error::custom(
            "a digest is `sha256:` and 64 hexadecimal digits",
        )),
    }
}

impl LockFile {
    /// Empty if the folder has none.
    pub fn load(root: &Path, policy: Option<&Policy>) -> Result<Self, Diagnostics> {
        let path = root.join(NAME);
        if path
            .symlink_metadata()
            .is_err_and(|error| error.kind() == ErrorKind::NotFound)
        {
            return Ok(Self::default());
        }
        confine(&path, policy)?;
        let text = std::fs::read_to_string(&path)
            .map_err(|error| DistributionError::Read(path.clone(), error))?;
        let file = Arc::new(SourceFile::new(path.display().to_string(), text));
        let Versioned { format } = parse(&file)?;
        if format > FORMAT {
            let message = format!(
                "{NAME} has format {format}, from a newer trueup; this one reads up to {FORMAT}"
            );
            return Err(Diagnostic::error(message).into());
        }
        let Written { adapters, .. } = parse(&file)?;
        Ok(Self { adapters })
    }

    pub fn save(self, root: &Path) -> Result<(), DistributionError> {
        let path = root.join(NAME);
        let written = Written {
            format: FORMAT,
            adapters: self.adapters,
        };
        let text = toml::to_string_pretty(&written).map_err(|error| {
            DistributionError::Write(path.clone(), std::io::Error::other(error))
        })?;
        replace(&path, format!("{HEADER}{text}").as_bytes())
    }
}

fn parse<T: DeserializeOwned>(file: &Arc<SourceFile>) -> Result<T, Diagnostic> {
    toml::from_str(&file.text).map_err(|error| {
        Diagnostic::error(format!("{NAME} is not valid: {}", error.message()))
            .at(error.span().map(|span| Location {
                file: file.clone(),
                span,
            }))
            .help("restore it, or delete it and add its adapters again")
    })
}
