//! Deciding about an object that is no longer wanted, and what forbids any delete.

use super::{Decision, Facts, Forgotten, Remarks, Removal, Rigor, Undecided};
use crate::schema::{Guard, ResourceSchema};
use crate::state::Record;
use crate::{Diagnostic, Observed, Value, Write};

pub(super) fn decide(facts: &Facts, remarks: &mut Remarks) -> Result<Decision, Undecided> {
    let (owned, schema) = (&facts.owned, &facts.kind.schema);
    let is_abandoned = owned
        .current
        .as_ref()
        .is_some_and(|it| abandons(schema, it));
    if facts.situation.lifecycle.forget || is_abandoned {
        return Ok(forget(facts, remarks));
    }
    let Some(record) = &owned.current else {
        if owned.only_shrinks() {
            return Ok(forget(facts, remarks));
        }
        if owned.succession.is_some() {
            let message =
                "an earlier run began to replace this pool of Terraform's, and did not finish";
            let help = "apply with its block in the files to finish, or let go of both pools with `trueup state rm`";
            return Err(facts.error("", message).help(help).into());
        }
        return Ok(Decision::Forget(Forgotten::Gone));
    };
    let Some(live) = facts.evidence.object(&record.id, Rigor::Full)? else {
        believe_gone(facts)?;
        for id in owned.others() {
            if facts.evidence.object(id, Rigor::Full)?.is_some() {
                return Ok(Decision::Delete(None));
            }
        }
        return Ok(Decision::Forget(Forgotten::Gone));
    };
    let removal = Removal::of(facts, live);
    vet_deletion(facts, live, removal.with_parent, None, remarks)?;
    Ok(Decision::Delete(Some(removal)))
}

/// Nothing leaves the state unnamed.
fn forget(facts: &Facts, remarks: &mut Remarks) -> Decision {
    let owned = &facts.owned;
    let successor = owned.successor().map(|it| ("successor", &it.id));
    let predecessors = owned.predecessors().iter().map(|id| ("predecessor", id));
    for (role, id) in successor.into_iter().chain(predecessors) {
        remarks.warnings.push(format!(
            "its {role} {id}, from an unfinished replacement, is forgotten too and stays in the cloud"
        ));
    }
    if (owned.succession.iter()).any(|it| it.cordoned || it.paused_autoscaler.is_some()) {
        let warning = "an unfinished drain may have left its nodes cordoned and its autoscaler off";
        remarks.warnings.push(warning.to_owned());
    }
    Decision::Forget(Forgotten::StaysInCloud)
}

/// Whether the object's own deletion policy says to forget it instead of deleting it.
pub fn abandons(schema: &ResourceSchema, record: &Record) -> bool {
    schema.guards.iter().any(|guard| {
        matches!(guard, Guard::Abandon { field, when } if is_set_to(&record.declared, field, when))
    })
}

/// Whether its own fields forbid deleting it, or ask for it to be left.
pub(super) fn is_protected(schema: &ResourceSchema, record: &Record) -> bool {
    guard_against_deletion(schema, &record.declared).is_some()
}

/// The guard by which an object that was declared so is not deleted.
pub fn guard_against_deletion<'s>(
    schema: &'s ResourceSchema,
    declared: &Value,
) -> Option<&'s Guard> {
    schema.guards.iter().find(|guard| match guard {
        Guard::RefuseDelete { field, when } | Guard::Abandon { field, when } => {
            is_set_to(declared, field, when)
        }
        Guard::RefuseReplace { .. } => false,
    })
}

/// Another endpoint of the same vendor says in good faith that it has no such object.
pub(super) fn believe_gone(facts: &Facts) -> Result<(), Diagnostic> {
    let recorded = facts.owned.serving().and_then(|it| it.endpoint.as_ref());
    match recorded.zip(facts.kind.endpoint.as_ref()) {
        Some((then, now)) if then != now => {
            let message = format!("it was not found at {now}, but it was last seen at {then}");
            let help =
                "put the provider's endpoint back, or forget the object with `trueup state rm`";
            Err(facts.error("", message).help(help))
        }
        _ => Ok(()),
    }
}

/// Checks that nothing forbids the delete. `cause` is the field that forces a replacement.
pub(super) fn vet_deletion(
    facts: &Facts,
    live: &Observed,
    with_parent: bool,
    cause: Option<&str>,
    remarks: &mut Remarks,
) -> Result<(), Undecided> {
    let refuse = |what: &str, help: String| {
        let because = cause.map(|path| format!("; the change to {path} forces the replacement"));
        let message = format!("{what}{}", because.unwrap_or_default());
        Err(facts
            .error(cause.unwrap_or_default(), message)
            .help(help)
            .into())
    };
    if facts.situation.lifecycle.prevent_destroy {
        let help = "undo the change, or remove prevent_destroy".to_owned();
        return refuse(
            "the plan would destroy it, and it has prevent_destroy",
            help,
        );
    }
    let declared = facts.last_declared();
    for guard in &facts.kind.schema.guards {
        match guard {
            Guard::RefuseDelete { field, when } if is_set_to(&declared, field, when) => {
                return refuse(
                    &format!(
                        "the plan would destroy it, and it was last applied with {field} = {when}"
                    ),
                    format!("change {field} in the files and apply that first"),
                );
            }
            Guard::Abandon { field, when } if is_set_to(&declared, field, when) && !with_parent => {
                return refuse(
                    &format!(
                        "a replacement would delete it, and it was last applied with {field} = {when}"
                    ),
                    format!(
                        "change {field} and apply that first, or forget the old object with `trueup state rm`"
                    ),
                );
            }
            _ => {}
        }
    }
    if !with_parent {
        let verdict = facts.evidence.verdict(Write::delete(live, &declared))?;
        remarks.warnings.extend(facts.heed(verdict)?);
        let singleton = facts.kind.schema.singleton.as_ref();
        (remarks.warnings).extend(singleton.and_then(|it| it.opens_access.clone()));
    }
    Ok(())
}

fn is_set_to(declared: &Value, field: &str, value: &serde_json::Value) -> bool {
    declared.at(field).is_some_and(|it| it.to_json() == *value)
}
