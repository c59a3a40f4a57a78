//! Each step of AWS's chain. The simulator's stories check the signatures themselves.

use axum::http::StatusCode;
use serde_json::json;

use super::scene::{Reply, Scene, Seen, aws_manifest, ok};

const SECRET: &str = "secret-of-the-granted-keys";
const FAR_OFF: &str = "2999-01-01T00:00:00Z";
/// Keys that are due for renewal as soon as they are given.
const OVER: &str = "2001-01-01T00:00:00Z";
const CONFIG: &str = "../home/.aws/config";

/// A role's keys are named after it. Those of the role `brief` are numbered, and do not last.
pub(super) fn answer(request: &Seen) -> Reply {
    let role = request.field("RoleArn").rsplit('/').next().unwrap();
    let machine = |id: &str, end| {
        ok(
            json!({"Code": "Success", "AccessKeyId": id, "SecretAccessKey": SECRET, "Token": "t", "Expiration": end}),
        )
    };
    let granted = |id: &str, end| {
        ok(format!(
            "<Response><Credentials><AccessKeyId>{id}</AccessKeyId><SecretAccessKey>{SECRET}\
             </SecretAccessKey><SessionToken>token-of-{id}</SessionToken><Expiration>{end}\
             </Expiration></Credentials></Response>"
        ))
    };
    match (request.path.as_str(), request.field("Action"), role) {
        (_, "GetCallerIdentity", _) => ok("<Result><Account>111122223333</Account></Result>"),
        (_, _, "forbidden") => {
            let body = "<Error><Code>AccessDenied</Code><Message>not trusted</Message></Error>";
            (StatusCode::FORBIDDEN, Default::default(), body.into())
        }
        (_, _, "brief") => granted(&format!("brief{}", request.number), OVER),
        (_, "AssumeRole" | "AssumeRoleWithWebIdentity", _) => granted(role, FAR_OFF),
        ("/container", ..) => machine(&format!("container{}", request.number), OVER),
        ("/latest/api/token", ..) => ok("instance-session"),
        ("/latest/meta-data/iam/security-credentials/", ..) => ok("node"),
        ("/latest/meta-data/iam/security-credentials/node", ..) => machine("instance", FAR_OFF),
        ("/token", ..) => ok(json!({"accessToken": "renewed-login", "expiresIn": 3600})),
        ("/federation/credentials", ..) => ok(json!({"roleCredentials": {
            "accessKeyId": "sso", "secretAccessKey": SECRET, "sessionToken": "t",
            "expiration": 32_000_000_000_000_i64,
        }})),
        _ => ok(json!({"clusters": []})),
    }
}

/// Its plans read twice from EKS.
fn scene() -> Scene {
    let scene = Scene::new(aws_manifest, answer);
    scene.env("AWS_REGION", "eu-west-1");
    for service in ["", "_SSO", "_SSO_OIDC"] {
        scene.env(&format!("AWS_ENDPOINT_URL{service}"), scene.mock.url(""));
    }
    let read = |path| json!({"service": "eks", "path": path});
    scene.ask(json!([read("clusters"), read("clusters/a")]));
    scene
}

pub(super) fn with_keys() -> Scene {
    let scene = scene();
    scene.env("AWS_ACCESS_KEY_ID", "environment");
    scene.env("AWS_SECRET_ACCESS_KEY", "secret-in-the-environment");
    scene
}

/// The key that signed each request, or "" for none.
fn signers(seen: &[Seen]) -> Vec<&str> {
    let signed = |it: &Seen| it.header("authorization").starts_with("AWS4-HMAC-SHA256 ");
    (seen
        .iter()
        .map(|it| if signed(it) { it.scope()[0] } else { "" }))
    .collect()
}

fn role(name: &str) -> String {
    format!("arn:aws:iam::111122223333:role/{name}")
}

#[test]
fn the_block_beats_the_environment_and_that_beats_a_profile() {
    let scene = with_keys();
    let profiles = "[default]\naws_access_key_id = usual\naws_secret_access_key = a\n\
                    [team]\naws_access_key_id = team\naws_secret_access_key = b\n";
    scene.write("../home/.aws/credentials", profiles);
    scene.env("AWS_SESSION_TOKEN", "token-in-the-environment");
    let seen = scene.planned();
    assert_eq!(signers(&seen), ["environment"; 2]);
    assert_eq!(seen[0].scope()[2..4], ["eu-west-1", "eks"]);
    assert_eq!(
        seen[0].header("x-amz-security-token"),
        "token-in-the-environment"
    );

    scene.provider("access_key = \"block\"\nsecret_key = \"secret-in-the-block\"");
    let seen = scene.planned();
    assert_eq!(signers(&seen), ["block"; 2]);
    assert_eq!(seen[0].header("x-amz-security-token"), "");

    scene.provider("profile = \"team\"");
    scene.write(
        CONFIG,
        "[profile team]\nregion = ap-south-1\ns3 =\n  use_arn_region = true\n",
    );
    scene.unset_env("AWS_REGION");
    let seen = scene.planned();
    assert_eq!(
        (signers(&seen), seen[0].scope()[2]),
        (vec!["team"; 2], "ap-south-1")
    );

    scene.provider("region = \"eu-west-1\"");
    scene
        .unset_env("AWS_ACCESS_KEY_ID")
        .unset_env("AWS_SECRET_ACCESS_KEY");
    assert_eq!(signers(&scene.planned()), ["usual"; 2]);
}

#[test]
fn what_is_missing_is_named_before_any_request() {
    let scene = scene();
    scene
        .stops("no AWS credentials were found")
        .shows("AWS_PROFILE");
    scene.env("AWS_PROFILE", "typo");
    scene.stops("the AWS profile \"typo\", which does not exist");
    let looped = format!(
        "[profile typo]\nrole_arn = {}\nsource_profile = typo\n",
        role("a")
    );
    scene.write(CONFIG, looped);
    scene.stops("`source_profile` leads back");
    scene.env("AWS_ACCESS_KEY_ID", "half");
    scene.stops("the AWS keys are incomplete");
    scene
        .env("AWS_SECRET_ACCESS_KEY", "other-half")
        .unset_env("AWS_REGION");
    scene.stops("`region` must be set").shows("AWS_REGION");
}

#[test]
fn a_request_names_its_region_and_a_block_its_endpoints() {
    let scene = with_keys();
    scene.provider("endpoints { sts = \"{mock}/sts\" }\nendpoints { eks = \"{mock}/own\" }");
    scene.ask(json!([{"service": "eks@us-gov-west-1", "path": "clusters"}]));
    let seen = scene.planned();
    assert_eq!(
        (&*seen[0].path, seen[0].scope()[2]),
        ("/own/clusters", "us-gov-west-1")
    );
    for region in ["s3", "s3-us-west-2", "other.test/"] {
        scene.ask(json!([{"service": format!("eks@{region}"), "path": "clusters"}]));
        scene.stops("is not a region");
    }
}

#[test]
fn roles_are_assumed_in_order_and_only_once() {
    let scene = scene();
    let config = format!(
        "[profile deploy]\nrole_arn = {}\nsource_profile = deploy\nexternal_id = outer\n\
         aws_access_key_id = own\naws_secret_access_key = a\n",
        role("first")
    );
    scene.write(CONFIG, config).env("AWS_PROFILE", "deploy");
    scene.provider(&format!(
        r#"sts_region = "us-east-1"
assume_role {{}}
assume_role {{
  role_arn            = "{}"
  duration            = "1h30m"
  source_identity     = "ada"
  tags                = {{ team = "a&b" }}
  transitive_tag_keys = ["team"]
}}
assume_role {{ role_arn = "{}" }}"#,
        role("second"),
        role("third")
    ));
    let seen = scene.planned();
    assert_eq!(signers(&seen), ["own", "first", "second", "third", "third"]);
    assert_eq!(
        (seen[0].field("ExternalId"), seen[0].scope()[2]),
        ("outer", "us-east-1")
    );
    let sent = [
        "DurationSeconds",
        "SourceIdentity",
        "Tags.member.1.Value",
        "TransitiveTagKeys.member.1",
    ];
    assert_eq!(
        sent.map(|name| seen[1].field(name)),
        ["5400", "ada", "a&b", "team"]
    );
    assert_eq!(seen[4].header("x-amz-security-token"), "token-of-third");

    scene.provider(&format!(
        "assume_role {{ role_arn = \"{}\" }}",
        role("forbidden")
    ));
    scene.fails("plan").shows("AccessDenied: not trusted");
}

#[test]
fn a_web_identity_is_exchanged_again_when_its_keys_are_due() {
    let scene = scene();
    scene.write("../token", "jwt-of-the-job\n");
    scene.env("AWS_WEB_IDENTITY_TOKEN_FILE", scene.absolute("../token"));
    scene.env("AWS_ROLE_ARN", role("brief"));
    let seen = scene.planned();
    assert_eq!(signers(&seen), ["", "brief0", "", "brief2"]);
    assert_eq!(seen[2].field("WebIdentityToken"), "jwt-of-the-job");

    scene.provider(&format!(
        "assume_role_with_web_identity {{\nrole_arn = \"{}\"\nweb_identity_token = \"jwt-in-the-block\"\n}}",
        role("web")
    ));
    let seen = scene.planned();
    assert_eq!(signers(&seen), ["", "web", "web"]);
    assert_eq!(seen[0].field("WebIdentityToken"), "jwt-in-the-block");
}

#[test]
fn single_sign_on_renews_the_login_that_the_cli_left() {
    let scene = scene();
    let config = "[default]\nsso_session = work\nsso_account_id = 111122223333\nsso_role_name = Admin\n\
                  [sso-session work]\nsso_region = eu-west-1\nsso_start_url = https://work.test/start\n";
    scene.write(CONFIG, config);
    scene.stops("aws sso login");
    let login = json!({
        "accessToken": "expired-login", "expiresAt": OVER, "refreshToken": "refresh-token",
        "clientId": "client", "clientSecret": "client-secret", "registrationExpiresAt": FAR_OFF,
    });
    // The name is the SHA-1 of the session's.
    let cache = "../home/.aws/sso/cache/e274eeff768c6396088ec6eb091f4bf4d47ab1e0.json";
    scene.write(cache, login.to_string());
    let seen = scene.planned();
    assert_eq!(signers(&seen), ["", "", "sso", "sso"]);
    assert_eq!(seen[1].header("x-amz-sso_bearer_token"), "renewed-login");
    assert_eq!(seen[1].field("role_name"), "Admin");

    scene.edit(CONFIG, "eu-west-1", "other.test/");
    scene.stops("is not a region");
}

#[test]
fn only_the_users_own_config_can_name_a_command() {
    let scene = scene();
    let keys = json!({"Version": 1, "AccessKeyId": "process", "SecretAccessKey": SECRET});
    let marker = scene.path("../ran").display().to_string();
    let helper = scene.script(
        "../bin/helper",
        &format!("echo \"$1\" > '{marker}'\necho '{keys}'"),
    );
    let config = format!("[default]\ncredential_process = {helper} \"two words\"\n");
    scene.write("config", &config);
    for argument in ["shared_config_files", "shared_credentials_files"] {
        scene.provider(&format!("{argument} = [\"config\"]"));
        scene.stops("may name no command to run");
    }
    // The user's config names a program by its name alone, and the checkout has one on the path.
    scene.provider("shared_config_files = [\"~/.aws/config\"]");
    scene.write(CONFIG, "[default]\ncredential_process = helper\n");
    scene.script("bin/helper", &format!("exec {helper}"));
    scene.env("PATH", format!("bin:{}", scene.absolute("bin")));
    scene.stops("cannot run helper");
    assert!(!scene.path("../ran").exists());

    scene.write(CONFIG, &config);
    assert_eq!(signers(&scene.planned()), ["process"; 2]);
    assert_eq!(scene.read("../ran"), "two words\n");
}

#[test]
fn a_container_and_an_instance_have_roles() {
    let scene = scene();
    scene.env("AWS_EC2_METADATA_SERVICE_ENDPOINT", scene.mock.url(""));
    scene.stops("no AWS credentials were found");
    scene.unset_env("AWS_EC2_METADATA_DISABLED");
    let seen = scene.planned();
    assert_eq!(signers(&seen), ["", "", "", "instance", "instance"]);
    assert_eq!(seen[0].method, "PUT");
    assert_eq!(
        seen[2].header("x-aws-ec2-metadata-token"),
        "instance-session"
    );

    scene.env(
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        scene.mock.url("/container"),
    );
    scene.env("AWS_CONTAINER_AUTHORIZATION_TOKEN", "token-of-the-pod");
    let seen = scene.planned();
    assert_eq!(signers(&seen), ["", "container0", "", "container2"]);
    assert_eq!(seen[0].header("authorization"), "token-of-the-pod");

    scene.grant(
        "origins = ['{mock}']
variables = ['AWS_REGION', 'AWS_ENDPOINT_URL', 'AWS_EC2_METADATA_SERVICE_ENDPOINT']",
    );
    scene.stops("secrets.\"container-role\"");
}

#[test]
fn another_account_is_refused_before_it_is_read() {
    let scene = with_keys();
    for refusing in [
        "allowed_account_ids = [\"999\"]",
        "forbidden_account_ids = [\"111122223333\"]",
    ] {
        scene.provider(refusing);
        scene.fails("plan").shows("the AWS account 111122223333");
        assert!(
            scene
                .mock
                .take()
                .iter()
                .all(|it| it.field("Action") == "GetCallerIdentity")
        );
    }
    scene.provider("allowed_account_ids = [\"111122223333\"]");
    assert_eq!(scene.planned().len(), 3);
}

#[test]
fn the_audit_log_and_a_recording_have_every_request_and_no_key() {
    let scene = with_keys();
    scene.provider(&format!(
        "assume_role {{ role_arn = \"{}\" }}",
        role("deployer")
    ));
    scene.ok("plan --audit-log ../audit --record ../recording");
    assert_eq!(scene.mock.take().len(), 3);
    let (audit, recording) = (scene.read("../audit"), scene.read("../recording"));
    assert_eq!(
        (audit.lines().count(), audit.matches("\"auth\"").count()),
        (3, 1)
    );
    for secret in [
        SECRET,
        "secret-in-the-environment",
        "token-of-deployer",
        "Signature",
    ] {
        assert!(
            !audit.contains(secret) && !recording.contains(secret),
            "{secret}"
        );
    }
    scene.unset_env("AWS_SECRET_ACCESS_KEY");
    scene.ok("plan --replay ../recording");
    assert!(scene.mock.take().is_empty());
}
