//! What was not checked, for people: in the summary of `check` and in the GitHub annotation.

use std::collections::{BTreeMap, BTreeSet};

use foreplan_analysis::Location;
use foreplan_rules::{Unchecked, UncheckedReason};

use crate::terminal::{WorkingFolder, counted};

/// So that many modules cannot hide one provider, each reason has its own limit.
const MAX_LINES_FOR_A_REASON: usize = 5;

/// A place that several roots reach counts once.
pub fn count(unchecked: &[Unchecked]) -> usize {
    unchecked.iter().map(|it| (&it.location, &it.message)).collect::<BTreeSet<_>>().len()
}

/// One line for each distinct message, with the first of its places.
pub fn lines(unchecked: &[Unchecked], here: &WorkingFolder) -> Vec<String> {
    let mut reasons: BTreeMap<UncheckedReason, BTreeMap<&str, BTreeSet<&Location>>> = BTreeMap::new();
    for entry in unchecked {
        reasons.entry(entry.reason).or_default().entry(&entry.message).or_default().insert(&entry.location);
    }
    let (mut lines, mut unlisted) = (Vec::new(), 0);
    for messages in reasons.into_values() {
        let mut messages: Vec<_> = messages.into_iter().collect();
        messages.sort_by_key(|(_, places)| std::cmp::Reverse(places.len()));
        for (message, places) in messages.iter().take(MAX_LINES_FOR_A_REASON) {
            let Some(first) = places.first() else { continue };
            let others = Some(places.len() - 1).filter(|others| *others > 0);
            let others = others.map(|others| format!(" and {}", counted(others, "other place"))).unwrap_or_default();
            lines.push(format!("Not checked: {}{others}: {message}", super::place(first, here)));
        }
        unlisted += messages.iter().skip(MAX_LINES_FOR_A_REASON).map(|(_, places)| places.len()).sum::<usize>();
    }
    if unlisted > 0 {
        lines.push(format!(
            "Not checked: {}. Use `--output-format json` to list them all.",
            counted(unlisted, "other part")
        ));
    }
    lines
}
