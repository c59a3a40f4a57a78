//! What Terraform's next apply will do to an object of its own. It is shown and held to the guards.
//! It has no calls and no approval, so nothing here can be sent.

use std::rc::Rc;
use std::sync::Arc;

use crate::decide::Existing;
use crate::desired::creation_value;
use crate::guards::Harm;
use crate::plan::{Action, Disruption, ObjectPlan, Shown, Strategy};
use crate::schema::{ChangeEffect, Field, Guard, Kind, Presence};
use crate::{
    Desired, Diagnostic, FieldChange, Guards, ObjectAddr, Observed, ResourceType, Value, declared,
    embedded, exposed, holds, overlaps, pool, secrecy, show,
};

/// One object's part of a [`Forecast`](crate::plan::Forecast).
pub struct Prospect {
    pub address: ObjectAddr,
    pub kind: Rc<ResourceType>,
    pub action: Action,
    pub reason: Option<String>,
    pub desired: Option<Desired>,
    /// `None` if it is new, or could not be read.
    pub live: Option<Observed>,
    pub changes: Vec<FieldChange>,
    /// The paths that Terraform's state marks as sensitive.
    pub sensitive: Vec<String>,
    pub moved_from: Option<ObjectAddr>,
    /// The id that an `import` block gives.
    pub import: Option<String>,
    /// An unfinished replacement of Terraform's left it.
    pub is_deposed: bool,
    /// The pools in it that have no prospect of their own, each with its number of nodes.
    pub takes_along: Vec<(String, u64)>,
    /// It may remove more nodes than were counted.
    pub is_uncounted: bool,
    pub warnings: Vec<String>,
}

/// The differences that Terraform acts on and a repair does not: those that need a new object, and
/// omitted settings and unknown values that roll nodes or may remove some.
pub fn changes_beyond_repair(desired: &Desired, existing: &Existing) -> Vec<FieldChange> {
    let diff = desired.diff(None, &existing.live.value);
    let declared = diff.changes.into_iter().filter_map(|mut change| {
        // A repair leaves a known value alone only when the schema or the adapter needs a new object.
        let is_left_alone = existing.left_alone.contains(&change.path);
        if is_left_alone && is_known(&change) {
            change.effect = ChangeEffect::Replaces;
        }
        // A value that follows from an edit elsewhere is new to the repair.
        let is_repaired = !is_left_alone
            && (existing.diff.changes.iter())
                .any(|it| it.path == change.path && it.after == change.after);
        let disrupts =
            change.effect == ChangeEffect::RollsNodes || may_shrink(&desired.kind, &change);
        ((disrupts && !is_repaired) || change.effect == ChangeEffect::Replaces).then_some(change)
    });
    let omitted = diff.left.into_iter().map(|left| left.change);
    let omitted = omitted.filter(|change| change.effect >= ChangeEffect::RollsNodes);
    let recorded = existing.claim.terraform.as_deref();
    let creation_only = recorded.map(|it| creation_only_changes(desired, it));
    (declared
        .chain(omitted)
        .chain(creation_only.into_iter().flatten()))
    .collect()
}

fn may_shrink(kind: &ResourceType, change: &FieldChange) -> bool {
    let [before, after] = [&change.before, &change.after].map(|it| it.as_ref()?.as_i64());
    let grows = before
        .zip(after)
        .is_some_and(|(before, after)| after >= before);
    let mut paths = kind.schema.pool.iter().flat_map(pool::size_paths);
    !grows && paths.any(|path| overlaps(path, &change.path))
}

pub fn is_known(change: &FieldChange) -> bool {
    change.after.as_ref().is_none_or(Value::is_known)
}

/// trueup ignores an edit to a field that only counts at creation. A provider makes a new object.
fn creation_only_changes(desired: &Desired, recorded: &Value) -> Vec<FieldChange> {
    // An implicit child's fields are its parent's, which answers for them.
    if desired.inline.is_some_and(|it| it.position.is_none()) {
        return Vec::new();
    }
    let (schema, written) = (&desired.kind.schema, &desired.written);
    let leaves = |value| {
        let all = declared::leaves(&schema.fields, value).into_iter();
        all.filter(|leaf| {
            leaf.field.effect == ChangeEffect::CreateOnly
                && !leaf.field.sensitive
                && !desired.ignored.covers(&leaf.path)
        })
    };
    let is_optional = |field: &Field| field.presence == Presence::Optional;
    let edited = leaves(written).filter(|leaf| {
        let before = recorded.at(&leaf.path);
        // Text that the state has as unset is left out of `recorded`.
        let is_recorded =
            before.is_some() || (is_optional(leaf.field) && leaf.field.kind == Kind::String);
        leaf.value.is_known() && is_recorded && !holds(leaf.field, leaf.value, before)
    });
    // A provider keeps the name that it made from a prefix.
    let prefix = schema
        .naming
        .as_ref()
        .and_then(|it| it.prefix_field.as_ref());
    let deleted = leaves(recorded).filter(|leaf| {
        let lacks_block = |(dot, _)| {
            written
                .at(&leaf.path[..dot])
                .is_none_or(|it| *it == Value::Unknown)
        };
        is_optional(leaf.field)
            && !leaf.value.is_zero()
            && prefix != Some(&leaf.path)
            && written.at(&leaf.path).is_none()
            && !leaf.path.match_indices('.').any(lacks_block)
    });
    let changes = edited.chain(deleted).map(|leaf| FieldChange {
        before: recorded.at(&leaf.path).cloned(),
        after: written.at(&leaf.path).cloned(),
        path: leaf.path,
        effect: ChangeEffect::Replaces,
        implied: false,
    });
    changes.collect()
}

/// The field whose blocks are not, one for one, the children in Terraform's state. A provider
/// cannot add, remove or reorder those without making their parent again. With no block at all, it
/// leaves them be.
pub fn rearranged_children<'d>(desired: &'d Desired, recorded: &Value) -> Option<&'d str> {
    let differs = |embedded: &crate::schema::Embedded| {
        let blocks = desired.written.at(&embedded.field)?.as_list()?;
        let held = recorded.at(&embedded.field)?.as_list()?;
        let naming = desired
            .kind
            .child_schema(&embedded.child_type)?
            .naming
            .as_ref()?;
        let is_renamed = |(block, held): (&Value, &Value)| {
            let name = block.at(&naming.field).filter(|name| name.is_known());
            name.is_some() && name != held.at(&naming.field)
        };
        Some(
            !blocks.is_empty()
                && (blocks.len() != held.len() || blocks.iter().zip(held).any(is_renamed)),
        )
    };
    let mut all = desired.kind.schema.embedded.iter();
    let found = all.find(|it| !desired.ignored.covers(&it.field) && differs(it) == Some(true));
    found.map(|it| it.field.as_str())
}

impl Prospect {
    pub fn new(address: ObjectAddr, kind: Rc<ResourceType>, action: Action) -> Self {
        Self {
            address,
            kind,
            action,
            reason: None,
            desired: None,
            live: None,
            changes: Vec::new(),
            sensitive: Vec::new(),
            moved_from: None,
            import: None,
            is_deposed: false,
            takes_along: Vec::new(),
            is_uncounted: false,
            warnings: Vec::new(),
        }
    }

    pub fn declared(desired: &Desired, action: Action) -> Self {
        Self {
            desired: Some(desired.clone()),
            ..Self::new(desired.address.clone(), desired.kind.clone(), action)
        }
    }

    /// Whether the object that is there now will be gone.
    pub fn goes(&self) -> bool {
        matches!(self.action, Action::Delete | Action::Replace(_))
    }

    fn rolls(&self) -> bool {
        let rolls = |it: &FieldChange| it.effect >= ChangeEffect::RollsNodes;
        self.action == Action::Update && self.changes.iter().any(rolls)
    }

    fn may_shrink(&self) -> bool {
        self.action == Action::Update && self.changes.iter().any(|it| may_shrink(&self.kind, it))
    }

    /// Takes in what the object's own fields say about deleting it. `recorded` is Terraform's value.
    pub fn heed_protection(&mut self, recorded: &Value) {
        let is_set = |value: &Value, field: &str, when: &serde_json::Value| {
            value.at(field).is_some_and(|it| it.to_json() == *when)
        };
        for guard in &self.kind.schema.guards {
            match guard {
                Guard::Abandon { field, when }
                    if self.action == Action::Delete && is_set(recorded, field, when) =>
                {
                    self.action = Action::Forget;
                    self.reason = Some(format!("it has {field} = {when}"));
                }
                Guard::RefuseDelete { field, when } if is_set(recorded, field, when) => {
                    self.warnings.push(format!(
                        "Terraform's state has {field} = {when}, so its apply will fail here, \
                         perhaps after it has deleted what depends on this"
                    ));
                }
                _ => {}
            }
        }
    }

    /// The paths to mask in a child. A mark on the blocks that declare children cannot be traced
    /// to one child's field, so it covers them all.
    pub fn sensitive_in_child(&self, child: &ResourceType) -> Vec<String> {
        let mut blocks = embedded::child_blocks(&self.kind.schema);
        let has_secrets = blocks.any(|it| secrecy::reveals(&self.sensitive, &it.name));
        let fields = child.schema.fields.iter().filter(|_| has_secrets);
        fields.map(|it| it.name.clone()).collect()
    }

    fn disruption(&self) -> Disruption {
        let pool = self.kind.schema.pool.as_ref().zip(self.live.as_ref());
        let nodes = pool.map_or(0, |(shape, live)| pool::node_total(shape, &live.value));
        let along: u64 = self.takes_along.iter().map(|(_, nodes)| nodes).sum();
        let creates_first = self.action == Action::Replace(Strategy::CreateFirst);
        Disruption {
            pools_replaced: u64::from(pool.is_some() && matches!(self.action, Action::Replace(_))),
            nodes_rolled: nodes * u64::from(self.rolls()),
            nodes_removed: (nodes + along) * u64::from(self.goes()),
            extra_nodes: nodes * u64::from(creates_first),
            removes_uncounted: (self.is_uncounted && self.goes()) || self.may_shrink(),
        }
    }

    /// What the guards have against it.
    pub fn objections(&self, guards: &Guards) -> Vec<Diagnostic> {
        let harm = Harm {
            deletes: self.action == Action::Delete,
            replaces: matches!(self.action, Action::Replace(_)),
            takes_pools: self.goes() && has_nodes(&self.kind),
            rolls_nodes: self.rolls(),
            removes_nodes: self.may_shrink(),
        };
        let line = self.desired.as_ref().and_then(|desired| {
            (desired.origin)(self.changes.first().map_or("", |change| &change.path))
        });
        let objections = guards.objections("Terraform's apply", harm).into_iter();
        let problems = objections.map(|objection| {
            Diagnostic::error(format!("{}: {}", self.address, objection.why))
                .at(line.clone())
                .help(objection.help)
        });
        problems.collect()
    }

    pub fn row(&self) -> ObjectPlan {
        let (kind, schema) = (&self.kind, &self.kind.schema);
        let mut row = ObjectPlan::new(&self.address, &kind.name, &kind.provider, self.action);
        row.reason.clone_from(&self.reason);
        row.moved_from.clone_from(&self.moved_from);
        row.import.clone_from(&self.import);
        row.warnings.clone_from(&self.warnings);
        row.leftover = self.is_deposed;
        row.disruption = self.disruption();
        row.takes_along = self.takes_along.iter().map(|(id, _)| id.clone()).collect();
        row.sensitive.clone_from(&self.sensitive);
        (row.sensitive).extend(self.desired.iter().flat_map(|it| it.sensitive.clone()));
        if let Some(live) = &self.live {
            (row.sensitive).extend(secrecy::sensitive_paths(&schema.fields, &live.value));
            let before = secrecy::masked_reading(schema, &live.value, &row.sensitive);
            (row.id, row.before) = (Some(live.id.clone()), Some(Shown(before)));
        }
        if let Some(desired) = &self.desired {
            self.show_outcome(&mut row, desired);
        }
        row
    }

    fn show_outcome(&self, row: &mut ObjectPlan, desired: &Desired) {
        let schema = &self.kind.schema;
        let show = |it: &FieldChange| show::change(desired, &desired.value, &row.sensitive, it);
        let value = creation_value(desired, |_| Value::Unknown);
        row.changes = match self.action {
            Action::Create => {
                let leaves = declared::leaves(&schema.fields, &value).into_iter();
                let created = leaves.map(|leaf| FieldChange {
                    path: leaf.path,
                    before: None,
                    after: Some(leaf.value.clone()),
                    effect: leaf.effect,
                    implied: false,
                });
                created.map(|change| show(&change)).collect()
            }
            _ => self.changes.iter().map(show).collect(),
        };
        let after = match &self.live {
            Some(live) if matches!(self.action, Action::Update | Action::NoOp) => {
                let mut after = (*live.value).clone();
                (self.changes.iter()).for_each(|it| after.put(&it.path, it.after.clone()));
                secrecy::masked_reading(schema, &Arc::new(after), &row.sensitive)
            }
            _ => secrecy::masked(
                &Arc::new(exposed::upcoming(&schema.fields, &value)),
                &row.sensitive,
            ),
        };
        row.after = Some(Shown(after));
    }
}

fn has_nodes(kind: &ResourceType) -> bool {
    kind.schema.pool.is_some() || kind.hosts_pools
}

/// What the guards have against an object of Terraform's whose block cannot be evaluated, and which
/// may therefore be deleted or replaced.
pub fn objections_in_doubt(kind: &ResourceType, guards: &Guards) -> Vec<crate::Objection> {
    let harm = Harm {
        deletes: true,
        replaces: true,
        takes_pools: has_nodes(kind),
        ..Harm::default()
    };
    guards.objections("Terraform's apply perhaps", harm)
}
