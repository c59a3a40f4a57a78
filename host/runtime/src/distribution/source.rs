use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use oci_client::Reference;
use serde::{Deserialize, Serialize};

use super::DistributionError;

/// Where a component comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Source {
    /// Relative to the folder of `.tf` files.
    File(PathBuf),
    Registry(Reference),
}

impl FromStr for Source {
    type Err = DistributionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let invalid = |why: String| DistributionError::Reference(format!("{text:?}"), why);
        match text.split_once("://") {
            None => Ok(Self::File(text.into())),
            Some(("oci", name)) => {
                let reference =
                    Reference::from_str(name).map_err(|error| invalid(error.to_string()))?;
                // Otherwise a forgotten host would quietly mean Docker Hub.
                match name.starts_with(reference.registry()) {
                    true => Ok(Self::Registry(reference)),
                    false => Err(invalid("it names no registry".into())),
                }
            }
            Some(_) => Err(invalid("only oci:// and paths are supported".into())),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Registry(reference) => write!(f, "oci://{reference}"),
        }
    }
}

impl TryFrom<String> for Source {
    type Error = DistributionError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Source> for String {
    fn from(source: Source) -> Self {
        source.to_string()
    }
}
