//! Puts a unit together as Terragrunt does: the source, the files beside the unit over it, and the generated ones on top.

use std::path::Path;

use foreplan_value::{Engine, ErrorKind, Marks, Site, Value, fingerprint};

use super::config::{Config, File};
use super::functions::names_program_files;
use super::generate::{self, Generated};
use super::inputs::Inputs;
use super::run::{Run, VALUES_FILE};
use super::stack::Member;
use super::working_folder::{WorkingFolder, excluded_files};
use super::{ChangedOutputs, arguments, mistakes, outputs, remote_state, source};
use crate::{FileKind, Location, Omitted, Reader, Settings, Undetermined, Unit, UnitInput, reads_tofu};

pub(super) fn unit(
    reader: &Reader,
    folder: &Path,
    member: Option<&Member>,
    settings: &Settings,
    depth: usize,
    changed_outputs: &ChangedOutputs,
) -> Unit {
    let mut run = Run::new(reader, settings, folder, member);
    (run.depth, run.changed_outputs) = (depth, Some(changed_outputs));
    run.files
        .get_mut()
        .extend(member.iter().flat_map(|it| &it.anchors).map(|it| (it.path().into(), it.source.clone())));
    let mut unit = Unit { folder: folder.into(), ..Unit::default() };
    if let Some(mut config) = run.unit_file(folder).and_then(|path| Config::open(&run, &path)) {
        config.autoinclude = File::autoinclude(&run, "terragrunt.autoinclude.hcl");
        describe(&config, &mut unit);
        if config.autoinclude.is_some() {
            excuse_missing_attributes(&config);
        }
        unit.values = config.values.take();
    }
    unit.anchors.extend(member.iter().flat_map(|member| member.anchors.iter().cloned()));
    let inputs = unit.inputs.values().chain(&unit.other_inputs).chain(&unit.overriding_inputs);
    let mut reads_outputs_of = run.dependencies.take();
    reads_outputs_of.sort();
    reads_outputs_of.dedup();
    Unit {
        fingerprints: run.prints.export(inputs.map(|input| &input.value)),
        named_files: run.take_named_files(),
        reads_outputs_of,
        listed_folders: run.listed_folders.take(),
        data_files: run.read_paths.take(),
        files: run.files.take().into_values().collect(),
        failures: run.take_failures(),
        mistakes: run.mistakes.take(),
        is_whole: !run.lacks_parts.get(),
        ..unit
    }
}

/// Terragrunt ignores these failures in a unit with an `autoinclude`, which may override the input that fails.
fn excuse_missing_attributes(config: &Config) {
    config.run.failures.borrow_mut().retain(|error| {
        let is_own = error.site().is_some_and(|site| site.file == config.own.source.id);
        !(is_own && matches!(error.kind(), ErrorKind::Attribute { .. }))
    });
}

fn describe(config: &Config, unit: &mut Unit) {
    let run = config.run;
    mistakes::record(config);
    config.merged().for_each(|scope| _ = scope.locals());
    let Inputs { named, others } = Inputs::of(config);
    (unit.inputs, unit.other_inputs) = (named, others);
    for (scope, block) in config.blocks("dependency") {
        unit.dependencies
            .extend(block.label(0).and_then(|it| Some((it.clone(), outputs::folder_of_dependency(scope, it)?))));
    }
    let parents = config.includes().iter().filter(|file| FileKind::of(&file.source.path) == FileKind::TerragruntUnit);
    unit.borrows_from.extend(parents.filter_map(|file| file.source.path.parent()).map(Path::to_owned));

    let written = config.blocks("terraform").find_map(|(scope, it)| Some((scope, it, it.attribute("source")?)));
    let named = written.filter(|(scope, _, attribute)| !scope.attribute(*attribute).is_null());
    let named = named.map(|(scope, block, attribute)| source::resolve(scope, block, attribute));
    if let Some((scope, _, attribute)) = written {
        let value = scope.attribute(attribute);
        let is_assumed = value.trail.has(Marks::ASSUMED).then(|| attribute.expr().text());
        unit.undetermined.extend((value.is_opaque() || is_assumed.is_some()).then(|| Undetermined {
            subject: "`source`".into(),
            location: attribute.location_of(attribute.value.span),
            fingerprint: fingerprint((run.prints.of(&value), is_assumed)),
        }));
    }
    let own = &config.own.source;
    let first_word = own.tree.body.blocks.first().map(|block| block.header()).unwrap_or_default();
    let start = Location { source: own.clone(), span: first_word };
    unit.anchors.push(
        named.as_ref().map(|it| it.location.clone()).filter(|it| it.source.id == own.id).unwrap_or(start.clone()),
    );

    let beside = own.path.parent().unwrap_or(run.folder);
    let folder = match &named {
        Some(source) => source.folder.clone().ok(),
        // An include that cannot be read may name one.
        None if run.lacks_parts.get() && config.own.blocks("include").count() > config.includes().len() => None,
        None => Some(beside.to_owned()),
    };
    unit.sources.extend(named);
    unit.overlay = folder.as_deref().is_none_or(|folder| folder != beside).then(|| beside.to_owned());
    let mut generated = generate::files(config);
    unit.generated.extend(generated.iter().filter_map(|file| file.path.clone()));
    unit.generated.extend(run.generated_values(&run.folder.join(VALUES_FILE)).map(|_| VALUES_FILE.into()));
    arguments::add_variables(config, folder.as_deref().unwrap_or(beside), unit);

    if folder.is_none() {
        // The module may read a file whose path it is given.
        unit.inputs
            .values()
            .for_each(|it| names_program_files(config.scope(), std::slice::from_ref(&it.value), it.site));
    }
    (unit.remote_state, unit.is_skipped) = (remote_state::settings(config), is_skipped(config));
    unit.remote_state_values = remote_state::values(config);

    generated.iter().for_each(|file| note_generated(file, unit));
    generated.extend(unknown_files(config, start, unit));
    unit.may_get_other_files = generated.iter().any(|file| file.path.is_none());

    unit.engine = engine(config);
    let (overlay, copied) = (unit.overlay.clone(), unit.sources.first().map(|source| source.copied.clone()));
    let working = WorkingFolder {
        run,
        with_tofu: reads_tofu(&unit.settings(run.settings)),
        module: folder.as_deref(),
        copied: copied.as_ref().map_or(Some(beside), Option::as_deref),
        overlay: overlay.as_deref(),
        excluded: excluded_files(config),
        generated,
    };
    add_files(config, working, beside, unit);
}

/// Gives the unit its modules and its variable files.
fn add_files(config: &Config, mut working: WorkingFolder, beside: &Path, unit: &mut Unit) {
    let contents = working.contents(Path::new(""));
    for (source, undetermined) in &contents.unread_variables {
        let unread = config.run.opaque_from((&source.text, undetermined));
        let value = arguments::also_from(config, &unit.overriding_inputs, &unread);
        let start = Location { source: source.clone(), span: Default::default() };
        unit.overriding_inputs = Some(any_input(source.generating_expression().unwrap_or(&start), value));
    }
    unit.added = contents.added();
    let has_module = contents.original.as_ref().is_some_and(|original| !original.sources.is_empty())
        || unit.added.iter().any(|it| it.path.parent() == Some(beside));
    unit.module = (has_module && !unit.is_skipped).then(|| contents.module(config.run)).flatten();
    unit.variable_files = contents.variables;
    let mut added = unit.added.clone();
    for (module, files) in unit.module.as_ref().map(|root| working.changed_callees(root)).unwrap_or_default() {
        added.extend(files);
        unit.changed_callees.push(module);
    }
    let copied = added.iter().filter(|it| !it.is_generated()).filter_map(|it| it.path.parent());
    unit.borrows_from.extend(copied.filter(|folder| *folder != beside).map(Path::to_owned));
}

fn any_input(location: &Location, value: Value) -> UnitInput {
    let site = Site { file: location.source.id, node: Default::default() };
    UnitInput { value, key: location.clone(), expression: location.clone(), site, is_fallback: true }
}

/// Records what cannot be checked or compared because of a file that is not fully known.
fn note_generated(file: &Generated, unit: &mut Unit) {
    let Some(fingerprint) = file.undetermined else { return };
    let name = file.path.as_ref().map(|path| format!("the generated file `{}`", path.display()));
    let (subject, location) = (name.unwrap_or_else(|| "a generated file".into()), file.origin.expression.first_line());
    let is_configuration = file.path.as_deref().is_none_or(|path| FileKind::of(path) == FileKind::Configuration);
    let skipped = match file.origin.omitted {
        Omitted::Anything if is_configuration => Some("references to undeclared names"),
        Omitted::Providers if is_configuration => Some("references to provider aliases"),
        _ => None,
    };
    unit.unchecked.extend(skipped.map(|skipped| {
        let message = format!(
            "Part of {subject} cannot be determined, so it was not checked. Neither were {skipped}. To enable these \
             checks, write the blocks in `contents` literally, and use `${{...}}` only inside argument values."
        );
        (location.clone(), message)
    }));
    unit.undetermined.push(Undetermined { subject, location, fingerprint });
}

/// One file that stands for all that a hook may write, or that a file which cannot be read may generate.
fn unknown_files(config: &Config, start: Location, unit: &mut Unit) -> Option<Generated> {
    let hooks = arguments::writing_hooks(config);
    unit.has_hooks = !hooks.is_empty();
    for (location, command) in &hooks {
        if location.text().contains("tfvars") {
            let value = arguments::also_from(config, &unit.overriding_inputs, command);
            unit.overriding_inputs = Some(any_input(location, value));
        }
        let message = "This hook may write configuration files, so references to undeclared names were not checked. \
                       To have them checked, write those files with a `generate` block.";
        unit.unchecked.push((location.first_line(), message.into()));
        let (subject, fingerprint) = ("the result of a hook".into(), config.run.prints.of(command));
        unit.undetermined.push(Undetermined { subject, location: location.first_line(), fingerprint });
    }
    let paths = config.own.blocks("include").filter_map(|block| block.attribute("path"));
    let is_found = |path: &Value| path.as_str().is_some_and(|path| config.run.find(&config.path_to(path)).is_some());
    for (attribute, path) in paths.map(|it| (it, config.scope().attribute(it))).filter(|(_, path)| !is_found(path)) {
        let location = attribute.location_of(attribute.value.span);
        let message = "This included file was not found, so the inputs and the files that it adds were not checked. \
                       To have them checked, use a path that exists in the repository.";
        unit.unchecked.push((location.clone(), message.into()));
        let (subject, fingerprint) = ("an included file".into(), config.run.prints.of(&path));
        unit.undetermined.push(Undetermined { subject, location, fingerprint });
    }
    let is_missing_files = config.own.is_damaged()
        || config.includes().iter().any(|file| file.is_damaged())
        || config.own.blocks("include").count() > config.includes().len();
    if is_missing_files {
        let value = arguments::also_from(config, &unit.other_inputs, &Value::bool(true));
        unit.other_inputs = Some(any_input(&start, value));
    }
    let cause = hooks.into_iter().map(|(location, _)| location).chain(is_missing_files.then_some(start)).next()?;
    Some(Generated::unseen(cause, 0))
}

fn is_skipped(config: &Config) -> bool {
    let is_true = |value: Value| value.as_bool() == Some(true);
    let skip = config.merged().find_map(|scope| Some(scope.attribute(scope.file.attribute("skip")?)));
    let excluded = config
        .blocks("exclude")
        .next()
        .filter(|(_, block)| block.attribute("actions").is_some_and(|actions| actions.expr().text().contains("\"all")));
    skip.into_iter().chain(excluded.and_then(|(scope, block)| scope.value(block, "if"))).any(is_true)
}

/// The engine that `terraform_binary` or an `engine` block selects. None for a wrapper whose name does not say.
fn engine(config: &Config) -> Option<Engine> {
    let plugin = config.blocks("engine").find_map(|(scope, block)| scope.value(block, "source"));
    let binary = || config.merged().find_map(|scope| Some(scope.attribute(scope.file.attribute("terraform_binary")?)));
    let program = plugin.or_else(binary)?;
    let name = program.as_str()?.rsplit(['/', '\\']).next()?.to_ascii_lowercase();
    match name.contains("tofu") {
        true => Some(Engine::OpenTofu),
        // If the environment may select OpenTofu, the files of the module are better evidence.
        false => (name.starts_with("terraform") && !program.trail.has(Marks::ASSUMED)).then_some(Engine::Terraform),
    }
}
