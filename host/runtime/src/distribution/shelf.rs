//! Finds the bytes that the lock file pins.

use std::path::{Path, PathBuf};

use trueup_core::{Diagnostic, Diagnostics};

use super::component::{confine, replace};
use super::{DistributionError, LockFile, Locked, Source, read_component, registry};
use crate::adapters::{Catalog, digest_of};
use crate::policy::Policy;

/// A folder's files, and the components fetched so far. Both are checked against the digest at
/// every use, so neither needs to be trusted.
pub struct Shelf<'a> {
    pub root: &'a Path,
    pub cache: Option<PathBuf>,
    pub policy: Option<&'a Policy>,
}

impl Shelf<'_> {
    /// Adds the locked adapters. One that is missing or changed is an error when it is first used.
    pub fn stock(&self, catalog: &mut Catalog, lock: &LockFile) -> Result<(), Diagnostics> {
        for (name, locked) in &lock.adapters {
            match self.find(name, locked) {
                Ok(component) => catalog.add(component, name, Some(locked.grants.clone()))?,
                Err(why) => catalog.add_unavailable(name, why.into())?,
            }
        }
        self.stock_for_policy(catalog)
    }

    /// The checkout writes the lock file. Were an adapter that it leaves out simply absent, that
    /// adapter's resources would be passed over as Terraform's, and escape the plan and its guards.
    fn stock_for_policy(&self, catalog: &mut Catalog) -> Result<(), Diagnostics> {
        for (name, digest) in self.policy.iter().flat_map(|it| it.pinned_adapters()) {
            if catalog.has_pinned(name, digest) {
                continue;
            }
            let kept = self.place(digest).and_then(|it| read_component(&it).ok());
            match kept.filter(|component| digest_of(component) == digest) {
                Some(component) => catalog.add(component, name, None)?,
                None => {
                    let message =
                        format!("the policy names the {name} adapter, and trueup.lock lacks it");
                    let help =
                        format!("restore trueup.lock, or take [adapters.{name}] out of the policy");
                    catalog.add_absent(name, Diagnostic::error(message).help(help).into())?;
                }
            }
        }
        Ok(())
    }

    /// Makes sure that the adapter is at hand, and says whether that took a download.
    pub async fn fetch(&self, name: &str, locked: &Locked) -> Result<bool, DistributionError> {
        match (self.find(name, locked), &locked.source) {
            (Err(DistributionError::NotFetched(_)), Source::Registry(reference)) => {
                self.keep(&registry::pull_digest(reference, &locked.digest).await?)?;
                Ok(true)
            }
            (found, _) => found.map(|_| false),
        }
    }

    /// Keeps a component that came from a registry.
    pub fn keep(&self, component: &[u8]) -> Result<(), DistributionError> {
        let place = self.place(&digest_of(component));
        replace(&place.ok_or(DistributionError::NoCache)?, component)
    }

    fn place(&self, digest: &str) -> Option<PathBuf> {
        let name = format!("components/{}.wasm", digest.replace(':', "-"));
        Some(self.cache.as_ref()?.join(name))
    }

    fn find(&self, name: &str, locked: &Locked) -> Result<Vec<u8>, DistributionError> {
        if let Some(policy) = self.policy {
            (policy.permit(name, &locked.digest, false))
                .map_err(|denial| DistributionError::Denied(denial.0))?;
        }
        let is_locked = |component: &Vec<u8>| digest_of(component) == locked.digest;
        let name = name.to_owned();
        if let Source::File(path) = &locked.source {
            let path = self.root.join(path);
            confine(&path, self.policy)?;
            let origin = locked.source.to_string();
            return Some(read_component(&path)?)
                .filter(is_locked)
                .ok_or(DistributionError::Changed { name, origin });
        }
        let kept = self
            .place(&locked.digest)
            .and_then(|place| read_component(&place).ok());
        kept.filter(is_locked).ok_or(match self.policy {
            None => DistributionError::NotFetched(name),
            Some(_) => DistributionError::NotFetchedUnderPolicy(name),
        })
    }
}
