//! Test files and their mocks: which module they are about, and their mistakes.

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{FileKind, Module, ObjectName, Referent, Surroundings};
use foreplan_syntax::{Block, Expr, Name, Span};

use crate::Document;
use crate::cursor::{name_in, named};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mistake {
    pub rule: &'static str,
    pub span: Span,
    pub message: String,
}

pub fn is_test_file(path: &Path) -> bool {
    FileKind::of(path).is_test_or_mock()
}

impl Document<'_> {
    /// None unless this is a test file.
    pub fn mistakes_in_test(&self) -> Option<Vec<Mistake>> {
        let tree = self.is_test().then_some(&self.source.tree)?;
        let errors = tree.errors.iter().filter(|error| !error.is_past_limit && !self.source.is_json());
        let mut mistakes: Vec<Mistake> =
            errors.map(|it| Mistake { rule: "syntax-error", span: it.span, message: it.message.clone() }).collect();
        // Elsewhere only the command line tells which module is tested.
        let own = self.source.path.parent()?;
        let is_plain = *own == *self.module.folder
            || *own == self.module.folder.join("tests") && self.checker.module(own).sources.is_empty();
        if !tree.errors.is_empty() || !is_plain || self.source.is_json() {
            return Some(mistakes);
        }
        Surroundings::walk(&tree.body, &mut |expr, around| {
            let [run, assert] = around.blocks[..] else { return };
            let is_read = run.kind.text == "run" && assert.kind.text == "assert";
            let message = is_read.then(|| self.undeclared(run, expr, around)).flatten();
            mistakes.extend(message.map(|message| Mistake { rule: "undeclared-reference", span: expr.span, message }));
        });
        Some(mistakes)
    }

    fn undeclared(&self, run: &Block, expr: &Expr, around: &Surroundings) -> Option<String> {
        let (root, accesses) = named(expr).filter(|(root, _)| around.binding(root).is_none())?;
        let names: Vec<Name> = accesses.iter().take(2).map_while(name_in).map(|word| word.text).collect();
        let object = match (root.as_str(), names.first()?) {
            // The file and the command line may set any variable.
            ("var", _) => return None,
            ("run", name) => return self.run_named(name).is_none().then(|| format!("This file has no run `{name}`.")),
            ("output", name) => ObjectName::Output(name.clone()),
            _ => match Referent::of(root, &names.iter().collect::<Vec<_>>()).0 {
                Referent::Object(object) => object,
                _ => return None,
            },
        };
        let module = self.module_run_by(run).filter(|it| !it.sources.is_empty() && !it.is_damaged())?;
        module.declared(&object).is_none().then(|| format!("The module under test does not declare `{object}`."))
    }

    pub(crate) fn run_named(&self, name: &str) -> Option<&Block> {
        self.source.tree.body.blocks_of("run").find(|run| run.label(0).is_some_and(|label| label == name))
    }

    /// For any other top-level block it is the module under test.
    pub(crate) fn module_run_by(&self, top: &Block) -> Option<Arc<Module>> {
        module_run_by(self, &self.module, top)
    }
}

/// None if its source is not local.
pub fn module_run_by(document: &Document, tested: &Module, run: &Block) -> Option<Arc<Module>> {
    let source = match run.body.blocks_of("module").next() {
        Some(block) => block.body.attribute("source")?.value.as_str().filter(|it| it.starts_with('.'))?.as_str(),
        None => ".",
    };
    Some(document.checker.module(&path_clean::clean(tested.folder.join(source))))
}
