//! Runs the commands of the adapter guide and of the Python example, outside the repository.

use std::ffi::OsString;
use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::tools::{exits, provided, python};
use crate::harness::{repository, wait_until};

/// These checks have a network to themselves, so the port is free.
const REGISTRY: &str = "127.0.0.1:5000";
/// The user `author` with the password `registry-secret`, for the registry and for Docker.
const HTPASSWD: &str = "author:$2b$04$q4RkqC/JUnFe2sL6zNplrOYc47/bZPNgOUBoc6ars2RCe/uMc36RK";
const DOCKER_AUTH: &str = "YXV0aG9yOnJlZ2lzdHJ5LXNlY3JldA==";

fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// A shell in `folder` that has trueup and `tool` on its path, and ends its own background jobs.
fn shell(folder: &Path, tool: &str, script: &str) -> Command {
    let programs = [PathBuf::from(env!("CARGO_BIN_EXE_trueup")), provided(tool)];
    let inherited = std::env::var_os("PATH").unwrap();
    let path = programs.iter().map(|program| program.with_file_name(""));
    let path = std::env::join_paths(path.chain(std::env::split_paths(&inherited))).unwrap();
    let cargo_home = std::env::var_os("CARGO_HOME")
        .unwrap_or_else(|| std::env::home_dir().unwrap().join(".cargo").into());
    let variables: [(_, OsString); 7] = [
        ("PATH", path),
        ("HOME", folder.into()),
        ("TRUEUP", repository().into()),
        ("TRUEUP_CACHE_DIR", kept("cache").into()),
        ("CARGO_HOME", cargo_home),
        ("CARGO_NET_OFFLINE", "true".into()),
        ("CARGO_TARGET_DIR", kept("authors").into()),
    ];
    let script = format!("trap 'jobs -p | xargs -r kill' EXIT\n{script}");
    let mut shell = Command::new("bash");
    shell
        .args(["-euxc", &script])
        .current_dir(folder)
        .env_clear()
        .envs(variables);
    shell
}

/// A page's `sh` blocks, in order.
fn commands(page: &str) -> String {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    text.split("```sh\n")
        .skip(1)
        .filter_map(|block| block.split("```").next())
        .collect()
}

struct Registry(Child);

impl Registry {
    /// It wants a password, which it leaves where `docker login` would.
    fn start(home: &Path) -> Self {
        let config = format!(
            "version: 0.1\nhttp: {{addr: '{REGISTRY}'}}\nstorage: {{inmemory: {{}}}}\nauth: {{htpasswd: {{realm: test, path: htpasswd}}}}\n"
        );
        fs::write(home.join("registry.yml"), config).unwrap();
        fs::write(home.join("htpasswd"), HTPASSWD).unwrap();
        fs::create_dir(home.join(".docker")).unwrap();
        let login = serde_json::json!({"auths": {REGISTRY: {"auth": DOCKER_AUTH}}});
        fs::write(home.join(".docker/config.json"), login.to_string()).unwrap();

        let mut command = Command::new(provided("REGISTRY"));
        command
            .args(["serve", "registry.yml"])
            .current_dir(home)
            .env_clear();
        let mut registry = Self(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        wait_until("the registry", || {
            assert!(
                registry.0.try_wait().unwrap().is_none(),
                "the registry ended"
            );
            TcpStream::connect(REGISTRY).is_ok()
        });
        registry
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Prints a pool that the mock API holds, while the page's shell still has it running.
fn show_pool(path: &str) -> String {
    format!(
        r#"python3 -c 'import os, urllib.request as r
print(r.urlopen(r.Request(os.environ["ACME_URL"] + "{path}", headers={{"Authorization": "Bearer x"}})).read().decode())'
"#
    )
}

#[track_caller]
fn assert_tested_and_applied(output: &str, cases: usize) {
    let passed = format!("{cases} passed, 0 failed");
    for expected in [
        &*passed,
        r#""nodeCount": 2"#,
        r#""labels": {"team": "storefront"}"#,
    ] {
        assert!(
            output.contains(expected),
            "expected {expected} in:\n{output}"
        );
    }
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_guide_leads_from_nothing_to_a_published_adapter() {
    let home = TempDir::new().unwrap();
    let _registry = Registry::start(home.path());
    let script = commands("docs/adapters.md")
        + &show_pool("/clusters/shop/pools/web")
        + "TRUEUP_CACHE_DIR=fresh trueup init";
    let output = exits(
        0,
        shell(home.path(), "WASM_CARGO", &script).env("REGISTRY", REGISTRY),
    );
    assert_tested_and_applied(&output, 10);
    assert!(output.contains("Fetched acme 0.1.0"), "{output}");

    let logged_out = format!(
        "rm .docker/config.json; trueup adapter inspect oci://{REGISTRY}/team/acme:0.1.0 2>&1"
    );
    let refusal = exits(1, &mut shell(home.path(), "WASM_CARGO", &logged_out));
    assert!(refusal.to_lowercase().contains("authorized"), "{refusal}");
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn two_builds_in_different_folders_are_the_same_bytes() {
    let home = TempDir::new().unwrap();
    let script = "trueup adapter new acme
        trueup adapter build acme
        mkdir 'another folder'
        cp -r acme 'another folder/copy'
        CARGO_TARGET_DIR=$PWD/elsewhere trueup adapter build 'another folder/copy'";
    exits(0, &mut shell(home.path(), "WASM_CARGO", script));
    let built = |folder: &str| fs::read(home.path().join(folder).join("acme.wasm")).unwrap();
    let component = built("acme");
    assert!(
        component == built("another folder/copy"),
        "the builds differ"
    );
    let text = String::from_utf8_lossy(&component);
    assert!(text.contains("/serde_json-"), "it names no source file");
    for folder in [&*home.path().to_string_lossy(), "/registry/src/"] {
        assert!(!text.contains(folder), "the component names {folder}");
    }
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_sdk_and_the_contract_can_be_packaged() {
    let home = TempDir::new().unwrap();
    let package = r#"cargo package --allow-dirty --manifest-path "$TRUEUP/Cargo.toml" -p trueup-contract -p trueup-adapter-sdk"#;
    // Cargo unpacks the packaged contract once for each build folder and version, and would check
    // the SDK against an earlier run's copy.
    let unused = home.path().join("target");
    exits(
        0,
        shell(home.path(), "WASM_CARGO", package).env("CARGO_TARGET_DIR", unused),
    );
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_python_example_passes_the_kit_and_applies() {
    let home = TempDir::new().unwrap();
    let copy =
        r#"cp "$TRUEUP"/examples/python-adapter/{adapter.py,manifest.json,mock_api.py,main.tf} ."#;
    let script = format!(
        "{copy}\n{}{}",
        commands("examples/python-adapter/README.md"),
        show_pool("/pools/web")
    );
    let output = exits(0, &mut shell(home.path(), "COMPONENTIZE_PY", &script));
    assert_tested_and_applied(&output, 4);
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_python_example_and_the_mock_pass_ruff_and_mypy() {
    let home = TempDir::new().unwrap();
    let bindings = r#"componentize-py -d "$TRUEUP/wit/v1" -w adapter bindings bindings"#;
    exits(0, &mut shell(home.path(), "COMPONENTIZE_PY", bindings));
    let files = [
        "examples/python-adapter/adapter.py",
        "examples/python-adapter/mock_api.py",
        "host/cli/template/mock_api.py",
    ]
    .map(|file| repository().join(file));
    for command in [&["check"][..], &["format", "--check"]] {
        exits(
            0,
            python("ruff")
                .args(command)
                .args(["--no-cache", "--config", "pyproject.toml"])
                .args(&files),
        );
    }
    // The two mocks have the same module name, so they cannot be checked in one run.
    for files in files.chunks(2) {
        let mut mypy = python("mypy");
        mypy.args(["--follow-imports=silent", "--cache-dir"])
            .arg(kept("mypy-authors"))
            .args(files);
        exits(0, mypy.env("MYPYPATH", home.path().join("bindings")));
    }
}
