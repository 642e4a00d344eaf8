//! Extracts an expression to a local, or a literal to the default of a variable.

use std::sync::Arc;

use foreplan_analysis::{At, ObjectName, Reading, Source, Surroundings, is_override, is_reserved_variable_name};
use foreplan_rules::{Edit, Refusal, free_name, start_of_leading_comments};
use foreplan_syntax::{Access, Block, Expr, ExprKind, Name, Span};

use super::guards::{cannot_fail, guard_of};
use super::{
    Refactoring, RefactoringDraft, RefactoringKind, affects_when_data_is_read, edit, enclosing, function_in, point,
    refuse,
};
use crate::Document;
use crate::cursor::is_literal;
use crate::typing::is_name_part;

impl Document<'_> {
    /// Returns the extractions for a selection that is exactly one expression.
    pub(super) fn extractions(&self, selected: Span) -> Vec<Refactoring> {
        let Some(text) = self.source.text.get(selected.range()).filter(|it| !it.is_empty()) else { return Vec::new() };
        let start = selected.start as usize + text.len() - text.trim_start().len();
        let (span, mut found) = (Span::new(start, start + text.trim().len()), None);
        Surroundings::walk(&self.source.tree.body, &mut |expr, around| {
            if expr.span == span && found.is_none() {
                found = Some((expr, around.clone()));
            }
        });
        let Some((expr, around)) = found.filter(|(expr, around)| is_value(expr, around)) else { return Vec::new() };
        let Some((top, wanted)) = around.blocks.first().zip(name_for(expr, &around)) else { return Vec::new() };

        let allowed = self.check_movable(self.at(expr), &around);
        let extraction = |reference: String, declaration: Result<Edit, Refusal>| Refactoring {
            kind: RefactoringKind::Extract,
            title: format!("Extract to `{reference}`"),
            draft: allowed
                .clone()
                .and(declaration)
                .map(|it| RefactoringDraft::Edits(vec![it, edit(&self.source, span, reference)])),
        };
        // An input that is set but not declared would become the value of a new variable of its name.
        let local = free_name(&wanted, |name| self.is_named_anywhere(ObjectName::Local(name.into())));
        let mut all = vec![extraction(format!("local.{local}"), self.local_declaration(expr, top, &local))];
        if is_literal(expr) {
            let is_taken = |name: &str| {
                is_reserved_variable_name(name) || self.is_named_anywhere(ObjectName::Variable(name.into()))
            };
            let variable = free_name(&wanted, is_taken);
            all.push(extraction(format!("var.{variable}"), self.variable_declaration(expr, top, &variable)));
        }
        all
    }

    fn check_movable(&self, expr: At<Expr>, around: &Surroundings) -> Result<(), Refusal> {
        let kinds: Vec<&str> = around.blocks.iter().map(|block| block.kind.text.as_str()).collect();
        let needs_its_text = match (&kinds[..], around.attribute.map_or("", |it| it.name.text.as_str())) {
            (["module"], "source" | "version" | "ignore_nested_deprecations") | (["provider"], "alias" | "version") => {
                true
            }
            (["import"], _) => self.root().dialect.minor < 6,
            ([.., "lifecycle"] | ["variable" | "check" | "removed", ..] | [_, "provisioner" | "connection", ..], _) => {
                true
            }
            _ => !around.is_evaluated(),
        };
        if needs_its_text {
            return refuse(
                "Terraform restricts which references can be used here, so this expression cannot be extracted.",
            );
        }
        let mut bound = None;
        expr.node.walk(&mut |inner| {
            if let ExprKind::Variable(name) = &inner.kind
                && (around.binding(name).is_some() || matches!(name.as_str(), "each" | "count" | "self"))
            {
                bound = bound.or(Some(name));
            }
        });
        if let Some(name) = bound {
            return refuse(format!("The expression uses `{name}`, which is not available outside this block or loop."));
        }
        if let Some(name) = ["local", "var"].into_iter().find(|name| around.binding(name).is_some()) {
            return refuse(format!("A loop variable named `{name}` would hide the new reference."));
        }
        self.check_pure(expr)?;
        if affects_when_data_is_read(&self.module, expr, around) {
            return refuse(
                "After this change, the data source would no longer wait for the resource that this expression reads.",
            );
        }
        let waits = around.blocks.first().is_some_and(|top| top.body.attribute("depends_on").is_some());
        if let Some(name) = function_in(expr.node, |name| waits && name.contains("file")) {
            return refuse(format!("In a local value, `{name}` would no longer wait for this block's `depends_on`."));
        }
        match guard_of(&self.module, around, expr.span).filter(|_| !cannot_fail(&self.module, expr)) {
            Some(guard) => refuse(format!(
                "{guard} may prevent this expression from failing. A local value is always evaluated, so the \
                 plan could fail."
            )),
            None => Ok(()),
        }
    }

    fn local_declaration(&self, expr: &Expr, top: &Block, name: &str) -> Result<Edit, Refusal> {
        let text = self.source.slice(expr.span);
        let stands_alone = foreplan_syntax::parse(&format!("a = {text}\n")).errors.is_empty();
        let line = if stands_alone { format!("{name} = {text}\n") } else { format!("{name} = ({text})\n") };
        let source = self.file_for_declarations()?;
        // Only a closing brace that starts its line is sure to be outside every comment and expression.
        let last_line = |locals: &Block| {
            let before = source.text.get(..locals.braces.end.checked_sub(1)? as usize)?.trim_end_matches([' ', '\t']);
            before.ends_with('\n').then_some(before.len() as u32)
        };
        Ok(match source.tree.body.blocks_of("locals").find_map(last_line) {
            Some(offset) => edit(source, point(offset), line),
            None => self.new_block(source, top, format!("locals {{\n{line}}}\n")),
        })
    }

    fn variable_declaration(&self, expr: &Expr, top: &Block, name: &str) -> Result<Edit, Refusal> {
        let ty = match &expr.kind {
            ExprKind::String(_) => "type = string\n",
            ExprKind::Number(_) => "type = number\n",
            ExprKind::Bool(_) => "type = bool\n",
            _ => "",
        };
        let block = format!("variable \"{name}\" {{\n{ty}default = {}\n}}\n", self.source.slice(expr.span));
        // A linked file would declare the variable in other modules too.
        let is_own = |source: &&Arc<Source>| source.path.ends_with("variables.tf") && !self.is_link(&source.path);
        Ok(match self.module.sources.iter().find(is_own) {
            Some(file) => at_end(file, block),
            None => self.new_block(self.file_for_declarations()?, top, block),
        })
    }

    /// This file, unless it is an override file, which can only change what another file declares.
    fn file_for_declarations(&self) -> Result<&Arc<Source>, Refusal> {
        let mut files = [&self.source].into_iter().chain(&self.module.sources);
        let file = files.find(|source| !is_override(&source.path) && !source.is_json());
        file.map_or_else(
            || {
                refuse(
                    "The new declaration cannot go in an override file or a JSON file, and this \
            module has no other file.",
                )
            },
            Ok,
        )
    }

    /// Inserts a block above the block that uses it, or at the end of another file.
    fn new_block(&self, source: &Arc<Source>, user: &Block, text: String) -> Edit {
        if source.id == self.source.id {
            edit(source, point(start_of_leading_comments(self.at(user))), text + "\n")
        } else {
            at_end(source, text)
        }
    }
}

fn at_end(source: &Arc<Source>, block: String) -> Edit {
    let gap = match &source.text {
        text if text.trim().is_empty() => "",
        text if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    edit(source, point(source.text.len() as u32), format!("{gap}{block}"))
}

/// Whether an expression is a value, and not a keyword, an address, an object key or the `0` in `.0`.
fn is_value(expr: &Expr, around: &Surroundings) -> bool {
    let is_part_of_syntax = |outer: &&Expr| match &outer.kind {
        ExprKind::Object(items) => items.iter().any(|item| item.key.span == expr.span),
        ExprKind::Traversal(_) => is_legacy_index(outer, expr.span),
        _ => false,
    };
    around.reading() == Reading::Value
        && !matches!(expr.kind, ExprKind::Variable(_) | ExprKind::Broken)
        && !enclosing(around, expr.span).last().is_some_and(is_part_of_syntax)
}

fn is_legacy_index(traversal: &Expr, key: Span) -> bool {
    fn is_among(accesses: &[Access], key: Span) -> bool {
        accesses.iter().any(|access| match access {
            Access::Index(index, whole) => index.span == key && whole.end == key.end,
            Access::Splat(each, _) => is_among(each, key),
            Access::Attribute(_) => false,
        })
    }
    is_among(crate::cursor::split(traversal).1, key)
}

/// The key of the innermost object around an expression, or else the name of its argument.
fn name_for(expr: &Expr, around: &Surroundings) -> Option<String> {
    let key = enclosing(around, expr.span).into_iter().rev().find_map(|outer| match &outer.kind {
        ExprKind::Object(items) => items.iter().find(|item| item.value.span.contains(expr.span))?.key.as_str(),
        _ => None,
    });
    let is_name = |key: &&Name| key.starts_with(char::is_alphabetic) && key.chars().all(is_name_part);
    Some(key.filter(is_name).unwrap_or(&around.attribute?.name.text).to_lowercase())
}
