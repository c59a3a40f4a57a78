//! Telling a recording where the cloud holds secrets that the files may not spell out any more.

use std::collections::BTreeMap;

use trueup_config::{Evaluator, Phase};
use trueup_core::desired::blank_record;
use trueup_core::state::State;
use trueup_core::{Depth, secrecy};

use super::Folder;
use super::claims::Claimed;
use crate::ports::Vendors;
use crate::recording::{Traffic, for_object};

/// Keeps these reads apart from the command's own when a recording is replayed.
const READER: &str = "(objects with secrets)";

/// A list, or a cluster, also shows objects that the command never reads, such as those outside
/// `-target`. Only an object's own reading tells which of its texts are the secret ones.
pub(super) async fn read_holders(folder: &Folder<'_>, state: &State) {
    if matches!(folder.catalog.traffic(), Traffic::Live) || folder.has_read_holders.replace(true) {
        return;
    }
    let mut batches: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let successions = state.successions.values();
    let in_successions = successions.flat_map(|it| it.successor.iter().chain([&it.old]));
    for record in state.objects.values().chain(in_successions) {
        if !record.secrets_left.is_empty()
            || record
                .declared
                .to_json()
                .to_string()
                .contains(secrecy::MASK)
        {
            let stored = (record.provider.as_str(), record.type_name.as_str());
            batches.entry(stored).or_default().push(record.id.clone());
        }
    }
    let evaluator = Evaluator::new(folder.config, Phase::Plan);
    let cloud = Vendors::sharing_reads(&folder.providers.connections);
    // A failure is for the command to report, if it needs that object itself.
    let reading = for_object(Some(READER.to_owned()), async {
        for (stored, ids) in batches {
            if let Ok(Some(kind)) = folder.providers.try_stored_kind(&evaluator, stored).await {
                cloud.read_ahead(&kind, ids, &Depth::default()).await;
            }
        }
    });
    let reading = Box::pin(reading);
    folder.clock.cancel.run_until_cancelled(reading).await;
}

/// Where the files have a secret, the cloud may still have the one before it.
pub(super) fn note_declaration(folder: &Folder<'_>, claimed: &Claimed) {
    let desired = &claimed.declared.desired;
    if let Some(recorder) = folder.catalog.traffic().recorder()
        && !desired.sensitive.is_empty()
        && let Some(claim) = claimed.claim()
    {
        let declared = blank_record(desired, &claim.id).declared;
        recorder.note_declaration(claim.id, &declared);
    }
}
