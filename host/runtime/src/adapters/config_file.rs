//! A vendor's own configuration files, and the keys that pick values out of them.

use std::path::Path;

use ini::{Ini, ParseOption};
use serde_json::Value as Json;
use trueup_core::schema::{ConfigFile, FileFormat};

use super::{ProviderProblem, Surroundings};
use crate::policy::{Denial, Permit};

#[derive(Default)]
pub(super) struct ConfigFiles {
    /// Most important first, each with its path as the manifest spells it.
    documents: Vec<(String, Json)>,
    /// Why files that exist were left unread.
    pub(super) withheld: Vec<Denial>,
}

impl ConfigFiles {
    pub(super) fn load(
        declared: &ConfigFile,
        surroundings: &Surroundings,
        permit: Option<&Permit>,
    ) -> Result<Self, ProviderProblem> {
        let mut files = Self::default();
        for spelling in &declared.paths {
            let Some(path) = surroundings.path(spelling).filter(|path| path.is_file()) else {
                continue;
            };
            if surroundings.is_untrusted(&path) {
                let why = format!("under a policy, {spelling} is not read from the checkout");
                files.withheld.push(Denial(why));
            } else if let Some(denial) = permit.and_then(|permit| permit.file(spelling).err()) {
                files.withheld.push(denial);
            } else {
                let document = parse(&path, declared.format, surroundings).map_err(|why| {
                    ProviderProblem::new(format!("cannot read {}: {why}", path.display()))
                })?;
                files.documents.push((spelling.clone(), document));
                if !declared.merge {
                    break;
                }
            }
        }
        Ok(files)
    }

    /// The text at `key`, and its file. `setting` gives what a `{name}` in the key stands for.
    pub(super) fn get<'a>(
        &self,
        key: &str,
        setting: impl Fn(&str) -> Option<&'a str>,
    ) -> Option<(String, &str)> {
        self.documents.iter().find_map(|(spelling, document)| {
            let mut steps = key.split('.');
            let found = steps.try_fold(document, |node, step| descend(node, step, &setting))?;
            let text = scalar(found).filter(|text| !text.is_empty())?;
            Some((text, spelling.as_str()))
        })
    }
}

/// A step is `name`, `name[0]` or `name[member=value]`.
fn descend<'j, 'a>(
    node: &'j Json,
    step: &str,
    setting: &impl Fn(&str) -> Option<&'a str>,
) -> Option<&'j Json> {
    let fill = |word: &str| match word.split_once('{') {
        Some((start, name)) => Some(format!("{start}{}", setting(name.strip_suffix('}')?)?)),
        None => Some(word.to_owned()),
    };
    let Some((name, selector)) = step.split_once('[') else {
        return node.get(fill(step)?);
    };
    let entries = node.get(fill(name)?)?.as_array()?;
    let selector = selector.strip_suffix(']')?;
    let Some((member, wanted)) = selector.split_once('=') else {
        return entries.get(selector.parse::<usize>().ok()?);
    };
    let wanted = Some(fill(wanted)?);
    (entries.iter()).find(|entry| scalar(&entry[member]) == wanted)
}

fn scalar(node: &Json) -> Option<String> {
    match node {
        Json::String(text) => Some(text.trim().to_owned()),
        Json::Number(_) | Json::Bool(_) => Some(node.to_string()),
        Json::Null | Json::Array(_) | Json::Object(_) => None,
    }
}

/// An error gives the line's number and never its text, which may be a secret.
fn parse(path: &Path, format: FileFormat, surroundings: &Surroundings) -> Result<Json, String> {
    let text = surroundings.read(path).map_err(|error| error.to_string())?;
    match format {
        FileFormat::Yaml => serde_saphyr::from_str(&text).map_err(|error| {
            let line = error.location().map_or(1, |location| location.line());
            format!("line {line} is not valid YAML")
        }),
        FileFormat::Ini => {
            let options = ParseOption {
                enabled_escape: false,
                ..ParseOption::default()
            };
            let ini = Ini::load_from_str_opt(&super::plain_ini(&text), options)
                .map_err(|error| format!("line {} is not valid INI", error.line))?;
            let mut document = Json::Null;
            for (section, properties) in &ini {
                for (key, value) in properties {
                    document[section.unwrap_or_default()][key] = value.into();
                }
            }
            Ok(document)
        }
    }
}
