//! Versions, compared by component.

use std::cmp::Ordering;

/// `1.30.5-gke.100` is `[1, 30, 5, 100]`. Text that does not start with a number has none.
fn components(version: &str) -> Option<Vec<u64>> {
    let version = version.strip_prefix('v').unwrap_or(version);
    if !version.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    version
        .split(|c: char| !c.is_ascii_digit())
        .filter(|part| !part.is_empty())
        .map(|part| part.parse().ok())
        .collect()
}

/// Compares the components that both have, so `1.30` equals `1.30.5`.
pub(crate) fn compare(left: &str, right: &str) -> Option<Ordering> {
    let (left, right) = (components(left)?, components(right)?);
    let shared = left.len().min(right.len());
    Some(left[..shared].cmp(&right[..shared]))
}
