//! The names that are available to an expression in a Terragrunt file.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::{Access, Attribute, Block, Expr, Name};
use foreplan_value::{
    AtPlan, Dialect, Error, FileError, FileId, Fingerprints, Opaque, Scope, Site, Trail, Type, Value, ValueAssumption,
    evaluate_past_failures, fingerprint,
};

use super::config::{Config, File};
use super::inputs::handed_over;
use super::run::opaque;
use super::{functions, outputs};
use crate::{At, FilePattern};

#[derive(Clone, Copy)]
pub(super) struct FileScope<'a> {
    pub config: &'a Config<'a>,
    pub file: &'a File,
}

/// An object that has these members, and others that are not modelled.
pub(super) fn object_with(members: Vec<(Name, Value)>) -> Value {
    Value::partly(Opaque {
        ty: Type::Dynamic,
        at_plan: AtPlan::Known,
        seen: Some(Value::object(members)),
        typical: None,
        text: None,
    })
}

pub(super) fn assuming(value: Value, site: Site, what: String) -> Value {
    value.with(&ValueAssumption::stated(site, what))
}

impl<'a> FileScope<'a> {
    /// The folder that its functions start from: that of the unit, or that of the stack which evaluates the file.
    pub fn folder(self) -> &'a Path {
        if self.file.stack_names.is_some() { &self.file.folder } else { self.config.folder() }
    }

    pub fn path_to(self, written: &str) -> PathBuf {
        path_clean::clean(self.folder().join(written))
    }

    /// For a part of an attribute, whose failures are reported when the whole is evaluated.
    pub fn part(self, expr: &Expr) -> Value {
        self.evaluate(At { source: &self.file.source, node: expr }).0
    }

    fn evaluate(self, expr: At<Expr>) -> (Value, Vec<Error>) {
        let (value, failures) = evaluate_past_failures(expr.node, expr.source.id, &self, &[]);
        // What stands in for a failure is the same while it is written the same.
        (self.config.run.prints.complete(value, fingerprint(expr.text())), failures)
    }

    pub fn attribute(self, attribute: At<Attribute>) -> Value {
        let (values, run) = (&self.config.values, self.config.run);
        if let Some(known) = values.borrow().get(&attribute.site()) {
            return known.clone();
        }
        values.borrow_mut().insert(attribute.site(), opaque());
        let value = run.nested(|| {
            let (value, failures) = self.evaluate(attribute.expr());
            run.failures.borrow_mut().extend(failures);
            value
        });
        values.borrow_mut().insert(attribute.site(), value.clone());
        value
    }

    pub fn value(self, block: At<Block>, name: &str) -> Option<Value> {
        block.attribute(name).map(|attribute| self.attribute(attribute))
    }

    pub fn text(self, block: At<Block>, name: &str) -> Option<Name> {
        self.value(block, name)?.as_str().cloned()
    }

    pub fn members(self, block: At<Block>) -> Vec<(Name, Value)> {
        block.attributes().map(|attribute| (attribute.name.text.clone(), self.attribute(attribute))).collect()
    }

    pub fn local(self, name: &str) -> Option<At<'a, Attribute>> {
        self.file.blocks("locals").find_map(|block| block.attribute(name))
    }

    pub fn locals(self) -> Value {
        let locals = self.file.blocks("locals").flat_map(|block| self.members(block)).collect();
        if self.file.is_damaged() { object_with(locals) } else { Value::object(locals) }
    }

    /// Another file gets the locals through JSON, so a set arrives as a list.
    fn exposed_locals(self) -> Value {
        handed_over(&self.config.run.prints, &self.locals())
    }

    /// The file as `read_terragrunt_config` or an exposed include gives it. `inputs` stands in for its own.
    pub fn exposed(self, inputs: Value) -> Value {
        let labelled = |kind, value: &dyn Fn(&Name, At<Block>) -> Value| {
            let entry = |block: At<Block>| block.label(0).map(|label| (label.clone(), value(label, block)));
            self.file.blocks(kind).filter_map(entry).collect::<Vec<_>>()
        };
        let generate = labelled("generate", &|_, block| Value::object(self.members(block)));
        let mut members = vec![
            ("locals".into(), self.exposed_locals()),
            ("inputs".into(), inputs),
            ("dependency".into(), object_with(labelled("dependency", &|name, _| self.dependency(name)))),
        ];
        if self.file.blocks("include").next().is_none() && self.file.attribute("generate").is_none() {
            members.push(("generate".into(), Value::object(generate)));
        }
        for kind in ["terraform", "remote_state"] {
            members.extend(self.file.blocks(kind).next().map(|block| (kind.into(), object_with(self.members(block)))));
        }
        object_with(members)
    }

    fn dependency(self, name: &str) -> Value {
        object_with(vec![("outputs".into(), outputs::of_dependency(self, name))])
    }

    fn include(self, attributes: &[&Name]) -> Result<(Value, usize), Error> {
        let blocks: Vec<At<Block>> = self.file.blocks("include").collect();
        let label = |block: At<Block>| block.label(0).cloned().unwrap_or_default();
        let (block, used) = match (&blocks[..], attributes.first()) {
            ([only], _) if label(*only).is_empty() => (Some(*only), 0),
            (all, name) => (all.iter().copied().find(|block| name == Some(&&label(*block))), 1),
        };
        if block.is_some_and(|block| self.value(block, "expose").is_none_or(|it| it.as_bool() == Some(false))) {
            return Err(Error::new("the `include` block needs `expose = true`"));
        }
        let mut files = self.config.includes().iter();
        let Some(file) = files.find(|file| block.is_some_and(|block| file.name == label(block))) else {
            return Ok((opaque(), attributes.len()));
        };
        let (scope, prints) = (FileScope { file, ..self }, &self.config.run.prints);
        // The inputs of a file may need those locals of the unit that need its own.
        Ok(match attributes.get(used..).unwrap_or_default() {
            [word, name, ..]
                if *word == "locals"
                    && let Some(local) = scope.local(name) =>
            {
                (handed_over(prints, &scope.attribute(local)), used + 2)
            }
            [word, ..] if *word == "locals" => (scope.exposed_locals(), used + 1),
            _ => {
                let inputs = file.attribute("inputs").map(|inputs| handed_over(prints, &scope.attribute(inputs)));
                (scope.exposed(inputs.unwrap_or_else(opaque)), used)
            }
        })
    }

    /// Whether a name that is not found here is sure not to be declared.
    fn sees_all(self) -> bool {
        !self.config.run.lacks_parts.get() && self.config.folder() == self.config.run.folder
    }
}

impl FileScope<'_> {
    /// Records the files that a path may name. Some functions start from the unit's folder, and some from this file's.
    pub fn names_file(self, path: &Value, glob: Option<&Value>, site: Site) {
        let run = self.config.run;
        for folder in [self.folder(), &self.file.folder] {
            let folder = run.find(folder).unwrap_or_else(|| folder.into());
            let patterns = FilePattern::of(&run.prints, path, glob, &[&folder]);
            run.named_files.borrow_mut().extend(patterns.into_iter().map(|pattern| (pattern, site)));
        }
    }

    fn referent(self, root: &Name, attributes: &[&Name], site: Site) -> Result<(Value, usize), Error> {
        let (config, run) = (self.config, self.config.run);
        let has_block = |kind, name: &Name| {
            let mut blocks = config.blocks(kind).map(|(_, block)| block).chain(self.file.blocks(kind));
            blocks.any(|block| block.label(0) == Some(name))
        };
        let undeclared = |name| Err(Error::new(format!("`{root}.{name}` is not declared")));
        match (root.as_str(), attributes) {
            (root, _) if let Some(value) = self.file.stack_names.as_ref().and_then(|names| names.get(root)) => {
                Ok((value.clone(), 0))
            }
            ("local", []) => Ok((self.locals(), 0)),
            ("local", [name, ..]) => match self.local(name) {
                Some(local) => Ok((self.attribute(local), 1)),
                None if self.file.is_damaged() => Ok((opaque(), 1)),
                None => undeclared(name),
            },
            ("dependency", [name, word, output, ..]) if *word == "outputs" && has_block("dependency", name) => {
                // Taken from an opaque object, an output would seem to change whenever another one does.
                let all = outputs::of_dependency(self, name);
                let listed = all.as_opaque().and_then(|opaque| opaque.seen.as_ref()?.get(output));
                Ok(listed.map_or((all, 2), |value| (value, 3)))
            }
            ("dependency", [name, ..]) if has_block("dependency", name) => Ok((self.dependency(name), 1)),
            ("dependency", [name, ..]) if self.sees_all() && std::ptr::eq(self.file, &config.own) => undeclared(name),
            ("feature", [name, word, ..]) if *word == "value" => {
                let default = match &config.settings("feature", name, "default")[..] {
                    [only] => only.clone(),
                    // A deep merge combines collections.
                    [first, ..] if first.as_mapping().is_none() && first.items().is_none() => first.clone(),
                    all => run.opaque_from(all.iter().map(|it| run.prints.of(it)).collect::<Vec<_>>()),
                };
                Ok((assuming(default, site, format!("the feature `{name}` has its default")), 2))
            }
            ("include", _) => self.include(attributes),
            ("values", _) if config.folder() == run.folder => {
                run.lacks_parts.update(|lacks| lacks || run.values.is_none());
                Ok((run.values.clone().unwrap_or_else(opaque), 0))
            }
            _ => Ok((opaque(), 0)),
        }
    }
}

impl Scope for FileScope<'_> {
    fn resolve(&self, root: &Name, attributes: &[&Name], _: &[Access], site: Site) -> Result<(Value, usize), Error> {
        let (value, used) = self.referent(root, attributes, site)?;
        let name = fingerprint((root, attributes.get(..used)));
        Ok((self.config.run.prints.complete(value, name), used))
    }

    fn fingerprints(&self) -> Option<&Fingerprints> {
        Some(&self.config.run.prints)
    }

    fn files_fingerprint(&self, path: &Value, glob: Option<&Value>, site: Site) -> u64 {
        // A folder that can be listed is compared by its listing.
        if glob.is_none_or(|glob| glob.is_opaque() || path.is_opaque()) {
            self.names_file(path, glob, site);
        }
        let run = self.config.run;
        let values = path.as_str().and_then(|path| run.generated_values(&self.path_to(path)));
        values.map_or(0, |values| run.prints.of(values))
    }

    fn has_functions(&self) -> bool {
        true
    }

    fn call(&self, name: &str, arguments: &[Value], site: Site) -> Result<Value, Error> {
        let trail: Trail = arguments.iter().map(|argument| &argument.trail).collect();
        functions::call(*self, name, arguments, site).map(|result| result.with(&trail))
    }

    fn dialect(&self) -> Dialect {
        Dialect::NEWEST_TERRAFORM
    }

    fn working_directory(&self) -> &Path {
        &self.file.folder
    }

    fn read_file(&self, path: &Path, _: Site) -> (Result<Arc<[u8]>, FileError>, Trail) {
        let run = self.config.run;
        if run.generated_values(&path_clean::clean(path)).is_some() {
            return (Err(FileError::Unseen), Trail::EMPTY);
        }
        let found = run.find(path).unwrap_or_else(|| path.into());
        let content = if run.may_read(&found) { run.reader.data_file(&found) } else { Err(FileError::Unseen) };
        if content != Err(FileError::Unseen) {
            run.note_read(&found);
        }
        run.data_files.borrow_mut().extend(content.clone().ok().map(|bytes| (found, bytes)));
        (content, Trail::EMPTY)
    }

    fn list_files(&self, folder: &Path, depth: usize) -> Option<Vec<String>> {
        let run = self.config.run;
        run.listed_folders.borrow_mut().push(run.find(folder).unwrap_or_else(|| folder.into()));
        run.reader.files_under(run.find(folder)?, depth, |folder| run.may_read(folder))
    }

    fn file_id(&self, path: &Path) -> FileId {
        self.config.run.reader.store.id(path)
    }

    fn now(&self) -> i64 {
        crate::plan::start_time()
    }

    fn plan_steps(&self) -> Option<&Cell<usize>> {
        Some(&self.config.run.steps)
    }
}
