//! A plan, as people read it.

use std::collections::BTreeSet;

use trueup_core::Health;
use trueup_core::plan::{Action, Disruption, ObjectPlan, Plan, Strategy};
use trueup_runtime::store::DEFAULT_WORKSPACE;

use super::field::{self, SENSITIVE, shown};
use super::request::Requests;
use super::rows::{self, Block, Medium, Sign};
use crate::args::{Detail, Planning};
use crate::project::Project;
use crate::terminal::{self, count};

/// What a plan does not say about itself.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub workspace: &'a str,
    pub simulated: bool,
    pub planning: &'a Planning,
    pub detail: Detail,
}

impl<'a> Setting<'a> {
    pub(crate) fn of(project: &'a Project, planning: &'a Planning, detail: Detail) -> Self {
        Self {
            workspace: &project.workspace,
            simulated: project.global.sim,
            planning,
            detail,
        }
    }
}

pub(crate) fn text(plan: &Plan, setting: Setting) -> String {
    let requests = Requests::of(setting.detail, terminal::width());
    let mut blocks = blocks(plan, setting.workspace, requests);
    let mut ending = Block::default();
    if blocks.iter().any(Block::is_cut) {
        let hint = "Request bodies are cut to fit; --full-requests shows them whole.";
        ending.line(0, Sign::Detail, hint);
    }
    for line in summary(plan, setting) {
        ending.line(0, Sign::Plain, &line);
    }
    blocks.push(ending);
    rows::join(&blocks, Medium::Terminal)
}

pub(super) fn blocks(plan: &Plan, workspace: &str, requests: Requests) -> Vec<Block> {
    let mut blocks = vec![preamble(plan, workspace)];
    // What Terraform destroys comes first, so that a comment that is cut short still has it.
    blocks.extend(forecast(plan, requests));
    let foreseen = plan.forecast.objects.iter().filter(|it| !it.leftover);
    let foreseen: BTreeSet<_> = foreseen.map(|it| &it.address).collect();
    let own = plan.objects.iter();
    let own = own.filter(|it| it.has_work() || !foreseen.contains(&it.address));
    blocks.extend(own.filter_map(|it| object(it, "", requests)));
    let mut deferred = Block::default();
    for block in &plan.deferred {
        let reason = format!("planned in a further round: {}", block.reason);
        deferred.row(0, Sign::Read, &block.block.to_string(), &reason);
    }
    let mut outputs = Block::default();
    for output in &plan.outputs {
        let (before, after) = (shown(&output.before), shown(&output.after));
        let sign = match (before, after) {
            (_, None) => Sign::Remove,
            (None, _) => Sign::Add,
            _ => Sign::Change,
        };
        let change = match output.sensitive {
            true => SENSITIVE.to_owned(),
            false => field::transition(before, after),
        };
        outputs.row(0, sign, &format!("output.{}", output.name), &change);
    }
    blocks.extend([deferred, outputs]);
    blocks
}

fn preamble(plan: &Plan, workspace: &str) -> Block {
    let mut block = Block::default();
    if workspace != DEFAULT_WORKSPACE {
        block.line(0, Sign::Plain, &format!("Workspace: {workspace}"));
    }
    if let Some(serial) = plan.terraform_serial {
        let notice = format!(
            "Reading Terraform's state at serial {serial}. trueup holds no Terraform lock, so make sure that Terraform is not running."
        );
        block.line(0, Sign::Plain, &notice);
    }
    for pending in &plan.pending {
        block.line(0, Sign::Warning, &format!("pending: {pending}"));
    }
    for unmet in plan.unexplained() {
        block.line(0, Sign::Warning, &format!("cannot be met: {unmet}"));
    }
    block
}

fn forecast(plan: &Plan, requests: Requests) -> Vec<Block> {
    let mut objects: Vec<_> = plan.forecast.objects.iter().collect();
    objects.sort_by_key(|it| !matches!(it.action, Action::Delete | Action::Replace(_)));
    let objects = objects.into_iter();
    let mut blocks: Vec<_> = objects
        .filter_map(|it| object(it, "Terraform will ", requests))
        .collect();
    let mut unseen = Block::default();
    for block in &plan.forecast.deleted_unseen {
        let heading = "Terraform will delete (it is no longer in the files, and has no adapter)";
        unseen.row(0, Sign::Remove, &block.to_string(), heading);
    }
    blocks.push(unseen);
    blocks
}

/// `actor` goes before the action.
fn object(object: &ObjectPlan, actor: &str, requests: Requests) -> Option<Block> {
    let health = match &object.health {
        Some(Health::Settling(why)) => Some(format!("not ready yet: {why}")),
        Some(Health::Failed(why)) => Some(format!("unhealthy: {why}")),
        Some(Health::Ready) | None => None,
    };
    let silent = health.is_none() && object.notes.is_empty() && object.warnings.is_empty();
    if silent && !object.has_work() {
        return None;
    }
    let mut block = Block::default();
    let (sign, heading) = heading(object, actor);
    block.row(0, sign, &object.address.to_string(), &heading);
    for diff in &object.changes {
        field::change(&mut block, diff, object.action == Action::Create);
    }
    for path in &object.unknown_outputs {
        block.row(1, Sign::Change, path, "(known after apply)");
    }
    if let Action::Replace(Strategy::Successor { hops, drain }) = object.action {
        for (number, step) in successor_steps(object, hops, drain).iter().enumerate() {
            block.line(1, Sign::Plain, &format!("{}. {step}", number + 1));
        }
    }
    match &object.calls {
        Some(calls) => calls
            .iter()
            .for_each(|each| requests.show(&mut block, each)),
        None if matches!(object.action, Action::NoOp | Action::Read | Action::Forget) => {}
        None => block.line(1, Sign::Detail, "(requests known after apply)"),
    }
    for note in &object.notes {
        block.line(1, Sign::Plain, &format!("note: {note}"));
    }
    let warnings = object
        .warnings
        .iter()
        .map(|text| format!("warning: {text}"));
    for warning in health.into_iter().chain(warnings) {
        block.line(1, Sign::Warning, &warning);
    }
    Some(block)
}

fn heading(object: &ObjectPlan, actor: &str) -> (Sign, String) {
    let (sign, action) = match object.action {
        Action::NoOp if !actor.is_empty() => (Sign::Read, "record it, with no change in the cloud"),
        Action::NoOp if object.has_work() => (Sign::Read, "no change in the cloud"),
        Action::NoOp => (Sign::Plain, "no change"),
        Action::Read => (Sign::Read, "read during apply"),
        Action::Create => (Sign::Add, "create"),
        Action::Update => (Sign::Change, "update in place"),
        Action::Replace(Strategy::DeleteFirst) => (Sign::Replace, "replace, deleting first"),
        Action::Replace(Strategy::CreateFirst) => (Sign::Replace, "replace, creating first"),
        Action::Replace(Strategy::Successor { .. }) => (Sign::Replace, "replace by a successor"),
        Action::Delete => (Sign::Remove, "delete"),
        Action::Forget => (Sign::Remove, "forget, leaving it in the cloud"),
    };
    let Disruption {
        nodes_rolled,
        nodes_removed,
        ..
    } = object.disruption;
    let parts = [
        object.import.as_ref().map(|id| format!("import {id}")),
        (object.moved_from.as_ref()).map(|from| format!("moved from {from}")),
        Some(format!("{actor}{action}")),
        (nodes_rolled > 0).then(|| format!("rolls {}", count(nodes_rolled, "node"))),
        (nodes_removed > 0).then(|| format!("removes {}", count(nodes_removed, "node"))),
    ];
    let mut heading = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    if let Some(reason) = &object.reason {
        heading.push_str(&format!(" ({reason})"));
    }
    (sign, heading)
}

fn successor_steps(object: &ObjectPlan, hops: u8, drain: bool) -> Vec<String> {
    if hops == 0 {
        return vec!["keep the pool that is serving, and remove any successor".to_owned()];
    }
    let extra = count(object.disruption.extra_nodes, "extra node");
    let steps = [
        Some(format!(
            "create a successor at the live size and wait for its nodes ({extra} to pay for meanwhile)"
        )),
        Some("apply what depends on the pool, with the old and new nodes together".to_owned()),
        drain.then(|| "cordon and drain the old nodes, honouring disruption budgets".to_owned()),
        Some(match drain {
            true => "delete the old pool once its workloads are Ready again".to_owned(),
            false => "delete the old pool without draining it".to_owned(),
        }),
        (hops > 1).then(|| "do the same once more, to end under the declared name".to_owned()),
    ];
    steps.into_iter().flatten().collect()
}

/// The closing lines. They hold only trueup's own words.
pub(super) fn summary(plan: &Plan, setting: Setting) -> Vec<String> {
    let assurance = || (setting.planning).assurance(plan.settings_left(), plan.settings_unheeded);
    let mut lines = match plan.has_changes() {
        true => totals(plan),
        false if plan.forecast.deleted_unseen.is_empty() => {
            vec![format!("No changes. {}", assurance())]
        }
        false => vec!["No changes to what trueup has an adapter for.".to_owned()],
    };
    let (deleted, kept) = (&plan.forecast.deleted_unseen, &plan.forecast.passed_over);
    if deleted.len() + kept.len() > 0 {
        let blocks = count(deleted.len() + kept.len(), "block");
        let fate = match deleted.len() {
            0 => "Terraform's own plan shows what happens there".to_owned(),
            number => format!("Terraform will delete {number} of them"),
        };
        lines.push(format!("Passed over {blocks} with no adapter; {fate}."));
    }
    lines
}

fn totals(plan: &Plan) -> Vec<String> {
    let outcomes = plan.outcomes();
    let tally = |is: fn(&ObjectPlan) -> bool| outcomes.iter().filter(|it| is(it.row)).count();
    let mut parts = vec![
        format!("{} to create", tally(|o| o.action == Action::Create)),
        format!("{} to update", tally(|o| o.action == Action::Update)),
        format!(
            "{} to replace",
            tally(|o| matches!(o.action, Action::Replace(_)))
        ),
        format!("{} to delete", tally(|o| o.action == Action::Delete)),
    ];
    let rare = [
        (tally(|o| o.import.is_some()), "to import"),
        (tally(|o| o.moved_from.is_some()), "to move"),
        (tally(|o| o.action == Action::Forget), "to forget"),
        (plan.deferred.len(), "deferred"),
        (plan.pending.len(), "pending"),
        (plan.unexplained().count(), "that cannot be met"),
    ];
    let rare = rare.into_iter().filter(|(number, _)| *number > 0);
    parts.extend(rare.map(|(number, what)| format!("{number} {what}")));
    let disruption = match plan.disruption() {
        total if total == Disruption::default() => "none".to_owned(),
        total => format!(
            "{} replaced, {} rolled, {} removed{}",
            count(total.pools_replaced, "pool"),
            count(total.nodes_rolled, "node"),
            count(total.nodes_removed, "node"),
            if total.removes_uncounted {
                ", and more removed that cannot be counted yet"
            } else {
                ""
            },
        ),
    };
    let terraforms = match plan.forecast.objects.len() {
        0 => None,
        number => Some(format!("Of these, trueup leaves {number} to Terraform.")),
    };
    let lines = [
        Some(format!("Plan: {}.", parts.join(", "))),
        terraforms,
        Some(format!("Disruption: {disruption}.")),
    ];
    lines.into_iter().flatten().collect()
}
