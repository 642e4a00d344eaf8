//! The states that the root in one folder writes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::grammar::stores_state;
use foreplan_syntax::{Block, Name, may_have_block, skim};
use foreplan_value::Value;

use super::address::{BackendSettings, StateAddress};
use super::{Match, index};
use crate::{
    At, Constants, EntryKind, Module, Query, Reader, Settings, Source, Supplier, Unit, backend_of, configuration_files,
    outline_of_unit, reads_tofu, slot_of,
};

/// How far below a root its `-backend-config` files are looked for.
const SETTINGS_DEPTH: usize = 3;
const WORKING_DIRECTORY: &str = "working_directory";

/// A root, with one of the addresses under which it stores its state.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Producer {
    pub folder: PathBuf,
    /// The folder of its root module. It differs from `folder` only for a Terragrunt unit.
    pub module: PathBuf,
    pub(super) address: StateAddress,
}

impl Producer {
    fn plain(folder: &Path, address: StateAddress) -> Arc<Producer> {
        Arc::new(Producer { folder: folder.into(), module: folder.into(), address })
    }
}

impl StateAddress {
    /// Whether this may be the state of the root in a folder. A root without a backend may get any from a script.
    pub fn may_be_written_in(&self, reader: &Reader, folder: &Path, settings: &Settings) -> bool {
        let settings = Arc::new(super::without_inputs(settings));
        let declared = declared_in(reader, folder, &settings);
        let own: Vec<&Arc<Producer>> = declared.iter().filter(|producer| producer.folder == folder).collect();
        let is_other_folder =
            || self.local_folder().is_some_and(|it| it != folder && !it.to_string_lossy().contains('*'));
        own.iter().any(|it| self.compare(&it.address, folder) >= Some(Match::Possible))
            || own.is_empty() && !is_other_folder()
    }
}

/// The producer in a folder whose module has no backend, and therefore has the default local state.
pub(super) fn implicit(reader: &Reader, folder: &Path, settings: &Arc<Settings>) -> Option<Arc<Producer>> {
    let is_plain = !configuration_files(reader, folder, reads_tofu(settings)).is_empty()
        && declared_in(reader, folder, settings).iter().all(|producer| producer.folder != folder);
    let address = || StateAddress::written_by(Some("local"), &BackendSettings::default(), Some(folder));
    is_plain.then(|| Producer::plain(folder, address()))
}

/// The producers that the files of a folder describe. The folder of a workspace that they manage is not resolved yet.
pub(super) fn declared_in(reader: &Reader, folder: &Path, settings: &Arc<Settings>) -> Arc<[Arc<Producer>]> {
    reader.query(FindProducers { folder: folder.into(), settings: settings.clone() })
}

#[derive(Clone, PartialEq, Hash)]
struct FindProducers {
    folder: PathBuf,
    settings: Arc<Settings>,
}

impl Query for FindProducers {
    type Value = Arc<[Arc<Producer>]>;

    fn slot(&self) -> u64 {
        slot_of(self)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let unit_in = |folder: &PathBuf| outline_of_unit(reader, folder, &self.settings);
        if let Some(unit) = unit_in(&self.folder) {
            let members = unit.members.iter().filter_map(unit_in);
            return members.chain([unit.clone()]).filter_map(|unit| of_unit(&unit)).collect();
        }
        let (folder, with_tofu) = (&self.folder, reads_tofu(&self.settings));
        let sources: Vec<Arc<Source>> =
            configuration_files(reader, folder, with_tofu).iter().map(|path| reader.source(path)).collect();
        // Most backends have only literals, so the other files need not be parsed.
        let mut module =
            Arc::new(Module::of(reader, folder, sources.iter().filter(|it| may_have_backend(it)).cloned().collect()));
        if backend_of(&module).is_some_and(|block| has_references(block.node)) {
            module = reader.module(folder, with_tofu);
        }
        let own = backend_of(&module).map(|block| with_settings_files(reader, &module, block)).unwrap_or_default();
        let managed = sources.iter().filter(|source| source.text.contains(WORKING_DIRECTORY));
        let managed = managed.flat_map(|source| &source.tree.body.blocks).filter_map(managed_workspace);
        own.into_iter().map(|address| Producer::plain(folder, address)).chain(managed).collect()
    }

    fn is_same(old: &Self::Value, new: &Self::Value) -> bool {
        old == new
    }
}

fn may_have_backend(source: &Source) -> bool {
    ["backend", "cloud", "state_store"].into_iter().any(|kind| may_have_block(&source.text, kind))
        && (source.is_json()
            || skim(&source.text).is_none_or(|it| it.settings_blocks.iter().any(|kind| stores_state(kind))))
}

fn has_references(backend: &Block) -> bool {
    let mut has_references = false;
    backend.body.walk_expressions(&mut |expr| has_references |= crate::named(expr).is_some());
    has_references
}

/// The type of a backend. The type of a `state_store` starts with the name of its provider.
fn type_of<'a>(backend: At<'a, Block>) -> Option<&'a str> {
    match (backend.node.kind.text.as_str(), backend.node.label(0)) {
        ("state_store", label) => label?.split_once('_').map(|(_, kind)| kind),
        (kind, label) => Some(label.map_or(kind, Name::as_str)),
    }
}

/// Variables count as undetermined, because each environment may set them differently.
fn settings_of(module: &Module, backend: At<Block>) -> BackendSettings {
    let given = module.undetermined_inputs();
    let constants = Constants::of(module, Name::new_static("."), Supplier::User(&given));
    let mut settings = BackendSettings::default();
    let workspaces = backend.blocks().filter(|block| block.kind.text == "workspaces");
    for attribute in [backend].into_iter().chain(workspaces).flat_map(At::attributes) {
        settings.set(&attribute.name.text, &constants.value_of(attribute.expr()), Some(&attribute.value));
    }
    settings
}

fn of_unit(unit: &Unit) -> Option<Arc<Producer>> {
    let module = unit.module.as_ref();
    let written = module.and_then(|module| Some((module, backend_of(module)?)));
    let mut settings = written.map(|(module, block)| settings_of(module, block)).unwrap_or_default();
    let mut backend = written.and_then(|(_, block)| type_of(block));
    for (name, value) in &unit.remote_state_values {
        match name.as_str() {
            "backend" => backend = value.as_str().map(Name::as_str),
            "config" => settings.set_all(value, None),
            _ => {}
        }
    }
    let address = StateAddress::written_by(backend, &settings, None);
    let module = module.map_or(unit.folder.as_path(), |module| &module.folder).into();
    (unit.is_whole && !unit.is_stack).then(|| Arc::new(Producer { folder: unit.folder.clone(), module, address }))
}

/// The address of a backend, or one address for each file that completes a partial configuration.
fn with_settings_files(reader: &Reader, module: &Module, block: At<Block>) -> Vec<StateAddress> {
    let (backend, own) = (type_of(block), settings_of(module, block));
    let address = |settings: &BackendSettings| StateAddress::written_by(backend, settings, Some(&module.folder));
    let mut files = Vec::new();
    if backend.is_some_and(|backend| own.is_partial(backend)) {
        settings_files(reader, &module.folder, SETTINGS_DEPTH, false, &mut files);
    }
    let completed = |source: &Arc<Source>| {
        let (mut settings, body) = (own.clone(), &source.tree.body);
        let inner = body.blocks_of("workspaces").flat_map(|block| &block.body.attributes);
        for node in body.attributes.iter().chain(inner) {
            settings.set(&node.name.text, &Constants::default().value_of(At { source, node }.expr()), None);
        }
        address(&settings)
    };
    let partial = address(&own);
    let all: Vec<StateAddress> = files.iter().map(completed).filter(|address| *address != partial).collect();
    if all.is_empty() { vec![partial] } else { all }
}

/// Finds the files that look as if they are meant for `-backend-config`, in a folder and in those below it that are
/// not modules.
fn settings_files(reader: &Reader, folder: &Path, depth: usize, is_for_backends: bool, found: &mut Vec<Arc<Source>>) {
    for entry in reader.listing(folder).iter() {
        let (path, name) = (folder.join(&entry.name), entry.name.to_lowercase());
        let is_for_backends = is_for_backends || name.contains("backend");
        let has_settings =
            || [".conf", ".config", ".hcl", ".tfbackend", ".tfvars"].iter().any(|end| name.ends_with(end));
        match entry.kind {
            _ if name.contains("example") || name.contains("sample") => {}
            EntryKind::File if is_for_backends && has_settings() => found.push(reader.source(&path)),
            EntryKind::Folder if depth > 0 && index::is_searched(entry) && !index::is_module(reader, &path) => {
                settings_files(reader, &path, depth - 1, is_for_backends, found)
            }
            _ => {}
        }
    }
}

/// The workspace that a `tfe_workspace` resource, or a module around one, connects to a folder of the repository.
/// The folder of the result is relative to the top of the repository.
fn managed_workspace(block: &Block) -> Option<Arc<Producer>> {
    let name = match (block.kind.text.as_str(), block.label(0)?.as_str()) {
        ("resource", "tfe_workspace") => "name",
        ("module", _) => "workspace_name",
        _ => return None,
    };
    let folder = block.body.attribute(WORKING_DIRECTORY)?.value.as_str()?.trim_matches('/');
    let mut settings = BackendSettings::default();
    settings.set("name", &Value::unseen(), Some(&block.body.attribute(name)?.value));
    settings.set("organization", &Value::unseen(), block.body.attribute("organization").map(|it| &it.value));
    Some(Producer::plain(Path::new(folder), StateAddress::written_by(Some("remote"), &settings, None)))
}
