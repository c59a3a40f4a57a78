//! Applying one block: evaluate it with real values, apply each object, publish the results.

use std::rc::Rc;

use futures::future::join_all;
use trueup_config::{Block, Evaluator};
use trueup_core::declared::{self, Occasion};
use trueup_core::plan::{Action, Strategy};
use trueup_core::schema::Fields;
use trueup_core::{Diagnostics, InstanceAddr, ObjectAddr, Value};

use super::Applier;
use crate::adapters::Provider;
use crate::engine::providers::{Kind, Support};
use crate::engine::wanted::{Wanted, data_failure};

impl Applier<'_> {
    pub(super) async fn block(&self, evaluator: &Evaluator<'_>, block: &Block) {
        let is_held_back = block
            .ordered_after
            .iter()
            .any(|earlier| self.troubled.borrow().contains(earlier));
        let outcome = if is_held_back || self.engine.cancel.is_cancelled() {
            Ok(false)
        } else {
            self.try_block(evaluator, block).await
        };
        if outcome != Ok(true) {
            self.report
                .borrow_mut()
                .diagnostics
                .append(outcome.err().unwrap_or_default());
            self.troubled.borrow_mut().insert(block.address.clone());
            evaluator.publish_unknown(block);
        }
    }

    /// False if a failure elsewhere left too little known to go on.
    async fn try_block(
        &self,
        evaluator: &Evaluator<'_>,
        block: &Block,
    ) -> Result<bool, Diagnostics> {
        let support = self.engine.support(block).await?;
        let adapter = match support {
            Support::Foreign(problem) => {
                return Ok(self
                    .engine
                    .publish_foreign(evaluator, block, problem)
                    .map(|()| true)?);
            }
            Support::Resource(ref adapter, ..) | Support::Data(ref adapter, ..) => adapter,
        };
        let expansion = evaluator.expand(block)?;
        if expansion.instances.is_empty() || expansion.deferred.is_some() {
            return Ok(expansion.deferred.is_none());
        }
        let Some(provider) = self.engine.provider(evaluator, &block.provider, adapter)? else {
            return Ok(false);
        };
        match &support {
            Support::Resource(_, type_name, _) => {
                let kind = Kind::new(&provider, &block.provider.to_string(), type_name)?;
                self.resources(evaluator, block, &kind, expansion.instances)
                    .await;
            }
            Support::Data(_, type_name, schema) => {
                let reads = expansion.instances.iter().map(|instance| {
                    self.data_source(
                        evaluator,
                        block,
                        &provider,
                        type_name,
                        &schema.fields,
                        instance,
                    )
                });
                join_all(reads)
                    .await
                    .into_iter()
                    .collect::<Result<(), _>>()?;
            }
            Support::Foreign(_) => {}
        }
        Ok(true)
    }

    pub(super) fn follows_trouble(&self, block: &Block) -> bool {
        block
            .dependencies
            .iter()
            .any(|dependency| self.troubled.borrow().contains(dependency))
    }

    async fn resources(
        &self,
        evaluator: &Evaluator<'_>,
        block: &Block,
        kind: &Rc<Kind>,
        mut instances: Vec<InstanceAddr>,
    ) {
        let is_involved = |plan: &&trueup_core::plan::ObjectPlan| {
            block.referenced || plan.action != Action::NoOp || !kind.schema.embedded.is_empty()
        };
        instances.retain(|instance| {
            self.plans
                .get(&ObjectAddr::from(instance.clone()))
                .is_some_and(is_involved)
        });
        let evaluated = self
            .engine
            .evaluate(evaluator, self.cloud, block, kind, &instances)
            .await;
        join_all(
            instances
                .iter()
                .zip(evaluated)
                .map(async |(instance, wanted)| {
                    let applied = async {
                        let wanted = wanted?;
                        if let Some(value) = self
                            .instance(block, &wanted)
                            .await?
                            .filter(|_| block.referenced)
                        {
                            evaluator.publish(
                                instance,
                                &kind.schema.fields,
                                &value,
                                &wanted.sensitive,
                            )?;
                        }
                        Ok::<_, Diagnostics>(())
                    };
                    if let Err(problems) = applied.await {
                        // A value that failed its postcondition must not reach the dependents.
                        let _ =
                            evaluator.publish(instance, &kind.schema.fields, &Value::Unknown, &[]);
                        self.fail(&instance.clone().into(), problems);
                    }
                }),
        )
        .await;
    }

    /// The instance as expressions see it, or `None` if it failed or was skipped.
    async fn instance(&self, block: &Block, wanted: &Wanted) -> Result<Option<Value>, Diagnostics> {
        let Some(mut live) = self.object(block, wanted).await else {
            return Ok(None);
        };
        let schema = &wanted.kind.schema;
        if !schema.embedded.is_empty() {
            live = Box::pin(self.children(block, wanted, live)).await?;
        }
        if !block.referenced {
            return Ok(None);
        }
        let mut exposed = wanted.exposed(&live.value);
        if let Some(naming) = &schema.naming
            && self.plans.get(&wanted.address).is_some_and(|plan| {
                matches!(plan.action, Action::Replace(Strategy::Successor { .. }))
            })
        {
            exposed.put(&naming.field, live.value.at(&naming.field).cloned());
        }
        Ok(Some(exposed))
    }

    async fn data_source(
        &self,
        evaluator: &Evaluator<'_>,
        block: &Block,
        provider: &Provider,
        type_name: &str,
        fields: &Fields,
        instance: &InstanceAddr,
    ) -> Result<(), Diagnostics> {
        let declaration = evaluator.declare(instance, fields)?;
        let mut arguments = declaration.value.clone();
        declared::add_defaults(fields, &mut arguments, Occasion::Creation);
        if self.follows_trouble(block) {
            self.troubled.borrow_mut().insert(block.address.clone());
        }
        if !arguments.is_known() {
            return Ok(());
        }
        let afresh = self.plans.contains_key(&ObjectAddr::from(instance.clone()));
        let read = async |arguments: &Value| {
            let read = self
                .cloud
                .data(
                    provider,
                    &block.provider.to_string(),
                    type_name,
                    arguments,
                    afresh,
                )
                .await;
            read.map_err(|error| data_failure(instance, &declaration, &error))
        };
        let mut value = read(&arguments).await?;
        if let Some(about_old_pool) = self.about_predecessors(&arguments) {
            value = super::hop::together(
                &read(&about_old_pool).await?,
                value,
                fields.iter().map(|field| field.name.as_str()),
            );
        }
        evaluator.publish(instance, fields, &value, &declaration.sensitive)
    }
}
