use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::{block, boolean, integer, number, objects, string, string_set};
use trueup_adapter_sdk::{Codec, Json, Method, Row, Table, Value, Via};

use crate::ids;
use crate::rows::{self, PATCH};

static SET_TYPE: Via = Via::new("set-type", Method::Post, "/set-type").order(1);

/// The API keeps a 32-bit float, so 0.7 may come back as 0.699999988.
const FLOAT32: Codec = Codec {
    encode: Value::clone,
    decode: |wide| {
        wide.as_f64()
            .and_then(|wide| (wide as f32).to_string().parse::<f64>().ok())
            .into()
    },
};

pub(super) fn table() -> Table {
    Table::snake_case([
        rows::id(),
        string("name", "The cluster's name.")
            .required()
            .samples("first", "second")
            .via(&PATCH),
        string("description", "Free text.")
            .clears()
            .samples("first", "second")
            .via(&PATCH),
        rows::tags("Tags on the cluster."),
        string(
            "version",
            "`x.y` or `x.y.z`. An upgrade goes one minor at a time, and rolls every pool unless \
             `upgrade_pools` is false.",
        )
        .required()
        .equality(Equality::Version)
        .rolls_nodes()
        .affects(&["upgrade_available"])
        .affects_children(&["version", "nodes"])
        .samples("1.34", "1.35")
        .by_hand(),
        string("cni", "The network plugin, such as `cilium` or `calico`.")
            .required()
            .replaces(),
        string(
            "type",
            "`kapsule`, `multicloud` or one of their dedicated types. A type that Scaleway cannot \
             migrate to replaces the cluster.",
        )
        .computed()
        .unset_if("")
        .samples("kapsule-dedicated-4", "kapsule-dedicated-8")
        .via(&SET_TYPE),
        string(
            "private_network_id",
            "The nodes' private network. Kapsule needs one, and Kosmos takes none.",
        )
        .unset_if("")
        .spelled(|id| ids::bare(id).into())
        .replaces(),
        fixed("pod_cidr", "The range of pod addresses."),
        fixed("service_cidr", "The range of service addresses."),
        fixed(
            "service_dns_ip",
            "The DNS service's address, within `service_cidr`.",
        ),
        list("feature_gates", "Kubernetes feature gates to turn on.").json_samples(
            r#"["HPAScaleToZero"]"#,
            r#"["CPUManagerPolicyAlphaOptions"]"#,
        ),
        list("admission_plugins", "Admission plugins to turn on.")
            .json_samples(r#"["AlwaysPullImages"]"#, r#"["PodNodeSelector"]"#),
        list(
            "apiserver_cert_sans",
            "More names for the API server's certificate.",
        )
        .json_samples(r#"["a.example.com"]"#, r#"["b.example.com"]"#),
        auto_upgrade().via(&PATCH),
        autoscaler_config().via(&PATCH),
        open_id_connect_config().via(&PATCH),
        boolean(
            "delete_additional_resources",
            "Whether a delete takes the cluster's volumes, load balancers and unused private \
             network along.",
        )
        .local()
        .default(false),
        boolean(
            "upgrade_pools",
            "Whether a new `version` also upgrades the pools.",
        )
        .local()
        .default(true),
        rows::region(),
        rows::project_id(),
        rows::organization_id(),
        string("apiserver_url", "The API server's address.")
            .output()
            .at("cluster_url"),
        string(
            "wildcard_dns",
            "The DNS name that points at all ready nodes.",
        )
        .output()
        .at("dns_wildcard"),
        string(
            "status",
            "Such as `ready`, or `pool_required` while it has no pool.",
        )
        .volatile(),
        boolean("upgrade_available", "Whether a newer version is on offer.").output(),
        kubeconfig(),
        rows::created_at(),
        rows::updated_at(),
        rows::srn(),
    ])
    .omitted_is_default()
}

fn fixed(name: &'static str, doc: &'static str) -> Row {
    string(name, doc).computed().unset_if("").replaces()
}

fn list(name: &'static str, doc: &'static str) -> Row {
    string_set(name, doc).clears().via(&PATCH)
}

fn auto_upgrade() -> Row {
    let days = [
        "any",
        "monday",
        "tuesday",
        "wednesday",
        "thursday",
        "friday",
        "saturday",
        "sunday",
    ];
    block(
        "auto_upgrade",
        "Automatic upgrades to newer patches.",
        [
            boolean("enable", "Whether they are on.")
                .required()
                .read_at("enabled"),
            integer(
                "maintenance_window_start_hour",
                "The hour, in UTC, at which the two-hour window starts.",
            )
            .required()
            .between(0, 23)
            .samples(3, 4)
            .at("maintenance_window.start_hour")
            .always(),
            string("maintenance_window_day", "The window's day.")
                .required()
                .one_of(&days)
                .samples("monday", "friday")
                .at("maintenance_window.day")
                .always(),
        ],
    )
    .computed()
}

fn autoscaler_config() -> Row {
    let delay = |name, doc| string(name, doc).default("10m").samples("5m", "20m");
    block(
        "autoscaler_config",
        "Settings of the autoscaler, for all pools.",
        [
            boolean("disable_scale_down", "Never remove nodes.")
                .default(false)
                .at("scale_down_disabled"),
            delay(
                "scale_down_delay_after_add",
                "How long after adding a node it may remove one.",
            ),
            delay(
                "scale_down_unneeded_time",
                "How long a node must be unneeded before it is removed.",
            ),
            string("estimator", "How it estimates the nodes needed.")
                .default("binpacking")
                .one_of(&["binpacking"]),
            string("expander", "How it picks the pool to grow.")
                .default("random")
                .one_of(&["random", "most_pods", "least_waste", "priority", "price"]),
            boolean(
                "ignore_daemonsets_utilization",
                "Leave DaemonSet pods out of a node's use.",
            )
            .default(false),
            boolean(
                "balance_similar_node_groups",
                "Keep similar pools at similar sizes.",
            )
            .default(false),
            integer(
                "expendable_pods_priority_cutoff",
                "Pods below this priority neither add nor keep nodes.",
            )
            .default(-10)
            .samples(-5, 0),
            number(
                "scale_down_utilization_threshold",
                "The share of a node in use below which it may be removed.",
            )
            .default(0.5)
            .equality(Equality::Float32)
            .codec(FLOAT32)
            .samples(0.7, 0.3),
            integer(
                "max_graceful_termination_sec",
                "How long pods get to stop when their node is removed.",
            )
            .default(600)
            .at_least(0)
            .samples(300, 900),
            boolean(
                "skip_nodes_with_local_storage",
                "Never remove a node whose pods use local storage.",
            )
            .computed(),
            integer("log_level", "How much it logs.")
                .computed()
                .samples(1, 4),
        ],
    )
    .computed()
}

fn open_id_connect_config() -> Row {
    block(
        "open_id_connect_config",
        "Sign-in to the API server through OpenID Connect.",
        [
            string("issuer_url", "The identity provider.")
                .required()
                .samples("https://a.example.com", "https://b.example.com"),
            string("client_id", "The client that tokens must be issued for.")
                .required()
                .samples("first", "second"),
            string("username_claim", "The claim that holds the user's name.")
                .samples("email", "sub"),
            string("username_prefix", "Put before each user's name.").samples("oidc:", "sso:"),
            string_set("groups_claim", "The claims that hold the user's groups.")
                .json_samples(r#"["groups"]"#, r#"["roles"]"#),
            string("groups_prefix", "Put before each group's name.").samples("oidc:", "sso:"),
            string_set(
                "required_claim",
                "`key=value` pairs that a token must hold.",
            )
            .json_samples(r#"["a=1"]"#, r#"["b=2"]"#),
        ],
    )
    .computed()
    // Scaleway's own provider only ever sends a final slash in an update.
    .after_create_if(|config| {
        config
            .text("issuer_url")
            .is_some_and(|url| url.ends_with('/'))
    })
}

fn kubeconfig() -> Row {
    objects(
        "kubeconfig",
        "Administrator access to the cluster, as a list of one.",
        [
            string("config_file", "The whole kubeconfig."),
            string("host", "The API server's address."),
            string(
                "cluster_ca_certificate",
                "Its certificate authority, in base64.",
            ),
            string("token", "A bearer token."),
        ],
    )
    .output()
    .sensitive()
    .on_demand()
    .by_hand()
}
