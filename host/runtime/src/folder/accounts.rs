//! The account of a provider's credentials, from the data source that its manifest names.

use async_trait::async_trait;
use trueup_core::{ResourceType, Value};
use trueup_engine::{Accounts, AdapterError, Answer};

use crate::ports::Connections;

#[async_trait(?Send)]
impl Accounts for Connections {
    async fn current(&self, kind: &ResourceType) -> Answer<Option<String>> {
        let provider = self.serving(kind)?;
        let Some(source) = &provider.adapter().manifest().account else {
            return Ok(None);
        };
        let (name, arguments) = (&source.data_source, Value::empty_object());
        let caller = provider.read_data(name, &arguments).await?;
        match caller.at(&source.field).and_then(Value::as_str) {
            Some(account) => Ok(Some(account.to_owned())),
            None => Err(AdapterError::Internal(format!("{name} named no account"))),
        }
    }
}
