//! Finds Azure credentials in the order that Azure's Terraform provider does. No network.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use trueup_core::Value;
use url::Url;

use super::assertion::Assertion;
use super::certificate::Certificate;
use super::cloud::Cloud;
use super::login::{Application, Entra, Identity, Proof};
use super::{CLI_LOGIN, MANAGED_IDENTITY, TOKEN_FILE};
use crate::adapters::{ProviderProblem, Settings, Surroundings};
use crate::gateway::auth::command;
use crate::gateway::template;

type Found<T> = Result<Option<(T, Vec<String>)>, ProviderProblem>;

/// The credentials, and the variables and files that they came from.
pub(in crate::gateway::auth) fn discover(
    settings: &Settings,
    surroundings: &Surroundings,
    resource_manager: &Url,
) -> Result<(Entra, Vec<String>), ProviderProblem> {
    let cloud = Cloud::new(settings, resource_manager)?;
    let search = Search {
        settings,
        surroundings,
    };
    let (identity, from) = search.identity()?.ok_or_else(|| {
        let help = "run `az login`, or set ARM_TENANT_ID and ARM_CLIENT_ID with ARM_CLIENT_SECRET, \
                    ARM_CLIENT_CERTIFICATE_PATH or ARM_USE_OIDC, or set ARM_USE_MSI";
        ProviderProblem::no_credentials("no Azure credentials were found").help(help.to_owned())
    })?;
    // The default of somebody's login says nothing about where an application is meant to work.
    if settings.is_from_file("subscription_id") && !matches!(identity, Identity::Cli { .. }) {
        let problem = ProviderProblem::new("these Azure credentials need `subscription_id`");
        return Err(problem.help("set ARM_SUBSCRIPTION_ID".to_owned()));
    }
    Ok((Entra::new(identity, cloud, surroundings), from))
}

struct Search<'a> {
    settings: &'a Settings,
    surroundings: &'a Surroundings,
}

impl Search<'_> {
    fn identity(&self) -> Found<Identity> {
        if let Some((proof, from)) = self.proof()? {
            return Ok(Some((
                Identity::Application(self.application(proof)?),
                from,
            )));
        }
        if self.surroundings.simulated {
            return Ok(None);
        }
        let text = |name| self.settings.given(name).map(str::to_owned);
        if self.is_on("use_msi") {
            let identity = Identity::Managed {
                client_id: self.client_id()?,
                endpoint: self.url("msi_endpoint")?,
                api_version: text("msi_api_version"),
            };
            return Ok(Some((identity, vec![MANAGED_IDENTITY.to_owned()])));
        }
        let identity = Identity::Cli {
            tenant: text("tenant_id"),
            subscription: text("subscription_id"),
        };
        Ok((self.has_cli_login()).then(|| (identity, vec![CLI_LOGIN.to_owned()])))
    }

    fn proof(&self) -> Found<Proof> {
        let settings = self.settings;
        let found = |proof: Proof, names: &[&str]| -> Found<Proof> {
            Ok(Some((
                proof,
                settings.secret_sources(names.iter().copied()),
            )))
        };
        for name in ["client_certificate", "client_certificate_path"] {
            if let Some(text) = settings.text(name) {
                let certificate = self.certificate(name, text);
                let certificate = certificate.map_err(|why| self.unusable(name, &why))?;
                let proof = Proof::Assertion(Assertion::Certificate(Box::new(certificate)));
                return found(proof, &[name]);
            }
        }
        if let Some(secret) = settings.text("client_secret") {
            return found(Proof::Secret(secret.to_owned()), &["client_secret"]);
        }
        if let Some(secret) = self.content("client_secret_file_path")? {
            self.surroundings.network.redactor.learn(&secret);
            return found(Proof::Secret(secret), &["client_secret_file_path"]);
        }
        let in_pod = self.is_on("use_aks_workload_identity");
        if let Some(file) = (self.surroundings.path(&format!("${TOKEN_FILE}"))).filter(|_| in_pod) {
            let proof = Proof::Assertion(Assertion::File(file));
            return Ok(Some((proof, vec![TOKEN_FILE.to_owned()])));
        }
        if !self.is_on("use_oidc") && !in_pod {
            return Ok(None);
        }
        let (assertion, name) = if let Some(token) = settings.text("oidc_token") {
            (Assertion::Text(token.to_owned()), "oidc_token")
        } else if let Some(file) = self.file("oidc_token_file_path") {
            (Assertion::File(file), "oidc_token_file_path")
        } else if let (Some(url), Some(token)) = (
            self.url("oidc_request_url")?,
            settings.text("oidc_request_token"),
        ) {
            let connection = settings.given("ado_pipeline_service_connection_id");
            let assertion = Assertion::Job {
                url,
                token: token.to_owned(),
                connection: connection.map(str::to_owned),
            };
            (assertion, "oidc_request_token")
        } else {
            return Ok(None);
        };
        found(Proof::Assertion(assertion), &[name])
    }

    fn application(&self, proof: Proof) -> Result<Application, ProviderProblem> {
        let of_pod = |variable| {
            let value = self.surroundings.variable(variable);
            value.filter(|_| self.is_on("use_aks_workload_identity"))
        };
        let lacking = |name: &str| {
            let variable = format!("ARM_{}", name.to_ascii_uppercase());
            ProviderProblem::no_credentials("the Azure credentials are incomplete")
                .help(format!("set {variable} (or the provider's `{name}`)"))
        };
        let tenant = (self.settings.given("tenant_id")).or(of_pod("AZURE_TENANT_ID"));
        let tenant = tenant.ok_or_else(|| lacking("tenant_id"))?;
        template::fill("https://login/{tenant_id}", |_| Some(tenant)).map_err(|misfit| {
            ProviderProblem::new(format!("the tenant {}", misfit.why)).at("tenant_id")
        })?;
        let client_id = (self.client_id()?).or(of_pod("AZURE_CLIENT_ID").map(str::to_owned));
        Ok(Application {
            tenant: tenant.to_owned(),
            client_id: client_id.ok_or_else(|| lacking("client_id"))?,
            proof,
        })
    }

    fn client_id(&self) -> Result<Option<String>, ProviderProblem> {
        match self.settings.given("client_id") {
            Some(id) => Ok(Some(id.to_owned())),
            None => self.content("client_id_file_path"),
        }
    }

    fn certificate(&self, name: &str, text: &str) -> Result<Certificate, String> {
        let bundle = match self.file(name).filter(|_| name.ends_with("_path")) {
            Some(file) => self.surroundings.read_credential_bytes(&file)?,
            None => (BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()))
                .map_err(|_| "it is not base64")?,
        };
        let password = self.settings.get("client_certificate_password");
        Certificate::open(
            &bundle,
            password.and_then(Value::as_str).unwrap_or_default(),
        )
    }

    /// CI images have `az` whether or not anyone has logged in, so its profile is looked at too.
    fn has_cli_login(&self) -> bool {
        let around = self.surroundings;
        let profile = (around.path("$AZURE_CONFIG_DIR/azureProfile.json"))
            .or_else(|| around.path("~/.azure/azureProfile.json"))
            .and_then(|file| around.read_credential(&file).ok())
            .and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
        self.settings.get("use_cli") != Some(&Value::Bool(false))
            && profile.is_some_and(|profile| profile["subscriptions"][0].is_object())
            && command::exists(around, "az")
    }

    fn is_on(&self, name: &str) -> bool {
        self.settings.is_given(name) && self.settings.get(name) == Some(&Value::Bool(true))
    }

    fn file(&self, name: &str) -> Option<PathBuf> {
        self.surroundings.path(self.settings.given(name)?)
    }

    fn content(&self, name: &str) -> Result<Option<String>, ProviderProblem> {
        let text = (self.file(name)).map(|file| self.surroundings.read_credential(&file));
        let text = text.transpose().map_err(|why| self.unusable(name, &why))?;
        Ok(text.map(|text| text.trim().to_owned()))
    }

    fn url(&self, name: &str) -> Result<Option<Url>, ProviderProblem> {
        let url = self.settings.given(name).map(Url::parse).transpose();
        url.map_err(|error| self.unusable(name, &format!("it is not a URL: {error}")))
    }

    fn unusable(&self, name: &str, why: &str) -> ProviderProblem {
        let what = self.settings.describe(name).unwrap_or_default();
        ProviderProblem::new(format!("cannot use {what}: {why}")).at(name)
    }
}
