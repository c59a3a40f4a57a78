use trueup_adapter_sdk::manifest::{Discovery, Embedded, ResourceSchema, Timeouts};
use trueup_adapter_sdk::*;

use super::{calls, check, maintenance, read};
use crate::ids::{self, ClusterId};
use crate::{arm, operations, pool};

pub(crate) const NAME: &str = "azurerm_kubernetes_cluster";

pub(crate) struct Cluster;

impl Resource for Cluster {
    fn name(&self) -> &'static str {
        NAME
    }

    fn table(&self) -> Table {
        super::table::table()
    }

    fn schema(&self) -> ResourceSchema {
        let sample = json!({
            "name": "sample",
            "resource_group_name": "samples",
            "location": "westeurope",
            "dns_prefix": "sample",
            "identity": { "type": "SystemAssigned" },
            "default_node_pool": { "name": "system", "vm_size": "Standard_D2s_v5" },
        });
        ResourceSchema {
            doc: "An AKS cluster, with its default pool and its maintenance windows.".into(),
            identity: ["resource_group_name", "name"].map(Into::into).into(),
            unique: true,
            import_id: Some("{id}".into()),
            discovery: Some(discovery()),
            timeouts: Timeouts {
                create: 90,
                update: 90,
                delete: 90,
            },
            embedded: vec![Embedded {
                child_type: pool::NAME.into(),
                field: "default_node_pool".into(),
                link: [("kubernetes_cluster_id".into(), "id".into())].into(),
                implicit: None,
            }],
            sample: sample.as_object().cloned().unwrap_or_default(),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], options: &ReadOptions) -> Result<Vec<Reading>> {
        read::read(cx, ids, options)
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let id = ClusterId::of(cx, desired)?;
        Ok(Vec::from_iter(
            cx.get(&arm::get(id.read_path()))?.map(|_| id.key()),
        ))
    }

    fn list_all(&self, cx: &Context) -> Result<Listing> {
        let path = format!(
            "{}/managedClusters",
            ids::service_path(ids::subscription(cx)?)
        );
        let missing = || Error::internal("the subscription has no list of clusters");
        let clusters = arm::list(cx, path)?.ok_or_else(missing)?;
        let key = |it: &Value| Ok(ClusterId::parse(it.text("id").unwrap_or_default())?.key());
        Ok(clusters.iter().map(key).collect::<Result<Vec<_>>>()?.into())
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        Ok(ClusterId::parse(ids::given(source))?.key())
    }

    fn normalize(&self, _: &Context, cluster: &mut Document) -> Result<()> {
        maintenance::drop_unused(&mut cluster.value);
        Ok(())
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        check::check(cx, change)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(desired) => calls::create(cx, &desired.value),
            Change::Update(update) => calls::update(update),
            Change::Delete { live, .. } => {
                let id = ClusterId::parse(&live.id)?;
                let call = Call::new(arm::request(Method::Delete, id.path()));
                Ok(vec![
                    call.locking(Lock::exclusive(id.key()))
                        .with_effect(Effect::RemovesNodes),
                ])
            }
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        operations::follow(cx, step)
    }
}

fn discovery() -> Discovery {
    Discovery::default()
        .usually("node_resource_group", "MC_*")
        .usually("network_profile.network_policy", "none")
        .usually("network_profile.pod_cidr", "10.244.0.0/16")
        .usually("network_profile.service_cidr", "10.0.0.0/16")
        .usually("network_profile.dns_service_ip", "10.0.0.10")
        .usually("network_profile.ip_versions", vec!["IPv4"])
        .usually(
            "network_profile.load_balancer_profile.managed_outbound_ip_count",
            1,
        )
        .deriving(&[
            "kubelet_identity",
            "network_profile.pod_cidrs",
            "network_profile.service_cidrs",
        ])
}
