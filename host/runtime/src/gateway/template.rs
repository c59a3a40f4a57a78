//! URLs in which `{name}` stands for a setting.

use std::collections::BTreeMap;

use trueup_core::schema::Service;

const LONGEST_LABEL: usize = 63;

/// The names in its braces.
pub(crate) fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    let opened = template.split('{').skip(1);
    opened.map(|rest| rest.split_once('}').map_or(rest, |(name, _)| name))
}

pub(crate) fn is_label(text: &str) -> bool {
    (1..=LONGEST_LABEL).contains(&text.len())
        && !text.starts_with('-')
        && (text.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn is_segment(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && (text.bytes()).all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// The scheme and host, and the path with its leading slash.
fn halves(template: &str) -> (&str, &str) {
    let host = template.find("://").map_or(0, |at| at + "://".len());
    let path = template[host..].find('/');
    template.split_at(path.map_or(template.len(), |at| host + at))
}

/// Whether each placeholder in its host is a whole label beneath a fixed domain, so that no value
/// can lead to another owner's servers.
pub(crate) fn keeps_its_domain(template: &str) -> bool {
    let origin = halves(template).0;
    let host = origin.split_once("://").map_or("", |(_, host)| host);
    let labels: Vec<_> = host.split('.').collect();
    let (free, domain) = labels.split_at(labels.len().saturating_sub(2));
    origin.matches('{').count() == free.iter().filter(|it| is_placeholder(it)).count()
        && !domain.iter().any(|label| label.contains(['{', '}']))
}

fn is_placeholder(label: &str) -> bool {
    label.starts_with('{') && label.ends_with('}')
}

/// Whether `origin` is this one with some label for each of its placeholders.
pub(crate) fn covers(template: &str, origin: &str) -> bool {
    let pieces = |text| str::split(text, ['.', '/']);
    template == origin
        || (pieces(template).count() == pieces(origin).count()
            && (pieces(template).zip(pieces(origin)))
                .all(|(wanted, got)| wanted == got || (is_placeholder(wanted) && is_label(got))))
}

/// A setting that cannot go into a URL.
#[derive(Debug)]
pub(crate) struct Misfit {
    pub(crate) setting: String,
    pub(crate) why: &'static str,
}

pub(crate) fn fill<'a>(
    template: &str,
    setting: impl Fn(&str) -> Option<&'a str>,
) -> Result<String, Misfit> {
    let (origin, mut filled) = (halves(template).0, template.to_owned());
    for name in placeholders(template) {
        let placeholder = format!("{{{name}}}");
        let why = match (setting(name), origin.contains(&placeholder)) {
            (None, _) => "must be set",
            (Some(text), true) if !is_label(text) => "may hold only letters, digits and `-`",
            (Some(text), false) if !is_segment(text) => {
                "may hold only letters, digits, `-`, `.` and `_`"
            }
            (Some(text), _) => {
                filled = filled.replace(&placeholder, text);
                continue;
            }
        };
        let setting = name.to_owned();
        return Err(Misfit { setting, why });
    }
    Ok(filled)
}

/// A service's own URL for these settings.
pub(crate) fn own_url(
    service: &Service,
    settings: &BTreeMap<String, String>,
) -> Result<String, Misfit> {
    let holds = |(name, prefix): (&String, &String)| {
        let start = settings.get(name).and_then(|text| text.get(..prefix.len()));
        start.is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    let variant = (service.url_variants.iter()).find(|variant| variant.when.iter().all(holds));
    let template = variant.map_or(&service.base_url, |variant| &variant.url);
    fill(template, |name| settings.get(name).map(String::as_str))
}

/// The settings that its own URL goes by.
pub(crate) fn settings_of(service: &Service) -> impl Iterator<Item = &str> {
    let conditions = service.url_variants.iter().flat_map(|it| it.when.keys());
    (service.urls().flat_map(|url| placeholders(url)))
        .chain((conditions.chain(&service.region_setting)).map(String::as_str))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_value_leaves_its_label_or_segment() {
        let template = "https://api.{zone}.acme.test/{team}/v1";
        let with = |zone, team| {
            fill(template, |name| {
                Some(if name == "zone" { zone } else { team })
            })
        };
        assert_eq!(
            with("a-1", "b.c").unwrap(),
            "https://api.a-1.acme.test/b.c/v1"
        );
        for zone in ["other.test/", "a.b", "a@b", "a#", "", "{team}"] {
            assert_eq!(with(zone, "b").unwrap_err().setting, "zone", "{zone}");
        }
        for team in ["..", "a/b", "a?b", "%2e"] {
            assert_eq!(with("a", team).unwrap_err().setting, "team", "{team}");
        }
    }

    #[test]
    fn the_first_variant_that_applies_is_used() {
        let service: Service = serde_json::from_value(serde_json::json!({
            "base_url": "https://{zone}.acme.test",
            "url_variants": [
                {"url": "https://{zone}.east.test", "when": {"zone": "e-"}},
                {"url": "https://{zone}.strict.test", "when": {"strict": "true"}},
            ],
        }))
        .unwrap();
        let url = |zone: &str, strict: &str| {
            let settings = [("zone", zone), ("strict", strict)];
            let settings = settings.map(|(name, it)| (name.to_owned(), it.to_owned()));
            own_url(&service, &settings.into()).unwrap()
        };
        assert_eq!(url("w-1", "false"), "https://w-1.acme.test");
        assert_eq!(url("w-1", "true"), "https://w-1.strict.test");
        assert_eq!(url("E-1", "true"), "https://E-1.east.test");
    }

    #[test]
    fn a_placeholder_is_one_label_beneath_a_domain() {
        for template in ["https://{a}.acme.test/{b}", "http://localhost:1/{a}"] {
            assert!(keeps_its_domain(template), "{template}");
        }
        for template in [
            "https://{a}.test",
            "https://a.b.test:{c}",
            "https://x{a}.b.test",
        ] {
            assert!(!keeps_its_domain(template), "{template}");
        }
        let granted = "https://{zone}.acme.test";
        assert!(covers(granted, "https://a-1.acme.test"));
        for other in [
            "https://a.b.acme.test",
            "https://a.acme.test:1",
            "http://a.acme.test",
        ] {
            assert!(!covers(granted, other), "{other}");
        }
    }
}
