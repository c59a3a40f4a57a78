//! Files as people save them give the same plan as clean ones, or a message that names the cause.

use super::{beside_a_cluster, stored_pool};

const CLEAN: &str = r#"# Réseau 東京
resource "google_container_node_pool" "größe" { // the only pool
  name       = "p"
  cluster    = google_container_cluster.main.name
  location   = "us-central1-a"
  node_count = 1 /* for now */
  node_config {
    spot = true
    metadata = {
      note = <<-END
        première ligne
        東京
      END
    }
  }
}
"#;

const JSON: &str = r#"{"resource": {"google_container_node_pool": {"größe": {
  "name": "p", "cluster": "${google_container_cluster.main.name}", "location": "us-central1-a", "node_count": 1,
  "node_config": [{"spot": true, "metadata": {"note": "première ligne\n東京\n"}}]}}}}"#;

#[test]
fn every_way_of_saving_a_file_plans_the_same() {
    let project = beside_a_cluster(CLEAN);
    project.apply_ok();
    let stored = stored_pool(&project, "p").unwrap();
    assert_eq!(
        stored["config"]["metadata"]["note"],
        "première ligne\n東京\n"
    );

    for text in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace("  ", "\t").trim_end().to_owned(),
        CLEAN.replace("= 1", "= \"1\"").replace("true", "\"true\""),
        CLEAN.replace("première", "premie\u{300}re"),
    ] {
        project.write("main.tf", text);
        project.assert_empty_plan();
    }
    project.write("main.tf", "").write("pool.tf.json", JSON);
    project.assert_empty_plan();
}

#[test]
fn what_cannot_be_read_is_named() {
    let utf16 = format!("\u{feff}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let project = beside_a_cluster("");
    for (bytes, cause) in [
        (utf16, "save it as UTF-8"),
        (b"# R\xe9seau\n".to_vec(), "save it as UTF-8"),
        (CLEAN.replace("\"p\"", "“p”").into_bytes(), "curly quotes"),
        (
            CLEAN.replace("  spot", "\u{a0} spot").into_bytes(),
            "non-breaking",
        ),
    ] {
        project.write("main.tf", bytes);
        project
            .refuses("apply -auto-approve")
            .shows("main.tf")
            .shows(cause);
    }
}
