//! `terraform` and `tofu`.

use anyhow::{Result, bail};
use trueup_terraform::{Options, Tool};

use crate::adapters::{self, Reach};
use crate::args::{Global, ReplaceStrategy, Wrapping};
use crate::project::{Project, process_environment};
use crate::terminal::{inert, remark};

/// Returns the exit code.
pub(crate) async fn run(
    Wrapping {
        flags,
        tool,
        arguments,
    }: Wrapping,
) -> Result<u8> {
    let tool = Tool {
        program: tool.to_owned(),
        arguments,
        environment: process_environment(),
    };
    if tool.environment.contains_key("TRUEUP_POLICY") {
        bail!(
            "TRUEUP_POLICY is set, and no policy holds {}: its providers are native programs",
            tool.program
        );
    }
    if !tool.changes_resources() {
        bail!("cannot run {}: {}", tool.program, tool.take_over());
    }
    let global = Global::with_audit_log(flags.audit_log);
    let project = Project::in_workspace(&global, &tool.folder(), tool.environment.clone(), "")?;
    let catalog = adapters::catalog(&project, Reach::Cloud)?;
    let options = Options {
        max_disruption: flags.max_disruption.map(Into::into).unwrap_or_default(),
        must_check: flags.must_check,
        show_values: flags.show_values,
        no_drain: flags.no_drain,
        keep_replacements: flags.replace_strategy == Some(ReplaceStrategy::DeleteFirst),
        drain_timeout: flags.drain_timeout,
        settle: flags.settle,
        kubeconfig: flags.kubeconfig,
    };
    let say = |text: &str| text.lines().for_each(|line| remark(inert(line)));
    Ok(trueup_terraform::wrap(tool, options, &catalog, say).await?)
}
