//! A cluster's maintenance configurations, whose writes take effect at once.

use serde_json::{Value, json};

use super::error::{from_service, require};
use super::models;
use super::names::ClusterName;
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;

const NAMES: [&str; 3] = [
    "default",
    "aksManagedAutoUpgradeSchedule",
    "aksManagedNodeOSUpgradeSchedule",
];

fn collection(cluster: &ClusterName) -> String {
    format!("{}/maintenanceConfigurations", cluster.key())
}

pub(super) fn list(cloud: &Cloud, cluster: &ClusterName) -> Vec<Value> {
    let all = cloud.children(&collection(cluster));
    all.map(|(_, it)| it.clone()).collect()
}

pub(super) fn handle(
    cloud: &mut Cloud,
    request: &Request,
    cluster: &ClusterName,
    name: &str,
) -> Outcome {
    cluster.existing(cloud)?;
    let key = format!("{}/{}", collection(cluster), name.to_lowercase());
    match request.method.as_str() {
        "PUT" => {
            let mut properties =
                models::parse("MaintenanceConfiguration", request)?.pull("properties");
            require(
                NAMES.iter().any(|it| it.eq_ignore_ascii_case(name)),
                "There is no such maintenance configuration.",
            )?;
            accept(cloud, name, &mut properties)?;
            let id = cluster.id().replace("/resourcegroups/", "/resourceGroups/");
            let id = format!("{id}/maintenanceConfigurations/{name}");
            cloud.put(
                &key,
                json!({ "id": id, "name": name, "properties": properties }),
            );
        }
        "DELETE" => return Ok(Reply::empty(cloud.remove(&key).map_or(204, |_| 200))),
        _ => {}
    }
    let missing = || {
        from_service(
            404,
            "NotFound",
            "The maintenance configuration was not found.",
        )
    };
    cloud.get(&key).map(Reply::ok).ok_or_else(missing)
}

fn accept(cloud: &Cloud, name: &str, properties: &mut Value) -> Result<(), Reply> {
    let empty = [
        "timeInWeek",
        "notAllowedTime",
        "maintenanceWindow.notAllowedDates",
        "maintenanceWindow.utcOffset",
    ];
    models::drop_empty(properties, &empty);
    if name == "default" && !properties.has("maintenanceWindow") {
        let is_set = properties.has("timeInWeek") || properties.has("notAllowedTime");
        return require(is_set, "timeInWeek or notAllowedTime is required.");
    }
    let window = properties.slot("maintenanceWindow");
    window.or_set("utcOffset", "+00:00");
    window.or_set("startDate", &cloud.now().to_string()[..10]);
    let kinds = window.at("schedule").as_object().map_or(0, |it| it.len());
    require(kinds == 1, "A schedule must be of exactly one kind.")?;
    require(
        (4..=24).contains(&window.number("durationHours")),
        "durationHours must be from 4 to 24.",
    )?;
    require(
        window.text("startTime").len() == 5 && window.text("startDate").len() == 10,
        "startTime has the form 09:00, and startDate the form 2030-01-31.",
    )
}
