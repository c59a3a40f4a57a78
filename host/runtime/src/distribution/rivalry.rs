//! What one adapter must not take from another.

use std::collections::BTreeSet;

use trueup_core::schema::Manifest;

use crate::policy::Grants;

/// A sentence for each name or credential of `holder`'s that `newcomer` claims. A type starts with
/// its adapter's name or alias, so distinct names mean distinct types.
pub fn clashes(newcomer: &Manifest, holder: &Manifest) -> Vec<String> {
    let owner = &holder.name;
    let (ours, theirs) = (names(newcomer), names(holder));
    let taken = ours.intersection(&theirs);
    let mut found: Vec<_> = taken
        .map(|name| format!("the name {name} is the {owner} adapter's"))
        .collect();

    let (ours, theirs) = (Grants::of(newcomer), Grants::of(holder));
    let shared = exposed(&theirs, &ours).chain(exposed(&ours, &theirs));
    let shared: BTreeSet<_> = shared.collect();
    found.extend(shared.iter().map(|source| {
        format!("{source} holds a credential, and the {owner} adapter already uses it")
    }));
    found
}

fn names(manifest: &Manifest) -> BTreeSet<&String> {
    manifest.aliases.iter().chain([&manifest.name]).collect()
}

/// The secrets of `owner`'s that `other` would send or see.
fn exposed<'a>(owner: &'a Grants, other: &'a Grants) -> impl Iterator<Item = &'a String> {
    owner.secrets.keys().filter(|secret| {
        let mut used = other
            .secrets
            .keys()
            .chain(&other.variables)
            .chain(&other.files);
        used.any(|source| canonical(source) == canonical(secret))
    })
}

/// Windows ignores the case of variables and of files.
fn canonical(source: &str) -> String {
    source.to_lowercase().replace("$home/", "~/")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn manifest(name: &str, alias: &str, secret: &str, plain: &str) -> Manifest {
        let manifest = json!({
            "name": name,
            "aliases": [alias],
            "settings": [
                {"field": {"name": "token", "sensitive": true}, "env": [secret]},
                {"field": {"name": "region"}, "env": [plain]},
            ],
        });
        serde_json::from_value(manifest).unwrap()
    }

    #[test]
    fn names_and_credentials_stay_with_their_adapter() {
        let holder = manifest("acme", "old-acme", "ACME_TOKEN", "REGION");
        let against =
            |name, alias, secret, plain| clashes(&manifest(name, alias, secret, plain), &holder);
        assert_eq!(against("b", "c", "B_TOKEN", "REGION"), [""; 0]);
        assert_eq!(
            against("acme", "c", "B_TOKEN", "B"),
            ["the name acme is the acme adapter's"]
        );
        assert_eq!(
            against("b", "old-acme", "B_TOKEN", "B"),
            ["the name old-acme is the acme adapter's"]
        );
        let stolen = ["ACME_TOKEN holds a credential, and the acme adapter already uses it"];
        assert_eq!(against("b", "c", "ACME_TOKEN", "B"), stolen);
        assert_eq!(against("b", "c", "B_TOKEN", "acme_token"), stolen);
    }
}
