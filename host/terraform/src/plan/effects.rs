//! What an update in place does to running nodes.

use trueup_core::decide::{Decision, Situation};
use trueup_core::{Guards, Proposal, overlaps};

use crate::change::{Change, Part, lost_child, unsupported_changes};
use crate::notes::{Notes, Reason, nodes};
use crate::pools::Mediator;
use crate::protocol::Note;
use crate::session::EngineSession;

pub(super) async fn explain(change: &Change, parts: &Result<Vec<Part>, Reason>, notes: &Notes) {
    let (options, mut unchecked) = (&change.run().options, Vec::new());
    unchecked.extend(unsupported_changes(change));
    match disturbances(change, parts, &options.guards(), notes).await {
        Ok(found) if !found.is_empty() => {
            let (summary, detail): (Vec<_>, Vec<_>) = found.into_iter().unzip();
            notes.warn(
                format_args!("this update {}", summary.join(", and ")),
                detail.join("\n"),
            );
        }
        Ok(_) if unchecked.is_empty() && holds_nodes(change) => notes.add(Note::warning(
            "trueup: this update disturbs no running node",
            "",
        )),
        Ok(_) => {}
        Err(why) => unchecked.push(why),
    }
    for why in unchecked {
        match options.limits_updates() && holds_nodes(change) {
            true => notes.fail(
                "cannot tell whether --max-disruption allows this update",
                why.0,
            ),
            false => notes.unchecked(&why),
        }
    }
}

fn holds_nodes(change: &Change) -> bool {
    let adapter = &change.resource.connection.stand_in.adapter;
    super::deletion::holds_nodes(adapter, &change.resource.type_name)
}

/// They are only warnings, since a wrong one must not block anybody.
pub(super) fn pass_on(objections: Vec<String>, notes: &Notes) {
    if !objections.is_empty() {
        notes.warn("its adapter has doubts", objections.join("\n"));
    }
}

/// Each in a few words, and with its cause.
async fn disturbances(
    change: &Change,
    parts: &Result<Vec<Part>, Reason>,
    guards: &Guards,
    notes: &Notes,
) -> Result<Vec<(String, String)>, Reason> {
    let (session, mut found, mut objections) =
        (EngineSession::quiet(change)?, Vec::new(), Vec::new());
    let cloud = Mediator::foreseeing(session.access.cloud_for_planning());
    if let Some(pool) = lost_child(change) {
        guards
            .against_losing_pools()
            .into_iter()
            .for_each(|it| notes.refuse(it));
        found.push((
            format!("deletes {pool}, if that exists"),
            "The provider does so without a drain.".to_owned(),
        ));
    }
    for part in parts.as_ref().map_err(Reason::clone)? {
        // A replacement is not trueup's to make here, so it is proposed in its plainest form.
        let situation = Situation {
            delete_first: true,
            no_drain: true,
            ..change.situation()
        };
        let missing = || Reason(format!("its {} does not exist", part.label()));
        let id = part.id(change, &change.prior, &cloud).await?;
        let facts = part.facts(&id.ok_or_else(missing)?, situation);
        let proposal = session.propose(&cloud, facts).await?;
        let whose = match &part.desired.address.child {
            Some(child) => format!(" of {}", child.name()),
            None => String::new(),
        };
        let cause = format!("It changes {}{whose}.", part.changed.join(", "));
        match &proposal.decision {
            // A provider that plans this as an update deletes the pool and makes it again by itself.
            decision if is_rotated(part, decision) => {
                let objections = guards.against_losing_pools().into_iter();
                objections.for_each(|it| notes.refuse(it));
                let detail = format!("{cause} The provider does so, and trueup drains nothing.");
                found.push((format!("replaces its {}", part.label()), detail));
                continue;
            }
            Decision::Replace(_) => {
                let why =
                    "its adapter knows no way to make this change in place, so it may be lost";
                return Err(Reason(format!("{why}. {cause}")));
            }
            Decision::Update(it) => {
                let warnings = it.diff.warnings.iter().map(|it| it.message.clone());
                objections.extend(warnings.map(|it| part.desired.without_secrets(it)));
            }
            _ => continue,
        }
        proposal
            .objections(guards)
            .into_iter()
            .for_each(|it| notes.refuse(it));
        found.extend(disturbance(&proposal).map(|it| (format!("{it}{whose}"), cause)));
        objections.extend(proposal.remarks.warnings);
    }
    pass_on(objections, notes);
    Ok(found)
}

/// The provider rotates the pool of a single block even for some changes that need no new one.
fn is_rotated(part: &Part, decision: &Decision) -> bool {
    let pools = part.desired.kind.schema.pool.iter();
    let mut rotated = pools.flat_map(|it| it.rotated.iter().chain(&it.rotated_inline));
    part.desired.address.is_single_child()
        && (matches!(decision, Decision::Replace(_))
            || rotated.any(|field| part.changed.iter().any(|path| overlaps(field, path))))
}

fn disturbance(proposal: &Proposal) -> Option<String> {
    let disruption = proposal.disruption();
    let some = |count, unknown: bool| match count {
        0 => unknown.then(|| "nodes".to_owned()),
        _ => Some(nodes(count)),
    };
    let rolls_its_pools = proposal.rolls_nodes() && proposal.facts.kind.schema.pool.is_none();
    let rolled = some(disruption.nodes_rolled, rolls_its_pools).map(|it| format!("rolls {it}"));
    let removed = some(disruption.nodes_removed, disruption.removes_uncounted);
    let both = rolled
        .into_iter()
        .chain(removed.map(|it| format!("removes {it}")));
    Some(Vec::from_iter(both).join(" and ")).filter(|it| !it.is_empty())
}
