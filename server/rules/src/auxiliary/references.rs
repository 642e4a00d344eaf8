//! The names that a test file refers to: in assertions, in `variables`, and in `expect_failures`.

use foreplan_analysis::{Module, ObjectName, Referent, Surroundings};
use foreplan_syntax::{Access, Block, Expr, ExprKind, Name, Span, Word};

use super::test_file::{FolderMatch, TestFile, TestRun};
use crate::finding::{Message, Severity};
use crate::rules::language::undeclared_reference::RULE;
use crate::wording::{closest, did_you_mean, is_misspelling};

/// A name and the attributes that follow it, such as `run.setup.id`.
pub(super) struct TestReference<'a> {
    pub root: &'a Name,
    pub names: Vec<&'a Word>,
    start: Span,
}

impl<'a> TestReference<'a> {
    /// None for other expressions, and for the variables of a `for`.
    pub fn of(expr: &'a Expr, around: &Surroundings) -> Option<Self> {
        let (start, accesses) = match &expr.kind {
            ExprKind::Traversal(traversal) => (&traversal.source, &*traversal.accesses),
            _ => (expr, &[][..]),
        };
        let ExprKind::Variable(root) = &start.kind else { return None };
        let names = accesses.iter().map_while(|it| if let Access::Attribute(word) = it { Some(word) } else { None });
        around.binding(root).is_none().then(|| TestReference { root, names: names.collect(), start: start.span })
    }

    /// The span from the start of the reference to the end of its first `names` attributes.
    fn span(&self, names: usize) -> Span {
        Span { start: self.start.start, end: self.names[..names].last().map_or(self.start.end, |word| word.span.end) }
    }

    /// The object of a module that it names, and the span of that name. Only tests can name outputs and checks.
    fn object(&self) -> Option<(ObjectName, Span)> {
        let names: Vec<&Name> = self.names.iter().map(|word| &word.text).collect();
        let (referent, used) = match (self.root.as_str(), names.first()) {
            ("output", Some(&name)) => (Referent::Object(ObjectName::Output(name.clone())), 1),
            ("check", Some(&name)) => (Referent::Object(ObjectName::Check(name.clone())), 1),
            _ => Referent::of(self.root, &names),
        };
        let Referent::Object(object) = referent else { return None };
        Some((object, self.span(used)))
    }
}

/// A reference that is not declared.
struct UndeclaredName {
    severity: Severity,
    span: Span,
    message: Message,
}

/// `Ok(true)` if the name was found in a module, and `Ok(false)` if no module was needed or available.
type Lookup = Result<bool, UndeclaredName>;

impl TestFile<'_> {
    pub(super) fn check_references(&self, fit: &mut FolderMatch) {
        let mut attempts: Vec<Span> = Vec::new();
        Surroundings::walk(&self.source.tree.body, &mut |expr, around| {
            if matches!(&expr.kind, ExprKind::Call(call) if matches!(call.function_name(), "try" | "can")) {
                attempts.push(expr.span);
            }
            let Some(reference) = TestReference::of(expr, around) else { return };
            let is_attempt = || attempts.iter().rev().any(|attempt| attempt.contains(expr.span));
            let run = around.blocks.first().and_then(|top| self.runs.iter().find(|run| run.block.id == top.id));
            let module = run.and_then(|run| run.module.as_deref());
            let kinds: Vec<&str> = around.blocks.iter().map(|block| block.kind.text.as_str()).collect();
            let attribute = around.attribute.map_or("", |attribute| &attribute.name.text);
            let lookup = match (&kinds[..], reference.root.as_str()) {
                (["variables"] | ["run", "variables" | "assert"], "run") => self.in_runs(&reference, run, is_attempt),
                (["variables"] | ["run", "variables" | "assert"], "var") => self.in_variables(&reference, run),
                (["variables"] | ["run", "variables"], _) => Err(not_in_variables(&reference)),
                (["run", "assert"], _) => in_module(&reference, module),
                (["run"], _) if attribute == "expect_failures" => in_module(&reference, module),
                _ => return,
            };
            match lookup {
                Ok(is_match) => fit.matches += usize::from(is_match),
                Err(it) => fit.findings.push(self.finding(&RULE, it.severity, it.span, it.message)),
            }
        });
    }

    /// `run.name.output`. `try` and `can` hide a missing output, but not a missing run.
    fn in_runs(&self, reference: &TestReference, reader: Option<&TestRun>, is_attempt: impl Fn() -> bool) -> Lookup {
        let Some(name) = reference.names.first().map(|word| &word.text) else { return Ok(false) };
        let error =
            |names, message| Err(UndeclaredName { severity: Severity::Error, span: reference.span(names), message });
        let named: Vec<&TestRun> = self.runs.iter().filter(|run| run.block.label(0) == Some(name)).collect();
        let run = match named[..] {
            [] => {
                let near = closest(name, self.runs.iter().filter_map(|run| Some(run.block.label(0)?.as_str())));
                return error(
                    1,
                    Message::new(format!("This file has no run named `{name}`.")).with_help(did_you_mean(near)),
                );
            }
            [run] => run,
            _ => return Ok(false),
        };
        if reader.is_some_and(|reader| reader.block.span.start < run.block.span.start) && !self.has_parallel_runs() {
            return error(1, format!("The run `{name}` comes later in this file, so it has no outputs yet.").into());
        }
        let Some((module, output)) = run.module.as_ref().zip(reference.names.get(1)) else { return Ok(false) };
        if module.outputs.contains_key(&output.text) || is_attempt() {
            return Ok(module.outputs.contains_key(&output.text));
        }
        let near = closest(&output.text, module.outputs.keys().map(Name::as_str));
        let message = Message::new(format!("The module of the run `{name}` has no output `{}`.", output.text));
        error(2, message.with_help(did_you_mean(near)))
    }

    /// Whether any run sets `parallel`, in which case the order of the blocks is not the order of execution.
    fn has_parallel_runs(&self) -> bool {
        self.source.tree.body.blocks.iter().any(|block: &Block| block.body.attribute("parallel").is_some())
    }

    /// A run can read any variable that has a value, also one that the module does not declare.
    fn in_variables(&self, reference: &TestReference, run: Option<&TestRun>) -> Lookup {
        let (Some(run), Some(word)) = (run, reference.names.first()) else { return Ok(false) };
        let (Some(module), name) = (&run.module, &word.text) else { return Ok(false) };
        if module.variables.contains_key(name) || self.value_in(run, name).is_some() || self.is_supplied(name) {
            return Ok(module.variables.contains_key(name));
        }
        let near = closest(name, module.variables.keys().map(Name::as_str));
        let is_mistake = is_misspelling(name, near) && !self.may_get_other_inputs();
        Err(UndeclaredName {
            severity: if is_mistake { Severity::Warning } else { Severity::Hint },
            span: reference.span(1),
            message: Message::new(format!(
                "`var.{name}` is not declared in the module under test, and this file does not set it."
            ))
            .explained(format!("The test fails unless `-var`, `-var-file` or `TF_VAR_{name}` sets it."))
            .with_help(did_you_mean(near)),
        })
    }
}

/// Terraform looks for the name before it evaluates anything, so `try` and `can` do not hide a missing one.
fn in_module(reference: &TestReference, module: Option<&Module>) -> Lookup {
    let Some(((object, span), module)) = reference.object().zip(module) else { return Ok(false) };
    let mut checks = module.sources.iter().flat_map(|source| source.tree.body.blocks_of("check"));
    let is_in_check = |check: &Block| check.body.blocks.iter().any(|it| ObjectName::of(it).as_ref() == Some(&object));
    if module.declared(&object).is_some() || checks.any(is_in_check) {
        return Ok(true);
    }
    let near = closest(object.name(), module.names_like(&object).into_iter());
    let message =
        Message::new(format!("The module under test does not declare `{object}`.")).with_help(did_you_mean(near));
    Err(UndeclaredName { severity: Severity::Error, span, message })
}

/// The message does not quote the name, since it may be a secret that lacks its quotes.
fn not_in_variables(reference: &TestReference) -> UndeclaredName {
    let help = if reference.names.is_empty() { "If you meant a string, put it in double quotes." } else { "" };
    UndeclaredName {
        severity: Severity::Error,
        span: reference.span(reference.names.len().min(1)),
        message: Message::new("A value in `variables` can refer only to `var` and `run`.").with_help(help),
    }
}
