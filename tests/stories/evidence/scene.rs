//! A cluster with pools on each vendor, which the stories then lie about.

use axum::http::StatusCode;
use serde_json::Value;

use crate::harness::{Project, Run, Server};
use crate::survival::clouds::{CLOUDS, Cloud, Pools, one_pool, quick_project};

pub(super) struct Scene {
    pub cloud: Cloud,
    pub project: Project,
    pub pools: Pools,
}

/// The stories mostly sleep between retries, so the vendors run side by side.
pub(super) fn on_each_cloud(story: impl Fn(Cloud) + Sync) {
    std::thread::scope(|scope| {
        for cloud in CLOUDS {
            let named = std::thread::Builder::new().name(format!("{cloud:?}"));
            let story = &story;
            named.spawn_scoped(scope, move || story(cloud)).unwrap();
        }
    });
}

impl Scene {
    /// With the files written and nothing applied.
    pub(super) fn declared(cloud: Cloud, pools: &[&str]) -> Self {
        let pool = one_pool(1, "a", false).into_values().next().unwrap();
        let pools = pools.iter().map(|name| (name.to_string(), pool.clone()));
        let scene = Self {
            cloud,
            project: quick_project(None),
            pools: pools.collect(),
        };
        scene.write();
        scene
    }

    pub(super) fn applied(cloud: Cloud, pools: &[&str]) -> Self {
        let scene = Self::declared(cloud, pools);
        scene.project.apply_ok();
        scene
    }

    pub(super) fn write(&self) {
        self.cloud.write(&self.project, &self.pools);
    }

    pub(super) fn cluster_key(&self) -> String {
        self.cloud.clusters(&self.project.sim).remove(0)
    }

    pub(super) fn pool_key(&self, name: &str) -> String {
        let mut pools = self.cloud.pool_keys(&self.project.sim).into_iter();
        pools.find(|(_, pool)| pool == name).unwrap().0
    }

    /// What the path of the cluster's collection ends with.
    pub(super) fn clusters_path(&self) -> &'static str {
        match self.cloud {
            Cloud::Google | Cloud::Scaleway | Cloud::Aws => "/clusters",
            Cloud::Azure => "/managedClusters",
            Cloud::Ovh => "/kube",
            Cloud::Ionos => "/k8s",
        }
    }

    /// What the path ends with that creates the cluster.
    pub(super) fn creation_path(&self) -> &'static str {
        match self.cloud {
            Cloud::Azure => "/managedClusters/main",
            _ => self.clusters_path(),
        }
    }

    /// What the path ends with that reads this object. AKS's pools are read in their cluster.
    pub(super) fn read_path(&self, key: &str) -> String {
        match self.cloud {
            Cloud::Azure => path_end(&self.cluster_key()).to_owned(),
            _ => path_end(key).to_owned(),
        }
    }

    pub(super) fn addresses(&self) -> String {
        self.project.ok("state list").stdout
    }

    /// Runs a command, which must meet a forged reply.
    #[track_caller]
    pub(super) fn misled(&self, arguments: &str) -> Run {
        self.project.sim.clear_requests();
        let run = self.project.run(arguments);
        let requests = self.project.sim.requests();
        assert!(requests.iter().any(|it| it.forged), "no forgery met {run}");
        self.project.sim.clear_faults();
        run
    }

    #[track_caller]
    pub(super) fn assert_intact(&self) {
        let context = format!("{:?}", self.cloud);
        (self.cloud).assert_holds(&self.project.sim, &self.pools, &context);
        self.project.assert_empty_plan();
    }
}

/// What the path of the object with this key ends with.
pub(super) fn path_end(key: &str) -> &str {
    &key[key.rfind('/').unwrap()..]
}

/// Stands between trueup and the simulator until it is dropped.
pub(super) struct Proxy<'a> {
    project: &'a Project,
    _server: Server,
}

impl Scene {
    /// Requests whose path ends with `end` get this reply, and the others go to the simulator.
    pub(super) fn behind_proxy(&self, end: &str, status: u16, body: Value) -> Proxy<'_> {
        let (end, sim) = (end.to_owned(), self.project.sim.url().to_owned());
        let server = Server::start(move |method, uri, mut headers, request| {
            if uri.path().ends_with(&end) && !is_sign_in(uri.path()) {
                return (StatusCode::from_u16(status).unwrap(), body.to_string());
            }
            // The `Host` header stays, since OVHcloud's signature covers the URL.
            headers.remove("content-length");
            let forward = async {
                let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
                let request = (client.build().unwrap())
                    .request(method, format!("{sim}{uri}"))
                    .headers(headers)
                    .body(request);
                let reply = request.send().await.unwrap();
                (reply.status(), reply.text().await.unwrap())
            };
            tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(forward))
        });
        point_at(&self.project, &server.url);
        Proxy {
            project: &self.project,
            _server: server,
        }
    }
}

fn is_sign_in(path: &str) -> bool {
    ["/auth/", "/oauth2/", "/metadata/"]
        .iter()
        .any(|part| path.contains(part))
}

impl Drop for Proxy<'_> {
    fn drop(&mut self) {
        point_at(self.project, self.project.sim.url());
    }
}

fn point_at(project: &Project, url: &str) {
    for (name, value) in project.sim.environment() {
        project.env(&name, value.replace(project.sim.url(), url));
    }
}
