//! The script of the setup action, on an archive that is laid out as a release is.

#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use sha2::{Digest, Sha256};

#[test]
fn an_archive_is_installed_only_with_its_own_checksum() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("trueup-1")).unwrap();
    fs::write(at("trueup-1/trueup"), "#!/bin/sh\necho trueup 1\n").unwrap();
    let mut tar = Command::new("tar");
    tar.args(["-czf", "a.tar.gz", "trueup-1"]);
    assert!(tar.current_dir(&folder).status().unwrap().success());
    let checksum = hex::encode(Sha256::digest(fs::read(at("a.tar.gz")).unwrap()));

    let install = |checksum: &str| {
        let script = "../.github/actions/setup/install.sh";
        Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(script))
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .arg(format!("file://{}", at("a.tar.gz").display()))
            .arg(checksum)
            .arg(at("bin"))
            .output()
            .unwrap()
    };
    for wrong in ["", &"0".repeat(64)] {
        let refused = install(wrong);
        assert!(String::from_utf8_lossy(&refused.stderr).contains("Nothing was installed"));
        assert!(!refused.status.success() && !at("bin").exists());
    }
    let pasted = format!("{}  a.tar.gz\r\n", checksum.to_uppercase());
    assert_eq!(install(&pasted).stdout, b"trueup 1\n");
    assert!(at("bin/trueup").exists());
}
