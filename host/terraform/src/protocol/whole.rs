//! A message with the fields that trueup has not declared, which prost alone would drop.

use std::ops::{Deref, DerefMut};

use bytes::Bytes;
use prost::encoding::{DecodeContext, decode_key, skip_field};
use prost::{DecodeError, Message};

#[derive(Clone, Default)]
pub(crate) struct Whole<M> {
    declared: M,
    others: Vec<u8>,
}

impl<M: Message + Default> Whole<M> {
    pub(crate) fn decode(bytes: &Bytes) -> Result<Self, DecodeError> {
        let (mut rest, mut others) = (bytes.clone(), Vec::new());
        while !rest.is_empty() {
            let mut field = rest.clone();
            let (tag, wire_type) = decode_key(&mut rest)?;
            skip_field(wire_type, tag, &mut rest, DecodeContext::default())?;
            field.truncate(field.len() - rest.len());
            if M::decode(field.clone())?.encoded_len() == 0 {
                others.extend_from_slice(&field);
            }
        }
        let declared = M::decode(bytes.clone())?;
        Ok(Self { declared, others })
    }

    pub(crate) fn encode(&self) -> Bytes {
        // A declared field that arrived empty is among the others, and the later of two wins.
        [self.others.clone(), self.declared.encode_to_vec()]
            .concat()
            .into()
    }
}

impl<M> From<M> for Whole<M> {
    fn from(declared: M) -> Self {
        let others = Vec::new();
        Self { declared, others }
    }
}

impl<M> Deref for Whole<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.declared
    }
}

impl<M> DerefMut for Whole<M> {
    fn deref_mut(&mut self) -> &mut M {
        &mut self.declared
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::{Note, PlanReply};

    #[derive(Clone, PartialEq, Message)]
    struct LaterReply {
        #[prost(bytes = "vec", tag = "3")]
        private: Vec<u8>,
        #[prost(message, repeated, tag = "4")]
        notes: Vec<LaterNote>,
        #[prost(string, repeated, tag = "90")]
        texts: Vec<String>,
        #[prost(fixed64, tag = "91")]
        number: u64,
    }

    #[derive(Clone, PartialEq, Message)]
    struct LaterNote {
        #[prost(string, tag = "2")]
        summary: String,
        #[prost(bool, tag = "50")]
        flag: bool,
    }

    #[test]
    fn fields_of_a_later_protocol_survive_an_edit() {
        let note = |summary: &str, flag| LaterNote {
            summary: summary.into(),
            flag,
        };
        let mut later = LaterReply {
            private: b"old".to_vec(),
            notes: vec![note("theirs", true)],
            texts: vec!["a".into(), String::new(), "b".into()],
            number: 7,
        };
        let mut reply = Whole::<PlanReply>::decode(&later.encode_to_vec().into()).unwrap();
        reply.private = Bytes::from_static(b"new");
        reply.notes.push(Note::warning("ours", "").into_bytes());

        later.private = b"new".to_vec();
        later.notes.push(note("ours", false));
        assert_eq!(LaterReply::decode(reply.encode()).unwrap(), later);
    }
}
