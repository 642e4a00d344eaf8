//! Turns the findings that have one cause into one finding.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use foreplan_analysis::Reader;
use foreplan_syntax::Span;
use rustc_hash::FxHashMap;

use crate::finding::{Finding, MissingThing, Note, Severity};

/// The trail of a merged finding shows this many of the other places.
const MAX_NOTES: usize = 4;

/// Sorts the findings. Several roots that share a module can find the same mistake in it, and the most severe is kept.
pub(super) fn across_roots(findings: &mut Vec<Finding>) {
    let cause = |finding: &Finding| finding.trail.first().map(|note| note.location.clone());
    findings.sort_by_cached_key(|it| (it.location.clone(), it.rule, cause(it), Reverse(it.severity)));
    findings.dedup_by(|later, first| {
        let is_same = match later.outcome {
            Some(_) => later.root != first.root,
            None => later.message == first.message,
        };
        is_same && (&later.location, later.rule, cause(later)) == (&first.location, first.rule, cause(first))
    });
}

#[derive(PartialEq, Eq, Hash)]
enum SharedCause {
    Missing(MissingThing),
    /// The real path and the span of a mistake in a file that several modules link to, with its summary.
    Text(PathBuf, Span, String),
}

/// Keeps the first of the findings that one edit resolves, and gives it the places of the others.
pub(super) fn across_places(reader: &Reader, findings: Vec<Finding>) -> Vec<Finding> {
    let mut groups: Vec<(Finding, usize)> = Vec::with_capacity(findings.len());
    let mut known: FxHashMap<(&str, Severity, SharedCause), usize> = FxHashMap::default();
    for finding in findings {
        let cause = shared_cause(reader, &finding).map(|cause| known.entry((finding.rule, finding.severity, cause)));
        match cause {
            Some(Entry::Occupied(index)) => {
                let (first, others) = &mut groups[*index.get()];
                *others += usize::from(absorb(first, finding, *others));
            }
            unseen => {
                unseen.map(|entry| entry.or_insert(groups.len()));
                groups.push((finding, 0));
            }
        }
    }
    groups.into_iter().map(with_count).collect()
}

fn shared_cause(reader: &Reader, finding: &Finding) -> Option<SharedCause> {
    if finding.is_baselined || finding.outcome.is_some() {
        return None;
    }
    let in_text = || {
        let (path, span) = (reader.real_path(finding.location.path()), finding.location.span);
        (!finding.depends_on_inputs).then(|| SharedCause::Text(path, span, finding.message.summary.clone()))
    };
    finding.missing.clone().map(SharedCause::Missing).or_else(in_text)
}

/// Returns whether `other` is at a place that `first` did not have.
fn absorb(first: &mut Finding, other: Finding, so_far: usize) -> bool {
    let is_new = other.location != first.location && !first.ends.contains(&other.location);
    if is_new && so_far < MAX_NOTES {
        first.trail.push(Note { message: "the same problem occurs here".into(), location: other.location.clone() });
    }
    first.ends.extend(is_new.then_some(other.location));
    is_new
}

fn with_count((mut finding, others): (Finding, usize)) -> Finding {
    if others > 0 {
        let places = if others == 1 { "1 other place".into() } else { format!("{others} other places") };
        finding.message = finding.message.explained(format!("The same problem occurs in {places}."));
    }
    finding
}
