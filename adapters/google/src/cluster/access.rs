//! Who can reach the control plane, and as whom.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Codec, Json, Method, Row, Value, Via, json};

use super::calls::{Desired, cluster_update};
use crate::rows::*;

pub(super) const IP_ENDPOINTS: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";
pub(super) const HAS_IP_ENDPOINTS: &str =
    "control_plane_endpoints_config.ip_endpoints_config.enabled";

/// Three of Terraform's blocks share this one object.
static SET_ENDPOINTS: Via = cluster_update("endpoints")
    .carrying(&[(
        "controlPlaneEndpointsConfig",
        "desiredControlPlaneEndpointsConfig",
    )])
    .finish(|_, call| {
        let body = call.request.body.get_or_insert_default();
        finish_endpoints(&mut body["update"]["desiredControlPlaneEndpointsConfig"]);
        Ok(())
    });

/// Takes out of a request's endpoints what is GKE's to say, and what it would refuse.
pub(super) fn finish_endpoints(endpoints: &mut Value) {
    endpoints.pull("dnsEndpointConfig.endpoint");
    let Some(ip) = endpoints.get_mut("ipEndpointsConfig") else {
        return;
    };
    if ip["enabled"] == false {
        *ip = json!({ "enabled": false });
    }
    ip.pull("privateEndpoint");
    ip.pull("publicEndpoint");
    // GKE turns this on by itself, but does not take it without a public endpoint.
    const GOOGLE_ADDRESSES: &str = "authorizedNetworksConfig.gcpPublicCidrsAccessEnabled";
    if ip["enablePublicEndpoint"] == false && ip.flag(GOOGLE_ADDRESSES) {
        ip.put(GOOGLE_ADDRESSES, false);
    }
}

/// Older replies have the endpoints only in the older fields.
pub(super) fn move_older_endpoints(raw: &mut Value) {
    let private = raw["privateClusterConfig"].clone();
    if raw.at("networkConfig.defaultEnablePrivateNodes").is_null()
        && private.flag("enablePrivateNodes")
    {
        raw.put("networkConfig.defaultEnablePrivateNodes", true);
    }
    if raw.at(IP_ENDPOINTS).is_null() {
        let endpoints = json!({
            "enabled": true,
            "enablePublicEndpoint": !private.flag("enablePrivateEndpoint"),
            "globalAccess": private.at("masterGlobalAccessConfig.enabled"),
            "authorizedNetworksConfig": raw["masterAuthorizedNetworksConfig"],
            "privateEndpointSubnetwork": private["privateEndpointSubnetwork"],
            "privateEndpoint": private["privateEndpoint"],
            "publicEndpoint": private["publicEndpoint"],
        });
        let mut endpoints = endpoints.as_object().cloned().unwrap_or_default();
        endpoints.retain(|_, value| !value.is_null());
        raw.put(IP_ENDPOINTS, endpoints);
    }
}

static SET_LEGACY_ABAC: Via = Via::new("legacy abac", Method::Post, ":setLegacyAbac");

pub(super) fn rows() -> Vec<Row> {
    let mut rows = vec![
        output("endpoint", "The control plane's address."),
        control_plane_endpoints_config(),
        master_authorized_networks_config(),
        private_cluster_config(),
        master_auth(),
    ];
    rows.extend(identity());
    rows
}

fn control_plane_endpoints_config() -> Row {
    let dns = [
        boolean("allow_external_traffic", "Let users reach it."),
        boolean(
            "enable_k8s_tokens_via_dns",
            "Accept Kubernetes tokens there.",
        ),
        boolean(
            "enable_k8s_certs_via_dns",
            "Accept client certificates there.",
        ),
        text(
            "endpoint",
            "Its host name, which GKE chooses. Writing it does nothing.",
        )
        .computed()
        .create_only(),
    ];
    let ip = [boolean("enabled", "Whether it has addresses at all.")
        .default(true)
        .affects(&[
            "endpoint",
            "private_cluster_config.private_endpoint",
            "private_cluster_config.public_endpoint",
        ])];
    let rows = [
        block("dns_endpoint_config", "Access by host name.", dns).computed(),
        block("ip_endpoints_config", "Access by address.", ip).computed(),
    ];
    block(
        "control_plane_endpoints_config",
        "The control plane's endpoints.",
        rows,
    )
    .computed()
    .updated_at("desiredControlPlaneEndpointsConfig")
    .via(&SET_ENDPOINTS)
}

fn master_authorized_networks_config() -> Row {
    let network = [
        string("cidr_block", "Its addresses.").required(),
        text("display_name", "A name for it."),
    ];
    let rows = [
        blocks("cidr_blocks", "The networks that are let in.", network)
            .keyed(&["cidr_block"])
            .set_typed()
            .json_samples(
                r#"[{"cidr_block": "192.0.2.0/24", "display_name": "office"},
                {"cidr_block": "198.51.100.0/24"}]"#,
                r#"[{"cidr_block": "203.0.113.0/24"}]"#,
            ),
        boolean(
            "gcp_public_cidrs_access_enabled",
            "Let in Google Cloud's public addresses too.",
        )
        .computed()
        .releases(),
        boolean(
            "private_endpoint_enforcement_enabled",
            "Apply the list to the private endpoint too.",
        )
        .computed()
        .releases(),
    ];
    block(
        "master_authorized_networks_config",
        "Limits who can reach the control plane. An empty block lets nobody in.",
        rows,
    )
    .omitted_is_unmanaged()
    .switched_by("enabled")
    .unused_unless(HAS_IP_ENDPOINTS)
    .clears()
    .cleared_as(r#"{"enabled": false}"#)
    .opens_access("without it, the control plane can be reached from any address")
    .at("controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig")
    .updated_at("desiredControlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig")
    .via(&SET_ENDPOINTS)
}

fn private_cluster_config() -> Row {
    let global = enabled()
        .at("/controlPlaneEndpointsConfig.ipEndpointsConfig.globalAccess")
        .updated_at("/desiredControlPlaneEndpointsConfig.ipEndpointsConfig.globalAccess");
    let rows = [
        boolean(
            "enable_private_nodes",
            "Give new pools' nodes no public addresses.",
        )
        .at("/networkConfig.defaultEnablePrivateNodes")
        .desired("/desiredDefaultEnablePrivateNodes"),
        boolean("enable_private_endpoint", "Turn the public endpoint off.")
            .codec(Codec::INVERTED)
            .unused_unless(HAS_IP_ENDPOINTS)
            .affects(&["endpoint", "private_cluster_config.public_endpoint"])
            .at("/controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint")
            .updated_at(
                "/desiredControlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint",
            )
            .via(&SET_ENDPOINTS),
        block(
            "master_global_access_config",
            "Access to the private endpoint from other regions.",
            [global],
        )
        .computed()
        .unused_unless(HAS_IP_ENDPOINTS)
        .at("")
        .via(&SET_ENDPOINTS),
        text("master_ipv4_cidr_block", "A /28 for the control plane.")
            .computed()
            .replaces(),
        reference(
            "private_endpoint_subnetwork",
            "The subnetwork of the private endpoint.",
        )
        .computed_if(&["private_cluster_config.master_ipv4_cidr_block"])
        .replaces()
        .at("/controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork"),
        output("peering_name", "The peering with Google's network."),
        output("private_endpoint", "The control plane's internal address.")
            .at("/controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpoint"),
        output("public_endpoint", "Its external address.")
            .at("/controlPlaneEndpointsConfig.ipEndpointsConfig.publicEndpoint"),
    ];
    block(
        "private_cluster_config",
        "Private nodes and endpoints.",
        rows,
    )
    .computed()
}

fn master_auth() -> Row {
    // Never returned, but the certificate is.
    let issue = boolean("issue_client_certificate", "Issue one.")
        .required()
        .read_at("/masterAuth.clientCertificate")
        .codec(Codec {
            encode: Clone::clone,
            decode: |certificate| certificate.text("").is_some().into(),
        });
    let rows = [
        block(
            "client_certificate_config",
            "A client certificate for the administrator.",
            [issue],
        )
        .omitted_is_unmanaged()
        .replaces(),
        output(
            "cluster_ca_certificate",
            "The cluster's authority, in base64.",
        ),
        output("client_certificate", "The client certificate, in base64."),
        output("client_key", "Its private key, in base64.").sensitive(),
    ];
    block("master_auth", "Certificates for the control plane.", rows).computed()
}

fn identity() -> [Row; 6] {
    let pool = string(
        "workload_pool",
        "`PROJECT.svc.id.goog`, or `\"\"` to turn it off.",
    )
    .samples("sim-project.svc.id.goog", "");
    let group = string(
        "security_group",
        "`gke-security-groups@DOMAIN`, or `\"\"` to turn it off.",
    )
    .required()
    .samples(
        "gke-security-groups@a.example",
        "gke-security-groups@b.example",
    )
    .at("")
    .codec(Codec {
        encode: |group| json!({ "enabled": group != "", "securityGroup": group }),
        decode: |config| config["securityGroup"].clone(),
    });
    let anonymous = stated_choice(
        "mode",
        "`LIMITED` allows only health checks.",
        "MODE_UNSPECIFIED",
        &["LIMITED", "ENABLED"],
    );
    let bindings = [
        boolean(
            "enable_insecure_binding_system_authenticated",
            "Allow bindings to `system:authenticated`.",
        ),
        boolean(
            "enable_insecure_binding_system_unauthenticated",
            "Allow bindings to anonymous users.",
        ),
    ];
    [
        block("workload_identity_config", "Workload Identity.", [pool])
            .computed()
            .desired("desiredWorkloadIdentityConfig"),
        block(
            "authenticator_groups_config",
            "Google Groups for RBAC.",
            [group],
        )
        .computed()
        .desired("desiredAuthenticatorGroupsConfig"),
        block(
            "anonymous_authentication_config",
            "Anonymous requests.",
            [anonymous],
        )
        .computed()
        .desired("desiredAnonymousAuthenticationConfig"),
        block("rbac_binding_config", "Insecure role bindings.", bindings)
            .computed()
            .desired("desiredRbacBindingConfig"),
        feature("identity_service_config", "External identity providers.")
            .computed()
            .desired("desiredIdentityServiceConfig"),
        boolean(
            "enable_legacy_abac",
            "Use attribute-based access control too.",
        )
        .clears()
        .at("legacyAbac.enabled")
        .updated_at("enabled")
        .via(&SET_LEGACY_ABAC),
    ]
}
