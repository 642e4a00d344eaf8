//! A snapshot as a request sees it, and how to put its places in the client's terms.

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

use super::changes::Destruction;
use super::folders::WorkspaceFolders;
use super::preferences::Preferences;
use super::session::ClientFeatures;
use super::snapshot::Snapshot;
use crate::provider_docs::PageCache;

pub struct View<'a> {
    pub snapshot: &'a Snapshot,
    /// The snapshot's checker, with the cancellations for this work.
    pub checker: &'a Checker,
    /// Empty for a request that needs no findings.
    pub report: &'a Report,
    pub features: ClientFeatures,
    pub preferences: &'a Preferences,
    /// The module folders of the workspace and of the open files, sorted.
    pub modules: &'a [PathBuf],
    pub folders: &'a WorkspaceFolders,
    texts: RefCell<HashMap<PathBuf, Rope>>,
}

impl<'a> View<'a> {
    pub fn new(snapshot: &'a Snapshot, checker: &'a Checker, report: &'a Report) -> View<'a> {
        let (Snapshot { features, preferences, folders, .. }, texts) = (snapshot, RefCell::default());
        View { snapshot, checker, report, features: *features, preferences, modules: checker.folders(), folders, texts }
    }

    /// Returns the destruction warnings. Each follows its text until it is recomputed, so that it does not flicker.
    pub fn destructions(&self) -> impl Iterator<Item = Destruction> {
        self.snapshot.marks.destructions.iter().filter_map(|mark| mark.after_edits(self.checker))
    }

    /// Opens a document. None if it is not a Terraform or Terragrunt file.
    pub fn document(&self, uri: &Uri) -> Option<ide::Document<'a>> {
        Some(
            ide::Document::new(self.checker, self.modules, &super::uri::to_path(uri)?)?
                .with_pages(&PageCache)
                .with_saved_plan(self.snapshot.saved_plan.as_deref()),
        )
    }

    /// Returns None in companion mode, for features that the other server provides.
    pub fn unless_companion(&self) -> Option<&Self> {
        (!self.preferences.companion).then_some(self)
    }

    pub fn cursor(&self, at: &TextDocumentPositionParams) -> Option<(ide::Document<'a>, u32)> {
        let document = self.document(&at.text_document.uri)?;
        let offset = self.offset(&document.source, at.position);
        Some((document.focused_at(offset), offset))
    }

    pub fn offset(&self, source: &Source, position: Position) -> u32 {
        let mark = if position.line == 0 { self.hidden_columns(source) } else { 0 };
        let position = Position::new(position.line, position.character.saturating_add(mark));
        self.features.encoding.offset(&self.rope(source), position)
    }

    pub fn range(&self, location: &Location) -> Range {
        self.range_in(&location.source, location.span)
    }

    pub fn range_in(&self, source: &Source, span: Span) -> Range {
        let (range, mark) = (self.features.encoding.range(&self.rope(source), span), self.hidden_columns(source));
        let shift = |at: Position| if at.line == 0 { Position::new(0, at.character.saturating_sub(mark)) } else { at };
        Range::new(shift(range.start), shift(range.end))
    }

    pub fn location(&self, location: &Location) -> Option<lsp::Location> {
        Some(lsp::Location::new(self.uri(location.path())?, self.range(location)))
    }

    fn rope(&self, source: &Source) -> Rope {
        let mut texts = self.texts.borrow_mut();
        texts.entry(source.path.to_path_buf()).or_insert_with(|| Rope::from_str(&source.text)).clone()
    }

    /// An editor drops the byte order mark when it loads a file.
    fn hidden_columns(&self, source: &Source) -> u32 {
        if !source.text.starts_with('\u{feff}') || self.version(&source.path).is_some() {
            return 0;
        }
        self.features.encoding.range(&self.rope(source), Span::new(0, 3)).end.character
    }

    /// The path that documents are kept under. A module may have been reached through a linked folder.
    pub fn key(&self, path: &Path) -> PathBuf {
        let reader = self.checker.store().reader();
        path.parent()
            .zip(path.file_name())
            .map_or_else(|| path.into(), |(folder, name)| reader.real_path(folder).join(name))
    }

    pub fn uri(&self, path: &Path) -> Option<Uri> {
        let key = self.key(path);
        self.snapshot
            .documents
            .get(&key)
            .map(|open| open.uri.clone())
            .or_else(|| super::uri::from_path(self.folders.spelling(&key)))
    }

    pub fn rule_page(&self, rule: &str) -> Option<lsp::CodeDescription> {
        let page = self.features.links_rules.then(|| super::pages::of(rule))??;
        Some(lsp::CodeDescription { href: super::uri::from_path(page)? })
    }

    pub fn version(&self, path: &Path) -> Option<i32> {
        self.snapshot.documents.get(&self.key(path)).map(|open| open.version)
    }

    /// Converts edits for the client. None if they would move a byte that is not UTF-8, which the protocol cannot
    /// express.
    pub fn workspace_edit(&self, edits: &[Edit]) -> Option<WorkspaceEdit> {
        if edits.iter().any(Edit::alters_undecoded) {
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
        if !self.features.takes_versioned_edits {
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
