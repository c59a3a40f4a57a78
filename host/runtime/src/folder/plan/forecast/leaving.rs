//! The objects that Terraform's state has and the files no longer do.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use trueup_core::forecast::{Prospect, objections_in_doubt};
use trueup_core::plan::Action;
use trueup_core::review::Proposals;
use trueup_core::{
    BlockAddr, Depth, Diagnostic, Diagnostics, InstanceAddr, Mode, Observed, ResourceType, Value,
};
use trueup_engine::{Answer, Cloud, Journal};

use super::{all, uncounted};
use crate::adapters::{Adapter, IdSource};
use crate::folder::TerraformState;
use crate::folder::newcomers;
use crate::folder::pass::Pass;
use crate::folder::terraform::{Instance, recorded_value};

#[derive(Default)]
pub(in crate::folder) struct Leaving {
    pub prospects: Vec<Prospect>,
    /// A sentence for each object that keeps the cloud from matching the files.
    pub unmet: Vec<String>,
    /// The blocks with no adapter that have left the files.
    pub foreign: BTreeSet<BlockAddr>,
}

pub(in crate::folder) async fn leaving(
    pass: &Pass<'_>,
    terraform: &TerraformState,
    proposals: &Proposals,
) -> Leaving {
    let (config, mut leaving, mut served) = (pass.folder.config, Leaving::default(), Vec::new());
    for stored in terraform.instances() {
        let address = terraform.destination(config, &stored.address);
        if address.mode == Mode::Data
            || !pass.scope.is_targeted(&address)
            || (!stored.is_deposed() && is_declared(pass, &address))
        {
            continue;
        }
        // Moved to a type that nothing declares, it is deleted as what it is now.
        let is_retyped = address.type_name != stored.address.type_name;
        let address = match is_retyped && config.block(&address.block()).is_none() {
            true => stored.address.clone(),
            false => address,
        };
        let is_forgotten = terraform.forgets(config, &address);
        let is_served = |adapter: &Arc<Adapter>| {
            let provider = (config.block(&address.block())).map_or_else(
                || config.provider_named(&stored.provider),
                |it| it.provider.clone(),
            );
            let subject = (&provider, Mode::Managed);
            adapter.resource(&address.type_name).is_some()
                && newcomers::obstacle(pass.folder, &pass.evaluator, subject, adapter).is_none()
        };
        match pass.folder.catalog.for_type(&address.type_name).await {
            Ok(Some(adapter)) if is_served(&adapter) => {
                served.push((stored, address, adapter, is_forgotten));
            }
            Ok(_) if config.block(&address.block()).is_some() || is_forgotten => {}
            Ok(_) => drop(leaving.foreign.insert(address.block())),
            Err(problems) => pass.report(problems),
        }
    }
    let looking = served
        .iter()
        .map(async |(stored, address, adapter, is_forgotten)| {
            prospect(pass, proposals, stored, address, adapter, *is_forgotten).await
        });
    leaving.prospects = all(looking).await.into_iter().flatten().collect();
    let deleted = leaving.prospects.iter().filter(|it| it.goes());
    leaving.unmet.extend(deleted.map(|it| {
        let address = &it.address;
        match it.is_deposed {
            true => format!("{address} has a deposed object, and deleting it stays Terraform's"),
            false => format!("{address} is not in the files, and deleting it stays Terraform's"),
        }
    }));
    leaving
}

fn is_declared(pass: &Pass<'_>, address: &InstanceAddr) -> bool {
    let findings = pass.findings.borrow();
    findings.declared.contains(&address.clone().into())
}

/// `address` is where the `moved` blocks take it.
async fn prospect(
    pass: &Pass<'_>,
    proposals: &Proposals,
    stored: &Instance,
    address: &InstanceAddr,
    adapter: &Arc<Adapter>,
    is_forgotten: bool,
) -> Option<Prospect> {
    let (config, providers) = (pass.folder.config, &pass.folder.providers);
    let block = config.block(&address.block());
    let provider = block.map_or_else(|| stored.provider.clone(), |it| it.provider.to_string());
    let (type_name, _) = adapter.resource(&address.type_name)?;
    let configured = (providers.stored_kind(&pass.evaluator, (&provider, type_name))).await;
    let kind = configured.clone().ok().or_else(|| {
        let (manifest, settings) = (adapter.manifest(), Value::empty_object());
        ResourceType::new(manifest, type_name, &provider, &settings, None).map(Rc::new)
    })?;
    if !stored.is_deposed() && refuse_if_deferred(pass, &kind, &address.block()) {
        return None;
    }

    let mut prospect = Prospect::new(address.clone().into(), kind.clone(), Action::Delete);
    prospect.is_deposed = stored.is_deposed();
    prospect.sensitive = stored.sensitive_paths(&kind.schema.fields);
    prospect.moved_from = (stored.address != *address).then(|| stored.address.clone().into());
    prospect.reason = Some(match stored.is_deposed() {
        true => "an unfinished replacement left it".to_owned(),
        false if config.forgets(address) => "its `removed` block lacks destroy = false".to_owned(),
        false => "it is no longer in the files".to_owned(),
    });
    if is_forgotten {
        prospect.action = Action::Forget;
        prospect.reason = Some("a `removed` block says so".to_owned());
    } else {
        prospect.heed_protection(&recorded_value(&kind.schema.fields, &stored.attributes));
    }
    if block.is_some_and(|it| it.prevent_destroy) && !stored.is_deposed() {
        let warning = "it has prevent_destroy, so Terraform will refuse to plan this";
        prospect.warnings.push(warning.to_owned());
    }

    // What cannot be read is still deleted, so it is shown and counted all the same.
    let live = match configured {
        Ok(_) => read(pass, &kind, stored).await.map_err(|it| it.to_string()),
        Err(Diagnostics(problems)) => Err(problems.into_iter().next()?.message),
    };
    match live {
        Ok(live) => prospect.live = Some(live?),
        Err(why) => uncounted(pass, &mut prospect, "it could not be read", why),
    }
    if let Some(live) = &prospect.live {
        // It was adopted, and Terraform has yet to be told.
        if pass.ledger.holder(&kind.name, &live.id).is_some() {
            return None;
        }
        let is_same = |it: &Observed| it.id == live.id && prospect.goes();
        let mut others = proposals
            .values()
            .filter(|it| it.facts.kind.name == kind.name);
        if let Some(other) = others.find(|it| it.decision.live().is_some_and(is_same)) {
            prospect.warnings.push(format!(
                "{} is the same object; to keep it, write a `moved` or `removed` block",
                other.facts.address
            ));
        }
    }
    Some(prospect)
}

/// Returns whether the block's instances are unknown. Any of them may then go, which a guard cannot
/// let pass.
fn refuse_if_deferred(pass: &Pass<'_>, kind: &ResourceType, block: &BlockAddr) -> bool {
    let Some(reason) = pass.findings.borrow().deferred.get(block).cloned() else {
        return false;
    };
    let location = pass.folder.config.block(block).map(|it| &it.location);
    for objection in objections_in_doubt(kind, &pass.folder.guards()) {
        let message = format!(
            "{block} cannot be planned ({reason}), and {}",
            objection.why
        );
        pass.report((Diagnostic::error(message).at(location.cloned())).help(objection.help));
    }
    true
}

/// `None` only if two reads in a row say that it is gone.
async fn read(pass: &Pass<'_>, kind: &ResourceType, stored: &Instance) -> Answer<Option<Observed>> {
    let source = IdSource::Terraform(stored.attributes.to_string());
    let id = (pass.cloud.provider(kind)?.parse_id(&kind.name, source)).await?;
    let depth = Depth::default().full(&kind.schema);
    match pass.cloud.read(kind, &id, &depth).await? {
        None => pass.cloud.reread(kind, &id, &depth).await,
        found => Ok(found),
    }
}
