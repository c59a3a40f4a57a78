//! What leaving a field out of the files asks for, and when trueup acts on it.
//!
//! A field whose schema says `omitted: default` asks for its default, or for no value, as it does
//! with the vendor's Terraform provider. A difference from that is always reported. It is written
//! only where [`Enforced`] says so, because the files of an imported object, or files that were
//! written for a release that ignored omissions, may leave out settings that matter.

mod enforced;
mod entries;
mod inheritance;
mod left;
mod meaning;
mod rotation;

pub use enforced::Enforced;
pub(crate) use inheritance::passed_on;
pub use inheritance::{ChildInheritance, Inheritance};
pub use left::{Inherited, Left, inherit};
pub use meaning::gives_omissions_a_meaning;
pub(crate) use meaning::is_vendors_pick;
pub(crate) use rotation::kept_by_rotation;
pub use rotation::survives_change;

use crate::collection::keep_live_part;
use crate::declared::effect_within;
use crate::diff::{Diff, FieldChange, SpelledOut, Stages, diff_spelled_out};
use crate::schema::{ChangeEffect, Field, Fields, Kind, ResourceSchema};
use crate::{Value, embedded, futile, path};
use meaning::{Position, default_of};

/// [`diff`](crate::diff), with omissions. Those that are enforced are among the changes, and the
/// others that differ are in [`Diff::left`].
///
/// `enforced` is what the state has on record. Lines that were deleted since `stages.prior` count
/// too. A child that has no block of its own, such as a default pool, `is_implicit`: it omits things
/// only inside the blocks that its parent writes for it.
pub fn diff(
    schema: &ResourceSchema,
    stages: Stages<'_>,
    enforced: &Enforced,
    is_implicit: bool,
) -> Diff {
    let enforced = enforced.after_edit(schema, stages.prior, stages.desired);
    let search = Search::new(schema, stages, &enforced).run(is_implicit);
    // What a switch brings into use has to be written along with it. An endpoint must not be
    // turned on without its allow list.
    match search.with_switches_turned_on() {
        Some(desired) => {
            let stages = Stages {
                desired: &desired,
                ..stages
            };
            Search::new(schema, stages, &enforced)
                .run(is_implicit)
                .into_diff()
        }
        None => search.into_diff(),
    }
}

/// The omitted fields that are not at their default. Those that are the vendor's pick for now are
/// among them, since deleting the line that makes them so must not undo what it picked.
pub(crate) fn baseline(
    schema: &ResourceSchema,
    stages: Stages<'_>,
    is_implicit: bool,
) -> Vec<Left> {
    let nothing = Enforced::default();
    let search = Search {
        includes_picks: true,
        ..Search::new(schema, stages, &nothing)
    };
    search.run(is_implicit).left
}

/// Finds the omissions of one object, and says what each stands for in this diff.
struct Search<'a> {
    schema: &'a ResourceSchema,
    stages: Stages<'a>,
    enforced: &'a Enforced,
    /// Whether to go on as if no `computed_if` path were set.
    includes_picks: bool,
    /// The switches that are off in the cloud, and for which fields were passed over.
    switches_off: Vec<String>,
    /// The desired value with defaults, and with the live values that stay. `None` if it needs none.
    spelled_out: Option<Value>,
    /// The omitted fields that have to lose their value, and what that does.
    clears: Vec<(String, ChangeEffect)>,
    left: Vec<Left>,
}

/// The block that a field is in.
#[derive(Clone, Copy)]
struct Block<'a> {
    path: &'a str,
    desired: Option<&'a Value>,
    live: Option<&'a Value>,
    effect: ChangeEffect,
}

impl<'a> Search<'a> {
    fn new(schema: &'a ResourceSchema, stages: Stages<'a>, enforced: &'a Enforced) -> Self {
        Self {
            schema,
            stages,
            enforced,
            includes_picks: false,
            switches_off: Vec::new(),
            spelled_out: None,
            clears: Vec::new(),
            left: Vec::new(),
        }
    }

    fn run(mut self, is_implicit: bool) -> Self {
        let (schema, desired) = (self.schema, self.stages.desired);
        let top = Block {
            path: "",
            desired: Some(desired),
            live: Some(self.stages.live),
            effect: ChangeEffect::InPlace,
        };
        for field in schema.fields.iter() {
            if !embedded::declares_children(schema, &field.name)
                && (!is_implicit || desired.at(&field.name).is_some())
            {
                self.field(field, top);
            }
        }
        self
    }

    /// The desired value with those switches that an omission turns on. `None` if there is none.
    fn with_switches_turned_on(&self) -> Option<Value> {
        let (spelled_out, on) = (self.spelled_out.as_ref()?, Value::Bool(true));
        let mut desired = None;
        for switch in (self.switches_off.iter()).filter(|it| spelled_out.at(it) == Some(&on)) {
            (desired.get_or_insert_with(|| self.stages.desired.clone()))
                .put(switch, Some(on.clone()));
        }
        desired
    }

    fn into_diff(self) -> Diff {
        let spelled_out = SpelledOut {
            desired: self.spelled_out.as_ref().unwrap_or(self.stages.desired),
            clears: &self.clears,
            releases_computed: gives_omissions_a_meaning(&self.schema.fields),
        };
        let diff = diff_spelled_out(self.schema, self.stages, spelled_out);
        Diff {
            left: self.left,
            ..diff
        }
    }

    fn field(&mut self, field: &Field, block: Block<'_>) {
        let desired = block.desired.and_then(|block| block.at(&field.name));
        let live = block.live.and_then(|block| block.at(&field.name));
        let effect = effect_within(field, block.effect);
        let position = match block.desired {
            Some(_) => Position::InWrittenBlock,
            None => Position::InOmittedBlock,
        };
        if futile::is_unused(field, self.stages) {
            return self.switches_off.extend(field.unused_unless.clone());
        }
        let is_omission = desired.is_none()
            && position.asks_for_default(field)
            && ((self.includes_picks && field.computed_unless.is_empty())
                || !is_vendors_pick(field, self.stages.desired, Some(self.stages.live)))
            // Such a field was not read, so nothing is known of it.
            && !(field.on_demand && live.is_none());
        let may_hold_some = matches!(desired, Some(Value::Object(_) | Value::List(_)));
        if effect <= ChangeEffect::CreateOnly || field.write_only || !(is_omission || may_hold_some)
        {
            return;
        }
        let path = path::child(block.path, &field.name);
        if self.stages.ignored.covers(&path) {
            return;
        }
        match (&field.kind, desired) {
            (Kind::Object(members), Some(desired)) if field.switch && live.is_none() => {
                self.spell_out(&path, entries::with_defaults(members, desired));
            }
            (Kind::Object(members), _) if desired.is_some() || !field.switch => {
                let inner = Block {
                    path: &path,
                    desired,
                    live,
                    effect,
                };
                self.members(members, inner);
            }
            (_, Some(desired)) => self.declared_list(field, path, effect, desired, live),
            (_, None) => self.omission(field, path, effect, position, live),
        }
    }

    fn members(&mut self, members: &Fields, block: Block<'_>) {
        members.iter().for_each(|member| self.field(member, block));
    }

    fn omission(
        &mut self,
        field: &Field,
        path: String,
        effect: ChangeEffect,
        position: Position,
        live: Option<&Value>,
    ) {
        let default = default_of(field).filter(|_| position == Position::InWrittenBlock);
        let prior = self.stages.prior.and_then(|prior| prior.at(&path));
        let parts = self.stages.ignored.parts_of(&path);
        let own = live.map(|live| meaning::own_part(field, live, prior, parts));
        let differs = !position.is_default(field, own.as_ref());
        let change = FieldChange {
            path,
            before: live.cloned(),
            after: default,
            effect: match field.one_way && differs {
                true => ChangeEffect::Replaces,
                false => effect,
            },
            implied: false,
        };
        if differs && !self.is_written(field, &change) {
            let in_cloud = own.map(|own| entries::with_zeros(field, own));
            let in_cloud = in_cloud.or_else(|| meaning::no_value(field));
            self.leave(change, in_cloud.unwrap_or_else(Value::empty_object));
        } else if let Some(default) = change.after {
            self.spell_out(&change.path, default);
        } else if differs {
            self.clears.push((change.path, change.effect));
        }
    }

    /// A list is written whole, so what its entries omit is one difference, of the list.
    fn declared_list(
        &mut self,
        field: &Field,
        path: String,
        effect: ChangeEffect,
        desired: &Value,
        live: Option<&Value>,
    ) {
        let Some(lists) = entries::complete(field, desired, live) else {
            return;
        };
        let compared = |list: &Value| {
            let mut list = list.clone();
            let parts = self.stages.ignored.parts_of(&path);
            parts.for_each(|steps| keep_live_part(&mut list, live, steps));
            list
        };
        let differs = lists.as_in_cloud != lists.with_defaults
            && compared(&lists.as_in_cloud) != compared(&lists.with_defaults);
        let change = FieldChange {
            path,
            before: live.cloned(),
            after: Some(lists.with_defaults),
            effect,
            implied: false,
        };
        if differs && !self.is_written(field, &change) {
            self.leave(change, lists.as_in_cloud);
        } else if let Some(list) = change.after.filter(|list| list != desired) {
            self.spell_out(&change.path, list);
        }
    }

    /// Only a pool is replaced for an omission: it has a successor, and holds no data.
    fn is_written(&self, field: &Field, change: &FieldChange) -> bool {
        let is_pool = self.schema.pool.is_some();
        self.enforced.covers(self.schema, &change.path)
            && (change.effect < ChangeEffect::Replaces || (is_pool && !field.fixed))
    }

    fn leave(&mut self, change: FieldChange, in_cloud: Value) {
        self.spell_out(&change.path, in_cloud.clone());
        self.left.push(Left {
            awaits_replacement: self.enforced.covers(self.schema, &change.path),
            change,
            in_cloud,
        });
    }

    fn spell_out(&mut self, path: &str, value: Value) {
        self.spelled_out
            .get_or_insert_with(|| self.stages.desired.clone())
            .put(path, Some(value));
    }
}
