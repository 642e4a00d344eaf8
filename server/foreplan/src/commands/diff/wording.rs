//! Wording that the text, Markdown and GitHub formats share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foreplan_analysis::Location;
use foreplan_diff::{
    ChangedValue, Collision, Diff, InstanceChange, PlanAction, ProviderChange, RemovedOutput, ShownChange, Uncompared,
};
use foreplan_rules::Finding;

use crate::terminal::{WorkingFolder, counted, listed};

pub fn symbol(change: &InstanceChange) -> &'static str {
    match change.action {
        PlanAction::Delete => "-",
        PlanAction::Replace if change.creates_first => "+/-",
        PlanAction::Replace => "-/+",
        PlanAction::Create => "+",
        PlanAction::Update => "~",
        PlanAction::Forget => ".",
        _ => "->",
    }
}

/// Describes the action, such as "will be replaced".
pub fn predicted_action(change: &InstanceChange) -> String {
    if change.lacks_schema {
        return "may be updated or replaced".into();
    }
    let done = match change.action {
        PlanAction::Delete => "destroyed",
        PlanAction::Replace => "replaced",
        PlanAction::Create => "created",
        PlanAction::Update => "updated in place",
        PlanAction::Forget => "removed from the state, but not destroyed",
        _ => "moved",
    };
    format!("{} be {done}", if change.uncertainty.is_some() { "may" } else { "will" })
}

/// Returns further sentences about a change. They mark code with backticks.
pub fn remarks(change: &InstanceChange) -> Vec<String> {
    let destroys = change.action.destroys();
    [
        change.from.as_ref().map(|from| format!("Its previous address was `{from}`.")),
        change.uncertainty.as_ref().map(|why| match change.lacks_schema {
            true => "Foreplan has no schema for its provider. Run `foreplan schema add` to get one.".into(),
            false => format!("This is not certain: {why}."),
        }),
        (destroys && change.holds_data).then(|| "It stores data, which may be lost.".into()),
        (destroys && change.is_protected).then(|| "It has `prevent_destroy`, so a plan that destroys it fails.".into()),
        change.collision.map(|collision| match collision {
            Collision::Refused => "The new object is created first with the same name, so the apply fails.".into(),
            Collision::Removed => "It is created again first, so deleting the old object removes it.".into(),
        }),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn detail(ChangedValue { path, shown, replaces, is_certain }: &ChangedValue) -> String {
    let (symbol, values) = match shown {
        ShownChange::Hidden => ('~', String::new()),
        ShownChange::Reordered => ('~', " (the same elements in another order)".into()),
        ShownChange::Added(value) => ('+', format!(" = {value}")),
        ShownChange::Removed(value) => ('-', format!(" = {value}")),
        // The expression is the same in both versions.
        ShownChange::Changed([before, after]) if before == after => {
            ('~', format!(" = {after} (the value {})", if *is_certain { "changes" } else { "may change" }))
        }
        ShownChange::Changed([before, after]) => ('~', format!(" = {before} -> {after}")),
    };
    let forces = match (replaces, is_certain) {
        (true, true) => " # forces replacement",
        (true, false) => " # may force replacement",
        (false, _) => "",
    };
    format!("{symbol} {path}{values}{forces}")
}

/// Names a folder in a sentence, where a lone `.` would look like punctuation.
fn folder_name(folder: &Path, here: &WorkingFolder) -> String {
    if folder == here.0 { "the current folder".into() } else { here.relative(folder) }
}

/// Names the root module of a change, with its environment.
pub fn root(change: &InstanceChange, here: &WorkingFolder) -> String {
    here.relative(&change.root) + &environment(change)
}

/// Like [`root`], for plain text in which the path is not set off as code.
pub fn root_in_words(change: &InstanceChange, here: &WorkingFolder) -> String {
    folder_name(&change.root, here) + &environment(change)
}

fn environment(change: &InstanceChange) -> String {
    change.environment.iter().map(|name| format!(" ({name})")).collect()
}

/// Warns that another root module reads an output that the edit removes.
pub fn removed_output(output: &RemovedOutput, (reader, place): &(PathBuf, Location), here: &WorkingFolder) -> String {
    format!(
        "The edit removes the output `{}` from {}, but {} reads it from the state at {}:{}.",
        output.name,
        folder_name(&output.root, here),
        folder_name(reader, here),
        here.relative(place.path()),
        place.start().line
    )
}

/// One warning for each place that reads a removed output.
pub fn removed_outputs(diff: &Diff, here: &WorkingFolder) -> Vec<String> {
    let all = diff.removed_outputs.iter();
    all.flat_map(|output| output.readers.iter().map(move |reader| removed_output(output, reader, here))).collect()
}

/// One sentence for each change of a provider's version, which also says how far that was checked, and one for each
/// fault that the new version ends.
pub fn provider_changes(diff: &Diff, here: &WorkingFolder) -> Vec<String> {
    let describe = |same: &[ProviderChange]| {
        let ProviderChange { source, versions: [old, new], has_schema, .. } = &same[0];
        let roots = listed(&Vec::from_iter(same.iter().map(|change| folder_name(&change.root, here))));
        let extent = match has_schema {
            true => "Arguments and defaults were checked, but other changes in its behaviour were not.",
            false => "Foreplan has no schema for the new version. Run `foreplan schema add` to have it checked.",
        };
        format!("`{source}` changes from {old} to {new} in {roots}. {extent}")
    };
    let is_same = |left: &ProviderChange, right: &ProviderChange| {
        (&left.source, &left.versions, left.has_schema) == (&right.source, &right.versions, right.has_schema)
    };
    let ended = |it: &Finding| {
        format!("This problem at {} no longer occurs: {}", crate::output::place(&it.location, here), it.message.summary)
    };
    diff.providers.chunk_by(is_same).map(describe).chain(diff.ended_faults.iter().map(ended)).collect()
}

/// Something that was not compared, with the roots that it affects.
pub struct Gap<'a> {
    pub roots: String,
    pub first: &'a Uncompared,
}

/// Groups the entries by message, because one shared file may prevent the comparison of a hundred roots.
pub fn gaps<'a>(diff: &'a Diff, here: &WorkingFolder) -> Vec<Gap<'a>> {
    let mut by_message: BTreeMap<&str, Vec<&Uncompared>> = BTreeMap::new();
    diff.uncompared.iter().for_each(|uncompared| by_message.entry(&uncompared.message).or_default().push(uncompared));
    let mut groups: Vec<Vec<&Uncompared>> = by_message.into_values().collect();
    groups.sort();
    let gap = |group: Vec<&'a Uncompared>| {
        let roots: Vec<String> = group.iter().map(|uncompared| folder_name(&uncompared.root, here)).collect();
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
    let actions = [
        PlanAction::Delete,
        PlanAction::Replace,
        PlanAction::Update,
        PlanAction::Create,
        PlanAction::Move,
        PlanAction::Forget,
    ];
    let count = |action: PlanAction| {
        let all: Vec<&InstanceChange> =
            diff.changes.iter().filter(|change| change.action == action && !change.lacks_schema).collect();
        let verb = match action {
            PlanAction::Delete => "destroy",
            PlanAction::Forget => "remove from the state",
            _ => action.name(),
        };
        match all.iter().filter(|change| change.uncertainty.is_some()).count() {
            _ if all.is_empty() => None,
            0 => Some(format!("{} to {verb}", all.len())),
            unsure => Some(format!("{} to {verb} ({unsure} not certain)", all.len())),
        }
    };
    let unchecked = diff.changes.iter().filter(|change| change.lacks_schema).count();
    let unchecked = (unchecked > 0).then(|| format!("{unchecked} changed but not checked"));
    let roots: BTreeSet<String> = diff.uncompared.iter().map(|it| folder_name(&it.root, here)).collect();
    let causes: BTreeSet<&str> = diff.uncompared.iter().map(|it| it.cause).collect();
    let gaps = format!("in {}, because {}", listed(&Vec::from_iter(roots)), Vec::from_iter(causes).join(" and "));
    let plans = counted(diff.plans, "plan");
    match (
        actions.into_iter().filter_map(count).chain(unchecked).collect::<Vec<String>>().join(", ").as_str(),
        diff.uncompared.is_empty(),
    ) {
        ("", true) if diff.plans == 0 => "The edits do not affect any root module.".into(),
        ("", true) => format!("Compared {plans}: no resources change."),
        ("", false) if diff.plans == 0 => format!("Nothing was compared {gaps}."),
        ("", false) => format!("Some edits were not compared {gaps}. The other edits change no resources in {plans}."),
        (counts, true) => format!("Compared {plans}: {counts}."),
        (counts, false) => format!("Compared {plans}: {counts}. Some edits were not compared {gaps}."),
    }
}

/// Counts the findings that the edit introduces, if there are any.
pub fn finding_totals(findings: &[Finding]) -> Option<String> {
    (!findings.is_empty()).then(|| format!("The edit introduces {}.", counted(findings.len(), "finding")))
}
