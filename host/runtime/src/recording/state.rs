//! The states that a run starts from: whose each is, and the secrets that it holds or points to.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde_json::Value as Json;
use trueup_config::Texts;
use trueup_core::secrecy::{self, MASK};

use super::kubeconfig::Kubeconfig;
use super::masks::{REDACTED, Secrets, texts_in};

/// The objects as they were read during the run, by id.
pub(super) type Readings = HashMap<String, Vec<Json>>;

/// Numbers folders in the order in which a command opens them, since their paths differ elsewhere.
#[derive(Default)]
pub(super) struct Folders(Mutex<Vec<PathBuf>>);

impl Folders {
    pub(super) fn position(&self, root: &Path) -> usize {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().position(|it| it == root).unwrap_or_else(|| {
            all.push(root.to_owned());
            all.len() - 1
        })
    }
}

pub(super) fn remove_secrets(
    file: &mut Json,
    readings: &Readings,
    texts: &Texts,
    secrets: &mut Secrets,
) {
    let outputs = file["state"]["outputs"].as_object_mut().into_iter();
    for (_, output) in outputs.flatten().filter(|(_, it)| it["sensitive"] == true) {
        blank(&mut output["value"], &texts.sensitive());
    }
    // An output that is not marked may hold a kubeconfig or a key all the same.
    let outputs = file["state"]["outputs"].as_object_mut().into_iter();
    for (_, output) in outputs.flatten().filter(|(_, it)| it["sensitive"] != true) {
        secrets.search_json(&mut output["value"], false);
    }
    remove_fingerprints(&mut file["state"]);
    for_each_record(file, &mut |record| {
        // The files may no longer have a value that they once put into the cloud.
        let id = record["id"].as_str().unwrap_or_default().to_owned();
        for live in readings.get(&id).into_iter().flatten() {
            secrets.add_suspects(masked_in(&mut record["declared"], live));
            for path in record.get("secrets_left").into_iter().flat_map(texts_in) {
                let left = path.split('.').fold(live, |json, name| &json[name]);
                secrets.add_suspects(texts_in(left).into_iter().map(str::to_owned));
            }
        }
        remove_key_digests(&mut record["declared"]);
        remove_hashes(record, texts);
        remove_sensitive_triggers(record);
    });
}

/// What a replay can put back is left to its placeholder, so that the output does not seem changed.
fn blank(json: &mut Json, named: &[(String, String)]) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(|it| blank(it, named)),
        Json::Object(members) => members.values_mut().for_each(|it| blank(it, named)),
        Json::String(text) if named.iter().any(|(_, secret)| secret == text) => {}
        Json::String(text) => {
            *text = Kubeconfig::in_text(text).map_or(REDACTED.to_owned(), |it| it.placeholder());
        }
        Json::Number(_) => *json = 0.into(),
        Json::Null | Json::Bool(_) => {}
    }
}

/// A pending update has a digest of what it overwrites, from which a secret can be guessed.
fn remove_fingerprints(state: &mut Json) {
    let objects = state["objects"].clone();
    let intents = state.get_mut("intents").and_then(Json::as_object_mut);
    for (address, intent) in intents.into_iter().flatten() {
        let is_open = objects
            .get(address)
            .is_some_and(|it| !texts_in(it).contains(&MASK));
        if let Some(before) = intent["purpose"].get_mut("before").filter(|_| !is_open) {
            *before = REDACTED.into();
        }
    }
}

/// Records are also found inside pending writes and replacements.
fn for_each_record(json: &mut Json, visit: &mut impl FnMut(&mut Json)) {
    if json.get("declared").is_some() && json.get("id").is_some() {
        visit(json);
    }
    match json {
        Json::Array(items) => items.iter_mut().for_each(|it| for_each_record(it, visit)),
        Json::Object(members) => (members.values_mut()).for_each(|it| for_each_record(it, visit)),
        _ => {}
    }
}

/// The live texts at the places where the declaration has a mask. A key that the declaration has
/// only a digest of is spelt out, so that it gets the same placeholder as in the replies.
pub(super) fn masked_in(declared: &mut Json, live: &Json) -> Vec<String> {
    match declared {
        Json::Object(members) => {
            let mut found = Vec::new();
            for key in live.as_object().into_iter().flat_map(|it| it.keys()) {
                if let Some(member) = members.remove(&secrecy::masked_key(key)) {
                    members.insert(key.clone(), member);
                    found.push(key.clone());
                }
            }
            for (key, member) in members {
                found.extend(masked_in(member, &live[key]));
            }
            found
        }
        // A vendor may reorder a list, so no position in it can be trusted.
        _ if texts_in(declared).contains(&MASK) => {
            texts_in(live).into_iter().map(str::to_owned).collect()
        }
        _ => Vec::new(),
    }
}

/// A key can be guessed from its digest, and those that are left match nothing in the cloud.
fn remove_key_digests(declared: &mut Json) {
    match declared {
        Json::Array(items) => items.iter_mut().for_each(remove_key_digests),
        Json::Object(members) => {
            for (position, (key, mut member)) in std::mem::take(members).into_iter().enumerate() {
                remove_key_digests(&mut member);
                let blank = key.starts_with(MASK).then(|| format!("{MASK} {position}"));
                members.insert(blank.unwrap_or(key), member);
            }
        }
        _ => {}
    }
}

/// A secret could be guessed from its hash, so a replay takes such a trigger to be unchanged.
fn remove_sensitive_triggers(record: &mut Json) {
    let triggers = record.get_mut("triggers").and_then(Json::as_object_mut);
    for (_, hash) in triggers.into_iter().flatten() {
        if (hash.as_str()).is_some_and(|it| it.starts_with(trueup_core::desired::SENSITIVE_SALT)) {
            *hash = secrecy::HASH_OF_ANYTHING.into();
        }
    }
}

/// A password can be guessed from its hash. All that a replay needs is whether it has changed.
fn remove_hashes(record: &mut Json, texts: &Texts) {
    let declared = record["declared"].clone();
    let hashes = record.get_mut("hashes").and_then(Json::as_object_mut);
    for (path, hash) in hashes.into_iter().flatten() {
        let value = path.split('.').fold(&declared, |json, name| &json[name]);
        if !value.is_null() && !texts_in(value).contains(&MASK) {
            continue;
        }
        let stored = hash.as_str().unwrap_or_default();
        let is_unchanged = (texts.sensitive().iter())
            .any(|(_, text)| secrecy::hash_matches(stored, &text.as_str().into()));
        *hash = match is_unchanged {
            true => secrecy::HASH_OF_ANYTHING.into(),
            false => REDACTED.into(),
        };
    }
}
