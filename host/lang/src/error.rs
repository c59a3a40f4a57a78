//! What goes wrong in an expression, and where.

/// Byte offsets into the text that an expression was parsed from.
pub type Span = std::ops::Range<usize>;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A failed parse, evaluation or conversion. Its text never holds a sensitive value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The likely fix.
    pub help: Option<String>,
    pub span: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The values do not suit the expression. The only kind that `try` and `can` catch.
    Invalid,
    /// Something unsupported, undeclared, forbidden or past a limit. Terraform might have found a
    /// value here, so falling back to another one would quietly give a different plan.
    Fatal,
    /// The scope has reported the cause already, so there is nothing more to print.
    Reported,
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message.into())
    }

    pub fn fatal(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Fatal, message.into())
    }

    pub fn reported() -> Self {
        Self::new(
            ErrorKind::Reported,
            "this depends on a value that has an error".into(),
        )
    }

    fn new(kind: ErrorKind, message: String) -> Self {
        Self {
            kind,
            message,
            help: None,
            span: None,
        }
    }

    pub fn with_help(mut self, help: impl Into<Option<String>>) -> Self {
        self.help = help.into();
        self
    }

    /// Places the error, unless it has a more exact place already.
    pub fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.span = self.span.or(span.into());
        self
    }

    pub(crate) fn context(mut self, context: impl std::fmt::Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }

    /// For an error raised while a sensitive value was unmarked, which it may therefore quote.
    pub(crate) fn concealed_if(self, sensitive: bool) -> Self {
        if !sensitive || self.kind == ErrorKind::Reported {
            return self;
        }
        let message = "the cause is hidden, because it involves a sensitive value".into();
        Self {
            message,
            help: None,
            ..self
        }
    }

    pub(crate) fn is_catchable(&self) -> bool {
        self.kind == ErrorKind::Invalid
    }
}

/// A hint that names the candidate nearest to `name`, if one is near enough to be a typo.
pub fn did_you_mean<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let tolerance = (name.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| {
            candidate.len() <= 100 && candidate.len().abs_diff(name.len()) <= tolerance
        })
        .map(|candidate| (strsim::osa_distance(name, candidate), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| format!("did you mean {candidate:?}?"))
}
