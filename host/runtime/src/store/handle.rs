use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use tokio::time::Instant;
use trueup_core::state::State;

use super::local::StateFile;
use super::session::Backend;
use super::shared::Bucket;
use super::{Holder, Session, StateAddress, StoreError, address};
use crate::policy::Policy;

/// The state of one workspace. Making one touches nothing.
#[derive(Clone)]
pub struct Store(pub(super) Place);

#[derive(Clone)]
pub(super) enum Place {
    Local(StateFile),
    Shared(Bucket),
}

impl Store {
    pub fn open(address: &StateAddress, workspace: &str) -> Result<Self, StoreError> {
        Self::open_under(None, address, workspace)
    }

    /// Under a policy, a bucket's credentials come from no file or program of the checkout's.
    pub fn open_under(
        policy: Option<&Policy>,
        address: &StateAddress,
        workspace: &str,
    ) -> Result<Self, StoreError> {
        let name = address::file_name(workspace)?;
        Ok(match address {
            StateAddress::Folder(folder) => Self::at_file(folder.join(name)),
            StateAddress::Bucket(url) => Self(Place::Shared(address::connect(url, name, policy)?)),
        })
    }

    /// A state file by its own path, with the journal beside it.
    pub fn at_file(path: PathBuf) -> Self {
        Self(Place::Local(StateFile(path)))
    }

    /// The state with its journal folded in. It takes no lock and writes nothing.
    pub async fn read(&self) -> Result<State, StoreError> {
        match &self.0 {
            Place::Local(file) => file.read(),
            Place::Shared(bucket) => bucket.read().await,
        }
    }

    /// Waits up to `timeout` for the lock. `who` is what others see while they wait.
    pub async fn lock(&self, who: &str, timeout: Duration) -> Result<Session, StoreError> {
        let started = Instant::now();
        let mut pause = Duration::from_millis(20);
        loop {
            let holder = Holder::new(who);
            let attempt = match &self.0 {
                Place::Local(file) => file
                    .lock(&holder)
                    .map(|(writer, loaded)| (Backend::Local(writer), loaded)),
                Place::Shared(bucket) => bucket
                    .lock(holder)
                    .await
                    .map(|(writer, loaded)| (Backend::Shared(Box::new(writer)), loaded)),
            };
            let left = timeout.saturating_sub(started.elapsed());
            match attempt {
                Ok((backend, loaded)) => return Ok(Session::start(backend, loaded, self)),
                Err(StoreError::Locked { .. }) if !left.is_zero() => {}
                Err(error) => return Err(error),
            }
            tokio::time::sleep(pause.mul_f64(0.5 + fastrand::f64()).min(left)).await;
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }

    /// Ends the lease with this id. If its holder is still running, the next run fences it off.
    pub async fn force_unlock(&self, id: &str) -> Result<(), StoreError> {
        match &self.0 {
            Place::Local(file) => Err(file.why_not_unlock()),
            Place::Shared(bucket) => super::lease::revoke(bucket, id).await,
        }
    }

    /// The workspaces that have a state in the same folder or bucket.
    pub async fn workspaces(&self) -> Result<Vec<String>, StoreError> {
        let names = match &self.0 {
            Place::Local(file) => file.neighbours()?,
            Place::Shared(bucket) => bucket.neighbours().await?,
        };
        let workspaces = names.iter().filter_map(|name| address::workspace_of(name));
        Ok(workspaces.collect())
    }
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Local(file) => file.0.display().fmt(f),
            Place::Shared(bucket) => bucket.place().fmt(f),
        }
    }
}
