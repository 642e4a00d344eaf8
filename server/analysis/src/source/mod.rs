//! Files as they are read and parsed, and places in them.

mod files;
mod generated;
mod kind;
mod layer;
mod nodes;
mod pattern;
mod text;
mod unprepared;

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use foreplan_syntax::{File, MAX_BYTES, NodeId, Span, SyntaxError};
use foreplan_value::FileId;
use rustc_hash::FxHashSet;

pub use files::{Entry, EntryKind, Files, MemoryFiles, Node, relative_path};
pub(crate) use files::{with_native_separators, with_slashes};
pub use generated::Omitted;
pub(crate) use generated::{Origin, declares_objects};
pub use kind::*;
pub(crate) use layer::Overlay;
pub use layer::{Layer, Version};
pub use pattern::FilePattern;
pub use text::{UNDECODED, decode, encode_like};
pub(crate) use unprepared::is_sample;
pub use unprepared::{Unprepared, has_template_markers, rendered_name};

type Parser = Box<dyn FnOnce() -> File + Send>;

/// The text and the tree of one file, as it was when it was read.
pub struct Source {
    pub id: FileId,
    pub path: Arc<Path>,
    /// Bytes that are not UTF-8 stand as [`UNDECODED`].
    pub text: Arc<String>,
    /// It is parsed when it is first used. The call graph needs only the text of most files.
    pub tree: LazyLock<File, Parser>,
    line_starts: OnceLock<Vec<u32>>,
    /// How many characters start before each stretch of the text, so that a column of a huge line is found at once.
    characters: OnceLock<Vec<usize>>,
    nodes: OnceLock<nodes::NodeIndex>,
    origin: Option<Box<Origin>>,
    /// Set if it has no text only because the checkout is not prepared. Its one error is then not a mistake.
    pub unprepared: Option<Unprepared>,
    pub(crate) places_with_secrets: OnceLock<PlacesWithSecrets>,
}

/// Lines and columns start at 1, and columns count characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Where in a file a name or a string looks like a secret.
pub(crate) struct PlacesWithSecrets {
    /// The indices of top-level blocks.
    pub blocks: BTreeSet<usize>,
    pub attributes: FxHashSet<NodeId>,
}

impl Source {
    /// `earlier` is another version of the file, whose unchanged blocks need not be parsed again.
    pub(crate) fn new(
        id: FileId,
        path: Arc<Path>,
        content: io::Result<Arc<[u8]>>,
        earlier: Option<&Arc<Source>>,
    ) -> Source {
        let (text, parser) = match text_of(content) {
            Ok(text) => (text.clone(), parser_for(&path, text, earlier)),
            Err(error) => (Arc::default(), Box::new(|| unreadable(error)) as Parser),
        };
        let (tree, (line_starts, characters, nodes, places_with_secrets)) = (LazyLock::new(parser), Default::default());
        Source {
            id,
            path,
            text,
            tree,
            line_starts,
            characters,
            nodes,
            origin: None,
            unprepared: None,
            places_with_secrets,
        }
    }

    pub(crate) fn unprepared(id: FileId, path: Arc<Path>, reason: Unprepared) -> Source {
        let error = io::Error::other(format!("it {}", reason.predicate()));
        Source { unprepared: Some(reason), ..Source::new(id, path, Err(error), None) }
    }

    /// The same text with an empty tree, for a file whose text is not an HCL body.
    pub(crate) fn without_tree(&self) -> Source {
        Source {
            text: self.text.clone(),
            tree: LazyLock::new(Box::new(File::default)),
            ..Source::new(self.id, self.path.clone(), Ok(Arc::default()), None)
        }
    }

    /// Whether it has no text because it is missing, too large, not text or not prepared.
    pub fn is_unreadable(&self) -> bool {
        self.text.is_empty() && !self.tree.errors.is_empty()
    }

    pub fn is_json(&self) -> bool {
        is_json(&self.path)
    }

    /// False under `.terraform`, and if it is generated. [`Root::owns`](crate::Root::owns) also knows of modules that are installed elsewhere.
    pub fn is_owned(&self) -> bool {
        is_owned(&self.path) && !self.is_generated()
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// Whether a span here and one in another version of this file are sure to parse alike.
    pub(crate) fn has_same_text(&self, span: Span, other: &Source, other_span: Span) -> bool {
        let is_sound = |source: &Source, span: Span| {
            source.tree.errors.iter().all(|error| error.span.end < span.start || span.end < error.span.start)
        };
        (std::ptr::eq(self, other) && span == other_span)
            || (self.id == other.id
                && self.slice(span) == other.slice(other_span)
                && is_sound(self, span)
                && is_sound(other, other_span)
                && !self.is_json())
    }

    /// A byte order mark takes no column.
    pub fn position(&self, offset: u32) -> Position {
        let starts = self.line_starts.get_or_init(|| {
            let first = if self.text.starts_with('\u{feff}') { 3 } else { 0 };
            std::iter::once(first).chain(self.text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect()
        });
        let line = starts.partition_point(|start| *start <= offset).max(1);
        Position {
            line,
            column: self.characters_before(offset).saturating_sub(self.characters_before(starts[line - 1])) + 1,
        }
    }

    fn characters_before(&self, offset: u32) -> usize {
        const STRETCH: usize = 1024;
        let count = |bytes: &[u8]| bytes.iter().filter(|byte| **byte & 0xc0 != 0x80).count();
        let (bytes, offset) = (self.text.as_bytes(), self.text.len().min(offset as usize));
        let totals = self.characters.get_or_init(|| {
            let running = bytes.chunks(STRETCH).scan(0, |total, stretch| {
                *total += count(stretch);
                Some(*total)
            });
            std::iter::once(0).chain(running).collect()
        });
        totals[offset / STRETCH] + count(&bytes[offset / STRETCH * STRETCH..offset])
    }
}

pub(crate) fn is_owned(path: &Path) -> bool {
    !path.components().any(|component| component.as_os_str() == ".terraform")
}

fn text_of(content: io::Result<Arc<[u8]>>) -> Result<Arc<String>, SyntaxError> {
    let (message, is_past_limit) = match content {
        Err(error) => (format!("This file cannot be read: {error}."), error.kind() == ErrorKind::FileTooLarge),
        Ok(bytes) if bytes.contains(&0) => {
            ("This file is UTF-16 or binary, but it must be saved as UTF-8.".into(), false)
        }
        Ok(bytes) if bytes.len() > MAX_BYTES => {
            (format!("This file cannot be read: it is over {} MiB.", MAX_BYTES >> 20), true)
        }
        Ok(bytes) => return Ok(Arc::new(decode(&bytes).into_owned())),
    };
    Err(SyntaxError { span: Span::default(), message, is_past_limit })
}

fn parser_for(path: &Path, text: Arc<String>, earlier: Option<&Arc<Source>>) -> Parser {
    let (is_json, kind) = (is_json(path), FileKind::of(path));
    let earlier = earlier.filter(|earlier| LazyLock::get(&earlier.tree).is_some()).cloned();
    Box::new(move || match (is_json, kind) {
        (_, FileKind::Settings) => File::default(),
        (false, FileKind::Configuration) => match earlier {
            Some(earlier) => foreplan_syntax::parse_again(&text, &earlier.text, &earlier.tree),
            None => foreplan_syntax::parse(&text),
        },
        (false, _) => foreplan_syntax::parse_variables(&text),
        (true, FileKind::Configuration) => foreplan_syntax::parse_json(&text),
        (true, kind) if kind.is_test_or_mock() => foreplan_syntax::parse_json_test(&text),
        (true, kind) if kind.may_be_terragrunt() => foreplan_syntax::parse_json_terragrunt(&text),
        (true, _) => foreplan_syntax::parse_json_variables(&text),
    })
}

fn unreadable(error: SyntaxError) -> File {
    let mut tree = File { errors: vec![error], ..File::default() };
    tree.body.damaged = true;
    tree
}

impl std::fmt::Debug for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.fmt(formatter)
    }
}

/// A span in the text of a file as it was analysed. Locations compare by path and span.
#[derive(Debug, Clone)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Location {
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    pub fn start(&self) -> Position {
        self.source.position(self.span.start)
    }

    pub fn end(&self) -> Position {
        self.source.position(self.span.end)
    }

    pub fn text(&self) -> &str {
        self.source.slice(self.span)
    }

    pub fn first_line(&self) -> Location {
        let length = self.text().lines().next().map_or(0, str::len) as u32;
        Location { source: self.source.clone(), span: Span { start: self.span.start, end: self.span.start + length } }
    }

    /// The same text in a later version of its file. None unless it lies in an attribute or a header that is unchanged.
    pub fn in_later(&self, later: &Arc<Source>) -> Option<Location> {
        let header = self.source.tree.body.blocks.iter().find(|block| block.header().contains(self.span));
        let attribute = self.source.attribute_at(self.span.start).map(|attribute| (attribute.id, attribute.span));
        let (id, old) = header.map(|block| (block.id, block.header())).or(attribute)?;
        let new =
            later.span_of(id).filter(|new| later.slice(*new) == self.source.slice(old) && old.contains(self.span))?;
        let moved = |offset: u32| offset - old.start + new.start;
        Some(Location {
            source: later.clone(),
            span: Span { start: moved(self.span.start), end: moved(self.span.end) },
        })
    }

    fn key(&self) -> (&Path, Span) {
        (self.path(), self.span)
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Location {}

impl PartialOrd for Location {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Location {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.key().cmp(&other.key())
    }
}

impl std::hash::Hash for Location {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
