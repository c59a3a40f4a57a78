//! The API of the guide's adapter, with a simulator's Kubernetes behind its cluster `shop`.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use axum::http::{Method, StatusCode};
use serde_json::{Value, json};
use trueup_sim::{Moment, Node, Options, Simulator};

use super::mock::fixture;
use crate::harness::{Project, Run, Server, repository};

pub(super) const APPLY: &str = "apply -auto-approve";
const SHOP: &str = "shop";

pub(super) struct Guide {
    project: Project,
    pub api: Server,
    pub kubernetes: Arc<Simulator>,
    cloud: Arc<Mutex<Cloud>>,
}

#[derive(Default)]
pub(super) struct Cloud {
    /// By path.
    pub objects: BTreeMap<String, Value>,
    /// Method and path, and the body. Those that were lost on their way are here too.
    pub writes: Vec<(String, Value)>,
    /// So many of the next writes get a gateway's error, and have no effect.
    pub writes_to_lose: usize,
    /// So many of the next reads of an object say that it is not ready, and when each was made.
    pub unready_reads: (usize, Vec<Instant>),
    kill: Option<(usize, Moment, Killer)>,
}

type Killer = Box<dyn FnOnce() + Send>;

impl Deref for Guide {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Guide {
    /// With the template's example files, and the adapter added.
    pub(super) fn new() -> Self {
        let kubernetes = Arc::new(Simulator::start(Options::default()).unwrap());
        let cloud = Arc::new(Mutex::new(Cloud::default()));
        let (held, nodes) = (cloud.clone(), kubernetes.clone());
        let api = Server::start(move |method, uri, _, body| {
            let body = serde_json::from_slice(&body).unwrap_or(json!({}));
            let (status, reply) = (held.lock().unwrap()).serve(&nodes, &method, uri.path(), body);
            (StatusCode::from_u16(status).unwrap(), reply.to_string())
        });
        let project = Project::empty();
        project
            .copy_from(&repository().join("host/cli/template/example"))
            .write("acme.wasm", fixture("fixtures/guide.wasm"))
            .env("ACME_TOKEN", "acme-secret")
            .env("ACME_URL", &api.url)
            .env("TRUEUP_QUOTA_FACTOR", 1000)
            .env("TRUEUP_SETTLE", "100ms")
            .ok("adapter add acme.wasm -auto-approve");
        Self {
            project,
            api,
            kubernetes,
            cloud,
        }
    }

    pub(super) fn applied() -> Self {
        let guide = Self::new();
        guide.apply_ok();
        guide.cloud().writes.clear();
        guide
    }

    pub(super) fn cloud(&self) -> MutexGuard<'_, Cloud> {
        self.cloud.lock().unwrap()
    }

    /// Method and path of the writes since this was last asked.
    pub(super) fn take_writes(&self) -> Vec<String> {
        self.cloud().writes.drain(..).map(|it| it.0).collect()
    }

    /// Kills an apply at its `nth` write to the vendor.
    pub(super) fn kill_at_call(&self, nth: usize, moment: Moment) -> Run {
        let cue = |kill| self.cloud().kill = Some((nth, moment, kill));
        let run = self.kill_on_cue(|| self.spawn(APPLY), cue);
        self.cloud().kill = None;
        run
    }

    /// The cluster has one pool, with this name and size, and has lost no pod and left no cordon.
    #[track_caller]
    pub(super) fn assert_settled(&self, name: &str, size: &str) {
        let objects = self.cloud().objects.clone();
        let pools = objects.values().filter(|it| it["size"].is_string());
        let pools: Vec<_> = pools
            .map(|it| json!([it["name"], it["size"], it["system"], it["nodeCount"]]))
            .collect();
        assert_eq!(pools, [json!([name, size, true, 2])]);
        assert_eq!(self.kubernetes.lost_pods(SHOP), [""; 0]);
        let nodes = self.kubernetes.kubernetes_objects(SHOP, "Node");
        assert!(nodes.iter().all(|it| it["spec"]["unschedulable"] != true));
        self.assert_empty_plan();
    }
}

impl Cloud {
    fn serve(&mut self, sim: &Simulator, method: &Method, path: &str, body: Value) -> (u16, Value) {
        let lost = (502, json!({}));
        if method == Method::GET {
            return self.read(sim, path);
        }
        self.writes.push((format!("{method} {path}"), body.clone()));
        if let Some(fewer) = self.writes_to_lose.checked_sub(1) {
            self.writes_to_lose = fewer;
            return lost;
        }
        let due = self.kill.take_if(|(nth, ..)| {
            *nth -= 1;
            *nth == 0
        });
        let Some((_, moment, kill)) = due else {
            return self.write(sim, method, path, body);
        };
        if matches!(moment, Moment::After) {
            self.write(sim, method, path, body);
        }
        kill();
        lost
    }

    fn read(&mut self, sim: &Simulator, path: &str) -> (u16, Value) {
        if path.ends_with("/kubeconfig") {
            return (200, json!({"kubeconfig": sim.kubeconfig(SHOP)}));
        }
        let Some(mut object) = self.objects.get(path).cloned() else {
            return (404, json!({"message": "there is no such cluster or pool"}));
        };
        let (wanted, times) = &mut self.unready_reads;
        if times.len() < *wanted {
            times.push(Instant::now());
            object["status"] = json!("provisioning");
        }
        (200, object)
    }

    fn write(&mut self, sim: &Simulator, method: &Method, path: &str, body: Value) -> (u16, Value) {
        if method == Method::POST {
            return self.create(sim, path, body);
        }
        let Some(mut object) = self.objects.get(path).cloned() else {
            return self.read(sim, path);
        };
        if method == Method::PATCH {
            (object.as_object_mut().unwrap()).extend(body.as_object().unwrap().clone());
            return self.store(sim, path, object);
        }
        let system = self.objects.values().filter(|it| it["system"] == true);
        if object["system"] == true && system.count() == 1 {
            return (409, json!({"message": "a cluster must have a system pool"}));
        }
        let goes = |key: &String| key == path || key.starts_with(&format!("{path}/"));
        for (key, _) in self.objects.extract_if(.., |key, _| goes(key)) {
            sim.set_nodes(SHOP, &key.replace('/', "-"), Vec::new());
        }
        (200, object)
    }

    fn create(&mut self, sim: &Simulator, collection: &str, mut body: Value) -> (u16, Value) {
        let name = body["name"].as_str().unwrap();
        let path = format!("{collection}/{name}");
        let is_plain = (name.bytes()).all(|it| it.is_ascii_lowercase() || it.is_ascii_digit());
        if !is_plain || name.len() > 12 || self.objects.contains_key(&path) {
            return (400, json!({"message": "it cannot have that name"}));
        }
        if let Some(mut pool) = body.as_object_mut().unwrap().remove("nodePool") {
            pool["system"] = json!(true);
            self.create(sim, &format!("{path}/pools"), pool);
        }
        self.store(sim, &path, body)
    }

    fn store(&mut self, sim: &Simulator, path: &str, mut object: Value) -> (u16, Value) {
        let id = path.replace("/clusters/", "").replace("/pools", "");
        (object["id"], object["status"]) = (json!(id), json!("running"));
        if path.contains("/pools/") {
            let (name, count) = (object["name"].as_str().unwrap(), &object["nodeCount"]);
            let node = |index| Node {
                name: format!("{name}-{index}"),
                labels: [("acme.example/pool".to_owned(), name.to_owned())].into(),
                ready: true,
                ..Node::default()
            };
            let nodes: Vec<_> = (0..count.as_u64().unwrap_or(1)).map(node).collect();
            object["nodes"] = nodes.iter().map(|it| it.name.clone()).collect();
            object["nodeCount"] = json!(nodes.len());
            sim.set_nodes(SHOP, &path.replace('/', "-"), nodes);
        }
        self.objects.insert(path.to_owned(), object.clone());
        (200, object)
    }
}
