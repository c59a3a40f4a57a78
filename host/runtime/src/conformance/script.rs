//! The edits that take one field through its life.

use std::fmt;

use trueup_core::schema::{Identity, Kind, Presence};
use trueup_core::{Value, covers, naming, overlaps};

use super::home::Home;
use super::samples::{self, Leaf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Create,
    Set,
    Change,
    Reorder,
    Empty,
    Remove,
    /// Removes the block around the field.
    RemoveBlock,
    Import,
    /// Replaces a pool by way of a successor and a drain.
    Replace,
    Delete,
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Create => "create",
            Self::Set => "set",
            Self::Change => "change",
            Self::Reorder => "reorder",
            Self::Empty => "empty",
            Self::Remove => "remove",
            Self::RemoveBlock => "remove its block",
            Self::Import => "import",
            Self::Replace => "replace",
            Self::Delete => "delete",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Move,
    /// What the files declare for the field from now on.
    pub value: Option<Value>,
    /// The whole resource block.
    pub(super) block: Value,
    /// Whether a plan may refuse it, as it does when a rule spans fields or a list has a minimum.
    pub(super) may_be_refused: bool,
}

struct Script<'a> {
    home: Home<'a>,
    leaf: &'a Leaf<'a>,
    /// Everything but the field.
    surroundings: Value,
    steps: Vec<Step>,
}

/// The sample, with the bystanders that do not overlap `apart_from`.
fn populated(home: Home<'_>, leaves: &[Leaf<'_>], apart_from: &str) -> Value {
    let mut value = home.sample();
    for leaf in leaves
        .iter()
        .filter(|leaf| leaf.is_bystander() && !overlaps(&leaf.path, apart_from))
    {
        value.put(&leaf.path, samples::values(leaf.field).into_iter().next());
    }
    value
}

fn block_of(home: Home<'_>, mut value: Value) -> Value {
    samples::complete(&home.schema.fields, &mut value);
    home.block(&value)
}

pub(super) fn for_type(home: Home<'_>, leaves: &[Leaf<'_>]) -> Vec<Step> {
    let block = block_of(home, populated(home, leaves, ""));
    let step = |action| Step {
        action,
        value: None,
        block: block.clone(),
        may_be_refused: false,
    };
    vec![step(Move::Create), step(Move::Import)]
}

/// A pool that keeps its name moves to a stopgap and back. Here each move is a step of its own.
pub(super) fn for_replacement(home: Home<'_>) -> Vec<Step> {
    let (schema, sample) = (home.schema, home.sample());
    let step = |action, value: &Value| Step {
        action,
        value: None,
        block: block_of(home, value.clone()),
        may_be_refused: false,
    };
    let mut steps = vec![step(Move::Create, &sample)];
    let suffix = &"kit0kit0"[..naming::stopgap_suffix_length(schema)];
    if let Some((rule, name)) =
        (schema.naming.as_ref()).zip(naming::stopgap(schema, &sample, suffix))
    {
        let mut stopgap = sample.clone();
        stopgap.put(&rule.field, Some(Value::String(name)));
        steps.push(step(Move::Replace, &stopgap));
    }
    steps.push(step(Move::Replace, &sample));
    steps
}

/// Empty if the field has no samples.
pub(super) fn for_field(home: Home<'_>, leaves: &[Leaf<'_>], leaf: &Leaf<'_>) -> Vec<Step> {
    let mut surroundings = populated(home, leaves, &leaf.path);
    for (path, value) in leaf.context() {
        surroundings.put(&path, value);
    }
    let mut script = Script {
        home,
        leaf,
        surroundings,
        steps: Vec::new(),
    };
    if let [first, later @ ..] = &samples::values(leaf.field)[..] {
        script.begin(first);
        // A block with nothing to set has only its presence to offer.
        for value in later
            .iter()
            .filter(|value| **value != Value::empty_object() || *value != first)
        {
            script.push(Move::Change, Some(value));
        }
        script.reorder(first, later.last());
        script.take_away(first, later.last().unwrap_or(first));
    }
    script.steps
}

impl Script<'_> {
    fn push(&mut self, action: Move, value: Option<&Value>) {
        let mut declared = self.surroundings.clone();
        // Removing a field leaves its block standing.
        declared.put(
            &self.leaf.path,
            Some(Value::Unknown).filter(|_| action == Move::Remove),
        );
        declared.put(&self.leaf.path, value.cloned());
        let has_ties = !(self.leaf.within.is_empty() && self.leaf.context().is_empty());
        self.steps.push(Step {
            action,
            value: value.cloned(),
            block: block_of(self.home, declared),
            may_be_refused: action == Move::Empty || (action == Move::Remove && has_ties),
        });
    }

    fn is_in_sample(&self) -> bool {
        self.home.sample().at(&self.leaf.path).is_some()
    }

    fn begin(&mut self, first: &Value) {
        // The vendor's default version may be ahead of the first sample, and cannot be lowered.
        if samples::is_version(self.leaf.field) || self.is_in_sample() {
            self.push(Move::Create, Some(first));
            return;
        }
        self.push(Move::Create, None);
        self.steps[0].may_be_refused = !self.leaf.context().is_empty();
        self.push(Move::Set, Some(first));
    }

    fn reorder(&mut self, first: &Value, last: Option<&Value>) {
        let Kind::List { identity, .. } = &self.leaf.field.kind else {
            return;
        };
        let lists: Vec<_> = last
            .into_iter()
            .chain([first])
            .filter_map(Value::as_list)
            .collect();
        let mut items = match lists.iter().find(|list| list.len() > 1) {
            Some(list) => list.to_vec(),
            // A list that claims an order is the one that a vendor's sorting breaks.
            None if *identity == Identity::Ordered && !self.leaf.field.block => lists.concat(),
            None => return,
        };
        if items.len() < 2 {
            return;
        }
        if self.current().and_then(Value::as_list) != Some(&items) {
            self.push(Move::Change, Some(&Value::List(items.clone())));
        }
        items.reverse();
        self.push(Move::Reorder, Some(&Value::List(items)));
    }

    fn current(&self) -> Option<&Value> {
        self.steps.last()?.value.as_ref()
    }

    fn take_away(&mut self, first: &Value, last: &Value) {
        let field = self.leaf.field;
        let is_collection = matches!(field.kind, Kind::List { .. } | Kind::Map(_));
        let empties = is_collection && !field.block && !last.is_zero();
        if empties {
            let empty = last
                .as_list()
                .map_or_else(Value::empty_object, |_| Value::List(Vec::new()));
            self.push(Move::Empty, Some(&empty));
        }
        let is_required = field.presence == Presence::Required;
        if self.is_in_sample() || field.one_way || (is_required && self.leaf.within.is_empty()) {
            return;
        }
        // Clearing proves nothing unless there is something to clear.
        if empties {
            self.push(Move::Set, Some(last));
        } else if trueup_core::clears_on_removal(field) && matches!(last, Value::Bool(_)) {
            self.push(Move::Set, Some(first));
        }
        if !is_required {
            self.push(Move::Remove, None);
        }
        let within = &self.leaf.within;
        let switch = within.iter().rfind(|(_, block)| block.switch);
        let optional = within
            .iter()
            .rfind(|(_, block)| is_required && block.presence != Presence::Required);
        if let Some((block, _)) = switch.or(optional) {
            let mut declared = self.surroundings.clone();
            declared.put(block, None);
            let has_outside_ties = self
                .leaf
                .context()
                .iter()
                .any(|(path, _)| !covers(block, path));
            self.steps.push(Step {
                action: Move::RemoveBlock,
                value: None,
                block: block_of(self.home, declared),
                may_be_refused: has_outside_ties || within.len() > 1,
            });
        }
    }
}
