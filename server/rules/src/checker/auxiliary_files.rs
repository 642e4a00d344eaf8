//! The checks of test, mock, query and stack files.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use foreplan_analysis::{FileKind, Query, Reader, Settings, catch_crash, slot_of};

use super::root_check::{Purpose, RootCheck};
use super::{Checker, Reach};
use crate::auxiliary::{FileCheck, check_file};

#[derive(Clone, PartialEq)]
pub(super) struct CheckAuxiliaryFile {
    file: PathBuf,
    settings: Arc<Settings>,
}

impl Query for CheckAuxiliaryFile {
    type Value = Arc<RootCheck>;

    fn slot(&self) -> u64 {
        slot_of(&self.file)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let mut check = RootCheck::new(reader, self.file.parent().unwrap_or(&self.file));
        if !check.project.excludes(&self.file) {
            match catch_crash(|| check_file(reader, &check.project.settings(&check.folder, &self.settings), &self.file))
            {
                Ok(FileCheck { findings, suppressions, unchecked, secrets }) => {
                    let suppressions = suppressions.into_iter().collect();
                    check = RootCheck { findings, suppressions, unchecked, secrets, ..check };
                }
                Err(crash) => check.record_crash(reader.source(&self.file), &crash),
            }
        }
        Arc::new(check.finished(Purpose::Trial))
    }
}

impl Checker {
    pub(super) fn auxiliary_queries(&self, reach: Reach) -> Vec<CheckAuxiliaryFile> {
        let open = self.open_files().iter().filter(|file| FileKind::of(file).is_auxiliary());
        let saved = self.inventory().auxiliary_files.iter();
        let files: BTreeSet<&PathBuf> = match reach {
            Reach::OpenFiles => open.collect(),
            Reach::OtherFiles => saved.filter(|file| !self.open_files().contains(file)).collect(),
            Reach::AllFiles => saved.chain(open).collect(),
        };
        files
            .into_iter()
            .map(|file| CheckAuxiliaryFile { file: file.clone(), settings: self.settings().clone() })
            .collect()
    }
}
