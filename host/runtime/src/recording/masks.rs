//! Finds a run's secrets, and puts placeholders where they were.
//!
//! A secret from the files is named after its variable or field, so that a replay can put its own
//! value there. Any other is numbered, and stays a placeholder.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;
use trueup_config::Texts;

use super::format::{Body, Rewrite};
use super::kubeconfig::{self, Kubeconfig};

pub(super) const NAMED: &str = "{{sensitive:";
/// For a text that nothing else repeats.
pub(super) const REDACTED: &str = "{{redacted}}";
/// A shorter secret is masked only where it is a whole value. Inside other texts it would garble
/// ordinary words, and give itself away by doing so.
const SHORTEST_PART: usize = 6;
/// Members whose names end like this, in lower case and without separators, hold credentials.
const SECRET_ENDINGS: [&str; 11] = [
    "accesstoken",
    "apikey",
    "clientkey",
    "idtoken",
    "passphrase",
    "password",
    "privatekey",
    "refreshtoken",
    "secret",
    "secretaccesskey",
    "secretkey",
];

/// What has to be masked, while it is being gathered.
#[derive(Default)]
pub(super) struct Secrets {
    credentials: BTreeSet<String>,
    /// These look secret, and are none if the files say them openly.
    suspects: BTreeSet<String>,
    servers: BTreeSet<String>,
}

impl Secrets {
    pub(super) fn add_credentials(&mut self, texts: impl IntoIterator<Item = String>) {
        self.credentials.extend(texts);
    }

    pub(super) fn add_suspects(&mut self, texts: impl IntoIterator<Item = String>) {
        self.suspects.extend(texts);
    }

    /// Notes a body's credentials and removes its kubeconfigs. If the body `is_secret` as a whole,
    /// every other text goes too.
    pub(super) fn search(&mut self, body: &mut Body, is_secret: bool) {
        match body {
            Body::Text(text) => self.search_text(text, is_secret),
            Body::Json(json) => match Kubeconfig::in_json(json) {
                Some(found) => *body = Body::Text(self.take(found)),
                None => self.search_json(json, is_secret),
            },
        }
    }

    pub(super) fn search_json(&mut self, json: &mut Json, is_secret: bool) {
        match json {
            Json::String(text) => self.search_text(text, is_secret),
            Json::Array(items) => (items.iter_mut()).for_each(|it| self.search_json(it, is_secret)),
            Json::Object(members) => {
                for (key, member) in members {
                    let credential = member.as_str().filter(|_| names_a_credential(key));
                    self.suspects.extend(credential.map(str::to_owned));
                    if let Some(nested) = Kubeconfig::in_json(member) {
                        self.take(nested);
                        self.search_json(member, true);
                    } else {
                        self.search_json(member, is_secret);
                    }
                }
            }
            Json::Null | Json::Bool(_) | Json::Number(_) => {}
        }
    }

    fn search_text(&mut self, text: &mut String, is_secret: bool) {
        if let Some(found) = Kubeconfig::in_text(text) {
            *text = self.take(found);
        } else if is_secret || text.contains("PRIVATE KEY-----") {
            REDACTED.clone_into(text);
        }
    }

    fn take(&mut self, found: Kubeconfig) -> String {
        let placeholder = found.placeholder();
        self.credentials.extend(found.credentials);
        self.servers.insert(found.server);
        placeholder
    }

    pub(super) fn into_masks(self, texts: &Texts) -> Masks {
        let mut whole = BTreeMap::new();
        for (name, text) in texts.sensitive() {
            whole.entry(text).or_insert(placeholder(&name));
        }
        let is_open = |text: &String| {
            texts.is_said_openly(text) || self.servers.contains(text.trim_end_matches('/'))
        };
        let suspects = self.suspects.iter().filter(|text| !is_open(text));
        for (number, text) in self.credentials.iter().chain(suspects).enumerate() {
            // The order of the numbers is that of the texts, which tells nothing of use.
            let placeholder = format!("{{{{redacted:{number}}}}}");
            whole.entry(text.clone()).or_insert(placeholder);
        }
        whole.remove("");
        Masks::new(whole)
    }
}

fn names_a_credential(key: &str) -> bool {
    let key = key.replace(['_', '-'], "").to_ascii_lowercase();
    key == "token" || SECRET_ENDINGS.iter().any(|ending| key.ends_with(ending))
}

fn placeholder(name: &str) -> String {
    format!("{NAMED}{name}}}}}")
}

/// Puts placeholders in place of secrets.
pub(super) struct Masks {
    whole: BTreeMap<String, String>,
    /// The spellings of the longer secrets, each with its placeholder at the same position.
    parts: AhoCorasick,
    placeholders: Vec<String>,
}

impl Masks {
    fn new(whole: BTreeMap<String, String>) -> Self {
        let long = whole.iter().filter(|(text, _)| text.len() >= SHORTEST_PART);
        let (spellings, placeholders): (Vec<_>, Vec<_>) = long
            .flat_map(|(text, mask)| spellings(text).map(|spelling| (spelling, mask.clone())))
            .unzip();
        // Vendors change the case of labels and names.
        let parts = (AhoCorasick::builder().ascii_case_insensitive(true))
            .match_kind(MatchKind::LeftmostLongest)
            .build(spellings)
            .expect("a run's secrets are far smaller than 2 GiB");
        Self {
            whole,
            parts,
            placeholders,
        }
    }

    fn mask_parts(&self, text: &mut String) {
        if self.parts.is_match(text.as_str()) {
            *text = self.parts.replace_all(text, &self.placeholders);
        }
    }
}

fn spellings(text: &str) -> impl Iterator<Item = String> {
    let in_json = Json::from(text).to_string();
    let all = [
        text.to_owned(),
        text.trim().to_owned(),
        in_json[1..in_json.len() - 1].to_owned(),
        utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(),
        url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
        BASE64_STANDARD_NO_PAD.encode(text),
    ];
    all.into_iter().filter(|it| it.len() >= SHORTEST_PART)
}

impl Rewrite for Masks {
    fn value(&self, text: &mut String) {
        match self.whole.get(text) {
            Some(placeholder) => text.clone_from(placeholder),
            None => self.mask_parts(text),
        }
    }

    /// A secret such as `labels` must not take a part out of the vendor's own `resourceLabels`.
    fn key(&self, text: &mut String) {
        match self.whole.get(text).filter(|_| text.len() >= SHORTEST_PART) {
            Some(placeholder) => text.clone_from(placeholder),
            None if text.bytes().all(|byte| byte.is_ascii_alphabetic()) => {}
            None => self.mask_parts(text),
        }
    }
}

/// The files' secrets that masks can miss: numbers, and texts that are too short.
pub(super) struct Unmaskable {
    /// Each with its first name, which is its variable's if it has one.
    sought: BTreeMap<String, String>,
    found: Vec<String>,
}

impl Unmaskable {
    pub(super) fn of(texts: &Texts) -> Self {
        let is_short = |(_, text): &(_, String)| (1..SHORTEST_PART).contains(&text.len());
        let short = texts.sensitive().into_iter().filter(is_short);
        // The keys of a variable are mostly an object's attributes, such as `name`.
        let short = short.filter(|(name, _)| !name.ends_with(".key"));
        let mut sought = BTreeMap::new();
        for (name, text) in short.chain(texts.sensitive_numbers()) {
            sought.entry(text.to_ascii_lowercase()).or_insert(name);
        }
        Self {
            sought,
            found: Vec::new(),
        }
    }

    /// Inside a longer word or number, one is taken to be there by chance.
    pub(super) fn search(&mut self, masked: &str) {
        if self.sought.is_empty() {
            return;
        }
        let masked = masked.to_ascii_lowercase();
        let shown = self.sought.extract_if(.., |text, _| {
            masked.match_indices(text.as_str()).any(|(start, _)| {
                !masked[..start].ends_with(char::is_alphanumeric)
                    && !masked[start + text.len()..].starts_with(char::is_alphanumeric)
            })
        });
        self.found.extend(shown.map(|(_, name)| name));
    }

    pub(super) fn into_found(self) -> Vec<String> {
        self.found
    }
}

/// Puts a replay's own values in place of the placeholders that have a name.
pub(super) struct Unmask<'a>(pub(super) &'a Texts);

impl Rewrite for Unmask<'_> {
    fn value(&self, text: &mut String) {
        if text.contains(NAMED) {
            for (name, value) in self.0.sensitive().iter().rev() {
                *text = text.replace(&placeholder(name), value);
            }
        }
        if let Some(kubeconfig) = kubeconfig::stand_in(text) {
            *text = kubeconfig;
        }
    }
}

/// Every string in it, at any depth.
pub(super) fn texts_in(json: &Json) -> Vec<&str> {
    match json {
        Json::String(text) => vec![text],
        Json::Array(items) => items.iter().flat_map(texts_in).collect(),
        Json::Object(members) => members.values().flat_map(texts_in).collect(),
        Json::Null | Json::Bool(_) | Json::Number(_) => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;
    use serde_json::json;

    use super::super::format::rewrite_json;
    use super::*;

    fn masked(mut json: Json, texts: &Texts) -> Json {
        let mut secrets = Secrets::default();
        secrets.search_json(&mut json, false);
        rewrite_json(&mut json, &secrets.into_masks(texts));
        json
    }

    #[test]
    fn a_secret_goes_in_every_spelling_and_a_replay_puts_its_own_back() {
        let texts = Texts::default();
        texts.note_sensitive("var.a".into(), "Pass \"word\"");
        texts.note_sensitive("var.pin".into(), "42");
        let reply = json!({
            "Pass \"word\"": ["k=pass \"WORD\"", r#"{"a":"Pass \"word\""}"#, "Pass+%22word%22"],
            "pin": ["42", "pool-42"],
        });
        let mut recorded = masked(reply, &texts);
        let a = "{{sensitive:var.a}}";
        let expected = json!({
            a: [format!("k={a}"), format!(r#"{{"a":"{a}"}}"#), a],
            "pin": ["{{sensitive:var.pin}}", "pool-42"],
        });
        assert_eq!(recorded, expected);

        let others = Texts::default();
        others.note_sensitive("var.a".into(), "x");
        rewrite_json(&mut recorded, &Unmask(&others));
        assert_eq!(recorded["x"][0], "k=x");
    }

    #[test]
    fn what_a_reply_calls_a_credential_goes_unless_the_files_say_it_openly() {
        let texts = Texts::default();
        texts.note_open("no");
        let reply = json!({
            "masterAuth": {"clientKey": "abcdefgh"},
            "message": "bad key abcdefgh",
            "nextPageToken": "page-two",
            "labels": {"secret": "no"},
        });
        let expected = json!({
            "masterAuth": {"clientKey": "{{redacted:0}}"},
            "message": "bad key {{redacted:0}}",
            "nextPageToken": "page-two",
            "labels": {"secret": "no"},
        });
        assert_eq!(masked(reply, &texts), expected);
    }

    #[test]
    fn a_kubeconfig_goes_even_where_no_manifest_announced_it() {
        let yaml = "clusters: [{cluster: {server: 'https://me:pw@k8s.example:6443/'}}]\n\
                    users: [{user: {token: hush-hush}}]\n";
        let reply = json!([yaml, BASE64_STANDARD.encode(yaml), "Bearer hush-hush"]);
        let mut recorded = masked(reply, &Texts::default());
        let expected = json!([
            "{{kubeconfig:https://k8s.example:6443}}",
            "{{base64-kubeconfig:https://k8s.example:6443}}",
            "Bearer {{redacted:0}}",
        ]);
        assert_eq!(recorded, expected);

        rewrite_json(&mut recorded, &Unmask(&Texts::default()));
        for stand_in in &texts_in(&recorded)[..2] {
            let server = Kubeconfig::in_text(stand_in).unwrap().server;
            assert_eq!(server, "https://k8s.example:6443");
        }
    }
}
