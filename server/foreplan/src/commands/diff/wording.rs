//! What the formats for people say alike.

use std::collections::{BTreeMap, BTreeSet};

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

/// Such as "will be replaced".
pub fn fate(change: &Change) -> String {
    let done = match change.action {
        Action::Delete => "destroyed",
        Action::Replace => "replaced",
        Action::Create => "created",
        Action::Update => "updated in place",
        Action::Forget => "forgotten, and not destroyed",
        _ => "moved",
    };
    format!("{} be {done}", if change.doubt.is_some() { "may" } else { "will" })
}

/// The sentences that follow the fate. They mark code with backticks.
pub fn remarks(change: &Change) -> Vec<String> {
    let destroys = change.action.destroys();
    [
        change.from.as_ref().map(|from| format!("It was `{from}`.")),
        change.doubt.as_ref().map(|why| format!("Not certain: {why}.")),
        (destroys && change.holds_data).then(|| "It holds data.".into()),
        (destroys && change.is_protected).then(|| "It has `prevent_destroy`, so such a plan stops.".into()),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn detail(Detail { path, values, replaces, is_certain, .. }: &Detail) -> String {
    let values = values.iter().map(|[before, after]| format!(" = {before} -> {after}")).collect::<String>();
    let forces = match (replaces, is_certain) {
        (true, true) => " # forces replacement",
        (true, false) => " # may force replacement",
        (false, _) => "",
    };
    format!("{path}{values}{forces}")
}

pub fn root(change: &Change, here: &WorkingFolder) -> String {
    here.relative(&change.root) + &change.environment.iter().map(|name| format!(" ({name})")).collect::<String>()
}

/// What was not compared, with the roots that it holds for.
pub struct Gap<'a> {
    pub roots: String,
    pub first: &'a Unseen,
}

/// One shared file may keep a hundred roots from being compared, which is said once.
pub fn gaps<'a>(diff: &'a Diff, here: &WorkingFolder) -> Vec<Gap<'a>> {
    let mut by_message: BTreeMap<&str, Vec<&Unseen>> = BTreeMap::new();
    diff.unseen.iter().for_each(|unseen| by_message.entry(&unseen.message).or_default().push(unseen));
    let mut groups: Vec<Vec<&Unseen>> = by_message.into_values().collect();
    groups.sort();
    let gap = |group: Vec<&'a Unseen>| {
        let roots: Vec<String> = group.iter().map(|unseen| here.relative(&unseen.root)).collect();
        Gap { roots: listed(&roots.iter().map(String::as_str).collect::<Vec<&str>>()), first: group[0] }
    };
    groups.into_iter().map(gap).collect()
}

impl std::fmt::Display for Gap<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Not compared in {}: {}", self.roots, self.first.message)
    }
}

pub fn totals(diff: &Diff) -> String {
    let actions = [Action::Delete, Action::Replace, Action::Update, Action::Create, Action::Move, Action::Forget];
    let count = |action: Action| {
        let all: Vec<&Change> = diff.changes.iter().filter(|change| change.action == action).collect();
        let verb = if action == Action::Delete { "destroy" } else { action.name() };
        match all.iter().filter(|change| change.doubt.is_some()).count() {
            _ if all.is_empty() => None,
            0 => Some(format!("{} to {verb}", all.len())),
            unsure => Some(format!("{} to {verb} ({unsure} not certain)", all.len())),
        }
    };
    let messages: BTreeSet<&String> = diff.unseen.iter().map(|unseen| &unseen.message).collect();
    let (plans, gaps) = (counted(diff.plans, "plan"), counted(messages.len(), "part"));
    match (actions.into_iter().filter_map(count).collect::<Vec<String>>().join(", ").as_str(), diff.unseen.is_empty()) {
        ("", true) if diff.plans == 0 => "The changes do not affect any root module.".into(),
        ("", true) => format!("No changes in {plans}."),
        ("", false) if diff.plans == 0 => "The edit could not be compared.".into(),
        ("", false) => format!("{gaps} of the edit could not be compared. The rest changes nothing in {plans}."),
        (counts, true) => format!("In {plans}: {counts}."),
        (counts, false) => format!("In {plans}: {counts}. {gaps} of the edit could not be compared."),
    }
}
