//! One service as configured, and the vetting of a request to it.

use std::collections::BTreeMap;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use trueup_core::schema::Service;
use trueup_core::{Method, Request};
use url::{Url, form_urlencoded};

use super::auth::aws;
use super::link::Outgoing;
use super::recorded::Visible;
use super::{Purpose, RequestPath, actions, template};
use crate::policy::{Denial, PathGrant, Permit};

const MAX_REQUEST_BYTES: usize = 4 << 20;
const JSON: HeaderValue = HeaderValue::from_static("application/json");
const FORM: HeaderValue = HeaderValue::from_static("application/x-www-form-urlencoded");

#[derive(Clone)]
pub(crate) struct Route {
    pub(crate) name: String,
    pub(crate) service: Service,
    /// Whether AWS's scheme may sign for it.
    pub(crate) is_aws: bool,
    /// Whether `base` is the service's own URL, and not one that a setting gave.
    pub(crate) has_own_url: bool,
    /// The values of the settings that its own URL and its region go by.
    pub(crate) settings: BTreeMap<String, String>,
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
    pub(crate) fn region(&self) -> Option<&str> {
        let setting = self.service.region_setting.as_ref()?;
        self.settings.get(setting).map(String::as_str)
    }

    /// The same service in this region.
    pub(crate) fn in_region(&self, region: &str) -> Result<Self, Denial> {
        let setting = (self.service.region_setting.as_ref())
            .ok_or_else(|| Denial(format!("the service {} has no regions", self.name)))?;
        if !template::is_label(region) || (self.is_aws && !aws::is_region(region)) {
            return Err(Denial(format!("{region:?} is not a region")));
        }
        let mut route = self.clone();
        route.settings.insert(setting.clone(), region.to_owned());
        if route.has_own_url {
            let url = template::own_url(&route.service, &route.settings)
                .map_err(|misfit| Denial(format!("`{}` {}", misfit.setting, misfit.why)))?;
            route.base = parse_base(&url).map_err(|why| Denial(format!("{url} {why}")))?;
        }
        Ok(route)
    }

    pub(super) fn vet(
        &self,
        request: &Request,
        purpose: Purpose,
        permit: Option<&Permit>,
    ) -> Result<Vetted, Denial> {
        let path = RequestPath::parse(&request.path)?;
        let require = |grant| permit.map_or(Ok(()), |permit| permit.path(grant, &self.name, &path));
        if purpose == Purpose::Read {
            let mut posts = self.service.read_only_posts.iter();
            match request.method {
                Method::Get if request.body.is_none() => {}
                Method::Get => return Err(Denial(format!("{request} may not have a body"))),
                Method::Post if self.service.actions.is_some() => {}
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
            body: self.body(request)?.map(Into::into),
            visible: Visible {
                request_headers: self.service.request_headers.clone(),
                response_headers: self.service.response_headers.clone(),
                returns_secret,
                links: self.service.links.clone().unwrap_or_default(),
            },
        };
        if purpose == Purpose::Read
            && let (Some(action), Some(permit)) = (actions::of_read(self, &outgoing)?, permit)
        {
            permit.action(&self.name, &action)?;
        }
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

    fn body(&self, request: &Request) -> Result<Option<String>, Denial> {
        let Some(json) = request.body.as_ref().filter(|_| self.service.form_bodies) else {
            return Ok(request.body.clone());
        };
        let not_flat = || Denial(format!("the body of {request} is not a flat JSON object"));
        let members: BTreeMap<String, Json> = serde_json::from_str(json).map_err(|_| not_flat())?;
        let mut form = form_urlencoded::Serializer::new(String::new());
        for (name, value) in members {
            match value {
                _ if overrides_method(&name) => {
                    return Err(Denial(format!("{request} may not override its method")));
                }
                Json::String(text) => form.append_pair(&name, &text),
                Json::Bool(_) | Json::Number(_) => form.append_pair(&name, &value.to_string()),
                Json::Null | Json::Array(_) | Json::Object(_) => return Err(not_flat()),
            };
        }
        Ok(Some(form.finish()))
    }

    fn headers(&self, request: &Request) -> Result<HeaderMap, Denial> {
        // An API that takes forms has its own format for replies, and may switch if it is asked to.
        let is_form = self.service.form_bodies;
        let mut headers = HeaderMap::from_iter((!is_form).then_some((ACCEPT, JSON)));
        if request.body.is_some() {
            headers.insert(CONTENT_TYPE, if is_form { FORM } else { JSON });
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

/// A URL that a request's path can be put after, or what is wrong with it.
pub(crate) fn parse_base(text: &str) -> Result<Url, String> {
    let url = Url::parse(&format!("{}/", text.trim_end_matches('/')))
        .map_err(|error| format!("is not a URL: {error}"))?;
    // A query or a fragment would swallow the path that follows it.
    if url.query().is_some() || url.fragment().is_some() || url.authority().contains('@') {
        return Err("may hold no query, fragment, user name or password".to_owned());
    }
    Ok(url)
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
