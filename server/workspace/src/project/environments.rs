//! The environments that foreplan.toml defines.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foreplan_analysis::{Assignment, Reader};
use toml::Spanned;

use super::{Patterns, Project, file};
use crate::{Environment, Origin};

pub(super) const IN_ROOT: &str = "{root}/";
pub(super) const ENVIRONMENT: &str = "{environment}";
const ROOT_NAME: &str = "{name}";
/// The table of this name stands for every environment that its variable files exist for.
pub(super) const ANY_ENVIRONMENT: &str = "*";

/// Whether a path is the same for every root and environment, so that its file must exist.
pub(super) fn is_fixed(path: &str) -> bool {
    ![IN_ROOT, ENVIRONMENT, ROOT_NAME].iter().any(|placeholder| path.contains(placeholder))
}

impl Project {
    pub fn infers_environments(&self) -> bool {
        self.file.infer_environments.unwrap_or(true)
    }

    /// The environments that a root has, sorted by name. It has one only if all of its variable files exist.
    pub(crate) fn environments(&self, reader: &Reader, root: &Path) -> Vec<Environment> {
        let applies =
            |it: &file::Environment| it.roots.is_empty() || Patterns::new(&it.roots).matches(&self.folder, root);
        let mut all: Vec<Environment> = Vec::new();
        for (name, table) in self.file.environments.iter().filter(|(_, table)| applies(table)) {
            let pattern = table.var_files.iter().rfind(|path| path.get_ref().contains(ENVIRONMENT));
            match pattern.filter(|_| name == ANY_ENVIRONMENT) {
                Some(pattern) => {
                    let names = names_matching(reader, &self.variable_file(root, ENVIRONMENT, pattern));
                    // A table of its own overrides the pattern.
                    let names = names.iter().filter(|name| !self.file.environments.get(*name).is_some_and(applies));
                    all.extend(names.map(|name| self.environment(root, name, table)));
                }
                None => all.push(self.environment(root, name, table)),
            }
        }
        all.retain(|environment| environment.variable_files().all(|file| reader.resolve(file).is_some()));
        all.sort_by(|left, right| left.name.cmp(&right.name));
        all
    }

    fn environment(&self, root: &Path, name: &str, table: &file::Environment) -> Environment {
        let files = table.var_files.iter().map(|path| Assignment::File(self.variable_file(root, name, path)));
        let variable = |(variable, value): (&String, &toml::Value)| Assignment::Variable {
            name: variable.clone(),
            text: filled_in(&value.as_str().map_or_else(|| value.to_string(), String::from), root, name),
        };
        Environment {
            name: Some(name.into()),
            origin: Origin::Settings,
            assignments: files.chain(table.variables.iter().map(variable)).collect(),
            workspace: table.workspace.as_ref().map(|workspace| filled_in(workspace, root, name)),
            process_variables: table.env.iter().map(|(key, text)| (key.clone(), filled_in(text, root, name))).collect(),
            looks_unfinished: false,
        }
    }

    fn variable_file(&self, root: &Path, environment: &str, written: &Spanned<String>) -> PathBuf {
        let written = filled_in(written.get_ref(), root, environment);
        path_clean::clean(
            written.strip_prefix(IN_ROOT).map_or_else(|| self.folder.join(&written), |inside| root.join(inside)),
        )
    }
}

fn filled_in(text: &str, root: &Path, environment: &str) -> String {
    text.replace(ENVIRONMENT, environment).replace(ROOT_NAME, &root.file_name().unwrap_or_default().to_string_lossy())
}

/// What the first `{environment}` in a path can stand for, judging by the entries of the folder that it is in.
fn names_matching(reader: &Reader, pattern: &Path) -> BTreeSet<String> {
    let text = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let Some(outermost) = pattern.ancestors().filter(|path| text(path).contains(ENVIRONMENT)).last() else {
        return BTreeSet::new();
    };
    let (name, listing) = (text(outermost), reader.listing(outermost.parent().unwrap_or(outermost)));
    let (before, after) = name.split_once(ENVIRONMENT).unwrap_or_default();
    let names = listing.iter().filter_map(|entry| entry.name.strip_prefix(before)?.strip_suffix(after));
    names.filter(|name| !name.is_empty()).map(String::from).collect()
}
