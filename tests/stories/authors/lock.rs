//! `adapter add`, and what `trueup.lock` holds an adapter to.

use trueup_runtime::adapters::digest_of;

use super::mock::{Acme, fixture, released};
use crate::beside::layouts::{resource, state};

const ADD: &str = "adapter add acme.wasm -auto-approve";

/// The component with a text in it changed for another of the same length.
pub(super) fn altered(from: &str, to: &str) -> Vec<u8> {
    let mut component = released();
    let at = component
        .windows(from.len())
        .position(|text| text == from.as_bytes())
        .unwrap();
    component[at..at + from.len()].copy_from_slice(to.as_bytes());
    component
}

fn added() -> Acme {
    let acme = Acme::with(released());
    acme.project.ok(ADD);
    acme
}

#[test]
fn a_released_component_and_its_lock_file_still_apply() {
    let acme = Acme::with(released());
    acme.project
        .write("trueup.lock", fixture("formats/1/trueup.lock"));
    acme.project.apply_ok();
    acme.project
        .edit("main.tf", "size = 2", "size = 3")
        .apply_ok();
    assert_eq!(acme.pools()["web"]["size"], 3);
    acme.project.assert_empty_plan();
    acme.project.destroy_ok();
    assert!(acme.pools().is_empty());
}

#[test]
fn add_shows_the_grants_and_asks() {
    let Acme {
        project, api: _api, ..
    } = Acme::with(released());
    (project
        .run_with_input("adapter add acme.wasm", "no\n")
        .exits(1))
    .shows("have the secret ACME_API_TOKEN sent to https://api.acme.example");
    assert!(!project.path("trueup.lock").exists());
    project.fails("plan").shows("no adapter");

    project
        .run_with_input("adapter add acme.wasm", "yes\n")
        .exits(0);
    assert!(
        project
            .read("trueup.lock")
            .contains(&digest_of(&released()))
    );
    project.plan().shows("acme_pool.web");
    project
        .ok("adapter add acme.wasm -input=false")
        .lacks("asks to");
    project.ok("adapter inspect acme").shows("acme_pool");

    project.ok("adapter remove acme");
    project.fails("plan").shows("no adapter");
}

#[test]
fn changed_bytes_are_refused_until_approved() {
    let acme = added();
    let project = acme
        .project
        .write("acme.wasm", altered("api.acme.example", "api.else.example"));
    project.apply_fails().shows("is not the one in trueup.lock");
    project.fails("init").shows("trueup adapter add acme.wasm");
    project
        .fails("adapter add acme.wasm -input=false")
        .shows("reach https://api.else.example (NEW)");
    assert!(acme.pools().is_empty());
    project.ok(ADD);
    project.apply_ok();
}

#[test]
fn a_new_digest_does_not_bring_wider_grants() {
    let (acme, wider) = (added(), altered("api.acme.example", "api.else.example"));
    acme.project
        .edit("trueup.lock", &digest_of(&released()), &digest_of(&wider));
    (acme.project.write("acme.wasm", wider).apply_fails())
        .shows("not approved to reach https://api.else.example");
    assert!(acme.pools().is_empty());
}

#[test]
fn another_adapters_credential_or_name_is_not_on_offer() {
    let acme = added();
    let (project, lock) = (&acme.project, acme.project.read("trueup.lock"));
    project.write("thief.wasm", altered("ACME_API_TOKEN", "SCW_SECRET_KEY"));
    project
        .fails("adapter add thief.wasm -auto-approve")
        .shows("SCW_SECRET_KEY holds a credential, and the scaleway adapter");
    assert_eq!(project.read("trueup.lock"), lock);

    project.write(
        "trueup.lock",
        lock.replace("adapters.acme", "adapters.google-beta"),
    );
    project.fails("plan").shows("another adapter has that name");
}

#[test]
fn bad_files_get_their_cause() {
    let acme = added();
    let (project, lock) = (&acme.project, acme.project.read("trueup.lock"));
    project
        .fails("adapter add missing.wasm")
        .shows("cannot read missing.wasm");
    project.fails("adapter add main.tf").shows("cannot load");
    project
        .fails("adapter add https://registry.test/acme")
        .shows("only oci:// and paths");
    project
        .fails("adapter add oci://acme")
        .shows("names no registry");

    project
        .write(
            "trueup.lock",
            format!("\u{feff}{}", lock.replace('\n', "\r\n")),
        )
        .plan();
    for (text, cause) in [
        (
            lock.replace("format = 1", "format = 2\nnovelty = true"),
            "newer trueup",
        ),
        (lock.replace("sha256:", "../"), "64 hexadecimal digits"),
        (format!("<<<<<<< HEAD\n{lock}"), "trueup.lock is not valid"),
    ] {
        project
            .write("trueup.lock", &text)
            .fails("plan")
            .shows(cause);
        project.fails(ADD);
        assert_eq!(project.read("trueup.lock"), text);
    }
}

#[cfg(unix)]
#[test]
fn under_a_policy_the_lock_file_grants_nothing_and_stays_in_the_checkout() {
    let acme = added();
    let project = acme
        .project
        .write("../policy.toml", "")
        .env("TRUEUP_POLICY", "../policy.toml");
    let permission = format!("digest = \"{}\"", digest_of(&released()));
    project.fails("plan").shows(&permission);
    project.fails(ADD).shows("does not run under a policy");

    project.write(
        "../policy.toml",
        format!("[adapters.acme]\n{permission}\nvariables = [\"ACME_URL\"]"),
    );
    project
        .fails("plan")
        .shows("the policy does not let the acme adapter");

    project
        .write("../acme.wasm", released())
        .edit("trueup.lock", "\"acme.wasm", "\"../acme.wasm");
    project.fails("plan").shows("outside the checkout");

    project.write("../private", "hunter2 is no TOML");
    std::fs::remove_file(project.path("trueup.lock")).unwrap();
    std::os::unix::fs::symlink("../private", project.path("trueup.lock")).unwrap();
    project
        .fails("plan")
        .shows("outside the checkout")
        .lacks("hunter2");
}

#[test]
fn a_checkout_cannot_switch_off_the_policys_adapter() {
    const PLAN: &str = "plan --tfstate ../tf.json --policy ../policy.toml";
    let acme = added();
    let project = &acme.project;
    let policy = format!("[adapters.acme]\ndigest = \"{}\"", digest_of(&released()));
    let pool = resource("acme_pool.web", serde_json::json!({"id": "web"}));
    project
        .write("../policy.toml", &policy)
        .write("../tf.json", state(&[pool]));

    // Whether a type is one of the adapter's aliases is known only once it is loaded.
    let files = project.read("main.tf");
    project.write("main.tf", "resource \"other_pool\" \"web\" {}");
    project.write("acme.wasm", "something else");
    project.fails(PLAN).shows("acme.wasm").lacks("No changes");

    std::fs::remove_file(project.path("trueup.lock")).unwrap();
    // Other stories put the released component in the cache that all of them share.
    let policy = policy.replace(&digest_of(&released()), &digest_of(b"in no cache"));
    project.write("../policy.toml", policy + "\naliases = [\"other\"]");
    for files in [&files, "", "resource \"other_pool\" \"web\" {}"] {
        (project.write("main.tf", files).fails(PLAN))
            .shows("the policy names the acme adapter, and trueup.lock lacks it");
    }
    project.write("../tf.json", state(&[]));
    project.fails(PLAN).shows("trueup.lock lacks it");

    // The same policy serves a folder that has no use for the adapter.
    project.write("main.tf", "resource \"helm_release\" \"app\" {}");
    project.ok(PLAN).shows("Passed over 1 block");
}
