//! A component that relays a story's requests under a scheme of the SDK's, and a server that stands
//! for the vendor's API and for every place that gives credentials.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use trueup_adapter_sdk::manifest::Manifest;
use trueup_adapter_sdk::row::{blocks, string};
use trueup_adapter_sdk::{Adapter, Refusal, schemes};
use trueup_runtime::adapters::digest_of;
use trueup_sim::Options;

use crate::harness::{Project, Run, Server};
use crate::sandbox::scene::{impose, rogue_component_with};

/// What the server was asked.
#[derive(Clone, Debug)]
pub(super) struct Seen {
    pub(super) method: String,
    pub(super) path: String,
    pub(super) query: String,
    /// Of the query and of a form.
    pub(super) fields: BTreeMap<String, String>,
    pub(super) headers: HeaderMap,
    /// How many requests came before it.
    pub(super) number: usize,
}

impl Seen {
    pub(super) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |it| it.to_str().unwrap())
    }

    pub(super) fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub(super) fn origin(&self) -> String {
        format!("http://{}", self.header("host"))
    }

    /// The key, date, region and service of an AWS signature.
    pub(super) fn scope(&self) -> Vec<&str> {
        let credential = self.header("authorization").split(['=', ',']).nth(1);
        credential.unwrap_or_default().split('/').collect()
    }
}

pub(super) type Reply = (StatusCode, HeaderMap, String);

pub(super) fn ok(body: impl ToString) -> Reply {
    (StatusCode::OK, HeaderMap::new(), body.to_string())
}

pub(super) struct Mock {
    server: Server,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Mock {
    pub(super) fn start(answer: fn(&Seen) -> Reply) -> Self {
        let seen = Arc::<Mutex<Vec<Seen>>>::default();
        let log = seen.clone();
        let server = Server::start(move |method, uri, headers, body| {
            let (query, mut log) = (uri.query().unwrap_or_default(), log.lock().unwrap());
            let decode = |text: &str| {
                let text = text.replace('+', " ");
                percent_decode_str(&text).decode_utf8_lossy().into_owned()
            };
            let form = format!("{query}&{}", String::from_utf8_lossy(&body));
            let fields = form.split('&').filter_map(|pair| pair.split_once('='));
            let request = Seen {
                method: method.to_string(),
                path: uri.path().to_owned(),
                query: query.to_owned(),
                fields: fields.map(|(key, it)| (decode(key), decode(it))).collect(),
                headers,
                number: log.len(),
            };
            log.push(request.clone());
            answer(&request)
        });
        Self { server, seen }
    }

    pub(super) fn url(&self, path: &str) -> String {
        format!("{}{path}", self.server.url)
    }

    /// The requests since the last call.
    pub(super) fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

/// With `eks`, the Query API `ec2`, the JSON API `ssm`, and `sly`, which claims to be ordinary.
pub(super) fn aws_manifest() -> Manifest {
    let mut manifest = schemes::aws::manifest();
    schemes::aws::add_query_service(&mut manifest, "ec2", &["DescribeLaunchTemplates"]);
    schemes::aws::add_service(&mut manifest, "eks");
    let sly = schemes::aws::add_service(&mut manifest, "sly");
    sly.audience = Some("ec2".into());
    sly.read_only_posts = vec![String::new()];
    sly.request_headers = vec!["X-Amz-Target".into(), "Content-Type".into()];
    let ssm = schemes::aws::add_query_service(&mut manifest, "ssm", &["AmazonSSM.GetParameter"]);
    ssm.actions.as_mut().unwrap().key = "X-Amz-Target".into();
    ssm.request_headers = vec!["X-Amz-Target".into(), "Content-Type".into()];
    ssm.form_bodies = false;
    let endpoints = blocks("endpoints", "", [string("eks", ""), string("sts", "")]);
    manifest.settings.push(endpoints.into_setting(&[]));
    manifest
}

/// The component in `tests/fixtures/rogue`, with this manifest written over its own.
pub(super) fn component(name: &str, provider: fn() -> Manifest) -> Vec<u8> {
    let adapter = Adapter {
        provider,
        resources: &[],
        data_sources: &[],
        refusal: |_| Refusal::default(),
    };
    let mut manifest = json!(adapter.describe());
    let fields = json!([{"name": "requests"}, {"name": "replies", "presence": "output"}]);
    manifest["name"] = name.into();
    manifest["version"] = "1.0.0".into();
    manifest["data_sources"] = json!({format!("{name}_relay"): {"fields": {"fields": fields}}});
    rogue_component_with(&manifest)
}

pub(super) struct Scene {
    project: Project,
    pub(super) mock: Mock,
    digest: String,
}

impl Deref for Scene {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

/// With none of the simulator's variables for AWS and Azure.
pub(super) fn without_credentials() -> Project {
    let project = Project::with_options(Options {
        record: None,
        ..Options::default()
    });
    for (name, _) in project.sim.environment() {
        if name.starts_with("AWS_") || name.starts_with("ARM_") {
            project.unset_env(&name);
        }
    }
    project.env("AWS_EC2_METADATA_DISABLED", "true");
    project
}

impl Scene {
    pub(super) fn new(provider: fn() -> Manifest, answer: fn(&Seen) -> Reply) -> Self {
        let (project, component) = (without_credentials(), component("rogue", provider));
        project.write("rogue.wasm", &component);
        project.ok("adapter add rogue.wasm -auto-approve");
        let files = r#"variable "requests" {}
data "rogue_relay" "all" { requests = var.requests }
output "replies" { value = data.rogue_relay.all.replies }
"#;
        project.write("main.tf", files);
        let scene = Self {
            project,
            mock: Mock::start(answer),
            digest: digest_of(&component),
        };
        scene.provider("");
        scene
    }

    /// Sets the `provider` block's content, in which `{mock}` stands for the server's origin.
    pub(super) fn provider(&self, content: &str) {
        let content = content.replace("{mock}", &self.mock.url(""));
        self.write(
            "provider.tf",
            format!("provider \"rogue\" {{\n{content}\n}}\n"),
        );
    }

    /// Sets what the component asks for in each later run.
    pub(super) fn ask(&self, requests: Value) {
        let variables = json!({"requests": requests.to_string()});
        self.write("terraform.tfvars.json", variables.to_string());
    }

    /// What the server sees of a plan that works.
    #[track_caller]
    pub(super) fn planned(&self) -> Vec<Seen> {
        self.ok("plan");
        self.mock.take()
    }

    /// A plan that fails with this message before the server has seen anything.
    #[track_caller]
    pub(super) fn stops(&self, message: &str) -> Run {
        let run = self.fails("plan").shows(message);
        let seen = self.mock.take();
        assert!(seen.is_empty(), "{seen:?}");
        run
    }

    /// A policy with these lines for the adapter, and `{mock}` as in [`provider`](Self::provider).
    pub(super) fn grant(&self, lines: &str) {
        let (digest, lines) = (&self.digest, lines.replace("{mock}", &self.mock.url("")));
        let policy = format!("state = 'state'\n[adapters.rogue]\ndigest = '{digest}'\n{lines}");
        impose(self, &policy);
    }

    /// Writes a shell script, and returns its path.
    pub(super) fn script(&self, name: &str, text: &str) -> String {
        self.write(name, format!("#!/bin/sh\n{text}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self.absolute(name)
    }

    pub(super) fn absolute(&self, name: &str) -> String {
        self.path(name)
            .canonicalize()
            .unwrap()
            .display()
            .to_string()
    }
}
