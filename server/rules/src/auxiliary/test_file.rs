//! Checks a test file against the modules that it runs.
//!
//! Those depend on the folder that `terraform test` is run in, which only the command line says. Each folder above the
//! file is tried, and the one that fits the file best is used, so that a test that passes somewhere gets no finding.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{
    Location, Module, Reader, RunTarget, Settings, Source, default_working_folders, reads_tofu, relative_path,
    repository_of,
};
use foreplan_syntax::{Attribute, Block, Span};

use super::only_syntax;
use super::variables::values_in;
use crate::finding::{Finding, Message, Note, Severity};
use crate::rules::Rule;
use crate::rules::language::missing_module_source;
use crate::unchecked::{Unchecked, UncheckedReason};

/// A test file as it would run in one working folder.
pub(super) struct TestFile<'a> {
    pub reader: &'a Reader<'a>,
    pub settings: &'a Settings,
    pub source: &'a Arc<Source>,
    pub working_folder: &'a Path,
    /// The values that the file sets for all runs.
    pub values: Vec<&'a Attribute>,
    pub runs: Vec<TestRun<'a>>,
}

pub(super) struct TestRun<'a> {
    pub block: &'a Block,
    /// None if it is not available, or if a syntax error may hide some of its declarations.
    pub module: Option<Arc<Module>>,
}

/// How well a test file fits the modules that it would run.
#[derive(Default)]
pub(super) struct FolderMatch {
    pub findings: Vec<Finding>,
    /// How many of its names and local sources were found.
    pub matches: usize,
    missing_sources: usize,
    unchecked: Vec<Unchecked>,
}

pub(super) fn check(reader: &Reader, settings: &Settings, source: &Arc<Source>) -> (Vec<Finding>, Vec<Unchecked>) {
    let mut best: Option<(&Path, FolderMatch)> = None;
    for folder in working_folders(reader, settings, &source.path) {
        let Some(fit) = fit_in(reader, settings, source, folder) else { continue };
        let is_exact = fit.mismatches() == 0;
        let cost = |fit: &FolderMatch| (fit.missing_sources, fit.mismatches());
        if best.as_ref().is_none_or(|(_, known)| cost(&fit) < cost(known)) {
            best = Some((folder, fit));
        }
        if is_exact {
            break;
        }
    }
    match best {
        Some((folder, fit)) if is_default(source, folder) => (fit.findings, fit.unchecked),
        Some((folder, fit)) if fit.matches > fit.mismatches() || fit.mismatches() == 0 => {
            let way = relative_path(folder, source.path.parent().unwrap_or(folder));
            let assuming = |finding: Finding| Finding {
                severity: finding.severity.min(Severity::Warning),
                message: finding
                    .message
                    .explained(format!("The finding assumes that the test is run with `-test-directory={way}`.")),
                ..finding
            };
            (fit.findings.into_iter().map(assuming).collect(), fit.unchecked)
        }
        _ => {
            let help = "Move the file into the `tests` folder of the module that it tests.";
            (Vec::new(), vec![only_syntax(source, "the module under test cannot be determined", help)])
        }
    }
}

fn is_default(source: &Source, folder: &Path) -> bool {
    default_working_folders(&source.path).any(|default| default == folder)
}

/// The possible working folders, the most likely first. `-test-directory` must be below the working folder.
fn working_folders<'a>(reader: &Reader, settings: &Settings, file: &'a Path) -> Vec<&'a Path> {
    let repository = file.parent().and_then(|folder| repository_of(reader, folder));
    let is_inside = |folder: &&Path| match repository {
        Some(top) => folder.starts_with(top),
        None => settings.workspace.iter().chain(&settings.working_folders).any(|top| folder.starts_with(top)),
    };
    let mut folders: Vec<&Path> = default_working_folders(file).collect();
    folders.extend(file.ancestors().skip(1 + folders.len()).take_while(is_inside));
    folders
}

/// None if the file needs a module in that folder, and there is none.
fn fit_in(reader: &Reader, settings: &Settings, source: &Arc<Source>, working_folder: &Path) -> Option<FolderMatch> {
    let values = values_in(&source.tree.body).collect();
    let mut test = TestFile { reader, settings, source, working_folder, values, runs: Vec::new() };
    let mut fit = FolderMatch::default();
    for block in source.tree.body.blocks_of("run") {
        let module = match RunTarget::of(block, working_folder) {
            RunTarget::WorkingFolder => Some(test.module_in(working_folder)?),
            RunTarget::Local { folder, source } if reader.resolve(&folder).is_none() => {
                let message = "The module folder of this run does not exist.".into();
                fit.findings.push(test.finding(&missing_module_source::RULE, Severity::Error, source.span, message));
                fit.missing_sources += 1;
                None
            }
            RunTarget::Local { folder, .. } => {
                let module = test.module_in(&folder);
                match module {
                    Some(_) => fit.matches += 1,
                    None => {
                        fit.missing_sources += 1;
                        fit.unchecked.push(test.unchecked_run(block, "its `source` has no configuration files"));
                    }
                }
                module
            }
            RunTarget::Other => {
                fit.unchecked.push(test.unchecked_run(block, "its module is not in a local folder"));
                None
            }
        };
        test.runs.push(TestRun { block, module: module.filter(|module| !module.may_declare_more()) });
    }
    test.check_references(&mut fit);
    test.check_variables(&mut fit);
    // Code outside the runs is checked once for each run, so its findings repeat.
    let mut seen = BTreeSet::new();
    fit.findings.retain(|finding| seen.insert((finding.location.span, finding.rule)));
    Some(fit)
}

impl FolderMatch {
    fn mismatches(&self) -> usize {
        self.findings.len() + self.missing_sources
    }
}

impl TestFile<'_> {
    fn module_in(&self, folder: &Path) -> Option<Arc<Module>> {
        Some(self.reader.module(folder, reads_tofu(self.settings))).filter(|module| !module.sources.is_empty())
    }

    /// The modules of all runs. None unless each is available.
    pub fn all_modules(&self) -> Option<Vec<&Module>> {
        let modules: Option<Vec<&Module>> = self.runs.iter().map(|run| run.module.as_deref()).collect();
        modules.filter(|modules| !modules.is_empty())
    }

    pub fn finding(&self, rule: &Rule, severity: Severity, span: Span, message: Message) -> Finding {
        let location = Location { source: self.source.clone(), span };
        Finding::plain(rule.id, severity, self.working_folder.into(), location, message)
    }

    fn unchecked_run(&self, run: &Block, cause: &str) -> Unchecked {
        Unchecked {
            location: Location { source: self.source.clone(), span: run.header() },
            root: self.working_folder.into(),
            reason: UncheckedReason::ModuleSource,
            message: Message::new(format!("This run was not checked, because {cause}."))
                .with_help("Use a local module to have its variables and assertions checked.")
                .to_string(),
            has_finding: false,
            provider_to_add: None,
        }
    }
}

/// A step that shows where a module declares a variable.
pub(super) fn declaration_of(module: &Module, variable: &str) -> Option<Note> {
    let block = module.variables.get(variable)?.block();
    Some(Note { message: format!("`{variable}` is declared here"), location: block.location_of(block.header()) })
}
