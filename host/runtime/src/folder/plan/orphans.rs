//! Planning deletes: of objects that have left the files, and of everything under `destroy`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use futures::future::join_all;
use futures::{StreamExt, stream};
use trueup_config::{Evaluator, Phase};
use trueup_core::decide::{Facts, Fate, abandons};
use trueup_core::dependence::{Member, likeliest_grounds};
use trueup_core::{Depth, Diagnostics, ObjectAddr, Owned, Proposal, ResourceType};
use trueup_engine::Journal;

use super::Graph;
use super::planning::Planning;
use crate::folder::pass::{Findings, Pass};
use crate::folder::providers::Support;
use crate::folder::survey::Survey;
use crate::folder::walk::{managed_dependencies, upstream, walk};
use crate::folder::{brought, claims};

const ORPHANS_AT_ONCE: usize = 128;

/// `destroy` goes by the state, and needs the files only to configure the providers. The cloud is
/// read for that only if one of them depends on it.
pub(super) async fn prepare_to_destroy(pass: &Pass<'_>) {
    let (folder, config) = (pass.folder, pass.folder.config);
    let mut stored = BTreeSet::new();
    for address in pass.undeclared() {
        let owned = pass.ledger.owned(&address);
        stored.extend(
            owned
                .provider_and_type()
                .map(|(provider, name)| (provider.to_owned(), name.to_owned())),
        );
    }
    if has_unknown_provider(pass, &Evaluator::new(config, Phase::Plan), &stored).await {
        // What fails here need not stop a destroy, unless a provider stays unknown for it.
        let findings = pass.findings.replace(Findings::default());
        // A provider outlives the blocks that used it.
        let sources = config.blocks().iter().filter(|it| it.configures_provider);
        let mut needed = upstream(config, config.blocks());
        needed.extend(sources.map(|it| &it.address));
        let blocks: Vec<_> = config
            .blocks()
            .iter()
            .filter(|it| needed.contains(&it.address))
            .collect();
        walk(folder, &blocks, &Survey::of(pass)).await;
        let problems = pass.findings.replace(findings).diagnostics;
        if has_unknown_provider(pass, &pass.evaluator, &stored).await {
            pass.report(problems);
        }
        return;
    }
    for block in config.blocks() {
        match folder.providers.support(block).await {
            Ok(Support::Foreign(problem)) if folder.options.terraform.is_some() => {
                pass.report(pass.foreign(block, problem).err().unwrap_or_default());
            }
            _ => pass.evaluator.publish_unknown(block),
        }
    }
}

/// `stored` are providers, each with a type that the state has under it.
async fn has_unknown_provider(
    pass: &Pass<'_>,
    evaluator: &Evaluator<'_>,
    stored: &BTreeSet<(String, String)>,
) -> bool {
    for (provider, type_name) in stored {
        let kind = (pass.folder.providers).try_stored_kind(evaluator, (provider, type_name));
        if matches!(kind.await, Ok(None)) {
            return true;
        }
    }
    false
}

pub(super) async fn propose_all(planning: &Planning<'_, '_>) {
    let pass = planning.pass;
    let found = async {
        let pending = leaving(pass);
        pass.recover(|address| pending.contains(address)).await?;
        brought::record_undeclared(pass).await?;
        kinds_of(pass, leaving(pass)).await
    };
    let orphans = match found.await {
        Ok(orphans) => orphans,
        Err(problems) => return pass.report(problems),
    };
    let mut batches: HashMap<_, (&ResourceType, Vec<_>)> = HashMap::new();
    for (address, kind) in orphans
        .iter()
        .filter(|(address, _)| !is_left_behind(pass, &orphans, address))
    {
        for id in pass.ledger.owned(address).ids() {
            planning
                .so_far
                .borrow_mut()
                .fates
                .set(&kind.name, id, Fate::Deleted);
            batches
                .entry(Rc::as_ptr(kind))
                .or_insert((kind, Vec::new()))
                .1
                .push(id.clone());
        }
    }
    join_all(batches.into_values().map(async |(kind, ids)| {
        pass.cloud
            .read_ahead(kind, ids, &Depth::default().full(&kind.schema))
            .await
    }))
    .await;
    let proposing = orphans
        .keys()
        .map(|address| Box::pin(propose(planning, &orphans, address)));
    let proposals: Vec<_> = stream::iter(proposing)
        .buffer_unordered(ORPHANS_AT_ONCE)
        .collect()
        .await;
    for proposal in proposals {
        proposal.map_or_else(|problems| pass.report(problems), |it| planning.add(it));
    }
}

type Orphans = BTreeMap<ObjectAddr, Rc<ResourceType>>;

async fn kinds_of(
    pass: &Pass<'_>,
    addresses: BTreeSet<ObjectAddr>,
) -> Result<Orphans, Diagnostics> {
    let (mut orphans, mut kinds) = (Orphans::new(), HashMap::new());
    for address in addresses {
        let owned = pass.ledger.owned(&address);
        let Some(stored) = owned.provider_and_type() else {
            continue;
        };
        let key = (stored.0.to_owned(), stored.1.to_owned());
        if !kinds.contains_key(&key) {
            kinds.insert(
                key.clone(),
                pass.folder
                    .providers
                    .stored_kind(&pass.evaluator, stored)
                    .await?,
            );
        }
        orphans.insert(address, kinds[&key].clone());
    }
    Ok(orphans)
}

async fn propose(
    planning: &Planning<'_, '_>,
    orphans: &Orphans,
    address: &ObjectAddr,
) -> Result<Proposal, Diagnostics> {
    let (pass, kind) = (planning.pass, &orphans[address]);
    let owned = claims::owned(pass, address, kind).await?;
    let mut situation = pass.stored_situation(address).await;
    situation.parents = planning.parents(kind, &owned, None);
    situation.lifecycle.forget = is_left_behind(pass, orphans, address)
        && !owned
            .current
            .as_ref()
            .is_some_and(|it| abandons(&kind.schema, it));
    // The removal of an inline child is the files' own wish, whatever protects its parent.
    let is_whole = address.child.is_none() || situation.parents.values().any(Fate::goes);
    let block = pass.folder.config.block(&address.instance.block());
    situation.lifecycle.prevent_destroy = is_whole && block.is_some_and(|it| it.prevent_destroy);
    let facts = Facts::leaving(address.clone(), kind.clone(), owned, situation);
    trueup_engine::propose(pass.world(), facts).await
}

/// Whether a `removed` block, or a deletion policy of its own or its parent's, says to forget it.
fn is_left_behind(pass: &Pass<'_>, orphans: &Orphans, address: &ObjectAddr) -> bool {
    let is_abandoned = |address: &ObjectAddr| {
        let found = orphans.get(address).zip(pass.ledger.owned(address).current);
        found.is_some_and(|(kind, record)| abandons(&kind.schema, &record))
    };
    pass.folder.config.forgets(&address.instance)
        || is_abandoned(address)
        || is_abandoned(&address.instance.clone().into())
}

fn leaving(pass: &Pass<'_>) -> BTreeSet<ObjectAddr> {
    let (mut leaving, mut others): (BTreeSet<_>, BTreeSet<_>) = pass
        .undeclared()
        .into_iter()
        .partition(|it| pass.scope.is_targeted(&it.instance));
    if !pass.folder.options.destroy || others.is_empty() {
        return leaving;
    }
    // Destroying a target destroys what stands on it.
    let grounds = grounds_in_state(pass);
    loop {
        let stands_on_one = |address: &ObjectAddr| {
            grounds
                .get(address)
                .into_iter()
                .flatten()
                .any(|it| leaving.contains(it))
        };
        let more: Vec<_> = others.extract_if(.., stands_on_one).collect();
        if more.is_empty() {
            return leaving;
        }
        leaving.extend(more);
    }
}

/// What each object in the state lives in or depends on.
fn grounds_in_state(pass: &Pass<'_>) -> HashMap<ObjectAddr, Vec<ObjectAddr>> {
    let (state, config) = (pass.ledger.state(), pass.folder.config);
    let schemas: Vec<_> = state
        .objects
        .values()
        .map(|it| pass.folder.providers.schema(&it.type_name))
        .collect();
    let members = state
        .objects
        .iter()
        .zip(&schemas)
        .map(|((address, record), schema)| Member {
            address,
            type_name: &record.type_name,
            id: Some(&record.id),
            parent: schema
                .as_ref()
                .and_then(|it| it.parent.as_deref())
                .zip(record.parent.as_deref()),
            declared: &record.declared,
        });
    let graph = Graph::of(members.clone());
    let grounds = members.zip(state.objects.values()).map(|(member, record)| {
        // The record may predate a rename, so the files count too.
        let block = config.block(&member.address.instance.block());
        let declared = block
            .map(|it| managed_dependencies(config, it, |other| graph.has(other)))
            .unwrap_or_default();
        let mut grounds = graph.grounds(
            &member,
            &(&record.dependencies | &declared),
            likeliest_grounds,
        );
        grounds.extend(
            member
                .parent
                .and_then(|(type_name, id)| Owned::holder(&state, type_name, id)),
        );
        (
            member.address.clone(),
            grounds.into_iter().cloned().collect(),
        )
    });
    grounds.collect()
}
