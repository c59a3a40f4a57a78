//! Updates of a cluster. Each call takes one kind of change, and one that changes nothing is refused.

use serde_json::{Value, json};

use super::call::Call;
use super::errors::{invalid, require};
use super::models::{self, AUTHENTICATION_MODES, LOG_TYPES};
use super::{catalogue, updates};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply};
use crate::json::Fields;
use crate::shape::with_prefix;

pub(super) const BALANCING: &str = "kubernetesNetworkConfig.elasticLoadBalancing.enabled";
const AUTO_MODE: [&str; 3] = [
    "computeConfig.enabled",
    "storageConfig.blockStorage.enabled",
    BALANCING,
];
const MODE: &str = "accessConfig.authenticationMode";

/// Each type of update, with the parts of a request that ask for it.
const KINDS: &[(&str, &[&str])] = &[
    (
        "EndpointAccessUpdate",
        &[
            "resourcesVpcConfig.endpointPublicAccess",
            "resourcesVpcConfig.endpointPrivateAccess",
            "resourcesVpcConfig.publicAccessCidrs",
        ],
    ),
    (
        "VpcConfigUpdate",
        &[
            "resourcesVpcConfig.subnetIds",
            "resourcesVpcConfig.securityGroupIds",
        ],
    ),
    ("LoggingUpdate", &["logging"]),
    ("AccessConfigUpdate", &[MODE]),
    ("UpgradePolicyUpdate", &["upgradePolicy.supportType"]),
    ("ZonalShiftConfigUpdate", &["zonalShiftConfig.enabled"]),
    (
        "AutoModeUpdate",
        &["computeConfig", "storageConfig", BALANCING],
    ),
    (
        "RemoteNetworkConfigUpdate",
        &[
            "remoteNetworkConfig.remoteNodeNetworks",
            "remoteNetworkConfig.remotePodNetworks",
        ],
    ),
    ("DeletionProtectionUpdate", &["deletionProtection"]),
    (
        "ControlPlaneScalingConfigUpdate",
        &["controlPlaneScalingConfig.tier"],
    ),
];

/// A type that `sent` does not name stays as it is.
pub(super) fn logging(live: &Value, sent: &Value) -> Value {
    let is_on = |kind: &str| {
        let setups = live.list("clusterLogging").iter();
        let mut setups = setups.chain(sent.list("clusterLogging")).rev();
        let last = setups.find(|setup| setup.list("types").iter().any(|it| it == kind));
        last.is_some_and(|setup| setup.flag("enabled"))
    };
    let setups = [true, false].into_iter().filter_map(|enabled| {
        let types: Vec<_> = LOG_TYPES.iter().filter(|it| is_on(it) == enabled).collect();
        (!types.is_empty()).then(|| json!({ "types": types, "enabled": enabled }))
    });
    json!({ "clusterLogging": setups.collect::<Value>() })
}

/// The rules that hold for a new cluster and for a changed one.
pub(super) fn check_whole(cloud: &Cloud, cluster: &Value) -> Result<(), Reply> {
    let (vpc, lenient) = (&cluster["resourcesVpcConfig"], cloud.options.lenient);
    require(
        lenient || vpc.list("subnetIds").len() >= 2 || cluster.has("outpostConfig"),
        "Subnets specified must be in at least two different AZs",
    )?;
    require(
        vpc.flag("endpointPublicAccess") || vpc.flag("endpointPrivateAccess"),
        "Private and public endpoint access cannot both be false",
    )?;
    let ranges = vpc.texts("publicAccessCidrs");
    require(
        lenient || (ranges.iter()).all(|it| with_prefix(it).as_ref() == Some(it)),
        "The following CIDRs are invalid in publicAccessCidrs",
    )?;
    let switches = AUTO_MODE.map(|path| cluster.flag(path));
    require(
        switches == [switches[0]; 3],
        "For EKS Auto Mode, please ensure that all required configs, including computeConfig, \
         kubernetesNetworkConfig, and blockStorage are all either fully enabled or fully disabled.",
    )?;
    require(
        !switches[0] || cluster.text(MODE) != "CONFIG_MAP",
        "EKS Auto Mode needs the authentication mode API_AND_CONFIG_MAP or API.",
    )?;
    require(
        cluster.list("computeConfig.nodePools").is_empty()
            || cluster.has("computeConfig.nodeRoleArn"),
        "When Compute Config nodePools is not empty, nodeRoleArn cannot be null or empty.",
    )
}

pub(super) fn configure(cloud: &mut Cloud, call: &Call, key: &str) -> Outcome {
    let sent = call.body(&models::CLUSTER_CONFIG)?;
    let live = updates::at_rest(cloud, key)?;
    let asked = KINDS.iter();
    let asked = asked.filter(|(_, paths)| paths.iter().any(|path| sent.has(path)));
    let [(kind, paths)] = asked.collect::<Vec<_>>()[..] else {
        return Err(invalid("Only one type of update can be allowed."));
    };
    let mut cluster = live.clone();
    for path in paths.iter().filter(|path| sent.has(path)) {
        cluster.set(path, sent.at(path).clone());
    }
    cluster["logging"] = logging(&live["logging"], &sent["logging"]);
    cluster.sort_set("resourcesVpcConfig.subnetIds");
    let vpc = cluster.slot("resourcesVpcConfig");
    if vpc.flag("endpointPublicAccess") && vpc.list("publicAccessCidrs").is_empty() {
        vpc["publicAccessCidrs"] = json!(["0.0.0.0/0"]);
    }
    if *kind == "AutoModeUpdate" {
        check_auto_mode(&live, &sent)?;
    }
    let rank = |of: &Value| (AUTHENTICATION_MODES.iter()).position(|it| *it == of.text(MODE));
    let (from, to) = (rank(&live).unwrap_or(0), rank(&cluster).unwrap_or(0));
    let (old, new) = (live.text(MODE), cluster.text(MODE));
    require(
        (from..=from + 1).contains(&to),
        &format!("Unsupported authentication mode update from {old} to {new}"),
    )?;
    check_whole(cloud, &cluster)?;
    require(cluster != live, "No changes needed for the config provided")?;
    let members = cluster.as_object().into_iter().flatten();
    let changed = members.filter(|(name, member)| live[name.as_str()] != **member);
    let changed: Value = changed
        .map(|(name, it)| (name.clone(), it.clone()))
        .collect();
    updates::begin(cloud, key, kind, &changed)
}

fn check_auto_mode(live: &Value, sent: &Value) -> Result<(), Reply> {
    require(
        AUTO_MODE.iter().all(|path| sent.has(path)),
        "The compute, block storage and load balancing configs must be updated together.",
    )?;
    let [old, new] = [live, sent].map(|it| it.text("computeConfig.nodeRoleArn"));
    require(
        old.is_empty() || new.is_empty() || old == new,
        "The nodeRoleArn of the compute config cannot be changed.",
    )
}

pub(super) fn upgrade(cloud: &mut Cloud, call: &Call, key: &str) -> Outcome {
    let sent = call.body(&models::CLUSTER_VERSION)?;
    let live = updates::at_rest(cloud, key)?;
    let (from, to) = (live.text("version"), sent.text("version"));
    require(
        catalogue::minor(from).map(|minor| minor + 1) == Some(catalogue::offered(cloud, to)?),
        &format!("Unsupported Kubernetes minor version update from {from} to {to}"),
    )?;
    let groups = cloud.children(&format!("{key}/node-groups"));
    // EKS cannot know the version in an image of the user's own.
    let behind = groups.filter(|(_, it)| it["version"] != from && it["amiType"] != "CUSTOM");
    let behind: Vec<_> = behind.map(|(_, it)| it.text("nodegroupName")).collect();
    require(
        behind.is_empty(),
        &format!(
            "Nodegroups {} must be updated to match cluster version {from} before updating cluster version",
            behind.join(", ")
        ),
    )?;
    updates::begin(cloud, key, "VersionUpdate", &json!({ "version": to }))
}

pub(super) fn encrypt(cloud: &mut Cloud, call: &Call, key: &str) -> Outcome {
    let sent = call.body(&models::NEW_ENCRYPTION)?;
    let live = updates::at_rest(cloud, key)?;
    require(
        live.list("encryptionConfig").is_empty(),
        "Encryption is already enabled for the cluster",
    )?;
    let arn = sent["encryptionConfig"][0].text("provider.keyArn");
    require(
        cloud.options.lenient || arn.contains(":kms:"),
        "The keyArn for encryptionConfig is invalid.",
    )?;
    updates::begin(cloud, key, "AssociateEncryptionConfig", &sent)
}
