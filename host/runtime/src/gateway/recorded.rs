//! The gateway's exchanges, on their way into a recording and back out of one.

use http::{HeaderMap, HeaderValue};
use trueup_core::schema::Links;

use super::link::{Failure, Outgoing, Reply};
use super::{Link, signed_links};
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
    pub(super) links: Links,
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
    let visible = &outgoing.visible;
    let ending = match result {
        Ok(reply) => Ending::Reply(Told::new(
            reply.status,
            &with_unsigned_links(outgoing, reply),
            &[&visible.response_headers[..], &visible.links.headers].concat(),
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

fn with_unsigned_links(outgoing: &Outgoing, reply: &Reply) -> HeaderMap {
    let (links, mut headers) = (&outgoing.visible.links, reply.headers.clone());
    for name in &links.headers {
        let Some(value) = headers.get_mut(name) else {
            continue;
        };
        let link = (value.to_str().ok()).and_then(|link| outgoing.url.join(link).ok());
        let link = link.map(|link| signed_links::without(&links.signature, &link));
        let link = link.and_then(|link| HeaderValue::try_from(link.as_str()).ok());
        *value = link.unwrap_or(HeaderValue::from_static(""));
    }
    headers
}

fn asked(outgoing: &Outgoing) -> Asked {
    let body = outgoing.body.as_deref().unwrap_or_default();
    let url = signed_links::without(&outgoing.visible.links.signature, &outgoing.url);
    Asked::new(&outgoing.method, &url, body)
        .with_headers(&outgoing.headers, &outgoing.visible.request_headers)
}
