//! Reads foreplan.toml, and says what is wrong with it and where.

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Location, Reader, Source};
use foreplan_schemas::quirks::parse_version;
use foreplan_syntax::Span;
use rapidfuzz::distance::jaro_winkler;
use toml::Spanned;

use super::environments::{IN_ROOT, is_fixed};
use super::file::SettingsFile;
use super::patterns;

type SettingsProblem = (Location, SettingsMessage);

/// What is wrong with a setting.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingsMessage {
    /// One sentence.
    pub summary: String,
    /// What to do. It may be empty.
    pub help: String,
}

fn message(summary: impl Into<String>, help: impl Into<String>) -> SettingsMessage {
    SettingsMessage { summary: summary.into(), help: help.into() }
}

pub fn at(source: &Arc<Source>, range: std::ops::Range<usize>) -> Location {
    Location { source: source.clone(), span: Span::new(range.start, range.end) }
}

pub fn parse(source: &Arc<Source>) -> Result<SettingsFile, SettingsProblem> {
    if let Some(unreadable) = source.tree.errors.first() {
        return Err((at(source, 0..0), message(&unreadable.message, "")));
    }
    toml::from_str(&source.text)
        .map_err(|error| (at(source, error.span().unwrap_or_default()), reworded(error.message())))
}

pub fn problems(reader: &Reader, source: &Arc<Source>, folder: &Path, file: &SettingsFile) -> Vec<SettingsProblem> {
    let mut problems = Vec::new();
    let mut check = |text: &Spanned<String>, problem: Option<SettingsMessage>| {
        problems.extend(problem.map(|message| (at(source, text.span()), message)))
    };
    let environments = || file.environments.values();
    let overridden = file.overrides.iter().flat_map(|it| it.engine_version.iter().chain(it.providers.values()));
    for version in file.engine_version.iter().chain(file.providers.values()).chain(overridden) {
        let is_wrong = parse_version(version.get_ref()).is_none();
        check(
            version,
            is_wrong.then(|| {
                message(
                    format!("`{}` is not a valid version.", version.get_ref()),
                    "Write a single version, such as \"1.5.7\", and not a range.",
                )
            }),
        );
    }
    for pattern in file
        .exclude
        .iter()
        .chain(file.overrides.iter().flat_map(|it| &it.paths))
        .chain(environments().flat_map(|it| &it.roots))
    {
        check(
            pattern,
            patterns::glob(pattern.get_ref())
                .err()
                .map(|error| message(format!("`{}` is not a valid pattern: {}.", pattern.get_ref(), error.kind()), "")),
        );
    }
    for path in environments().flat_map(|it| &it.var_files).filter(|path| is_fixed(path.get_ref())) {
        let is_missing = reader.resolve(&path_clean::clean(folder.join(path.get_ref()))).is_none();
        check(
            path,
            is_missing.then(|| {
                let path = path.get_ref();
                let help = format!("To use a file of that name in each root module, write \"{IN_ROOT}{path}\".");
                message(format!("The variable file `{path}` does not exist."), help)
            }),
        );
    }
    problems
}

pub fn missing_baseline(
    reader: &Reader,
    source: &Arc<Source>,
    folder: &Path,
    file: &SettingsFile,
) -> Option<SettingsProblem> {
    let path = file
        .baseline
        .as_ref()
        .filter(|path| reader.resolve(&path_clean::clean(folder.join(path.get_ref()))).is_none())?;
    let name = path.get_ref();
    let help = format!("Run `foreplan check --write-baseline {name}` to create it.");
    Some((at(source, path.span()), message(format!("The baseline file `{name}` does not exist."), help)))
}

/// Rewords an error of the TOML parser, such as "unknown field `a`, expected one of `b`, `c`".
fn reworded(error: &str) -> SettingsMessage {
    let quoted: Vec<&str> = error.split('`').skip(1).step_by(2).collect();
    let noun = match error.split(' ').take(2).collect::<Vec<_>>()[..] {
        ["unknown", "field"] => "key",
        ["unknown", "variant"] => "value",
        _ => return message(format!("foreplan.toml is not valid: {}.", error.trim_end_matches('.')), ""),
    };
    let Some((wrong, choices)) = quoted.split_first() else { return message(error, "") };
    let all = || format!("Use one of `{}`.", choices.join("`, `"));
    let help = similar_word(wrong, choices.iter().copied()).unwrap_or_else(all);
    message(format!("`{wrong}` is not a valid {noun} here."), help)
}

/// Suggests the most similar choice, as "Did you mean ...?". Settings share long parts, so the start counts most.
pub fn similar_word<'a>(wrong: &str, choices: impl Iterator<Item = &'a str>) -> Option<String> {
    let similarity = |choice: &str| jaro_winkler::similarity(wrong.to_lowercase().chars(), choice.chars());
    let (score, nearest) = choices.map(|it| (similarity(it), it)).max_by(|left, right| left.0.total_cmp(&right.0))?;
    (score > 0.8).then(|| format!("Did you mean `{nearest}`?"))
}
