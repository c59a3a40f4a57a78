//! The adapter reads every recorded object, and follows every recorded write.

use trueup_adapter_azure::{ADAPTER, EVIDENCE};
use trueup_adapter_sdk::manifest::{Field, Kind};
use trueup_adapter_sdk::*;

use super::tapes::{Recorded, tapes};
use crate::interop::recordings::schema::misfit;

const CLUSTER: &str = "azurerm_kubernetes_cluster";
const POOL: &str = "azurerm_kubernetes_cluster_node_pool";

/// A type, one of its fields, and the place among the reply's properties that it must equal.
#[rustfmt::skip]
const EXPECTED: &[(&str, &str, &str)] = &[
    (CLUSTER, "kubernetes_version", "currentKubernetesVersion"),
    (CLUSTER, "dns_prefix", "dnsPrefix"),
    (CLUSTER, "portal_fqdn", "azurePortalFQDN"),
    (CLUSTER, "network_profile.dns_service_ip", "networkProfile.dnsServiceIP"),
    (CLUSTER, "automatic_upgrade_channel", "autoUpgradeProfile.upgradeChannel"),
    (CLUSTER, "node_os_upgrade_channel", "autoUpgradeProfile.nodeOSUpgradeChannel"),
    (CLUSTER, "windows_profile.admin_username", "windowsProfile.adminUsername"),
    (CLUSTER, "kubelet_identity.client_id", "identityProfile.kubeletidentity.clientId"),
    (CLUSTER, "azure_active_directory_role_based_access_control.azure_rbac_enabled", "aadProfile.enableAzureRBAC"),
    (CLUSTER, "azure_policy_enabled", "addonProfiles.azurepolicy.enabled"),
    (POOL, "node_count", "count"),
    (POOL, "vm_size", "vmSize"),
    (POOL, "os_sku", "osSKU"),
    (POOL, "os_disk_size_gb", "osDiskSizeGB"),
    (POOL, "fips_enabled", "enableFIPS"),
    (POOL, "zones", "availabilityZones"),
    (POOL, "node_labels", "nodeLabels"),
    (POOL, "node_taints", "nodeTaints"),
    (POOL, "upgrade_settings.drain_timeout_in_minutes", "upgradeSettings.drainTimeoutInMinutes"),
    (POOL, "kubelet_config.container_log_max_size_mb", "kubeletConfig.containerLogMaxSizeMB"),
    (POOL, "linux_os_config.sysctl_config.net_core_somaxconn", "linuxOSConfig.sysctls.netCoreSomaxconn"),
    (POOL, "linux_os_config.transparent_huge_page", "linuxOSConfig.transparentHugePageEnabled"),
];

/// A host that has these objects under their own ids, and lists the configurations among them.
fn host(objects: Vec<Value>) -> Context {
    let answer = move |request: &Request| {
        let path = format!("/{}", request.path.to_lowercase());
        let id = |it: &Value| it.text("id").unwrap_or_default().to_lowercase();
        let found = match objects.iter().find(|it| id(it) == path) {
            None if path.ends_with("/maintenanceconfigurations") => {
                let listed = objects.iter().filter(|it| id(it).starts_with(&path));
                Some(json!({ "value": listed.cloned().collect::<Value>() }))
            }
            None if path.matches('/').count() == 2 => Some(json!({ "subscriptionId": "any" })),
            found => found.cloned(),
        };
        let missing = || Response::new(404, &json!({ "code": "NotFound" }));
        found.map_or_else(missing, |it| Response::new(200, &it))
    };
    Context::fake(&ADAPTER, json!({}), answer).with_evidence(&EVIDENCE)
}

fn read(type_name: &str, id: &str, objects: Vec<Value>) -> Object {
    let (resource, cx) = (ADAPTER.resource(type_name).unwrap(), host(objects));
    let id = resource
        .parse_id(&cx, &IdSource::Import(id.into()))
        .unwrap();
    let options = ReadOptions {
        wanted: Vec::new(),
        raw: true,
    };
    let reading = resource
        .read(&cx, std::slice::from_ref(&id), &options)
        .unwrap()
        .remove(0);
    reading
        .unwrap()
        .unwrap_or_else(|| panic!("{id} reads as gone"))
}

/// The objects in a reply, with those of a list.
fn objects_in(exchange: &Recorded) -> Vec<Value> {
    let body = &exchange.response_body;
    let all = body.items("value").iter().chain([body]);
    all.filter(|it| it["properties"].is_object() && it.text("id").is_some())
        .cloned()
        .collect()
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn every_recorded_cluster_pool_and_window_is_read() {
    let manifest = ADAPTER.describe();
    let (mut counts, mut met) = ([0; 3], [false; EXPECTED.len()]);
    let mut judge = |type_name: &str, object: &Object, properties: &Value| {
        let whole = Kind::Object(manifest.resources[type_name].fields.clone());
        assert_eq!(
            misfit(&Field::default(), &whole, &object.value),
            None,
            "{}",
            object.id
        );
        assert_eq!(
            object.health == Health::Ready,
            properties["provisioningState"] == "Succeeded"
        );
        for (at, (_, field, place)) in EXPECTED
            .iter()
            .enumerate()
            .filter(|(_, it)| it.0 == type_name)
        {
            assert_eq!(
                object.value.at(field),
                properties.at(place),
                "{field} of {}",
                object.id
            );
            met[at] |= !properties.at(place).is_null();
        }
    };
    for tape in tapes().into_values() {
        let mut cluster = Value::Null;
        for raw in tape.iter().flat_map(objects_in) {
            let (id, properties) = (raw.text("id").unwrap(), &raw["properties"]);
            match id.to_lowercase().rsplit('/').nth(1).unwrap() {
                "managedclusters" => {
                    judge(CLUSTER, &read(CLUSTER, id, vec![raw.clone()]), properties);
                    for profile in properties.items("agentPoolProfiles") {
                        let id = format!("{id}/agentPools/{}", profile.text("name").unwrap());
                        judge(POOL, &read(POOL, &id, vec![raw.clone()]), profile);
                    }
                    cluster = raw.clone();
                    counts[0] += 1;
                }
                "agentpools" => {
                    judge(POOL, &read(POOL, id, vec![raw.clone()]), properties);
                    counts[1] += 1;
                }
                "maintenanceconfigurations" => {
                    let object = read(
                        CLUSTER,
                        cluster.text("id").unwrap(),
                        vec![cluster.clone(), raw.clone()],
                    );
                    judge(CLUSTER, &object, &cluster["properties"]);
                    assert_window_is_sent_as_read(object, &raw);
                    counts[2] += 1;
                }
                _ => {}
            }
        }
    }
    assert!(counts.iter().all(|count| *count >= 10), "{counts:?}");
    let idle = EXPECTED.iter().zip(met).filter(|(_, is_met)| !is_met);
    assert_eq!(
        idle.map(|(row, _)| row.1).collect::<Vec<_>>(),
        [] as [&str; 0]
    );
    println!("read {counts:?} clusters, pools and windows");
}

fn assert_window_is_sent_as_read(cluster: Object, raw: &Value) {
    let field = match raw.text("name").unwrap().to_lowercase().as_str() {
        "aksmanagedautoupgradeschedule" => "maintenance_window_auto_upgrade",
        "aksmanagednodeosupgradeschedule" => "maintenance_window_node_os",
        _ => "maintenance_window",
    };
    let block = cluster.value[field].clone();
    // The block for `default` has no way to write a schedule.
    if field == "maintenance_window" && raw["properties"]["maintenanceWindow"].is_object() {
        return assert_eq!(block, Value::Null);
    }
    let change = Change::Update(Update::new(cluster, vec![FieldChange::set(field, block)]));
    let calls = ADAPTER
        .resource(CLUSTER)
        .unwrap()
        .translate(&host(Vec::new()), &change);
    let sent = calls.unwrap().remove(0).request.body.unwrap();
    assert_eq!(sent["properties"], raw["properties"]);
}

/// A host whose operation has this status, and whose objects are all at work.
fn polled(operation: Value, cluster: String, pool: Option<String>) -> Context {
    let answer = move |request: &Request| match request.path.contains("/operations/") {
        true => Response::new(200, &operation),
        false => {
            let pools = [json!({ "name": pool, "provisioningState": "Updating" })];
            let properties = json!({ "provisioningState": "Updating", "agentPoolProfiles": pools });
            Response::new(200, &json!({ "id": cluster, "properties": properties }))
        }
    };
    Context::fake(&ADAPTER, json!({}), answer).with_evidence(&EVIDENCE)
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn every_recorded_write_is_followed_to_its_end_and_no_sooner() {
    let (mut writes, mut polls, mut ended) = (0, 0, 0);
    for (name, tape) in tapes() {
        for write in tape.iter().filter(|it| it.is_write()) {
            let parts: Vec<_> = write.path().split('/').collect();
            let cluster = format!("/{}", parts[..8].join("/"));
            let pool = (parts.get(9).filter(|_| parts[8] == "agentPools")).map(|it| it.to_string());
            let method = if write.method == "PUT" {
                Method::Put
            } else {
                Method::Delete
            };
            let mut response = Response::new(write.status, &write.response_body);
            let link = write
                .operation()
                .map(|link| ("azure-asyncoperation".into(), link.into()));
            response.headers.extend(link);
            let request = Request::new("arm", method, write.path());
            let resource = ADAPTER
                .resource(if pool.is_some() { POOL } else { CLUSTER })
                .unwrap();
            let replied = Step::Replied(Exchange {
                id: None,
                request,
                response,
            });
            let progress = resource.follow(&host(Vec::new()), &replied).unwrap();
            writes += 1;
            let Outcome::Poll(continuation) = progress.outcome else {
                assert_eq!(
                    (progress.outcome, write.operation()),
                    (Outcome::Done, None),
                    "{name}"
                );
                continue;
            };
            assert!(
                progress
                    .id
                    .unwrap()
                    .eq_ignore_ascii_case(&format!("/{}", write.path()))
            );
            let path = write.operation().unwrap().split('?').next().unwrap();
            for poll in tape.iter().filter(|it| it.path() == path) {
                let cx = polled(poll.response_body.clone(), cluster.clone(), pool.clone());
                let next = resource
                    .follow(&cx, &Step::Resumed(continuation.clone()))
                    .unwrap();
                match (poll.response_body.text("status").unwrap(), next.outcome) {
                    ("Succeeded", Outcome::Done) => ended += 1,
                    (status, Outcome::Poll(_)) if status != "Succeeded" => {}
                    other => panic!("{name}: {other:?}"),
                }
                polls += 1;
            }
        }
    }
    assert!(
        writes >= 100 && ended >= 60,
        "{writes} writes, {ended} ended"
    );
    println!("followed {writes} writes through {polls} polls");
}
