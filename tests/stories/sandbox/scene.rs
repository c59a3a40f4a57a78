//! What these stories share: a bystander's port, a policy, and the adapter that misbehaves.

use std::fs;
use std::net::TcpListener;

use serde_json::Value;
use trueup_sim::Options;

use crate::harness::{Project, repository};

pub(crate) const POLICY: &str = "../trusted/policy.toml";
pub(super) const NETWORKS: &str = "scaleway/fr-par/private-networks/";
pub(super) const NETWORK: &str = r#"resource "scaleway_vpc_private_network" "main" {
  name = "before"
}
"#;

/// A second port on loopback, which nothing should connect to.
pub(crate) struct Bystander(TcpListener);

impl Bystander {
    pub(crate) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.0.local_addr().unwrap())
    }

    #[track_caller]
    pub(crate) fn assert_undisturbed(&self) {
        assert!(self.0.accept().is_err(), "the bystander was reached");
    }
}

pub(super) fn sim_variable(project: &Project, name: &str) -> String {
    let mut variables = project.sim.environment().into_iter();
    variables.find(|(key, _)| key == name).unwrap().1
}

/// Puts every later command under this policy. `{sim}` stands for the simulator's origin.
pub(crate) fn impose(project: &Project, policy: &str) {
    project.write(POLICY, policy.replace("{sim}", project.sim.url()));
    project.env("TRUEUP_POLICY", POLICY);
}

/// A network that is applied under a policy which allows just that.
pub(crate) fn governed() -> Project {
    let project = Project::new(NETWORK);
    impose(
        &project,
        r#"writes = true
state = "state"

[adapters.scaleway]
digest = "bundled"
origins = ["{sim}"]
variables = ["SCW_API_URL", "SCW_DEFAULT_PROJECT_ID", "SCW_DEFAULT_ORGANIZATION_ID"]
secrets.SCW_SECRET_KEY = ["{sim}"]
"#,
    );
    project.apply_ok();
    project
}

pub(super) fn network_names(project: &Project) -> Vec<Value> {
    let networks = project.sim.objects(NETWORKS).into_values();
    networks.map(|network| network["name"].clone()).collect()
}

pub(super) fn rogue_component() -> Vec<u8> {
    fs::read(repository().join("tests/fixtures/rogue.wasm")).unwrap()
}

/// The same, with this manifest written over its own.
pub(crate) fn rogue_component_with(manifest: &Value) -> Vec<u8> {
    const ROOM: usize = 32 << 10;
    let mut text = manifest.to_string().into_bytes();
    assert!(text.len() <= ROOM);
    text.resize(ROOM, b' ');
    let (mut bytes, own) = (rogue_component(), rogue_manifest());
    let start = bytes.windows(own.len()).position(|it| it == own).unwrap();
    bytes[start..start + ROOM].copy_from_slice(&text);
    bytes
}

pub(super) fn rogue_manifest() -> Vec<u8> {
    fs::read(repository().join("tests/fixtures/rogue/src/manifest.json")).unwrap()
}

/// Files for the adapter in `tests/fixtures/rogue`, which is installed and has applied nothing yet.
pub(super) fn rogue(bystander: &Bystander) -> Project {
    // Its requests are made to fit no vendor's spec, so they stay out of the record.
    let project = Project::with_options(Options {
        record: None,
        ..Options::default()
    });
    project.write(
        "main.tf",
        r#"variable "behaviour" { default = "" }
variable "target" { default = "" }

provider "rogue" {
  behaviour = var.behaviour
  target    = var.target
}

resource "rogue_network" "main" {
  name = "before"
}
"#,
    );
    for (name, from) in [
        ("ROGUE_URL", "SCW_API_URL"),
        ("ROGUE_TOKEN", "SCW_SECRET_KEY"),
        ("ROGUE_PROJECT", "SCW_DEFAULT_PROJECT_ID"),
    ] {
        project.env(name, sim_variable(&project, from));
    }
    project.env("ROGUE_OTHER_URL", bystander.url());
    project.write("rogue.wasm", rogue_component());
    project.ok("adapter add rogue.wasm -auto-approve");
    project
}

/// What `rogue` needs to work honestly.
pub(super) fn impose_on_rogue(project: &Project) {
    let digest = trueup_runtime::adapters::digest_of(&rogue_component());
    let policy = r#"writes = true
state = "state"

[adapters.rogue]
digest = "{digest}"
origins = ["{sim}"]
variables = ["ROGUE_URL", "ROGUE_OTHER_URL", "ROGUE_PROJECT"]
secrets.ROGUE_TOKEN = ["{sim}"]
"#;
    impose(project, &policy.replace("{digest}", &digest));
}
