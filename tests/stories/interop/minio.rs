//! Shared state on a real MinIO server.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::tools::provided;
use crate::harness::{Project, wait_until};
use crate::team::stories::{self, Bucket};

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
        let minio = Self {
            server,
            address,
            _data: data,
        };
        let probe = Project::empty();
        minio.admit(&probe);
        wait_until("MinIO to answer", || {
            probe.run("state list").code == Some(0)
        });
        minio
    }
}

impl Bucket for Minio {
    fn admit(&self, project: &Project) {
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
    }
}

impl Drop for Minio {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn eight_applies_take_turns_and_lose_no_update() {
    stories::eight_applies_take_turns_and_lose_no_update(&Minio::start());
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_killed_holders_work_is_finished_from_another_folder() {
    stories::a_killed_holders_work_is_finished_from_another_folder(&Minio::start());
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_paused_holder_whose_lease_ran_out_is_fenced_off() {
    stories::a_paused_holder_whose_lease_ran_out_is_fenced_off(&Minio::start());
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_local_state_moves_to_a_bucket() {
    stories::a_local_state_moves_to_a_bucket(&Minio::start());
}
