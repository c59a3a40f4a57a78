//! A policy's answers about one adapter. Each refusal names the line that would allow it.

use std::collections::BTreeSet;

use super::Grants;
use crate::gateway::{RequestPath, template};

/// Why something was not allowed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Denial(pub(crate) String);

#[derive(Clone, Copy, Debug)]
pub(crate) enum PathGrant {
    SecretRead,
    ReadOnlyPost,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Permit {
    pub(super) adapter: String,
    pub(super) digest: String,
    pub(super) aliases: BTreeSet<String>,
    pub(super) arguments: BTreeSet<String>,
    pub(super) grants: Grants,
}

impl Permit {
    /// Whether a request may go to `origin`, with the credentials from these sources.
    pub(crate) fn origin(&self, origin: &str, secrets: &[String]) -> Result<(), Denial> {
        let nowhere = BTreeSet::new();
        let missing = |key: &str, granted: &BTreeSet<String>, origin: &str| {
            let is_granted = granted.iter().any(|it| template::covers(it, origin));
            (!is_granted).then(|| line(key, granted, origin))
        };
        let mut lines = Vec::from_iter(missing("origins", &self.grants.origins, origin));
        let what = if lines.is_empty() {
            format!("send {} to {origin}", secrets.join(" and "))
        } else {
            format!("reach {origin}")
        };
        lines.extend(secrets.iter().filter_map(|source| {
            let granted = self.grants.secrets.get(source).unwrap_or(&nowhere);
            missing(&format!("secrets.{}", quoted(source)), granted, origin)
        }));
        self.unless(&what, lines)
    }

    pub(crate) fn variable(&self, name: &str) -> Result<(), Denial> {
        let line = missing("variables", &self.grants.variables, name);
        self.unless(&format!("see the variable {name}"), line)
    }

    pub(crate) fn file(&self, spelling: &str) -> Result<(), Denial> {
        let line = missing("files", &self.grants.files, spelling);
        self.unless(&format!("take settings from {spelling}"), line)
    }

    /// Whether the `provider` block may set an argument that picks an endpoint or an identity.
    pub(crate) fn argument(&self, name: &str) -> Result<(), Denial> {
        let line = missing("arguments", &self.arguments, name);
        self.unless(&format!("take `{name}` from the checkout"), line)
    }

    pub(crate) fn action(&self, service: &str, action: &str) -> Result<(), Denial> {
        let wanted = format!("{service}:{action}");
        let line = missing("read_actions", &self.grants.read_actions, &wanted);
        self.unless(&format!("read by the action {action}"), line)
    }

    pub(crate) fn path(
        &self,
        grant: PathGrant,
        service: &str,
        path: &RequestPath<'_>,
    ) -> Result<(), Denial> {
        let (key, granted, verb) = match grant {
            PathGrant::SecretRead => (
                "secret_reads",
                &self.grants.secret_reads,
                "read secrets from",
            ),
            PathGrant::ReadOnlyPost => (
                "read_only_posts",
                &self.grants.read_only_posts,
                "read by a POST to",
            ),
        };
        let mut patterns = granted.iter().filter_map(|entry| entry.split_once(':'));
        if patterns.any(|(name, pattern)| name == service && path.is(pattern)) {
            return Ok(());
        }
        let line = line(key, granted, &format!("{service}:{path}"));
        self.unless(&format!("{verb} {path}"), [line])
    }

    fn unless(&self, what: &str, lines: impl IntoIterator<Item = String>) -> Result<(), Denial> {
        let lines: Vec<_> = lines.into_iter().map(|line| format!("`{line}`")).collect();
        if lines.is_empty() {
            return Ok(());
        }
        let adapter = &self.adapter;
        Err(Denial(format!(
            "the policy does not let the {adapter} adapter {what}; to allow it, write {} under \
             [adapters.{adapter}]",
            lines.join(" and ")
        )))
    }
}

fn missing(key: &str, granted: &BTreeSet<String>, wanted: &str) -> Option<String> {
    (!granted.contains(wanted)).then(|| line(key, granted, wanted))
}

/// The whole line, with what is granted already, so that it can replace the old one.
fn line(key: &str, granted: &BTreeSet<String>, wanted: &str) -> String {
    let entries = granted.iter().map(String::as_str).chain([wanted]);
    let entries: Vec<_> = entries.map(quoted).collect();
    format!("{key} = [{}]", entries.join(", "))
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
