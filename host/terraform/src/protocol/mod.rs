//! The part of Terraform's plugin protocols 5 and 6 that trueup looks into.

mod dynamic;
mod messages;
mod schema;
mod whole;

pub(crate) use dynamic::{Dynamic, Step};
pub(crate) use messages::*;
pub(crate) use schema::{Block, Schemas};
pub(crate) use whole::Whole;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Version {
    Five = 5,
    Six = 6,
}

/// The calls that are not simply passed on. Their messages are laid out alike in both versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Schema,
    Configure,
    Read,
    Plan,
    Apply,
    Stop,
}

impl Method {
    pub(crate) fn at(version: Version, path: &str) -> Option<Self> {
        use Method::{Apply, Configure, Plan, Read, Schema, Stop};
        let mut all = [Schema, Configure, Read, Plan, Apply, Stop].into_iter();
        all.find(|method| method.path(version) == path)
    }

    pub(crate) fn path(self, version: Version) -> String {
        let name = match (self, version) {
            (Self::Schema, Version::Five) => "GetSchema",
            (Self::Schema, Version::Six) => "GetProviderSchema",
            (Self::Configure, Version::Five) => "Configure",
            (Self::Configure, Version::Six) => "ConfigureProvider",
            (Self::Stop, Version::Five) => "Stop",
            (Self::Stop, Version::Six) => "StopProvider",
            (Self::Read, _) => "ReadResource",
            (Self::Plan, _) => "PlanResourceChange",
            (Self::Apply, _) => "ApplyResourceChange",
        };
        format!("/tfplugin{}.Provider/{name}", version as u8)
    }
}
