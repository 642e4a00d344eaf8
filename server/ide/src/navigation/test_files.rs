//! Finds the names in a test file that refer to the modules that it runs.

use std::sync::Arc;

use foreplan_analysis::Module;
use foreplan_analysis::ObjectName;
use foreplan_analysis::Surroundings;
use foreplan_syntax::{Access, Block, Expr, ExprKind, Word};

use super::occurrences::{OccurrenceCollector, name_location};
use super::{EntityName, Role};
use crate::cursor::{name_in, named, split};

/// Each `run` block, with its module if that is available.
type Runs<'a> = [(&'a Block, Option<Arc<Module>>)];

impl OccurrenceCollector<'_> {
    pub fn test_file(&mut self) {
        let source = self.source;
        let body = &source.tree.body;
        let runs: Vec<_> = body
            .blocks_of("run")
            .map(|run| (run, crate::test_files::module_run_by(self.document, self.module, run)))
            .collect();
        // Anything outside a `run` block applies to every module that the file runs.
        let own = runs.is_empty().then(|| self.document.checker.module(&self.module.folder));
        let mut all: Vec<Arc<Module>> = runs.iter().filter_map(|(_, module)| module.clone()).chain(own).collect();
        all.sort_by(|left, right| left.folder.cmp(&right.folder));
        all.dedup_by(|left, right| left.folder == right.folder);
        let modules_of = |top: &Block| match runs.iter().find(|(run, _)| std::ptr::eq(*run, top)) {
            Some((_, module)) => module.as_slice(),
            None => &all,
        };
        runs.iter().filter_map(|(run, _)| run.labels.first()).for_each(|name| self.run(name, name, Role::Declaration));
        for block in &body.blocks {
            modules_of(block).iter().for_each(|module| self.assignments(module, block));
        }
        Surroundings::walk(body, &mut |expr, around| {
            let Some(top) = around.blocks.first() else { return };
            // The variables of a run are made from those of the file.
            let reads_file = around.blocks.get(1).is_some_and(|it| it.kind.text == "variables");
            let modules = if reads_file { &all } else { modules_of(top) };
            modules.iter().for_each(|module| _ = self.in_test(module, expr, around));
            self.output_of_run(&runs, expr);
        });
    }

    fn assignments(&mut self, module: &Module, block: &Block) {
        let names: Vec<&Word> = match block.kind.text.as_str() {
            "variable" => block.labels.iter().collect(),
            "variables" => block.body.attributes.iter().map(|attribute| &attribute.name).collect(),
            "run" => return block.body.blocks.iter().for_each(|inner| self.assignments(module, inner)),
            "override_module" => return self.overridden_outputs(module, block).unwrap_or_default(),
            _ => return,
        };
        for name in names.into_iter().filter(|name| module.variables.contains_key(&name.text)) {
            self.add(
                module,
                EntityName::Object(ObjectName::Variable(name.text.clone())),
                name,
                name.span,
                Role::Assignment,
            );
        }
    }

    fn overridden_outputs(&mut self, module: &Module, block: &Block) -> Option<()> {
        let (_, accesses) = named(&block.body.attribute("target")?.value)?;
        let calls = accesses.iter().filter(|access| matches!(access, Access::Attribute(_))).filter_map(name_in);
        let mut callee = self.document.checker.module(&module.folder);
        for call in calls.step_by(2) {
            callee = self.document.callee(&callee, &call.text)?;
        }
        let ExprKind::Object(outputs) = &block.body.attribute("outputs")?.value.kind else { return None };
        for key in outputs.iter().map(|output| &output.key) {
            let name = Word { text: key.as_str()?.clone(), span: key.span };
            self.add(
                &callee,
                EntityName::Object(ObjectName::Output(name.text.clone())),
                &name,
                name.span,
                Role::Assignment,
            );
        }
        Some(())
    }

    fn in_test(&mut self, module: &Module, expr: &Expr, around: &Surroundings) -> Option<()> {
        let is_address = around.blocks.last()?.kind.text != "variables"
            && matches!(around.attribute?.name.text.as_str(), "target" | "replace");
        let unbound = named(expr).filter(|(root, _)| around.binding(root).is_none());
        match unbound.and_then(|(root, accesses)| Some((root, name_in(accesses.first()?)?, accesses))) {
            Some((root, name, _)) if root == "output" => self.add(
                module,
                EntityName::Object(ObjectName::Output(name.text.clone())),
                &name,
                expr.span,
                Role::Read,
            ),
            Some((root, name, _)) if root == "var" && !module.variables.contains_key(&name.text) => {}
            Some((root, ..)) if root == "run" => {}
            Some((root, _, accesses)) if is_address => {
                let root = Word { text: root.clone(), span: split(expr).0.span };
                self.reference(module, &root, accesses, Role::Read, true);
            }
            _ => {
                let mut inner = OccurrenceCollector { module, found: Vec::new(), ..*self };
                inner.expression(expr, around);
                self.found.extend(inner.found);
            }
        }
        Some(())
    }

    fn run(&mut self, label: &Word, word: &Word, role: Role) {
        self.add(self.module, EntityName::Bound(name_location(self.source, label)), word, word.span, role);
    }

    /// `run.name.output`.
    fn output_of_run(&mut self, runs: &Runs, expr: &Expr) -> Option<()> {
        let (_, [run, rest @ ..]) = named(expr).filter(|(root, _)| *root == "run")? else { return None };
        let run = name_in(run)?;
        let (block, module) = runs.iter().find(|(block, _)| block.label(0) == Some(&run.text))?;
        self.run(block.labels.first()?, &run, Role::Read);
        let output = name_in(rest.first()?)?;
        self.add(
            module.as_ref()?,
            EntityName::Object(ObjectName::Output(output.text.clone())),
            &output,
            output.span,
            Role::Read,
        );
        Some(())
    }
}
