//! Kubernetes exchanges, on their way into a recording and back out of one.

use bytes::Bytes;
use http::{HeaderMap, Request, StatusCode};
use serde_json::Value as Json;
use url::Url;

use super::kubeconfig::Kubeconfig;
use super::{
    Asked, Content, Ending, Exchange, FailureKind, Player, Recorder, Told, current_object,
};
use crate::adapters::{AdapterError, ClusterAccess};
use crate::gateway::Purpose;

/// A reply, or why there was none.
type Received = Result<(StatusCode, Bytes), String>;

/// The members that are dropped wherever they occur.
const DROPPED: [&str; 7] = [
    "containerStatuses",
    "ephemeralContainerStatuses",
    "flexVolume",
    "images",
    "initContainerStatuses",
    "managedFields",
    "volumeAttributes",
];

/// The API server that the recorded run talked to.
pub(crate) fn server(
    player: &Player,
    offered: &ClusterAccess,
    is_users_own: bool,
) -> Option<String> {
    let server = match offered {
        _ if is_users_own => player.own_api_server()?,
        ClusterAccess::Kubeconfig(text) => Kubeconfig::in_text(text)?.server,
        ClusterAccess::Server { url, .. } => url.clone(),
    };
    Some(server.trim_end_matches('/').to_owned())
}

pub(crate) fn note(
    recorder: &Recorder,
    purpose: Purpose,
    server: &str,
    request: &Request<Vec<u8>>,
    received: &Received,
) {
    let Some(request) = asked(server, request) else {
        return;
    };
    let ending = match received {
        Ok((status, body)) => {
            Ending::Reply(Told::new(status.as_u16(), &HeaderMap::new(), &[], body))
        }
        Err(why) => Ending::Failure {
            kind: FailureKind::Unreachable,
            message: why.clone(),
        },
    };
    let exchange = Exchange {
        adapter: "kubernetes".to_owned(),
        object: current_object(),
        purpose,
        request,
        ending,
    };
    recorder.note_exchange(exchange, Content::Kubernetes);
}

/// Fails if the recording does not have this request.
pub(crate) fn answer(
    player: &Player,
    purpose: Purpose,
    server: &str,
    request: &Request<Vec<u8>>,
) -> Result<Received, AdapterError> {
    let request = asked(server, request).ok_or_else(|| format!("{server} is not a URL"));
    let ending = request.and_then(|request| player.answer(purpose, request));
    Ok(match ending.map_err(AdapterError::Denied)? {
        Ending::Reply(told) => StatusCode::from_u16(told.status)
            .map(|status| (status, told.into_body().into()))
            .map_err(|error| error.to_string()),
        Ending::Failure { message, .. } => Err(message),
    })
}

fn asked(server: &str, request: &Request<Vec<u8>>) -> Option<Asked> {
    let url = Url::parse(&format!("{server}{}", request.uri())).ok()?;
    Some(Asked::new(request.method(), &url, request.body()))
}

/// Takes out of a reply the parts where applications keep secrets. A drain reads none of them.
pub(super) fn prune(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(prune),
        Json::Object(members) => {
            members.retain(|key, member| member.is_string() || !DROPPED.contains(&key.as_str()));
            for (key, member) in members {
                match key.as_str() {
                    "containers" | "initContainers" | "ephemeralContainers" => {
                        keep_only(member, &["name", "resources"]);
                    }
                    "volumes" => keep_only(member, &["name", "emptyDir", "persistentVolumeClaim"]),
                    "annotations" => blank_annotations(member),
                    _ => prune(member),
                }
            }
        }
        _ => {}
    }
}

fn keep_only(list: &mut Json, keys: &[&str]) {
    let items = list.as_array_mut().into_iter().flatten();
    for members in items.filter_map(Json::as_object_mut) {
        members.retain(|key, _| keys.contains(&key.as_str()));
    }
}

/// One of them is `kubectl`'s copy of the whole manifest.
fn blank_annotations(annotations: &mut Json) {
    let all = annotations.as_object_mut().into_iter().flatten();
    for (_, value) in all.filter(|(key, _)| !key.starts_with("trueup/")) {
        *value = "".into();
    }
}
