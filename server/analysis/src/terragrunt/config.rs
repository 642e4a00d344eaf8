//! One of Terragrunt's files, with those that it includes.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::{Attribute, Block, Body, Name};
use foreplan_value::{FileId, Site, Value};
use rustc_hash::FxHashMap;

use super::run::Run;
use super::scope::FileScope;
use crate::{At, Source, Table};

pub(super) struct Config<'a> {
    pub run: &'a Run<'a>,
    pub own: File,
    /// What a stack adds to a unit. It overrides the unit's own file.
    pub autoinclude: Option<File>,
    /// Empty while their paths are being evaluated.
    includes: OnceCell<Vec<File>>,
    /// Of the attributes in all its files. One that is being evaluated is opaque, which ends a cycle.
    pub values: RefCell<FxHashMap<Site, Value>>,
    /// The outputs of each dependency, by the file that asks for them.
    pub outputs: RefCell<FxHashMap<(FileId, Name), Value>>,
}

/// A file, or an `autoinclude` block from which a stack generates one.
#[derive(Clone)]
pub(super) struct File {
    pub source: Arc<Source>,
    /// Where Terragrunt finds it, which differs from where it is now if a stack copies it.
    pub folder: PathBuf,
    /// The label of its `include` block.
    pub name: Name,
    /// How the files that override it are merged into it.
    pub merge: Merge,
    /// The positions of the nested blocks that lead to its body. Empty for a whole file.
    nesting: Vec<usize>,
    /// If it is evaluated as a part of a stack, what `local`, `values`, `unit` and `stack` refer to there.
    pub stack_names: Option<Table<&'static str, Value>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Merge {
    No,
    Shallow,
    Deep,
}

impl File {
    fn open(run: &Run, path: &Path, name: Name, merge: Merge) -> Option<File> {
        let (source, folder) = (run.open(path)?, path.parent()?.to_owned());
        Some(File { source, folder, name, merge, nesting: Vec::new(), stack_names: None })
    }

    /// The `autoinclude` block that a stack has for the folder of `run`, or else the file `name` in that folder.
    pub fn autoinclude(run: &Run, name: &str) -> Option<File> {
        let generated = run.member.and_then(|member| member.autoinclude.clone());
        let on_disk = || {
            let path = Some(run.folder.join(name)).filter(|path| run.find(path).is_some())?;
            File::open(run, &path, Name::default(), Merge::Shallow)
        };
        generated.or_else(on_disk).inspect(|file| run.lacks_parts.update(|lacks| lacks || file.is_damaged()))
    }

    /// The `autoinclude` block inside one of its `unit` or `stack` blocks.
    pub fn autoinclude_in(&self, block: &Block) -> Option<File> {
        let outer = self.body().blocks.iter().position(|it| std::ptr::eq(it, block))?;
        let inner = block.body.blocks.iter().position(|it| it.kind.text == "autoinclude")?;
        let nesting = self.nesting.iter().copied().chain([outer, inner]).collect();
        Some(File { nesting, merge: Merge::Shallow, ..self.clone() })
    }

    pub fn is_block(&self) -> bool {
        !self.nesting.is_empty()
    }

    fn body(&self) -> &Body {
        self.nesting.iter().fold(&self.source.tree.body, |body, position| &body.blocks[*position].body)
    }

    pub fn attribute(&self, name: &str) -> Option<At<'_, Attribute>> {
        self.body().attribute(name).map(|node| At { source: &self.source, node })
    }

    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = At<'a, Block>> {
        self.body().blocks_of(kind).map(|node| At { source: &self.source, node })
    }

    pub fn is_damaged(&self) -> bool {
        !self.source.tree.errors.is_empty()
    }
}

impl<'a> Config<'a> {
    pub fn open(run: &'a Run<'a>, path: &Path) -> Option<Config<'a>> {
        let own = File::open(run, path, Name::default(), Merge::Shallow)?;
        let (includes, values, outputs) = Default::default();
        let config = Config { run, own, autoinclude: None, includes, values, outputs };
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
        let files = self.autoinclude.iter().chain([&self.own]).chain(self.includes().iter().rev());
        files.filter(|file| file.merge != Merge::No).map(|file| FileScope { config: self, file })
    }

    /// In all the merged files, the one that wins first.
    pub fn blocks<'b>(&'b self, kind: &'b str) -> impl Iterator<Item = (FileScope<'b>, At<'b, Block>)> {
        self.merged().flat_map(move |scope| scope.file.blocks(kind).map(move |block| (scope, block)))
    }

    /// The values that the merged blocks with one label give an attribute, the one that wins first. A shallow merge
    /// replaces the whole block, so only a deep merge gives several.
    pub fn settings(&self, kind: &str, label: &str, name: &str) -> Vec<Value> {
        let blocks = self.blocks(kind).filter(|(_, block)| block.label(0).is_some_and(|it| it == label));
        let kept = blocks.enumerate().filter(|(index, (scope, _))| *index == 0 || scope.file.merge == Merge::Deep);
        kept.filter_map(|(_, (scope, block))| scope.value(block, name)).collect()
    }
}
