//! `aws_eks_access_entry`.

use trueup_adapter_sdk::manifest::{Discovery, ResourceSchema};
use trueup_adapter_sdk::row::{string, string_set};
use trueup_adapter_sdk::{
    Call, Change, Context, Document, IdSource, Json, Method, Progress, ReadOptions, Reading,
    Resource, Result, Step, Table, Value, Verdict, Via, json,
};

use crate::ids::{self, Id};
use crate::{account, api, cluster, rows, tags, waiting};

pub(crate) const NAME: &str = "aws_eks_access_entry";
/// How EKS says that a cluster takes no entries, and so has none.
pub(crate) const NO_ENTRIES: &str = "authentication mode";
const COLLECTION: &str = "access-entries";
const NAMES: [&str; 2] = ["cluster_name", "principal_arn"];
const TYPES: [&str; 7] = [
    "STANDARD",
    "EC2",
    "EC2_LINUX",
    "EC2_WINDOWS",
    "FARGATE_LINUX",
    "HYBRID_LINUX",
    "HYPERPOD_LINUX",
];

/// It sends both fields, since EKS may reset the one that is left out.
static UPDATE: Via = Via::new("update", Method::Post, "").carrying(&[
    ("kubernetesGroups", "kubernetesGroups"),
    ("username", "username"),
]);

pub(crate) struct AccessEntry;

fn table() -> Table {
    let mut all = vec![
        rows::cluster_name(),
        string("principal_arn", "The IAM user or role that it admits.")
            .required()
            .replaces(),
        string("type", "`STANDARD`, or the kind of node that has the role.")
            .default("STANDARD")
            .one_of(&TYPES)
            .replaces(),
        string_set("kubernetes_groups", "Its groups in Kubernetes.")
            .computed()
            .set_typed()
            .json_samples(r#"["viewers"]"#, r#"["editors", "auditors"]"#)
            .via(&UPDATE),
        string("user_name", "Its user name in Kubernetes.")
            .computed()
            .unset_if("")
            .at("username")
            .samples("first", "second")
            .via(&UPDATE),
        string("access_entry_arn", "Its ARN.").output(),
        rows::time("created_at", "When it was created."),
        rows::time("modified_at", "When it last changed.").volatile(),
    ];
    all.extend(rows::common("`cluster:principal_arn`."));
    all.extend(tags::rows("Its tags."));
    Table::camel_case(all).omitted_is_default()
}

pub(crate) fn id_of(cx: &Context, value: &Value) -> Result<Id> {
    Id::cluster_in(cx, value, NAMES[0])?.child_in(COLLECTION, value, NAMES[1])
}

/// EKS itself names a node's user and groups, and refuses a request that does.
fn drop_names_of_nodes(body: &mut Value) {
    if body["type"] != "STANDARD" {
        body.pull("username");
        body.pull("kubernetesGroups");
    }
}

impl Resource for AccessEntry {
    fn name(&self) -> &'static str {
        NAME
    }

    fn table(&self) -> Table {
        table()
    }

    fn schema(&self) -> ResourceSchema {
        let sample = json!({
            "cluster_name": "${aws_eks_cluster.name}",
            "principal_arn": "arn:aws:iam::123456789012:role/team/developers",
        });
        let discovery = Discovery::default()
            .referring("cluster_name", "name")
            .usually("kubernetes_groups", json!(["system:nodes"]))
            .usually("user_name", "arn:*")
            .usually("user_name", "system:*");
        let doc = "Admits an IAM principal to a cluster.";
        ResourceSchema {
            parent: Some(cluster::NAME.into()),
            listable: true,
            discovery: Some(discovery),
            ..rows::schema(doc, &NAMES, [10, 10, 10], sample)
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        let table = table();
        let readings = api::readings(cx, ids, "accessEntry", |id, raw| {
            let mut value = table.decode(raw);
            value.put("cluster_name", id.cluster().name());
            ids::put(cx, &mut value, id.region(), &NAMES, ":");
            tags::read(cx, raw, &mut value);
            Ok(value)
        });
        let readings = readings.into_iter();
        Ok(readings.map(|it| api::none_if(it, NO_ENTRIES)).collect())
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let found = api::find(cx, id_of(cx, desired)?).map(Some);
        Ok(api::none_if(found, NO_ENTRIES)?.unwrap_or_default())
    }

    fn list(&self, cx: &Context, cluster: &str) -> Result<Vec<String>> {
        let listed = api::children(cx, &Id::new(cluster), COLLECTION, "accessEntries");
        let mut ids = api::none_if(listed, NO_ENTRIES)?.unwrap_or_default();
        ids.retain(|id| !id.contains("%2Faws-service-role%2F"));
        Ok(ids)
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        account::parse_id(cx, source, &NAMES, id_of)
    }

    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        tags::normalize(cx, document)
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        tags::check(change.outcome().unwrap_or(&Value::Null), &mut verdict);
        if let Change::Create(desired) = change
            && desired.is_known("cluster_name")
            && desired.is_known("region")
            && let Some(cluster) = api::cluster(cx, &Id::cluster_in(cx, &desired.value, NAMES[0])?)?
            && cluster.at("accessConfig.authenticationMode") == "CONFIG_MAP"
        {
            let message =
                "its cluster takes no access entries while its authentication_mode is CONFIG_MAP";
            verdict.refuse_unless_parent_changes("cluster_name", message);
        }
        Ok(verdict)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(Document { value, .. }) => {
                let mut creation = table().create(value);
                tags::create(value, &mut creation);
                drop_names_of_nodes(&mut creation.body);
                let call = api::create(&id_of(cx, value)?, creation.body);
                Ok(vec![call.delivering(creation.delivers)])
            }
            Change::Update(update) => {
                let tagging = tags::calls(update, "access_entry_arn");
                Ok([api::updates(&table(), update)?, tagging].concat())
            }
            Change::Delete { live, .. } => Ok(vec![api::delete(&Id::new(&live.id))]),
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }
}
