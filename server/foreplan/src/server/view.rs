//! The latest analysis, and how to put its places in the client's terms.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use foreplan_analysis::Location;
use foreplan_rules::{Checker, Report};
use ropey::Rope;
use tower_lsp_server::ls_types::{Position, Range, Uri};

use super::folders::Folders;
use super::session::{Abilities, Document};

pub struct View<'a> {
    pub report: &'a Report,
    pub checker: &'a Checker,
    pub abilities: Abilities,
    documents: &'a HashMap<PathBuf, Document>,
    folders: &'a Folders,
    /// Of the files that were asked about so far.
    texts: RefCell<HashMap<PathBuf, Rope>>,
    keys: RefCell<HashMap<PathBuf, PathBuf>>,
}

impl<'a> View<'a> {
    pub fn new(
        report: &'a Report,
        checker: &'a Checker,
        abilities: Abilities,
        documents: &'a HashMap<PathBuf, Document>,
        folders: &'a Folders,
    ) -> Self {
        Self { report, checker, abilities, documents, folders, texts: RefCell::default(), keys: RefCell::default() }
    }

    /// The path that documents are kept under. A module may have been reached through a linked folder.
    pub fn key(&self, path: &Path) -> PathBuf {
        self.keys.borrow_mut().entry(path.to_owned()).or_insert_with(|| crate::disk::in_real_folder(path)).clone()
    }

    pub fn uri(&self, path: &Path) -> Option<Uri> {
        let key = self.key(path);
        self.documents
            .get(&key)
            .map(|open| open.uri.clone())
            .or_else(|| Uri::from_file_path(self.folders.spelling(&key)))
    }

    pub fn version(&self, path: &Path) -> Option<i32> {
        self.documents.get(&self.key(path)).map(|open| open.version)
    }

    pub fn range(&self, location: &Location) -> Range {
        let text = &location.source.text;
        let mut texts = self.texts.borrow_mut();
        let rope = texts.entry(location.path().to_owned()).or_insert_with(|| Rope::from_str(text));
        let range = self.abilities.encoding.range(rope, location.span);
        if !text.starts_with('\u{feff}') || self.version(location.path()).is_some() {
            return range;
        }
        // An editor drops the byte order mark when it loads a file.
        let mark = self.abilities.encoding.range(rope, foreplan_syntax::Span::new(0, 3)).end.character;
        let shift = |at: Position| if at.line == 0 { Position::new(0, at.character.saturating_sub(mark)) } else { at };
        Range::new(shift(range.start), shift(range.end))
    }
}
