//! From a `provider` block to a gateway: each service's URL and headers, and the credentials.

use std::collections::BTreeMap;
use std::sync::Arc;

use http::{HeaderMap, HeaderName, HeaderValue};
use trueup_core::schema::{Limits, Manifest, Scheme, Service};
use trueup_core::{Value, closest};
use url::Url;

use super::{ProviderProblem, Settings, Surroundings};
use crate::gateway::{Gateway, Link, Route, auth, is_declarable_header, parse_base, template};
use crate::policy::Permit;
use crate::recording::{Player, ProviderSetup};

/// The settings that the adapter may see, and the gateway that holds the rest.
pub(super) fn connect(
    manifest: &Manifest,
    block: &Value,
    surroundings: &Surroundings,
    permit: Option<&Permit>,
) -> Result<(Value, Gateway), Vec<ProviderProblem>> {
    let traffic = &surroundings.network.traffic;
    let link = |secrets| Link {
        network: Arc::clone(&surroundings.network),
        adapter: manifest.name.clone(),
        permit: permit.cloned(),
        secrets,
    };
    if let Some(player) = traffic.player() {
        return replayed(manifest, block, player, link(Vec::new())).map_err(|bad| vec![bad]);
    }
    let settings = Settings::resolve(manifest, block, surroundings, permit)?;
    let mut problems = Vec::new();
    let mut routes = BTreeMap::new();
    for (name, service) in &manifest.services {
        match route(manifest, name, service, &settings) {
            Ok(route) => drop(routes.insert(name.clone(), route)),
            Err(problem) if problems.contains(&problem) => {}
            Err(problem) => problems.push(problem),
        }
    }
    let chosen = auth::choose(manifest, &settings, surroundings, &routes);
    let (authenticators, mut secrets) = match chosen {
        Ok(chosen) if problems.is_empty() => chosen,
        chosen => return Err(problems.into_iter().chain(chosen.err().flatten()).collect()),
    };

    let headers = (manifest.services.values()).flat_map(|service| {
        let single = service.headers.iter().map(|header| &header.setting);
        single.chain(&service.headers_setting)
    });
    secrets.extend(settings.secret_sources(headers.map(String::as_str)));
    secrets.sort();
    secrets.dedup();
    if let Some(recorder) = traffic.recorder() {
        recorder.note_provider(ProviderSetup {
            adapter: manifest.name.clone(),
            arguments: without_credentials(manifest, block),
            settings: without_credentials(manifest, &settings.public()),
            renews_tokens: authenticators.renew_tokens(),
        });
    }
    let limits = raised(&manifest.limits, surroundings).map_err(|problem| vec![problem])?;
    let gateway = Gateway::new(link(secrets), routes, authenticators, &limits);
    Ok((without_headers(manifest, settings.public()), gateway))
}

/// The user's own headers may be what lets a request through their proxy, so neither an adapter
/// nor a recording gets them.
fn without_headers(manifest: &Manifest, mut settings: Value) -> Value {
    for name in (manifest.services.values()).flat_map(|service| &service.headers_setting) {
        settings.put(name, None);
    }
    settings
}

/// The settings are the recorded ones, so a replay needs no environment, file or credential.
fn replayed(
    manifest: &Manifest,
    block: &Value,
    player: &Player,
    link: Link,
) -> Result<(Value, Gateway), ProviderProblem> {
    let setup = player.provider(&manifest.name, &without_credentials(manifest, block));
    let setup = setup.ok_or_else(|| {
        ProviderProblem::no_credentials(
            "the recorded run did not configure this provider with these arguments",
        )
    })?;
    let public = Value::from_json(&setup.settings).unwrap_or_else(Value::empty_object);
    let settings = Settings::replayed(&public);
    let routes = (manifest.services.iter())
        .map(|(name, service)| Ok((name.clone(), route(manifest, name, service, &settings)?)))
        .collect::<Result<_, ProviderProblem>>()?;
    let limits = Limits {
        reads_per_minute: None,
        writes_per_minute: None,
        ..manifest.limits.clone()
    };
    let authenticators = auth::Authenticators::replayed(setup.renews_tokens);
    Ok((public, Gateway::new(link, routes, authenticators, &limits)))
}

/// A user name or a client id goes too, since it is half of a credential.
fn without_credentials(manifest: &Manifest, settings: &Value) -> serde_json::Value {
    let mut settings = without_headers(manifest, settings.clone());
    for setting in &manifest.settings {
        let name = &setting.field.name;
        // An endpoint may also choose a config file's section, and a replay needs it.
        let is_identity =
            auth::picks_identity(manifest, name) && !auth::is_endpoint(manifest, name);
        if is_identity || auth::is_secret(manifest, setting) {
            settings.put(name, None);
        }
    }
    settings.to_json()
}

/// An adapter states the vendor's usual request quota. An account may have been granted more.
pub(super) fn raised(
    limits: &Limits,
    surroundings: &Surroundings,
) -> Result<Limits, ProviderProblem> {
    const VARIABLE: &str = "TRUEUP_QUOTA_FACTOR";
    let Some(text) = surroundings.environment.get(VARIABLE) else {
        return Ok(limits.clone());
    };
    let factor = text
        .parse::<f64>()
        .ok()
        .filter(|factor| *factor > 0.0)
        .ok_or_else(|| {
            ProviderProblem::new(format!(
                "{VARIABLE} is {text:?}, which is not a positive number"
            ))
        })?;
    let scaled = |rate: Option<u32>| rate.map(|rate| ((f64::from(rate) * factor) as u32).max(1));
    Ok(Limits {
        reads_per_minute: scaled(limits.reads_per_minute),
        writes_per_minute: scaled(limits.writes_per_minute),
        least_poll_millis: (f64::from(limits.least_poll_millis) / factor) as u32,
        ..limits.clone()
    })
}

fn route(
    manifest: &Manifest,
    name: &str,
    service: &Service,
    settings: &Settings,
) -> Result<Route, ProviderProblem> {
    let text = |name: &str| {
        let text = (settings.text(name).map(str::to_owned))
            .or_else(|| settings.get(name).map(Value::to_string));
        Some((name.to_owned(), text?))
    };
    let in_url: BTreeMap<_, _> = template::settings_of(service).filter_map(text).collect();
    let auth = service.auth.as_ref().unwrap_or(&manifest.auth);
    let is_aws = auth.schemes.contains(&Scheme::Aws {});
    if let Some(setting) = service.region_setting.clone().filter(|_| is_aws) {
        let why = match in_url.get(&setting) {
            None => Some("must be set"),
            Some(region) if auth::aws::is_region(region) => None,
            Some(_) => Some("is not a region, such as \"eu-west-1\""),
        };
        if let Some(why) = why {
            return Err(settings.misfit(manifest, &template::Misfit { setting, why }));
        }
    }
    let has_own_url = (service.url_setting.as_deref()).is_none_or(|it| settings.text(it).is_none());
    let own_url = match has_own_url {
        true => template::own_url(service, &in_url).map_err(|it| settings.misfit(manifest, &it))?,
        false => String::new(),
    };
    Ok(Route {
        name: name.to_owned(),
        service: service.clone(),
        is_aws,
        has_own_url,
        settings: in_url,
        base: base_url(service, settings, own_url)?,
        headers: headers(service, settings)?,
        path_headers: path_headers(service, settings),
    })
}

fn base_url(service: &Service, settings: &Settings, own: String) -> Result<Url, ProviderProblem> {
    let name = service.url_setting.as_deref().unwrap_or_default();
    let problem = |why: &str| {
        let what = settings.describe(name).unwrap_or(format!("`{name}`"));
        ProviderProblem::new(format!("{what} {why}")).at(name)
    };
    let text = match settings.text(name) {
        None if own.is_empty() => return Err(problem("must be set")),
        None => own,
        Some(given) if service.named_urls.contains_key(given) => service.named_urls[given].clone(),
        Some(given) if !service.named_urls.is_empty() && !given.contains('/') => {
            let names: Vec<_> = service.named_urls.keys().map(String::as_str).collect();
            let help = match closest(given, names.iter().copied()) {
                Some(meant) => format!("did you mean {meant:?}?"),
                None => format!("use a URL, or one of {}", names.join(", ")),
            };
            return Err(problem(&format!("names no endpoint: {given:?}")).help(help));
        }
        Some(given) => {
            let scheme = if given.contains("://") {
                ""
            } else {
                "https://"
            };
            let suffix = service.url_suffix.as_deref().unwrap_or_default();
            let suffix = suffix.trim_end_matches('/');
            let given = given.trim_end_matches('/');
            let stem = given.strip_suffix(suffix).unwrap_or(given);
            format!("{scheme}{stem}{suffix}")
        }
    };
    parse_base(&text).map_err(|why| problem(&why))
}

fn is_on(switch: Option<&str>, settings: &Settings) -> bool {
    switch.is_none_or(|switch| settings.get(switch) == Some(&Value::Bool(true)))
}

fn path_headers(service: &Service, settings: &Settings) -> Vec<(HeaderName, String)> {
    (service.path_headers.iter())
        .filter(|header| is_on(header.only_if.as_deref(), settings))
        .filter_map(|header| Some((header.name.parse().ok()?, header.after.clone())))
        .collect()
}

fn headers(service: &Service, settings: &Settings) -> Result<HeaderMap, ProviderProblem> {
    let mut headers = users_headers(service, settings)?;
    for header in &service.headers {
        let value = settings.get(&header.setting);
        let Some(value) = value.filter(|_| is_on(header.only_if.as_deref(), settings)) else {
            continue;
        };
        let text = (value.as_str()).map_or_else(|| value.to_string(), str::to_owned);
        let name = HeaderName::try_from(&header.name);
        let (Ok(name), Ok(value)) = (name, HeaderValue::try_from(text.trim())) else {
            let what = settings.describe(&header.setting).unwrap_or_default();
            let message = format!("{what} holds a character that a header cannot");
            return Err(ProviderProblem::new(message).at(&header.setting));
        };
        headers.insert(name, value);
    }
    Ok(headers)
}

/// They are held to the same names as a manifest's, so that they cannot reroute a request.
fn users_headers(service: &Service, settings: &Settings) -> Result<HeaderMap, ProviderProblem> {
    let setting = service.headers_setting.as_deref().unwrap_or_default();
    let entries = settings.get(setting).and_then(Value::as_object);
    let header = |(name, value): (&String, &Value)| {
        let valid_name = HeaderName::try_from(name).ok();
        let valid_name = valid_name.filter(|_| is_declarable_header(name));
        let valid_value = (value.as_str()).and_then(|text| HeaderValue::try_from(text.trim()).ok());
        valid_name.zip(valid_value).ok_or_else(|| {
            let message = format!("`{setting}` holds a header that cannot be sent: {name:?}");
            ProviderProblem::new(message).at(setting)
        })
    };
    entries.into_iter().flatten().map(header).collect()
}
