//! Components in OCI registries, in the layout that other WebAssembly tools use.

use std::time::Duration;

use docker_credential::{CredentialRetrievalError, DockerCredential};
use futures::StreamExt;
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};

use url::Url;

use super::DistributionError;
use super::image::{Image, LAYER_TYPE};
use crate::adapters::digest_of;
use crate::gateway::is_loopback;
use crate::sandbox::COMPONENT_BYTES;

const SILENCE: Duration = Duration::from_secs(60);

pub async fn push(reference: &Reference, component: Vec<u8>) -> Result<(), DistributionError> {
    let registry = Registry::connect(reference).await?;
    let Image {
        layers,
        config,
        manifest,
    } = Image::of(component)
        .ok_or_else(|| DistributionError::NotAComponent(format!("oci://{reference}")))?;
    let pushed = (registry.client)
        .push(reference, &layers, config, &registry.auth, Some(manifest))
        .await;
    pushed.map(drop).map_err(|error| registry.failure(&error))
}

/// The component that a reference names now.
pub async fn pull(reference: &Reference) -> Result<Vec<u8>, DistributionError> {
    let registry = Registry::connect(reference).await?;
    let manifest = registry
        .client
        .pull_image_manifest(reference, &registry.auth)
        .await;
    match &manifest.map_err(|error| registry.failure(&error))?.0.layers[..] {
        [layer] if layer.media_type == LAYER_TYPE => registry.download(&layer.digest).await,
        _ => Err(DistributionError::NotAComponent(format!(
            "oci://{reference}"
        ))),
    }
}

/// The component with this digest from the reference's repository, wherever its tag has moved.
pub(super) async fn pull_digest(
    reference: &Reference,
    digest: &str,
) -> Result<Vec<u8>, DistributionError> {
    Registry::connect(reference).await?.download(digest).await
}

struct Registry<'a> {
    reference: &'a Reference,
    client: Client,
    auth: RegistryAuth,
}

impl<'a> Registry<'a> {
    async fn connect(reference: &'a Reference) -> Result<Self, DistributionError> {
        let host = reference.resolve_registry();
        let config = ClientConfig {
            protocol: protocol(host),
            connect_timeout: Some(SILENCE),
            read_timeout: Some(SILENCE),
            ..ClientConfig::default()
        };
        let client = Client::try_from(config).map_err(|error| failure(reference, &error))?;
        let auth = credentials(host)?;
        client.store_auth_if_needed(host, &auth).await;
        Ok(Self {
            reference,
            client,
            auth,
        })
    }

    async fn download(&self, digest: &str) -> Result<Vec<u8>, DistributionError> {
        let stream = self.client.pull_blob_stream(self.reference, digest).await;
        let mut stream = stream.map_err(|error| self.failure(&error))?;
        let mut component = Vec::new();
        while let Some(chunk) = stream.next().await {
            component.extend_from_slice(&chunk.map_err(|error| self.failure(&error))?);
            if component.len() > COMPONENT_BYTES {
                return Err(DistributionError::TooLarge(format!(
                    "oci://{}",
                    self.reference
                )));
            }
        }
        if digest_of(&component) != digest {
            return Err(self.failure(&std::io::Error::other(
                "the download does not have its digest",
            )));
        }
        Ok(component)
    }

    fn failure(&self, error: &dyn std::error::Error) -> DistributionError {
        failure(self.reference, error)
    }
}

fn failure(reference: &Reference, error: &dyn std::error::Error) -> DistributionError {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let mut causes: Vec<_> = causes.map(ToString::to_string).collect();
    causes.dedup();
    DistributionError::Registry {
        reference: format!("oci://{reference}"),
        cause: causes.join(": "),
    }
}

fn protocol(host: &str) -> ClientProtocol {
    match Url::parse(&format!("http://{host}")).is_ok_and(|url| is_loopback(&url)) {
        true => ClientProtocol::Http,
        false => ClientProtocol::Https,
    }
}

/// What `docker login` stored, or none.
fn credentials(host: &str) -> Result<RegistryAuth, DistributionError> {
    use CredentialRetrievalError as Missing;

    let unusable = |why: String| DistributionError::Credentials(host.to_owned(), why);
    let server = if host == "index.docker.io" {
        "https://index.docker.io/v1/"
    } else {
        host
    };
    match docker_credential::get_credential(server) {
        Ok(DockerCredential::UsernamePassword(user, password)) => Ok(RegistryAuth::Basic(user, password)),
        Ok(DockerCredential::IdentityToken(_)) => Err(unusable("identity tokens are not supported; log in with a user name and a password or access token".into())),
        Err(Missing::ConfigNotFound | Missing::ConfigReadError | Missing::NoCredentialConfigured) => Ok(RegistryAuth::Anonymous),
        // A credential store answers for every registry, and this is how it says that it has none.
        Err(Missing::HelperFailure { stdout, .. }) if stdout.contains("credentials not found") => Ok(RegistryAuth::Anonymous),
        Err(error) => Err(unusable(error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_gets_plain_http() {
        let is_plain = |host| matches!(protocol(host), ClientProtocol::Http);
        assert!(
            ["127.0.0.1:5000", "localhost:5000", "[::1]:5000"]
                .into_iter()
                .all(is_plain)
        );
        assert!(
            ![
                "registry.test",
                "127.0.0.1.registry.test",
                "localhost.test:80",
                "10.0.0.1:5000"
            ]
            .into_iter()
            .any(is_plain)
        );
    }
}
