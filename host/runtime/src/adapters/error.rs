//! What can be wrong with a `provider` block. Every text is safe to print and holds no credential.

/// A fault in a `provider` block, or in the variables and files that stand in for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderProblem {
    /// The argument at fault.
    pub path: Option<String>,
    pub message: String,
    pub help: Option<String>,
    /// Whether nothing is wrong but that the run was given no credentials.
    pub lacks_access: bool,
}

impl ProviderProblem {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self {
            path: None,
            message: message.to_string(),
            help: None,
            lacks_access: false,
        }
    }

    pub(crate) fn no_credentials(message: impl ToString) -> Self {
        Self {
            lacks_access: true,
            ..Self::new(message)
        }
    }

    pub(crate) fn at(self, path: &str) -> Self {
        Self {
            path: Some(path.to_owned()),
            ..self
        }
    }

    pub(crate) fn help(self, help: impl Into<Option<String>>) -> Self {
        Self {
            help: help.into(),
            ..self
        }
    }
}
