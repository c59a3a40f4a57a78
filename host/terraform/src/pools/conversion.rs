//! Whether a replacement can be shown as an update, with trueup taking the steps.

use trueup_core::decide::{guard_against_deletion, held_by_both};
use trueup_core::omitted::survives_change;
use trueup_core::schema::Presence;
use trueup_core::{Proposal, Value, pool};

use super::hops::hop_facts;
use super::{Mediator, stopgap};
use crate::change::{Change, as_created};
use crate::notes::{Notes, Reason, nodes};
use crate::protocol::{Dynamic, Step};
use crate::session::EngineSession;

/// Why the replacement stays the tool's, as a sentence. `paths` are the places that force it.
pub(crate) async fn obstacle(change: &Change, paths: &[Vec<Step>]) -> Option<String> {
    if change.resource.schema.pool.is_none() {
        return Some(String::new());
    }
    let why = match plain_obstacle(change, paths) {
        Some(why) => why,
        None => permission(change).await.err()?,
    };
    Some(format!("trueup makes no successor, because {why}."))
}

fn plain_obstacle(change: &Change, paths: &[Vec<Step>]) -> Option<String> {
    let (resource, prior, config) = (&change.resource, &change.prior, &change.config);
    let is_forcing = |name: &str| {
        paths
            .iter()
            .any(|it| it.first() == Some(&Step::Name(name.into())))
    };
    let is_edited = |path: &[Step]| !prior.at(path).is_like(config.at(path));
    let moves = |name: &&str| {
        let wanted = config.member(name);
        wanted.is_unknown()
            || (!wanted.is_null() && is_forcing(name) && !wanted.is_like(prior.member(name)))
    };
    let (before, after) = (resource.shaped(prior), resource.shaped(config));
    let name = resource.name_field();
    let is_id = |path: &[Step]| path == [Step::Name("id".into())];
    Some(if change.run().options.keep_replacements {
        "of --replace-strategy".into()
    } else if config.member(name).is_blank() {
        "its name is generated".into()
    } else if let Some(field) = resource.placing_fields().map(|it| &*it.name).find(moves) {
        format!("its {field} changes, or is not known yet")
    } else if !config.member(name).is_like(prior.member(name)) {
        format!("its {name} changes")
    } else if stopgap::name(change).is_none() || !resource.block.computes("id") {
        "its adapter does not say how to name one".into()
    } else if let Some(path) = held_by_both(resource.schema.pool.as_ref()?, &after, &before) {
        format!("two pools cannot hold the same {path}")
    } else if [&before, &after]
        .iter()
        .any(|it| guard_against_deletion(&resource.schema, it).is_some())
    {
        "its own settings are against deleting it".into()
    } else if !paths.iter().any(|path| !is_id(path) && is_edited(path)) {
        // The tool may yet drop it, for `ignore_changes`.
        "no edit in the files forces the replacement".into()
    } else {
        return None;
    })
}

/// Fails with the reason why the rest of the files or of the plan forbids it.
async fn permission(change: &Change) -> Result<(), String> {
    let run = change.run();
    if run
        .lifecycles
        .has(&run.tool, change, |_, it| it.prevent_destroy)
        .await?
    {
        return Err("it has prevent_destroy".into());
    }
    if run
        .lifecycles
        .has(&run.tool, change, |_, it| it.has_unknown_lifecycle)
        .await?
    {
        return Err(
            "it has a provisioner, or a lifecycle setting that trueup does not know".into(),
        );
    }
    if run.lifecycles.is_asked_to_replace(&run.tool, change).await {
        return Err("-replace names it".into());
    }
    // Where this cannot be found out, what follows fails too and says why.
    let cluster_goes = async {
        let access = change.resource.connection.access()?;
        let live = stopgap::own_pool(change, access.cloud_for_planning()).await?;
        super::cluster::cluster_goes(change, &live.and_then(|it| it.parent)).await
    };
    match cluster_goes.await {
        Ok(true) => Err("its cluster goes too".into()),
        Ok(false) | Err(_) => Ok(()),
    }
}

/// `ignore_changes` puts a pool's prior size in the configuration, and a provider takes only one of
/// the two sizes for a create.
pub(crate) fn config_of_heir(change: &Change) -> Dynamic {
    let mut config = change.config.clone();
    let given = change.resource.shaped(&config);
    if let Some(pool) = &change.resource.schema.pool
        && let Some(initial) = &pool.initial_count
        && given.at(initial).is_some()
        && given.at(&pool.count).is_some()
    {
        let is_prior = |path| change.resource.shaped(&change.prior).at(path) == given.at(path);
        let is_autoscaled = pool::autoscaler_is_on(pool, &given);
        config.put(
            if is_autoscaled && is_prior(&pool.count) {
                &pool.count
            } else {
                initial
            },
            None,
        );
    }
    keep_computed(change, &mut config);
    config
}

/// The provider's own rotation keeps the attributes that the files leave to the vendor, and its
/// create would not.
fn keep_computed(change: &Change, config: &mut Dynamic) {
    let (resource, prior) = (&change.resource, &change.prior);
    let schema = &resource.schema;
    let Some(pool) = schema.pool.as_ref().filter(|it| !it.rotated.is_empty()) else {
        return;
    };
    let is_edited = |name: &str| {
        let wanted = change.config.member(name);
        !wanted.is_null() && !wanted.is_like(prior.member(name))
    };
    if (schema.fields.iter()).any(|it| is_edited(&it.name) && !survives_change(schema, &it.name)) {
        return;
    }
    for field in schema.fields.iter() {
        let name = field.name.as_str();
        if field.presence == Presence::Computed
            && name != pool.count
            && resource.block.computes(name)
            && config.member(name).is_null()
            && !prior.member(name).is_blank()
        {
            config.set_member(name, prior.member(name).clone());
        }
    }
}

/// The attribute that gives a pool's size at creation, if the files hold the pool to it.
pub(super) async fn binding_initial_count(change: &Change) -> Option<&str> {
    let (run, pool) = (change.run(), change.resource.schema.pool.as_ref()?);
    let initial = pool.initial_count.as_deref()?;
    if change.config.member(initial).is_blank() {
        return None;
    }
    let is_ignored = run
        .lifecycles
        .has(&run.tool, change, |files, it| files.ignores(it, initial));
    (is_ignored.await != Ok(true)).then_some(initial)
}

/// GKE changes a pool's size at creation when it is resized, and its provider replaces it for that.
/// The plain tool would then delete the new pool at its next apply.
async fn refuse_endless_replacement(change: &Change, proposal: &Proposal) -> Result<(), Reason> {
    let Some((initial, it)) = binding_initial_count(change)
        .await
        .zip(proposal.decision.handover())
    else {
        return Ok(());
    };
    let needed = pool::successor_count(&it.pool, &it.old.value, &it.desired.value);
    match it.desired.value.at(initial).and_then(Value::as_i64) {
        Some(declared) if declared < needed => Err(Reason(format!(
            "It has grown past its {initial}. Bringing the new pool to that size changes {initial}, \
             and the next plan would replace it again. List {initial} under ignore_changes."
        ))),
        _ => Ok(()),
    }
}

/// Lists the steps. A replacement that trueup cannot check is an error, since the plain tool would
/// make it with an outage that the user does not expect.
pub(crate) async fn announce(change: &Change, notes: &Notes) {
    let proposing = async {
        let session = EngineSession::quiet(change)?;
        let cloud = Mediator::foreseeing(session.access.cloud_for_planning());
        let heir = Change {
            config: config_of_heir(change),
            ..change.clone()
        };
        let old = change.resource.id_of(&change.prior.attributes()).await?;
        let facts = hop_facts(change, &as_created(&heir).await?, &old, None);
        let proposal = session.propose(&cloud, facts).await?;
        refuse_endless_replacement(change, &proposal).await?;
        Ok::<_, Reason>(proposal)
    };
    let proposal = match proposing.await {
        Ok(proposal) => proposal,
        Err(Reason(why)) => {
            let way_out = "--replace-strategy delete-first leaves the replacement to the tool.";
            return notes.fail(
                "cannot replace it by way of a successor",
                format_args!("{why}\n{way_out}"),
            );
        }
    };
    let (name, stopgap) = (change.name(), stopgap::name(change).unwrap_or_default());
    let disruption = proposal.disruption();
    let (size, extra) = (
        nodes(disruption.nodes_rolled / 2),
        nodes(disruption.extra_nodes),
    );
    let (drain, moves) = match change.run().options.no_drain {
        true => ("Delete, with no drain,", "its pods go down twice"),
        false => (
            "Drain, within its disruption budgets, and delete",
            "each pod moves twice",
        ),
    };
    let mut detail = format!(
        "1. Create {stopgap} at the live size, and wait until its nodes are Ready.\n\
         2. {drain} {name}.\n\
         3. Create {name} again in the same way.\n\
         4. {drain} {stopgap}.\n\
         You pay for {extra} more meanwhile, and {moves}. Dependents are not applied between the \
         steps, and a policy that reads this plan sees an update."
    );
    for warning in &proposal.remarks.warnings {
        detail.extend(["\nNote: ", warning]);
    }
    notes.warn(
        format_args!("this update replaces the pool and its {size}"),
        detail,
    );
}
