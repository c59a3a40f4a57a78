//! From a block to the adapter, schema and configured provider that serve it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use trueup_config::{Block, Evaluator, ProviderRef};
use trueup_core::schema::{DataSchema, ResourceSchema};
use trueup_core::{Diagnostic, Diagnostics, Mode, Value, closest};

use super::Engine;
use crate::adapters::{Adapter, Provider};

/// Providers are kept for the whole run, with their tokens and rate limits.
#[derive(Default)]
pub(super) struct Configured(RefCell<HashMap<ProviderRef, (Value, Provider)>>);

impl Configured {
    /// The schema of a type, if a provider for it has been configured.
    pub(super) fn schema(&self, type_name: &str) -> Option<Arc<ResourceSchema>> {
        self.0
            .borrow()
            .values()
            .find_map(|(_, provider)| Some(provider.adapter().resource(type_name)?.1.clone()))
    }
}

pub(super) enum Support {
    Resource(Arc<Adapter>, String, Arc<ResourceSchema>),
    Data(Arc<Adapter>, String, Arc<DataSchema>),
    /// No adapter has this type; the diagnostic says so.
    Foreign(Diagnostic),
}

/// A resource type under one provider configuration.
pub(super) struct Kind {
    pub name: String,
    pub schema: Arc<ResourceSchema>,
    pub provider: Provider,
    pub provider_name: String,
}

impl Kind {
    pub(super) fn new(
        provider: &Provider,
        provider_name: &str,
        type_name: &str,
    ) -> Result<Rc<Self>, Diagnostic> {
        let (name, schema) = provider.adapter().resource(type_name).ok_or_else(|| {
            Diagnostic::error(format!(
                "the {} adapter has no resource type {type_name}",
                provider.adapter().manifest().name
            ))
        })?;
        Ok(Rc::new(Self {
            name: name.to_owned(),
            schema: schema.clone(),
            provider: provider.clone(),
            provider_name: provider_name.to_owned(),
        }))
    }

    /// Another type of the same provider.
    pub(super) fn sibling(&self, type_name: &str) -> Result<Rc<Self>, Diagnostic> {
        Self::new(&self.provider, &self.provider_name, type_name)
    }
}

impl Engine<'_> {
    pub(super) async fn support(&self, block: &Block) -> Result<Support, Diagnostics> {
        let type_name = &block.address.type_name;
        let adapter = self.catalog.for_type(type_name).await?;
        let mut suggestion = None;
        if let Some(adapter) = &adapter {
            let manifest = adapter.manifest();
            let (found, names): (_, Vec<_>) = match block.address.mode {
                Mode::Managed => (
                    adapter.resource(type_name).map(|(name, schema)| {
                        Support::Resource(adapter.clone(), name.to_owned(), schema.clone())
                    }),
                    manifest.resources.keys().collect(),
                ),
                Mode::Data => (
                    adapter.data_source(type_name).map(|(name, schema)| {
                        Support::Data(adapter.clone(), name.to_owned(), schema.clone())
                    }),
                    manifest.data_sources.keys().collect(),
                ),
            };
            if let Some(found) = found {
                return Ok(found);
            }
            suggestion = closest(type_name, names.into_iter().map(String::as_str));
        }
        let what = if block.address.mode == Mode::Data {
            "data source"
        } else {
            "resource type"
        };
        let beside = "to leave it to Terraform, give trueup Terraform's state: `terraform state pull | trueup plan --tfstate -`";
        let help = suggestion.map_or_else(
            || beside.to_owned(),
            |name| format!("did you mean {name}? Otherwise, {beside}"),
        );
        let message = format!(
            "{}: trueup has no adapter for the {what} {type_name}",
            block.address
        );
        Ok(Support::Foreign(
            Diagnostic::error(message)
                .at(block.location.clone())
                .help(help),
        ))
    }

    /// Tells expressions what is known of a block that has no adapter.
    pub(super) fn publish_foreign(
        &self,
        evaluator: &Evaluator<'_>,
        block: &Block,
        problem: Diagnostic,
    ) -> Result<(), Diagnostic> {
        if let Some(terraform) = &self.options.terraform {
            evaluator.publish_foreign(block, terraform.instances_of(&block.address));
            return Ok(());
        }
        if evaluator.is_switched_off(block) {
            evaluator.publish_foreign(block, Vec::new());
        } else if block.address.mode == Mode::Data {
            evaluator.publish_unsupported(block, problem);
        } else {
            return Err(problem);
        }
        Ok(())
    }

    /// `None` while the provider block holds something unknown.
    pub(super) fn provider(
        &self,
        evaluator: &Evaluator<'_>,
        reference: &ProviderRef,
        adapter: &Arc<Adapter>,
    ) -> Result<Option<Provider>, Diagnostics> {
        let declaration = evaluator.provider(reference, adapter.provider_fields())?;
        if !declaration.unsupported.is_empty() {
            return Err(Diagnostics(
                declaration
                    .unsupported
                    .into_iter()
                    .map(|(_, problem)| problem)
                    .collect(),
            ));
        }
        if !declaration.value.is_known() {
            return Ok(None);
        }
        if let Some((block, provider)) = self.providers.0.borrow().get(reference)
            && *block == declaration.value
        {
            return Ok(Some(provider.clone()));
        }
        let provider = adapter.configure(&declaration.value).map_err(|problems| {
            let explained = problems.into_iter().map(|problem| Diagnostic {
                help: problem.help,
                ..Diagnostic::error(format!("provider {reference}: {}", problem.message))
                    .at(declaration.location(problem.path.as_deref().unwrap_or_default()))
            });
            Diagnostics(explained.collect())
        })?;
        self.providers
            .0
            .borrow_mut()
            .insert(reference.clone(), (declaration.value, provider.clone()));
        Ok(Some(provider))
    }

    /// For an object that is known only from the state.
    pub(super) async fn stored_kind(
        &self,
        evaluator: &Evaluator<'_>,
        provider_name: &str,
        type_name: &str,
    ) -> Result<Rc<Kind>, Diagnostics> {
        let adapter = self.catalog.for_type(type_name).await?.ok_or_else(|| {
            Diagnostic::error(format!(
                "the state holds a {type_name}, and no adapter here has that type"
            ))
            .help("add its adapter again, or forget the object with `trueup state rm`")
        })?;
        let provider = self.provider(
            evaluator,
            &self.config.provider_named(provider_name),
            &adapter,
        )?;
        let provider = provider.ok_or_else(|| {
            Diagnostic::error(format!(
                "provider {provider_name} depends on a value that is not known"
            ))
        })?;
        Ok(Kind::new(&provider, provider_name, type_name)?)
    }

    /// How long reads may lag behind a write.
    pub(super) fn settling_window(&self, kind: &Kind) -> Duration {
        let declared = kind.provider.adapter().manifest().limits.settle_seconds;
        self.options
            .settle
            .unwrap_or(Duration::from_secs(declared.into()))
    }
}
