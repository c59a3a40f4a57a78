//! Whether the replies show that an object does not exist.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use trueup_core::{Method, Request, Response};

use super::mentions::Mentions;
use super::names::Names;
use super::replies::{doubt, is_json, is_not_found, is_success, junk, refuse_junk};
use crate::adapters::AdapterError;
use crate::gateway::{Exchange, Gateway, Reader};

/// An object's collection, its parent, and its parent's collection.
const ANCESTORS_TRIED: usize = 3;
const WAY_OUT: &str = "if it is really gone, `trueup state rm` forgets it";

/// What one provider configuration has learnt that lends weight to a later "gone".
pub(in crate::adapters) struct Absence {
    gateway: Arc<Gateway>,
    learnt: Mutex<Learnt>,
}

#[derive(Default)]
struct Learnt {
    /// Those that have returned a real object, and so are at the right endpoint.
    proven_services: HashSet<String>,
    /// The ids of the objects whose delete the vendor accepted.
    deleted: HashSet<String>,
}

impl Absence {
    pub(in crate::adapters) fn new(gateway: &Arc<Gateway>) -> Self {
        Self {
            gateway: Arc::clone(gateway),
            learnt: Mutex::default(),
        }
    }

    /// These exchanges yielded an object that was believed.
    pub(in crate::adapters) fn note_found(&self, exchanges: &[Exchange]) {
        let services = &mut self.learnt().proven_services;
        for exchange in exchanges.iter().filter(|it| is_success(&it.response)) {
            if !services.contains(&exchange.request.service) {
                services.insert(exchange.request.service.clone());
            }
        }
    }

    pub(in crate::adapters) fn note_write(&self, id: &str, request: &Request, reply: &Response) {
        let is_for_it = Names::of(id).is(&request.path);
        if request.method == Method::Delete && is_for_it && is_success(reply) {
            self.learnt().deleted.insert(id.to_owned());
        }
    }

    /// Fails unless the vendor said that this object is gone. The exchanges are those of a read of
    /// it alone.
    pub(in crate::adapters) async fn confirm(
        &self,
        id: &str,
        exchanges: &[Exchange],
    ) -> Result<(), AdapterError> {
        refuse_junk(exchanges)?;
        let names = Names::of(id);
        let mut refused = exchanges.iter().filter(|it| !is_success(&it.response));
        if let Some(refusal) = refused.clone().find(|it| names.are_in(&it.request)) {
            return self.confirm_endpoint(refusal, exchanges).await;
        }
        // Some vendors go on showing an object, with a status that says it is deleted.
        let mut mentions = Mentions::of(names.iter());
        for exchange in exchanges.iter().filter(|it| is_success(&it.response)) {
            mentions.search(&exchange.response.body);
        }
        if names.iter().any(|name| mentions.include(name)) || self.learnt().deleted.contains(id) {
            return Ok(());
        }
        // An id that the adapter made up is in no request, and a child goes with its parent.
        if let Some(refusal) = refused.next() {
            return self.confirm_endpoint(refusal, exchanges).await;
        }
        let why =
            format!("the reply leaves out {id}, which does not show it to be gone; {WAY_OUT}");
        exchanges.last().map_or(Ok(()), |it| Err(doubt(it, &why)))
    }

    /// Fails if any 404 among the exchanges may have come from the wrong endpoint.
    pub(in crate::adapters) async fn confirm_endpoints(
        &self,
        exchanges: &[Exchange],
    ) -> Result<(), AdapterError> {
        for refusal in exchanges.iter().filter(|it| is_not_found(&it.response)) {
            self.confirm_endpoint(refusal, exchanges).await?;
        }
        Ok(())
    }

    async fn confirm_endpoint(
        &self,
        refusal: &Exchange,
        exchanges: &[Exchange],
    ) -> Result<(), AdapterError> {
        let service = &refusal.request.service;
        let mut others = (exchanges.iter())
            .filter(|it| it.request.service == *service && it.request != refusal.request);
        let is_proven = self.learnt().proven_services.contains(service);
        if is_proven
            || others.any(|it| shows_an_api(&it.response))
            || names_its_kind(refusal)
            || self.has_ancestor(&refusal.request).await
        {
            return Ok(());
        }
        let why = format!(
            "nothing else at this endpoint answers, so it may be the wrong one; check it, and \
             {WAY_OUT}"
        );
        Err(doubt(refusal, &why))
    }

    async fn has_ancestor(&self, request: &Request) -> bool {
        let path = request.path.trim_end_matches('/');
        let ancestors = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        for ancestor in ancestors.take(ANCESTORS_TRIED) {
            let read = Request {
                service: request.service.clone(),
                method: Method::Get,
                path: ancestor.to_owned(),
                query: Vec::new(),
                headers: request.headers.clone(),
                body: None,
            };
            let reply = Reader::fresh(&self.gateway).read(read).await;
            if reply.is_ok_and(|reply| shows_an_api(&reply)) {
                return true;
            }
        }
        false
    }

    fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whatever forbids a path, or a method on it, has a route for that path.
fn shows_an_api(reply: &Response) -> bool {
    let is_routed = is_success(reply) || matches!(reply.status, 403 | 405);
    is_routed && is_json(reply) && junk(reply).is_none()
}

/// Only what knows about pools answers `GET pools/web` by speaking of a pool. Any server can echo
/// the path.
fn names_its_kind(refusal: &Exchange) -> bool {
    let path = refusal.request.path.to_ascii_lowercase();
    let collection = path.trim_end_matches('/').rsplit('/').nth(1);
    let kind = collection.unwrap_or_default().trim_end_matches('s');
    let said = refusal.response.body.to_ascii_lowercase();
    let said = said.replace("\\/", "/").replace(&path, "");
    let mut words = said.split(|letter: char| !letter.is_ascii_alphanumeric());
    !kind.is_empty() && words.any(|word| word == kind)
}
