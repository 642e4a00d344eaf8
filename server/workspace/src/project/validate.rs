//! Reads foreplan.toml, and says what is wrong with it and where.

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Location, Reader, Source};
use foreplan_schemas::quirks::parse_version;
use foreplan_syntax::Span;
use rapidfuzz::distance::jaro_winkler;
use toml::Spanned;

use super::file::File;
use super::{IN_ROOT, patterns};

type SettingsProblem = (Location, String);

pub fn at(source: &Arc<Source>, range: std::ops::Range<usize>) -> Location {
    Location { source: source.clone(), span: Span::new(range.start, range.end) }
}

pub fn parse(source: &Arc<Source>) -> Result<File, SettingsProblem> {
    if let Some(unreadable) = source.tree.errors.first() {
        return Err((at(source, 0..0), unreadable.message.clone()));
    }
    toml::from_str(&source.text)
        .map_err(|error| (at(source, error.span().unwrap_or_default()), reworded(error.message())))
}

pub fn problems(reader: &Reader, source: &Arc<Source>, folder: &Path, file: &File) -> Vec<SettingsProblem> {
    let mut problems = Vec::new();
    let mut check = |text: &Spanned<String>, problem: Option<String>| {
        problems.extend(problem.map(|message| (at(source, text.span()), message)))
    };
    let environments = || file.environments.values();
    let overridden = file.overrides.iter().flat_map(|it| it.engine_version.iter().chain(it.providers.values()));
    for version in file.engine_version.iter().chain(file.providers.values()).chain(overridden) {
        let is_wrong = parse_version(version.get_ref()).is_none();
        check(
            version,
            is_wrong.then(|| {
                format!("`{}` is not a version. Write one such as \"1.5.7\", not a range.", version.get_ref())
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
            patterns::glob(pattern.get_ref()).err().map(|error| format!("This is not a pattern: {}.", error.kind())),
        );
    }
    for path in environments().flat_map(|it| &it.var_files).filter(|path| !path.get_ref().starts_with(IN_ROOT)) {
        let is_missing = reader.resolve(&path_clean::clean(folder.join(path.get_ref()))).is_none();
        check(
            path,
            is_missing.then(|| {
                format!("There is no file {0}. For a file in each root, write \"{IN_ROOT}{0}\".", path.get_ref())
            }),
        );
    }
    problems
}

pub fn missing_baseline(reader: &Reader, source: &Arc<Source>, folder: &Path, file: &File) -> Option<SettingsProblem> {
    let path = file
        .baseline
        .as_ref()
        .filter(|path| reader.resolve(&path_clean::clean(folder.join(path.get_ref()))).is_none())?;
    Some((
        at(source, path.span()),
        format!("There is no baseline {0}. `foreplan check --write-baseline {0}` writes it.", path.get_ref()),
    ))
}

/// The parser says "unknown field `a`, expected one of `b`, `c`".
fn reworded(message: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let noun = match message.split(' ').take(2).collect::<Vec<_>>()[..] {
        ["unknown", "field"] => "key",
        ["unknown", "variant"] => "value",
        _ => return format!("This is not valid: {}.", message.trim_end_matches('.')),
    };
    let Some((wrong, choices)) = quoted.split_first() else { return message.into() };
    let all = || format!(" Expected one of: {}.", choices.join(", "));
    format!("There is no {noun} `{wrong}`.{}", similar_word(wrong, choices.iter().copied()).unwrap_or_else(all))
}

/// ` Did you mean ...?` for a word of the settings. Their words share long parts, so the start counts most.
pub fn similar_word<'a>(wrong: &str, choices: impl Iterator<Item = &'a str>) -> Option<String> {
    let similarity = |choice: &str| jaro_winkler::similarity(wrong.to_lowercase().chars(), choice.chars());
    let (score, nearest) = choices.map(|it| (similarity(it), it)).max_by(|left, right| left.0.total_cmp(&right.0))?;
    (score > 0.8).then(|| format!(" Did you mean `{nearest}`?"))
}
