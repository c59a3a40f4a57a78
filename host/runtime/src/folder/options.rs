//! What the user asked of a run.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use trueup_core::{AddressError, InstanceAddr, MaxDisruption, ObjectAddr, Target};

use super::TerraformState;

#[derive(Debug, Default)]
pub struct Options {
    pub destroy: bool,
    /// Empty means everything.
    pub targets: Vec<Target>,
    pub replace: Vec<ReplaceTarget>,
    /// Replaces pools by deleting them first, outage and all.
    pub delete_first: bool,
    /// Replaces and deletes pools without talking to Kubernetes.
    pub no_drain: bool,
    /// How long to keep a drained pool before deleting it.
    pub hold: Duration,
    pub kubeconfig: Option<PathBuf>,
    pub max_disruption: MaxDisruption,
    /// How many objects may be written at once. Without it, only the vendors' limits count.
    pub parallelism: Option<usize>,
    /// How many pools may be changed at once. With it, no pool begins after a failure.
    pub pools_at_once: Option<usize>,
    /// How long reads may lag behind a write. Without it, each adapter's own figure.
    pub settle: Option<Duration>,
    pub terraform: Option<TerraformState>,
    /// The ids of Terraform's pools that an earlier run of a rehearsal replaced.
    pub renewed_ids: std::collections::HashMap<ObjectAddr, String>,
    /// Exempt like `ignore_changes`: a field path, alone or after an address.
    pub ignore: Vec<String>,
    /// Imports besides those of `import` blocks.
    pub imports: Vec<(InstanceAddr, String)>,
}

/// What `-replace` names: resources, or one pool that is declared inside its cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReplaceTarget {
    Resources(Target),
    Child(ObjectAddr),
}

impl ReplaceTarget {
    pub(super) fn names(&self, address: &ObjectAddr) -> bool {
        match self {
            Self::Resources(target) => {
                address.child.is_none() && target.contains(&address.instance)
            }
            Self::Child(child) => child == address,
        }
    }
}

impl FromStr for ReplaceTarget {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        (text.parse().map(Self::Resources)).or_else(|_| text.parse().map(Self::Child))
    }
}

impl fmt::Display for ReplaceTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resources(target) => target.fmt(f),
            Self::Child(child) => child.fmt(f),
        }
    }
}
