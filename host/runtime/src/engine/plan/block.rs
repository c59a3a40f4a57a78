//! Planning one `resource` block: expand it, read its objects in a batch, and decide each.

use std::collections::BTreeMap;
use std::rc::Rc;

use futures::future::join_all;
use trueup_config::Block;
use trueup_core::plan::{Action, Strategy};
use trueup_core::schema::{Fields, ResourceSchema};
use trueup_core::{Diagnostics, InstanceAddr, Mode, ObjectAddr, Value, declared, embedded};

use super::claim::Claim;
use super::decision::Decision;
use super::planner::{Aim, Planner};
use crate::adapters::{Adapter, Provider};
use crate::engine::cloud::Depth;
use crate::engine::providers::{Kind, Support};
use crate::engine::wanted::Wanted;

/// A decision, and the object as expressions then see it, if anything needs that.
pub(super) struct Outcome {
    pub decision: Option<Decision>,
    pub exposed: Value,
}

impl Planner<'_> {
    pub(super) async fn block(&self, block: &Block) {
        if !self.block_in_scope(&block.address) {
            self.evaluator.publish_unknown(block);
        } else if let Err(problems) = self.try_block(block).await {
            self.evaluator.publish_unknown(block);
            self.report(problems);
        }
    }

    async fn try_block(&self, block: &Block) -> Result<(), Diagnostics> {
        match self.engine.support(block).await? {
            Support::Foreign(_)
                if self.engine.options.destroy && self.engine.options.terraform.is_none() =>
            {
                self.evaluator.publish_unknown(block)
            }
            Support::Foreign(problem) => {
                if block.address.mode == Mode::Managed && !self.evaluator.is_switched_off(block) {
                    self.verification
                        .borrow_mut()
                        .foreign
                        .push(block.address.clone());
                }
                self.engine
                    .publish_foreign(&self.evaluator, block, problem)?;
            }
            _ if self.engine.options.destroy => self.evaluator.publish_unknown(block),
            Support::Data(adapter, type_name, schema) => {
                if let Some((provider, instances)) = self.expand(block, &adapter, &schema.fields)? {
                    join_all(instances.iter().map(|instance| {
                        self.data_source(block, &provider, &type_name, &schema.fields, instance)
                    }))
                    .await;
                }
            }
            Support::Resource(adapter, type_name, schema) => {
                if let Some((provider, instances)) = self.expand(block, &adapter, &schema.fields)? {
                    let kind = Kind::new(&provider, &block.provider.to_string(), &type_name)?;
                    self.resources(block, &kind, &instances).await?;
                }
            }
        }
        Ok(())
    }

    /// The provider and the instances in scope, or `None` if there is nothing to plan for now.
    fn expand(
        &self,
        block: &Block,
        adapter: &std::sync::Arc<Adapter>,
        fields: &Fields,
    ) -> Result<Option<(Provider, Vec<InstanceAddr>)>, Diagnostics> {
        let expansion = self.evaluator.expand(block)?;
        let waits_for = block
            .dependencies
            .union(&block.ordered_after)
            .find(|dependency| self.deferred.borrow().contains_key(*dependency));
        let mut deferral = expansion.deferred.or_else(|| {
            Some(format!(
                "it depends on {}",
                waits_for.filter(|_| self.aim == Aim::Change)?
            ))
        });
        if expansion.instances.is_empty() && deferral.is_none() {
            return Ok(None);
        }
        let provider = self
            .engine
            .provider(&self.evaluator, &block.provider, adapter)
            .map_err(|mut problems| {
                // One run should show the block's own mistakes too.
                let declarations = expansion
                    .instances
                    .iter()
                    .map(|instance| self.evaluator.declare(instance, fields));
                declarations.for_each(|declaration| problems.append(mistakes(declaration)));
                problems
            })?;
        if provider.is_none() {
            deferral.get_or_insert_with(|| {
                format!(
                    "provider {} depends on a value that is not known yet",
                    block.provider
                )
            });
        }
        if let Some(reason) = deferral {
            let declaration = self.evaluator.declare_unexpanded(block, fields);
            self.report(declaration.err().unwrap_or_default());
            self.deferred
                .borrow_mut()
                .insert(block.address.clone(), reason);
            self.evaluator.publish_unknown(block);
            return Ok(None);
        }
        let whole = self.needed.contains(&block.address);
        let (instances, others): (Vec<_>, Vec<_>) = expansion
            .instances
            .into_iter()
            .partition(|instance| whole || self.is_targeted(instance));
        for instance in others {
            self.evaluator
                .publish(&instance, fields, &Value::Unknown, &[])?;
            self.untouched.borrow_mut().insert(instance);
        }
        Ok(provider.map(|provider| (provider, instances)))
    }

    async fn resources(
        &self,
        block: &Block,
        kind: &Rc<Kind>,
        instances: &[InstanceAddr],
    ) -> Result<(), Diagnostics> {
        self.resume(|address| address.instance.block() == block.address)
            .await?;
        let evaluating = self
            .engine
            .evaluate(&self.evaluator, &self.cloud, block, kind, instances);
        let ((), evaluated) = futures::join!(self.refresh_all(kind), evaluating);
        let claimed = join_all(evaluated.into_iter().map(async |wanted| {
            let wanted = wanted?;
            let claim = self.claim(&wanted).await?;
            Ok((wanted, claim))
        }));
        let claimed: Vec<Result<_, Diagnostics>> = claimed.await;
        let failures = self
            .read_together(
                kind,
                claimed
                    .iter()
                    .flatten()
                    .filter_map(|(wanted, claim)| Some((wanted, claim.as_ref()?))),
            )
            .await;

        let planning = instances
            .iter()
            .zip(claimed)
            .map(async |(instance, claimed)| {
                let planned = match claimed {
                    Ok((wanted, Some(claim))) if let Some(error) = failures.get(&claim.id) => {
                        Err(wanted.adapter_failure(error).into())
                    }
                    // Boxed, or a fleet would hold a large future for every instance at once.
                    Ok((wanted, claim)) => Box::pin(self.instance(block, &wanted, claim)).await,
                    Err(problems) => Err(problems),
                };
                if let Err(problems) = planned {
                    self.report(problems);
                    self.report(
                        self.evaluator
                            .publish(instance, &kind.schema.fields, &Value::Unknown, &[])
                            .err()
                            .unwrap_or_default(),
                    );
                }
            });
        futures::StreamExt::for_each_concurrent(
            futures::stream::iter(planning),
            INSTANCES_AT_ONCE,
            |planning| planning,
        )
        .await;
        Ok(())
    }

    async fn instance(
        &self,
        block: &Block,
        wanted: &Wanted,
        claim: Option<Claim>,
    ) -> Result<(), Diagnostics> {
        if self.aim == Aim::Change {
            let unsupported = wanted
                .unsupported()
                .filter(|(path, _)| claim.is_none() || !wanted.ignored.covers(path));
            self.report(Diagnostics(
                unsupported.map(|(_, problem)| problem.clone()).collect(),
            ));
        }
        let mut outcome = self.object(block, wanted, claim.as_ref()).await?;
        if !wanted.kind.schema.embedded.is_empty() {
            self.children(block, wanted, claim.as_ref(), &mut outcome)
                .await?;
        }
        if block.referenced {
            self.evaluator.publish(
                &wanted.address.instance,
                &wanted.kind.schema.fields,
                &outcome.exposed,
                &wanted.sensitive,
            )?;
        }
        self.decide(&wanted.address, outcome.decision);
        Ok(())
    }

    pub(super) fn decide(&self, address: &ObjectAddr, decision: Option<Decision>) {
        let Some(decision) = decision else { return };
        if decision.shown.action != Action::NoOp
            || decision.step.as_ref().is_some_and(|step| step.stale)
        {
            self.changing.borrow_mut().insert(address.instance.block());
        }
        if decision.shown.action == Action::Replace(Strategy::DeleteFirst) {
            self.vanishing.borrow_mut().insert(address.instance.block());
        }
        self.decisions
            .borrow_mut()
            .insert(address.clone(), decision);
    }

    /// Whether something that the block depends on has yet to be applied.
    pub(super) fn awaits_changes(&self, block: &Block) -> bool {
        let changing = self.changing.borrow();
        block
            .dependencies
            .union(&block.ordered_after)
            .any(|dependency| changing.contains(dependency))
    }

    /// Reads all of a provider's stored objects at once, without waiting for their blocks' turns.
    async fn refresh_all(&self, kind: &Kind) {
        let once = self
            .refreshed
            .borrow_mut()
            .entry(kind.provider_name.clone())
            .or_default()
            .clone();
        let refresh = async || {
            let mut batches: BTreeMap<(String, Depth), Vec<String>> = BTreeMap::new();
            {
                let state = self.state.borrow();
                // What is read before a pending call has been waited for would be out of date.
                let stored = state.objects.iter().filter(|(_, record)| {
                    state.intents.is_empty() && record.provider == kind.provider_name
                });
                for (address, record) in
                    stored.filter(|(address, _)| self.is_targeted(&address.instance))
                {
                    if let Some((_, schema)) = kind.provider.adapter().resource(&record.type_name) {
                        let depth = self.likely_depth(schema, address, &record.declared);
                        batches
                            .entry((record.type_name.clone(), depth))
                            .or_default()
                            .push(record.id.clone());
                    }
                }
            }
            // A failure shows again, with its resource, when that is read on its own.
            join_all(batches.into_iter().map(async |((type_name, depth), ids)| {
                Some(
                    self.cloud
                        .refresh(&*kind.sibling(&type_name).ok()?, ids, &depth)
                        .await,
                )
            }))
            .await;
        };
        once.get_or_init(refresh).await;
    }

    fn likely_depth(&self, schema: &ResourceSchema, address: &ObjectAddr, prior: &Value) -> Depth {
        let needed = |path: &str| {
            let referenced = || {
                self.engine.config.refers_to(
                    &address.instance.block(),
                    path.split('.').next().unwrap_or(path),
                )
            };
            (prior.at(path).is_some() && !embedded::declares_children(schema, path))
                || (address.child.is_none() && referenced())
        };
        Depth {
            on_demand: declared::on_demand(&schema.fields, &needed),
            raw: false,
        }
    }

    async fn read_together<'w>(
        &self,
        kind: &Kind,
        claimed: impl Iterator<Item = (&'w Wanted, &'w Claim)>,
    ) -> std::collections::HashMap<String, crate::adapters::AdapterError> {
        let mut batches: BTreeMap<Depth, Vec<String>> = BTreeMap::new();
        for (wanted, claim) in claimed {
            batches
                .entry(wanted.depth(claim.prior().map(|record| &*record.declared)))
                .or_default()
                .push(claim.id.clone());
        }
        join_all(
            batches
                .into_iter()
                .map(async |(depth, ids)| self.cloud.refresh(kind, ids, &depth).await),
        )
        .await
        .into_iter()
        .flatten()
        .collect()
    }
}

/// Enough to keep the vendors' request limits full.
const INSTANCES_AT_ONCE: usize = 128;

pub(super) fn mistakes(
    declaration: Result<trueup_config::Declaration, Diagnostics>,
) -> Diagnostics {
    declaration.map_or_else(
        |problems| problems,
        |declaration| {
            Diagnostics(
                declaration
                    .unsupported
                    .into_iter()
                    .map(|(_, problem)| problem)
                    .collect(),
            )
        },
    )
}
