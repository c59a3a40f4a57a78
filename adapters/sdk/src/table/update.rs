//! From field changes to the calls that deliver them.

use serde_json::Value;
use trueup_contract::ChangeEffect;

use super::create::{cleared, encode, open_block};
use super::model::{Casing, Mapping, Purpose, Shape, Spec};
use super::{Row, Table, Target, Via};
use crate::json::{empty_object, join, within};
use crate::{Call, Effect, FieldChange, Json, Request, Result, Update};

impl Table {
    /// The calls that make an update, in order. A change to a field that names no call is left
    /// unclaimed, which fails the plan unless the adapter adds a call of its own.
    pub fn update(&self, update: &Update, target: &Target) -> Result<Vec<Call>> {
        let mut batches = Vec::new();
        gather(&self.rows, "", None, false, &update.changes, &mut batches);
        batches.sort_by_key(|batch| batch.via.order);
        (batches.iter().map(|batch| self.call(batch, update, target))).collect()
    }

    fn call(&self, batch: &Batch, update: &Update, target: &Target) -> Result<Call> {
        let via = batch.via;
        let mut writer = Writer {
            batch,
            update,
            casing: self.casing,
            body: empty_object(),
        };
        for (from, to) in via.carried {
            let part = update.live.raw.at(from);
            if !part.is_null() {
                writer.body.put(to, part.clone());
            }
        }
        writer.rows(&self.rows, &Scope::default());
        let mut body = Value::Null;
        body.put(via.envelope, writer.body);

        let path = [&target.path, via.suffix].concat();
        let mut call = Call {
            request: Request::new(target.service, via.method, path).body(body),
            delivers: batch.delivers.clone(),
            lock: target.lock.clone(),
            effect: match batch.rolls_nodes {
                true => Effect::RollsNodes,
                false => Effect::InPlace,
            },
            repeatable: via.repeatable,
        };
        if let Some(finish) = via.finish {
            finish(update, &mut call)?;
        }
        Ok(call)
    }

    pub(crate) fn without_call(&self) -> Vec<String> {
        fn walk(rows: &[Row], path: &str, found: &mut Vec<String>) {
            for Row(spec) in rows {
                if is_updatable(spec) && spec.via.is_none() {
                    match &spec.shape {
                        Shape::Block(rows) => walk(rows, &join(path, spec.name), found),
                        _ => found.push(join(path, spec.name)),
                    }
                }
            }
        }
        let mut found = Vec::new();
        walk(&self.rows, "", &mut found);
        found
    }
}

fn is_updatable(spec: &Spec) -> bool {
    matches!(
        spec.effect,
        ChangeEffect::InPlace | ChangeEffect::RollsNodes
    ) && !spec.output
        && spec.mapping != Mapping::ByHand
}

/// The changes that share one request.
struct Batch {
    via: &'static Via,
    /// The path of the row that names the call.
    owner: String,
    edits: Vec<FieldChange>,
    delivers: Vec<String>,
    rolls_nodes: bool,
}

/// Sorts the changes into batches, in the table's order. A change to a block that only groups its
/// fields is a change to each of them.
fn gather(
    rows: &[Row],
    path: &str,
    outer: Option<(&'static Via, &str)>,
    rolls_nodes: bool,
    changes: &[FieldChange],
    batches: &mut Vec<Batch>,
) {
    for Row(spec) in rows.iter().filter(|Row(spec)| is_updatable(spec)) {
        let path = join(path, spec.name);
        let overlaps = |one: &&FieldChange| within(&path, &one.path) || within(&one.path, &path);
        let Some(change) = changes.iter().find(overlaps) else {
            continue;
        };
        let call = spec.via.map(|via| (via, path.as_str())).or(outer);
        let rolls_nodes = rolls_nodes || spec.effect == ChangeEffect::RollsNodes;
        let is_whole_switch = spec.switch.is_some() && within(&path, &change.path);
        if let (Shape::Block(rows), false) = (&spec.shape, is_whole_switch) {
            gather(rows, &path, call, rolls_nodes, changes, batches);
            continue;
        }
        let (Some((via, owner)), Some(rest)) = (call, path.get(change.path.len()..)) else {
            continue;
        };
        let value = change.value.as_ref().map(|value| value.at(rest).clone());
        if value.as_ref().is_some_and(Value::is_null) && !rest.is_empty() {
            continue;
        }
        let batch = batch_for(via, owner, batches);
        batch.rolls_nodes |= rolls_nodes;
        if !batch.delivers.contains(&change.path) {
            batch.delivers.push(change.path.clone());
        }
        batch.edits.push(FieldChange { path, value });
    }
}

fn batch_for<'a>(via: &'static Via, owner: &str, batches: &'a mut Vec<Batch>) -> &'a mut Batch {
    let is_it = |one: &Batch| one.via.name == via.name && (!via.separately || one.owner == owner);
    let index = batches.iter().position(is_it).unwrap_or_else(|| {
        batches.push(Batch {
            via,
            owner: owner.to_owned(),
            edits: Vec::new(),
            delivers: Vec::new(),
            rolls_nodes: false,
        });
        batches.len() - 1
    });
    &mut batches[index]
}

/// Where the writer is in the table.
#[derive(Default)]
struct Scope {
    path: String,
    read_at: String,
    sent_at: String,
    /// Whether the fields here go by the batch's call.
    is_ours: bool,
    /// Within a block that is replaced whole.
    in_whole: bool,
    /// Within a switch, all of whose fields are sent.
    in_switch: bool,
}

struct Writer<'a> {
    batch: &'a Batch,
    update: &'a Update,
    casing: Casing,
    body: Value,
}

impl Writer<'_> {
    fn rows(&mut self, rows: &[Row], outer: &Scope) {
        for Row(spec) in rows.iter().filter(|Row(spec)| spec.is_sent()) {
            let path = join(&outer.path, spec.name);
            let is_ours = spec.via.map_or(outer.is_ours, |via| {
                via.name == self.batch.via.name && (!via.separately || self.batch.owner == path)
            });
            let is_edited = (self.batch.edits.iter()).any(|edit| within(&edit.path, &path));
            if !(is_edited || is_ours && (spec.always || outer.in_switch)) {
                continue;
            }
            let scope = Scope {
                path,
                read_at: join(&outer.read_at, spec.place(Purpose::Read, self.casing)),
                sent_at: join(&outer.sent_at, spec.place(Purpose::Update, self.casing)),
                is_ours,
                in_whole: outer.in_whole,
                in_switch: outer.in_switch,
            };
            self.row(spec, scope);
        }
    }

    fn row(&mut self, spec: &Spec, mut scope: Scope) {
        let edit = self.batch.edits.iter().find(|one| one.path == scope.path);
        let value = match edit {
            Some(edit) => edit.value.as_ref(),
            None => Some(self.update.planned.at(&scope.path)).filter(|value| !value.is_null()),
        };
        let is_switch = spec.switch.is_some() && scope.is_ours;
        match (&spec.shape, value) {
            (Shape::Block(rows), _) if value.is_some() || !(is_switch || scope.in_switch) => {
                if spec.whole && scope.is_ours {
                    self.carry(rows, &scope);
                    scope.in_whole = true;
                }
                if is_switch || spec.whole && scope.is_ours {
                    open_block(spec, &mut self.body, &scope.sent_at);
                }
                scope.in_switch |= is_switch;
                self.rows(rows, &scope);
            }
            (_, Some(value)) => {
                let encoded = encode(spec, value, Purpose::Update, self.casing);
                self.write(&scope.sent_at, encoded);
            }
            (_, None) => {
                if spec.cleared_as.is_some() && edit.is_some() {
                    // Written as it stands, since it may be `null`.
                    self.body.put(&scope.sent_at, cleared(spec));
                } else if spec.always || !(scope.in_whole || scope.in_switch) {
                    self.write(&scope.sent_at, cleared(spec));
                } else {
                    self.body.pull(&scope.sent_at);
                }
            }
        }
    }

    fn write(&mut self, at: &str, encoded: Value) {
        match encoded {
            Value::Null => drop(self.body.pull(at)),
            encoded => self.body.put(at, encoded),
        }
    }

    /// Starts a block from the live one, less its outputs.
    fn carry(&mut self, rows: &[Row], scope: &Scope) {
        let mut live = self.update.live.raw.at(&scope.read_at).clone();
        drop_outputs(rows, "", self.casing, &mut live);
        self.write(&scope.sent_at, live);
    }
}

fn drop_outputs(rows: &[Row], at: &str, casing: Casing, live: &mut Value) {
    for Row(spec) in rows.iter().filter(|Row(spec)| spec.is_mapped()) {
        let at = join(at, spec.place(Purpose::Read, casing));
        match &spec.shape {
            _ if spec.output => drop(live.pull(&at)),
            Shape::Block(rows) => drop_outputs(rows, &at, casing, live),
            _ => {}
        }
    }
}
