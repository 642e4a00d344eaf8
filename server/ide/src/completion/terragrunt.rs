//! Completion in Terragrunt's files.

use foreplan_analysis::written_inputs;
use foreplan_syntax::TokenKind;

use super::language::{built_in, literals};
use super::references::named;
use super::statements::inputs;
use super::{Completion, CompletionKind as Kind, calls};
use crate::Document;
use crate::typing::Typing;

impl Document<'_> {
    pub(super) fn terragrunt_statements(&self, typing: &Typing) -> Vec<Completion> {
        let mut items = self.language_items(&typing.blocks);
        if let Some(inputs) = items.iter_mut().find(|item| item.label == "inputs") {
            inputs.snippet = Some("inputs = {\n\t$0\n}".into());
        }
        items
    }

    pub(super) fn in_terragrunt_value(&self, typing: &Typing, attribute: &str) -> Vec<Completion> {
        let names: Vec<&str> = typing.receiver().into_iter().flat_map(|text| text.split('.')).collect();
        match names[..] {
            [] if typing.is_at_key() && attribute == "inputs" && is_in_inputs(typing) => self.unset_inputs(typing),
            [] if typing.is_at_key() => self.keys(typing),
            [] => {
                let mut items = built_in("", ["dependency", "feature", "include", "local", "values"], Kind::Module);
                items.extend(calls::terragrunt_functions().chain(literals()));
                items.extend(self.functions());
                items
            }
            ["local"] => named(self.terragrunt_locals().map(|local| local.node.name.text.as_str()), Kind::Variable),
            ["dependency"] => {
                named(self.dependency_blocks().filter_map(|it| it.node.label(0)).map(|it| it.as_str()), Kind::Module)
            }
            ["dependency", _] => built_in("", ["outputs"], Kind::Attribute),
            ["dependency", name, "outputs"] => {
                let Some(module) = self.module_of_dependency(name) else { return Vec::new() };
                let output = |(name, output): (&foreplan_syntax::Name, _)| Completion {
                    documentation: crate::hover::description(output),
                    ..Completion::new(name.as_str(), Kind::Attribute).detailed("output")
                };
                module.outputs.iter().map(output).collect()
            }
            _ => Vec::new(),
        }
    }

    fn unset_inputs(&self, typing: &Typing) -> Vec<Completion> {
        let mut items: Vec<Completion> =
            self.units.iter().flat_map(|it| &it.module).flat_map(|it| inputs(it)).collect();
        let written = written_inputs(&self.source).into_iter().filter(|(_, it)| it.key.span.start != typing.word.start);
        // The other objects of a `merge` count too. If the file does not parse, the tokens give the keys before the
        // cursor.
        let earlier =
            typing.tokens.windows(2).filter(|pair| pair[1].kind == TokenKind::Equals).map(|it| typing.text(it[0]));
        let taken: Vec<&str> = written.map(|(name, _)| name.as_str()).chain(earlier).collect();
        items.retain(|item| !taken.contains(&item.label.as_str()));
        super::typed::unset(typing, items)
    }
}

/// Whether the innermost object is the value itself, or an argument of a `merge` that is.
fn is_in_inputs(typing: &Typing) -> bool {
    let is_merge = |opener: &usize| {
        typing.tokens[*opener].kind == TokenKind::OpenParen && typing.text(typing.tokens[opener - 1]) == "merge"
    };
    typing.blocks.is_empty() && typing.open.split_last().is_some_and(|(_, outer)| outer.iter().all(is_merge))
}
