//! An expression becomes a local, or a literal the default of a variable.

use foreplan_analysis::{Reading, Surroundings};
use foreplan_rules::{Fix, free_name};
use foreplan_syntax::{Access, Block, Expr, ExprKind, Span};

use super::{edit, finish, point};
use crate::Document;
use crate::cursor::is_literal;
use crate::typing::is_name_part;

impl Document<'_> {
    /// For a selection that is one whole expression.
    pub fn extractions(&self, selected: Span) -> Vec<Fix> {
        let Some(text) = self.source.text.get(selected.range()).filter(|it| !it.is_empty() && self.can_refactor())
        else {
            return Vec::new();
        };
        let start = selected.start as usize + text.len() - text.trim_start().len();
        let span = Span::new(start, start + text.trim().len());
        let (mut fixes, mut name, mut is_held) = (Vec::new(), None, false);
        Surroundings::walk(&self.source.tree.body, &mut |expr, around| {
            if expr.span != span {
                is_held |= expr.span.contains(span) && holds_back(expr, span);
                if let ExprKind::Object(items) = &expr.kind {
                    name = items.iter().find(|it| it.value.span.contains(span)).and_then(|it| it.key.as_str()).or(name);
                }
            } else if let Some((top, attribute)) = around.blocks.first().zip(around.attribute)
                && fixes.is_empty()
                && self.may_move(expr, around)
                && !is_held
            {
                let is_name =
                    |it: &&foreplan_syntax::Name| it.starts_with(char::is_alphabetic) && it.chars().all(is_name_part);
                let name = name.filter(is_name).unwrap_or(&attribute.name.text).to_lowercase();
                fixes.extend(self.as_local(expr, top, &name).into_iter().chain(self.as_variable(expr, top, &name)));
            }
        });
        fixes
    }

    fn may_move(&self, expr: &Expr, around: &Surroundings) -> bool {
        let kinds: Vec<&str> = around.blocks.iter().map(|block| block.kind.text.as_str()).collect();
        let is_constant = match (&kinds[..], around.attribute.map_or("", |it| it.name.text.as_str())) {
            (["module"], "source" | "version") | (["provider"], "alias" | "version") => true,
            (["output"], name) => name != "value",
            ([.., "lifecycle"] | ["variable" | "check" | "removed", ..] | [_, "provisioner" | "connection", ..], _) => {
                true
            }
            _ => false,
        };
        let mut is_free = !matches!(expr.kind, ExprKind::Variable(_));
        expr.walk(&mut |inner| {
            if let ExprKind::Variable(name) = &inner.kind {
                is_free &= around.binding(name).is_none() && !matches!(name.as_str(), "each" | "count" | "self");
            }
        });
        // A local is evaluated even if the block has no instance.
        let is_repeated = |block: &&Block| {
            ["count", "for_each"]
                .iter()
                .any(|by| block.body.attribute(by).is_some_and(|it| !it.span.contains(expr.span)))
        };
        let may_fail = around.blocks.iter().any(is_repeated) && has_index(expr);
        around.reading() == Reading::Value && is_free && !is_constant && !may_fail
    }

    fn as_local(&self, expr: &Expr, top: &Block, name: &str) -> Option<Fix> {
        let name = free_name(name, |name| self.module.locals.contains_key(name));
        let text = self.source.slice(expr.span);
        let stands_alone = foreplan_syntax::parse(&format!("a = {text}\n")).errors.is_empty();
        let line = if stands_alone { format!("{name} = {text}\n") } else { format!("{name} = ({text})\n") };
        let is_open = |block: &&Block| self.source.slice(block.braces).contains('\n');
        let declaration = match self.source.tree.body.blocks_of("locals").find(is_open) {
            Some(locals) => edit(&self.source, point(self.line_start(locals.braces.end - 1)), line),
            None => edit(&self.source, point(self.above(top)), format!("locals {{\n{line}}}\n\n")),
        };
        finish(
            format!("Extract to `local.{name}`"),
            vec![declaration, edit(&self.source, expr.span, format!("local.{name}"))],
        )
    }

    fn as_variable(&self, expr: &Expr, top: &Block, name: &str) -> Option<Fix> {
        let is_taken =
            |name: &str| self.module.variables.contains_key(name) || foreplan_analysis::is_reserved_variable_name(name);
        let name = free_name(name, is_taken);
        let ty = match &expr.kind {
            ExprKind::String(_) => "type = string\n",
            ExprKind::Number(_) => "type = number\n",
            ExprKind::Bool(_) => "type = bool\n",
            _ => is_literal(expr).then_some("")?,
        };
        let block = format!("variable \"{name}\" {{\n{ty}default = {}\n}}\n", self.source.slice(expr.span));
        let declaration = match self.module.sources.iter().find(|it| it.path.ends_with("variables.tf")) {
            Some(file) => {
                let gap = if file.text.trim().is_empty() {
                    ""
                } else if file.text.ends_with('\n') {
                    "\n"
                } else {
                    "\n\n"
                };
                edit(file, point(file.text.len() as u32), format!("{gap}{block}"))
            }
            None => edit(&self.source, point(self.above(top)), block + "\n"),
        };
        finish(
            format!("Extract to `var.{name}`"),
            vec![declaration, edit(&self.source, expr.span, format!("var.{name}"))],
        )
    }

    pub(super) fn line_start(&self, offset: u32) -> u32 {
        let before = &self.source.text[..offset as usize];
        before.rfind('\n').map_or(before.len() - before.trim_start_matches('\u{feff}').len(), |at| at + 1) as u32
    }

    /// Before a block and the comments on it.
    fn above(&self, block: &Block) -> u32 {
        let start = self.line_start(block.span.start);
        let lines = self.source.text[..start as usize].split_inclusive('\n').rev();
        start
            - lines
                .take_while(|line| line.starts_with('#') || line.starts_with("//"))
                .map(|it| it.len() as u32)
                .sum::<u32>()
    }
}

/// Whether a part of `outer` means something else by itself, or has its errors passed over where it is.
fn holds_back(outer: &Expr, part: Span) -> bool {
    let mut reads = false;
    outer.walk(&mut |inner| reads |= inner.span == part && !is_literal(inner));
    match &outer.kind {
        ExprKind::Object(items) => items.iter().any(|item| item.key.span == part),
        ExprKind::Call(call) => reads && matches!(call.name.text.as_str(), "try" | "can"),
        ExprKind::Conditional(parts) => reads && !parts[0].span.contains(part),
        ExprKind::Traversal(traversal) => traversal.accesses.iter().any(|access| {
            // The legacy `.0`.
            matches!(access, Access::Index(key, whole) if key.span == part && whole.end == part.end)
        }),
        _ => false,
    }
}

fn has_index(expr: &Expr) -> bool {
    let mut has_index = false;
    expr.walk(&mut |inner| {
        has_index |= crate::cursor::split(inner).1.iter().any(|access| matches!(access, Access::Index(..)));
    });
    has_index
}
