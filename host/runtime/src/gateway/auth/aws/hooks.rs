//! What the library is given in place of the network, the files and the environment.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use aws_lc_rs::{digest, hmac};
use bytes::Bytes;
use reqsign_aws_v4::Credential;
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{
    CommandExecute, CommandOutput, Context, Env, Error, FileRead, HttpSend, ProvideCredential,
};
use url::{Position, Url};

use crate::adapters::{AdapterError, Surroundings, plain_ini};
use crate::gateway::auth::command;
use crate::gateway::auth::token::{ask, ask_machine};
use crate::gateway::link::{Outgoing, Reply};
use crate::gateway::recorded::Visible;
use crate::gateway::{Link, Purpose};

type Result<T, E = Error> = std::result::Result<T, E>;

/// The start of each of the single sign-on hosts, and the variable that overrides it.
const SSO_HOSTS: [(&str, &str); 2] = [
    ("portal.sso.", "AWS_ENDPOINT_URL_SSO"),
    ("oidc.", "AWS_ENDPOINT_URL_SSO_OIDC"),
];

#[derive(Clone)]
pub(super) struct Hooks {
    link: Link,
    surroundings: Arc<Surroundings>,
    /// For single sign-on: the file that holds the profile. The other sources that use the network
    /// ask the machine itself.
    sso_config: Option<PathBuf>,
    /// The library replaces our reasons with its own, which do not say what to grant or mend.
    failure: Arc<OnceLock<AdapterError>>,
}

impl Hooks {
    pub(super) fn new(link: &Link, around: &Arc<Surroundings>, sso_config: Option<&Path>) -> Self {
        Self {
            link: link.clone(),
            surroundings: Arc::clone(around),
            sso_config: sso_config.map(Path::to_owned),
            failure: Arc::default(),
        }
    }

    /// `what` names the provider in an error.
    pub(super) async fn provide(
        self,
        what: &str,
        provider: &impl ProvideCredential<Credential = Credential>,
    ) -> Result<Credential, AdapterError> {
        let context = Context::new()
            .with_http_send(self.clone())
            .with_file_read(self.clone())
            .with_env(self.clone())
            .with_command_execute(self.clone())
            .with_crypto(Hashes);
        let why = match provider.provide_credential(&context).await {
            Ok(Some(keys)) => return Ok(keys),
            Ok(None) => "it gave no credentials".to_owned(),
            Err(error) => error.to_string(),
        };
        let problem = self.link.redactor().printable(&format!("{what}: {why}"));
        let failure = self.failure.get().cloned();
        Err(failure.unwrap_or(AdapterError::Credentials(problem)))
    }

    async fn send(&self, request: http::Request<Bytes>) -> Result<Reply, AdapterError> {
        let (parts, body) = request.into_parts();
        let secrets = (parts.headers.iter())
            .filter(|(name, value)| value.is_sensitive() || name.as_str() == "authorization");
        for (_, value) in secrets {
            (self.link.redactor()).learn(value.to_str().unwrap_or_default());
        }
        let outgoing = Outgoing {
            purpose: Purpose::Auth,
            method: parts.method,
            url: self.destination(&parts.uri.to_string()).map_err(|error| {
                AdapterError::Credentials(format!("a credentials URL is not valid: {error}"))
            })?,
            headers: parts.headers,
            body: (!body.is_empty()).then_some(body),
            visible: Visible::default(),
        };
        Ok(match self.sso_config {
            Some(_) => ask(&self.link, &outgoing).await?.reply,
            None => ask_machine(&self.link, &outgoing).await?.reply,
        })
    }

    fn destination(&self, url: &str) -> Result<Url, url::ParseError> {
        let (url, around) = (Url::parse(url)?, &self.surroundings);
        let host = url.host_str().unwrap_or_default();
        let known = SSO_HOSTS.iter().find(|(start, _)| host.starts_with(start));
        match known.and_then(|(_, variable)| around.variable(variable)) {
            Some(base) => {
                let (base, rest) = (base.trim_end_matches('/'), &url[Position::BeforePath..]);
                Url::parse(&format!("{base}{rest}"))
            }
            None => Ok(url),
        }
    }
}

impl fmt::Debug for Hooks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hooks").finish_non_exhaustive()
    }
}

impl HttpSend for Hooks {
    async fn http_send(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>> {
        let reply = (self.send(request).await)
            .map_err(|error| Error::unexpected(self.failure.get_or_init(|| error).to_string()))?;
        let response = http::Response::builder().status(reply.status);
        Ok(response.body(Bytes::from(reply.body))?)
    }
}

impl FileRead for Hooks {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>> {
        let text =
            (self.surroundings.read_credential(Path::new(path))).map_err(Error::unexpected)?;
        if self.sso_config.as_deref() == Some(Path::new(path)) {
            return Ok(plain_ini(&text).into_bytes());
        }
        let json: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
        for key in ["accessToken", "refreshToken", "clientSecret"] {
            (self.link.redactor()).learn(json[key].as_str().unwrap_or_default());
        }
        Ok(text.into_bytes())
    }
}

impl Env for Hooks {
    fn var(&self, name: &str) -> Option<String> {
        match (name, &self.sso_config) {
            ("AWS_CONFIG_FILE", Some(file)) => Some(file.to_string_lossy().into_owned()),
            // The chain has weighed it against the `provider` block already.
            ("AWS_EC2_METADATA_DISABLED", _) => None,
            _ => self.surroundings.variable(name).map(str::to_owned),
        }
    }

    fn vars(&self) -> HashMap<String, String> {
        let names = self.surroundings.variables().keys();
        (names.filter_map(|name| Some((name.clone(), self.var(name)?)))).collect()
    }

    fn home_dir(&self) -> Option<PathBuf> {
        self.surroundings.path("~")
    }
}

impl CommandExecute for Hooks {
    async fn command_execute<'a>(
        &'a self,
        program: &'a str,
        arguments: &'a [&'a str],
    ) -> Result<CommandOutput> {
        let arguments: Vec<&OsStr> = arguments.iter().map(OsStr::new).collect();
        let output = command::run(&self.surroundings, program, OsStr::new(program), &arguments)
            .await
            .map_err(|error| Error::unexpected(format!("cannot run {program}: {error}")))?;
        Ok(CommandOutput {
            status: output.status.code().unwrap_or(-1),
            stdout: output.stdout,
            stderr: output.stderr,
        })
    }
}

#[derive(Debug)]
pub(super) struct Hashes;

impl CryptoProvider for Hashes {
    fn sha1(&self, input: &[u8]) -> Result<[u8; 20]> {
        sized(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32]> {
        sized(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> Result<[u8; 20]> {
        let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key);
        sized(hmac::sign(&key, input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32]> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }
}

fn sized<const BYTES: usize>(hash: impl AsRef<[u8]>) -> Result<[u8; BYTES]> {
    (hash.as_ref().try_into()).map_err(|_| Error::unexpected("a hash has the wrong length"))
}
