//! Files that are not trusted stay inside their checkout, and cannot unmask secrets.

use crate::harness::Folder;

fn untrusted(fixture: &str) -> Folder {
    let mut folder = Folder::new(fixture);
    folder.write("../outside/main.tf", "output \"o\" { value = \"secret\" }");
    folder.write(".git/config", "token");
    folder.write("terraform.tfstate", "{}");
    folder.write("inside.txt", "fine");
    folder.options.untrusted = true;
    folder
}

fn output(value: &str) -> String {
    format!("output \"o\" {{ value = {value} }}")
}

#[test]
fn functions_read_only_the_checkouts_own_files() {
    untrusted(&output("file(\"inside.txt\")")).check("o = \"fine\"");
    for value in [
        "file(\"../outside/main.tf\")",
        "try(file(\"${path.cwd}/../outside/main.tf\"), 1)",
        "fileexists(\"../outside/missing\")",
        "fileset(\"..\", \"**\")",
        "file(\".git/config\")",
        "file(\"terraform.tfstate\")",
    ] {
        let found = untrusted(&output(value)).walk().concat();
        assert!(
            found.starts_with("main.tf:1: ") && found.contains("the policy does not allow"),
            "{value}: {found}"
        );
    }
}

#[test]
fn modules_stay_inside_the_checkout_which_may_be_wider_than_the_root() {
    let mut folder = untrusted(&format!(
        "module \"m\" {{ source = \"../outside\" }}\n{}",
        output("module.m.o")
    ));
    assert!(folder.walk().concat().contains("outside the checkout"));
    folder.options.checkout = Some(folder.options.root.join(".."));
    folder.check("o = \"secret\"");
}

#[cfg(unix)]
#[test]
fn links_lead_nowhere_outside() {
    for name in ["linked.tf", "x.auto.tfvars", "linked.txt"] {
        let folder = untrusted(&output("file(\"linked.txt\")"));
        std::os::unix::fs::symlink("../outside/main.tf", folder.options.root.join(name)).unwrap();
        assert!(
            folder.walk().concat().contains("outside the checkout"),
            "{name}"
        );
    }
}

#[test]
fn the_environment_stays_sensitive() {
    let mut folder = untrusted(&format!(
        "variable \"token\" {{}}\n{}",
        output("nonsensitive(var.token)")
    ));
    folder
        .options
        .environment
        .insert("TF_VAR_token".into(), "hunter2".into());
    folder.check("o = (sensitive)");
    folder.options.untrusted = false;
    folder.check("o = \"hunter2\"");
}
