//! Requests and replies against the vendors' own specs. The validator is `tests/interop/specs`.

use std::path::Path;

use serde_json::json;

use super::tools::{exits, provided, python};

fn validate(exchanges: &Path, code: i32) -> String {
    exits(
        code,
        python("specs").arg(provided("VENDORS")).arg(exchanges),
    )
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn every_exchange_of_the_stories_fits_its_vendors_spec() {
    let report = validate(&provided("EXCHANGES"), 0);
    assert!(
        !report.contains(": 0 distinct"),
        "a vendor was never called:\n{report}"
    );
    print!("{report}");
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn a_planted_field_is_found_in_each_vendors_requests_and_replies() {
    let writes = [
        (
            "google",
            "POST",
            "/container/v1/projects/p/locations/l/clusters",
            200,
        ),
        ("aws", "POST", "/eks/clusters/c/update-config", 200),
        (
            "azure",
            "PUT",
            "/subscriptions/s/resourceGroups/g/providers/Microsoft.ContainerService/managedClusters/c",
            201,
        ),
        ("scaleway", "PATCH", "/k8s/v1/regions/fr-par/pools/p", 200),
        ("ovh", "POST", "/1.0/cloud/project/p/kube", 200),
        ("ionos", "POST", "/cloudapi/v6/k8s", 202),
    ];
    let lines = writes.map(|(vendor, method, path, status)| {
        let exchange = json!({
            "vendor": vendor, "method": method, "path": path, "query": "", "status": status,
            "request_body": { "planted": 1 }, "response_body": { "planted": 1 }, "faulted": false,
        });
        format!("{exchange}\n")
    });
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("planted.jsonl"), lines.concat()).unwrap();

    let report = validate(folder.path(), 1);
    for (vendor, ..) in writes {
        for fault in ["request unknown planted", "reply unknown planted"] {
            let names_it = |line: &str| line.starts_with(vendor) && line.ends_with(fault);
            assert!(
                report.lines().any(names_it),
                "no {fault} for {vendor}:\n{report}"
            );
        }
    }
}
