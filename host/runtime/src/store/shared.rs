//! State in a bucket.
//!
//! The lease decides whose turn it is, but safety does not rest on it or on any clock. Every write
//! is conditional: the snapshot and its backup on the version last seen, and each numbered journal
//! batch on its not existing. Whoever follows a holder that did not leave cleanly *seals* the
//! journal, by taking its next number, and then rewrites the snapshot. From then on each write of
//! the old holder fails. Seals are never deleted, since that holder may wake at any time.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode, UpdateVersion};
use tokio::sync::OnceCell;
use trueup_core::state::State;

use super::format::{self, Batch, Loaded, random_id};
use super::lease::Lease;
use super::probe::{self, Quoting};
use super::{Holder, StoreError};

const SEAL: &[u8] = b"sealed\n";
/// How often a read or a takeover starts again because another run wrote meanwhile.
const ATTEMPTS: usize = 20;

#[derive(Clone)]
pub(super) struct Bucket {
    pub objects: Arc<dyn ObjectStore>,
    /// Scheme and bucket name, for messages.
    pub origin: String,
    pub prefix: Path,
    pub file_name: String,
    pub lease: Duration,
    /// Known once the service has shown that it honours conditions, which the first write asks.
    pub quoting: Arc<OnceCell<Quoting>>,
}

#[derive(Clone)]
pub(super) struct Stored {
    pub bytes: Bytes,
    pub version: UpdateVersion,
}

/// Where a holder's next writes go.
#[derive(Default)]
struct Position {
    snapshot: Option<Stored>,
    journal: String,
    batches: u64,
    sealed: bool,
}

pub(super) struct Writer {
    bucket: Bucket,
    lease: Lease,
    position: Position,
    backup: Option<UpdateVersion>,
    /// A write that failed may still arrive, so the next holder has to fence it off.
    write_failed: bool,
}

impl Bucket {
    pub(super) fn key(&self, ending: &str) -> Path {
        let name = format!("{}{ending}", self.file_name);
        self.prefix.clone().join(name)
    }

    fn batch_key(&self, journal: &str, number: u64) -> Path {
        let folder = self.key(".journal").join(journal);
        folder.join(format!("{number:010}"))
    }

    pub(super) fn url(&self, key: &Path) -> String {
        format!("{}/{key}", self.origin)
    }

    pub(super) fn place(&self) -> String {
        self.url(&self.key(""))
    }

    pub(super) fn lock_lost(&self) -> StoreError {
        StoreError::LockLost {
            place: self.place(),
        }
    }

    pub(super) fn unconditional(&self, fault: &'static str) -> StoreError {
        let place = self.place();
        StoreError::Unconditional { place, fault }
    }

    pub(super) async fn get(&self, key: &Path) -> Result<Option<Stored>, StoreError> {
        let fetch = async {
            let reply = self.objects.get(key).await?;
            let version = UpdateVersion {
                e_tag: reply.meta.e_tag.clone(),
                version: reply.meta.version.clone(),
            };
            let bytes = reply.bytes().await?;
            Ok(Stored { bytes, version })
        };
        match fetch.await {
            Ok(stored) => Ok(Some(stored)),
            // A mistyped bucket must not pass for an empty state.
            Err(cause @ Error::NotFound { .. }) if !cause.to_string().contains("NoSuchBucket") => {
                Ok(None)
            }
            Err(cause) => Err(StoreError::io("read", self.url(key), cause)),
        }
    }

    /// Writes only over `expected`, or over nothing. Someone else's write gives `LockLost`.
    pub(super) async fn put(
        &self,
        key: &Path,
        bytes: Bytes,
        expected: Option<UpdateVersion>,
    ) -> Result<Stored, StoreError> {
        let quoting = self.quoting.get_or_try_init(|| probe::run(self)).await?;
        let expected = expected.map(|version| quoting.spell(version));
        self.put_unprobed(key, bytes, expected).await
    }

    pub(super) async fn put_unprobed(
        &self,
        key: &Path,
        bytes: Bytes,
        expected: Option<UpdateVersion>,
    ) -> Result<Stored, StoreError> {
        let mode = expected.map_or(PutMode::Create, PutMode::Update);
        let payload = bytes.clone().into();
        match self.objects.put_opts(key, payload, mode.into()).await {
            Ok(written) => Ok(Stored {
                bytes,
                version: written.into(),
            }),
            // A retry after a lost reply collides with its own first try.
            Err(Error::AlreadyExists { .. } | Error::Precondition { .. }) => self
                .get(key)
                .await?
                .filter(|stored| stored.bytes == bytes)
                .ok_or_else(|| self.lock_lost()),
            // This is S3's error code for a header that the service does not know.
            Err(cause) if cause.to_string().contains("<Code>NotImplemented</Code>") => {
                Err(self.unconditional("does not implement conditional writes"))
            }
            Err(cause) => Err(StoreError::io("write", self.url(key), cause)),
        }
    }

    pub(super) async fn neighbours(&self) -> Result<Vec<String>, StoreError> {
        let listed = self.objects.list_with_delimiter(Some(&self.prefix)).await;
        let listed =
            listed.map_err(|cause| StoreError::io("list", self.url(&self.prefix), cause))?;
        let names = listed.objects.iter().filter_map(|o| o.location.filename());
        Ok(names.map(str::to_owned).collect())
    }

    pub(super) async fn read(&self) -> Result<State, StoreError> {
        Ok(self.load().await?.0.state)
    }

    async fn load(&self) -> Result<(Loaded, Position), StoreError> {
        let key = self.key("");
        for _ in 0..ATTEMPTS {
            let Some(snapshot) = self.get(&key).await? else {
                return Ok(Default::default());
            };
            let loaded = self.replay(snapshot.clone()).await;
            // A checkpoint deletes the journal that was being read.
            if self.version(&key).await?.as_ref() == Some(&snapshot.version) {
                return loaded;
            }
        }
        Err(StoreError::io("read", self.place(), "it keeps changing"))
    }

    async fn version(&self, key: &Path) -> Result<Option<UpdateVersion>, StoreError> {
        match self.objects.head(key).await {
            Ok(meta) => Ok(Some(UpdateVersion {
                e_tag: meta.e_tag,
                version: meta.version,
            })),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(cause) => Err(StoreError::io("read", self.url(key), cause)),
        }
    }

    async fn replay(&self, stored: Stored) -> Result<(Loaded, Position), StoreError> {
        let snapshot = format::decode_snapshot(&stored.bytes, &self.place())?;
        let mut position = Position {
            snapshot: Some(stored),
            // A local state file that was copied into the bucket names no journal.
            journal: (snapshot.journal)
                .unwrap_or_else(|| format!("{}-{}", snapshot.state.lineage, snapshot.state.serial)),
            ..Position::default()
        };
        let mut loaded = Loaded {
            state: snapshot.state,
            journalled: false,
        };
        let folder = self.key(".journal").join(position.journal.as_str());
        let listed = self.objects.list(Some(&folder));
        let mut keys: Vec<Path> = (listed.map_ok(|meta| meta.location).try_collect().await)
            .map_err(|cause| StoreError::io("list", self.url(&folder), cause))?;
        keys.sort();
        let batches: Vec<_> = keys.iter().map(|key| self.get(key)).collect();
        let batches: Vec<_> = stream::iter(batches).buffered(16).try_collect().await?;
        for batch in batches.into_iter().flatten() {
            if batch.bytes == SEAL {
                position.sealed = true;
                break;
            }
            position.batches += 1;
            loaded.journalled |=
                Batch::replay(&batch.bytes, &self.url(&folder), &mut loaded.state)?;
        }
        Ok((loaded, position))
    }

    pub(super) async fn lock(&self, holder: Holder) -> Result<(Writer, Loaded), StoreError> {
        let (lease, clean) = Lease::acquire(self, holder).await?;
        let mut writer = Writer {
            bucket: self.clone(),
            lease,
            position: Position::default(),
            backup: None,
            write_failed: true,
        };
        match writer.take_over(clean).await {
            Ok(loaded) => {
                writer.write_failed = false;
                Ok((writer, loaded))
            }
            Err(error) => {
                writer.unlock().await;
                Err(error)
            }
        }
    }
}

impl Writer {
    async fn take_over(&mut self, clean: bool) -> Result<Loaded, StoreError> {
        for _ in 0..ATTEMPTS {
            let (mut loaded, position) = self.bucket.load().await?;
            self.position = position;
            self.backup = self.bucket.version(&self.bucket.key(".backup")).await?;
            // Checked after the reads, so what was read cannot be a later holder's position.
            self.lease.confirm().await?;
            if clean && !self.position.sealed {
                return Ok(loaded);
            }
            match self.fence(&mut loaded).await {
                Err(StoreError::LockLost { .. }) => {}
                fenced => return fenced.map(|()| loaded),
            }
        }
        Err(self.bucket.lock_lost())
    }

    async fn fence(&mut self, loaded: &mut Loaded) -> Result<(), StoreError> {
        if self.position.snapshot.is_none() {
            loaded.state.lineage = random_id();
        } else if !self.position.sealed {
            let key = self.next_key();
            self.bucket.put(&key, SEAL.into(), None).await?;
        }
        loaded.journalled = false;
        self.write(&loaded.state).await
    }

    fn next_key(&self) -> Path {
        let Position {
            journal, batches, ..
        } = &self.position;
        self.bucket.batch_key(journal, batches + 1)
    }

    async fn put(
        &mut self,
        key: Path,
        bytes: Bytes,
        expected: Option<UpdateVersion>,
    ) -> Result<Stored, StoreError> {
        if self.lease.is_lost() {
            return Err(self.bucket.lock_lost());
        }
        let written = self.bucket.put(&key, bytes, expected).await;
        self.write_failed |= written.is_err();
        written
    }

    pub(super) async fn append(&mut self, batch: Vec<u8>) -> Result<(), StoreError> {
        self.put(self.next_key(), batch.into(), None).await?;
        self.position.batches += 1;
        Ok(())
    }

    pub(super) async fn write(&mut self, state: &State) -> Result<(), StoreError> {
        let previous = self.position.snapshot.clone();
        if let Some(previous) = &previous {
            let (key, expected) = (self.bucket.key(".backup"), self.backup.clone());
            let backup = self.put(key, previous.bytes.clone(), expected).await?;
            self.backup = Some(backup.version);
        }
        let journal = random_id();
        let bytes = format::encode_snapshot(state, Some(journal.clone()));
        let expected = previous.map(|stored| stored.version);
        let snapshot = self
            .put(self.bucket.key(""), bytes.into(), expected)
            .await?;
        let next = Position {
            snapshot: Some(snapshot),
            journal,
            ..Position::default()
        };
        let folded = std::mem::replace(&mut self.position, next);
        let keys: Vec<_> = (1..=folded.batches)
            .map(|number| Ok(self.bucket.batch_key(&folded.journal, number)))
            .collect();
        // Nothing reads that journal again, so a batch that stays behind only takes up room.
        let deleted = self
            .bucket
            .objects
            .delete_stream(stream::iter(keys).boxed());
        deleted.count().await;
        Ok(())
    }

    pub(super) async fn unlock(self) {
        self.lease.release(!self.write_failed).await;
    }
}
