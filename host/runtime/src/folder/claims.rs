//! Which remote object each declared address stands for, and reading those in batches.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use futures::future::join_all;
use futures::{StreamExt, stream};
use trueup_config::Block;
use trueup_core::desired::{as_made_with_parent, blank_record};
use trueup_core::embedded::{self, Role};
use trueup_core::state::Record;
use trueup_core::{
    Claim, Depth, Desired, Diagnostic, Diagnostics, InstanceAddr, ObjectAddr, Owned, Owner,
    ResourceType, Value, declared,
};
use trueup_engine::{AdapterError, Cloud, Journal};

use super::desires::{self, Declared};
use super::pass::Pass;
use super::publish::mask_children;
use super::secrets::note_declaration;
use super::terraform::recorded_value;
use crate::adapters::IdSource;

/// Enough to keep the vendors' request limits full.
const INSTANCES_AT_ONCE: usize = 128;

pub(super) struct Claimed {
    pub declared: Declared,
    pub owned: Owned,
    /// The object to go by if the address owns none.
    pub offered: Option<Claim>,
}

impl Claimed {
    pub(super) fn claim(&self) -> Option<Claim> {
        self.owned.claim().or_else(|| self.offered.clone())
    }
}

fn failure(desired: &Desired) -> impl Fn(AdapterError) -> Diagnostic {
    |error| desired.error(error.path(), &error)
}

/// Claims and reads a block's instances, and publishes what `examine` makes of each.
pub(super) async fn examine_instances(
    pass: &Pass<'_>,
    block: &Block,
    kind: &Rc<ResourceType>,
    instances: &[InstanceAddr],
    examine: impl AsyncFn(Claimed) -> Result<Value, Diagnostics>,
) -> Result<(), Diagnostics> {
    let (folder, fields) = (pass.folder, &kind.schema.fields);
    // `import` is how the user settles a create that stayed ambiguous.
    let is_imported = |address: &ObjectAddr| {
        folder
            .options
            .imports
            .iter()
            .any(|it| it.0 == address.instance)
    };
    pass.recover(|it| {
        it.instance.block() == block.address
            && pass.scope.has_instance(&it.instance)
            && !is_imported(it)
    })
    .await?;
    let records: desires::Records<'_> = &|address| Owned::at(&pass.ledger.state(), address).current;
    let evaluating = desires::of_instances(
        folder,
        (&pass.evaluator, &pass.cloud, records),
        block,
        kind,
        instances,
    );
    let ((), evaluated) = futures::join!(read_all_ahead(pass, kind), evaluating);
    let claimed = join_all(
        evaluated
            .into_iter()
            .map(async |declared| claim(pass, declared?).await),
    )
    .await;
    let failures = read_together(pass, kind, claimed.iter().flatten()).await;

    let examining = instances
        .iter()
        .zip(claimed)
        .map(async |(instance, claimed)| {
            let publishing = async {
                let claimed = claimed?;
                let desired = &claimed.declared.desired;
                if let Some(error) = claimed.claim().and_then(|claim| failures.get(&claim.id)) {
                    return Err(failure(desired)(error.clone()).into());
                }
                let sensitive = desired.sensitive.clone();
                // Boxed, or a fleet would hold a large future for every instance at once.
                let mut value = Box::pin(examine(claimed)).await?;
                if block.referenced {
                    mask_children(
                        folder,
                        &pass.ledger.state(),
                        block,
                        &kind.schema,
                        &mut value,
                    );
                    pass.evaluator
                        .publish(instance, fields, &value, &sensitive)?;
                }
                Ok::<_, Diagnostics>(())
            };
            if let Err(problems) = publishing.await {
                pass.report(problems);
                pass.report(
                    pass.evaluator
                        .publish(instance, fields, &Value::Unknown, &[])
                        .err()
                        .unwrap_or_default(),
                );
            }
        });
    stream::iter(examining)
        .for_each_concurrent(INSTANCES_AT_ONCE, |it| it)
        .await;
    Ok(())
}

pub(super) async fn owned(
    pass: &Pass<'_>,
    address: &ObjectAddr,
    kind: &ResourceType,
) -> Result<Owned, Diagnostic> {
    trueup_engine::upgraded(&pass.cloud, address, kind, pass.ledger.owned(address)).await
}

async fn claim(pass: &Pass<'_>, mut declared: Declared) -> Result<Claimed, Diagnostics> {
    heed_terraforms_marks(pass, &mut declared.desired);
    let desired = &declared.desired;
    pass.findings
        .borrow_mut()
        .declared
        .insert(desired.address.clone());
    let owned = owned(pass, &desired.address, &desired.kind).await?;
    let offered = match owned.current {
        Some(_) => None,
        None => Box::pin(offered(pass, desired)).await?,
    };
    let recorded = offered.as_ref().and_then(|it| it.terraform.as_deref());
    if let Some(recorded) = recorded.filter(|_| owned.succession.is_none()) {
        let renamed = desired.renamed_from(recorded);
        if pass.shows_renames && !renamed.is_empty() {
            let instance = desired.address.instance.clone();
            declared.desired = desired.ignoring(&renamed);
            pass.findings.borrow_mut().renamed.insert(instance, renamed);
        }
        declared.desired.refuse_other_workspace(recorded)?;
    }
    let claimed = Claimed {
        declared,
        owned,
        offered,
    };
    note_declaration(pass.folder, &claimed);
    Ok(claimed)
}

/// The cloud still holds a secret that Terraform gave it, though the files may no longer mark it.
pub(super) fn heed_terraforms_marks(pass: &Pass<'_>, desired: &mut Desired) {
    let terraform = pass.folder.options.terraform.as_ref();
    let stored = terraform.and_then(|it| it.find(pass.folder.config, &desired.address.instance));
    let marked = stored.map(|it| it.sensitive_paths(&desired.kind.schema.fields));
    for path in marked.into_iter().flatten() {
        if !desired.sensitive.contains(&path) {
            desired.sensitive.push(path);
        }
    }
}

/// Terraform's object at this address, or else the one to import.
async fn offered(pass: &Pass<'_>, desired: &Desired) -> Result<Option<Claim>, Diagnostic> {
    let (kind, address) = (&desired.kind, &desired.address);
    let provider = pass.cloud.provider(kind).map_err(failure(desired))?;
    let parse = async |source| {
        provider
            .parse_id(&kind.name, source)
            .await
            .map_err(failure(desired))
    };
    let terraform = pass.folder.options.terraform.as_ref();
    if let Some(stored) = terraform.and_then(|it| it.find(pass.folder.config, &address.instance)) {
        let attributes = &stored.attributes;
        let id = parse(IdSource::Terraform(attributes.to_string())).await?;
        let id = pass
            .folder
            .renewed_ids
            .borrow()
            .get(address)
            .cloned()
            .unwrap_or(id);
        let recorded = recorded_value(&kind.schema.fields, attributes);
        let canonical = provider.normalize(&kind.name, &[&recorded]).await;
        let recorded = canonical
            .ok()
            .and_then(|mut values| values.pop()?.ok())
            .unwrap_or(recorded);
        return Ok(Some(Claim {
            terraform: Some(Arc::new(recorded)),
            ..Claim::new(id, Owner::Terraform)
        }));
    }
    let Some(given) = pass.imports.get(&address.instance) else {
        return Ok(None);
    };
    let id = parse(IdSource::Import(given.clone())).await?;
    // An `import` block names an object of the real cloud, so a trial creates one in its place.
    if pass.folder.config.is_trial() && pass.folder.options.imports.is_empty() {
        let found = pass.cloud.read(kind, &id, &desired.depth(None)).await;
        if matches!(found, Ok(None)) {
            return Ok(None);
        }
    }
    Ok(Some(Claim {
        import: Some(given.clone()),
        ..Claim::new(id, Owner::Trueup)
    }))
}

/// The children that a parent declares and that there is something to say about. `claim` is the
/// parent's, unless it is yet to be made. `None` while they are unknown.
pub(super) async fn children(
    pass: &Pass<'_>,
    parent: &Declared,
    claim: Option<&Claim>,
    exposed: &Value,
) -> Result<Option<Vec<Claimed>>, Diagnostics> {
    let (address, desired) = (&parent.desired.address, &parent.desired);
    let Some(children) = desires::of_children(pass.folder, &pass.cloud, parent, exposed).await?
    else {
        if claim.is_some() {
            let reason = format!("the children that {address} declares are not known yet");
            pass.findings
                .borrow_mut()
                .deferred
                .insert(address.instance.block(), reason);
        }
        return Ok(None);
    };
    if claim.is_some()
        && desired
            .kind
            .schema
            .embedded
            .iter()
            .any(|it| desired.ignored.covers(&it.field))
    {
        pass.findings
            .borrow_mut()
            .untouched
            .insert(address.instance.clone());
    }
    let mut all = Vec::new();
    for child in join_all(children.into_iter().map(|it| child(pass, it, claim))).await {
        let child = child?;
        let (desired, found) = (&child.declared.desired, child.claim());
        let mut is_optional = desired.role() == Role::Incidental || desired.ignored.all;
        if !is_optional
            && found.is_none()
            && claim.is_some_and(|it| was_never_ours(&child, parent, it))
        {
            is_optional = true;
            pass.report(Diagnostic::warning(format!(
                "{} does not exist or has a block of its own, so what {address} says about it has no effect",
                desired.address
            )));
        }
        if desired.role() == Role::CreationOnly {
            // The files say to remove this child. It gets a record if an unfinished create left it
            // without one, so that it is planned and deleted like any object that they lack.
            if let Some(found) = &found {
                let record = found
                    .record
                    .clone()
                    .unwrap_or_else(|| Arc::new(blank_record(desired, &found.id)));
                pass.ledger.put(
                    &desired.address,
                    &Owned {
                        current: Some(record),
                        ..child.owned.clone()
                    },
                );
                pass.findings
                    .borrow_mut()
                    .to_be_removed
                    .insert(desired.address.clone());
            }
        } else if claim.is_none() || found.is_some() || !is_optional {
            pass.findings
                .borrow_mut()
                .declared
                .insert(desired.address.clone());
        } else {
            continue;
        }
        all.push(child);
    }
    Ok(Some(all))
}

/// Whether it is the implicit child of a parent that was made elsewhere, and came without it. As in
/// Terraform, nothing is missing then.
fn was_never_ours(child: &Claimed, parent: &Declared, parents: &Claim) -> bool {
    let desired = &child.declared.desired;
    let is_owed = parents.prior().is_some_and(|record| {
        record.unfinished
            || embedded::had_no_implicit_child(&parent.desired.kind.schema, &record.declared)
    });
    is_implicit(desired) && desired.role() == Role::Declared && !is_owed
}

fn is_implicit(child: &Desired) -> bool {
    child.inline.is_some_and(|it| it.position.is_none())
}

/// Whether Terraform's state or an import gives this child to a resource of its own.
async fn has_own_block(pass: &Pass<'_>, child: &Desired, id: &str) -> bool {
    let kind = &child.kind;
    let (Some(key), Ok(provider)) = (&child.address.child, pass.cloud.provider(kind)) else {
        return false;
    };
    let terraform = pass
        .folder
        .options
        .terraform
        .iter()
        .flat_map(|state| state.of_type(&kind.name).map(|it| &*it.attributes));
    let name_field = kind.schema.naming.as_ref().map_or("name", |it| &it.field);
    let in_state = terraform.filter(|attributes| attributes[name_field] == key.key.as_str());
    let imported = (pass.imports.iter())
        .filter(|(address, given)| address.type_name == kind.name && given.ends_with(&key.key));
    let sources = in_state
        .map(|attributes| IdSource::Terraform(attributes.to_string()))
        .chain(imported.map(|(_, given)| IdSource::Import(given.clone())));
    for source in sources {
        // An id that cannot be parsed is reported with its own resource.
        if provider
            .parse_id(&kind.name, source)
            .await
            .is_ok_and(|other| other == id)
        {
            return true;
        }
    }
    false
}

async fn child(
    pass: &Pass<'_>,
    declared: Declared,
    parents: Option<&Claim>,
) -> Result<Claimed, Diagnostic> {
    let child = &declared.desired;
    let mut owned = owned(pass, &child.address, &child.kind).await?;
    // Until a create-first replacement is finished, the record is of the predecessor's child.
    if let Some(parent) = parents
        .and_then(Claim::prior)
        .filter(|parent| parent.unfinished)
        && owned
            .current
            .as_ref()
            .and_then(|it| it.parent.as_ref())
            .is_some_and(|id| *id != parent.id)
    {
        owned = Owned::default();
    }
    let offered = match parents.filter(|_| owned.current.is_none()) {
        Some(parents) => offered_with_parent(pass, child, parents).await?,
        None => None,
    };
    let claimed = Claimed {
        declared,
        owned,
        offered,
    };
    note_declaration(pass.folder, &claimed);
    Ok(claimed)
}

/// A child goes with its parent when that is taken over, or when we made the parent and were
/// stopped before recording its children. Otherwise a name proves nothing.
async fn offered_with_parent(
    pass: &Pass<'_>,
    child: &Desired,
    parents: &Claim,
) -> Result<Option<Claim>, Diagnostic> {
    let is_unfinished = parents.prior().is_some_and(|record| record.unfinished);
    if !is_unfinished && (parents.prior().is_some() || child.role() == Role::CreationOnly) {
        return Ok(None);
    }
    let (kind, value) = (&child.kind, as_made_with_parent(child).known_part());
    let mut id = None;
    for sought in as_once_named(child, parents, &value).iter().chain([&value]) {
        let found = pass.cloud.find(kind, sought).await;
        let mut found = found.map_err(failure(child))?.into_iter();
        id = found.find(|id| pass.ledger.holder(&kind.name, id).is_none());
        if id.is_some() {
            break;
        }
    }
    if let Some(id) = id.as_ref().filter(|_| is_implicit(child))
        && has_own_block(pass, child, id).await
    {
        return Ok(None);
    }
    let recorded = |terraform: &Arc<Value>| {
        let (name, key) = (
            &kind.schema.naming.as_ref()?.field,
            child.address.child.as_ref()?,
        );
        if key.is_single() {
            return terraform.at(&key.field).cloned().map(Arc::new);
        }
        let mut blocks = terraform.at(&key.field)?.as_list()?.iter();
        blocks
            .find(|block| block.at(name) == value.at(name))
            .cloned()
            .map(Arc::new)
    };
    let terraform = parents.terraform.as_ref().and_then(recorded);
    Ok(id.map(|id| Claim {
        terraform,
        ..Claim::new(id, parents.owner)
    }))
}

/// A single block's child under the name that its parent was made with, or that Terraform last saw.
/// It is the same child if the files have renamed it since.
fn as_once_named(child: &Desired, parents: &Claim, value: &Value) -> Option<Value> {
    let key = child.address.child.as_ref().filter(|it| it.is_single())?;
    let field = &child.kind.schema.naming.as_ref()?.field;
    let mut brought = parents.prior().into_iter().flat_map(|it| &it.brought);
    let name = match brought.find(|it| it.field == key.field) {
        Some(brought) => &brought.name,
        None => parents.terraform.as_ref()?.at(&key.field)?.at(field)?,
    };
    let mut earlier = value.clone();
    earlier.put(field, Some(name.clone()));
    Some(earlier).filter(|it| it != value)
}

/// Reads all of a provider's stored objects at once, without waiting for their blocks' turns.
async fn read_all_ahead(pass: &Pass<'_>, kind: &ResourceType) {
    let once = pass
        .findings
        .borrow_mut()
        .read_ahead
        .entry(kind.provider.clone())
        .or_default()
        .clone();
    let read = async || {
        let mut kinds = HashMap::new();
        let mut batches: BTreeMap<(String, Depth), Vec<String>> = BTreeMap::new();
        // What is read before a pending call has been waited for would be out of date.
        {
            let state = pass.ledger.state();
            let stored = state
                .objects
                .iter()
                .filter(|(_, it)| state.intents.is_empty() && it.provider == kind.provider);
            for (address, record) in
                stored.filter(|(address, _)| pass.scope.is_targeted(&address.instance))
            {
                if !kinds.contains_key(&record.type_name) {
                    kinds.insert(
                        record.type_name.clone(),
                        pass.folder.providers.sibling(kind, &record.type_name).ok(),
                    );
                }
                if let Some(kind) = &kinds[&record.type_name] {
                    let key = (
                        record.type_name.clone(),
                        likely_depth(pass, kind, address, record),
                    );
                    batches.entry(key).or_default().push(record.id.clone());
                }
            }
        }
        // A failure shows again, with its resource, when that is read on its own.
        let kinds = &kinds;
        join_all(batches.into_iter().map(async |((type_name, depth), ids)| {
            Some(
                pass.cloud
                    .read_ahead(kinds[&type_name].as_ref()?, ids, &depth)
                    .await,
            )
        }))
        .await;
    };
    once.get_or_init(read).await;
}

fn likely_depth(
    pass: &Pass<'_>,
    kind: &ResourceType,
    address: &ObjectAddr,
    record: &Record,
) -> Depth {
    let needed = |path: &str| {
        let first = path.split('.').next().unwrap_or(path);
        (record.declared.at(path).is_some() && !embedded::declares_children(&kind.schema, path))
            || (address.child.is_none()
                && pass
                    .folder
                    .config
                    .refers_to(&address.instance.block(), first))
    };
    Depth {
        on_demand: declared::on_demand(&kind.schema.fields, &needed),
        raw: false,
    }
}

/// Returns the failures by id.
pub(super) async fn read_together<'c>(
    pass: &Pass<'_>,
    kind: &ResourceType,
    claimed: impl Iterator<Item = &'c Claimed>,
) -> HashMap<String, AdapterError> {
    let mut batches: BTreeMap<Depth, Vec<String>> = BTreeMap::new();
    for it in claimed {
        let ids = it
            .claim()
            .map(|claim| claim.id)
            .into_iter()
            .chain(it.owned.others().cloned());
        batches
            .entry(it.declared.desired.depth(it.owned.current.as_deref()))
            .or_default()
            .extend(ids);
    }
    let reads = batches
        .into_iter()
        .map(async |(depth, ids)| pass.cloud.read_ahead(kind, ids, &depth).await);
    join_all(reads).await.into_iter().flatten().collect()
}
