//! What the engine has said each block is, and what references to it therefore give.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use trueup_core::schema::Fields;
use trueup_core::{Diagnostic, Diagnostics, InstanceAddr, InstanceKey, Location};
use trueup_lang::{Name, Step, Type, Value, stand_in};

use super::expansion::Keys;
use super::frame::{Frame, FrameId};
use super::names::{Slot, step_name};
use super::shape::Shape;
use super::{BuiltIn, Evaluator, Failure, Outcome, stored};
use crate::Block;
use crate::tree::BlockId;

/// An instance as Terraform's state has it.
#[derive(Clone, Debug)]
pub struct ForeignInstance {
    pub address: InstanceAddr,
    pub attributes: serde_json::Value,
    /// Top-level names.
    pub sensitive: Vec<String>,
    pub is_tainted: bool,
}

#[derive(Clone, Default)]
enum Standing {
    /// More instances may be published.
    #[default]
    Open,
    /// Whatever is not published by now is unknown.
    Closed,
    Foreign,
    /// A trial makes up whatever is not published.
    Skipped,
    Unsupported(Rc<Diagnostic>),
}

#[derive(Default)]
struct Record {
    standing: Standing,
    shape: Option<Rc<Shape>>,
    instances: HashMap<FrameId, BTreeMap<Option<InstanceKey>, Value>>,
    /// A `terraform_data` as Terraform's state has it, which its triggers are compared with.
    stored: BTreeMap<InstanceAddr, ForeignInstance>,
    /// Whether a remembered value rests on this record for good.
    relied_on: bool,
}

#[derive(Default)]
pub(super) struct Published {
    records: RefCell<HashMap<BlockId, Record>>,
    has_foreign: Cell<bool>,
}

impl Published {
    pub(super) fn has_foreign(&self) -> bool {
        self.has_foreign.get()
    }

    fn with<T>(&self, block: BlockId, act: impl FnOnce(&mut Record) -> T) -> T {
        act(self.records.borrow_mut().entry(block).or_default())
    }
}

impl Evaluator<'_> {
    /// Makes an instance's value visible to expressions, and runs its postconditions.
    /// `sensitive` lists dotted paths to mark besides those that the schema does.
    pub fn publish(
        &self,
        instance: &InstanceAddr,
        fields: &Fields,
        value: &trueup_core::Value,
        sensitive: &[String],
    ) -> Result<(), Diagnostics> {
        let block = self.block_of(instance)?;
        if !block.referenced {
            return Ok(());
        }
        let shape = self.shape_of(block, || {
            let mut shape = Shape::of_resource(fields, &self.config.mentions);
            if self.config.is_trial() {
                shape.leave_unsupported_unset();
            }
            shape
        });
        self.publish_value(block, instance, shape.value(value, sensitive))
    }

    pub(super) fn shape_of(&self, block: &Block, make: impl FnOnce() -> Shape) -> Rc<Shape> {
        self.published.with(block.id, |record| {
            record.shape.get_or_insert_with(|| Rc::new(make())).clone()
        })
    }

    pub(super) fn publish_value(
        &self,
        block: &Block,
        instance: &InstanceAddr,
        value: Value,
    ) -> Result<(), Diagnostics> {
        let frame = self.frame_of(instance)?;
        self.revise(block.id, |record| {
            record
                .instances
                .entry(frame.id)
                .or_default()
                .insert(instance.key.clone(), value.clone());
        });
        let conditions = &self.config.tree.resource(block.id).lifecycle.postconditions;
        if conditions.is_empty() {
            return Ok(());
        }
        let context = self
            .instance_context(block, instance)?
            .binding("self", value);
        Ok(context.check(conditions, || {
            format!("a postcondition of {instance} failed")
        })?)
    }

    /// For a block that failed or was not looked at: its unpublished instances are unknown.
    pub fn publish_unknown(&self, block: &Block) {
        self.revise(block.id, |record| record.standing = Standing::Closed);
    }

    /// For a block that stays Terraform's. What the state lacks is unknown.
    pub fn publish_foreign(&self, block: &Block, instances: Vec<ForeignInstance>) {
        let has_foreign = &self.published.has_foreign;
        has_foreign.set(has_foreign.get() || !instances.is_empty());
        self.revise(block.id, |record| {
            record.standing = Standing::Foreign;
            if BuiltIn::of(block) == Some(BuiltIn::TerraformData) {
                let by_address = instances.iter().map(|it| (it.address.clone(), it.clone()));
                record.stored = by_address.collect();
            }
            for instance in instances.into_iter().filter(|_| block.referenced) {
                let Some(frame) = self.frames.at(&self.config.tree, &instance.address.module)
                else {
                    continue;
                };
                let attributes = stored::attributes(&instance);
                record
                    .instances
                    .entry(frame.id)
                    .or_default()
                    .insert(instance.address.key, attributes);
            }
        });
    }

    pub(super) fn stored_data(&self, block: &Block, at: &InstanceAddr) -> Option<ForeignInstance> {
        (self.published).with(block.id, |record| record.stored.get(at).cloned())
    }

    /// For a block that a trial skips, whose unpublished instances get stand-ins.
    pub fn publish_stand_ins(&self, block: &Block) {
        self.revise(block.id, |record| record.standing = Standing::Skipped);
    }

    pub(super) fn republish_foreign(&self, block: &Block, instance: &InstanceAddr, value: Value) {
        if let Ok(frame) = self.frame_of(instance) {
            self.revise(block.id, |record| {
                let instances = record.instances.entry(frame.id).or_default();
                instances.insert(instance.key.clone(), value);
            });
        }
    }

    /// For a block with no adapter. `problem` is raised wherever one of its instances is read.
    pub fn publish_unsupported(&self, block: &Block, problem: Diagnostic) {
        self.revise(block.id, |record| {
            record.standing = Standing::Unsupported(Rc::new(problem))
        });
    }

    fn revise(&self, block: BlockId, change: impl FnOnce(&mut Record)) {
        self.clock.note_publication();
        self.published.with(block, |record| {
            change(record);
            if std::mem::take(&mut record.relied_on) {
                self.values.clear();
                self.keys.clear();
            }
        });
    }

    /// A block's value after as many of `steps` as had to be followed here, and their number.
    pub(super) fn block(
        &self,
        frame: &Rc<Frame>,
        block: BlockId,
        steps: &[Step],
        here: impl Fn() -> Location,
    ) -> Outcome<(Value, usize)> {
        let (standing, shape) = self.published.with(block, |record| {
            (record.standing.clone(), record.shape.clone())
        });
        let keyed = usize::from(self.config.tree.resource(block).repetition.is_keyed());
        let within = steps.get(keyed..).unwrap_or_default();
        if let Some(name) = shape.and_then(|shape| shape.unsupported_on(within)) {
            if self.config.is_trial() && steps.len() > keyed {
                let seed = self.config.tree.address(block).to_string();
                let read = within.iter().filter_map(step_name).next_back();
                return Ok((
                    stand_in::guess(read.unwrap_or_default(), &seed),
                    steps.len(),
                ));
            }
            let message = format!(
                "`{name}` of {} is needed here, and is not supported",
                self.config.tree.address(block)
            );
            return Err(Failure::unsupported(Diagnostic::error(message).at(here())));
        }
        let all = self.remember(frame, Slot::Block(block.position), || {
            self.instances(frame, block, &standing)
        })?;
        if matches!(standing, Standing::Foreign) {
            let instance = steps
                .iter()
                .take(keyed)
                .try_fold(all.clone(), |all, key| all.step(key).ok());
            let attributes = instance.as_ref().and_then(Value::as_fields);
            if attributes
                .zip(within.first().and_then(step_name))
                .is_some_and(|(known, name)| !known.contains_key(name))
            {
                return Ok((Value::unknown(Type::Any), keyed + 1));
            }
        }
        Ok((all, 0))
    }

    fn skipped_instances(&self, frame: &Rc<Frame>, block: BlockId) -> Outcome<Value> {
        let published = self.published.with(block, |record| {
            record.relied_on = true;
            record.instances.get(&frame.id).cloned().unwrap_or_default()
        });
        let Ok(keys) = self.block_keys(frame, block) else {
            return Ok(Value::tuple([self.stand_in(frame, block, None)]));
        };
        keys.gather(|key| match published.get(&key) {
            Some(value) => Ok(value.clone()),
            None => Ok(self.stand_in(frame, block, key)),
        })
    }

    fn instances(&self, frame: &Rc<Frame>, block: BlockId, standing: &Standing) -> Outcome<Value> {
        if matches!(standing, Standing::Skipped) {
            return self.skipped_instances(frame, block);
        }
        // An error in `count` or `for_each` is reported for the block itself, not for its readers.
        let keys = self
            .block_keys(frame, block)
            .unwrap_or_else(|_| Rc::new(Keys::Unknown("count")));
        self.published.with(block, |record| {
            let published = record.instances.get(&frame.id);
            let mut is_early = false;
            let value = match (standing, &*keys, published) {
                (Standing::Unsupported(problem), keys, _)
                    if matches!(keys, Keys::Unknown(_)) || !keys.all().is_empty() =>
                {
                    Err(Failure::unsupported(Diagnostic::clone(problem)))
                }
                (Standing::Foreign, Keys::Unknown(_), Some(published)) => Ok(as_stored(published)),
                _ => keys.gather(|key| {
                    let found = published.and_then(|published| published.get(&key));
                    is_early |=
                        found.is_none() && matches!(standing, Standing::Open) && !frame.is_stand_in;
                    Ok(found.cloned().unwrap_or_else(|| Value::unknown(Type::Any)))
                }),
            };
            if is_early {
                self.clock.note_early_read();
            } else {
                record.relied_on = true;
            }
            value
        })
    }
}

/// The instances that a state holds, where the files cannot say which there should be.
fn as_stored(instances: &BTreeMap<Option<InstanceKey>, Value>) -> Value {
    let named = instances.iter().filter_map(|(key, value)| match key {
        Some(InstanceKey::Name(name)) => Some((Name::from(name.as_str()), value.clone())),
        _ => None,
    });
    match instances.first_key_value() {
        Some((None, only)) => only.clone(),
        Some((Some(InstanceKey::Name(_)), _)) => Value::object(named),
        _ => Value::tuple(instances.values().cloned()),
    }
}
