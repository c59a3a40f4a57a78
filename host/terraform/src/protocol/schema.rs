//! What a provider says of itself: its abilities, and which attributes it computes.

use std::collections::HashMap;

use bytes::Bytes;
use prost::{DecodeError, Message};

use super::{Dynamic, Step};

/// A large provider has thousands of schemas, so each is decoded only when it is needed.
#[derive(Clone, PartialEq, Message)]
struct SchemaReply {
    #[prost(message, repeated, tag = "2")]
    resources: Vec<NamedSchema>,
    #[prost(message, optional, tag = "6")]
    abilities: Option<Abilities>,
}

#[derive(Clone, PartialEq, Message)]
struct NamedSchema {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(bytes = "bytes", tag = "2")]
    schema: Bytes,
}

#[derive(Clone, PartialEq, Message)]
struct Abilities {
    #[prost(bool, tag = "1")]
    plan_destroy: bool,
    #[prost(bool, tag = "2")]
    schema_optional: bool,
}

#[derive(Clone, PartialEq, Message)]
struct Schema {
    #[prost(message, optional, tag = "2")]
    block: Option<Block>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Block {
    #[prost(message, repeated, tag = "2")]
    attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = "3")]
    blocks: Vec<NestedBlock>,
}

#[derive(Clone, PartialEq, Message)]
struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(bool, tag = "6")]
    computed: bool,
}

#[derive(Clone, PartialEq, Message)]
struct NestedBlock {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, optional, tag = "2")]
    block: Option<Block>,
}

pub(crate) struct Schemas {
    resources: HashMap<String, Bytes>,
    /// Whether the provider itself expects to be asked to plan a delete.
    pub plans_deletes: bool,
    /// Whether it has to be asked for them before any other call.
    pub come_first: bool,
}

impl Schemas {
    pub(crate) fn decode(reply: &Bytes) -> Result<Self, DecodeError> {
        let reply = SchemaReply::decode(reply.clone())?;
        let (resources, abilities) = (
            reply.resources.into_iter(),
            reply.abilities.unwrap_or_default(),
        );
        Ok(Self {
            resources: resources.map(|it| (it.name, it.schema)).collect(),
            plans_deletes: abilities.plan_destroy,
            come_first: !abilities.schema_optional,
        })
    }

    /// The reply, asking Terraform to have deletes planned too.
    pub(crate) fn asking_for_deletes(reply: &Bytes) -> Bytes {
        let addition = SchemaReply {
            resources: Vec::new(),
            abilities: Some(Abilities {
                plan_destroy: true,
                ..Abilities::default()
            }),
        };
        // A second occurrence of a nested message is merged into the first.
        [&reply[..], &addition.encode_to_vec()].concat().into()
    }

    pub(crate) fn resource(&self, type_name: &str) -> Option<Block> {
        Schema::decode(self.resources.get(type_name)?.clone())
            .ok()?
            .block
    }
}

impl Block {
    pub(crate) fn computes(&self, name: &str) -> bool {
        (self.attributes.iter()).any(|it| it.name == name && it.computed)
    }

    /// What Terraform would propose for an update: the configuration, with the prior values of the
    /// computed attributes that it leaves out. Nested blocks are paired by position.
    pub(crate) fn proposed(&self, prior: &Dynamic, config: &Dynamic) -> Dynamic {
        let mut proposed = config.clone();
        for Attribute { name, .. } in self.attributes.iter().filter(|it| it.computed) {
            if config.member(name).is_null() {
                proposed.set_member(name, prior.member(name).clone());
            }
        }
        for nested in &self.blocks {
            let (name, Some(block)) = (&nested.name, &nested.block) else {
                continue;
            };
            let (prior, config) = (prior.member(name), config.member(name));
            let merged = match config {
                Dynamic::List(items) => {
                    let merge = |(at, item)| block.proposed(prior.at(&[Step::Index(at)]), item);
                    Dynamic::List(items.iter().enumerate().map(merge).collect())
                }
                _ => block.proposed(prior, config),
            };
            proposed.set_member(name, merged);
        }
        proposed
    }
}
