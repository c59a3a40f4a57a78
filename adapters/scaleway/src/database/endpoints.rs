//! The `load_balancer` and `private_network` blocks, which are one list of endpoints in the API.

use trueup_adapter_sdk::row::{block, boolean, integer, objects, string};
use trueup_adapter_sdk::{Call, Document, Error, Json, Method, Result, Row, Update, Value, json};

use super::table::RESTORED;
use crate::api::{self, ENDPOINTS, INSTANCES};
use crate::ids;

pub(super) const PUBLIC: &str = "load_balancer";
pub(super) const PRIVATE: &str = "private_network";

const PUBLIC_OUTPUTS: &[&str] = &[
    "endpoint_ip",
    "endpoint_port",
    "load_balancer.endpoint_id",
    "load_balancer.ip",
    "load_balancer.port",
    "load_balancer.name",
    "load_balancer.hostname",
];
const PRIVATE_OUTPUTS: &[&str] = &[
    "private_ip",
    "private_network.endpoint_id",
    "private_network.ip",
    "private_network.port",
    "private_network.name",
    "private_network.hostname",
    "private_network.zone",
];

pub(super) fn rows() -> [Row; 5] {
    let address = || {
        [
            string("endpoint_id", "The endpoint's UUID."),
            string("ip", "Its address."),
            string("name", "Its name, if it has one."),
            string("hostname", "Its host name, if it has one."),
        ]
        .map(Row::output)
    };
    let mut public = vec![integer("port", "Its port.").output()];
    public.extend(address());
    let mut private = vec![
        string("pn_id", "The private network.").required(),
        string("ip_net", "A fixed address with its prefix length.")
            .computed()
            .unset_if("")
            .releases(),
        boolean(
            "enable_ipam",
            "Whether Scaleway picks the address, as it does without `ip_net`. Beside `ip_net`, \
             true has no effect.",
        )
        .computed()
        .releases(),
        integer("port", "Scaleway picks it, so writing it only checks it.")
            .computed()
            .unset_if(0)
            .releases()
            .with(|field| field.samples = vec![5432.into()]),
        string("zone", "Scaleway picks it, so writing it only checks it.")
            .computed()
            .unset_if("")
            .releases()
            .with(|field| field.samples = vec!["fr-par-1".into()]),
    ];
    private.extend(address());
    [
        block(
            PUBLIC,
            "A public endpoint. An empty instance that is created with neither block gets one, and \
             deleting the block leaves it. A restored instance has one only if this is written.",
            public,
        )
        .computed_unless(RESTORED)
        .switch(|_| true)
        .clears()
        .affects(PUBLIC_OUTPUTS),
        block(
            PRIVATE,
            "An endpoint in a private network. A change deletes it and makes a new one.",
            private,
        )
        .switch(|_| true)
        .clears()
        .affects(PRIVATE_OUTPUTS)
        .json_samples(
            r#"{"pn_id": "${scaleway_vpc_private_network.id}", "enable_ipam": true}"#,
            r#"{"pn_id": "${scaleway_vpc_private_network.id}", "ip_net": "192.168.1.42/24"}"#,
        ),
        string("endpoint_ip", "Deprecated: the public endpoint's address.").output(),
        integer("endpoint_port", "Deprecated: the public endpoint's port.").output(),
        objects(
            "private_ip",
            "The private addresses that Scaleway picked. Empty if the API key may not read IPAM.",
            [
                string("id", "Its id in IPAM."),
                string("address", "With its prefix length."),
            ],
        )
        .output()
        .on_demand(),
    ]
    .map(Row::by_hand)
}

/// Fills in `enable_ipam`, which follows from `ip_net`, so that deleting that line is a change too.
/// Files that were generated from an IPAM endpoint have both, and so do files that mean a fixed
/// address, since Scaleway's provider lets `ip_net` win. Only the address can be compared then.
pub(super) fn state_address_source(document: &mut Document) {
    const IPAM: &str = "private_network.enable_ipam";
    const FIXED: &str = "private_network.ip_net";
    if !document.is_known(IPAM) || !document.value[PRIVATE].is_object() {
        return;
    }
    let is_fixed = (document.is_known(FIXED)).then(|| document.value.text(FIXED).is_some());
    let value = &mut document.value;
    match (value.at(IPAM).as_bool(), is_fixed) {
        (None, Some(is_fixed)) => value.put(IPAM, !is_fixed),
        (Some(true), None | Some(true)) => drop(value.pull(IPAM)),
        _ => {}
    }
}

/// No request can ask for a port or a zone, so a new endpoint for their sake would change nothing.
pub(super) fn refuse_what_scaleway_picks(update: &Update) -> Result<()> {
    if ["pn_id", "ip_net", "enable_ipam"]
        .iter()
        .any(|member| update.touches(&format!("{PRIVATE}.{member}")))
    {
        return Ok(());
    }
    for member in ["port", "zone"] {
        let path = format!("{PRIVATE}.{member}");
        if update.touches(&path) && update.desired.is_known(&path) {
            let live = update.live.value.at(&path);
            let message =
                format!("Scaleway picks {path}, and picked {live}; write that, or leave it out");
            return Err(Error::invalid(&path, message));
        }
    }
    Ok(())
}

fn find<'a>(raw: &'a Value, kind: &str) -> Option<&'a Value> {
    raw.items("endpoints")
        .iter()
        .find(|endpoint| !endpoint[kind].is_null())
}

pub(super) fn decode(raw: &Value, value: &mut Value) {
    for kind in [PUBLIC, PRIVATE] {
        let Some(endpoint) = find(raw, kind) else {
            continue;
        };
        let text = |member| endpoint.text(member).unwrap_or_default();
        value[kind] = json!({
            "endpoint_id": text("id"), "ip": text("ip"), "port": endpoint["port"],
            "name": text("name"), "hostname": text("hostname"),
        });
        if kind == PUBLIC {
            value.put("endpoint_ip", text("ip"));
            value.put("endpoint_port", endpoint["port"].clone());
        } else {
            let region = raw.text("region").unwrap_or_default();
            let block = &mut value[kind];
            block.put(
                "pn_id",
                format!("{region}/{}", text("private_network.private_network_id")),
            );
            block.put("ip_net", text("private_network.service_ip"));
            block.put(
                "enable_ipam",
                text("private_network.provisioning_mode") == "ipam",
            );
            block.put("zone", text("private_network.zone"));
        }
    }
}

/// What the API takes to make the endpoint that the files declare in the block `kind`.
pub(super) fn spec(desired: &Value, kind: &str) -> Option<Value> {
    let block = desired.get(kind).filter(|block| !block.is_null())?;
    let Some(network) = block.text("pn_id").map(ids::bare) else {
        return Some(json!({ kind: {} }));
    };
    Some(match block.text("ip_net") {
        Some(address) => json!({ kind: { "private_network_id": network, "service_ip": address } }),
        None => json!({ kind: { "private_network_id": network, "ipam_config": {} } }),
    })
}

/// An endpoint cannot be changed. One that is only added goes first, so that moving from public to
/// private never leaves the database without one.
pub(super) fn calls(update: &Update) -> Vec<Call> {
    let id = &update.live.id;
    let mut kinds = [PUBLIC, PRIVATE];
    kinds.sort_by_key(|kind| update.live.value[kind].is_object());
    let mut calls = Vec::new();
    for kind in kinds.into_iter().filter(|kind| update.touches(kind)) {
        // In the preview of a create, the endpoint has no id yet.
        let old = Some(&update.live.value[kind])
            .filter(|endpoint| endpoint.is_object())
            .map(|endpoint| endpoint.text("endpoint_id").unwrap_or("{id}"));
        let delete = old.map(|old| api::delete(ENDPOINTS.one(&format!("{id}/{old}"))));
        let create = spec(&update.desired.value, kind).map(|spec| {
            api::write(
                Method::Post,
                INSTANCES.under(id, "endpoints"),
                json!({ "endpoint_spec": spec }),
            )
        });
        calls.extend(
            delete
                .into_iter()
                .chain(create)
                .map(|request| Call::new(request).delivering([kind])),
        );
    }
    calls
}
