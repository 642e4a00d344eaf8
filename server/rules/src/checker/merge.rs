//! Turns the findings that have one cause into one finding.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::Reader;
use foreplan_syntax::Span;
use rustc_hash::FxHashMap;

use crate::finding::{Finding, Message, MissingThing, Note, Severity};
use crate::wording::listed;

/// The trail of a merged finding shows this many of the other places.
const MAX_NOTES: usize = 4;
/// A module that lacks more declarations than this probably lacks a file.
const MAX_SEPARATE_NAMES: usize = 5;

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
    /// The folder of a module that lacks many declarations.
    Incomplete(Arc<Path>),
    /// The real path and the span of a mistake in a file that several modules link to, with its summary.
    Text(PathBuf, Span, String),
}

/// Keeps the first of the findings that one edit resolves, and gives it the places of the others.
pub(super) fn across_places(reader: &Reader, findings: Vec<Finding>) -> Vec<Finding> {
    let mut groups: Vec<(Finding, usize)> = Vec::with_capacity(findings.len());
    let mut known: FxHashMap<(&str, Severity, Vec<String>, SharedCause), usize> = FxHashMap::default();
    let incomplete = incomplete_modules(&findings);
    for mut finding in findings {
        let mut cause = shared_cause(reader, &finding);
        if let Some(SharedCause::Missing(MissingThing::Declaration(folder, _))) = &cause
            && let Some(names) = incomplete.get(&(folder.clone(), finding.severity))
        {
            finding.message = about_many_names(finding.message, names);
            cause = Some(SharedCause::Incomplete(folder.clone()));
        }
        let cause =
            cause.map(|cause| known.entry((finding.rule, finding.severity, finding.environments.clone(), cause)));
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

/// The undeclared names of each module that has many, by its folder and the severity of the findings.
fn incomplete_modules(findings: &[Finding]) -> FxHashMap<(Arc<Path>, Severity), BTreeSet<String>> {
    let mut modules: FxHashMap<_, BTreeSet<String>> = FxHashMap::default();
    for finding in findings.iter().filter(|finding| !finding.is_baselined) {
        if let Some(MissingThing::Declaration(folder, name)) = &finding.missing {
            modules.entry((folder.clone(), finding.severity)).or_default().insert(name.clone());
        }
    }
    modules.retain(|_, names| names.len() > MAX_SEPARATE_NAMES);
    modules
}

fn about_many_names(message: Message, names: &BTreeSet<String>) -> Message {
    let first: Vec<&str> = names.iter().take(MAX_SEPARATE_NAMES).map(String::as_str).collect();
    Message::new(format!("This module refers to {} names that it does not declare.", names.len()))
        .explained(format!("They include {}.", listed(&first)))
        .explained(message.explanation)
        .with_help("Check whether a file is missing from the module.")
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
