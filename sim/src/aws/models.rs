//! The request bodies of EKS's service model, without the members that the simulator does not keep.

use crate::shape::Shape::{self, *};

const TEXTS: Shape = List(&Text);
const SWITCH: Shape = Object(&[("enabled", Flag)]);

pub(super) const LOG_TYPES: &[&str] = &[
    "api",
    "audit",
    "authenticator",
    "controllerManager",
    "scheduler",
];
/// In the only order that a cluster can go through them.
pub(super) const AUTHENTICATION_MODES: &[&str] = &["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

const VPC: Shape = Object(&[
    ("subnetIds", TEXTS),
    ("securityGroupIds", TEXTS),
    ("endpointPublicAccess", Flag),
    ("endpointPrivateAccess", Flag),
    ("publicAccessCidrs", TEXTS),
]);
const NETWORK: Shape = Object(&[
    ("serviceIpv4Cidr", Text),
    ("ipFamily", Choice(&["ipv4", "ipv6"])),
    ("elasticLoadBalancing", SWITCH),
]);
const LOG_SETUP: Shape = Object(&[("types", List(&Choice(LOG_TYPES))), ("enabled", Flag)]);
const LOGGING: Shape = Object(&[("clusterLogging", List(&LOG_SETUP))]);
const ENCRYPTION: Shape = List(&Object(&[
    ("resources", List(&Choice(&["secrets"]))),
    ("provider", Object(&[("keyArn", Text)])),
]));
const OUTPOST: Shape = Object(&[
    ("outpostArns", Required(&TEXTS)),
    ("controlPlaneInstanceType", Required(&Text)),
    ("controlPlanePlacement", Object(&[("groupName", Text)])),
]);
const MODE: Shape = Choice(AUTHENTICATION_MODES);
const UPGRADE_POLICY: Shape = Object(&[("supportType", Choice(&["STANDARD", "EXTENDED"]))]);
const RANGES: Shape = List(&Object(&[("cidrs", TEXTS)]));
const REMOTE: Shape = Object(&[
    ("remoteNodeNetworks", RANGES),
    ("remotePodNetworks", RANGES),
]);
const COMPUTE: Shape = Object(&[
    ("enabled", Flag),
    ("nodePools", TEXTS),
    ("nodeRoleArn", Text),
]);
const STORAGE: Shape = Object(&[("blockStorage", SWITCH)]);
const TIER: Shape = Object(&[(
    "tier",
    Choice(&["standard", "tier-xl", "tier-2xl", "tier-4xl", "tier-8xl"]),
)]);

pub(super) const NEW_CLUSTER: Shape = Object(&[
    ("name", Required(&Text)),
    ("version", Text),
    ("roleArn", Required(&Text)),
    ("resourcesVpcConfig", Required(&VPC)),
    ("kubernetesNetworkConfig", NETWORK),
    ("logging", LOGGING),
    ("tags", Map),
    ("encryptionConfig", ENCRYPTION),
    ("outpostConfig", OUTPOST),
    (
        "accessConfig",
        Object(&[
            ("bootstrapClusterCreatorAdminPermissions", Flag),
            ("authenticationMode", MODE),
        ]),
    ),
    ("bootstrapSelfManagedAddons", Flag),
    ("upgradePolicy", UPGRADE_POLICY),
    ("zonalShiftConfig", SWITCH),
    ("remoteNetworkConfig", REMOTE),
    ("computeConfig", COMPUTE),
    ("storageConfig", STORAGE),
    ("deletionProtection", Flag),
    ("controlPlaneScalingConfig", TIER),
]);
pub(super) const CLUSTER_CONFIG: Shape = Object(&[
    ("resourcesVpcConfig", VPC),
    ("logging", LOGGING),
    ("accessConfig", Object(&[("authenticationMode", MODE)])),
    ("upgradePolicy", UPGRADE_POLICY),
    ("zonalShiftConfig", SWITCH),
    ("computeConfig", COMPUTE),
    ("kubernetesNetworkConfig", NETWORK),
    ("storageConfig", STORAGE),
    ("remoteNetworkConfig", REMOTE),
    ("deletionProtection", Flag),
    ("controlPlaneScalingConfig", TIER),
]);
pub(super) const CLUSTER_VERSION: Shape = Object(&[("version", Required(&Text)), ("force", Flag)]);
pub(super) const NEW_ENCRYPTION: Shape = Object(&[("encryptionConfig", Required(&ENCRYPTION))]);

const SCALING: Shape = Object(&[
    ("minSize", Integer),
    ("maxSize", Integer),
    ("desiredSize", Integer),
]);
const TAINTS: Shape = List(&Object(&[
    ("key", Text),
    ("value", Text),
    (
        "effect",
        Choice(&["NO_SCHEDULE", "NO_EXECUTE", "PREFER_NO_SCHEDULE"]),
    ),
]));
const TEMPLATE: Shape = Object(&[("name", Text), ("version", Text), ("id", Text)]);
const UPDATE_CONFIG: Shape = Object(&[
    ("maxUnavailable", Integer),
    ("maxUnavailablePercentage", Integer),
    ("updateStrategy", Choice(&["DEFAULT", "MINIMAL"])),
]);
const REPAIR_OVERRIDE: Shape = Object(&[
    ("nodeMonitoringCondition", Text),
    ("nodeUnhealthyReason", Text),
    ("minRepairWaitTimeMins", Integer),
    ("repairAction", Choice(&["Replace", "Reboot", "NoAction"])),
]);
const REPAIR: Shape = Object(&[
    ("enabled", Flag),
    ("maxUnhealthyNodeThresholdCount", Integer),
    ("maxUnhealthyNodeThresholdPercentage", Integer),
    ("maxParallelNodesRepairedCount", Integer),
    ("maxParallelNodesRepairedPercentage", Integer),
    ("nodeRepairConfigOverrides", List(&REPAIR_OVERRIDE)),
]);
const IMAGE_TYPE: Shape = Format("an AMI type", |text| {
    let families = ["AL2_", "AL2023_", "BOTTLEROCKET_", "WINDOWS_"];
    text == "CUSTOM" || families.iter().any(|family| text.starts_with(family))
});

pub(super) const NEW_GROUP: Shape = Object(&[
    ("nodegroupName", Required(&Text)),
    ("scalingConfig", SCALING),
    ("diskSize", Integer),
    ("subnets", Required(&TEXTS)),
    ("instanceTypes", TEXTS),
    ("amiType", IMAGE_TYPE),
    (
        "remoteAccess",
        Object(&[("ec2SshKey", Text), ("sourceSecurityGroups", TEXTS)]),
    ),
    ("nodeRole", Required(&Text)),
    ("labels", Map),
    ("taints", TAINTS),
    ("tags", Map),
    ("launchTemplate", TEMPLATE),
    ("updateConfig", UPDATE_CONFIG),
    ("nodeRepairConfig", REPAIR),
    (
        "capacityType",
        Choice(&["ON_DEMAND", "SPOT", "CAPACITY_BLOCK"]),
    ),
    ("version", Text),
    ("releaseVersion", Text),
]);
pub(super) const GROUP_CONFIG: Shape = Object(&[
    (
        "labels",
        Object(&[("addOrUpdateLabels", Map), ("removeLabels", TEXTS)]),
    ),
    (
        "taints",
        Object(&[("addOrUpdateTaints", TAINTS), ("removeTaints", TAINTS)]),
    ),
    ("scalingConfig", SCALING),
    ("updateConfig", UPDATE_CONFIG),
    ("nodeRepairConfig", REPAIR),
]);
pub(super) const GROUP_VERSION: Shape = Object(&[
    ("version", Text),
    ("releaseVersion", Text),
    ("launchTemplate", TEMPLATE),
    ("force", Flag),
]);

const POD_IDENTITIES: Shape = List(&Object(&[
    ("serviceAccount", Required(&Text)),
    ("roleArn", Required(&Text)),
]));

pub(super) const NEW_ADDON: Shape = Object(&[
    ("addonName", Required(&Text)),
    ("addonVersion", Text),
    ("serviceAccountRoleArn", Text),
    ("resolveConflicts", CONFLICTS),
    ("tags", Map),
    ("configurationValues", Text),
    ("podIdentityAssociations", POD_IDENTITIES),
    ("namespaceConfig", Object(&[("namespace", Text)])),
]);
const CONFLICTS: Shape = Choice(&["OVERWRITE", "NONE", "PRESERVE"]);
pub(super) const ADDON_UPDATE: Shape = Object(&[
    ("addonVersion", Text),
    ("serviceAccountRoleArn", Text),
    ("resolveConflicts", CONFLICTS),
    ("configurationValues", Text),
    ("podIdentityAssociations", POD_IDENTITIES),
]);

pub(super) const NEW_ENTRY: Shape = Object(&[
    ("principalArn", Required(&Text)),
    ("kubernetesGroups", TEXTS),
    ("tags", Map),
    ("username", Text),
    (
        "type",
        Choice(&[
            "STANDARD",
            "FARGATE_LINUX",
            "EC2_LINUX",
            "EC2_WINDOWS",
            "EC2",
            "HYBRID_LINUX",
            "HYPERPOD_LINUX",
        ]),
    ),
]);
pub(super) const ENTRY_UPDATE: Shape = Object(&[("kubernetesGroups", TEXTS), ("username", Text)]);
const SCOPE: Shape = Object(&[
    ("type", Choice(&["cluster", "namespace"])),
    ("namespaces", TEXTS),
]);
pub(super) const NEW_ASSOCIATION: Shape = Object(&[
    ("policyArn", Required(&Text)),
    ("accessScope", Required(&SCOPE)),
]);

pub(super) const TAGS: Shape = Object(&[("tags", Required(&Map))]);
