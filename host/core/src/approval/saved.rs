//! Whether a saved plan still stands for a fresh one. It is all that is left of what was approved.

use std::collections::BTreeMap;

use crate::plan::{Action, FieldDiff, ObjectPlan, Plan, PlannedCall};
use crate::schema::ChangeEffect;
use crate::{CallEffect, Method, ObjectAddr, Request, covers};

impl PlannedCall {
    pub(super) fn goes_where(&self, request: &Request) -> bool {
        self.goes_to(
            &request.service,
            request.method,
            &request.path,
            &request.query,
        )
    }

    /// A segment with a `{…}` in it was not known at plan time.
    fn goes_to(
        &self,
        service: &str,
        method: Method,
        path: &str,
        query: &[(String, String)],
    ) -> bool {
        let is_open =
            |segment: &str| segment.contains('{') || segment.to_ascii_uppercase().contains("%7B");
        (self.service.as_str(), self.method, self.query.as_slice()) == (service, method, query)
            && self.path.split('/').count() == path.split('/').count()
            && self
                .path
                .split('/')
                .zip(path.split('/'))
                .all(|(shown, sent)| shown == sent || is_open(shown))
    }
}

impl ObjectPlan {
    /// The approved change that takes in `path`.
    fn change_covering(&self, path: &str) -> Option<&FieldDiff> {
        self.changes
            .iter()
            .find(|change| covers(&change.path, path))
    }

    /// A leftover shares its address with the object that took its place.
    fn key(&self) -> (&ObjectAddr, Option<&String>) {
        (&self.address, self.id.as_ref().filter(|_| self.leftover))
    }

    /// The worst that an update's plan says it does to nodes.
    fn greatest_effect(&self) -> CallEffect {
        let rolls = self
            .changes
            .iter()
            .any(|change| change.effect >= ChangeEffect::RollsNodes);
        let by_fields = if rolls {
            CallEffect::RollsNodes
        } else {
            CallEffect::InPlace
        };
        self.calls
            .iter()
            .flatten()
            .map(|call| call.effect)
            .fold(by_fields, Ord::max)
    }

    fn exceeded_by(&self, fresh: &Self) -> Option<String> {
        if (self.action, &self.id, &self.import) != (fresh.action, &fresh.id, &fresh.import) {
            return Some("needs another action than the one planned".to_owned());
        }
        let places = self.place.as_ref().zip(fresh.place.as_ref());
        if let Some(moved) = places.and_then(|(then, now)| then.displacement(now)) {
            return Some(format!("would be created elsewhere than planned: {moved}"));
        }
        if let Some(id) = fresh
            .takes_along
            .iter()
            .find(|id| !self.takes_along.contains(id))
        {
            return Some(format!(
                "would take along the pool {id}, which was not planned"
            ));
        }
        for change in &fresh.changes {
            match self.change_covering(&change.path) {
                None => {
                    return Some(format!(
                        "needs a change to {} that was not planned",
                        change.path
                    ));
                }
                Some(approved) if approved.digest.is_some() && approved.digest != change.digest => {
                    return Some(format!(
                        "has another value for {} than the one planned",
                        change.path
                    ));
                }
                Some(_) => {}
            }
        }
        let unseen = |call: &&PlannedCall| {
            let shown = |shown: &PlannedCall| {
                shown.goes_to(&call.service, call.method, &call.path, &call.query)
            };
            self.calls
                .as_ref()
                .is_some_and(|calls| !calls.iter().any(shown))
        };
        if let Some(call) = fresh.calls.iter().flatten().find(unseen) {
            return Some(format!(
                "needs a call that was not planned: {} {}",
                call.method, call.path
            ));
        }
        let removes_more = fresh.disruption.nodes_removed > self.disruption.nodes_removed;
        (fresh.greatest_effect() > self.greatest_effect()
            || (removes_more && self.action == Action::Update))
            .then(|| "would disturb its nodes more than planned".to_owned())
    }
}

impl Plan {
    /// Whether a fresh plan does nothing that this one did not show. If it does, why not.
    pub fn admits(&self, fresh: &Plan) -> Result<(), String> {
        let approved: BTreeMap<_, _> = self
            .objects
            .iter()
            .map(|object| (object.key(), object))
            .collect();
        for object in fresh
            .objects
            .iter()
            .filter(|object| object.has_work() && object.action != Action::Read)
        {
            let excess = match approved.get(&object.key()) {
                Some(approved) => approved.exceeded_by(object),
                None => Some("was not in the plan".to_owned()),
            };
            if let Some(excess) = excess {
                return Err(format!("{} {excess}", object.address));
            }
        }
        Ok(())
    }
}
