//! Lets the open files of a large workspace go first. Until all of it is parsed, it is taken to hold only the folders
//! whose text may lead to them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foreplan_rules::Checker;

use crate::reach::Outlines;

/// Fewer are parsed in no time.
const MANY_MODULES: usize = 100;

pub struct HeadStart {
    outlines: Outlines,
    unread: Vec<PathBuf>,
    /// The open files, sorted, and the modules that were found for them.
    nearby: (Vec<PathBuf>, Vec<PathBuf>),
}

impl HeadStart {
    pub fn among(modules: &BTreeSet<PathBuf>) -> Option<HeadStart> {
        (modules.len() >= MANY_MODULES).then(|| HeadStart {
            outlines: Outlines::of(modules.clone()),
            unread: modules.iter().cloned().collect(),
            nearby: Default::default(),
        })
    }

    pub fn modules_near(&mut self, open: &[PathBuf]) -> Vec<PathBuf> {
        if self.nearby.0 != open {
            self.nearby = (open.to_vec(), self.outlines.reached_by(&open.iter().map(PathBuf::as_path).collect()));
        }
        self.nearby.1.clone()
    }

    /// Says whether all is parsed now.
    pub fn catch_up(&mut self, checker: &Checker, should_stop: impl Fn() -> bool + Sync) -> bool {
        checker.read(&mut self.unread, should_stop);
        self.unread.is_empty()
    }
}
