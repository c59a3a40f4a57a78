//! What AKS can run in a cluster for you.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Codec, Json, Row, json};

use super::access::identity_rows;
use super::scaling::QUOTED;
use crate::rows::*;

/// The add-ons and their settings as the rows spell them. AKS keeps whichever case it was sent.
pub(super) const KEYS: [&str; 19] = [
    "aciConnectorLinux",
    "ACCSGXDevicePlugin",
    "azureKeyvaultSecretsProvider",
    "azurepolicy",
    "httpApplicationRouting",
    "ingressApplicationGateway",
    "omsagent",
    "openServiceMesh",
    "ACCSGXQuoteHelperEnabled",
    "applicationGatewayId",
    "applicationGatewayName",
    "effectiveApplicationGatewayId",
    "enableSecretRotation",
    "HTTPApplicationRoutingZoneName",
    "logAnalyticsWorkspaceResourceID",
    "rotationPollInterval",
    "subnetCIDR",
    "SubnetName",
    "useAADAuth",
];

const OFF: &str = r#"{"enabled": false}"#;

type Text = &'static str;

pub(super) fn rows() -> Vec<Row> {
    [profiles(), others(), vec![service_mesh()]]
        .into_iter()
        .flatten()
        .collect()
}

fn addon(name: Text, doc: Text, rows: impl Into<Vec<Row>>) -> Row {
    block(name, doc, rows)
        .switched_by("enabled")
        .cleared_as(OFF)
}

/// One object on the wire, and a list of one to expressions.
fn identity(name: Text) -> Row {
    const LISTED: Codec = Codec {
        encode: |list| list[0].clone(),
        decode: |object| json!([object]),
    };
    objects(name, "The identity that it acts as.", identity_rows())
        .output()
        .codec(LISTED)
        .at("identity")
}

/// Those in `addonProfiles`, whose settings are all strings.
fn profiles() -> Vec<Row> {
    let monitor = [
        caseless("log_analytics_workspace_id", "The workspace for its logs.")
            .required()
            .samples("/workspaces/first", "/workspaces/second")
            .at("config.logAnalyticsWorkspaceResourceID"),
        boolean(
            "msi_auth_for_monitoring_enabled",
            "Sign in with a managed identity.",
        )
        .default(false)
        .codec(QUOTED)
        .at("config.useAADAuth"),
        identity("oms_agent_identity"),
    ];
    let secrets = [
        boolean("secret_rotation_enabled", "Poll for changed secrets.")
            .default(false)
            .codec(QUOTED)
            .at("config.enableSecretRotation"),
        text("secret_rotation_interval", "How often.")
            .default("2m")
            .absent("2m")
            .samples("7m", "12m")
            .at("config.rotationPollInterval"),
        identity("secret_identity"),
    ];
    let gateway = [
        caseless("gateway_id", "An existing gateway.")
            .samples("/gateways/first", "/gateways/second")
            .at("config.applicationGatewayId"),
        text("gateway_name", "The name of a gateway to make.")
            .samples("first", "second")
            .at("config.applicationGatewayName"),
        text("subnet_cidr", "The range of a subnet to make for it.")
            .samples("10.225.0.0/16", "10.226.0.0/16")
            .at("config.subnetCIDR"),
        caseless("subnet_id", "An existing subnet for it.")
            .samples("/subnets/first", "/subnets/second")
            .at("config.subnetId"),
        output("effective_gateway_id", "The gateway in use.")
            .at("config.effectiveApplicationGatewayId"),
        identity("ingress_application_gateway_identity"),
    ];
    let connector = [
        string("subnet_name", "The subnet of virtual nodes.")
            .required()
            .samples("first", "second")
            .at("config.SubnetName"),
        identity("connector_identity"),
    ];
    let quotes = boolean("sgx_quote_helper_enabled", "Run the quote helper.")
        .required()
        .codec(QUOTED)
        .at("config.ACCSGXQuoteHelperEnabled");
    vec![
        addon("oms_agent", "Container insights.", monitor)
            .affects(&["oms_agent.oms_agent_identity"])
            .at("addonProfiles.omsagent"),
        addon(
            "key_vault_secrets_provider",
            "Mount secrets from Key Vault.",
            secrets,
        )
        .affects(&["key_vault_secrets_provider.secret_identity"])
        .at("addonProfiles.azureKeyvaultSecretsProvider"),
        addon(
            "ingress_application_gateway",
            "Ingress by Application Gateway.",
            gateway,
        )
        .affects(&[
            "ingress_application_gateway.ingress_application_gateway_identity",
            "ingress_application_gateway.effective_gateway_id",
        ])
        .at("addonProfiles.ingressApplicationGateway"),
        addon("aci_connector_linux", "Virtual nodes.", connector)
            .affects(&["aci_connector_linux.connector_identity"])
            .at("addonProfiles.aciConnectorLinux"),
        addon("confidential_computing", "Intel SGX.", [quotes])
            .at("addonProfiles.ACCSGXDevicePlugin"),
        boolean("azure_policy_enabled", "Enforce Azure Policy.")
            .at("addonProfiles.azurepolicy.enabled"),
        boolean("open_service_mesh_enabled", "Run Open Service Mesh.")
            .at("addonProfiles.openServiceMesh.enabled"),
        boolean(
            "http_application_routing_enabled",
            "Run the retired HTTP routing add-on.",
        )
        .affects(&["http_application_routing_zone_name"])
        .at("addonProfiles.httpApplicationRouting.enabled"),
        output("http_application_routing_zone_name", "Its DNS zone.")
            .at("addonProfiles.httpApplicationRouting.config.HTTPApplicationRoutingZoneName"),
    ]
}

fn others() -> Vec<Row> {
    let metrics = [
        text(
            "annotations_allowed",
            "The annotations that become labels of metrics.",
        )
        .samples("pods=[team]", "pods=[owner]")
        .at("kubeStateMetrics.metricAnnotationsAllowList"),
        text("labels_allowed", "The labels that do.")
            .samples("pods=[role]", "pods=[stage]")
            .at("kubeStateMetrics.metricLabelsAllowlist"),
    ];
    let controllers = ["AnnotationControlled", "Internal", "External", "None"];
    let routing = [
        resource_ids("dns_zone_ids", "The DNS zones that it writes to.")
            .required()
            .json_samples(r#"["/zones/first"]"#, r#"["/zones/second"]"#)
            .at("dnsZoneResourceIds"),
        usually_first(
            "default_nginx_controller",
            "The controller that it starts with.",
            &controllers,
        )
        .at("nginx.defaultIngressControllerType"),
        identity("web_app_routing_identity"),
    ];
    let storage = [
        boolean("blob_driver_enabled", "The Blob driver.").at("blobCSIDriver.enabled"),
        usually_on("disk_driver_enabled", "The Disk driver.").at("diskCSIDriver.enabled"),
        usually_on("file_driver_enabled", "The Files driver.").at("fileCSIDriver.enabled"),
        usually_on("snapshot_controller_enabled", "The snapshot controller.")
            .at("snapshotController.enabled"),
    ];
    let bootstrap = [
        usually_first(
            "artifact_source",
            "Where nodes get their images.",
            &["Direct", "Cache"],
        ),
        caseless("container_registry_id", "The registry that caches them.")
            .samples("/registries/first", "/registries/second"),
    ];
    vec![
        addon("monitor_metrics", "Managed Prometheus.", metrics).at("azureMonitorProfile.metrics"),
        addon("web_app_routing", "Managed NGINX ingress.", routing)
            .affects(&["web_app_routing.web_app_routing_identity"])
            .at("ingressProfile.webAppRouting"),
        block("storage_profile", "Storage drivers.", storage).omitted_is_unmanaged(),
        block("bootstrap_profile", "How nodes start.", bootstrap)
            .computed()
            .rolls_nodes(),
        boolean(
            "ai_toolchain_operator_enabled",
            "Run the AI toolchain operator.",
        )
        .at("aiToolchainOperatorProfile.enabled"),
    ]
}

fn service_mesh() -> Row {
    let object = |name, doc| string(name, doc).required().samples("first", "second");
    let authority = [
        caseless("key_vault_id", "The vault.")
            .required()
            .samples("/vaults/first", "/vaults/second"),
        object("root_cert_object_name", "The root certificate in it."),
        object("cert_chain_object_name", "The chain."),
        object("cert_object_name", "The intermediate certificate."),
        object("key_object_name", "Its key."),
    ];
    let rows = [
        choice("mode", "The mesh.", &["Istio"]).required(),
        string_set("revisions", "Its revisions: one, or two during an upgrade.")
            .required()
            .json_samples(r#"["asm-1-26"]"#, r#"["asm-1-27"]"#)
            .at("istio.revisions"),
        boolean(
            "internal_ingress_gateway_enabled",
            "Run an internal gateway.",
        )
        .at("istio.gateways.Internal"),
        boolean("external_ingress_gateway_enabled", "Run an external one.")
            .at("istio.gateways.External"),
        block(
            "certificate_authority",
            "An authority of your own.",
            authority,
        )
        .at("istio.certificateAuthority.plugin"),
    ];
    block("service_mesh_profile", "The Istio add-on.", rows)
        .switch(|mesh| mesh.text("mode") == Some("Istio"))
        .cleared_as(r#"{"mode": "Disabled"}"#)
}
