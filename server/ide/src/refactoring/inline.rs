//! Inlines a local: its expression replaces each reference to it.

use foreplan_analysis::{At, Location, Reading, Reference, Surroundings, Target};
use foreplan_rules::{Edit, Refusal};
use foreplan_syntax::{Access, Attribute, Expr, ExprKind, Span};

use super::{Refactoring, RefactoringDraft, RefactoringKind, affects_when_data_is_read, edit, enclosing, refuse};
use crate::Document;
use crate::cursor::{Spot, named, spot};

impl Document<'_> {
    /// Returns the refactoring for a cursor on a local's name or on a reference to it.
    pub(super) fn inlining(&self, offset: u32) -> Option<Refactoring> {
        let index = match spot(&self.source.tree.body, offset)? {
            (Spot::AttributeName(local), around) if around.blocks.first()?.kind.text == "locals" => {
                self.module.locals.get_index_of(&local.name.text)?
            }
            _ => self.module.mentions().iter().find_map(|mention| {
                let place = self.module.location_of(mention);
                let is_here = place.source.id == self.source.id && crate::document::touches(place.span, offset);
                if let (Target::Local(index), true) = (mention.target, is_here) { Some(index) } else { None }
            })?,
        };
        let local = self.module.locals[index].attribute();
        let draft = self.inlined(index, local.expr()).and_then(|mut edits| {
            let is_edited = |place: &Location| {
                let is_at = |other: &Location| other.path() == place.path() && other.span.contains(place.span);
                is_at(&local.location_of(local.name.span)) || edits.iter().any(|edit| is_at(&edit.location))
            };
            if let Some(other) = self.references(offset, true).iter().find(|place| !is_edited(place)) {
                return refuse(format!(
                    "{} also uses this local value, and cannot be updated automatically.",
                    self.place(other)
                ));
            }
            edits.extend(removal(local));
            Ok(RefactoringDraft::Edits(edits))
        });
        Some(Refactoring { kind: RefactoringKind::Inline, title: format!("Inline `local.{}`", local.name.text), draft })
    }

    /// One edit for each reference.
    fn inlined(&self, index: usize, value: At<Expr>) -> Result<Vec<Edit>, Refusal> {
        self.check_pure(value)?;
        if value.source.is_json() || value.text().starts_with("<<") {
            return refuse("A heredoc or a value that is written in JSON cannot be inlined.");
        }
        let mut edits = Vec::new();
        for source in &self.module.sources {
            Surroundings::walk(&source.tree.body, &mut |node, around| {
                let reference = self.module.reference(At { source, node });
                let reference =
                    reference.filter(|it| it.target == Target::Local(index) && around.binding("local").is_none());
                edits.extend(reference.map(|reference| self.substitution(value, reference, around)));
            });
        }
        if edits.is_empty() { refuse("This local value is not used.") } else { edits.into_iter().collect() }
    }

    fn substitution(&self, value: At<Expr>, reference: Reference, around: &Surroundings) -> Result<Edit, Refusal> {
        let whole = reference.expr.location_of(reference.expr.span);
        let place = || self.place(&whole);
        let outer = enclosing(around, whole.span);
        let is_template_argument = outer.last().is_some_and(|outer| match &outer.kind {
            ExprKind::Call(call) => {
                call.function_name() == "templatestring"
                    && call.arguments.first().is_some_and(|it| it.span == whole.span)
            }
            _ => false,
        });
        let needs_parentheses = self.needs_parentheses(value, reference, &outer);
        let stays_reference = named(value.node).is_some() && !needs_parentheses;
        let mention = self.module.mentions_in(&whole).first().filter(|_| !whole.source.is_json());
        let is_allowed = around.reading() == Reading::Value && (stays_reference || !is_template_argument);
        let Some(mention) = mention.filter(|_| is_allowed) else {
            return refuse(format!("The reference at {} cannot be replaced by an expression.", place()));
        };
        let mut captured = None;
        value.node.walk(&mut |expr| {
            if let ExprKind::Variable(name) = &expr.kind {
                captured = captured.or(around.binding(name).map(|_| name));
            }
        });
        if let Some(name) = captured {
            return refuse(format!("A loop variable at {} would hide `{name}`, which the expression uses.", place()));
        }
        if affects_when_data_is_read(&self.module, value, around) {
            return refuse(format!(
                "The data source at {} would then wait for the resource that the local value reads.",
                place()
            ));
        }
        let text = if needs_parentheses { format!("({})", value.text()) } else { value.text().to_owned() };
        Ok(edit(&whole.source, mention.span, text))
    }

    /// `outer` are the expressions around the reference.
    fn needs_parentheses(&self, value: At<Expr>, reference: Reference, outer: &[&Expr]) -> bool {
        let is_accessed = !reference.accesses.is_empty();
        // The dots of `...` would be read as part of a number, as would those of an access.
        let is_before_dot =
            is_accessed || reference.expr.source.text[reference.expr.span.end as usize..].starts_with('.');
        match &value.kind {
            ExprKind::Conditional(_) | ExprKind::Binary(..) | ExprKind::Unary(..) => is_accessed || !outer.is_empty(),
            ExprKind::Number(_) => is_before_dot,
            ExprKind::Traversal(traversal) => {
                // Any further accesses would become part of the splat, and apply to each element.
                let has_splat = traversal.accesses.iter().any(|access| matches!(access, Access::Splat(..)));
                let ends_in_number =
                    matches!(traversal.accesses.last(), Some(Access::Index(key, all)) if key.span.end == all.end);
                // Terraform checks the attributes of a resource before it evaluates anything, even inside `try`.
                let is_tried = |it: &&Expr| matches!(&it.kind, ExprKind::Call(call) if matches!(call.function_name(), "try" | "can"));
                let is_resource =
                    self.module.reference(value).is_some_and(|it| matches!(it.target, Target::Resource(_)));
                is_accessed && (has_splat || is_resource && outer.iter().any(is_tried))
                    || is_before_dot && ends_in_number
            }
            _ => false,
        }
    }
}

/// Removes a local's lines, or its whole block if that has nothing else. A trailing comment is kept.
fn removal(local: At<Attribute>) -> Option<Edit> {
    let (source, text) = (local.source, &local.source.text);
    let block = source.tree.body.blocks.iter().find(|block| block.span.contains(local.span))?;
    let inside = |start: u32, end: u32| source.slice(Span { start, end }).trim();
    let is_alone =
        inside(block.braces.start, local.span.start) == "{" && inside(local.span.end, block.braces.end) == "}";
    let span = if is_alone { block.span } else { local.span };
    let (before, after) = (text[..span.start as usize].trim_end_matches([' ', '\t']), &text[span.end as usize..]);
    let is_before_comment = after.trim_start_matches([' ', '\t']).starts_with(['#', '/']);
    if is_before_comment && !is_alone {
        return Some(edit(source, Span::new(span.start as usize, text.len() - after.trim_start().len()), ""));
    }
    let rest = match after.split_once('\n') {
        _ if is_alone => after.trim_start(),
        Some((line, next)) if line.trim().is_empty() => next,
        _ => after,
    };
    Some(edit(source, Span::new(before.len(), text.len() - rest.len()), ""))
}
