//! Combinations of settings that GKE is known to refuse.

use trueup_adapter_sdk::{Document, Update, Value, Verdict};

pub(crate) struct Rule {
    /// All that it looks at. The first is blamed.
    pub(crate) fields: &'static [&'static str],
    pub(crate) is_broken: fn(&Value) -> bool,
    pub(crate) message: &'static str,
}

/// What a rule is applied to.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    New(&'a Document),
    Changed(&'a Update),
}

impl<'a> Subject<'a> {
    pub(crate) fn declared(self) -> &'a Document {
        match self {
            Self::New(desired) => desired,
            Self::Changed(update) => &update.desired,
        }
    }

    /// The object as it will be, as far as that is known.
    pub(crate) fn outcome(self) -> &'a Value {
        match self {
            Self::New(desired) => &desired.value,
            Self::Changed(update) => &update.planned,
        }
    }

    pub(crate) fn changes(self, path: &str) -> bool {
        match self {
            Self::New(_) => true,
            Self::Changed(update) => update.touches(path),
        }
    }
}

/// Applies the rules to `value`, which is what `subject` declares or its outcome. An object that
/// exists is only held to the rules whose fields change, since GKE has taken the rest.
pub(crate) fn enforce(rules: &[Rule], subject: Subject, value: &Value, verdict: &mut Verdict) {
    for rule in rules {
        let fields = || rule.fields.iter();
        if (rule.is_broken)(value)
            && fields().all(|path| subject.declared().is_known(path))
            && fields().any(|path| subject.changes(path))
        {
            verdict.refuse(rule.fields[0], rule.message);
        }
    }
}
