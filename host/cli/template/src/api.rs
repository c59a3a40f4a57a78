//! What all of the API's objects have in common.

use trueup_adapter_sdk::manifest::{Auth, Limits, Manifest, Scheme, Service, TokenPlace};
use trueup_adapter_sdk::row::string;
use trueup_adapter_sdk::{
    Call, Context, Creation, Error, Health, Json, Method, Outcome, Progress, Refusal, Request,
    Response, Result, Step, Value, Via,
};

pub(crate) const API: &str = "api";

/// `PATCH` on the object's own path, with the fields that changed.
pub(crate) static PATCH: Via = Via::new("patch", Method::Patch, "");

/// The API ignores a create that has the same value here as an earlier one.
const REQUEST_ID: &str = "requestId";

/// The `provider` block, and how trueup reaches the API. This code never sees the token.
pub(crate) fn provider() -> Manifest {
    let api = Service {
        base_url: "https://api.acme.example".into(),
        url_setting: Some("url".into()),
        ..Service::default()
    };
    let token = string("token", "An API token.").sensitive();
    Manifest {
        name: "acme".into(),
        version: env!("CARGO_PKG_VERSION").into(),
        settings: vec![
            token.into_setting(&["ACME_TOKEN"]),
            string("url", "Another address for the API.").into_setting(&["ACME_URL"]),
        ],
        services: [(API.into(), api)].into(),
        auth: Auth {
            schemes: vec![Scheme::Bearer {
                token: "token".into(),
            }],
            ..Auth::default()
        },
        limits: Limits {
            least_poll_millis: 250,
            ..Limits::default()
        },
        idempotency_token: Some(TokenPlace::Body(REQUEST_ID.into())),
        ..Manifest::default()
    }
}

/// The vendor's own words in an error reply.
pub(crate) fn refusal(reply: &Response) -> Refusal {
    let body = reply.json().unwrap_or_default();
    Refusal {
        message: body.text("message").unwrap_or_default().into(),
        ..Refusal::default()
    }
}

pub(crate) fn health(raw: &Value) -> Health {
    match raw.text("status").unwrap_or_default() {
        "running" => Health::Ready,
        "error" => Health::Failed("error".into()),
        status => Health::Settling(status.into()),
    }
}

pub(crate) fn create(collection: &str, creation: Creation) -> Call {
    let request = Request::new(API, Method::Post, collection).body(creation.body);
    Call::new(request.token_in_body(REQUEST_ID)).delivering(creation.delivers)
}

/// This API has no operations: trueup waits for the object's health instead. For an API that has
/// them, return `Outcome::Poll`.
pub(crate) fn follow(cx: &Context, step: &Step) -> Result<Progress> {
    let Step::Replied(exchange) = step else {
        return Err(Error::internal("there are no operations to poll"));
    };
    if !exchange.response.is_success() {
        let refusal = cx.vendor_error(&exchange.request, &exchange.response);
        return Ok(Outcome::Failed(refusal).into());
    }
    Ok(Progress {
        id: exchange.response.json()?.text("id").map(Into::into),
        outcome: Outcome::Done,
    })
}
