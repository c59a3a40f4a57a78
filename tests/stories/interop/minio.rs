//! Shared state on a real MinIO server.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;
use trueup_sim::{Fault, FaultKind, Moment};

use super::tools::provided;
use crate::harness::{Project, wait_until};

const APPLY: &str = "apply -auto-approve -lock-timeout=5m";
const KEYS: [&str; 2] = ["trueup-test", "trueup-test-secret"];

struct Minio {
    server: Child,
    address: String,
    _data: TempDir,
}

impl Minio {
    fn start() -> Self {
        let data = TempDir::new().unwrap();
        // On one drive, a folder is a bucket.
        std::fs::create_dir(data.path().join("states")).unwrap();
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let mut command = Command::new(provided("MINIO"));
        command
            .args(["server", "--quiet", "--address", &address])
            .arg(data.path())
            .env_clear()
            .stdout(Stdio::null());
        command.envs([
            ("MINIO_ROOT_USER", KEYS[0]),
            ("MINIO_ROOT_PASSWORD", KEYS[1]),
            ("MINIO_BROWSER", "off"),
            ("MINIO_UPDATE", "off"),
        ]);
        let server = command
            .env("HOME", data.path().join(".home"))
            .env("PATH", "/usr/bin:/bin")
            .spawn()
            .unwrap();
        wait_until("MinIO to listen", || TcpStream::connect(&address).is_ok());
        Self {
            server,
            address,
            _data: data,
        }
    }

    fn serve(&self, project: &Project, files: &str) {
        project.write("main.tf", files);
        project.write(
            "trueup.toml",
            format!(
                "state = \"s3://states/team?region=us-east-1&endpoint=http://{}&lease=4s\"",
                self.address
            ),
        );
        project
            .env("AWS_ACCESS_KEY_ID", KEYS[0])
            .env("AWS_SECRET_ACCESS_KEY", KEYS[1]);
        wait_until("MinIO to answer", || {
            project.run("state list").code == Some(0)
        });
    }
}

impl Drop for Minio {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

const CLUSTER: &str = r#"
resource "ovh_cloud_project_kube" "main" {
  count  = 1
  region = "GRA9"
  name   = "main"
}
resource "ovh_cloud_project_kube_nodepool" "web" {
  kube_id     = ovh_cloud_project_kube.main[0].id
  flavor_name = "b3-8"
}
"#;

fn count(project: &Project, collection: &str) -> usize {
    project
        .sim
        .objects("ovh/")
        .keys()
        .filter(|key| key.rsplit('/').nth(1) == Some(collection))
        .count()
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn eight_applies_take_turns_and_lose_no_update() {
    let (minio, first) = (Minio::start(), Project::empty());
    first.sim.set_operation_duration(Duration::from_millis(200));
    let files = "resource \"ovh_cloud_project_kube\" \"c\" {\ncount = 8\nregion = \"GRA9\"\nname = \"c${count.index}\"\n}";
    let team: Vec<_> = (0..8).map(|_| first.neighbour()).collect();
    team.iter().for_each(|project| minio.serve(project, files));
    let running: Vec<_> = team
        .iter()
        .enumerate()
        .map(|(n, project)| {
            project.spawn(&format!("{APPLY} -target=ovh_cloud_project_kube.c[{n}]"))
        })
        .collect();
    // Each holder waits for its own create, so two at once would show as two operations at once.
    let mut most_at_once = 0;
    wait_until("all eight", || {
        most_at_once = first.sim.pending_operations().max(most_at_once);
        running.iter().all(|run| run.has_ended())
    });
    running
        .into_iter()
        .for_each(|run| drop(run.wait().exits(0)));
    assert_eq!((most_at_once, count(&first, "kube")), (1, 8));
    assert_eq!(team[0].ok("state list").stdout.lines().count(), 8);
    team[3].assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_killed_holders_work_is_finished_from_another_folder() {
    let (minio, killed) = (Minio::start(), Project::empty());
    let other = killed.neighbour();
    minio.serve(&killed, CLUSTER);
    minio.serve(&other, CLUSTER);
    assert_eq!(killed.kill_at_write(APPLY, 2, Moment::After).code, None);
    other.ok(APPLY).wrote_nothing();
    assert_eq!((count(&other, "kube"), count(&other, "nodepool")), (1, 1));
    killed.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_paused_holder_whose_lease_ran_out_is_fenced_off() {
    let (minio, sleeper) = (Minio::start(), Project::empty());
    let other = sleeper.neighbour();
    minio.serve(&sleeper, CLUSTER);
    minio.serve(&other, CLUSTER);
    sleeper
        .sim
        .add_fault(Fault::new(FaultKind::HangOperation).times(1));
    let paused = sleeper.spawn(APPLY);
    paused.wait_for(|run| run.has("waiting"));
    other.refuses("apply -auto-approve").shows("lock");
    paused.signal("STOP");
    sleeper.sim.release();

    other.ok(APPLY);
    let (state, writes) = (other.state(), other.sim.writes().len());
    paused.signal("CONT");
    paused.wait().exits(1).shows("lock");
    assert_eq!((other.state(), other.sim.writes().len()), (state, writes));
    assert_eq!((count(&other, "kube"), count(&other, "nodepool")), (1, 1));
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_local_state_moves_to_a_bucket() {
    let (minio, project) = (Minio::start(), Project::new(CLUSTER));
    project.apply_ok();
    let other = project.neighbour();
    minio.serve(&other, CLUSTER);
    project
        .write("trueup.toml", other.read("trueup.toml"))
        .env("AWS_ACCESS_KEY_ID", KEYS[0])
        .env("AWS_SECRET_ACCESS_KEY", KEYS[1]);
    project.refuses(APPLY).shows("state push");
    project.ok("state push trueup.state.json");
    other.assert_empty_plan();
}
