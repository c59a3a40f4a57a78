//! Judges a step by the vendor's JSON in the simulator, with no help from the adapter's decoding.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use trueup_core::schema::{Field, Kind, Omitted, Presence};
use trueup_core::{Value, clears_on_removal};
use trueup_runtime::conformance::{Case, Move, Taken};
use trueup_sim::Simulator;

/// Members that the vendors rewrite on any update.
const BOOKKEEPING: &[&str] = &[
    "etag",
    "eTag",
    "fingerprint",
    "labelFingerprint",
    "resourceVersion",
    "updated_at",
    "updatedAt",
    "modifiedAt",
    "lastModifiedDate",
];

/// Every scalar that the simulator holds, under its object's key and its path.
#[derive(Default)]
struct Snapshot(BTreeMap<(String, String), Json>);

impl Snapshot {
    fn of(sim: &Simulator) -> Self {
        let mut snapshot = Self::default();
        for (key, object) in sim.objects("") {
            if !key.contains("/_")
                && !key.contains("/operations/")
                && !key.starts_with("kubernetes")
            {
                snapshot.add(&key, String::new(), &object);
            }
        }
        snapshot
    }

    fn add(&mut self, key: &str, path: String, value: &Json) {
        match value {
            Json::Object(members) if !members.is_empty() => (members.iter())
                .filter(|(name, _)| !BOOKKEEPING.contains(&name.as_str()))
                .for_each(|(name, member)| self.add(key, format!("{path}.{name}"), member)),
            Json::Array(items) => (items.iter().enumerate())
                .for_each(|(index, item)| self.add(key, format!("{path}[{index}]"), item)),
            Json::Null => {}
            scalar => drop(self.0.insert((key.to_owned(), path), scalar.clone())),
        }
    }

    /// The scalars that `other` lacks or holds differently.
    fn beyond<'a>(&'a self, other: &Self) -> Vec<(&'a (String, String), &'a Json)> {
        self.0
            .iter()
            .filter(|(place, value)| other.0.get(*place) != Some(*value))
            .collect()
    }

    fn has_object(&self, key: &str) -> bool {
        self.0.keys().any(|(held, _)| held == key)
    }

    fn count(&self, atom: &str) -> usize {
        self.0.values().filter(|value| holds(value, atom)).count()
    }
}

/// Vendors change case and punctuation, and quote 64-bit numbers.
fn plain(text: &str) -> String {
    text.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

fn holds(stored: &Json, atom: &str) -> bool {
    let stored = plain(&stored.to_string());
    match atom.len() {
        ..3 => stored == atom,
        3 => stored.starts_with(atom),
        _ => stored.contains(atom),
    }
}

/// The texts and numbers in a declared value, apart from zeros, which vendors leave out.
fn atoms(value: Option<&Value>) -> BTreeSet<String> {
    match value {
        Some(Value::List(items)) => items.iter().flat_map(|item| atoms(Some(item))).collect(),
        Some(Value::Object(members)) => members
            .values()
            .flat_map(|member| atoms(Some(member)))
            .collect(),
        Some(value @ (Value::String(_) | Value::Number(_)))
            if !value.is_zero() && !value.to_string().contains("${") =>
        {
            [plain(&value.to_string())].into()
        }
        _ => BTreeSet::new(),
    }
}

/// Fields whose values the vendor spells in its own way, by the end of their names. That the stored
/// object changes, and keeps the rest, is still checked.
const RESPELLED: &[&str] = &[
    "ionoscloud_lan.ipv6_cidr_block",
    "scale_down_utilization_threshold",
    "volume_size_in_gb",
    "oauth_scopes",
    "enabled_cluster_log_types",
    "additional_ip_ranges_config",
    "window.start_time",
    "maintenance_exclusion",
    "maintenance_window_auto_upgrade",
    "maintenance_window_node_os",
];

/// What a change to one field rightly takes from elsewhere in the stored object.
const SIDE_EFFECTS: &[(&str, &str)] = &[
    ("k8s_version", "availableUpgradeVersions"),
    ("enabled_cluster_log_types", "clusterLogging"),
    ("public_ips", "ipConsumers"),
    ("ionoscloud_lan.public", "ipv4CidrBlock"),
    ("disable_backup", "next_run_at"),
    ("network_profile.outbound_type", "loadBalancerProfile"),
    ("load_balancer_profile.outbound_ip_", "managedOutboundIPs"),
    ("kubernetes_cluster.identity", "userAssignedIdentities"),
    ("azure_policy_enabled", "azurepolicy.identity"),
    ("open_service_mesh_enabled", "openServiceMesh.identity"),
    ("http_application_routing_enabled", "Routing.identity"),
    ("private_cluster_public_fqdn_enabled", "properties.fqdn"),
    ("confidential_computing", "ACCSGXDevicePlugin"),
    ("key_vault_secrets_provider", "azureKeyvaultSecretsProvider"),
    ("web_app_routing", "webAppRouting"),
    ("oms_agent", "omsagent"),
    ("ingress_application_gateway", "ingressApplicationGateway"),
    ("aci_connector_linux", "aciConnectorLinux"),
    ("auto_scaling_enabled", "minCount"),
    ("auto_scaling_enabled", "maxCount"),
    ("upgrade_settings", "maxSurge"),
    ("enable_private_endpoint", "publicEndpoint"),
    ("enable_private_endpoint", "gcpPublicCidrsAccessEnabled"),
    ("networks_config.cidr_blocks", "gcpPublicCidrsAccessEnabled"),
    ("ip_endpoints_config.enabled", "publicEndpoint"),
    ("ip_endpoints_config.enabled", "privateEndpoint"),
    ("logging_service", "loggingConfig.componentConfig"),
    ("monitoring_service", "monitoringConfig.componentConfig"),
    ("admissionplugins", "admissionPlugins"),
];

fn goes_with_its_line(field: &Field) -> bool {
    let is_collection = matches!(field.kind, Kind::List { .. } | Kind::Map(_));
    field.omitted == Omitted::Default
        || (clears_on_removal(field) && (is_collection || field.presence != Presence::Computed))
}

pub(super) struct Auditor<'a> {
    sim: &'a Simulator,
    case: &'a Case,
    stored: Snapshot,
    declared: Option<Value>,
    exists: bool,
}

impl<'a> Auditor<'a> {
    pub(super) fn new(sim: &'a Simulator, case: &'a Case) -> Self {
        Self {
            sim,
            case,
            stored: Snapshot::of(sim),
            declared: None,
            exists: false,
        }
    }

    pub(super) fn audit(&mut self, taken: &Taken<'_>) -> Result<(), String> {
        let before = std::mem::replace(&mut self.stored, Snapshot::of(self.sim));
        let differs = before.0 != self.stored.0;
        if let Some(refusal) = &taken.refusal {
            println!(
                "{}: {} is refused: {refusal}",
                self.case.name, taken.step.action
            );
            return ensure(!differs, || "a refused plan changed the cloud".into());
        }
        let was = std::mem::replace(&mut self.declared, taken.step.value.clone());
        let existed = std::mem::replace(&mut self.exists, true);
        let Some(field) = self
            .case
            .field
            .as_ref()
            .filter(|_| existed && taken.step.action != Move::Delete)
        else {
            return match taken.step.action {
                Move::Import => Ok(()),
                // Deleting an access list only empties it.
                Move::Delete if was.as_ref().is_some_and(Value::is_zero) => Ok(()),
                _ => ensure(differs || !existed, || "the cloud is as it was".into()),
            };
        };
        if taken.changes.is_empty() {
            let had_something = was
                .as_ref()
                .is_some_and(|was| !was.is_zero() && Some(was.to_json()) != field.absent);
            let must_clear = taken.step.action == Move::Remove
                && goes_with_its_line(field)
                && field.default.is_none()
                && had_something;
            ensure(!must_clear, || "removing it cleared nothing".into())?;
            return ensure(!differs, || {
                format!("an empty plan changed {:?}", self.stored.beyond(&before))
            });
        }
        ensure(differs || field.write_only, || {
            "the stored objects did not change".into()
        })?;
        self.check_values(field, &before, was.as_ref())?;
        self.check_the_rest(taken, &before, was.as_ref())
    }

    fn check_values(
        &self,
        field: &Field,
        before: &Snapshot,
        was: Option<&Value>,
    ) -> Result<(), String> {
        if field.write_only || RESPELLED.iter().any(|name| self.case.name.ends_with(name)) {
            return Ok(());
        }
        let (old, new) = (atoms(was), atoms(self.declared.as_ref()));
        let (arrived, left) = (self.stored.beyond(before), before.beyond(&self.stored));
        let default = field.absent.as_ref().and_then(Value::from_json);
        let implied = atoms(default.as_ref());
        let taken_from = atoms(field.default.as_ref().and_then(Value::from_json).as_ref());
        for atom in new.difference(&old).filter(|atom| !implied.contains(*atom)) {
            // A first value may repeat part of what the vendor had chosen.
            let was_there = was.is_none_or(Value::is_zero)
                && self.stored.count(atom) > 0
                && (new.len() > 1 || taken_from.contains(atom));
            let is_stored = was_there || arrived.iter().any(|(_, value)| holds(value, atom));
            ensure(is_stored, || {
                format!("{atom} was not stored; what arrived is {arrived:?}")
            })?;
        }
        let is_released = self.declared.is_none() && !goes_with_its_line(field);
        for atom in old
            .difference(&new)
            .filter(|atom| !is_released && !implied.contains(*atom))
        {
            let is_gone =
                left.iter().any(|(_, value)| holds(value, atom)) || self.stored.count(atom) == 0;
            ensure(is_gone, || {
                format!("{atom} is still stored; what left is {left:?}")
            })?;
        }
        Ok(())
    }

    /// Whatever an object lost must be the old value of a field that the plan changed.
    fn check_the_rest(
        &self,
        taken: &Taken<'_>,
        before: &Snapshot,
        was: Option<&Value>,
    ) -> Result<(), String> {
        let shown = taken
            .changes
            .iter()
            .map(|change| change.before.as_ref().map(|shown| &*shown.0));
        let old: BTreeSet<_> = shown.chain([was]).flat_map(atoms).collect();
        let names = taken
            .changes
            .iter()
            .filter_map(|change| change.path.rsplit('.').next());
        let mut names: Vec<_> = names.map(plain).collect();
        let side_effects = SIDE_EFFECTS
            .iter()
            .filter(|(field, _)| self.case.name.contains(field));
        names.extend(side_effects.map(|(_, place)| plain(place)));

        let mut lost = before.beyond(&self.stored);
        // An entry that leaves a list takes all of its members, and moves the others up.
        let list = |path: &str| path.split_once('[').map(|(list, _)| list.to_owned());
        let of_old = lost
            .iter()
            .filter(|(_, value)| old.iter().any(|atom| holds(value, atom)));
        let lists: BTreeSet<_> = of_old.filter_map(|((_, path), _)| list(path)).collect();
        lost.retain(|(place @ (key, path), value)| {
            let is_zero =
                |value: &Json| Value::from_json(value).is_none_or(|value| value.is_zero());
            // Nodes come and go with an update.
            self.stored.has_object(key)
                && self.stored.0.get(*place).is_none_or(is_zero)
                && !is_zero(value)
                && list(path).is_none_or(|list| !lists.contains(&list))
                && !old.iter().any(|atom| holds(value, atom))
                && !names.iter().any(|name| plain(path).contains(name))
        });
        // A boolean or a switch has no text to know it by, so it accounts for one lost `true`.
        let is_flag = matches!(was.or(self.declared.as_ref()), Some(Value::Bool(_)));
        if (is_flag || taken.step.action == Move::RemoveBlock)
            && matches!(lost[..], [(_, Json::Bool(true))])
        {
            return Ok(());
        }
        ensure(lost.is_empty(), || {
            format!("the update also took away {lost:?}")
        })
    }
}

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}
