//! Internal to trueup; not a stable API.
//!
//! Values, addresses, the three-way diff and the plan. Everything here is pure: it knows no vendor,
//! no HTTP and no sandbox.

mod address;
mod diagnostic;
mod exchange;
mod path;
pub mod plan;
pub mod state;
mod value;

pub use address::{
    AddressError, BlockAddr, ChildKey, InstanceAddr, InstanceKey, Mode, ModuleStep, ObjectAddr,
    Target,
};
pub use diagnostic::{Diagnostic, Diagnostics, Location, Severity, SourceFile, closest};
pub use exchange::{
    Call, CallEffect, Change, Health, Lock, Method, Observed, Outcome, Progress, Remark, Request,
    Response, VendorError, Verdict,
};
pub use path::{FieldPath, Step};
pub use trueup_contract as schema;
pub use value::{Object, Value};
