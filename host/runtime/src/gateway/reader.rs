//! The half of a gateway that an adapter gets: reads, and nothing else.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::OnceCell;
use trueup_core::{Request, Response};

use super::Gateway;
use crate::adapters::AdapterError;

type SharedReply = Arc<OnceCell<Result<Response, AdapterError>>>;

#[derive(Clone)]
pub(crate) struct Reader {
    gateway: Arc<Gateway>,
    shared: Option<Arc<Mutex<HashMap<Request, SharedReply>>>>,
}

impl Reader {
    /// Every read is sent.
    pub(crate) fn fresh(gateway: &Arc<Gateway>) -> Self {
        Self {
            gateway: Arc::clone(gateway),
            shared: None,
        }
    }

    /// Equal reads by this reader and its clones are sent once.
    pub(crate) fn sharing(gateway: &Arc<Gateway>) -> Self {
        Self {
            shared: Some(Arc::default()),
            ..Self::fresh(gateway)
        }
    }

    pub(crate) async fn read(&self, request: Request) -> Result<Response, AdapterError> {
        let Some(shared) = &self.shared else {
            return self.gateway.read(&request).await;
        };
        let reply = {
            let mut replies = shared.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(replies.entry(request.clone()).or_default())
        };
        let reply = reply.get_or_init(|| self.gateway.read(&request)).await;
        reply.clone()
    }
}
