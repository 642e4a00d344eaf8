//! The changes for a pull request or a job's summary.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use foreplan_analysis::Location;
use foreplan_diff::{Diff, PlanAction};
use foreplan_ide::markdown::{code, fenced, prose, text};
use foreplan_rules::Finding;
use indexmap::IndexSet;

use super::groups::{self, Group, Section};
use super::wording;
use crate::output::comment::{self, Part, at_most, item};
use crate::terminal::WorkingFolder;

/// These keep one entry from taking all the room.
const MAX_DETAILS: usize = 40;
const MAX_NAMES: usize = 20;
const MAX_STEPS: usize = 12;

pub fn write(diff: &Diff, findings: &[Finding], here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let part = |heading: &str, entries| Part { heading: heading.into(), is_folded: false, entries };
    let section = |section: Section| {
        let groups = groups::in_section(&diff.changes, section);
        let is_folded = section > Section::NotChecked && groups.len() > MAX_NAMES;
        Part { is_folded, ..part(section.heading(), groups.iter().map(|it| entry(it, here)).collect()) }
    };
    let gap = |gap: &wording::Gap| format!("- In {}: {}", text(&gap.roots), prose(&gap.first.message));
    let items = |sentences: Vec<String>| sentences.iter().map(|it| format!("- {}", prose(it))).collect();
    let mut parts = vec![
        section(Section::Destroyed),
        section(Section::MaybeDestroyed),
        part("New findings", findings.iter().map(|it| finding(it, here)).collect()),
        part("Removed outputs that are still read", items(wording::removed_outputs(diff, here))),
        part("Provider versions", items(wording::provider_changes(diff, here))),
        part("Not compared", wording::gaps(diff, here).iter().map(gap).collect()),
    ];
    parts.extend([Section::NotChecked, Section::Updated, Section::Created, Section::Other].map(section));

    let totals = [wording::totals(diff, here)].into_iter().chain(wording::finding_totals(findings));
    comment::write(&text(&totals.collect::<Vec<_>>().join(" ")), parts, "foreplan diff", output)
}

fn place(location: &Location, here: &WorkingFolder) -> String {
    code(&format!("{}:{}", here.relative(location.path()), location.start().line))
}

fn entry(group: &Group, here: &WorkingFolder) -> String {
    let change = group.first();
    let name = |(address, count): (&str, Option<usize>)| {
        code(address) + &count.map(|count| format!(" ({count} instances)")).unwrap_or_default()
    };
    let names = at_most(MAX_NAMES, group.resources().into_iter().map(name).collect()).join(", ");
    let cause = match change.action {
        PlanAction::Create => format!("See {}.", code(&here.relative(change.location.path()))),
        _ => format!("The cause is at {}.", place(&change.location, here)),
    };
    let remarks: String = wording::remarks(change).iter().map(|remark| format!(" {}", prose(remark))).collect();
    let mut blocks =
        vec![format!("{names} {}{}. {cause}{remarks}", wording::predicted_action(change), roots(group, here))];
    // Several blocks may have the same change.
    let details: IndexSet<String> = change.details.iter().map(wording::detail).collect();
    if !details.is_empty() {
        blocks.push(fenced("diff", &at_most(MAX_DETAILS, Vec::from_iter(details)).join("\n")));
    }
    // The first and the last step repeat the cause and the details.
    if change.action.destroys() && change.trail.len() > 2 {
        let step = |note: &foreplan_rules::Note| format!("{}: {}", place(&note.location, here), prose(&note.message));
        let steps = at_most(MAX_STEPS, change.trail.iter().map(step).collect());
        blocks.push(format!("<details><summary>Why</summary>\n\n1. {}\n\n</details>", steps.join("\n1. ")));
    }
    item(blocks)
}

/// Names the root modules and environments, unless there is only the working folder.
fn roots(group: &Group, here: &WorkingFolder) -> String {
    let mut environments: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for change in &group.0 {
        environments.entry(here.relative(&change.root)).or_default().extend(change.environment.as_deref());
    }
    let root = |(root, names): (&String, &BTreeSet<&str>)| {
        let names = at_most(MAX_NAMES, names.iter().map(|name| text(name)).collect()).join(", ");
        match (root.as_str(), names.is_empty()) {
            (".", true) if environments.len() == 1 => None,
            (".", false) if environments.len() == 1 => Some(names),
            (_, true) => Some(code(root)),
            (_, false) => Some(format!("{} ({names})", code(root))),
        }
    };
    let roots = at_most(MAX_NAMES, environments.iter().filter_map(root).collect());
    if roots.is_empty() { String::new() } else { format!(" in {}", roots.join(", ")) }
}

fn finding(finding: &Finding, here: &WorkingFolder) -> String {
    let (severity, message) = (finding.severity.name(), prose(&finding.message.to_string()));
    format!("- {}: **{severity}** {}: {message}", place(&finding.location, here), code(finding.rule))
}
