//! Finds the keywords that an argument accepts besides the format that its error message names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use foreplan_schemas::Mode;
use foreplan_schemas::history::{self, History, Writer};
use foreplan_schemas::validation::{Check, Constraint};

use crate::catalog::Release;
use foreplan_prober::validation;

/// Words that many APIs take in place of an address or a time. Each is tried in three spellings.
const COMMON_WORDS: [&str; 24] = [
    "all",
    "any",
    "auto",
    "automatic",
    "current",
    "default",
    "disabled",
    "dynamic",
    "empty",
    "everything",
    "inherit",
    "internet",
    "latest",
    "local",
    "localhost",
    "managed",
    "never",
    "none",
    "now",
    "null",
    "root",
    "self",
    "system",
    "unlimited",
];

/// Adds the keywords that a release accepts to the history, for all releases, and lists them. `docs` is the folder
/// `website/docs` of the provider's repository.
pub fn add(release: &Release, docs: Option<&Path>, data: &Path) -> Result<String> {
    let history = super::load(data, &release.name)?;
    let known = history.releases().iter().find(|known| known.version == release.version);
    let known = known.with_context(|| format!("{release} is not in the history"))?;
    let scratch = tempfile::tempdir()?;
    let (mut plugin, schema) = crate::providers::unconfigured(release.binary()?, scratch.path())?;
    let (mut writer, mut found) = (Writer::resuming(&history), String::new());
    let words_by_service = words_by_service(&history, known);
    for ((mode, name), ty) in &schema.types {
        let constraints = history.constraints(*mode, name, known);
        let page = docs.and_then(|docs| page_of(docs, *mode, name)).unwrap_or_default();
        let mut candidates: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for constraint in &constraints {
            let Constraint::Value { path, any_of } = constraint else { continue };
            if any_of.iter().any(Check::describes_form) {
                let of_service = words_by_service.get(service_of(name)).into_iter().flatten().map(|it| it.to_string());
                let words = common_words().chain(of_service).chain(quoted_words(&page, path));
                let rejected = words.filter(|word| !any_of.iter().any(|check| check.passes(word)));
                candidates.entry(path.to_string()).or_default().extend(rejected);
            }
        }
        let relations: Vec<Constraint> = constraints.into_iter().cloned().collect();
        for (path, keywords) in validation::accepted(&mut plugin, (*mode, name), &ty.block, &relations, candidates)? {
            found += &format!("{mode:?} {name}.{path}: {}\n", keywords.join(" "));
            writer.allow_keywords((*mode, name.clone()), &path, &keywords);
        }
    }
    crate::write_whole(&super::file_in(data, &release.name), &writer.to_bytes(&release.source()))?;
    Ok(found)
}

fn common_words() -> impl Iterator<Item = String> {
    let spellings = |word: &str| [word.to_owned(), word.to_uppercase(), word[..1].to_uppercase() + &word[1..]];
    COMMON_WORDS.into_iter().flat_map(spellings)
}

/// The second word of a type's name, such as `storage` in `azurerm_storage_account`.
fn service_of(name: &str) -> &str {
    name.split('_').nth(1).unwrap_or(name)
}

/// The keywords that other arguments of each service accept besides a format.
fn words_by_service<'a>(history: &'a History, release: &'a history::Release) -> BTreeMap<&'a str, BTreeSet<&'a str>> {
    let mut words: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (mode, name) in Mode::ALL.into_iter().flat_map(|mode| history.names(mode, release).map(move |it| (mode, it))) {
        for constraint in history.constraints(mode, name, release) {
            let Constraint::Value { any_of, .. } = constraint else { continue };
            for check in any_of.iter().filter(|_| any_of.iter().any(Check::describes_form)) {
                let Check::OneOf { values, .. } = check else { continue };
                words.entry(service_of(name)).or_default().extend(values.iter().map(|value| value.as_str()));
            }
        }
    }
    words
}

fn page_of(docs: &Path, mode: Mode, name: &str) -> Option<String> {
    let folder = if mode == Mode::Managed { "r" } else { "d" };
    fs::read_to_string(docs.join(folder).join(format!("{}.html.markdown", name.split_once('_')?.1))).ok()
}

/// The words in backticks or quotes, in the entries and the examples of a page that are about an argument.
fn quoted_words(page: &str, path: &str) -> Vec<String> {
    let name = path.rsplit('.').next().unwrap_or(path);
    let entries = page.split("\n* `").filter_map(|entry| entry.strip_prefix(name)?.strip_prefix('`'));
    let is_assignment = |line: &&str| line.split_once('=').is_some_and(|(left, _)| left.trim() == name);
    let texts = entries.chain(page.lines().filter(is_assignment));
    texts.flat_map(foreplan_prober::learn::quoted_words).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_taken_from_the_entry_and_the_examples_of_one_argument() {
        let page = "  after = \"Everything\"\n  name = \"x\"\n\n* `after` - A time or `OnlyNew`.\n\n* `name` - `y`.\n";
        assert_eq!(super::quoted_words(page, "rules.after"), ["OnlyNew", "Everything"]);
    }
}
