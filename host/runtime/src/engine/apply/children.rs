//! Applying the children that a block declares inside itself.

use std::sync::Arc;

use futures::future::join_all;
use trueup_config::Block;
use trueup_core::embedded::Role;
use trueup_core::plan::Action;
use trueup_core::state::{Entry, Record};
use trueup_core::{Diagnostics, ObjectAddr, Observed};

use super::permit::Permit;
use super::send::Slot;
use super::{Applier, Stage};
use crate::engine::wanted::Wanted;

impl Applier<'_> {
    /// Returns the parent as it reads afterwards.
    pub(super) async fn children(
        &self,
        block: &Block,
        parent: &Wanted,
        live: Observed,
    ) -> Result<Observed, Diagnostics> {
        let Some(children) = self
            .engine
            .embedded_children(self.cloud, parent, &parent.exposed(&live.value))
            .await?
        else {
            return Ok(live);
        };
        let just_made = self
            .stored(parent)
            .filter(|record| record.unfinished && self.created.borrow().contains(&parent.address));
        if let Some(record) = &just_made {
            self.record_children(parent, record, &children).await?;
            join_all(children.iter().map(|child| self.finish_new_child(child))).await;
        } else {
            join_all(
                children
                    .iter()
                    .filter(|child| child.role() != Role::CreationOnly)
                    .map(|child| self.object(block, child)),
            )
            .await;
        }
        let has_changed = just_made.is_some()
            || self
                .steps
                .get(&parent.address)
                .is_some_and(|step| step.stale);
        if !block.referenced || !has_changed {
            return Ok(live);
        }
        Ok(self
            .job(parent, Action::Update)
            .at_rest(&live.id)
            .await?
            .unwrap_or(live))
    }

    /// What the parent's create made is ours. Recording it completes that create.
    async fn record_children(
        &self,
        parent: &Wanted,
        record: &Record,
        children: &[Wanted],
    ) -> Result<(), Diagnostics> {
        let earlier = |state: &trueup_core::state::State| -> Vec<ObjectAddr> {
            let family = state
                .objects
                .range(&parent.address..)
                .map(|(address, _)| address)
                .take_while(|address| address.instance == parent.address.instance);
            family
                .filter(|address| address.child.is_some())
                .cloned()
                .collect()
        };
        let mut entries: Vec<_> = self
            .session
            .with(earlier)
            .into_iter()
            .map(|address| Entry::Object(address, None))
            .collect();
        for child in children {
            let job = self.job(child, Action::Create);
            let window = if child.role() == Role::Incidental && children.len() > 1 {
                std::time::Duration::ZERO
            } else {
                job.settling_window()
            };
            if let Some(id) = job
                .recover(&child.as_made_with_parent(), window, |_| false)
                .await?
            {
                let mut made = Record {
                    parent: Some(record.id.clone()),
                    ..child.blank_record(&id)
                };
                child.note_as_sent(&mut made, |_| true);
                entries.push(Entry::Object(child.address.clone(), Some(Arc::new(made))));
            }
        }
        entries.push(Entry::Object(
            parent.address.clone(),
            Some(Arc::new(Record {
                unfinished: false,
                ..record.clone()
            })),
        ));
        Ok(self.commit(entries).await?)
    }

    /// Reads back a child that its parent's create should have made, and completes it.
    async fn finish_new_child(&self, child: &Wanted) {
        let address = &child.address;
        self.created.borrow_mut().insert(address.clone());
        let action = match child.role() {
            Role::CreationOnly => Action::Delete,
            Role::Declared | Role::Incidental => self
                .plans
                .get(address)
                .map_or(Action::Create, |plan| plan.action),
        };
        self.attempt(address, action, async || {
            let live = match (child.role(), self.stored(child)) {
                (Role::CreationOnly, Some(record)) => {
                    self.delete(&self.job(child, Action::Delete), &record, Permit::Free)
                        .await?;
                    self.keep(address, Slot::Object, None).await?;
                    None
                }
                (_, Some(record)) => Some(
                    self.update(child, Permit::Free, Slot::Object, record)
                        .await?,
                ),
                (Role::Declared, None) => Some(
                    self.create(child, Permit::Free, Slot::Object, Vec::new())
                        .await?,
                ),
                (Role::CreationOnly | Role::Incidental, None) => None,
            };
            self.finished
                .borrow_mut()
                .extend(live.map(|live| (address.clone(), (child.desired.clone(), live))));
            Ok(((), Stage::Done))
        })
        .await;
        if child.role() == Role::CreationOnly && !self.plans.contains_key(address) {
            self.report.borrow_mut().done.remove(address);
        }
    }
}
