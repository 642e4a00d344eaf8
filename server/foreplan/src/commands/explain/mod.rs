//! `foreplan explain`.

mod pasted;
mod plan;

use std::io::{IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, ensure};
use foreplan_analysis::{Location, resource_kind};
use foreplan_rules::Finding;
use foreplan_schemas::faults;

use crate::arguments::ExplainArguments;
use crate::terminal::{self, WorkingFolder, note};
use crate::{disk, output};
use pasted::Subjects;

pub fn run(options: &ExplainArguments) -> anyhow::Result<ExitCode> {
    let here = WorkingFolder::current()?;
    if let Some(file) = &options.plan {
        return plan::run(file, options, &here);
    }
    let format = options.output_format.for_findings().context("this output format needs `--plan`")?;
    let (tops, discovered) = super::search(&options.paths)?;
    if std::io::stdin().is_terminal() {
        note("Paste the Terraform error, and then press Ctrl-D.");
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
    let text = foreplan_analysis::decode(&bytes);
    let subjects = pasted::subjects(&text);
    ensure!(
        subjects != Subjects::default(),
        "found no resource address or line number in the input; pass the whole error message, encoded as UTF-8"
    );

    let mut checker = crate::environment::checker(super::settings(tops.clone(), &options.inputs)?);
    let modules: Vec<PathBuf> = discovered.modules.iter().cloned().collect();
    super::stop_on_unknown_environment(&checker, &modules)?;
    let mut report = checker.check(&modules);
    super::stop_on_bad_settings(report.settings_problems(), &here)?;
    super::add_unsearched(&mut report, &discovered, &checker);
    report.findings.retain(|finding| is_about(finding, &subjects));
    super::prove(&checker, &mut report.findings, || crate::discover::neighbours(&tops, &here.0, &discovered));

    let shown: Vec<&Finding> = report.findings.iter().collect();
    let results = output::Results { findings: &shown, unchecked: &report.unchecked, secrets: &checker.secret_text() };
    terminal::print(|stream| output::write(format, &results, &here, stream))?;
    if shown.is_empty() {
        list_known_problems(&subjects, &text);
        output::unchecked::lines(&report.unchecked, &here).iter().for_each(|line| note(line));
    }
    Ok(if shown.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn is_about(finding: &Finding, subjects: &Subjects) -> bool {
    let covers = |place: &Location| {
        let is_it = |path: &str| {
            let path = finding.root.join(path);
            crate::file_servers::may_access(&path) && disk::in_real_folder(&path) == place.path()
        };
        subjects.lines.iter().any(|(path, line)| (place.start().line..=place.end().line).contains(line) && is_it(path))
    };
    // Only the last line of a trail is where the error occurs.
    let places = [Some(&finding.location), finding.trail.last().map(|note| &note.location)];
    finding.address.iter().chain(&finding.also).any(|address| subjects.addresses.contains(address))
        || places.into_iter().flatten().any(covers)
}

/// Lists matching provider problems when there is no finding, as when the unknown value comes from a missing module.
fn list_known_problems(subjects: &Subjects, text: &str) {
    let places = subjects.lines.iter().map(|(path, line)| format!("{path}:{line}"));
    let named: Vec<String> = subjects.addresses.iter().cloned().chain(places).collect();
    note(&format!("Foreplan has no finding about {}.", terminal::listed(&named)));
    for kind in subjects.addresses.iter().map(|address| resource_kind(address)) {
        let is_named = |path: &str| text.contains(&format!(".{}", path.split('.').next().unwrap_or_default()));
        for (source, _, fault) in faults::all().filter(|(_, resource, _)| *resource == kind) {
            let fits = match fault.symptom {
                faults::Symptom::LateReplacement => text.contains("planned action"),
                _ => is_named(fault.attribute.as_ref().unwrap_or(&fault.argument)),
            };
            if fits {
                let (argument, occasions) = (&fault.argument, fault.occasions());
                note(&format!(
                    "The provider {source} has a known problem: it plans {kind} incorrectly if `{argument}` is \
                     not known until apply and it {occasions}."
                ));
            }
        }
    }
}
