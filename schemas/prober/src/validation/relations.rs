//! Which arguments exclude or need each other.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use foreplan_schemas::validation::Constraint;
use regex_lite::Regex;
use smol_str::SmolStr;

use super::outline::{Argument, Holds, Setting, Settings};
use super::session::{Session, dotted_words, without_indices};
use crate::planning::member::{is_within, join, last_name, parent};
use crate::planning::pattern;
use crate::plugin::Problem;

/// Up to this many rivals every pair is tried, and beyond it each with the next.
const MAX_ALL_PAIRS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Complaint {
    TooMany,
    TooFew,
    /// The plugin framework says "exactly one" for both.
    NotOne,
    Alone,
}

pub fn complaint(message: &str) -> Option<Complaint> {
    static KINDS: LazyLock<[(Regex, Complaint); 4]> = LazyLock::new(|| {
        [
            (
                "conflicts with|only one of `|cannot be specified when|attributes specified when one|cannot be configured together",
                Complaint::TooMany,
            ),
            ("all of `|must be specified when|must be configured together", Complaint::Alone),
            ("Exactly one of these attributes", Complaint::NotOne),
            (
                "one of `[^`]*` must be specified|No attribute specified|At least one attribute out|one of these attributes must|must have a configuration value",
                Complaint::TooFew,
            ),
        ]
        .map(|(words, complaint)| (pattern(words), complaint))
    });
    // Running a pattern over every long echo of a value would be slow.
    let may_be_one = ["conflicts", "specified", "configur"].iter().any(|word| message.contains(word));
    KINDS.iter().find(|(words, _)| may_be_one && words.is_match(message)).map(|(_, complaint)| *complaint)
}

pub fn probe(session: &mut Session) -> Result<Vec<Constraint>> {
    let arguments = session.arguments();
    let mut candidates = Vec::new();
    for (index, (scope, settings)) in experiments(&arguments).into_iter().enumerate() {
        let answer = session.ask(&settings)?;
        for candidate in answer.iter().flat_map(|problem| suggested_by(problem, &scope, &settings, &arguments)) {
            if !candidates.contains(&candidate) {
                candidates.push(candidate);
            }
        }
        // These two show most relations that a release adds or drops.
        if index < 2 {
            session.keep(settings, &answer);
        }
    }
    let mut confirmed = Vec::new();
    for candidate in candidates {
        if is_confirmed(session, &candidate, &arguments)? {
            confirmed.push(candidate);
        }
    }
    Ok(confirmed)
}

/// Everything set, each block left empty, and subsets that part any two optional arguments both ways.
fn experiments(arguments: &[Argument]) -> Vec<(String, Settings)> {
    let optional: Vec<&str> =
        arguments.iter().filter(|argument| !argument.is_required).map(|argument| &*argument.path).collect();
    if optional.is_empty() {
        return Vec::new();
    }
    let mut experiments = vec![(String::new(), optional.iter().map(|path| (path.to_string(), Setting::Set)).collect())];
    let scopes = arguments.iter().filter(|argument| argument.holds == Holds::Arguments).map(|argument| &*argument.path);
    for scope in [""].into_iter().chain(scopes) {
        let inside: Vec<&str> = optional.iter().copied().filter(|path| parent(path) == scope).collect();
        if !inside.is_empty() {
            experiments.push((scope.to_owned(), settings(&[scope], &inside)));
        }
    }
    for bit in 0..optional.len().next_power_of_two().trailing_zeros() {
        for side in [0, 1] {
            let is_set = |index: usize| index >> bit & 1 == side;
            let set: Vec<&str> =
                (0..optional.len()).filter(|index| is_set(*index)).map(|index| optional[index]).collect();
            let is_left_out = |path: &&str| !set.iter().any(|inner| is_within(inner, path));
            let unset: Vec<&str> = optional.iter().copied().filter(is_left_out).collect();
            experiments.push((String::new(), settings(&set, &unset)));
        }
    }
    experiments
}

fn settings(set: &[&str], unset: &[&str]) -> Settings {
    let set = set.iter().filter(|path| !path.is_empty()).map(|path| (path.to_string(), Setting::Set));
    unset.iter().map(|path| (path.to_string(), Setting::Unset)).chain(set).collect()
}

/// The arguments that a problem is about, the one that it is reported at first.
fn named(problem: &Problem, arguments: &[Argument]) -> Vec<SmolStr> {
    let exists = |path: &String| arguments.iter().any(|argument| argument.path == *path);
    let message = without_indices(&problem.message);
    // Names stand in quotes or brackets, apart from prose that could pass for one.
    let start = ["conflicts with", "Block "]
        .iter()
        .filter_map(|words| message.find(words))
        .chain(message.find(['"', '`', '[']))
        .min();
    let lists: String = message[start.unwrap_or(message.len())..]
        .split(' ')
        .filter(|word| {
            word.contains(['"', '`', '[', '.', '_'])
                || message.ends_with(&format!("with {word}"))
                || message.contains(&format!("Block {word} must"))
        })
        .collect::<Vec<_>>()
        .join(" ");
    let words: Vec<&str> = dotted_words(&lists).collect();
    // A problem's path stops at the first set.
    let own = words
        .iter()
        .copied()
        .find(|word| !problem.path.is_empty() && is_within(word, &problem.path))
        .unwrap_or(&problem.path);
    let resolve = |word: &str| {
        let beside = join(parent(own), last_name(word));
        let is_relative = !word.contains('.') && problem.message.contains(".<.");
        if is_relative { [beside, word.to_owned()] } else { [word.to_owned(), beside] }.into_iter().find(exists)
    };
    let mut seen = BTreeSet::new();
    let paths = [own.to_owned()].into_iter().filter(exists).chain(words.iter().filter_map(|word| resolve(word)));
    paths.filter(|path| seen.insert(path.clone())).map(SmolStr::from).collect()
}

fn options_listed(message: &str) -> usize {
    let message = without_indices(message);
    let list = message.split('`').nth(1).or_else(|| Some(message.rsplit_once('[')?.1.split_once(']')?.0));
    list.map_or(0, |list| list.split(',').collect::<BTreeSet<_>>().len())
}

fn suggested_by(problem: &Problem, scope: &str, settings: &Settings, arguments: &[Argument]) -> Vec<Constraint> {
    let Some(complaint) = complaint(&problem.message) else { return Vec::new() };
    let mut paths = named(problem, arguments);
    paths.sort();
    let is_set =
        |path: &SmolStr| settings.iter().any(|(inner, setting)| *setting == Setting::Set && is_within(inner, path));
    let (set, unset): (Vec<SmolStr>, Vec<SmolStr>) = paths.iter().cloned().partition(is_set);
    // An option that could not be found might be the one that users set.
    let are_all_found = paths.len() >= options_listed(&problem.message).max(1);
    let are_beside = are_all_found && paths.iter().all(|path| parent(path) == scope);
    match complaint {
        Complaint::TooMany | Complaint::NotOne if set.len() > 1 => vec![Constraint::AtMostOneOf(paths)],
        Complaint::TooFew | Complaint::NotOne if set.is_empty() && are_beside => {
            vec![Constraint::AtLeastOneOf { scope: scope.into(), paths }]
        }
        Complaint::Alone => {
            let pairs = set.iter().flat_map(|path| unset.iter().map(move |other| (path.clone(), other.clone())));
            pairs.map(|(path, other)| Constraint::RequiredWith { path, other }).collect()
        }
        _ => Vec::new(),
    }
}

/// With all else unknown, the provider complains of what breaks it, and no longer once that is fixed.
fn is_confirmed(session: &mut Session, candidate: &Constraint, arguments: &[Argument]) -> Result<bool> {
    let (broken, repaired, paths): (Vec<Settings>, Settings, Vec<&str>) = match candidate {
        Constraint::AtMostOneOf(paths) => {
            let paths: Vec<&str> = paths.iter().map(SmolStr::as_str).collect();
            let reach = if paths.len() <= MAX_ALL_PAIRS { paths.len() } else { 1 };
            let pairs = (0..paths.len())
                .flat_map(|first| paths[first + 1..].iter().take(reach).map(move |second| (first, *second)));
            (
                pairs.map(|(first, second)| settings(&[paths[first], second], &[])).collect(),
                settings(&paths[..1], &paths[1..]),
                paths,
            )
        }
        Constraint::AtLeastOneOf { scope, paths } => {
            let paths: Vec<&str> = paths.iter().map(SmolStr::as_str).collect();

            (vec![settings(&[scope], &paths)], settings(&paths[..1], &paths[1..]), paths)
        }
        Constraint::RequiredWith { path, other } if !is_within(other, path) => {
            (vec![settings(&[path], &[other])], settings(&[path, other], &[]), vec![path, other])
        }
        _ => return Ok(false),
    };
    let is_about_it = |problem: &Problem| {
        let fits = |kind| match candidate {
            Constraint::AtMostOneOf(_) => matches!(kind, Complaint::TooMany | Complaint::NotOne),
            Constraint::AtLeastOneOf { .. } => matches!(kind, Complaint::TooFew | Complaint::NotOne),
            _ => kind == Complaint::Alone,
        };
        complaint(&problem.message).is_some_and(fits)
            && named(problem, arguments).iter().filter(|name| paths.contains(&name.as_str())).count()
                >= paths.len().min(2)
    };
    let mut witness = None;
    for settings in broken {
        let answer = session.ask(&settings)?;
        if !answer.iter().any(is_about_it) {
            return Ok(false);
        }
        witness.get_or_insert((settings, answer));
    }
    let holds = !session.ask(&repaired)?.iter().any(is_about_it);
    if let Some((settings, answer)) = witness.filter(|_| holds) {
        session.keep(settings, &answer);
    }
    Ok(holds)
}
