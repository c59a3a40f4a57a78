//! The properties that the API accepts.

use std::net::Ipv6Addr;

use jiff::civil::Time;
use jiff::{Timestamp, tz::TimeZone};

use super::catalogue;
use crate::shape::Shape::{self, *};
use crate::shape::{ADDRESS, RANGE, UUID};

/// A maintenance time in UTC. It may be written with `Z`, an offset or neither.
pub(super) fn utc_time(text: &str) -> Option<Time> {
    let zone = if text.len() == 8 { "Z" } else { "" };
    let instant: Timestamp = format!("2000-01-01T{text}{zone}").parse().ok()?;
    Some(instant.to_zoned(TimeZone::UTC).time())
}

const NAME: Shape = Required(&Format("a valid Kubernetes name", |name| {
    let plain = |c: char| c.is_ascii_alphanumeric();
    name.len() <= 63
        && name.starts_with(plain)
        && name.ends_with(plain)
        && name.chars().all(|c| plain(c) || "-_.".contains(c))
}));
const LOCATION: Shape = Offered(&Choice(catalogue::LOCATIONS));
const VERSION: Shape = Offered(&Format("a supported version", |text| {
    catalogue::VERSIONS.contains(&text)
}));
const DAY: Shape = Choice(&[
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
]);
const WINDOW: Shape = Object(&[
    ("dayOfTheWeek", Required(&DAY)),
    (
        "time",
        Required(&Format("a time as HH:mm:ss", |text| {
            utc_time(text).is_some()
        })),
    ),
]);
const BUCKETS: Shape = List(&Object(&[("name", Required(&Text))]));

pub(super) const NEW_CLUSTER: Shape = Object(&[
    ("name", NAME),
    ("k8sVersion", VERSION),
    ("maintenanceWindow", WINDOW),
    ("apiSubnetAllowList", List(&RANGE)),
    ("s3Buckets", BUCKETS),
    ("public", Flag),
    ("location", LOCATION),
    ("natGatewayIp", ADDRESS),
    ("nodeSubnet", RANGE),
]);

pub(super) const CLUSTER_UPDATE: Shape = Object(&[
    ("name", NAME),
    ("k8sVersion", VERSION),
    ("maintenanceWindow", WINDOW),
    ("apiSubnetAllowList", List(&RANGE)),
    ("s3Buckets", BUCKETS),
]);

const SERVER_TYPE: Shape = Choice(&["DedicatedCore", "VCPU"]);
const BOUNDS: Shape = Object(&[("minNodeCount", Integer), ("maxNodeCount", Integer)]);
const ROUTES: Shape = List(&Object(&[("network", RANGE), ("gatewayIp", ADDRESS)]));
const LANS: Shape = List(&Object(&[
    ("id", Required(&Integer)),
    ("dhcp", Flag),
    ("routes", ROUTES),
]));
const TAINTS: Shape = List(&Object(&[
    ("key", Required(&Text)),
    ("value", Text),
    (
        "effect",
        Required(&Choice(&["NoExecute", "NoSchedule", "PreferNoSchedule"])),
    ),
]));

pub(super) const NEW_POOL: Shape = Object(&[
    ("name", NAME),
    ("datacenterId", Required(&UUID)),
    ("cpuFamily", Offered(&Choice(catalogue::CPU_FAMILIES))),
    ("coresCount", Required(&Integer)),
    ("ramSize", Required(&Integer)),
    (
        "availabilityZone",
        Required(&Choice(&["AUTO", "ZONE_1", "ZONE_2"])),
    ),
    (
        "storageType",
        Required(&Choice(&["HDD", "SSD", "ESSENTIAL", "PERFORMANCE"])),
    ),
    ("storageSize", Required(&Integer)),
    ("nodeCount", Required(&Integer)),
    ("serverType", SERVER_TYPE),
    ("k8sVersion", VERSION),
    ("maintenanceWindow", WINDOW),
    ("autoScaling", BOUNDS),
    ("lans", LANS),
    ("labels", Map),
    ("annotations", Map),
    ("taints", TAINTS),
    ("publicIps", List(&ADDRESS)),
]);

/// The published model also has `name`, which the API refuses as immutable.
pub(super) const POOL_UPDATE: Shape = Object(&[
    ("nodeCount", Required(&Integer)),
    ("serverType", SERVER_TYPE),
    ("k8sVersion", VERSION),
    ("maintenanceWindow", WINDOW),
    ("autoScaling", BOUNDS),
    ("lans", LANS),
    ("labels", Map),
    ("annotations", Map),
    ("taints", TAINTS),
    ("publicIps", List(&ADDRESS)),
]);

pub(super) const NEW_DATACENTER: Shape = Object(&[
    ("location", Required(&LOCATION)),
    ("name", Text),
    ("description", Text),
    ("secAuthProtection", Flag),
]);

pub(super) const DATACENTER_UPDATE: Shape = Object(&[
    ("name", Text),
    ("description", Text),
    ("secAuthProtection", Flag),
]);

pub(super) const NEW_BLOCK: Shape = Object(&[
    ("location", Required(&LOCATION)),
    ("size", Required(&Integer)),
    ("name", Text),
]);

pub(super) const BLOCK_UPDATE: Shape = Object(&[("name", Text)]);

const IPV6_BLOCK: Shape = Format("AUTO or a /64 block", |text| {
    let network = text.strip_suffix("/64");
    text == "AUTO" || network.is_some_and(|network| network.parse::<Ipv6Addr>().is_ok())
});

pub(super) const LAN: Shape = Object(&[
    ("name", Text),
    ("public", Flag),
    ("pcc", UUID),
    ("ipv6CidrBlock", Nullable(&IPV6_BLOCK)),
]);
