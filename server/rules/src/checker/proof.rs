//! Tries a fix on a copy of the files before it is offered.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use foreplan_analysis::local_folder;

use super::overlay::Overlay;
use super::root_check::{Purpose, RootCheck};
use super::tally::Tally;
use super::trials::{Trial, batches};
use super::{Checker, workers};
use crate::finding::Finding;
use crate::fix::EditSet;
use crate::rules::language::unused_declaration;
use crate::rules::library::is_for_libraries;

impl Checker {
    /// Drops the fixes that, checked again, do not help, or that harm any root which reaches a file that they edit. That
    /// costs further checks of those roots, so [`check`](Self::check) leaves it to whoever is about to show or apply them.
    pub fn prove(&self, findings: &mut [Finding]) {
        // A repository has thousands of these, and removing what nothing reads can harm only a caller that sets it.
        let (unused, mut findings): (Vec<&mut Finding>, Vec<&mut Finding>) =
            findings.iter_mut().partition(|finding| finding.rule == unused_declaration::RULE.id);
        for finding in unused.into_iter().filter(|it| !it.fixes.is_empty() && self.is_set_by_a_caller(it)) {
            finding.fixes.clear();
        }
        let (ids, by_root) = self.trials(&findings);
        let roots: Vec<(&Path, Vec<Vec<Trial>>)> =
            by_root.into_iter().map(|(root, all)| (root, batches(&self.store.reader(), all))).collect();
        let verdicts = workers::map(&roots, |(root, batches)| {
            let earlier = self.roots.get(*root);
            let checked = earlier.filter(|it| self.store.is_current(&it.dependencies));
            let purpose = if checked.is_some() { Purpose::Footprint } else { Purpose::Trial };
            let before = RootCheck::new(&self.store, &self.settings, root, earlier, purpose);
            let as_library = self.libraries.get(*root).into_iter().flat_map(|library| &library.findings);
            let old = Tally::of(checked.unwrap_or(&before).findings.iter().chain(as_library));
            workers::map(batches, |batch| self.try_out(root, &before, &old, batch)).concat()
        });
        let verdicts: FxHashSet<Verdict> = verdicts.into_iter().flatten().collect();
        let mut fixes = ids.into_iter().enumerate();
        let is_proven =
            |(number, id)| verdicts.contains(&Verdict::Helps(number)) && !verdicts.contains(&Verdict::Harms(id));
        for finding in &mut findings {
            finding.fixes.retain(|_| fixes.next().is_some_and(is_proven));
        }
    }

    fn is_set_by_a_caller(&self, unused: &Finding) -> bool {
        let (source, name) = (&unused.location.source, unused.location.text().trim_matches('"'));
        if !source.tree.body.blocks_of("variable").any(|block| block.span.contains(unused.location.span)) {
            return false;
        }
        let names = self.store.names_of(&source.path);
        names.iter().filter_map(|name| name.parent()).any(|folder| {
            let callers: FxHashSet<&PathBuf> = self.graphs().flat_map(|graph| graph.callers_of(folder)).collect();
            callers.into_iter().map(|caller| self.module(caller)).any(|caller| {
                let mut setting = caller.calls.values().filter(|call| call.inputs().any(|it| it.name.text == name));
                setting.any(|call| local_folder(&caller, call).is_some_and(|callee| callee == folder))
            })
        })
    }

    /// The id of each fix's edits, and what to try in each root.
    fn trials<'a>(&'a self, findings: &'a [&'a mut Finding]) -> (Vec<usize>, BTreeMap<&'a Path, Vec<Trial<'a>>>) {
        let (mut ids, mut known) = (Vec::new(), FxHashMap::<Vec<_>, usize>::default());
        let mut trials: BTreeMap<(&Path, usize), Trial> = BTreeMap::new();
        let mut reaching = FxHashMap::default();
        for (finding, fix) in findings.iter().flat_map(|finding| finding.fixes.iter().map(move |fix| (&**finding, fix)))
        {
            let (edits, next) = (&*fix.edits, known.len());
            let id = *known.entry(edits.iter().map(|edit| (&edit.location, &edit.text)).collect()).or_insert(next);
            let trial = || Trial { id, edits, findings: Vec::new() };
            trials.entry((&finding.root, id)).or_insert_with(trial).findings.push((ids.len(), finding));
            for file in edits.iter().map(|edit| edit.location.path()).filter(|_| id == next) {
                for root in reaching.entry(file).or_insert_with(|| self.roots_reading(file)) {
                    trials.entry((*root, id)).or_insert_with(trial);
                }
            }
            ids.push(id);
        }
        let mut by_root: BTreeMap<&Path, Vec<Trial>> = BTreeMap::new();
        trials.into_iter().for_each(|((root, _), trial)| by_root.entry(root).or_default().push(trial));
        (ids, by_root)
    }

    fn roots_reading(&self, file: &Path) -> Vec<&Path> {
        let names = self.store.names_of(file);
        let roots = self.graphs().flat_map(|graph| graph.roots_reaching(names.iter().filter_map(|name| name.parent())));
        roots.map(PathBuf::as_path).collect()
    }

    /// A batch that does harm is halved until the fix at fault stands alone.
    fn try_out(&self, root: &Path, before: &RootCheck, old: &Tally, batch: &[Trial]) -> Vec<Verdict> {
        let (overlay, mut edits) = (Overlay::default(), EditSet::default());
        let mut store = self.store.fork_for(&before.dependencies, overlay.view());
        batch.iter().for_each(|trial| _ = edits.add(&self.store.reader(), trial.edits));
        edits.applied().for_each(|(file, edits, text)| overlay.write(&mut store, file, &edits, &text));
        let after = RootCheck::new(&store, &self.settings, root, Some(before), Purpose::Trial);
        let mut findings = batch.iter().flat_map(|trial| &trial.findings);
        let is_for_callers = findings.any(|(_, finding)| is_for_libraries(finding.rule));
        let as_library = is_for_callers.then(|| self.check_library(&store, root, Purpose::Trial).findings);
        drop(store);

        let new = Tally::of(after.findings.iter().chain(as_library.iter().flatten()));
        let does_harm = before.footprint.is_harmed_in(&after.footprint) || new.is_worse_than(old);
        match batch {
            _ if !does_harm => {
                let findings = batch.iter().flat_map(|trial| &trial.findings);
                findings
                    .filter(|(_, finding)| new.relieves(finding, old))
                    .map(|(number, _)| Verdict::Helps(*number))
                    .collect()
            }
            [only] => vec![Verdict::Harms(only.id)],
            _ => batch.chunks(batch.len().div_ceil(2)).flat_map(|half| self.try_out(root, before, old, half)).collect(),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Verdict {
    /// By the number of a fix.
    Helps(usize),
    /// By the id of a trial.
    Harms(usize),
}
