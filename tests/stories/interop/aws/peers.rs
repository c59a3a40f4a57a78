//! boto3 as a client of the simulator, and moto as a server for trueup.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::aws::fixture::{applied, cluster, everything, group};
use crate::harness::Project;
use crate::interop::tools::{exits, python_in};

fn client(module: &str, project: &Project) -> Command {
    let mut command = python_in("PYTHON_AWS", &format!("clients.{module}"));
    command.envs(project.sim.environment());
    command.env("AWS_DEFAULT_REGION", "eu-west-1");
    command.env("HOME", project.path("../home"));
    command
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn boto3_signs_in_and_reads_what_trueup_wrote() {
    let project = applied(&everything());
    let mut reader = client("read_aws", &project);
    let seen: Value = exits(0, &mut reader).parse().unwrap();
    let expected = json!({
        "cluster": ["main", "1.33", "ACTIVE"],
        "group": [{ "team": "a" }, { "kept": "3" }],
        "entry": "STANDARD",
        "template": 2,
        "nodes": 2,
    });
    assert_eq!(seen, expected);

    exits(1, reader.env("AWS_SECRET_ACCESS_KEY", "another"));
    let last = project.sim.requests().pop().unwrap().response_body;
    assert!(last.to_string().contains("SignatureDoesNotMatch"), "{last}");
}

struct Moto(Child);

impl Drop for Moto {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn trueup_creates_updates_and_deletes_against_moto() {
    let web =
        "labels = { keep = \"1\", edit = \"a\", drop = \"x\" }\ninstance_types = [\"t3.large\"]";
    let templated = "launch_template {\nname = \"nodes\"\nversion = \"$Latest\"\n}";
    let files = cluster("tags = { team = \"a\", old = \"x\" }") + &group("web", web);
    let project = Project::new(&(files + &group("batch", templated)));

    let mut server = client("serve_moto", &project);
    let mut moto = Moto(server.stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(moto.0.stdout.take().unwrap()).lines();
    let url = lines.next().unwrap().unwrap();
    let endpoints = ["EKS", "STS", "EC2", "AUTO_SCALING"];
    let endpoints = endpoints.map(|service| (format!("AWS_ENDPOINT_URL_{service}"), &url));
    for (variable, url) in &endpoints {
        project.env(variable, url);
    }
    let held = |argument: &str| -> Value {
        let mut reader = client("read_moto", &project);
        reader.arg(argument).envs(endpoints.clone());
        exits(0, &mut reader).parse().unwrap()
    };
    assert_eq!(held("template"), json!({}));

    project.apply_ok();
    project.assert_empty_plan();
    assert_eq!(
        held("")["main"]["groups"][0]["launchTemplate"]["version"],
        "2"
    );

    project.edit("main.tf", "edit = \"a\", drop = \"x\"", "edit = \"b\"");
    project.edit("main.tf", "team = \"a\", old = \"x\"", "team = \"b\"");
    project.edit("main.tf", "desired_size = 2", "desired_size = 3");
    project.apply_ok();
    // The cluster's endpoint is one that moto made up, so there is no Kubernetes to drain.
    project.edit("main.tf", "t3.large", "m5.large");
    project.ok("apply -auto-approve --no-drain");
    project.assert_empty_plan();
    let main = held("")["main"].take();
    assert_eq!(main["tags"], json!({ "team": "b" }));
    let web = &main["groups"][1];
    assert_eq!(web["labels"], json!({ "keep": "1", "edit": "b" }));
    assert_eq!(web["scalingConfig"]["desiredSize"], 3);
    assert_eq!(web["instanceTypes"], json!(["m5.large"]));

    project.ok("destroy -auto-approve --no-drain");
    assert_eq!(held(""), json!({}));
    assert_eq!(project.sim.request_count(), 0);
}
