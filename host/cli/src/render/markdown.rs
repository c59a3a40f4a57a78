//! A plan as a pull request comment. All that others wrote sits inside one code block.

use trueup_core::plan::Plan;

use super::plan::{self, Setting};
use super::rows::{self, Medium};

/// GitHub refuses a comment of more than 65,536 characters.
const LONGEST: usize = 60_000;

pub(crate) fn plan(plan: &Plan, setting: Setting) -> String {
    let mut page = match setting.simulated {
        true => "### trueup plan (simulated cloud)\n\n".to_owned(),
        false => "### trueup plan\n\n".to_owned(),
    };
    for line in plan::summary(plan, setting) {
        page.push_str(&format!("**{line}**\n\n"));
    }
    let details = rows::join(&plan::blocks(plan, setting.workspace), Medium::Diff);
    let kept = details[..details.floor_char_boundary(LONGEST)].rfind('\n');
    let (kept, left_out) = details.split_at(kept.map_or(0, |newline| newline + 1));
    if !kept.is_empty() {
        let backticks = kept.split(|c| c != '`').map(str::len).max();
        let fence = "`".repeat(backticks.unwrap_or(0).max(2) + 1);
        page.push_str(&format!("{fence}diff\n{kept}{fence}\n"));
    }
    if !left_out.is_empty() {
        let lines = left_out.lines().count();
        page.push_str(&format!(
            "\n**The plan is too long for a comment: {lines} more lines are left out.**\n"
        ));
    }
    page
}
