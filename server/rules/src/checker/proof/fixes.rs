//! Proves the fixes of findings, many at a time.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Module, local_folder, outline_of_unit};
use foreplan_workspace::spread;
use rustc_hash::{FxHashMap, FxHashSet};

use super::root_trials::{SharedForks, TrialResult};
use super::trials::{Trial, batches};
use super::{Proof, Refusal};
use crate::checker::{Checker, allows};
use crate::finding::Finding;
use crate::rules::language::unused_declaration;

impl Checker {
    /// Proves the fixes for the folders that are checked and for their [neighbours](Self::set_neighbours).
    pub fn prove(&self, findings: &mut [Finding]) -> Vec<(String, Refusal)> {
        let mut folders: Vec<PathBuf> = [self.folders(), self.neighbours().unwrap_or_default()].concat();
        folders.sort();
        folders.dedup();
        Proof::new(self, folders).retain_proven_fixes(findings)
    }
}

impl Proof<'_> {
    /// Drops each fix that does not help, or that harms a root which reads a file that it edits. A fix that changes
    /// the plan of a root which has its finding is no longer marked safe. Gives the title of each harmful fix, with
    /// the reason.
    ///
    /// That costs further checks of those roots, so [`Checker::check`] leaves it to whoever shows or applies the fixes.
    pub fn retain_proven_fixes(&self, findings: &mut [Finding]) -> Vec<(String, Refusal)> {
        let (mut owners, mut refused) = (FxHashMap::default(), Vec::new());
        let not_utf8 = Refusal("It would change text that is not UTF-8. Save the file as UTF-8.".into());
        for finding in &mut *findings {
            let altering = finding.fixes.extract_if(.., |fix| fix.alters_undecoded());
            refused.extend(altering.map(|fix| (fix.title, not_utf8.clone())));
        }
        // A repository has thousands of these, and whether something is read can be seen without a plan.
        let (unused, mut findings): (Vec<&mut Finding>, Vec<&mut Finding>) = (findings.iter_mut())
            .filter(|finding| !finding.fixes.is_empty())
            .partition(|finding| finding.rule == unused_declaration::RULE.id);
        for finding in unused {
            let file = finding.location.source.path.clone();
            let modules = owners.entry(file).or_insert_with_key(|file| self.modules_with(file));
            if modules.iter().any(|module| self.is_needed_in(module, finding)) {
                let refusal = Refusal(
                    "A caller sets the variable, or another module that shares this file uses the declaration.".into(),
                );
                refused.extend(finding.fixes.drain(..).map(|fix| (fix.title, refusal.clone())));
            }
        }

        let (ids, by_root) = self.trials(&findings);
        let reader = self.checker.store().reader();
        let roots: Vec<(PathBuf, Vec<Vec<Trial>>)> =
            by_root.into_iter().map(|(root, all)| (root, batches(&reader, all))).collect();
        let forks = SharedForks::for_batches(roots.iter().flat_map(|(_, batches)| batches));
        let results = spread(&roots, |(root, batches)| self.try_in_root(root, batches, &forks));
        let (mut helpful, mut not_safe, mut harmful) =
            (FxHashSet::default(), FxHashSet::default(), FxHashMap::default());
        for result in results.into_iter().flatten() {
            match result {
                TrialResult::Helps(number) => _ = helpful.insert(number),
                TrialResult::ChangesThePlan(id) => _ = not_safe.insert(id),
                TrialResult::Harms(id, refusal) => _ = harmful.entry(id).or_insert(refusal),
            }
        }
        let other_callers = Refusal("It would add a required input to a module that has other callers.".into());
        let mut numbered = ids.into_iter().enumerate();
        for finding in &mut findings {
            finding.fixes.retain_mut(|fix| {
                let Some((number, id)) = numbered.next() else { return false };
                let refusal = harmful.get(&id).or((!allows(self.graph(), fix)).then_some(&other_callers));
                refused.extend(refusal.map(|refusal| (fix.title.clone(), refusal.clone())));
                fix.safe &= !not_safe.contains(&id);
                helpful.contains(&number) && refusal.is_none()
            });
        }
        refused
    }

    /// The modules that a file is part of: through links, and as Terragrunt units extend them.
    fn modules_with(&self, file: &Path) -> Vec<Arc<Module>> {
        let (names, reader) = (self.names_of(file), self.checker.store().reader());
        let plain = names.iter().filter_map(|name| name.parent()).map(|folder| self.checker.module(folder));
        let roots = self.roots_reading([file]);
        let of_units =
            roots.iter().filter_map(|it| outline_of_unit(&reader, it, self.checker.settings())?.module.clone());
        plain
            .chain(of_units)
            .filter(|module| module.sources.iter().any(|it| names.iter().any(|name| **name == *it.path)))
            .collect()
    }

    /// Whether a declaration that is unused in one module is read in this one, or set by one of its callers.
    fn is_needed_in(&self, module: &Module, unused: &Finding) -> bool {
        let Some(name) = unused_declaration::object_at(&unused.location) else { return false };
        let is_set_by = |caller: &PathBuf| {
            let caller = self.checker.module(caller);
            let mut setting = caller.calls.values().filter(|call| call.inputs().any(|it| it.name.text == name.name()));
            setting.any(|call| local_folder(&caller, call).is_some_and(|callee| *callee == *module.folder))
        };
        let is_variable = matches!(name, foreplan_analysis::ObjectName::Variable(_));
        unused_declaration::is_read_in(module, &name)
            || is_variable && self.graph().callers_of(&module.folder).iter().any(is_set_by)
    }

    /// The id of each fix's edits, and what to try in each root.
    fn trials<'f>(&self, findings: &'f [&'f mut Finding]) -> (Vec<usize>, BTreeMap<PathBuf, Vec<Trial<'f>>>) {
        let (mut ids, mut known) = (Vec::new(), FxHashMap::<Vec<_>, usize>::default());
        let mut trials: BTreeMap<(PathBuf, usize), Trial> = BTreeMap::new();
        let mut readers = FxHashMap::default();
        for finding in findings.iter().map(|finding| &**finding) {
            for fix in &finding.fixes {
                let (edits, next) = (&*fix.edits, known.len());
                let id = *known.entry(edits.iter().map(|edit| (&edit.location, &edit.text)).collect()).or_insert(next);
                let trial = || Trial { id, edits, is_safe: fix.safe, cause: finding, findings: Vec::new() };
                trials.entry((finding.root.clone(), id)).or_insert_with(trial).findings.push((ids.len(), finding));
                for file in edits.iter().map(|edit| edit.location.path()).filter(|_| id == next) {
                    for root in readers.entry(file).or_insert_with(|| self.roots_reading([file])) {
                        trials.entry((root.clone(), id)).or_insert_with(trial);
                    }
                }
                ids.push(id);
            }
        }
        let mut by_root: BTreeMap<PathBuf, Vec<Trial>> = BTreeMap::new();
        trials.into_iter().for_each(|((root, _), trial)| by_root.entry(root).or_default().push(trial));
        (ids, by_root)
    }
}
