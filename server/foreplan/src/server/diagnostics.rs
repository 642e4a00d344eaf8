//! Findings as diagnostics, and the record of what the client already has.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use foreplan_analysis::{FileKind, Location};
use foreplan_rules::{Finding, Severity, Unchecked};
use tower_lsp_server::ls_types::{self as lsp, Diagnostic, DiagnosticSeverity, PublishDiagnosticsParams};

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

    /// Some editors show nothing but the message, so at an end it says where the finding itself is.
    fn message(&self, view: &View) -> String {
        let Finding { message, location, root, .. } = self.finding;
        if self.location == location {
            return message.clone();
        }
        let top = view.folders.tops().find(|top| root.starts_with(top)).unwrap_or(root);
        let path = foreplan_analysis::relative_path(top, location.path());
        format!("At {path}:{}: {message}", location.start().line)
    }

    pub fn diagnostic(&self, view: &View) -> Diagnostic {
        let trail = self.finding.trail.iter().map(|step| (&step.location, &step.message));
        let is_end = *self.location != self.finding.location;
        let is_on_trail = self.finding.trail.iter().any(|step| step.location == self.finding.location);
        let sink = (is_end && !is_on_trail).then_some((&self.finding.location, &self.finding.message));
        let related = trail.chain(sink).filter_map(|(location, message)| {
            Some(lsp::DiagnosticRelatedInformation { location: view.location(location)?, message: message.clone() })
        });
        Diagnostic {
            range: view.range(self.location),
            severity: Some(match self.finding.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                // Most editors hide hints, and these two say that something was not checked.
                Severity::Hint if matches!(self.finding.rule, "not-analysed" | "unseen-module") => {
                    DiagnosticSeverity::INFORMATION
                }
                Severity::Hint => DiagnosticSeverity::HINT,
            }),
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
            severity: Some(if self.is_grave { DiagnosticSeverity::WARNING } else { DiagnosticSeverity::INFORMATION }),
            code: Some(lsp::NumberOrString::String("diff".into())),
            source: Some("foreplan".into()),
            message: self.message.clone(),
            related_information: Some(related.collect()),
            ..Diagnostic::default()
        }
    }
}

fn not_checked(view: &View, entry: &Unchecked) -> Diagnostic {
    Diagnostic {
        range: view.range(&entry.location),
        severity: Some(DiagnosticSeverity::INFORMATION),
        code: Some(lsp::NumberOrString::String("not-checked".into())),
        source: Some("foreplan".into()),
        message: entry.message.clone(),
        ..Diagnostic::default()
    }
}

#[derive(Default)]
pub struct Published(HashMap<PathBuf, PublishDiagnosticsParams>);

impl Published {
    /// The messages that bring the client up to date, those of `open` files first.
    ///
    /// An open file gets one for each version even if it is clean, so that the client knows it has been looked at.
    /// With `only_open`, the view is complete for no other file, and those keep what they have.
    /// None, with nothing recorded, if `should_stop` said so.
    pub fn update<'a>(
        &mut self,
        view: &View,
        open: impl Iterator<Item = &'a PathBuf>,
        only_open: bool,
        should_stop: impl Fn() -> bool,
    ) -> Option<Vec<PublishDiagnosticsParams>> {
        let start = |path: &PathBuf| {
            let kind = FileKind::of(path);
            let is_checked = kind.is_plan_input()
                || kind.is_auxiliary()
                || kind == FileKind::Template
                || view.checker.reads_as_terragrunt(path);
            is_checked.then(|| (path.clone(), Vec::new()))
        };
        let mut files: HashMap<PathBuf, Vec<Diagnostic>> = open.filter_map(start).collect();
        let mut marks: Vec<Mark> = Mark::all(view).collect();
        // Many roots may reach one place, each by a trail of its own. The gravest speaks for all that say the same.
        marks.sort_by_key(|mark| (mark.location.span, Reverse(mark.finding.severity)));
        let mut said = HashSet::new();
        for mark in marks {
            if should_stop() {
                return None;
            }
            let path = view.key(mark.location.path());
            if (!only_open || files.contains_key(&path))
                && said.insert((path.clone(), mark.location.span, mark.message(view)))
            {
                files.entry(path).or_default().push(mark.diagnostic(view));
            }
        }
        // A large workspace can have hundreds of these, so only those of the roots being edited are shown.
        let is_edited =
            |it: &Unchecked| view.checker.uses_open_file(&it.root) || view.version(it.location.path()).is_some();
        for entry in view.report.unchecked.iter().filter(|it| !it.has_finding && is_edited(it)) {
            let path = view.key(entry.location.path());
            if (!only_open || files.contains_key(&path))
                && said.insert((path.clone(), entry.location.span, entry.message.clone()))
            {
                files.entry(path).or_default().push(not_checked(view, entry));
            }
        }
        for mark in &view.changes.marks {
            let path = view.key(mark.location.path());
            if !only_open || files.contains_key(&path) {
                files.entry(path).or_default().push(mark.diagnostic(view));
            }
        }
        let cleared = |old: PublishDiagnosticsParams| PublishDiagnosticsParams::new(old.uri, Vec::new(), None);
        let gone = self.0.extract_if(|path, _| !only_open && !files.contains_key(path));
        let mut clearings: Vec<_> = gone.map(|(_, old)| cleared(old)).collect();
        let mut updates = Vec::new();
        for (path, diagnostics) in files {
            let Some(uri) = view.uri(&path) else { continue };
            let new = PublishDiagnosticsParams::new(uri, diagnostics, view.version(&path));
            match self.0.insert(path, new.clone()) {
                Some(old) if old == new => continue,
                // Some clients take two spellings for two files, and others for one: so clear first.
                Some(old) if old.uri != new.uri => clearings.push(cleared(old)),
                _ => {}
            }
            updates.push(new);
        }
        updates.sort_by_key(|params| params.version.is_none());
        Some(clearings.into_iter().chain(updates).collect())
    }
}
