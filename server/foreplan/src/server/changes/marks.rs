//! Turns a comparison into warnings for the editor.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foreplan_analysis::Location;
use foreplan_diff::{Diff, InstanceChange, PlanAction, Uncompared};
use foreplan_rules::{Checker, Note};
use foreplan_syntax::Span;

use crate::terminal::{counted, listed};

/// A warning about everything that one line destroys, or about something that could not be compared.
#[derive(Clone, PartialEq)]
pub struct Destruction {
    pub location: Location,
    pub message: String,
    /// Whether an affected resource stores data or has `prevent_destroy`.
    pub is_severe: bool,
    pub trail: Vec<Note>,
    /// The roots in which `moved` blocks may help.
    pub(super) renaming_roots: BTreeSet<PathBuf>,
}

pub(super) fn of(checker: &Checker, diff: &Diff) -> Vec<Destruction> {
    let mut by_line: BTreeMap<&Location, Vec<&InstanceChange>> = BTreeMap::new();
    diff.destructions().for_each(|change| by_line.entry(&change.location).or_default().push(change));
    let destructions = by_line.into_values().map(|changes| Destruction::of(changes, &diff.with_renames));
    let mut marks: Vec<Destruction> = destructions.chain(diff.uncompared.iter().filter_map(not_compared)).collect();
    let mut shown = BTreeSet::new();
    marks.retain(|mark| shown.insert((mark.location.clone(), mark.message.clone())));
    marks.iter_mut().for_each(|mark| mark.leave_deleted_file(checker));
    marks
}

fn not_compared(uncompared: &Uncompared) -> Option<Destruction> {
    let (location, message) = (uncompared.location.clone()?, format!("Not compared: {}", uncompared.message));
    let (trail, renaming_roots) = Default::default();
    Some(Destruction { location, message, is_severe: uncompared.holds_data, trail, renaming_roots })
}

/// Writes the warning for the changes that one line causes. The first line is a summary of `changes[0]`.
fn describe(changes: &[&InstanceChange]) -> String {
    let first = changes[0];
    let in_same_plan = |it: &&InstanceChange| (&it.root, &it.environment) == (&first.root, &first.environment);
    let others: Vec<&InstanceChange> = changes[1..].iter().copied().filter(in_same_plan).collect();
    let verb = match (first.action, first.uncertainty.is_some()) {
        (PlanAction::Replace, false) => "replaces",
        (PlanAction::Replace, true) => "may replace",
        (_, false) => "destroys",
        (_, true) => "may destroy",
    };
    let environment = first.environment.iter().map(|name| format!(" in the environment `{name}`")).collect::<String>();
    let rest = match others.len() {
        0 => String::new(),
        count => format!(", and affects {}", counted(count, "other resource")),
    };
    let mut lines = vec![format!("This edit {verb} `{}`{environment}{rest}.", first.address)];

    let mut groups: BTreeMap<(bool, PlanAction, bool), Vec<String>> = BTreeMap::new();
    for change in others {
        let key = (change.is_cascade && !first.is_cascade, change.action, change.uncertainty.is_some());
        groups.entry(key).or_default().push(format!("`{}`", change.address));
    }
    lines.extend(groups.into_iter().map(|((is_dependent, action, is_uncertain), addresses)| {
        let kind = if is_dependent { "Dependent" } else { "Other" };
        let modal = if is_uncertain { "may" } else { "will" };
        let effect = if action == PlanAction::Replace { "replaced" } else { "destroyed" };
        format!("{kind} resources that {modal} be {effect}: {}.", listed(&addresses))
    }));

    let with_data = changes.iter().find(|it| it.holds_data);
    lines.extend(with_data.map(|it| format!("`{}` stores data, which may be lost.", it.address)));
    let protected = changes.iter().find(|it| it.is_protected);
    lines.extend(
        protected.map(|it| format!("`{}` has `prevent_destroy`, so a plan that destroys it fails.", it.address)),
    );
    let roots = changes.iter().map(|it| &it.root).collect::<BTreeSet<_>>().len();
    lines.extend((roots > 1).then(|| format!("This line affects {roots} root modules.")));
    lines.extend(first.uncertainty.iter().map(|why| format!("This is not certain: {why}.")));
    lines.join("\n")
}

impl Destruction {
    fn of(mut changes: Vec<&InstanceChange>, with_renames: &[PathBuf]) -> Destruction {
        let is_severe = |change: &&InstanceChange| change.holds_data || change.is_protected;
        changes.sort_by_key(|it| (it.is_cascade, it.uncertainty.is_some(), !is_severe(it)));
        let (first, roots) = (changes[0], changes.iter().map(|it| &it.root).collect::<BTreeSet<_>>());
        Destruction {
            location: first.location.clone(),
            message: describe(&changes),
            is_severe: changes.iter().any(is_severe),
            trail: first.trail.clone(),
            renaming_roots: roots.into_iter().filter(|root| with_renames.contains(root)).cloned().collect(),
        }
    }

    /// Moves the mark of a deleted file to another file of its module, because most editors would not show it.
    fn leave_deleted_file(&mut self, checker: &Checker) {
        let path = self.location.path();
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return };
        if checker.store().reader().resolve(path).is_none()
            && let Some(source) = checker.module(folder).sources.first()
        {
            self.message = format!("{} was deleted. {}", name.display(), self.message);
            let whole = Location { source: source.clone(), span: Span::new(0, source.text.len()) };
            (self.location, self.trail) = (whole.first_line(), Vec::new());
        }
    }

    /// Moves the mark to the same text after an edit. None if that text is gone or the file has a syntax error.
    pub fn after_edits(&self, checker: &Checker) -> Option<Destruction> {
        let reader = checker.store().reader();
        let (old, source) = (&self.location, reader.source(self.location.path()));
        if source.text == old.source.text || reader.resolve(old.path()).is_none() {
            return Some(self.clone());
        }
        let same_line = || {
            let line = source.text.lines().nth(old.start().line - 1)?.trim();
            let start = line.as_ptr().addr().checked_sub(source.text.as_ptr().addr())?;
            let is_typed_in = source.text.lines().count() == old.source.text.lines().count();
            is_typed_in.then(|| Location { source: source.clone(), span: Span::new(start, start + line.len()) })
        };
        let moved = old.in_later(&source).or_else(same_line).filter(|_| source.tree.errors.is_empty());
        moved.map(|location| Destruction { location, ..self.clone() })
    }
}
