//! Deciding about an object that is wanted: keep it, update it, or else create or replace it.

use super::replacement::{self, Grounds};
use super::{
    Creator, Decision, Existing, Facts, Need, Remarks, Rigor, Undecided, leaving, leftovers,
};
use crate::desired::creation_value;
use crate::omitted::{gives_omissions_a_meaning, kept_by_rotation};
use crate::schema::ChangeEffect;
use crate::{
    Claim, Desired, Diagnostic, Diagnostics, Diff, FieldChange, Health, Observed, Owner, Value,
    Write, overlaps,
};

pub(super) fn decide(
    facts: &Facts,
    desired: &Desired,
    remarks: &mut Remarks,
) -> Result<Decision, Undecided> {
    let Some(claim) = facts.claim() else {
        return missing(facts, desired, None, remarks);
    };
    let Some(live) = facts.evidence.object(&claim.id, Rigor::Glance)? else {
        return gone(facts, desired, &claim, remarks);
    };
    let is_being_replaced = claim.record.is_some() && !facts.owned.only_shrinks();
    if claim.owner == Owner::Terraform && !is_being_replaced && desired.inline.is_none() {
        desired.refuse_other_workspace(&live.value)?;
    }
    let grounds = Grounds::of(facts, live);
    let mut existing = Existing {
        diff: desired.diff(claim.prior(), &live.value),
        live: live.clone(),
        left_alone: Vec::new(),
        claim,
    };
    if facts.situation.inherits_nothing {
        existing.diff.left.clear();
    }
    if !existing.diff.changes.is_empty() || grounds.is_some() {
        facts.evidence.object(&live.id, Rigor::Full)?;
    }
    if grounds.is_none() && !existing.diff.replaces() {
        refuse_impossible(desired, &existing.diff)?;
    }
    let is_forced = grounds.as_ref().is_some_and(Grounds::force_a_new_object);
    let may_replace = is_forced || (grounds.is_some() && !facts.owned.only_shrinks());
    keep_to_repairs(facts, &mut existing, may_replace, remarks);
    if !is_forced && !existing.diff.changes.is_empty() && !existing.diff.replaces() {
        consult_adapter(facts, desired, &mut existing, remarks)?;
        refuse_replacement_by_omission(facts, desired, &existing.diff)?;
        keep_to_repairs(facts, &mut existing, may_replace, remarks);
    }
    if grounds.is_some() || existing.diff.replaces() {
        let replaces = |it: &Observed| desired.diff(existing.claim.prior(), &it.value).replaces();
        facts.evidence.confirmed(&live.id, replaces)?;
        if !starts_afresh(facts, live) {
            let kept = kept_by_rotation(desired, &live.value, &existing.diff);
            existing.diff.left.extend(kept);
        }
        if !is_forced && existing.diff.replaces() {
            refuse_blind_replacement(facts, &existing.diff)?;
            leftovers::take_back(facts, desired)?;
        }
        replacement::keep_in_place(facts, desired, &mut existing, remarks);
        replacement::warn_of_released(&mut existing.diff, remarks);
        let heir = desired.inheriting(&existing.diff.left);
        return replacement::decide(facts, &heir, existing, grounds, remarks);
    }
    remarks.warnings.extend(desired.defaults_not_followed(live));
    if !existing.diff.changes.is_empty() {
        return Ok(Decision::Update(existing));
    }
    remarks.unmet.extend(ailment(facts, live));
    Ok(Decision::Keep(existing))
}

/// Whether a new pool owes nothing to this one, whichever fields call for it.
fn starts_afresh(facts: &Facts, live: &Observed) -> bool {
    facts.situation.inherits_nothing
        || facts.situation.parents_fate(live).goes()
        || (facts.owned.succession.as_ref()).is_some_and(|it| it.renewed && !it.rotates)
}

/// Why an object whose fields match does not count as matching.
fn ailment(facts: &Facts, live: &Observed) -> Option<String> {
    let address = &facts.address;
    match &live.health {
        Health::Failed(why) => Some(format!(
            "{address} is not healthy ({why}); repair it, delete it, or make it again with -replace"
        )),
        Health::Settling(status) if live.health.is_deleting() => Some(format!(
            "{address} is being deleted ({status}); once it is gone, an apply makes it again"
        )),
        Health::Ready | Health::Settling(_) => None,
    }
}

fn gone(
    facts: &Facts,
    desired: &Desired,
    claim: &Claim,
    remarks: &mut Remarks,
) -> Result<Decision, Undecided> {
    leaving::believe_gone(facts)?;
    if facts.owned.succession.is_some() {
        // An earlier run may have deleted the old pool without recording its successor in its place.
        let mut owned = facts.owned.clone();
        match facts.owned.successor() {
            Some(it) if facts.evidence.object(&it.id, Rigor::Glance)?.is_some() => owned.promote(),
            Some(_) | None => owned.succession = None,
        }
        return Err(Need::Reassign(owned.into()).into());
    }
    leftovers::take_back(facts, desired)?;
    missing(facts, desired, Some(claim), remarks)
}

/// `claim` is the object that the address stood for, which is gone.
fn missing(
    facts: &Facts,
    desired: &Desired,
    claim: Option<&Claim>,
    remarks: &mut Remarks,
) -> Result<Decision, Undecided> {
    if let Some(given) = claim.and_then(|claim| claim.import.as_ref()) {
        let message = format!("there is nothing to import: {given} does not exist");
        return Err(facts.error("", message).into());
    }
    let is_terraforms = match claim {
        _ if facts.situation.creator == Creator::Parent => false,
        Some(claim) => claim.owner == Owner::Terraform,
        None => facts.situation.creator == Creator::Terraform,
    };
    if is_terraforms {
        let address = &facts.address;
        (remarks.unmet).push(format!(
            "{address} does not exist, and creating it stays Terraform's"
        ));
        return Ok(Decision::LeaveToTerraform);
    }
    let inheritance = facts.situation.inheritance.as_ref();
    let inherited = inheritance.map_or_else(Vec::new, |it| it.still_omitted(desired));
    vet_creation(facts, &desired.inheriting(&inherited), remarks)?;
    Ok(Decision::Create {
        again: claim.is_some(),
        inherited,
    })
}

/// Puts the new object to the adapter, unless no call of its own creates it. The child of a single
/// block is checked even so, since the mark in its value tells the adapter how it is made.
pub(super) fn vet_creation(
    facts: &Facts,
    desired: &Desired,
    remarks: &mut Remarks,
) -> Result<(), Undecided> {
    let is_checked = facts.situation.creator != Creator::Parent || facts.address.is_single_child();
    if facts.kind.schema.singleton.is_none() && is_checked {
        let write = Write::create(creation_value(desired, |_| Value::Unknown));
        remarks
            .warnings
            .extend(facts.heed(facts.evidence.verdict(write)?)?);
    }
    Ok(())
}

fn refuse_impossible(desired: &Desired, diff: &Diff) -> Result<(), Diagnostics> {
    if diff.refusals.is_empty() {
        return Ok(());
    }
    let refusals = diff.refusals.iter().map(|refusal| {
        let problem = desired.error(
            refusal.path.as_deref().unwrap_or_default(),
            &refusal.message,
        );
        problem.help("put the value back, or ask for a new object with -replace")
    });
    Err(Diagnostics(refusals.collect()))
}

/// The adapter may know that a change which the schema allows in place needs a new object.
fn consult_adapter(
    facts: &Facts,
    desired: &Desired,
    existing: &mut Existing,
    remarks: &mut Remarks,
) -> Result<(), Undecided> {
    let write = Write::update(desired, &existing.live, &existing.diff);
    let verdict = facts.evidence.verdict(write)?;
    remarks.warnings.extend(facts.heed(verdict)?);
    for change in &mut existing.diff.changes {
        if verdict
            .replace
            .iter()
            .any(|path| overlaps(path, &change.path))
        {
            change.effect = ChangeEffect::Replaces;
        }
    }
    Ok(())
}

/// The diff leaves an omission that the schema knows to need a new object. This catches those that
/// only the adapter's check knows of.
fn refuse_replacement_by_omission(
    facts: &Facts,
    desired: &Desired,
    diff: &Diff,
) -> Result<(), Diagnostic> {
    let schema = &facts.kind.schema;
    let replacing = diff
        .changes
        .iter()
        .filter(|it| it.effect == ChangeEffect::Replaces);
    let mut paths = replacing.map(|change| &change.path).peekable();
    let first = paths.peek().copied();
    match first {
        Some(path)
            if schema.pool.is_none()
                && gives_omissions_a_meaning(&schema.fields)
                && paths.all(|path| desired.value.at(path).is_none()) =>
        {
            let message =
                format!("the files leave out {path}, and taking it away would replace it");
            let help = format!("declare {path}, or ask for a new object with -replace");
            Err(facts.error(path, message).help(help))
        }
        _ => Ok(()),
    }
}

fn is_unknown(change: &FieldChange) -> bool {
    change.after.as_ref().is_some_and(|after| !after.is_known())
}

/// Takes out of the diff what only Terraform may do, or what cannot be known here.
fn keep_to_repairs(
    facts: &Facts,
    existing: &mut Existing,
    may_replace: bool,
    remarks: &mut Remarks,
) {
    if existing.claim.owner != Owner::Terraform {
        return;
    }
    existing.diff.changes.retain(|change| {
        let why = if is_unknown(change) && !facts.situation.upstream.changes {
            "cannot be checked: its value is not in Terraform's state (--ignore exempts it)"
        } else if change.effect == ChangeEffect::Replaces && !may_replace {
            "differs and needs a replacement, which stays Terraform's"
        } else {
            return true;
        };
        (remarks.unmet).push(format!("{}: {} {why}", facts.address, change.path));
        existing.left_alone.push(change.path.clone());
        false
    });
}

/// A value that Terraform's state lacks never becomes known, so it is no reason to replace.
fn refuse_blind_replacement(facts: &Facts, diff: &Diff) -> Result<(), Diagnostic> {
    let situation = &facts.situation;
    if !situation.beside_terraform || situation.upstream.changes || situation.upstream.failed {
        return Ok(());
    }
    let mut replacing = diff
        .changes
        .iter()
        .filter(|it| it.effect == ChangeEffect::Replaces);
    replacing
        .find(|change| is_unknown(change))
        .map_or(Ok(()), |FieldChange { path, .. }| {
            let message =
                format!("{path} is unknown, and a change to it would replace this object");
            Err(facts.error(path, message).help(
                "if it comes from a resource of Terraform's, apply that and give the new state; \
             otherwise use --ignore or -replace",
            ))
        })
}
