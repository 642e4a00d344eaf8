//! Downloads all the modules that some folders call, in rounds, because a module's own calls are known only after
//! download.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Context;
use foreplan_analysis::{Package, PackageUse};
use foreplan_fetch::Fetcher;
use foreplan_rules::Checker;

use crate::terminal::counted;
use crate::{cache, disk};

pub const DEFAULT_TIMEOUT: u64 = 120;

#[derive(Default)]
pub struct Downloads {
    pub fetched: usize,
    pub cached: usize,
    /// The failed packages in order, each with the reason.
    pub failed: Vec<(Package, String)>,
}

impl Downloads {
    pub fn summary(&self) -> String {
        let cached = if self.cached > 0 { format!(" Already in the cache: {}.", self.cached) } else { String::new() };
        let failed = if self.failed.is_empty() { String::new() } else { format!(" Failed: {}.", self.failed.len()) };
        format!("Downloaded {}.{cached}{failed}", counted(self.fetched, "package"))
    }
}

/// Downloads the modules of `roots`, or of all roots. `progress` receives the number of finished packages, the number
/// known so far, and the last finished package.
pub fn all(
    checker: &mut Checker,
    roots: Option<&[PathBuf]>,
    upgrade: bool,
    timeout: Duration,
    progress: impl Fn(usize, usize, &Package) + Sync,
) -> anyhow::Result<Downloads> {
    let cache = cache::modules().context(cache::MISSING)?;
    let (mut fetcher, mut asked, results) = (None, BTreeSet::new(), Mutex::new(Vec::new()));
    let cached = loop {
        let mut packages =
            checker.packages(&roots.map_or_else(|| checker.graph().roots.iter().cloned().collect(), Vec::from));
        packages.retain(|package, _| !asked.contains(package));
        let wanted = packages.iter().filter(|(_, used)| used.is_missing || upgrade);
        let with_real_root = |used: &PackageUse| PackageUse { root: disk::real_path(&used.root), ..used.clone() };
        let wanted: Vec<_> = wanted.map(|(package, used)| (package.clone(), with_real_root(used))).collect();
        if wanted.is_empty() {
            break packages.len();
        }
        asked.extend(wanted.iter().map(|(package, _)| package.clone()));
        let fetcher = match &mut fetcher {
            Some(fetcher) => fetcher,
            none => none.insert(Fetcher::new(cache.clone(), timeout)?),
        };
        fetcher.fetch(&wanted, |package, result| {
            let mut results = results.lock().unwrap_or_else(PoisonError::into_inner);
            results.push((package.clone(), result));
            progress(results.len(), asked.len(), package);
        });
        checker.store_mut().changed(cache.folder());
    };
    let results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut failed: Vec<_> = results.into_iter().filter_map(|(package, it)| Some((package, it.err()?))).collect();
    failed.sort();
    Ok(Downloads { fetched: asked.len() - failed.len(), cached, failed })
}
