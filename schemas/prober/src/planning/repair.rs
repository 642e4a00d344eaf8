//! Gets a refused create plan accepted, by trying other values for the arguments that the refusal names.

use std::collections::BTreeSet;

use anyhow::Result;
use foreplan_schemas::Type;

use super::bench::Bench;
use super::draft::{Pick, Picks};
use super::member::{self, Member, is_within};

const ATTEMPTS: usize = 20;

/// `picks` with what had to be added, none of which overrides them. Call it right after they were refused.
pub fn repair(bench: &mut Bench, picks: &Picks) -> Result<Option<Picks>> {
    let mut seen = BTreeSet::from([bench.refusal.clone()]);
    let first_refusal = bench.refusal.clone();
    let crashes = bench.record.crashes;
    let mut untried = variations(bench, picks);
    for _ in 0..ATTEMPTS {
        let Some(attempt) = untried.pop().filter(|_| bench.record.crashes == crashes) else { break };
        if bench.create(&attempt)?.is_some() {
            return Ok(Some(attempt));
        }
        // A new refusal may be progress, so it is followed first.
        if seen.insert(bench.refusal.clone()) {
            untried.extend(variations(bench, &attempt));
        }
    }
    bench.refusal = first_refusal;
    Ok(None)
}

/// The most promising comes last.
pub fn variations(bench: &Bench, picks: &Picks) -> Vec<Picks> {
    let words: BTreeSet<&str> = bench.refusal.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let is_written = |path: &str| {
        let is_needed = member::find(bench.root, path).is_some_and(|member| bench.draft.is_needed(path, member));
        is_needed || picks.iter().any(|(inner, pick)| is_within(inner, path) && *pick != Pick::Absent)
    };
    let is_in_reach = |path: &str| path.match_indices('.').all(|(end, _)| is_written(&path[..end]));
    let named: Vec<(String, Member)> = member::arguments(bench.root)
        .into_iter()
        .filter(|(path, member)| {
            words.contains(member.name().as_str()) && !picks.contains_key(path) && is_in_reach(path)
        })
        .collect();

    let mut edits: Vec<Picks> = Vec::new();
    for (path, member) in &named {
        let indices = match member.leaf_type() {
            Some(Type::Bool) => vec![1],
            Some(ty) if bench.draft.samples(path, ty).ordered => {
                (0..bench.draft.samples(path, ty).values.len()).collect()
            }
            _ => vec![0],
        };
        let news = indices.into_iter().filter(|index| *index > 0 || !is_written(path));
        edits.extend(news.map(|index| [(path.clone(), Pick::Sample(index))].into()));
    }
    let missing = named.iter().filter(|(path, _)| !is_written(path));
    let all_missing: Picks = missing.map(|(path, _)| (path.clone(), Pick::Sample(0))).collect();
    edits.extend((all_missing.len() > 1).then_some(all_missing));
    edits.into_iter().rev().map(|edit| edit.into_iter().chain(picks.clone()).collect()).collect()
}
