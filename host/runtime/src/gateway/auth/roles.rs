//! The part that each of a manifest's settings plays in reaching the vendor.

use trueup_core::Value;
use trueup_core::schema::{Manifest, Scheme, Setting};

use super::{aws, azure, google};

/// The settings that must all have values for a scheme to be used.
pub(crate) fn members(scheme: &Scheme) -> Vec<&str> {
    match scheme {
        Scheme::Bearer { token } | Scheme::Header { token, .. } => vec![token],
        Scheme::Basic { username, password } => vec![username, password],
        Scheme::ClientCredentials {
            client_id,
            client_secret,
            ..
        } => vec![client_id, client_secret],
        Scheme::OvhSignature {
            application_key,
            application_secret,
            consumer_key,
        } => vec![application_key, application_secret, consumer_key],
        Scheme::Google {} | Scheme::Aws {} | Scheme::Azure {} => Vec::new(),
    }
}

/// Where a scheme finds credentials that no setting gives, as grants name them.
pub(crate) fn ambient_sources(scheme: &Scheme) -> &'static [&'static str] {
    match scheme {
        Scheme::Google {} => &google::AMBIENT_SOURCES,
        Scheme::Aws {} => &aws::AMBIENT_SOURCES,
        Scheme::Azure {} => &azure::AMBIENT_SOURCES,
        _ => &[],
    }
}

/// Where it gets tokens without the user naming the place.
pub(crate) fn token_urls(scheme: &Scheme) -> Vec<&str> {
    match scheme {
        Scheme::ClientCredentials { token_urls, .. } => {
            token_urls.values().map(String::as_str).collect()
        }
        Scheme::Google {} => google::TOKEN_URLS.to_vec(),
        Scheme::Aws {} => aws::TOKEN_URLS.to_vec(),
        Scheme::Azure {} => azure::TOKEN_URLS.to_vec(),
        _ => Vec::new(),
    }
}

/// What to mask of a secret setting's value. A role's name is ordinary data in a vendor's replies.
pub(crate) fn secret_part<'a>(name: &str, value: &'a Value) -> Option<&'a Value> {
    match name {
        aws::WEB_IDENTITY if value.as_object().is_some() => value.at("web_identity_token"),
        _ => Some(value),
    }
}

/// Whether the adapter is kept from seeing it. A scheme's secrets are, whatever the manifest says.
pub(crate) fn is_secret(manifest: &Manifest, setting: &Setting) -> bool {
    let name = setting.field.name.as_str();
    setting.field.sensitive
        || manifest.schemes().any(|scheme| match scheme {
            Scheme::Google {} => google::SECRET_SETTINGS.contains(&name),
            Scheme::Aws {} => aws::SECRET_SETTINGS.contains(&name),
            Scheme::Azure {} => azure::SECRET_SETTINGS.contains(&name),
            Scheme::Basic { password, .. } => password == name,
            Scheme::ClientCredentials { client_secret, .. } => client_secret == name,
            Scheme::Bearer { .. } | Scheme::Header { .. } | Scheme::OvhSignature { .. } => {
                members(scheme).contains(&name)
            }
        })
}

/// Whether it says where requests or credentials go. A proxy may go by a request's headers.
pub(crate) fn is_endpoint(manifest: &Manifest, name: &str) -> bool {
    (manifest.services.values())
        .flat_map(|service| service.url_setting.iter().chain(&service.headers_setting))
        .any(|setting| setting == name)
        || manifest.schemes().any(|scheme| match scheme {
            Scheme::ClientCredentials {
                token_url_setting, ..
            } => token_url_setting.as_deref() == Some(name),
            Scheme::Google {} => google::ENDPOINT_SETTINGS.contains(&name),
            Scheme::Aws {} => aws::ENDPOINT_SETTINGS.contains(&name),
            Scheme::Azure {} => azure::ENDPOINT_SETTINGS.contains(&name),
            _ => false,
        })
}

/// Whether it says whom to act as: a user name, an account to impersonate, a config file's profile.
pub(crate) fn picks_identity(manifest: &Manifest, name: &str) -> bool {
    let placeholder = format!("{{{name}}}");
    let mut file_keys = (manifest.settings.iter()).flat_map(|setting| &setting.file_keys);
    file_keys.any(|key| key.contains(&placeholder))
        || manifest.schemes().any(|scheme| match scheme {
            Scheme::Google {} => google::IDENTITY_SETTINGS.contains(&name),
            Scheme::Aws {} => aws::IDENTITY_SETTINGS.contains(&name),
            Scheme::Azure {} => azure::IDENTITY_SETTINGS.contains(&name),
            _ => members(scheme).contains(&name),
        })
}
