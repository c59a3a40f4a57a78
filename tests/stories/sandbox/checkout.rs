//! Each way in which a checkout might try to widen its policy.

use std::fs;

use super::scene::*;
use crate::harness::Project;

const OUTSIDE: &str = "kept-outside-the-checkout";

fn with_provider(project: &Project, arguments: &str) {
    let block = format!("provider \"scaleway\" {{\n{arguments}\n}}\n");
    project.write("provider.tf", block);
}

#[test]
fn a_policy_from_the_checkout_is_refused() {
    let project = governed();
    project.write("policy.toml", project.read(POLICY));
    let run = project.refuses("plan --policy policy.toml");
    run.shows("inside the checkout");

    project
        .write(".git/HEAD", "")
        .write("prod/main.tf", NETWORK);
    let policy = project.path("policy.toml");
    let run = project.refuses(&format!("-chdir=prod plan --policy {}", policy.display()));
    run.shows("inside the checkout");
}

#[test]
fn the_lock_file_admits_no_adapter() {
    let bystander = Bystander::new();
    let project = rogue(&bystander);
    project.plan();
    project.sim.clear_requests();
    for policy in ["", "[adapters.rogue]\ndigest = \"bundled\""] {
        impose(&project, policy);
        project.refuses("plan").shows("digest = \"sha256:");
    }
    assert_eq!(project.sim.request_count(), 0);
}

#[test]
fn an_adapter_cannot_take_a_bundled_name() {
    let project = Project::new(NETWORK);
    let mut impostor = rogue_component();
    let (name, stolen) = (b"\"name\": \"rogue\"", b"\"name\":   \"ovh\"");
    let (kind, stolen_kind) = (b"\"rogue_network\"", b"  \"ovh_network\"");
    for (from, to) in [(name, stolen), (kind, stolen_kind)] {
        let at = impostor.windows(from.len()).position(|text| text == from);
        impostor[at.unwrap()..][..to.len()].copy_from_slice(to);
    }
    project.write("impostor.wasm", impostor);
    project
        .fails("adapter add impostor.wasm -auto-approve")
        .shows("ovh");
    assert!(!project.path("trueup.lock").exists());
}

#[test]
fn the_checkout_does_not_choose_the_state() {
    let (project, bystander) = (governed(), Bystander::new());
    let address = format!("state = \"s3://bucket/x?endpoint={}\"", bystander.url());
    project.write("trueup.toml", address);
    project.write("trueup.state.json", "not a state");
    project.write(".terraform/environment", "another");
    project.assert_empty_plan();
    bystander.assert_undisturbed();
}

#[test]
fn a_provider_block_does_not_choose_the_endpoint() {
    let (project, bystander) = (governed(), Bystander::new());
    project.unset_env("SCW_API_URL");
    with_provider(&project, &format!("api_url = \"{}\"", bystander.url()));
    project.refuses("plan").shows("arguments = [\"api_url\"]");

    let grant = "arguments = [\"api_url\"]\n";
    project.write(POLICY, project.read(POLICY) + grant);
    project.refuses("plan").shows("origins = [");
    bystander.assert_undisturbed();

    let granted = sim_variable(&project, "SCW_API_URL");
    with_provider(&project, &format!("api_url = \"{granted}\""));
    project.assert_empty_plan();
}

#[test]
fn a_provider_block_does_not_choose_the_credentials() {
    let (project, bystander) = (governed(), Bystander::new());
    with_provider(&project, "profile = \"admin\"");
    project.refuses("plan").shows("arguments = [\"profile\"]");

    project.write("../secret.txt", OUTSIDE);
    let federation = serde_json::json!({
        "type": "external_account",
        "audience": "a",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": bystander.url(),
        "credential_source": {"file": project.path("../secret.txt")},
    });
    let data = "data \"google_container_engine_versions\" \"all\" {}";
    project.write("main.tf", data);
    impose(&project, "[adapters.google]\ndigest = \"bundled\"");
    for (argument, denial) in [
        (
            format!("credentials = jsonencode({federation})"),
            "`credentials` cannot",
        ),
        (
            "access_token = \"../secret.txt\"".into(),
            "`access_token` cannot",
        ),
        (
            "impersonate_service_account = \"a@b.test\"".into(),
            "arguments = [\"imp",
        ),
    ] {
        let block = format!("provider \"google\" {{\n{argument}\n}}");
        project.write("provider.tf", block);
        project.refuses("plan").shows(denial).lacks(OUTSIDE);
    }
    bystander.assert_undisturbed();
}

#[test]
fn a_vendors_config_file_is_read_only_from_outside_and_by_grant() {
    let project = governed();
    let key = sim_variable(&project, "SCW_SECRET_KEY");
    let file = format!("secret_key: {key}\n");
    project.write("scw.yaml", &file).write("../scw.yaml", &file);
    project.unset_env("SCW_SECRET_KEY");
    project.env("SCW_CONFIG_PATH", "../scw.yaml");
    project
        .refuses("plan")
        .shows("files = [\"$SCW_CONFIG_PATH\"]");

    let grant = "files = [\"$SCW_CONFIG_PATH\"]\nsecrets.\"$SCW_CONFIG_PATH\"";
    project.edit(POLICY, "secrets.SCW_SECRET_KEY", grant);
    project.assert_empty_plan();

    project.env("SCW_CONFIG_PATH", "scw.yaml");
    project
        .refuses("plan")
        .shows("is not read from the checkout");
}

#[test]
fn a_planted_compile_cache_is_not_used() {
    let project = governed();
    project
        .env("TRUEUP_CACHE_DIR", "../cache")
        .assert_empty_plan();
    for entry in fs::read_dir(project.path("../cache/compiled")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|it| it == "json") {
            let manifest = fs::read_to_string(&path).unwrap();
            fs::write(&path, manifest.replace("SCW_SECRET_KEY", "PLANTED")).unwrap();
        }
    }
    project.refuses("plan").shows("PLANTED");

    fs::rename(project.path("../cache"), project.path("cache")).unwrap();
    project.env("TRUEUP_CACHE_DIR", "cache").assert_empty_plan();
}

#[test]
fn files_and_modules_stay_inside_the_checkout() {
    let project = governed();
    let module = format!("output \"it\" {{ value = \"{OUTSIDE}\" }}");
    project.write("../module/main.tf", module);
    project.write("../home/secret.txt", OUTSIDE);
    project.write(".git/config", OUTSIDE);
    let absolute = project.path("../home/secret.txt");
    let shown = |expression: &str| format!("output \"it\" {{ value = {expression} }}");
    let mut attempts = vec![
        shown("file(\"../home/secret.txt\")"),
        shown(&format!("file({absolute:?})")),
        shown("file(\"~/secret.txt\")"),
        shown("templatefile(\"../home/secret.txt\", {})"),
        shown("fileset(\"../home\", \"*\")"),
        shown("file(\".git/config\")"),
        "module \"m\" { source = \"../module\" }".to_owned(),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&absolute, project.path("link.txt")).unwrap();
        std::os::unix::fs::symlink(project.path("../module"), project.path("linked")).unwrap();
        attempts.push(shown("file(\"link.txt\")"));
        attempts.push("module \"m\" { source = \"./linked\" }".to_owned());
    }
    for attempt in attempts {
        project.write("attempt.tf", &attempt);
        project.refuses("plan").lacks(OUTSIDE);
        project.unset_env("TRUEUP_POLICY").ok("plan");
        project.env("TRUEUP_POLICY", POLICY);
    }
}

#[cfg(unix)]
#[test]
fn links_lead_nowhere_outside() {
    let project = governed();
    project.write("../secret.txt", OUTSIDE);
    for (link, command) in [
        ("linked.tf", "plan"),
        ("terraform.tfvars", "plan"),
        ("trueup.lock", "plan"),
        ("audit.jsonl", "plan --audit-log audit.jsonl"),
        ("saved.plan", "plan -out saved.plan"),
    ] {
        std::os::unix::fs::symlink(project.path("../secret.txt"), project.path(link)).unwrap();
        project.run(command).lacks(OUTSIDE);
        assert_eq!(project.read("../secret.txt"), OUTSIDE, "{link}");
        fs::remove_file(project.path(link)).unwrap();
    }
}

#[test]
fn sensitive_values_are_withheld_even_when_asked_for() {
    let project = governed();
    project.var("token", OUTSIDE);
    let declared =
        |output: &str| format!("variable \"token\" {{}}\noutput \"it\" {{\n{output}\n}}");
    for output in [
        "value = var.token",
        "value = nonsensitive(var.token)",
        "value = tonumber(var.token)",
        "value = file(var.token)",
        "value = { (var.token) = 1 }",
    ] {
        project.write("attempt.tf", declared(output));
        project.run("plan").lacks(OUTSIDE);
    }

    project.write(
        "attempt.tf",
        declared("value = var.token\nsensitive = true"),
    );
    project.apply_ok().lacks(OUTSIDE);
    for command in [
        "output it",
        "output -raw it",
        "output -json",
        "show -json",
        "state pull",
    ] {
        project.run(command).lacks(OUTSIDE);
    }
}

#[test]
fn a_sensitive_value_goes_only_into_a_sensitive_field() {
    let project = governed();
    project.var("token", OUTSIDE);
    project.write("variables.tf", "variable \"token\" {}");
    for (attempt, field) in [
        ("provider \"scaleway\" { region = var.token }", "region"),
        (
            "data \"scaleway_k8s_version\" \"v\" { name = upper(var.token) }",
            "name",
        ),
        (
            "resource \"scaleway_vpc_private_network\" \"n\" { tags = [var.token] }",
            "tags",
        ),
    ] {
        project.write("attempt.tf", attempt);
        let refusal = format!("`{field}` cannot take a sensitive value");
        project.refuses("plan").shows(&refusal).lacks(OUTSIDE);
    }

    project.write("attempt.tf", super::secrets::DATABASE);
    project.var("password", OUTSIDE).plan().lacks(OUTSIDE);
}
