use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::oneshot;

use crate::cloud::{Cloud, Disk};
use crate::log::Log;
use crate::world::{Hook, Shared, World};
use crate::{
    ApiServer, Exchange, Fault, Moment, Node, Options, VENDORS, control, kubernetes, server,
};

const PORT: &str = "_port";

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the simulator listens on loopback only, and {0} is not a loopback address")]
    NotLoopback(SocketAddr),
    #[error("the simulator cannot listen on {address}: {cause}")]
    Listen {
        address: SocketAddr,
        cause: io::Error,
    },
    #[error("the simulated cloud in {} is in use by another process", .0.display())]
    InUse(PathBuf),
    #[error("the simulator cannot use {}: {cause}", folder.display())]
    Folder { folder: PathBuf, cause: io::Error },
    #[error("the simulator cannot start: {0}")]
    Runtime(#[from] io::Error),
}

/// Every vendor's API on one loopback port, served from a thread of its own until this is dropped.
///
/// Objects go by path-like keys that start with the vendor's name, such as
/// `google/projects/p/locations/l/clusters/c/nodePools/n`.
pub struct Simulator {
    url: String,
    world: Shared,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Simulator {
    pub fn start(options: Options) -> Result<Self, StartError> {
        if !options.listen.ip().is_loopback() {
            return Err(StartError::NotLoopback(options.listen));
        }
        let (disk, mut objects) = match options.folder.clone() {
            None => (None, BTreeMap::new()),
            Some(folder) => match Disk::open(&folder) {
                Ok((disk, objects)) => (Some(disk), objects),
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {
                    return Err(StartError::InUse(folder));
                }
                Err(cause) => return Err(StartError::Folder { folder, cause }),
            },
        };
        let log = Log::new(options.keep_log, options.record.as_deref()).map_err(|cause| {
            StartError::Folder {
                folder: options.record.clone().unwrap_or_default(),
                cause,
            }
        })?;
        let last_port = objects
            .remove(PORT)
            .and_then(|port| serde_json::from_value(port).ok());
        let listener = listen(options.listen, last_port)?;
        let address = listener.local_addr()?;
        let url = format!("http://{address}");
        let mut cloud = Cloud::new(options, url.clone(), objects, disk);
        cloud.put(PORT, address.port().into());
        let world = Shared(Arc::new(Mutex::new(World {
            cloud,
            log,
            faults: Vec::new(),
            hook: None,
        })));

        listener.set_nonblocking(true)?;
        let (stop, stopped) = oneshot::channel();
        let (report, started) = std::sync::mpsc::channel();
        let served = world.clone();
        // The runtime lives and dies on this thread, so that the caller may be async or not.
        let thread = std::thread::Builder::new()
            .name("simulator".into())
            .spawn(move || {
                let run = || {
                    let runtime = tokio::runtime::Builder::new_current_thread()
                        .enable_all()
                        .build()?;
                    runtime.block_on(async {
                        tokio::spawn(server::serve(
                            tokio::net::TcpListener::from_std(listener)?,
                            served,
                        ));
                        let _ = report.send(Ok(()));
                        let _ = stopped.await;
                        io::Result::Ok(())
                    })
                };
                let _ = report.send(run());
            })?;
        started.recv().map_err(io::Error::other)??;
        Ok(Self {
            url,
            world,
            running: Some((stop, thread)),
        })
    }

    /// Such as `http://127.0.0.1:4000`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The variables that point every vendor's endpoint, credentials and defaults at this
    /// simulator. The last is `TRUEUP_SIM_URL`.
    pub fn environment(&self) -> Vec<(String, String)> {
        let vendors = VENDORS
            .iter()
            .flat_map(|vendor| vendor.environment(&self.url));
        let all = vendors.chain([("TRUEUP_SIM_URL", self.url.clone())]);
        all.map(|(name, value)| (name.to_owned(), value)).collect()
    }

    pub fn object(&self, key: &str) -> Option<Value> {
        self.world.lock().cloud.get(key).cloned()
    }

    /// The objects whose keys start with `prefix`.
    pub fn objects(&self, prefix: &str) -> BTreeMap<String, Value> {
        control::objects(&self.world.lock().cloud, prefix)
    }

    /// Changes an object at once, as a console would, and says whether it exists.
    pub fn edit(&self, key: &str, change: impl FnOnce(&mut Value)) -> bool {
        let cloud = &mut self.world.lock().cloud;
        let Some(mut value) = cloud.get(key).cloned() else {
            return false;
        };
        change(&mut value);
        control::set_object(cloud, key, Some(value));
        true
    }

    /// Tells a [lenient](Options::lenient) simulator the arguments of a resource or data source.
    /// It then offers the versions and machine types in them, and has the objects that they name.
    pub fn expect(&self, type_name: &str, arguments: &Value) {
        self.world.lock().cloud.expect(type_name, arguments);
    }

    /// The UUID for the next object that is created, at a vendor whose ids are UUIDs.
    pub fn give_next_id(&self, id: Option<&str>) {
        self.world.lock().cloud.next_id = id.map(str::to_owned);
    }

    /// Stores an object at once, unchecked.
    pub fn insert(&self, key: &str, value: Value) {
        control::set_object(&mut self.world.lock().cloud, key, Some(value));
    }

    /// Deletes an object and its children at once, as a console would, and says whether it existed.
    pub fn delete(&self, key: &str) -> bool {
        let cloud = &mut self.world.lock().cloud;
        let existed = cloud.get(key).is_some();
        control::set_object(cloud, key, None);
        existed
    }

    /// Every exchange since the start or [`clear_requests`](Self::clear_requests), oldest first.
    pub fn requests(&self) -> Vec<Exchange> {
        self.world.lock().log.exchanges(false)
    }

    /// Those of [`requests`](Self::requests) that asked for a change, accepted or not.
    pub fn writes(&self) -> Vec<Exchange> {
        self.world.lock().log.exchanges(true)
    }

    /// How many requests there were, whether or not the log is kept.
    pub fn request_count(&self) -> usize {
        self.world.lock().log.count()
    }

    pub fn clear_requests(&self) {
        self.world.lock().log.clear();
    }

    pub fn add_fault(&self, fault: impl Into<Fault>) {
        self.world.lock().faults.push(fault.into());
    }

    /// Removes the faults and the hook. Hanging operations still need [`release`](Self::release).
    pub fn clear_faults(&self) {
        let mut world = self.world.lock();
        world.faults.clear();
        world.hook = None;
    }

    /// Runs `callback` at the `nth` write request from now, counting from 1, and then drops that
    /// request's connection. No other request is served meanwhile. It replaces any earlier hook.
    pub fn on_write(&self, nth: usize, moment: Moment, callback: impl FnOnce() + Send + 'static) {
        self.world.lock().hook = Some(Hook {
            only: None,
            writes_left: nth,
            moment,
            callback: Box::new(callback),
        });
    }

    /// Like [`on_write`](Self::on_write), at the next write with this method and this text in its path.
    pub fn on_write_to(
        &self,
        method: &str,
        path: &str,
        moment: Moment,
        callback: impl FnOnce() + Send + 'static,
    ) {
        self.world.lock().hook = Some(Hook {
            only: Some((method.to_owned(), path.to_owned())),
            writes_left: 1,
            moment,
            callback: Box::new(callback),
        });
    }

    /// Lets the hanging operations finish.
    pub fn release(&self) {
        self.world.lock().cloud.release_tasks();
    }

    /// Completes every operation that is not hanging, without waiting for its time.
    pub fn finish_operations(&self) {
        self.world.lock().cloud.finish_tasks();
    }

    /// How many operations are unfinished, hanging ones included.
    pub fn pending_operations(&self) -> usize {
        self.world.lock().cloud.task_count()
    }

    /// Applies to operations that start from now on.
    pub fn set_operation_duration(&self, duration: Duration) {
        self.world.lock().cloud.options.operation_duration = duration;
    }

    pub fn set_latency(&self, latency: Duration) {
        self.world.lock().cloud.options.latency = latency;
    }

    /// The nodes of the cluster with this key.
    pub fn nodes(&self, cluster: &str) -> Vec<Node> {
        self.world.lock().cloud.cluster_nodes(cluster)
    }

    /// For a vendor that is mocked elsewhere: replaces a pool's nodes, in a cluster that is made if
    /// need be and has nothing but a Kubernetes API.
    pub fn set_nodes(&self, cluster: &str, pool: &str, nodes: Vec<Node>) {
        let cloud = &mut self.world.lock().cloud;
        cloud.register_cluster(cluster, "1.33.0");
        cloud.set_nodes(cluster, pool, nodes);
        kubernetes::Cluster::open(cloud, cluster);
    }

    /// A name for each node of every cluster. A node that is rebuilt gets another.
    pub fn node_names(&self) -> BTreeSet<String> {
        self.world.lock().cloud.node_names()
    }

    /// A cluster's count of Ready nodes at the start or the last reset, and after each change.
    pub fn capacity_history(&self, cluster: &str) -> Vec<usize> {
        self.world.lock().cloud.capacity_history(cluster)
    }

    pub fn reset_capacity_history(&self) {
        self.world.lock().cloud.reset_capacity_history();
    }

    /// The kubeconfig of the cluster with this key.
    pub fn kubeconfig(&self, cluster: &str) -> String {
        kubernetes::kubeconfig(&self.world.lock().cloud, cluster, "simulated")
    }

    /// A cluster's Kubernetes objects of one kind, such as `Pod`, `Node` or `Deployment`.
    pub fn kubernetes_objects(&self, cluster: &str, kind: &str) -> Vec<Value> {
        self.in_cluster(cluster, |cluster| cluster.list(kind))
    }

    /// Creates or replaces a workload, pod, budget, volume or claim, and says whether it could.
    /// New pods that have a node are Ready at once.
    pub fn apply_manifest(&self, cluster: &str, manifest: Value) -> bool {
        self.in_cluster(cluster, |cluster| cluster.apply(manifest))
    }

    /// Deletes a Kubernetes object with what it owns, and says whether it existed.
    pub fn delete_manifest(&self, cluster: &str, kind: &str, namespace: &str, name: &str) -> bool {
        self.in_cluster(cluster, |cluster| cluster.remove(kind, namespace, name))
    }

    /// As `namespace/name`, the workload pods whose node went away without their being evicted.
    /// Pods exist from the first look at a cluster's Kubernetes side, so call this beforehand too.
    pub fn lost_pods(&self, cluster: &str) -> Vec<String> {
        self.in_cluster(cluster, |cluster| cluster.lost_pods())
    }

    fn in_cluster<T: Default>(
        &self,
        key: &str,
        act: impl FnOnce(&mut kubernetes::Cluster) -> T,
    ) -> T {
        let cloud = &mut self.world.lock().cloud;
        kubernetes::Cluster::open(cloud, key)
            .map(|mut cluster| act(&mut cluster))
            .unwrap_or_default()
    }

    /// Has the vendor send a cluster's clients to another Kubernetes API, such as a real one.
    pub fn use_api_server(&self, cluster: &str, server: &ApiServer) {
        kubernetes::redirect(&mut self.world.lock().cloud, cluster, server);
    }
}

/// A kept cloud prefers its last port, so that the endpoints that clients have stored stay true.
fn listen(address: SocketAddr, last_port: Option<u16>) -> Result<TcpListener, StartError> {
    let again = last_port.filter(|_| address.port() == 0);
    again
        .and_then(|port| TcpListener::bind((address.ip(), port)).ok())
        .map_or_else(|| TcpListener::bind(address), Ok)
        .map_err(|cause| StartError::Listen { address, cause })
}

impl Drop for Simulator {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
        // Each request was saved before its reply; only edits made since then are at stake.
        let _ = self.world.lock().cloud.save();
    }
}
