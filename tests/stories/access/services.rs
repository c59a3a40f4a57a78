//! What any vendor's manifest may say: settings in its URLs, and credentials for each service.

use std::sync::LazyLock;

use serde_json::json;
use trueup_adapter_sdk::manifest::Manifest;

use super::scene::{Mock, Scene, ok};

#[test]
fn a_service_can_have_credentials_of_its_own() {
    fn manifest() -> Manifest {
        let setting = |name: &str| json!({"field": {"name": name}});
        let own = json!({"schemes": [{"scheme": "header", "header": "X-Key", "token": "key"}]});
        serde_json::from_value(json!({
            "settings": [setting("url"), setting("token"), setting("key")],
            "services": {"api": {"url_setting": "url"}, "logs": {"url_setting": "url", "auth": own}},
            "auth": {"schemes": [{"scheme": "bearer", "token": "token"}]},
        }))
        .unwrap()
    }
    let scene = Scene::new(manifest, |_| ok("[]"));
    scene.provider("url = \"{mock}\"\ntoken = \"usual\"\nkey = \"own\"");
    scene.ask(json!([{"service": "api"}, {"service": "logs"}]));
    let seen = scene.planned();
    let sent = Vec::from_iter(
        seen.iter()
            .map(|it| (it.header("authorization"), it.header("x-key"))),
    );
    assert_eq!(sent, [("Bearer usual", ""), ("", "own")]);
}

#[test]
fn a_setting_fills_one_segment_of_a_base_url_and_of_a_token_url() {
    // A manifest is made by a plain function, and has to name the port.
    static SERVER: LazyLock<Mock> =
        LazyLock::new(|| Mock::start(|_| ok(json!({"access_token": "granted"}))));
    fn manifest() -> Manifest {
        let setting = |name: &str| json!({"field": {"name": name}});
        serde_json::from_value(json!({
            "settings": [setting("team"), setting("zone"), setting("id"), setting("secret")],
            "services": {"api": {"base_url": SERVER.url("/{zone}/v1"), "region_setting": "zone"}},
            "auth": {"schemes": [{
                "scheme": "client_credentials", "client_id": "id", "client_secret": "secret",
                "token_urls": {"api": SERVER.url("/{team}/token")},
            }]},
        }))
        .unwrap()
    }
    let scene = Scene::new(manifest, |_| ok("[]"));
    scene.provider("team = \"shop\"\nzone = \"east\"\nid = \"a\"\nsecret = \"b\"");
    scene.ask(json!([{"service": "api", "path": "a"}, {"service": "api@west", "path": "a"}]));
    scene.ok("plan");
    let paths = Vec::from_iter(SERVER.take().into_iter().map(|it| it.path));
    assert_eq!(paths, ["/shop/token", "/east/v1/a", "/west/v1/a"]);

    scene.edit("provider.tf", "shop", "../admin");
    scene.fails("plan").shows("`team` may hold only");
    assert!(SERVER.take().is_empty());
}
