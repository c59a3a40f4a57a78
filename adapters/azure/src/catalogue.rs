//! The machine sizes and Kubernetes versions that a region offers.

use trueup_adapter_sdk::{Context, Error, Json, Result, Value, Verdict, segment};

use crate::{arm, ids};

pub(crate) struct Version {
    pub name: String,
    pub is_default: bool,
    pub is_preview: bool,
}

pub(crate) fn parts(version: &str) -> Vec<u32> {
    let parts = version.trim_start_matches('v').split('.');
    parts.map_while(|part| part.parse().ok()).collect()
}

pub(crate) fn minor(version: &str) -> u32 {
    parts(version).get(1).copied().unwrap_or_default()
}

/// Every patch, oldest first.
pub(crate) fn versions(cx: &Context, subscription: &str, location: &str) -> Result<Vec<Version>> {
    let service = ids::service_path(subscription);
    let path = format!(
        "{service}/locations/{}/kubernetesVersions",
        segment(location)
    );
    let mut versions = Vec::new();
    for minor in cx.require(&arm::get(path))?.items("values") {
        let patches = minor["patchVersions"].as_object().into_iter().flatten();
        versions.extend(patches.map(|(name, _)| Version {
            name: name.clone(),
            is_default: minor.flag("isDefault"),
            is_preview: minor.flag("isPreview"),
        }));
    }
    versions.sort_by_key(|version| parts(&version.name));
    Ok(versions)
}

/// The credentials may reach no further than one resource group, and then AKS is left to judge.
fn if_allowed<T: Default>(read: Result<T>) -> Result<T> {
    match read {
        Err(Error::Vendor(refusal)) if refusal.status == Some(403) => Ok(T::default()),
        read => read,
    }
}

/// AKS goes on taking a patch for a while after it has left the list, so this only warns.
pub(crate) fn check_version(
    cx: &Context,
    (subscription, location): (&str, &str),
    (path, version): (&str, &str),
    verdict: &mut Verdict,
) -> Result<()> {
    let offered = if_allowed(versions(cx, subscription, location))?;
    let fits = |it: &Version| parts(&it.name).starts_with(&parts(version));
    if let ([oldest, .., newest], false) = (&offered[..], offered.iter().any(fits)) {
        let message = format!(
            "{location} does not list the version {version}; its versions run from {} to {}",
            oldest.name, newest.name
        );
        verdict.warn(path, message);
    }
    Ok(())
}

pub(crate) fn check_size(
    cx: &Context,
    (subscription, location): (&str, &str),
    (path, size): (&str, &str),
    verdict: &mut Verdict,
) -> Result<()> {
    let (subscription, region) = (segment(subscription), segment(location));
    let list = format!(
        "subscriptions/{subscription}/providers/Microsoft.Compute/locations/{region}/vmSizes"
    );
    let offered = if_allowed(cx.require(&arm::get(list).query("api-version", "2024-07-01")))?;
    let sizes = offered.items("value");
    let is_it = |it: &Value| {
        it.text("name")
            .is_some_and(|name| name.eq_ignore_ascii_case(size))
    };
    if !sizes.is_empty() && !sizes.iter().any(is_it) {
        verdict.refuse(path, format!("{location} has no machine size {size}"));
    }
    Ok(())
}
