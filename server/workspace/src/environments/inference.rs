//! Infers the environments of a root from its variable files, its use of the workspace, and its variables.

use std::cell::LazyCell;
use std::path::Path;

use foreplan_analysis::{
    Assignment, Evidence, Reader, Root, Selector, SelectorValue, Settings, UNIT_FILES, Unit, outline_of_root,
    outline_of_unit, reads_tofu, repository_of, selector_values, variable_files_in,
};
use foreplan_syntax::{ExprKind, Name};

use super::{Environment, Origin, file_groups, file_search, words};
use crate::Project;
use crate::purpose::lacks_inputs;

/// The result is never empty.
pub(super) fn environments(reader: &Reader, folder: &Path, project: &Project, settings: &Settings) -> Vec<Environment> {
    if let Some(unit) = outline_of_unit(reader, folder, settings) {
        return vec![of_unit(reader, &unit).unwrap_or_default()];
    }
    let mut all = from_files(reader, folder, project, settings);
    all.retain(|environment| environment.origin == Origin::VariableFile);
    let module = reader.module(folder, reads_tofu(settings));
    let load = |environment: Option<&Environment>| {
        outline_of_root(reader, folder, &environment.map_or_else(|| settings.clone(), |it| it.apply_to(settings)))
    };
    if module.reads_workspace() {
        let workspaces = selector_values(reader, &load(all.first()), &Selector::Workspace);
        let is_environment = |name: &str| words::is_environment(name) || workspaces.iter().any(|it| it.value == name);
        // A file such as `dns.tfvars` says less about the environments than the workspaces do.
        match all.is_empty()
            || !workspaces.is_empty() && !all.iter().filter_map(|it| it.name.as_deref()).any(is_environment)
        {
            true => all = from_values(workspaces, |it, value| it.workspace = Some(value.into())),
            false => add_workspaces(&mut all, &workspaces),
        }
    }
    let indexes = module.sources.iter().flat_map(|source| source.text.split("[var.").skip(1));
    let keys = LazyCell::new(|| indexes.filter_map(|rest| Some(rest.split_once(']')?.0)).collect::<Vec<&str>>());
    let may_select = |name: &Name| words::is_selector(name) || keys.contains(&name.as_str());
    let selectors = module.variable_blocks().filter(|(name, it)| it.is_required() && may_select(name));
    let mut selectors: Vec<&Name> = selectors.map(|(name, _)| name).collect();
    if all.is_empty() && !selectors.is_empty() {
        let root = load(None);
        selectors.sort_by_key(|name| !words::is_selector(name));
        all = selectors.into_iter().find_map(|name| from_variable(reader, &root, name)).unwrap_or_default();
    }
    // A lone file that the root does not need overrides the defaults, which are then an environment too.
    let is_overlay = matches!(&all[..], [only] if only.origin == Origin::VariableFile) && !lacks_inputs(&load(None));
    if all.is_empty() || is_overlay {
        all.push(Environment::default());
    }
    all
}

/// The environments of the variable files that fit a root, including those that are only possible.
pub(crate) fn from_files(reader: &Reader, folder: &Path, project: &Project, settings: &Settings) -> Vec<Environment> {
    let mut found = file_search::around(reader, folder, settings);
    for below in found.iter_mut().filter(|below| below.files.iter().any(|file| project.excludes(file))) {
        below.files = below.files.iter().filter(|file| !project.excludes(file)).cloned().collect();
    }
    // Most roots have no variable file to match, and need not be parsed.
    if found.is_empty() || UNIT_FILES.iter().any(|name| reader.has(folder, name)) {
        return Vec::new();
    }
    let (module, automatic) = (reader.module(folder, reads_tofu(settings)), variable_files_in(reader, folder));
    let is_required = |name: &Name| {
        module.variable_blocks().any(|(own, variable)| own == name && variable.is_required())
            && automatic.values().all(|file| file.tree.body.attribute(name).is_none())
    };
    if module.variables.is_empty() {
        Vec::new()
    } else {
        file_groups::environments(reader, &module, &found, is_required)
    }
}

/// Gives the environments of variable files the workspaces that they are named after.
fn add_workspaces(all: &mut [Environment], workspaces: &[SelectorValue]) {
    let workspace_of = |environment: &Environment| {
        let name = environment.name.as_deref()?;
        workspaces.iter().find(|it| it.value == name || it.short_name == name).map(|it| it.value.to_string())
    };
    // If some are named after workspaces, the others probably are too, unless a table rules that out.
    let are_named_so = all.iter().any(|it| workspace_of(it).is_some()) || workspaces.is_empty() && all.len() > 1;
    let has_other_names = workspaces.iter().any(|it| it.evidence == Evidence::Table || it.short_name != it.value);
    for environment in all {
        let own_name = environment.name.clone().filter(|name| are_named_so && !has_other_names && !name.contains('/'));
        environment.workspace = workspace_of(environment).or(own_name);
    }
}

/// None unless the configuration says which values a variable without a value can have.
fn from_variable(reader: &Reader, root: &Root, name: &Name) -> Option<Vec<Environment>> {
    let values = (!root.is_given(name)).then(|| selector_values(reader, root, &Selector::Variable(name.clone())))?;
    let is_enough = match values.first()?.evidence {
        Evidence::Validation => true,
        Evidence::Table => words::is_selector(name),
        Evidence::Comparison => false,
    };
    let assign = |environment: &mut Environment, value: &str| {
        environment.assignments.push(Assignment::Variable { name: name.to_string(), text: value.into() });
    };
    is_enough.then(|| from_values(values, assign))
}

fn from_values(values: Vec<SelectorValue>, assign: impl Fn(&mut Environment, &str)) -> Vec<Environment> {
    // Comparisons name only some of the values.
    let others = values.first().filter(|it| it.evidence == Evidence::Comparison).map(|_| Environment::default());
    let is_ambiguous = |name: &Name| values.iter().filter(|it| it.short_name == *name).count() > 1;
    let environment = |it: &SelectorValue| {
        let mut environment = Environment {
            name: Some(if is_ambiguous(&it.short_name) { &it.value } else { &it.short_name }.to_string()),
            origin: Origin::Configuration(it.evidence, it.file.to_path_buf()),
            looks_unfinished: it.looks_unfinished,
            ..Environment::default()
        };
        assign(&mut environment, &it.value);
        environment
    };
    let mut all: Vec<Environment> = values.iter().map(environment).chain(others).collect();
    all.sort_by_key(|environment| environment.looks_unfinished);
    all
}

/// A unit under `live/staging` that requires the environment variable `ENVIRONMENT` is run with `staging`.
fn of_unit(reader: &Reader, unit: &Unit) -> Option<Environment> {
    let mut variables: Vec<&Name> = Vec::new();
    for file in unit.files.iter().filter(|file| file.text.contains("get_env")) {
        file.tree.body.walk_expressions(&mut |expr| {
            let ExprKind::Call(call) = &expr.kind else { return };
            if let ("get_env", [name]) = (call.function_name(), &*call.arguments) {
                variables.extend(name.as_str().filter(|name| words::is_selector(name)));
            }
        });
    }
    let top =
        repository_of(reader, &unit.folder).or_else(|| unit.files.iter().filter_map(|it| it.path.parent()).min())?;
    let folders = unit.folder.strip_prefix(top).ok()?.iter().filter_map(|name| name.to_str());
    let mut names: Vec<&str> = folders.filter(|name| words::is_environment(name) && *name != "live").collect();
    names.truncate(1);
    let name = names.pop().filter(|_| !variables.is_empty())?;
    Some(Environment {
        name: Some(name.into()),
        origin: Origin::UnitFolder,
        process_variables: variables.into_iter().map(|variable| (variable.to_string(), name.to_owned())).collect(),
        ..Environment::default()
    })
}
