//! Results as a pull request comment. All that others wrote sits inside code blocks.

use trueup_core::plan::Plan;
use trueup_runtime::folder::Verification;

use super::plan::{self, Setting};
use super::request::Requests;
use super::rows::{self, Medium};
use super::{diagnostic, verification};

/// GitHub refuses a comment of more than 65,536 characters.
const LONGEST: usize = 60_000;

pub(crate) fn plan(plan: &Plan, setting: Setting) -> String {
    let blocks = plan::blocks(plan, setting.workspace, Requests::of(setting.detail, None));
    let details = rows::join(&blocks, Medium::Diff);
    let summary = plan::summary(plan, setting);
    page("plan", setting.simulated, &summary, ("diff", &details))
}

/// For a command that ended with no result, so that there is still a comment to post.
pub(crate) fn failure(command: &str, simulated: bool, error: &anyhow::Error) -> String {
    let summary = [format!("`trueup {command}` failed.")];
    page(
        command,
        simulated,
        &summary,
        ("text", &diagnostic::plain(error)),
    )
}

/// What `verify` found in each folder, gathered for one comment.
#[derive(Default)]
pub(crate) struct Findings(String);

impl Findings {
    pub(crate) fn add_line(&mut self, line: &str) {
        self.0.push_str(&format!("{line}\n"));
    }

    pub(crate) fn add(&mut self, found: &Verification) {
        (self.0).push_str(&rows::join(&verification::blocks(found), Medium::Diff));
    }

    pub(crate) fn add_failure(&mut self, error: &anyhow::Error) {
        self.0.push_str(&diagnostic::plain(error));
    }

    pub(crate) fn page(&self, simulated: bool, verdict: &str) -> String {
        page(
            "verify",
            simulated,
            &[verdict.to_owned()],
            ("diff", &self.0),
        )
    }
}

/// The length of the whole lines that fit in a comment, and of the fence that they need. The fence
/// counts too, since a request can make it as long as it likes.
fn what_fits(details: &str) -> (usize, usize) {
    let (mut length, mut fence) = (0, 3);
    for line in details
        .split_inclusive('\n')
        .filter(|it| it.ends_with('\n'))
    {
        let runs = line.split(|c| c != '`').map(|run| run.len() + 1);
        let needed = runs.fold(fence, usize::max);
        if length + line.len() + 2 * needed > LONGEST {
            break;
        }
        (length, fence) = (length + line.len(), needed);
    }
    (length, fence)
}

/// `summary` holds only trueup's own words.
fn page(
    command: &str,
    simulated: bool,
    summary: &[String],
    (language, details): (&str, &str),
) -> String {
    let mut page = match simulated {
        true => format!("### trueup {command} (simulated cloud)\n\n"),
        false => format!("### trueup {command}\n\n"),
    };
    for line in summary {
        page.push_str(&format!("**{line}**\n\n"));
    }
    let (length, backticks) = what_fits(details);
    let (kept, left_out) = details.split_at(length);
    if !kept.is_empty() {
        let fence = "`".repeat(backticks);
        page.push_str(&format!("{fence}{language}\n{kept}{fence}\n"));
    }
    if !left_out.is_empty() {
        let lines = left_out.lines().count();
        let what = if command == "plan" { "plan" } else { "result" };
        page.push_str(&format!(
            "\n**The {what} is too long for a comment: {lines} more lines are left out.**\n"
        ));
    }
    page
}
