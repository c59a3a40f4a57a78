//! `ionoscloud_datacenter`.

use trueup_adapter_sdk::manifest::{ResourceSchema, Timeouts};
use trueup_adapter_sdk::row::{boolean, integer, objects, string, string_set};
use trueup_adapter_sdk::{
    Call, Change, Context, IdSource, Progress, ReadOptions, Reading, Resource, Result, Step, Table,
    Value, Verdict, json,
};

use crate::api::{self, Collection, PATCH};
use crate::waiting;

pub(crate) const NAME: &str = "ionoscloud_datacenter";
pub(crate) const DATACENTERS: Collection = Collection {
    name: "datacenters",
    parent: None,
};

pub(crate) struct Datacenter;

impl Resource for Datacenter {
    fn name(&self) -> &'static str {
        NAME
    }

    fn table(&self) -> Table {
        let processor = [
            string("cpu_family", "The family's name."),
            integer("max_cores", "The most cores for one server."),
            integer("max_ram", "The most memory for one server, in MB."),
            string("vendor", "Its maker."),
        ];
        Table::camel_case([
            string("name", "A display name.")
                .required()
                .samples("first", "second")
                .via(&PATCH),
            string("location", "Such as `de/fra`.")
                .required()
                .replaces(),
            string("description", "Free text.")
                .computed()
                .samples("first", "second")
                .via(&PATCH),
            boolean(
                "sec_auth_protection",
                "Whether changes need two-step verification.",
            )
            .via(&PATCH),
            string("id", "The data center's id.").output().by_hand(),
            integer("version", "Rises with every change.").volatile(),
            string_set("features", "What its location supports.")
                .set_typed()
                .output(),
            objects("cpu_architecture", "The processors that it has.", processor).output(),
            string("ipv6_cidr_block", "Its IPv6 range.").output(),
        ])
        .omitted_is_default()
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            doc: "A virtual data center. Deleting it destroys everything in it.".into(),
            aliases: vec!["profitbricks_datacenter".into()],
            identity: vec!["name".into(), "location".into()],
            timeouts: Timeouts {
                create: 60,
                update: 60,
                delete: 60,
            },
            sample: api::sample(json!({ "name": "sample", "location": "de/fra" })),
            ..ResourceSchema::default()
        }
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        if let Change::Delete { live, .. } = change {
            let lans = api::names(cx, &format!("{}/lans", DATACENTERS.path(&live.id)))?;
            let lans = lans.map_or(String::new(), |lans| format!(", and its LANs: {lans}"));
            verdict.warn(
                "",
                format!(
                    "deleting the data center also destroys every server and volume in it{lans}"
                ),
            );
        }
        Ok(verdict)
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        Ok(DATACENTERS.read(cx, &self.table(), ids))
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        DATACENTERS.find(cx, desired, &["name", "location"])
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        DATACENTERS.parse_id(source)
    }

    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        DATACENTERS.translate(&self.table(), change)
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }
}
