//! What a row says in the manifest. [`Field`] documents each property in full.

use std::cell::Cell;

use serde_json::Value;
use trueup_contract::{
    ChangeEffect, Equality, Field, Fields, Identity, Kind, Omitted, OnRemoval, Presence, Setting,
};

use super::model::{Shape, literal};
use super::{Row, Table};

thread_local! {
    static DESCRIBING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `build` with rows keeping their schemas. Every other export builds its table anew in a
/// fresh instance, and should not pay for docs and samples.
pub(crate) fn describing<T>(build: impl FnOnce() -> T) -> T {
    let before = DESCRIBING.replace(true);
    let built = build();
    DESCRIBING.set(before);
    built
}

pub(super) fn new_field(name: &str, doc: &str) -> Option<Box<Field>> {
    DESCRIBING.get().then(|| {
        Box::new(Field {
            name: name.into(),
            doc: doc.into(),
            ..Field::default()
        })
    })
}

impl Row {
    /// Sets any property of the schema that has no method here.
    pub fn with(mut self, edit: impl FnOnce(&mut Field)) -> Self {
        if let Some(field) = &mut self.0.field {
            edit(field);
        }
        self
    }

    pub fn required(self) -> Self {
        self.with(|field| field.presence = Presence::Required)
    }

    /// Optional, and the vendor picks a value when it is unset.
    pub fn computed(self) -> Self {
        self.with(|field| field.presence = Presence::Computed)
    }

    /// The vendor's alone, with everything beneath it.
    pub fn output(mut self) -> Self {
        self.0.output = true;
        self
    }

    /// Changing it, or anything beneath it, rebuilds the nodes.
    pub fn rolls_nodes(self) -> Self {
        self.effect(ChangeEffect::RollsNodes)
    }

    pub fn replaces(self) -> Self {
        self.effect(ChangeEffect::Replaces)
    }

    /// Sent at creation and never compared.
    pub fn create_only(self) -> Self {
        self.effect(ChangeEffect::CreateOnly)
    }

    /// Kept in state and never sent.
    pub fn local(self) -> Self {
        self.effect(ChangeEffect::Local)
    }

    fn effect(mut self, effect: ChangeEffect) -> Self {
        self.0.effect = effect;
        self
    }

    /// Deleting it from the files clears it, and what is beneath it, in the cloud.
    pub fn clears(mut self) -> Self {
        self.0.removal = Some(OnRemoval::Clear);
        self
    }

    /// An exception within a block that [`clears`](Self::clears): it stays as it is.
    pub fn releases(mut self) -> Self {
        self.0.removal = Some(OnRemoval::Release);
        self
    }

    /// Leaving it out of the files asks for its [`default`](Self::default), or else for no value,
    /// so anything else in the cloud is a difference. A block that says this is to be off or empty.
    pub fn omitted_is_default(mut self) -> Self {
        self.0.omitted = Some(Omitted::Default);
        self
    }

    /// It can be set in place, and only a new object can be without it again. An omission then
    /// counts as one that replaces.
    pub fn one_way(self) -> Self {
        self.with(|field| field.one_way = true)
    }

    /// An exception to [`Table::omitted_is_default`]: while the files leave this row out, any live
    /// value will do. If it is a block, the rows in it still count when it is written.
    pub fn omitted_is_unmanaged(mut self) -> Self {
        self.0.omitted = Some(Omitted::Unmanaged);
        self
    }

    /// The vendor picks its value while any of these paths in the same resource is set to more than
    /// its zero. Leaving it out then asks for nothing, and deleting it clears nothing.
    pub fn computed_if(self, paths: &[&str]) -> Self {
        self.with(|field| field.computed_if = texts(paths))
    }

    /// The reverse: the vendor picks its value until the files set one of these paths.
    pub fn computed_unless(self, paths: &[&str]) -> Self {
        self.with(|field| field.computed_unless = texts(paths))
    }

    /// Some replies leave it out although it is set. It is then taken to be as it was last applied.
    pub fn unreported(self) -> Self {
        self.with(|field| field.unreported = true)
    }

    /// Stands in for the unset field at creation.
    pub fn default(self, value: impl Into<Value>) -> Self {
        self.with(|field| field.default = Some(value.into()))
    }

    /// What it means when a reply leaves the field out, and what clearing it leads to.
    pub fn absent(mut self, value: impl Into<Value>) -> Self {
        self.0.absent = Some(value.into());
        self
    }

    /// A value that means the same as leaving the field out of the files.
    pub fn unset_if(self, value: impl Into<Value>) -> Self {
        self.with(|field| field.unset.push(value.into()))
    }

    /// The provider setting that stands in when the files leave the field out.
    pub fn or_setting(self, name: &str) -> Self {
        self.with(|field| field.setting = Some(name.into()))
    }

    pub fn equality(self, equality: Equality) -> Self {
        self.with(|field| field.equality = equality)
    }

    /// For a list: order and repeats mean nothing.
    pub fn unordered(self) -> Self {
        self.with(|field| identify(field, Identity::Set))
    }

    /// For a list of objects: the members that make two elements the same element.
    pub fn keyed(self, members: &[&str]) -> Self {
        self.with(|field| identify(field, Identity::Keyed(texts(members))))
    }

    /// Expressions see this list as a set, as in the vendor's Terraform provider.
    pub fn set_typed(self) -> Self {
        self.with(|field| field.set_typed = true)
    }

    /// Keys or elements that the vendor adds. A final `*` matches any ending.
    pub fn vendor_entries(self, patterns: &[&str]) -> Self {
        self.with(|field| field.vendor_entries = texts(patterns))
    }

    /// Those vendor entries that the vendor does not put back, so that one which the files declared
    /// goes with its line.
    pub fn removable_entries(self, patterns: &[&str]) -> Self {
        self.with(|field| field.removable_entries = texts(patterns))
    }

    /// The other live strings that give at least what the declared one asks for.
    pub fn satisfied_by(self, declared: &str, live: &[&str]) -> Self {
        self.with(|field| drop(field.satisfied_by.insert(declared.into(), texts(live))))
    }

    /// It has no effect, and is not compared, while the boolean at this path is `false`.
    pub fn unused_unless(self, path: &str) -> Self {
        self.with(|field| field.unused_unless = Some(path.into()))
    }

    /// The warning to show when emptying it widens access.
    pub fn opens_access(self, warning: &str) -> Self {
        self.with(|field| field.opens_access = Some(warning.into()))
    }

    pub fn sensitive(self) -> Self {
        self.with(|field| field.sensitive = true)
    }

    /// Never returned by the vendor, so it is compared by a hash in state.
    pub fn write_only(self) -> Self {
        self.unread().with(|field| field.write_only = true)
    }

    /// Read only when [`ReadOptions::wants`](crate::ReadOptions::wants) it.
    pub fn on_demand(self) -> Self {
        self.with(|field| field.on_demand = true)
    }

    /// An output that has this value once the vendor has carried out the last write. Any other
    /// value is a change, which `translate` has to deliver.
    pub fn expecting(self, value: impl Into<Value>) -> Self {
        self.output()
            .with(|field| field.expected = Some(value.into()))
    }

    /// An output that any write may change.
    pub fn volatile(self) -> Self {
        self.output().with(|field| field.volatile = true)
    }

    /// Paths in the same resource that are unknown until a change to this field is applied.
    pub fn affects(self, paths: &[&str]) -> Self {
        self.with(|field| field.affects = texts(paths))
    }

    /// The same, for the objects that live in this one.
    pub fn affects_children(self, paths: &[&str]) -> Self {
        self.with(|field| field.affects_children = texts(paths))
    }

    /// The only strings accepted.
    pub fn one_of(self, values: &[&str]) -> Self {
        self.with(|field| field.allowed = values.iter().map(|&value| value.into()).collect())
    }

    pub fn at_least(self, minimum: i64) -> Self {
        self.with(|field| field.minimum = Some(minimum))
    }

    pub fn between(self, minimum: i64, maximum: i64) -> Self {
        self.at_least(minimum)
            .with(|field| field.maximum = Some(maximum))
    }

    /// For repeated blocks or a list: the most that the files may have.
    pub fn max_items(self, count: u32) -> Self {
        self.with(|field| field.max_items = Some(count))
    }

    /// Fields of the same block that cannot be set together with this one.
    pub fn conflicts(self, names: &[&str]) -> Self {
        self.with(|field| field.conflicts = texts(names))
    }

    /// Older spellings of the name.
    pub fn aliases(self, names: &[&str]) -> Self {
        self.with(|field| field.aliases = texts(names))
    }

    /// Two valid values for the conformance kit, the second a legal change from the first.
    pub fn samples<V: Into<Value>>(self, first: V, second: V) -> Self {
        self.with(|field| field.samples = vec![first.into(), second.into()])
    }

    /// The same, as JSON text.
    pub fn json_samples(self, first: &str, second: &str) -> Self {
        self.with(|field| field.samples = vec![literal(first), literal(second)])
    }

    /// The other fields that the samples are only valid with: a JSON object, keyed by path.
    pub fn sample_context(self, json: &str) -> Self {
        self.with(|field| {
            if let Value::Object(context) = literal(json) {
                field.sample_context = context;
            }
        })
    }

    /// For a block: names that the vendor's Terraform provider takes and this adapter does not.
    pub fn unsupported(mut self, names: &'static [&'static str]) -> Self {
        self.0.unsupported = names;
        self
    }

    /// An argument of the `provider` block, with its environment variables. Only for use within
    /// [`Adapter::provider`](crate::Adapter::provider).
    pub fn into_setting(self, env: &[&str]) -> Setting {
        Setting {
            field: field(self, Inherited::default()),
            env: texts(env),
            ..Setting::default()
        }
    }
}

fn identify(field: &mut Field, by: Identity) {
    if let Kind::List { identity, .. } = &mut field.kind {
        *identity = by;
    }
}

fn texts(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.into()).collect()
}

/// What a block's properties mean for the fields in it.
#[derive(Clone, Copy, Default)]
struct Inherited {
    output: bool,
    in_list: bool,
    effect: ChangeEffect,
    removal: OnRemoval,
    /// The table's choice, for the rows that make none.
    omitted: Omitted,
}

impl Table {
    pub(crate) fn into_fields(self) -> Fields {
        let top = Inherited {
            omitted: self.omitted,
            ..Inherited::default()
        };
        fields(self.rows, self.unsupported, top)
    }
}

fn fields(rows: Vec<Row>, unsupported: &[&str], outer: Inherited) -> Fields {
    Fields {
        fields: rows.into_iter().map(|row| field(row, outer)).collect(),
        unsupported: texts(unsupported),
    }
}

fn field(Row(spec): Row, outer: Inherited) -> Field {
    let own = Inherited {
        output: outer.output || spec.output,
        in_list: outer.in_list || matches!(spec.shape, Shape::Objects(_)),
        effect: match spec.effect {
            ChangeEffect::InPlace => outer.effect,
            stated => stated,
        },
        removal: spec.removal.unwrap_or(outer.removal),
        omitted: outer.omitted,
    };
    let mut field = *spec.field.expect("schemas are only built within describe");
    field.absent = spec.absent;
    field.switch = spec.switch.is_some();
    // Rows may be reused within a list or as outputs, where they do not change by themselves.
    if own.output || outer.in_list {
        field.affects.clear();
        field.affects_children.clear();
        field.samples.clear();
        field.sample_context.clear();
    }
    if own.output {
        field.presence = Presence::Output;
        field.default = None;
        field.computed_if.clear();
        field.unused_unless = None;
        field.computed_unless.clear();
    } else {
        field.effect = own.effect;
        if matches!(own.effect, ChangeEffect::InPlace | ChangeEffect::RollsNodes) {
            field.on_removal = own.removal;
        }
        if field.can_be_omitted() {
            field.omitted = spec.omitted.unwrap_or(outer.omitted);
        }
    }
    match (spec.shape, &mut field.kind) {
        (Shape::Block(rows), kind) => *kind = Kind::Object(fields(rows, spec.unsupported, own)),
        (Shape::Objects(rows), Kind::List { of, .. }) => {
            **of = Kind::Object(fields(rows, spec.unsupported, own));
        }
        _ => {}
    }
    field
}
