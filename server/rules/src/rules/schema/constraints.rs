//! The validation constraints of one resource type, in the releases that represent the provider version in use.

use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use foreplan_analysis::{ProviderChoice, Releases, ResourceName};
use foreplan_schemas::Probed;
use foreplan_schemas::validation::{Check, Constraint};
use foreplan_value::{TextShape, Value};
use rustc_hash::FxHashMap;

use super::may_pass;

#[derive(Default)]
pub struct Constraints {
    /// The constraints of the release in use (twice), or else of the nearest newer and the nearest older release.
    pub by_release: [Vec<&'static Constraint>; 2],
    /// The constraints between arguments that both releases have.
    pub relations: Vec<&'static Constraint>,
}

/// A cache, keyed by the addresses of the releases, which live as long as the process.
type KnownConstraints = FxHashMap<([usize; 2], foreplan_schemas::Mode, foreplan_syntax::Name), Arc<Constraints>>;

/// Whether the provider's validation rejects a string at a path, in the version in use.
pub fn provider_rejects(choice: &ProviderChoice, name: &ResourceName, path: &str, value: &Value) -> bool {
    let of_releases = || choice.releases.map(|releases| Constraints::of(releases, name));
    let constraints = choice.probed(name).map(Constraints::of_probed).or_else(of_releases).unwrap_or_default();
    let shape = TextShape::of(value);
    let passes = |check: &Check| value.as_str().map_or_else(|| may_pass(check, &shape), |text| check.passes(text));
    let rejects = |constraint: &&Constraint| matches!(constraint, Constraint::Value { path: at, any_of } if at == path && !any_of.iter().any(passes));
    constraints.by_release.iter().all(|all| all.iter().any(rejects))
}

impl Constraints {
    pub fn of_probed(probed: &'static Probed) -> Arc<Constraints> {
        let all: Vec<&Constraint> = probed.constraints.iter().collect();
        let relations = all.iter().copied().filter(|it| !matches!(it, Constraint::Value { .. })).collect();
        Arc::new(Constraints { relations, by_release: [all.clone(), all] })
    }

    pub fn of(releases: Releases, name: &ResourceName) -> Arc<Constraints> {
        static KNOWN: LazyLock<RwLock<KnownConstraints>> = LazyLock::new(RwLock::default);
        let both = [releases.upper, releases.lower];
        let key = (both.map(|release| std::ptr::from_ref(release).addr()), name.mode, name.kind.clone());
        if let Some(known) = KNOWN.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return known.clone();
        }
        let [upper, lower] = both.map(|release| releases.history.constraints(name.mode, &name.kind, release));
        let is_agreed = |it: &&Constraint| lower.iter().any(|other| std::ptr::eq(*it, *other));
        let relations = upper.iter().copied().filter(|it| !matches!(it, Constraint::Value { .. })).filter(is_agreed);
        let constraints = Arc::new(Constraints { relations: relations.collect(), by_release: [upper, lower] });
        KNOWN.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(constraints).clone()
    }
}
