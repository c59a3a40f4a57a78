//! Under `--tfstate`: what Terraform's next apply will create, replace and delete.
//!
//! A plan's proposals are repairs, and take Terraform's objects to stay as they are. The forecast
//! is made from them afterwards and kept apart, so that apply has no way to act on it.

mod declared;
mod leaving;
mod residents;
mod workloads;

pub(super) use leaving::{Leaving, leaving};
use trueup_core::forecast::Prospect;
use trueup_core::plan::{Forecast, ObjectPlan};
use trueup_core::review::Proposals;
use trueup_core::{Depth, Diagnostic, Diagnostics, MaxDisruption, show};
use trueup_engine::Cloud;

use crate::folder::TerraformState;
use crate::folder::pass::Pass;

/// Enough to keep the vendors' request limits full.
const OBJECTS_AT_ONCE: usize = 32;

/// It leaves the pass's evaluator with the values that Terraform would see, so it comes last.
pub(super) async fn forecast(
    pass: &Pass<'_>,
    terraform: &TerraformState,
    proposals: &Proposals,
    leaving: Leaving,
) -> Forecast {
    heed_tofu_files(pass, terraform);
    let mut prospects = declared::prospects(pass, terraform, proposals).await;
    let proposed = prospects.iter().filter_map(|it| proposals.get(&it.address));
    let mut unmet: Vec<_> = proposed.flat_map(|it| it.remarks.unmet.clone()).collect();
    unmet.extend(leaving.unmet);
    prospects.extend(leaving.prospects);
    residents::add(pass, proposals, &mut prospects).await;
    count_nodes(pass, &mut prospects).await;
    prospects.sort_by(|left, right| left.address.cmp(&right.address));

    let guards = pass.folder.guards();
    for prospect in &prospects {
        pass.report(Diagnostics(prospect.objections(&guards)));
    }
    if !pass.has_errors() {
        workloads::warn(pass, &mut prospects).await;
    }
    let mut passed_over = pass.findings.borrow().foreign.clone();
    passed_over.sort();
    Forecast {
        objects: prospects.iter().map(|it| row(it, proposals)).collect(),
        unmet,
        passed_over,
        deleted_unseen: leaving.foreign.into_iter().collect(),
    }
}

/// A request could keep a pool in `main.tofu`, for trueup to see, and delete it from `main.tf`.
fn heed_tofu_files(pass: &Pass<'_>, terraform: &TerraformState) {
    let (folder, has_objects) = (pass.folder, terraform.instances().next().is_some());
    let Some(file) = folder.config.tofu_file() else {
        return;
    };
    if terraform.is_opentofus || !has_objects {
        return;
    }
    let message = format!(
        "the state seems to be Terraform's, which does not read {file}, so its apply may do other things than this plan shows"
    );
    let is_relied_on =
        folder.catalog.policy().is_some() || folder.options.max_disruption < MaxDisruption::Replace;
    let problem = match is_relied_on {
        true => Diagnostic::error(message),
        false => Diagnostic::warning(message),
    };
    pass.report(problem.help("keep to .tf files, or give a state that OpenTofu wrote"));
}

/// With no repair to show, the object has only this row, which takes over what its own would say.
fn row(prospect: &Prospect, proposals: &Proposals) -> ObjectPlan {
    let mut row = prospect.row();
    let proposal = proposals.get(&prospect.address);
    let own = proposal.filter(|_| !prospect.is_deposed).map(show::rows);
    for own in own.into_iter().flatten().filter(|it| !it.has_work()) {
        row.health = own.health;
        row.notes.extend(own.notes);
        row.warnings.extend(own.warnings);
    }
    row
}

/// A pool that needs no repair was read only far enough to compare it.
async fn count_nodes(pass: &Pass<'_>, prospects: &mut [Prospect]) {
    let pools = prospects
        .iter_mut()
        .filter(|it| it.kind.schema.pool.is_some());
    let counting = pools.map(async |prospect| {
        let (kind, Some(live)) = (&prospect.kind, &prospect.live) else {
            return;
        };
        let depth = (prospect.desired.as_ref()).map_or_else(Depth::default, |it| it.depth(None));
        let depth = depth.full(&kind.schema);
        match pass.cloud.read(kind, &live.id, &depth).await {
            Ok(Some(live)) => prospect.live = Some(live),
            Ok(None) => prospect.is_uncounted = true,
            Err(error) => uncounted(pass, prospect, "its nodes could not be counted", error),
        }
    });
    all(counting).await;
}

fn uncounted(pass: &Pass<'_>, prospect: &mut Prospect, what: &str, why: impl std::fmt::Display) {
    let warning = pass.folder.catalog.redact(&format!("{what}: {why}"));
    prospect.warnings.push(warning);
    prospect.is_uncounted = true;
}

async fn all<T>(work: impl Iterator<Item = impl Future<Output = T>>) -> Vec<T> {
    use futures::StreamExt;
    let work = futures::stream::iter(work.map(Box::pin));
    work.buffered(OBJECTS_AT_ONCE).collect().await
}
