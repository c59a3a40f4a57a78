//! Queueing calls by their lock, within the vendor's limit.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use trueup_core::{Diagnostic, Lock};

use crate::job::Job;

/// By adapter and key.
#[derive(Default)]
pub struct Locks(RefCell<HashMap<(String, String), Arc<Semaphore>>>);

/// The lock that one object holds, if any.
#[derive(Default)]
pub(crate) struct Held(Option<(Lock, OwnedSemaphorePermit)>);

impl Held {
    /// Makes this the lock that a call needs. True if that took a wait, in which case what was read
    /// before is out of date.
    pub(crate) async fn take(
        &mut self,
        job: &Job<'_>,
        lock: Option<&Lock>,
    ) -> Result<bool, Diagnostic> {
        if self.0.as_ref().map(|(lock, _)| lock) == lock {
            return Ok(false);
        }
        self.0 = None;
        let Some(lock) = lock else { return Ok(false) };
        let width = job.kind().calls_per_lock.clamp(1, 1024);
        let queue = (job.world.locks.0.borrow_mut())
            .entry((job.kind().adapter.clone(), lock.key.clone()))
            .or_insert_with(|| Arc::new(Semaphore::new(width as usize)))
            .clone();
        let places = if lock.exclusive { width } else { 1 };
        if let Ok(permit) = queue.clone().try_acquire_many_owned(places) {
            self.0 = Some((lock.clone(), permit));
            return Ok(false);
        }
        job.step("waiting for its turn");
        let since = job.now();
        let permit = queue.acquire_many_owned(places).await;
        job.extend(job.now() - since);
        self.0 = Some((lock.clone(), permit.map_err(|error| job.error(error))?));
        Ok(true)
    }
}
