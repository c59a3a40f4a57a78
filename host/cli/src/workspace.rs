//! Which workspace a run is in.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use trueup_runtime::store::DEFAULT_WORKSPACE;

/// Terraform's own files are never written, so `trueup workspace select` has a file of its own.
const OUR_FILE: &str = ".trueup/workspace";
/// A choice under `--sim` must not decide which real objects the next command changes.
const SIMULATED_FILE: &str = ".trueup/sim/workspace";

pub(crate) struct Selection<'a> {
    pub root: &'a Path,
    pub environment: &'a BTreeMap<String, String>,
    /// An untrusted checkout does not get to choose the state that it is planned against.
    pub trusted: bool,
    pub simulated: bool,
}

impl Selection<'_> {
    fn variable(&self, name: &str) -> Option<&String> {
        self.environment.get(name).filter(|value| !value.is_empty())
    }

    fn terraform_file(&self) -> PathBuf {
        let folder = self.variable("TF_DATA_DIR").map_or(".terraform", |f| f);
        self.root.join(folder).join("environment")
    }

    pub(crate) fn current(&self) -> Result<String> {
        if let Some(name) = self.variable("TF_WORKSPACE") {
            return Ok(name.clone());
        }
        if !self.trusted {
            return Ok(DEFAULT_WORKSPACE.to_owned());
        }
        let file = match self.simulated && self.root.join(SIMULATED_FILE).exists() {
            true => SIMULATED_FILE,
            false => OUR_FILE,
        };
        match (read(&self.terraform_file())?, read(&self.root.join(file))?) {
            (Some(theirs), Some(ours)) if theirs != ours => bail!(
                "Terraform has the workspace {theirs:?} selected, and trueup {ours:?}; set TF_WORKSPACE, or delete {file} to follow Terraform"
            ),
            (theirs, ours) => Ok(theirs.or(ours).unwrap_or(DEFAULT_WORKSPACE.to_owned())),
        }
    }

    pub(crate) fn select(&self, name: &str) -> Result<()> {
        let ours = self.root.join(if self.simulated {
            SIMULATED_FILE
        } else {
            OUR_FILE
        });
        match (self.variable("TF_WORKSPACE"), read(&self.terraform_file())?) {
            (Some(fixed), _) if fixed == name => Ok(()),
            (Some(fixed), _) => bail!("TF_WORKSPACE is set to {fixed:?}; change or unset it"),
            _ if !self.trusted => bail!("under a policy, only TF_WORKSPACE selects a workspace"),
            (None, Some(theirs)) if theirs != name => bail!(
                "trueup follows Terraform's choice, which is {theirs:?}; run `terraform workspace select {name}`, or set TF_WORKSPACE"
            ),
            (None, Some(_)) if ours.exists() => Ok(fs::remove_file(ours)?),
            (None, Some(_)) => Ok(()),
            (None, None) => fs::create_dir_all(ours.parent().unwrap_or(self.root))
                .and_then(|()| fs::write(&ours, format!("{name}\n")))
                .with_context(|| format!("cannot write {}", ours.display())),
        }
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => {
            let name = text.trim_start_matches('\u{feff}').trim();
            Ok((!name.is_empty()).then(|| name.to_owned()))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}
