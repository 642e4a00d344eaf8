//! A folder that is applied by itself: its module tree, its versions and its inputs.

mod backend;
mod cycles;
mod dialect;
mod imports;
mod inputs;
mod installed;
mod lock_file;
mod members;
mod package;
mod provider_needs;
mod providers;
mod releases;
mod settings;
mod shape;
mod shared_table;
mod tree;
mod types;
mod unit;
mod version_file;
mod versions;

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::{Attribute, Name};

use crate::At;
use foreplan_value::{Dialect, Engine};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHasher};

use crate::module::Given;
use crate::{Module, Reader, Secrets, Source, Table};
pub use backend::StateSettings;
pub(crate) use backend::backend_of;
pub use cycles::Link;
pub(crate) use imports::Imported;
pub use inputs::variable_files_in;
pub use installed::{InstallationSettings, installed_packages};
pub use lock_file::LockFile;
pub use package::{GENERIC_REGISTRY_HOST, ModuleCache, Package, PackageUse, matching_folders, without_secrets};
pub use provider_needs::ProviderNeed;
pub use providers::{Basis, Exposure, ProviderChoice};
pub use releases::{Nearness, Releases};
pub use settings::{Assignment, Settings};
pub use shape::{Field, FieldKind, Shape};
pub use tree::{Child, ModuleNode, Unseen, folder_of_source, local_callees, local_folder};
pub use types::ResourceType;
pub use unit::{Undetermined, Unit, UnitMistake, UnitSource};
pub use versions::{Providers, Versions};

use crate::{Location, UnitInput, relative_path};

/// A root module with all that is settled before a plan: its calls, versions and inputs.
#[derive(Debug, Clone)]
pub struct Root {
    pub tree: Arc<ModuleNode>,
    pub dialect: Dialect,
    pub providers: Providers,
    /// The tfvars files that were read.
    pub variable_files: Vec<Arc<crate::Source>>,
    /// A setting or a version manager's file names it.
    pub engine_version: Option<semver::Version>,
    /// What describes the root, if Terragrunt runs it.
    pub unit: Option<Arc<Unit>>,
    pub secrets: Arc<Secrets>,
    /// The value of `terraform.workspace`, if the environment has one.
    pub workspace: Option<Name>,
    pub saved_plan: Option<Arc<crate::SavedPlan>>,
    pub(crate) given: Table<Name, Given>,
    /// What the variables were given before something that cannot be determined may have overridden them.
    pub(crate) overridden: Table<Name, Given>,
    pub(crate) imported: Imported,
    /// None if its plans do not follow the states that it reads.
    pub(crate) other_states: Option<crate::OtherStates>,
    renamed_variable: Option<[Name; 2]>,
    /// The folders of other people's modules that lie outside `.terraform`.
    packages: Vec<PathBuf>,
    cache: Option<ModuleCache>,
    /// What the paths in messages are relative to.
    working_folder: PathBuf,
    /// The folders that `file()` may read in, with their links followed.
    bounds: Vec<PathBuf>,
    /// Covers all that an instance depends on besides its own modules, inputs and providers.
    pub(crate) fingerprint: u64,
}

impl Root {
    /// A folder as the engine itself takes it. [`load_root`](crate::load_root) also knows Terragrunt, and
    /// finds the secrets that output must hide.
    pub fn load(reader: &Reader, folder: &Path, settings: &Settings) -> Root {
        Root::of(reader, reader.module(folder, reads_tofu(settings)), None, settings)
    }

    pub(crate) fn of_unit(reader: &Reader, unit: Arc<Unit>, settings: &Settings) -> Root {
        let module = unit.module.clone().unwrap_or_else(|| Module::of(reader, &unit.folder, Vec::new()).into());
        let settings = unit.settings(settings);
        Root::of(reader, module, Some(unit), &settings)
    }

    fn of(reader: &Reader, module: Arc<Module>, unit: Option<Arc<Unit>>, settings: &Settings) -> Root {
        let folder = unit.as_ref().map_or(&*module.folder, |unit| &unit.folder);
        let settings = &*settings.for_root(folder);
        let inputs::RootInputs { given, overridden, files: variable_files } =
            inputs::collect(reader, &module, unit.as_deref(), settings);
        let mut loader = tree::Loader::new(reader, &module.folder, folder, settings);
        loader.remote_host = backend::remote_host(&module, &given, settings.installation.cloud_host.as_deref());
        loader.unit = unit.as_deref();
        let tree = loader.load(module.clone(), &given);
        let lock = LockFile::of_root(reader, &module, unit.as_deref());
        let (dialect, engine_version) = dialect::choose(reader, folder, &tree, &lock, settings);
        let providers = Providers(Arc::new(providers::choose(&tree, &lock, settings)));
        let imported = Imported::under(&tree);
        let bounds = bounds(reader, folder, tree.all().into_iter().map(|node| &*node.module.folder), settings);

        let mut hasher = FxHasher::default();
        (folder, dialect, &imported, &bounds, unit.as_ref().map(|it| (&it.generated, it.has_hooks))).hash(&mut hasher);
        let (packages, fingerprint) = (loader.packages, hasher.finish());
        let working = &settings.working_folders;
        let working_folder = working.iter().find(|it| folder.starts_with(it)).or(working.first());
        Root {
            working_folder: working_folder.map_or(folder, |it| it).to_owned(),
            tree,
            dialect,
            engine_version,
            providers,
            variable_files,
            unit,
            cache: settings.module_cache.clone(),
            given,
            overridden,
            imported,
            other_states: None,
            saved_plan: settings.saved_plan.clone(),
            renamed_variable: settings.renamed_variable.clone(),
            packages,
            bounds,
            secrets: Arc::default(),
            workspace: settings.workspace_name.as_deref().map(Name::from),
            fingerprint,
        }
    }

    /// Finds its secrets. A root whose values and text are never printed, such as a dependency of a unit, skips this.
    pub(crate) fn with_secrets(self) -> Root {
        let secrets = Secrets::of(&self);
        let fingerprint = foreplan_value::fingerprint((self.fingerprint, secrets.fingerprint()));
        Root { secrets: secrets.into(), fingerprint, ..self }
    }

    /// A hash that changes if the module may evaluate differently for the same inputs. It does not cover the data files
    /// that the module reads.
    pub fn fingerprint_of(&self, node: &ModuleNode) -> u64 {
        std::hash::BuildHasher::hash_one(
            &rustc_hash::FxBuildHasher,
            (
                self.fingerprint,
                &self.providers,
                node.fingerprint,
                self.workspace.as_ref().filter(|_| node.reads_workspace),
            ),
        )
    }

    /// Whether what was evaluated for another version of the root holds for this one. A provider that only one of them
    /// has is used by no block that they share.
    pub(crate) fn evaluates_like(&self, other: &Root) -> bool {
        let agrees = |(source, own): (_, &Arc<ProviderChoice>)| {
            other.providers.get(source).is_none_or(|it: &Arc<ProviderChoice>| it.fingerprint == own.fingerprint)
        };
        self.fingerprint == other.fingerprint && self.providers.iter().all(agrees)
    }

    /// Whether a file is the user's own, so that it may hold a finding and be edited.
    pub fn owns(&self, path: &Path) -> bool {
        is_owned(&self.packages, path)
    }

    /// Whether a flag, the environment or a tfvars file gives a root variable its value.
    pub fn is_given(&self, variable: &str) -> bool {
        self.given.contains_key(variable)
    }

    /// The files of all its modules, its variable files, and the files of its unit.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        let of_modules = self.tree.all().into_iter().flat_map(|node| &node.module.sources);
        of_modules.chain(&self.variable_files).chain(self.unit.iter().flat_map(|unit| &unit.files))
    }

    /// The name that identifies the value of a root variable in a comparison of two versions.
    pub(crate) fn identity_of<'a>(&'a self, variable: &'a Name) -> &'a Name {
        self.renamed_variable.as_ref().filter(|[_, new]| new == variable).map_or(variable, |[old, _]| old)
    }

    /// The text of an expression, with the name that identifies each root variable in it.
    fn before_rename(&self, text: &str) -> String {
        match &self.renamed_variable {
            Some([old, new]) => text.replace(&format!("var.{new}"), &format!("var.{old}")),
            None => text.into(),
        }
    }

    /// The line of a tfvars file that gives a root variable its value.
    pub fn assignment_of(&self, variable: &str) -> Option<At<'_, Attribute>> {
        let Given::Attribute(source, index) = self.given.get(variable)? else { return None };
        Some(At { source, node: &source.tree.body.attributes[*index] })
    }

    /// The input of a Terragrunt unit that gives a root variable its value.
    pub fn unit_input(&self, variable: &str) -> Option<&UnitInput> {
        if let Given::Input(input) = self.given.get(variable)? { Some(input) } else { None }
    }

    /// Where the user runs it. For a Terragrunt unit, that need not be where the root module is.
    pub fn folder(&self) -> &Path {
        self.unit.as_ref().map_or(&self.tree.module.folder, |unit| &unit.folder)
    }

    /// The value of [`Symbol::root`](foreplan_value::Symbol::root) for the objects of this root.
    pub fn symbol_scope(&self) -> u64 {
        foreplan_value::fingerprint(self.folder().as_os_str())
    }

    /// The place in the user's own files that stands for a whole Terragrunt unit.
    pub fn anchor(&self) -> Option<&Location> {
        self.unit.as_ref()?.anchors.iter().find(|anchor| self.owns(anchor.path()))
    }

    /// What `foreplan fetch` downloads for it, as far as it can be seen.
    pub fn packages(&self) -> Vec<(Package, PackageUse)> {
        let calls = self.tree.all().into_iter().flat_map(|node| node.packages.iter().zip(&node.children));
        let calls = calls.map(|(package, child)| (package, child.as_ref().err(), false));
        let sources = self.unit.iter().flat_map(|unit| &unit.sources);
        let all = sources.map(|it| (&it.package, it.folder.as_ref().err(), true)).chain(calls);
        let used = |(package, unseen, is_unit_source): (&Option<Package>, Option<&Unseen>, bool)| {
            let (is_missing, engine) = (unseen == Some(&Unseen::NotInstalled), self.dialect.engine);
            Some((package.clone()?, PackageUse { is_missing, engine, root: self.folder().into(), is_unit_source }))
        };
        all.filter_map(used).collect()
    }

    /// A file as a message names it. The path of a fetched one differs from machine to machine, so its module stands
    /// for its folder.
    pub fn name_of(&self, path: &Path) -> String {
        let Some(package) = self.cache.as_ref().and_then(|cache| cache.package_around(path)) else {
            return relative_path(&self.working_folder, path).into();
        };
        match self.tree.all().into_iter().rev().find(|node| path.parent() == Some(&node.module.folder)) {
            Some(node) if !node.address.is_empty() => {
                format!("{}/{}", node.address, relative_path(&node.module.folder, path))
            }
            _ => format!("the source's {}", relative_path(&package, path)),
        }
    }

    /// Where the file is that the engine finds at a path. None if Terragrunt generates it.
    pub fn file_at(&self, reader: &Reader, path: &Path) -> Option<PathBuf> {
        let Some((unit, inside)) = self.unit.as_ref().zip(path.strip_prefix(&self.tree.module.folder).ok()) else {
            return Some(path.into());
        };
        let copied = unit.overlay.as_ref().map(|it| it.join(inside)).filter(|it| reader.resolve(it).is_some());
        let is_made = unit.generated.iter().any(|it| it.starts_with(inside))
            || (unit.has_hooks && copied.is_none() && reader.resolve(path).is_none());
        (!is_made).then(|| copied.unwrap_or_else(|| path.into()))
    }

    /// Whether a path, and what it links to, is inside the workspace, the repository or a module in use.
    pub fn may_read(&self, reader: &Reader, path: &Path) -> bool {
        is_within(&self.bounds, reader, path)
    }
}

pub fn reads_tofu(settings: &Settings) -> bool {
    settings.engine != Some(Engine::Terraform)
}

fn is_owned(packages: &[PathBuf], path: &Path) -> bool {
    crate::source::is_owned(path) && !packages.iter().any(|package| path.starts_with(package))
}

pub(crate) fn is_within(bounds: &[PathBuf], reader: &Reader, path: &Path) -> bool {
    let is_inside = |path: &Path| bounds.iter().any(|bound| path.starts_with(bound));
    is_inside(path) && reader.resolve(path).is_none_or(|target| is_inside(&target))
}

/// The top of the git repository around a folder.
pub fn repository_of<'a>(reader: &Reader, folder: &'a Path) -> Option<&'a Path> {
    folder.ancestors().find(|folder| reader.has(folder, ".git"))
}

/// The folders that `file()` may read in, for a root that has these `others` in use.
pub(crate) fn bounds<'a>(
    reader: &Reader,
    root: &Path,
    others: impl Iterator<Item = &'a Path>,
    settings: &Settings,
) -> Vec<PathBuf> {
    let others: Vec<&Path> = others.collect();
    let packages = |cache: &ModuleCache| others.iter().filter_map(|folder| cache.package_around(folder)).collect();
    let packages: Vec<PathBuf> = settings.module_cache.as_ref().map(packages).unwrap_or_default();
    let named = settings.workspace.iter().chain(&packages).map(PathBuf::as_path);
    let mut outermost: IndexSet<&Path, FxBuildHasher> = IndexSet::default();
    for folder in repository_of(reader, root).into_iter().chain(named).chain([root]).chain(others.iter().copied()) {
        if !folder.ancestors().any(|outer| outermost.contains(outer)) {
            outermost.insert(folder);
        }
    }
    outermost.into_iter().flat_map(|folder| [Some(folder.to_path_buf()), reader.resolve(folder)]).flatten().collect()
}
