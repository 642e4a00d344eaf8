//! The units that a terragrunt.stack.hcl generates from templates.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::{Block, Name};
use foreplan_value::{ExportedFingerprints, Value, fingerprint};

use super::config::{Config, File};
use super::inputs::handed_over;
use super::run::{Run, VALUES_FILE, opaque};
use super::scope::{FileScope, object_with};
use super::source;
use crate::{
    At, FileKind, Location, Query, Reader, Settings, TERRAGRUNT_STACK_FILE, Table, Undetermined, Unit, is_tool_folder,
    slot_of,
};

/// A stack that names itself would have no end.
const MAX_DEPTH: usize = 8;
const MAX_BLOCKS: usize = 5_000;
const AUTOINCLUDE_FILE: &str = "terragrunt.autoinclude.stack.hcl";

pub(super) struct Stack {
    /// By the folder that each is generated in, with those of the nested stacks.
    pub members: Table<PathBuf, Member>,
    pub outline: Arc<Unit>,
}

/// How a stack generates the folder of a unit or of a nested stack.
#[derive(Clone, Default)]
pub(super) struct Member {
    /// The `values` that are written for it and for the stacks around it, by the path of their file.
    pub values_files: Table<PathBuf, Value>,
    pub autoinclude: Option<File>,
    /// Of the opaque parts of the values, and of what the `autoinclude` block can refer to.
    pub fingerprints: ExportedFingerprints,
    /// The folders that are copied, each after the folder that it is copied to. The innermost is the last.
    pub copies: Vec<(PathBuf, PathBuf)>,
    /// The `unit` block, and the `stack` blocks that lead to it.
    pub anchors: Vec<Location>,
}

pub(super) fn at(reader: &Reader, folder: &Path, settings: &Settings) -> Arc<Stack> {
    reader.query(ExpandStack(super::UnitKey::new(folder, settings, 0)))
}

#[derive(Clone, PartialEq)]
struct ExpandStack(super::UnitKey);

impl Query for ExpandStack {
    type Value = Arc<Stack>;

    fn slot(&self) -> u64 {
        slot_of(&self.0)
    }

    fn compute(&self, reader: &Reader, _: Option<&Arc<Stack>>) -> Arc<Stack> {
        let (folder, settings) = (self.0.folder.as_path(), &self.0.settings);
        let outline = Unit { folder: folder.into(), is_whole: true, is_stack: true, ..Unit::default() };
        let mut walk = StackExpansion { reader, settings, members: Table::default(), outline };
        walk.stack(folder, None);
        let StackExpansion { mut members, outline, .. } = walk;
        members.retain(|member, _| member.starts_with(folder) && member != folder);
        let outline = Arc::new(Unit { members: members.keys().cloned().collect(), ..outline });
        Arc::new(Stack { members, outline })
    }
}

struct StackExpansion<'a> {
    reader: &'a Reader<'a>,
    settings: &'a Settings,
    members: Table<PathBuf, Member>,
    outline: Unit,
}

impl StackExpansion<'_> {
    /// `advice` gives the reason, and then what to do.
    fn skip(&mut self, block: Location, advice: &str) {
        self.outline
            .unchecked
            .push((block, format!("This block was not checked, because {advice} to have it checked.")));
    }

    /// `outer` describes how a nested stack is generated.
    fn stack(&mut self, folder: &Path, outer: Option<&Member>) -> Option<()> {
        let run = Run::new(self.reader, self.settings, folder, outer);
        let config = Config::open(&run, &folder.join(TERRAGRUNT_STACK_FILE))?;
        let mut files = self.files_of(&config);
        let paths = ["unit", "stack"].map(|kind| (kind, generated_paths(&config, &files, kind)));
        for file in files.iter_mut().filter(|file| !file.is_block()) {
            file.stack_names.get_or_insert_default().extend(paths.clone());
        }
        for (scope, block) in components(&config, &files, "unit").chain(components(&config, &files, "stack")) {
            if self.outline.sources.len() >= MAX_BLOCKS {
                let advice = format!("the stack has more than {MAX_BLOCKS} blocks. Split the stack");
                self.skip(block.location_of(block.header()), &advice);
                break;
            }
            self.component(scope, block);
        }
        self.outline.is_whole &= !run.lacks_parts.get();
        self.outline.named_files.extend(run.take_named_files());
        self.outline.data_files.extend(run.read_paths.take());
        self.outline.listed_folders.extend(run.listed_folders.take());
        self.outline.failures.extend(run.take_failures());
        self.outline.values.extend(config.values.take());
        self.outline.files.extend(run.files.take().into_values());
        Some(())
    }

    /// The files that hold the blocks of a stack. All but its `autoinclude` are evaluated like the stack file itself.
    fn files_of(&mut self, config: &Config) -> Vec<File> {
        let run = config.run;
        for block in config.own.blocks("include") {
            if config.includes().iter().all(|file| block.label(0) != Some(&file.name)) {
                let advice = "the included file was not found. Use a path that exists in the repository";
                self.skip(block.location_of(block.header()), advice);
            }
        }
        let stacks = config.includes().iter().filter(|it| FileKind::of(&it.source.path) == FileKind::TerragruntStack);
        self.outline.borrows_from.extend(stacks.filter_map(|file| file.source.path.parent()).map(Path::to_owned));

        let locals = config.scope().locals();
        let others = config.includes().iter().cloned().chain(File::autoinclude(run, AUTOINCLUDE_FILE));
        let mut files: Vec<File> = [config.own.clone()].into_iter().chain(others).collect();
        for file in files.iter_mut().skip(1).filter(|file| !file.is_block()) {
            file.folder = config.folder().to_owned();
            file.stack_names = Some(Table::from_iter([("local", locals.clone())]));
        }
        files
    }

    /// Adds a `unit` or a `stack` block.
    fn component(&mut self, scope: FileScope, block: At<Block>) -> Option<()> {
        let (run, header) = (scope.config.run, block.location_of(block.header()));
        let source = source::resolve(scope, block, block.attribute("source")?);
        let (template, target) = (source.folder.clone().ok(), generated_folder(scope, block));
        let autoinclude = autoinclude_of(scope, block);
        let names = || autoinclude.iter().flat_map(|file| &file.stack_names).flat_map(|names| names.values());
        if template.is_none() || target.is_none() {
            let settings = ["source", "path", "values"].map(|it| scope.value(block, it).map(|it| run.prints.of(&it)));
            let added: Vec<&str> = block.node.body.blocks.iter().map(|it| block.source.slice(it.span)).collect();
            self.outline.undetermined.push(Undetermined {
                subject: format!("the {} `{}`", block.kind.text, block.label(0).map_or("", |label| label.as_str())),
                location: header.clone(),
                fingerprint: fingerprint((settings, added, names().map(|it| run.prints.of(it)).collect::<Vec<_>>())),
            });
        }
        self.outline.sources.push(source);
        if target.is_none() {
            self.skip(header.clone(), "its `path` cannot be determined. Write the path as a literal");
        }
        let (template, target) = template.zip(target)?;

        let mut member = run.member.cloned().unwrap_or_default();
        if let Some(values) = scope.value(block, "values").filter(|values| !values.is_null()) {
            member.values_files.insert(target.join(VALUES_FILE), handed_over(&run.prints, &values));
        }
        member.fingerprints = run.prints.export(member.values_files.values().chain(names()));
        member.autoinclude = autoinclude;
        member.copies.push((target.clone(), template.clone()));
        member.anchors.insert(0, header);
        if scope.value(block, "no_validation").is_some_and(|it| it.as_bool() == Some(true)) {
            self.add_subfolders(run, &template, &target, &member);
        }
        self.add(target, block.kind.text == "stack", member);
        Some(())
    }

    fn add(&mut self, folder: PathBuf, is_stack: bool, member: Member) {
        if !is_stack {
            self.members.insert(folder, member);
        } else if member.copies.len() <= MAX_DEPTH {
            self.stack(&folder, Some(&member));
        } else if let Some(block) = member.anchors.first() {
            self.skip(block.clone(), &format!("stacks are nested more than {MAX_DEPTH} deep. Flatten them"));
        }
    }

    /// With `no_validation`, a template may have its units and stacks in subfolders. Terragrunt runs their copies.
    fn add_subfolders(&mut self, run: &Run, template: &Path, target: &Path, member: &Member) {
        let may_enter = |folder: &Path| run.may_read(folder) && !run.folder.starts_with(folder);
        for file in run.reader.files_under(template.to_owned(), MAX_DEPTH, may_enter).unwrap_or_default() {
            let (kind, inside) = (FileKind::of(Path::new(&file)), file.rsplit_once('/').map(|(inside, _)| inside));
            let Some(inside) = inside.filter(|it| kind.marks_unit() && !it.split('/').any(is_tool_folder)) else {
                continue;
            };
            self.outline.borrows_from.push(template.join(inside));
            let member = Member { autoinclude: None, ..member.clone() };
            self.add(target.join(inside), kind == FileKind::TerragruntStack, member);
        }
    }
}

/// The blocks of one kind. A block in an `autoinclude` replaces the one with the same label.
fn components<'a>(
    config: &'a Config,
    files: &'a [File],
    kind: &'a str,
) -> impl Iterator<Item = (FileScope<'a>, At<'a, Block>)> {
    let mut by_label = Table::default();
    for file in files {
        by_label.extend(file.blocks(kind).map(|block| (block.node.label(0), (FileScope { config, file }, block))));
    }
    by_label.into_values()
}

fn generated_folder(scope: FileScope, block: At<Block>) -> Option<PathBuf> {
    let is_beside = scope.value(block, "no_dot_terragrunt_stack").and_then(|it| it.as_bool()) == Some(true);
    let parent = scope.config.folder().join(if is_beside { "" } else { ".terragrunt-stack" });
    Some(path_clean::clean(parent.join(&*scope.text(block, "path")?)))
}

/// The value of `unit` or `stack` in a stack file, as in `unit.vpc.path`.
fn generated_paths(config: &Config, files: &[File], kind: &str) -> Value {
    let entry = |(scope, block): (FileScope, At<Block>)| {
        let path = Value::string(crate::source::with_slashes(&generated_folder(scope, block)?));
        Some((block.label(0)?.clone(), object_with(vec![(Name::new_static("path"), path)])))
    };
    object_with(components(config, files, kind).take(MAX_BLOCKS).filter_map(entry).collect())
}

/// The `autoinclude` of a block. Terragrunt evaluates all of it in the stack, except the references to dependencies.
fn autoinclude_of(scope: FileScope, block: At<Block>) -> Option<File> {
    let mut file = scope.file.autoinclude_in(block.node)?;
    let names = file.stack_names.get_or_insert_default();
    if scope.file.is_block() {
        // Two stacks evaluate a nested `autoinclude` in turn, and these names may refer to either.
        names.extend(["local", "values", "unit", "stack"].map(|name| (name, opaque())));
    }
    names.entry("local").or_insert_with(|| scope.locals());
    names.entry("values").or_insert_with(|| scope.config.run.values.clone().unwrap_or_else(opaque));
    Some(file)
}
