//! What each request body may hold.

use serde_json::{Map, Value};

use super::errors::invalid;
use crate::http::Reply;
use Shape::{Bool, Choice, Count, Integer, List, Number, Object, Required, Text, TextMap};

type Members = &'static [(&'static str, Shape)];

pub(super) enum Shape {
    Text,
    Bool,
    Integer,
    /// An integer that is not negative.
    Count,
    Number,
    Choice(&'static [&'static str]),
    List(&'static Shape),
    TextMap,
    /// All the members of these tables, and no others.
    Object(&'static [Members]),
    Required(&'static Shape),
}

impl Shape {
    /// Checks a body, and drops the nulls and `unknown_*` choices, which stand for no value.
    pub(super) fn accept(&self, body: Value) -> Result<Value, Reply> {
        let accepted = self.accept_at("", body)?;
        accepted.ok_or_else(|| invalid("body", "required", "value is required"))
    }

    fn accept_at(&self, path: &str, value: Value) -> Result<Option<Value>, Reply> {
        let within = |name: &str| format!("{path}.{name}").trim_start_matches('.').to_owned();
        let fits = match (self, &value) {
            (Required(shape), _) => {
                let missing = || invalid(path, "required", "value is required");
                return shape.accept_at(path, value)?.ok_or_else(missing).map(Some);
            }
            (_, Value::Null) => return Ok(None),
            (Choice(_), Value::String(choice)) if choice.starts_with("unknown_") => {
                return Ok(None);
            }
            (Choice(choices), Value::String(choice)) => choices.contains(&choice.as_str()),
            (Text, _) => value.is_string(),
            (Bool, _) => value.is_boolean(),
            (Integer, _) => value.is_i64(),
            (Count, _) => value.is_u64(),
            (Number, _) => value.is_number(),
            (TextMap, Value::Object(map)) => map.values().all(Value::is_string),
            (List(shape), Value::Array(items)) => {
                let items = items.iter().enumerate().map(|(index, item)| {
                    Required(shape).accept_at(&within(&index.to_string()), item.clone())
                });
                return items.collect::<Result<Option<Value>, _>>();
            }
            (Object(tables), Value::Object(given)) => {
                let mut given = given.clone();
                let mut accepted = Map::new();
                for (name, shape) in tables.iter().copied().flatten() {
                    let member = given.remove(*name).unwrap_or_default();
                    if let Some(member) = shape.accept_at(&within(name), member)? {
                        accepted.insert((*name).to_owned(), member);
                    }
                }
                return match given.keys().next() {
                    Some(name) => Err(invalid(&within(name), "unknown", "unknown field")),
                    None => Ok(Some(accepted.into())),
                };
            }
            _ => false,
        };
        let wrong = || invalid(path, "format", "value is not of the expected type");
        fits.then_some(Some(value)).ok_or_else(wrong)
    }
}

macro_rules! object {
    ($($name:ident: $shape:expr),* $(; $table:ident)?) => {
        Object(&[&[$((stringify!($name), $shape)),*], $($table)?])
    };
}

const TEXTS: Shape = List(&Text);
const NEEDED: Shape = Required(&Text);
const DAYS: &[&str] = &[
    "any",
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

const CLUSTER_SETTINGS: Members = &[
    ("description", Text),
    ("tags", TEXTS),
    ("feature_gates", TEXTS),
    ("admission_plugins", TEXTS),
    ("apiserver_cert_sans", TEXTS),
    (
        "auto_upgrade",
        object! {
            enable: Bool, maintenance_window: object! { start_hour: Count, day: Choice(DAYS) }
        },
    ),
    (
        "autoscaler_config",
        object! {
            scale_down_disabled: Bool, scale_down_delay_after_add: Text,
            estimator: Choice(&["binpacking"]),
            expander: Choice(&["random", "most_pods", "least_waste", "priority", "price"]),
            ignore_daemonsets_utilization: Bool, balance_similar_node_groups: Bool,
            expendable_pods_priority_cutoff: Integer, scale_down_unneeded_time: Text,
            scale_down_utilization_threshold: Number, max_graceful_termination_sec: Count,
            skip_nodes_with_local_storage: Bool, log_level: Integer
        },
    ),
    (
        "open_id_connect_config",
        object! {
            issuer_url: Text, client_id: Text, username_claim: Text, username_prefix: Text,
            groups_claim: TEXTS, groups_prefix: Text, required_claim: TEXTS
        },
    ),
];
pub(super) const CREATE_CLUSTER: Shape = object! {
    project_id: Text, type: Text, name: NEEDED, version: NEEDED, cni: NEEDED,
    pools: List(&CREATE_POOL), private_network_id: Text, pod_cidr: Text, service_cidr: Text,
    service_dns_ip: Text; CLUSTER_SETTINGS
};
pub(super) const UPDATE_CLUSTER: Shape = object! { name: Text; CLUSTER_SETTINGS };
pub(super) const UPGRADE_CLUSTER: Shape = object! { version: NEEDED, upgrade_pools: Bool };
pub(super) const SET_CLUSTER_TYPE: Shape = object! { type: NEEDED };
pub(super) const SET_CLUSTER_ACLS: Shape = object! {
    acls: List(&object! { ip: Text, scaleway_ranges: Bool, description: Text })
};

const TAINTS: Shape = List(&object! {
    key: NEEDED, value: Text, effect: Choice(&["NoSchedule", "PreferNoSchedule", "NoExecute"])
});
const POOL_SETTINGS: Members = &[
    ("autoscaling", Bool),
    ("min_size", Count),
    ("max_size", Count),
    ("autohealing", Bool),
    ("tags", TEXTS),
    ("kubelet_args", TextMap),
    ("security_group_id", Text),
    (
        "upgrade_policy",
        object! { max_unavailable: Count, max_surge: Count },
    ),
];
pub(super) const CREATE_POOL: Shape = object! {
    name: NEEDED, node_type: NEEDED, size: Required(&Count), placement_group_id: Text,
    container_runtime: Choice(&["docker", "containerd", "crio"]), zone: Text,
    root_volume_type: Choice(&["default_volume_type", "l_ssd", "b_ssd", "sbs_5k", "sbs_15k"]),
    root_volume_size: Count, public_ip_disabled: Bool, labels: TextMap, taints: TAINTS,
    startup_taints: TAINTS; POOL_SETTINGS
};
pub(super) const UPDATE_POOL: Shape = object! { size: Count; POOL_SETTINGS };
pub(super) const UPGRADE_POOL: Shape = object! { version: NEEDED };
pub(super) const SET_LABELS: Shape = object! { labels: TextMap };
pub(super) const SET_TAINTS: Shape = object! { taints: TAINTS };
pub(super) const SET_STARTUP_TAINTS: Shape = object! { startup_taints: TAINTS };

const PAIRS: Shape = List(&object! { name: NEEDED, value: NEEDED });
const VOLUME_TYPE: Shape = Choice(&["lssd", "bssd", "sbs_5k", "sbs_15k"]);
const ENDPOINT: Shape = object! {
    load_balancer: object! {},
    private_network: object! { private_network_id: NEEDED, service_ip: Text, ipam_config: object! {} }
};
pub(super) const CREATE_DATABASE: Shape = object! {
    project_id: Text, name: Text, engine: NEEDED, user_name: NEEDED, password: NEEDED,
    node_type: NEEDED, is_ha_cluster: Bool, disable_backup: Bool, tags: TEXTS,
    init_settings: PAIRS, volume_type: VOLUME_TYPE, volume_size: Count,
    init_endpoints: List(&ENDPOINT), backup_same_region: Bool,
    encryption: object! { enabled: Bool }
};
pub(super) const RESTORE_DATABASE: Shape =
    object! { instance_name: NEEDED, is_ha_cluster: Bool, node_type: Text };
pub(super) const UPDATE_DATABASE: Shape = object! {
    name: Text, tags: TEXTS, backup_schedule_frequency: Count, backup_schedule_retention: Count,
    is_backup_schedule_disabled: Bool, backup_same_region: Bool,
    logs_policy: object! { max_age_retention: Count, total_disk_retention: Count }
};
/// Upgrades of the engine, which make a new instance, are not simulated.
pub(super) const UPGRADE_DATABASE: Shape = object! {
    node_type: Text, enable_ha: Bool, volume_size: Count, volume_type: VOLUME_TYPE,
    enable_encryption: Bool
};
pub(super) const SET_SETTINGS: Shape = object! { settings: Required(&PAIRS) };
pub(super) const DELETE_SETTINGS: Shape = object! { setting_names: Required(&TEXTS) };
pub(super) const CREATE_USER: Shape = object! { name: NEEDED, password: NEEDED, is_admin: Bool };
pub(super) const UPDATE_USER: Shape = object! { password: Text, is_admin: Bool };
pub(super) const CREATE_ENDPOINT: Shape = object! { endpoint_spec: Required(&ENDPOINT) };
pub(super) const SET_DATABASE_ACLS: Shape = object! {
    rules: Required(&List(&object! { ip: NEEDED, description: Text }))
};
pub(super) const DELETE_DATABASE_ACLS: Shape = object! { acl_rule_ips: Required(&TEXTS) };

pub(super) const CREATE_NETWORK: Shape = object! {
    name: NEEDED, project_id: Text, tags: TEXTS, subnets: TEXTS, vpc_id: Text,
    default_route_propagation_enabled: Bool
};
pub(super) const UPDATE_NETWORK: Shape =
    object! { name: Text, tags: TEXTS, default_route_propagation_enabled: Bool };
