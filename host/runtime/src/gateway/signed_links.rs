//! URLs that a reply says to poll. Their signatures stay here, in memory, so that no adapter,
//! journal, log or recording holds one.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use url::{Position, Url};

use super::{Redactor, Route};

/// A shorter part of a signature is a time or a version, and could turn up in data by chance.
const SHORTEST_SECRET: usize = 20;

/// Each link as it was given, by its spelling without the signature.
#[derive(Default)]
pub(super) struct SignedLinks(Mutex<HashMap<Url, Url>>);

impl SignedLinks {
    /// The link as an adapter sees it. `None` if it does not lead beneath the service's base URL.
    pub(super) fn keep(&self, route: &Route, link: &str, redactor: &Redactor) -> Option<String> {
        let signature = &route.service.links.as_ref()?.signature;
        let signed = route.base.join(link).ok()?;
        for (name, value) in signed.query_pairs() {
            if value.len() >= SHORTEST_SECRET && signature.iter().any(|it| *it == name) {
                redactor.learn(&value);
            }
        }
        let unsigned = without(signature, &signed);
        let relative = unsigned[..Position::AfterQuery].strip_prefix(route.base.as_str())?;
        let relative = relative.to_owned();
        if signed.query_pairs().count() > unsigned.query_pairs().count() {
            self.links().insert(unsigned, signed);
        }
        Some(relative)
    }

    /// Puts the signature back, if this is a link that had one.
    pub(super) fn restore(&self, url: &mut Url) {
        if let Some(signed) = self.links().get(url) {
            url.clone_from(signed);
        }
    }

    fn links(&self) -> MutexGuard<'_, HashMap<Url, Url>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The URL without these parameters, and with the others encoded as a request's are.
pub(super) fn without(parameters: &[String], url: &Url) -> Url {
    let kept = (url.query_pairs()).filter(|(name, _)| !parameters.iter().any(|it| it == name));
    let kept: Vec<_> = kept.collect();
    let mut bare = url.clone();
    bare.set_query(None);
    if !kept.is_empty() {
        bare.query_pairs_mut().extend_pairs(kept);
    }
    bare
}
