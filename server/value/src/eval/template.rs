//! String templates.

use foreplan_syntax::{Expr, Name, TemplateIf, TemplatePart};

use super::conditional::Branch;
use super::loops::Loop;
use super::{EvalContext, ExprEvaluator, ValuePosition};
use crate::error::Result;
use crate::opaque::opaque_result;
use crate::{AtPlan, Kind, Loss, Presence, Site, TextShape, Trail, Type, Unknown, Value, limits};

/// The longest known prefix of a template that Terraform keeps.
const PREFIX_BYTES: usize = 128;

#[derive(Default)]
struct RenderedText {
    /// Up to the first piece that is not a constant.
    start: String,
    has_unknown: bool,
    has_unseen: bool,
    has_opaque: bool,
    is_non_empty: bool,
    /// Something opaque came before any unknown, so the plan has a longer start.
    vague: bool,
    /// Of the whole text. It is filled once a piece is not a constant.
    shape: TextShape,
    trail: Trail,
}

impl RenderedText {
    fn push_str(&mut self, text: &str) {
        self.is_non_empty |= !text.is_empty();
        if self.has_unknown || self.has_opaque {
            self.shape.push_str(text);
        } else if self.start.len() <= limits::TEXT_BYTES {
            self.start.push_str(text);
        }
    }

    fn push(&mut self, piece: &Value) {
        self.trail = self.trail.join(&piece.trail);
        if let Kind::String(text) = &piece.kind {
            return self.push_str(text);
        }
        if !self.has_unknown && !self.has_opaque {
            self.shape.push_str(&self.start);
        }
        self.shape.push_value(piece);
        if piece.is_unknown() {
            self.has_unknown = true;
        } else {
            self.has_opaque = true;
            self.is_non_empty |= piece.presence() == Some(Presence::Sure);
            self.has_unseen |= piece.is_unseen();
            self.vague |= !self.has_unknown;
        }
    }

    fn finish(self, context: &EvalContext) -> Value {
        context.spend(self.start.len() / 64);
        let text = if self.has_unknown {
            let start = &self.start[..self.start.floor_char_boundary(PREFIX_BYTES)];
            Unknown { vague: self.vague, ..Unknown::starting_with(start) }.build(context.dialect, self.trail)
        } else if self.has_opaque && self.is_non_empty && !self.has_unseen {
            Value::non_empty_string(Presence::Sure).with(&self.trail)
        } else if self.has_opaque {
            Value::opaque(Type::String, AtPlan::known_if(!self.has_unseen)).with(&self.trail)
        } else {
            return Value::string(self.start).with(&self.trail);
        };
        text.with_text_shape(Some(self.shape))
    }
}

impl ExprEvaluator<'_> {
    pub(super) fn template(&mut self, parts: &[TemplatePart], site: Site) -> Result<Value> {
        match parts {
            [TemplatePart::Interpolation(lone)] => self.eval(lone),
            _ => self.text(parts, site),
        }
    }

    fn text(&mut self, parts: &[TemplatePart], site: Site) -> Result<Value> {
        let mut text = RenderedText::default();
        for part in parts {
            match part {
                TemplatePart::Text(literal) => text.push_str(literal),
                TemplatePart::Interpolation(expr) => {
                    text.push(&self.operand_unless_unknown(expr, &Type::String, "a value inside `${...}`")?);
                }
                TemplatePart::If(directive) => text.push(&self.template_if(directive, site)?),
                TemplatePart::For(directive) => {
                    let body = |this: &mut Self| this.text(&directive.body, site);
                    let each = Loop { head: &directive.head, key: None, condition: None, groups: false, body, site };
                    let pieces = self.run_loop(&each)?;
                    if pieces.surely_holds_unknown() {
                        let shape = pieces.as_sequence().map(|pieces| TextShape::joined(pieces.items(), None));
                        text.push(&Value::unknown(Type::String).with_text_shape(shape).with(&pieces.deep_trail()));
                    } else if pieces.is_opaque() {
                        text.push(&opaque_result(Type::String, [&pieces], site));
                    } else {
                        text.trail = text.trail.join(&pieces.trail);
                        pieces.children().for_each(|piece| text.push(piece));
                    }
                }
            }
        }
        Ok(text.finish(self.context))
    }

    fn template_if(&mut self, directive: &TemplateIf, site: Site) -> Result<Value> {
        let condition = self.operand_unless_unknown(&directive.condition, &Type::Bool, "the condition")?;
        if let Some(holds) = condition.as_bool() {
            let text = self.text(if holds { &directive.then } else { &directive.otherwise }, site);
            let text = text.map_err(|error| error.assuming_trail(&condition.trail))?;
            return Ok(text.with(&condition.trail.as_condition().lost(site, || Loss::Condition)));
        }
        let branches = [&directive.then, &directive.otherwise].map(|parts| {
            let (result, may_fail) = self.context.apart(|| self.text(parts, site));
            let value = result.clone().unwrap_or_else(|_| Value::unknown(Type::String));
            Branch { result: result.map(drop), value, may_fail }
        });
        self.context.undecided(&condition, branches, site)
    }
}

impl EvalContext<'_> {
    /// Evaluates a template that sees nothing but `variables`.
    pub(crate) fn render(&self, template: &Expr, place: ValuePosition, variables: &[(Name, Value)]) -> Result<Value> {
        let depth = self.template_depth.get();
        if depth >= limits::TEMPLATE_DEPTH {
            self.may_fail_if(true);
            return Ok(limits::Limit::Templates.result());
        }
        self.template_depth.set(depth + 1);
        let result = ExprEvaluator { is_closed: true, ..ExprEvaluator::new(self, place, variables) }.eval(template);
        self.template_depth.set(depth);
        result
    }

    pub(crate) fn is_rendering(&self) -> bool {
        self.template_depth.get() > 0
    }
}
