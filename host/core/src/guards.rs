//! The limits that a run was given, and what counts against them. A plan is held to them as a
//! whole, and each call again when it is sent.

use std::collections::BTreeSet;

use serde::Deserialize;

#[derive(Clone, Debug, Default)]
pub struct Guards {
    pub max_disruption: MaxDisruption,
    /// The policy's `refuse` list.
    pub refused: BTreeSet<Effect>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum MaxDisruption {
    /// No node is rolled or removed.
    None,
    /// Nodes may be rolled or removed, but no pool replaced or deleted.
    Roll,
    #[default]
    Replace,
}

/// What a policy can refuse while it allows other writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Delete,
    Replace,
    RollNodes,
}

/// What an action or a call does.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Harm {
    pub deletes: bool,
    pub replaces: bool,
    /// What it deletes or replaces is a pool, or takes pools along.
    pub takes_pools: bool,
    pub rolls_nodes: bool,
    pub removes_nodes: bool,
}

/// Why something may not be done, and how to allow it.
#[derive(Debug)]
pub struct Objection {
    pub why: String,
    pub help: String,
}

impl Effect {
    /// As it is written in `refuse`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Delete => "delete",
            Self::Replace => "replace",
            Self::RollNodes => "roll_nodes",
        }
    }
}

impl Guards {
    /// Why a pool, or what holds pools, may not be replaced or deleted.
    pub fn against_losing_pools(&self) -> Option<Objection> {
        let harm = Harm {
            takes_pools: true,
            ..Harm::default()
        };
        self.objections("the plan", harm).into_iter().next()
    }

    /// `subject` is what would do the harm, such as "the plan".
    pub(crate) fn objections(&self, subject: &str, harm: Harm) -> Vec<Objection> {
        let (needs, name, what) = if harm.takes_pools {
            (
                MaxDisruption::Replace,
                "replace",
                "replaces or deletes a pool",
            )
        } else if harm.rolls_nodes || harm.removes_nodes {
            (MaxDisruption::Roll, "roll", "rolls or removes nodes")
        } else {
            (MaxDisruption::None, "none", "")
        };
        let too_much = (needs > self.max_disruption).then(|| Objection {
            why: format!("{subject} {what}, which is more than --max-disruption allows"),
            help: format!("allow it with --max-disruption {name}"),
        });
        let effects = [
            (Effect::Delete, harm.deletes),
            (Effect::Replace, harm.replaces),
            (Effect::RollNodes, harm.rolls_nodes),
        ];
        let refused = effects
            .into_iter()
            .filter(|(it, has)| *has && self.refused.contains(it));
        let refused = refused.map(|(effect, _)| Objection {
            why: format!("the policy refuses the effect \"{}\"", effect.name()),
            help: format!(
                "to allow it, take \"{}\" out of the policy's `refuse` list",
                effect.name()
            ),
        });
        too_much.into_iter().chain(refused).collect()
    }
}
