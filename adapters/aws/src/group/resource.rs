use trueup_adapter_sdk::manifest::{Discovery, NameSuffix, Naming, Pool, ResourceSchema};
use trueup_adapter_sdk::schemes::aws::cluster_access;
use trueup_adapter_sdk::{
    Call, Change, Context, Document, Effect, Error, IdSource, Json, NodeGroup as Nodes, Object,
    Progress, ReadOptions, Reading, Resource, Result, Step, Table, Value, Verdict, json,
};

use super::table::{self, DESIRED, MAXIMUM, MINIMUM};
use super::{calls, check, template};
use crate::ids::{self, Id};
use crate::{account, api, cluster, rows, tags, waiting};

const COLLECTION: &str = "node-groups";
const NAMES: [&str; 2] = ["cluster_name", "node_group_name"];
const GROUP_LABEL: &str = "eks.amazonaws.com/nodegroup";
const PREFIX: &str = "node_group_name_prefix";
/// How a generated name ends, here and in Terraform's provider.
const SUFFIX_DIGITS: u8 = 26;

/// What a generated name was generated from.
fn prefix_of(name: &str) -> Option<&str> {
    let (prefix, suffix) = name.split_at_checked(name.len().checked_sub(SUFFIX_DIGITS.into())?)?;
    let is_generated = suffix.bytes().all(|it| it.is_ascii_hexdigit());
    (is_generated && !prefix.is_empty()).then_some(prefix)
}

pub(crate) struct NodeGroup;

fn id_of(cx: &Context, value: &Value) -> Result<Id> {
    Id::cluster_in(cx, value, NAMES[0])?.child_in(COLLECTION, value, NAMES[1])
}

/// The names of the cluster's groups whose Kubernetes minor is below this one.
pub(crate) fn behind(cx: &Context, cluster: &Id, minor: u32) -> Result<Vec<String>> {
    let ids = api::children(cx, cluster, COLLECTION, "nodegroups")?.unwrap_or_default();
    let mut names = Vec::new();
    for group in api::readings(cx, &ids, "nodegroup", |_, _| Ok(Value::Null)) {
        let raw = group?.map(|it| it.raw).unwrap_or_default();
        if api::minor(&raw["version"]).is_some_and(|own| own < minor) {
            names.extend(raw.text("nodegroupName").map(str::to_owned));
        }
    }
    Ok(names)
}

impl Resource for NodeGroup {
    fn name(&self) -> &'static str {
        "aws_eks_node_group"
    }

    fn table(&self) -> Table {
        table::table()
    }

    fn schema(&self) -> ResourceSchema {
        let sample = json!({
            "cluster_name": "${aws_eks_cluster.name}",
            "node_group_name": "sample",
            "node_role_arn": "arn:aws:iam::123456789012:role/nodes",
            "subnet_ids": ["subnet-0a", "subnet-0b"],
            "scaling_config": { "min_size": 1, "desired_size": 1, "max_size": 3 },
        });
        let discovery = Discovery::default()
            .referring("cluster_name", "name")
            .usually("capacity_type", "ON_DEMAND")
            .usually("disk_size", 20)
            .usually("update_config", json!({ "max_unavailable": 1 }))
            .inheriting("version", &["version"])
            .deriving(&[PREFIX, "release_version", "launch_template.name"]);
        ResourceSchema {
            parent: Some(cluster::NAME.into()),
            listable: true,
            discovery: Some(discovery),
            naming: Some(Naming {
                field: NAMES[1].into(),
                prefix_field: Some(PREFIX.into()),
                default_prefix: "terraform-".into(),
                max_length: check::LONGEST_NAME as u32,
            }),
            name_suffix: Some(NameSuffix::new("-", 4).with_hex_digits(SUFFIX_DIGITS)),
            pool: Some(Pool {
                count: DESIRED.into(),
                minimum: Some(MINIMUM.into()),
                maximum: Some(MAXIMUM.into()),
                node_labels: Some("labels".into()),
                node_outputs: vec!["resources.autoscaling_groups".into()],
                drains_named_nodes: true,
                ..Pool::default()
            }),
            ..rows::schema("A managed node group.", &NAMES, [60, 60, 60], sample)
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        let table = self.table();
        Ok(api::readings(cx, ids, "nodegroup", |id, raw| {
            let mut value = table.decode(raw);
            value.put("cluster_name", id.cluster().name());
            if let Some(prefix) = prefix_of(id.name()) {
                value.put(PREFIX, prefix);
            }
            ids::put(cx, &mut value, id.region(), &NAMES, ":");
            tags::read(cx, raw, &mut value);
            Ok(value)
        }))
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        api::find(cx, id_of(cx, desired)?)
    }

    fn list(&self, cx: &Context, cluster: &str) -> Result<Vec<String>> {
        Ok(api::children(cx, &Id::new(cluster), COLLECTION, "nodegroups")?.unwrap_or_default())
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        account::parse_id(cx, source, &NAMES, id_of)
    }

    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        tags::normalize(cx, document)?;
        template::resolve(cx, document)
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        check::check(cx, change)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(it) => Ok(vec![calls::create(&id_of(cx, &it.value)?, &it.value)]),
            Change::Update(update) => calls::update(cx, update),
            Change::Delete { live, .. } => {
                let call = api::delete(&Id::new(&live.id));
                Ok(vec![call.with_effect(Effect::RemovesNodes)])
            }
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }

    fn locate_nodes(&self, cx: &Context, group: &Object) -> Result<Nodes> {
        let id = Id::new(&group.id);
        let reply = cx.require(&api::get(&id.cluster(), ""))?;
        let url = reply.text("cluster.endpoint");
        let url = url.ok_or_else(|| Error::internal("its cluster has no endpoint yet"))?;
        let authority = reply.text("cluster.certificateAuthority.data");
        Ok(Nodes {
            access: cluster_access(url, authority, id.region(), id.cluster().name()),
            selector: vec![(GROUP_LABEL.into(), id.name().into())],
            identity_labels: vec![GROUP_LABEL.into()],
        })
    }
}
