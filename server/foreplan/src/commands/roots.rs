//! `foreplan roots`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use foreplan_analysis::{Assignment, Evidence, outline_of_root};
use foreplan_rules::Checker;
use foreplan_workspace::{Environment, Origin, purpose, spread};
use serde::Serialize;

use crate::arguments::{ListFormat, RootsArguments};
use crate::terminal::{self, WorkingFolder, printable};

#[derive(Serialize)]
struct RootEntry {
    root: String,
    /// It has a backend, a state file or a Terragrunt unit.
    has_state: bool,
    environments: Vec<EnvironmentEntry>,
}

/// Only the names of variables are listed, because their values may be secret.
#[derive(Serialize)]
struct EnvironmentEntry {
    name: Option<String>,
    origin: &'static str,
    origin_file: Option<String>,
    workspace: Option<String>,
    var_files: Vec<String>,
    variables: Vec<String>,
    env: Vec<String>,
    /// The inputs that the root needs and the environment does not set.
    undetermined: Vec<String>,
    #[serde(skip)]
    description: Option<String>,
}

pub fn run(options: &RootsArguments) -> anyhow::Result<ExitCode> {
    let here = WorkingFolder::current()?;
    let (tops, discovered) = super::search(&options.paths)?;
    let mut checker = crate::environment::checker(super::settings(tops, &options.inputs)?);
    checker.set_folders(&Vec::from_iter(discovered.modules));
    let roots: Vec<PathBuf> = checker.graph().roots.iter().cloned().collect();
    let problems = roots.iter().map(|root| checker.settings_problems(root)).find(|all| !all.is_empty());
    super::stop_on_bad_settings(problems.iter().flatten(), &here)?;
    super::stop_on_unknown_environment(&checker, &roots)?;
    let entries = spread(&roots, |root| root_entry(&checker, root, &here));
    terminal::print(|output| match options.output_format {
        ListFormat::Json => writeln!(output, "{}", terminal::json(&serde_json::json!({ "roots": entries }))?),
        ListFormat::Text => entries.iter().try_for_each(|entry| write_text(entry, output)),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn root_entry(checker: &Checker, folder: &Path, here: &WorkingFolder) -> RootEntry {
    let (reader, base, mut has_state) = (checker.store().reader(), checker.base_settings(folder), false);
    let entry = |environment: &Environment| {
        let settings = environment.apply_to(&base);
        let root = outline_of_root(&reader, folder, &settings);
        has_state |= purpose::has_state(&reader, &root) || root.unit.as_ref().is_some_and(|unit| unit.is_whole);
        let variables = purpose::missing_inputs(&root).map(|name| format!("var.{name}"));
        let workspace = (root.tree.reads_workspace && root.workspace.is_none()).then(|| "terraform.workspace".into());
        let verb = if environment.is_inferred() { "inferred from" } else { "defined in" };
        let source = Some(environment.source(|file| here.relative(file))).filter(|source| !source.is_empty());
        let variable =
            |it: &Assignment| if let Assignment::Variable { name, .. } = it { Some(name.clone()) } else { None };
        EnvironmentEntry {
            name: environment.name.clone(),
            origin: name_of(&environment.origin),
            origin_file: environment.evidence().map(|file| here.relative(file)),
            var_files: root.variable_files.iter().map(|file| here.relative(&file.path)).collect(),
            variables: settings.assignments.iter().filter_map(variable).collect(),
            env: settings.process_variables.keys().cloned().collect(),
            undetermined: workspace.into_iter().chain(variables).collect(),
            workspace: settings.workspace_name,
            description: source.map(|source| format!("{verb} {source}")),
        }
    };
    let environments = checker.environments(folder).iter().map(entry).collect();
    RootEntry { root: here.relative(folder), has_state, environments }
}

fn name_of(origin: &Origin) -> &'static str {
    match origin {
        Origin::Given => "given",
        Origin::Settings => "settings",
        Origin::Atlantis(_) => "atlantis",
        Origin::VariableFile | Origin::PossibleVariableFile => "variable-file",
        Origin::Configuration(Evidence::Validation, _) => "validation",
        Origin::Configuration(Evidence::Table, _) => "table",
        Origin::Configuration(Evidence::Comparison, _) => "comparison",
        Origin::UnitFolder => "unit-folder",
    }
}

fn write_text(entry: &RootEntry, output: &mut dyn Write) -> io::Result<()> {
    writeln!(output, "{}", printable(&entry.root))?;
    for environment in &entry.environments {
        let heading = match (&environment.name, &environment.description) {
            (Some(name), Some(description)) => Some(format!("{name} ({description})")),
            (Some(name), None) => Some(name.clone()),
            (None, _) => (entry.environments.len() > 1).then(|| "any other environment".into()),
        };
        heading.iter().try_for_each(|heading| writeln!(output, "  {}", printable(heading)))?;
        let indent = if heading.is_some() { "    " } else { "  " };
        for (label, values) in [
            ("workspace", environment.workspace.as_slice()),
            ("variable files", &environment.var_files),
            ("variables", &environment.variables),
            ("environment variables", &environment.env),
            ("not set", &environment.undetermined),
        ] {
            if !values.is_empty() {
                writeln!(output, "{indent}{label}: {}", printable(&values.join(", ")))?;
            }
        }
    }
    Ok(())
}
