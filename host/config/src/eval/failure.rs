//! Why a value could not be worked out.

use trueup_core::{Diagnostic, Diagnostics};

pub(crate) type Outcome<T> = Result<T, Failure>;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub problems: Diagnostics,
    /// The files may well be right, but need something that only Terraform can do or is given.
    pub unsupported: bool,
}

impl Failure {
    pub(super) fn unsupported(problem: Diagnostic) -> Self {
        Self {
            problems: problem.into(),
            unsupported: true,
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(problem: Diagnostic) -> Self {
        Self {
            problems: problem.into(),
            unsupported: false,
        }
    }
}

impl From<Failure> for Diagnostics {
    fn from(failure: Failure) -> Self {
        failure.problems
    }
}
