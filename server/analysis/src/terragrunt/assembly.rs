//! Puts a unit together as Terragrunt does: the source, the files beside the unit over it, and the generated ones on top.

use std::path::Path;
use std::sync::Arc;

use foreplan_syntax::Span;

use super::config::Config;
use super::generate::{self, Generated};
use super::inputs::Inputs;
use super::run::{Copies, Run, opaque};
use super::stack::Member;
use super::{UNIT_FILE, arguments, functions, outputs, source};
use crate::root::{is_automatic, variable_files_in};
use crate::{FileKind, Location, Module, Reader, Settings, Source, Table, Unit, UnitInput, reads_tofu};

pub(super) fn unit(reader: &Reader, folder: &Path, member: Option<&Member>, settings: &Settings, depth: usize) -> Unit {
    let no_copies = Copies::new();
    let mut run = Run::new(reader, settings, folder, member.map_or(&no_copies, |member| &member.copies));
    run.depth = depth;
    run.values = member
        .map(|member| member.values.clone())
        .or_else(|| functions::literals_in(&run.open(&folder.join("terragrunt.values.hcl"))?));
    run.files
        .get_mut()
        .extend(member.iter().flat_map(|it| &it.anchors).map(|it| (it.path().into(), it.source.clone())));
    let mut unit = Unit { folder: folder.into(), ..Unit::default() };
    if let Some(config) = Config::open(&run, &folder.join(UNIT_FILE)) {
        describe(&config, &mut unit);
        unit.values = config.values.take();
    }
    unit.anchors.extend(member.iter().flat_map(|member| member.anchors.iter().cloned()));
    Unit {
        files: run.files.take().into_values().collect(),
        failures: run.take_failures(),
        is_whole: !run.lacks_parts.get(),
        ..unit
    }
}

fn describe(config: &Config, unit: &mut Unit) {
    let run = config.run;
    config.merged().for_each(|scope| _ = scope.locals());
    let Inputs { named, others } = Inputs::of(config);
    (unit.inputs, unit.other_inputs) = (named, others);
    for (scope, block) in config.blocks("dependency") {
        unit.dependencies
            .extend(block.label(0).and_then(|it| Some((it.clone(), outputs::folder_of_dependency(scope, it)?))));
    }
    let parents = config.includes().iter().filter(|file| file.source.path.ends_with(UNIT_FILE));
    unit.borrows_from.extend(parents.filter_map(|file| file.source.path.parent()).map(Path::to_owned));

    let written = config.blocks("terraform").find_map(|(scope, block)| Some((scope, block.attribute("source")?)));
    let named =
        written.filter(|(scope, it)| !scope.attribute(*it).is_null()).map(|(scope, it)| source::resolve(scope, it));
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
    arguments::add_variables(config, folder.as_deref().unwrap_or(beside), unit);

    let mut generated = generate::files(config);
    let hooks = arguments::writing_hooks(config);
    unit.has_hooks = !hooks.is_empty();
    let anything = |location: &Location| UnitInput {
        value: opaque(),
        key: location.clone(),
        expression: location.clone(),
        site: foreplan_value::Site { file: location.source.id, node: Default::default() },
    };
    if let Some(hook) = hooks.iter().find(|hook| hook.text().contains("tfvars")) {
        unit.overriding_inputs = Some(anything(hook));
    }
    let is_missing_files = config.own.is_damaged()
        || config.includes().iter().any(|file| file.is_damaged())
        || config.own.blocks("include").count() > config.includes().len();
    if is_missing_files {
        unit.other_inputs = Some(anything(&start));
    }
    generated.extend(hooks.into_iter().chain(is_missing_files.then_some(start)).take(1).map(Generated::unseen));

    let mut working = WorkingFolder::default();
    folder.iter().for_each(|folder| working.copy(run, folder));
    let original: Vec<Arc<Source>> = working.configuration.values().cloned().collect();
    unit.overlay.iter().for_each(|overlay| working.copy(run, overlay));
    for file in generated {
        unit.generated.extend(file.path.clone());
        if let Some(unread) = working.generate(run, file).filter(|it| !it.tree.errors.is_empty() || it.has_gaps()) {
            unit.overriding_inputs = Some(anything(&Location { source: unread, span: Span::default() }.as_written()));
        }
    }
    working.configuration.sort_keys();
    let sources: Vec<Arc<Source>> = working.configuration.into_values().collect();
    unit.added = sources.iter().filter(|it| original.iter().all(|other| !Arc::ptr_eq(it, other))).cloned().collect();
    let copied = unit.added.iter().filter(|it| !it.is_generated()).filter_map(|it| it.path.parent());
    unit.borrows_from.extend(copied.filter(|folder| *folder != beside).map(Path::to_owned));
    unit.variable_files = working.variables;
    let has_module = !original.is_empty() || unit.added.iter().any(|it| it.path.parent() == Some(beside));
    unit.module = folder.filter(|_| has_module && !is_skipped(config)).map(|folder| match unit.added.is_empty() {
        true => run.reader.module(&folder, reads_tofu(run.settings)),
        false => Arc::new(Module::of(run.reader, &folder, sources)),
    });
}

fn is_skipped(config: &Config) -> bool {
    let is_true = |value: foreplan_value::Value| value.as_bool() == Some(true);
    let skip = config.merged().find_map(|scope| Some(scope.attribute(scope.file.attribute("skip")?)));
    let excluded = config
        .blocks("exclude")
        .next()
        .filter(|(_, block)| block.attribute("actions").is_some_and(|actions| actions.expr().text().contains("\"all")));
    skip.into_iter().chain(excluded.and_then(|(scope, block)| scope.value(block, "if"))).any(is_true)
}

/// The files that the engine loads, by name.
#[derive(Default)]
struct WorkingFolder {
    configuration: Table<String, Arc<Source>>,
    variables: Table<String, Arc<Source>>,
}

impl WorkingFolder {
    fn copy(&mut self, run: &Run, folder: &Path) {
        let module = run.reader.module(folder, reads_tofu(run.settings));
        let name = |source: &Source| source.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.configuration.extend(module.sources.iter().map(|source| (name(source), source.clone())));
        self.variables.extend(variable_files_in(run.reader, folder));
    }

    /// Gives the file back if it holds variables.
    fn generate(&mut self, run: &Run, file: Generated) -> Option<Arc<Source>> {
        let name = match &file.path {
            Some(path) if path.iter().count() == 1 => path.to_string_lossy().into_owned(),
            Some(_) => return None,
            None => format!("generated-{}.tf", self.configuration.len()),
        };
        let files = match FileKind::of(Path::new(&name))? {
            FileKind::Configuration => &mut self.configuration,
            FileKind::Variables if is_automatic(&name) => &mut self.variables,
            FileKind::Variables => return None,
        };
        if file.keeps_existing && files.contains_key(&name) {
            return None;
        }
        let source = file.into_source(run, &name);
        files.insert(name.clone(), source.clone());
        is_automatic(&name).then_some(source)
    }
}
