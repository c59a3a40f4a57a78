//! The conformance kit on each bundled adapter, with the simulator's stored JSON as a second judge.
//!
//! `WALK=text` plays only the cases whose names contain it.

mod stored;

use std::path::Path;
use std::time::Duration;

use trueup_runtime::adapters::{Catalog, CatalogOptions};
use trueup_runtime::conformance::{Kit, cases};
use trueup_sim::{Options, Simulator};

use crate::harness::repository;
use stored::Auditor;

/// Plays the cases that `chosen` picks by name.
fn walk(component: &str, chosen: impl Fn(&str) -> bool) {
    let options = Options {
        operation_duration: Duration::ZERO,
        keep_log: false,
        ..Options::default()
    };
    let sim = Simulator::start(options).unwrap();
    let component =
        std::fs::read(repository().join(format!("host/cli/bundled/{component}.wasm"))).unwrap();
    let filter = std::env::var("WALK").unwrap_or_default();

    let failures = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut catalog = Catalog::new(CatalogOptions {
            cache: Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")),
            environment: sim.environment().into_iter().collect(),
            simulated: true,
            ..CatalogOptions::default()
        })
        .unwrap();
        let manifest = catalog.inspect(component.clone()).await.unwrap();
        catalog.add(component, &manifest.name, None).unwrap();
        let mut cases = cases(&manifest);
        cases.retain(|case| chosen(&case.name));
        assert!(!cases.is_empty());

        let kit = Kit::open(&catalog, &manifest, Some(Duration::from_millis(300)))
            .await
            .unwrap();
        let mut failures = Vec::new();
        for case in cases.iter().filter(|case| case.name.contains(&filter)) {
            let mut auditor = Auditor::new(&sim, case);
            if let Err(failure) = kit.play(case, &mut |taken| auditor.audit(&taken)).await {
                failures.push(format!("{}: {failure}", case.name));
            }
        }
        kit.close()
            .await
            .unwrap_or_else(|left| failures.push(left.to_string()));
        failures
    });
    assert!(
        failures.is_empty(),
        "{} failed:\n{}",
        failures.len(),
        failures.join("\n")
    );
}

const INLINE_POOL: &str = "google_container_cluster.node_pool";
const DEFAULT_POOL: &str = "google_container_cluster.node_config";
const POOL: &str = "google_container_node_pool";

#[test]
fn google_pool() {
    walk("google", |name| name.starts_with(POOL));
}

#[test]
fn google_default_pool() {
    walk("google", |name| name.starts_with(DEFAULT_POOL));
}

#[test]
fn google_inline_pool() {
    walk("google", |name| name.starts_with(INLINE_POOL));
}

#[test]
fn google_cluster() {
    walk("google", |name| {
        ![POOL, DEFAULT_POOL, INLINE_POOL]
            .iter()
            .any(|home| name.starts_with(home))
    });
}

#[test]
fn aws() {
    walk("aws", |_| true);
}

#[test]
fn scaleway() {
    walk("scaleway", |_| true);
}

#[test]
fn ovh() {
    walk("ovh", |_| true);
}

#[test]
fn ionos() {
    walk("ionos", |_| true);
}

const AKS_DEFAULT_POOL: &str = "azurerm_kubernetes_cluster.default_node_pool";
const AKS_POOL: &str = "azurerm_kubernetes_cluster_node_pool";

#[test]
fn azure_pool() {
    walk("azure", |name| name.starts_with(AKS_POOL));
}

#[test]
fn azure_default_pool() {
    walk("azure", |name| name.starts_with(AKS_DEFAULT_POOL));
}

#[test]
fn azure_cluster() {
    walk("azure", |name| {
        !name.starts_with(AKS_POOL) && !name.starts_with(AKS_DEFAULT_POOL)
    });
}
