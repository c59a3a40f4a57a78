//! A provider's settings, each from its block, the environment, a config file or its default.

use std::collections::BTreeMap;

use trueup_core::Value;
use trueup_core::schema::{Kind, Manifest, Presence, Setting};

use super::config_file::ConfigFiles;
use super::{ProviderProblem, Surroundings};
use crate::gateway::template::Misfit;
use crate::gateway::{Redactor, auth};
use crate::policy::{Denial, Permit};

/// Where a value came from.
enum Origin {
    Block,
    Variable(String),
    File(String),
    Default,
}

struct Resolved {
    value: Value,
    origin: Origin,
    secret: bool,
}

#[derive(Default)]
pub(crate) struct Settings {
    values: BTreeMap<String, Resolved>,
    files: ConfigFiles,
}

impl Settings {
    pub(super) fn resolve(
        manifest: &Manifest,
        block: &Value,
        surroundings: &Surroundings,
        permit: Option<&Permit>,
    ) -> Result<Self, Vec<ProviderProblem>> {
        let mut settings = Self::default();
        if let Some(declared) = (manifest.config_file.as_ref()).filter(|_| !surroundings.simulated)
        {
            settings.files =
                ConfigFiles::load(declared, surroundings, permit).map_err(|bad| vec![bad])?;
        }
        let sources = Sources {
            manifest,
            block,
            surroundings,
            permit,
        };
        let mut problems = Vec::new();
        for setting in &manifest.settings {
            let name = &setting.field.name;
            match sources.resolve(setting, &settings) {
                Ok(resolved) => (settings.values).extend(resolved.map(|it| (name.clone(), it))),
                Err(problem) => problems.push(problem.at(argument(setting))),
            }
        }
        if problems.is_empty() {
            Ok(settings)
        } else {
            Err(problems)
        }
    }

    /// Texts, each from the first of its variables that is set.
    pub(crate) fn of_variables(table: &[(&str, &[&str])], surroundings: &Surroundings) -> Self {
        let resolved = |(name, variables): &(&str, &[&str])| {
            let mut variables = variables.iter();
            let (variable, text) =
                variables.find_map(|it| Some((it, surroundings.variable(it)?)))?;
            let resolved = Resolved {
                value: text.into(),
                origin: Origin::Variable(variable.to_string()),
                secret: true,
            };
            Some((name.to_string(), resolved))
        };
        Self {
            values: table.iter().filter_map(resolved).collect(),
            files: ConfigFiles::default(),
        }
    }

    /// From what [`public`](Self::public) gave in a recorded run.
    pub(super) fn replayed(public: &Value) -> Self {
        let resolved = |(name, value): (&String, &Value)| {
            let resolved = Resolved {
                value: value.clone(),
                origin: Origin::Default,
                secret: false,
            };
            (name.clone(), resolved)
        };
        Self {
            values: public
                .as_object()
                .into_iter()
                .flatten()
                .map(resolved)
                .collect(),
            files: ConfigFiles::default(),
        }
    }

    /// What the adapter gets to see.
    pub(super) fn public(&self) -> Value {
        let public = self.values.iter().filter(|(_, resolved)| !resolved.secret);
        let public = public.map(|(name, resolved)| (name.clone(), resolved.value.clone()));
        Value::Object(public.collect())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        Some(&self.values.get(name)?.value)
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str().map(str::trim)
    }

    pub(crate) fn texts(&self, name: &str) -> Vec<String> {
        let items = self.get(name).and_then(Value::as_list).unwrap_or_default();
        let texts = items.iter().filter_map(Value::as_str);
        texts.map(str::to_owned).collect()
    }

    /// Whether the user gave it. A default is the adapter's word, and may not pick credentials.
    pub(crate) fn is_given(&self, name: &str) -> bool {
        !matches!(self.origin(name), None | Some(Origin::Default))
    }

    pub(crate) fn given(&self, name: &str) -> Option<&str> {
        self.text(name).filter(|_| self.is_given(name))
    }

    /// The problem of a setting that cannot go into a URL.
    pub(crate) fn misfit(&self, manifest: &Manifest, misfit: &Misfit) -> ProviderProblem {
        let (name, why) = (&misfit.setting, misfit.why);
        let what = self.describe(name).unwrap_or(format!("`{name}`"));
        let setting = manifest.settings.iter().find(|it| it.field.name == *name);
        let ways = setting.filter(|_| self.get(name).is_none());
        let help = ways.map(|setting| format!("set {}", Self::ways_to_set(setting)));
        (ProviderProblem::new(format!("{what} {why}")).at(name)).help(help)
    }

    pub(crate) fn is_from_block(&self, name: &str) -> bool {
        matches!(self.origin(name), Some(Origin::Block))
    }

    pub(crate) fn is_from_file(&self, name: &str) -> bool {
        matches!(self.origin(name), Some(Origin::File(_)))
    }

    /// A setting by where the user will find it. `None` if it has no value.
    pub(crate) fn describe(&self, name: &str) -> Option<String> {
        Some(match self.origin(name)? {
            Origin::Block | Origin::Default => format!("`{name}`"),
            Origin::Variable(variable) => variable.clone(),
            Origin::File(file) => format!("`{name}` in {file}"),
        })
    }

    /// The variables and files that the secrets among these settings came from.
    pub(crate) fn secret_sources<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Vec<String> {
        let values = names.into_iter().filter_map(|name| self.values.get(name));
        (values.filter(|resolved| resolved.secret))
            .filter_map(|resolved| match &resolved.origin {
                Origin::Variable(source) | Origin::File(source) => Some(source.clone()),
                Origin::Block | Origin::Default => None,
            })
            .collect()
    }

    pub(crate) fn withheld_files(&self) -> &[Denial] {
        &self.files.withheld
    }

    pub(crate) fn ways_to_set(setting: &Setting) -> String {
        let name = &setting.field.name;
        match setting.env.first() {
            Some(variable) if setting.hidden => variable.clone(),
            Some(variable) => format!("{variable} (or the provider's `{name}`)"),
            None => format!("the provider's `{name}`"),
        }
    }

    fn origin(&self, name: &str) -> Option<&Origin> {
        Some(&self.values.get(name)?.origin)
    }
}

struct Sources<'a> {
    manifest: &'a Manifest,
    block: &'a Value,
    surroundings: &'a Surroundings,
    permit: Option<&'a Permit>,
}

impl Sources<'_> {
    fn resolve(
        &self,
        setting: &Setting,
        earlier: &Settings,
    ) -> Result<Option<Resolved>, ProviderProblem> {
        let secret = auth::is_secret(self.manifest, setting);
        let in_block = member(self.block, argument(setting));
        let variable =
            (setting.env.iter()).find_map(|name| Some((name, self.surroundings.variable(name)?)));
        if secret {
            // Also those that lose: they are secrets all the same.
            let redactor = &self.surroundings.network.redactor;
            redactor.learn(variable.map_or("", |(_, text)| text));
            let part = in_block.and_then(|value| auth::secret_part(&setting.field.name, value));
            part.inspect(|value| learn(redactor, value));
        }
        let outranked = self.manifest.environment_first && variable.is_some();
        let ignored = || self.surroundings.simulated && (secret || self.steers_access(setting));
        let in_file = || {
            let mut keys = setting.file_keys.iter();
            keys.find_map(|key| earlier.files.get(key, |name| earlier.text(name)))
        };

        let (value, origin) = if let Some(value) = in_block.filter(|_| !outranked && !ignored()) {
            self.admit_argument(setting, value, secret)?;
            (value.clone(), Origin::Block)
        } else if let Some((name, text)) = variable {
            if let Some(permit) = self.permit.filter(|_| !secret) {
                permit.variable(name).map_err(ProviderProblem::new)?;
            }
            (typed(setting, text, name)?, Origin::Variable(name.clone()))
        } else if let Some((text, file)) = in_file() {
            if secret {
                self.surroundings.network.redactor.learn(&text);
            }
            (typed(setting, &text, file)?, Origin::File(file.to_owned()))
        } else if let Some(value) = setting.field.default.as_ref().and_then(Value::from_json) {
            (value, Origin::Default)
        } else if setting.field.presence == Presence::Required {
            let (provider, name) = (&self.manifest.name, &setting.field.name);
            let problem = ProviderProblem::new(format!("the {provider} provider needs `{name}`"));
            return Err(problem.help(format!("set {}", Settings::ways_to_set(setting))));
        } else {
            return Ok(None);
        };
        Ok(Some(Resolved {
            value,
            origin,
            secret,
        }))
    }

    fn steers_access(&self, setting: &Setting) -> bool {
        let name = &setting.field.name;
        auth::is_endpoint(self.manifest, name) || auth::picks_identity(self.manifest, name)
    }

    fn admit_argument(
        &self,
        setting: &Setting,
        value: &Value,
        secret: bool,
    ) -> Result<(), ProviderProblem> {
        let name = &setting.field.name;
        if !value.is_known() {
            let problem = ProviderProblem::new(format!("`{name}` is known only after apply"));
            return Err(problem.help("a provider must be configured before planning".to_owned()));
        }
        let Some(permit) = self.permit else {
            return Ok(());
        };
        if secret {
            let help = (setting.env.first())
                .map(|variable| format!("remove it, and have the job set {variable}"));
            let message = format!("under a policy, `{name}` cannot come from the checkout");
            return Err(ProviderProblem::new(message).help(help));
        }
        // One of the adapter's own endpoints is held in check by the granted origins alone.
        let is_named_endpoint = self.manifest.services.values().any(|service| {
            service.url_setting.as_ref() == Some(name)
                && (value.as_str()).is_some_and(|text| service.named_urls.contains_key(text))
        });
        if self.steers_access(setting) && !is_named_endpoint {
            (permit.argument(argument(setting))).map_err(ProviderProblem::new)?;
        }
        Ok(())
    }
}

/// Where the `provider` block gives it.
fn argument(setting: &Setting) -> &str {
    setting.argument.as_ref().unwrap_or(&setting.field.name)
}

/// The value at a path, which may go through repeated blocks. The last that gives one counts.
fn member<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    let Some((block, rest)) = path.split_once('.') else {
        return value.at(path).filter(|value| value.as_str() != Some(""));
    };
    match value.at(block)? {
        Value::List(blocks) => blocks.iter().rev().find_map(|block| member(block, rest)),
        block => member(block, rest),
    }
}

fn learn(redactor: &Redactor, value: &Value) {
    match value {
        Value::String(text) => redactor.learn(text),
        Value::List(items) => items.iter().for_each(|item| learn(redactor, item)),
        Value::Object(members) => members.values().for_each(|item| learn(redactor, item)),
        Value::Bool(_) | Value::Number(_) | Value::Unknown => {}
    }
}

/// Text from a variable or a file, as the setting's type.
fn typed(setting: &Setting, text: &str, source: &str) -> Result<Value, ProviderProblem> {
    let (value, expected) = match &setting.field.kind {
        Kind::String => return Ok(text.into()),
        Kind::List { .. } => {
            let items = text.split(',').map(|item| item.trim().into());
            return Ok(Value::List(items.collect()));
        }
        Kind::Bool => {
            let on = match text.to_ascii_lowercase().as_str() {
                "true" | "1" => Some(true),
                "false" | "0" => Some(false),
                _ => None,
            };
            (on.map(Value::Bool), "true or false")
        }
        Kind::Integer => (text.parse::<i64>().ok().map(Value::from), "a whole number"),
        Kind::Number => (text.parse().ok().map(Value::Number), "a number"),
        Kind::Map(_) | Kind::Object(_) => {
            // Read as one `Value`, a `null` member would be dropped instead of refused.
            let members = serde_json::from_str::<BTreeMap<String, Value>>(text).ok();
            let object = members.map(|members| Value::Object(members.into_iter().collect()));
            (object, "a JSON object")
        }
    };
    let name = &setting.field.name;
    value.ok_or_else(|| ProviderProblem::new(format!("`{name}` from {source} must be {expected}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_is_a_json_object_without_nulls() {
        let mut setting = Setting::default();
        setting.field.kind = Kind::Map(Box::new(Kind::String));
        let read = |text| typed(&setting, text, "LABELS").ok();
        let labels = read(r#"{"team": "web"}"#).unwrap();
        assert_eq!(labels.at("team"), Some(&"web".into()));
        assert_eq!(read(r#"{"team": null}"#), None);
        assert_eq!(read(r#"["team"]"#), None);
    }
}
