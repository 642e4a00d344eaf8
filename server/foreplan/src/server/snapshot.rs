//! The state of the workspace at one moment. Requests and passes work on snapshots, side by side.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use foreplan_analysis::Cancellation;
use foreplan_rules::{Checker, Reach};
use parking_lot::Mutex;

use super::changes::ComparisonResult;
use super::folders::WorkspaceFolders;
use super::preferences::Preferences;
use super::session::{ClientFeatures, OpenDocument};

#[derive(Clone)]
pub struct Snapshot {
    /// Increases with each snapshot.
    pub number: u64,
    pub checker: Checker,
    /// The next edit of an open file cancels this.
    pub until_edit: Cancellation,
    /// Cancelled when the workspace is reloaded.
    pub until_reset: Cancellation,
    pub features: ClientFeatures,
    pub preferences: Preferences,
    pub documents: HashMap<PathBuf, OpenDocument>,
    pub folders: WorkspaceFolders,
    pub saved_plan: Option<Arc<foreplan_ide::LoadedPlan>>,
    pub marks: Arc<ComparisonResult>,
    pub turns: Arc<Turns>,
}

/// Each lock is held during some work on the roots of the open files, so that others who need it wait and do not repeat it.
#[derive(Default)]
pub struct Turns {
    planning: Mutex<()>,
    pub checking: Mutex<()>,
}

impl Snapshot {
    /// Returns a checker for work that an edit makes obsolete.
    pub fn cancelled_by_edit(&self) -> Checker {
        self.cancelled_by(&self.until_edit)
    }

    /// Returns a checker for work whose results stay valid after an edit.
    pub fn cancelled_by_reset(&self) -> Checker {
        self.cancelled_by(&self.until_reset)
    }

    fn cancelled_by(&self, cancellation: &Cancellation) -> Checker {
        let mut checker = self.checker.clone();
        checker.store_mut().cancel_with(cancellation.clone());
        checker
    }

    pub fn plan_open_roots(&self, checker: &Checker) {
        let _turn = self.turns.planning.lock();
        // Once the plans are made, the pool is busy with the rules, so this must not enter it without need.
        if !checker.has_current_open_plans() {
            super::EDITING_POOL.run(|| checker.plan_open_roots());
        }
    }

    pub fn check_open_roots(&self, checker: &Checker) {
        let _turn = self.turns.checking.lock();
        self.plan_open_roots(checker);
        super::EDITING_POOL.run(|| checker.advance(Reach::OpenFiles, |_| ()));
    }
}
