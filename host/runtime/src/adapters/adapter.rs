//! A loaded adapter: its schemas, and the step from a `provider` block to a [`Provider`].

use std::collections::BTreeMap;
use std::sync::Arc;

use trueup_core::Value;
use trueup_core::schema::{DataSchema, Field, Fields, Manifest, Presence, ResourceSchema};

use super::connection::connect;
use super::{Provider, ProviderProblem, Surroundings};
use crate::gateway::auth;
use crate::policy::Permit;
use crate::sandbox::Program;

/// Where an adapter came from, and so how far it is trusted.
pub(super) struct Provenance {
    pub(super) digest: String,
    pub(super) bundled: bool,
    pub(super) is_newcomer: bool,
    /// None without a policy.
    pub(super) permit: Option<Permit>,
}

pub struct Adapter {
    pub(super) program: Arc<Program>,
    pub(super) provenance: Provenance,
    pub(super) surroundings: Arc<Surroundings>,
    manifest: Manifest,
    provider_fields: Fields,
}

impl Adapter {
    pub(super) fn new(
        program: Arc<Program>,
        manifest: Manifest,
        provenance: Provenance,
        surroundings: Arc<Surroundings>,
    ) -> Self {
        // Defaults and requirements apply only once the environment and the files have had a say.
        let arguments = manifest.settings.iter().filter(|setting| !setting.hidden);
        let arguments = arguments.map(|setting| Field {
            presence: Presence::Optional,
            default: None,
            sensitive: auth::is_secret(&manifest, setting),
            ..setting.field.clone()
        });
        Self {
            program,
            provenance,
            surroundings,
            provider_fields: arguments.collect::<Vec<_>>().into(),
            manifest,
        }
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn digest(&self) -> &str {
        &self.provenance.digest
    }

    /// Whether it is bundled, and earlier releases lacked it.
    pub fn is_newcomer(&self) -> bool {
        self.provenance.is_newcomer
    }

    /// What a `provider` block may hold.
    pub fn provider_fields(&self) -> &Fields {
        &self.provider_fields
    }

    /// The type's own name, and its schema.
    pub fn resource(&self, name_or_alias: &str) -> Option<(&str, &Arc<ResourceSchema>)> {
        look_up(&self.manifest.resources, name_or_alias, |schema| {
            &schema.aliases
        })
    }

    /// The type's own name, and its schema.
    pub fn data_source(&self, name_or_alias: &str) -> Option<(&str, &Arc<DataSchema>)> {
        look_up(&self.manifest.data_sources, name_or_alias, |schema| {
            &schema.aliases
        })
    }

    /// Resolves settings and finds credentials, without touching the network.
    pub fn configure(self: &Arc<Self>, block: &Value) -> Result<Provider, Vec<ProviderProblem>> {
        let printable = |text: &str| self.surroundings.network.redactor.printable(text);
        let safe = |problem: ProviderProblem| ProviderProblem {
            message: printable(&problem.message),
            help: problem.help.as_deref().map(printable),
            ..problem
        };
        let permit = self.provenance.permit.as_ref();
        match connect(&self.manifest, block, &self.surroundings, permit) {
            Ok((settings, gateway)) => Ok(Provider::new(Arc::clone(self), settings, gateway)),
            Err(problems) => Err(problems.into_iter().map(safe).collect()),
        }
    }
}

impl std::fmt::Debug for Adapter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Adapter").field(&self.manifest.name).finish()
    }
}

fn look_up<'a, T>(
    schemas: &'a BTreeMap<String, Arc<T>>,
    wanted: &str,
    aliases: impl Fn(&T) -> &[String],
) -> Option<(&'a str, &'a Arc<T>)> {
    let by_alias = || (schemas.iter()).find(|(_, it)| aliases(it).iter().any(|it| it == wanted));
    let (name, schema) = schemas.get_key_value(wanted).or_else(by_alias)?;
    Some((name, schema))
}
