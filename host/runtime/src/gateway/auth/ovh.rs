//! OVHcloud's request signature.

use async_trait::async_trait;
use http::Method;
use sha1::{Digest, Sha1};
use tokio::sync::OnceCell;

use super::authenticator::{Credentials, set_header};
use super::token::{ask, bodiless};
use crate::adapters::AdapterError;
use crate::gateway::link::Outgoing;
use crate::gateway::{Link, Route};

pub(super) struct OvhSigner {
    pub(super) application_key: String,
    pub(super) application_secret: String,
    pub(super) consumer_key: String,
    /// The server's clock minus ours, in seconds.
    pub(super) clock_offset: OnceCell<i64>,
}

#[async_trait]
impl Credentials for OvhSigner {
    async fn sign(
        &self,
        link: &Link,
        route: &Route,
        outgoing: &mut Outgoing,
    ) -> Result<Option<String>, AdapterError> {
        let offset = (self.clock_offset).get_or_try_init(|| clock_offset(link, route));
        let timestamp = offset.await?.saturating_add(now()).to_string();
        let signature = self.signature(outgoing, &timestamp);
        set_header(outgoing, "x-ovh-application", &self.application_key)?;
        set_header(outgoing, "x-ovh-consumer", &self.consumer_key)?;
        set_header(outgoing, "x-ovh-timestamp", &timestamp)?;
        set_header(outgoing, "x-ovh-signature", &signature)?;
        Ok(None)
    }
}

impl OvhSigner {
    fn signature(&self, outgoing: &Outgoing, timestamp: &str) -> String {
        let signed = [
            self.application_secret.as_bytes(),
            self.consumer_key.as_bytes(),
            outgoing.method.as_str().as_bytes(),
            outgoing.url.as_str().as_bytes(),
            outgoing.body.as_deref().unwrap_or_default(),
            timestamp.as_bytes(),
        ];
        format!("$1${}", hex::encode(Sha1::digest(signed.join(&b'+'))))
    }
}

async fn clock_offset(link: &Link, route: &Route) -> Result<i64, AdapterError> {
    let mut url = route.base.clone();
    url.set_path(&format!("{}auth/time", route.base.path()));
    let request = bodiless(Method::GET, url);
    let server: i64 = ask(link, &request).await?.parse(link)?;
    Ok(server.saturating_sub(now()))
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signs_as_the_vendor_does() {
        let signer = OvhSigner {
            application_key: "AK".into(),
            application_secret: "AS".into(),
            consumer_key: "CK".into(),
            clock_offset: OnceCell::new(),
        };
        let url = "https://eu.api.ovh.com/1.0/cloud/project/p/kube/k/nodepool/n";
        let request = Outgoing {
            body: Some(r#"{"desiredNodes":2}"#.into()),
            ..bodiless(Method::PUT, url.parse().unwrap())
        };
        assert_eq!(
            signer.signature(&request, "1700000000"),
            "$1$7e205d13e5bc85f202a1040aec21e2b6f2dd024e"
        );
    }
}
