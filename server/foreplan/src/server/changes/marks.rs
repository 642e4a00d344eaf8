//! The marks that a comparison leaves in the editor.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foreplan_analysis::Location;
use foreplan_diff::{Action, Change, Diff, Unseen};
use foreplan_rules::{Checker, Note};
use foreplan_syntax::Span;

/// All that one line destroys, or something that it keeps from being compared.
#[derive(Clone, PartialEq)]
pub struct Destruction {
    pub location: Location,
    pub message: String,
    /// Something holds data, or has `prevent_destroy`.
    pub is_grave: bool,
    pub trail: Vec<Note>,
    /// Those in which `moved` blocks may help.
    pub(super) renaming_roots: BTreeSet<PathBuf>,
}

pub(super) fn of(checker: &Checker, diff: &Diff) -> Vec<Destruction> {
    let mut by_line: BTreeMap<&Location, Vec<&Change>> = BTreeMap::new();
    diff.destructions().for_each(|change| by_line.entry(&change.location).or_default().push(change));
    let destructions = by_line.into_values().map(|changes| Destruction::of(changes, &diff.with_renames));
    let mut marks: Vec<Destruction> = destructions.chain(diff.unseen.iter().filter_map(not_compared)).collect();
    let mut said = BTreeSet::new();
    marks.retain(|mark| said.insert((mark.location.clone(), mark.message.clone())));
    marks.iter_mut().for_each(|mark| mark.leave_deleted_file(checker));
    marks
}

fn not_compared(unseen: &Unseen) -> Option<Destruction> {
    let (location, message) = (unseen.location.clone()?, format!("Not compared: {}", unseen.message));
    let (trail, renaming_roots) = Default::default();
    Some(Destruction { location, message, is_grave: unseen.holds_data, trail, renaming_roots })
}

impl Destruction {
    fn of(mut changes: Vec<&Change>, with_renames: &[PathBuf]) -> Destruction {
        let is_grave = |change: &&Change| change.holds_data || change.is_protected;
        changes.sort_by_key(|it| (it.is_cascade, it.doubt.is_some(), !is_grave(it)));
        let (first, roots) = (changes[0], changes.iter().map(|it| &it.root).collect::<BTreeSet<_>>());
        let here: Vec<&&Change> =
            changes.iter().filter(|it| (&it.root, &it.environment) == (&first.root, &first.environment)).collect();
        let following = here.iter().filter(|it| it.is_cascade && !first.is_cascade).count();
        let beside = here.len() - following - 1;

        let mut message = match (first.action, &first.doubt) {
            (Action::Replace, None) => format!("Replaces {}", first.address),
            (Action::Replace, Some(_)) => format!("May replace {}", first.address),
            (_, None) => format!("Destroys {}", first.address),
            (_, Some(_)) => format!("May destroy {}", first.address),
        };
        message.extend((beside > 0).then(|| format!(" and {beside} more")));
        let (verb, them) = (if following == 1 { "depends" } else { "depend" }, if beside > 0 { "them" } else { "it" });
        message.extend((following > 0).then(|| format!(", and {following} that {verb} on {them}")));
        message.extend(first.environment.iter().map(|name| format!(", in the environment `{name}`")));
        message.extend((roots.len() > 1).then(|| format!(". It reaches {} roots", roots.len())));
        message.push('.');
        message.extend(changes.iter().copied().find(is_grave).map(|it| {
            let subject = if it.address == first.address { "It" } else { &it.address };
            format!(
                " {subject} {}.",
                if it.is_protected { "has `prevent_destroy`, so the plan stops" } else { "holds data" }
            )
        }));
        message.extend(first.doubt.iter().map(|why| format!(" Not certain: {why}.")));
        Destruction {
            location: first.location.clone(),
            message,
            is_grave: changes.iter().any(is_grave),
            trail: first.trail.clone(),
            renaming_roots: roots.into_iter().filter(|root| with_renames.contains(root)).cloned().collect(),
        }
    }

    /// Most editors show nothing for a file that is gone, so the mark goes to another file of its module.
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

    /// The mark on the same text after an edit. None if that is gone, or the file is broken.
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
