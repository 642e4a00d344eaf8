//! A Terragrunt unit, as the description of a root.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::Name;
use foreplan_value::{Engine, Error, ExportedFingerprints, Site, Value};
use rustc_hash::FxHashMap;

use super::{Assignment, Package, Settings, StateSettings, Unseen, folder_of_source};
use crate::{FilePattern, Location, Module, Source, Table, UnitInput};

/// What Terragrunt puts together before it runs the engine: a module, further files, and inputs. The folder of a stack
/// is a unit with no module, which has the stack's as its `members`.
#[derive(Debug, Default)]
pub struct Unit {
    /// A stack's units are in folders that need not exist.
    pub folder: PathBuf,
    /// The files of Terragrunt's own that it is made from.
    pub files: Vec<Arc<Source>>,
    /// What Terragrunt fails at in those.
    pub failures: Vec<Error>,
    /// What Terragrunt rejects in those without evaluating it.
    pub mistakes: Vec<(Location, UnitMistake)>,
    /// The modules and templates that it names.
    pub sources: Vec<UnitSource>,
    /// With the `added` files. None if the source cannot be seen, or the unit is not run.
    pub module: Option<Arc<Module>>,
    /// The configuration files that are generated, or copied from beside the unit.
    pub added: Vec<Arc<Source>>,
    pub inputs: Table<Name, UnitInput>,
    /// The folder of each `dependency`.
    pub dependencies: Table<Name, PathBuf>,
    pub members: Vec<PathBuf>,
    /// The folders of the files that it includes or copies, which are therefore not run by themselves.
    pub borrows_from: Vec<PathBuf>,
    /// False for a template that no stack fills in, or if an include is not found.
    pub is_whole: bool,
    pub is_stack: bool,
    /// `skip` or `exclude` leaves it out of every action.
    pub is_skipped: bool,
    /// A hook, or something else that cannot be evaluated, may put any file into the working folder.
    pub may_get_other_files: bool,
    /// What cannot be checked in it, each with its cause and a message.
    pub unchecked: Vec<(Location, String)>,
    /// The parts that cannot be evaluated, and that no input stands for.
    pub undetermined: Vec<Undetermined>,
    /// The files that its functions name, whether or not they could be read.
    pub named_files: Vec<(FilePattern, Location)>,
    /// The folders that `fileset` lists.
    pub listed_folders: Vec<PathBuf>,
    /// The units whose outputs it reads.
    pub reads_outputs_of: Vec<PathBuf>,
    /// Of the opaque parts of its inputs.
    pub fingerprints: ExportedFingerprints,
    /// The files that `file()` and its like have read or looked for.
    pub(crate) data_files: Vec<PathBuf>,
    pub(crate) remote_state: StateSettings,
    /// The arguments of `remote_state`.
    pub(crate) remote_state_values: Vec<(Name, Value)>,
    /// The engine that its configuration selects.
    pub(crate) engine: Option<Engine>,
    /// The local modules that its module calls, and in which it adds or excludes files.
    pub(crate) changed_callees: Vec<Arc<Module>>,
    /// The places that stand for the unit, the nearest to its module first.
    pub(crate) anchors: Vec<Location>,
    /// What each variable gets that is not among the `inputs`, if they cannot all be listed.
    pub(crate) other_inputs: Option<UnitInput>,
    /// What each variable gets whatever else sets it, if the engine has arguments that cannot be determined.
    pub(crate) overriding_inputs: Option<UnitInput>,
    /// In the engine's working folder, by name.
    pub(crate) variable_files: Table<String, Arc<Source>>,
    pub(crate) arguments: Vec<Assignment>,
    /// Where the files are that Terragrunt copies over the module's.
    pub(crate) overlay: Option<PathBuf>,
    /// Relative to the working folder.
    pub(crate) generated: Vec<PathBuf>,
    /// A hook runs before the plan, and may write files.
    pub has_hooks: bool,
    /// Of the attributes that were evaluated.
    pub(crate) values: FxHashMap<Site, Value>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum UnitMistake {
    /// A local refers to a name, such as `dependency`, that is not available yet when the locals are evaluated.
    UnavailableInLocals(Name),
    /// Another `generate` block has the same label.
    DuplicateGenerate { label: Name, other: Location },
}

/// A part of a unit whose value cannot be determined. Two versions of it are the same if their fingerprints are.
#[derive(Debug, Clone)]
pub struct Undetermined {
    /// A noun phrase, such as "the generated file `provider.tf`".
    pub subject: String,
    pub location: Location,
    pub fingerprint: u64,
}

/// The `source` of a unit, or of a block in a stack.
#[derive(Debug, Clone)]
pub struct UnitSource {
    pub location: Location,
    /// The source with its folder and its version. None if it cannot be determined.
    pub written: Option<Name>,
    /// None for a local one.
    pub package: Option<Package>,
    pub folder: Result<PathBuf, Unseen>,
    /// For a local source, the folder that Terragrunt copies. It is the module, or the folder before `//`.
    pub copied: Option<PathBuf>,
}

impl Unit {
    /// The settings with the engine of the unit, unless the user has chosen one.
    pub(crate) fn settings<'a>(&self, settings: &'a Settings) -> Cow<'a, Settings> {
        match (settings.engine, self.engine) {
            (None, engine @ Some(_)) => Cow::Owned(Settings { engine, ..settings.clone() }),
            _ => Cow::Borrowed(settings),
        }
    }

    /// Where a module call really leads if it leaves the folder that Terragrunt copies. The engine runs in the copy,
    /// which is three levels below the unit.
    pub fn outside_copy(&self, caller: &Path, source: &str) -> Option<PathBuf> {
        let inside = caller.strip_prefix(self.sources.first()?.copied.as_ref()?).ok()?;
        let copy = self.folder.join(".terragrunt-cache/unit/source");
        folder_of_source(&copy.join(inside), source).filter(|callee| !callee.starts_with(&copy))
    }

    /// Of an attribute in one of its files, such as a local.
    pub fn value_at(&self, site: Site) -> Option<&Value> {
        self.values.get(&site)
    }

    /// A fingerprint of all the variables that it sets, for a unit whose module is not available.
    pub fn inputs_fingerprint(&self) -> u64 {
        let prints = foreplan_value::Fingerprints::default();
        prints.adopt(&self.fingerprints);
        let named: BTreeMap<&Name, u64> = self.inputs.iter().map(|(name, it)| (name, prints.of(&it.value))).collect();
        let others = [&self.other_inputs, &self.overriding_inputs].map(|it| it.as_ref().map(|it| prints.of(&it.value)));
        foreplan_value::fingerprint((named, others, &self.arguments))
    }

    /// The inputs or the arguments that may set any variable, because their names cannot be determined.
    pub fn unlisted_inputs(&self) -> Option<&UnitInput> {
        self.other_inputs.as_ref().or(self.overriding_inputs.as_ref())
    }

    /// Whether a place is in its terragrunt.hcl or in the stack that generates it, and not in a file that it shares.
    pub fn is_own(&self, place: &Location) -> bool {
        self.anchors.iter().any(|anchor| anchor.source.id == place.source.id)
    }

    /// Whether the content of a file is part of it, or was looked for and found to be missing.
    pub fn has_read(&self, path: &Path) -> bool {
        self.reads(path) || self.data_files.iter().any(|file| file == path)
    }

    pub fn reads(&self, path: &Path) -> bool {
        self.files.iter().any(|file| *file.path == *path)
    }
}
