//! docs/faults is generated from the bundled faults and quirks. `FOREPLAN_UPDATE_DOCS=1 cargo test` writes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use foreplan_schemas::conditions::{self, Condition, Effect};
use foreplan_schemas::faults::{self, EVERY_TYPE, Symptom};
use foreplan_schemas::quirks::{self, Mechanism, Side};

fn quoted<T: AsRef<str>>(names: &[T]) -> String {
    names.iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}

fn table(title: &str, head: &str, rows: Vec<String>) -> String {
    let rule = "| --- ".repeat(head.matches('|').count() + 1);
    if rows.is_empty() {
        String::new()
    } else {
        format!("\n## {title}\n| {head} |\n{rule}|\n| {} |\n", rows.join(" |\n| "))
    }
}

fn tested_fault_rows(source: &str, symptom: Symptom) -> Vec<String> {
    let mut rows: BTreeMap<(&str, String), Vec<&str>> = BTreeMap::new();
    for (_, resource, fault) in faults::all().filter(|(of, _, fault)| *of == source && fault.symptom == symptom) {
        let wrong = fault.attribute.as_ref().map(|name| format!("`.{name}` | ")).unwrap_or_default();
        let row = format!("{} | {wrong}{}", fault.occasions(), fault.versions);
        rows.entry((resource, row)).or_default().push(&fault.argument);
    }
    let name = |resource| if resource == EVERY_TYPE { "most types".into() } else { quoted(&[resource]) };
    rows.into_iter()
        .map(|((resource, row), arguments)| format!("{} | {} | {row}", name(resource), quoted(&arguments)))
        .collect()
}

fn quirk_rows(source: &str) -> Vec<String> {
    let row = |quirk: &quirks::Quirk| {
        let what = match &quirk.mechanism {
            Mechanism::CollapsingSet { argument, .. } => {
                format!("The apply fails because the length of `.{argument}` changed.")
            }
            Mechanism::EarlyTagMerge { merged, argument, .. } => {
                format!("`.{merged}` is planned incorrectly when `{argument}` is unknown.")
            }
            Mechanism::UnknownDefaultTags { merged, defaults, .. } => {
                format!("`.{merged}` is planned incorrectly when `{defaults}` is unknown.")
            }
            Mechanism::Stale { attribute, inputs, .. } => {
                format!("The plan keeps the old value of `.{attribute}` after a change to {}.", quoted(inputs))
            }
            Mechanism::LateReplacement { argument } => {
                format!("A replacement is planned as an update when `{argument}` is unknown.")
            }
            Mechanism::DerivedFromUnknown { attribute, arguments } => {
                format!("`.{attribute}` is planned incorrectly when one of these is unknown: {}.", quoted(arguments))
            }
            Mechanism::DroppedChange { argument, .. } => {
                format!("The plan omits a change to `.{argument}` when it is unknown.")
            }
            Mechanism::UnknownInSetBlock { block } => {
                format!("An unknown value in `.{block}` fails with \"planned set element does not correlate\".")
            }
            Mechanism::ChangedByOther { attribute, by, .. } => {
                format!("`{by}` changes `.{attribute}` during the apply.")
            }
            _ => return None,
        };
        let resources = if quirk.resources.is_empty() { "any type".into() } else { quoted(&quirk.resources) };
        let report = quirk.report.as_ref().map(|url| format!(" ([report]({url}))")).unwrap_or_default();
        let how = if quirk.case.is_empty() { "not reproduced" } else { "reproduced" };
        Some(format!("{resources} | {what} | {} | {how}{report}", quirk.versions))
    };
    quirks::of(source).iter().filter_map(row).collect()
}

fn overlap_rows(source: &str) -> Vec<String> {
    let side = |side: &Side| if side.resources.is_empty() { "any type".into() } else { quoted(&side.resources) };
    let row = |overlap: &quirks::Overlap| {
        let other = overlap.other.as_ref().map_or("a second resource of the same kind".into(), side);
        let how = if overlap.case.is_some() { "reproduced" } else { "not reproduced" };
        format!("{} | {other} | {} | {how}", side(&overlap.owner), overlap.what)
    };
    quirks::overlaps(source).iter().map(row).collect()
}

fn drift_rows(source: &str) -> Vec<String> {
    let row = |name: &str, condition: &Condition| {
        let drift = condition.drift.as_ref().unwrap();
        let effect = match drift.effect {
            Effect::Update => "update",
            Effect::Replacement => "replacement",
            Effect::InconsistentResult => "failed apply",
        };
        let versions: Vec<String> = condition.versions.iter().map(ToString::to_string).collect();
        let versions = if versions.is_empty() { "all".into() } else { versions.join("; ") };
        let how = if drift.case.is_some() { "reproduced" } else { "not reproduced" };
        format!("`{name}` | {effect} | {} | {versions} | {how} ([source]({}))", drift.because, condition.source)
    };
    let names = conditions::drift_types().filter(|(of, _)| *of == source).map(|(_, name)| name);
    names.flat_map(|name| conditions::of_drift(source, name).iter().map(move |it| row(name, it))).collect()
}

fn pages() -> BTreeMap<String, String> {
    let (mut pages, mut rows) = (BTreeMap::new(), Vec::new());
    for source in quirks::sources().chain(faults::all().map(|it| it.0)).collect::<BTreeSet<_>>() {
        let (head, inconsistent) =
            ("resource | unknown argument | occurs when it", "Provider produced inconsistent final plan");
        let tables = [
            table(
                &format!("{inconsistent}: invalid new value"),
                &format!("{head} | incorrect attribute | versions"),
                tested_fault_rows(source, Symptom::WrongValue),
            ),
            table(
                &format!("{inconsistent}: changed the planned action"),
                &format!("{head} | versions"),
                tested_fault_rows(source, Symptom::LateReplacement),
            ),
            table(
                "Faults found in bug reports and real applies",
                "resource | fault | versions | evidence",
                quirk_rows(source),
            ),
            table(
                "Resources that overwrite each other",
                "resource | conflicts with | both manage | evidence",
                overlap_rows(source),
            ),
            table(
                "Perpetual diffs and inconsistent results",
                "resource | effect | reason | versions | evidence",
                drift_rows(source),
            ),
            table(
                "A change is missing from the plan",
                &format!("{head} | versions"),
                tested_fault_rows(source, Symptom::Dropped),
            ),
        ];
        let name = source.rsplit('/').next().unwrap();
        let arguments = |wanted: &[Symptom]| {
            let of_it = faults::all().filter(|(of, _, fault)| *of == source && wanted.contains(&fault.symptom));
            of_it.map(|(_, resource, fault)| (resource, &fault.argument)).collect::<BTreeSet<_>>().len()
        };
        if tables.iter().any(|table| !table.is_empty()) {
            let counts = [Symptom::WrongValue, Symptom::LateReplacement, Symptom::Dropped]
                .map(|it| arguments(&[it]).to_string());
            rows.push(format!(
                "[{name}]({name}.md) | {} | {} | {}",
                counts.join(" | "),
                quirk_rows(source).len(),
                overlap_rows(source).len()
            ));
            pages.insert(
                format!("{name}.md"),
                format!("# Known faults of {source}\nSee [Known provider faults](README.md) for how to read these tables and avoid the faults.\n{}", tables.concat()),
            );
        }
    }
    let head = "provider | invalid new value | changed the planned action | missing from the plan | from bug reports and real applies | resources that overwrite each other";
    pages.insert("README.md".into(), include_str!("fault_pages.md").to_owned() + &table("By provider", head, rows));
    pages
}

#[test]
fn the_published_pages_are_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/faults");
    if std::env::var_os("FOREPLAN_UPDATE_DOCS").is_some() {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        pages().iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    let entry = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap().replace("\r\n", "\n"))
    };
    let published: BTreeMap<String, String> = fs::read_dir(&folder).unwrap().flatten().map(entry).collect();
    assert!(published == pages(), "run `FOREPLAN_UPDATE_DOCS=1 cargo test`");
}
