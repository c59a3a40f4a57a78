//! Finds Google credentials in the order that Google's Terraform provider does. No network.

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;
use trueup_core::Value;
use url::Url;

use super::library::Kind;
use super::{
    ADC_FILE, ADC_VARIABLE, Exchange, IAM_URL, METADATA_SERVER, OAUTH_URL, SECRET_SETTINGS, STS_URL,
};
use crate::adapters::{ProviderProblem, Settings, Surroundings};
use crate::gateway::auth::token::{Source, Tokens};

const CLOUD_PLATFORM: &str = "https://www.googleapis.com/auth/cloud-platform";
const USER_EMAIL: &str = "https://www.googleapis.com/auth/userinfo.email";
const ESCAPED_IN_EMAIL: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'@')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// The source of tokens, and the variable or file that it came from.
pub(in crate::gateway::auth) fn discover(
    settings: &Settings,
    surroundings: &Surroundings,
) -> Result<(Source, String), ProviderProblem> {
    let mut scopes = settings.texts("scopes");
    if scopes.is_empty() {
        scopes = vec![CLOUD_PLATFORM.to_owned(), USER_EMAIL.to_owned()];
    }
    let search = Search {
        settings,
        surroundings,
        scopes,
    };
    let given = (SECRET_SETTINGS.into_iter())
        .filter_map(|name| Some((name, settings.get(name)?)))
        .min_by_key(|(name, _)| !settings.is_from_block(name));
    let (source, from) = match given {
        Some((name, value)) => {
            let source = search.given(name, value).map_err(|why| {
                let what = settings.describe(name).unwrap_or_default();
                ProviderProblem::new(format!("cannot use {what}: {why}")).at(name)
            })?;
            (source, settings.secret_sources([name]).concat())
        }
        None => search.ambient()?,
    };

    let setting = "impersonate_service_account";
    let Some(account) = settings.text(setting) else {
        return Ok((source, from));
    };
    let delegates = settings.texts("impersonate_service_account_delegates");
    let source = (search.impersonate(source, account, &delegates))
        .map_err(|why| ProviderProblem::new(why).at(setting))?;
    Ok((source, from))
}

struct Search<'a> {
    settings: &'a Settings,
    surroundings: &'a Surroundings,
    scopes: Vec<String>,
}

impl Search<'_> {
    /// A token or a key may be given as itself or as a file's path.
    fn given(&self, name: &str, value: &Value) -> Result<Source, String> {
        let Some(text) = value.as_str() else {
            return self.inline_federation(value);
        };
        let file = self.surroundings.path(text).filter(|path| path.is_file());
        let content = match file {
            Some(path) => self.read(&path)?,
            None if name == "access_token" || text.contains('{') => text.to_owned(),
            None => return Err("it is neither JSON nor the path of a file".to_owned()),
        };
        if name != "access_token" {
            return self.parse(&content);
        }
        self.surroundings.network.redactor.learn(&content);
        Ok(Source::Fixed(content.trim().to_owned()))
    }

    fn ambient(&self) -> Result<(Source, String), ProviderProblem> {
        let around = self.surroundings;
        let named = (around.variable(ADC_VARIABLE)).and_then(|path| around.path(path));
        let file = (named.map(|path| (path, ADC_VARIABLE)))
            .or_else(|| Some((self.gcloud_file()?, ADC_FILE)));
        if let Some((path, from)) = file {
            let source = self.read(&path).and_then(|text| self.parse(&text));
            let source =
                source.map_err(|why| ProviderProblem::new(format!("cannot use {from}: {why}")))?;
            return Ok((source, from.to_owned()));
        }
        let host = self.metadata_host().ok_or_else(|| {
            ProviderProblem::no_credentials("no Google credentials were found").help(format!(
                "run `gcloud auth application-default login`, or set GOOGLE_OAUTH_ACCESS_TOKEN, \
                 GOOGLE_CREDENTIALS or {ADC_VARIABLE}, or `credentials` in the provider block"
            ))
        })?;
        let source = self.library(Kind::Metadata(format!("http://{host}")));
        Ok((source, METADATA_SERVER.to_owned()))
    }

    fn gcloud_file(&self) -> Option<PathBuf> {
        let name = "application_default_credentials.json";
        let around = self.surroundings;
        let path = (around.path(&format!("$CLOUDSDK_CONFIG/{name}")))
            .or_else(|| around.path(&format!("$APPDATA/gcloud/{name}")))
            .or_else(|| around.path(ADC_FILE))?;
        (!around.simulated && path.is_file()).then_some(path)
    }

    /// Never guessed: asking a server that is not there would stall every run without credentials.
    fn metadata_host(&self) -> Option<&str> {
        let on_google = || {
            self.surroundings.variable("NO_GCE_CHECK").is_none()
                && fs::read_to_string("/sys/class/dmi/id/product_name")
                    .is_ok_and(|product| product.starts_with("Google"))
        };
        (self.surroundings.variable("GCE_METADATA_HOST"))
            .or_else(|| on_google().then_some("metadata.google.internal"))
            .filter(|_| !self.surroundings.simulated)
    }

    fn read(&self, path: &Path) -> Result<String, String> {
        self.surroundings.read_credential(path)
    }

    fn parse(&self, text: &str) -> Result<Source, String> {
        let json: Json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("it is not valid JSON: {error}"))?;
        self.credential(json)
    }

    fn credential(&self, json: Json) -> Result<Source, String> {
        let text = |key: &str| json[key].as_str();
        for key in ["private_key", "client_secret", "refresh_token"] {
            (self.surroundings.network.redactor).learn(text(key).unwrap_or_default());
        }
        let oauth_url = || url(text("token_uri").unwrap_or(OAUTH_URL));
        let impersonation = text("service_account_impersonation_url");
        Ok(match text("type").ok_or("it has no `type`")? {
            "service_account" => Source::Google(Box::new(Exchange::Key {
                url: oauth_url()?,
                scopes: self.scopes.clone(),
                key: json,
            })),
            "authorized_user" => self.library(Kind::User {
                url: oauth_url()?,
                json,
            }),
            "external_account" => self.library(Kind::Federated {
                urls: (text("token_url").into_iter().chain(impersonation))
                    .map(url)
                    .collect::<Result<_, _>>()?,
                json,
            }),
            "external_account_authorized_user" => {
                let member = |key| text(key).ok_or_else(|| format!("it has no `{key}`"));
                let default_url = format!("{STS_URL}oauthtoken");
                Source::Google(Box::new(Exchange::Workforce {
                    url: url(text("token_url").unwrap_or(&default_url))?,
                    client: format!("{}:{}", member("client_id")?, member("client_secret")?),
                    refresh_token: member("refresh_token")?.to_owned(),
                }))
            }
            "impersonated_service_account" => Source::Google(Box::new(Exchange::Impersonation {
                base: Box::new(Tokens::new(
                    self.credential(json["source_credentials"].clone())?,
                )),
                url: url(impersonation.unwrap_or_default())?,
                delegates: serde_json::from_value(json["delegates"].clone()).unwrap_or_default(),
                scopes: self.scopes.clone(),
            })),
            other => return Err(format!("the credential type {other:?} is not supported")),
        })
    }

    fn inline_federation(&self, block: &Value) -> Result<Source, String> {
        let member = |name: &str| {
            (block.at(name).and_then(Value::as_str)).ok_or_else(|| format!("it has no `{name}`"))
        };
        let base = self.library(Kind::IdentityToken {
            url: self.endpoint("sts_custom_endpoint", STS_URL, "token")?,
            audience: member("audience")?.to_owned(),
            token: member("identity_token")?.to_owned(),
        });
        self.impersonate(base, member("service_account_email")?, &[])
    }

    fn impersonate(
        &self,
        base: Source,
        account: &str,
        delegates: &[String],
    ) -> Result<Source, String> {
        const ACCOUNTS: &str = "projects/-/serviceAccounts/";
        let account = utf8_percent_encode(account, ESCAPED_IN_EMAIL);
        let path = format!("{ACCOUNTS}{account}:generateAccessToken");
        Ok(Source::Google(Box::new(Exchange::Impersonation {
            base: Box::new(Tokens::new(base)),
            url: self.endpoint("iam_credentials_custom_endpoint", IAM_URL, &path)?,
            delegates: (delegates.iter())
                .map(|delegate| format!("{ACCOUNTS}{}", delegate.trim_start_matches(ACCOUNTS)))
                .collect(),
            scopes: self.scopes.clone(),
        })))
    }

    fn endpoint(&self, setting: &str, default: &str, path: &str) -> Result<Url, String> {
        let base = self.settings.text(setting).unwrap_or(default);
        url(&format!("{}/{path}", base.trim_end_matches('/')))
    }

    fn library(&self, kind: Kind) -> Source {
        let scopes = self.scopes.clone();
        Source::Google(Box::new(Exchange::Library { kind, scopes }))
    }
}

fn url(text: &str) -> Result<Url, String> {
    Url::parse(text).map_err(|error| format!("{text:?} is not a URL: {error}"))
}
