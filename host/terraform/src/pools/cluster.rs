//! What becomes of a cluster in this run, and what that means for its pools.

use trueup_core::{Depth, Value};
use trueup_runtime::adapters::IdSource;

use crate::change::Change;
use crate::notes::Reason;
use crate::plan::takes_nodes_along;

/// The pools in this cluster that the plan takes to stay, as when they refer to it only by name.
pub(super) async fn pools_left_behind(change: &Change, cluster: &str) -> Vec<String> {
    let (run, connection) = (change.run(), &change.resource.connection);
    let (Ok(access), Ok(own)) = (connection.access(), change.resource.kind()) else {
        return Vec::new();
    };
    let plan = run.rest_of_plan.going_and_coming(&run.tool).await;
    let ([going, _], mut names) = (plan.unwrap_or_default(), Vec::new());
    for it in run
        .rest_of_plan
        .staying()
        .iter()
        .filter(|it| own.hosts_pools && !going.contains(it))
    {
        let reading = async {
            let kind = access
                .kind(&it.type_name)
                .ok()
                .filter(|it| it.schema.pool.is_some())?;
            let source = IdSource::Terraform(it.attributes.to_json().to_string());
            let id = access.provider().parse_id(&kind.name, source).await.ok()?;
            access
                .cloud_for_planning()
                .read(&kind, &id, &Depth::default())
                .await
                .ok()?
        };
        let inside = reading
            .await
            .filter(|it| it.parent.as_deref() == Some(cluster));
        names.extend(inside.map(|it| name_in(change, &it.value).unwrap_or(it.id)));
    }
    names
}

pub(super) fn name_in(change: &Change, value: &Value) -> Option<String> {
    Some(value.at(change.resource.name_field())?.as_str()?.to_owned())
}

/// Whether the plan deletes or replaces the cluster with this id.
pub(super) async fn cluster_goes(
    change: &Change,
    cluster: &Option<String>,
) -> Result<bool, Reason> {
    let (run, connection) = (change.run(), &change.resource.connection);
    let Some((type_name, cluster)) = change.resource.schema.parent.as_ref().zip(cluster.as_ref())
    else {
        return Ok(false);
    };
    let (access, adapter) = (connection.access()?, &connection.stand_in.adapter);
    let [going, _] = run
        .rest_of_plan
        .going_and_coming(&run.tool)
        .await
        .map_err(Reason)?;
    for it in going {
        if adapter
            .resource(&it.type_name)
            .is_some_and(|(name, _)| name == type_name)
            && takes_nodes_along(adapter, &it.type_name, &it.attributes)
        {
            let source = IdSource::Terraform(it.attributes.to_json().to_string());
            if access
                .provider()
                .parse_id(type_name, source)
                .await
                .is_ok_and(|id| id == *cluster)
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
