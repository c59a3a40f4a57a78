//! The bodies that the API accepts.

use jiff::Span;

use super::catalogue;
use crate::shape::Shape::{self, *};
use crate::shape::{RANGE, UUID};

const VERSION: Shape = Format("a supported version", |text| {
    catalogue::MINORS
        .into_iter()
        .any(|minor| text == format!("1.{minor}"))
});
const POLICY: Shape = Choice(&["ALWAYS_UPDATE", "MINIMAL_DOWNTIME", "NEVER_UPDATE"]);
const DURATION: Shape = Nullable(&Format("an ISO 8601 duration", |text| {
    text.starts_with('P') && text.parse::<Span>().is_ok()
}));
const PLUGINS: Shape = Nullable(&List(&Choice(&["AlwaysPullImages", "NodeRestriction"])));
const AMOUNTS: Shape = Nullable(&Object(&[
    ("cpu", Nullable(&Text)),
    ("memory", Nullable(&Text)),
]));
const RESOURCES: Shape = Nullable(&Object(&[("limits", AMOUNTS), ("requests", AMOUNTS)]));
const ENABLED: (&str, Shape) = ("enabled", Nullable(&Flag));

const API_SERVER: Shape = Object(&[(
    "admissionPlugins",
    Nullable(&Object(&[("enabled", PLUGINS), ("disabled", PLUGINS)])),
)]);

const IPTABLES: Shape = Object(&[("minSyncPeriod", DURATION), ("syncPeriod", DURATION)]);
const IPVS: Shape = Object(&[
    ("minSyncPeriod", DURATION),
    ("syncPeriod", DURATION),
    (
        "scheduler",
        Nullable(&Choice(&["dh", "lc", "nq", "rr", "sed", "sh"])),
    ),
    ("tcpFinTimeout", DURATION),
    ("tcpTimeout", DURATION),
    ("udpTimeout", DURATION),
]);
const KUBE_PROXY: Shape = Object(&[("iptables", Nullable(&IPTABLES)), ("ipvs", Nullable(&IPVS))]);

const MESH_SERVER: Shape = Object(&[
    ("nodePort", Nullable(&Integer)),
    (
        "serviceType",
        Nullable(&Choice(&["LoadBalancer", "NodePort"])),
    ),
]);
const HUBBLE_UI: Shape = Object(&[
    ENABLED,
    ("backendResources", RESOURCES),
    ("frontendResources", RESOURCES),
]);
const HUBBLE: Shape = Object(&[
    ENABLED,
    ("relay", Nullable(&Object(&[ENABLED]))),
    ("ui", Nullable(&HUBBLE_UI)),
]);
const CILIUM: Shape = Object(&[
    ("clusterId", Nullable(&Integer)),
    (
        "clusterMesh",
        Nullable(&Object(&[ENABLED, ("apiServer", Nullable(&MESH_SERVER))])),
    ),
    ("hubble", Nullable(&HUBBLE)),
]);

pub(super) const CUSTOMIZATION: Shape = Object(&[
    ("apiServer", Nullable(&API_SERVER)),
    ("kubeProxy", Nullable(&KUBE_PROXY)),
    ("cilium", Nullable(&CILIUM)),
]);

pub(super) const NETWORK_CONFIGURATION: Shape = Object(&[
    ("defaultVrackGateway", Text),
    ("privateNetworkRoutingAsDefault", Nullable(&Flag)),
]);

const IP_ALLOCATION: Shape = Object(&[
    ("podsIpv4Cidr", Nullable(&RANGE)),
    ("servicesIpv4Cidr", Nullable(&RANGE)),
]);

pub(super) const NEW_CLUSTER: Shape = Object(&[
    ("region", Required(&Offered(&Choice(catalogue::REGIONS)))),
    ("name", Text),
    ("version", Offered(&VERSION)),
    ("plan", Nullable(&Choice(&["free", "standard"]))),
    ("updatePolicy", Nullable(&POLICY)),
    ("kubeProxyMode", Choice(&["iptables", "ipvs"])),
    ("privateNetworkId", Text),
    ("nodesSubnetId", Text),
    ("loadBalancersSubnetId", Offered(&UUID)),
    ("privateNetworkConfiguration", NETWORK_CONFIGURATION),
    ("customization", Nullable(&CUSTOMIZATION)),
    ("ipAllocationPolicy", Nullable(&IP_ALLOCATION)),
]);

pub(super) const CLUSTER_UPDATE: Shape = Object(&[("name", Text), ("updatePolicy", POLICY)]);
pub(super) const POLICY_UPDATE: Shape = Object(&[("updatePolicy", Required(&POLICY))]);
pub(super) const SUBNET_UPDATE: Shape =
    Object(&[("loadBalancersSubnetId", Nullable(&Offered(&UUID)))]);
pub(super) const UPGRADE: Shape = Object(&[
    ("strategy", Choice(&["LATEST_PATCH", "NEXT_MINOR"])),
    ("force", Nullable(&Flag)),
]);
pub(super) const RESTRICTIONS: Shape = Object(&[("ips", List(&RANGE))]);

const TAINT: Shape = Object(&[
    ("key", Required(&Text)),
    ("value", Required(&Text)),
    (
        "effect",
        Required(&Choice(&["NoExecute", "NoSchedule", "PreferNoSchedule"])),
    ),
]);
const METADATA: Shape = Object(&[
    ("labels", Required(&Map)),
    ("annotations", Required(&Map)),
    ("finalizers", Required(&List(&Text))),
]);
const SPEC: Shape = Object(&[
    ("unschedulable", Required(&Flag)),
    ("taints", Required(&List(&TAINT))),
]);
const TEMPLATE: Shape = Object(&[("metadata", Required(&METADATA)), ("spec", Required(&SPEC))]);
const AUTOSCALING: Shape = Object(&[
    ("scaleDownUnneededTimeSeconds", Integer),
    ("scaleDownUnreadyTimeSeconds", Integer),
    ("scaleDownUtilizationThreshold", Number),
]);
const FLOATING_IPS: Shape = Nullable(&Object(&[("enabled", Flag)]));
const POOL_NAME: Shape = Format("a valid node pool name", |name| {
    name.len() <= 63
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && !name.ends_with('-')
        && (name.chars()).all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
});

pub(super) const NEW_POOL: Shape = Object(&[
    (
        "flavorName",
        Required(&Offered(&Format(
            "an available flavor",
            catalogue::offers_flavor,
        ))),
    ),
    ("name", POOL_NAME),
    ("antiAffinity", Nullable(&Flag)),
    ("monthlyBilled", Nullable(&Flag)),
    ("availabilityZones", Nullable(&List(&Text))),
    ("desiredNodes", Integer),
    ("minNodes", Integer),
    ("maxNodes", Integer),
    ("autoscale", Nullable(&Flag)),
    ("autoscaling", AUTOSCALING),
    ("attachFloatingIps", FLOATING_IPS),
    ("template", TEMPLATE),
]);

pub(super) const POOL_UPDATE: Shape = Object(&[
    ("desiredNodes", Integer),
    ("minNodes", Integer),
    ("maxNodes", Integer),
    ("autoscale", Nullable(&Flag)),
    ("autoscaling", AUTOSCALING),
    ("attachFloatingIps", FLOATING_IPS),
    ("template", TEMPLATE),
]);
