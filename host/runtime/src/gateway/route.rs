//! One service as configured, and the vetting of a request to it.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::de::IgnoredAny;
use trueup_core::schema::Service;
use trueup_core::{Method, Request};
use url::Url;

use super::link::Outgoing;
use super::recorded::Visible;
use super::{Purpose, RequestPath};
use crate::policy::{Denial, PathGrant, Permit};

const MAX_REQUEST_BYTES: usize = 4 << 20;
const JSON: HeaderValue = HeaderValue::from_static("application/json");

pub(crate) struct Route {
    pub(crate) service: Service,
    /// Ends with `/`.
    pub(crate) base: Url,
    /// The ones that the host adds from settings.
    pub(crate) headers: HeaderMap,
    /// The ones that it takes from a request's path, each with the segment that its value follows.
    pub(crate) path_headers: Vec<(HeaderName, String)>,
}

/// A request that may be sent, still without its credentials.
pub(super) struct Vetted {
    pub(super) outgoing: Outgoing,
    pub(super) returns_secret: bool,
}

impl Route {
    pub(super) fn vet(
        &self,
        request: &Request,
        purpose: Purpose,
        permit: Option<&Permit>,
    ) -> Result<Vetted, Denial> {
        let path = RequestPath::parse(&request.path)?;
        let require =
            |grant| permit.map_or(Ok(()), |permit| permit.path(grant, &request.service, &path));
        if purpose == Purpose::Read {
            let mut posts = self.service.read_only_posts.iter();
            match request.method {
                Method::Get if request.body.is_none() => {}
                Method::Get => return Err(Denial(format!("{request} may not have a body"))),
                Method::Post if posts.any(|pattern| path.is(pattern)) => {
                    require(PathGrant::ReadOnlyPost)?;
                }
                _ => {
                    return Err(Denial(format!(
                        "{request} is not a read, and an adapter can only read"
                    )));
                }
            }
        }
        let returns_secret = (self.service.secret_reads.iter()).any(|read| path.resembles(read));
        if returns_secret {
            require(PathGrant::SecretRead)?;
        }
        check_content(request)?;

        let outgoing = Outgoing {
            purpose,
            method: match request.method {
                Method::Get => http::Method::GET,
                Method::Post => http::Method::POST,
                Method::Put => http::Method::PUT,
                Method::Patch => http::Method::PATCH,
                Method::Delete => http::Method::DELETE,
            },
            url: self.url(request),
            headers: self.headers(request)?,
            body: request.body.clone().map(Into::into),
            visible: Visible {
                request_headers: self.service.request_headers.clone(),
                response_headers: self.service.response_headers.clone(),
                returns_secret,
            },
        };
        Ok(Vetted {
            outgoing,
            returns_secret,
        })
    }

    fn url(&self, request: &Request) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{}", self.base.path(), request.path));
        if !request.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&request.query);
        }
        url
    }

    fn headers(&self, request: &Request) -> Result<HeaderMap, Denial> {
        let mut headers = HeaderMap::from_iter([(ACCEPT, JSON)]);
        if request.body.is_some() {
            headers.insert(CONTENT_TYPE, JSON);
        }
        for (name, value) in &request.headers {
            let mut declared = self.service.request_headers.iter();
            let declared = declared.any(|allowed| allowed.eq_ignore_ascii_case(name));
            match (HeaderName::try_from(name), HeaderValue::try_from(value)) {
                (Ok(name), Ok(value)) if declared => headers.insert(name, value),
                _ => {
                    return Err(Denial(format!(
                        "the header {name:?} of {request} is not declared, or not valid"
                    )));
                }
            };
        }
        for (name, marker) in &self.path_headers {
            let mut rest = request.path.split('/').skip_while(|part| part != marker);
            if let Some(Ok(value)) = rest.nth(1).map(HeaderValue::try_from) {
                headers.insert(name, value);
            }
        }
        headers.extend(self.headers.clone());
        Ok(headers)
    }
}

fn check_content(request: &Request) -> Result<(), Denial> {
    let pairs = request.query.iter().chain(&request.headers);
    let size: usize = pairs.map(|(key, value)| key.len() + value.len() + 2).sum();
    if size + request.body.as_ref().map_or(0, String::len) > MAX_REQUEST_BYTES {
        let limit = MAX_REQUEST_BYTES >> 20;
        return Err(Denial(format!("{request} is over {limit} MiB")));
    }
    if (request.query.iter()).any(|(key, _)| overrides_method(key)) {
        return Err(Denial(format!("{request} may not override its method")));
    }
    match request.body.as_deref().map(serde_json::from_str) {
        None | Some(Ok(IgnoredAny)) => Ok(()),
        Some(Err(_)) => Err(Denial(format!("the body of {request} is not JSON"))),
    }
}

/// Whether servers are known to let this header or parameter turn a read into a write.
fn overrides_method(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["_method", "$httpmethod", "x-http-method"].contains(&name.as_str())
        || name.ends_with("method-override")
}

/// Whether a manifest may declare this header. The others would reroute or reframe a request.
pub(crate) fn is_declarable_header(name: &str) -> bool {
    const RESERVED: [&str; 9] = [
        "connection",
        "content-length",
        "forwarded",
        "host",
        "proxy-authorization",
        "transfer-encoding",
        "upgrade",
        "x-original-url",
        "x-rewrite-url",
    ];
    HeaderName::try_from(name).is_ok_and(|name| {
        let name = name.as_str();
        !(RESERVED.contains(&name) || name.starts_with("x-forwarded-") || overrides_method(name))
    })
}
