//! The modules that a root calls, found before anything is planned.

use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_schemas::{Mode, quirks};
use foreplan_syntax::Name;
use rustc_hash::FxHasher;

use super::installed::Manifest;
use crate::module::{Constants, Given, Supplier};
use crate::{Declaration, Module, Reader, Table, Target, Unprepared, limits, references_in, relative_path};

use super::{ModuleCache, Package, Settings, Unit};

/// A module at one place in the tree of calls.
#[derive(Debug)]
pub struct ModuleNode {
    /// Such as `module.a.module.b`, and empty for the root.
    pub address: Name,
    pub module: Arc<Module>,
    /// The value of `path.module`.
    pub path: Name,
    /// One for each of the module's calls.
    pub children: Vec<Child>,
    /// For each call, what `foreplan fetch` downloads or has downloaded for it. None if it is local or installed.
    pub packages: Vec<Option<Package>>,
    /// Whether something here or below waits for whatever is upstream of the module's inputs.
    pub(crate) waits_on_inputs: bool,
    pub(crate) has_data_sources: bool,
    /// Whether a value here or below is computed from the arguments of a provider block.
    pub(crate) reads_providers: bool,
    /// Whether something here or below reads `terraform.workspace`.
    pub reads_workspace: bool,
    is_owned: bool,
    /// Covers the files of this module and of all below it.
    pub(crate) fingerprint: u64,
}

pub type Child = Result<Arc<ModuleNode>, Unseen>;

/// Why the module that a call refers to is not available.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unseen {
    NotInstalled,
    /// The local folder has no configuration.
    Missing,
    /// A fresh clone does not have the folder of a Terragrunt source yet.
    Unprepared(Unprepared),
    /// The module calls itself, or the tree is past a limit.
    TooDeep,
}

impl ModuleNode {
    pub fn address_of(&self, name: impl std::fmt::Display) -> Name {
        let mut address = String::with_capacity(self.address.len() + 64);
        address.extend([self.address.as_str(), if self.address.is_empty() { "" } else { "." }]);
        let _ = write!(address, "{name}");
        address.into()
    }

    pub fn call_address(&self, index: usize) -> Name {
        self.address_of(format_args!("module.{}", self.module.calls.keys()[index]))
    }

    /// This node and all below it.
    pub fn all(&self) -> Vec<&ModuleNode> {
        let mut nodes = vec![self];
        let mut next = 0;
        while let Some(node) = nodes.get(next).copied() {
            nodes.extend(node.children.iter().flatten().map(|child| &**child));
            next += 1;
        }
        nodes
    }

    /// False for what is installed or fetched.
    pub fn is_owned(&self) -> bool {
        self.is_owned
    }
}

/// The folders that a module calls by a relative path.
pub fn local_callees(module: &Module) -> impl Iterator<Item = PathBuf> {
    module.calls.values().filter_map(|call| local_folder(module, call))
}

fn text_of(argument: &str, call: &Declaration, constants: &Constants) -> Option<Name> {
    let expr = call.attribute(argument)?.expr();
    expr.as_str().cloned().or_else(|| constants.value_of(expr).as_str().cloned())
}

/// A `source` that is made from variables is taken with their defaults.
pub fn local_folder(module: &Module, call: &Declaration) -> Option<PathBuf> {
    folder_of_source(
        &module.folder,
        &text_of("source", call, &Constants::of(module, Name::new_static("."), Supplier::Nobody))?,
    )
}

pub(super) fn is_local(source: &str) -> bool {
    matches!(source.split(['/', '\\']).next(), Some("." | ".."))
}

/// The folder that a `source` in a module's folder names, if it is a relative path.
pub fn folder_of_source(folder: &Path, source: &str) -> Option<PathBuf> {
    is_local(source).then(|| path_clean::clean(folder.join(source.replace('\\', "/"))))
}

pub(super) struct Loader<'a> {
    reader: &'a Reader<'a>,
    root: &'a Path,
    with_tofu: bool,
    manifest: Manifest,
    cache: Option<&'a ModuleCache>,
    /// The host that `localterraform.com` stands for.
    pub remote_host: Option<Name>,
    pub packages: Vec<PathBuf>,
    /// The Terragrunt unit that runs the root module.
    pub unit: Option<&'a Unit>,
    callers: Vec<Arc<Path>>,
    calls: usize,
}

impl<'a> Loader<'a> {
    /// `root` is the folder of the root module, and `installed_in` the one that has its `.terraform`.
    pub fn new(reader: &'a Reader<'a>, root: &'a Path, installed_in: &Path, settings: &'a Settings) -> Self {
        let (manifest, cache) =
            (Manifest::read(reader, installed_in, &settings.installation), settings.module_cache.as_ref());
        let mut packages = manifest.packages(installed_in);
        packages.extend(cache.map(|cache| cache.folder().to_owned()));
        let with_tofu = super::reads_tofu(settings);
        Loader {
            reader,
            root,
            with_tofu,
            packages,
            unit: None,
            manifest,
            cache,
            remote_host: None,
            callers: Vec::new(),
            calls: 0,
        }
    }

    pub fn load(&mut self, module: Arc<Module>, given: &Table<Name, Given>) -> Arc<ModuleNode> {
        self.node(module, Name::default(), "", Supplier::User(given))
    }

    /// `key` is how modules.json names the place: the call names joined by dots.
    fn node(&mut self, module: Arc<Module>, address: Name, key: &str, supplier: Supplier) -> Arc<ModuleNode> {
        let path = relative_path(self.root, &module.folder);
        let constants = Constants::of(&module, path.clone(), supplier);
        let mut node = ModuleNode {
            address,
            path,
            children: Vec::new(),
            packages: Vec::new(),
            waits_on_inputs: *module.waits_on_inputs.get_or_init(|| waits_on_inputs(&module)),
            has_data_sources: module.resources.keys().any(|name| name.mode == Mode::Data),
            reads_providers: reads_providers(&module),
            reads_workspace: module.reads_workspace(),
            is_owned: super::is_owned(&self.packages, &module.folder),
            fingerprint: 0,
            module: module.clone(),
        };
        let mut hasher = FxHasher::default();
        (&node.address, &module.folder, module.stamp, self.with_tofu, node.is_owned).hash(&mut hasher);
        self.callers.push(module.folder.clone());
        for (index, (name, call)) in module.calls.iter().enumerate() {
            let key = if key.is_empty() { name.to_string() } else { format!("{key}.{name}") };
            let (folder, package) = self.folder_of(&module, call, &constants, &key);
            let callee = folder.and_then(|(folder, when_empty)| self.callee(&folder, when_empty));
            node.packages.push(package);
            let child =
                callee.map(|it| self.node(it, node.call_address(index), &key, Supplier::Call(call, &constants)));
            child.as_ref().map(|child| child.fingerprint).hash(&mut hasher);
            if let Ok(child) = &child {
                node.waits_on_inputs |= child.waits_on_inputs;
                node.reads_workspace |= child.reads_workspace;
                node.has_data_sources |= child.has_data_sources;
                node.reads_providers |= child.reads_providers;
            }
            node.children.push(child);
        }
        self.callers.pop();
        Arc::new(ModuleNode { fingerprint: hasher.finish(), ..node })
    }

    /// The folder comes with what it means if there is no configuration in it.
    fn folder_of(
        &self,
        caller: &Module,
        call: &Declaration,
        constants: &Constants,
        key: &str,
    ) -> (Result<(PathBuf, Unseen), Unseen>, Option<Package>) {
        let Some(source) = text_of("source", call, constants) else { return (Err(Unseen::NotInstalled), None) };
        if let Some(folder) = folder_of_source(&caller.folder, &source) {
            let beside_copy = self.unit.and_then(|unit| unit.outside_copy(&caller.folder, &source));
            let folder = beside_copy.filter(|it| self.reader.resolve(it).is_some()).unwrap_or(folder);
            // A package may not reach out of itself.
            let package = self.cache.and_then(|cache| cache.package_around(&caller.folder));
            let is_inside = package.is_none_or(|package| folder.starts_with(package));
            return (if is_inside { Ok((folder, Unseen::Missing)) } else { Err(Unseen::Missing) }, None);
        }
        let version = text_of("version", call, constants);
        let installed = self.manifest.folder_of(key, &source, version.as_deref());
        if let Some(folder) = installed.filter(|folder| self.reader.resolve(folder).is_some()) {
            return (Ok((folder.into(), Unseen::NotInstalled)), None);
        }
        if version.is_none() && call.attribute("version").is_some() {
            return (Err(Unseen::NotInstalled), None);
        }
        let (package, inside) = Package::named_by(&source, version.as_deref());
        let package = package.on_host(self.remote_host.as_deref());
        let folder = self.cache.and_then(|cache| cache.find(self.reader, &package, inside));
        (folder.map(|folder| (folder, Unseen::Missing)).ok_or(Unseen::NotInstalled), Some(package))
    }

    fn callee(&mut self, folder: &Path, when_empty: Unseen) -> Result<Arc<Module>, Unseen> {
        self.calls += 1;
        let is_cycle = self.callers.iter().any(|caller| caller.as_os_str() == folder.as_os_str());
        if is_cycle || self.callers.len() > limits::MODULE_DEPTH || self.calls > limits::MODULE_CALLS {
            return Err(Unseen::TooDeep);
        }
        let changed = self.unit.iter().flat_map(|unit| &unit.changed_callees).find(|it| *it.folder == *folder);
        let module = changed.cloned().unwrap_or_else(|| self.reader.module(folder, self.with_tofu));
        if module.sources.is_empty() { Err(when_empty) } else { Ok(module) }
    }
}

fn waits_on_inputs(module: &Module) -> bool {
    let data_sources = || module.resources.iter().filter(|(name, _)| name.mode == Mode::Data).map(|(_, block)| block);
    let lists = data_sources().filter_map(|block| block.attribute("depends_on"));
    let mut targets = lists.flat_map(|attribute| references_in(module, attribute.expr()));
    data_sources().any(Declaration::has_conditions)
        || module.calls.values().any(|call| call.attribute("depends_on").is_some())
        || targets.any(|found| !matches!(found.target, Target::Resource(_)))
}

fn reads_providers(module: &Module) -> bool {
    let data_sources =
        module.resources.keys().zip(module.provider_sources()).filter(|(name, _)| name.mode == Mode::Data);
    let mut formulas = data_sources.filter_map(|(name, source)| quirks::computed_for(source, name.mode, &name.kind));
    formulas.any(|computed| !computed.provider_arguments.is_empty())
}
