//! An application's certificate. The library's own support for one needs OpenSSL.

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use p12_keystore::{KeyStore, Pkcs12ImportPolicy};
use serde_json::json;
use sha1::{Digest, Sha1};
use url::Url;
use uuid::Uuid;

const LIFETIME_SECONDS: i64 = 600;
const CLOCK_SKEW_SECONDS: i64 = 60;

pub(super) struct Certificate {
    key: RsaKeyPair,
    der: Vec<u8>,
}

impl Certificate {
    pub(super) fn open(bundle: &[u8], password: &str) -> Result<Self, String> {
        let store = KeyStore::from_pkcs12(bundle, password, Pkcs12ImportPolicy::default())
            .map_err(|error| format!("it is not PKCS #12, or the password is wrong ({error})"))?;
        let (_, chain) = (store.private_key_chain()).ok_or("it holds no key with a certificate")?;
        let certificate = chain.certs().first().ok_or("it holds no certificate")?;
        Ok(Self {
            key: RsaKeyPair::from_pkcs8(chain.key().as_der())
                .map_err(|_| "its key is not an RSA key of at least 2048 bits")?,
            der: certificate.as_der().to_vec(),
        })
    }

    /// A JWT by which the application proves itself to this token endpoint.
    pub(super) fn assertion(&self, client_id: &str, token_url: &Url) -> Result<String, String> {
        let now = jiff::Timestamp::now().as_second();
        let header = json!({
            "alg": "RS256",
            "typ": "JWT",
            "x5t": BASE64_URL_SAFE_NO_PAD.encode(Sha1::digest(&self.der)),
            "x5c": [BASE64_STANDARD.encode(&self.der)],
        });
        let claims = json!({
            "aud": token_url.as_str(),
            "iss": client_id,
            "sub": client_id,
            "jti": Uuid::new_v4().to_string(),
            "nbf": now - CLOCK_SKEW_SECONDS,
            "exp": now + LIFETIME_SECONDS,
        });
        let parts = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        let content = parts.join(".");
        let (random, mut signature) = (SystemRandom::new(), vec![0; self.key.public_modulus_len()]);
        (self.key)
            .sign(
                &RSA_PKCS1_SHA256,
                &random,
                content.as_bytes(),
                &mut signature,
            )
            .map_err(|_| "cannot sign with the certificate's key")?;
        Ok(format!(
            "{content}.{}",
            BASE64_URL_SAFE_NO_PAD.encode(signature)
        ))
    }
}
