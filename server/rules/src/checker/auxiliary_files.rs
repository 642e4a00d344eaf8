//! Keeps the results for test, mock, query and stack files up to date.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foreplan_analysis::{FileKind, Settings, Store, unless_crashed};

use super::root_check::{Purpose, RootCheck};
use super::{Checker, Reach, workers};
use crate::auxiliary::{FileCheck, check_file};
use crate::project::Project;

impl Checker {
    /// Checks the auxiliary files that are open, and with [`Reach::AllFiles`] also those of the inventory.
    pub(super) fn check_auxiliary_files(&mut self, reach: Reach) {
        let open = self.open.iter().filter(|file| FileKind::of(file).is_auxiliary());
        let all: BTreeSet<&PathBuf> = self.inventory.auxiliary_files.iter().chain(open).collect();
        self.auxiliary.retain(|file, _| all.contains(file));
        let is_stale = |file: &&PathBuf| {
            (reach == Reach::AllFiles || self.open.contains(file))
                && self.auxiliary.get(*file).is_none_or(|done| !self.store.is_current(&done.dependencies))
        };
        let stale: Vec<&PathBuf> = all.into_iter().filter(is_stale).collect();
        let checked = workers::map(&stale, |file| check(&self.store, &self.settings, file));
        self.auxiliary.extend(stale.into_iter().cloned().zip(checked));
    }
}

fn check(store: &Store, settings: &Settings, file: &Path) -> RootCheck {
    let (reader, folder) = (store.reader(), file.parent().unwrap_or(file));
    let (project, mut check) = (Project::of(&reader, folder), RootCheck::default());
    if !project.excludes(file) {
        match unless_crashed(|| check_file(&reader, &project.settings(folder, settings), file)) {
            Some(FileCheck { findings, suppressions, unchecked, secrets }) => {
                let suppressions = suppressions.into_iter().collect();
                check = RootCheck { findings, suppressions, unchecked, secrets, ..check };
            }
            None => check.record_crash(&reader, settings, file),
        }
    }
    check.finished(&reader, project, Purpose::Trial)
}
