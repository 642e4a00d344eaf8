//! Decides whether the edits of a repair are right for every root that reads them.

use std::path::Path;

use foreplan_rules::{Proof, Refusal};
use rustc_hash::FxHashSet;

use super::drafts::{RepairAttempt, Strategy};
use crate::proof::{check_nothing_more_is_hidden, identity, refusal_for};
use crate::uncompared::FAILED_ARGUMENT;
use crate::{Comparison, Diff, InstanceChange, PlanAction};

/// Verifies an attempt, and returns the addresses that its root no longer destroys.
pub(super) fn verify(
    proof: &Proof,
    attempt: &RepairAttempt,
    before: &Comparison,
    after: &Comparison,
) -> Result<Vec<String>, Refusal> {
    attempt.refusal.clone().map_or(Ok(()), Err)?;
    let mut kept = Vec::new();
    for reader in &attempt.readers {
        proof.check_equivalence(after.head, reader)?;
        let (old, mut new) = (before.of_root(reader), after.of_root(reader));
        // A `moved` block makes no argument fail. It only lets the comparison reach one that fails already.
        new.uncompared.retain(|it| attempt.strategy == Strategy::Rekey || it.cause != FAILED_ARGUMENT);
        // New keys are right only if the old ones are known, so a rewrite may leave nothing unchecked.
        let tolerated = if attempt.strategy == Strategy::Rekey { &Diff::default() } else { &old };
        check_nothing_more_is_hidden(proof, reader, tolerated, &new)?;
        check_no_new_change(proof, reader, &old, &new)?;
        if reader == attempt.root {
            let left: FxHashSet<_> = new.destructions().map(identity).collect();
            kept = old.destructions().map(identity).filter(|it| !left.contains(it)).map(|it| it.1.to_owned()).collect();
        }
    }
    Ok(kept)
}

fn check_no_new_change(proof: &Proof, root: &Path, old: &Diff, new: &Diff) -> Result<(), Refusal> {
    let changes = || old.changes.iter().filter(|change| change.action != PlanAction::Move);
    let destroyed: FxHashSet<_> = old.destructions().map(identity).collect();
    let changed: FxHashSet<_> = changes().map(identity).collect();
    let environments: FxHashSet<_> = changes().map(|change| &change.environment).collect();
    let moved: FxHashSet<_> = old.changes.iter().map(|change| (identity(change), &change.address)).collect();
    let unchanged = new.changes.iter().filter(|change| change.action == PlanAction::Move);
    let confirmed: FxHashSet<_> = unchanged.filter_map(key_change).collect();
    for change in new.changes.iter().filter(|change| change.action != PlanAction::Move) {
        // A block that names keys applies to every caller and environment, where the same key may be another object.
        let is_unconfirmed = key_change(change).is_some_and(|keys| !confirmed.contains(&keys));
        if is_unconfirmed && !change.is_cascade && !moved.contains(&(identity(change), &change.address)) {
            let reason = format!(
                "the edit would move `{}` to `{}`, which is a different resource.",
                identity(change).1,
                change.address
            );
            return Err(proof.refusal(root, change.environment.as_deref(), &reason));
        }
        let is_expected = match change.action {
            PlanAction::Create => environments.contains(&change.environment),
            action if action.destroys() => destroyed.contains(&identity(change)),
            _ => changed.contains(&identity(change)),
        };
        if !is_expected {
            return Err(refusal_for(proof, change));
        }
    }
    Ok(())
}

/// The environment with the old and the new keys, for an instance that is moved to other keys.
fn key_change(change: &InstanceChange) -> Option<(Option<&str>, [Vec<&str>; 2])> {
    let [old, new] = [change.from.as_deref()?, &change.address]
        .map(|address| address.split('[').skip(1).filter_map(|rest| rest.split(']').next()).collect::<Vec<&str>>());
    (!old.is_empty() && old != new).then_some((change.environment.as_deref(), [old, new]))
}
