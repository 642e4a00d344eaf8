//! The latest analysis, and how to put its places in the client's terms.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use foreplan_analysis::{Location, Source};
use foreplan_ide as ide;
use foreplan_rules::{Checker, Edit, Report};
use foreplan_syntax::Span;
use ropey::Rope;
use tower_lsp_server::ls_types::{
    self as lsp, DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, Position, Range, TextDocumentEdit,
    TextDocumentPositionParams, TextEdit, Uri, WorkspaceEdit,
};

use super::folders::Folders;
use super::preferences::Preferences;
use super::session::{Abilities, Document};

pub struct View<'a> {
    /// Empty for a request that needs only the text.
    pub report: &'a Report,
    pub checker: &'a Checker,
    pub abilities: Abilities,
    pub preferences: &'a Preferences,
    pub changes: &'a super::changes::Changes,
    /// The module folders of the workspace and of the open files, sorted.
    pub modules: &'a [PathBuf],
    /// `modules` are only those near the open files, so a caller that would rule a fix out may be missing.
    pub is_partial: bool,
    pub documents: &'a HashMap<PathBuf, Document>,
    pub folders: &'a Folders,
    pub memo: Memo,
}

/// Of the files that were asked about so far.
#[derive(Default)]
pub struct Memo {
    texts: RefCell<HashMap<PathBuf, Rope>>,
    keys: RefCell<HashMap<PathBuf, PathBuf>>,
}

impl<'a> View<'a> {
    /// None for a file that is not Terraform's.
    pub fn document(&self, uri: &Uri) -> Option<ide::Document<'a>> {
        ide::Document::new(self.checker, self.modules, &super::uri::to_path(uri)?)
    }

    /// For a feature that a companion leaves to the other server.
    pub fn unless_companion(&self) -> Option<&Self> {
        (!self.preferences.companion).then_some(self)
    }

    pub fn cursor(&self, at: &TextDocumentPositionParams) -> Option<(ide::Document<'a>, u32)> {
        let document = self.document(&at.text_document.uri)?;
        let offset = self.offset(&document.source, at.position);
        Some((document, offset))
    }

    pub fn offset(&self, source: &Source, position: Position) -> u32 {
        let mark = if position.line == 0 { self.hidden_columns(source) } else { 0 };
        let position = Position::new(position.line, position.character.saturating_add(mark));
        self.abilities.encoding.offset(&self.rope(source), position)
    }

    pub fn range(&self, location: &Location) -> Range {
        self.range_in(&location.source, location.span)
    }

    pub fn range_in(&self, source: &Source, span: Span) -> Range {
        let (range, mark) = (self.abilities.encoding.range(&self.rope(source), span), self.hidden_columns(source));
        let shift = |at: Position| if at.line == 0 { Position::new(0, at.character.saturating_sub(mark)) } else { at };
        Range::new(shift(range.start), shift(range.end))
    }

    pub fn location(&self, location: &Location) -> Option<lsp::Location> {
        Some(lsp::Location::new(self.uri(location.path())?, self.range(location)))
    }

    fn rope(&self, source: &Source) -> Rope {
        let mut texts = self.memo.texts.borrow_mut();
        texts.entry(source.path.to_path_buf()).or_insert_with(|| Rope::from_str(&source.text)).clone()
    }

    /// An editor drops the byte order mark when it loads a file.
    fn hidden_columns(&self, source: &Source) -> u32 {
        if !source.text.starts_with('\u{feff}') || self.version(&source.path).is_some() {
            return 0;
        }
        self.abilities.encoding.range(&self.rope(source), Span::new(0, 3)).end.character
    }

    /// The path that documents are kept under. A module may have been reached through a linked folder.
    pub fn key(&self, path: &Path) -> PathBuf {
        self.memo.keys.borrow_mut().entry(path.to_owned()).or_insert_with(|| crate::disk::in_real_folder(path)).clone()
    }

    pub fn uri(&self, path: &Path) -> Option<Uri> {
        let key = self.key(path);
        self.documents
            .get(&key)
            .map(|open| open.uri.clone())
            .or_else(|| Uri::from_file_path(self.folders.spelling(&key)))
    }

    pub fn rule_page(&self, rule: &str) -> Option<lsp::CodeDescription> {
        let page = self.abilities.links_rules.then(|| super::pages::of(rule))??;
        Some(lsp::CodeDescription { href: Uri::from_file_path(page)? })
    }

    pub fn version(&self, path: &Path) -> Option<i32> {
        self.documents.get(&self.key(path)).map(|open| open.version)
    }

    /// None if it would have to move a byte that is not UTF-8, which the protocol cannot say.
    pub fn workspace_edit(&self, edits: &[Edit]) -> Option<WorkspaceEdit> {
        if edits.iter().any(|edit| edit.location.source.has_undecoded(edit.location.span)) {
            return None;
        }
        let mut files = BTreeMap::<&Path, Vec<TextEdit>>::new();
        for edit in edits {
            files
                .entry(edit.location.path())
                .or_default()
                .push(TextEdit::new(self.range(&edit.location), edit.text.clone()));
        }
        files.values_mut().for_each(|edits| edits.sort_by_key(|edit| (edit.range.start, edit.range.end)));
        if !self.abilities.takes_versioned_edits {
            let changes = files.into_iter().map(|(path, edits)| Some((self.uri(path)?, edits)));
            return Some(WorkspaceEdit::new(changes.collect::<Option<_>>()?));
        }
        let changes = files.into_iter().map(|(path, edits)| {
            let text_document =
                OptionalVersionedTextDocumentIdentifier { uri: self.uri(path)?, version: self.version(path) };
            Some(TextDocumentEdit { text_document, edits: edits.into_iter().map(OneOf::Left).collect() })
        });
        let document_changes = Some(DocumentChanges::Edits(changes.collect::<Option<_>>()?));
        Some(WorkspaceEdit { document_changes, ..Default::default() })
    }
}
