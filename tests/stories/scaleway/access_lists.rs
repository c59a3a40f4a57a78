use serde_json::json;

use super::cloud::{CLUSTER, DATABASE, applied, calls, key, rules, texts};

const RULES: &str = r#"
  acl_rules { ip = "192.0.2.9/24" }
  acl_rules { ip = "198.51.100.7" }
"#;

fn cluster_acl(lines: &str) -> String {
    format!(
        "resource \"scaleway_k8s_acl\" \"main\" {{\ncluster_id = scaleway_k8s_cluster.main.id\n{lines}\n}}\n"
    )
}

fn database_acl(lines: &str) -> String {
    format!(
        "resource \"scaleway_rdb_acl\" \"main\" {{\ninstance_id = scaleway_rdb_instance.main.id\n{lines}\n}}\n"
    )
}

#[test]
fn a_clusters_list_shows_what_it_overwrites_and_warns_when_it_reopens() {
    let project = applied(&[CLUSTER]);
    project.write(
        "acl.tf",
        cluster_acl(&format!("{RULES}acl_rules {{ scaleway_ranges = true }}")),
    );
    project.plan().shows("0.0.0.0/0");
    project.apply_ok();
    let live = rules(&project, "clusters");
    assert_eq!(texts(&live, "ip"), ["192.0.2.0/24", "198.51.100.7/32"]);
    assert_eq!(live[2]["scaleway_ranges"], true);
    project.assert_empty_plan();

    project
        .write("acl.tf", "")
        .apply_ok()
        .shows("opens the cluster's API server");
    assert_eq!(texts(&rules(&project, "clusters"), "ip"), ["0.0.0.0/0"]);
}

#[test]
fn no_ip_allowed_removes_a_rule_from_the_console() {
    let project = applied(&[CLUSTER, &cluster_acl("no_ip_allowed = true")]);
    assert!(rules(&project, "clusters").is_empty());
    project.assert_empty_plan();
    let list = format!("{}/acls", key(&project, "clusters"));
    project.sim.edit(&list, |list| {
        list["rules"] = json!([{ "ip": "0.0.0.0/0", "description": "" }])
    });
    assert_eq!(calls(&project.apply_ok()), ["PUT acls"]);
    assert!(rules(&project, "clusters").is_empty());
}

#[test]
fn a_databases_list_ignores_the_servers_description_and_is_emptied_on_destroy() {
    let project = applied(&[DATABASE]);
    project.write("acl.tf", database_acl(RULES)).apply_ok();
    assert_eq!(
        texts(&rules(&project, "instances"), "description"),
        ["IP allowed"; 2]
    );
    project.assert_empty_plan();
    assert_eq!(
        calls(&project.write("acl.tf", "").apply_ok()),
        ["DELETE acls"]
    );
    assert!(rules(&project, "instances").is_empty());
}

#[test]
fn a_list_longer_than_a_page_is_read_whole() {
    let lines = "dynamic \"acl_rules\" {\nfor_each = range(130)\ncontent { ip = \"192.0.2.${acl_rules.value}\" }\n}";
    let project = applied(&[DATABASE, &database_acl(lines)]);
    assert_eq!(rules(&project, "instances").len(), 130);
    project.assert_empty_plan();
}

#[test]
fn rules_that_cannot_work_fail_the_plan() {
    let project = applied(&[CLUSTER, DATABASE]);
    for (acl, message) in [
        (
            database_acl("acl_rules { ip = \"/32\" }"),
            "is not an address",
        ),
        (
            database_acl("acl_rules { ip = \"2001:db8::/32\" }"),
            "takes only IPv4",
        ),
        (
            cluster_acl("acl_rules { description = \"office\" }"),
            "exactly one of ip and scaleway_ranges",
        ),
        (
            cluster_acl(&format!("{RULES}no_ip_allowed = true")),
            "cannot be true while",
        ),
    ] {
        project.write("acl.tf", acl).refuses("plan").shows(message);
    }
}
