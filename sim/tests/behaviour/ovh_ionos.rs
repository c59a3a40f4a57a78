//! The refusals and oddities of OVHcloud and IONOS that a correct adapter never meets.

use serde_json::{Value, json};

use crate::client::{Gke, options};

struct Api {
    client: Gke,
    root: &'static str,
    token: &'static str,
}

impl Api {
    fn start(root: &'static str, token: &'static str) -> Self {
        Self {
            client: Gke::start(options()),
            root,
            token,
        }
    }

    fn send(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let request = self
            .client
            .request(method, &format!("{}/{path}", self.root));
        let reply = request.bearer_auth(self.token).json(&body).send().unwrap();
        (reply.status().as_u16(), reply.json().unwrap_or_default())
    }

    /// Creates an object in a collection, lets that finish, and returns its path.
    #[track_caller]
    fn create(&self, collection: &str, body: Value) -> String {
        let (status, created) = self.send("POST", collection, body);
        assert!(status < 300, "{created}");
        self.client.sim.finish_operations();
        format!("{collection}/{}", created["id"].as_str().unwrap())
    }

    #[track_caller]
    fn refuses(&self, method: &str, path: &str, body: Value, status: u16, words: &str) {
        let reply = self.send(method, path, body);
        assert!(
            reply.0 == status && reply.1.to_string().contains(words),
            "{reply:?}"
        );
    }
}

#[test]
fn ovh_refuses_partial_templates_unknown_fields_and_writes_to_a_busy_pool() {
    let ovh = Api::start("/ovh/1.0/cloud/project/p", "sim-ovh-access-token");
    let cluster = ovh.create("kube", json!({ "region": "GRA9" }));
    let pool = ovh.create(
        &format!("{cluster}/nodepool"),
        json!({ "flavorName": "b3-8" }),
    );

    let metadata = json!({ "labels": {}, "annotations": {}, "finalizers": [] });
    ovh.refuses(
        "PUT",
        &pool,
        json!({ "template": { "metadata": metadata } }),
        400,
        "[template.spec]",
    );
    ovh.refuses(
        "PUT",
        &pool,
        json!({ "name": "other" }),
        400,
        "unknown property",
    );
    ovh.refuses(
        "PUT",
        &pool,
        json!({ "maxNodes": 0 }),
        400,
        "desiredNodes (1)",
    );
    assert_eq!(ovh.send("PUT", &pool, json!({ "desiredNodes": 3 })).0, 200);
    ovh.refuses("DELETE", &pool, json!({}), 409, "UPSCALING");
}

#[test]
fn ovh_refuses_a_timestamp_that_is_off_its_clock() {
    let client = Gke::start(options());
    let request = (client.request("GET", "/ovh/1.0/auth/details"))
        .header("X-Ovh-Application", "sim-ovh-application-key")
        .header("X-Ovh-Consumer", "sim-ovh-consumer-key")
        .header("X-Ovh-Timestamp", "1700000000");
    assert_eq!(
        request.send().unwrap().json::<Value>().unwrap()["errorCode"],
        "QUERY_TIME_OUT"
    );
}

#[test]
fn ionos_keeps_what_a_put_omits_and_refuses_what_a_get_returns() {
    let ionos = Api::start("/ionos/cloudapi/v6", "sim-ionos-token");
    let wrap = |properties: Value| json!({ "properties": properties });
    let datacenter = ionos.create("datacenters", wrap(json!({ "location": "de/fra" })));
    let cluster = ionos.create("k8s", wrap(json!({ "name": "c" })));
    let properties = json!({
        "name": "p",
        "datacenterId": datacenter.rsplit('/').next(),
        "nodeCount": 1,
        "coresCount": 1,
        "ramSize": 2048,
        "availabilityZone": "AUTO",
        "storageType": "SSD",
        "storageSize": 20,
        "labels": { "a": "b" },
    });
    let pool = ionos.create(&format!("{cluster}/nodepools"), wrap(properties));

    let zeros = ionos.send("GET", &pool, json!({})).1["properties"]["autoScaling"].take();
    ionos.refuses(
        "PUT",
        &pool,
        wrap(json!({ "nodeCount": 1, "autoScaling": zeros })),
        422,
        "minNodeCount",
    );
    ionos.refuses(
        "PUT",
        &pool,
        wrap(json!({ "nodeCount": 1, "name": "p" })),
        422,
        "properties.name",
    );
    ionos.refuses(
        "PUT",
        &pool,
        wrap(json!({ "labels": {} })),
        422,
        "nodeCount",
    );
    ionos.refuses(
        "DELETE",
        &datacenter,
        json!({}),
        403,
        "is delete-protected by",
    );

    let (status, updated) = ionos.send("PUT", &pool, wrap(json!({ "nodeCount": 2 })));
    assert_eq!(
        (status, &updated["properties"]["labels"]),
        (202, &json!({ "a": "b" }))
    );
    ionos.refuses("DELETE", &pool, json!({}), 422, "VDC-14-1832");
}
