use trueup_adapter_sdk::manifest::{Naming, ResourceSchema, Timeouts};
use trueup_adapter_sdk::{
    Call, Change, Context, Document, Effect, FieldChange, IdSource, Json, Listing, Lock, Method,
    Object, Progress, ReadOptions, Reading, Resource, Result, Step, Table, Target, Value, Verdict,
    segment,
};

use super::{check, fields, kubeconfig, upgrade};
use crate::{api, discovery, waiting};

pub(crate) const NAME: &str = "ovh_cloud_project_kube";

pub(crate) struct Cluster;

impl Resource for Cluster {
    fn name(&self) -> &'static str {
        NAME
    }

    fn table(&self) -> Table {
        fields::table()
    }

    fn schema(&self) -> ResourceSchema {
        let sample = [("name", "sample"), ("region", "GRA9"), ("version", "1.32")];
        ResourceSchema {
            doc: "A Managed Kubernetes cluster.".into(),
            identity: vec!["service_name".into(), "region".into(), "name".into()],
            discovery: Some(discovery::of_cluster()),
            naming: Some(Naming {
                field: "name".into(),
                prefix_field: None,
                default_prefix: "cluster-".into(),
                max_length: 63,
            }),
            import_id: Some("{service_name}/{id}".into()),
            timeouts: Timeouts {
                create: 15,
                update: 60,
                delete: 10,
            },
            sample: sample
                .into_iter()
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], options: &ReadOptions) -> Result<Vec<Reading>> {
        let table = self.table();
        let object = |id: &String, raw: Value| {
            let mut value = table.decode(&raw);
            api::put_id_fields(&mut value, id, &["service_name"]);
            Object {
                id: id.clone(),
                parent: None,
                value,
                health: api::health(&raw),
                raw,
            }
        };
        let requests: Vec<_> = ids.iter().map(|id| api::get(api::path(id))).collect();
        let mut readings: Vec<Reading> = (ids.iter().zip(cx.get_all(&requests)))
            .map(|(id, reply)| Ok(reply?.filter(api::exists).map(|raw| object(id, raw))))
            .collect();
        if options.wants("kubeconfig") || options.wants("kubeconfig_attributes") {
            add_kubeconfigs(cx, ids, &mut readings);
        }
        Ok(readings)
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let collection = format!("{}/kube", api::project_path(desired)?);
        let listed = cx.get(&api::get(collection))?.unwrap_or_default();
        let project = segment(desired.text("service_name").unwrap_or_default());
        let ids: Vec<_> = (listed.items("").iter().filter_map(Value::as_str))
            .map(|id| format!("{project}/{}", segment(id)))
            .collect();
        let requests: Vec<_> = ids.iter().map(|id| api::get(api::path(id))).collect();
        let is_it = |raw: Value| {
            ["name", "region"]
                .iter()
                .all(|key| raw[key] == desired[key])
        };
        let mut found = Vec::new();
        for (id, reply) in ids.into_iter().zip(cx.get_all(&requests)) {
            found.extend(reply?.filter(api::exists).is_some_and(is_it).then_some(id));
        }
        Ok(found)
    }

    fn list_all(&self, cx: &Context) -> Result<Listing> {
        discovery::clusters(cx)
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        source.joined(&["service_name", "id"])
    }

    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        api::add_project(cx, document)
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        check::check(cx, change)
    }

    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        Ok(match change {
            Change::Create(desired) => create(&desired.value)?,
            Change::Update(update) => {
                let target = Target {
                    service: api::SERVICE,
                    path: api::path(&update.live.id),
                    lock: Some(Lock::exclusive(&update.live.id)),
                };
                upgrade::hop_by_hop(update, self.table().update(update, &target)?)
            }
            Change::Delete { live, .. } => {
                let call = Call::new(api::request(Method::Delete, api::path(&live.id)));
                vec![
                    call.locking(Lock::exclusive(&live.id))
                        .with_effect(Effect::RemovesNodes),
                ]
            }
        })
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }
}

/// The API takes the load balancers' subnet only beside the nodes' subnet. If the files leave that
/// to OVHcloud, the former is set once the cluster has one.
fn create(desired: &Value) -> Result<Vec<Call>> {
    const SUBNET: &str = "load_balancers_subnet_id";
    let (table, mut first) = (fields::table(), desired.clone());
    let mut later = Vec::new();
    if desired.text(SUBNET).is_some() && desired.text("nodes_subnet_id").is_none() {
        later.push(FieldChange::set(SUBNET, first.pull(SUBNET)));
    }
    let creation = table.create(&first);
    let path = format!("{}/kube", api::project_path(desired)?);
    let target = Target {
        service: api::SERVICE,
        path: format!("{path}/{{id}}"),
        lock: None,
    };
    let request = api::request(Method::Post, path).body(creation.body);
    let mut calls = vec![Call::new(request).delivering(creation.delivers)];
    calls.extend(table.preview(desired, &later, &target)?);
    Ok(calls)
}

/// A cluster has none before it is installed.
fn add_kubeconfigs(cx: &Context, ids: &[String], readings: &mut [Reading]) {
    let is_installed =
        |object: &Object| !matches!(object.raw.text("status"), Some("INSTALLING" | "DELETING"));
    let (requests, readings): (Vec<_>, Vec<_>) = (ids.iter().zip(readings))
        .filter(|(_, reading)| matches!(reading, Ok(Some(object)) if is_installed(object)))
        .map(|(id, reading)| (api::kubeconfig(id), reading))
        .unzip();
    for (reading, reply) in readings.into_iter().zip(cx.get_all(&requests)) {
        match (reply, &mut *reading) {
            (Ok(Some(reply)), Ok(Some(object))) => {
                kubeconfig::add_to(&mut object.value, reply.text("content").unwrap_or_default());
            }
            (Err(error), _) => *reading = Err(error),
            _ => {}
        }
    }
}
