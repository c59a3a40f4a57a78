//! Which of a manifest's schemes the settings call for.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::sync::OnceCell;
use trueup_core::schema::{Auth, Manifest, Scheme};
use url::Url;

use super::authenticator::{Authenticator, Authenticators, Credentials};
use super::fixed::FixedHeader;
use super::ovh::OvhSigner;
use super::token::{Source, Tokens};
use super::{aws, azure, google, members};
use crate::adapters::{ProviderProblem, Settings, Surroundings};
use crate::gateway::{Route, template};

/// The authenticators, and the variables and files that their secrets came from. The error is
/// `None` where a scheme needs a route that is missing, since that has a problem of its own.
pub(crate) fn choose(
    manifest: &Manifest,
    settings: &Settings,
    surroundings: &Surroundings,
    routes: &BTreeMap<String, Route>,
) -> Result<(Authenticators, Vec<String>), Option<ProviderProblem>> {
    let choose = |auth| choose_among(auth, manifest, settings, surroundings, routes);
    let (usual, mut sources) = choose(&manifest.auth)?;
    let mut own = BTreeMap::new();
    for (name, service) in &manifest.services {
        if let Some((authenticator, from)) = service.auth.as_ref().map(choose).transpose()? {
            own.insert(name.clone(), authenticator);
            sources.extend(from);
        }
    }
    Ok((Authenticators { usual, own }, sources))
}

fn choose_among(
    auth: &Auth,
    manifest: &Manifest,
    settings: &Settings,
    surroundings: &Surroundings,
    routes: &BTreeMap<String, Route>,
) -> Result<(Authenticator, Vec<String>), Option<ProviderProblem>> {
    if auth.schemes.is_empty() {
        return Ok((Authenticator(Box::new(FixedHeader(None))), Vec::new()));
    }
    let scheme = pick(auth, manifest, settings)?;
    let route = |name: &str| routes.get(name).ok_or(None::<ProviderProblem>);
    let text = |name: &str| settings.text(name).unwrap_or_default().to_owned();
    let mut sources = settings.secret_sources(members(scheme));
    let credentials: Box<dyn Credentials> = match scheme {
        Scheme::Bearer { token } => Box::new(Tokens::new(Source::Fixed(text(token)))),
        Scheme::Header { header, token } => {
            Box::new(FixedHeader(Some((header.clone(), text(token)))))
        }
        Scheme::Basic { username, password } => {
            let pair = BASE64_STANDARD.encode(format!("{}:{}", text(username), text(password)));
            surroundings.network.redactor.learn(&pair);
            let header = ("authorization".to_owned(), format!("Basic {pair}"));
            Box::new(FixedHeader(Some(header)))
        }
        Scheme::ClientCredentials {
            client_id,
            client_secret,
            token_urls,
            token_url_setting,
            scope,
        } => {
            let mut fields = vec![
                ("grant_type", "client_credentials".to_owned()),
                ("client_id", text(client_id)),
                ("client_secret", text(client_secret)),
            ];
            fields.extend(scope.clone().map(|scope| ("scope", scope)));
            let given = (token_url_setting.as_deref()).and_then(|name| settings.text(name));
            let built_in = || token_urls.get(endpoint_name(manifest, settings)?);
            let url = match (given, built_in()) {
                (None, Some(url)) => Some(
                    template::fill(url, |name| settings.text(name))
                        .map_err(|misfit| settings.misfit(manifest, &misfit))?,
                ),
                (given, _) => given.map(str::to_owned),
            };
            let url = url.and_then(|url| Url::parse(&url).ok()).ok_or_else(|| {
                let problem = ProviderProblem::new("no valid token URL is known for this endpoint");
                let ways = (token_url_setting.as_deref()).map(|name| ways_to_set(manifest, name));
                problem
                    .at(client_id)
                    .help(ways.map(|ways| format!("set {ways}")))
            })?;
            Box::new(Tokens::new(Source::Form { url, fields }))
        }
        Scheme::OvhSignature {
            application_key,
            application_secret,
            consumer_key,
        } => Box::new(OvhSigner {
            application_key: text(application_key),
            application_secret: text(application_secret),
            consumer_key: text(consumer_key),
            clock_offset: OnceCell::new(),
        }),
        Scheme::Google {} => {
            let (source, from) = google::discover(settings, surroundings)?;
            sources.push(from);
            Box::new(Tokens::new(source))
        }
        Scheme::Aws {} => {
            let mut chain = aws::discover(settings, surroundings)?;
            sources.append(&mut chain.from);
            let sts = sts(route(aws::STS)?, settings)?;
            Box::new(aws::Session::new(chain, sts, settings, surroundings))
        }
        Scheme::Azure {} => {
            let (entra, from) = azure::discover(settings, surroundings, &route(azure::ARM)?.base)?;
            sources.extend(from);
            Box::new(entra)
        }
    };
    Ok((Authenticator(credentials), sources))
}

fn sts(route: &Route, settings: &Settings) -> Result<aws::Sts, ProviderProblem> {
    let region = settings.text("sts_region").or(route.region());
    let region = region.unwrap_or_default().to_owned();
    let route =
        (route.in_region(&region)).map_err(|it| ProviderProblem::new(it).at("sts_region"))?;
    let url = route.base;
    Ok(aws::Sts { url, region })
}

fn pick<'a>(
    auth: &'a Auth,
    manifest: &Manifest,
    settings: &Settings,
) -> Result<&'a Scheme, ProviderProblem> {
    let schemes = &auth.schemes;
    let is_set = |name: &&str| settings.text(name).is_some();
    let begun: Vec<_> = (schemes.iter())
        .filter(|scheme| members(scheme).iter().any(is_set))
        .collect();
    if auth.exclusive && begun.len() > 1 {
        let given = begun.iter().flat_map(|scheme| members(scheme));
        let given: Vec<_> = given.filter_map(|name| settings.describe(name)).collect();
        let message = format!(
            "the {} provider is given more than one kind of credentials: {}",
            manifest.name,
            given.join(", ")
        );
        return Err(ProviderProblem::new(message).help("keep one kind".to_owned()));
    }

    // What was given for this run beats what a config file happens to hold.
    let complete = (schemes.iter())
        .filter(|scheme| members(scheme).iter().all(is_set))
        .min_by_key(|scheme| {
            members(scheme)
                .iter()
                .any(|name| settings.is_from_file(name))
        });
    complete.ok_or_else(|| {
        let lacking = |scheme: &Scheme| {
            let names = members(scheme).into_iter().filter(|name| !is_set(name));
            let ways: Vec<_> = names.map(|name| ways_to_set(manifest, name)).collect();
            ways.join(" and ")
        };
        let (what, ways): (_, Vec<_>) = match begun.first() {
            Some(scheme) => ("incomplete", vec![lacking(scheme)]),
            None => ("no", schemes.iter().map(lacking).collect()),
        };
        let mut help = format!("set {}", ways.join("; or "));
        if let Some(file) = &manifest.config_file {
            help += &format!("; or use a config file: {}", file.paths.join(", "));
        }
        for denial in settings.withheld_files() {
            help += &format!("; {denial}");
        }
        let name = &manifest.name;
        ProviderProblem::no_credentials(format!("the {name} provider has {what} credentials"))
            .help(help)
    })
}

/// The key in `token_urls` of the endpoint in use: its name, or the service's own for a service
/// that has just one URL.
fn endpoint_name<'a>(manifest: &'a Manifest, settings: &'a Settings) -> Option<&'a str> {
    manifest.services.iter().find_map(|(name, service)| {
        let chosen = (service.url_setting.as_deref()).and_then(|setting| settings.text(setting));
        let chosen = chosen.unwrap_or(&service.base_url);
        let mut named = service.named_urls.iter();
        let named = named.find(|(name, url)| name.as_str() == chosen || url.as_str() == chosen);
        let own = (chosen == service.base_url).then_some(name);
        named.map(|(name, _)| name).or(own).map(String::as_str)
    })
}

fn ways_to_set(manifest: &Manifest, name: &str) -> String {
    let setting = (manifest.settings.iter()).find(|setting| setting.field.name == name);
    setting.map_or_else(|| format!("`{name}`"), Settings::ways_to_set)
}
