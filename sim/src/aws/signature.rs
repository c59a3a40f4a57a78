//! Signature Version 4, in the `Authorization` header or in a presigned URL.

use std::collections::BTreeMap;

use hmac::{Hmac, KeyInit, Mac};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sha2::{Digest, Sha256};

use super::sts;
use crate::cloud::Cloud;
use crate::http::Request;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";
const LONGEST_SKEW_SECONDS: i64 = 15 * 60;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// Who signed a request, and for where.
#[derive(Clone)]
pub(super) struct Caller {
    pub arn: String,
    pub region: String,
    pub signed_headers: Vec<String>,
}

pub(super) enum Rejection {
    Unsigned,
    UnknownKey,
    Expired,
    Mismatch(&'static str),
}

/// What a request says about its own signature.
struct Claim {
    credential: String,
    signed_headers: String,
    signature: String,
    time: String,
    session_token: Option<String>,
}

impl Claim {
    fn in_header(request: &Request) -> Option<Self> {
        let parts = request.header("authorization")?.strip_prefix(ALGORITHM)?;
        let parts: BTreeMap<_, _> = (parts.split(','))
            .filter_map(|part| part.trim().split_once('='))
            .collect();
        let part = |name| parts.get(name).map(|&text| text.to_owned());
        Some(Self {
            credential: part("Credential")?,
            signed_headers: part("SignedHeaders")?,
            signature: part("Signature")?,
            time: request.header("x-amz-date")?.to_owned(),
            session_token: request.header("x-amz-security-token").map(str::to_owned),
        })
    }

    fn in_query(request: &Request) -> Option<Self> {
        (request.parameter("X-Amz-Algorithm")).filter(|it| it == ALGORITHM)?;
        Some(Self {
            credential: request.parameter("X-Amz-Credential")?,
            signed_headers: request.parameter("X-Amz-SignedHeaders")?,
            signature: request.parameter("X-Amz-Signature")?,
            time: request.parameter("X-Amz-Date")?,
            session_token: request.parameter("X-Amz-Security-Token"),
        })
    }

    fn seconds(&self) -> Option<i64> {
        let time = DateTime::strptime("%Y%m%dT%H%M%SZ", &self.time).ok()?;
        Some(time.to_zoned(TimeZone::UTC).ok()?.timestamp().as_second())
    }
}

pub(super) fn verify(cloud: &Cloud, request: &Request, service: &str) -> Result<Caller, Rejection> {
    let claim = Claim::in_header(request).or_else(|| Claim::in_query(request));
    let claim = claim.ok_or(Rejection::Unsigned)?;
    let (key, scope) = claim.credential.split_once('/').unwrap_or_default();
    let [day, region, signed_service, "aws4_request"] = scope.split('/').collect::<Vec<_>>()[..]
    else {
        return Err(Rejection::Mismatch("The credential's scope is malformed."));
    };
    if signed_service != service || region.is_empty() || claim.time.get(..8) != Some(day) {
        return Err(Rejection::Mismatch(
            "Credential should be scoped to the correct service, region and day.",
        ));
    }
    let skew = claim.seconds().map(|it| it - cloud.now().as_second());
    if skew.is_none_or(|skew| skew.abs() > LONGEST_SKEW_SECONDS) {
        return Err(Rejection::Mismatch("Signature expired."));
    }
    let signed_headers: Vec<_> = claim.signed_headers.split(';').map(str::to_owned).collect();
    if !signed_headers.iter().any(|name| name == "host") {
        return Err(Rejection::Mismatch("'Host' must be a signed header."));
    }
    let identity = sts::identity(cloud, key, claim.session_token.as_deref())?;

    let digest = hex::encode(Sha256::digest(canonical(request, &claim.signed_headers)));
    let to_sign = format!("{ALGORITHM}\n{}\n{scope}\n{digest}", claim.time);
    let first_key = format!("AWS4{}", identity.secret).into_bytes();
    let signature = (scope.split('/').chain([to_sign.as_str()])).fold(first_key, keyed_hash);
    if hex::encode(signature) != claim.signature {
        return Err(Rejection::Mismatch(
            "The request signature we calculated does not match the signature you provided.",
        ));
    }
    Ok(Caller {
        arn: identity.arn,
        region: region.to_owned(),
        signed_headers,
    })
}

fn keyed_hash(key: Vec<u8>, text: &str) -> Vec<u8> {
    let mut mac = Hmac::<Sha256>::new_from_slice(&key).expect("HMAC takes a key of any length");
    mac.update(text.as_bytes());
    mac.finalize().into_bytes().to_vec()
}

pub(super) fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn canonical(request: &Request, signed_headers: &str) -> String {
    let address = request.url.split('?').next().unwrap_or_default();
    let path = address.splitn(4, '/').nth(3).unwrap_or_default();
    // The path is encoded already. Every service but S3 signs it encoded once more.
    let path: Vec<_> = path.split('/').map(encode).collect();

    let recode = |text| encode(&percent_decode_str(text).decode_utf8_lossy());
    let mut query: Vec<_> = (request.query.split('&'))
        .filter(|pair| !pair.is_empty() && !pair.starts_with("X-Amz-Signature="))
        .map(|pair| pair.split_once('=').unwrap_or((pair, "")))
        .map(|(name, value)| (recode(name), recode(value)))
        .collect();
    query.sort();
    let query: Vec<_> = (query.iter())
        .map(|(name, value)| format!("{name}={value}"))
        .collect();

    let line = |name: &str| {
        let values = request.headers.get_all(name).into_iter();
        let values = values.filter_map(|value| value.to_str().ok());
        let values = values.map(|value| value.split_whitespace().collect::<Vec<_>>().join(" "));
        format!("{name}:{}\n", values.collect::<Vec<_>>().join(","))
    };
    format!(
        "{}\n/{}\n{}\n{}\n{signed_headers}\n{}",
        request.method,
        path.join("/"),
        query.join("&"),
        signed_headers.split(';').map(line).collect::<String>(),
        hex::encode(Sha256::digest(&request.body)),
    )
}
