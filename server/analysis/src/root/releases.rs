//! The known releases of a provider that represent the version in use.

use foreplan_schemas::history::{History, Release};
use foreplan_schemas::quirks::VersionRange;
use foreplan_schemas::{Block, Mode};
use semver::Version;

/// If the first known release of a major version is this late, much came and went unseen before it.
const WIDE_GAP: u64 = 20;

/// The two known releases around the version in use. Both are the same if that version is known. Anything that either
/// allows is assumed to be allowed.
#[derive(Clone, Copy)]
pub struct Releases {
    pub history: &'static History,
    pub lower: &'static Release,
    pub upper: &'static Release,
    pub nearness: Nearness,
}

/// How well the known releases stand for the version in use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nearness {
    /// It is before the oldest known, in a wide gap, or of a later major version than the newest.
    Far,
    /// It is past the newest known, in the same major version.
    Newer,
    Between,
    Exact,
}

impl Releases {
    pub(super) fn around(history: &'static History, version: &Version) -> Option<Releases> {
        let all = history.releases();
        let position = all.partition_point(|release| release.version < *version);
        let (lower, upper, nearness) = match (all[..position].last(), all.get(position)) {
            (_, Some(same)) if same.version == *version => (same, same, Nearness::Exact),
            (Some(lower), Some(upper)) => {
                let is_next = upper.version.major == version.major.saturating_add(1) && upper.version.minor < WIDE_GAP;
                let is_near = upper.version.major == version.major || lower.version.major == version.major && is_next;
                (lower, upper, if is_near { Nearness::Between } else { Nearness::Far })
            }
            (Some(newest), None) if newest.version.major == version.major && version.major > 0 => {
                (newest, newest, Nearness::Newer)
            }
            (Some(only), None) | (None, Some(only)) => (only, only, Nearness::Far),
            (None, None) => return None,
        };
        Some(Releases { history, lower, upper, nearness })
    }

    /// What `init` would choose, if it went no further than one major version.
    pub(super) fn newest_allowed(history: &'static History, allowed: &VersionRange, major: u64) -> Option<Releases> {
        let all = history.releases();
        let known = all.iter().map(|release| release.version.clone());
        let is_wide = |pair: &&[Release]| match pair[1].version.major - pair[0].version.major {
            0 => false,
            1 => pair[1].version.minor >= WIDE_GAP,
            _ => true,
        };
        let unseen = all
            .windows(2)
            .filter(is_wide)
            .map(|pair| Version::new(pair[0].version.major, pair[0].version.minor + 1, 0));
        let fits = |version: &Version| version.major <= major && allowed.allows(version);
        // An upper bound past all that is known says no more than none.
        let (within, past): (Vec<_>, Vec<_>) =
            allowed.edges().into_iter().partition(|edge| all.last().is_some_and(|newest| *edge <= newest.version));
        let newest = known.chain(unseen).chain(within).filter(fits).max().or(past.into_iter().min())?;
        Releases::around(history, &newest)
    }

    /// The upper one first, and each once.
    pub fn each(&self) -> impl Iterator<Item = &'static Release> + use<> {
        [self.upper, self.lower].into_iter().take(if std::ptr::eq(self.lower, self.upper) { 1 } else { 2 })
    }

    pub(super) fn block(&self, mode: Mode, name: &str) -> Option<Block> {
        self.each().filter_map(|release| self.history.block(mode, name, release)).reduce(widened)
    }

    pub(super) fn configuration(&self) -> Block {
        self.each().map(|release| self.history.configuration(release)).reduce(widened).unwrap_or_default()
    }

    pub(super) fn key(&self) -> [usize; 2] {
        [self.lower, self.upper].map(|release| std::ptr::from_ref(release).addr())
    }
}

fn widened(mut upper: Block, lower: Block) -> Block {
    upper.widen(lower);
    upper
}

impl std::fmt::Debug for Releases {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Releases({} to {})", self.lower.version, self.upper.version)
    }
}
