//! The create plans of the roots that read an open file. They are a query of their own, so that a request that shows
//! values does not wait for the update plans and the rules.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Phase, Plan, Query, Reader, RootLoader, Settings, catch_crash, slot_of};
use foreplan_workspace::{Environment, Project, environments_of, query_all};

use super::Checker;

/// The create plan of a root in one of its environments.
#[derive(Clone)]
pub struct EnvironmentPlan {
    pub environment: Environment,
    pub plan: Arc<Plan>,
}

#[derive(Clone, PartialEq)]
pub(super) struct PlanEnvironments {
    pub folder: PathBuf,
    pub settings: Arc<Settings>,
    /// If not, the result is empty. It then takes the place of the plans from when the root was open, and frees them.
    pub is_open: bool,
}

impl Query for PlanEnvironments {
    /// In the order of [`environments_of`]. Empty after a crash, which the check of the root then reports.
    type Value = Arc<[EnvironmentPlan]>;

    fn slot(&self) -> u64 {
        slot_of(&self.folder)
    }

    fn compute(&self, reader: &Reader, earlier: Option<&Self::Value>) -> Self::Value {
        let plan_all = || {
            let base = Project::of(reader, &self.folder).settings(&self.folder, &self.settings);
            let (mut loader, mut plans) = (RootLoader::new(reader, &self.folder), Vec::<EnvironmentPlan>::new());
            let earlier = earlier.map_or(&[][..], |plans| plans);
            for environment in environments_of(reader, &self.folder, &self.settings).iter() {
                let model = earlier.iter().find(|it| it.environment == *environment);
                let model = model.or(plans.first()).or(earlier.first()).map(|it| &*it.plan);
                let plan = Plan::new(reader, &loader.load(&environment.apply_to(&base)), Phase::Create, model);
                plans.push(EnvironmentPlan { environment: environment.clone(), plan: plan.into() });
            }
            plans
        };
        if self.is_open { catch_crash(plan_all).unwrap_or_default().into() } else { Arc::default() }
    }
}

impl Checker {
    /// Brings the plans of the roots that read an open file up to date.
    pub fn plan_open_roots(&self) {
        let roots = self.roots_to_plan();
        self.load_modules_of(roots.iter().map(PathBuf::as_path).collect());
        query_all(&self.store().reader(), roots.iter().map(|root| self.plans_query(root)).collect());
    }

    pub fn has_current_open_plans(&self) -> bool {
        self.roots_to_plan().is_empty()
    }

    fn roots_to_plan(&self) -> Vec<PathBuf> {
        let mut roots = self.open_roots();
        roots.retain(|root| self.store().cached(&self.plans_query(root)).is_none());
        roots
    }

    fn plans_query(&self, root: &Path) -> PlanEnvironments {
        PlanEnvironments { folder: root.into(), settings: self.settings().clone(), is_open: true }
    }

    /// The latest plans of a root, starting with that of the active environment. They may be from before an edit.
    fn last_plans(&self, root: &Path) -> Vec<EnvironmentPlan> {
        let mut plans = self.store().last_result(&self.plans_query(root)).unwrap_or_default().to_vec();
        plans.sort_by_key(|it| !self.is_selected(&it.environment));
        plans
    }

    /// For each root that reads an open file, its latest create plans. The active environment is first.
    pub fn open_plans_by_root(&self) -> Vec<Vec<EnvironmentPlan>> {
        self.open_roots().iter().map(|root| self.last_plans(root)).collect()
    }

    /// Like [`open_plans_by_root`](Self::open_plans_by_root), but only for the active environments.
    pub fn open_plans(&self) -> Vec<Arc<Plan>> {
        self.open_plans_by_root().iter().filter_map(|plans| Some(plans.first()?.plan.clone())).collect()
    }

    /// The create plan of one folder as it is now, in its active environment. It costs far less than a check.
    pub fn plan(&self, folder: &Path) -> Plan {
        let earlier = self.last_plans(folder);
        Plan::new(&self.store().reader(), &self.root(folder), Phase::Create, earlier.first().map(|it| &*it.plan))
    }
}
