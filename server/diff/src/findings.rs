//! The findings that an edit introduces or ends.

use std::path::PathBuf;

use foreplan_rules::{DEPRECATED, Finding, SYNTAX_ERROR, Severity, UNKNOWN_MODULE_INPUT};

use crate::{Comparison, ProviderChange, RenamedInput};

impl Comparison<'_> {
    /// The warnings and errors that the edits introduce in these roots. After an upgrade, also what is now deprecated.
    pub fn new_findings(&self, roots: &[PathBuf], is_upgrade: bool) -> Vec<Finding> {
        let mut checker = self.head.clone();
        checker.set_least_shown(Severity::Warning);
        let mut report = checker.check(roots);
        report.findings.retain(|it| it.severity >= Severity::Warning || is_upgrade && it.rule == DEPRECATED.id);
        // The comparison already names a syntax error, as the reason why it could not be made.
        report.findings.retain(|it| it.rule != SYNTAX_ERROR.id);
        if is_upgrade {
            checker.set_least_shown(Severity::Hint);
        }
        checker.remove_shared_findings(&mut report, &self.base);
        let mut unknown = report.findings.iter_mut().filter(|it| it.rule == UNKNOWN_MODULE_INPUT.id).peekable();
        let renamed = if unknown.peek().is_some() { self.renamed_inputs(roots) } else { Vec::new() };
        for finding in unknown {
            if let Some(RenamedInput { new_name, .. }) = renamed.iter().find(|it| it.location == finding.location) {
                finding.message.explanation = format!("The module now reads `{new_name}` in its place.");
                finding.message.help = "Run `foreplan diff --fix` to rename it.".into();
            }
        }
        report.findings
    }

    /// The predicted failures and replacements that no longer apply in the roots whose providers change.
    pub fn ended_faults(&self, providers: &[ProviderChange]) -> Vec<Finding> {
        let mut roots: Vec<PathBuf> = providers.iter().map(|change| change.root.clone()).collect();
        roots.sort();
        roots.dedup();
        let mut checker = self.base.clone();
        checker.set_least_shown(Severity::Warning);
        let mut report = checker.check(&roots);
        report.findings.retain(|it| it.severity >= Severity::Warning && it.outcome.is_some());
        checker.remove_shared_findings(&mut report, self.head);
        report.findings
    }
}
