use serde_json::json;

use super::{MAIN, NETWORK, applied, networks, tags};
use crate::harness::Project;

const STATE: &str = "trueup.state.json";

#[test]
fn mv_follows_a_rename_and_a_move_into_a_module() {
    let project = applied();
    let moved = "module.net[0].scaleway_vpc_private_network.main";
    project.write("net/main.tf", NETWORK);
    project.write(
        "main.tf",
        "module \"net\" {\n source = \"./net\"\n count = 1\n}",
    );
    project
        .fails(&format!("state mv {MAIN} scaleway_k8s_pool.main"))
        .shows("another type");
    project
        .fails("state mv a_b.c a_b.d")
        .shows("nothing at a_b.c");
    project.ok(&format!("state mv -dry-run {MAIN} {moved}"));
    assert_eq!(project.ok("state list").stdout.trim(), MAIN);

    project.ok(&format!(
        "state mv {MAIN} module.old[0].scaleway_vpc_private_network.main"
    ));
    project.ok("state mv module.old module.net");
    assert_eq!(project.ok("state list module.net").stdout.trim(), moved);
    project.apply_ok().wrote_nothing();
}

#[test]
fn mv_never_overwrites() {
    let project = Project::new("resource \"scaleway_vpc_private_network\" \"n\" { count = 2 }");
    project.apply_ok();
    let (n, before) = ("scaleway_vpc_private_network.n", project.state());
    project
        .fails(&format!("state mv {n}[0] {n}[1]"))
        .shows("already has");
    project
        .fails(&format!("state mv {n} {n}[5]"))
        .shows("several instances");
    assert_eq!(project.state(), before);
}

#[test]
fn rm_leaves_the_object_in_the_cloud() {
    let project = applied();
    project.ok(&format!("state rm {MAIN}")).wrote_nothing();
    project.destroy_ok().wrote_nothing();
    assert_eq!(networks(&project).len(), 1);
}

#[test]
fn a_damaged_state_stops_everything_and_its_backup_works() {
    let project = applied();
    project.var("tags", r#"["blue"]"#).apply_ok();
    let whole = project.read(STATE);
    for (content, cause) in [
        (&whole[..whole.len() / 2], "is damaged"),
        ("", "is damaged"),
        (
            &whole.replace("\"format\": 1", "\"format\": 2"),
            "newer trueup",
        ),
    ] {
        project.write(STATE, content);
        for command in [
            "plan",
            "apply -auto-approve",
            "destroy -auto-approve",
            "state list",
        ] {
            project.refuses(command).shows(STATE).shows(cause);
        }
        assert_eq!(project.read(STATE), content);
    }
    project.write(STATE, project.read("trueup.state.json.backup"));
    project.apply_ok().wrote_nothing();
    assert_eq!(tags(&project), json!(["blue"]));
}

#[test]
fn state_moves_to_a_shared_place_only_by_a_push() {
    let project = applied();
    let team = project.path("../team");
    project.write("trueup.toml", format!("state = '{}'", team.display()));
    project
        .refuses("apply -auto-approve")
        .shows("trueup state push trueup.state.json");
    project.ok("state push trueup.state.json");
    project.assert_empty_plan();

    let colleague = project.neighbour();
    colleague
        .write("main.tf", NETWORK)
        .env("TRUEUP_STATE", team.display());
    colleague.var("tags", r#"["blue"]"#).apply_ok();
    assert_eq!(tags(&project), json!(["blue"]));

    let old = project.read(STATE);
    project
        .run_with_input("state push -", &old)
        .exits(1)
        .shows("-force");
    project.run_with_input("state push -force -", &old).exits(0);
    assert_eq!(
        colleague.state()["objects"][MAIN]["declared"]["tags"],
        json!(["red"])
    );
}

#[test]
fn a_mistyped_setting_is_not_passed_over() {
    let project = Project::new(NETWORK);
    project.write("trueup.toml", "\nstat = 's3://bucket'");
    project
        .refuses("apply -auto-approve")
        .shows("trueup.toml:2");
    project
        .env("TRUEUP_STATE", "s4://bucket")
        .refuses("plan")
        .shows("s3://BUCKET/PREFIX");
}

#[cfg(unix)]
#[test]
fn a_call_that_cannot_be_journalled_is_not_sent() {
    let project = applied();
    let before = project.read(STATE);
    let long = "x".repeat(200);
    let block =
        format!("resource \"scaleway_vpc_private_network\" \"{long}\" {{ name = \"{long}\" }}");
    project.write("more.tf", block);

    // With files limited to one block, the journal's write stops partway, as on a full disk.
    let apply = project.command("apply -auto-approve");
    let mut limited = std::process::Command::new("/bin/sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh"]);
    limited
        .arg(apply.get_program())
        .args(apply.get_args())
        .current_dir(project.path(""));
    limited.env_clear().envs(
        apply
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    let output = limited.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        errors.contains("cannot write trueup.state.json.journal"),
        "{errors}"
    );
    assert_eq!(output.status.code(), Some(1));
    assert_eq!((networks(&project).len(), project.read(STATE)), (1, before));

    project.apply_ok();
    assert_eq!(networks(&project).len(), 2);
}
