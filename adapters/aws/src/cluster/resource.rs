use trueup_adapter_sdk::manifest::{Discovery, ResourceSchema};
use trueup_adapter_sdk::{
    Call, Change, Context, Document, Effect, Error, IdSource, Json, Listing, Progress, ReadOptions,
    Reading, Resource, Result, Step, Table, Value, Verdict, json,
};

use super::{calls, check, table};
use crate::ids::{self, Id};
use crate::{account, api, rows, tags, waiting};

pub(crate) const NAME: &str = "aws_eks_cluster";

pub(crate) struct Cluster;

pub(crate) fn decode(cx: &Context, table: &Table, id: &Id, raw: &Value) -> Value {
    let mut value = table.decode(raw);
    // EKS keeps empty lists where the networks were.
    for name in ["remote_node_networks", "remote_pod_networks"] {
        let path = format!("remote_network_config.{name}");
        if value.at(&path).items("cidrs").is_empty() {
            value.pull(&path);
        }
    }
    if value["remote_network_config"] == json!({}) {
        value.pull("remote_network_config");
    }
    ids::put(cx, &mut value, id.region(), &["name"], "");
    tags::read(cx, raw, &mut value);
    value
}

impl Resource for Cluster {
    fn name(&self) -> &'static str {
        NAME
    }

    fn table(&self) -> Table {
        table::table()
    }

    fn schema(&self) -> ResourceSchema {
        let sample = json!({
            "name": "sample",
            "role_arn": "arn:aws:iam::123456789012:role/cluster",
            "vpc_config": { "subnet_ids": ["subnet-0a", "subnet-0b"] },
            "access_config": {
                "authentication_mode": "API_AND_CONFIG_MAP",
                "bootstrap_cluster_creator_admin_permissions": true,
            },
        });
        let discovery = Discovery::default()
            .usually("vpc_config.public_access_cidrs", json!(["0.0.0.0/0"]))
            .usually("kubernetes_network_config.ip_family", "ipv4")
            .usually(
                "kubernetes_network_config.service_ipv4_cidr",
                "10.100.0.0/16",
            )
            .usually(
                "kubernetes_network_config.service_ipv4_cidr",
                "172.20.0.0/16",
            )
            .usually("control_plane_scaling_config.tier", "standard")
            .usually("upgrade_policy.support_type", "EXTENDED")
            // EKS never returns these. The provider guesses them when it imports, and would replace
            // the cluster over a guess that the files do not share.
            .stating(&[
                "bootstrap_self_managed_addons",
                "access_config.bootstrap_cluster_creator_admin_permissions",
            ]);
        ResourceSchema {
            discovery: Some(discovery),
            ..rows::schema("An EKS cluster.", &["name"], [30, 60, 15], sample)
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        let table = self.table();
        let decode = |id: &Id, raw: &Value| Ok(decode(cx, &table, id, raw));
        Ok(api::readings(cx, ids, "cluster", decode))
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        api::find(cx, Id::cluster_in(cx, desired, "name")?)
    }

    fn list_all(&self, cx: &Context) -> Result<Listing> {
        let region = Id::new(ids::region(cx, &Value::Null)?);
        let region = account::pin(cx, &region, &Value::Null)?;
        let ids = api::children(cx, &region, "clusters", "clusters")?;
        let ids = ids.ok_or_else(|| Error::internal("the list of clusters was not found"))?;
        Ok(ids.into())
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        account::parse_id(cx, source, &["name"], |cx, it| {
            Id::cluster_in(cx, it, "name")
        })
    }

    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        tags::normalize(cx, document)
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        check::check(cx, change)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(Document { value, .. }) => {
                let mut creation = self.table().create(value);
                calls::list_blocks(&mut creation.body);
                tags::create(value, &mut creation);
                let call = api::create(&Id::cluster_in(cx, value, "name")?, creation.body);
                Ok(vec![call.delivering(creation.delivers)])
            }
            Change::Update(update) => calls::update(update),
            Change::Delete { live, .. } => {
                let call = api::delete(&Id::new(&live.id));
                Ok(vec![call.with_effect(Effect::RemovesNodes)])
            }
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }
}
