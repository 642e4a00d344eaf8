//! Describes the word under the cursor if Terraform, OpenTofu or Terragrunt defines it.

use foreplan_analysis::{Reading, Referent, Surroundings};
use foreplan_syntax::grammar;
use foreplan_syntax::{Expr, ExprKind, Span};

use crate::Document;
use crate::cursor::{Spot, name_in, named};
use crate::document::touches;
use crate::language::{PRIMITIVE_TYPES, describe_entry, describe_name, kinds_of, type_of};
use crate::signature::is_type_constraint;

impl Document<'_> {
    /// Returns the span of the word, and its description in Markdown.
    pub(super) fn language_word(&self, spot: &Spot, around: &Surroundings, offset: u32) -> Option<(Span, String)> {
        let (span, entry) = match spot {
            Spot::Header(word) => {
                let (block, outer) = around.blocks.split_last()?;
                let is_dynamic = word.text == grammar::DYNAMIC.name && self.is_configuration();
                let entry = match word.span == block.kind.span {
                    true if is_dynamic => grammar::block_at(&kinds_of(outer))?.nested(&word.text),
                    true => self.language_entries(outer).into_iter().find(|it| it.name == word.text && it.is_block()),
                    false => type_of(block),
                };
                (word.span, entry?)
            }
            Spot::AttributeName(attribute) => {
                let entries = self.language_entries(&around.blocks);
                // Terragrunt accepts some of its blocks as attributes too.
                let mut namesakes = entries.into_iter().filter(|it| it.name == attribute.name.text);
                (attribute.name.span, namesakes.find(|it| !it.is_block() || self.is_terragrunt())?)
            }
            Spot::Expression(expr) => return self.word_in_value(expr, around, offset),
        };
        Some((span, describe_entry(entry)))
    }

    fn word_in_value(&self, expr: &Expr, around: &Surroundings, offset: u32) -> Option<(Span, String)> {
        let (kinds, argument) = (kinds_of(&around.blocks), around.attribute?);
        let is_type = is_type_constraint(&kinds, &argument.name.text);
        if let (["terraform", "required_providers"], ExprKind::Object(items)) = (&kinds[..], &argument.value.kind) {
            let key = &items.iter().find(|item| touches(item.key.span, offset))?.key;
            let name = key.as_str()?;
            return Some((key.span, describe_entry(grammar::PROVIDER_REQUIREMENT.iter().find(|it| it.name == name)?)));
        }
        if let ExprKind::Call(call) = &expr.kind {
            let callable = self.callable(&call.name.text, is_type).filter(|_| touches(call.name.span, offset))?;
            return Some((call.name.span, callable.describe()));
        }
        let (root, accesses) = named(expr).filter(|(root, _)| around.binding(root).is_none())?;
        let keywords = self.language_keywords(&around.blocks, &argument.name.text);
        let description = match accesses.first().and_then(name_in) {
            None if is_type => PRIMITIVE_TYPES.iter().find(|(name, _)| name == root)?.1.into(),
            None => describe_entry(keywords.iter().find(|it| it.name == root)?),
            Some(member) => {
                let is_built_in = matches!(Referent::of(root, &[]).0, Referent::BuiltIn(_));
                let is_described = is_built_in && around.reading() == Reading::Value && offset <= member.span.end;
                describe_name(&format!("{root}.{}", member.text)).filter(|_| is_described)?.into()
            }
        };
        Some((expr.span, description))
    }
}
