//! The units that a terragrunt.stack.hcl generates from templates.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_value::{ExportedFingerprints, Value, fingerprint};

use super::config::Config;
use super::inputs::handed_over;
use super::run::{Copies, Run, opaque};
use super::source;
use crate::{Location, Query, Reader, Settings, TERRAGRUNT_STACK_FILE, Table, Undetermined, Unit, slot_of};

/// A stack that names itself would have no end.
const MAX_DEPTH: usize = 8;
const MAX_BLOCKS: usize = 5_000;

pub(super) struct Stack {
    /// By the folder that each is generated in, with those of the nested stacks.
    pub members: Table<PathBuf, Member>,
    pub outline: Arc<Unit>,
}

#[derive(Clone)]
pub(super) struct Member {
    pub values: Value,
    /// Of the opaque parts of the values.
    pub fingerprints: ExportedFingerprints,
    pub copies: Copies,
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
        let copies = outer.map(|outer| outer.copies.clone()).unwrap_or_default();
        let mut run = Run::new(self.reader, self.settings, folder, &copies);
        run.values = outer.map(|outer| outer.values.clone());
        outer.inspect(|outer| run.prints.adopt(&outer.fingerprints));
        let config = Config::open(&run, &folder.join(TERRAGRUNT_STACK_FILE))?;
        let scope = config.scope();
        scope.locals();
        for block in config.own.blocks("unit").chain(config.own.blocks("stack")) {
            let header = block.location_of(block.header());
            if self.outline.sources.len() >= MAX_BLOCKS {
                self.skip(header, &format!("the stack has more than {MAX_BLOCKS} blocks. Split the stack"));
                break;
            }
            let Some(source) = block.attribute("source") else { continue };
            let (source, path) = (source::resolve(scope, source), scope.text(block, "path"));
            let template = source.folder.clone().ok();
            if template.is_none() || path.is_none() {
                let settings = ["source", "path", "values"].map(|name| scope.value(block, name));
                self.outline.undetermined.push(Undetermined {
                    subject: format!("the {} `{}`", block.kind.text, block.label(0).map_or("", |label| label.as_str())),
                    location: block.location_of(block.header()),
                    fingerprint: fingerprint(settings.map(|value| value.map(|value| run.prints.of(&value)))),
                });
            }
            self.outline.sources.push(source);
            if path.is_none() {
                self.skip(header.clone(), "its `path` cannot be determined. Write the path as a literal");
            }
            let Some((template, path)) = template.zip(path) else { continue };
            let is_beside = scope.value(block, "no_dot_terragrunt_stack").and_then(|it| it.as_bool()) == Some(true);
            let target = path_clean::clean(folder.join(if is_beside { "" } else { ".terragrunt-stack" }).join(&*path));
            let anchors = outer.iter().flat_map(|outer| outer.anchors.iter().cloned());
            let values = scope.value(block, "values").map_or(Value::object(Vec::new()), |values| {
                if values.is_null() { opaque() } else { handed_over(&run.prints, &values) }
            });
            let member = Member {
                fingerprints: run.prints.export([&values]),
                values,
                copies: copies.iter().cloned().chain([(target.clone(), template)]).collect(),
                anchors: [block.location_of(block.header())].into_iter().chain(anchors).collect(),
            };
            match block.kind.text.as_str() {
                "unit" => drop(self.members.insert(target, member)),
                _ if copies.len() < MAX_DEPTH => drop(self.stack(&target, Some(&member))),
                _ => self.skip(header, &format!("stacks are nested more than {MAX_DEPTH} deep. Flatten them")),
            }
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
}
