//! The lock on a state in a bucket: an object that its holder keeps renewing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use object_store::UpdateVersion;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::shared::Bucket;
use super::{Holder, StoreError, format};

/// The default, which is also what a missing or damaged lock object means, is free but not clean.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Terms {
    /// The present holder, or the last.
    holder: Holder,
    /// Milliseconds since 1970, by the holder's clock.
    expires: i64,
    /// The holder has left, and none of its writes can still arrive.
    clean: bool,
}

pub(super) struct Lease {
    bucket: Bucket,
    id: String,
    lost: Arc<AtomicBool>,
    release: oneshot::Sender<bool>,
    renewal: JoinHandle<()>,
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

async fn read(bucket: &Bucket) -> Result<(Terms, Option<UpdateVersion>), StoreError> {
    Ok(match bucket.get(&bucket.key(".lock")).await? {
        None => (Terms::default(), None),
        Some(stored) => (
            serde_json::from_slice(&stored.bytes).unwrap_or_default(),
            Some(stored.version),
        ),
    })
}

impl Terms {
    fn held(bucket: &Bucket, holder: &Holder) -> Self {
        Self {
            holder: holder.clone(),
            expires: now() + bucket.lease.as_millis() as i64,
            clean: false,
        }
    }

    fn ended(holder: Holder, clean: bool) -> Self {
        Self {
            holder,
            expires: 0,
            clean,
        }
    }

    async fn write(
        &self,
        bucket: &Bucket,
        expected: Option<UpdateVersion>,
    ) -> Result<(), StoreError> {
        let bytes = format::line(serde_json::to_vec(self));
        let key = bucket.key(".lock");
        bucket.put(&key, bytes.into(), expected).await.map(drop)
    }

    /// Replaces the terms that the same holder wrote before.
    async fn amend(&self, bucket: &Bucket) -> Result<(), StoreError> {
        let version = still_held(bucket, &self.holder.id).await?;
        self.write(bucket, version).await
    }
}

async fn still_held(bucket: &Bucket, id: &str) -> Result<Option<UpdateVersion>, StoreError> {
    match read(bucket).await? {
        (terms, version) if terms.holder.id == id && terms.expires != 0 => Ok(version),
        _ => Err(bucket.lock_lost()),
    }
}

impl Lease {
    /// Also says whether the last holder left cleanly.
    pub(super) async fn acquire(
        bucket: &Bucket,
        holder: Holder,
    ) -> Result<(Self, bool), StoreError> {
        let locked = |terms: Terms| StoreError::Locked {
            place: bucket.place(),
            holder: terms.holder,
        };
        let (last, version) = read(bucket).await?;
        if last.expires > now() {
            return Err(locked(last));
        }
        match Terms::held(bucket, &holder).write(bucket, version).await {
            Err(StoreError::LockLost { .. }) => return Err(locked(read(bucket).await?.0)),
            // A service that limits the writes to a name may refuse ours for the winner's sake.
            // The winner may have left again by now, and a run that waits for the lock tries anew.
            Err(error) => {
                return Err(match read(bucket).await {
                    Ok((winner, _))
                        if ![&last.holder.id, &holder.id].contains(&&winner.holder.id) =>
                    {
                        locked(winner)
                    }
                    _ => error,
                });
            }
            Ok(()) => {}
        }
        let lost = Arc::new(AtomicBool::new(false));
        let (release, released) = oneshot::channel();
        let lease = Self {
            bucket: bucket.clone(),
            id: holder.id.clone(),
            lost: lost.clone(),
            release,
            renewal: tokio::spawn(keep(bucket.clone(), holder, lost, released)),
        };
        Ok((lease, last.clean))
    }

    pub(super) async fn confirm(&self) -> Result<(), StoreError> {
        still_held(&self.bucket, &self.id).await.map(drop)
    }

    pub(super) fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    pub(super) async fn release(self, clean: bool) {
        let _ = self.release.send(clean);
        let _ = self.renewal.await;
    }
}

async fn keep(
    bucket: Bucket,
    holder: Holder,
    lost: Arc<AtomicBool>,
    mut released: oneshot::Receiver<bool>,
) {
    let clean = loop {
        tokio::select! {
            clean = &mut released => break clean.unwrap_or(false),
            () = tokio::time::sleep(bucket.lease / 4) => {}
        }
        match Terms::held(&bucket, &holder).amend(&bucket).await {
            Ok(()) => {}
            Err(StoreError::LockLost { .. }) => return lost.store(true, Ordering::Relaxed),
            Err(error) => tracing::warn!(%error, "the lease was not renewed"),
        }
    };
    if let Err(error) = Terms::ended(holder, clean).amend(&bucket).await {
        tracing::warn!(%error, "the lease was not released, and will run out");
    }
}

pub(super) async fn revoke(bucket: &Bucket, id: &str) -> Result<(), StoreError> {
    let place = bucket.place();
    match read(bucket).await? {
        (terms, _) if terms.expires == 0 => Err(StoreError::NotLocked { place }),
        (Terms { holder, .. }, _) if holder.id != id => {
            Err(StoreError::OtherLock { place, holder })
        }
        (terms, version) => {
            Terms::ended(terms.holder, false)
                .write(bucket, version)
                .await
        }
    }
}
