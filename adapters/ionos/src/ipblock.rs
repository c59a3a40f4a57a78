//! `ionoscloud_ipblock`.

use trueup_adapter_sdk::manifest::{ResourceSchema, Timeouts};
use trueup_adapter_sdk::row::{integer, objects, string, string_list};
use trueup_adapter_sdk::{
    Call, Change, Context, IdSource, Json, Progress, ReadOptions, Reading, Resource, Result, Step,
    Table, Value, Verdict, json,
};

use crate::api::{self, Collection, PATCH};
use crate::waiting;

const BLOCKS: Collection = Collection {
    name: "ipblocks",
    parent: None,
};
const IDENTITY: [&str; 3] = ["name", "location", "size"];

pub(crate) struct IpBlock;

impl Resource for IpBlock {
    fn name(&self) -> &'static str {
        "ionoscloud_ipblock"
    }

    fn table(&self) -> Table {
        let consumer = [
            string("ip", "The address."),
            string("mac", "The interface's hardware address."),
            string("nic_id", "The interface's id."),
            string("server_id", "The server's id."),
            string("server_name", "The server's name."),
            string("datacenter_id", "The data center's id."),
            string("datacenter_name", "The data center's name."),
            string("k8s_nodepool_uuid", "The pool's id.").at("k8sNodePoolUuid"),
            string("k8s_cluster_uuid", "The cluster's id."),
        ];
        Table::camel_case([
            string("name", "A display name.")
                .clears()
                .samples("first", "second")
                .via(&PATCH),
            string("location", "Such as `de/fra`.")
                .required()
                .replaces(),
            integer(
                "size",
                "How many addresses. A block of another size has other addresses.",
            )
            .required()
            .at_least(1)
            .replaces(),
            string("id", "The block's id.").output().by_hand(),
            string_list("ips", "The addresses, always in the same order.").output(),
            objects("ip_consumers", "What uses them.", consumer).volatile(),
        ])
        .omitted_is_default()
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            doc: "A block of reserved public addresses.".into(),
            aliases: vec!["profitbricks_ipblock".into()],
            identity: IDENTITY.map(Into::into).into(),
            timeouts: Timeouts {
                create: 60,
                update: 60,
                delete: 60,
            },
            sample: api::sample(json!({ "location": "de/fra", "size": 3 })),
            ..ResourceSchema::default()
        }
    }

    fn check(&self, _: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        if let Change::Delete { live, .. } = change {
            let consumers = live.value.items("ip_consumers").iter();
            let used: Vec<_> = consumers
                .filter_map(|consumer| consumer.text("ip"))
                .collect();
            if !used.is_empty() {
                let message = format!(
                    "the block is given up for good, and these addresses must be let go of first: {}",
                    used.join(", ")
                );
                verdict.warn("", message);
            }
        }
        Ok(verdict)
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        Ok(BLOCKS.read(cx, &self.table(), ids))
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        BLOCKS.find(cx, desired, &IDENTITY)
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        BLOCKS.parse_id(source)
    }

    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        BLOCKS.translate(&self.table(), change)
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }
}
