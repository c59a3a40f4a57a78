//! `ionoscloud_lan`.

use trueup_adapter_sdk::manifest::{ResourceSchema, Timeouts};
use trueup_adapter_sdk::row::{boolean, objects, string};
use trueup_adapter_sdk::{
    Call, Change, Context, IdSource, Json, Progress, ReadOptions, Reading, Resource, Result, Step,
    Table, Value, Verdict, json,
};

use crate::api::{self, Collection, PATCH};
use crate::{datacenter, waiting};

const LANS: Collection = Collection {
    name: "lans",
    parent: Some(("datacenters", "datacenter_id")),
};

pub(crate) struct Lan;

impl Resource for Lan {
    fn name(&self) -> &'static str {
        "ionoscloud_lan"
    }

    fn table(&self) -> Table {
        let failover = [
            string("ip", "The shared address."),
            string("nic_uuid", "The interface that holds it."),
        ];
        Table::camel_case([
            string("datacenter_id", "The data center's id.")
                .required()
                .replaces()
                .in_path(),
            string("name", "A display name.")
                .clears()
                .samples("first", "second")
                .via(&PATCH),
            boolean("public", "Whether it reaches the internet.")
                .default(false)
                .clears()
                .affects(&["ipv4_cidr_block"])
                .via(&PATCH),
            string(
                "pcc",
                "The cross connect that it joins. It cannot be cleared.",
            )
            .unset_if("")
            .one_way()
            .samples(
                "2e6a9d14-7b3c-4f08-9a51-c4d0e8b7f610",
                "9f4b1c63-0d8e-4a27-b6f5-3a7c2e9d1b20",
            )
            .via(&PATCH),
            string(
                "ipv6_cidr_block",
                "`AUTO`, or a /64 of the data center's IPv6 range.",
            )
            .computed()
            .unset_if("")
            .with(|field| field.wildcards = vec!["AUTO".into()])
            .samples("AUTO", "2001:db8:0:ff::/64")
            .via(&PATCH),
            string(
                "location",
                "Accepted, and has no effect: the data center decides.",
            )
            .local(),
            string("id", "The LAN's number in its data center.")
                .output()
                .by_hand(),
            string("ipv4_cidr_block", "A private LAN's range.").output(),
            objects("ip_failover", "Its failover groups.", failover).output(),
        ])
        .omitted_is_default()
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            doc: "A network in a data center.".into(),
            aliases: vec!["profitbricks_lan".into()],
            parent: Some(datacenter::NAME.into()),
            identity: vec!["datacenter_id".into(), "name".into()],
            import_id: Some("{datacenter_id}/{id}".into()),
            timeouts: Timeouts {
                create: 60,
                update: 60,
                delete: 60,
            },
            sample: api::sample(json!({ "datacenter_id": "${ionoscloud_datacenter.id}" })),
            ..ResourceSchema::default()
        }
    }

    fn check(&self, _: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        if change
            .outcome()
            .is_some_and(|lan| lan.flag("public") && lan.text("pcc").is_some())
        {
            verdict.refuse("pcc", "only a private LAN can join a cross connect");
        }
        Ok(verdict)
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        Ok(LANS.read(cx, &self.table(), ids))
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        LANS.find(cx, desired, &["name"])
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        LANS.parse_id(source)
    }

    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        LANS.translate(&self.table(), change)
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }
}
