//! Wording that the text, Markdown and GitHub formats share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foreplan_diff::{Action, Change, Detail, Diff, Unseen};

use crate::terminal::{WorkingFolder, counted, listed};

pub fn symbol(change: &Change) -> &'static str {
    match change.action {
        Action::Delete => "-",
        Action::Replace if change.creates_first => "+/-",
        Action::Replace => "-/+",
        Action::Create => "+",
        Action::Update => "~",
        Action::Forget => ".",
        _ => "->",
    }
}

/// Describes the action, such as "will be replaced".
pub fn fate(change: &Change) -> String {
    let done = match change.action {
        Action::Delete => "destroyed",
        Action::Replace => "replaced",
        Action::Create => "created",
        Action::Update => "updated in place",
        Action::Forget => "removed from the state, but not destroyed",
        _ => "moved",
    };
    format!("{} be {done}", if change.doubt.is_some() { "may" } else { "will" })
}

/// Returns further sentences about a change. They mark code with backticks.
pub fn remarks(change: &Change) -> Vec<String> {
    let destroys = change.action.destroys();
    [
        change.from.as_ref().map(|from| format!("Its previous address was `{from}`.")),
        change.doubt.as_ref().map(|why| format!("This is not certain: {why}.")),
        (destroys && change.holds_data).then(|| "It stores data, which may be lost.".into()),
        (destroys && change.is_protected).then(|| "It has `prevent_destroy`, so a plan that destroys it fails.".into()),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn detail(Detail { path, values, replaces, is_certain, .. }: &Detail) -> String {
    let values = match values {
        None => String::new(),
        // The expression is the same in both versions, or both values were cut before they differ.
        Some([before, after]) if before == after => {
            format!(" = {after} (the value {})", if *is_certain { "changes" } else { "may change" })
        }
        Some([before, after]) => format!(" = {before} -> {after}"),
    };
    let forces = match (replaces, is_certain) {
        (true, true) => " # forces replacement",
        (true, false) => " # may force replacement",
        (false, _) => "",
    };
    format!("{path}{values}{forces}")
}

/// Names a folder in a sentence, where a lone `.` would look like punctuation.
fn folder_name(folder: &Path, here: &WorkingFolder) -> String {
    if folder == here.0 { "the current folder".into() } else { here.relative(folder) }
}

/// Names the root module of a change, with its environment.
pub fn root(change: &Change, here: &WorkingFolder) -> String {
    here.relative(&change.root) + &change.environment.iter().map(|name| format!(" ({name})")).collect::<String>()
}

/// Something that was not compared, with the roots that it affects.
pub struct Gap<'a> {
    pub roots: String,
    pub first: &'a Unseen,
}

/// Groups the entries by message, because one shared file may prevent the comparison of a hundred roots.
pub fn gaps<'a>(diff: &'a Diff, here: &WorkingFolder) -> Vec<Gap<'a>> {
    let mut by_message: BTreeMap<&str, Vec<&Unseen>> = BTreeMap::new();
    diff.unseen.iter().for_each(|unseen| by_message.entry(&unseen.message).or_default().push(unseen));
    let mut groups: Vec<Vec<&Unseen>> = by_message.into_values().collect();
    groups.sort();
    let gap = |group: Vec<&'a Unseen>| {
        let roots: Vec<String> = group.iter().map(|unseen| folder_name(&unseen.root, here)).collect();
        Gap { roots: listed(&roots.iter().map(String::as_str).collect::<Vec<&str>>()), first: group[0] }
    };
    groups.into_iter().map(gap).collect()
}

impl std::fmt::Display for Gap<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Not compared in {}: {}", self.roots, self.first.message)
    }
}

/// Summarizes the changes, and says where and why anything was not compared.
pub fn totals(diff: &Diff, here: &WorkingFolder) -> String {
    let actions = [Action::Delete, Action::Replace, Action::Update, Action::Create, Action::Move, Action::Forget];
    let count = |action: Action| {
        let all: Vec<&Change> = diff.changes.iter().filter(|change| change.action == action).collect();
        let verb = match action {
            Action::Delete => "destroy",
            Action::Forget => "remove from the state",
            _ => action.name(),
        };
        match all.iter().filter(|change| change.doubt.is_some()).count() {
            _ if all.is_empty() => None,
            0 => Some(format!("{} to {verb}", all.len())),
            unsure => Some(format!("{} to {verb} ({unsure} not certain)", all.len())),
        }
    };
    let roots: BTreeSet<String> = diff.unseen.iter().map(|it| folder_name(&it.root, here)).collect();
    let causes: BTreeSet<&str> = diff.unseen.iter().map(|it| it.cause).collect();
    let gaps = format!("in {}, because {}", listed(&Vec::from_iter(roots)), Vec::from_iter(causes).join(" and "));
    let plans = counted(diff.plans, "plan");
    match (actions.into_iter().filter_map(count).collect::<Vec<String>>().join(", ").as_str(), diff.unseen.is_empty()) {
        ("", true) if diff.plans == 0 => "The edits do not affect any root module.".into(),
        ("", true) => format!("Compared {plans}: no resources change."),
        ("", false) if diff.plans == 0 => format!("Nothing was compared {gaps}."),
        ("", false) => format!("Some edits were not compared {gaps}. The other edits change no resources in {plans}."),
        (counts, true) => format!("Compared {plans}: {counts}."),
        (counts, false) => format!("Compared {plans}: {counts}. Some edits were not compared {gaps}."),
    }
}
