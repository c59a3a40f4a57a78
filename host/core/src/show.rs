//! The rows of a plan, rendered from a proposal. Nothing is ever decided from them.

use std::sync::Arc;

use crate::decide::{Creator, Decision, Existing, Forgotten, Removal, Way};
use crate::desired::creation_value;
use crate::omitted::Left;
use crate::plan::{Action, FieldDiff, ObjectPlan, PlannedCall, Shown};
use crate::proposal::{Deletion, Hold, Proposal};
use crate::{
    Call, Claim, Desired, FieldChange, Health, Observed, Value, declared, exposed, holds, pool,
    secrecy,
};

/// The object's own row, unless it is Terraform's to make, and then one for each leftover.
pub fn rows(proposal: &Proposal) -> Vec<ObjectPlan> {
    let leftovers = proposal.due_deletions().filter(|it| it.is_leftover);
    let own = (!matches!(proposal.decision, Decision::LeaveToTerraform)).then(|| own_row(proposal));
    own.into_iter()
        .chain(leftovers.map(|it| leftover_row(proposal, it)))
        .collect()
}

/// What has to wait for a later apply, a sentence each.
pub fn pending(proposal: &Proposal) -> impl Iterator<Item = String> {
    proposal.deletions.iter().filter_map(|deletion| {
        let (address, id) = (&proposal.facts.address, &deletion.removal.live.id);
        let when = match deletion.hold.as_ref()? {
            Hold::Unhealthy => "once it is healthy".to_owned(),
            Hold::Resident(resident) => format!("once {resident} has moved out"),
        };
        Some(format!(
            "{address}: {when}, apply deletes its predecessor {id}"
        ))
    })
}

fn blank_row(proposal: &Proposal, action: Action) -> ObjectPlan {
    let facts = &proposal.facts;
    ObjectPlan::new(
        &facts.address,
        &facts.kind.name,
        &facts.kind.provider,
        action,
    )
}

fn own_row(proposal: &Proposal) -> ObjectPlan {
    let (facts, decision) = (&proposal.facts, &proposal.decision);
    let mut row = blank_row(proposal, proposal.action());
    row.id = facts
        .owned
        .current
        .as_ref()
        .map(|it| it.id.clone())
        .filter(|_| facts.desired.is_none());
    row.reason = reason(proposal);
    row.disruption = proposal.disruption();
    let own = proposal.due_deletions().filter(|it| !it.is_leftover);
    own.for_each(|deletion| show_taken_along(&mut row, deletion));
    match (&facts.desired, decision.existing()) {
        (Some(desired), Some(existing)) => show_existing(&mut row, proposal, desired, existing),
        (Some(desired), None) => {
            show_new(&mut row, proposal, &decision.to_create(desired));
            show_left(&mut row, proposal, desired, decision.left_by_predecessor());
        }
        (None, _) => decision
            .live()
            .into_iter()
            .for_each(|it| show_leaving(&mut row, proposal, it)),
    }
    if let (Some(desired), Decision::Create { .. } | Decision::Replace(_)) =
        (&facts.desired, decision)
    {
        let desired = &decision.to_create(desired);
        let value = creation_value(desired, |_| Value::Unknown);
        row.place = Some(facts.kind.place(&value));
        let upcoming = exposed::upcoming(&facts.kind.schema.fields, &value);
        row.after = Some(Shown(secrecy::masked(
            &Arc::new(upcoming),
            &desired.sensitive,
        )));
    }
    if proposal.action() != Action::NoOp {
        row.calls = calls(proposal, &row);
    }
    row.notes.extend(decision.removal().and_then(drain_note));
    row.notes.extend(proposal.remarks.notes.iter().cloned());
    row.warnings
        .extend(proposal.remarks.warnings.iter().cloned());
    row
}

fn drain_note(removal: &Removal) -> Option<String> {
    let note = "it is drained before it is deleted, if its cluster has other nodes";
    removal.drains.then(|| note.to_owned())
}

fn reason(proposal: &Proposal) -> Option<String> {
    let facts = &proposal.facts;
    Some(match &proposal.decision {
        Decision::Create { .. } if facts.situation.creator == Creator::Parent => {
            format!("with {}", facts.address.instance)
        }
        Decision::Create { .. } if facts.situation.inheritance.is_some() => {
            "an earlier run began to replace it".to_owned()
        }
        Decision::Create { again: true, .. } => "it was deleted outside trueup".to_owned(),
        Decision::Replace(replacement) => replacement.reason.clone()?,
        Decision::Delete(Some(removal)) if removal.with_parent => {
            "it goes with the object that it lives in".to_owned()
        }
        Decision::Delete(None) | Decision::Forget(Forgotten::Gone) => {
            "it is already gone".to_owned()
        }
        Decision::Forget(Forgotten::StaysInCloud) => "it stays in the cloud".to_owned(),
        Decision::Forget(Forgotten::TakenOver(heir)) => format!("{heir} takes it over"),
        _ => return None,
    })
}

fn show_live(row: &mut ObjectPlan, proposal: &Proposal, live: &Observed, sensitive: Vec<String>) {
    let schema = &proposal.facts.kind.schema;
    row.id = Some(live.id.clone());
    row.health = Some(live.health.clone()).filter(|health| *health != Health::Ready);
    row.before = Some(Shown(secrecy::masked_reading(
        schema,
        &live.value,
        &sensitive,
    )));
    row.sensitive = sensitive;
}

fn show_leaving(row: &mut ObjectPlan, proposal: &Proposal, live: &Observed) {
    let (facts, fields) = (&proposal.facts, &proposal.facts.kind.schema.fields);
    let mut sensitive = secrecy::sensitive_paths(fields, &live.value);
    sensitive.extend(secrecy::sensitive_paths(fields, &facts.last_declared()));
    sensitive.extend(
        facts
            .owned
            .serving()
            .into_iter()
            .flat_map(|it| it.secrets_left.clone()),
    );
    sensitive.extend(facts.desired.iter().flat_map(|it| it.sensitive.clone()));
    show_live(row, proposal, live, sensitive);
}

fn show_existing(
    row: &mut ObjectPlan,
    proposal: &Proposal,
    desired: &Desired,
    existing: &Existing,
) {
    let Existing {
        claim, live, diff, ..
    } = existing;
    show_live(
        row,
        proposal,
        live,
        desired.sensitive_with(claim.prior(), &live.value),
    );
    row.after.clone_from(&row.before);
    row.import = (claim.import.clone()).filter(|_| claim.owner == crate::Owner::Trueup);
    row.notes = diff
        .notes
        .iter()
        .map(|it| desired.without_secrets(it.message.clone()))
        .collect();
    row.warnings = diff.warnings.iter().map(|it| it.message.clone()).collect();
    show_left(row, proposal, desired, &diff.left);
    let local = proposal.local_changes();
    let changes = diff.changes.iter().chain(&local);
    row.changes = changes
        .map(|it| change_to(desired, claim, &row.sensitive, it))
        .collect();
    if proposal.action() != Action::Update {
        return;
    }
    let schema = &desired.kind.schema;
    let mut after = diff.applied_to(&schema.fields, &live.value);
    row.unknown_outputs = proposal.unknown_paths();
    (row.unknown_outputs.iter()).for_each(|path| after.put(path, Some(Value::Unknown)));
    (row.unknown_outputs).retain(|path| !schema.fields.at(path).is_some_and(|it| it.volatile));
    row.after = Some(Shown(secrecy::masked_reading(
        schema,
        &Arc::new(after),
        &row.sensitive,
    )));
}

fn show_left(row: &mut ObjectPlan, proposal: &Proposal, desired: &Desired, left: &[Left]) {
    let is_replaced = matches!(proposal.decision, Decision::Replace(_));
    let (kept, left): (Vec<_>, Vec<_>) = left.iter().partition(|it| it.is_kept_anyway());
    if !kept.is_empty() {
        let paths = Vec::from_iter(kept.iter().map(|it| it.change.path.as_str())).join(", ");
        (row.notes).push(format!(
            "the new pool keeps what the files omit or ignore: {paths}"
        ));
    }
    for left in left {
        let path = &left.change.path;
        if is_replaced && left.awaits_replacement {
            let warning =
                format!("its successor goes without the cloud's {path}, which the files leave out");
            row.warnings.push(warning);
        } else {
            let is_sensitive = secrecy::reveals(&row.sensitive, path);
            row.warnings
                .push(left.warning(&desired.kind.schema.fields, is_sensitive));
            row.settings_left += 1;
        }
    }
}

fn show_new(row: &mut ObjectPlan, proposal: &Proposal, desired: &Desired) {
    row.sensitive.clone_from(&desired.sensitive);
    if proposal.facts.situation.creator == Creator::Parent {
        return;
    }
    let value = creation_value(desired, |_| Value::Unknown);
    let overwritten = proposal.overwrites.iter().flat_map(|it| &it.1.changes);
    for leaf in declared::leaves(&desired.kind.schema.fields, &value) {
        let known = overwritten.clone().find(|change| change.path == leaf.path);
        let created = known.cloned().unwrap_or_else(|| FieldChange {
            path: leaf.path,
            before: None,
            after: Some(leaf.value.clone()),
            effect: leaf.effect,
            implied: false,
        });
        row.changes
            .push(change(desired, &value, &desired.sensitive, &created));
    }
    if let Some((live, _)) = proposal.overwrites.as_deref() {
        show_live(
            row,
            proposal,
            live,
            desired.sensitive_with(None, &live.value),
        );
    }
}

fn leftover_row(proposal: &Proposal, deletion: &Deletion) -> ObjectPlan {
    let (mut row, live) = (blank_row(proposal, Action::Delete), &deletion.removal.live);
    show_leaving(&mut row, proposal, live);
    row.leftover = true;
    row.notes.extend(drain_note(&deletion.removal));
    row.reason = Some(format!("an unfinished replacement left {}", live.id));
    row.calls = Some(deletion.calls.iter().map(|it| call(it, false)).collect());
    if let Some(pool) = &proposal.facts.kind.schema.pool {
        row.disruption.nodes_removed = pool::node_total(pool, &live.value);
    }
    show_taken_along(&mut row, deletion);
    row
}

fn show_taken_along(row: &mut ObjectPlan, deletion: &Deletion) {
    for (id, nodes) in &deletion.takes_along {
        row.takes_along.push(id.clone());
        row.disruption.nodes_removed += nodes;
    }
}

fn calls(proposal: &Proposal, row: &ObjectPlan) -> Option<Vec<PlannedCall>> {
    let fields = &proposal.facts.kind.schema.fields;
    // An update carries a write-only field only when it changes it.
    let may_be_sent = |path: &String| {
        proposal.action() != Action::Update || !fields.at(path).is_some_and(|it| it.write_only)
    };
    let holds_secrets = proposal
        .facts
        .desired
        .iter()
        .flat_map(|it| &it.sensitive)
        .any(may_be_sent)
        || row.changes.iter().any(|change| change.sensitive);
    let own = proposal.due_deletions().filter(|it| !it.is_leftover);
    let (deletes, others) = (
        own.flat_map(|it| &it.calls),
        proposal.calls.as_ref()?.iter(),
    );
    let ordered: Vec<_> = match &proposal.decision {
        Decision::Replace(it) if matches!(it.way, Way::CreateFirst(_)) => {
            others.chain(deletes).collect()
        }
        _ => deletes.chain(others).collect(),
    };
    Some(
        ordered
            .into_iter()
            .map(|it| call(it, holds_secrets))
            .collect(),
    )
}

/// Any call may carry over a sensitive field, in any encoding, so then no body is shown.
pub(crate) fn call(call: &Call, holds_secrets: bool) -> PlannedCall {
    let request = &call.request;
    PlannedCall {
        service: request.service.clone(),
        method: request.method,
        path: request.path.clone(),
        query: request.query.clone(),
        body: request.body.clone().filter(|_| !holds_secrets),
        body_withheld: holds_secrets && request.body.is_some(),
        delivers: call.delivers.clone(),
        effect: call.effect,
    }
}

/// A change to an object that exists, which Terraform may know too.
pub(crate) fn change_to(
    desired: &Desired,
    claim: &Claim,
    sensitive: &[String],
    to: &FieldChange,
) -> FieldDiff {
    let mut shown = change(desired, &desired.value, sensitive, to);
    if let Some(recorded) = &claim.terraform
        && let Some(field) = desired.kind.schema.fields.at(&to.path)
        && let Some(wanted) = desired.value.at(&to.path)
    {
        shown.differs_from_terraform =
            wanted.is_known() && !holds(field, wanted, recorded.at(&to.path));
    }
    shown
}

/// `declared` is the value that the change came from.
pub fn change(
    desired: &Desired,
    declared: &Value,
    sensitive: &[String],
    change: &FieldChange,
) -> FieldDiff {
    let path = &change.path;
    let is_sensitive = secrecy::reveals(sensitive, path);
    let show = |value: &Value| match is_sensitive && *value != Value::Unknown {
        true => Shown::from(Value::from(secrecy::MASK)),
        false => Shown::from(value.clone()),
    };
    let absent = desired
        .kind
        .schema
        .fields
        .at(path)
        .and_then(|it| it.absent.as_ref());
    let known = declared
        .at(path)
        .filter(|it| it.is_known() && !change.implied);
    FieldDiff {
        path: path.clone(),
        before: change.before.as_ref().map(show),
        default: absent.and_then(Value::from_json).map(Shown::from),
        after: change.after.as_ref().map(show),
        effect: change.effect,
        sensitive: is_sensitive,
        digest: known.map(|it| secrecy::digest(&format!("{} {path}", desired.address), it)),
        differs_from_terraform: false,
    }
}
