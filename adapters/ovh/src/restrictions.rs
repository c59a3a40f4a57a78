//! `ovh_cloud_project_kube_iprestrictions`: a list that every cluster has, under the cluster's id.

use trueup_adapter_sdk::manifest::{ResourceSchema, Singleton, Timeouts};
use trueup_adapter_sdk::row::{string, string_set};
use trueup_adapter_sdk::{
    Call, Change, Context, Document, Health, IdSource, Json, Lock, Method, Object, Progress,
    ReadOptions, Reading, Resource, Result, Step, Table, Value, Verdict, cidr, json,
};

use crate::{api, cluster, discovery, waiting};

const OPENS_ACCESS: &str = "with no restrictions, the cluster's API is open to every address";

pub(crate) struct IpRestrictions;

fn path(cluster: &str) -> String {
    format!("{}/ipRestrictions", api::path(cluster))
}

/// A POST would append instead.
fn replace(cluster: &str, ips: &[Value]) -> Call {
    let request = api::request(Method::Put, path(cluster)).body(json!({ "ips": ips }));
    Call::new(request).locking(Lock::exclusive(cluster))
}

impl Resource for IpRestrictions {
    fn name(&self) -> &'static str {
        "ovh_cloud_project_kube_iprestrictions"
    }

    fn table(&self) -> Table {
        Table::camel_case([
            api::project_row(),
            api::cluster_row(),
            string_set(
                "ips",
                "The ranges that may reach the cluster's API. With none, all may.",
            )
            .required()
            .set_typed()
            .spelled(cidr::canonical)
            .opens_access(OPENS_ACCESS)
            .by_hand()
            .json_samples(
                r#"["192.0.2.0/24", "198.51.100.7"]"#,
                r#"["203.0.113.0/24"]"#,
            ),
            string("id", "The cluster's id.").output().by_hand(),
        ])
    }

    fn schema(&self) -> ResourceSchema {
        let sample = [
            ("kube_id", json!("${ovh_cloud_project_kube.id}")),
            ("ips", json!(["192.0.2.0/24"])),
        ];
        ResourceSchema {
            doc: "The addresses that may reach a cluster's API.".into(),
            parent: Some(cluster::NAME.into()),
            listable: true,
            discovery: Some(discovery::in_cluster()),
            identity: vec!["service_name".into(), "kube_id".into()],
            unique: true,
            import_id: Some("{service_name}/{kube_id}".into()),
            timeouts: Timeouts {
                create: 10,
                update: 5,
                delete: 5,
            },
            singleton: Some(Singleton {
                reset: [("ips".into(), json!([]))].into_iter().collect(),
                opens_access: Some(OPENS_ACCESS.into()),
            }),
            sample: sample
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        let table = self.table();
        let object = |id: &String, raw: Value| {
            let mut value = json!({ "ips": raw });
            api::put_id_fields(&mut value, id, &["service_name", "kube_id"]);
            value["id"] = value["kube_id"].clone();
            table.respell(&mut value);
            Object {
                id: id.clone(),
                parent: Some(id.clone()),
                value,
                health: Health::Ready,
                raw,
            }
        };
        let requests: Vec<_> = ids.iter().map(|id| api::get(path(id))).collect();
        let replies = ids.iter().zip(cx.get_all(&requests));
        Ok(replies
            .map(|(id, reply)| Ok(reply?.map(|raw| object(id, raw))))
            .collect())
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let id = api::cluster_id(desired)?;
        Ok(cx
            .get(&api::get(path(&id)))?
            .map(|_| id)
            .into_iter()
            .collect())
    }

    /// An empty list is what every cluster starts with.
    fn list(&self, cx: &Context, cluster: &str) -> Result<Vec<String>> {
        let ips = cx.get(&api::get(path(cluster)))?;
        let written = ips.filter(|ips| !ips.items("").is_empty());
        Ok(written.map(|_| cluster.to_owned()).into_iter().collect())
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        source.joined(&["service_name", "kube_id"])
    }

    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        api::add_project(cx, document)
    }

    fn check(&self, _: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        let ranges = change
            .outcome()
            .map(|value| value.items("ips"))
            .unwrap_or_default();
        for range in ranges
            .iter()
            .filter_map(Value::as_str)
            .filter(|range| !cidr::is_valid(range))
        {
            verdict.refuse("ips", format!("{range:?} is not an address or a range"));
        }
        Ok(verdict)
    }

    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        Ok(vec![match change {
            Change::Create(desired) => {
                let call = replace(
                    &api::cluster_id(&desired.value)?,
                    desired.value.items("ips"),
                );
                call.delivering(["service_name", "kube_id", "ips"])
            }
            Change::Update(update) => {
                replace(&update.live.id, update.planned.items("ips")).delivering(["ips"])
            }
            Change::Delete { live, .. } => replace(&live.id, &[]),
        }])
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }
}
