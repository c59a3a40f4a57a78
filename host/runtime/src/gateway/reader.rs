//! The half of a gateway that an adapter gets: reads, and nothing else.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::OnceCell;
use trueup_core::{Request, Response};

use super::Gateway;
use super::sender::Answered;
use crate::adapters::AdapterError;

type SharedReply = Arc<OnceCell<Result<Answered, AdapterError>>>;

/// A read that was answered.
#[derive(Clone)]
pub(crate) struct Exchange {
    pub(crate) request: Request,
    pub(crate) response: Arc<Response>,
}

/// The reads of one call into an adapter, for checking what it made of them.
#[derive(Clone, Default)]
pub(crate) struct Transcript(Arc<Mutex<Heard>>);

#[derive(Default)]
struct Heard {
    exchanges: Vec<Exchange>,
    has_aged: bool,
}

impl Transcript {
    pub(crate) fn take(&self) -> Vec<Exchange> {
        std::mem::take(&mut self.heard().exchanges)
    }

    /// Whether one reply had to wait while another request was retried.
    pub(crate) fn has_aged(&self) -> bool {
        self.heard().has_aged
    }

    fn add(&self, exchange: Exchange, was_retried: bool) {
        let mut heard = self.heard();
        heard.has_aged |= was_retried && !heard.exchanges.is_empty();
        heard.exchanges.push(exchange);
    }

    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
pub(crate) struct Reader {
    gateway: Arc<Gateway>,
    shared: Option<Arc<Mutex<HashMap<Request, SharedReply>>>>,
    transcript: Option<Transcript>,
}

impl Reader {
    /// Every read is sent.
    pub(crate) fn fresh(gateway: &Arc<Gateway>) -> Self {
        Self {
            gateway: Arc::clone(gateway),
            shared: None,
            transcript: None,
        }
    }

    /// Equal reads by this reader and its clones are sent once.
    pub(crate) fn sharing(gateway: &Arc<Gateway>) -> Self {
        Self {
            shared: Some(Arc::default()),
            ..Self::fresh(gateway)
        }
    }

    pub(crate) fn is_fresh(&self) -> bool {
        self.shared.is_none()
    }

    /// The same reader, which also notes each reply that it hands out.
    pub(crate) fn with_transcript(&self) -> (Self, Transcript) {
        let transcript = Transcript::default();
        let reader = Self {
            transcript: Some(transcript.clone()),
            ..self.clone()
        };
        (reader, transcript)
    }

    pub(crate) async fn read(&self, request: Request) -> Result<Response, AdapterError> {
        let Answered {
            response,
            was_retried,
        } = self.reply_to(&request).await?;
        if let Some(transcript) = &self.transcript {
            let response = Arc::clone(&response);
            transcript.add(Exchange { request, response }, was_retried);
        }
        Ok(Arc::unwrap_or_clone(response))
    }

    async fn reply_to(&self, request: &Request) -> Result<Answered, AdapterError> {
        let send = || self.gateway.read(request);
        let Some(shared) = &self.shared else {
            return send().await;
        };
        let reply = {
            let mut replies = shared.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(replies.entry(request.clone()).or_default())
        };
        reply.get_or_init(send).await.clone()
    }
}
