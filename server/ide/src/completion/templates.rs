//! Completion in a template file, from the `templatefile` calls that render it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{FileKind, Module, Source, Surroundings};
use foreplan_rules::Checker;
use foreplan_syntax::{Access, Expr, ExprKind, Name, TemplatePart, TokenKind, Word, parse_expression};
use foreplan_value::Value;

use super::members::{SAMPLE, elements, follow};
use super::references::named;
use super::{Completion, CompletionKind as Kind, Completions, Rank};
use crate::Document;
use crate::cursor;
use crate::typing::Typing;

/// Each module that may render the template must be planned, so only the nearest ones are tried.
const MAX_PLANS: usize = 4;

/// An open template file.
pub struct Template<'a> {
    /// Its module is the one that renders the template, if any does.
    document: Document<'a>,
    passed: Passed,
}

/// What the calls pass to a template.
#[derive(Default)]
struct Passed {
    /// The second argument of each call.
    values: Vec<Value>,
    /// The keys that are written in those arguments. They are known even if a value cannot be evaluated.
    keys: Vec<Name>,
}

/// A call of `templatefile`, with its two arguments.
struct RenderingCall<'m> {
    source: &'m Arc<Source>,
    around: Surroundings<'m>,
    path: &'m Expr,
    variables: &'m Expr,
}

impl<'a> Template<'a> {
    /// Opens a template. None if the file name is not that of a template.
    pub fn new(checker: &'a Checker, folders: &'a [PathBuf], path: &Path) -> Option<Self> {
        let folder = path.parent().filter(|_| FileKind::of(path) == FileKind::Template)?;
        let source = checker.store().reader().template(path)?;
        let document = Document::of_source(checker, folders, source, checker.module(folder));
        Some(Template { document, passed: Passed::default() })
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.document.source
    }

    /// Returns the completions at an offset. None outside `${ }` and `%{ }`.
    pub fn completions(&self, offset: u32) -> Option<Completions> {
        let typing = Typing::in_template(self.source(), offset).filter(|typing| !typing.follows_value())?;
        let items = match typing.tokens.last()?.kind {
            TokenKind::OpenDirective => named(["if", "else", "endif", "for", "endfor"], Kind::Keyword),
            _ if self.source().slice(typing.word).starts_with(|first: char| first.is_ascii_digit()) => return None,
            _ => self.as_rendered().as_ref().unwrap_or(self).names(&typing),
        };
        Some(self.document.ordered(&typing, typing.word, items, true))
    }

    fn names(&self, typing: &Typing) -> Vec<Completion> {
        let mut loop_variables: Vec<(Name, Vec<Value>)> = Vec::new();
        for head in typing.loops() {
            let members = self.values_of(&head.collection, &loop_variables).iter().flat_map(elements).collect();
            loop_variables.extend(head.key_name.map(|key| (key.text, Vec::new())));
            loop_variables.push((head.value_name.text, members));
        }
        if let Some(receiver) = typing.receiver() {
            let values = parse_expression(receiver).map(|expr| self.values_of(&expr, &loop_variables));
            return self.document.attributes(values.unwrap_or_default());
        }
        let typed = self.document.attributes(self.passed.values.clone()).into_iter();
        let written = named(self.passed.keys.iter().map(Name::as_str), Kind::Variable);
        let passed = typed.chain(written).map(|item| Completion { kind: Kind::Variable, ..item });
        let bound = named(loop_variables.iter().map(|(name, _)| name.as_str()), Kind::Variable);
        let bound = bound.into_iter().map(|item| item.ranked(Rank::First));
        bound.chain(passed).chain(self.document.functions()).collect()
    }

    /// Samples of what a reference may hold. Empty for other expressions.
    fn values_of(&self, expr: &Expr, loop_variables: &[(Name, Vec<Value>)]) -> Vec<Value> {
        let Some((root, accesses)) = cursor::named(expr) else { return Vec::new() };
        let start = match loop_variables.iter().rfind(|(name, _)| name == root) {
            Some((_, members)) => members.clone(),
            None => {
                let word = Word { text: root.clone(), span: expr.span };
                follow(self.passed.values.clone(), &[Access::Attribute(word)])
            }
        };
        follow(start, accesses)
    }

    /// The template with what is passed to it by the nearest module that renders it.
    fn as_rendered(&self) -> Option<Template<'a>> {
        let (Document { checker, folders, .. }, path) = (&self.document, &*self.source().path);
        let mut nearest: Vec<&PathBuf> = folders.iter().collect();
        nearest.sort_by_cached_key(|folder| {
            let shared = folder.iter().zip(path).take_while(|(left, right)| left == right).count();
            (std::cmp::Reverse(shared), folder.iter().count())
        });
        let modules = nearest.into_iter().map(|folder| checker.module(folder));
        modules.filter(|module| !calls_in(module, path).is_empty()).take(MAX_PLANS).find_map(|module| {
            let document = self.document.in_module(module);
            Some(Template { passed: document.passed_to_template()?, document })
        })
    }
}

impl Document<'_> {
    /// Collects what this module passes to the template. None if the module does not render it.
    fn passed_to_template(&self) -> Option<Passed> {
        let (plan, mut passed) = (self.checker.plan(&self.module.folder), None::<Passed>);
        let used = self.uses_in(&plan).into_iter().next()?;
        for call in calls_in(&self.module, &self.source.path) {
            let caller = Document::of_source(self.checker, self.folders, call.source.clone(), self.module.clone());
            for frame in caller.frames(&used, &call.around).iter().take(SAMPLE) {
                let path = caller.evaluate(&used, frame, call.path).ok();
                let path = path.as_ref().and_then(Value::as_str).map(|path| self.module.folder.join(path.as_str()));
                if path.is_none_or(|path| path_clean::clean(path) != *self.source.path) {
                    continue;
                }
                let passed = passed.get_or_insert_default();
                passed.values.extend(caller.evaluate(&used, frame, call.variables));
                if let ExprKind::Object(items) = &call.variables.kind {
                    passed.keys.extend(items.iter().filter_map(|item| item.key.as_str().cloned()));
                }
            }
        }
        passed
    }
}

/// The calls of a module that may render a template, judging by the literal text at the end of their paths.
fn calls_in<'m>(module: &'m Module, template: &Path) -> Vec<RenderingCall<'m>> {
    let name = template.file_name().unwrap_or_default().to_string_lossy();
    let mut calls = Vec::new();
    for source in module.sources.iter().filter(|source| source.text.contains("templatefile")) {
        Surroundings::walk(&source.tree.body, &mut |expr, around| {
            if let ExprKind::Call(call) = &expr.kind
                && let ("templatefile", [path, variables]) = (call.function_name(), &*call.arguments)
                && literal_end(path).rsplit('/').next().is_some_and(|end| name.ends_with(end))
            {
                calls.push(RenderingCall { source, around: around.clone(), path, variables });
            }
        });
    }
    calls
}

fn literal_end(path: &Expr) -> &str {
    match &path.kind {
        ExprKind::String(text) => text,
        ExprKind::Template(parts) if let Some(TemplatePart::Text(text)) = parts.last() => text,
        _ => "",
    }
}
