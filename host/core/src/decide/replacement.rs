//! Deciding on a replacement: why, whether it is allowed, and in what order.

use super::declared::vet_creation;
use super::{
    Decision, Demand, Existing, Facts, Fate, Need, Remarks, Removal, Replacement, Undecided, Way,
    leaving,
};
use crate::desired::Elsewhere;
use crate::diff::RELEASED;
use crate::plan::Strategy;
use crate::schema::{ChangeEffect, Guard, Pool};
use crate::{
    Desired, Diagnostic, Diff, FieldChange, Handover, Observed, Owner, Value, handover, overlaps,
};

/// A reason to replace an object that its own fields do not give.
pub(super) enum Grounds {
    Parent(Strategy),
    /// An earlier run began. `asked` if a successor is still owed whatever the fields say.
    Begun {
        asked: bool,
        renewed: bool,
    },
    Demand(Demand),
}

impl Grounds {
    pub(super) fn of(facts: &Facts, live: &Observed) -> Option<Self> {
        let demand = &facts.situation.demand;
        match (facts.situation.parents_fate(live), &facts.owned.succession) {
            (Fate::Replaced(strategy), _) => Some(Self::Parent(*strategy)),
            // After a kill, `-replace` or a trigger asks for the same replacement, not for another.
            (_, Some(begun)) => Some(Self::Begun {
                asked: !begun.renewed && (begun.asked || demand.is_some()),
                renewed: begun.renewed,
            }),
            _ => demand.clone().map(Self::Demand),
        }
    }

    pub(super) fn force_a_new_object(&self) -> bool {
        !matches!(self, Self::Begun { asked: false, .. })
    }

    fn reason(&self) -> String {
        match self {
            Self::Parent(_) => "the object that it lives in is replaced".to_owned(),
            Self::Begun { renewed: false, .. } => "an earlier run began to replace it".to_owned(),
            Self::Begun { renewed: true, .. } => {
                "an earlier run began to replace it, and the old pool is gone".to_owned()
            }
            Self::Demand(Demand::Flag) => "-replace asks for it".to_owned(),
            Self::Demand(Demand::Trigger(target)) => format!("replace_triggered_by names {target}"),
        }
    }
}

fn replacing(diff: &Diff) -> impl Iterator<Item = &FieldChange> {
    diff.changes
        .iter()
        .filter(|it| it.effect == ChangeEffect::Replaces)
}

/// A successor in the same parent is made where that is, whatever the provider's default has become.
/// Otherwise it would land in a namesake of the parent.
pub(super) fn keep_in_place(
    facts: &Facts,
    desired: &Desired,
    old: &mut Existing,
    remarks: &mut Remarks,
) {
    let naming = facts.kind.schema.naming.as_ref();
    let may_move_it = |change: &FieldChange| {
        facts.kind.is_identity(&change.path) && naming.is_none_or(|it| it.field != change.path)
    };
    let stays = old.live.parent.is_some()
        && !facts.situation.parents_fate(&old.live).goes()
        && !replacing(&old.diff).any(may_move_it);
    let elsewhere = desired.elsewhere(&old.live.value);
    if stays && !facts.situation.inherits_nothing {
        old.diff.left.extend(elsewhere.map(Elsewhere::inherited));
    } else if old.live.parent.is_none() {
        remarks.warnings.extend(elsewhere.map(Elsewhere::warning));
    }
}

/// A value whose line was deleted stays in the old object only, unless the new one inherits it.
pub(super) fn warn_of_released(diff: &mut Diff, remarks: &mut Remarks) {
    let left = &diff.left;
    diff.notes.retain(|note| {
        let Some(path) = note
            .path
            .as_ref()
            .filter(|_| note.message.ends_with(RELEASED))
        else {
            return true;
        };
        let is_inherited =
            (left.iter()).any(|it| !it.awaits_replacement && overlaps(&it.change.path, path));
        if !is_inherited {
            remarks.warnings.push(format!(
                "{path} is not in the files any more, so the new object gets the vendor's default"
            ));
        }
        is_inherited
    });
}

pub(super) fn decide(
    facts: &Facts,
    desired: &Desired,
    old: Existing,
    grounds: Option<Grounds>,
    remarks: &mut Remarks,
) -> Result<Decision, Undecided> {
    let cause = replacing(&old.diff)
        .next()
        .map(|change| change.path.as_str());
    let is_forced = grounds.as_ref().is_some_and(Grounds::force_a_new_object);
    if grounds.is_none() {
        require_consent(facts, desired, &old, cause.unwrap_or_default())?;
    }
    let order = match grounds {
        Some(Grounds::Parent(strategy)) => Some(strategy),
        _ if !is_forced && cause.is_none() => None,
        _ => order(facts, desired, &old, remarks)?,
    };
    let is_separate_pool = facts.kind.schema.pool.is_some() && desired.inline.is_none();
    if old.claim.owner == Owner::Terraform && (order.is_some() || !is_separate_pool) {
        let problem = facts.error(cause.unwrap_or_default(), "replacing it stays Terraform's");
        let help = "beside Terraform, trueup replaces only separate node pools, and only by way of a successor";
        return Err(problem.help(help).into());
    }
    if order.is_some() && facts.owned.successor().is_some() {
        let mut owned = facts.owned.clone();
        owned.depose_successor();
        return Err(Need::Reassign(owned.into()).into());
    }

    let removal = Removal::of(facts, &old.live);
    let with_parent = removal.with_parent;
    let way = match order {
        Some(Strategy::CreateFirst) => Way::CreateFirst(removal),
        Some(_) => Way::DeleteFirst(removal),
        None => Way::Handover(Box::new(handover(facts, desired, &old, is_forced)?)),
    };
    if !matches!(way.strategy(), Strategy::Successor { hops: 0, .. }) {
        leaving::vet_deletion(facts, &old.live, with_parent, cause, remarks)?;
        vet_creation(facts, desired, remarks)?;
        if let Way::Handover(it) = &way {
            let excess = crate::pool::successor_excess(&it.pool, &old.live.value, &desired.value);
            remarks.warnings.extend(excess);
        }
    }
    let reason = grounds.as_ref().map(Grounds::reason);
    Ok(Decision::Replace(Box::new(Replacement {
        old,
        way,
        reason,
    })))
}

/// Some replacements need the user's word, and not just a changed field.
fn require_consent(
    facts: &Facts,
    desired: &Desired,
    old: &Existing,
    cause: &str,
) -> Result<(), Diagnostic> {
    if old.claim.import.is_some() {
        let message =
            format!("importing it would replace it, because {cause} differs from the files");
        let help = "make the files match the cloud, or ask for the replacement with -replace";
        return Err(facts.error(cause, message).help(help));
    }
    for guard in &facts.kind.schema.guards {
        if let Guard::RefuseReplace { field, when } = guard
            && desired.value.at(field).map_or(false.into(), Value::to_json) == *when
        {
            let message =
                format!("changing {cause} would replace it, which {field} = {when} forbids");
            let help = format!("change {field} to consent, or use -replace");
            return Err(facts.error(cause, message).help(help));
        }
    }
    Ok(())
}

/// Which of the two objects comes first. `None` if the old one hands over to a successor.
fn order(
    facts: &Facts,
    desired: &Desired,
    old: &Existing,
    remarks: &mut Remarks,
) -> Result<Option<Strategy>, Diagnostic> {
    let (schema, situation) = (&facts.kind.schema, &facts.situation);
    if let Some(plain @ (Strategy::DeleteFirst | Strategy::CreateFirst)) = situation.approved_order
    {
        return Ok(Some(plain));
    }
    if *situation.parents_fate(&old.live) == Fate::Superseded {
        return Ok(Some(Strategy::CreateFirst));
    }
    let Some(pool) = &schema.pool else {
        let creates_first = situation.lifecycle.create_before_destroy && !facts.is_part_of_parent();
        return Ok(Some(match creates_first {
            true => Strategy::CreateFirst,
            false => Strategy::DeleteFirst,
        }));
    };
    // A cluster cannot be without the pool of its single block, even for a moment.
    let may_go_first = !facts.address.is_single_child();
    if situation.delete_first && may_go_first {
        return Ok(Some(Strategy::DeleteFirst));
    }
    if let Some(ground) = &situation.upstream.deleted_first
        && may_go_first
        && replacing(&old.diff).any(|change| change.after == Some(Value::Unknown))
    {
        (remarks.warnings).push(format!(
            "it is deleted before its successor exists, because {ground} is"
        ));
        return Ok(Some(Strategy::DeleteFirst));
    }
    if let Some(path) = held_by_both(pool, &desired.value, &old.live.value) {
        return Err(needs_outage(
            facts,
            &format!("two pools cannot hold the same {path}"),
        ));
    }
    let Some(naming) = &schema.naming else {
        return Err(needs_outage(facts, NO_NAMING));
    };
    let changes_cluster = |change: &FieldChange| {
        let is_another = |after: &Value| after.is_known() || situation.upstream.new_parent;
        change.path != naming.field
            && facts.kind.is_identity(&change.path)
            && change.after.as_ref().is_some_and(is_another)
    };
    if old.claim.owner == Owner::Trueup && replacing(&old.diff).any(changes_cluster) {
        let warning = "its successor is in another cluster, so its pods cannot follow it";
        remarks.warnings.push(warning.to_owned());
        return Ok(Some(Strategy::CreateFirst));
    }
    Ok(None)
}

const NO_NAMING: &str = "its adapter does not say how to name a successor";

fn needs_outage(facts: &Facts, why: &str) -> Diagnostic {
    let message = format!("it cannot be replaced without an outage: {why}");
    let help = match facts.address.is_single_child() {
        true => "its cluster cannot be without it; undo the change, or -replace the cluster",
        false => "accept the outage with --replace-strategy delete-first",
    };
    facts.error("", message).help(help)
}

/// A field in which the successor would hold something that the old pool holds.
pub fn held_by_both<'p>(pool: &'p Pool, desired: &Value, live: &Value) -> Option<&'p String> {
    pool.exclusive.iter().find(|path| {
        let [wanted, held] = [desired, live].map(|it| it.at(path).and_then(Value::as_list));
        let held = held.unwrap_or_default();
        wanted.is_some_and(|wanted| wanted.iter().any(|entry| held.contains(entry)))
    })
}

fn handover(
    facts: &Facts,
    desired: &Desired,
    old: &Existing,
    is_forced: bool,
) -> Result<Handover, Undecided> {
    let mut successor = None;
    if let Some(record) = facts.owned.successor() {
        // Whether it is kept or discarded hangs on this reading.
        let fits = |live: &Observed| handover::fits(desired, record, live);
        let Some(live) = facts.evidence.confirmed(&record.id, fits)? else {
            let mut owned = facts.owned.clone();
            owned.release(&record.id);
            return Err(Need::Reassign(owned.into()).into());
        };
        successor = Some((record.clone(), live.clone()));
    }
    let is_owed = is_forced || old.diff.replaces();
    Handover::new(facts, desired, old, successor, is_owed)
        .ok_or_else(|| needs_outage(facts, NO_NAMING).into())
}
