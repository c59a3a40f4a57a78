use trueup_adapter_sdk::manifest::{ResourceSchema, Timeouts};
use trueup_adapter_sdk::{
    Call, Change, Context, Effect, Error, Health, IdSource, Json, Listing, Lock, Method, Object,
    Outcome, Progress, ReadOptions, Reading, Resource, Result, Step, Table, Target, Update, Value,
    Verdict, json,
};
use yaml_rust2::YamlLoader;

use super::table::table;
use crate::api::{self, CLUSTERS, SERVICE};
use crate::versions::{self, Catalogue};
use crate::{discovery, ids, rows};

pub(crate) struct Cluster;

impl Resource for Cluster {
    fn name(&self) -> &'static str {
        "scaleway_k8s_cluster"
    }

    fn table(&self) -> Table {
        table()
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            doc: "A Kapsule or Kosmos control plane. Its pools are deleted with it.".into(),
            identity: rows::names(&["name", "region", "project_id"]),
            discovery: Some(discovery::of_cluster()),
            // An upgrade is over only when every pool has been rolled.
            timeouts: Timeouts {
                update: 120,
                ..Timeouts::default()
            },
            sample: rows::members(json!({
                "name": "sample", "version": "1.34", "cni": "cilium",
                "private_network_id": "${scaleway_vpc_private_network.id}",
            })),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], options: &ReadOptions) -> Result<Vec<Reading>> {
        let table = table();
        let object = |id: &String, raw: Value| {
            let (mut value, health) = (table.decode(&raw), api::health(&raw));
            value.put("id", id.as_str());
            value.put("region", raw["region"].clone());
            value.put("version", raw["version"].clone());
            if options.wants("kubeconfig") && raw["status"] != "deleting" {
                match kubeconfig(cx, id) {
                    // A cluster that is being created may not have one yet.
                    Err(Error::Vendor(_) | Error::Transient(_))
                        if !matches!(health, Health::Ready) => {}
                    text => value.put("kubeconfig", vec![credentials(&text?)?]),
                }
            }
            Ok(Object {
                id: id.clone(),
                parent: None,
                value,
                health,
                raw,
            })
        };
        let found = CLUSTERS.get_many(cx, ids, |id| CLUSTERS.all(id));
        Ok((ids.iter().zip(found))
            .map(|(id, raw)| raw?.map(|raw| object(id, raw)).transpose())
            .collect())
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        CLUSTERS.find(cx, desired)
    }

    fn list_all(&self, cx: &Context) -> Result<Listing> {
        Ok(discovery::clusters(cx))
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        ids::parse(cx, source)
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        super::check::check(cx, change)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(desired) => create(cx, &desired.value),
            Change::Update(update) => {
                let mut calls = table().update(update, &target(&update.live.id))?;
                calls.extend(upgrades(cx, update)?);
                Ok(calls)
            }
            Change::Delete { live, declared } => {
                let additional = declared.flag("delete_additional_resources").to_string();
                let request = api::delete(CLUSTERS.one(&live.id))
                    .query("with_additional_resources", additional);
                Ok(vec![
                    Call::new(request)
                        .locking(Lock::exclusive(&live.id))
                        .with_effect(Effect::RemovesNodes),
                ])
            }
        }
    }

    /// After an upgrade or a change of type, the cluster is `ready` before its pools are.
    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        let id = match step {
            Step::Resumed(id) if is_at_rest(cx, id)? => return Ok(Outcome::Done.into()),
            Step::Resumed(id) => Some(id),
            Step::Replied(exchange) => (exchange.id.as_ref()).filter(|_| {
                exchange.request.method == Method::Post && exchange.response.is_success()
            }),
        };
        match id {
            Some(id) => Ok(Outcome::Poll(id.clone()).into()),
            None => api::follow(cx, step, ids::of),
        }
    }
}

pub(crate) fn kubeconfig(cx: &Context, id: &str) -> Result<String> {
    api::download(cx, CLUSTERS.under(id, "kubeconfig"))
}

fn credentials(kubeconfig: &str) -> Result<Value> {
    let documents = YamlLoader::load_from_str(kubeconfig).unwrap_or_default();
    let config = documents
        .first()
        .ok_or_else(|| Error::internal("the kubeconfig is not YAML"))?;
    let cluster = &config["clusters"][0]["cluster"];
    Ok(json!({
        "config_file": kubeconfig,
        "host": cluster["server"].as_str(),
        "cluster_ca_certificate": cluster["certificate-authority-data"].as_str().unwrap_or_default(),
        "token": config["users"][0]["user"]["token"].as_str().unwrap_or_default(),
    }))
}

fn target(id: &str) -> Target {
    Target {
        service: SERVICE,
        path: CLUSTERS.one(id),
        lock: Some(Lock::exclusive(id)),
    }
}

fn create(cx: &Context, desired: &Value) -> Result<Vec<Call>> {
    let (table, region) = (table(), ids::region(cx, desired));
    let mut creation = table.create(desired);
    let catalogue = Catalogue::fetch(cx, region)?;
    let version = catalogue.resolve(desired.text("version").unwrap_or_default())?;
    creation.body.put("version", versions::name(version));
    creation.body.put("project_id", ids::project(cx, desired)?);
    let request = api::write(Method::Post, CLUSTERS.all(region), creation.body);
    let mut calls = vec![
        Call::new(request)
            .delivering(creation.delivers)
            .delivering(["version"]),
    ];
    calls.extend(table.preview(
        desired,
        &creation.later,
        &target(&format!("{region}/{{id}}")),
    )?);
    Ok(calls)
}

fn upgrades(cx: &Context, update: &Update) -> Result<Vec<Call>> {
    let Some(wanted) = update
        .planned
        .text("version")
        .filter(|_| update.touches("version"))
    else {
        return Ok(Vec::new());
    };
    let (id, with_pools) = (&update.live.id, update.desired.value.flag("upgrade_pools"));
    let upgrade = |version| {
        let body = json!({ "version": version, "upgrade_pools": with_pools });
        Call::new(api::write(
            Method::Post,
            CLUSTERS.under(id, "upgrade"),
            body,
        ))
        .delivering(["version"])
        .locking(Lock::exclusive(id))
        .with_effect(if with_pools {
            Effect::RollsNodes
        } else {
            Effect::InPlace
        })
    };
    let catalogue = Catalogue::fetch(cx, id)?;
    let hops = catalogue.hops(
        update.live.value.text("version").unwrap_or_default(),
        wanted,
    )?;
    Ok(hops.into_iter().map(upgrade).collect())
}

fn is_at_rest(cx: &Context, id: &str) -> Result<bool> {
    let is_settling = |raw: &Value| matches!(api::health(raw), Health::Settling(_));
    // In this order: pools start to upgrade before their cluster stops.
    if is_settling(&cx.require(&api::get(CLUSTERS.one(id)))?) {
        return Ok(false);
    }
    let pools = api::list(cx, api::get(CLUSTERS.under(id, "pools")), "pools")?;
    Ok(!pools.iter().any(|pool| pool["status"] == "upgrading"))
}
