//! The half of a gateway that an adapter gets: reads, and nothing else.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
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
    held_up_by: Option<Request>,
}

impl Transcript {
    pub(crate) fn take(&self) -> Vec<Exchange> {
        std::mem::take(&mut self.heard().exchanges)
    }

    /// A request whose retries kept an earlier reply waiting.
    pub(crate) fn held_up_by(&self) -> Option<Request> {
        self.heard().held_up_by.clone()
    }

    fn add(&self, exchange: Exchange, was_retried: bool) {
        let mut heard = self.heard();
        if was_retried && !heard.exchanges.is_empty() {
            heard.held_up_by = Some(exchange.request.clone());
        }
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
    has_retried: Option<Arc<AtomicBool>>,
}

impl Reader {
    /// Every read is sent.
    pub(crate) fn fresh(gateway: &Arc<Gateway>) -> Self {
        Self {
            gateway: Arc::clone(gateway),
            shared: None,
            transcript: None,
            has_retried: None,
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

    /// The same reader, which with its clones keeps track of whether anything had to be asked again.
    pub(crate) fn watching_for_retries(&self) -> Self {
        Self {
            has_retried: Some(Arc::default()),
            ..self.clone()
        }
    }

    pub(crate) fn note_retry(&self) {
        if let Some(has_retried) = &self.has_retried {
            has_retried.store(true, Ordering::Relaxed);
        }
    }

    pub(crate) fn has_retried(&self) -> bool {
        (self.has_retried.as_ref()).is_some_and(|it| it.load(Ordering::Relaxed))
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
        let answer = self.reply_to(&request).await;
        // An adapter may go on without a reply, which the gateway gave up on only after retries.
        if matches!(answer, Err(AdapterError::Transport(_))) {
            self.note_retry();
        }
        let Answered {
            response,
            was_retried,
        } = answer?;
        if was_retried {
            self.note_retry();
        }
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
