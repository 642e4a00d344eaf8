//! What the edits in the open files would destroy, as marks on the lines that cause it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foreplan_analysis::Location;
use foreplan_diff::{Action, Change, Comparison, Layer};
use foreplan_rules::{Checker, Fix, Note};
use foreplan_syntax::Span;

use crate::base::git::Repository;

#[derive(Default)]
pub struct Changes {
    pub marks: Vec<Destruction>,
    /// By the top of each repository.
    bases: BTreeMap<PathBuf, Base>,
}

/// All that one line destroys.
pub struct Destruction {
    pub location: Location,
    pub message: String,
    /// Something holds data, or has `prevent_destroy`.
    pub is_grave: bool,
    pub trail: Vec<Note>,
    /// Those in which `moved` blocks may help.
    renaming_roots: BTreeSet<PathBuf>,
}

struct Base {
    repository: Repository,
    /// The commit, with its version of what differs on disk and of the files that have been open.
    read: Option<(String, Layer)>,
}

impl Changes {
    pub fn forget_disk(&mut self) {
        self.bases.values_mut().for_each(|base| base.read = None);
    }

    /// None if it gave way. Where git has nothing to compare with, there are no marks.
    pub fn update(
        &mut self,
        checker: &Checker,
        revision: &str,
        (open, roots): (&[&PathBuf], &[PathBuf]),
        should_stop: impl Fn() -> bool + Sync,
    ) -> Option<()> {
        let tops: BTreeSet<&Path> = roots.iter().filter_map(|root| Repository::top_of(root)).collect();
        let mut marks = Vec::new();
        for top in tops {
            let Ok(layer) = self.layer(top, revision, open).inspect_err(|error| tracing::debug!("no base: {error}"))
            else {
                continue;
            };
            let comparison = Comparison::new(checker, layer);
            let is_here = |root: &&PathBuf| Repository::top_of(root) == Some(top);
            let diff = comparison.of_roots(&roots.iter().filter(is_here).cloned().collect::<Vec<_>>(), &should_stop)?;
            let mut by_line: BTreeMap<&Location, Vec<&Change>> = BTreeMap::new();
            diff.destructions().for_each(|change| by_line.entry(&change.location).or_default().push(change));
            by_line
                .retain(|location, _| open.iter().any(|file| **file == crate::disk::in_real_folder(location.path())));
            marks.extend(by_line.into_values().map(|changes| Destruction::of(changes, &diff.with_renames)));
        }
        self.marks = marks;
        Some(())
    }

    fn layer(&mut self, top: &Path, revision: &str, open: &[&PathBuf]) -> anyhow::Result<Layer> {
        let Base { repository, read } = match self.bases.entry(top.into()) {
            std::collections::btree_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::btree_map::Entry::Vacant(new) => {
                new.insert(Base { repository: Repository::around(top)?, read: None })
            }
        };
        let earlier = read.take();
        let commit = repository.commit(revision)?;
        let mut layer =
            earlier.filter(|(known, _)| *known == commit).map_or_else(|| repository.layer(&commit), |it| Ok(it.1))?;
        for file in open.iter().filter(|file| file.starts_with(top)) {
            if !layer.has(file) {
                // What git ignores is as it was saved.
                let content = repository.file(&commit, file)?.or_else(|| crate::disk::read(file).ok().map(Into::into));
                layer.set(file.to_path_buf(), content);
            }
        }
        Ok(read.insert((commit, layer)).1.clone())
    }

    /// Keeps the marks on their text until they are worked out again, so that they do not flicker.
    pub fn follow_edits(&mut self, checker: &Checker) {
        let reader = checker.store().reader();
        self.marks.retain_mut(|mark| {
            let (old, source) = (&mark.location, reader.source(mark.location.path()));
            let same_line = || {
                let line = source.text.lines().nth(old.start().line - 1)?.trim();
                let start = line.as_ptr().addr().checked_sub(source.text.as_ptr().addr())?;
                let is_typed_in = source.text.lines().count() == old.source.text.lines().count();
                is_typed_in.then(|| Location { source: source.clone(), span: Span::new(start, start + line.len()) })
            };
            let moved = old.in_later(&source).or_else(same_line).filter(|_| source.tree.errors.is_empty());
            moved.map(|location| mark.location = location).is_some()
        });
    }

    pub fn fixes(&self, checker: &Checker, mark: &Destruction) -> Vec<Fix> {
        let fix = |root: &PathBuf| {
            let (_, layer) = self.bases.get(Repository::top_of(root)?)?.read.as_ref()?;
            Some(Comparison::new(checker, layer.clone()).repair(root)?.fix)
        };
        mark.renaming_roots.iter().find_map(fix).into_iter().collect()
    }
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
}
