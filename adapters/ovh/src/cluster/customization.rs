//! The three sections of `customization`. A request replaces each section that it holds.

use trueup_adapter_sdk::row::{block, boolean, integer, string, string_set};
use trueup_adapter_sdk::{Call, Json, Method, Result, Row, Update, Via, json};

use crate::duration;

static CUSTOMIZE: Via = Via::new("customize", Method::Put, "/customization")
    .order(-1)
    .finish(state_both_lists);

/// The admission plugins' path, in today's spelling and in the deprecated one.
pub(super) const PLUGIN_BLOCKS: [&str; 2] = [
    "customization_apiserver.admissionplugins",
    "customization.apiserver.admissionplugins",
];
pub(super) const OPTIONAL_PLUGIN: &str = "AlwaysPullImages";
const FIXED_PLUGIN: &str = "NodeRestriction";

pub(super) fn rows() -> Vec<Row> {
    const API_SERVER: &str = "Settings of the API server.";
    let deprecated = [block("apiserver", API_SERVER, [plugins()]).at("apiServer")];
    vec![
        block("customization_apiserver", API_SERVER, [plugins()])
            .at("customization.apiServer")
            .updated_at("apiServer")
            .computed()
            .conflicts(&["customization"])
            .via(&CUSTOMIZE),
        block(
            "customization",
            "An older spelling of `customization_apiserver`.",
            deprecated,
        )
        .updated_at("")
        .computed()
        .via(&CUSTOMIZE),
        block(
            "customization_kube_proxy",
            "Settings of kube-proxy.",
            kube_proxy(),
        )
        .at("customization.kubeProxy")
        .updated_at("kubeProxy")
        .whole()
        .clears()
        .via(&CUSTOMIZE),
        block("customization_cilium", "Settings of Cilium.", cilium())
            .at("customization.cilium")
            .updated_at("cilium")
            .whole()
            .computed()
            .via(&CUSTOMIZE),
    ]
}

/// OVHcloud puts each plugin that the files do not mention into one of the lists.
fn plugins() -> Row {
    let list = |name, doc| {
        string_set(name, doc)
            .computed()
            .with(|field| field.shared = true)
    };
    let lists = [
        list("enabled", "The plugins to turn on.")
            .one_of(&[OPTIONAL_PLUGIN, FIXED_PLUGIN])
            .vendor_entries(&[FIXED_PLUGIN])
            .json_samples(
                r#"["AlwaysPullImages", "NodeRestriction"]"#,
                r#"["NodeRestriction"]"#,
            ),
        list("disabled", "The plugins to turn off.")
            .one_of(&[OPTIONAL_PLUGIN])
            .json_samples(r#"["AlwaysPullImages"]"#, "[]"),
    ];
    block("admissionplugins", "Admission plugins.", lists)
        .at("admissionPlugins")
        .computed()
}

/// A plugin that leaves one list joins the other, whatever the server's default for it is.
fn state_both_lists(update: &Update, call: &mut Call) -> Result<()> {
    let listed = |path: String| {
        let plugins = update.planned.items(&path);
        (update.touches(&path)).then(|| plugins.iter().any(|plugin| plugin == OPTIONAL_PLUGIN))
    };
    let is_on = PLUGIN_BLOCKS.iter().find_map(|block| {
        let is_off = listed(format!("{block}.disabled"));
        is_off
            .map(|is_off| !is_off)
            .or_else(|| listed(format!("{block}.enabled")))
    });
    if let (Some(is_on), Some(body)) = (is_on, &mut call.request.body) {
        let lists = match is_on {
            true => json!({ "enabled": [OPTIONAL_PLUGIN, FIXED_PLUGIN], "disabled": [] }),
            false => json!({ "enabled": [FIXED_PLUGIN], "disabled": [OPTIONAL_PLUGIN] }),
        };
        body.put("apiServer.admissionPlugins", lists);
    }
    Ok(())
}

fn period(name: &'static str, doc: &'static str) -> Row {
    string(name, doc)
        .unset_if("")
        .spelled(duration::canonical)
        .samples("PT30S", "PT45S")
}

fn kube_proxy() -> [Row; 2] {
    let sync = || {
        vec![
            period(
                "min_sync_period",
                "The least time between refreshes of the rules, such as `PT1S`.",
            ),
            period(
                "sync_period",
                "The most time between refreshes of the rules.",
            ),
        ]
    };
    let mut ipvs = sync();
    ipvs.extend([
        string("scheduler", "The balancing algorithm.")
            .unset_if("")
            .one_of(&["rr", "lc", "dh", "sh", "sed", "nq"]),
        period(
            "tcp_timeout",
            "When an idle TCP session ends. `PT0S` keeps the system's value.",
        ),
        period("tcp_fin_timeout", "When a TCP session ends after a FIN."),
        period("udp_timeout", "When a UDP flow ends."),
    ]);
    [
        block("iptables", "For the `iptables` mode.", sync()).always(),
        block("ipvs", "For the `ipvs` mode.", ipvs).always(),
    ]
}

/// Unlike those of kube-proxy, all of these are the server's until they are written.
fn cilium() -> [Row; 3] {
    let enabled = || boolean("enabled", "Whether it runs.").computed();
    let server = [
        integer("node_port", "Its port on the nodes.")
            .computed()
            .between(1, 65_535)
            .samples(30_001, 30_002),
        string("service_type", "How it is exposed.")
            .computed()
            .one_of(&["LoadBalancer", "NodePort"]),
    ];
    let mesh = [
        enabled(),
        block("api_server", "The mesh's API server.", server).computed(),
    ];
    let interface = [
        enabled(),
        resources(
            "backend_resources",
            "Resources of the interface's back end.",
        ),
        resources(
            "frontend_resources",
            "Resources of the interface's front end.",
        ),
    ];
    let hubble = [
        enabled(),
        block("relay", "Hubble's relay.", [enabled()]).computed(),
        block("ui", "Hubble's web interface.", interface).computed(),
    ];
    [
        integer("cluster_id", "The cluster's number in a mesh.")
            .computed()
            .between(1, 255)
            .samples(1, 2),
        block("cluster_mesh", "Networking between clusters.", mesh).computed(),
        block("hubble", "Network observability.", hubble).computed(),
    ]
}

fn resources(name: &'static str, doc: &'static str) -> Row {
    let amounts = || {
        [
            string("cpu", "A Kubernetes quantity.")
                .computed()
                .samples("100m", "200m"),
            string("memory", "A Kubernetes quantity.")
                .computed()
                .samples("64Mi", "128Mi"),
        ]
    };
    let rows = [
        block("limits", "The most that it may use.", amounts()).computed(),
        block("requests", "What is set aside for it.", amounts()).computed(),
    ];
    block(name, doc, rows).computed()
}
