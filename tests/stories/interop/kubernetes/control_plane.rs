//! A real control plane on loopback: etcd, the API server, the controllers and the scheduler.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Command};

use reqwest::blocking::Client;
use reqwest::{Certificate, Method};
use serde_json::{Value, json};
use tempfile::TempDir;
use trueup_sim::ApiServer;

use crate::harness::wait_until;
use crate::interop::tools::provided;

const TOKEN: &str = "interop-administrator";

pub(super) struct ControlPlane {
    pub server: ApiServer,
    client: Client,
    _programs: Programs,
}

/// They end when this is dropped.
struct Programs {
    running: Vec<(&'static str, Child)>,
    folder: TempDir,
}

impl Programs {
    fn start(&mut self, name: &'static str, arguments: &str) {
        let log = File::create(self.folder.path().join(name)).unwrap();
        let mut command = Command::new(provided("KUBERNETES").join(name));
        command.args(arguments.split_whitespace()).env_clear();
        command.current_dir(&self.folder).stderr(log);
        self.running.push((name, command.spawn().unwrap()));
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }

    fn write(&self, name: &str, text: impl ToString) {
        fs::write(self.folder.path().join(name), text.to_string()).unwrap();
    }

    fn wait_for(&mut self, what: &str, condition: impl Fn(&Self) -> bool) {
        wait_until(what, || {
            let mut running = self.running.iter_mut();
            if let Some(name) =
                running.find_map(|(name, child)| child.try_wait().unwrap().and(Some(*name)))
            {
                panic!("{name} ended:\n{}", self.read(name));
            }
            std::thread::sleep(std::time::Duration::from_millis(100));
            condition(self)
        });
    }
}

impl Drop for Programs {
    fn drop(&mut self) {
        for (_, child) in &mut self.running {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

impl ControlPlane {
    pub(super) fn start() -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [store, peer, api] = listeners.map(|it| it.local_addr().unwrap().port());
        let mut programs = Programs {
            running: Vec::new(),
            folder: TempDir::new().unwrap(),
        };
        let (store, url) = (
            format!("http://127.0.0.1:{store}"),
            format!("https://127.0.0.1:{api}"),
        );
        programs.start(
            "etcd",
            &format!(
                "--data-dir=data --listen-client-urls={store} --advertise-client-urls={store} \
                 --listen-peer-urls=http://127.0.0.1:{peer}"
            ),
        );
        programs.write("tokens", format!("{TOKEN},admin,1,system:masters\n"));
        // It makes its own certificate, whose key also serves for service accounts.
        programs.start(
            "kube-apiserver",
            &format!(
                "--etcd-servers={store} --bind-address=127.0.0.1 --secure-port={api} --cert-dir=. \
                 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
                 --service-cluster-ip-range=10.0.0.0/24 --token-auth-file=tokens \
                 --service-account-issuer={url} --service-account-key-file=apiserver.key \
                 --service-account-signing-key-file=apiserver.key \
                 --disable-admission-plugins=ServiceAccount,TaintNodesByCondition"
            ),
        );
        programs.wait_for("a certificate", |it| !it.read("apiserver.key").is_empty());
        let authority = programs.read("apiserver.crt");
        let roots = Certificate::from_pem_bundle(authority.as_bytes()).unwrap();
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only(roots)
            .build()
            .unwrap();
        programs.wait_for("the API server", |_| {
            let reply = client
                .get(format!("{url}/readyz"))
                .bearer_auth(TOKEN)
                .send();
            reply.is_ok_and(|reply| reply.status().is_success())
        });

        let cluster = json!({ "server": url, "certificate-authority": "apiserver.crt" });
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "it",
            "clusters": [{ "name": "it", "cluster": cluster }],
            "contexts": [{ "name": "it", "context": { "cluster": "it", "user": "it" } }],
            "users": [{ "name": "it", "user": { "token": TOKEN } }],
        });
        programs.write("kubeconfig", kubeconfig);
        let common = "--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false";
        programs.start("kube-scheduler", common);
        programs.start(
            "kube-controller-manager",
            &format!(
                "{common} --controllers=deployment,replicaset,statefulset,daemonset,disruption"
            ),
        );
        let (token, certificate_authority) = (TOKEN.to_owned(), Some(authority));
        let server = ApiServer {
            url,
            token,
            certificate_authority,
        };
        Self {
            server,
            client,
            _programs: programs,
        }
    }

    pub(super) fn list(&self, path: &str) -> Vec<Value> {
        let mut list = self.send(Method::GET, path, &Value::Null);
        serde_json::from_value(list["items"].take()).unwrap()
    }

    /// The object may have gone meanwhile. Any other refusal is a failure.
    pub(super) fn send(&self, method: Method, path: &str, body: &Value) -> Value {
        let media = match method {
            Method::PATCH => "application/strategic-merge-patch+json",
            _ => "application/json",
        };
        let request = self
            .client
            .request(method, format!("{}{path}", self.server.url));
        let mut request = request.bearer_auth(TOKEN).header("content-type", media);
        if !body.is_null() {
            request = request.json(body);
        }
        let reply = request.send().unwrap();
        let (status, answer): (_, Value) = (reply.status(), reply.json().unwrap());
        assert!(status.is_success() || status == 404, "{path}: {answer}");
        answer
    }
}
