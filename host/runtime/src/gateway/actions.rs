//! Which requests are reads, in an API whose requests say by name what they do.

use http::Method;
use http::header::CONTENT_TYPE;
use percent_encoding::percent_decode_str;

use super::Route;
use super::auth::aws;
use super::link::Outgoing;
use crate::policy::Denial;

/// No server decodes more often than this.
const MOST_DECODINGS: usize = 4;

/// The listed action that a read names, or `None` for a service that has no actions.
///
/// It goes by what is to be sent, so it also sees the headers that the host adds. A service that
/// AWS's scheme signs for is held to this whatever its manifest says, since EC2 writes by GET.
pub(super) fn of_read(route: &Route, outgoing: &Outgoing) -> Result<Option<String>, Denial> {
    let actions = route.service.actions.as_ref();
    let mut keys = Vec::from_iter(actions.map(|actions| actions.key.as_str()));
    if route.is_aws {
        keys.extend(aws::ACTION_KEYS);
    }
    if keys.is_empty() {
        return Ok(None);
    }
    let refuse = |what: &str| {
        Err(Denial(format!(
            "a {} to the service {} {what}, and an adapter can only read",
            outgoing.method, route.name
        )))
    };
    match (&named(outgoing, &keys)[..], actions) {
        ([], None) if outgoing.method == Method::GET => Ok(None),
        ([], _) => refuse("names no action"),
        ([action], Some(actions)) if actions.reads.contains(action) => {
            match outgoing.url.path() == route.base.path() && is_plain_body(outgoing) {
                true => Ok(Some(action.clone())),
                false => refuse("has a path or a content type that its action may not"),
            }
        }
        ([action], _) => refuse(&format!("names the action {action:?}, which is not a read")),
        _ => refuse("names more than one action"),
    }
}

/// Every action that some server could find in the request, however it splits and decodes it.
fn named(outgoing: &Outgoing, keys: &[&str]) -> Vec<String> {
    let is_key = |name: &str| {
        let name = name.trim_matches(|it: char| !it.is_ascii_alphanumeric());
        keys.iter().any(|key| key.eq_ignore_ascii_case(name))
    };
    let (url, body) = (&outgoing.url, outgoing.body.as_deref().unwrap_or_default());
    let (query, body) = (url.query().unwrap_or(""), String::from_utf8_lossy(body));
    let mut text = format!("{}&{query}&{body}", url.path());
    for _ in 0..MOST_DECODINGS {
        text = percent_decode_str(&text).decode_utf8_lossy().into_owned();
    }
    let parameters = (text.split(['&', ';', '?'])).filter_map(|pair| pair.split_once('='));
    let headers = (outgoing.headers.iter())
        .map(|(name, value)| (name.as_str(), value.to_str().unwrap_or_default()));
    let found = parameters.chain(headers).filter(|(name, _)| is_key(name));
    found.map(|(_, action)| action.to_owned()).collect()
}

/// Another type, such as a multipart form, could hold an action that [`named`] does not see.
fn is_plain_body(outgoing: &Outgoing) -> bool {
    const PLAIN: [&str; 3] = [
        "application/json",
        "application/x-amz-json-",
        "application/x-www-form-urlencoded",
    ];
    (outgoing.headers.get(CONTENT_TYPE))
        .is_none_or(|it| (PLAIN.iter()).any(|plain| it.as_bytes().starts_with(plain.as_bytes())))
}
