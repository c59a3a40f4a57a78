//! Creating and deleting managed node groups.

use serde_json::{Value, json};

use super::call::{Call, check_role, is_name, name_of, region_of, timestamp};
use super::ec2::Template;
use super::errors::{error, existing, in_use, invalid, require};
use super::{catalogue, group_changes, instances, models, tags, updates};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply};
use crate::json::{Fields, short_hash};

/// The default quota.
const MOST_GROUPS: usize = 30;

pub(super) fn describe(cloud: &Cloud, key: &str) -> Outcome {
    Ok(Reply::ok(&json!({ "nodegroup": existing(cloud, key)? })))
}

pub(super) fn create(cloud: &mut Cloud, call: &Call, cluster_key: &str) -> Outcome {
    let mut group = call.body(&models::NEW_GROUP)?;
    let name = group.text("nodegroupName").to_owned();
    require(
        is_name(&name, 63),
        "The nodegroup name parameter contains invalid characters, or has more than 63.",
    )?;
    let collection = format!("{cluster_key}/node-groups");
    let key = format!("{collection}/{name}");
    let cluster_name = name_of(cluster_key);
    if cloud.get(&key).is_some() {
        return Err(in_use(&format!(
            "NodeGroup already exists with name {name} and cluster name {cluster_name}"
        )));
    }
    let cluster = updates::at_rest(cloud, cluster_key)?;
    if cloud.children(&collection).count() >= MOST_GROUPS {
        let message = format!("You've reached the limit of {MOST_GROUPS} nodegroups per cluster.");
        return Err(error(400, "ResourceLimitExceededException", &message));
    }
    check_role(cloud, group.text("nodeRole"))?;
    require(!group.list("subnets").is_empty(), "subnets cannot be empty")?;
    tags::check(&group["tags"])?;
    choose_machines(cloud, &key, &mut group, cluster.text("version"))?;

    group.or_set(
        "scalingConfig",
        json!({ "minSize": 1, "maxSize": 2, "desiredSize": 2 }),
    );
    group.or_set("capacityType", "ON_DEMAND");
    group.or_set("labels", json!({}));
    group.or_set("tags", json!({}));
    group.sort_set("subnets");
    group_changes::tidy(&mut group);
    group_changes::check_config(&group)?;

    let id = cloud.uuid();
    group["nodegroupArn"] = (call.arn(&format!("nodegroup/{cluster_name}/{name}/{id}"))).into();
    group["clusterName"] = cluster_name.into();
    group["createdAt"] = timestamp(cloud);
    group["modifiedAt"] = timestamp(cloud);
    group["status"] = "CREATING".into();
    group["health"] = json!({ "issues": [] });
    updates::drop_nulls(&mut group);
    cloud.put(&key, group);
    cloud.schedule(&key, json!({ "step": "create" }));
    describe(cloud, &key)
}

/// Settles the template, the instance types, the disk and the image.
fn choose_machines(
    cloud: &Cloud,
    key: &str,
    group: &mut Value,
    cluster_version: &str,
) -> Result<(), Reply> {
    let template = (group.get("launchTemplate"))
        .map(|sent| Template::named_in(cloud, region_of(key), sent))
        .transpose()?;
    let contents = template.as_ref().map_or(&Value::Null, |it| &it.contents);
    if let Some(template) = &template {
        require(
            !group.has("diskSize") && !group.has("remoteAccess"),
            "Disk size and remote access must be specified within the launch template.",
        )?;
        group["launchTemplate"] = template.specification();
    } else {
        let is_windows = group.text("amiType").starts_with("WINDOWS");
        group.or_set("diskSize", if is_windows { 50 } else { 20 });
    }
    let types = group.texts("instanceTypes");
    if let Some(unknown) = types
        .iter()
        .find(|it| !catalogue::is_instance_type(cloud, it))
    {
        return Err(invalid(&format!(
            "The following supplied instance types do not exist: [{unknown}]"
        )));
    }
    if contents.has("instanceType") {
        require(
            types.is_empty(),
            "Cannot specify instance types in launch template and API request",
        )?;
        group.pull("instanceTypes");
    } else if types.is_empty() {
        group["instanceTypes"] = json!(["t3.medium"]);
    }

    if contents.has("imageId") {
        group.or_set("amiType", "CUSTOM");
        require(
            group["amiType"] == "CUSTOM" && !group.has("version") && !group.has("releaseVersion"),
            "You cannot specify the fields kubernetesVersion, releaseVersion or amiType when \
             using custom AMIs.",
        )?;
        group["version"] = cluster_version.into();
        group["releaseVersion"] = contents["imageId"].clone();
        return Ok(());
    }
    require(
        cloud.options.lenient || group["amiType"] != "CUSTOM",
        "A launch template with an image id is required for the AMI type CUSTOM.",
    )?;
    group.or_set("amiType", "AL2023_x86_64_STANDARD");
    group.or_set("version", cluster_version);
    let newest = catalogue::newest_release(group.text("amiType"), group.text("version"));
    group.or_set("releaseVersion", newest);
    group_changes::check_image(cloud, group, cluster_version)
}

pub(super) fn delete(cloud: &mut Cloud, key: &str) -> Outcome {
    let group = existing(cloud, key)?;
    if updates::is_updating(cloud, key) {
        return Err(updates::busy(key));
    }
    if group["status"] != "DELETING" {
        cloud.update(key, |group| group.set("status", "DELETING"));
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
        "update" => {
            let failure = match task.action.has("members.releaseVersion") {
                true => (
                    "PodEvictionFailure",
                    "Reached max retries while trying to evict pods from nodes in node group",
                ),
                false => ("NodeCreationFailure", NO_CAPACITY),
            };
            updates::finish(cloud, task, failure);
        }
        "terminate" => instances::terminated(cloud, task),
        "create" if before["status"] != "CREATING" => {}
        "create" if task.fails() => {
            return fail(cloud, key, "CREATE_FAILED", "AsgInstanceLaunchFailures");
        }
        "create" => drop(cloud.update(key, activate)),
        _ if task.fails() => return fail(cloud, key, "DELETE_FAILED", "NodeTerminationFailure"),
        _ => drop(cloud.remove(key)),
    }
    let image = |group: &Value| {
        ["version", "releaseVersion", "launchTemplate"].map(|name| group[name].clone())
    };
    if cloud.get(key).is_some_and(|it| image(it) != image(&before)) {
        instances::discard_all(cloud, key);
    }
    instances::provision(cloud, key);
}

const NO_CAPACITY: &str = "Could not launch instances. InsufficientInstanceCapacity";

fn activate(group: &mut Value) {
    let id = name_of(group.text("nodegroupArn")).to_owned();
    let name = format!("eks-{}-{id}", group.text("nodegroupName"));
    group["resources"] = json!({ "autoScalingGroups": [{ "name": name }] });
    if group.has("remoteAccess") {
        let security_group = format!("sg-0{}", short_hash(&id).repeat(2));
        group.set("resources.remoteAccessSecurityGroup", security_group);
    }
    group.set("status", "ACTIVE");
}

fn fail(cloud: &mut Cloud, key: &str, status: &str, code: &str) {
    let message = match status {
        "CREATE_FAILED" => NO_CAPACITY,
        _ => "The instances could not be terminated",
    };
    let issue = json!({ "code": code, "message": message, "resourceIds": [] });
    cloud.update(key, |group| {
        group.set("status", status);
        group.set("health.issues", json!([issue]));
    });
}
