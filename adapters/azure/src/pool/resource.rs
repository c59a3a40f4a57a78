use trueup_adapter_sdk::manifest::{Discovery, NameSuffix, Naming, Pool, ResourceSchema, Timeouts};
use trueup_adapter_sdk::*;

use super::check::{LONGEST_NAME, LONGEST_WINDOWS_NAME};
use super::table::{AUTOSCALER, SPOT_TAINT};
use super::{check, default, read, table, wire};
use crate::arm::{self, ARM};
use crate::ids::{self, ClusterId, PoolId};
use crate::{cluster, kubeconfig, operations, provisioning};

pub(crate) const NAME: &str = "azurerm_kubernetes_cluster_node_pool";
const NAME_LABELS: [&str; 2] = ["kubernetes.azure.com/agentpool", "agentpool"];

/// Terraform's provider changes these by way of `temporary_name_for_rotation`.
const ROTATED: [&str; 15] = [
    "fips_enabled",
    "host_encryption_enabled",
    "kubelet_config",
    "kubelet_disk_type",
    "linux_os_config",
    "max_pods",
    "node_public_ip_enabled",
    "os_disk_size_gb",
    "os_disk_type",
    "pod_subnet_id",
    "snapshot_id",
    "ultra_ssd_enabled",
    "vm_size",
    "vnet_subnet_id",
    "zones",
];

pub(crate) struct NodePool;

impl Resource for NodePool {
    fn name(&self) -> &'static str {
        NAME
    }

    fn table(&self) -> Table {
        table()
    }

    fn schema(&self) -> ResourceSchema {
        let path = |path: &str| Some(path.to_owned());
        let sample = json!({
            "name": "sample",
            "kubernetes_cluster_id": "${azurerm_kubernetes_cluster.id}",
            "vm_size": "Standard_D2s_v5",
        });
        let discovery = Discovery::default()
            .referring("kubernetes_cluster_id", "id") // Terraform's provider compares the Spot taint and label too.
            .stating(&["node_taints", "node_labels"])
            .inheriting("orchestrator_version", &["kubernetes_version"])
            .usually("kubelet_disk_type", "OS")
            .usually("os_disk_size_gb", 128)
            .usually("os_sku", "Ubuntu");
        let suffix = NameSuffix::new("", 3).shorter_if("os_type", "Windows", LONGEST_WINDOWS_NAME);
        ResourceSchema {
            doc: "An AKS node pool.".into(),
            parent: Some(cluster::NAME.into()),
            listable: true,
            discovery: Some(discovery),
            identity: ["kubernetes_cluster_id", "name"].map(Into::into).into(),
            unique: true,
            import_id: path("{kubernetes_cluster_id}/agentPools/{name}"),
            naming: Some(Naming {
                field: "name".into(),
                prefix_field: None,
                default_prefix: "np".into(),
                max_length: LONGEST_NAME,
            }),
            name_suffix: Some(suffix),
            timeouts: Timeouts {
                create: 60,
                update: 60,
                delete: 60,
            },
            pool: Some(Pool {
                count: "node_count".into(),
                autoscaler: path(AUTOSCALER),
                minimum: path("min_count"),
                maximum: path("max_count"),
                zones: path("zones"),
                node_labels: path("node_labels"),
                rotated: ROTATED.map(Into::into).into(),
                // A default pool's only taint is that of `only_critical_addons_enabled`.
                rotated_inline: vec!["node_taints".into()],
                ..Pool::default()
            }),
            sample: sample.as_object().cloned().unwrap_or_default(),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        read::read(cx, ids)
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let Some(name) = desired.text("name").filter(|name| check::is_plain(name)) else {
            return Ok(Vec::new());
        };
        let id = ClusterId::of_pool(desired)?.pool(name);
        Ok(Vec::from_iter(
            cx.get(&arm::get(id.read_path()))?.map(|_| id.key()),
        ))
    }

    fn list(&self, cx: &Context, cluster: &str) -> Result<Vec<String>> {
        read::list(cx, ClusterId::parse(cluster)?)
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        Ok(PoolId::parse(ids::given(source))?.key())
    }

    fn normalize(&self, _: &Context, pool: &mut Document) -> Result<()> {
        if pool.is_inline() {
            default::as_pool(&mut pool.value);
        }
        // Modules write one `upgrade_settings` for every pool, and AKS refuses these two for Spot.
        if pool.value.text("priority") == Some("Spot") {
            pool.value.pull("upgrade_settings.max_surge");
            pool.value.pull("upgrade_settings.max_unavailable");
            // AKS adds this one by itself, so deleting it from the files must not try to remove it.
            if let Some(Value::Array(taints)) = pool.value.get_mut("node_taints") {
                taints.retain(|taint| taint != SPOT_TAINT);
            }
        }
        Ok(())
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        check::check(cx, change)
    }

    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        Ok(vec![match change {
            Change::Create(desired) => create(&desired.value)?,
            Change::Update(change) => update(change)?,
            Change::Delete { live, .. } => {
                let id = PoolId::parse(&live.id)?;
                let call = Call::new(arm::request(Method::Delete, id.path()));
                call.locking(Lock::shared(id.cluster.key()))
                    .with_effect(Effect::RemovesNodes)
            }
        }])
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        operations::follow(cx, step)
    }

    fn locate_nodes(&self, cx: &Context, pool: &Object) -> Result<NodeGroup> {
        let id = PoolId::parse(&pool.id)?;
        Ok(NodeGroup {
            access: kubeconfig::access(cx, id.cluster)?,
            selector: vec![(NAME_LABELS[0].into(), id.name.into())],
            identity_labels: NAME_LABELS.map(Into::into).into(),
        })
    }
}

/// A new pool's properties, with its name.
pub(super) fn new_profile(declared: &Value) -> Value {
    let mut profile = wire::close(table().create(declared).body, declared);
    profile.put("type", "VirtualMachineScaleSets");
    profile
}

fn body(mut profile: Value) -> Value {
    profile.pull("name");
    json!({ "properties": profile })
}

fn create(declared: &Value) -> Result<Call> {
    let id = ClusterId::of_pool(declared)?.pool(declared.text("name").unwrap_or_default());
    let lock = Lock {
        key: id.cluster.key(),
        // Azure cannot join two scale sets to a subnet at once.
        exclusive: declared.text("vnet_subnet_id").is_some(),
    };
    let call = Call::new(arm::put_new(id.path(), body(new_profile(declared))));
    Ok(call
        .delivering(table().create(declared).delivers)
        .locking(lock))
}

fn update(update: &Update) -> Result<Call> {
    let live = &update.live;
    let id = PoolId::parse(live.value.text("id").unwrap_or(&live.id))?;
    let target = Target {
        service: ARM,
        path: id.path(),
        lock: None,
    };
    let unchanged = || Call::new(arm::get(id.path()).body(live.raw.clone()));
    let mut call = table()
        .update(update, &target)?
        .pop()
        .unwrap_or_else(unchanged);
    let edited = call.request.body.take().unwrap_or_default();
    let profile = wire::close(edited, &update.desired.value);
    call.request = arm::put_over(id.path(), &live.raw, body(profile));
    provisioning::finish_with(update, &mut call);
    Ok(call.locking(Lock::shared(id.cluster.key())))
}
