//! The crate's example, against a fake host.

#[path = "fixtures/acme.rs"]
pub mod acme;

use acme::ADAPTER;
use trueup_adapter_sdk::manifest::{Omitted, OnRemoval, Presence};
use trueup_adapter_sdk::*;

#[test]
fn the_manifest_comes_from_the_table() {
    let manifest = ADAPTER.describe();
    let fields = &manifest.resources["acme_pool"].fields;
    assert_eq!(fields.get("id").unwrap().presence, Presence::Output);
    assert_eq!(fields.get("labels").unwrap().on_removal, OnRemoval::Clear);
    assert_eq!(fields.get("node_count").unwrap().samples, [1, 2]);
    assert!(manifest.settings[0].field.sensitive);
}

#[test]
fn an_adapter_that_uses_nothing_newer_keeps_format_1() {
    assert_eq!(ADAPTER.describe().format, 1);
}

#[test]
fn a_table_gives_omissions_a_meaning_only_where_they_can_have_one() {
    fn table() -> Table {
        let disk = [row::integer("size", ""), row::string("kind", "").required()];
        Table::snake_case([
            row::boolean("spot", ""),
            row::block("disk", "", disk).computed(),
            row::string("note", "").omitted_is_unmanaged(),
            row::string("password", "").write_only(),
            row::boolean("protected", "").local(),
            row::string("status", "").output(),
        ])
        .omitted_is_default()
    }
    let adapter = Adapter {
        data_sources: &[DataSource {
            name: "acme_machine",
            doc: "",
            aliases: &[],
            table,
            read: |_, arguments| Ok(arguments.clone()),
        }],
        ..ADAPTER
    };
    let manifest = adapter.describe();
    assert_eq!(manifest.format, 2);
    let fields = &manifest.data_sources["acme_machine"].fields;
    let is_default = |path: &str| fields.at(path).unwrap().omitted == Omitted::Default;
    assert!(is_default("spot") && is_default("disk.size"));
    for path in [
        "disk",
        "disk.kind",
        "note",
        "password",
        "protected",
        "status",
    ] {
        assert!(!is_default(path), "{path}");
    }
}

#[test]
fn only_a_404_reads_as_gone() {
    let cx = Context::fake(&ADAPTER, json!({}), |request| match &*request.path {
        "pools/a" => Response::new(200, &json!({"name": "a", "nodeCount": 2})),
        "pools/b" => Response::new(404, &json!({})),
        _ => Response::new(403, &json!({"message": "no entry"})),
    });
    let options = ReadOptions {
        wanted: Vec::new(),
        raw: false,
    };
    let pool = ADAPTER.resource("acme_pool").unwrap();
    let readings = pool
        .read(&cx, &["a", "b", "c/d"].map(String::from), &options)
        .unwrap();
    let [Ok(Some(found)), Ok(None), Err(Error::Vendor(refusal))] = &readings[..] else {
        panic!("{readings:?}");
    };
    assert_eq!(
        found.value,
        json!({"id": "a", "name": "a", "node_count": 2})
    );
    assert_eq!(
        (&*refusal.request, &*refusal.message),
        ("GET pools/c%2Fd", "no entry")
    );
}

#[test]
fn lists_are_followed_to_their_last_page() {
    let cx = Context::fake(&ADAPTER, json!({}), |request| {
        match (&*request.path, request.query.is_empty()) {
            ("long", true) => Response::new(200, &json!({"items": [1], "next": "2"})),
            ("long", false) => Response::new(200, &json!({"items": [2]})),
            _ => Response::new(404, &json!({})),
        }
    });
    let first_pages = vec![Request::get("api", "gone"), Request::get("api", "long")];
    let lists = cx.list_all(first_pages, "items", |request, _, page, _| {
        Some(request.clone().query("page", page.text("next")?))
    });
    assert_eq!(lists, [Ok(None), Ok(Some(vec![json!(1), json!(2)]))]);
}
