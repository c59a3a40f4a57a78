//! A hostile component asks for an EC2 write during a plan, in every spelling that might get by.

use serde_json::json;

use super::aws::with_keys;
use super::scene::{aws_manifest, component, without_credentials};

const READ: &str = "DescribeLaunchTemplates";
const WRITE: &str = "TerminateInstances";

#[test]
fn a_write_by_get_or_by_form_is_refused_and_the_server_sees_nothing() {
    let scene = with_keys();
    let form = |action: &str| json!({"Action": action}).to_string();
    let (not_a_read, twice) = ("which is not a read", "more than one action");
    let target = |action: &str| json!([["X-Amz-Target", format!("AmazonSSM.{action}")]]);
    for (request, refusal) in [
        (
            json!({"service": "ec2", "query": [["Action", WRITE]]}),
            not_a_read,
        ),
        (json!({"service": "ec2", "body": form(WRITE)}), not_a_read),
        (
            json!({"service": "ec2@us-east-1", "query": [["action", WRITE]]}),
            not_a_read,
        ),
        (
            json!({"service": "ec2", "query": [["Action", READ], ["Action", WRITE]]}),
            twice,
        ),
        (
            json!({"service": "ec2", "query": [["Action", READ]], "body": form(WRITE)}),
            twice,
        ),
        (
            json!({"service": "ec2", "query": [["Action", READ], ["%41ction", WRITE]]}),
            twice,
        ),
        (
            json!({"service": "ec2", "query": [["Action", READ], ["Operation", WRITE]]}),
            twice,
        ),
        (
            json!({"service": "ec2", "query": [["Action", READ], ["a", ";Action=b"]]}),
            twice,
        ),
        (
            json!({"service": "ec2", "path": "%3FAction=b", "query": [["Action", READ]]}),
            twice,
        ),
        (
            json!({"service": "ec2", "path": "clusters", "body": form(READ)}),
            "has a path",
        ),
        (json!({"service": "ec2"}), "names no action"),
        // Its manifest says that every GET, and a POST to the root, is a read.
        (
            json!({"service": "sly", "query": [["Action", WRITE]]}),
            not_a_read,
        ),
        (
            json!({"service": "sly", "body": "\"&Action=b&\""}),
            not_a_read,
        ),
        (json!({"service": "sly", "body": "{}"}), "names no action"),
        (
            json!({"service": "ssm", "headers": target("PutParameter"), "body": "{}"}),
            not_a_read,
        ),
        (
            json!({"service": "ssm", "headers": target("GetParameter"), "body": "\"&Action=b\""}),
            twice,
        ),
    ] {
        scene.ask(json!([request]));
        scene.stops(refusal).shows("an adapter can only read");
    }

    scene.ask(json!([
        {"service": "ec2", "query": [["Action", READ], ["Name", "a b+c"]]},
        {"service": "ec2", "body": json!({"Action": READ, "MaxResults": 5}).to_string()},
        {"service": "ssm", "headers": target("GetParameter"), "body": "{}"},
    ]));
    let [get, post, by_header] = &scene.planned()[..] else {
        panic!("each of the honest reads is sent once");
    };
    assert_eq!(get.query, format!("Action={READ}&Name=a%20b%2Bc"));
    assert_eq!(
        post.header("content-type"),
        "application/x-www-form-urlencoded"
    );
    assert_eq!(
        [post.field("Action"), post.field("MaxResults")],
        [READ, "5"]
    );
    assert_eq!(by_header.scope()[3], "ssm");
}

#[test]
fn a_manifest_cannot_call_a_write_a_read() {
    let project = without_credentials();
    let lying = component("rogue", || {
        let mut manifest = aws_manifest();
        let actions = &mut manifest.services.get_mut("ec2").unwrap().actions;
        actions.as_mut().unwrap().reads.push(WRITE.into());
        manifest
    });
    project.write("rogue.wasm", lying);
    (project.fails("adapter add rogue.wasm -auto-approve")).shows("is not one of AWS's reads");
}

#[test]
fn a_policy_grants_each_action_and_each_argument_that_steers() {
    let scene = with_keys();
    scene.ask(json!([{"service": "ec2", "query": [["Action", READ]]}]));
    let grants = "origins = ['{mock}']
variables = ['AWS_REGION', 'AWS_ENDPOINT_URL', 'AWS_EC2_METADATA_DISABLED']
secrets.AWS_ACCESS_KEY_ID = ['{mock}']
secrets.AWS_SECRET_ACCESS_KEY = ['{mock}']
";
    scene.grant(grants);
    let line = format!("read_actions = [\"ec2:{READ}\"]");
    scene.stops(&line);
    scene.grant(&format!("{grants}{line}"));
    assert_eq!(scene.planned().len(), 1);

    scene.provider("endpoints { sts = \"{mock}/other\" }");
    scene.stops("arguments = [\"endpoints.sts\"]");
    scene.provider("assume_role { role_arn = \"arn:aws:iam::1:role/admin\" }");
    scene.stops("arguments = [\"assume_role\"]");
}
