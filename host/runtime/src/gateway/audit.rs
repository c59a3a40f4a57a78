//! The audit log: a line of JSON for each request, with no header, query or body.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::policy::Denial;

/// Why a request was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Read,
    Write,
    /// To get a token, or the time for a signature.
    Auth,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    Status(u16),
    Failed(String),
    Denied(String),
}

#[derive(Serialize)]
pub(super) struct Entry<'a> {
    pub(super) time: String,
    pub(super) adapter: &'a str,
    pub(super) purpose: Purpose,
    pub(super) method: &'a str,
    pub(super) url: &'a str,
    #[serde(flatten)]
    pub(super) ending: Ending,
}

pub(super) struct AuditLog {
    file: File,
    failure: OnceLock<io::Error>,
}

impl AuditLog {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: OpenOptions::new().create(true).append(true).open(path)?,
            failure: OnceLock::new(),
        })
    }

    pub(super) fn record(&self, entry: &Entry<'_>) {
        let written = serde_json::to_string(entry)
            .map_err(io::Error::from)
            .and_then(|line| (&self.file).write_all((line + "\n").as_bytes()));
        if let Err(error) = written {
            self.failure.get_or_init(|| error);
        }
    }

    /// Once a line is lost, nothing more is sent.
    pub(super) fn check(&self) -> Result<(), Denial> {
        self.failure.get().map_or(Ok(()), |error| {
            Err(Denial(format!("cannot write the audit log: {error}")))
        })
    }
}
