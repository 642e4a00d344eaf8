//! One of Terragrunt's files, with those that it includes.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::{Attribute, Block, Name};
use foreplan_value::{FileId, Site, Value};
use rustc_hash::FxHashMap;

use super::run::Run;
use super::scope::FileScope;
use crate::{At, Source};

pub(super) struct Config<'a> {
    pub run: &'a Run<'a>,
    pub own: File,
    /// Empty while their paths are being evaluated.
    includes: OnceCell<Vec<File>>,
    /// Of the attributes in all its files. One that is being evaluated is opaque, which ends a cycle.
    pub values: RefCell<FxHashMap<Site, Value>>,
    /// The outputs of each dependency, by the file that asks for them.
    pub outputs: RefCell<FxHashMap<(FileId, Name), Value>>,
}

pub(super) struct File {
    pub source: Arc<Source>,
    /// Where Terragrunt finds it, which differs from where it is now if a stack copies it.
    pub folder: PathBuf,
    /// The label of its `include` block.
    pub name: Name,
    pub merge: Merge,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Merge {
    No,
    Shallow,
    Deep,
}

impl File {
    fn open(run: &Run, path: &Path, name: Name, merge: Merge) -> Option<File> {
        Some(File { source: run.open(path)?, folder: path.parent()?.to_owned(), name, merge })
    }

    pub fn attribute(&self, name: &str) -> Option<At<'_, Attribute>> {
        self.source.tree.body.attribute(name).map(|node| At { source: &self.source, node })
    }

    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = At<'a, Block>> {
        self.source.tree.body.blocks_of(kind).map(|node| At { source: &self.source, node })
    }

    pub fn is_damaged(&self) -> bool {
        !self.source.tree.errors.is_empty()
    }
}

impl<'a> Config<'a> {
    pub fn open(run: &'a Run<'a>, path: &Path) -> Option<Config<'a>> {
        let own = File::open(run, path, Name::default(), Merge::Shallow)?;
        let config =
            Config { run, own, includes: OnceCell::new(), values: RefCell::default(), outputs: RefCell::default() };
        let includes: Vec<Option<File>> = config.own.blocks("include").map(|block| config.include(block)).collect();
        if includes.iter().any(|file| file.as_ref().is_none_or(File::is_damaged)) || config.own.is_damaged() {
            run.lacks_parts.set(true);
        }
        config.includes.get_or_init(|| includes.into_iter().flatten().collect());
        Some(config)
    }

    fn include(&self, block: At<Block>) -> Option<File> {
        let scope = self.scope();
        let merge = match scope.text(block, "merge_strategy").as_deref() {
            Some("no_merge") => Merge::No,
            Some("deep") => Merge::Deep,
            _ => Merge::Shallow,
        };
        let attribute = block.attribute("path")?;
        let path = scope.attribute(attribute);
        scope.names_file(&path, None, attribute.site());
        let path = self.path_to(path.as_str()?);
        File::open(self.run, &path, block.label(0).cloned().unwrap_or_default(), merge)
    }

    /// What `get_terragrunt_dir()` gives in any of its files.
    pub fn folder(&self) -> &Path {
        &self.own.folder
    }

    pub fn path_to(&self, written: &str) -> PathBuf {
        path_clean::clean(self.folder().join(written))
    }

    pub fn includes(&self) -> &[File] {
        self.includes.get().map_or(&[], Vec::as_slice)
    }

    pub fn scope(&self) -> FileScope<'_> {
        FileScope { config: self, file: &self.own }
    }

    /// The files that are merged, the one that wins first.
    pub fn merged(&self) -> impl DoubleEndedIterator<Item = FileScope<'_>> {
        let files = [&self.own].into_iter().chain(self.includes().iter().rev());
        files.filter(|file| file.merge != Merge::No).map(|file| FileScope { config: self, file })
    }

    /// In all the merged files, the one that wins first.
    pub fn blocks<'b>(&'b self, kind: &'b str) -> impl Iterator<Item = (FileScope<'b>, At<'b, Block>)> {
        self.merged().flat_map(move |scope| scope.file.blocks(kind).map(move |block| (scope, block)))
    }

    /// An attribute of the labelled block, from the first file that sets it.
    pub fn setting(&self, kind: &str, label: &str, name: &str) -> Option<Value> {
        let mut blocks = self.blocks(kind).filter(|(_, block)| block.label(0).is_some_and(|it| it == label));
        blocks.find_map(|(scope, block)| scope.value(block, name))
    }
}
