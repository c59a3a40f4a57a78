//! A component as an OCI image, in the CNCF's layout for WebAssembly.

use oci_client::client::{Config, ImageLayer};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use serde_json::json;
use wit_component::DecodedWasm;

use crate::adapters::digest_of;

pub(super) const LAYER_TYPE: &str = "application/wasm";
const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";

pub(super) struct Image {
    pub(super) layers: [ImageLayer; 1],
    pub(super) config: Config,
    pub(super) manifest: OciImageManifest,
}

impl Image {
    /// `None` if the bytes are not a component.
    pub(super) fn of(component: Vec<u8>) -> Option<Self> {
        let DecodedWasm::Component(wit, world) = wit_component::decode(&component).ok()? else {
            return None;
        };
        let world = &wit.worlds[world];
        let [imports, exports] = [&world.imports, &world.exports]
            .map(|items| Vec::from_iter(items.keys().map(|key| wit.name_world_key(key))));
        let config = json!({
            "created": jiff::Timestamp::now().to_string(),
            "architecture": "wasm",
            "os": "wasip2",
            "layerDigests": [digest_of(&component)],
            "component": { "imports": imports, "exports": exports },
        });
        let config = Config::new(config.to_string(), CONFIG_TYPE.to_owned(), None);
        let layers = [ImageLayer::new(component, LAYER_TYPE.to_owned(), None)];
        let manifest = OciImageManifest {
            media_type: Some(OCI_IMAGE_MEDIA_TYPE.to_owned()),
            ..OciImageManifest::build(&layers, &config, None)
        };
        Some(Self {
            layers,
            config,
            manifest,
        })
    }
}
