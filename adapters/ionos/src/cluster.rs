//! `ionoscloud_k8s_cluster`.

use trueup_adapter_sdk::manifest::{Discovery, ResourceSchema, Timeouts};
use trueup_adapter_sdk::row::{blocks, boolean, string, string_list, string_set};
use trueup_adapter_sdk::{
    Call, Change, Context, Document, IdSource, Json, Listing, Method, Progress, ReadOptions,
    Reading, Resource, Result, Step, Table, Value, Verdict, Via, cidr, json, segment,
};

use crate::api::{self, Collection};
use crate::kubernetes::{self, VERSION};
use crate::{maintenance, waiting};

pub(crate) const NAME: &str = "ionoscloud_k8s_cluster";
pub(crate) const CLUSTERS: Collection = Collection {
    name: "k8s",
    parent: None,
};

/// Whether it keeps what is left out is in doubt, so everything that can change is resent.
static PUT: Via = Via::new("put", Method::Put, "")
    .envelope("properties")
    .carrying(&[
        ("name", "name"),
        ("k8sVersion", "k8sVersion"),
        ("maintenanceWindow", "maintenanceWindow"),
        ("apiSubnetAllowList", "apiSubnetAllowList"),
        ("s3Buckets", "s3Buckets"),
    ]);

const ALLOW_LIST: &str = "api_subnet_allow_list";

pub(crate) struct Cluster;

impl Resource for Cluster {
    fn name(&self) -> &'static str {
        NAME
    }

    fn table(&self) -> Table {
        let bucket = [string("name", "The bucket's name.").required()];
        Table::camel_case([
            string("name", "Up to 63 letters, digits, `-`, `_` and `.`.")
                .required()
                .samples("first", "second")
                .via(&PUT),
            kubernetes::version_row(
                "The control plane's full version, such as `1.31.2`. Maintenance raises its patch.",
            )
            .computed()
            .unset_if("")
            .affects(&["viable_node_pool_versions"])
            .via(&PUT),
            maintenance::row().via(&PUT),
            string_set(
                ALLOW_LIST,
                "The ranges that may reach the cluster's API. With none, all may.",
            )
            .spelled(cidr::canonical)
            .clears()
            .opens_access("an empty allow list opens the cluster's API to every address")
            .json_samples(
                r#"["192.0.2.0/24", "198.51.100.7"]"#,
                r#"["203.0.113.0/24"]"#,
            )
            .via(&PUT),
            blocks(
                "s3_buckets",
                "The bucket for audit logs; one at most.",
                bucket,
            )
            .unordered()
            .clears()
            .json_samples(r#"[{"name": "audit"}]"#, r#"[{"name": "logs"}]"#)
            .via(&PUT),
            boolean("public", "Whether nodes have public addresses.")
                .absent(true)
                .replaces(),
            // IONOS's spec promises it in replies only for a private cluster, which must write it.
            string(
                "location",
                "Where it is, such as `de/fra`. A private cluster needs one.",
            )
            .unset_if("")
            .unreported()
            .omitted_is_unmanaged()
            .replaces(),
            string(
                "nat_gateway_ip",
                "A private cluster's outgoing address, reserved in its location.",
            )
            .unset_if("")
            .unreported()
            .replaces(),
            string(
                "node_subnet",
                "A private cluster's range for nodes: an IPv4 /16.",
            )
            .computed()
            .unreported()
            .unset_if("")
            .replaces(),
            kubernetes::allow_replace_row(),
            string("id", "The cluster's id.").output().by_hand(),
            string_list(
                "viable_node_pool_versions",
                "The versions that its pools may have.",
            )
            .output(),
        ])
        .omitted_is_default()
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            doc: "A Managed Kubernetes cluster.".into(),
            aliases: vec!["profitbricks_k8s_cluster".into()],
            identity: vec!["name".into()],
            discovery: Some(Discovery::default()),
            timeouts: Timeouts {
                create: 60,
                update: 60,
                delete: 60,
            },
            guards: vec![kubernetes::allow_replace_guard()],
            sample: api::sample(json!({ "name": "sample", "k8s_version": "1.31.3" })),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        Ok(CLUSTERS.read(cx, &self.table(), ids))
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        CLUSTERS.find(cx, desired, &["name"])
    }

    /// The contract's clusters, in every location.
    fn list_all(&self, cx: &Context) -> Result<Listing> {
        let clusters = api::existing_list(cx, CLUSTERS.name)?;
        let ids = clusters.iter().filter_map(|cluster| cluster.text("id"));
        Ok(ids.map(segment).collect::<Vec<_>>().into())
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        CLUSTERS.parse_id(source)
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        if let Some(value) = change.outcome() {
            check_settings(value, &mut verdict);
        }
        let is_sound = kubernetes::check_version(cx, change, &mut verdict)?;
        match change {
            Change::Create(desired) => check_private(desired, &mut verdict),
            Change::Update(update) => {
                let offered = update.live.raw.items("availableUpgradeVersions");
                let wanted = &update.planned[VERSION];
                if is_sound && !offered.contains(wanted) {
                    let offered = kubernetes::listed(offered);
                    let message = format!(
                        "IONOS offers this cluster no upgrade to {wanted}; it offers {offered}"
                    );
                    verdict.refuse(VERSION, message);
                }
            }
            Change::Delete { live, .. } => {
                if let Some(pools) =
                    api::names(cx, &format!("{}/nodepools", CLUSTERS.path(&live.id)))?
                {
                    verdict.warn(
                        "",
                        format!("the cluster cannot be deleted without its pools: {pools}"),
                    );
                }
            }
        }
        Ok(verdict)
    }

    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        CLUSTERS.translate(&self.table(), change)
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }
}

fn check_settings(cluster: &Value, verdict: &mut Verdict) {
    kubernetes::check_name(cluster, verdict);
    maintenance::check(cluster, verdict);
    let ranges = cluster.items(ALLOW_LIST).iter().filter_map(Value::as_str);
    for range in ranges.filter(|range| !cidr::is_valid(range)) {
        verdict.refuse(
            ALLOW_LIST,
            format!("{range:?} is not an address or a range"),
        );
    }
    if cluster.items("s3_buckets").len() > 1 {
        verdict.refuse("s3_buckets", "a cluster can have one bucket only");
    }
}

fn check_private(desired: &Document, verdict: &mut Verdict) {
    for needed in ["location", "nat_gateway_ip"] {
        if desired.value["public"] == false
            && desired.is_known(needed)
            && desired.value[needed].is_null()
        {
            verdict.refuse("public", format!("a private cluster needs {needed}"));
        }
    }
    let is_public = desired.is_known("public") && desired.value["public"] != false;
    for idle in ["nat_gateway_ip", "node_subnet"] {
        if is_public && desired.known(idle).is_some() {
            verdict.warn(idle, format!("{idle} has no effect unless public is false"));
        }
    }
    if let Some(subnet) = desired.value.text("node_subnet")
        && !(cidr::is_valid(subnet) && subnet.ends_with("/16"))
    {
        verdict.refuse("node_subnet", format!("{subnet:?} is not a /16 range"));
    }
}
