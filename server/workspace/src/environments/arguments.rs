//! Reads `-var` and `-var-file` from Terraform's command line, as `TF_CLI_ARGS` and Atlantis give it.

use std::path::Path;

use foreplan_analysis::{Assignment, Reader, Settings, decode, repository_of};

use super::Environment;

const DIRENV_FILE: &str = ".envrc";

/// The variables and variable files in a command line. An argument with a shell expansion is skipped.
pub fn variable_arguments(command: &str) -> Vec<Assignment> {
    of_words(shlex::split(command).unwrap_or_default())
}

fn of_words(words: Vec<String>) -> Vec<Assignment> {
    let (mut words, mut assignments) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-')) else { continue };
        let (flag, value) = flag.split_once('=').map_or((flag, None), |(flag, value)| (flag, Some(value.to_owned())));
        let value = || value.or_else(|| words.next()).filter(|value| !value.contains(['$', '`']));
        assignments.extend(match flag {
            "var-file" => value().map(|path| Assignment::File(path.into())),
            "var" => value().and_then(|text| {
                text.split_once('=').map(|(name, text)| Assignment::Variable { name: name.into(), text: text.into() })
            }),
            _ => None,
        });
    }
    assignments
}

/// Resolves the paths against a root. A file that does not exist is left out, since it may be meant for another root.
pub(super) fn in_root(reader: &Reader, root: &Path, assignments: &[Assignment]) -> Vec<Assignment> {
    let resolved = |assignment: &Assignment| match assignment.file().map(|path| path_clean::clean(root.join(path))) {
        Some(file) => (reader.resolve(&file).is_some() || reader.unprepared_file(&file).is_some())
            .then_some(Assignment::File(file)),
        None => Some(assignment.clone()),
    };
    assignments.iter().filter_map(resolved).collect()
}

/// What `TF_CLI_ARGS` gives a root, in this process or else in the nearest direnv file.
pub(super) fn given_to(reader: &Reader, root: &Path, settings: &Settings) -> Environment {
    let assignments = match settings.cli_arguments.is_empty() {
        true => in_root(reader, root, &from_direnv(reader, root).unwrap_or_default()),
        false => in_root(reader, root, &settings.cli_arguments),
    };
    Environment { assignments, ..Environment::default() }
}

fn from_direnv(reader: &Reader, root: &Path) -> Option<Vec<Assignment>> {
    let top = repository_of(reader, root).unwrap_or(root);
    let folder = root.ancestors().take_while(|it| it.starts_with(top)).find(|it| reader.has(it, DIRENV_FILE))?;
    let bytes = reader.bytes(&folder.join(DIRENV_FILE)).ok()?;
    // An indented line is inside a condition or a function.
    let exported = |line: &str| {
        let (name, value) = line.strip_prefix("export ")?.split_once('=')?;
        ["TF_CLI_ARGS", "TF_CLI_ARGS_plan"].contains(&name).then(|| shlex::split(value)?.into_iter().next())?
    };
    let assignments: Vec<Assignment> =
        decode(&bytes).lines().filter_map(exported).flat_map(|it| variable_arguments(&it)).collect();
    Some(
        assignments
            .into_iter()
            .filter(|it| it.file().is_none_or(|file| path_clean::clean(root.join(file)).starts_with(top)))
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_the_two_flags_is_read() {
        let file = |path: &str| Assignment::File(path.into());
        let variable = Assignment::Variable { name: "a".into(), text: "b c=d".into() };
        let command = "-no-color -var-file=one --var-file 'two 2' -var 'a=b c=d' -var-file=$STAGE.tfvars -var";
        assert_eq!(variable_arguments(command), [file("one"), file("two 2"), variable]);
    }
}
