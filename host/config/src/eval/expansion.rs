//! `count` and `for_each`.

use std::collections::BTreeMap;
use std::rc::Rc;

use trueup_core::{Diagnostic, Diagnostics, InstanceAddr, InstanceKey, Location};
use trueup_lang::{Kind, Name, Type, Value};

use super::frame::{Frame, Which};
use super::{Context, Evaluator, Outcome};
use crate::module::Repetition;
use crate::source::Expr;
use crate::tree::{BlockId, NodeId};
use crate::{Block, limits};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expansion {
    pub instances: Vec<InstanceAddr>,
    /// Why some instances are not known yet. References to those are unknown.
    pub deferred: Option<String>,
}

/// The instances of a block or module call, inside one instance of the module around it.
#[derive(Debug)]
pub(super) enum Keys {
    Single,
    Disabled,
    Count(u64),
    Each(BTreeMap<Name, Value>),
    /// With the meta-argument that is unknown.
    Unknown(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Repeated {
    Block(usize),
    Call(NodeId),
}

impl Keys {
    pub(super) fn all(&self) -> Vec<Option<InstanceKey>> {
        match self {
            Self::Single => vec![None],
            Self::Disabled | Self::Unknown(_) => Vec::new(),
            Self::Count(count) => (0..*count)
                .map(|index| Some(InstanceKey::Index(index)))
                .collect(),
            Self::Each(each) => each
                .keys()
                .map(|name| Some(InstanceKey::Name(name.to_string())))
                .collect(),
        }
    }

    /// The key of the instance that an index picks, if there is one.
    pub(super) fn find(&self, step: &trueup_lang::Step) -> Option<InstanceKey> {
        let name = |name: &str, each: &BTreeMap<Name, Value>| {
            each.contains_key(name)
                .then(|| InstanceKey::Name(name.into()))
        };
        match (self, step) {
            (Self::Count(count), trueup_lang::Step::Index(index)) => {
                let index = u64::try_from(index.as_number()?.as_i64()?).ok()?;
                (index < *count).then_some(InstanceKey::Index(index))
            }
            (Self::Each(each), trueup_lang::Step::Index(key)) => name(key.as_str()?, each),
            (Self::Each(each), trueup_lang::Step::Attribute(key)) => name(key, each),
            _ => None,
        }
    }

    /// What expressions see: the one instance, a tuple of them, or an object of them.
    pub(super) fn gather(
        &self,
        mut instance: impl FnMut(Option<InstanceKey>) -> Outcome<Value>,
    ) -> Outcome<Value> {
        let values = self
            .all()
            .into_iter()
            .map(&mut instance)
            .collect::<Outcome<Vec<_>>>()?;
        Ok(match self {
            Self::Single | Self::Disabled => values.into_iter().next().unwrap_or_else(Value::null),
            Self::Count(_) => Value::tuple(values),
            Self::Each(each) => Value::object(each.keys().cloned().zip(values)),
            Self::Unknown(_) => Value::unknown(Type::Any),
        })
    }

    /// `count.index` or `each.key`, and `each.value`.
    pub(super) fn element(&self, which: &Which) -> (Value, Value) {
        let unknown = || Value::unknown(Type::Any);
        match (self, which) {
            (Self::Each(each), Which::Known(Some(InstanceKey::Name(name)))) => (
                name.as_str().into(),
                each.get(name.as_str()).cloned().unwrap_or_else(unknown),
            ),
            (_, Which::Known(Some(InstanceKey::Index(index)))) => (
                i64::try_from(*index).map_or_else(|_| unknown(), Value::from),
                unknown(),
            ),
            _ => (unknown(), unknown()),
        }
    }
}

impl Evaluator<'_> {
    /// Fails if a `moved` block takes away one of the instances.
    pub fn expand(&self, block: &Block) -> Result<Expansion, Diagnostics> {
        let expansion = self.expand_unchecked(block)?;
        if self.config.moves.touch(&block.address) {
            self.check_none_moved(&expansion)?;
        }
        Ok(expansion)
    }

    /// The moved instances that are seen to be declared without reading the cloud. Finding them at
    /// load stops a run whose `-target` leaves their blocks out, too.
    pub(crate) fn check_moves(&self) -> Diagnostics {
        let blocks = self.config.blocks().iter();
        let touched = blocks.filter(|block| self.config.moves.touch(&block.address));
        let problems = touched.filter_map(|block| {
            self.check_none_moved(&self.expand_unchecked(block).ok()?)
                .err()
        });
        Diagnostics(problems.collect())
    }

    fn check_none_moved(&self, expansion: &Expansion) -> Result<(), Diagnostic> {
        let mut instances = expansion.instances.iter();
        instances.try_for_each(|one| self.config.check_not_moved(&one.clone().into()))
    }

    fn expand_unchecked(&self, block: &Block) -> Result<Expansion, Diagnostics> {
        let mut expansion = Expansion::default();
        for frame in self.frames_of(block.id.node, &mut expansion.deferred)? {
            let keys = self.block_keys(&frame, block.id)?;
            if let Keys::Unknown(argument) = *keys {
                expansion
                    .deferred
                    .get_or_insert_with(|| format!("its `{argument}` is not known until apply"));
            }
            expansion
                .instances
                .extend(keys.all().into_iter().map(|key| InstanceAddr {
                    module: frame.address.clone(),
                    mode: block.address.mode,
                    type_name: block.address.type_name.clone(),
                    name: block.address.name.clone(),
                    key,
                }));
            within_limit(expansion.instances.len(), &block.location)?;
        }
        Ok(expansion)
    }

    /// Whether it surely has no instances, as when a module turns an option off with `count = 0`.
    pub fn is_switched_off(&self, block: &Block) -> bool {
        self.expand(block)
            .is_ok_and(|expansion| expansion == Expansion::default())
    }

    fn frames_of(&self, node: NodeId, deferred: &mut Option<String>) -> Outcome<Vec<Rc<Frame>>> {
        let tree = &self.config.tree;
        let Some((parent, _)) = tree.caller(node) else {
            return Ok(vec![self.frames.root.clone()]);
        };
        let mut frames = Vec::new();
        for parent in self.frames_of(parent, deferred)? {
            let keys = self.call_keys(&parent, node)?;
            if let Keys::Unknown(argument) = *keys {
                let module = tree.prefix(node);
                let module = module.trim_end_matches('.');
                deferred.get_or_insert_with(|| {
                    format!("the `{argument}` of {module} is not known until apply")
                });
            }
            for key in keys.all() {
                frames.push(self.enter(&parent, node, key)?);
            }
        }
        Ok(frames)
    }

    pub(super) fn enter(
        &self,
        parent: &Rc<Frame>,
        node: NodeId,
        key: Option<InstanceKey>,
    ) -> Outcome<Rc<Frame>> {
        let frame = self
            .frames
            .child(&self.config.tree, parent, node, Which::Known(key));
        if let Some((_, call)) = self.config.tree.caller(node) {
            within_limit(frame.id, &call.location)?;
        }
        Ok(frame)
    }

    pub(super) fn block_keys(&self, frame: &Rc<Frame>, block: BlockId) -> Outcome<Rc<Keys>> {
        self.keys(
            frame,
            Repeated::Block(block.position),
            &self.config.tree.resource(block).repetition,
        )
    }

    pub(super) fn call_keys(&self, parent: &Rc<Frame>, node: NodeId) -> Outcome<Rc<Keys>> {
        let repetition = self
            .config
            .tree
            .caller(node)
            .map_or(&Repetition::Once, |(_, call)| &call.repetition);
        self.keys(parent, Repeated::Call(node), repetition)
    }

    fn keys(
        &self,
        frame: &Rc<Frame>,
        repeated: Repeated,
        repetition: &Repetition,
    ) -> Outcome<Rc<Keys>> {
        self.keys.get((frame.id, repeated), &self.clock, || {
            let context = Context::new(self, frame.clone());
            Ok(Rc::new(match repetition {
                Repetition::Once => Keys::Single,
                Repetition::Count(expr) => {
                    count(&self.meta_argument(&context, expr, &Type::Number)?, expr)?
                }
                Repetition::ForEach(expr) => {
                    self.budget.check()?;
                    let work = || context.eval_collection(expr);
                    let value = self.budget.keep(("for_each", frame.id, repeated), work)?;
                    let is_made_up = context.is_trial() && trueup_lang::stand_in::is_in(&value);
                    for_each(&value, expr, is_made_up || self.published.has_foreign())?
                }
                Repetition::Enabled(expr) => {
                    match self.meta_argument(&context, expr, &Type::Bool)?.as_bool() {
                        Some(true) => Keys::Single,
                        Some(false) => Keys::Disabled,
                        None => Keys::Unknown("enabled"),
                    }
                }
            }))
        })
    }

    fn meta_argument(&self, context: &Context, expr: &Expr, ty: &Type) -> Outcome<Value> {
        let value = context.eval_as(expr, ty)?;
        if self.config.untrusted && value.is_sensitive() {
            return Err(expr
                .error("under a policy, the number of instances cannot come from a sensitive value")
                .into());
        }
        Ok(value)
    }
}

fn within_limit(instances: usize, location: &Location) -> Result<(), Diagnostic> {
    if instances <= limits::INSTANCES {
        return Ok(());
    }
    Err(
        Diagnostic::error(format!("past the limit of {} instances", limits::INSTANCES))
            .at(location.clone()),
    )
}

fn count(value: &Value, expr: &Expr) -> Result<Keys, Diagnostic> {
    let Some(number) = value.as_number() else {
        return Ok(Keys::Unknown("count"));
    };
    within_limit(number.to_f64() as usize, &expr.location)?;
    let whole = number.as_i64().and_then(|count| u64::try_from(count).ok());
    whole.map(Keys::Count).ok_or_else(|| {
        expr.error(format!(
            "`count` must be a whole number, zero or more, but is {value}"
        ))
    })
}

/// Terraform's state writes a set as a list, so with `untyped_sets` a tuple may stand for one.
fn for_each(value: &Value, expr: &Expr, untyped_sets: bool) -> Result<Keys, Diagnostic> {
    if value.is_sensitive() {
        return Err(
            expr.error("`for_each` cannot be sensitive, since its keys are shown in addresses")
        );
    }
    let unsuitable = || {
        let error = expr.error(format!(
            "`for_each` takes a map or a set of strings, but this is {}",
            value.describe()
        ));
        if value.ty().is_sequence() {
            error.help("convert a list of strings with toset()")
        } else {
            error
        }
    };
    let each = match value.kind() {
        Kind::Unknown(Type::Any | Type::Map(_) | Type::Object(_) | Type::Set(_)) => {
            return Ok(Keys::Unknown("for_each"));
        }
        Kind::Set(_) if value.has_unknown() => return Ok(Keys::Unknown("for_each")),
        Kind::Map(fields) | Kind::Object(fields) => BTreeMap::clone(fields),
        Kind::Tuple(_) if !untyped_sets || value.has_sensitive() => return Err(unsuitable()),
        Kind::Set(items) | Kind::Tuple(items) => {
            let entries = items
                .iter()
                .map(|item| Some((Name::from(item.as_str()?), item.clone())));
            entries
                .collect::<Option<_>>()
                .ok_or_else(|| expr.error("each element of a `for_each` set must be a string"))?
        }
        _ => return Err(unsuitable()),
    };
    within_limit(each.len(), &expr.location)?;
    Ok(Keys::Each(each))
}
