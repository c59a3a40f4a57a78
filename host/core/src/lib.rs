//! Internal to trueup; not a stable API.
//!
//! Values, addresses, the three-way diff and the plan. Everything here is pure: it knows no vendor,
//! no HTTP and no sandbox.

mod address;
mod approval;
mod collection;
mod compare;
pub mod declared;
mod diagnostic;
mod diff;
pub mod embedded;
mod exchange;
pub mod exposed;
mod futile;
mod path;
pub mod plan;
pub mod pool;
pub mod secrecy;
pub mod state;
mod value;
mod version;

pub use address::{
    AddressError, BlockAddr, ChildKey, InstanceAddr, InstanceKey, Mode, ModuleStep, ObjectAddr,
    Target,
};
pub use approval::undelivered;
pub use compare::{clears_on_removal, holds};
pub use diagnostic::{Diagnostic, Diagnostics, Location, Severity, SourceFile, closest};
pub use diff::{Diff, FieldChange, Stages, diff, leftovers, local_changes};
pub use exchange::{
    Call, CallEffect, Change, Health, Lock, Method, Observed, Outcome, Progress, Remark, Request,
    Response, VendorError, Verdict,
};
pub use path::{FieldPath, Ignored, Step, covers, overlaps};
pub use trueup_contract as schema;
pub use value::{Object, Value};
