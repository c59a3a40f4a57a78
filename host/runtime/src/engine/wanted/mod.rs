//! What the files want of one object, ready to be compared.

mod creation;
mod evaluate;
mod exemptions;
mod provider_defaults;
mod record;
mod update;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;

use trueup_config::Declaration;
use trueup_core::embedded::{self, Role};
use trueup_core::state::Record;
use trueup_core::{
    BlockAddr, Diagnostic, Diff, Ignored, InstanceAddr, Location, ObjectAddr, Stages, Value,
    covers, declared, exposed, secrecy,
};

use super::cloud::Depth;
use super::providers::Kind;
use crate::adapters::AdapterError;

#[derive(Clone)]
pub(super) struct Wanted {
    pub address: ObjectAddr,
    pub kind: Rc<Kind>,
    /// In canonical spelling, with the defaults that outlast creation.
    pub desired: Arc<Value>,
    pub ignored: Ignored,
    pub sensitive: Vec<String>,
    pub declaration: Rc<Declaration>,
    pub child: Option<Rc<ChildOrigin>>,
    shared: Rc<Shared>,
}

/// Where an embedded child is declared in its parent's block.
pub(super) struct ChildOrigin {
    pub role: Role,
    pub embedding: trueup_core::schema::Embedded,
    pub position: Option<usize>,
}

/// The same for all the objects of a block.
struct Shared {
    dependencies: BTreeSet<BlockAddr>,
    /// The `on_demand` fields that expressions need.
    referenced: Vec<String>,
}

impl Wanted {
    pub(super) fn role(&self) -> Role {
        self.child
            .as_ref()
            .map_or(Role::Declared, |child| child.role)
    }

    pub(super) fn with_desired(self, desired: Value) -> Self {
        Self {
            desired: Arc::new(desired),
            ..self
        }
    }

    pub(super) fn ignoring_nothing(self) -> Self {
        Self {
            ignored: Ignored::default(),
            ..self
        }
    }

    pub(super) fn location(&self, path: &str) -> Location {
        match &self.child {
            Some(child) => {
                self.declaration
                    .location(&embedded::origin(&child.embedding, child.position, path))
            }
            None => self.declaration.location(path),
        }
    }

    /// An error about this object, at the line of `path`. Vendors and adapters quote what they
    /// refuse, so its secrets are taken out.
    pub(super) fn error(&self, path: &str, message: impl Display) -> Diagnostic {
        Diagnostic::error(format!(
            "{}: {}",
            self.address,
            self.without_secrets(message.to_string())
        ))
        .at(self.location(path))
    }

    pub(super) fn without_secrets(&self, text: String) -> String {
        let secrets = [&self.declaration.value, &*self.desired]
            .into_iter()
            .flat_map(|value| secrecy::secrets_in(value, &self.sensitive));
        secrets.fold(text, |text, secret| text.replace(&secret, secrecy::MASK))
    }

    pub(super) fn adapter_failure(&self, error: &AdapterError) -> Diagnostic {
        match error {
            AdapterError::Invalid(remark) => {
                self.error(remark.path.as_deref().unwrap_or_default(), &remark.message)
            }
            other => self.error("", other),
        }
    }

    /// Attributes that the files set, trueup cannot manage, and nothing exempts.
    pub(super) fn unsupported(&self) -> impl Iterator<Item = &(String, Diagnostic)> {
        self.declaration
            .unsupported
            .iter()
            .filter(|_| self.child.is_none())
    }

    /// Enough to diff it and to publish it.
    pub(super) fn depth(&self, prior: Option<&Value>) -> Depth {
        let schema = &self.kind.schema;
        let needed = |path: &str| {
            let declared = self.desired.at(path).is_some()
                || prior.is_some_and(|prior| prior.at(path).is_some());
            (declared && !embedded::declares_children(schema, path))
                || self
                    .shared
                    .referenced
                    .iter()
                    .any(|referenced| referenced == path)
        };
        Depth {
            on_demand: declared::on_demand(&schema.fields, &needed),
            raw: false,
        }
    }

    /// Enough to change it as well.
    pub(super) fn full_depth(&self, prior: Option<&Value>) -> Depth {
        deepened(&self.kind, self.depth(prior))
    }

    pub(super) fn diff(&self, record: Option<&Record>, live: &Value) -> Diff {
        let no_hashes = BTreeMap::new();
        let (prior, hashes) = record.map_or((None, &no_hashes), |record| {
            (Some(&*record.declared), &record.hashes)
        });
        trueup_core::diff(
            &self.kind.schema,
            Stages {
                prior,
                hashes,
                desired: &self.desired,
                live,
                ignored: &self.ignored,
            },
        )
    }

    pub(super) fn exposed(&self, live: &Value) -> Value {
        exposed::existing(
            &self.kind.schema,
            &self.declaration.value,
            live,
            &self.ignored,
        )
    }

    /// A digest of what is declared at `path`, once that is known.
    pub(super) fn digest_of(&self, value: &Value, path: &str) -> Option<String> {
        let declared = value.at(path).filter(|declared| declared.is_known())?;
        Some(secrecy::digest(
            &format!("{} {path}", self.address),
            declared,
        ))
    }

    pub(super) fn is_identity(&self, path: &str) -> bool {
        self.kind
            .schema
            .identity
            .iter()
            .any(|identity| covers(identity, path))
    }
}

/// With the vendor's own object and a pool's node count, which a change is planned from.
pub(super) fn deepened(kind: &Kind, mut depth: Depth) -> Depth {
    let count = kind
        .schema
        .pool
        .iter()
        .map(|pool| &pool.count)
        .filter(|count| {
            kind.schema
                .fields
                .at(count)
                .is_some_and(|field| field.on_demand)
        });
    depth.on_demand.extend(count.cloned());
    depth.on_demand.sort();
    depth.on_demand.dedup();
    Depth { raw: true, ..depth }
}

pub(super) fn data_failure(
    instance: &InstanceAddr,
    declaration: &Declaration,
    error: &AdapterError,
) -> Diagnostic {
    let secrets = secrecy::secrets_in(&declaration.value, &declaration.sensitive);
    let message = secrets.iter().fold(error.to_string(), |text, secret| {
        text.replace(secret, secrecy::MASK)
    });
    Diagnostic::error(format!("{instance}: {message}")).at(declaration.location(""))
}
