//! Meeting a decision's needs until there is one. Plan and apply differ only in how they read.

use std::sync::Arc;

use trueup_core::decide::{Decided, Facts, Need, Rigor, Undecided, decide};
use trueup_core::state::Record;
use trueup_core::{Diagnostic, Diagnostics, ObjectAddr, Observed, Owned, ResourceType};

use crate::retry::HoldUps;
use crate::{Cloud, World};

pub(crate) async fn gather(
    world: World<'_>,
    facts: &mut Facts,
    read: impl AsyncFn(&Facts, &str, Rigor) -> Result<(Option<Observed>, Rigor), Diagnostic>,
) -> Result<Decided, Diagnostics> {
    let mut hold_ups = HoldUps::default();
    loop {
        let need = match decide(facts) {
            Ok(decided) => return Ok(decided),
            Err(Undecided::Refused(problems)) => return Err(problems),
            Err(Undecided::Needs(need)) => *need,
        };
        match need {
            Need::Read { id, rigor } => {
                let (object, rigor) = read(facts, &id, rigor).await?;
                facts.evidence.add_reading(&id, object, rigor);
            }
            Need::Check(write) => {
                let verdict = (world.cloud.check(&facts.kind, &facts.for_adapter(&write))).await;
                let verdict = verdict.map_err(|error| facts.error(error.path(), &error))?;
                facts.evidence.add_verdict(write, verdict.value);
                if verdict.was_held_up {
                    hold_ups.count(facts)?;
                    facts.evidence.forget_readings();
                }
            }
            Need::Reassign(owned) => facts.reassign(*owned),
        }
    }
}

/// With every record in the form that today's schema has.
pub async fn upgraded(
    cloud: &dyn Cloud,
    address: &ObjectAddr,
    kind: &ResourceType,
    mut owned: Owned,
) -> Result<Owned, Diagnostic> {
    let in_succession = owned.succession.iter_mut();
    let records = in_succession.flat_map(|it| it.successor.iter_mut().chain([&mut it.old]));
    for record in records.chain(&mut owned.current) {
        if record.type_name != kind.name || record.schema_version != kind.schema.version {
            let upgrading = upgrade(cloud, kind, Arc::make_mut(record)).await;
            upgrading.map_err(|it| Diagnostic {
                message: format!("{address}: {}", it.message),
                ..it
            })?;
        }
    }
    Ok(owned)
}

async fn upgrade(
    cloud: &dyn Cloud,
    kind: &ResourceType,
    record: &mut Record,
) -> Result<(), Diagnostic> {
    let (stored, current) = (record.schema_version, kind.schema.version);
    if record.type_name != kind.name {
        return Err(Diagnostic::error(format!(
            "the state holds a {} at this address",
            record.type_name
        )));
    }
    if stored > current {
        let message = format!(
            "it was stored under schema version {stored}, and this adapter knows only up to {current}"
        );
        return Err(
            Diagnostic::error(message).help("use the newer trueup or adapter that stored it")
        );
    }
    let declared = (cloud.upgrade(kind, stored, &record.declared).await).map_err(|error| {
        Diagnostic::error(format!("its stored value cannot be upgraded: {error}"))
    })?;
    (record.schema_version, record.declared) = (current, Arc::new(declared));
    Ok(())
}
