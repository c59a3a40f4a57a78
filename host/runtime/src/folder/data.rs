//! One instance of a data source.

use trueup_config::{Block, Declaration, Evaluator};
use trueup_core::declared::{self, Occasion};
use trueup_core::state::State;
use trueup_core::{Diagnostic, Diagnostics, InstanceAddr, Object, Value, exposed, secrecy};

use super::Folder;
use super::providers::{Served, mistakes};
use super::publish::mask_children;
use crate::adapters::Provider;
use crate::ports::Vendors;

pub(super) struct Query<'q> {
    pub block: &'q Block,
    pub instance: &'q InstanceAddr,
    served: &'q Served,
    provider: &'q Provider,
    declaration: Declaration,
    pub arguments: Value,
}

impl<'q> Query<'q> {
    pub(super) fn declare(
        evaluator: &Evaluator<'_>,
        block: &'q Block,
        (served, provider): (&'q Served, &'q Provider),
        instance: &'q InstanceAddr,
    ) -> Result<Self, Diagnostics> {
        let declaration = evaluator.declare(instance, served.fields())?;
        if !declaration.unsupported.is_empty() {
            return Err(mistakes(Ok(declaration)));
        }
        let mut arguments = declaration.value.clone();
        declared::add_defaults(served.fields(), &mut arguments, Occasion::Creation);
        Ok(Self {
            block,
            instance,
            served,
            provider,
            declaration,
            arguments,
        })
    }

    pub(super) async fn ask(
        &self,
        cloud: &Vendors,
        arguments: &Value,
        afresh: bool,
    ) -> Result<Value, Diagnostic> {
        let provider = (self.provider, &*self.block.provider.to_string());
        cloud
            .data(provider, &self.served.type_name, arguments, afresh)
            .await
            .map_err(|error| {
                let secrets =
                    secrecy::secrets_in(&self.declaration.value, &self.declaration.sensitive);
                let message = secrets.iter().fold(error.to_string(), |text, it| {
                    text.replace(it, secrecy::MASK)
                });
                Diagnostic::error(format!("{}: {message}", self.instance))
                    .at(self.declaration.location(""))
            })
    }

    /// What is known of its answer before it can be asked. It may answer with another value than it
    /// was asked with, such as for `latest`, so an argument is known only if it repeats that today.
    pub(super) async fn foresee(&self, cloud: &Vendors) -> Value {
        let mut repeated = Object::new();
        if let (Value::Object(arguments), true) = (&self.arguments, self.arguments.is_known())
            && let Ok(today) = self.ask(cloud, &self.arguments, false).await
        {
            repeated.clone_from(arguments);
            repeated.retain(|name, argument| today.at(name) == Some(argument));
        }
        exposed::upcoming(self.served.fields(), &Value::Object(repeated))
    }

    /// Masks what the state knows to be sensitive in the objects that the answer lists.
    pub(super) fn mask(&self, folder: &Folder<'_>, state: &State, mut answer: Value) -> Value {
        if let Some((_, schema)) = self.served.adapter.resource(&self.served.type_name) {
            mask_children(folder, state, self.block, schema, &mut answer);
        }
        answer
    }

    pub(super) fn publish(
        &self,
        evaluator: &Evaluator<'_>,
        answer: &Value,
    ) -> Result<(), Diagnostics> {
        evaluator.publish(
            self.instance,
            self.served.fields(),
            answer,
            &self.declaration.sensitive,
        )
    }
}

/// For a pass that only reads. `waits` says whether a query has to wait for apply, and hears of each.
pub(super) async fn read_all(
    pass: &super::pass::Pass<'_>,
    block: &Block,
    source: (&Served, &Provider),
    instances: &[InstanceAddr],
    waits: impl Fn(&Query<'_>) -> bool,
) {
    let reads = instances.iter().map(async |instance| {
        let publishing = async {
            let query = Query::declare(&pass.evaluator, block, source, instance)?;
            let answer = match waits(&query) {
                true => query.foresee(&pass.cloud).await,
                false => match query.ask(&pass.cloud, &query.arguments, false).await {
                    // It may look for something that only the real cloud has.
                    Err(problem) if pass.folder.config.is_trial() => {
                        pass.evaluator.publish_stand_ins(block);
                        pass.report(stand_ins_after(problem));
                        return Ok(());
                    }
                    answer => answer?,
                },
            };
            let answer = query.mask(pass.folder, &pass.ledger.state(), answer);
            query.publish(&pass.evaluator, &answer)
        };
        if let Err(problems) = publishing.await {
            pass.report(problems);
            let unknown = pass
                .evaluator
                .publish(instance, source.0.fields(), &Value::Unknown, &[]);
            pass.report(unknown.err().unwrap_or_default());
        }
    });
    futures::future::join_all(reads).await;
}

/// What a trial says in place of a read's error.
pub(super) fn stand_ins_after(problem: Diagnostic) -> Diagnostic {
    let message = format!("{}, so its values are stand-ins", problem.message);
    Diagnostic::warning(message).at(problem.location)
}
