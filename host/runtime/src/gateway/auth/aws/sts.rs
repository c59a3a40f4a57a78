//! The calls to AWS's token service. The library's own cannot send a source identity or
//! transitive tags, and hide why a request was not sent.

use reqsign_aws_v4::Credential;
use trueup_core::Value;
use url::{Url, form_urlencoded};

use super::profiles::Profile;
use super::{STS, signature};
use crate::adapters::AdapterError;
use crate::gateway::Link;
use crate::gateway::auth::token::{ask, post};

pub(super) const VERSION: &str = "2011-06-15";
const SESSION_NAME: &str = "trueup";

/// The parameters of a request to assume it.
pub(super) struct Role(Vec<(String, String)>);

impl Role {
    /// `None` for a block with no `role_arn`, which modules write when there is no role to assume.
    pub(super) fn of_block(block: &Value) -> Result<Option<Self>, String> {
        let text = |name| (block.at(name).and_then(Value::as_str)).filter(|it| !it.is_empty());
        let items = |name| {
            let items = block.at(name).and_then(Value::as_list).unwrap_or_default();
            (1..).zip(items.iter().filter_map(Value::as_str))
        };
        let Some(arn) = text("role_arn") else {
            return Ok(None);
        };
        let mut role = Self::new(arn, text("session_name"));
        role.add("ExternalId", text("external_id"));
        role.add("Policy", text("policy"));
        role.add("SourceIdentity", text("source_identity"));
        if let Some(duration) = text("duration") {
            let duration = humantime::parse_duration(duration)
                .map_err(|_| format!("{duration:?} is not a duration, such as \"1h30m\""))?;
            role.add("DurationSeconds", Some(&duration.as_secs().to_string()));
        }
        for (number, arn) in items("policy_arns") {
            role.add(&format!("PolicyArns.member.{number}.arn"), Some(arn));
        }
        for (number, key) in items("transitive_tag_keys") {
            role.add(&format!("TransitiveTagKeys.member.{number}"), Some(key));
        }
        let tags = block.at("tags").and_then(Value::as_object);
        for (number, (key, value)) in (1..).zip(tags.into_iter().flatten()) {
            role.add(&format!("Tags.member.{number}.Key"), Some(key));
            role.add(&format!("Tags.member.{number}.Value"), value.as_str());
        }
        Ok(Some(role))
    }

    pub(super) fn of_profile(profile: &Profile) -> Option<Self> {
        let mut role = Self::new(profile.text("role_arn")?, profile.text("role_session_name"));
        role.add("ExternalId", profile.text("external_id"));
        role.add("DurationSeconds", profile.text("duration_seconds"));
        Some(role)
    }

    fn new(arn: &str, session: Option<&str>) -> Self {
        let mut role = Self(Vec::new());
        role.add("RoleArn", Some(arn));
        role.add("RoleSessionName", session.or(Some(SESSION_NAME)));
        role
    }

    fn add(&mut self, name: &str, value: Option<&str>) {
        (self.0).extend(value.map(|value| (name.to_owned(), value.to_owned())));
    }
}

pub(in crate::gateway::auth) struct Sts {
    pub(in crate::gateway::auth) url: Url,
    pub(in crate::gateway::auth) region: String,
}

impl Sts {
    pub(super) async fn assume(
        &self,
        link: &Link,
        role: &Role,
        keys: &Credential,
    ) -> Result<Credential, AdapterError> {
        granted(&self.call(link, "AssumeRole", &role.0, Some(keys)).await?)
    }

    pub(super) async fn federate(
        &self,
        link: &Link,
        role: &Role,
        token: &str,
    ) -> Result<Credential, AdapterError> {
        link.redactor().learn(token);
        let mut fields = role.0.clone();
        fields.push(("WebIdentityToken".to_owned(), token.trim().to_owned()));
        granted(&(self.call(link, "AssumeRoleWithWebIdentity", &fields, None)).await?)
    }

    pub(super) async fn account(
        &self,
        link: &Link,
        keys: &Credential,
    ) -> Result<String, AdapterError> {
        let reply = self
            .call(link, "GetCallerIdentity", &[], Some(keys))
            .await?;
        element(&reply, "Account").ok_or_else(not_understood)
    }

    async fn call(
        &self,
        link: &Link,
        action: &str,
        fields: &[(String, String)],
        keys: Option<&Credential>,
    ) -> Result<String, AdapterError> {
        let body = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("Action", action), ("Version", VERSION)])
            .extend_pairs(fields)
            .finish();
        let mut request = post(&self.url, "application/x-www-form-urlencoded", body);
        if let Some(keys) = keys {
            signature::sign(&mut request, keys, STS, &self.region).await?;
        }
        let reply = ask(link, &request).await?.reply;
        if reply.status == 200 {
            return Ok(reply.body);
        }
        let why = match (
            element(&reply.body, "Code"),
            element(&reply.body, "Message"),
        ) {
            (Some(code), Some(message)) => format!("{code}: {message}"),
            _ => reply.body,
        };
        let problem = format!("{action} at {} answered {}: {why}", self.url, reply.status);
        Err(AdapterError::Credentials(
            link.redactor().printable(&problem),
        ))
    }
}

fn granted(reply: &str) -> Result<Credential, AdapterError> {
    let member = |name| element(reply, name).ok_or_else(not_understood);
    Ok(Credential {
        access_key_id: member("AccessKeyId")?,
        secret_access_key: member("SecretAccessKey")?,
        session_token: Some(member("SessionToken")?),
        expires_in: Some(
            member("Expiration")?
                .parse()
                .map_err(|_| not_understood())?,
        ),
    })
}

/// The text of an element. Those that are read here hold no markup, and their names occur once.
fn element(xml: &str, name: &str) -> Option<String> {
    let (_, rest) = xml.split_once(&format!("<{name}>"))?;
    let (text, _) = rest.split_once(&format!("</{name}>"))?;
    Some(text.trim().to_owned())
}

/// The reply is never quoted, since it may hold keys that we failed to find.
fn not_understood() -> AdapterError {
    AdapterError::Credentials("STS gave a reply that cannot be understood".to_owned())
}
