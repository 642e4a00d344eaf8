//! A folder that is applied by itself: its module tree, its versions and its inputs.

mod cycles;
mod dialect;
mod imports;
mod inputs;
mod installed;
mod providers;
mod releases;
mod settings;
mod shape;
mod tree;
mod types;

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::{Attribute, Name};

use crate::At;
use foreplan_value::{Dialect, Engine};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHasher};

use crate::module::Given;
use crate::{Module, Reader, Table};
pub use cycles::Link;
pub(crate) use imports::Imported;
pub use installed::installed_packages;
pub use providers::{Basis, Exposure, LockFile, ProviderChoice};
pub use releases::{Nearness, Releases};
pub use settings::{Assignment, Settings};
pub use shape::{Field, FieldKind, Shape};
pub use tree::{Child, ModuleNode, Unseen, local_callees, local_folder};
pub use types::ResourceType;

/// A root module with all that is settled before a plan: its calls, versions and inputs.
#[derive(Debug)]
pub struct Root {
    pub tree: Arc<ModuleNode>,
    pub dialect: Dialect,
    /// By source.
    pub providers: Table<Name, Arc<ProviderChoice>>,
    /// The tfvars files that were read.
    pub variable_files: Vec<Arc<crate::Source>>,
    /// A setting or a version manager's file names it.
    pub engine_version: Option<semver::Version>,
    pub(crate) given: Table<Name, Given>,
    pub(crate) imported: Imported,
    /// The folders of installed modules that lie outside `.terraform`.
    packages: Vec<PathBuf>,
    /// The folders that `file()` may read in, with their links followed.
    bounds: Vec<PathBuf>,
    /// Covers all that an instance depends on besides its own modules and inputs.
    pub(crate) fingerprint: u64,
}

impl Root {
    pub fn load(reader: &Reader, folder: &Path, settings: &Settings) -> Root {
        let (given, variable_files) = inputs::collect(reader, folder, settings);
        let mut loader = tree::Loader::new(reader, folder, reads_tofu(settings));
        let tree = loader.load(&given);
        let lock = providers::LockFile::read(reader, folder);
        let (dialect, engine_version) = dialect::choose(reader, &tree, &lock, settings);
        let providers = providers::choose(&tree, &lock, settings);
        let imported = Imported::under(&tree);
        let bounds = bounds(reader, &tree, settings);

        let mut hasher = FxHasher::default();
        (folder, dialect, &imported, &bounds).hash(&mut hasher);
        for choice in providers.values() {
            (&choice.source, &choice.version, choice.basis, &choice.allowed, choice.schema.map(std::ptr::from_ref))
                .hash(&mut hasher);
            choice.added.map(std::ptr::from_ref).hash(&mut hasher);
        }
        let (packages, fingerprint) = (loader.packages, hasher.finish());
        Root {
            tree,
            dialect,
            engine_version,
            providers,
            variable_files,
            given,
            imported,
            packages,
            bounds,
            fingerprint,
        }
    }

    /// Whether a file is the user's own, so that it may hold a finding and be edited.
    pub fn owns(&self, path: &Path) -> bool {
        is_owned(&self.packages, path)
    }

    /// Whether a flag, the environment or a tfvars file gives a root variable its value.
    pub fn is_given(&self, variable: &str) -> bool {
        self.given.contains_key(variable)
    }

    /// The line of a tfvars file that gives a root variable its value.
    pub fn assignment_of(&self, variable: &str) -> Option<At<'_, Attribute>> {
        let Given::Attribute(source, index) = self.given.get(variable)? else { return None };
        Some(At { source, node: &source.tree.body.attributes[*index] })
    }

    pub fn folder(&self) -> &Path {
        &self.tree.module.folder
    }

    /// Whether a path, and what it links to, is inside the workspace, the repository or a module in use.
    pub fn may_read(&self, reader: &Reader, path: &Path) -> bool {
        let is_inside = |path: &Path| self.bounds.iter().any(|bound| path.starts_with(bound));
        is_inside(path) && reader.resolve(path).is_none_or(|target| is_inside(&target))
    }

    pub fn provider(&self, module: &Module, local: &Name) -> Option<&Arc<ProviderChoice>> {
        self.providers.get(&module.requirements.source_of(local))
    }
}

pub fn reads_tofu(settings: &Settings) -> bool {
    settings.engine != Some(Engine::Terraform)
}

fn is_owned(packages: &[PathBuf], path: &Path) -> bool {
    crate::source::is_owned(path) && !packages.iter().any(|package| path.starts_with(package))
}

fn bounds(reader: &Reader, tree: &ModuleNode, settings: &Settings) -> Vec<PathBuf> {
    let repository = tree.module.folder.ancestors().find(|folder| reader.has(folder, ".git"));
    let modules = tree.all().into_iter().map(|node| &*node.module.folder);
    let mut outermost: IndexSet<&Path, FxBuildHasher> = IndexSet::default();
    for folder in repository.into_iter().chain(settings.workspace.iter().map(PathBuf::as_path)).chain(modules) {
        if !folder.ancestors().any(|outer| outermost.contains(outer)) {
            outermost.insert(folder);
        }
    }
    outermost.into_iter().flat_map(|folder| [Some(folder.to_path_buf()), reader.resolve(folder)]).flatten().collect()
}
