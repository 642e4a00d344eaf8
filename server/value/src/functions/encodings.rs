//! Text encodings and hashes.

use std::io::Read;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use sha2::Digest;
use uuid::Uuid;

use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::{Value, limits};

/// Go accepts trailing bits in the last character.
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define("base64encode(text: string) string", "A string in Base64.", |_, it| {
            Ok(in_base64(it[0].text().as_bytes()))
        }),
        define("base64decode(text: string) string", "The UTF-8 string that Base64 stands for.", |_, it| {
            utf8(&from_base64(&it[0])?)
        }),
        define("base64gzip(text: string) string", "A string compressed with gzip, in Base64.", |call, _| {
            call.unmodelled()
        }),
        define("base64gunzip(text: string) string", "Undoes `base64gzip`.", base64gunzip).since(None, Some(7)),
        define(
            "textencodebase64(text: string, encoding: string) string",
            "A string in a character encoding, in Base64.",
            textencodebase64,
        ),
        define(
            "textdecodebase64(text: string, encoding: string) string",
            "Undoes `textencodebase64`.",
            textdecodebase64,
        ),
        define("urlencode(text: string) string", "A string escaped for a URL's query.", |_, it| {
            Ok(Value::string(
                percent_encoding::utf8_percent_encode(it[0].text(), URL_ESCAPED).to_string().replace(' ', "+"),
            ))
        }),
        define("urldecode(text: string) string", "Undoes `urlencode`.", urldecode).since(None, Some(7)),
        define("md5(text: string) string", "The MD5 hash, in hexadecimal.", |_, it| {
            Ok(hex_hash::<md5::Md5>(it[0].text().as_bytes()))
        }),
        define("sha1(text: string) string", "The SHA-1 hash, in hexadecimal.", |_, it| {
            Ok(hex_hash::<sha1::Sha1>(it[0].text().as_bytes()))
        }),
        define("sha256(text: string) string", "The SHA-256 hash, in hexadecimal.", |_, it| {
            Ok(hex_hash::<sha2::Sha256>(it[0].text().as_bytes()))
        }),
        define("sha512(text: string) string", "The SHA-512 hash, in hexadecimal.", |_, it| {
            Ok(hex_hash::<sha2::Sha512>(it[0].text().as_bytes()))
        }),
        define("base64sha256(text: string) string", "The SHA-256 hash, in Base64.", |_, it| {
            Ok(base64_hash::<sha2::Sha256>(it[0].text().as_bytes()))
        }),
        define("base64sha512(text: string) string", "The SHA-512 hash, in Base64.", |_, it| {
            Ok(base64_hash::<sha2::Sha512>(it[0].text().as_bytes()))
        }),
        define("rsadecrypt(ciphertext: string, key: string) string", "Decrypts with an RSA private key.", |call, _| {
            call.unmodelled()
        }),
        define(
            "uuidv5(namespace: string, name: string) string",
            "The UUID of a name in a namespace, the same on every run.",
            uuidv5,
        ),
        define(
            "provider::terraform::encode_tfvars(value: any +NULL +UNTYPED) string",
            "An object as a .tfvars file.",
            |call, _| call.unmodelled(),
        )
        .since(Some(8), None)
        .nullable(),
        define(
            "provider::terraform::decode_tfvars(text: string) any",
            "Parses a .tfvars file into an object.",
            |call, _| call.unmodelled(),
        )
        .since(Some(8), Some(10)),
        define(
            "provider::terraform::encode_expr(value: any +NULL +UNTYPED) string",
            "A value as an expression.",
            |call, _| call.unmodelled(),
        )
        .since(Some(8), None)
        .nullable(),
    ]
}

pub(super) fn in_base64(bytes: &[u8]) -> Value {
    Value::string(BASE64.encode(bytes))
}

pub(super) fn hex_hash<Hash: Digest>(bytes: &[u8]) -> Value {
    Value::string(hex::encode(Hash::digest(bytes)))
}

pub(super) fn base64_hash<Hash: Digest>(bytes: &[u8]) -> Value {
    in_base64(&Hash::digest(bytes))
}

pub(super) fn utf8(bytes: &[u8]) -> Result<Value> {
    str::from_utf8(bytes).map_or_else(|_| fail("the bytes are not UTF-8"), |text| Ok(Value::string(text)))
}

fn from_base64(text: &Value) -> Result<Vec<u8>> {
    BASE64.decode(text.text().replace(['\r', '\n'], "")).or_else(|_| fail("the text is not valid Base64"))
}

fn base64gunzip(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (bytes, mut text) = (from_base64(&arguments[0])?, String::new());
    match flate2::read::MultiGzDecoder::new(&bytes[..]).take(limits::TEXT_BYTES as u64 + 1).read_to_string(&mut text) {
        Ok(_) if !bytes.is_empty() => Ok(Value::string(text)),
        _ => call.unmodelled(),
    }
}

fn textencodebase64(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let text = arguments[0].text();
    Ok(in_base64(&match arguments[1].text().to_ascii_uppercase().as_str() {
        "UTF-8" => text.as_bytes().to_vec(),
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => return call.unmodelled(),
    }))
}

fn textdecodebase64(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let bytes = from_base64(&arguments[0])?;
    let utf16 = |unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (pairs, []) => String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<u16>>()).ok(),
        _ => None,
    };
    let text = match arguments[1].text().to_ascii_uppercase().as_str() {
        "UTF-8" => str::from_utf8(&bytes).ok().map(str::to_owned),
        "UTF-16LE" => utf16(u16::from_le_bytes),
        "UTF-16BE" => utf16(u16::from_be_bytes),
        _ => return call.unmodelled(),
    };
    let text = text.filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
    text.map_or_else(|| fail("the bytes are not in that encoding"), |text| Ok(Value::string(text)))
}

fn urldecode(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let text = arguments[0].text().replace('+', " ");
    if !text.split('%').skip(1).all(|escape| escape.get(..2).is_some_and(|digits| hex::decode(digits).is_ok())) {
        return fail("an escape sequence is not valid");
    }
    percent_encoding::percent_decode_str(&text)
        .decode_utf8()
        .map_or_else(|_| call.unmodelled(), |text| Ok(Value::string(text)))
}

fn uuidv5(_: &Invocation, arguments: &[Value]) -> Result<Value> {
    let namespace = match arguments[0].text() {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => Uuid::parse_str(other).or_else(|_| fail("the namespace is neither a UUID nor a known name"))?,
    };
    Ok(Value::string(Uuid::new_v5(&namespace, arguments[1].text().as_bytes()).to_string()))
}
