//! Digests of strings and files, and UUIDs.

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

use super::encodings::to_base64;
use super::filesystem::read;
use super::signature::Shape::Str;
use super::signature::{Call, Function, function, invalid};
use crate::error::Result;
use crate::{Type, Value};

pub(super) const TABLE: &[Function] = &[
    function("base64sha256", &[Str], Str, |call| {
        Ok(to_base64(Sha256::digest(call.text(0)?)))
    }),
    function("base64sha512", &[Str], Str, |call| {
        Ok(to_base64(Sha512::digest(call.text(0)?)))
    }),
    function("filebase64sha256", &[Str], Str, |call| {
        Ok(to_base64(Sha256::digest(read(call)?)))
    }),
    function("filebase64sha512", &[Str], Str, |call| {
        Ok(to_base64(Sha512::digest(read(call)?)))
    }),
    function("filemd5", &[Str], Str, |call| {
        Ok(in_hex::<Md5>(read(call)?))
    }),
    function("filesha1", &[Str], Str, |call| {
        Ok(in_hex::<Sha1>(read(call)?))
    }),
    function("filesha256", &[Str], Str, |call| {
        Ok(in_hex::<Sha256>(read(call)?))
    }),
    function("filesha512", &[Str], Str, |call| {
        Ok(in_hex::<Sha512>(read(call)?))
    }),
    function("md5", &[Str], Str, |call| Ok(in_hex::<Md5>(call.text(0)?))),
    function("sha1", &[Str], Str, |call| {
        Ok(in_hex::<Sha1>(call.text(0)?))
    }),
    function("sha256", &[Str], Str, |call| {
        Ok(in_hex::<Sha256>(call.text(0)?))
    }),
    function("sha512", &[Str], Str, |call| {
        Ok(in_hex::<Sha512>(call.text(0)?))
    }),
    function("uuid", &[], Str, |call| {
        Ok(call
            .evaluator
            .scope
            .uuid()
            .map_or(Value::unknown(Type::String), Value::from))
    }),
    function("uuidv5", &[Str, Str], Str, named_uuid),
];

fn in_hex<D: Digest>(bytes: impl AsRef<[u8]>) -> Value {
    hex::encode(D::digest(bytes)).into()
}

fn named_uuid(call: &mut Call) -> Result<Value> {
    let namespace = match call.text(0)? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => other
            .parse()
            .map_err(|_| invalid("the namespace must be dns, url, oid, x500 or a UUID"))?,
    };
    Ok(Uuid::new_v5(&namespace, call.text(1)?.as_bytes())
        .to_string()
        .into())
}
