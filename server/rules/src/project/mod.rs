//! What a team keeps with its code, for the command and the editor alike: foreplan.toml, suppressions and baselines.

mod baseline;
mod file;
mod patterns;
mod suppression;
#[cfg(test)]
mod tests;
mod validate;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Assignment, Location, Reader, SETTINGS_FILE, Settings, Source, provider_source};
use foreplan_schemas::quirks::parse_version;
use foreplan_value::Engine;
use toml::Spanned;

use crate::finding::{Finding, Severity};
use crate::rules::gives_only_hints;
pub use baseline::{Baseline, Identity};
use file::{EngineName, File, Level, Versions};
use patterns::Patterns;
pub use suppression::{Suppression, Suppressions};

const IN_ROOT: &str = "{root}/";

/// A file with a mistake in it sets nothing.
#[derive(Default)]
pub struct Project {
    folder: PathBuf,
    file: File,
    exclude: Patterns,
    /// One for each override.
    overridden: Vec<Patterns>,
    pub problems: Vec<(Location, String)>,
    pub missing_baseline: Option<(Location, String)>,
}

impl Project {
    /// The settings file in a folder, or the nearest above it.
    pub fn path_for(reader: &Reader, folder: &Path) -> Option<PathBuf> {
        folder.ancestors().find(|folder| reader.has(folder, SETTINGS_FILE)).map(|folder| folder.join(SETTINGS_FILE))
    }

    pub fn of(reader: &Reader, folder: &Path) -> Project {
        Project::path_for(reader, folder).map(|path| Project::read(reader, &path)).unwrap_or_default()
    }

    pub fn read(reader: &Reader, path: &Path) -> Project {
        let source: Arc<Source> = reader.source(path);
        let folder = path.parent().unwrap_or(path).to_path_buf();
        match validate::parse(reader, &source, &folder) {
            Ok(file) => {
                let overridden = file.overrides.iter().map(|it| Patterns::new(&it.paths)).collect();
                let missing_baseline = validate::missing_baseline(reader, &source, &folder, &file);
                Project {
                    exclude: Patterns::new(&file.exclude),
                    overridden,
                    folder,
                    file,
                    problems: Vec::new(),
                    missing_baseline,
                }
            }
            Err(problems) => Project { problems, ..Project::default() },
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

    /// The finding at the level that is set for its rule and its file. None if that is off, or the file is excluded.
    pub fn leveled(&self, finding: Finding) -> Option<Finding> {
        let path = finding.anchor().path();
        let mut tables = self.overrides(path).rev().map(|it| &it.rules).chain([&self.file.rules]);
        let severity = match tables.find_map(|levels| levels.get(finding.rule)) {
            _ if self.excludes(path) || self.excludes(finding.location.path()) => return None,
            Some(Level::Off) => return None,
            Some(Level::Hint) => Severity::Hint,
            Some(_) if finding.severity == Severity::Hint && !gives_only_hints(finding.rule) => Severity::Hint,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Error) => Severity::Error,
            None => finding.severity,
        };
        drop(tables);
        Some(Finding { severity, ..finding })
    }

    /// The caller's settings, with the versions that are set for this root where it gave none.
    pub fn settings(&self, root: &Path, given: &Settings) -> Settings {
        let mut settings = given.clone();
        let mut fill = |engine: Option<EngineName>, version: &Option<Spanned<String>>, providers: &Versions| {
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

    fn variable_file(&self, root: &Path, written: &Spanned<String>) -> PathBuf {
        match written.get_ref().strip_prefix(IN_ROOT) {
            Some(inside) => path_clean::clean(root.join(inside)),
            None => path_clean::clean(self.folder.join(written.get_ref())),
        }
    }

    /// The variable files that the settings account for: those of the root's environments, and of other roots' ones.
    pub fn named_variable_files(&self, root: &Path) -> Vec<PathBuf> {
        let written = self.file.environments.values().flat_map(|environment| &environment.var_files);
        written.map(|path| self.variable_file(root, path)).collect()
    }

    /// The settings for each environment that a root has, or for one without a name. The caller's variables win.
    pub fn environments(&self, reader: &Reader, root: &Path, given: &Settings) -> Vec<(Option<&str>, Settings)> {
        let base = self.settings(root, given);
        let with_files = |(name, files): (_, Vec<PathBuf>)| {
            let mut settings = base.clone();
            settings.assignments.splice(0..0, files.into_iter().map(Assignment::File));
            (Some(name), settings)
        };
        let environments: Vec<_> = self.variable_files(reader, root).into_iter().map(with_files).collect();
        if environments.is_empty() { vec![(None, base)] } else { environments }
    }

    /// The name and the variable files of each environment that a root has.
    pub fn variable_files(&self, reader: &Reader, root: &Path) -> Vec<(&str, Vec<PathBuf>)> {
        let mut environments = Vec::new();
        for (name, environment) in &self.file.environments {
            let files: Vec<PathBuf> = environment.var_files.iter().map(|path| self.variable_file(root, path)).collect();
            let is_named =
                environment.roots.is_empty() || Patterns::new(&environment.roots).matches(&self.folder, root);
            if is_named && files.iter().all(|file| reader.resolve(file).is_some()) {
                environments.push((name.as_str(), files));
            }
        }
        environments
    }
}
