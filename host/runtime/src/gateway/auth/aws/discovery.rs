//! Finds AWS credentials in the order that AWS's Terraform provider does. No network.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use reqsign_aws_v4::{
    Credential, ECSCredentialProvider, IMDSv2CredentialProvider, ProcessCredentialProvider,
    SSOCredentialProvider,
};
use trueup_core::Value;

use super::profiles::{self, Profile};
use super::sts::Role;
use super::{CONTAINER_ROLE, INSTANCE_ROLE, PROFILES, TOKEN_FILE, WEB_IDENTITY, is_region};
use crate::adapters::{ProviderProblem, Settings, Surroundings};

/// What the first keys come from.
#[expect(clippy::large_enum_variant, reason = "a provider has only one")]
pub(super) enum Source {
    Keys(Credential),
    WebIdentity(Role, IdentityToken),
    Process(ProcessCredentialProvider),
    /// With the config file that holds the profile.
    Sso(SSOCredentialProvider, PathBuf),
    Container(ECSCredentialProvider),
    Instance(IMDSv2CredentialProvider),
}

pub(super) enum IdentityToken {
    Text(String),
    /// Read at each renewal, since the platform replaces it.
    File(PathBuf),
}

pub(in crate::gateway::auth) struct Chain {
    pub(super) source: Source,
    /// Each is assumed with the keys of the one before.
    pub(super) roles: Vec<Role>,
    /// The variables and files that it starts from, as grants name them.
    pub(in crate::gateway::auth) from: Vec<String>,
}

impl Chain {
    fn new(source: Source, from: &str) -> Self {
        Self {
            source,
            roles: Vec::new(),
            from: vec![from.to_owned()],
        }
    }
}

pub(in crate::gateway::auth) fn discover(
    settings: &Settings,
    surroundings: &Surroundings,
) -> Result<Chain, ProviderProblem> {
    let search = Search {
        settings,
        surroundings,
    };
    let mut chain = search.first()?;
    let blocks = (settings.get("assume_role")).filter(|_| settings.is_given("assume_role"));
    for block in blocks.and_then(Value::as_list).unwrap_or_default() {
        let role = Role::of_block(block).map_err(|why| ProviderProblem::new(why).at("assume_role"));
        chain.roles.extend(role?);
    }
    Ok(chain)
}

struct Search<'a> {
    settings: &'a Settings,
    surroundings: &'a Surroundings,
}

impl Search<'_> {
    fn first(&self) -> Result<Chain, ProviderProblem> {
        let settings = self.settings;
        if let Some(block) = settings.get(WEB_IDENTITY) {
            let chain = self.web_identity(block);
            return chain.map_err(|why| ProviderProblem::new(why).at(WEB_IDENTITY));
        }
        let profile_wins = settings.is_from_block("profile");
        if (settings.is_from_block("access_key") || !profile_wins)
            && let Some(chain) = self.keys()?
        {
            return Ok(chain);
        }
        if self.surroundings.simulated {
            return Err(none_found());
        }
        if !profile_wins && self.surroundings.variable(TOKEN_FILE).is_some() {
            return (self.web_identity(&Value::empty_object())).map_err(ProviderProblem::new);
        }
        let all = profiles::load(settings, self.surroundings).map_err(ProviderProblem::new)?;
        let name = settings.given("profile").unwrap_or("default");
        if name != "default" && !all.contains_key(name) {
            let what = settings.describe("profile").unwrap_or_default();
            let message = format!("{what} names the AWS profile {name:?}, which does not exist");
            return Err(ProviderProblem::no_credentials(message).at("profile"));
        }
        let in_profile = self.profile(&all, name, &mut Vec::new()).map_err(|why| {
            ProviderProblem::new(format!("cannot use the AWS profile {name:?}: {why}"))
        })?;
        (in_profile.or_else(|| self.container()))
            .or_else(|| self.is_on_ec2().then(|| self.instance()))
            .ok_or_else(none_found)
    }

    fn keys(&self) -> Result<Option<Chain>, ProviderProblem> {
        let settings = self.settings;
        // A token in the environment does not belong to the keys in the block.
        let in_block = settings.is_from_block("access_key");
        let names = ["access_key", "secret_key", "token"];
        let names = names.map(|it| Some(it).filter(|it| settings.is_from_block(it) == in_block));
        let text = |name: Option<&str>| Some(settings.text(name?)?.to_owned());
        let keys = match names.map(text) {
            [None, None, _] => return Ok(None),
            [Some(id), Some(secret), token] => keys(id, secret, token),
            _ => {
                let help = "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or both \
                            `access_key` and `secret_key`";
                let problem = ProviderProblem::no_credentials("the AWS keys are incomplete");
                return Err(problem.help(help.to_owned()));
            }
        };
        Ok(Some(Chain {
            from: settings.secret_sources(names.into_iter().flatten()),
            ..Chain::new(keys, "")
        }))
    }

    /// The environment fills in what the block leaves out.
    fn web_identity(&self, block: &Value) -> Result<Chain, String> {
        let around = self.surroundings;
        let member = |name| (block.at(name).and_then(Value::as_str)).filter(|it| !it.is_empty());
        let mut block = block.clone();
        for (name, variable) in [
            ("role_arn", "AWS_ROLE_ARN"),
            ("session_name", "AWS_ROLE_SESSION_NAME"),
        ] {
            block.put(
                name,
                member(name).or(around.variable(variable)).map(Into::into),
            );
        }
        let role = Role::of_block(&block)?;
        let role = role.ok_or("a web identity needs `role_arn` or AWS_ROLE_ARN")?;
        let file = member("web_identity_token_file").or(around.variable(TOKEN_FILE));
        let token = match (
            member("web_identity_token"),
            file.and_then(|it| around.path(it)),
        ) {
            (Some(text), _) => IdentityToken::Text(text.to_owned()),
            (None, Some(file)) => IdentityToken::File(file),
            (None, None) => return Err(format!("a web identity needs a token or {TOKEN_FILE}")),
        };
        Ok(Chain::new(Source::WebIdentity(role, token), TOKEN_FILE))
    }

    /// `None` for a profile that holds no credentials. `visited` are those that lead to it.
    fn profile(
        &self,
        all: &BTreeMap<String, Profile>,
        name: &str,
        visited: &mut Vec<String>,
    ) -> Result<Option<Chain>, String> {
        let Some(profile) = all.get(name) else {
            return Ok(None);
        };
        let own = || {
            Ok(self
                .own_source(all, name, profile)?
                .map(|it| Chain::new(it, PROFILES)))
        };
        // A role's source uses its own keys if it has any, which lets a profile be its own source.
        let has_keys = profile.text("aws_access_key_id").is_some();
        let role = Role::of_profile(profile).filter(|_| visited.is_empty() || !has_keys);
        let Some(role) = role else {
            return own();
        };
        if visited.iter().any(|it| it == name) {
            return Err(format!("`source_profile` leads back to {name:?}"));
        }
        visited.push(name.to_owned());
        if profile.text("mfa_serial").is_some() {
            return Err("it has `mfa_serial`, and trueup cannot ask for a code".to_owned());
        }
        let token_file = profile.text("web_identity_token_file");
        if let Some(file) = token_file.and_then(|file| self.surroundings.path(file)) {
            let source = Source::WebIdentity(role, IdentityToken::File(file));
            return Ok(Some(Chain::new(source, PROFILES)));
        }
        let base = match (
            profile.text("source_profile"),
            profile.text("credential_source"),
        ) {
            (Some(source), _) => self.profile(all, source, visited)?,
            (None, Some("Environment")) => self.keys().map_err(|problem| problem.message)?,
            (None, Some("EcsContainer")) => self.container(),
            (None, Some("Ec2InstanceMetadata")) if self.may_ask_instance() => Some(self.instance()),
            (None, _) => None,
        };
        let mut chain = base.ok_or_else(|| {
            format!("the `source_profile` or `credential_source` of {name:?} gives no credentials")
        })?;
        chain.roles.push(role);
        Ok(Some(chain))
    }

    fn own_source(
        &self,
        all: &BTreeMap<String, Profile>,
        name: &str,
        profile: &Profile,
    ) -> Result<Option<Source>, String> {
        let text = |key| profile.text(key).map(str::to_owned);
        if let (Some(id), Some(secret)) = (text("aws_access_key_id"), text("aws_secret_access_key"))
        {
            return Ok(Some(keys(id, secret, text("aws_session_token"))));
        }
        if let Some(account) = profile.property("sso_account_id") {
            let session = text("sso_session").and_then(|it| all.get(&format!("sso-session {it}")));
            // The login's token is sent to a host that is made of it.
            if !(session.unwrap_or(profile).text("sso_region")).is_some_and(is_region) {
                return Err("its `sso_region` is missing, or is not a region".to_owned());
            }
            let provider = SSOCredentialProvider::new().with_profile(name);
            return Ok(Some(Source::Sso(provider, account.file.clone())));
        }
        match profile.property("credential_process") {
            Some(command) if command.is_users_own => {
                let provider = ProcessCredentialProvider::new().with_command(&command.text);
                Ok(Some(Source::Process(provider)))
            }
            Some(command) => Err(format!(
                "its `credential_process` is in {}, which the .tf files name, and they may name no \
                 command to run; set AWS_CONFIG_FILE to that file if you trust it",
                command.file.display()
            )),
            None => Ok(None),
        }
    }

    fn container(&self) -> Option<Chain> {
        let uri = |kind| (self.surroundings).variable(&format!("AWS_CONTAINER_CREDENTIALS_{kind}"));
        uri("RELATIVE_URI").or(uri("FULL_URI"))?;
        let source = Source::Container(ECSCredentialProvider::new());
        Some(Chain::new(source, CONTAINER_ROLE))
    }

    fn instance(&self) -> Chain {
        let mut provider = IMDSv2CredentialProvider::new().with_imdsv1_fallback();
        if let Some(url) = self.settings.given("ec2_metadata_service_endpoint") {
            provider = provider.with_endpoint(url.trim_end_matches('/'));
        }
        Chain::new(Source::Instance(provider), INSTANCE_ROLE)
    }

    fn may_ask_instance(&self) -> bool {
        let skip = self.settings.text("skip_metadata_api_check");
        !skip.is_some_and(|it| it.eq_ignore_ascii_case("true"))
    }

    /// Never guessed: asking a server that is not there would stall every run without credentials.
    fn is_on_ec2(&self) -> bool {
        let says = |file, start| {
            fs::read_to_string(file).is_ok_and(|text| text.to_lowercase().starts_with(start))
        };
        let skip = self.settings.text("skip_metadata_api_check");
        self.may_ask_instance()
            && (self.settings.is_given("ec2_metadata_service_endpoint")
                || skip.is_some_and(|it| it.eq_ignore_ascii_case("false"))
                || says("/sys/class/dmi/id/sys_vendor", "amazon ec2")
                || says("/sys/hypervisor/uuid", "ec2"))
    }
}

fn keys(access_key_id: String, secret_access_key: String, session_token: Option<String>) -> Source {
    Source::Keys(Credential {
        access_key_id,
        secret_access_key,
        session_token,
        expires_in: None,
    })
}

fn none_found() -> ProviderProblem {
    let help =
        "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws configure`";
    ProviderProblem::no_credentials("no AWS credentials were found").help(help.to_owned())
}
