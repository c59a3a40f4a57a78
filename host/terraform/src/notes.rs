//! What trueup has to say about one call. The tool prints it beside the resource's address.

use std::cell::RefCell;
use std::fmt::Display;

use bytes::Bytes;
use trueup_core::{Diagnostics, Objection};

use crate::protocol::Note;

pub(crate) struct Notes {
    /// The tool folds warnings that have the same summary into one, so most summaries name the object.
    name: String,
    must_check: bool,
    said: RefCell<Vec<Note>>,
}

/// Why something could not be found out or done. The caller decides whether that is an error.
#[derive(Clone, Debug)]
pub(crate) struct Reason(pub String);

impl Notes {
    pub(crate) fn new(name: String, must_check: bool) -> Self {
        Self {
            name,
            must_check,
            said: RefCell::default(),
        }
    }

    pub(crate) fn add(&self, note: Note) {
        if !self.said.borrow().contains(&note) {
            self.said.borrow_mut().push(note);
        }
    }

    pub(crate) fn warn(&self, summary: impl Display, detail: impl Display) {
        let summary = format!("trueup: {}: {summary}", self.name);
        self.add(Note::warning(summary, detail.to_string()));
    }

    pub(crate) fn fail(&self, summary: impl Display, detail: impl Display) {
        let summary = format!("trueup: {}: {summary}", self.name);
        self.add(Note::error(summary, detail.to_string()));
    }

    pub(crate) fn refuse(&self, objection: Objection) {
        self.fail(objection.why, format_args!("To go on, {}.", objection.help));
    }

    /// The tool goes on, unless the user asked for everything to be checked.
    pub(crate) fn unchecked(&self, Reason(why): &Reason) {
        match self.must_check {
            true => self.fail("could not check it, and --must-check is set", why),
            false => self.add(Note::warning(
                "trueup: could not check a resource",
                format!("{}: {why}", self.name),
            )),
        }
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.said.borrow().iter().any(Note::is_error)
    }

    /// True if there were any.
    pub(crate) fn turn_errors_into_warnings(&self) -> bool {
        let had_errors = self.has_errors();
        for note in self.said.borrow_mut().iter_mut() {
            *note = Note::warning(&note.summary, &note.detail);
        }
        had_errors
    }

    pub(crate) fn drop_warnings(&self) {
        self.said.borrow_mut().retain(Note::is_error);
    }

    pub(crate) fn take(&self) -> Vec<Note> {
        self.said.take()
    }

    pub(crate) fn append_to(&self, reply: &mut Vec<Bytes>) {
        reply.extend(self.take().into_iter().map(Note::into_bytes));
    }
}

impl<Problem: Into<Diagnostics>> From<Problem> for Reason {
    fn from(problems: Problem) -> Self {
        Self(in_words(problems))
    }
}

impl Reason {
    pub(crate) fn because(why: impl Display) -> Self {
        Self(why.to_string())
    }
}

pub(crate) fn in_words(problems: impl Into<Diagnostics>) -> String {
    let lines = problems.into().0.into_iter().map(|it| match it.help {
        Some(help) => format!("{}; {help}", it.message),
        None => it.message,
    });
    Vec::from_iter(lines).join("\n")
}

pub(crate) fn nodes(count: u64) -> String {
    format!("{count} node{}", if count == 1 { "" } else { "s" })
}
