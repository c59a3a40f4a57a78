use trueup_adapter_sdk::manifest::{Naming, Pool, ResourceSchema, Timeouts};
use trueup_adapter_sdk::*;

use super::check::LONGEST_NAME;
use super::groups::ZONE_COUNTS;
use crate::ids::{ClusterId, PoolId};
use crate::provider::CONTAINER;
use crate::versions::{DEFAULT, LATEST, ServerConfig, components};
use crate::{cluster, discovery, operations, rows};

pub(crate) const NAME: &str = "google_container_node_pool";
const NAME_LABEL: &str = "cloud.google.com/gke-nodepool";

pub(crate) struct NodePool;

impl Resource for NodePool {
    fn name(&self) -> &'static str {
        NAME
    }

    fn table(&self) -> Table {
        super::table::table()
    }

    fn schema(&self) -> ResourceSchema {
        let path = |path: &str| Some(path.to_owned());
        let sample = json!({
            "name": "sample",
            "cluster": "${google_container_cluster.id}",
            "initial_node_count": 1,
        });
        ResourceSchema {
            doc: "A GKE node pool.".into(),
            parent: Some(cluster::NAME.into()),
            listable: true,
            discovery: Some(discovery::of_pool()),
            identity: ["project", "location", "cluster", "name"]
                .map(Into::into)
                .into(),
            unique: true,
            naming: Some(Naming {
                field: "name".into(),
                prefix_field: path("name_prefix"),
                default_prefix: "pool-".into(),
                max_length: LONGEST_NAME as u32,
            }),
            timeouts: Timeouts {
                create: 120,
                update: 120,
                delete: 120,
            },
            guards: rows::deletion_policy_guards(),
            pool: Some(Pool {
                count: "node_count".into(),
                initial_count: path("initial_node_count"),
                autoscaler: path("autoscaling"),
                minimum: path("autoscaling.min_node_count"),
                maximum: path("autoscaling.max_node_count"),
                total_minimum: path("autoscaling.total_min_node_count"),
                total_maximum: path("autoscaling.total_max_node_count"),
                zone_counts: path(ZONE_COUNTS),
                always_autoscaled_if: vec!["queued_provisioning.enabled".into()],
                zones: path("node_locations"),
                count_per_zone: true,
                node_labels: path("node_config.labels"),
                node_outputs: ["instance_group_urls", "managed_instance_group_urls"]
                    .map(Into::into)
                    .into(),
                ..Pool::default()
            }),
            sample: sample.as_object().cloned().unwrap_or_default(),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], options: &ReadOptions) -> Result<Vec<Reading>> {
        super::read::read(cx, ids, options)
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let Some(name) = desired.text("name").filter(|name| !name.contains('{')) else {
            return Ok(Vec::new());
        };
        let id = ClusterId::of_pool(cx, desired)?.pool(name)?;
        Ok(cx.get(&id.get())?.iter().map(|_| id.to_string()).collect())
    }

    fn list(&self, cx: &Context, cluster: &str) -> Result<Vec<String>> {
        let id = ClusterId::parse(cluster)?;
        let cluster = cx.get(&id.get())?.unwrap_or_default();
        // Autopilot and node auto-provisioning make and remove pools as workloads come and go.
        let is_gkes = |pool: &&Value| {
            cluster.flag("autopilot.enabled") || pool.flag("autoscaling.autoprovisioned")
        };
        (cluster
            .items("nodePools")
            .iter()
            .filter(|pool| !is_gkes(pool)))
        .filter_map(|pool| pool.text("name"))
        .map(|name| Ok(id.pool(name)?.to_string()))
        .collect()
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        Ok(PoolId::from_source(cx, source)?.to_string())
    }

    fn normalize(&self, cx: &Context, pool: &mut Document) -> Result<()> {
        if let Some(cluster) = pool.value.text("cluster").filter(|id| id.contains('/')) {
            let location = ClusterId::parse(cluster)?.location;
            for (field, part) in [
                ("project", location.project.to_owned()),
                ("location", location.name.to_owned()),
            ] {
                if pool.value.text(field).is_some() {
                    pool.value.put(field, part);
                }
            }
        }
        if let Some(version) = resolve_version(cx, pool)? {
            pool.value.put("version", version);
        }
        Ok(())
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        super::check::check(cx, change)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        // GKE runs several pools' operations at once, but none beside one of the cluster's own.
        let lock = |cluster: ClusterId| Lock::shared(cluster.to_string());
        match change {
            Change::Create(desired) => Ok(vec![super::create::create(
                cx,
                &self.table(),
                &desired.value,
            )?]),
            Change::Update(update) => {
                let id = PoolId::parse(&update.live.id)?;
                let target = Target {
                    service: CONTAINER,
                    path: id.to_string(),
                    lock: Some(lock(id.cluster)),
                };
                self.table().update(update, &target)
            }
            Change::Delete { live, .. } => {
                let id = PoolId::parse(&live.id)?;
                let call = Call::new(Request::new(CONTAINER, Method::Delete, id.to_string()));
                Ok(vec![
                    call.locking(lock(id.cluster))
                        .with_effect(Effect::RemovesNodes),
                ])
            }
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        operations::follow(cx, step)
    }

    fn locate_nodes(&self, cx: &Context, pool: &Object) -> Result<NodeGroup> {
        let id = PoolId::parse(&pool.id)?;
        let cluster = cx.require(&id.cluster.get())?;
        let endpoint = reachable_endpoint(&cluster)
            .ok_or_else(|| Error::internal("the cluster has no endpoint"))?;
        // The DNS endpoint has a public certificate; only the IP one is signed by the cluster.
        let authority = (cluster.text("masterAuth.clusterCaCertificate"))
            .filter(|_| !endpoint.ends_with(".gke.goog"));
        let scheme = if endpoint.contains("://") {
            ""
        } else {
            "https://"
        };
        Ok(NodeGroup {
            access: ClusterAccess::Server(ApiServer {
                url: format!("{scheme}{endpoint}"),
                ca_certificate: authority.map(Into::into),
                service: CONTAINER.into(),
            }),
            selector: vec![(NAME_LABEL.into(), id.name.into())],
            identity_labels: vec![NAME_LABEL.into()],
        })
    }
}

/// A private cluster's `endpoint` is an address inside its network. Its DNS endpoint can be reached
/// from anywhere, if it lets users in.
fn reachable_endpoint(cluster: &Value) -> Option<&str> {
    let endpoints = &cluster["controlPlaneEndpointsConfig"];
    let prefers_dns = endpoints.flag("dnsEndpointConfig.allowExternalTraffic")
        && !endpoints.flag("ipEndpointsConfig.enablePublicEndpoint");
    let dns = endpoints.text("dnsEndpointConfig.endpoint");
    dns.filter(|_| prefers_dns).or(cluster.text("endpoint"))
}

/// What `latest` or `-` stands for, which depends on the control plane.
fn resolve_version(cx: &Context, pool: &Document) -> Result<Option<String>> {
    let Some(alias @ (LATEST | DEFAULT)) = pool.value.text("version") else {
        return Ok(None);
    };
    let Some(id) = ClusterId::of_planned_pool(cx, pool)? else {
        return Ok(None);
    };
    let cluster = cx.get(&id.get())?.unwrap_or_default();
    let Some(control_plane) = cluster.text("currentMasterVersion") else {
        return Ok(None);
    };
    if alias == DEFAULT {
        return Ok(Some(control_plane.into()));
    }
    let offer = ServerConfig::fetch(cx, id.location)?;
    let mut versions = offer.for_nodes().into_iter();
    let newest = versions.find(|version| components(version) <= components(control_plane));
    Ok(Some(newest.unwrap_or(control_plane).into()))
}
