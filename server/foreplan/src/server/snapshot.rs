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
    /// Held while the roots of the open files are checked, so that the others who need them wait for that work.
    pub checking: Arc<Mutex<()>>,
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

    pub fn check_open_roots(&self, checker: &Checker) {
        let _turn = self.checking.lock();
        super::EDITING_POOL.run(|| checker.advance(Reach::OpenFiles, |_| ()));
    }
}
