//! One walk of an apply: evaluate each block with real values, apply its objects, publish them.

use std::rc::Rc;

use futures::future::join_all;
use trueup_config::{Block, Evaluator, Expansion};
use trueup_core::handover::together;
use trueup_core::plan::Action;
use trueup_core::{Diagnostic, Diagnostics, InstanceAddr, ResourceType, Value, embedded};

use super::{Run, children, object};
use crate::adapters::Provider;
use crate::folder::data::Query;
use crate::folder::desires::{self, Declared};
use crate::folder::providers::{Schema, Served, kind_of};
use crate::folder::publish::{mask_children, publish_foreign};
use crate::folder::scope::Scope;
use crate::folder::walk::Visitor;

pub(super) struct Sweep<'s, 'r> {
    run: &'s Run<'r>,
    evaluator: Evaluator<'r>,
    scope: Scope<'r>,
}

impl<'c> Visitor<'c> for Sweep<'_, 'c> {
    fn evaluator(&self) -> &Evaluator<'c> {
        &self.evaluator
    }

    fn enters(&self, block: &Block) -> bool {
        let (tally, cancel) = (&self.run.tally, &self.run.folder.clock.cancel);
        let is_held_back =
            cancel.is_cancelled() || block.ordered_after.iter().any(|it| tally.is_troubled(it));
        if is_held_back {
            tally.skip(block.address.clone());
        }
        !is_held_back
    }

    fn foreign(&self, block: &Block, problem: Diagnostic) -> Result<(), Diagnostics> {
        Ok(publish_foreign(
            self.run.folder,
            &self.evaluator,
            block,
            problem,
        )?)
    }

    async fn served(
        &self,
        block: &Block,
        served: &Served,
        expansion: Expansion,
    ) -> Result<(), Diagnostics> {
        if expansion == Expansion::default() {
            return Ok(());
        }
        let provider = self.run.folder.providers.provider(
            &self.evaluator,
            &block.provider,
            &served.adapter,
        )?;
        // A failure elsewhere has left too little known to go on, and has said why.
        let provider = provider
            .filter(|_| expansion.deferred.is_none())
            .ok_or_else(Diagnostics::default)?;
        if let Schema::Data(_) = served.schema {
            let reads = expansion
                .instances
                .iter()
                .map(|it| self.data_source(block, (served, &provider), it));
            return join_all(reads).await.into_iter().collect();
        }
        let kind = kind_of(&provider, &block.provider.to_string(), &served.type_name)?;
        self.resources(block, &kind, expansion.instances).await;
        Ok(())
    }

    fn built_in(&self, block: &Block, _: Option<String>) {
        if self.run.tally.follows_trouble(block) {
            self.run.tally.skip(block.address.clone());
        }
    }

    fn failed(&self, block: &Block, problems: Diagnostics) {
        self.run.tally.fail_block(block.address.clone(), problems);
    }
}

impl<'s, 'r> Sweep<'s, 'r> {
    pub(super) fn of(run: &'s Run<'r>) -> Self {
        let folder = run.folder;
        Self {
            run,
            evaluator: Evaluator::new(folder.config, run.planned.round.phase),
            scope: Scope::new(folder.config, &folder.options.targets),
        }
    }

    async fn resources(
        &self,
        block: &Block,
        kind: &Rc<ResourceType>,
        mut instances: Vec<InstanceAddr>,
    ) {
        let (run, fields) = (self.run, &kind.schema.fields);
        instances.retain(|instance| {
            let proposal = run.planned.proposals.get(&instance.clone().into());
            proposal.is_some_and(|it| {
                block.referenced || it.action() != Action::NoOp || it.children_change
            })
        });
        let records: desires::Records<'_> = &|address| {
            run.planned
                .proposals
                .get(address)?
                .facts
                .owned
                .current
                .clone()
        };
        let sources = (&self.evaluator, &run.planned.round.cloud, records);
        let evaluated = desires::of_instances(run.folder, sources, block, kind, &instances).await;
        join_all(
            instances
                .iter()
                .zip(evaluated)
                .map(async |(instance, declared)| {
                    if let Err(problems) = async { self.instance(block, &declared?).await }.await {
                        // A value that failed its postcondition must not reach the dependents.
                        let _ = self
                            .evaluator
                            .publish(instance, fields, &Value::Unknown, &[]);
                        run.tally.fail(&instance.clone().into(), problems);
                    }
                }),
        )
        .await;
    }

    async fn instance(&self, block: &Block, declared: &Declared) -> Result<(), Diagnostics> {
        let (run, desired) = (self.run, &declared.desired);
        let (address, schema) = (&desired.address, &desired.kind.schema);
        let Some(mut live) = object::apply(run, block, desired).await else {
            return Ok(());
        };
        let mut singles = Vec::new();
        if !schema.embedded.is_empty() {
            let family = Box::pin(children::apply(run, block, declared, live)).await?;
            (live, singles) = (family.live, family.singles);
        }
        if !block.referenced {
            return Ok(());
        }
        let mut exposed = object::exposed(run, desired, &live);
        for (child, seen) in &singles {
            embedded::expose_single(schema, &mut exposed, child, seen);
        }
        run.session
            .with(|state| mask_children(run.folder, state, block, schema, &mut exposed));
        self.evaluator.publish(
            &address.instance,
            &schema.fields,
            &exposed,
            &desired.sensitive,
        )
    }

    async fn data_source(
        &self,
        block: &Block,
        source: (&Served, &Provider),
        instance: &InstanceAddr,
    ) -> Result<(), Diagnostics> {
        let (run, query) = (
            self.run,
            Query::declare(&self.evaluator, block, source, instance)?,
        );
        if run.tally.follows_trouble(block) {
            run.tally.skip(block.address.clone());
        }
        if !query.arguments.is_known() || !self.scope.has_instance(instance) {
            return Ok(());
        }
        let (cloud, afresh) = (
            &run.planned.round.cloud,
            run.planned.reads.contains(&instance.clone().into()),
        );
        let mut answer = match query.ask(cloud, &query.arguments, afresh).await {
            Err(problem) if run.folder.config.is_trial() => {
                self.evaluator.publish_stand_ins(block);
                (run.folder.warn)(crate::folder::data::stand_ins_after(problem));
                return Ok(());
            }
            answer => answer?,
        };
        if let Some(about_old_pool) = run.hops.about_predecessors(&query.arguments) {
            let names = source.0.fields().iter().map(|field| field.name.as_str());
            answer = together(
                &query.ask(cloud, &about_old_pool, afresh).await?,
                answer,
                names,
            );
        }
        let answer = run
            .session
            .with(|state| query.mask(run.folder, state, answer));
        query.publish(&self.evaluator, &answer)
    }
}
