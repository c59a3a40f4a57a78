//! Whose credentials are in use.

use async_trait::async_trait;
use trueup_core::ResourceType;

use super::Answer;

#[async_trait(?Send)]
pub trait Accounts {
    /// The account that an object of this type would now be created in. `None` if its adapter has
    /// no way to tell.
    async fn current(&self, kind: &ResourceType) -> Answer<Option<String>>;
}
