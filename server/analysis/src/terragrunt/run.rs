//! What all the files that are evaluated for one unit or stack have in common.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_value::{AtPlan, Error, Fingerprints, Site, Type, Value, fingerprint};
use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::literals_in;
use super::stack::Member;
use crate::root::{bounds, is_within};
use crate::{ChangedOutputs, FilePattern, Location, Reader, Settings, Source, Table, UnitMistake};

/// How many attributes may each wait for the next.
const MAX_NESTING: usize = 128;

pub(super) fn opaque() -> Value {
    Value::opaque(Type::Dynamic, AtPlan::Known)
}

/// The file that holds the `values` of a unit or a stack.
pub(super) const VALUES_FILE: &str = "terragrunt.values.hcl";

pub(super) struct Run<'a> {
    pub reader: &'a Reader<'a>,
    pub settings: &'a Settings,
    /// Where Terragrunt is started.
    pub folder: &'a Path,
    /// How a stack generates that folder, if one does.
    pub member: Option<&'a Member>,
    /// What `values` stands for, if anything fills it in.
    pub values: Option<Value>,
    /// Through how many more dependencies outputs are followed.
    pub depth: usize,
    pub files: RefCell<Table<PathBuf, Arc<Source>>>,
    /// What `file()` has read.
    pub data_files: RefCell<Vec<(PathBuf, Arc<[u8]>)>>,
    /// What `read_terragrunt_config` has given. One that is still being read is opaque.
    pub configs: RefCell<FxHashMap<PathBuf, Value>>,
    pub failures: RefCell<Vec<Error>>,
    pub mistakes: RefCell<Vec<(Location, UnitMistake)>>,
    /// The calls that fail for a file which need not be in the repository, or in this place.
    pub excused: RefCell<FxHashSet<Site>>,
    /// Something that it needs is not there, as in a template.
    pub lacks_parts: Cell<bool>,
    pub steps: Cell<usize>,
    pub prints: Fingerprints,
    pub changed_outputs: Option<&'a ChangedOutputs>,
    /// The dependencies whose outputs have been read.
    pub dependencies: RefCell<Vec<PathBuf>>,
    /// The paths that were read or found to be missing, with their targets if they are links.
    pub read_paths: RefCell<Vec<PathBuf>>,
    pub listed_folders: RefCell<Vec<PathBuf>>,
    /// What the functions have been asked to read.
    pub named_files: RefCell<Vec<(FilePattern, Site)>>,
    nesting: Cell<usize>,
    bounds: Vec<PathBuf>,
}

impl<'a> Run<'a> {
    pub fn new(reader: &'a Reader<'a>, settings: &'a Settings, folder: &'a Path, member: Option<&'a Member>) -> Self {
        let templates = member.into_iter().flat_map(|member| &member.copies).map(|(_, from)| from.as_path());
        let bounds = bounds(reader, folder, templates, settings);
        let (files, data_files, configs, failures, excused, lacks_parts, steps, nesting) = Default::default();
        let mut run = Run {
            reader,
            settings,
            folder,
            member,
            mistakes: RefCell::default(),
            values: None,
            depth: 0,
            prints: Fingerprints::default(),
            changed_outputs: None,
            dependencies: RefCell::default(),
            read_paths: RefCell::default(),
            listed_folders: RefCell::default(),
            named_files: RefCell::default(),
            files,
            data_files,
            configs,
            failures,
            excused,
            lacks_parts,
            steps,
            nesting,
            bounds,
        };
        member.inspect(|member| run.prints.adopt(&member.fingerprints));
        run.values = run.values_in(folder);
        run
    }

    /// The content of the values file in a folder. A stack that sets `values` overwrites the file of the template.
    fn values_in(&self, folder: &Path) -> Option<Value> {
        let path = folder.join(VALUES_FILE);
        self.generated_values(&path).cloned().or_else(|| match self.open(&path) {
            Some(source) => literals_in(&source),
            None => self.member.map(|_| Value::object(Vec::new())),
        })
    }

    /// The `values` that a stack writes to the file at a path.
    pub fn generated_values(&self, path: &Path) -> Option<&Value> {
        self.member?.values_files.get(path)
    }

    /// Where the file or folder is now that will be at a path once the stacks are generated.
    pub fn find(&self, path: &Path) -> Option<PathBuf> {
        let copies = self.member.into_iter().flat_map(|member| &member.copies);
        let copied = copies.rev().filter_map(|(to, from)| Some(from.join(path.strip_prefix(to).ok()?)));
        copied.map(path_clean::clean).chain([path.to_owned()]).find(|path| self.reader.resolve(path).is_some())
    }

    /// Whether there is a file or a folder at a path once the stacks are generated.
    pub fn will_exist(&self, path: &Path) -> bool {
        self.find(path).is_some() || self.generated_values(path).is_some()
    }

    pub fn note_read(&self, path: &Path) {
        self.read_paths.borrow_mut().extend(self.reader.resolve(path).into_iter().chain([path.to_owned()]));
    }

    /// The configuration file of the unit in a folder.
    pub fn unit_file(&self, folder: &Path) -> Option<PathBuf> {
        crate::UNIT_FILES.iter().map(|name| folder.join(name)).find(|path| self.find(path).is_some())
    }

    /// An opaque value that is the same in two versions of the unit if `source` is.
    pub fn opaque_from(&self, source: impl std::hash::Hash) -> Value {
        self.prints.complete(opaque(), fingerprint(source))
    }

    pub fn open(&self, path: &Path) -> Option<Arc<Source>> {
        self.note_read(path);
        let found = self.find(path)?;
        let source = self.reader.source(&found);
        Some(self.files.borrow_mut().entry(found).or_insert(source).clone())
    }

    /// Besides the usual bounds, data may lie beside an included file, unless that would open the whole disk.
    pub fn may_read(&self, path: &Path) -> bool {
        let beside_config = || {
            let files = self.files.borrow();
            let configs = files.keys().filter(|file| crate::FileKind::of(file).may_be_terragrunt());
            let folders: Vec<PathBuf> = configs.filter_map(|file| file.parent()).map(Path::to_owned).collect();
            is_within(&folders, self.reader, path)
        };
        is_within(&self.bounds, self.reader, path) || beside_config()
    }

    /// Evaluates one level deeper. The result is opaque if the chain of references is too long.
    pub fn nested(&self, evaluate: impl FnOnce() -> Value) -> Value {
        let outer = self.nesting.get();
        if outer >= MAX_NESTING {
            return opaque();
        }
        self.nesting.set(outer + 1);
        let value = evaluate();
        self.nesting.set(outer);
        value
    }

    pub fn take_named_files(&self) -> Vec<(FilePattern, Location)> {
        let (mut named, mut seen) = (self.named_files.take(), FxHashSet::default());
        named.retain(|(pattern, _)| seen.insert(pattern.clone()));
        named.into_iter().filter_map(|(pattern, site)| Some((pattern, self.reader.store.locate(site)?))).collect()
    }

    pub fn take_failures(&self) -> Vec<Error> {
        let (excused, mut seen) = (self.excused.borrow(), FxHashSet::default());
        let mut failures = self.failures.take();
        failures.retain(|error| error.site().is_some_and(|site| !excused.contains(&site) && seen.insert(site)));
        failures
    }
}
