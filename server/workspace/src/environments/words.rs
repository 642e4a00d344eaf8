//! What the words in the names of files, folders and variables say about environments.

use std::path::Path;

/// A file with one of these words in its name is passed together with the file of an environment.
const SHARED: [&str; 10] =
    ["all", "base", "common", "default", "defaults", "global", "globals", "secret", "secrets", "shared"];
const SAMPLE: [&str; 8] = ["dist", "example", "examples", "sample", "samples", "skeleton", "template", "tpl"];
/// Folders whose variable files are not those of a deployed environment.
const NOT_DEPLOYED: [&str; 8] =
    ["docs", "example", "examples", "fixtures", "samples", "templates", "testdata", "tests"];
/// Names that say that a file or a folder holds inputs, and not for which environment.
const GENERIC: [&str; 22] = [
    "config",
    "configs",
    "configuration",
    "env",
    "environment",
    "environments",
    "envs",
    "input",
    "inputs",
    "main",
    "parameters",
    "params",
    "settings",
    "stages",
    "terraform",
    "tfvars",
    "values",
    "var",
    "variables",
    "vars",
    "workspace",
    "workspaces",
];
const ENVIRONMENTS: [&str; 23] = [
    "acc",
    "acceptance",
    "demo",
    "dev",
    "development",
    "int",
    "integration",
    "live",
    "nonprod",
    "nonproduction",
    "prd",
    "preprod",
    "preproduction",
    "prod",
    "production",
    "qa",
    "sandbox",
    "stage",
    "staging",
    "stg",
    "test",
    "testing",
    "uat",
];
/// The last word of the name of a variable that selects an environment.
const SELECTORS: [&str; 4] = ["env", "environment", "stage", "workspace"];

fn words(name: &str) -> impl DoubleEndedIterator<Item = String> {
    name.split(['.', '-', '_']).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

fn has_word(name: &str, list: &[&str]) -> bool {
    words(name).any(|word| list.contains(&word.as_str()))
}

/// Whether a variable file is a sample that users copy.
pub fn is_sample(file: &Path) -> bool {
    file.file_name().is_some_and(|name| has_word(&name.to_string_lossy(), &SAMPLE))
}

pub(super) fn is_shared(stem: &str) -> bool {
    words(stem).all(|word| SHARED.contains(&word.as_str()) || is_generic(&word)) && has_word(stem, &SHARED)
}

/// The stem without the words that only say what the file is, such as `prod` for `prod_config` and `prod.secrets`.
pub(super) fn distinctive_part(stem: &str) -> String {
    let is_distinctive = |word: &&str| !is_generic(word) && !SHARED.contains(&word.to_lowercase().as_str());
    let all: Vec<&str> = stem.split(['.', '-', '_']).filter(|word| !word.is_empty()).collect();
    let kept: Vec<&str> = all.iter().copied().filter(is_distinctive).collect();
    // `shared-services` is a name of its own, but `prod-secrets` belongs to `prod`.
    match kept.len() == all.len() || !kept.iter().all(|word| is_environment(word)) {
        true => stem.into(),
        false => kept.join("-"),
    }
}

pub(super) fn is_generic(name: &str) -> bool {
    GENERIC.contains(&name.trim_matches(['_', '.']).to_lowercase().as_str())
}

pub(super) fn is_for_backend(name: &str) -> bool {
    has_word(name, &["backend", "backends"])
}

/// Whether a name is that of a backend setting which says where a state is.
pub fn is_backend_setting(name: &str) -> bool {
    ["bucket", "key", "container_name", "prefix", "conn_str"].contains(&name)
}

pub(crate) fn holds_no_environments(folder: &str) -> bool {
    NOT_DEPLOYED.contains(&folder)
}

/// Whether a name has a word that usually names an environment.
pub(super) fn is_environment(name: &str) -> bool {
    words(name).any(|word| ENVIRONMENTS.contains(&word.trim_end_matches(char::is_numeric)))
}

/// Whether a variable is named as if it selected the environment, such as `stage` or `DEPLOY_ENV_NAME`.
pub(super) fn is_selector(name: &str) -> bool {
    words(name).rfind(|word| word != "name").is_some_and(|word| SELECTORS.contains(&word.as_str()))
}
