//! `scaleway_vpc_private_network`.

use ipnet::IpNet;
use trueup_adapter_sdk::manifest::{ResourceSchema, Timeouts};
use trueup_adapter_sdk::row::{block, blocks, boolean, integer, string};
use trueup_adapter_sdk::{
    Call, Change, Context, Document, Health, IdSource, Json, Method, Object, Progress, ReadOptions,
    Reading, Resource, Result, Row, Step, Table, Target, Value, Verdict, json,
};

use crate::api::{self, NETWORKS, SERVICE};
use crate::check::{Edit, gather};
use crate::rows::{self, PATCH};
use crate::{cidr, ids};

const V4: &str = "ipv4_subnet";
const V6: &str = "ipv6_subnets";

pub(crate) struct Network;

impl Resource for Network {
    fn name(&self) -> &'static str {
        "scaleway_vpc_private_network"
    }

    fn table(&self) -> Table {
        Table::snake_case([
            rows::id(),
            string("name", "One is made up if it is left out.")
                .computed()
                .unset_if("")
                .samples("first", "second")
                .via(&PATCH),
            rows::tags("Tags on the network."),
            boolean(
                "enable_default_route_propagation",
                "Whether it gets the VPC's default routes.",
            )
            .computed()
            .at("default_route_propagation_enabled")
            .via(&PATCH),
            string("vpc_id", "By default the project's default VPC.")
                .computed()
                .unset_if("")
                .codec(ids::BARE)
                .replaces(),
            block(
                V4,
                "Its IPv4 range. By default Scaleway picks a /22.",
                subnet_rows(),
            )
            .computed()
            .replaces(),
            blocks(
                V6,
                "Its IPv6 ranges. By default Scaleway picks a /64.",
                subnet_rows(),
            )
            .computed()
            .keyed(&["subnet"])
            .set_typed()
            .replaces(),
            string("zone", "Deprecated. It only implies the region.").local(),
            boolean(
                "is_regional",
                "Deprecated: every private network is regional.",
            )
            .local(),
            rows::region(),
            rows::project_id(),
            rows::organization_id(),
            rows::created_at(),
            rows::updated_at(),
            rows::srn(),
        ])
        .omitted_is_default()
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            doc: "A private network for clusters and databases.".into(),
            identity: rows::names(&["name", "region", "project_id"]),
            naming: rows::naming("tf-pn-"),
            // A delete that is still refused after a minute is refused for good.
            timeouts: Timeouts {
                delete: 1,
                ..Timeouts::default()
            },
            sample: rows::members(json!({ "name": "sample" })),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        let table = self.table();
        let object = |id: &String, raw: Value| {
            let mut value = table.decode(&with_subnets_by_family(raw.clone()));
            value.put("id", id.as_str());
            value.put("region", raw["region"].clone());
            ids::qualify(cx, &mut value, "vpc_id");
            Object {
                id: id.clone(),
                parent: None,
                value,
                health: Health::Ready,
                raw,
            }
        };
        let found = NETWORKS.get_many(cx, ids, |id| NETWORKS.all(id));
        Ok((ids.iter().zip(found))
            .map(|(id, raw)| Ok(raw?.map(|raw| object(id, raw))))
            .collect())
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        NETWORKS.find(cx, desired)
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        ids::parse(cx, source)
    }

    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        ids::qualify(cx, &mut document.value, "vpc_id");
        Ok(())
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        let Some(edit) = Edit::of(change) else {
            return Ok(verdict);
        };
        if edit.desired.is_known("project_id") {
            gather(ids::project(cx, edit.planned), &mut verdict)?;
        }
        for (path, range) in ranges(&edit.desired.value) {
            if !matches!(
                (path, range.parse()),
                (V4, Ok(IpNet::V4(_))) | (V6, Ok(IpNet::V6(_)))
            ) {
                let family = if path == V4 { "IPv4" } else { "IPv6" };
                verdict.refuse(path, format!("{range:?} is not an {family} CIDR range"));
            }
        }
        Ok(verdict)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(Document { value, .. }) => {
                let creation = self.table().create(value);
                let mut body = creation.body;
                body.pull(V4);
                body.pull(V6);
                body.put(
                    "subnets",
                    ranges(value).map(|(_, range)| range).collect::<Value>(),
                );
                body.put("project_id", ids::project(cx, value)?);
                let request = api::write(Method::Post, NETWORKS.all(ids::region(cx, value)), body);
                Ok(vec![Call::new(request).delivering(creation.delivers)])
            }
            Change::Update(update) => {
                let path = NETWORKS.one(&update.live.id);
                self.table().update(
                    update,
                    &Target {
                        service: SERVICE,
                        path,
                        lock: None,
                    },
                )
            }
            Change::Delete { live, .. } => Ok(vec![Call::new(api::delete(NETWORKS.one(&live.id)))]),
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        api::follow(cx, step, ids::of)
    }
}

fn subnet_rows() -> Vec<Row> {
    vec![
        string("subnet", "The range, in CIDR notation.")
            .computed()
            .spelled(cidr::canonical),
        string("id", "The subnet's UUID.").output(),
        string("address", "Its first address.").output(),
        string("subnet_mask", "Its mask, written as an address.").output(),
        integer("prefix_length", "The length of its prefix.").output(),
        rows::created_at(),
        string("updated_at", "When it last changed.").output(),
        rows::srn(),
    ]
}

/// Each declared range, with its field.
fn ranges(value: &Value) -> impl Iterator<Item = (&'static str, &str)> {
    let subnets = [(V4, &value[V4])]
        .into_iter()
        .chain(value.items(V6).iter().map(|subnet| (V6, subnet)));
    subnets.filter_map(|(path, subnet)| Some((path, subnet.text("subnet")?)))
}

/// The API has one list for both families.
fn with_subnets_by_family(mut network: Value) -> Value {
    let mut v6 = Vec::new();
    for mut subnet in network.items("subnets").to_vec() {
        let Some(range) = subnet
            .text("subnet")
            .and_then(|range| range.parse::<IpNet>().ok())
        else {
            continue;
        };
        subnet.put("address", range.network().to_string());
        subnet.put("subnet_mask", range.netmask().to_string());
        subnet.put("prefix_length", range.prefix_len());
        match range {
            IpNet::V4(_) => network.put(V4, subnet),
            IpNet::V6(_) => v6.push(subnet),
        }
    }
    network.put(V6, v6);
    network
}
