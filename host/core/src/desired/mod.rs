//! What is wanted of one object, ready to be compared. It does not say where the wish came from.

mod creation;
mod placement;
mod record;
mod triggers;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

pub use creation::{as_made_with_parent, brought_along, creation_value};
pub use placement::Elsewhere;
pub use record::{blank_record, doubt_sent, new_record, note_sent, record_of};
pub use triggers::{SENSITIVE_SALT, Trigger};

use crate::embedded::{self, Role};
use crate::omitted::{self, Enforced, Inherited, Left};
use crate::schema::{ChangeEffect, Field, Pool};
use crate::state::Record;
use crate::{
    BlockAddr, Depth, Diagnostic, Diff, FieldPath, Ignored, Location, ObjectAddr, Observed,
    ResourceType, Stages, Value, declared, exposed, holds, pool, secrecy,
};

#[derive(Clone)]
pub struct Desired {
    pub address: ObjectAddr,
    pub kind: Rc<ResourceType>,
    /// In canonical spelling, with the defaults that outlast creation.
    pub value: Arc<Value>,
    /// As the user spelled it.
    pub written: Arc<Value>,
    /// The parts of `value` that a successor takes from its predecessor rather than from the files.
    pub inherited: Inherited,
    pub ignored: Ignored,
    pub sensitive: Vec<String>,
    /// For a child that is declared inside its parent.
    pub inline: Option<Inline>,
    /// How long the user allows for a delete, in place of the schema's limit.
    pub time_to_delete: Option<Duration>,
    pub triggers: Vec<Trigger>,
    pub shared: Rc<Shared>,
    pub origin: Origin,
}

/// Gives the line that declares a path.
pub type Origin = Rc<dyn Fn(&str) -> Option<Location>>;

#[derive(Clone, Copy, Debug)]
pub struct Inline {
    pub role: Role,
    /// Its position among the parent's blocks; `None` for the implicit child.
    pub position: Option<usize>,
}

/// The same for all the objects of a block.
#[derive(Debug, Default)]
pub struct Shared {
    pub dependencies: BTreeSet<BlockAddr>,
    /// The `on_demand` fields that expressions need.
    pub referenced: Vec<String>,
    /// Random, for the hashes of write-only fields.
    pub salt: String,
    /// Nothing says which values are sensitive, so messages show none but the object's identity.
    pub conceals_values: bool,
}

/// What the user allows, in place of the schema's time limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timeouts {
    pub create: Option<Duration>,
    pub update: Option<Duration>,
    pub delete: Option<Duration>,
}

impl Desired {
    /// An object that nothing refers to, and that has no lines to point at.
    pub fn plain(address: ObjectAddr, kind: Rc<ResourceType>, value: Value) -> Self {
        let value = Arc::new(value);
        Self {
            address,
            sensitive: secrecy::sensitive_paths(&kind.schema.fields, &value),
            kind,
            written: value.clone(),
            value,
            inherited: Inherited::default(),
            ignored: Ignored::default(),
            inline: None,
            time_to_delete: None,
            triggers: Vec::new(),
            shared: Rc::default(),
            origin: Rc::new(|_| None),
        }
    }

    pub fn role(&self) -> Role {
        self.inline.map_or(Role::Declared, |inline| inline.role)
    }

    pub fn with_value(&self, value: Value) -> Self {
        Self {
            value: Arc::new(value),
            ..self.clone()
        }
    }

    /// For the successor of an object in which these settings are left.
    pub fn inheriting(&self, left: &[Left]) -> Self {
        let mut heir = self.clone();
        if !left.is_empty() {
            heir.value = Arc::new(omitted::inherit(&self.value, left));
            heir.inherited = Inherited::new(&self.value, left);
            let fields = &self.kind.schema.fields;
            (heir.sensitive).extend(secrecy::sensitive_paths(fields, &heir.value));
        }
        heir
    }

    pub fn ignoring(&self, paths: &[String]) -> Self {
        let mut narrowed = self.clone();
        let paths = paths.iter().map(|path| FieldPath::dotted(path));
        narrowed.ignored.paths.extend(paths);
        narrowed
    }

    /// An error about this object, at the line of `path`. Vendors and adapters quote what they
    /// refuse, so its secrets are taken out.
    pub fn error(&self, path: &str, message: impl Display) -> Diagnostic {
        let message = self.without_secrets(message.to_string());
        Diagnostic::error(format!("{}: {message}", self.address)).at((self.origin)(path))
    }

    pub fn without_secrets(&self, text: String) -> String {
        let values = [&self.written, &self.value].into_iter();
        let secrets = values.flat_map(|value| secrecy::secrets_in(value, &self.sensitive));
        let text = secrets.fold(text, |text, secret| text.replace(&secret, secrecy::MASK));
        let concealed = secrecy::secrets_in(&self.written, &self.concealed());
        (concealed.iter()).fold(text, |text, it| secrecy::without_word(&text, it))
    }

    fn concealed(&self) -> Vec<String> {
        let names = self.kind.schema.fields.iter().map(|field| &field.name);
        let names = names.filter(|it| self.shared.conceals_values && !self.kind.is_identity(it));
        names.cloned().collect()
    }

    /// Everything that must be masked when this object is shown.
    pub fn sensitive_with(&self, prior: Option<&Record>, live: &Value) -> Vec<String> {
        let fields = &self.kind.schema.fields;
        let mut all = secrecy::sensitive_paths(fields, live);
        if let Some(prior) = prior {
            all.extend(secrecy::sensitive_in_record(fields, prior));
        }
        all.extend(self.sensitive.iter().cloned());
        all.extend(self.concealed());
        all.sort();
        all.dedup();
        all
    }

    /// Enough to diff it and to publish it.
    pub fn depth(&self, prior: Option<&Record>) -> Depth {
        let schema = &self.kind.schema;
        let needed = |path: &str| {
            let declared = self.value.at(path).is_some()
                || prior.is_some_and(|prior| prior.declared.at(path).is_some());
            (declared && !embedded::declares_children(schema, path))
                || self.shared.referenced.iter().any(|it| it == path)
        };
        Depth {
            on_demand: declared::on_demand(&schema.fields, &needed),
            raw: false,
        }
    }

    pub fn diff(&self, prior: Option<&Record>, live: &Value) -> Diff {
        let no_hashes = BTreeMap::new();
        let stages = Stages {
            prior: prior.map(|record| &*record.declared),
            hashes: prior.map_or(&no_hashes, |record| &record.hashes),
            desired: &self.value,
            live,
            ignored: &self.ignored,
        };
        let nothing = Enforced::default();
        let enforced = prior.map_or(&nothing, |record| &record.enforced);
        omitted::diff(&self.kind.schema, stages, enforced, self.is_implicit())
    }

    /// For an object that has just been made. From now on its record stands in for the fields that
    /// the vendor leaves out, so this is the only time that a dropped one can be pointed out.
    pub fn unconfirmed(&self, made: &Value) -> Vec<Diagnostic> {
        let schema = &self.kind.schema;
        let is_own = |path: &str| {
            self.written.at(path).is_some()
                && !self.ignored.covers(path)
                && !embedded::declares_children(schema, path.split('.').next().unwrap_or(path))
        };
        let leaves = declared::leaves(&schema.fields, &self.value).into_iter();
        let missing = leaves.filter(|it| it.field.unreported && made.at(&it.path).is_none());
        let warning = |path: String| {
            let message = format!(
                "{}: {path} was not read back, because the vendor's reply leaves it out",
                self.address
            );
            (Diagnostic::warning(message).at((self.origin)(&path)))
                .help("it was sent with the create, and later runs assume that it took effect")
        };
        let paths = missing.map(|it| it.path).filter(|path| is_own(path));
        paths.map(warning).collect()
    }

    fn is_implicit(&self) -> bool {
        self.inline.is_some_and(|it| it.position.is_none())
    }

    /// The object as expressions see it.
    pub fn exposed(&self, live: &Value) -> Value {
        exposed::existing(&self.kind.schema, &self.written, live, &self.ignored)
    }

    /// The declared count, unless it is the autoscaler's or is ignored.
    pub(crate) fn count(&self, pool: &Pool) -> Option<i64> {
        let is_ours =
            !pool::autoscaler_is_on(pool, &self.value) && !self.ignored.covers(&pool.count);
        self.value.at(&pool.count)?.as_i64().filter(|_| is_ours)
    }

    /// A default counts only at creation: it may come from a person's environment, which must not
    /// replace a cluster. An object with a parent is wherever that is.
    pub(crate) fn defaults_not_followed(&self, live: &Observed) -> Vec<String> {
        let warning = |field: &Field| {
            let (default, name) = (self.kind.provider_default(field)?, &field.name);
            let held = live.value.at(name)?;
            let is_left_out = self.value.at(name).is_none() && !self.ignored.covers(name);
            (is_left_out && !holds(field, default, Some(held))).then(|| {
                format!(
                    "its {name} stays {held}, though the provider's default is {default}; \
                     set {name} in its block to choose"
                )
            })
        };
        match live.parent {
            Some(_) => Vec::new(),
            None => self.kind.schema.fields.iter().filter_map(warning).collect(),
        }
    }

    /// The fields that say which object this is, where `found` has another value, with both values.
    fn contradictions<'a>(
        &'a self,
        found: &'a Value,
    ) -> impl Iterator<Item = (&'a Field, &'a Value, &'a Value)> {
        let fields = self.kind.schema.fields.iter();
        let telling = fields.filter(|it| it.setting.is_some() || self.kind.is_identity(&it.name));
        telling.filter_map(|field| {
            let name = &field.name;
            let ours = self.value.at(name).or(self.kind.provider_default(field))?;
            let theirs = found.at(name)?;
            (ours.is_known() && !self.ignored.covers(name) && !holds(field, ours, Some(theirs)))
                .then_some((field, ours, theirs))
        })
    }

    /// The fields in which the block itself asks for another object than `found`.
    pub fn renamed_from(&self, found: &Value) -> Vec<String> {
        let fields = self.contradictions(found).map(|(field, ..)| field);
        let written = fields.filter(|field| {
            field.effect == ChangeEffect::Replaces && self.written.at(&field.name).is_some()
        });
        written.map(|field| field.name.clone()).collect()
    }

    /// Another workspace's state has the same addresses and other names, or another project.
    pub fn refuse_other_workspace(&self, found: &Value) -> Result<(), Diagnostic> {
        let Some((Field { name, .. }, ours, theirs)) = self.contradictions(found).next() else {
            return Ok(());
        };
        let message =
            format!("the files have {name} = {ours}, but Terraform's state points at {theirs}");
        Err(self.error(name, message).help(
            "this looks like another workspace's state; if the change is meant, \
             apply it with Terraform first",
        ))
    }
}
