//! Findings as diagnostics.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use foreplan_analysis::{FileKind, Location};
use foreplan_rules::{Finding, Reach, Report, Severity, Unchecked};
use tower_lsp_server::ls_types::{self as lsp, Diagnostic, DiagnosticSeverity, PublishDiagnosticsParams};

use super::snapshot::Snapshot;
use super::view::View;

/// A place where a finding is shown: its own, or one of its ends.
pub struct Mark<'a> {
    pub finding: &'a Finding,
    pub location: &'a Location,
}

impl<'a> Mark<'a> {
    pub fn all(view: &View<'a>) -> impl Iterator<Item = Mark<'a>> + use<'a> {
        let preferences = view.preferences;
        view.report
            .findings
            .iter()
            .chain(&view.report.missing_baselines)
            .chain(&view.report.unseen_calls)
            .filter(move |finding| preferences.shows(finding))
            .flat_map(|finding| {
                let ends = finding.ends.iter().filter(|end| **end != finding.location);
                std::iter::once(&finding.location).chain(ends).map(move |location| Mark { finding, location })
            })
    }

    /// Builds the message. Some editors show only the message, so at a related place it names the finding's location.
    fn message(&self, view: &View) -> String {
        let Finding { message, location, root, .. } = self.finding;
        // An editor shows the first line in its list of problems, and the rest on hover.
        let text = std::iter::once(message.summary.clone()).chain(message.details()).collect::<Vec<_>>().join("\n");
        if self.location == location {
            return text;
        }
        let top = view.folders.tops().find(|top| root.starts_with(top)).unwrap_or(root);
        let path = foreplan_analysis::relative_path(top, location.path());
        format!("At {path}:{}: {text}", location.start().line)
    }

    fn severity(&self) -> DiagnosticSeverity {
        match self.finding.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            // Most editors hide hints, and these two say that something was not checked.
            Severity::Hint if matches!(self.finding.rule, "not-analysed" | "unseen-module") => {
                DiagnosticSeverity::INFORMATION
            }
            Severity::Hint => DiagnosticSeverity::HINT,
        }
    }

    pub fn diagnostic(&self, view: &View) -> Diagnostic {
        let trail = self.finding.trail.iter().map(|step| (&step.location, &step.message));
        let is_end = *self.location != self.finding.location;
        let is_on_trail = self.finding.trail.iter().any(|step| step.location == self.finding.location);
        let sink = (is_end && !is_on_trail).then_some((&self.finding.location, &self.finding.message.summary));
        let related = trail.chain(sink).filter_map(|(location, message)| {
            Some(lsp::DiagnosticRelatedInformation { location: view.location(location)?, message: message.clone() })
        });
        Diagnostic {
            range: view.range(self.location),
            severity: Some(self.severity()),
            code: Some(lsp::NumberOrString::String(self.finding.rule.into())),
            source: Some("foreplan".into()),
            tags: match self.finding.rule {
                "unused-declaration" => Some(vec![lsp::DiagnosticTag::UNNECESSARY]),
                "deprecated" => Some(vec![lsp::DiagnosticTag::DEPRECATED]),
                _ => None,
            },
            code_description: view.rule_page(self.finding.rule),
            message: self.message(view),
            related_information: Some(related.collect()).filter(|related: &Vec<_>| !related.is_empty()),
            ..Diagnostic::default()
        }
    }
}

impl super::changes::Destruction {
    pub fn diagnostic(&self, view: &View) -> Diagnostic {
        let related = self.trail.iter().filter_map(|note| {
            Some(lsp::DiagnosticRelatedInformation {
                location: view.location(&note.location)?,
                message: note.message.clone(),
            })
        });
        Diagnostic {
            range: view.range(&self.location),
            severity: Some(if self.is_severe { DiagnosticSeverity::WARNING } else { DiagnosticSeverity::INFORMATION }),
            code: Some(lsp::NumberOrString::String("diff".into())),
            source: Some("foreplan".into()),
            message: self.message.clone(),
            related_information: Some(related.collect()),
            ..Diagnostic::default()
        }
    }
}

pub fn not_checked(view: &View, entry: &Unchecked) -> Diagnostic {
    Diagnostic {
        range: view.range(&entry.location),
        severity: Some(DiagnosticSeverity::INFORMATION),
        code: Some(lsp::NumberOrString::String("not-checked".into())),
        source: Some("foreplan".into()),
        message: entry.message.clone(),
        ..Diagnostic::default()
    }
}

/// The diagnostics of one snapshot, by file. An open file that is checked has an entry even if it is clean.
pub struct Rendered {
    pub snapshot: u64,
    pub reach: Reach,
    pub files: HashMap<PathBuf, PublishDiagnosticsParams>,
}

/// Converts a report to diagnostics. With [`Reach::OpenFiles`], other files are left out, because their results are
/// incomplete.
pub fn render(snapshot: &Snapshot, report: &Report, reach: Reach) -> Rendered {
    let view = &View::new(snapshot, &snapshot.checker, report);
    let plans = LazyCell::new(|| view.checker.open_plans());
    let start = |path: &PathBuf| {
        let is_read_by_unit = || plans.iter().flat_map(|plan| &plan.root.unit).any(|unit| unit.reads(path));
        let kind = FileKind::of(path);
        let is_checked = kind.is_plan_input() || kind.is_auxiliary() || kind == FileKind::Template || is_read_by_unit();
        is_checked.then(|| (path.clone(), Vec::new()))
    };
    let mut files: HashMap<PathBuf, Vec<Diagnostic>> = snapshot.documents.keys().filter_map(start).collect();
    let mut shown = HashSet::new();
    let mut add = |location: &Location, message: String, diagnostic: &dyn Fn() -> Diagnostic| {
        let path = view.key(location.path());
        let is_wanted = reach == Reach::AllFiles || snapshot.documents.contains_key(&path);
        if is_wanted && shown.insert((path.clone(), location.span, message)) {
            files.entry(path).or_default().push(diagnostic());
        }
    };
    // A large workspace can have thousands of hints, which would hide the problems in the editor's list.
    let is_shown = |it: &Mark| it.severity() != DiagnosticSeverity::HINT || view.version(it.location.path()).is_some();
    let mut marks: Vec<Mark> = Mark::all(view).filter(is_shown).collect();
    // Many roots may report the same message at one place. Only the most severe is shown.
    marks.sort_by_key(|mark| (mark.location.span, Reverse(mark.finding.severity)));
    marks.iter().for_each(|mark| add(mark.location, mark.message(view), &|| mark.diagnostic(view)));
    // A large workspace can have hundreds of these, so only those of the roots being edited are shown.
    let open_roots = view.checker.open_roots();
    let is_edited =
        |it: &Unchecked| open_roots.binary_search(&it.root).is_ok() || view.version(it.location.path()).is_some();
    for entry in report.unchecked.iter().filter(|it| !it.has_finding && is_edited(it)) {
        add(&entry.location, entry.message.clone(), &|| not_checked(view, entry));
    }
    view.destructions().for_each(|mark| add(&mark.location, mark.message.clone(), &|| mark.diagnostic(view)));
    let with_uri = |(path, diagnostics): (PathBuf, _)| {
        let params = PublishDiagnosticsParams::new(view.uri(&path)?, diagnostics, view.version(&path));
        Some((path, params))
    };
    Rendered { snapshot: snapshot.number, reach, files: files.into_iter().filter_map(with_uri).collect() }
}
