//! Changes the arguments again in other configurations, where an answer that differs shows a condition.

use std::collections::{BTreeSet, VecDeque};

use anyhow::Result;
use foreplan_schemas::{Block, Nesting, Sdk, Type};

use super::bench::{Bench, Existing};
use super::draft::{Pick, Picks, edit};
use super::member::{self, Member, is_within};
use super::record::Outcome;
use super::state::Filling;

/// How many create plans may go into finding the fullest configuration.
const GROWTH_ATTEMPTS: usize = 24;
/// How many switches and choices are tried as the condition of a replacement.
const SWITCH_LIMIT: usize = 24;

pub fn search(bench: &mut Bench, arguments: &[(String, Member)], configuration: &Block) -> Result<()> {
    let leaves = compatible_leaves(bench, arguments);
    let paths: Vec<&str> = leaves.iter().map(|(path, _)| *path).collect();
    change_in_fullest(bench, &paths)?;
    wake_ignored(bench, arguments, &leaves)?;
    if bench.record.sdk != Sdk::Legacy {
        return Ok(());
    }
    let is_set_around = |outer: &str, path: &str| {
        is_within(path, outer)
            && matches!(member::find(bench.root, outer).and_then(Member::inner), Some((Nesting::Set, _)))
    };
    // A region or a project replaces by the provider's own logic as well, but on every resource and always.
    let is_decided_by_code = |path: &&str| {
        has_shown(bench, path, Outcome::Replaces)
            && !bench.marked_replacing.iter().any(|marked| is_within(marked, path) || is_set_around(marked, path))
            && configuration.attribute(path).is_none()
    };
    let suspects: Vec<&str> = paths.iter().copied().filter(is_decided_by_code).collect();
    flip_switches(bench, &leaves, &suspects)
}

/// The answered attributes that may all be set together. Of two that conflict, the needed or the earlier one stays.
fn compatible_leaves<'a>(bench: &Bench, arguments: &'a [(String, Member)]) -> Vec<(&'a str, &'a Type)> {
    let mut leaves: Vec<(&str, &Type)> = Vec::new();
    for (path, member) in arguments.iter().filter(|(path, _)| bench.record.answers(path)) {
        let is_written = |rival: &String| {
            member::find(bench.root, rival).is_some_and(|member| bench.draft.is_needed(rival, member))
                || leaves.iter().any(|(leaf, _)| is_within(leaf, rival))
        };
        let conflicts = bench.draft.only(path, Pick::Sample(0)).keys().filter(|other| *other != path).any(is_written);
        leaves.extend(member.leaf_type().filter(|_| !conflicts).map(|ty| (path.as_str(), ty)));
    }
    leaves
}

fn is_related(a: &str, b: &str) -> bool {
    is_within(a, b) || is_within(b, a)
}

/// Changes `leaves` where all are set to their first samples, and where all are set to their second.
fn change_in_fullest(bench: &mut Bench, leaves: &[&str]) -> Result<()> {
    let mut contexts = Vec::new();
    let mut uncertain: BTreeSet<&str> = leaves.iter().copied().filter(|path| bench.record.is_uncertain(path)).collect();
    for index in [0, 1] {
        let Some(existing) = grow(bench, leaves, index)? else { continue };
        let written: Vec<&str> = leaves.iter().copied().filter(|path| existing.picks.contains_key(*path)).collect();
        let other = Pick::Sample(1 - index);
        match surprises(bench, &existing, &written, other)? {
            Some(surprises) => uncertain.extend(surprises),
            None => uncertain.extend(written.iter().filter(|path| has_shown(bench, path, Outcome::Replaces))),
        }
        contexts.push((existing, other));
    }
    // A plan that changes everything mixes the two, so a surprise may stem from either.
    for (existing, other) in &contexts {
        for path in uncertain.iter().filter(|path| existing.picks.contains_key(**path)) {
            change_alone(bench, existing, path, *other)?;
        }
    }
    Ok(())
}

/// Creates the resource with as many of `leaves` as the provider takes together, halving what it refuses.
fn grow(bench: &mut Bench, leaves: &[&str], index: usize) -> Result<Option<Existing>> {
    let mut best: Option<Existing> = None;
    let mut groups = VecDeque::from([leaves]);
    let crashes = bench.record.crashes;
    for _ in 0..if bench.is_over_budget() { 1 } else { GROWTH_ATTEMPTS } {
        let Some(group) = groups.pop_front().filter(|_| bench.record.crashes == crashes) else { break };
        let mut picks = best.as_ref().map(|best| best.picks.clone()).unwrap_or_default();
        picks.extend(all(group, Pick::Sample(index)));
        match bench.existing(&picks)? {
            Some(existing) => best = Some(existing),
            None if group.len() > 1 => groups.extend(<[_; 2]>::from(group.split_at(group.len() / 2))),
            None => {}
        }
    }
    Ok(best)
}

fn all(paths: &[&str], pick: Pick) -> Picks {
    paths.iter().map(|path| ((*path).to_owned(), pick)).collect()
}

/// Each sample of the switches and choices that are `wanted`.
fn settings<'a>(bench: &Bench, leaves: &[(&'a str, &Type)], wanted: impl Fn(&str) -> bool) -> Vec<(&'a str, usize)> {
    let is_switch =
        |path: &str, ty: &Type| *ty == Type::Bool || (*ty == Type::String && bench.draft.samples(path, ty).ordered);
    let switches = leaves.iter().filter(|(path, ty)| wanted(path) && is_switch(path, ty)).take(SWITCH_LIMIT);
    switches
        .flat_map(|(path, ty)| (0..bench.draft.samples(path, ty).values.len()).map(move |index| (*path, index)))
        .collect()
}

/// Looks for a setting under which the top-level arguments that plans have ignored so far do count.
fn wake_ignored(bench: &mut Bench, arguments: &[(String, Member)], leaves: &[(&str, &Type)]) -> Result<()> {
    let top_level = arguments.iter().filter(|(path, member)| member::depth(path) == 1 && member.leaf_type().is_some());
    let mut ignored: Vec<&str> = top_level.map(|(path, _)| path.as_str()).collect();
    for (switch, index) in settings(bench, leaves, |path| member::depth(path) == 1) {
        ignored.retain(|path| bench.record.changes.contains_key(*path) && !bench.record.answers(path));
        if ignored.is_empty() || bench.is_over_budget() {
            break;
        }
        let under_switch = |pick| all(&ignored, pick).into_iter().chain(edit(switch, Pick::Sample(index))).collect();
        let Some(existing) = bench.existing(&under_switch(Pick::Sample(0)))? else { continue };
        let Some(effect) = bench.update(&existing, &under_switch(Pick::Sample(1)))? else { continue };
        for path in ignored.iter().filter(|path| effect.changed.contains(**path)) {
            bench.change(&existing, path, &edit(path, Pick::Sample(1)))?;
            bench.change(&existing, path, &edit(path, Pick::Unknown))?;
            bench.record.refusals.remove(*path);
        }
    }
    Ok(())
}

/// Changes the `suspects` under each value of the switches and choices near them.
fn flip_switches(bench: &mut Bench, leaves: &[(&str, &Type)], suspects: &[&str]) -> Result<()> {
    let is_near = |path: &str| {
        suspects.iter().any(|suspect| member::depth(path) == 1 || is_within(suspect, member::parent(path)))
    };
    let settings = settings(bench, leaves, is_near);
    // A made-up value for an argument that was left out can itself be what forbids an update.
    if bench.filling == Filling::Samples {
        bench.filling = Filling::Outputs;
    }
    for (switch, index) in settings {
        let is_open = |path: &&str| *path != switch && !has_shown(bench, path, Outcome::Updates);
        let open: Vec<&str> = suspects.iter().copied().filter(is_open).collect();
        if open.is_empty() || bench.is_over_budget() {
            continue;
        }
        let mut picks = all(&open, Pick::Sample(0));
        picks.extend(edit(switch, Pick::Sample(index)));
        if let Some(existing) = bench.existing(&picks)? {
            for path in surprises(bench, &existing, &open, Pick::Sample(1))?.unwrap_or_default() {
                change_alone(bench, &existing, path, Pick::Sample(1))?;
            }
        }
    }
    Ok(())
}

/// Those of `paths` that do something new in one plan that changes them all. `None` if that plan is refused.
fn surprises<'a>(
    bench: &mut Bench,
    existing: &Existing,
    paths: &[&'a str],
    other: Pick,
) -> Result<Option<Vec<&'a str>>> {
    let mut picks = existing.picks.clone();
    picks.extend(all(paths, other));
    let Some(effect) = bench.update(existing, &picks)? else { return Ok(None) };
    let is_new = |path: &&str| {
        let replaces = effect.replaced_for.iter().any(|other| is_related(other, path));
        !has_shown(bench, path, if replaces { Outcome::Replaces } else { Outcome::Updates })
    };
    Ok(Some(paths.iter().copied().filter(is_new).collect()))
}

fn change_alone(bench: &mut Bench, existing: &Existing, path: &str, other: Pick) -> Result<()> {
    if !bench.is_over_budget() {
        bench.change(existing, path, &edit(path, other))?;
        if bench.record.is_uncertain(path) {
            bench.change(existing, path, &edit(path, Pick::Unknown))?;
        }
    }
    Ok(())
}

fn has_shown(bench: &Bench, path: &str, outcome: Outcome) -> bool {
    bench.record.changes.get(path).is_some_and(|changes| changes.known.contains(&outcome))
}
