//! Names in a sentence: lists of them, and the one that may have been meant.

use std::collections::BTreeSet;

use foreplan_analysis::{FileKind, Location};
use rapidfuzz::distance::indel::{Args, BatchComparator};

/// Among more names than this no near one is looked for, since each misspelling is compared with each.
const MAX_CANDIDATES: usize = 2_500;

pub fn closest<'a>(written: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let candidates: Vec<&str> = candidates.take(MAX_CANDIDATES + 1).collect();
    if candidates.len() > MAX_CANDIDATES {
        return None;
    }
    // The ratio misses a slip in a short word, such as two letters swapped.
    let is_slip = |name: &&str| {
        name.eq_ignore_ascii_case(written)
            || written.len() > 3
                && name.len().abs_diff(written.len()) < 2
                && rapidfuzz::distance::osa::distance(name.chars(), written.chars()) == 1
    };
    let most_alike = || {
        let (comparator, enough) = (BatchComparator::new(written.chars()), Args::default().score_cutoff(0.75));
        let score = |name: &&'a str| Some((comparator.normalized_similarity_with_args(name.chars(), &enough)?, *name));
        candidates.iter().filter_map(score).max_by(|left, right| left.0.total_cmp(&right.0).then(right.1.cmp(left.1)))
    };
    candidates.iter().copied().find(is_slip).or_else(|| Some(most_alike()?.1))
}

/// Whether a name is so close to the one that [`closest`] gave that it is unlikely to be a name of its own.
pub fn is_misspelling(written: &str, near: Option<&str>) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let digits = |name: &str| name.matches(char::is_numeric).collect::<String>();
    let words = |name: &'_ str| name.split('_').map(str::to_owned).collect::<BTreeSet<_>>();
    near.is_some_and(|near| {
        let edits = rapidfuzz::distance::osa::distance(letters(written).chars(), letters(near).chars());
        digits(written) == digits(near) && edits <= usize::from(written.len() > 3) || words(written) == words(near)
    })
}

/// ` Did you mean ...?` for a name that [`closest`] gave.
pub fn did_you_mean(name: Option<&str>) -> String {
    name.map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default()
}

/// A piece of the configuration in backticks if it is short and on one line, and else some other words.
pub fn quoted_or(place: &Location, otherwise: &str) -> String {
    let text = place.text();
    let is_shown =
        FileKind::of(place.path()) == FileKind::Configuration && text.len() <= 60 && !text.contains(['\n', '`']);
    if is_shown { format!("`{text}`") } else { otherwise.to_owned() }
}

/// The text of an error as a sentence.
pub fn sentence(text: impl ToString) -> String {
    let text = text.to_string();
    let mut letters = text.chars();
    let text: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    if text.ends_with(['.', '?', '!']) { text } else { text + "." }
}

/// Such as "`a`, `b` and `c`".
pub fn listed(names: &[&str]) -> String {
    match names {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [others @ .., last] => format!("`{}` and `{last}`", others.join("`, `")),
    }
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn a_name_is_near_if_three_quarters_of_both_are_shared() {
        assert_eq!(closest("auto_ingress_rules", ["rules", "ingress_rules"].into_iter()), Some("ingress_rules"));
        assert_eq!(closest("auto_ingress_rules", ["rules", "ingress"].into_iter()), None);
    }
}
