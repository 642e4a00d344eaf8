//! Proves that a refactoring changes no plan.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foreplan_analysis::Layer;
use foreplan_rules::{Checker, Edit, Proof, Refusal, edited_texts};
use foreplan_workspace::spread;

use crate::{Comparison, Diff, InstanceChange, PlanAction};

/// The new text of each file, by its path with symbolic links followed.
#[derive(Default, Clone)]
pub(crate) struct Texts(pub BTreeMap<PathBuf, String>);

/// Checks that, in every root and environment that reads an edited file, the edits add no finding and only move
/// resources.
///
/// The edits are sorted. `renamed_variable` is the old and the new name, if they rename a variable.
pub fn prove_refactoring(proof: &Proof, edits: &[Edit], renamed_variable: Option<[&str; 2]>) -> Result<(), Refusal> {
    let (current, texts) = (proof.checker, Texts::of(proof.checker, edits));
    let roots = proof.roots_reading(texts.paths());
    let mut edited = texts.laid_over(current);
    renamed_variable.into_iter().for_each(|[old, new]| edited.set_renamed_variable(old, new));
    let mut comparison = Comparison::new(&edited, texts.originals(current, b"")).for_proof(proof);
    // Otherwise a resource with `timestamp()` in an argument could never be renamed.
    comparison.edits.forget_attributes();
    // Some values cannot be compared even with themselves. An edit that only adds a blank line shows which.
    let blank_edit = || Comparison::new(current, texts.originals(current, b"\n")).for_proof(proof);

    let first_refusal = OnceLock::new();
    let check = |root: &PathBuf| {
        proof.check_equivalence(&edited, root)?;
        let diff = comparison.of_root(root);
        if diff.uncompared.is_empty() && diff.changes.iter().all(|change| change.action == PlanAction::Move) {
            return Ok(());
        }
        let noise = blank_edit().of_root(root);
        let is_noise = |change: &InstanceChange| {
            let is_same = |it: &InstanceChange| {
                (identity(it), it.action, &it.arguments) == (identity(change), change.action, &change.arguments)
            };
            noise.changes.iter().any(is_same)
        };
        match diff.changes.iter().find(|change| change.action != PlanAction::Move && !is_noise(change)) {
            Some(change) => Err(refusal_for(proof, change)),
            None => check_nothing_more_is_hidden(proof, root, &noise, &diff),
        }
    };
    spread(&roots, |root| {
        if first_refusal.get().is_none() {
            check(root).unwrap_or_else(|refusal| _ = first_refusal.set(refusal));
        }
    });
    first_refusal.into_inner().map_or(Ok(()), Err)
}

/// Checks that the edits add no finding and change no value in the roots that read some files.
///
/// Unlike [`prove_refactoring`], it does not compare with a state, to which each name of another root's output stands
/// for a different value.
pub fn prove_same_values<'f>(
    proof: &Proof,
    edits: &[Edit],
    files: impl Iterator<Item = &'f Path>,
) -> Result<(), Refusal> {
    let edited = Texts::of(proof.checker, edits).laid_over(proof.checker);
    spread(&proof.roots_reading(files), |root| proof.check_equivalence(&edited, root)).into_iter().collect()
}

impl<'a> Comparison<'a> {
    pub(crate) fn for_proof(self, proof: &'a Proof<'a>) -> Self {
        Comparison { proof: Some(proof), ..self }
    }
}

pub(crate) fn check_nothing_more_is_hidden(
    proof: &Proof,
    root: &Path,
    before: &Diff,
    after: &Diff,
) -> Result<(), Refusal> {
    let is_new = |message: &&String| before.uncompared.iter().all(|known| known.message != **message);
    match after
        .uncompared
        .iter()
        .map(|it| &it.message)
        .find(is_new)
        .filter(|_| after.uncompared.len() > before.uncompared.len())
    {
        Some(message) => {
            Err(proof.refusal(root, None, &format!("Foreplan cannot check the result of the edit. {message}")))
        }
        None => Ok(()),
    }
}

/// Names the object that a change is about. One that is moved and then changed is still the same object.
pub(crate) fn identity(change: &InstanceChange) -> (Option<&str>, &str) {
    (change.environment.as_deref(), change.from.as_deref().unwrap_or(&change.address))
}

pub(crate) fn refusal_for(proof: &Proof, change: &InstanceChange) -> Refusal {
    let verb = if change.uncertainty.is_some() { "might" } else { "would" };
    let reason = format!("the edit {verb} {} `{}`.", change.action.name(), identity(change).1);
    proof.refusal(&change.root, change.environment.as_deref(), &reason)
}

impl Texts {
    pub fn of(checker: &Checker, edits: &[Edit]) -> Texts {
        let reader = checker.store().reader();
        let texts = edited_texts(edits).into_iter();
        Texts(texts.map(|(path, text)| (reader.real_path(&path), text)).collect())
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    pub fn laid_over(&self, checker: &Checker) -> Checker {
        let mut layer = Layer::default();
        self.0.iter().for_each(|(path, text)| layer.set(path.clone(), Some(text.as_bytes().into())));
        checker.fork(layer)
    }

    /// The same files as the checker has them, each with a suffix.
    fn originals(&self, checker: &Checker, suffix: &[u8]) -> Layer {
        let (reader, mut layer) = (checker.store().reader(), Layer::default());
        for path in self.paths() {
            layer.set(path.into(), reader.bytes(path).ok().map(|bytes| [&bytes, suffix].concat().into()));
        }
        layer
    }
}
