//! The shared config and credentials files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ini::{Ini, ParseOption};

use crate::adapters::{Settings, Surroundings, plain_ini};

/// The setting, the variable and the usual place of each kind of file. The later kind wins.
const KINDS: [(&str, &str, &str); 2] = [
    ("shared_config_files", "$AWS_CONFIG_FILE", "~/.aws/config"),
    (
        "shared_credentials_files",
        "$AWS_SHARED_CREDENTIALS_FILE",
        "~/.aws/credentials",
    ),
];

#[derive(Default)]
pub(super) struct Profile(BTreeMap<String, Property>);

pub(super) struct Property {
    pub(super) text: String,
    pub(super) file: PathBuf,
    /// False if the file is read only because the `provider` block names it.
    pub(super) is_users_own: bool,
}

impl Profile {
    pub(super) fn property(&self, key: &str) -> Option<&Property> {
        self.0.get(key).filter(|it| !it.text.is_empty())
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.property(key).map(|it| it.text.as_str())
    }
}

/// Every profile, by name.
pub(super) fn load(
    settings: &Settings,
    surroundings: &Surroundings,
) -> Result<BTreeMap<String, Profile>, String> {
    let mut profiles = BTreeMap::<String, Profile>::new();
    for (setting, variable, usual) in KINDS {
        let own = (surroundings.path(variable)).or_else(|| surroundings.path(usual));
        let files: Vec<PathBuf> = match settings.is_given(setting) {
            true => (settings.texts(setting).iter())
                .filter_map(|file| surroundings.path(file))
                .collect(),
            false => own.iter().cloned().collect(),
        };
        for file in files.into_iter().filter(|file| file.is_file()) {
            let is_users_own = own.as_ref() == Some(&file);
            if is_users_own && surroundings.is_untrusted(&file) {
                continue;
            }
            for (section, properties) in &parse(&file, surroundings)? {
                let section = section.unwrap_or_default();
                let name = section.strip_prefix("profile ").unwrap_or(section).trim();
                let profile = profiles.entry(name.to_owned()).or_default();
                for (key, text) in properties {
                    let property = Property {
                        text: text.trim().to_owned(),
                        file: file.clone(),
                        is_users_own,
                    };
                    profile.0.insert(key.to_ascii_lowercase(), property);
                }
            }
        }
    }
    Ok(profiles)
}

/// The `region` of the profile that the settings name.
pub(in crate::gateway::auth) fn region(
    settings: &Settings,
    surroundings: &Surroundings,
) -> Option<String> {
    let all = load(settings, surroundings).ok()?;
    let profile = all.get(settings.given("profile").unwrap_or("default"))?;
    profile.text("region").map(str::to_owned)
}

/// An error gives the line's number and never its text, which may be a secret.
fn parse(file: &Path, surroundings: &Surroundings) -> Result<Ini, String> {
    let options = ParseOption {
        enabled_quote: false,
        enabled_escape: false,
        ..ParseOption::default()
    };
    Ini::load_from_str_opt(&plain_ini(&surroundings.read_credential(file)?), options)
        .map_err(|error| format!("line {} of {} is not valid", error.line, file.display()))
}
