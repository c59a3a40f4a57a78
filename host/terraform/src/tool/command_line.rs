//! What the tool's arguments and environment say about the run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use trueup_core::InstanceAddr;

/// The flags of `apply` whose value may be the next word.
const FLAGS_WITH_VALUE: &[&str] = &[
    "backup",
    "deprecation",
    "exclude",
    "exclude-file",
    "invoke",
    "json-into",
    "lock-timeout",
    "parallelism",
    "replace",
    "state",
    "state-out",
    "target",
    "target-file",
    "var",
    "var-file",
];

pub struct Tool {
    /// `terraform` or `tofu`, to be found on `PATH`.
    pub program: String,
    pub arguments: Vec<OsString>,
    pub environment: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Plan,
    Apply,
    ApplySaved(OsString),
    /// It changes no resource, so trueup stays out of it.
    Other,
}

impl Tool {
    /// Where the files are.
    pub fn folder(&self) -> PathBuf {
        let words = self.arguments.iter().map_while(|it| it.to_str());
        let mut before_verb = words.take_while(|it| it.starts_with('-'));
        let chosen = before_verb.find_map(|it| it.strip_prefix("-chdir="));
        chosen.unwrap_or(".").into()
    }

    /// Whether it plans or applies.
    pub fn changes_resources(&self) -> bool {
        self.verb() != Verb::Other
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        let value = self.environment.get(name)?;
        Some(value.as_str()).filter(|it| !it.is_empty())
    }

    pub(crate) fn data_folder(&self) -> PathBuf {
        let folder = self.variable("TF_DATA_DIR").unwrap_or(".terraform");
        self.folder().join(folder)
    }

    pub(crate) fn verb(&self) -> Verb {
        let is_flag = |word: &&OsString| word.as_encoded_bytes().starts_with(b"-");
        let mut words = self.arguments.iter().skip_while(is_flag);
        match words.next().and_then(|it| it.to_str()) {
            Some("plan") => return Verb::Plan,
            Some("destroy" | "refresh") => return Verb::Apply,
            Some("apply") => {}
            _ => return Verb::Other,
        }
        while let Some(word) = words.next() {
            if !is_flag(&word) {
                return Verb::ApplySaved(word.clone());
            }
            if FLAGS_WITH_VALUE.contains(&word.to_string_lossy().trim_start_matches('-')) {
                words.next();
            }
        }
        Verb::Apply
    }

    /// Those that were typed, and those that `TF_CLI_ARGS` and its like add.
    fn words(&self) -> impl Iterator<Item = &str> {
        let typed = self.arguments.iter().filter_map(|it| it.to_str());
        let verb = typed
            .clone()
            .find(|it| !it.starts_with('-'))
            .unwrap_or_default();
        let added =
            ["TF_CLI_ARGS".to_owned(), format!("TF_CLI_ARGS_{verb}")].map(|it| self.variable(&it));
        typed.chain(added.into_iter().flatten().flat_map(str::split_whitespace))
    }

    /// Such a run first plans as usual, only to refresh, and then drops that plan.
    pub(crate) fn destroys(&self) -> bool {
        let verb = self.words().find(|it| !it.starts_with('-'));
        verb == Some("destroy")
            || self
                .words()
                .any(|it| ["-destroy", "--destroy", "-destroy=true"].contains(&it))
    }

    /// The flags that set variables. OpenTofu may need them to decrypt a plan or a state.
    pub(super) fn variable_flags(&self) -> Vec<&OsString> {
        let (mut words, mut found) = (self.arguments.iter(), Vec::new());
        while let Some(word) = words.next().filter(|_| self.program == "tofu") {
            let flag = word
                .to_str()
                .and_then(|it| it.strip_prefix('-'))
                .unwrap_or_default();
            match flag.trim_start_matches('-').split_once('=') {
                Some(("var" | "var-file", _)) => found.push(word),
                None if ["var", "var-file"].contains(&flag.trim_start_matches('-')) => {
                    found.extend([word].into_iter().chain(words.next()))
                }
                _ => {}
            }
        }
        found
    }

    /// What `-replace` names.
    pub(crate) fn replacing(&self) -> Vec<InstanceAddr> {
        let mut words = self.words();
        let mut named = Vec::new();
        while let Some(word) = words.next() {
            let address = match word.strip_prefix('-').map(|it| it.trim_start_matches('-')) {
                Some("replace") => words.next(),
                flag => flag.and_then(|it| it.strip_prefix("replace=")),
            };
            named.extend(address.and_then(|it| it.parse::<InstanceAddr>().ok()));
        }
        named
    }

    /// Whether its backend may plan and apply on another machine.
    pub(crate) fn may_run_remotely(&self) -> bool {
        let settings = std::fs::read(self.data_folder().join("terraform.tfstate"));
        let settings: serde_json::Value =
            serde_json::from_slice(&settings.unwrap_or_default()).unwrap_or_default();
        matches!(
            settings["backend"]["type"].as_str(),
            Some("remote" | "cloud")
        ) && self.variable("TF_FORCE_LOCAL_BACKEND").is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tool(line: &str) -> Tool {
        Tool {
            program: "tofu".into(),
            arguments: line.split(' ').map(Into::into).collect(),
            environment: BTreeMap::new(),
        }
    }

    #[test]
    fn a_flags_value_is_not_taken_for_a_saved_plan() {
        assert_eq!(tool("apply -var a=b --target x.y").verb(), Verb::Apply);
        assert_eq!(
            tool("-chdir=plan apply -lock-timeout 5s -input=false my.plan").verb(),
            Verb::ApplySaved("my.plan".into())
        );
        assert_eq!(tool("show plan").verb(), Verb::Other);
    }

    #[test]
    fn only_a_flag_before_the_verb_names_the_folder() {
        assert_eq!(tool("-chdir=a/b plan").folder(), PathBuf::from("a/b"));
        assert_eq!(tool("plan -var -chdir=a").folder(), PathBuf::from("."));
    }
}
