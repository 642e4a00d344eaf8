//! Bytes to text, and edited text back to bytes.

use std::borrow::Cow;

/// What stands in the text for bytes that are not UTF-8.
pub const UNDECODED: char = char::REPLACEMENT_CHARACTER;

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// The bytes of an edited version of `original`, with the original bytes in the place of each [`UNDECODED`].
///
/// None if the edit added or removed one. An edit must keep them in order too.
pub fn encode_like(original: &[u8], edited: &str) -> Option<Vec<u8>> {
    let mut undecoded = original.utf8_chunks().flat_map(|chunk| {
        let written = chunk.valid().matches(UNDECODED).map(str::as_bytes);
        written.chain(Some(chunk.invalid()).filter(|bytes| !bytes.is_empty()))
    });
    let mut parts = edited.split(UNDECODED).map(str::as_bytes);
    let mut bytes = parts.next()?.to_vec();
    for part in parts {
        bytes.extend([undecoded.next()?, part].concat());
    }
    undecoded.next().is_none().then_some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_bytes_that_are_not_utf8() {
        let original = b"a=1 # \xe9\xe9 \xef\xbf\xbd \xf0\x9f";
        let edited = decode(original).replace('=', " = ");
        assert_eq!(encode_like(original, &edited).unwrap(), b"a = 1 # \xe9\xe9 \xef\xbf\xbd \xf0\x9f");
        assert_eq!(encode_like(original, &edited.replacen(UNDECODED, "", 1)), None);
        assert_eq!(encode_like(original, &format!("{edited}{UNDECODED}")), None);
    }
}
