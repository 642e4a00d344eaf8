//! The functions that Terragrunt adds to the engine's.

use std::path::Path;

use foreplan_value::{Error, Site, Type, Value};

use super::config::Config;
use super::inputs::Inputs;
use super::mistakes;
use super::run::{VALUES_FILE, opaque};
use super::scope::{FileScope, assuming};
use crate::root::repository_of;
use crate::{At, Constants, FileKind, FilePattern, UNIT_FILE, relative_path};

/// A function that is not modelled here has an opaque result.
pub(super) fn call(scope: FileScope, name: &str, arguments: &[Value], site: Site) -> Result<Value, Error> {
    let run = scope.config.run;
    match name {
        "read_terragrunt_config" if let Some(path) = arguments.first() => scope.names_file(path, None, site),
        "run_cmd" => names_program_files(scope, arguments, site),
        _ => {}
    }
    let first = match arguments.first().map(Value::as_str) {
        // Whichever folder has the file, the path still ends with its name.
        Some(None) if name == "find_in_parent_folders" => {
            return Ok(run.prints.with_any_folder(opaque(), &arguments[0]));
        }
        Some(None) => return Ok(opaque()),
        first => first.flatten().map(|text| text.as_str()),
    };
    let not_there = || {
        arguments.get(1).cloned().ok_or_else(|| {
            run.excused.borrow_mut().insert(site);
            Error::new("there is no such file")
        })
    };
    let absolute = |path: &Path| Value::string(crate::source::with_slashes(path));
    let relative = |from: &Path, to: &Path| Value::string(relative_path(from, to));
    let (folder, repository) = (scope.folder(), || repository_of(run.reader, scope.folder()));
    let result = match (name, first) {
        ("get_terragrunt_dir", _) => Some(absolute(folder)),
        ("get_original_terragrunt_dir", _) if scope.file.stack_names.is_some() => Some(absolute(folder)),
        ("get_original_terragrunt_dir", _) => Some(absolute(run.folder)),
        ("get_parent_terragrunt_dir", _) => parent(scope, first).map(absolute),
        ("path_relative_to_include", _) => parent(scope, first).map(|parent| relative(parent, folder)),
        ("path_relative_from_include", _) => parent(scope, first).map(|parent| relative(folder, parent)),
        ("get_repo_root", _) => repository().map(absolute),
        ("get_path_from_repo_root", _) => repository().map(|top| relative(top, folder)),
        ("get_path_to_repo_root", _) => repository().map(|top| relative(folder, top)),
        ("find_in_parent_folders", _) => {
            let mut paths = folder.ancestors().skip(1).map(|it| path_clean::clean(it.join(first.unwrap_or(UNIT_FILE))));
            return paths.find(|path| run.will_exist(path)).map_or_else(not_there, |path| Ok(absolute(&path)));
        }
        ("read_terragrunt_config", Some(path)) => return read_config(scope, path).map_or_else(not_there, Ok),
        ("read_tfvars_file", Some(path)) => read_variables(scope, path),
        ("mark_as_read", Some(_)) => arguments.first().cloned(),
        ("get_env", Some(variable)) if let Some(text) = run.settings.process_variables.get(variable) => {
            Some(Value::string(text.as_str()))
        }
        ("get_env", Some(variable)) => {
            let is_set = run.settings.environment_names.binary_search_by(|it| it.as_str().cmp(variable)).is_ok();
            // An empty default mostly stands for a value that every run is given.
            let default = arguments.get(1).filter(|it| !is_set && it.as_str().is_none_or(|text| !text.is_empty()));
            let text = default
                .and_then(|it| foreplan_value::convert(it, &Type::String, foreplan_value::Scope::dialect(&scope)).ok());
            text.map(|text| assuming(text, site, format!("the environment variable `{variable}` is not set")))
        }
        ("get_terraform_commands_that_need_vars", _) => {
            let commands = ["apply", "console", "destroy", "import", "plan", "push", "refresh"];
            Some(Value::list(Type::String, commands.map(Value::string).into()))
        }
        _ => None,
    };
    Ok(result.unwrap_or_else(opaque))
}

/// Records the files and folders that some strings name, for a program or a module that may read them.
pub(super) fn names_program_files(scope: FileScope, words: &[Value], site: Site) {
    let run = scope.config.run;
    let words = words.iter().filter_map(Value::as_str).flat_map(|word| word.split([' ', '=', '"', '\'']));
    let paths = words
        .filter(|word| word.contains(['.', '/']) && word.contains(char::is_alphanumeric))
        .map(|word| scope.path_to(word));
    for path in paths.filter_map(|path| run.find(&path)).filter(|path| run.may_read(path)) {
        let is_folder = !run.reader.listing(&path).is_empty();
        let pattern = if is_folder { FilePattern::under(&path) } else { FilePattern::Exact(path) };
        run.named_files.borrow_mut().push((pattern, site));
    }
}

/// The folder of the include that a call stands in, or names.
fn parent<'a>(scope: FileScope<'a>, name: Option<&str>) -> Option<&'a Path> {
    let file = match (scope.config.includes(), name) {
        _ if scope.file.stack_names.is_some() || scope.file.blocks("include").next().is_none() => scope.file,
        ([only], _) => only,
        (all, name) => all.iter().find(|file| Some(file.name.as_str()) == name)?,
    };
    Some(&file.folder)
}

fn read_config(reading: FileScope, written: &str) -> Option<Value> {
    let (run, mut path) = (reading.config.run, reading.path_to(written));
    if let Some(values) = run.generated_values(&path) {
        return Some(values.clone());
    }
    path = run.unit_file(&path).unwrap_or(path);
    if let Some(known) = run.configs.borrow().get(&path) {
        return Some(known.clone());
    }
    if run.find(&path).is_none() {
        run.note_read(&path);
        return None;
    }
    run.configs.borrow_mut().insert(path.clone(), opaque());
    // These have other shapes than a unit's configuration.
    let has_unit_shape = matches!(FileKind::of(&path), FileKind::TerragruntUnit | FileKind::TerragruntInclude);
    let is_other = !has_unit_shape || path.ends_with(VALUES_FILE);
    let read = || {
        let config = Config::open(run, &path)?;
        mistakes::record(&config);
        Some(config.scope().exposed(Inputs::of(&config).into_value(&run.prints)))
    };
    let value = if is_other { opaque() } else { run.nested(|| read().unwrap_or_else(opaque)) };
    run.configs.borrow_mut().insert(path, value.clone());
    Some(value)
}

/// As the text of a JSON object.
fn read_variables(scope: FileScope, written: &str) -> Option<Value> {
    let (run, path) = (scope.config.run, scope.path_to(written));
    let object = match run.generated_values(&path) {
        Some(values) if values.holds_opaque() => return Some(run.opaque_from(run.prints.of(values))),
        Some(values) => values.clone(),
        None => {
            let path = run.find(&path).filter(|path| run.may_read(path))?;
            let object = literals_in(&run.reader.source(&path))?;
            run.note_read(&path);
            object
        }
    };
    Some(Value::string(object.to_plan_json().after.to_string()).with(&object.deep_trail()))
}

/// The attributes of a file that holds nothing but values.
pub(super) fn literals_in(source: &std::sync::Arc<crate::Source>) -> Option<Value> {
    let entry = |attribute: &foreplan_syntax::Attribute| {
        (attribute.name.text.clone(), Constants::default().value_of(At { source, node: &attribute.value }))
    };
    let object = Value::object(source.tree.body.attributes.iter().map(entry).collect());
    (source.tree.errors.is_empty() && !object.holds_opaque() && !object.holds_unknown()).then_some(object)
}
