//! From a block to the adapter, schema and configured provider that serve it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use trueup_config::{Block, BuiltIn, Config, Declaration, Evaluator, ProviderRef};
use trueup_core::schema::{DataSchema, Fields, ResourceSchema};
use trueup_core::{BlockAddr, Diagnostic, Diagnostics, Mode, ResourceType, Value, closest};

use crate::adapters::{Adapter, Catalog, Provider};
use crate::ports::Connections;
pub(super) use crate::ports::kind_of;

pub(super) struct Providers<'p> {
    config: &'p Config,
    catalog: &'p Catalog,
    built_ins: HashMap<BlockAddr, BuiltIn>,
    /// Each with the block that it was configured from.
    configured: RefCell<HashMap<ProviderRef, (Value, Provider)>>,
    /// The blocks that have been found to have an adapter.
    pub(super) served: RefCell<BTreeSet<BlockAddr>>,
    pub(super) connections: Rc<Connections>,
}

pub(super) enum Support {
    Served(Served),
    BuiltIn(BuiltIn),
    /// No adapter has this type; the diagnostic says so.
    Foreign(Diagnostic),
}

pub(super) struct Served {
    pub adapter: Arc<Adapter>,
    /// The type's own name, where the block may use an alias.
    pub type_name: String,
    pub schema: Schema,
}

pub(super) enum Schema {
    Resource(Arc<ResourceSchema>),
    Data(Arc<DataSchema>),
}

impl Served {
    pub(super) fn fields(&self) -> &Fields {
        match &self.schema {
            Schema::Resource(schema) => &schema.fields,
            Schema::Data(schema) => &schema.fields,
        }
    }
}

/// Why a declaration cannot be used, if it cannot.
pub(super) fn mistakes(declaration: Result<Declaration, Diagnostics>) -> Diagnostics {
    match declaration {
        Ok(it) => Diagnostics(
            it.unsupported
                .into_iter()
                .map(|(_, problem)| problem)
                .collect(),
        ),
        Err(problems) => problems,
    }
}

impl<'p> Providers<'p> {
    pub(super) fn new(
        config: &'p Config,
        catalog: &'p Catalog,
        built_ins: HashMap<BlockAddr, BuiltIn>,
    ) -> Self {
        Self {
            config,
            catalog,
            built_ins,
            configured: RefCell::default(),
            served: RefCell::default(),
            connections: Rc::default(),
        }
    }

    pub(super) fn is_built_in(&self, block: &BlockAddr) -> bool {
        self.built_ins.contains_key(block)
    }

    pub(super) async fn support(&self, block: &Block) -> Result<Support, Diagnostics> {
        if let Some(&kind) = self.built_ins.get(&block.address) {
            let obstacle = self.config.needs_terraform(block);
            return Ok(obstacle.map_or(Support::BuiltIn(kind), Support::Foreign));
        }
        let type_name = &block.address.type_name;
        let mut suggestion = None;
        if let Some(adapter) = self.catalog.for_type(type_name).await? {
            let manifest = adapter.manifest();
            let (found, names): (_, Vec<_>) = match block.address.mode {
                Mode::Managed => (
                    adapter
                        .resource(type_name)
                        .map(|(name, it)| (name, Schema::Resource(it.clone()))),
                    manifest.resources.keys().collect(),
                ),
                Mode::Data => (
                    adapter
                        .data_source(type_name)
                        .map(|(name, it)| (name, Schema::Data(it.clone()))),
                    manifest.data_sources.keys().collect(),
                ),
            };
            if let Some((name, schema)) = found {
                self.served.borrow_mut().insert(block.address.clone());
                let (adapter, type_name) = (adapter.clone(), name.to_owned());
                return Ok(Support::Served(Served {
                    adapter,
                    type_name,
                    schema,
                }));
            }
            suggestion =
                closest(type_name, names.into_iter().map(String::as_str)).map(str::to_owned);
        }
        let mut problem = super::no_adapter::problem(block, suggestion);
        if let Some(denial) = self.catalog.ungranted(type_name) {
            problem.help = Some(denial.message.clone());
        }
        Ok(Support::Foreign(problem))
    }

    /// `None` while the provider block holds something unknown.
    pub(super) fn provider(
        &self,
        evaluator: &Evaluator<'_>,
        reference: &ProviderRef,
        adapter: &Arc<Adapter>,
    ) -> Result<Option<Provider>, Diagnostics> {
        let declaration = evaluator.provider(reference, adapter.provider_fields())?;
        if !declaration.unsupported.is_empty() && !self.config.is_trial() {
            return Err(mistakes(Ok(declaration)));
        }
        if !declaration.value.is_known() {
            return Ok(None);
        }
        if let Some((block, provider)) = self.configured.borrow().get(reference)
            && *block == declaration.value
            && Arc::ptr_eq(provider.adapter(), adapter)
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
        self.connections.add(&reference.to_string(), &provider);
        (self.configured.borrow_mut())
            .insert(reference.clone(), (declaration.value, provider.clone()));
        Ok(Some(provider))
    }

    /// For an object that is known only from the state. `None` while its provider is unknown.
    pub(super) async fn try_stored_kind(
        &self,
        evaluator: &Evaluator<'_>,
        (provider_name, type_name): (&str, &str),
    ) -> Result<Option<Rc<ResourceType>>, Diagnostics> {
        let adapter = self.catalog.for_type(type_name).await?.ok_or_else(|| {
            Diagnostic::error(format!(
                "the state holds a {type_name}, and no adapter here has that type; `trueup adapter add` brings back one that was removed"
            ))
            .help("add its adapter again, or forget the object with `trueup state rm`")
        })?;
        let Some(provider) = self.provider(
            evaluator,
            &self.config.provider_named(provider_name),
            &adapter,
        )?
        else {
            return Ok(None);
        };
        self.connections.add(provider_name, &provider);
        Ok(Some(kind_of(&provider, provider_name, type_name)?))
    }

    pub(super) async fn stored_kind(
        &self,
        evaluator: &Evaluator<'_>,
        stored: (&str, &str),
    ) -> Result<Rc<ResourceType>, Diagnostics> {
        let unknown = || {
            Diagnostic::error(format!(
                "provider {} depends on a value that is not known",
                stored.0
            ))
        };
        Ok(self
            .try_stored_kind(evaluator, stored)
            .await?
            .ok_or_else(unknown)?)
    }

    /// Another type of the same provider.
    pub(super) fn sibling(
        &self,
        kind: &ResourceType,
        type_name: &str,
    ) -> Result<Rc<ResourceType>, Diagnostic> {
        let provider = self
            .connections
            .serving(kind)
            .map_err(|it| Diagnostic::error(it.to_string()))?;
        kind_of(&provider, &kind.provider, type_name)
    }

    /// The schema of a type, if a provider for it has been configured.
    pub(super) fn schema(&self, type_name: &str) -> Option<Arc<ResourceSchema>> {
        let configured = self.configured.borrow();
        configured
            .values()
            .find_map(|(_, it)| Some(it.adapter().resource(type_name)?.1.clone()))
    }
}
