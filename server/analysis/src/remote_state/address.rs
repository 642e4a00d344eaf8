//! Where a state is stored, and whether a reader and a backend mean the same place.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foreplan_schemas::changes::selects_state;
use foreplan_syntax::{Expr, ExprKind, Name};
use foreplan_value::{Trail, Value};

use super::TFE_OUTPUTS;
use super::pattern::Pattern;
use crate::{Module, Root};

const DEFAULT_FILE: &str = "terraform.tfstate";
const WORKSPACE_FOLDER: &str = "terraform.tfstate.d";
const DEFAULT_WORKSPACE: &str = "default";
/// These words are in the names of many unrelated states.
const COMMON_WORDS: [&str; 8] = ["", "default", "env", "main", "state", "terraform", "tf", "tfstate"];

/// The place of a state, as far as it can be determined.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct StateAddress {
    /// None if it cannot be determined.
    backend: Option<Name>,
    /// The settings that select a store for many states, such as a bucket.
    store: BTreeMap<Name, Pattern>,
    /// The names that the state may have in that store. A producer has one for each kind of workspace.
    names: Vec<Pattern>,
}

/// How well the address of a reader matches that of a producer, from the weakest evidence to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    /// Nothing rules it out.
    Possible,
    /// The reader's name for the state is partly known, and the known part has the name of the producer's folder.
    ByFolder,
    /// The name of the state is the same, and the store cannot be determined.
    ByName,
    Exact,
}

/// The settings of a backend that select a state. Those of `workspaces` are among them.
#[derive(Debug, Clone, Default)]
pub(super) struct BackendSettings {
    known: BTreeMap<Name, Pattern>,
    /// There may be others.
    is_incomplete: bool,
    /// Where the values came from.
    trail: Trail,
}

impl BackendSettings {
    pub fn set(&mut self, name: &str, value: &Value, written: Option<&Expr>) {
        if name == "workspaces" {
            let first = value.items().and_then(|items| items.into_iter().next());
            self.set_all(first.as_ref().unwrap_or(value), written);
        } else if selects_state(name) && !value.is_null() {
            self.known.insert(name.into(), Pattern::of(value, written));
            self.trail = self.trail.join(&value.trail);
        }
    }

    /// Sets the members of an object.
    pub fn set_all(&mut self, object: &Value, written: Option<&Expr>) {
        let items = match written.map(|expr| &expr.kind) {
            Some(ExprKind::Object(items)) => &items[..],
            _ => &[],
        };
        let written = || items.iter().filter_map(|item| Some((item.key.as_str()?, &item.value)));
        let entries = object.entries();
        self.is_incomplete |= entries.is_none() && (items.is_empty() || written().count() < items.len());
        let entries = entries.unwrap_or_else(|| written().map(|(name, _)| (name.clone(), Value::unseen())).collect());
        for (name, value) in entries {
            self.set(&name, &value, written().find(|(key, _)| **key == name).map(|(_, expr)| expr));
        }
    }

    fn required(&self, name: &str) -> Pattern {
        self.known.get(name).cloned().unwrap_or_else(Pattern::undetermined)
    }

    fn optional(&self, name: &str, default: &str) -> Pattern {
        if self.is_incomplete || self.known.contains_key(name) { self.required(name) } else { Pattern::text(default) }
    }

    /// Whether `-backend-config` must supply a part of the address.
    pub fn is_partial(&self, backend: &str) -> bool {
        let address = StateAddress::written_by(Some(backend), self, None);
        !address.store.values().chain(address.names.first()).all(Pattern::is_determined)
    }
}

impl StateAddress {
    /// The states of all workspaces of a backend. `folder` is where the engine runs, if that is known.
    pub(super) fn written_by(backend: Option<&str>, settings: &BackendSettings, folder: Option<&Path>) -> StateAddress {
        let names = match backend {
            // A missing prefix is more often supplied by `-backend-config` than empty.
            Some("gcs") if !settings.known.contains_key("prefix") => vec![Pattern::undetermined()],
            // With a separator in it, the rest of a name may belong to a longer prefix.
            Some("remote" | "cloud") => [Pattern::workspace(&['-', '_']), Pattern::undetermined()]
                .map(|workspace| name_in(backend, settings, Some(workspace), folder))
                .into(),
            _ => [None, Some(Pattern::workspace(&['/']))].map(|it| name_in(backend, settings, it, folder)).into(),
        };
        StateAddress::new(backend, settings, names)
    }

    /// The state that a data source reads, and the trail of the values that select it.
    ///
    /// `argument` gives the value of an argument, or None if it is null or not set.
    pub(crate) fn read_by(
        module: &Module,
        index: usize,
        root: Option<&Root>,
        argument: impl Fn(&str) -> Option<Value>,
    ) -> (StateAddress, Trail) {
        let (name, declaration) = module.resources.get_index(index).expect("the index is of this module");
        let written = |name: &str| declaration.attribute(name).map(|it| &it.node.value);
        let text = |name: &str| Some(Pattern::of(&argument(name)?, written(name)));
        let mut settings = BackendSettings::default();
        if name.kind == TFE_OUTPUTS {
            for (from, to) in [("organization", "organization"), ("workspace", "name")] {
                argument(from).inspect(|value| settings.set(to, value, written(from)));
            }
            return (StateAddress::new(Some("remote"), &settings, vec![settings.required("name")]), settings.trail);
        }
        match argument("config") {
            Some(config) => settings.set_all(&config, written("config")),
            // Terraform 0.11 wrote it as a block.
            None => settings.is_incomplete = declaration.blocks().any(|block| block.kind.text == "config"),
        }
        let backend = text("backend").and_then(|it| it.as_text());
        let workspace = text("workspace").filter(|it| it.as_text().is_none_or(|name| name != DEFAULT_WORKSPACE));
        let workspace = workspace.map(|it| if it.is_determined() { it } else { Pattern::workspace(&['/']) });
        // Terragrunt runs the engine in a folder of its cache.
        let folder = root.filter(|root| root.unit.is_none()).map(Root::folder);
        let names = vec![name_in(backend.as_deref(), &settings, workspace, folder)];
        let others = ["backend", "workspace"].into_iter().filter_map(&argument);
        let trail = others.fold(settings.trail.clone(), |trail, value| trail.join(&value.trail));
        (StateAddress::new(backend.as_deref(), &settings, names), trail)
    }

    /// The state that a data source may read with any inputs, judging only by its text.
    pub fn as_written(module: &Module, index: usize) -> StateAddress {
        StateAddress::read_by(module, index, None, |name| {
            module.resources[index].attribute(name).map(|_| Value::unseen())
        })
        .0
    }

    fn new(backend: Option<&str>, settings: &BackendSettings, mut names: Vec<Pattern>) -> StateAddress {
        let required = |names: &[&str]| names.iter().map(|name| (Name::from(*name), settings.required(name))).collect();
        let backend = backend.map(|backend| if backend == "cloud" { "remote" } else { backend });
        let mut store: BTreeMap<Name, Pattern> = match backend {
            Some("local") => BTreeMap::new(),
            Some("s3" | "gcs") => required(&["bucket"]),
            Some("azurerm") => required(&["storage_account_name", "container_name"]),
            Some("remote") => required(&["organization"]),
            _ => settings.known.clone(),
        };
        // The host is often left to the environment or the provider, so it counts only if both sides name it.
        store.extend(settings.known.get_key_value("hostname").map(|(name, host)| (name.clone(), host.clone())));
        names.dedup();
        StateAddress { backend: backend.map(Name::from), store, names }
    }

    /// How well the address of a reader matches that of the producer in a folder. None if they are different states.
    pub(super) fn compare(&self, producer: &StateAddress, folder: &Path) -> Option<Match> {
        let Some((own, other)) = self.backend.as_ref().zip(producer.backend.as_ref()) else {
            return Some(Match::Possible);
        };
        let shared = || self.store.iter().filter_map(|(name, own)| Some((own, producer.store.get(name)?)));
        if own != other || !shared().all(|(own, other)| own.overlaps(other)) {
            return None;
        }
        let is_same_store = shared().all(|(own, other)| own.is_determined() && other.is_determined())
            && (own == "remote" || self.store.keys().eq(producer.store.keys()));
        let folder = folder.file_name().map(|name| words(&name.to_string_lossy())).unwrap_or_default();
        let strength = |(read, written): (&Pattern, &Pattern)| {
            let named = || words(&read.outline());
            match (read.is_determined(), written.is_determined()) {
                (true, true) if is_same_store => Match::Exact,
                (_, false) => Match::Possible,
                _ if named().is_empty() => Match::Possible,
                (true, _) if !words(&written.outline()).is_empty() => Match::ByName,
                _ if read.outline() == written.outline() => Match::ByName,
                (false, _) if !folder.is_empty() && named().windows(folder.len()).any(|it| it == folder) => {
                    Match::ByFolder
                }
                _ => Match::Possible,
            }
        };
        let pairs = self.names.iter().flat_map(|read| producer.names.iter().map(move |written| (read, written)));
        pairs.filter(|(read, written)| read.overlaps(written)).map(strength).max()
    }

    /// The folder that would have this local state if it had no `backend` block.
    pub(crate) fn local_folder(&self) -> Option<PathBuf> {
        let path = PathBuf::from(self.names.first().filter(|_| self.backend.as_deref() == Some("local"))?.outline());
        let workspaces = path.ancestors().nth(2).filter(|folder| folder.ends_with(WORKSPACE_FOLDER));
        workspaces.unwrap_or(&path).parent().filter(|folder| folder.is_absolute()).map(Path::to_owned)
    }
}

/// The name under which a backend stores the state of a workspace. None is the default workspace.
fn name_in(
    backend: Option<&str>,
    settings: &BackendSettings,
    workspace: Option<Pattern>,
    folder: Option<&Path>,
) -> Pattern {
    let text = Pattern::text;
    match (backend, workspace) {
        (Some("local"), None) => absolute(&settings.optional("path", DEFAULT_FILE), folder),
        (Some("local"), Some(workspace)) => {
            let workspaces = absolute(&settings.optional("workspace_dir", WORKSPACE_FOLDER), folder);
            Pattern::joined([workspaces, text("/"), workspace, text("/"), text(DEFAULT_FILE)])
        }
        (Some("s3" | "azurerm"), None) => settings.required("key"),
        (Some("s3"), Some(workspace)) => {
            let prefix = settings.optional("workspace_key_prefix", "env:");
            Pattern::joined([prefix, text("/"), workspace, text("/"), settings.required("key")]).without_outer_slashes()
        }
        (Some("azurerm"), Some(workspace)) => Pattern::joined([settings.required("key"), text("env:"), workspace]),
        (Some("gcs"), workspace) => {
            let prefix = settings.optional("prefix", "").without_outer_slashes();
            Pattern::joined([prefix, text("/"), workspace.unwrap_or_else(|| text(DEFAULT_WORKSPACE))])
        }
        (Some("remote"), Some(workspace)) if !settings.known.contains_key("name") => {
            Pattern::joined([settings.required("prefix"), workspace])
        }
        (Some("remote" | "cloud"), _) => settings.required("name"),
        // For any other backend, the settings together select the state.
        _ if settings.known.is_empty() || settings.is_incomplete => Pattern::undetermined(),
        _ => Pattern::default(),
    }
}

/// Resolves a local path. An undetermined part is taken to be within one name.
fn absolute(path: &Pattern, folder: Option<&Path>) -> Pattern {
    let outline = path.outline();
    let whole = match folder {
        _ if Path::new(&outline).is_absolute() => path_clean::clean(&outline),
        Some(folder) if !outline.starts_with('*') => path_clean::clean(folder.join(&outline)),
        _ => return Pattern::undetermined(),
    };
    let whole = crate::source::with_slashes(&whole);
    Pattern::joined(whole.split('*').flat_map(|known| [Pattern::undetermined(), Pattern::text(known)]).skip(1))
}

/// The words of a name that set it apart from other states.
fn words(name: &str) -> Vec<String> {
    let all = name.split(|character: char| !character.is_alphanumeric()).map(str::to_lowercase);
    all.filter(|word| !COMMON_WORDS.contains(&word.as_str())).collect()
}
