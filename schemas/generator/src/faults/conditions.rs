//! Tries a hit again with other arguments set, to learn which of them avoid the fault.

use anyhow::Result;
use foreplan_schemas::Type;
use foreplan_schemas::faults::Condition;

use super::search::{Search, Variant};
use super::trial::TrialVerdict;
use foreplan_prober::planning::draft::{Pick, Picks};
use foreplan_prober::planning::member::{self, Member, is_within};

/// Trials for one hit. Groups of settings are tried, and halved if the fault is gone or the provider refuses them.
const ATTEMPTS: usize = 14;

/// An argument, and the index of a sample.
type Setting = (String, usize);

/// The settings that each avoid the fault, and whether it was avoided in some other way too.
pub fn of(search: &mut Search, picks: &Picks, path: &str, variant: Variant) -> Result<(Vec<Condition>, bool)> {
    let settings = settings(search, picks, path);
    let (mut unless, mut is_occasional) = (Vec::new(), false);
    // Each with whether a larger group around it was sound.
    let mut groups: Vec<(&[Setting], bool)> = vec![(&settings, false)];
    for _ in 0..ATTEMPTS {
        let Some((group, _)) = groups.pop().filter(|(group, _)| !group.is_empty()) else { break };
        let mut picks = picks.clone();
        picks.extend(group.iter().map(|(other, index)| (other.clone(), Pick::Sample(*index))));
        match (search.verdict(&picks, path, variant)?, group) {
            (TrialVerdict::Faulty(..), _) | (TrialVerdict::Void, [_]) => {}
            (TrialVerdict::Sound, [setting]) => unless.push(condition(search, setting)),
            (verdict, _) => {
                let (left, right) = group.split_at(group.len() / 2);
                is_occasional |= verdict == TrialVerdict::Sound;
                groups.extend([right, left].map(|half| (half, verdict == TrialVerdict::Sound)));
            }
        }
    }
    let is_explained = !unless.is_empty() && !groups.iter().any(|(_, is_suspect)| *is_suspect);
    Ok((unless, is_occasional && !is_explained))
}

/// For the arguments beside `path` and beside the blocks around it: a value if they have none, else another choice.
fn settings(search: &Search, picks: &Picks, path: &str) -> Vec<Setting> {
    let bench = &search.sweep.bench;
    let setting = |(other, member): (String, Member)| {
        let ty = member.leaf_type().filter(|ty| **ty != Type::Dynamic && !member.is_write_only())?;
        let is_near = member::depth(&other) == 1 || is_within(path, member::parent(&other));
        let is_rival = bench.draft.rivals_of(&other).next().is_some();
        let is_choice = *ty == Type::Bool || *ty == Type::String && bench.draft.samples(&other, ty).ordered;
        let index = match bench.draft.is_needed(&other, member) {
            _ if !is_near || is_rival || picks.contains_key(&other) => return None,
            true => is_choice.then_some(1)?,
            false => usize::from(*ty == Type::Bool),
        };
        Some((other, index))
    };
    member::arguments(bench.root).into_iter().filter_map(setting).collect()
}

fn condition(search: &Search, (path, index): &Setting) -> Condition {
    let bench = &search.sweep.bench;
    let member = member::find(bench.root, path);
    match member.and_then(Member::leaf_type) {
        Some(Type::Bool) => Condition::Is(path.into(), "true".into()),
        // Only the first choice is known to have the fault.
        Some(ty) if *index == 1 => {
            Condition::IsNot(path.into(), bench.draft.samples(path, ty).values[0].as_str().into())
        }
        _ => Condition::Set(path.into()),
    }
}
