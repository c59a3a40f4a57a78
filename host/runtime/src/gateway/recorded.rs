//! The gateway's exchanges, on their way into a recording and back out of one.

use super::Link;
use super::link::{Failure, Outgoing, Reply};
use crate::adapters::AdapterError;
use crate::recording::{
    Asked, Content, Ending, Exchange, FailureKind, Player, Recorder, Told, current_object,
};

/// What the manifest says about an exchange, and so what a recording keeps of it.
#[derive(Clone, Default)]
pub(super) struct Visible {
    pub(super) request_headers: Vec<String>,
    pub(super) response_headers: Vec<String>,
    pub(super) returns_secret: bool,
}

pub(super) fn note(
    recorder: &Recorder,
    link: &Link,
    outgoing: &Outgoing,
    result: Result<&Reply, &Failure>,
) {
    let failure = |kind, message: &String| Ending::Failure {
        kind,
        message: message.clone(),
    };
    let ending = match result {
        Ok(reply) => Ending::Reply(Told::new(
            reply.status,
            &reply.headers,
            &outgoing.visible.response_headers,
            reply.body.as_bytes(),
        )),
        Err(Failure::Unreachable(why)) => failure(FailureKind::Unreachable, why),
        Err(Failure::Interrupted(why)) => failure(FailureKind::Interrupted, why),
        Err(Failure::Unusable(why)) => failure(FailureKind::Unusable, why),
        Err(Failure::Refused(AdapterError::Credentials(why))) => {
            failure(FailureKind::Credentials, why)
        }
        Err(Failure::Refused(error)) => failure(FailureKind::NotSent, &error.to_string()),
    };
    let exchange = Exchange {
        adapter: link.adapter.clone(),
        object: current_object(),
        purpose: outgoing.purpose,
        request: asked(outgoing),
        ending,
    };
    let content = match outgoing.visible.returns_secret {
        true => Content::Secret,
        false => Content::Ordinary,
    };
    recorder.note_exchange(exchange, content);
}

pub(super) fn answer(player: &Player, outgoing: &Outgoing) -> Result<Reply, Failure> {
    match player.answer(outgoing.purpose, asked(outgoing)) {
        Ok(Ending::Reply(told)) => Ok(Reply {
            status: told.status,
            headers: told.headers(),
            body: told.into_body(),
        }),
        Ok(Ending::Failure { kind, message }) => Err(match kind {
            FailureKind::Credentials => Failure::Refused(AdapterError::Credentials(message)),
            FailureKind::NotSent => Failure::Refused(AdapterError::Transport(message)),
            FailureKind::Unreachable => Failure::Unreachable(message),
            FailureKind::Interrupted => Failure::Interrupted(message),
            FailureKind::Unusable => Failure::Unusable(message),
        }),
        Err(why) => Err(Failure::Refused(AdapterError::Denied(why))),
    }
}

fn asked(outgoing: &Outgoing) -> Asked {
    let body = outgoing.body.as_deref().unwrap_or_default();
    Asked::new(&outgoing.method, &outgoing.url, body)
        .with_headers(&outgoing.headers, &outgoing.visible.request_headers)
}
