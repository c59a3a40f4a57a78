//! Add-ons, and the pod identity associations that they own.

use serde_json::{Value, json};

use super::call::{Call, cluster_of, name_of, timestamp};
use super::errors::{existing, in_use, invalid, require};
use super::{catalogue, models, tags, updates};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply};
use crate::json::{Fields, short_hash};

const IDENTITIES: &str = "podIdentityAssociations";
const CONFLICT: (&str, &str) = (
    "ConfigurationConflict",
    "Conflicts found when trying to apply. Will not continue due to resolve conflicts mode.",
);

pub(super) fn describe(cloud: &Cloud, key: &str) -> Outcome {
    Ok(Reply::ok(&json!({ "addon": existing(cloud, key)? })))
}

fn check_version(cloud: &Cloud, key: &str, version: &str) -> Result<(), Reply> {
    let cluster = existing(cloud, cluster_of(key))?;
    require(
        catalogue::addon_runs_on(cloud, version, cluster.text("version")),
        "Addon version specified is not supported",
    )
}

pub(super) fn create(cloud: &mut Cloud, call: &Call, cluster_key: &str) -> Outcome {
    let mut addon = call.body(&models::NEW_ADDON)?;
    let name = addon.text("addonName").to_owned();
    let key = format!("{cluster_key}/addons/{name}");
    if cloud.get(&key).is_some() {
        return Err(in_use("Addon already exists."));
    }
    let cluster = updates::at_rest(cloud, cluster_key)?;
    let namespace = catalogue::addon_namespace(cloud, &name).filter(|_| !name.contains('/'));
    let namespace = namespace.ok_or_else(|| invalid("Addon specified is not supported"))?;
    let default = catalogue::default_addon_version(cluster.text("version"));
    addon.or_set("addonVersion", default);
    check_version(cloud, &key, addon.text("addonVersion"))?;
    tags::check(&addon["tags"])?;

    let (cluster_name, id) = (name_of(cluster_key), cloud.uuid());
    addon.or_set("namespaceConfig.namespace", namespace);
    addon.or_set("tags", json!({}));
    addon["addonArn"] = (call.arn(&format!("addon/{cluster_name}/{name}/{id}"))).into();
    addon["clusterName"] = cluster_name.into();
    addon["status"] = "CREATING".into();
    addon["health"] = json!({ "issues": [] });
    addon["createdAt"] = timestamp(cloud);
    addon["modifiedAt"] = timestamp(cloud);
    addon.pull("resolveConflicts");
    addon[IDENTITIES] = associate(cloud, call, &key, &addon, addon.list(IDENTITIES));
    updates::drop_nulls(&mut addon);
    cloud.put(&key, addon);
    cloud.schedule(&key, json!({ "step": "create" }));
    describe(cloud, &key)
}

/// Stores the associations, and returns their ARNs, or null for none.
fn associate(cloud: &mut Cloud, call: &Call, key: &str, addon: &Value, sent: &[Value]) -> Value {
    let cluster = cluster_of(key);
    let mut arns = Vec::new();
    for wanted in sent {
        let id = format!("a-{}", short_hash(&cloud.uuid()).repeat(2));
        let arn = call.arn(&format!("podidentityassociation/{}/{id}", name_of(cluster)));
        let association = json!({
            "clusterName": name_of(cluster),
            "namespace": addon.text("namespaceConfig.namespace"),
            "serviceAccount": wanted["serviceAccount"],
            "roleArn": wanted["roleArn"],
            "associationArn": arn,
            "associationId": id,
            "ownerArn": addon["addonArn"],
            "tags": {},
        });
        let key = format!("{cluster}/pod-identity-associations/{id}");
        cloud.put(&key, association);
        arns.push(arn);
    }
    (!arns.is_empty()).then_some(arns).into()
}

pub(super) fn update(cloud: &mut Cloud, call: &Call, key: &str) -> Outcome {
    let sent = call.body(&models::ADDON_UPDATE)?;
    let live = updates::at_rest(cloud, key)?;
    let mut members = json!({});
    if sent.has("addonVersion") {
        check_version(cloud, key, sent.text("addonVersion"))?;
        members["addonVersion"] = sent["addonVersion"].clone();
    }
    if let Some(values) = sent.get("configurationValues") {
        members["configurationValues"] = (values != "").then(|| values.clone()).into();
    }
    // The model says that an add-on without a role in the request falls back on the node's role.
    members["serviceAccountRoleArn"] = (sent.has("serviceAccountRoleArn"))
        .then(|| sent["serviceAccountRoleArn"].clone())
        .into();
    if sent.has(IDENTITIES) {
        members[IDENTITIES] = associate(cloud, call, key, &live, sent.list(IDENTITIES));
    }
    updates::begin(cloud, key, "AddonUpdate", &members)
}

pub(super) fn delete(cloud: &mut Cloud, key: &str) -> Outcome {
    let addon = existing(cloud, key)?;
    if updates::is_updating(cloud, key) {
        return Err(updates::busy(key));
    }
    if addon["status"] != "DELETING" {
        cloud.update(key, |addon| addon.set("status", "DELETING"));
        cloud.schedule(key, json!({ "step": "delete" }));
    }
    describe(cloud, key)
}

pub(super) fn complete(cloud: &mut Cloud, task: &Task) {
    let key = &task.subject;
    let Some(before) = cloud.get(key).cloned() else {
        return;
    };
    match task.action.text("step") {
        "update" => updates::finish(cloud, task, CONFLICT),
        "create" if before["status"] != "CREATING" => {}
        step if task.fails() => {
            let status = format!("{}_FAILED", step.to_uppercase());
            let issue = json!({ "code": CONFLICT.0, "message": CONFLICT.1, "resourceIds": [] });
            cloud.update(key, |addon| {
                addon.set("status", status);
                addon.set("health.issues", json!([issue]));
            });
        }
        "create" => drop(cloud.update(key, |addon| addon.set("status", "ACTIVE"))),
        _ => drop(cloud.remove(key)),
    }
    let kept = cloud.get(key).map(|addon| addon.list(IDENTITIES).to_vec());
    let kept = kept.unwrap_or_default();
    let all = cloud.children(&format!("{}/pod-identity-associations", cluster_of(key)));
    let unused: Vec<_> = all
        .filter(|(_, it)| it["ownerArn"] == before["addonArn"])
        .filter(|(_, it)| !kept.contains(&it["associationArn"]))
        .map(|(key, _)| key.to_owned())
        .collect();
    for key in unused {
        cloud.remove(&key);
    }
}
