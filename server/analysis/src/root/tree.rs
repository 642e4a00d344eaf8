//! The modules that a root calls, found without evaluating anything.

use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_schemas::Mode;
use foreplan_syntax::Name;
use rustc_hash::{FxHashMap, FxHasher};

use crate::{Declaration, Module, Reader, Target, limits, normalize, references_in};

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
    /// Whether something here or below waits for whatever is upstream of the module's inputs.
    pub(crate) waits_on_inputs: bool,
    pub(crate) has_data_sources: bool,
    /// Covers the files of this module and of all below it.
    pub(crate) fingerprint: u64,
}

pub type Child = Result<Arc<ModuleNode>, Unseen>;

/// Why the module that a call names cannot be seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unseen {
    NotInstalled,
    /// The local folder has no configuration.
    Missing,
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

    pub fn is_owned(&self) -> bool {
        crate::source::is_owned(&self.module.folder)
    }
}

/// The folders that a module calls by a relative path.
pub fn local_callees(module: &Module) -> impl Iterator<Item = PathBuf> {
    module.calls.values().filter_map(|call| local_folder(module, call))
}

fn source_of(call: &Declaration) -> Option<&Name> {
    call.attribute("source")?.node.value.as_str()
}

pub fn local_folder(module: &Module, call: &Declaration) -> Option<PathBuf> {
    let source = source_of(call)?.replace('\\', "/");
    let is_local = matches!(source.split('/').next(), Some("." | ".."));
    is_local.then(|| normalize(&module.folder.join(source)))
}

pub(super) fn load(reader: &Reader, folder: &Path, with_tofu: bool) -> Arc<ModuleNode> {
    let installed = installed_modules(reader, folder);
    let mut loader = Loader { reader, root: folder, with_tofu, installed, callers: Vec::new(), calls: 0 };
    loader.node(reader.module(folder, with_tofu), Name::default(), "")
}

struct Loader<'a> {
    reader: &'a Reader<'a>,
    root: &'a Path,
    with_tofu: bool,
    installed: FxHashMap<String, Installed>,
    callers: Vec<Arc<Path>>,
    calls: usize,
}

struct Installed {
    source: String,
    folder: PathBuf,
}

impl Loader<'_> {
    /// `key` is how modules.json names the place: the call names joined by dots.
    fn node(&mut self, module: Arc<Module>, address: Name, key: &str) -> Arc<ModuleNode> {
        let path = relative(self.root, &module.folder);
        let mut node = ModuleNode {
            address,
            path,
            children: Vec::new(),
            waits_on_inputs: *module.waits_on_inputs.get_or_init(|| waits_on_inputs(&module)),
            has_data_sources: module.resources.keys().any(|name| name.mode == Mode::Data),
            fingerprint: 0,
            module: module.clone(),
        };
        let mut hasher = FxHasher::default();
        (&node.address, &module.folder, module.stamp, self.with_tofu).hash(&mut hasher);
        self.callers.push(module.folder.clone());
        for (index, (name, call)) in module.calls.iter().enumerate() {
            let key = if key.is_empty() { name.to_string() } else { format!("{key}.{name}") };
            let child =
                self.callee(&module, call, &key).map(|callee| self.node(callee, node.call_address(index), &key));
            child.as_ref().map(|child| child.fingerprint).hash(&mut hasher);
            if let Ok(child) = &child {
                node.waits_on_inputs |= child.waits_on_inputs;
                node.has_data_sources |= child.has_data_sources;
            }
            node.children.push(child);
        }
        self.callers.pop();
        Arc::new(ModuleNode { fingerprint: hasher.finish(), ..node })
    }

    fn callee(&mut self, caller: &Module, call: &Declaration, key: &str) -> Result<Arc<Module>, Unseen> {
        let (folder, when_empty) = match local_folder(caller, call) {
            Some(folder) => (folder, Unseen::Missing),
            None => {
                let source = source_of(call).ok_or(Unseen::NotInstalled)?;
                let installed = self.installed.get(key).filter(|installed| same_package(source, &installed.source));
                (installed.ok_or(Unseen::NotInstalled)?.folder.clone(), Unseen::NotInstalled)
            }
        };
        self.calls += 1;
        let is_cycle = self.callers.iter().any(|caller| caller.as_os_str() == folder.as_os_str());
        if is_cycle || self.callers.len() > limits::MODULE_DEPTH || self.calls > limits::MODULE_CALLS {
            return Err(Unseen::TooDeep);
        }
        let module = self.reader.module(&folder, self.with_tofu);
        if module.sources.is_empty() { Err(when_empty) } else { Ok(module) }
    }
}

/// Whether what was installed is still what the call asks for. Terraform records a source in its long form, with a
/// host, a scheme and `.git` added, so only the words of the written form are looked for, in order.
fn same_package(written: &str, recorded: &str) -> bool {
    let words = |source: &str| -> Vec<String> {
        source
            .to_lowercase()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(String::from)
            .collect()
    };
    let mut recorded = words(recorded).into_iter();
    words(written).iter().all(|word| recorded.any(|other| other == *word))
}

fn installed_modules(reader: &Reader, root: &Path) -> FxHashMap<String, Installed> {
    let read = || reader.bytes(&root.join(".terraform/modules/modules.json")).ok();
    let manifest = reader.has(root, ".terraform").then(read).flatten();
    let manifest: serde_json::Value =
        manifest.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let entry = |entry: &serde_json::Value| {
        let folder = normalize(&root.join(entry["Dir"].as_str()?.replace('\\', "/")));
        Some((entry["Key"].as_str()?.to_owned(), Installed { source: entry["Source"].as_str()?.to_owned(), folder }))
    };
    manifest["Modules"].as_array().into_iter().flatten().filter_map(entry).collect()
}

fn waits_on_inputs(module: &Module) -> bool {
    let data_sources = || module.resources.iter().filter(|(name, _)| name.mode == Mode::Data).map(|(_, block)| block);
    let lists = data_sources().filter_map(|block| block.attribute("depends_on"));
    let mut targets = lists.flat_map(|attribute| references_in(module, attribute.expr()));
    data_sources().any(Declaration::has_conditions)
        || module.calls.values().any(|call| call.attribute("depends_on").is_some())
        || targets.any(|found| !matches!(found.target, Target::Resource(_)))
}

/// The way from one absolute folder to a path, with `/`.
pub fn relative(from: &Path, to: &Path) -> Name {
    let shared = from.components().zip(to.components()).take_while(|(left, right)| left == right).count();
    let up = from.components().skip(shared).map(|_| "..".into());
    let parts: Vec<_> = up.chain(to.components().skip(shared).map(|part| part.as_os_str().to_string_lossy())).collect();
    if parts.is_empty() { Name::new_static(".") } else { parts.join("/").into() }
}
