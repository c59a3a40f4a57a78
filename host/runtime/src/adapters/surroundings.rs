//! The environment, files and rules that all of a run's adapters are configured from.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use trueup_core::Diagnostic;

use crate::gateway::Network;
use crate::policy::{Checkout, Policy};
use crate::recording::Traffic;

/// Of a config or credential file.
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub(crate) struct Surroundings {
    pub(super) root: PathBuf,
    pub(super) environment: BTreeMap<String, String>,
    pub(crate) simulated: bool,
    pub(super) policy: Option<Policy>,
    pub(crate) network: Arc<Network>,
}

impl Surroundings {
    /// For what needs credentials and is no adapter.
    pub(crate) fn of_process(policy: Option<&Policy>) -> Result<Self, Diagnostic> {
        let text = |(name, value): (OsString, OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        let environment = std::env::vars_os().filter_map(text).collect();
        Ok(Self {
            root: PathBuf::from("."),
            network: Arc::new(Network::new(&environment, false, None, Traffic::Live)?),
            environment,
            simulated: false,
            policy: policy.cloned(),
        })
    }

    pub(crate) fn variables(&self) -> &BTreeMap<String, String> {
        &self.environment
    }

    /// Without the white space that pasting leaves around it. An empty variable is unset.
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        let value = self.environment.get(name)?.trim();
        (!value.is_empty()).then_some(value)
    }

    /// Expands a leading `~` or `$VARIABLE`; `None` if that is unset. The rest is relative to the
    /// folder of `.tf` files.
    pub(crate) fn path(&self, spelling: &str) -> Option<PathBuf> {
        let (first, rest) = spelling.split_once('/').unwrap_or((spelling, ""));
        let start = match first.strip_prefix('$') {
            Some(name) => self.variable(name)?,
            None if first == "~" => (self.variable("HOME")).or(self.variable("USERPROFILE"))?,
            None => return Some(self.root.join(spelling)),
        };
        let mut path = self.root.join(start);
        path.extend(Path::new(rest));
        Some(path)
    }

    /// Whether there is a policy, and this path is in the hands of the checkout's author.
    pub(crate) fn is_untrusted(&self, path: &Path) -> bool {
        (self.policy.as_ref()).is_some_and(|policy| policy.checkout().controls(path))
    }

    /// The same with or without a policy. Without one, a checkout that holds the home folder is
    /// taken to be the user's own.
    pub(crate) fn is_in_checkout(&self, path: &Path) -> bool {
        if self.policy.is_some() {
            return self.is_untrusted(path);
        }
        Checkout::around(&self.root).is_ok_and(|checkout| {
            checkout.controls(path) && !self.path("~").is_some_and(|home| checkout.controls(&home))
        })
    }

    pub(crate) fn read(&self, path: &Path) -> io::Result<String> {
        text(bytes(path)?)
    }

    pub(crate) fn read_credential(&self, path: &Path) -> Result<String, String> {
        text(self.read_credential_bytes(path)?).map_err(|error| unreadable(path, &error))
    }

    pub(crate) fn read_credential_bytes(&self, path: &Path) -> Result<Vec<u8>, String> {
        if self.is_untrusted(path) {
            return Err("under a policy, credentials cannot come from inside the checkout".into());
        }
        bytes(path).map_err(|error| unreadable(path, &error))
    }
}

fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    let (mut bytes, mut file) = (Vec::new(), File::open(path)?.take(MAX_FILE_BYTES));
    file.read_to_end(&mut bytes)?;
    if file.limit() == 0 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

fn text(bytes: Vec<u8>) -> io::Result<String> {
    let text = io::read_to_string(&bytes[..])?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn unreadable(path: &Path, error: &io::Error) -> String {
    format!("cannot read {}: {error}", path.display())
}
