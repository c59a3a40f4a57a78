//! Signature Version 4.

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use percent_encoding::utf8_percent_encode;
use reqsign_aws_v4::constants::AWS_QUERY_ENCODE_SET;
use reqsign_aws_v4::{Credential, EMPTY_STRING_SHA256, PercentEncodingMode, RequestSigner};
use reqsign_core::{Context, SignRequest};
use sha2::{Digest, Sha256};
use url::{Position, Url};

use super::hooks::Hashes;
use super::{STS, sts};
use crate::adapters::AdapterError;
use crate::gateway::auth::authenticator::set_header;
use crate::gateway::link::Outgoing;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

pub(super) async fn sign(
    outgoing: &mut Outgoing,
    keys: &Credential,
    service: &str,
    region: &str,
) -> Result<(), AdapterError> {
    let unsignable = |why: String| AdapterError::Credentials(format!("cannot sign: {why}"));
    // Servers disagree on whether a `+` in a query is a space, and the signature would show it.
    let query = outgoing.url.query().map(|it| it.replace('+', "%20"));
    outgoing.url.set_query(query.as_deref());
    // Without this the library leaves the body unsigned, which only S3 accepts.
    let hash = hex::encode(Sha256::digest(outgoing.body.as_deref().unwrap_or_default()));
    set_header(outgoing, "x-amz-content-sha256", &hash)?;

    let request = http::Request::builder()
        .method(outgoing.method.clone())
        .uri(outgoing.url.as_str());
    let request = request.body(()).map_err(|it| unsignable(it.to_string()))?;
    let (mut parts, ()) = request.into_parts();
    parts.headers = outgoing.headers.clone();
    let signer =
        RequestSigner::new(service, region).with_percent_encoding_mode(PercentEncodingMode::Double);
    let context = Context::new().with_crypto(Hashes);
    (signer.sign_request(&context, &mut parts, Some(keys), None))
        .await
        .map_err(|error| unsignable(error.to_string()))?;
    // The client says the same itself, and HTTP/2 servers may refuse to be told twice.
    parts.headers.remove(http::header::HOST);
    outgoing.headers = parts.headers;
    Ok(())
}

/// What an EKS cluster takes as a bearer token: a presigned request to STS, which the cluster
/// sends to learn who is calling. The library presigns only as S3 wants it, with no body's hash.
pub(super) fn cluster_token(
    keys: &Credential,
    (url, region): (&Url, &str),
    cluster: &str,
    now: Timestamp,
) -> String {
    const SIGNED_HEADERS: &str = "host;x-k8s-aws-id";
    let time = now.strftime("%Y%m%dT%H%M%SZ").to_string();
    let scope = format!("{}/{region}/{STS}/aws4_request", now.strftime("%Y%m%d"));
    let credential = format!("{}/{scope}", keys.access_key_id);
    // In the order of their names, as they are signed.
    let parameters = [
        ("Action", Some("GetCallerIdentity")),
        ("Version", Some(sts::VERSION)),
        ("X-Amz-Algorithm", Some(ALGORITHM)),
        ("X-Amz-Credential", Some(credential.as_str())),
        ("X-Amz-Date", Some(time.as_str())),
        ("X-Amz-Expires", Some("60")),
        ("X-Amz-Security-Token", keys.session_token.as_deref()),
        ("X-Amz-SignedHeaders", Some(SIGNED_HEADERS)),
    ];
    let encoded = parameters.into_iter().filter_map(|(name, value)| {
        let value = utf8_percent_encode(value?, &AWS_QUERY_ENCODE_SET);
        Some(format!("{name}={value}"))
    });
    let query = encoded.collect::<Vec<_>>().join("&");
    let (host, path) = (&url[Position::BeforeHost..Position::AfterPort], url.path());
    let request = format!(
        "GET\n{path}\n{query}\nhost:{host}\nx-k8s-aws-id:{cluster}\n\n{SIGNED_HEADERS}\n\
         {EMPTY_STRING_SHA256}"
    );
    let digest = hex::encode(Sha256::digest(request));
    let text = format!("{ALGORITHM}\n{time}\n{scope}\n{digest}");
    let secret = format!("AWS4{}", keys.secret_access_key).into_bytes();
    let signature = (scope.split('/').chain([text.as_str()])).fold(secret, |key, part| {
        let key = hmac::Key::new(hmac::HMAC_SHA256, &key);
        hmac::sign(&key, part.as_bytes()).as_ref().to_vec()
    });
    let presigned = format!("{url}?{query}&X-Amz-Signature={}", hex::encode(signature));
    format!("k8s-aws-v1.{}", BASE64_URL_SAFE_NO_PAD.encode(presigned))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The signature is the one that botocore's `SigV4QueryAuth` gives for the same input.
    #[test]
    fn a_cluster_token_is_signed_as_the_vendors_library_does() {
        let keys = Credential {
            access_key_id: "KEY".into(),
            secret_access_key: "secret".into(),
            session_token: Some("to/ken+=".into()),
            expires_in: None,
        };
        let url = "https://sts.eu-west-1.amazonaws.com".parse().unwrap();
        let now = "2026-01-02T03:04:05Z".parse().unwrap();
        let token = cluster_token(&keys, (&url, "eu-west-1"), "shop", now);
        let presigned = BASE64_URL_SAFE_NO_PAD.decode(token.strip_prefix("k8s-aws-v1.").unwrap());
        let presigned = String::from_utf8(presigned.unwrap()).unwrap();
        let (_, signature) = presigned.split_once("&X-Amz-Signature=").unwrap();
        assert_eq!(
            signature,
            "e63e5c4ddea98136745528a598ee311af13054c112b56e6d45b3271f059976ad"
        );
    }
}
