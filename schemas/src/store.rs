//! The stored form of a provider, the same for bundled and cached data, and of a provider's history.
//!
//! A file is `MAGIC`, the format version and a CRC-32 of the rest (both little-endian `u32`), then a [`Body`] in
//! postcard. Types that are neighbours by name share a compressed chunk: alone they would compress badly, and all
//! together they would be slow to open.
//!
//! In format 2, the [`Details`] of a provider's type follow its [`Resource`], and a flag follows the schema of the
//! `provider` block. Format 1 is the same without them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use miniz_oxide::inflate::{DecompressError, TINFLStatus, decompress_to_vec_with_limit};
use semver::Version;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::{Details, Error, Mode, Resource};

const MAGIC: &[u8] = b"foreplan schema\n";
const FORMAT: u32 = 2;
const CHUNK_BYTES: usize = 32 * 1024;
/// No real chunk comes near this size. A file in a repository is not trusted.
const MAX_INFLATED_BYTES: usize = 256 << 20;
const COMPRESSION_LEVEL: u8 = 9;

#[derive(Serialize, Deserialize)]
pub(crate) struct Body<'a> {
    pub source: &'a str,
    pub version: &'a str,
    configuration: &'a [u8],
    index: &'a [u8],
    chunks: &'a [u8],
}

/// The index is a list of these, sorted by mode and name.
#[derive(Serialize, Deserialize)]
struct Entry {
    mode: Mode,
    name: SmolStr,
    /// Within the compressed chunks.
    chunk: Range<usize>,
    /// Within the chunk once it is inflated.
    offset: usize,
}

/// What a file holds for each type.
pub(crate) trait StoredType: Sized {
    fn decode(bytes: &[u8]) -> postcard::Result<Self>;
}

impl StoredType for (Resource, Details) {
    fn decode(bytes: &[u8]) -> postcard::Result<Self> {
        let (resource, rest) = postcard::take_from_bytes(bytes)?;
        // Format 1 has no details, and a later release may store a kind of constraint that this one cannot read.
        Ok((resource, postcard::from_bytes(rest).unwrap_or_default()))
    }
}

/// `resources` are [encoded](encode), and sorted by mode and name.
pub(crate) fn write(
    source: &str,
    version: &Version,
    configuration: &impl Serialize,
    resources: impl Iterator<Item = ((Mode, SmolStr), Vec<u8>)>,
) -> Vec<u8> {
    let (mut index, mut chunks, mut open_chunk) = (Vec::new(), Vec::new(), Vec::new());
    let mut members = Vec::new();
    let mut encoded = resources.peekable();
    while let Some((key, bytes)) = encoded.next() {
        members.push((key, open_chunk.len()));
        open_chunk.extend(bytes);
        if encoded.peek().is_none_or(|(_, next)| open_chunk.len() + next.len() > CHUNK_BYTES) {
            let start = chunks.len();
            chunks.extend(deflate(&std::mem::take(&mut open_chunk)));
            let entry = |((mode, name), offset)| Entry { mode, name, chunk: start..chunks.len(), offset };
            index.extend(members.drain(..).map(entry));
        }
    }
    let body = encode(&Body {
        source,
        version: &version.to_string(),
        configuration: &deflate(&encode(configuration)),
        index: &deflate(&encode(&index)),
        chunks: &chunks,
    });
    [MAGIC, &FORMAT.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
}

/// The checksum and what it covers.
fn split(file: &[u8]) -> Result<(u32, &[u8]), Error> {
    let rest = file.strip_prefix(MAGIC).ok_or(Error::NotProviderData)?;
    let (format, rest) = rest.split_first_chunk().ok_or(Error::Damaged)?;
    match u32::from_le_bytes(*format) {
        1..=FORMAT => {
            let (checksum, body) = rest.split_first_chunk().ok_or(Error::Damaged)?;
            Ok((u32::from_le_bytes(*checksum), body))
        }
        other => Err(Error::UnsupportedFormat(other)),
    }
}

pub(crate) fn verify(file: &[u8]) -> Result<(), Error> {
    let (checksum, body) = split(file)?;
    if crc32fast::hash(body) == checksum { Ok(()) } else { Err(Error::Damaged) }
}

impl<'a> Body<'a> {
    pub fn of(file: &'a [u8]) -> Result<Self, Error> {
        postcard::from_bytes(split(file)?.1).map_err(|_| Error::Damaged)
    }

    fn configuration<T: DeserializeOwned>(&self) -> Result<T, Error> {
        inflate(self.configuration, 0..usize::MAX, |bytes| postcard::from_bytes(bytes))
    }

    fn index(&self) -> Result<Vec<Entry>, Error> {
        inflate(self.index, 0..usize::MAX, |bytes| postcard::from_bytes(bytes))
    }

    /// `next` follows `entry` in the index.
    fn resource<T: StoredType>(&self, entry: &Entry, next: Option<&Entry>) -> Result<T, Error> {
        let end = next.filter(|next| next.chunk == entry.chunk).map_or(usize::MAX, |next| next.offset);
        inflate(self.chunks.get(entry.chunk.clone()).ok_or(Error::Damaged)?, entry.offset..end, T::decode)
    }
}

/// A file whose types are each decoded on first use.
pub(crate) struct Table<T> {
    pub file: Cow<'static, [u8]>,
    slots: OnceLock<Vec<Slot<T>>>,
}

struct Slot<T> {
    entry: Entry,
    decoded: OnceLock<Option<Box<T>>>,
}

impl<T: StoredType> Table<T> {
    pub fn new(file: Cow<'static, [u8]>) -> Self {
        Self { file, slots: OnceLock::new() }
    }

    /// What is stored apart from the types.
    pub fn configuration<C: DeserializeOwned + Default>(&self) -> C {
        Body::of(&self.file).and_then(|body| body.configuration()).unwrap_or_default()
    }

    /// A type's place among [`Self::keys`].
    pub fn position(&self, mode: Mode, name: &str) -> Option<usize> {
        self.slots().binary_search_by_key(&(mode, name), |slot| (slot.entry.mode, &slot.entry.name)).ok()
    }

    pub fn get(&self, mode: Mode, name: &str) -> Option<&T> {
        let (slots, index) = (self.slots(), self.position(mode, name)?);
        let Slot { entry, decoded } = &slots[index];
        let next = slots.get(index + 1).map(|slot| &slot.entry);
        let decode = || Body::of(&self.file).and_then(|body| body.resource(entry, next)).ok().map(Box::new);
        decoded.get_or_init(decode).as_deref()
    }

    /// In sorted order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = (Mode, &str)> {
        self.slots().iter().map(|slot| (slot.entry.mode, slot.entry.name.as_str()))
    }

    fn slots(&self) -> &[Slot<T>] {
        self.slots.get_or_init(|| {
            let index = Body::of(&self.file).and_then(|body| body.index()).unwrap_or_default();
            index.into_iter().map(|entry| Slot { entry, decoded: OnceLock::new() }).collect()
        })
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("the model holds nothing that postcard refuses")
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec(bytes, COMPRESSION_LEVEL)
}

/// Inflates no further than the end of the part that is wanted.
fn inflate<T>(compressed: &[u8], part: Range<usize>, decode: fn(&[u8]) -> postcard::Result<T>) -> Result<T, Error> {
    let bytes = match decompress_to_vec_with_limit(compressed, part.end.min(MAX_INFLATED_BYTES)) {
        Ok(bytes) | Err(DecompressError { status: TINFLStatus::HasMoreOutput, output: bytes }) => bytes,
        Err(_) => return Err(Error::Damaged),
    };
    decode(bytes.get(part.start..).ok_or(Error::Damaged)?).map_err(|_| Error::Damaged)
}
