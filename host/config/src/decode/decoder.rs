//! What is carried along while one block is decoded, and how its problems are worded.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use trueup_core::schema::{Field, Fields, Kind, Presence};
use trueup_core::{Diagnostic, Diagnostics, Location};

use super::timeouts_field;
use crate::Texts;
use crate::source::suggest;

pub(crate) struct Subject<'a> {
    /// Named by the problems that every instance has, so that they read the same.
    pub kind: &'a str,
    /// Named by the problems with a value.
    pub instance: &'a dyn Display,
    pub location: &'a Location,
    pub is_resource: bool,
    /// It stands for instances that will each be decoded once they are known.
    pub is_stand_in: bool,
}

pub(super) struct Decoder<'a> {
    pub subject: &'a Subject<'a>,
    /// The fields that lead to what is being decoded.
    path: Vec<&'a Field>,
    pub dynamic_blocks: usize,
    pub is_trial: bool,
    pub sensitive: BTreeSet<String>,
    /// Those of `sensitive` that the schema does not keep secret.
    pub exposed: BTreeSet<String>,
    pub unsupported: Vec<(String, Diagnostic)>,
    pub problems: Diagnostics,
    texts: Option<Arc<Texts>>,
    /// How many sensitive values each path has had, since a list or a map has several.
    noted: BTreeMap<String, usize>,
}

pub(super) fn field_named<'f>(fields: &'f Fields, name: &str) -> Option<&'f Field> {
    fields.get(name).or_else(|| {
        fields
            .iter()
            .find(|field| field.aliases.iter().any(|alias| alias == name))
    })
}

impl<'a> Decoder<'a> {
    pub(super) fn new(subject: &'a Subject<'a>, texts: Option<Arc<Texts>>) -> Self {
        Self {
            subject,
            path: Vec::new(),
            dynamic_blocks: 0,
            is_trial: false,
            sensitive: BTreeSet::new(),
            exposed: BTreeSet::new(),
            unsupported: Vec::new(),
            problems: Diagnostics::default(),
            texts,
            noted: BTreeMap::new(),
        }
    }

    pub(super) fn field(&self, fields: &'a Fields, name: &str) -> Option<&'a Field> {
        let takes_timeouts = self.path.is_empty() && self.subject.is_resource;
        field_named(fields, name)
            .or_else(|| (takes_timeouts && name == "timeouts").then(timeouts_field))
    }

    pub(super) fn within<T>(&mut self, field: &'a Field, decode: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(field);
        let result = decode(self);
        self.path.pop();
        result
    }

    pub(super) fn path_to(&self, name: Option<&str>) -> String {
        let names: Vec<_> = self
            .path
            .iter()
            .map(|field| field.name.as_str())
            .chain(name)
            .collect();
        names.join(".")
    }

    pub(super) fn mark_sensitive(&mut self) {
        let blocks = self
            .path
            .iter()
            .take_while(|field| matches!(field.kind, Kind::Object(_)))
            .count();
        let names: Vec<_> = self
            .path
            .iter()
            .take(blocks + 1)
            .map(|field| field.name.as_str())
            .collect();
        self.sensitive.insert(names.join("."));
        if !self.is_secret() {
            self.exposed.insert(names.join("."));
        }
    }

    /// Tells a recording of a value or a map key of the current field. `None` is an unknown value.
    pub(super) fn note_text(&mut self, text: Option<&str>, is_sensitive: bool) {
        let Some(texts) = &self.texts else { return };
        if !is_sensitive {
            text.inspect(|text| texts.note_open(text));
            return;
        }
        let path = self.path_to(None);
        let name = format!("{}.{path}", self.subject.instance);
        let position = self.noted.entry(path).or_default();
        text.inspect(|text| texts.note_sensitive(format!("{name}[{position}]"), text));
        *position += 1;
    }

    /// A recording cannot mask a number, but it can say that it shows one.
    pub(super) fn note_sensitive_number(&self, number: &impl Display) {
        if let Some(texts) = &self.texts {
            let name = format!("{}.{}", self.subject.instance, self.path_to(None));
            texts.note_sensitive_number(name, number.to_string());
        }
    }

    /// Whether the schema says that what is being decoded must not be shown.
    pub(super) fn is_secret(&self) -> bool {
        self.path.iter().any(|field| field.sensitive)
    }

    /// Reports what is wrong with the value of the current field.
    pub(super) fn refuse(&mut self, location: &Location, why: impl Display, help: Option<String>) {
        let message = format!(
            "`{}` of {}: {why}",
            self.path_to(None),
            self.subject.instance
        );
        self.problems.push(Diagnostic {
            help,
            ..Diagnostic::error(message).at(location.clone())
        });
    }

    /// Reports a switch that the adapter takes only in one position. The other is no mistake, so
    /// it counts as unsupported, and `verify` can check the rest of the resource.
    pub(super) fn unsupported_value(&mut self, field: &Field, only: impl Display, at: &Location) {
        let path = self.path_to(None);
        if self.unsupported.iter().all(|(known, _)| *known != path) {
            let kind = self.subject.kind;
            let message = format!("`{path}` of {kind} is supported only when it is {only}");
            let help = format!(
                "{} Change it, or leave this resource to Terraform and check it with `trueup verify`",
                field.doc
            );
            let problem = Diagnostic::error(message).at(at.clone());
            self.unsupported
                .push((path, problem.help(help.trim_start())));
        }
    }

    /// Reports what is wrong with how a member of the current block is written.
    pub(super) fn misuse(&self, name: &str, location: &Location, why: &str) -> Diagnostic {
        Diagnostic::error(format!(
            "`{}` of {} {why}",
            self.path_to(Some(name)),
            self.subject.kind
        ))
        .at(location.clone())
    }

    /// Reports a name that is set and is not a field. With `maybe`, it may yet turn out null.
    pub(super) fn stranger(
        &mut self,
        fields: &Fields,
        name: &str,
        location: &Location,
        maybe: bool,
    ) {
        let path = self.path_to(Some(name));
        if !fields.unsupported.iter().any(|known| known == name) {
            let error =
                Diagnostic::error(format!("{} has no attribute `{path}`", self.subject.kind));
            let settable = fields
                .iter()
                .filter(|field| field.presence != Presence::Output)
                .map(|field| field.name.as_str());
            let meta = [
                "count",
                "for_each",
                "depends_on",
                "provider",
                "lifecycle",
                "timeouts",
            ];
            let meta = meta
                .into_iter()
                .filter(|meta| self.path.is_empty() && *meta != name);
            let candidates = settable
                .chain(fields.unsupported.iter().map(String::as_str))
                .chain(meta);
            let error = suggest(error.at(location.clone()), name, candidates);
            if error.help.is_some() {
                self.problems.push(error);
            } else if self.unsupported.iter().all(|(known, _)| *known != path) {
                // Not a misspelling, so perhaps from a newer provider: `verify` can check the rest.
                let help = "if Terraform's provider has it, leave this resource to Terraform and check it with `trueup verify`";
                let help = self.subject.is_resource.then(|| help.to_owned());
                self.unsupported.push((path, Diagnostic { help, ..error }));
            }
        } else if !(maybe && self.subject.is_stand_in)
            && self.unsupported.iter().all(|(known, _)| *known != path)
        {
            let problem = self.misuse(name, location, "is not supported");
            let help =
                "remove it, or leave this resource to Terraform and check it with `trueup verify`";
            self.unsupported.push((
                path,
                if self.subject.is_resource {
                    problem.help(help)
                } else {
                    problem
                },
            ));
        }
    }
}
