//! Three vendors' rules for finding settings, each written as a manifest.

use serde_json::{Value as Json, json};
use trueup_core::Value;

use super::harness::{Machine, Server, get};
use crate::adapters::{Settings, manifest};

fn setting(name: &str, variable: &str, file_keys: &[&str]) -> Json {
    json!({"field": {"name": name}, "env": [variable], "file_keys": file_keys})
}

fn resolve(machine: &Machine, manifest: &Json, block: Json, name: &str) -> String {
    let manifest = manifest::parse(&manifest.to_string()).unwrap();
    let block = Value::from_json(&block).unwrap();
    let settings = Settings::resolve(&manifest, &block, &machine.surroundings(), None).unwrap();
    settings.text(name).unwrap_or("unset").to_owned()
}

fn scaleway() -> Json {
    let keys = [
        "profiles.{profile}.default_region",
        "profiles.{active}.default_region",
        "default_region",
    ];
    let mut region = setting("region", "SCW_DEFAULT_REGION", &keys);
    region["field"]["default"] = "fr-par".into();
    json!({
        "format": 1,
        "name": "scaleway",
        "environment_first": true,
        "config_file": {"paths": ["$SCW_CONFIG_PATH", "~/.config/scw/config.yaml"]},
        "settings": [
            {"field": {"name": "profile"}},
            setting("active", "SCW_PROFILE", &["active_profile"]),
            region,
        ],
    })
}

#[test]
fn profiles_overlay_a_file_and_the_environment_may_come_first() {
    let mut machine = Machine::new();
    let region = |machine: &Machine, block| resolve(machine, &scaleway(), block, "region");
    assert_eq!(region(&machine, json!({})), "fr-par");

    let file = "\u{feff}default_region: top\r\nactive_profile: a\r\nprofiles:\r\n  \
                a: {default_region: active}\r\n  b.c: {default_region: named}\r\n  d: {}\r\n";
    machine.write("home/.config/scw/config.yaml", file);
    assert_eq!(region(&machine, json!({"region": ""})), "active");
    assert_eq!(region(&machine, json!({"profile": "b.c"})), "named");
    assert_eq!(region(&machine, json!({"profile": "unknown"})), "active");
    assert_eq!(region(machine.set("SCW_PROFILE", "d"), json!({})), "top");
    assert_eq!(region(&machine, json!({"region": "block"})), "block");
    machine.set("SCW_DEFAULT_REGION", "variable\n");
    assert_eq!(region(&machine, json!({"region": "block"})), "variable");
}

#[test]
fn a_broken_file_is_named_by_line_and_not_quoted() {
    let machine = Machine::new();
    let file = "default_region: a\nsecret_key: hunter2: b\n";
    machine.write("home/.config/scw/config.yaml", file);
    let problem = machine.connect(&scaleway(), json!({})).err().unwrap();
    assert!(problem.contains("config.yaml: line 2 is not"), "{problem}");
    assert!(!problem.contains("hunter2"), "{problem}");

    machine.write("home/.config/scw/config.yaml", "# nothing yet\n");
    assert_eq!(
        resolve(&machine, &scaleway(), json!({}), "region"),
        "fr-par"
    );
}

fn ovh() -> Json {
    let mut endpoint = setting("endpoint", "OVH_ENDPOINT", &["default.endpoint"]);
    endpoint["field"]["default"] = "ovh-eu".into();
    let credential = |name: &str| {
        let variable = format!("OVH_{}", name.to_uppercase());
        setting(name, &variable, &[&format!("{{endpoint}}.{name}")])
    };
    json!({
        "format": 1,
        "name": "ovh",
        "config_file": {"format": "ini", "paths": ["./ovh.conf", "~/.ovh.conf"], "merge": true},
        "settings": [endpoint, credential("user"), credential("key"), credential("token")],
        "services": {"api": {
            "url_setting": "endpoint",
            "named_urls": {"ovh-eu": "https://eu.test/1.0", "ovh-ca": "https://ca.test/1.0"},
        }},
        "auth": {"exclusive": true, "schemes": [
            {"scheme": "basic", "username": "user", "password": "key"},
            {"scheme": "bearer", "token": "token"},
        ]},
    })
}

#[test]
fn ini_files_merge_and_the_endpoint_picks_the_section() {
    let machine = Machine::new();
    let home = "[default]\nendpoint=ovh-ca\n[ovh-ca]\nuser=home\nkey=ca\\key\n[ovh-eu]\nkey=eu\n";
    machine.write("home/.ovh.conf", home);
    machine.write("files/ovh.conf", "; mine\n[ovh-ca]\nuser = folder\n");
    assert_eq!(resolve(&machine, &ovh(), json!({}), "user"), "folder");
    assert_eq!(resolve(&machine, &ovh(), json!({}), "key"), "ca\\key");
    let in_europe = json!({"endpoint": "ovh-eu"});
    assert_eq!(resolve(&machine, &ovh(), in_europe, "key"), "eu");

    let gateway = machine.connect(&ovh(), json!({})).unwrap();
    assert_eq!(gateway.routes["api"].base.as_str(), "https://ca.test/1.0/");
}

#[test]
fn missing_partial_and_competing_credentials_say_what_to_do() {
    let machine = Machine::new();
    for (block, expected) in [
        (json!({}), "no credentials (set OVH_USER"),
        (json!({}), "; or OVH_TOKEN (or the provider's `token`)"),
        (json!({"user": "u"}), "incomplete credentials (set OVH_KEY"),
        (json!({"user": "u", "token": "t"}), "more than one kind"),
        (json!({"endpoint": "ovh-ue"}), "did you mean \"ovh-eu\"?"),
        (json!({"endpoint": "https://a.test/x?"}), "no query"),
    ] {
        let problem = machine.connect(&ovh(), block).err().unwrap();
        assert!(problem.contains(expected), "{problem}");
    }
}

#[tokio::test]
async fn the_simulator_beats_blocks_and_files_and_is_all_there_is() {
    let (simulator, other) = (Server::start().await, Server::start().await);
    let mut machine = Machine::new();
    machine.simulated = true;
    machine.set("TRUEUP_SIM_URL", &simulator.url);
    machine.set("OVH_ENDPOINT", &simulator.url);
    machine.set("OVH_TOKEN", "simulated");
    machine.write("home/.ovh.conf", "[broken");
    let block = json!({"endpoint": other.url, "user": "real", "key": "real"});
    get(&machine.connect(&ovh(), block).unwrap()).await.unwrap();
    assert_eq!(simulator.authorizations(), ["Bearer simulated"]);

    machine.set("OVH_ENDPOINT", &other.url);
    let denied = get(&machine.connect(&ovh(), json!({})).unwrap()).await;
    assert!(denied.unwrap_err().to_string().contains("--sim"));
    assert!(other.seen().is_empty());
}

fn ionos() -> Json {
    let credential = |name: &str| {
        let key = format!("profiles[name={{profile}}].credentials.{name}");
        setting(name, &format!("IONOS_{}", name.to_uppercase()), &[&key])
    };
    let endpoint = "environments[name={environment}].products[name=cloud].endpoints[0].name";
    json!({
        "format": 1,
        "name": "ionoscloud",
        "config_file": {"paths": ["~/.ionos/config"]},
        "settings": [
            setting("profile", "IONOS_CURRENT_PROFILE", &["currentProfile"]),
            setting("environment", "UNUSED", &["profiles[name={profile}].environment"]),
            setting("endpoint", "IONOS_API_URL", &[endpoint]),
            setting("contract", "IONOS_CONTRACT_NUMBER", &[]),
            credential("token"), credential("username"), credential("password"),
        ],
        "services": {"api": {
            "url_setting": "endpoint",
            "url_suffix": "/cloudapi/v6",
            "headers": [{"name": "X-Contract-Number", "setting": "contract"}],
        }},
        "auth": {"schemes": [
            {"scheme": "bearer", "token": "token"},
            {"scheme": "basic", "username": "username", "password": "password"},
        ]},
    })
}

#[tokio::test]
async fn a_files_credentials_count_only_when_nothing_else_is_complete() {
    let server = Server::start().await;
    let mut machine = Machine::new();
    let file = json!({
        "currentProfile": "work",
        "profiles": [
            {"name": "play", "credentials": {"token": "wrong"}},
            {"name": "work", "environment": "lab", "credentials": {"token": "filed"}},
        ],
        "environments": [{"name": "lab", "products": [
            {"name": "cloud", "endpoints": [{"name": server.url}]},
        ]}],
    });
    machine.write("home/.ionos/config", &file.to_string());
    for (name, value) in [
        ("IONOS_USERNAME", "u"),
        ("IONOS_PASSWORD", "p"),
        ("IONOS_TOKEN", "given"),
    ] {
        let gateway = (machine.set(name, value)).connect(&ionos(), json!({"contract": "7"}));
        get(&gateway.unwrap()).await.unwrap();
    }
    let expected = ["Bearer filed", "Basic dTpw", "Bearer given"];
    assert_eq!(server.authorizations(), expected);
    assert_eq!(server.seen()[0].target, "/cloudapi/v6/pools");
    assert_eq!(server.seen()[0].header("x-contract-number"), "7");
}

#[test]
fn an_endpoint_may_be_typed_in_several_ways() {
    for endpoint in ["a.test", "https://a.test/", "a.test/cloudapi/v6/"] {
        let block = json!({"endpoint": endpoint, "token": "t"});
        let gateway = Machine::new().connect(&ionos(), block).unwrap();
        let base = gateway.routes["api"].base.as_str();
        assert_eq!(base, "https://a.test/cloudapi/v6/");
    }
}
