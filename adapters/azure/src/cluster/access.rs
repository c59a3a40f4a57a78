//! Who a cluster acts as, who may sign in to it, and what protects its secrets.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Codec, Json, Row, json};

use crate::kubeconfig;
use crate::rows::*;

pub(super) const PRINCIPAL: &str = "service_principal";
pub(super) const ENTRA: &str = "azure_active_directory_role_based_access_control";

/// Ids in the files, and the keys of a map on the wire.
const KEYS: Codec = Codec {
    encode: |ids| {
        (ids.items("")
            .iter()
            .filter_map(|id| Some((id.as_str()?, json!({})))))
        .collect()
    },
    decode: |map| {
        map.as_object()
            .into_iter()
            .flatten()
            .map(|(id, _)| id.as_str())
            .collect()
    },
};

pub(super) fn rows() -> Vec<Row> {
    let groups = [identities(), sign_in(), machine_accounts(), protection()];
    groups.into_iter().flatten().collect()
}

/// The members of an identity that a kubelet or an add-on acts as.
pub(super) fn identity_rows() -> [Row; 3] {
    [
        caseless("client_id", "Its client id.").computed(),
        caseless("object_id", "Its object id.").computed(),
        caseless("user_assigned_identity_id", "Its resource id.")
            .computed()
            .at("resourceId"),
    ]
}

fn identities() -> Vec<Row> {
    let identity = [
        choice(
            "type",
            "Who makes the identity.",
            &["SystemAssigned", "UserAssigned"],
        )
        .required()
        .affects(&["identity.principal_id", "identity.tenant_id"]),
        resource_ids("identity_ids", "The identity to use under `UserAssigned`.")
            .set_typed()
            .codec(KEYS)
            .at("userAssignedIdentities"),
        output(
            "principal_id",
            "The principal of a `SystemAssigned` identity.",
        ),
        output("tenant_id", "Its tenant."),
    ];
    let principal = [
        caseless("client_id", "The application's id.")
            .required()
            .samples(
                "11111111-1111-4111-8111-111111111111",
                "22222222-2222-4222-8222-222222222222",
            ),
        string("client_secret", "Its secret.")
            .required()
            .sensitive()
            .write_only()
            .samples("first-secret", "second-secret")
            .at("secret"),
    ];
    vec![
        block(
            "identity",
            "The managed identity that it acts as.",
            identity,
        )
        .omitted_is_unmanaged()
        .json_samples(
            r#"{"type": "UserAssigned", "identity_ids": ["/identities/first"]}"#,
            r#"{"type": "SystemAssigned"}"#,
        ),
        block(
            PRINCIPAL,
            "The application that it acts as instead.",
            principal,
        )
        .omitted_is_unmanaged()
        .rolls_nodes()
        .sample_context(r#"{"identity": null, "service_principal": {}}"#)
        .at("servicePrincipalProfile"),
        block(
            "kubelet_identity",
            "The identity that its nodes act as.",
            identity_rows(),
        )
        .computed()
        .replaces()
        .at("identityProfile.kubeletidentity"),
        once(
            boolean(
                "oidc_issuer_enabled",
                "Publish its token issuer. Turning this off replaces it.",
            ),
            true,
        )
        .computed()
        .affects(&["oidc_issuer_url"])
        .at("oidcIssuerProfile.enabled"),
        output("oidc_issuer_url", "The issuer's URL.").at("oidcIssuerProfile.issuerURL"),
        boolean(
            "workload_identity_enabled",
            "Let pods act as Entra ID identities.",
        )
        .sample_context(r#"{"oidc_issuer_enabled": true}"#)
        .at("securityProfile.workloadIdentity.enabled"),
    ]
}

fn sign_in() -> Vec<Row> {
    const WITH_ENTRA: &str =
        r#"{"azure_active_directory_role_based_access_control": {"azure_rbac_enabled": true}}"#;
    let entra = [
        caseless("tenant_id", "The tenant; by default the subscription's.")
            .computed()
            .samples(
                "11111111-1111-4111-8111-111111111111",
                "22222222-2222-4222-8222-222222222222",
            )
            .at("tenantID"),
        resource_ids("admin_group_object_ids", "The groups that administer it.")
            .json_samples(
                r#"["33333333-3333-4333-8333-333333333333"]"#,
                r#"["44444444-4444-4444-8444-444444444444"]"#,
            )
            .cleared_as("[]")
            .at("adminGroupObjectIDs"),
        boolean("azure_rbac_enabled", "Authorize with Azure's roles.")
            .default(false)
            .at("enableAzureRBAC"),
    ];
    vec![
        usually_on(
            "role_based_access_control_enabled",
            "Use Kubernetes' roles.",
        )
        .replaces()
        .at("enableRBAC"),
        block(
            ENTRA,
            "Sign users in with Entra ID. AKS cannot turn this off.",
            entra,
        )
        .switched_by("managed")
        .one_way()
        .affects(&kubeconfig::OUTPUTS)
        .at("aadProfile"),
        boolean(
            "local_account_disabled",
            "Allow no sign-in but by Entra ID.",
        )
        .affects(&kubeconfig::OUTPUTS)
        .sample_context(WITH_ENTRA)
        .at("disableLocalAccounts"),
    ]
}

fn machine_accounts() -> Vec<Row> {
    let key = string("key_data", "The public key.")
        .required()
        .spelled(|key| key.trim().to_owned());
    let linux = [
        string("admin_username", "The account's name.").required(),
        blocks("ssh_key", "Its key.", [key])
            .required()
            .max_items(1)
            .at("ssh.publicKeys"),
    ];
    let gmsa = [
        string("dns_server", "The domain's DNS server, or `\"\"`.")
            .required()
            .samples("10.1.0.4", "10.1.0.5"),
        string("root_domain", "The domain, or `\"\"`.")
            .required()
            .samples("one.example", "two.example")
            .at("rootDomainName"),
    ];
    let windows = [
        string("admin_username", "The account's name.")
            .required()
            .replaces(),
        string("admin_password", "Its password.")
            .required()
            .sensitive()
            .write_only()
            .rolls_nodes()
            .samples("First-Passw0rd-1234", "Second-Passw0rd-1234"),
        choice(
            "license",
            "The licence that you bring.",
            &["Windows_Server", "None"],
        )
        .absent("None")
        .at("licenseType"),
        block(
            "gmsa",
            "Group managed service accounts. AKS cannot turn them off.",
            gmsa,
        )
        .switched_by("enabled")
        .one_way()
        .at("gmsaProfile"),
    ];
    vec![
        block(
            "linux_profile",
            "The administrator of its Linux nodes.",
            linux,
        )
        .replaces(),
        block(
            "windows_profile",
            "The administrator of its Windows nodes.",
            windows,
        )
        .computed()
        .sample_context(r#"{"windows_profile.admin_username": "operator"}"#),
    ]
}

fn protection() -> Vec<Row> {
    let kms = [
        string("key_vault_key_id", "The key's URL, with its version.")
            .required()
            .samples(
                "https://one.vault.example/keys/etcd/1",
                "https://one.vault.example/keys/etcd/2",
            )
            .at("keyId"),
        usually_first(
            "key_vault_network_access",
            "How the vault is reached. trueup cannot make this `Private`.",
            &["Public", "Private"],
        )
        .with(|field| field.samples = vec!["Public".into()]),
    ];
    let workspace = caseless(
        "log_analytics_workspace_id",
        "The workspace for its findings.",
    )
    .required()
    .samples("/workspaces/first", "/workspaces/second")
    .at("logAnalyticsWorkspaceResourceId");
    vec![
        block(
            "key_management_service",
            "Encrypt its secrets with a key of your own.",
            kms,
        )
        .switched_by("enabled")
        .cleared_as(r#"{"enabled": false}"#)
        .at("securityProfile.azureKeyVaultKms"),
        block(
            "microsoft_defender",
            "Microsoft Defender for Containers.",
            [workspace],
        )
        .switched_by("securityMonitoring.enabled")
        .cleared_as(r#"{"securityMonitoring": {"enabled": false}}"#)
        .at("securityProfile.defender"),
        boolean(
            "image_cleaner_enabled",
            "Remove unused images with known flaws.",
        )
        .at("securityProfile.imageCleaner.enabled"),
        integer("image_cleaner_interval_hours", "How often.")
            .omitted_is_unmanaged()
            .unset_if(0)
            .unused_unless("image_cleaner_enabled")
            .samples(48, 96)
            .sample_context(r#"{"image_cleaner_enabled": true}"#)
            .at("securityProfile.imageCleaner.intervalHours"),
        string_set(
            "custom_ca_trust_certificates_base64",
            "Further authorities for its nodes to trust.",
        )
        .clears()
        .json_samples(r#"["Zmlyc3Q="]"#, r#"["c2Vjb25k"]"#)
        .at("securityProfile.customCATrustCertificates"),
    ]
}
