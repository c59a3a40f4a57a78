use std::fs;
use std::io::Write;

use serde_json::{Value, json};
use trueup_sim::{Options, Simulator, StartError};

use crate::client::*;

#[test]
fn a_kept_cloud_resumes_its_operations_after_a_torn_write() {
    let folder = tempfile::tempdir().unwrap();
    let kept = || Options {
        folder: Some(folder.path().into()),
        ..options()
    };
    let gke = Gke::start(kept());
    gke.send(
        "POST",
        "clusters",
        json!({ "cluster": { "name": "c", "initialNodeCount": 1 } }),
    );
    assert!(matches!(
        Simulator::start(kept()),
        Err(StartError::InUse(_))
    ));
    drop(gke);
    let mut file = fs::File::options()
        .append(true)
        .open(folder.path().join("cloud.jsonl"))
        .unwrap();
    file.write_all(b"{\"google/cut").unwrap();

    let gke = Gke::start(kept());
    assert_eq!(gke.get(CLUSTER)["status"], "PROVISIONING");
    gke.sim.finish_operations();
    drop(gke);
    assert_eq!(Gke::start(kept()).get(POOL)["status"], "RUNNING");
}

#[test]
fn exchanges_are_recorded_as_json_lines() {
    let folder = tempfile::tempdir().unwrap();
    Gke::start(Options {
        record: Some(folder.path().into()),
        ..options()
    })
    .get("serverConfig?alt=json");
    let file = fs::read_dir(folder.path())
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let line: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    assert_eq!(
        (&line["vendor"], &line["query"]),
        (&json!("google"), &json!("alt=json"))
    );
    assert_eq!(line["response_body"]["defaultImageType"], "COS_CONTAINERD");
}
