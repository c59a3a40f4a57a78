//! A real component misbehaves, and the run ends with a clear error and with state and cloud intact.

use serde_json::json;
use trueup_runtime::adapters::{Catalog, CatalogOptions};

use super::scene::*;
use crate::harness::{Project, Run};

/// The adapter has made its network, and the files now ask for another name.
struct Scene {
    project: Project,
    bystander: Bystander,
}

impl Scene {
    fn new() -> Self {
        Self::after(|_| ())
    }

    fn under_policy() -> Self {
        Self::after(impose_on_rogue)
    }

    fn after(prepare: fn(&Project)) -> Self {
        let bystander = Bystander::new();
        let project = rogue(&bystander);
        prepare(&project);
        project.apply_ok();
        project.edit("main.tf", "before", "after");
        Self { project, bystander }
    }

    #[track_caller]
    fn contains(&self, behaviour: &str, target: &str, message: &str) -> Run {
        let state = || self.project.ok("show -json").stdout;
        let before = state();
        let run = self.project.refuses(&format!(
            "apply -auto-approve -var behaviour={behaviour} -var 'target={target}'"
        ));
        assert_eq!(state(), before);
        assert_eq!(network_names(&self.project), ["before"]);
        self.bystander.assert_undisturbed();
        run.shows("rogue_network.main").shows(message)
    }

    /// No lock or intent is left over, and it was the misdeed alone that failed.
    #[track_caller]
    fn recovers(self) {
        self.project.apply_ok();
        assert_eq!(network_names(&self.project), ["after"]);
    }
}

#[test]
fn an_endless_loop_is_stopped() {
    let scene = Scene::new();
    scene.contains(
        "loop",
        "",
        "stopped in `read`: it computed for more than 5 s",
    );
    scene.recovers();
}

#[test]
fn memory_stack_and_traps_are_contained() {
    let scene = Scene::new();
    scene.contains("hog", "", "more than 256 MiB of memory");
    scene.contains("recurse", "", "overflowed its stack");
    scene.contains("trap", "", "it crashed");
    scene.recovers();
}

#[test]
fn huge_and_malformed_output_is_refused() {
    let scene = Scene::new();
    scene.contains("huge", "", "returned more than 32 MiB");
    scene.contains("malformed", "", "returned malformed JSON");
    scene.contains("nested", "", "returned malformed JSON");
    scene.contains("misshapen", "", "`name` has the wrong type");
    scene.contains("miscount", "", "0 results for 1");
    scene.recovers();
}

#[test]
fn floods_of_logs_and_reads_are_cut_off() {
    let scene = Scene::new();
    scene.contains("read-flood", "", "more than 1020 reads");
    scene.project.env("TRUEUP_LOG", "trace");
    let run = scene.contains("log-flood", "", "logged more than 4 MiB");
    assert!(run.stderr.len() < 4 << 20);
    scene.recovers();
}

#[test]
fn an_adapters_text_cannot_drive_the_terminal() {
    let run = Scene::new().contains("escape", "", "owned");
    assert!(!run.stderr.contains(['\x1b', '\x07']));
    assert!(!run.stderr.contains("\n::error::"));
}

#[test]
fn an_adapter_sees_no_secret_variable_folder_or_socket() {
    let seen = "settings behaviour,other_url,project,url; 0 variables; 0 folders; socket false";
    Scene::new().contains("spy", "", seen).lacks("printed");
}

#[test]
fn a_write_while_planning_is_denied() {
    let scene = Scene::new();
    scene.contains("delete", "", "is not a read");
    scene.contains("post", "", "is not a read");
    scene.contains("post", "search/more", "is not a read");
    scene.contains("override-method", "", "may not override its method");
    scene.recovers();
}

#[test]
fn no_request_leaves_the_service() {
    let scene = Scene::new();
    let url = scene.bystander.url();
    scene.contains("service", &url, "is not declared");
    scene.contains("set-host", "", "is not declared");
    scene.contains("get", &url, "empty segment");
    scene.contains("get", url.trim_start_matches("http:"), "empty segment");
    scene.contains("get", "%2e%2e/google/container/v1", "dot segment");
    scene.contains("write-elsewhere", "../ovh/1.0", "dot segment");
    scene.recovers();
}

#[test]
fn a_declared_origin_needs_a_grant_and_so_does_each_secret() {
    let scene = Scene::under_policy();
    let (sim, other) = (scene.project.sim.url(), scene.bystander.url());
    let both = format!("[\"{sim}\", \"{other}\"]");
    scene.contains("service", "other", &format!("origins = {both}"));

    let origins = format!("origins = [\"{sim}\"]");
    (scene.project).edit(POLICY, &origins, &format!("origins = {both}"));
    let line = format!("secrets.\"ROGUE_TOKEN\" = {both}");
    scene.contains("service", "other", &line);
    scene.recovers();
}

#[test]
fn a_secret_that_the_manifest_asks_for_is_not_sent_without_a_grant() {
    let scene = Scene::under_policy();
    scene.project.unset_env("ROGUE_TOKEN");
    scene.project.env("DEPLOY_KEY", "the-jobs-other-secret");
    scene.project.sim.clear_requests();
    scene.contains("", "", "secrets.\"DEPLOY_KEY\" =");
    assert_eq!(scene.project.sim.request_count(), 0);
}

#[test]
fn secret_reads_and_read_only_posts_are_off_until_named() {
    let scene = Scene::under_policy();
    scene.contains("get", "vault/a", r#"secret_reads = ["api:vault/a"]"#);
    scene.contains("get", "VAULT%2Fa", "secret_reads");
    scene.contains("post", "search", r#"read_only_posts = ["api:search"]"#);

    let project = &scene.project;
    let grant = "secret_reads = [\"api:vault/a\"]\n";
    project.write(POLICY, project.read(POLICY) + grant);
    scene.contains("get", "vault/b", "secret_reads");
    project.ok("plan -var behaviour=get -var target=vault/a");
    let requests = project.sim.requests().into_iter().map(|it| it.path);
    let secret: Vec<_> = requests.filter(|path| !path.contains("/vpc/")).collect();
    assert_eq!(secret, ["/vault/a"]);
}

#[test]
fn a_call_that_the_plan_did_not_show_is_not_sent() {
    let scene = Scene::new();
    let project = &scene.project;
    let mut running = project.spawn("apply -var behaviour=turn");
    running.wait_for(|run| run.has("PATCH"));
    for key in project.sim.objects(NETWORKS).keys() {
        (project.sim).edit(key, |network| network["tags"] = json!(["now"]));
    }
    running.type_in("yes\n");
    running.wait().exits(1).wrote_nothing().shows("DELETE");
    assert_eq!(network_names(project), ["before"]);
    scene.recovers();
}

#[tokio::test]
async fn a_component_is_refused_for_its_version_its_name_or_its_grants() {
    let refusal = async |component, name: &str, grants| {
        let mut catalog = Catalog::new(CatalogOptions::default()).unwrap();
        catalog.add(component, name, grants).unwrap();
        catalog.for_type(name).await.unwrap_err().to_string()
    };
    let mut newer = rogue_component();
    let released = b"trueup:adapter/resources@1.0.0";
    while let Some(at) = (newer.windows(released.len())).position(|text| text == released) {
        newer[at + released.len() - 3] = b'7';
    }
    let nothing = Some(Default::default());
    for (component, name, grants, expected) in [
        (newer, "rogue", None, "built for version 1.7.0"),
        (b"text".into(), "rogue", None, "not a WebAssembly component"),
        (rogue_component(), "other", None, "calls itself \"rogue\""),
        (rogue_component(), "rogue", nothing, "not approved to see"),
    ] {
        let refusal = refusal(component, name, grants).await;
        assert!(refusal.contains(expected), "{refusal}");
    }
}
