//! What goes with an object that Terraform deletes or replaces, although its own plan does not say so.

use std::collections::{HashMap, HashSet};

use trueup_core::forecast::Prospect;
use trueup_core::plan::Action;
use trueup_core::review::Proposals;
use trueup_core::{ChildKey, ObjectAddr, Observed, ResourceType};

use super::uncounted;
use crate::folder::pass::Pass;
use crate::folder::residents::other_pools;

/// The objects that go, by type and id.
pub(super) struct Going(HashMap<(String, String), ObjectAddr>);

impl Going {
    pub(super) fn of(prospects: &[Prospect]) -> Self {
        let going = prospects.iter().filter(|it| it.goes()).filter_map(|it| {
            let key = (it.kind.name.clone(), it.live.as_ref()?.id.clone());
            Some((key, it.address.clone()))
        });
        Self(going.collect())
    }

    /// The address of the object that this one lives in, if that goes.
    pub(super) fn home_of(&self, kind: &ResourceType, live: &Observed) -> Option<&ObjectAddr> {
        self.0
            .get(&(kind.schema.parent.clone()?, live.parent.clone()?))
    }
}

pub(super) fn child_address(parent: &ObjectAddr, field: &str, name: &str) -> ObjectAddr {
    ObjectAddr {
        instance: parent.instance.clone(),
        child: Some(ChildKey {
            field: field.to_owned(),
            key: name.to_owned(),
        }),
    }
}

pub(super) async fn add(pass: &Pass<'_>, proposals: &Proposals, prospects: &mut Vec<Prospect>) {
    let going = Going::of(prospects);
    if going.0.is_empty() {
        return;
    }
    let listed: HashSet<_> = prospects.iter().map(|it| it.address.clone()).collect();
    let unlisted = proposals.values().filter(|it| {
        !listed.contains(&it.facts.address) && matches!(it.action(), Action::NoOp | Action::Update)
    });
    for proposal in unlisted {
        let (facts, live) = (&proposal.facts, proposal.decision.live());
        if let Some(desired) = &facts.desired
            && let Some(live) = live.filter(|it| going.home_of(&facts.kind, it).is_some())
        {
            prospects.push(Prospect {
                live: Some(live.clone()),
                ..Prospect::declared(desired, Action::NoOp)
            });
        }
    }
    for prospect in prospects.iter_mut().filter(|it| !it.goes()) {
        let live = prospect.live.as_ref();
        let Some(home) = live.and_then(|live| going.home_of(&prospect.kind, live)) else {
            continue;
        };
        prospect.action = Action::Delete;
        prospect.reason = Some(format!("it goes with {home}"));
        prospect.changes.clear();
        if let Some(desired) = prospect.desired.take() {
            prospect.sensitive.extend(desired.sensitive);
            let warning =
                "Terraform's plan does not show this, and only a later apply makes it again";
            prospect.warnings.push(warning.to_owned());
        }
    }
    add_other_pools(pass, proposals, prospects).await;
}

async fn add_other_pools(pass: &Pass<'_>, proposals: &Proposals, prospects: &mut Vec<Prospect>) {
    let proposed = proposals.values().filter_map(|it| it.decision.live());
    let known = proposed.chain(prospects.iter().filter_map(|it| it.live.as_ref()));
    let known: HashSet<_> = known.map(|live| live.id.clone()).collect();
    let mut inline = Vec::new();
    for cluster in (prospects.iter_mut()).filter(|it| it.goes() && it.kind.hosts_pools) {
        let Some(live) = &cluster.live else { continue };
        let listing = other_pools(pass, (&cluster.kind, &live.id), |id| known.contains(id)).await;
        let pools = listing.unwrap_or_else(|error| {
            uncounted(pass, cluster, "its pools could not be listed", error);
            Vec::new()
        });
        for pool in pools {
            let schema = &cluster.kind.schema;
            let mut embedded = schema.embedded.iter().filter(|it| !schema.embeds_one(it));
            let (name, nodes) = (pool.name(), pool.nodes());
            let Some(embedded) = embedded.find(|it| it.child_type == pool.kind.name) else {
                (cluster.warnings).push(format!(
                    "this also removes the nodes of the pool {name} ({nodes}), which is not in this plan"
                ));
                cluster.takes_along.push((pool.live.id, nodes));
                continue;
            };
            let address = child_address(&cluster.address, &embedded.field, name);
            inline.push(Prospect {
                reason: Some(format!("it goes with {}", cluster.address)),
                sensitive: cluster.sensitive_in_child(&pool.kind),
                live: Some(pool.live),
                ..Prospect::new(address, pool.kind.clone(), Action::Delete)
            });
        }
    }
    prospects.extend(inline);
}
