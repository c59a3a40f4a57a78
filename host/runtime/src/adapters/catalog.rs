//! The adapters that a run can use, each loaded when it is first needed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use futures::future::join_all;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use trueup_core::schema::Manifest;
use trueup_core::{Diagnostic, Diagnostics};

use super::adapter::Provenance;
use super::{Adapter, Surroundings, manifest};
use crate::gateway::Network;
use crate::policy::{Grants, Policy};
use crate::recording::Traffic;
use crate::sandbox::Program;

/// Of a broken manifest's faults, so that it cannot flood the terminal.
const MAX_FAULTS_SHOWN: usize = 20;

/// An adapter that is built into the binary.
pub struct Bundled {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub component: &'static [u8],
}

#[derive(Default)]
pub struct CatalogOptions {
    pub bundled: &'static [Bundled],
    /// The bundled adapters that earlier releases lacked. A folder that worked then must still work,
    /// so they give way to a third party's adapter, and to a policy that does not list them.
    pub newcomers: &'static [&'static str],
    /// The folder of `.tf` files.
    pub root: PathBuf,
    /// For compiled components. Under a policy, one that the checkout controls is not used.
    pub cache: Option<PathBuf>,
    pub environment: BTreeMap<String, String>,
    /// `environment` holds the simulator's variables. Endpoints and credentials from provider
    /// blocks and config files are ignored, and only `TRUEUP_SIM_URL`'s origin can be reached.
    pub simulated: bool,
    pub policy: Option<Policy>,
    pub audit_log: Option<PathBuf>,
    pub traffic: Traffic,
}

pub struct Catalog {
    entries: Vec<Entry>,
    cache: Option<PathBuf>,
    surroundings: Arc<Surroundings>,
}

struct Entry {
    name: String,
    /// Known without loading only for a bundled adapter.
    aliases: &'static [&'static str],
    component: Bytes,
    bundled: bool,
    is_newcomer: bool,
    /// Only the policy names it, so the folder may well have no use for it.
    is_absent: bool,
    approved: Option<Grants>,
    loaded: OnceCell<Result<Arc<Adapter>, Diagnostics>>,
}

impl Entry {
    fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.aliases.contains(&name)
    }
}

/// A component's digest as locks, plans and policies write it: `sha256:…`.
pub fn digest_of(component: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(component)))
}

impl Catalog {
    /// Lets a simulated run reach the Kubernetes API at this URL too.
    pub(crate) fn admit_lent(&self, url: &str) {
        let origin = || crate::gateway::origin_of(url).unwrap_or_default();
        self.surroundings.network.lent.get_or_init(origin);
    }

    pub fn new(options: CatalogOptions) -> Result<Self, Diagnostics> {
        let audit_log = options.audit_log.as_deref();
        if let (Some(policy), Some(path)) = (&options.policy, audit_log)
            && path.is_symlink()
            && policy.checkout().controls(path)
        {
            let path = path.display();
            let message = format!("the audit log {path} is a link that the checkout controls");
            return Err(Diagnostic::error(message).into());
        }
        let network = Network::new(
            &options.environment,
            options.simulated,
            audit_log,
            options.traffic,
        )?;
        let surroundings = Surroundings {
            root: options.root,
            environment: options.environment,
            simulated: options.simulated,
            policy: options.policy,
            network: Arc::new(network),
        };
        let entries = options.bundled.iter().map(|bundled| Entry {
            name: bundled.name.to_owned(),
            aliases: bundled.aliases,
            component: Bytes::from_static(bundled.component),
            bundled: true,
            is_newcomer: options.newcomers.contains(&bundled.name),
            is_absent: false,
            approved: None,
            loaded: OnceCell::new(),
        });
        Ok(Self {
            entries: entries.collect(),
            cache: (options.cache.map(|cache| cache.join("compiled")))
                .filter(|cache| !surroundings.is_untrusted(cache)),
            surroundings: Arc::new(surroundings),
        })
    }

    pub fn traffic(&self) -> &Traffic {
        &self.surroundings.network.traffic
    }

    /// Adds a third party's adapter. It will not load if it has another name, or asks for more than
    /// `grants`. Under a policy, the policy alone decides and `grants` count for nothing.
    pub fn add(
        &mut self,
        component: Vec<u8>,
        expected_name: &str,
        grants: Option<Grants>,
    ) -> Result<(), Diagnostics> {
        let refuse = |why: &str| {
            let message = format!("cannot add the adapter {expected_name:?}: {why}");
            Err(Diagnostic::error(message).into())
        };
        if !manifest::is_adapter_name(expected_name) {
            return refuse("a name has only lower-case letters, digits and `-`");
        }
        (self.entries).retain(|entry| !(entry.is_newcomer && entry.name == expected_name));
        if self.has(expected_name) {
            return refuse("another adapter has that name");
        }
        self.entries.push(Entry {
            name: expected_name.to_owned(),
            aliases: &[],
            component: component.into(),
            bundled: false,
            is_newcomer: false,
            is_absent: false,
            approved: grants.filter(|_| self.policy().is_none()),
            loaded: OnceCell::new(),
        });
        Ok(())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.answers_to(name))
    }

    fn newcomer(&self, name: &str) -> Option<&Entry> {
        (self.entries.iter()).find(|entry| entry.is_newcomer && entry.name == name)
    }

    /// Whether it has the adapter that a policy means by this name and digest.
    pub(crate) fn has_pinned(&self, name: &str, digest: &str) -> bool {
        self.has(name) && (self.newcomer(name)).is_none_or(|it| digest_of(&it.component) == digest)
    }

    /// The policy's refusal, if this type is a newcomer's and the policy does not list that.
    pub(crate) fn ungranted(&self, type_name: &str) -> Option<Diagnostic> {
        let entry = self.newcomer(type_name.split('_').next()?)?;
        let policy = self.policy().filter(|it| !it.lists(&entry.name))?;
        let denial = policy.permit(&entry.name, "", true).err()?;
        Some(Diagnostic::error(denial.0))
    }

    /// Reserves the name of an adapter whose bytes are not at hand. Using it fails with `why`.
    pub fn add_unavailable(&mut self, name: &str, why: Diagnostics) -> Result<(), Diagnostics> {
        self.add(Vec::new(), name, None)?;
        if let Some(entry) = self.entries.last_mut() {
            entry.loaded = OnceCell::from(Err(why));
        }
        Ok(())
    }

    /// The same for one that the policy names and the folder does not.
    pub(crate) fn add_absent(&mut self, name: &str, why: Diagnostics) -> Result<(), Diagnostics> {
        self.add_unavailable(name, why)?;
        if let Some(entry) = self.entries.last_mut() {
            entry.is_absent = true;
        }
        Ok(())
    }

    /// A warning if the adapter `name` has this type only by an alias that the policy does not list.
    pub(crate) fn unlisted_alias(&self, name: &str, type_name: &str) -> Option<Diagnostic> {
        let word = type_name.split('_').next()?;
        ((!self.has(word) || (word != name && self.newcomer(word).is_some()))
            && !self.policy()?.lists_alias(name, word))
        .then(|| {
            let message =
                format!("a checkout with no trueup.lock could have the {word}_ types passed over");
            Diagnostic::warning(message).help(format!(
                "write `aliases = [\"{word}\"]` under [adapters.{name}] in the policy"
            ))
        })
    }

    /// The bytes of the adapter that has this name, if it loads.
    pub async fn component(&self, name: &str) -> Result<Option<Vec<u8>>, Diagnostics> {
        let Some(entry) = self.entries.iter().find(|entry| entry.answers_to(name)) else {
            return Ok(None);
        };
        self.load(entry).await?;
        Ok(Some(entry.component.to_vec()))
    }

    /// What a component says about itself, without adding it or granting it anything.
    pub async fn inspect(&self, component: Vec<u8>) -> Result<Manifest, Diagnostics> {
        let digest = digest_of(&component);
        let (_, manifest) = self.open("given", component.into(), &digest, false).await?;
        Ok(manifest)
    }

    /// The adapter whose name or alias is the type's first word. A provider's name works as well.
    pub async fn for_type(&self, type_name: &str) -> Result<Option<Arc<Adapter>>, Diagnostics> {
        let name = type_name.split('_').next().unwrap_or_default();
        let mut settled = self.entries.iter().filter(|entry| !entry.is_newcomer);
        if let Some(entry) = settled.find(|entry| entry.answers_to(name)) {
            return self.load(entry).await.map(Some);
        }
        let mut claimants = Vec::new();
        for entry in self.entries.iter().filter(|entry| !entry.bundled) {
            let may_have_it = self.policy().is_some_and(|policy| match entry.is_absent {
                true => policy.lists_alias(&entry.name, name),
                false => policy.pinned_adapters().any(|(it, _)| it == entry.name),
            });
            let adapter = match self.load(entry).await {
                // The type may be under one of its aliases, and the checkout can keep it from loading.
                Err(problems) if may_have_it => {
                    return Err(problems);
                }
                loaded => loaded.ok(),
            };
            let claims = |it: &Arc<Adapter>| it.manifest().aliases.iter().any(|it| it == name);
            claimants.extend(adapter.filter(claims));
        }
        if claimants.len() > 1 {
            return Err(Diagnostic::error(format!("two adapters have the alias {name:?}")).into());
        }
        match self.newcomer(name) {
            Some(entry) if claimants.is_empty() && self.ungranted(name).is_none() => {
                self.load(entry).await.map(Some)
            }
            _ => Ok(claimants.pop()),
        }
    }

    /// Under a policy, only those that it lets load.
    pub async fn all(&self) -> Result<Vec<Arc<Adapter>>, Diagnostics> {
        let allowed = self.entries.iter().filter(|entry| {
            self.policy().is_none_or(|policy| {
                let digest = digest_of(&entry.component);
                policy.permit(&entry.name, &digest, entry.bundled).is_ok()
            })
        });
        let loaded = join_all(allowed.map(|entry| self.load(entry))).await;
        loaded.into_iter().collect()
    }

    /// Every adapter's name, whether or not it is loaded.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// Of the adapters that are loaded, by name.
    pub fn digests(&self) -> BTreeMap<String, String> {
        let digest = |entry: &Entry| {
            let adapter = entry.loaded.get()?.as_ref().ok()?;
            Some((entry.name.clone(), adapter.digest().to_owned()))
        };
        self.entries.iter().filter_map(digest).collect()
    }

    pub(crate) fn is_simulated(&self) -> bool {
        self.surroundings.simulated
    }

    pub fn policy(&self) -> Option<&Policy> {
        self.surroundings.policy.as_ref()
    }

    /// Masks every credential and token seen so far.
    pub fn redact(&self, text: &str) -> String {
        self.surroundings.network.redactor.redact(text)
    }

    async fn load(&self, entry: &Entry) -> Result<Arc<Adapter>, Diagnostics> {
        entry.loaded.get_or_init(|| self.admit(entry)).await.clone()
    }

    async fn admit(&self, entry: &Entry) -> Result<Arc<Adapter>, Diagnostics> {
        let (name, digest) = (&entry.name, digest_of(&entry.component));
        // Before compiling: not even the compiler sees a component that the policy does not name.
        let permit = (self
            .policy()
            .map(|it| it.permit(name, &digest, entry.bundled)))
        .transpose()
        .map_err(|denial| Diagnostic::error(denial.0))?;
        let (program, manifest) = self
            .open(name, entry.component.clone(), &digest, entry.bundled)
            .await?;

        if manifest.name != *name {
            let fault = format!("it calls itself {:?}", manifest.name);
            return Err(self.unloadable(name, [fault]));
        }
        let others = || {
            self.entries
                .iter()
                .filter(|other| other.name != *name && !other.is_newcomer)
        };
        let mut aliases = manifest.aliases.iter();
        if let Some(alias) = aliases.find(|alias| others().any(|other| other.answers_to(alias))) {
            let fault = format!("its alias {alias:?} is another adapter's name");
            return Err(self.unloadable(name, [fault]));
        }
        let wider = (entry.approved.iter()).flat_map(|it| Grants::of(&manifest).beyond(it));
        let wider: Vec<_> = (wider.map(|it| format!("it was not approved to {it}"))).collect();
        if !wider.is_empty() {
            return Err(self.unloadable(name, wider));
        }
        let provenance = Provenance {
            digest,
            bundled: entry.bundled,
            is_newcomer: entry.is_newcomer,
            permit,
        };
        let surroundings = Arc::clone(&self.surroundings);
        let adapter = Adapter::new(program, manifest, provenance, surroundings);
        Ok(Arc::new(adapter))
    }

    async fn open(
        &self,
        name: &str,
        component: Bytes,
        digest: &str,
        is_bundled: bool,
    ) -> Result<(Arc<Program>, Manifest), Diagnostics> {
        let (cache, network) = (self.cache.as_deref(), &self.surroundings.network);
        let program = Program::load(name, component, digest, is_bundled, cache, network).await;
        let program =
            Arc::new(program.map_err(|error| self.unloadable(name, [error.to_string()]))?);
        if let Some(Ok(manifest)) = program.cached_manifest().as_deref().map(manifest::parse) {
            return Ok((program, manifest));
        }
        let text = (program.describe().await).map_err(|it| Diagnostic::error(it.to_string()))?;
        let manifest = manifest::parse(&text).map_err(|faults| {
            let faults = faults.iter().map(|it| format!("in its manifest, {it}"));
            self.unloadable(name, faults)
        })?;
        program.cache_manifest(&text);
        Ok((program, manifest))
    }

    fn unloadable(&self, name: &str, faults: impl IntoIterator<Item = String>) -> Diagnostics {
        let diagnostic = |fault: String| {
            let fault = self.surroundings.network.redactor.printable(&fault);
            Diagnostic::error(format!("cannot load the {name} adapter: {fault}"))
        };
        let faults = faults.into_iter().take(MAX_FAULTS_SHOWN);
        Diagnostics(faults.map(diagnostic).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_an_alias_that_the_policy_lacks_is_warned_of() {
        let (trusted, checkout) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let path = trusted.path().join("policy.toml");
        std::fs::write(&path, "[adapters.acme]\naliases = [\"listed\"]").unwrap();
        let options = CatalogOptions {
            policy: Some(Policy::load(&path, checkout.path()).unwrap()),
            ..CatalogOptions::default()
        };
        let mut catalog = Catalog::new(options).unwrap();
        catalog.add(Vec::new(), "acme", None).unwrap();
        assert!(catalog.unlisted_alias("acme", "acme_pool").is_none());
        assert!(catalog.unlisted_alias("acme", "listed_pool").is_none());
        let warning = catalog.unlisted_alias("acme", "other_pool").unwrap();
        assert!(warning.help.unwrap().contains("aliases = [\"other\"]"));
    }
}
