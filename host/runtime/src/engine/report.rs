//! What the engine tells its caller.

use std::collections::BTreeMap;

use trueup_core::plan::{Action, FieldDiff, Shown};
use trueup_core::{BlockAddr, Diagnostics, ObjectAddr};

use super::Planned;

/// Progress on one object. A pool's replacement can start and finish its dependents several times.
#[derive(Clone, Debug)]
pub enum Event {
    Started {
        address: ObjectAddr,
        action: Action,
    },
    /// Waiting for a call that an earlier run left pending. Steps follow, and then `Resumed`.
    Resuming {
        address: ObjectAddr,
        action: Action,
    },
    Resumed {
        address: ObjectAddr,
    },
    /// Such as "waiting for the operation". Sent when the step changes.
    Step {
        address: ObjectAddr,
        step: String,
    },
    Finished {
        address: ObjectAddr,
        succeeded: bool,
    },
}

/// How an apply went.
#[derive(Default)]
pub struct Report {
    pub done: BTreeMap<ObjectAddr, Action>,
    pub failed: Vec<ObjectAddr>,
    /// Not started, because of a failure or an interrupt.
    pub skipped: Vec<ObjectAddr>,
    /// The apply succeeded if, and only if, there is no error here.
    pub diagnostics: Diagnostics,
    /// What the user has to do next, such as commands for Terraform.
    pub advice: Vec<String>,
    /// The plan for the deferred work, which needs an approval of its own.
    pub next: Option<Planned>,
}

#[derive(Debug, Default)]
pub struct Validation {
    pub diagnostics: Diagnostics,
    pub coverage: Vec<Coverage>,
}

#[derive(Debug)]
pub struct Coverage {
    pub block: BlockAddr,
    pub has_adapter: bool,
    /// The fields that it sets and trueup can manage.
    pub supported: Vec<String>,
    /// Those that it sets, or may set, and trueup cannot.
    pub unsupported: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Verification {
    pub objects: Vec<Verified>,
    /// Blocks and instances that could not be looked at, each with the reason.
    pub unchecked: Vec<(String, String)>,
    /// Resources that have no adapter. They are not trueup's to check, even under `--strict`.
    pub foreign: Vec<BlockAddr>,
    pub warnings: Diagnostics,
}

#[derive(Debug)]
pub struct Verified {
    pub address: ObjectAddr,
    /// How many declared fields were compared.
    pub checked: usize,
    /// A mismatch of the whole object: it is missing, unhealthy, or not in the files any more.
    pub problem: Option<String>,
    pub mismatches: Vec<FieldDiff>,
    /// Clearable fields that are set in the cloud and absent from the files.
    pub extras: Vec<(String, Shown)>,
    /// Field paths, each with the reason.
    pub unchecked: Vec<(String, String)>,
    pub notes: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Adoption {
    /// Each with the id that `terraform import` takes, for the way back.
    pub adopted: Vec<(ObjectAddr, String)>,
    pub warnings: Diagnostics,
}
