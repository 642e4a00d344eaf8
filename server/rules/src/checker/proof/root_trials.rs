//! Tries batches of fixes in one root, in each of its environments.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use foreplan_analysis::{Crash, Layer, Phase, Plan, RootLoader, Store, catch_crash};
use foreplan_workspace::spread;
use rustc_hash::FxHashMap;

use super::footprint::{Footprint, Strictness};
use super::trials::Trial;
use super::{Environment, Observation, Proof, Refusal, crashed};
use crate::checker::libraries::CheckLibrary;
use crate::checker::root_check::{EarlierPlans, Purpose, RootCheck};
use crate::checker::tally::Tally;
use crate::fix::EditSet;
use crate::rules::library::is_for_libraries;

#[derive(Clone)]
pub(super) enum TrialResult {
    /// By the number of a fix.
    Helps(usize),
    /// By the id of a trial.
    Harms(usize, Refusal),
    /// By the id of a trial. It changes a value or reads a data source earlier, so it is not safe.
    ChangesThePlan(usize),
}

/// The edited files of the batches that several roots try, by the ids of their trials. Those roots then parse and
/// search an edited module only once.
pub(super) struct SharedForks(FxHashMap<Vec<usize>, OnceLock<Store>>);

/// One root, before any fix.
struct Unfixed<'a> {
    folder: &'a Path,
    /// If the root is a library too.
    library: Option<CheckLibrary>,
    /// Any update plan of the root, for reuse.
    update_plan: OnceLock<Arc<Plan>>,
}

/// One environment of a root, before any fix.
struct BeforeFixes<'a> {
    environment: &'a Environment,
    create_plan: Arc<Plan>,
    footprint: Footprint,
    tally: Tally,
}

fn ids_of(batch: &[Trial]) -> Vec<usize> {
    batch.iter().map(|trial| trial.id).collect()
}

impl SharedForks {
    pub fn for_batches<'a>(batches: impl Iterator<Item = &'a Vec<Trial<'a>>>) -> SharedForks {
        let mut users: FxHashMap<Vec<usize>, usize> = FxHashMap::default();
        batches.for_each(|batch| *users.entry(ids_of(batch)).or_default() += 1);
        SharedForks(users.into_iter().filter(|(_, count)| *count > 1).map(|(ids, _)| (ids, OnceLock::new())).collect())
    }

    fn edited_by(&self, batch: &[Trial], original: &Store) -> Store {
        let fork = || {
            let mut edits = EditSet::default();
            batch.iter().for_each(|trial| _ = edits.add(&original.reader(), trial.edits));
            original.fork(edits.laid_over(Layer::default()))
        };
        self.0.get(&ids_of(batch)).map_or_else(fork, |shared| shared.get_or_init(fork).clone())
    }
}

impl Proof<'_> {
    pub(super) fn try_in_root(&self, folder: &Path, batches: &[Vec<Trial>], forks: &SharedForks) -> Vec<TrialResult> {
        let (reader, environments) = (self.checker.store().reader(), self.environments(folder, None));
        let library = self.checker.library_query(&self.checker.graphs(&reader), folder);
        let as_library = library.as_ref().and_then(|query| reader.store.last_result(query));
        let [mut create_plan, update_plan] =
            self.checker.last_check(folder).map(|it| it.reusable_plans()).unwrap_or_default();
        let root = Unfixed { folder, library, update_plan: update_plan.map(OnceLock::from).unwrap_or_default() };
        let (mut loader, mut all) = (RootLoader::new(&reader, folder), Vec::new());
        for environment in &environments {
            let mut before = match self.before_fixes(&root, &mut loader, environment, create_plan) {
                Ok(before) => before,
                Err(crash) => {
                    let refusal = self.refusal(folder, environment.name.as_deref(), &crashed(&crash));
                    return batches.iter().flatten().map(|it| TrialResult::Harms(it.id, refusal.clone())).collect();
                }
            };
            before.tally = before.tally.with(as_library.iter().flat_map(|it| &it.findings));
            create_plan = Some(before.create_plan.clone());
            all.push(before);
        }
        spread(batches, |batch| self.try_batch(&root, all.iter().collect(), batch, forks)).concat()
    }

    fn before_fixes<'a>(
        &self,
        root: &Unfixed,
        loader: &mut RootLoader,
        environment: &'a Environment,
        earlier: Option<Arc<Plan>>,
    ) -> Result<BeforeFixes<'a>, Crash> {
        if let Some(tally) = self.known_tally(root.folder, environment) {
            let plan =
                || Plan::new(loader.reader, &loader.load(&environment.settings), Phase::Create, earlier.as_deref());
            let create_plan = Arc::new(catch_crash(plan)?);
            return Ok(BeforeFixes { environment, footprint: Footprint::of(&create_plan), create_plan, tally });
        }
        let Observation { check, create_plan, footprint } = root.observe(loader, environment, earlier)?;
        Ok(BeforeFixes { environment, create_plan, footprint, tally: Tally::of(&check.findings) })
    }

    /// The findings of an environment, if a current check of the root has them.
    fn known_tally(&self, root: &Path, environment: &Environment) -> Option<Tally> {
        let checker = self.checker;
        let current = |purpose| checker.store().cached(&checker.root_query(root, purpose));
        let check: Arc<RootCheck> =
            current(Purpose::Report(checker.least_shown)).or_else(|| current(Purpose::Editing))?;
        let (_, tally) = check.tallies.iter().find(|(known, _)| Some(known) == environment.checked_as.as_ref())?;
        Some(tally.clone())
    }

    /// Where a batch does harm, it is halved until the fix at fault stands alone.
    fn try_batch(
        &self,
        root: &Unfixed,
        mut environments: Vec<&BeforeFixes>,
        batch: &[Trial],
        forks: &SharedForks,
    ) -> Vec<TrialResult> {
        let mut results = Vec::new();
        {
            let store = forks.edited_by(batch, self.checker.store());
            let (reader, mut findings) = (store.reader(), batch.iter().flat_map(|trial| &trial.findings));
            let is_for_callers = findings.any(|(_, finding)| is_for_libraries(finding.rule));
            let as_library = root.library.clone().filter(|_| is_for_callers).map(|it| reader.query(it.for_trial()));
            let mut loader = RootLoader::new(&reader, root.folder);
            environments.retain(|before| {
                let after = root.observe(&mut loader, before.environment, Some(before.create_plan.clone()));
                let own = after.iter().flat_map(|it| &it.check.findings);
                let tally = Tally::of(own.chain(as_library.iter().flat_map(|it| &it.findings)));
                let judged = self.judge(root, batch, before, after.as_ref().map(|it| &it.footprint), &tally);
                judged.map(|found| results.extend(found)).is_none()
            });
        }
        for half in batch.chunks(batch.len().div_ceil(2)).filter(|_| !environments.is_empty()) {
            results.extend(self.try_batch(root, environments.clone(), half, forks));
        }
        results
    }

    /// None if the batch has to be split, to see which fix is at fault.
    fn judge(
        &self,
        root: &Unfixed,
        batch: &[Trial],
        before: &BeforeFixes,
        after: Result<&Footprint, &Crash>,
        new: &Tally,
    ) -> Option<Vec<TrialResult>> {
        let old = &before.tally;
        let harm = match after {
            Err(crash) => Some(crashed(crash)),
            Ok(after) if before.footprint.loses_instances_in(after) => {
                Some("the edit would destroy an instance, or give it another key.".to_owned())
            }
            Ok(after) => (new.worsened_rule(old).map(|rule| format!("the edit would cause a new `{rule}` finding.")))
                .or_else(|| after.new_failure_since(&before.footprint)),
        };
        let harmless = after.ok().filter(|_| harm.is_none());
        let plan_change = harmless.and_then(|after| before.footprint.difference_in(after, Strictness::KnownValues));
        // A fix may change the plan only where there is something for it to fix.
        let is_needed_here =
            |trial: &Trial| old.has(trial.cause) || trial.findings.iter().any(|(_, finding)| old.has(finding));
        let relieved = batch.iter().flat_map(|trial| &trial.findings).filter(|(_, it)| new.relieves(it, old));
        let helped = relieved.map(|(number, _)| TrialResult::Helps(*number));
        Some(match (batch, harm, plan_change) {
            (_, None, None) => helped.collect(),
            (_, None, _) if batch.iter().all(|it| !it.is_safe && is_needed_here(it)) => helped.collect(),
            ([only], None, _) if is_needed_here(only) => helped.chain([TrialResult::ChangesThePlan(only.id)]).collect(),
            ([only], Some(reason), _) | ([only], _, Some(reason)) => {
                let refusal = self.refusal(root.folder, before.environment.name.as_deref(), &reason);
                vec![TrialResult::Harms(only.id, refusal)]
            }
            _ => return None,
        })
    }
}

impl Unfixed<'_> {
    fn observe(
        &self,
        loader: &mut RootLoader,
        environment: &Environment,
        create_plan: Option<Arc<Plan>>,
    ) -> Result<Observation, Crash> {
        let earlier: EarlierPlans = [create_plan, self.update_plan.get().cloned()];
        let observation = Observation::of(loader, environment, earlier)?;
        observation.check.plans.iter().for_each(|[_, update]| _ = self.update_plan.set(update.clone()));
        Ok(observation)
    }
}
