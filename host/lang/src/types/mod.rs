//! Types, the constraints that variables declare, and conversion between them.

mod constraint;
mod conversion;
mod model;
mod recent;
mod unification;

pub use constraint::TypeConstraint;
pub use conversion::convert;
pub use model::Type;
pub use unification::unify;
