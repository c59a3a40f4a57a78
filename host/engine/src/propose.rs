//! From the facts about an object to its part of a plan. It only reads.

use trueup_core::decide::{Creator, Decision, Facts, Rigor, Way};
use trueup_core::desired::{creation_value, new_record};
use trueup_core::handover::Foreseen;
use trueup_core::proposal::Namesake;
use trueup_core::{
    Call, Depth, Desired, Diagnostic, Diagnostics, Handover, Proposal, Value, Write,
};

use crate::gather::gather;
use crate::preflight::preflight;
use crate::writes::calls_for;
use crate::{AdapterError, World};

/// Stand in, in the calls that a plan shows, for what only apply will know.
const NAME_TO_COME: &str = "{name}";
const ID_TO_COME: &str = "{id}";

pub async fn propose(world: World<'_>, mut facts: Facts) -> Result<Proposal, Diagnostics> {
    let read = async |facts: &Facts, id: &str, rigor| {
        let (kind, full) = (&*facts.kind, || facts.depth().full(&facts.kind.schema));
        let object = match rigor {
            Rigor::Glance => world.cloud.read(kind, id, &facts.depth()).await,
            Rigor::Full => world.cloud.read(kind, id, &full()).await,
            Rigor::Confirmed => world.cloud.reread(kind, id, &full()).await,
        };
        Ok((object.map_err(failure(facts))?, rigor))
    };
    let decided = gather(world, &mut facts, read).await?;
    let mut proposal = Proposal::new(facts, decided);
    if proposal.writes() {
        // Boxed, or a fleet would hold this large future for every object that has nothing to do.
        Box::pin(add_calls(world, &mut proposal)).await?;
    }
    Ok(proposal)
}

fn failure(facts: &Facts) -> impl Fn(AdapterError) -> Diagnostic {
    |error| facts.error(error.path(), &error)
}

async fn add_calls(world: World<'_>, proposal: &mut Proposal) -> Result<(), Diagnostics> {
    let facts = &proposal.facts;
    for deletion in proposal
        .deletions
        .iter_mut()
        .filter(|it| !it.removal.with_parent)
    {
        let write = Write::delete(&deletion.removal.live, &facts.last_declared());
        deletion.calls = calls_for(world, facts, &write).await?.value;
    }
    let Some(desired) = &facts.desired else {
        return Ok(());
    };
    let desired = proposal.decision.to_create(desired);
    match proposal.decision.clone() {
        Decision::Update(it) if desired.value.is_known() => {
            set_calls(world, proposal, Write::update(&desired, &it.live, &it.diff)).await?;
        }
        Decision::Update(_) => proposal.calls = None,
        Decision::Create { .. } => add_creation(world, proposal, &desired).await?,
        Decision::Replace(replacement) => {
            let handover = match replacement.way {
                Way::Handover(handover) => Some(*handover),
                Way::DeleteFirst(_) | Way::CreateFirst(_) => None,
            };
            if handover.as_ref().is_none_or(|it| it.hops() > 0) {
                add_creation(world, proposal, &desired).await?;
                keep_own_name(proposal, &replacement.old.live)?;
            }
            if let Some(handover) = handover {
                let warnings = preflight(world, &proposal.facts, &handover).await?;
                proposal.remarks.warnings.extend(warnings);
                proposal.first_call = None;
                proposal.calls = unrolled(world, &proposal.facts, handover).await?;
            }
        }
        _ => {}
    }
    Ok(())
}

async fn set_calls(
    world: World<'_>,
    proposal: &mut Proposal,
    write: Write,
) -> Result<(), Diagnostics> {
    let calls = calls_for(world, &proposal.facts, &write).await?.value;
    proposal.first_call = calls.first().map(|call| Box::new((write, call.clone())));
    proposal.calls = Some(calls);
    Ok(())
}

async fn add_creation(
    world: World<'_>,
    proposal: &mut Proposal,
    desired: &Desired,
) -> Result<(), Diagnostics> {
    proposal.calls = None;
    if proposal.facts.situation.creator == Creator::Parent {
        return Ok(());
    }
    let mut found = namesakes(world, &proposal.facts, desired).await?;
    // A leftover pool that has the name can go first, since its drain protects its pods.
    let is_pool = desired.kind.schema.pool.is_some() && desired.kind.schema.unique;
    for leftover in proposal
        .deletions
        .iter_mut()
        .filter(|it| it.is_leftover && is_pool)
    {
        let namesakes = found.extract_if(.., |it| it.id == leftover.removal.live.id);
        leftover.is_in_the_way = namesakes.count() > 0;
    }
    proposal.namesakes = found;
    if desired.kind.schema.singleton.is_some() {
        return add_overwrite(world, proposal, desired).await;
    }
    if desired.value.is_known() {
        let value = creation_value(desired, |_| NAME_TO_COME.into());
        set_calls(world, proposal, Write::create(value)).await?;
    }
    Ok(())
}

async fn namesakes(
    world: World<'_>,
    facts: &Facts,
    desired: &Desired,
) -> Result<Vec<Namesake>, Diagnostic> {
    let (kind, value) = (&*facts.kind, creation_value(desired, |_| Value::Unknown));
    if !kind
        .schema
        .identity
        .iter()
        .filter_map(|path| value.at(path))
        .all(Value::is_known)
    {
        return Ok(Vec::new());
    }
    let mut namesakes = Vec::new();
    for id in world
        .cloud
        .find(kind, &value.known_part())
        .await
        .map_err(failure(facts))?
    {
        let live = world.cloud.read(kind, &id, &Depth::default()).await;
        let import_id = live
            .ok()
            .flatten()
            .map_or(id.clone(), |it| kind.import_id(&it.value, &id));
        namesakes.push(Namesake { id, import_id });
    }
    Ok(namesakes)
}

/// The pools of its own replacement, and what goes with a replaced parent, stand in nobody's way.
fn keep_own_name(proposal: &mut Proposal, old: &trueup_core::Observed) -> Result<(), Diagnostic> {
    let facts = &proposal.facts;
    let parent_goes = facts.situation.parents_fate(old).goes();
    let creates_first = matches!(&proposal.decision, Decision::Replace(it) if matches!(it.way, Way::CreateFirst(_)));
    let clashes = facts.kind.schema.unique && proposal.namesakes.iter().any(|it| it.id == old.id);
    if creates_first && clashes && !parent_goes {
        let problem = facts.error(
            "",
            "its successor cannot be created first under the same name",
        );
        return Err(
            problem.help("change its name in the same edit, or remove create_before_destroy")
        );
    }
    let successor = facts.owned.successor().map(|it| &it.id);
    let goes_before = |id: &String| {
        !creates_first
            && proposal.decision.handover().is_none()
            && facts.owned.predecessors().contains(id)
    };
    (proposal.namesakes).retain(|it| {
        it.id != old.id && Some(&it.id) != successor && !goes_before(&it.id) && !parent_goes
    });
    Ok(())
}

/// A singleton is there already, so its create shows what it overwrites.
async fn add_overwrite(
    world: World<'_>,
    proposal: &mut Proposal,
    desired: &Desired,
) -> Result<(), Diagnostics> {
    let (facts, kind) = (&proposal.facts, &*desired.kind);
    let Some(Namesake { id, .. }) = proposal.namesakes.first() else {
        return Ok(());
    };
    let depth = facts.depth().full(&kind.schema);
    let Some(live) = world
        .cloud
        .read(kind, id, &depth)
        .await
        .map_err(failure(facts))?
    else {
        return Ok(());
    };
    let diff = desired.diff(Some(&new_record(desired, id)), &live.value);
    (proposal.remarks.warnings).extend(diff.warnings.iter().map(|it| it.message.clone()));
    if !diff.changes.is_empty() && desired.value.is_known() {
        let write = Write::update(desired, &live, &diff);
        let verdict = world
            .cloud
            .check(kind, &write)
            .await
            .map_err(failure(facts))?;
        proposal
            .remarks
            .warnings
            .extend(facts.heed(&verdict.value)?);
        set_calls(world, proposal, write).await?;
    }
    proposal.overwrites = Some(Box::new((live, diff)));
    Ok(())
}

/// Every request of a pool's replacement. `None` if they cannot be known yet.
async fn unrolled(
    world: World<'_>,
    facts: &Facts,
    handover: Handover,
) -> Result<Option<Vec<Call>>, Diagnostics> {
    if !handover.desired.value.is_known() {
        return Ok(None);
    }
    let model = handover
        .old
        .id
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .to_owned();
    let mut all = Vec::new();
    for Foreseen { write, is_modelled } in handover.unroll() {
        let is_guess = is_modelled || matches!(write, Write::Create { .. });
        let mut calls = match calls_for(world, facts, &write).await {
            Ok(calls) => calls.value,
            // The adapter may rightly object to a stand-in.
            Err(_) if is_guess => return Ok(None),
            Err(problems) => return Err(problems),
        };
        for call in calls.iter_mut().filter(|_| is_modelled) {
            let request = &mut call.request;
            let Some(path) = with_id_to_come(&request.path, &model) else {
                return Ok(None);
            };
            (request.path, request.body) = (path, None);
        }
        all.extend(calls);
    }
    Ok(Some(all))
}

/// The path with the last segment that names the model left open. A verb may follow a colon.
fn with_id_to_come(path: &str, model: &str) -> Option<String> {
    let mut segments: Vec<_> = path.split('/').map(str::to_owned).collect();
    let segment = segments
        .iter_mut()
        .rfind(|it| it.split(':').next() == Some(model))?;
    segment.replace_range(..model.len(), ID_TO_COME);
    Some(segments.join("/"))
}
