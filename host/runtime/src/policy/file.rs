//! The policy file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, de};
use trueup_core::{Diagnostic, Diagnostics, Effect, Location, SourceFile};

use super::{Checkout, Denial, Grants, Permit};
use crate::gateway::{origin_of, template};

/// In place of a digest: the adapter of that name that is built into this binary.
const BUNDLED: &str = "bundled";

/// The rules for a checkout that is not trusted. An empty one grants nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    checkout: Checkout,
    writes: bool,
    refuse: BTreeSet<Effect>,
    state: Option<String>,
    remote_states: BTreeSet<String>,
    adapters: BTreeMap<String, Permit>,
}

impl Policy {
    /// Reads the policy for the `.tf` files in `root`. One that their checkout controls is refused.
    pub fn load(path: &Path, root: &Path) -> Result<Self, Diagnostics> {
        let name = path.display().to_string();
        let checkout = Checkout::around(root).map_err(|error| {
            Diagnostic::error(format!("cannot open {}: {error}", root.display()))
        })?;
        let text = fs::read_to_string(path).map_err(|error| {
            Diagnostic::error(format!("cannot read the policy {name}: {error}"))
        })?;
        if checkout.controls(path) {
            let inside = checkout.path().display();
            let message = format!("the policy {name} is inside the checkout {inside}");
            return Err(Diagnostic::error(message)
                .help("whoever wrote the checkout could change it; keep it in another folder")
                .into());
        }
        let written: Written = toml::from_str(&text).map_err(|error| {
            let file = Arc::new(SourceFile::new(name, text.clone()));
            Diagnostic::error(format!("the policy is not valid: {}", error.message()))
                .at(error.span().map(|span| Location { file, span }))
        })?;
        Ok(Self {
            checkout,
            writes: written.writes,
            refuse: written.refuse,
            state: written.state,
            remote_states: written.remote_states,
            adapters: (written.adapters.into_iter())
                .map(|(name, section)| (name.clone(), section.into_permit(name)))
                .collect(),
        })
    }

    pub fn checkout(&self) -> &Checkout {
        &self.checkout
    }

    pub fn allows_writes(&self) -> bool {
        self.writes
    }

    pub fn refused(&self) -> &BTreeSet<Effect> {
        &self.refuse
    }

    /// Where state lives, in the form that `TRUEUP_STATE` takes.
    pub fn state_location(&self) -> Option<&str> {
        self.state.as_deref()
    }

    /// The name and digest of each adapter that it pins by a digest.
    pub(crate) fn pinned_adapters(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.adapters.iter();
        all.map(|(name, permit)| (name.as_str(), permit.digest.as_str()))
            .filter(|(_, digest)| digest.starts_with("sha256:"))
    }

    pub(crate) fn lists(&self, name: &str) -> bool {
        self.adapters.contains_key(name)
    }

    /// Whether it says that the types which start with `word` are those of the adapter `name`.
    pub(crate) fn lists_alias(&self, name: &str, word: &str) -> bool {
        (self.adapters.get(name)).is_some_and(|permit| permit.aliases.contains(word))
    }

    /// Whether the third-party adapter `name` may load, given its `sha256:…` digest.
    pub fn allows_adapter(&self, name: &str, digest: &str) -> bool {
        self.permit(name, digest, false).is_ok()
    }

    pub(crate) fn permit(&self, name: &str, digest: &str, bundled: bool) -> Result<Permit, Denial> {
        let wanted = if bundled { BUNDLED } else { digest };
        let permit = self.adapters.get(name);
        let permit = permit.filter(|permit| [wanted, digest].contains(&permit.digest.as_str()));
        permit.cloned().ok_or_else(|| {
            Denial(format!(
                "the policy does not let this {name} adapter load; to allow it, write \
                 `digest = \"{wanted}\"` under [adapters.{name}]"
            ))
        })
    }

    /// Whether a `terraform_remote_state` may read the state at this place.
    pub(crate) fn permit_remote_state(&self, place: &str) -> Result<(), Denial> {
        (self.remote_states.contains(place).then_some(())).ok_or_else(|| {
            Denial(format!(
                "the policy does not let the files read that state; to allow it, add {place:?} \
                 to `remote_states` at its top"
            ))
        })
    }

    pub(crate) fn permit_write(&self) -> Result<(), Denial> {
        let denial = "the policy allows no writes; to allow them, write `writes = true` at its top";
        (self.writes.then_some(())).ok_or_else(|| Denial(denial.to_owned()))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    writes: bool,
    refuse: BTreeSet<Effect>,
    state: Option<String>,
    remote_states: BTreeSet<String>,
    adapters: BTreeMap<String, Section>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    digest: String,
    aliases: BTreeSet<String>,
    origins: Vec<Origin>,
    secrets: BTreeMap<String, Vec<Origin>>,
    variables: BTreeSet<String>,
    files: BTreeSet<String>,
    arguments: BTreeSet<String>,
    secret_reads: BTreeSet<String>,
    read_only_posts: BTreeSet<String>,
    read_actions: BTreeSet<String>,
}

impl Section {
    fn into_permit(self, adapter: String) -> Permit {
        let plain = |origins: Vec<Origin>| origins.into_iter().map(|origin| origin.0).collect();
        Permit {
            adapter,
            digest: self.digest,
            aliases: self.aliases,
            arguments: self.arguments,
            grants: Grants {
                origins: plain(self.origins),
                secrets: (self.secrets.into_iter())
                    .map(|(source, origins)| (source, plain(origins)))
                    .collect(),
                variables: self.variables,
                files: self.files,
                secret_reads: self.secret_reads,
                read_only_posts: self.read_only_posts,
                read_actions: self.read_actions,
            },
        }
    }
}

/// A path or a wildcard is refused, since the grant would be other than it looks.
struct Origin(String);

impl<'de> Deserialize<'de> for Origin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let bare = text.trim_end_matches('/').matches('/').count() == 2
            && !text.contains(['*', '@', '?', '#'])
            && template::keeps_its_domain(&text);
        origin_of(&text).filter(|_| bare).map(Self).ok_or_else(|| {
            de::Error::custom(format!(
                "{text:?} is not an origin, such as \"https://api.example.com\""
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> Result<Policy, Diagnostics> {
        let (trusted, checkout) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::write(trusted.path().join("policy.toml"), text).unwrap();
        Policy::load(&trusted.path().join("policy.toml"), checkout.path())
    }

    #[test]
    fn an_empty_policy_grants_nothing() {
        let policy = load("").unwrap();
        assert!(!policy.allows_writes());
        assert!(policy.permit("acme", "sha256:1", true).is_err());
    }

    #[test]
    fn bundled_does_not_admit_a_stranger_of_that_name() {
        let policy = load("\u{feff}[adapters.acme]\r\ndigest = \"bundled\"\r\n").unwrap();
        assert!(policy.permit("acme", "sha256:1", true).is_ok());
        assert!(!policy.allows_adapter("acme", "sha256:1"));
    }

    #[test]
    fn scheme_host_and_port_must_all_match() {
        let text = "[adapters.a]\ndigest = 'bundled'\norigins = ['https://API.acme.test:443/']";
        let permit = load(text).unwrap().permit("a", "", true).unwrap();
        assert_eq!(permit.origin("https://api.acme.test", &[]), Ok(()));
        for other in [
            "http://api.acme.test",
            "https://api.acme.test:8443",
            "https://api.acme.test.evil.test",
        ] {
            let denial = permit.origin(other, &[]).unwrap_err().0;
            let line = format!("`origins = [\"https://api.acme.test\", \"{other}\"]`");
            assert!(denial.contains(&line), "{denial}");
        }
    }

    #[test]
    fn a_mistake_is_shown_with_its_line() {
        for (text, cause) in [
            ("\nwrite = true", "unknown field `write`"),
            ("\nrefuse = ['destroy']", "unknown variant `destroy`"),
            ("[adapters.a]\norigins = ['https://a.test/v1']", "origin"),
            ("[adapters.a]\norigins = ['https://*.a.test']", "origin"),
        ] {
            let error = load(text).unwrap_err().to_string();
            assert!(error.contains(":2: ") && error.contains(cause), "{error}");
        }
    }
}
