//! Names in a sentence: lists of them, and the one that may have been meant.

/// Among more names than this no near one is looked for, since each misspelling is compared with each.
const MAX_CANDIDATES: usize = 1_000;

/// ` Did you mean ...?`, or nothing if no candidate is close.
pub fn suggestion<'a>(written: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    closest(written, candidates).map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default()
}

pub fn closest<'a>(written: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let candidates: Vec<&str> = candidates.take(MAX_CANDIDATES + 1).collect();
    if candidates.len() > MAX_CANDIDATES {
        return None;
    }
    similar::get_close_matches(written, &candidates, 1, 0.75).pop()
}

/// Such as "`a`, `b` and `c`".
pub fn listed(names: &[&str]) -> String {
    match names {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [others @ .., last] => format!("`{}` and `{last}`", others.join("`, `")),
    }
}

/// ` Did you mean ...?` for a word of the settings. Their words share long parts, so the start counts most.
pub fn similar_word<'a>(wrong: &str, choices: impl Iterator<Item = &'a str>) -> Option<String> {
    let scored = choices.map(|choice| (strsim::jaro_winkler(&wrong.to_lowercase(), choice), choice));
    let (score, nearest) = scored.max_by(|left, right| left.0.total_cmp(&right.0))?;
    (score > 0.8).then(|| format!(" Did you mean `{nearest}`?"))
}
