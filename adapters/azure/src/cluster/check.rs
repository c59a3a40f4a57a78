//! What AKS would refuse of a cluster, and the changes that only a new cluster can take.

use trueup_adapter_sdk::{Change, Context, Json, Result, Update, Value, Verdict};

use super::access::{ENTRA, PRINCIPAL};
use super::maintenance::{self, WINDOWS};
use super::table::VERSION;
use crate::catalogue::{self, minor};
use crate::ids::{self, ClusterId};
use crate::outlook::Outlook;
use crate::provisioning;

const RANGES: &str = "api_server_access_profile.authorized_ip_ranges";
const VAULT_ACCESS: &str = "key_management_service.key_vault_network_access";

/// The fields that it is about, the first of which is blamed; whether it is broken; and what it says.
type Rule = (&'static [&'static str], fn(&Value) -> bool, &'static str);

const RULES: [Rule; 9] = [
    (
        &["name"],
        |it| {
            let name = it.text("name").unwrap_or_default();
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
            name.is_empty() || name.len() > 63 || !name.chars().all(is_plain)
        },
        "a cluster's name has 1 to 63 letters, digits, hyphens and underscores",
    ),
    (
        &["dns_prefix", "dns_prefix_private_cluster"],
        |it| it.text("dns_prefix").is_some() == it.text("dns_prefix_private_cluster").is_some(),
        "a cluster needs either dns_prefix or dns_prefix_private_cluster",
    ),
    (
        &["identity.identity_ids", "identity.type"],
        |it| {
            (it["identity"]["type"] == "UserAssigned")
                == it.items("identity.identity_ids").is_empty()
        },
        "identity_ids is needed for the type UserAssigned, and is for no other",
    ),
    (
        &["workload_identity_enabled", "oidc_issuer_enabled"],
        |it| it.flag("workload_identity_enabled") && !it.flag("oidc_issuer_enabled"),
        "workload identity needs oidc_issuer_enabled = true",
    ),
    (
        &["local_account_disabled", ENTRA],
        |it| it.flag("local_account_disabled") && it[ENTRA].is_null(),
        "with no local accounts, a cluster needs azure_active_directory_role_based_access_control",
    ),
    (
        &["cost_analysis_enabled", "sku_tier"],
        |it| it.flag("cost_analysis_enabled") && matches!(it.text("sku_tier"), None | Some("Free")),
        "cost analysis needs the sku_tier Standard or Premium",
    ),
    (
        &["support_plan", "sku_tier"],
        |it| it["support_plan"] == "AKSLongTermSupport" && it["sku_tier"] != "Premium",
        "long-term support needs the sku_tier Premium",
    ),
    (
        &[RANGES, "private_cluster_enabled"],
        |it| it.flag("private_cluster_enabled") && !it.items(RANGES).is_empty(),
        "a private cluster cannot have authorized_ip_ranges",
    ),
    (
        &[VAULT_ACCESS],
        |it| it.text(VAULT_ACCESS) == Some("Private"),
        "AKS needs the vault's resource id for Private access, and trueup cannot look it up; set \
         this with `az aks update` once the cluster exists",
    ),
];

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    if let Change::Delete { live, .. } = change {
        check_subscription(cx, ClusterId::parse(&live.id)?, &mut verdict);
    }
    let Some(cluster) = Outlook::of(change) else {
        return Ok(verdict);
    };
    for (paths, is_broken, message) in RULES {
        if cluster.decides(paths) && is_broken(cluster.value) {
            verdict.refuse(paths[0], message);
        }
    }
    let declared = &cluster.declared.value;
    if cluster.decides(&["identity.type", "service_principal.client_id"])
        && declared["identity"].is_null() == declared[PRINCIPAL].is_null()
    {
        verdict.refuse(
            "identity",
            "a cluster needs either an identity or a service_principal block",
        );
    }
    for (field, _) in WINDOWS
        .into_iter()
        .filter(|(field, _)| cluster.decides(&[field]))
    {
        for name in maintenance::lacking(&cluster.value[field]) {
            verdict.refuse(field, format!("a window of this frequency needs {name}"));
        }
    }
    let subscription = match change {
        Change::Update(update) => {
            check_update(update, &cluster, &mut verdict);
            ClusterId::parse(&update.live.id)?.subscription
        }
        _ => ids::subscription(cx)?,
    };
    if let Some(place) = cluster
        .value
        .text("location")
        .map(|location| (subscription, location))
    {
        if let Some(version) = cluster.new_text(VERSION) {
            catalogue::check_version(cx, place, (VERSION, version), &mut verdict)?;
        }
        // The pool's own check cannot tell the region before the cluster exists.
        const SIZE: &str = "default_node_pool.vm_size";
        if let Some(size) = cluster.new_text(SIZE) {
            catalogue::check_size(cx, place, (SIZE, size), &mut verdict)?;
        }
    }
    Ok(verdict)
}

/// No attribute holds the subscription, so nothing else in a plan shows that a cluster would move.
fn check_subscription(cx: &Context, id: ClusterId, verdict: &mut Verdict) {
    if let Ok(providers) = ids::subscription(cx)
        && !providers.eq_ignore_ascii_case(id.subscription)
    {
        let message = format!(
            "it is in the subscription {}, and any new cluster is made in the provider's, {providers}",
            id.subscription
        );
        verdict.warn("", message);
    }
}

fn check_update(update: &Update, cluster: &Outlook, verdict: &mut Verdict) {
    provisioning::explain(update, verdict);
    let is_window = |path: &str| path.starts_with("maintenance_window");
    if provisioning::is_stopped(&update.live.raw)
        && !update.changes.iter().all(|it| is_window(&it.path))
    {
        verdict.refuse(
            "",
            "the cluster is stopped, and AKS takes no change until it is started",
        );
    }
    if let Some(version) = cluster.new_text(VERSION) {
        check_upgrade(update, version, verdict);
    }
    let irreversible = irreversible(&update.live.value, &update.planned);
    let replacing = irreversible.filter(|path| cluster.decides(&[path]));
    verdict.replace.extend(replacing.map(Into::into));
}

fn check_upgrade(update: &Update, version: &str, verdict: &mut Verdict) {
    let running = update.live.value.text(VERSION).unwrap_or(version);
    if minor(version) > minor(running) + 1 && update.planned["support_plan"] != "AKSLongTermSupport"
    {
        let message = format!(
            "AKS upgrades one minor version at a time, and the cluster is at {running}; apply 1.{} first",
            minor(running) + 1
        );
        verdict.refuse(VERSION, message);
    }
    for pool in update.live.raw.items("agentPoolProfiles") {
        if let Some((name, behind)) = pool
            .text("name")
            .zip(pool.text("currentOrchestratorVersion"))
            && minor(behind) + 3 < minor(version)
        {
            let message = format!(
                "the pool {name} is at {behind}, which would be more than 3 minor versions behind; \
                 upgrade it first"
            );
            verdict.refuse(VERSION, message);
        }
    }
}

/// The fields whose change from `live` to `planned`, if there is one, goes the way that AKS cannot.
fn irreversible(live: &Value, planned: &Value) -> impl Iterator<Item = &'static str> {
    let (before, after) = (&live["network_profile"], &planned["network_profile"]);
    let to_overlay = after["network_plugin_mode"] == "overlay";
    let is_first = |path| matches!(live.text(path), None | Some("none"));
    let allowed = [
        (
            "network_profile.network_plugin",
            before["network_plugin"] == "kubenet"
                && after["network_plugin"] == "azure"
                && to_overlay,
        ),
        ("network_profile.network_plugin_mode", to_overlay),
        (
            "network_profile.network_data_plane",
            after["network_data_plane"] == "cilium",
        ),
        (
            "network_profile.network_policy",
            is_first("network_profile.network_policy") || after["network_policy"] == "cilium",
        ),
        (
            "network_profile.pod_cidr",
            is_first("network_profile.pod_cidr"),
        ),
        (
            "network_profile.pod_cidrs",
            before.items("pod_cidrs").is_empty(),
        ),
        ("oidc_issuer_enabled", planned.flag("oidc_issuer_enabled")),
        (
            "api_server_access_profile.virtual_network_integration_enabled",
            !live.flag("api_server_access_profile.virtual_network_integration_enabled"),
        ),
        (PRINCIPAL, !live[PRINCIPAL].is_null()),
    ];
    allowed
        .into_iter()
        .filter(|(_, is_allowed)| !is_allowed)
        .map(|(path, _)| path)
}
