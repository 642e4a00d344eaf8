//! The names that are available to an expression in a Terragrunt file.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use foreplan_syntax::{Attribute, Block, Expr, Name};
use foreplan_value::{
    AtPlan, Dialect, Error, ErrorKind, FileError, FileId, Fingerprints, Opaque, Scope, Site, Trail, Type, Value,
    ValueAssumption, evaluate_past_failures, fingerprint,
};

use super::config::{Config, File};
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
    })
}

pub(super) fn assuming(value: Value, site: Site, what: String) -> Value {
    value.with(&ValueAssumption::stated(site, what))
}

impl<'a> FileScope<'a> {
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
            // A file that is not there may be kept out of the repository.
            run.failures
                .borrow_mut()
                .extend(failures.into_iter().filter(|it| !matches!(it.kind(), ErrorKind::MissingFile(_))));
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

    /// The file as `read_terragrunt_config` or an exposed include gives it. `inputs` stands in for its own.
    pub fn exposed(self, inputs: Value) -> Value {
        let labelled = |kind, value: &dyn Fn(&Name, At<Block>) -> Value| {
            let entry = |block: At<Block>| block.label(0).map(|label| (label.clone(), value(label, block)));
            self.file.blocks(kind).filter_map(entry).collect::<Vec<_>>()
        };
        let generate = labelled("generate", &|_, block| Value::object(self.members(block)));
        let mut members = vec![
            ("locals".into(), self.locals()),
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

    fn include(self, attributes: &[&Name]) -> (Value, usize) {
        let found = match self.config.includes() {
            [only] if only.name.is_empty() => Some((only, 0)),
            all => all.iter().find(|file| attributes.first() == Some(&&file.name)).map(|file| (file, 1)),
        };
        let Some((file, used)) = found else { return (opaque(), attributes.len()) };
        let scope = FileScope { file, ..self };
        // The inputs of a file may need those locals of the unit that need its own.
        match attributes.get(used).map(|name| name.as_str()) {
            Some("locals") => (scope.locals(), used + 1),
            _ => (scope.exposed(file.attribute("inputs").map_or_else(opaque, |it| scope.attribute(it))), used),
        }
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
        for folder in [self.config.folder(), &self.file.folder] {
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
                let default = config.setting("feature", name, "default").unwrap_or_else(opaque);
                Ok((assuming(default, site, format!("the feature `{name}` has its default")), 2))
            }
            ("include", _) => Ok(self.include(attributes)),
            ("values", _) if config.folder() == run.folder => {
                run.lacks_parts.update(|lacks| lacks || run.values.is_none());
                Ok((run.values.clone().unwrap_or_else(opaque), 0))
            }
            _ => Ok((opaque(), 0)),
        }
    }
}

impl Scope for FileScope<'_> {
    fn resolve(&self, root: &Name, attributes: &[&Name], site: Site) -> Result<(Value, usize), Error> {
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
        0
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
