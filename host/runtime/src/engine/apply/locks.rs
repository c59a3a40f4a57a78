//! Queueing calls by their lock, within the vendor's limit.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;
use trueup_core::{Diagnostic, Lock};

use crate::engine::job::Job;

#[derive(Default)]
pub(super) struct Locks(RefCell<HashMap<(String, String), Arc<Semaphore>>>);

/// The lock that one object holds, if any.
#[derive(Default)]
pub(super) struct Held(Option<(Lock, OwnedSemaphorePermit)>);

impl Locks {
    /// Makes `held` the lock that a call needs. True if that took a wait, in which case what was
    /// read before is out of date.
    pub(super) async fn hold(
        &self,
        job: &Job<'_>,
        held: &mut Held,
        lock: Option<&Lock>,
    ) -> Result<bool, Diagnostic> {
        if held.0.as_ref().map(|(lock, _)| lock) == lock {
            return Ok(false);
        }
        held.0 = None;
        let Some(lock) = lock else { return Ok(false) };
        let manifest = job.kind.provider.adapter().manifest();
        let width = manifest.limits.calls_per_lock.clamp(1, 1024);
        let queue = self
            .0
            .borrow_mut()
            .entry((manifest.name.clone(), lock.key.clone()))
            .or_insert_with(|| Arc::new(Semaphore::new(width as usize)))
            .clone();
        let places = if lock.exclusive { width } else { 1 };
        if let Ok(permit) = queue.clone().try_acquire_many_owned(places) {
            held.0 = Some((lock.clone(), permit));
            return Ok(false);
        }
        job.step("waiting for its turn");
        let since = Instant::now();
        let permit = queue
            .acquire_many_owned(places)
            .await
            .map_err(|error| job.error(error))?;
        job.extend(since.elapsed());
        held.0 = Some((lock.clone(), permit));
        Ok(true)
    }
}
