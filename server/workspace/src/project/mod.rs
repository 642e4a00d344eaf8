//! foreplan.toml: the settings that a team keeps with its code, for the command and the editor alike.

mod environments;
mod file;
mod patterns;
#[cfg(test)]
mod tests;
mod validate;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use foreplan_analysis::{Location, Query, Reader, SETTINGS_FILE, Settings, provider_source, slot_of};
use foreplan_schemas::quirks::parse_version;
use foreplan_value::Engine;
use toml::Spanned;

pub use file::Level;
use file::{EngineName, ProviderVersions, SettingsFile};
use patterns::Patterns;
pub use validate::{SettingsMessage, similar_word};

/// The settings of one foreplan.toml. If the file has a mistake, none of its settings apply.
#[derive(Default)]
pub struct Project {
    folder: PathBuf,
    file: SettingsFile,
    exclude: Patterns,
    /// One for each override.
    overridden: Vec<Patterns>,
    pub problems: Vec<(Location, SettingsMessage)>,
    pub missing_baseline: Option<(Location, SettingsMessage)>,
    /// The rules that it sets a level for. The checker verifies that they exist.
    pub rule_ids: Vec<(Location, String)>,
}

#[derive(Clone, PartialEq)]
struct FindProject(PathBuf);

impl Query for FindProject {
    type Value = Arc<Project>;

    fn slot(&self) -> u64 {
        slot_of(&self.0)
    }

    fn compute(&self, reader: &Reader, _: Option<&Arc<Project>>) -> Arc<Project> {
        static DEFAULTS: LazyLock<Arc<Project>> = LazyLock::new(Arc::default);
        match self.0.ancestors().find(|folder| reader.has(folder, SETTINGS_FILE)) {
            Some(folder) if folder == self.0 => Arc::new(Project::read(reader, folder)),
            Some(above) => Project::of(reader, above),
            None => DEFAULTS.clone(),
        }
    }

    fn is_same(old: &Arc<Project>, new: &Arc<Project>) -> bool {
        Arc::ptr_eq(old, new)
    }
}

impl Project {
    /// The settings file in a folder, or the nearest above it.
    pub fn of(reader: &Reader, folder: &Path) -> Arc<Project> {
        reader.query(FindProject(folder.into()))
    }

    fn read(reader: &Reader, folder: &Path) -> Project {
        let source = reader.source(&folder.join(SETTINGS_FILE));
        let file = match validate::parse(&source) {
            Ok(file) => file,
            Err(problem) => return Project { problems: vec![problem], ..Project::default() },
        };
        let ids = file.rules.keys().chain(file.overrides.iter().flat_map(|it| it.rules.keys()));
        let rule_ids = ids.map(|id| (validate::at(&source, id.span()), id.get_ref().clone())).collect();
        let problems = validate::problems(reader, &source, folder, &file);
        if !problems.is_empty() {
            return Project { problems, rule_ids, ..Project::default() };
        }
        Project {
            exclude: Patterns::new(&file.exclude),
            overridden: file.overrides.iter().map(|it| Patterns::new(&it.paths)).collect(),
            missing_baseline: validate::missing_baseline(reader, &source, folder, &file),
            folder: folder.into(),
            file,
            problems,
            rule_ids,
        }
    }

    pub fn excludes(&self, path: &Path) -> bool {
        self.exclude.matches(&self.folder, path)
    }

    pub fn baseline(&self) -> Option<PathBuf> {
        self.file.baseline.as_ref().map(|path| path_clean::clean(self.folder.join(path.get_ref())))
    }

    fn overrides(&self, path: &Path) -> impl DoubleEndedIterator<Item = &file::Override> {
        let all = self.file.overrides.iter().zip(&self.overridden);
        all.filter(move |(_, paths)| paths.matches(&self.folder, path)).map(|(it, _)| it)
    }

    /// Whether a rule is set above a hint, for any path.
    pub fn raises(&self, rule: &str) -> bool {
        let mut tables = self.file.overrides.iter().map(|it| &it.rules).chain([&self.file.rules]);
        tables.any(|levels| matches!(levels.get(rule), Some(Level::Warning | Level::Error)))
    }

    /// The level that is set for a rule in a file. Every rule is off in an excluded file.
    pub fn level(&self, rule: &str, file: &Path) -> Option<Level> {
        let mut tables = self.overrides(file).rev().map(|it| &it.rules).chain([&self.file.rules]);
        if self.excludes(file) { Some(Level::Off) } else { tables.find_map(|levels| levels.get(rule).copied()) }
    }

    /// The caller's settings, with the versions that are set for this root where it gave none.
    pub fn settings(&self, root: &Path, given: &Settings) -> Settings {
        let mut settings = given.clone();
        let mut fill = |engine: Option<EngineName>, version: &Option<Spanned<String>>, providers: &ProviderVersions| {
            let parse = |text: &Spanned<String>| parse_version(text.get_ref()).map(|(version, _)| version);
            settings.engine = settings.engine.or(engine.map(|name| match name {
                EngineName::Terraform => Engine::Terraform,
                EngineName::OpenTofu => Engine::OpenTofu,
            }));
            settings.engine_version = settings.engine_version.take().or_else(|| parse(version.as_ref()?));
            for (name, version) in providers.iter().filter_map(|(name, version)| Some((name, parse(version)?))) {
                settings.provider_versions.entry(provider_source(name).into()).or_insert(version);
            }
        };
        self.overrides(root).rev().for_each(|it| fill(it.engine, &it.engine_version, &it.providers));
        fill(self.file.engine, &self.file.engine_version, &self.file.providers);
        settings
    }
}
