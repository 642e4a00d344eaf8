//! What the `terraform` block adds to a run besides its source: `extra_arguments` and hooks.

use std::path::Path;

use foreplan_syntax::{Block, Name};
use foreplan_value::Value;

use super::config::Config;
use super::functions::names_program_files;
use super::inputs::{handed_over, input_at};
use super::scope::FileScope;
use crate::{Assignment, At, FileKind, Location, Table, Unit, UnitInput};

/// The blocks of one kind in all `terraform` blocks. One replaces another of its name.
fn blocks<'a>(config: &'a Config, kind: &str) -> Vec<(FileScope<'a>, At<'a, Block>)> {
    let mut by_label = Table::default();
    for scope in config.merged().rev() {
        let inner = scope.file.blocks("terraform").flat_map(At::blocks).filter(|block| block.kind.text == kind);
        by_label.extend(inner.map(|block| (block.label(0).cloned(), (scope, block))));
    }
    by_label.into_values().collect()
}

/// None for an element that cannot be determined, or for the whole list.
fn words(list: &Value) -> Vec<Option<Name>> {
    list.items().map_or(vec![None], |items| items.iter().map(|item| item.as_str().cloned()).collect())
}

/// `working` is the folder that relative paths start from, besides the unit's own.
pub(super) fn add_variables(config: &Config, working: &Path, unit: &mut Unit) {
    for (scope, block) in blocks(config, "extra_arguments") {
        let commands =
            scope.value(block, "commands").and_then(|list| words(&list).into_iter().collect::<Option<Vec<_>>>());
        if commands.is_some_and(|commands| !commands.iter().any(|it| it == "plan" || it == "apply")) {
            continue;
        }
        let is_generated = |written: &str| {
            unit.generated.contains(&path_clean::clean(written))
                || config.run.generated_values(&config.path_to(written)).is_some()
        };
        let file = |written: &str| {
            let paths = [config.path_to(written), path_clean::clean(working.join(written))];
            let found = paths.iter().find_map(|path| config.run.find(path));
            found.filter(|it| !is_generated(written) && config.run.may_read(it)).map(Assignment::File)
        };
        for name in ["arguments", "required_var_files", "optional_var_files"] {
            let Some(attribute) = block.attribute(name) else { continue };
            let mut words = words(&scope.attribute(attribute));
            if name == "optional_var_files" {
                // Terragrunt looks for these from the folder of the unit, so it does not find a file of the module.
                words.retain(|word| word.as_ref().is_none_or(|word| config.run.will_exist(&config.path_to(word))));
            }
            let assignments: Option<Vec<Assignment>> = match name {
                "arguments"
                    if !attribute.expr().text().contains("-var") && words.contains(&None) && words.len() > 1 =>
                {
                    Some(Vec::new())
                }
                "arguments" => words.iter().cloned().collect::<Option<Vec<_>>>().and_then(|words| flags(&words, file)),
                _ => words.iter().map(|word| file(word.as_ref()?)).collect(),
            };
            match assignments {
                Some(assignments) => unit.arguments.extend(assignments),
                None => {
                    let value = also_from(config, &unit.overriding_inputs, &scope.attribute(attribute));
                    unit.overriding_inputs = Some(input_at(attribute, value));
                    // The files that can be found still count, beneath those that cannot.
                    let named = words.iter().flatten().map(|word| word.trim_start_matches("-var-file="));
                    let is_variables =
                        |word: &&str| FileKind::of(Path::new(word)).is_plan_input() || word.ends_with(".json");
                    unit.arguments.extend(named.filter(is_variables).filter_map(file));
                }
            }
        }
        if let Some(attribute) = block.attribute("env_vars") {
            let Some(variables) = scope.attribute(attribute).entries() else {
                let value = also_from(config, &unit.other_inputs, &scope.attribute(attribute));
                unit.other_inputs = Some(input_at(attribute, value));
                continue;
            };
            for (name, value) in variables {
                let input = |name: &str| (name.into(), input_at(attribute, handed_over(&config.run.prints, &value)));
                unit.inputs.extend(name.strip_prefix("TF_VAR_").map(input));
            }
        }
    }
}

/// An opaque value that differs between two versions of a unit if an earlier input or a further source does.
pub(super) fn also_from(config: &Config, earlier: &Option<UnitInput>, source: &Value) -> Value {
    let prints = &config.run.prints;
    config.run.opaque_from((earlier.as_ref().map(|input| prints.of(&input.value)), prints.of(source)))
}

/// None if a file is not there.
fn flags(words: &[Name], file: impl Fn(&str) -> Option<Assignment>) -> Option<Vec<Assignment>> {
    let (mut assignments, mut words) = (Vec::new(), words.iter().map(Name::as_str));
    while let Some(word) = words.next() {
        let (flag, attached) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
        match flag.trim_start_matches('-') {
            "var-file" => assignments.push(file(attached.or_else(|| words.next())?)?),
            "var" => {
                let (name, text) = attached.or_else(|| words.next())?.split_once('=')?;
                assignments.push(Assignment::Variable { name: name.into(), text: text.into() });
            }
            _ => {}
        }
    }
    Some(assignments)
}

/// The command of each hook that may put files into the working folder before the plan.
pub(super) fn writing_hooks(config: &Config) -> Vec<(Location, Value)> {
    let is_early = |(_, block): &(FileScope, At<Block>)| {
        block.attribute("commands").is_some_and(|commands| commands.expr().text().contains("init"))
    };
    let hooks =
        blocks(config, "before_hook").into_iter().chain(blocks(config, "after_hook").into_iter().filter(is_early));
    let writes = |(scope, block): (FileScope, At<Block>)| {
        let command = block.attribute("execute")?;
        let value = scope.attribute(command);
        let program = words(&value).into_iter().next().flatten();
        let only_reads = ["echo", "true", "tflint", "tfsec", "trivy", "checkov", "terraform", "tofu", "foreplan"];
        program.is_none_or(|it| !only_reads.contains(&it.as_str())).then(|| {
            names_program_files(scope, &value.items().unwrap_or_default(), command.site());
            (command.location_of(command.value.span), value)
        })
    };
    hooks.filter_map(writes).collect()
}
