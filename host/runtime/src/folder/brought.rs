//! Inline children that an unfinished create made, and that the files no longer declare.

use std::sync::Arc;

use trueup_core::desired::blank_record;
use trueup_core::state::Record;
use trueup_core::{ChildKey, Depth, Desired, Diagnostic, Diagnostics, ObjectAddr, Owned, Value};
use trueup_engine::{Cloud, Journal};

use super::pass::Pass;

/// Gives each of them a record, so that it is an orphan like any other.
pub(super) async fn record_undeclared(pass: &Pass<'_>) -> Result<(), Diagnostics> {
    let unfinished = pass
        .ledger
        .state()
        .objects
        .iter()
        .filter(|(address, record)| {
            record.unfinished
                && !record.brought.is_empty()
                && pass.scope.has_instance(&address.instance)
        })
        .map(|(address, record)| (address.clone(), record.clone()))
        .collect::<Vec<_>>();
    for (address, record) in unfinished {
        record_children_of(pass, &address, &record).await?;
    }
    Ok(())
}

async fn record_children_of(
    pass: &Pass<'_>,
    parent: &ObjectAddr,
    record: &Record,
) -> Result<(), Diagnostics> {
    let (providers, failure) = (&pass.folder.providers, |it| {
        Diagnostic::error(format!("{parent}: {it}"))
    });
    let kind = providers
        .stored_kind(&pass.evaluator, (&record.provider, &record.type_name))
        .await?;
    let Some(live) = pass
        .cloud
        .read(&kind, &record.id, &Depth::default())
        .await
        .map_err(failure)?
    else {
        return Ok(());
    };
    for brought in &record.brought {
        let child = Some(ChildKey {
            field: brought.field.clone(),
            key: brought.key.clone(),
        });
        let address = ObjectAddr {
            instance: parent.instance.clone(),
            child,
        };
        let is_known = pass.findings.borrow().declared.contains(&address)
            || pass.ledger.owned(&address).current.is_some();
        let Some(embedding) = kind
            .schema
            .embedded
            .iter()
            .find(|it| it.field == brought.field && !is_known)
        else {
            continue;
        };
        let (kind, mut identity) = (
            providers.sibling(&kind, &embedding.child_type)?,
            Value::empty_object(),
        );
        for (own, parents) in &embedding.link {
            identity.put(own, live.value.at(parents).cloned());
        }
        (kind.schema.naming.iter())
            .for_each(|it| identity.put(&it.field, Some(brought.name.clone())));
        let found = pass.cloud.find(&kind, &identity).await.map_err(failure)?;
        if let Some(id) = found
            .iter()
            .find(|id| pass.ledger.holder(&kind.name, id).is_none())
        {
            let blank = blank_record(&Desired::plain(address.clone(), kind, identity), id);
            let current = Some(Arc::new(Record {
                parent: Some(live.id.clone()),
                ..blank
            }));
            pass.ledger.put(
                &address,
                &Owned {
                    current,
                    ..Owned::default()
                },
            );
        }
    }
    Ok(())
}
