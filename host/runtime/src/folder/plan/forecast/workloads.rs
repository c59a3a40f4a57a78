//! The budgets and workloads that are in the way of a pool that Terraform deletes or replaces.
//! These are only warnings, since Terraform goes ahead regardless.

use trueup_core::forecast::Prospect;
use trueup_core::plan::{Action, Strategy};
use trueup_core::schema::Pool;
use trueup_core::{Observed, pool};
use trueup_engine::Outlook;

use super::all;
use super::residents::Going;
use crate::folder::pass::Pass;
use crate::folder::residents::name_in;
use crate::kubernetes::{Error, Nodes};

pub(super) async fn warn(pass: &Pass<'_>, prospects: &mut [Prospect]) {
    if pass.folder.options.no_drain {
        return;
    }
    // When the whole cluster goes, no pod has anywhere to go and no budget counts.
    let going = Going::of(prospects);
    let pools = prospects.iter().enumerate().filter_map(|(position, it)| {
        let (shape, live) = it.kind.schema.pool.as_ref().zip(it.live.as_ref())?;
        let matters = it.goes() && going.home_of(&it.kind, live).is_none();
        matters.then_some((position, it, shape, live))
    });
    let pools: Vec<_> = pools.collect();
    let surveys = pools
        .iter()
        .map(async |&(position, prospect, shape, live)| {
            let neighbours = pools.iter().filter(|it| it.3.parent == live.parent);
            let leaving = neighbours.flat_map(|(_, it, _, live)| {
                (name_in(&it.kind, &live.value).into_iter()).chain([live.id.as_str()])
            });
            let leaving: Vec<_> = leaving.map(str::to_owned).collect();
            let found = obstacles(pass, prospect, (shape, live), &leaving).await;
            let unchecked = |error| {
                let warning = format!("its workloads were not checked: {error}");
                vec![pass.folder.catalog.redact(&warning)]
            };
            (position, found.unwrap_or_else(unchecked))
        });
    for (position, warnings) in all(surveys).await {
        prospects[position].warnings.extend(warnings);
    }
}

/// `leaving` has the names and ids of the cluster's pools that go.
async fn obstacles(
    pass: &Pass<'_>,
    prospect: &Prospect,
    (shape, live): (&Pool, &Observed),
    leaving: &[String],
) -> Result<Vec<String>, Error> {
    if pool::node_total(shape, &live.value) == 0 && !prospect.is_uncounted {
        return Ok(Vec::new());
    }
    let (folder, kind) = (pass.folder, &prospect.kind);
    let provider = folder.providers.connections.serving(kind)?;
    let kubeconfig = folder.options.kubeconfig.as_deref();
    let nodes = Nodes::locate(&provider, &kind.name, live, kubeconfig).await?;
    let successor = prospect.desired.as_ref();
    let outlook = successor.map(|desired| Outlook::of(shape, desired, &live.value));
    let survey = nodes.survey(&outlook.unwrap_or_default()).await?;
    if survey.node_count == 0 {
        let warning = "its workloads were not checked: Kubernetes lists none of its nodes";
        return Ok(vec![warning.to_owned()]);
    }

    let mut warnings = Vec::new();
    for budget in &survey.spent_budgets {
        warnings.push(format!(
            "the disruption budget {budget} allows no eviction now, and covers pods on these nodes"
        ));
    }
    if prospect.action != Action::Replace(Strategy::CreateFirst) {
        let meanwhile = successor.map_or("", |_| " until the new pool is Ready");
        for (workload, why) in nodes.stranded_without(leaving).await? {
            warnings.push(format!(
                "no node that stays can run {workload}{meanwhile}: {why}"
            ));
        }
    }
    for (workload, why) in survey.stranded.iter().filter(|_| successor.is_some()) {
        warnings.push(format!("{workload} could not run on the new pool: {why}"));
    }
    for pod in &survey.unmanaged {
        warnings.push(format!(
            "the pod {pod} has no controller, so nothing makes it again"
        ));
    }
    Ok(warnings)
}
