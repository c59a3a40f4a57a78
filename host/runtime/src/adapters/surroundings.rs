//! The environment, files and rules that all of a run's adapters are configured from.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::gateway::Network;
use crate::policy::Policy;

/// Of a config or credential file.
const MAX_FILE_BYTES: u64 = 1 << 20;

pub(crate) struct Surroundings {
    pub(super) root: PathBuf,
    pub(super) environment: BTreeMap<String, String>,
    pub(crate) simulated: bool,
    pub(super) policy: Option<Policy>,
    pub(crate) network: Arc<Network>,
}

impl Surroundings {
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

    pub(crate) fn read(&self, path: &Path) -> io::Result<String> {
        let mut text = String::new();
        let mut file = File::open(path)?.take(MAX_FILE_BYTES);
        file.read_to_string(&mut text)?;
        if file.limit() == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }
}
