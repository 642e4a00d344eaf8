//! The `variables` of a test file, compared with the variables that each run's module declares.

use std::path::Path;

use foreplan_analysis::{
    Assignment, At, InputProblem, Module, Source, Surroundings, UNIT_FILES, is_automatic, variable_files_in,
};
use foreplan_syntax::{Attribute, Body, Name};
use rustc_hash::FxHashSet;

use super::references::TestReference;
use super::test_file::{FolderMatch, TestFile, TestRun, declaration_of};
use crate::context::{has_variable_files, scripts_mention};
use crate::finding::{Finding, Message, Severity};
use crate::rules::language::{missing_module_input, unknown_module_input};
use crate::rules::values::wrong_type;
use crate::wording::{closest, did_you_mean, is_misspelling, listed};

impl<'a> TestFile<'a> {
    pub(super) fn check_variables(&self, fit: &mut FolderMatch) {
        let read = self.variables_read();
        let is_unread = |value: &&Attribute| !read.contains(&value.name.text);
        for (run, module) in self.runs.iter().filter_map(|run| Some((run, run.module.as_deref()?))) {
            let mut missing = Vec::new();
            for (name, variable) in module.variable_blocks() {
                match self.value_in(run, name) {
                    Some(value) => {
                        fit.matches += 1;
                        fit.findings.extend(self.wrong_type(module, value));
                    }
                    None if variable.is_required() && !self.is_supplied(name) => missing.push(name.as_str()),
                    None => {}
                }
            }
            fit.findings.extend(self.missing(run, module, &missing));
            let undeclared = values_in(&run.block.body).filter(|it| !module.variables.contains_key(&it.name.text));
            fit.findings.extend(undeclared.filter(is_unread).map(|value| self.ignored_in_run(run, module, value)));
        }
        let Some(modules) = self.all_modules() else { return };
        for name in self.values.iter().copied().filter(is_unread).map(|value| &value.name) {
            if !modules.iter().any(|module| module.variables.contains_key(&name.text)) {
                let near = closest(&name.text, modules.iter().flat_map(|it| it.variables.keys()).map(Name::as_str));
                let message = Message::new(format!(
                    "The value of `{}` is ignored, because no module that this file runs has that variable.",
                    name.text
                ))
                .with_help(did_you_mean(near));
                fit.findings.push(self.finding(&unknown_module_input::RULE, Severity::Hint, name.span, message));
            }
        }
    }

    /// The value that a run sets for a variable, or else the one that the file sets.
    pub(super) fn value_in(&self, run: &TestRun<'a>, name: &str) -> Option<&'a Attribute> {
        values_in(&run.block.body).chain(self.values.iter().copied()).find(|value| value.name.text == name)
    }

    /// Whether a variable has a value from the environment, a flag, a variable file or a `variable` block of the file.
    pub(super) fn is_supplied(&self, name: &str) -> bool {
        let sets = |file: &Source| file.tree.body.attribute(name).is_some() || !file.tree.errors.is_empty();
        let is_assigned = |assignment: &Assignment| match assignment {
            Assignment::Variable { name: assigned, .. } => assigned == name,
            Assignment::File(path) => sets(&self.reader.source(path)),
        };
        self.declares(name)
            || self.settings.environment.iter().any(|(variable, _)| variable == name)
            || self.settings.assignments.iter().any(is_assigned)
            || self.input_folders().any(|folder| variable_files_in(self.reader, folder).values().any(|it| sets(it)))
    }

    /// Whether the repository shows signs of passing variables on the command line or in the environment.
    pub(super) fn may_get_other_inputs(&self) -> bool {
        let is_passed_by_flag =
            |path: &Path| !path.file_name().and_then(|name| name.to_str()).is_some_and(is_automatic);
        self.input_folders().any(|folder| has_variable_files(self.reader, folder, is_passed_by_flag))
            || UNIT_FILES.iter().any(|name| self.reader.has(self.working_folder, name))
            || scripts_mention(self.reader, self.working_folder, &["TF_VAR_", "-var"])
    }

    /// The folders whose `terraform.tfvars` and `*.auto.tfvars` the test loads.
    fn input_folders(&self) -> impl Iterator<Item = &'a Path> {
        self.source.path.parent().into_iter().chain([self.working_folder])
    }

    fn declares(&self, name: &str) -> bool {
        self.source.tree.body.blocks_of("variable").any(|block| block.label(0).is_some_and(|label| label == name))
    }

    /// The variables that the test file reads. It can set one only to read it elsewhere, such as in an assertion.
    fn variables_read(&self) -> FxHashSet<&'a Name> {
        let mut read = FxHashSet::default();
        Surroundings::walk(&self.source.tree.body, &mut |expr, around| {
            let reference = TestReference::of(expr, around).filter(|reference| reference.root == "var");
            read.extend(reference.and_then(|reference| Some(&reference.names.first().copied()?.text)));
        });
        read
    }

    fn wrong_type(&self, module: &Module, value: &Attribute) -> Option<Finding> {
        let (name, expr) = (&value.name.text, At { source: self.source, node: &value.value });
        // A `variable` block of the test file converts the value to its own type first.
        let (span, message) = match module.input_problem(name, expr).filter(|_| !self.declares(name))? {
            InputProblem::Null => (expr.span, wrong_type::null_input(name)),
            InputProblem::Type(error) => (
                wrong_type::part_at_fault(expr, &error).first_line().span,
                wrong_type::conversion_message(name, &error, &self.source.path, false),
            ),
        };
        let trail = declaration_of(module, name).into_iter().collect();
        Some(Finding { trail, ..self.finding(&wrong_type::RULE, Severity::Error, span, message) })
    }

    /// The command line can supply any value, so this is never an error.
    fn missing(&self, run: &TestRun, module: &Module, names: &[&str]) -> Option<Finding> {
        let label = run.block.label(0).filter(|_| !names.is_empty())?;
        let has_values = !self.values.is_empty() || self.runs.iter().any(|run| values_in(&run.block.body).count() > 0);
        let is_forgotten =
            has_values && missing_module_input::look_forgotten(module, names) && !self.may_get_other_inputs();
        let message =
            Message::new(format!("The run `{label}` does not set {}, which its module requires.", listed(names)))
                .explained("The test fails unless `-var`, `-var-file` or a `TF_VAR_` variable supplies each value.");
        let severity = if is_forgotten { Severity::Warning } else { Severity::Hint };
        let trail = names.first().and_then(|name| declaration_of(module, name)).into_iter().collect();
        Some(Finding { trail, ..self.finding(&missing_module_input::RULE, severity, run.block.header(), message) })
    }

    /// Terraform only warns, so this is a hint unless a typo leaves a variable without the value meant for it.
    fn ignored_in_run(&self, run: &TestRun<'a>, module: &Module, value: &Attribute) -> Finding {
        let name = &value.name.text;
        let is_unset = |other: &&str| values_in(&run.block.body).all(|value| value.name.text != *other);
        let near = closest(name, module.variables.keys().map(Name::as_str).filter(is_unset));
        let severity = if is_misspelling(name, near) { Severity::Warning } else { Severity::Hint };
        let message = Message::new(format!(
            "The value of `{name}` is ignored, because the module under test has no such variable."
        ))
        .with_help(did_you_mean(near));
        self.finding(&unknown_module_input::RULE, severity, value.name.span, message)
    }
}

/// The arguments of the `variables` block of a file or a run.
pub(super) fn values_in(body: &Body) -> impl Iterator<Item = &Attribute> {
    body.blocks_of("variables").flat_map(|block| &block.body.attributes)
}
