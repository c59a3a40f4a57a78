//! Terraform's JSON syntax.
//!
//! Only a schema can tell a nested block from an argument here. So whatever the language itself
//! does not define as a block is read as an argument, which a block field also accepts.

use std::fmt;
use std::sync::Arc;

use hcl_edit::expr::{Expression, ObjectKey};
use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;
use trueup_core::{Diagnostic, Location, SourceFile};
use trueup_lang::Value;

use super::{Attribute, Body, Expr, Section};

type Parsed<T> = Result<T, Diagnostic>;

pub(super) fn parse(file: &Arc<SourceFile>) -> Parsed<Body> {
    let json = Json { file };
    json.body("", json.document()?)
}

/// The members of a `.tfvars.json` file.
pub(crate) fn constants(file: &Arc<SourceFile>) -> Parsed<Vec<(String, Location, Value)>> {
    let json = Json { file };
    let members = json.members(json.document()?)?.into_iter();
    members
        .map(|(name, raw)| Ok((name, json.at(raw), Value::from_json(&json.read(raw)?))))
        .collect()
}

/// The number of labels, if `name` is a block when it is inside one of kind `parent`.
fn labels_of(parent: &str, name: &str) -> Option<usize> {
    match (parent, name) {
        ("", "resource" | "data" | "ephemeral" | "action") => Some(2),
        ("", "variable" | "output" | "module" | "provider" | "check") => Some(1),
        ("locals" | "required_providers", _) => None,
        ("resource", "provisioner") => Some(1),
        ("", _)
        | ("resource" | "data" | "removed", "lifecycle" | "connection")
        | ("lifecycle" | "output", "precondition" | "postcondition")
        | ("variable", "validation")
        | ("terraform", "required_providers")
        | ("dynamic", "content") => Some(0),
        ("module" | "variable" | "output", _) => None,
        (_, "dynamic") => Some(1),
        _ => None,
    }
}

struct Json<'f> {
    file: &'f Arc<SourceFile>,
}

impl<'f> Json<'f> {
    fn document(&self) -> Parsed<&'f RawValue> {
        let text = &self.file.text;
        // Unlike a raw value, a parsed one has a limit on nesting, which bounds the walks below.
        serde_json::from_str::<serde_json::Value>(text)
            .and_then(|_| serde_json::from_str(text))
            .map_err(|error| {
                let before = text
                    .split_inclusive('\n')
                    .take(error.line().saturating_sub(1));
                let offset = before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
                let start = text.floor_char_boundary(offset);
                let location = Location {
                    file: self.file.clone(),
                    span: start..start,
                };
                Diagnostic::error(format!("invalid JSON: {error}")).at(location)
            })
    }

    fn at(&self, raw: &RawValue) -> Location {
        let start = raw.get().as_ptr().addr() - self.file.text.as_ptr().addr();
        let length = raw.get().find('\n').unwrap_or(raw.get().len());
        Location {
            file: self.file.clone(),
            span: start..start + length,
        }
    }

    fn read<T: serde::Deserialize<'f>>(&self, raw: &'f RawValue) -> Parsed<T> {
        serde_json::from_str(raw.get())
            .map_err(|error| Diagnostic::error(format!("invalid JSON: {error}")).at(self.at(raw)))
    }

    /// In order, with repeats, and without `//` comments.
    fn members(&self, raw: &'f RawValue) -> Parsed<Vec<(String, &'f RawValue)>> {
        serde_json::Deserializer::from_str(raw.get())
            .deserialize_map(Members)
            .map_err(|_| Diagnostic::error("a JSON object is required here").at(self.at(raw)))
    }

    fn body(&self, kind: &str, raw: &'f RawValue) -> Parsed<Body> {
        let mut body = Body::default();
        for (name, raw) in self.members(raw)? {
            let is_data = matches!(kind, "locals" | "variable" | "output" | "module");
            let inferred = || (!is_data && self.holds_dynamic(raw)).then_some(0);
            if let Some(labels) = labels_of(kind, &name).or_else(inferred) {
                self.sections(&name, &[], labels, raw, &mut body.sections)?;
                continue;
            }
            let location = self.at(raw);
            if body.get(&name).is_some() {
                return Err(Diagnostic::error(format!("`{name}` is set twice")).at(location));
            }
            let templates = kind != "variable" && name != "description";
            let tree = self.expression(raw, templates)?;
            let mut value = Expr {
                tree,
                location: location.clone(),
                native: false,
            };
            if matches!(
                (kind, name.as_str()),
                ("variable", "type") | ("dynamic", "iterator")
            ) {
                value = value.unquoted();
            }
            body.attributes.push(Attribute {
                name,
                location,
                value,
            });
        }
        Ok(body)
    }

    /// Whether a `dynamic` block is somewhere inside, which makes this a block too.
    fn holds_dynamic(&self, raw: &RawValue) -> bool {
        ["\"dynamic\"", "\"for_each\"", "\"content\""]
            .iter()
            .all(|key| raw.get().contains(key))
            && raw.get().starts_with(['{', '['])
    }

    fn sections(
        &self,
        kind: &str,
        labels: &[String],
        wanted: usize,
        raw: &'f RawValue,
        found: &mut Vec<Section>,
    ) -> Parsed<()> {
        if raw.get().starts_with('[') {
            for item in self.read::<Vec<&RawValue>>(raw)? {
                self.sections(kind, labels, wanted, item, found)?;
            }
        } else if labels.len() < wanted {
            for (label, inner) in self.members(raw)? {
                self.sections(kind, &[labels, &[label]].concat(), wanted, inner, found)?;
            }
        } else if raw.get() != "null" {
            let body = self.body(kind, raw)?;
            found.push(Section {
                kind: kind.into(),
                labels: labels.into(),
                location: self.at(raw),
                body,
            });
        }
        Ok(())
    }

    fn expression(&self, raw: &'f RawValue, templates: bool) -> Parsed<Expression> {
        let syntax = |error: trueup_lang::Error| {
            Diagnostic::error(format!("syntax error: {}", error.message)).at(self.at(raw))
        };
        let text = |text: String| {
            if templates && (text.contains("${") || text.contains("%{")) {
                trueup_lang::parse_template(&text).map_err(syntax)
            } else {
                Ok(text.into())
            }
        };
        match raw.get().bytes().next() {
            Some(b'"') => text(self.read(raw)?),
            Some(b'[') => {
                let items = self.read::<Vec<&RawValue>>(raw)?.into_iter();
                let items = items.map(|item| self.expression(item, templates));
                Ok(Expression::Array(items.collect::<Parsed<_>>()?))
            }
            Some(b'{') => {
                let members = self.members(raw)?.into_iter().map(|(key, member)| {
                    Ok((
                        ObjectKey::Expression(text(key)?),
                        self.expression(member, templates)?,
                    ))
                });
                Ok(trueup_lang::object_of(members.collect::<Parsed<_>>()?))
            }
            _ => trueup_lang::parse_expression(raw.get()).map_err(syntax),
        }
    }
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members: Self::Value = Vec::new();
        while let Some(member) = map.next_entry()? {
            members.push(member);
        }
        members.retain(|(name, _)| name != "//");
        Ok(members)
    }
}
