//! The settings and services that the host's AWS and Azure schemes read by name.
//!
//! Each `manifest` is a start, to which an adapter adds its name, limits, settings and services.

pub mod aws;
pub mod azure;

use trueup_contract::{Setting, UrlVariant};

use crate::row::string;

/// A setting that is no argument of the `provider` block.
fn hidden(name: String, doc: &'static str, env: Vec<String>) -> Setting {
    let row = string("", doc).with(|field| field.name = name);
    Setting {
        env,
        hidden: true,
        ..row.into_setting(&[])
    }
}

fn variant(url: String, setting: &str, prefix: &str) -> UrlVariant {
    UrlVariant {
        url,
        when: [(setting.into(), prefix.into())].into(),
    }
}
