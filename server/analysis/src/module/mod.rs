//! The declarations of one folder.

mod accesses;
mod address;
mod blocks;
mod constants;
mod create_first;
mod declaration;
mod declared_types;
mod dropped_keys;
mod mentions;
mod names;
mod output_uses;
mod reference;
mod requirements;
mod sound_parts;
mod surroundings;
mod templates;
mod tested;
mod variable;

use std::collections::BTreeSet;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use foreplan_syntax::Name;
use rustc_hash::FxBuildHasher;

use crate::{
    EntryKind, FileKind, Location, Omitted, Query, Reader, Source, is_override, is_tofu, slot_of, tofu_counterpart,
};
pub use accesses::{name_in, named, renders_template, split};
pub use address::{Address, Key, resource_kind};
pub use blocks::*;
pub(crate) use constants::{Constants, Given, Supplier};
pub use constants::{UnitInput, decode_yaml};
pub use create_first::created_first;
use declaration::TopLevel;
pub use declaration::{
    At, Declaration, Local, is_call_setting, is_meta_argument, is_meta_block, is_reserved_variable_name,
};
pub use declared_types::{AbsentAttribute, DeclaredHolder, DeclaredTypes};
pub use dropped_keys::DroppedKey;
pub use mentions::{Holder, Mention};
pub use names::{BuiltIn, ObjectName, Referent, ResourceName};
pub use output_uses::{Escape, EscapeKind, OutputSource, escapes, outputs_read};
pub use reference::{Reference, Target, references_in, references_in_declaration, static_path};
pub use requirements::{ProviderName, Requirements, provider_source};
pub(crate) use requirements::{required_providers, written_requirement};
pub(crate) use sound_parts::{Part, SoundParts};
pub use surroundings::{Binder, Reading, Surroundings};
pub use templates::FileTemplate;
pub use tested::{RunTarget, TEST_FOLDER, default_working_folders};
pub(crate) use variable::Variable;
pub use variable::{InputProblem, parse_constraint};

/// Sorted by key, so that no result depends on the order of blocks or files.
pub type Table<K, V> = indexmap::IndexMap<K, V, FxBuildHasher>;

#[derive(Debug)]
/// What the files of one folder declare, with their overrides applied.
pub struct Module {
    pub folder: Arc<Path>,
    pub sources: Vec<Arc<Source>>,
    pub templates: Vec<FileTemplate>,
    pub variables: Table<Name, Declaration>,
    pub locals: Table<Name, Local>,
    pub outputs: Table<Name, Declaration>,
    pub resources: Table<ResourceName, Declaration>,
    pub calls: Table<Name, Declaration>,
    pub providers: Table<ProviderName, Declaration>,
    /// By address, such as `action.aws_lambda_invoke.notify`.
    pub actions: Table<Name, Declaration>,
    pub imports: Vec<Declaration>,
    pub requirements: Requirements,
    /// Where a variable, a local, a resource or a call is declared again. Only its first declaration counts.
    pub duplicates: Vec<Location>,
    checks: Table<Name, Declaration>,
    /// The `moved` and `removed` blocks.
    moves: Vec<Declaration>,
    /// Differs between two loads of a folder if its files may differ.
    pub(crate) stamp: u64,
    /// No other load of any module has it, also in a fork of the store.
    pub(crate) serial: u64,
    pub(crate) waits_on_inputs: OnceLock<bool>,
    pub(crate) has_own_cycle: OnceLock<bool>,
    /// A hash of the last versions of the modules below it with which it had no cycle.
    pub(crate) callees_without_cycle: AtomicU64,
    pub(crate) sound_parts: SoundParts,
    /// For each resource, the fingerprint of the last provider for which it sets no secret argument.
    pub(crate) providers_without_secrets: Box<[AtomicU64]>,
    provider_sources: OnceLock<Box<[Name]>>,
    uses_opentofu: OnceLock<bool>,
    reads_workspace: OnceLock<bool>,
    /// Each object with the top-level blocks that refer to it, by the index of their source and their own.
    readers: OnceLock<BTreeSet<(Target, (usize, usize))>>,
    mentions: OnceLock<Vec<Mention>>,
    /// For each call, positions in `mentions`.
    mentions_by_call: OnceLock<Vec<Vec<usize>>>,
    /// One for each of `variables`.
    evaluated_variables: Box<[OnceLock<Option<variable::Variable>>]>,
}

/// Two are equal only if they are the same load of a folder.
impl PartialEq for Module {
    fn eq(&self, other: &Module) -> bool {
        self.serial == other.serial
    }
}

impl Reader<'_> {
    /// `with_tofu` says whether `.tofu` files count.
    pub fn module(&self, folder: &Path, with_tofu: bool) -> Arc<Module> {
        self.query(LoadModule { folder: folder.into(), with_tofu })
    }
}

#[derive(Clone, PartialEq, Hash)]
struct LoadModule {
    folder: PathBuf,
    with_tofu: bool,
}

impl Query for LoadModule {
    type Value = Arc<Module>;

    fn slot(&self) -> u64 {
        slot_of(self)
    }

    fn compute(&self, reader: &Reader, _: Option<&Arc<Module>>) -> Arc<Module> {
        let files = configuration_files(reader, &self.folder, self.with_tofu);
        Arc::new(Module::of(reader, &self.folder, files.iter().map(|path| reader.source(path)).collect()))
    }
}

impl Module {
    /// `reader` has read all that the sources depend on.
    pub(crate) fn of(reader: &Reader, folder: &Path, mut sources: Vec<Arc<Source>>) -> Module {
        static LOADS: AtomicU64 = AtomicU64::new(0);
        sources.sort_by_key(|source| is_override(&source.path));
        let mut module = Module {
            folder: folder.into(),
            requirements: Requirements::of(&sources),
            sources: Vec::new(),
            templates: templates::unrendered(reader, folder, &sources),
            variables: Table::default(),
            locals: Table::default(),
            outputs: Table::default(),
            resources: Table::default(),
            calls: Table::default(),
            providers: Table::default(),
            actions: Table::default(),
            imports: Vec::new(),
            duplicates: Vec::new(),
            checks: Table::default(),
            moves: Vec::new(),
            stamp: reader.stamp(),
            serial: LOADS.fetch_add(1, Ordering::Relaxed),
            waits_on_inputs: OnceLock::new(),
            has_own_cycle: OnceLock::new(),
            callees_without_cycle: AtomicU64::default(),
            sound_parts: SoundParts::default(),
            providers_without_secrets: Box::default(),
            provider_sources: OnceLock::new(),
            uses_opentofu: OnceLock::new(),
            reads_workspace: OnceLock::new(),
            readers: OnceLock::new(),
            mentions: OnceLock::new(),
            mentions_by_call: OnceLock::new(),
            evaluated_variables: Box::default(),
        };
        for source in &sources {
            let overrides = is_override(&source.path);
            for index in 0..source.tree.body.blocks.len() {
                module.declare(TopLevel { source: source.clone(), index }, overrides);
            }
        }
        for table in [&mut module.variables, &mut module.outputs, &mut module.calls, &mut module.actions] {
            table.sort_keys();
        }
        module.locals.sort_keys();
        module.resources.sort_keys();
        module.providers.sort_keys();
        let evaluated_variables = module.variables.keys().map(|_| OnceLock::new()).collect();
        let providers_without_secrets = module.resources.keys().map(|_| AtomicU64::default()).collect();
        Module { sources, evaluated_variables, providers_without_secrets, ..module }
    }

    fn declare(&mut self, top: TopLevel, overrides: bool) {
        let block = top.block().node;
        let alone = || Declaration { base: top.clone(), overrides: Vec::new() };
        let name = ObjectName::of(block);
        let is_declared = match &name {
            Some(ObjectName::Variable(name)) => self.variables.contains_key(name),
            Some(ObjectName::Resource(name)) => self.resources.contains_key(name),
            Some(ObjectName::Call(name)) => self.calls.contains_key(name),
            _ => false,
        };
        self.duplicates.extend((is_declared && !overrides).then(|| top.block().location_of(block.header())));
        match (name, block.kind.text.as_str()) {
            (Some(ObjectName::Variable(name)), _) => add(&mut self.variables, name, &top, overrides),
            (Some(ObjectName::Output(name)), _) => add(&mut self.outputs, name, &top, overrides),
            (Some(ObjectName::Resource(name)), _) => add(&mut self.resources, name, &top, overrides),
            (Some(ObjectName::Call(name)), _) => add(&mut self.calls, name, &top, overrides),
            (Some(ObjectName::Provider(name)), _) => add(&mut self.providers, name, &top, overrides),
            (Some(ObjectName::Check(name)), _) => add(&mut self.checks, name, &top, overrides),
            (Some(name @ ObjectName::Action(_)), _) => add(&mut self.actions, name.to_string().into(), &top, overrides),
            (_, "import") => self.imports.push(alone()),
            (_, "moved" | "removed") => self.moves.push(alone()),
            (_, "locals") => {
                for (index, attribute) in block.body.attributes.iter().enumerate() {
                    if overrides || !self.locals.contains_key(&attribute.name.text) {
                        self.locals.insert(attribute.name.text.clone(), Local { block: top.clone(), index });
                    } else {
                        self.duplicates.push(top.block().location_of(attribute.name.span));
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether a declaration may have been lost to a syntax error.
    pub fn is_damaged(&self) -> bool {
        self.sources.iter().any(|source| !source.tree.errors.is_empty())
    }

    /// What its generated files and its templates may declare besides what is listed here.
    pub fn omitted(&self) -> Omitted {
        let of_templates = self.templates.iter().map(|template| template.omitted);
        self.sources.iter().map(|source| source.omitted()).chain(of_templates).max().unwrap_or_default()
    }

    /// Whether an object that is not listed here may still be declared.
    pub fn may_declare_more(&self) -> bool {
        self.is_damaged() || self.omitted() == Omitted::Anything
    }

    /// Whether its text may read `terraform.workspace`.
    pub fn reads_workspace(&self) -> bool {
        *self.reads_workspace.get_or_init(|| self.sources.iter().any(|source| mentions_workspace(&source.text)))
    }

    pub fn uses_opentofu(&self) -> bool {
        *self.uses_opentofu.get_or_init(|| {
            self.sources.iter().any(|source| is_tofu(&source.path) || requirements::needs_opentofu(source))
                || self.providers.values().any(|block| block.attribute("for_each").is_some())
                || self.resources.values().chain(self.calls.values()).any(|block| block.lifecycle("enabled").is_some())
        })
    }

    /// The provider configurations that something in this module itself asks for, whether or not it has an instance.
    pub fn providers_in_use(&self) -> Vec<ProviderName> {
        let declared = self.resources.values().chain(self.actions.values()).map(ProviderName::used_by);
        let checks = self.sources.iter().flat_map(|source| source.tree.body.blocks_of("check"));
        let scoped = checks.flat_map(|check| check.body.blocks_of("data"));
        let scoped = scoped.map(ProviderName::asked_for_by);
        let imported = self.imports.iter().filter_map(|it| ProviderName::written_as(&it.attribute("provider")?.value));
        declared.chain(scoped).chain(imported).collect()
    }
}

/// Whether a text may contain a reference to the workspace, in any of its spellings.
pub fn mentions_workspace(text: &str) -> bool {
    ["terraform.workspace", "tofu.workspace", "terraform.env", "terraform[\""].iter().any(|name| text.contains(name))
}

fn add<K: Hash + Eq>(table: &mut Table<K, Declaration>, key: K, top: &TopLevel, overrides: bool) {
    match table.get_mut(&key) {
        Some(declaration) if overrides => declaration.overrides.push(top.clone()),
        Some(_) => {}
        None => drop(table.insert(key, Declaration { base: top.clone(), overrides: Vec::new() })),
    }
}

/// The files of the module in a folder. OpenTofu ignores `x.tf` where there is an `x.tofu`.
pub fn configuration_files(reader: &Reader, folder: &Path, with_tofu: bool) -> Vec<PathBuf> {
    let is_read = |name: &str| match is_tofu(Path::new(name)) {
        true => with_tofu,
        false => !(with_tofu && tofu_counterpart(name).is_some_and(|other| reader.has(folder, &other))),
    };
    let listing = reader.listing(folder);
    let entries = listing.iter().filter(|entry| {
        entry.kind != EntryKind::Folder
            && FileKind::of(Path::new(&entry.name)) == FileKind::Configuration
            && is_read(&entry.name)
    });
    entries.map(|entry| folder.join(&entry.name)).collect()
}
