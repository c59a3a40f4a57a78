//! Internal to trueup; not a stable API.
//!
//! Values, the three-way diff, and every decision: what to do with an object ([`decide`]), the next
//! step of a replacement ([`handover`]), whether a plan holds together ([`review`]), and whether a
//! call may be sent ([`Approval`]). Everything here is pure: it has no I/O, clock or randomness, and
//! knows no vendor.

mod address;
mod approval;
mod collection;
mod compare;
pub mod decide;
pub mod declared;
pub mod dependence;
pub mod desired;
mod diagnostic;
mod diff;
pub mod discovery;
pub mod embedded;
mod exchange;
pub mod exposed;
pub mod forecast;
mod futile;
mod guards;
pub mod handover;
mod inspection;
mod kind;
pub mod naming;
pub mod omitted;
mod owned;
mod path;
pub mod plan;
pub mod pool;
pub mod proposal;
pub mod review;
pub mod secrecy;
pub mod show;
pub mod state;
pub mod terraform;
mod token;
mod value;
mod version;
mod write;

pub use address::{
    AddressError, BlockAddr, ChildKey, InstanceAddr, InstanceKey, Mode, ModuleStep, ObjectAddr,
    Target,
};
pub use approval::{Admitted, Approval};
pub use compare::{clears_on_removal, holds};
pub use desired::{Desired, Timeouts};
pub use diagnostic::{Diagnostic, Diagnostics, Fault, Location, Severity, SourceFile, closest};
pub use diff::{Diff, FieldChange, Stages, diff, leftovers, local_changes};
pub use exchange::{
    Call, CallEffect, Change, Health, Lock, Method, Observed, Outcome, Progress, Remark, Request,
    Response, VendorError, Verdict,
};
pub use guards::{Effect, Guards, MaxDisruption, Objection};
pub use handover::Handover;
pub use inspection::Verified;
pub use kind::{Depth, Displacement, Place, ResourceType, fill_import_id, hosts_pools};
pub use owned::{Claim, Owned, Owner, Slot};
pub use path::{FieldPath, Ignored, Step, covers, overlaps};
pub use proposal::Proposal;
pub use token::Token;
pub use trueup_contract as schema;
pub use value::{Object, Value};
pub use write::{Update, Write};
