//! Security, cost and fleet features, each with an update of its own.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Json, Row, Via};

use super::calls::{Desired, cluster_update};
use crate::rows::*;

/// GKE adds the APIs in the request, and refuses one that is on already.
static ADD_BETA_APIS: Via = cluster_update("beta apis")
    .unrepeatable()
    .finish(|update, call| {
        const APIS: &str = "enable_k8s_beta_apis.enabled_apis";
        let mut added = update.planned.items(APIS).to_vec();
        added.retain(|api| !update.live.value.items(APIS).contains(api));
        let body = call.request.body.get_or_insert_default();
        body.put("update.desiredK8sBetaApis.enabledApis", added);
        Ok(())
    });

pub(super) fn rows() -> Vec<Row> {
    let groups = [workloads(), security(), reporting(), autopilot()];
    groups.into_iter().flatten().collect()
}

fn workloads() -> Vec<Row> {
    let profile = stated_choice(
        "hpa_profile",
        "`PERFORMANCE` reacts faster.",
        "HPA_PROFILE_UNSPECIFIED",
        &["PERFORMANCE", "NONE"],
    );
    let apis = string_set("enabled_apis", "The APIs. None can be removed again.")
        .required()
        .set_typed()
        .one_way()
        // One sample only, since there is no way back from a second.
        .with(|field| field.samples = vec![["resource.k8s.io/v1beta1/deviceclasses"].into()]);
    let tiers = [
        choice(
            "desired_tier",
            "The tier to have.",
            "CLUSTER_TIER_UNSPECIFIED",
            &["ENTERPRISE", "STANDARD"],
        )
        .computed()
        .affects(&["enterprise_config.cluster_tier"]),
        output("cluster_tier", "The tier that it has."),
    ];
    let fleet = [
        text("project", "The fleet's host project.").samples("fleet-a", "fleet-b"),
        choice(
            "membership_type",
            "The kind of membership.",
            "MEMBERSHIP_TYPE_UNSPECIFIED",
            &["LIGHTWEIGHT"],
        )
        .sample_context(r#"{"fleet.project": "fleet-a"}"#),
        output("membership", "The membership's full name."),
        output("membership_id", "Its last part.").by_hand(),
        output("membership_location", "Its location.").by_hand(),
        boolean(
            "pre_registered",
            "Whether it was registered through the fleet API.",
        )
        .output(),
    ];
    vec![
        feature("vertical_pod_autoscaling", "The vertical pod autoscaler.")
            .computed()
            .desired("desiredVerticalPodAutoscaling"),
        block(
            "pod_autoscaling",
            "The horizontal pod autoscaler.",
            [profile],
        )
        .computed()
        .desired("desiredPodAutoscaling"),
        block("enable_k8s_beta_apis", "Beta Kubernetes APIs.", [apis])
            .updated_at("desiredK8sBetaApis")
            .via(&ADD_BETA_APIS),
        block("enterprise_config", "GKE Enterprise.", tiers)
            .computed()
            .desired("desiredEnterpriseConfig"),
        block("fleet", "Its fleet.", fleet)
            .computed_if(&["fleet.pre_registered"])
            .clears()
            .affects(&[
                "fleet.membership",
                "fleet.membership_id",
                "fleet.membership_location",
            ])
            .desired("desiredFleet"),
    ]
}

fn security() -> Vec<Row> {
    let authorization = [
        boolean("enabled", "The older way to turn it on.").conflicts(&["evaluation_mode"]),
        choice(
            "evaluation_mode",
            "Whether the project's policy is enforced.",
            "EVALUATION_MODE_UNSPECIFIED",
            &["PROJECT_SINGLETON_POLICY_ENFORCE", "DISABLED"],
        )
        .computed()
        .absent("DISABLED"),
    ];
    let encryption = [
        string(
            "state",
            "What is encrypted with the key. `ENCRYPTED` is secrets, or more.",
        )
        .required()
        .one_of(&["ENCRYPTED", "DECRYPTED", "ALL_OBJECTS_ENCRYPTION_ENABLED"])
        .absent("DECRYPTED")
        // Newer control planes encrypt all objects when they are asked for secrets.
        .satisfied_by("ENCRYPTED", &["ALL_OBJECTS_ENCRYPTION_ENABLED"])
        .sample_context(
            r#"{"database_encryption.key_name":
                "projects/p/locations/us/keyRings/r/cryptoKeys/a"}"#,
        ),
        text("key_name", "The Cloud KMS key.")
            .clears()
            .samples(
                "projects/p/locations/us/keyRings/r/cryptoKeys/a",
                "projects/p/locations/us/keyRings/r/cryptoKeys/b",
            )
            .sample_context(r#"{"database_encryption.state": "ENCRYPTED"}"#),
    ];
    let posture = [
        choice(
            "mode",
            "Auditing of workloads' configuration.",
            "MODE_UNSPECIFIED",
            &["DISABLED", "BASIC", "ENTERPRISE"],
        ),
        choice(
            "vulnerability_mode",
            "Scanning for vulnerabilities.",
            "VULNERABILITY_MODE_UNSPECIFIED",
            &[
                "VULNERABILITY_BASIC",
                "VULNERABILITY_DISABLED",
                "VULNERABILITY_ENTERPRISE",
            ],
        ),
    ];
    let secrets = || {
        let interval = duration("rotation_interval", "How often.")
            .computed()
            .samples("120s", "300s");
        [
            enabled(),
            // Computed, but GKE may keep it while the feature is off, which is no difference.
            block("rotation_config", "Refreshing them.", [enabled(), interval])
                .omitted_is_unmanaged(),
        ]
    };
    let certificates = boolean("enable_certificates", "Issue them.").required();
    vec![
        block(
            "binary_authorization",
            "Binary Authorization.",
            authorization,
        )
        .clears()
        .desired("desiredBinaryAuthorization"),
        block(
            "database_encryption",
            "Encryption of secrets in etcd.",
            encryption.map(Row::always),
        )
        .computed()
        .updated_at("desiredDatabaseEncryption")
        .via(&super::calls::UPDATE),
        block(
            "security_posture_config",
            "The security posture dashboard.",
            posture.map(Row::computed),
        )
        .computed()
        .desired("desiredSecurityPostureConfig"),
        block(
            "secret_manager_config",
            "Secret Manager secrets as volumes.",
            secrets(),
        )
        .clears()
        .desired("desiredSecretManagerConfig"),
        block(
            "secret_sync_config",
            "Secret Manager secrets as Kubernetes secrets.",
            secrets(),
        )
        .clears()
        .desired("desiredSecretSyncConfig"),
        block(
            "mesh_certificates",
            "Workload certificates for a service mesh.",
            [certificates],
        )
        .computed()
        .desired("desiredMeshCertificates"),
        user_managed_keys_config(),
    ]
}

/// The beta API's older name for the security posture, which `normalize` copies it into.
pub(super) fn protect_config() -> Row {
    let modes = &["DISABLED", "BASIC"];
    let audit = choice(
        "audit_mode",
        "Stands in for `security_posture_config.mode`.",
        "MODE_UNSPECIFIED",
        modes,
    );
    let rows = [
        block("workload_config", "Auditing.", [audit]),
        choice(
            "workload_vulnerability_mode",
            "Stands in for `security_posture_config.vulnerability_mode`.",
            "WORKLOAD_VULNERABILITY_MODE_UNSPECIFIED",
            modes,
        ),
    ];
    block(
        "protect_config",
        "An older spelling of `security_posture_config`, which wins.",
        rows,
    )
    .local()
}

fn user_managed_keys_config() -> Row {
    let rows = [
        text("cluster_ca", "The CA pool for the cluster's authority."),
        text("aggregation_ca", "The CA pool for the aggregation layer."),
        text("etcd_api_ca", "The CA pool for etcd's API."),
        text("etcd_peer_ca", "The CA pool for etcd's peers."),
        text(
            "control_plane_disk_encryption_key",
            "The key for the control plane's disks.",
        ),
        string_set(
            "control_plane_disk_encryption_key_versions",
            "Its versions in use.",
        )
        .set_typed()
        .output(),
        text(
            "gkeops_etcd_backup_encryption_key",
            "The key for etcd's backups.",
        ),
        string_set(
            "service_account_signing_keys",
            "The keys that sign service account tokens.",
        )
        .set_typed(),
        string_set(
            "service_account_verification_keys",
            "The keys that verify them.",
        )
        .set_typed(),
    ];
    block(
        "user_managed_keys_config",
        "Authorities and keys of your own.",
        rows,
    )
    .replaces()
}

fn reporting() -> Vec<Row> {
    let events = string_set("event_type", "The events to send.")
        .required()
        .json_samples(
            r#"["UPGRADE_EVENT"]"#,
            r#"["SECURITY_BULLETIN_EVENT", "UPGRADE_AVAILABLE_EVENT"]"#,
        );
    let pubsub = [
        enabled(),
        text("topic", "The topic's path.")
            .clears()
            .samples("projects/p/topics/a", "projects/p/topics/b"),
        block("filter", "Which events; by default all.", [events]).clears(),
    ];
    let dataset = string("dataset_id", "The dataset.")
        .required()
        .samples("usage_a", "usage_b");
    let usage = [
        block("bigquery_destination", "Where it goes.", [dataset]).required(),
        boolean("enable_network_egress_metering", "Meter egress too."),
        boolean(
            "enable_resource_consumption_metering",
            "Meter what is used, not only what is requested.",
        )
        .default(true)
        .at("consumptionMeteringConfig.enabled"),
    ];
    vec![
        feature("cost_management_config", "Cost allocation.")
            .computed()
            .desired("desiredCostManagementConfig"),
        block(
            "notification_config",
            "Notifications.",
            [block("pubsub", "Through Pub/Sub.", pubsub).required()],
        )
        .computed()
        .desired("desiredNotificationConfig"),
        block(
            "resource_usage_export_config",
            "Export of usage to BigQuery.",
            usage,
        )
        .switch(|config| config["bigqueryDestination"]["datasetId"].is_string())
        .clears()
        .desired("desiredResourceUsageExportConfig"),
    ]
}

fn autopilot() -> Vec<Row> {
    let policies = [
        boolean("no_standard_node_pools", "Allow no Standard pools."),
        boolean(
            "no_system_impersonation",
            "Allow no impersonation of system users.",
        ),
        boolean(
            "no_system_mutation",
            "Allow no changes to system resources.",
        ),
        boolean("no_unsafe_webhooks", "Allow no unsafe webhooks."),
    ];
    vec![
        boolean(
            "allow_net_admin",
            "Let Autopilot workloads have `NET_ADMIN`.",
        )
        .clears()
        .at("autopilot.workloadPolicyConfig.allowNetAdmin")
        .desired("desiredAutopilotWorkloadPolicyConfig.allowNetAdmin"),
        string_set(
            "autopilot_privileged_admission",
            "Allowlists of privileged Autopilot workloads.",
        )
        .computed()
        .json_samples(r#"["gke://*"]"#, r#"["gke://*", "gs://bucket/path"]"#)
        .at("autopilot.privilegedAdmissionConfig.allowlistPaths")
        .desired("desiredPrivilegedAdmissionConfig.allowlistPaths"),
        block(
            "autopilot_cluster_policy_config",
            "Autopilot's restrictions.",
            policies,
        )
        .computed()
        .at("autopilot.clusterPolicyConfig")
        .desired("desiredAutopilotClusterPolicyConfig"),
    ]
}
