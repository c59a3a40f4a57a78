//! What the user has written and typed, and their random edits.

use std::collections::BTreeMap;

use serde_json::json;
use trueup_core::decide::Lifecycle;
use trueup_core::{Effect, Guards, MaxDisruption, ObjectAddr, Value};

use crate::adapter::{DATABASE, POOL};
use crate::machine::Machine;

#[derive(Clone, Debug, Default)]
pub(crate) struct Files {
    pub blocks: BTreeMap<ObjectAddr, Block>,
    /// Addresses with a `removed` block.
    pub forgotten: Vec<ObjectAddr>,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub value: Value,
    pub lifecycle: Lifecycle,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Flags {
    pub guards: Guards,
    pub target: Option<ObjectAddr>,
    pub replace: Option<ObjectAddr>,
    pub destroy: bool,
    pub delete_first: bool,
    pub no_drain: bool,
    /// The provider's default.
    pub project: &'static str,
    /// Not a flag, but also the same for a whole run.
    pub budget_is_spent: bool,
}

pub(crate) fn addresses() -> [ObjectAddr; 3] {
    [
        format!("{DATABASE}.d"),
        format!("{POOL}.a"),
        format!("{POOL}.b"),
    ]
    .map(|it| it.parse().unwrap())
}

impl Files {
    pub(crate) fn edit(&mut self, dice: &Machine) {
        let address = dice.pick(&addresses());
        let (name, is_pool) = (
            address.instance.name.clone(),
            address.instance.type_name == POOL,
        );
        self.forgotten.retain(|it| *it != address);
        let Some(Block { value, lifecycle }) = self.blocks.get_mut(&address) else {
            let name = format!("{name}{}", dice.below(1000));
            let value = match is_pool {
                true => {
                    let scaling = dice.one_in(2).then(|| json!({"min": 1, "max": 9}));
                    json!({"name": name, "machine": "small", "size": 2, "image": "old", "scaling": scaling})
                }
                false => json!({"name": name, "machine": "small", "password": "first"}),
            };
            let lifecycle = Lifecycle {
                create_before_destroy: dice.one_in(2),
                ..Lifecycle::default()
            };
            self.blocks.insert(
                address,
                Block {
                    value: Value::from_json(&value).unwrap(),
                    lifecycle,
                },
            );
            return;
        };
        let mut set = |path: &str, choices: &[serde_json::Value]| {
            value.put(path, Value::from_json(&dice.pick(choices)))
        };
        match (dice.below(16), is_pool) {
            (0..4, _) => set("machine", &[json!("small"), json!("large"), json!("huge")]),
            (4 | 5, _) | (9, true) => set("label", &[json!("red"), json!("blue"), json!(null)]),
            (6, _) => set("name", &[json!(format!("{name}{}", dice.below(1000)))]),
            (7 | 8, true) => set("size", &[json!(1), json!(2), json!(5)]),
            (10 | 11, true) => set(
                "scaling",
                &[
                    json!({"min": 1, "max": 9}),
                    json!({"min": 1, "max": 3}),
                    json!(null),
                ],
            ),
            (12, true) => set("image", &[json!("old"), json!("new")]),
            (7..12, false) => set("password", &[json!("first"), json!("second")]),
            (12, false) => set("protected", &[json!(true), json!(false), json!(false)]),
            (13, _) => lifecycle.prevent_destroy = !lifecycle.prevent_destroy && dice.one_in(2),
            (choice, _) => {
                self.blocks.remove(&address);
                self.forgotten
                    .extend(Some(address).filter(|_| choice == 15 && dice.one_in(2)));
            }
        }
    }
}

impl Flags {
    pub(crate) fn plain() -> Self {
        Self {
            project: "ours",
            ..Self::default()
        }
    }

    pub(crate) fn random(dice: &Machine) -> Self {
        let address = |one_in| dice.one_in(one_in).then(|| dice.pick(&addresses()));
        let effects = [Effect::Delete, Effect::Replace, Effect::RollNodes];
        Self {
            guards: Guards {
                max_disruption: match dice.below(8) {
                    0 => MaxDisruption::None,
                    1 => MaxDisruption::Roll,
                    _ => MaxDisruption::Replace,
                },
                refused: effects.into_iter().filter(|_| dice.one_in(12)).collect(),
            },
            target: address(8),
            replace: address(10),
            destroy: dice.one_in(25),
            delete_first: dice.one_in(8),
            no_drain: dice.one_in(10),
            project: if dice.one_in(12) { "other" } else { "ours" },
            budget_is_spent: dice.one_in(12),
        }
    }

    pub(crate) fn takes_in(&self, address: &ObjectAddr) -> bool {
        self.target.as_ref().is_none_or(|target| target == address)
    }
}
