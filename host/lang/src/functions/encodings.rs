//! Base64, character sets, URLs and CSV.

use std::collections::BTreeSet;
use std::io::{Read, Write};

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use encoding_rs::Encoding;
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::signature::Shape::{Any, Str};
use super::signature::{Call, Function, function, invalid};
use crate::error::{Error, Result};
use crate::{Type, Value, limits};

pub(super) const TABLE: &[Function] = &[
    function("base64decode", &[Str], Str, |call| {
        utf8(from_base64(call.text(0)?)?)
    }),
    function("base64encode", &[Str], Str, |call| {
        Ok(to_base64(call.text(0)?))
    }),
    function("base64gunzip", &[Str], Str, gunzip),
    function("base64gzip", &[Str], Str, gzip),
    function("csvdecode", &[Str], Any, decode_csv),
    function("textdecodebase64", &[Str, Str], Str, decode_text),
    function("textencodebase64", &[Str, Str], Str, encode_text),
    function("urldecode", &[Str], Str, decode_url),
    function("urlencode", &[Str], Str, |call| {
        Ok(utf8_percent_encode(call.text(0)?, ESCAPED_IN_QUERY)
            .to_string()
            .replace(' ', "+")
            .into())
    }),
];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);
const ESCAPED_IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b' ');

pub(super) fn to_base64(bytes: impl AsRef<[u8]>) -> Value {
    BASE64.encode(bytes).into()
}

fn from_base64(text: &str) -> Result<Vec<u8>> {
    BASE64
        .decode(text.replace(['\r', '\n'], ""))
        .map_err(|error| invalid(error).context("this is not base64"))
}

pub(super) fn utf8(bytes: Vec<u8>) -> Result<Value> {
    String::from_utf8(bytes)
        .map(Value::from)
        .map_err(|_| invalid("the bytes are not UTF-8 text"))
}

/// Unpacks to the same text as Terraform's result does, but the compressed bytes can differ.
fn gzip(call: &mut Call) -> Result<Value> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder
        .write_all(call.text(0)?.as_bytes())
        .and_then(|()| encoder.finish())
        .map(to_base64)
        .map_err(invalid)
}

fn gunzip(call: &mut Call) -> Result<Value> {
    let (packed, mut bytes) = (from_base64(call.text(0)?)?, Vec::new());
    MultiGzDecoder::new(&packed[..])
        .take(limits::STRING_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(invalid)?;
    limits::check_string(bytes.len())?;
    utf8(bytes)
}

fn decode_url(call: &mut Call) -> Result<Value> {
    let text = call.text(0)?.replace('+', " ");
    if text
        .split('%')
        .skip(1)
        .any(|rest| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() < 2)
    {
        return Err(invalid("a % must be followed by two hexadecimal digits"));
    }
    utf8(percent_decode_str(&text).collect())
}

fn decode_csv(call: &mut Call) -> Result<Value> {
    let mut reader = csv::Reader::from_reader(call.text(0)?.as_bytes());
    let header = reader.headers().map_err(invalid)?.clone();
    if header.is_empty() || header.iter().collect::<BTreeSet<_>>().len() < header.len() {
        return Err(invalid("the first line must name each column once"));
    }
    let (mut rows, mut size) = (Vec::new(), 0);
    for record in reader.records() {
        let row = Value::object(
            header
                .iter()
                .zip(record.map_err(invalid)?.iter().map(Value::from)),
        );
        size += row.size();
        limits::check_size(size)?;
        rows.push(row);
    }
    Ok(Value::list(
        Type::object(header.iter().map(|name| (name, Type::String))),
        rows,
    ))
}

enum Charset {
    /// Each byte up to this one is the character of that number.
    Direct(u8),
    /// Big-endian, after a byte-order mark.
    Utf16,
    Other(&'static Encoding),
}

/// Terraform takes IANA's names. The web's aliases in encoding_rs often mean another character
/// set, so only its exact names are used.
fn charset(name: &str) -> Result<Charset> {
    match name.to_ascii_lowercase().as_str() {
        "us-ascii" => Ok(Charset::Direct(0x7f)),
        "iso-8859-1" | "latin1" => Ok(Charset::Direct(0xff)),
        "utf-16" => Ok(Charset::Utf16),
        _ => match Encoding::for_label(name.as_bytes()) {
            Some(encoding) if encoding.name().eq_ignore_ascii_case(name) => {
                Ok(Charset::Other(encoding))
            }
            _ => Err(Error::fatal(format!(
                "the character set {name:?} is not supported"
            ))),
        },
    }
}

fn encode_text(call: &mut Call) -> Result<Value> {
    let text = call.text(0)?;
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| Some(text.encode_utf16().flat_map(order).collect());
    let bytes: Option<Vec<u8>> = match charset(call.text(1)?)? {
        Charset::Direct(last) => text
            .chars()
            .map(|c| u8::try_from(c).ok().filter(|byte| *byte <= last))
            .collect(),
        Charset::Utf16 => utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
        Charset::Other(encoding) if encoding == encoding_rs::UTF_16BE => {
            utf16(text, u16::to_be_bytes)
        }
        Charset::Other(encoding) if encoding == encoding_rs::UTF_16LE => {
            utf16(text, u16::to_le_bytes)
        }
        Charset::Other(encoding) => {
            let (bytes, _, is_lossy) = encoding.encode(text);
            (!is_lossy).then(|| bytes.into())
        }
    };
    bytes
        .map(to_base64)
        .ok_or_else(|| invalid("the text has a character that this character set lacks"))
}

fn decode_text(call: &mut Call) -> Result<Value> {
    let bytes = from_base64(call.text(0)?)?;
    let text: Option<String> = match charset(call.text(1)?)? {
        Charset::Direct(last) => bytes
            .iter()
            .map(|byte| (*byte <= last).then_some(char::from(*byte)))
            .collect(),
        Charset::Utf16 => {
            let (text, _, is_lossy) = encoding_rs::UTF_16BE.decode(&bytes);
            (!is_lossy).then(|| text.into())
        }
        Charset::Other(encoding) => encoding
            .decode_without_bom_handling_and_without_replacement(&bytes)
            .map(String::from),
    };
    text.map(Value::from)
        .ok_or_else(|| invalid("the bytes are not text in this character set"))
}
