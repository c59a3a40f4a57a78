//! The `provider "aws"` block. Its credentials are the SDK's and the host's.

use trueup_adapter_sdk::Row;
use trueup_adapter_sdk::manifest::{AccountSource, Limits, Manifest, TokenPlace};
use trueup_adapter_sdk::row::{
    block, blocks, boolean, integer, string, string_list, string_map, string_set,
};
use trueup_adapter_sdk::schemes::aws;

use crate::api::{EKS, ERROR_TYPE, REQUEST_ID, TOKEN};
use crate::data::CALLER_IDENTITY;
use crate::query::{AUTO_SCALING, EC2};

const UNUSED: &str = "Accepted, and has no effect.";

/// The services that `endpoints` may name although no request goes to them.
const OTHER_APIS: &str = include_str!("other_apis.txt");

pub(crate) fn manifest() -> Manifest {
    let mut manifest = Manifest {
        name: "aws".into(),
        version: env!("CARGO_PKG_VERSION").into(),
        idempotency_token: Some(TokenPlace::Body(TOKEN.into())),
        account: Some(AccountSource {
            data_source: CALLER_IDENTITY.name.into(),
            field: "account_id".into(),
        }),
        limits: Limits {
            calls_per_lock: 30,
            least_poll_millis: 1000,
            ..Limits::default()
        },
        ..aws::manifest()
    };
    aws::add_service(&mut manifest, EKS).response_headers =
        vec![ERROR_TYPE.into(), REQUEST_ID.into()];
    let reads = ["DescribeLaunchTemplateVersions", "DescribeInstanceTypes"];
    aws::add_query_service(&mut manifest, EC2.name, &reads);
    let reads = ["DescribeAutoScalingGroups"];
    aws::add_query_service(&mut manifest, AUTO_SCALING.name, &reads);
    // AWS's tools name this variable after the service's title, which has a space.
    let variables = manifest.settings.iter_mut().flat_map(|it| &mut it.env);
    for variable in variables.filter(|it| *it == "AWS_ENDPOINT_URL_AUTOSCALING") {
        *variable = "AWS_ENDPOINT_URL_AUTO_SCALING".into();
    }
    let settings = settings().into_iter().map(|row| row.into_setting(&[]));
    manifest.settings.extend(settings);
    manifest
}

fn settings() -> Vec<Row> {
    let used = [EKS, aws::STS, EC2.name, AUTO_SCALING.name];
    let endpoints = (used
        .map(|name| string(name, "Another URL for this API."))
        .into_iter())
    .chain(
        OTHER_APIS
            .split_whitespace()
            .map(|name| string(name, UNUSED)),
    );
    let mut rows = vec![
        block(
            "default_tags",
            "Tags for every resource.",
            [string_map("tags", "A resource's own tags win over them.")],
        ),
        block(
            "ignore_tags",
            "Tags that are neither compared nor written.",
            [
                string_set("keys", "Their keys."),
                string_set("key_prefixes", "The beginnings of their keys."),
            ],
        ),
        blocks(
            "endpoints",
            "Other URLs for the APIs.",
            endpoints.collect::<Vec<_>>(),
        ),
        string_list("user_agent", UNUSED),
    ];
    let proxy = "Accepted, and has no effect. trueup goes by `HTTPS_PROXY` and `NO_PROXY`.";
    rows.extend(["http_proxy", "https_proxy", "no_proxy"].map(|name| string(name, proxy)));
    let texts = [
        "custom_ca_bundle",
        "ec2_metadata_service_endpoint_mode",
        "retry_mode",
        "s3_us_east_1_regional_endpoint",
        "tag_policy_compliance",
    ];
    rows.extend(texts.map(|name| string(name, UNUSED)));
    let switches = [
        "insecure",
        "s3_use_path_style",
        "skip_credentials_validation",
        "skip_region_validation",
        "skip_requesting_account_id",
        "use_dualstack_endpoint",
    ];
    rows.extend(switches.map(|name| boolean(name, UNUSED)));
    let numbers = ["max_retries", "token_bucket_rate_limiter_capacity"];
    rows.extend(numbers.map(|name| integer(name, UNUSED)));
    rows
}
