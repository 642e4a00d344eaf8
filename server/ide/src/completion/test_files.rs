//! Completion in test files and mocks.

use foreplan_syntax::TokenKind;

use super::language::built_in;
use super::references::named;
use super::statements::{argument, inputs};
use super::{Completion, CompletionKind as Kind};
use crate::Document;
use crate::typing::Typing;

impl Document<'_> {
    pub(super) fn test_statements(&self, typing: &Typing) -> Vec<Completion> {
        match typing.kinds()[..] {
            [.., "variables"] => self.module_run_by(typing.blocks[0]).map(|it| inputs(&it)).unwrap_or_default(),
            ["provider", ..] => self.body_items(&typing.blocks),
            _ => self.language_items(&typing.blocks),
        }
    }

    pub(super) fn in_test_value(&self, typing: &Typing, attribute: &str) -> Vec<Completion> {
        let Some(module) = typing.blocks.first().and_then(|top| self.module_run_by(top)) else { return Vec::new() };
        let outputs =
            |module: &foreplan_analysis::Module| named(module.outputs.keys().map(|it| it.as_str()), Kind::Attribute);
        let names: Vec<&str> = typing.receiver().into_iter().flat_map(|text| text.split('.')).collect();
        match (&typing.kinds()[..], attribute, &names[..]) {
            (.., []) if let Some(keywords) = self.keywords(&typing.blocks, attribute) => keywords,
            ([.., "mock_resource" | "mock_data"], "defaults", []) if typing.is_at_key() => {
                self.mockable(typing).unwrap_or_default()
            }
            (.., ["output"]) => outputs(&module),
            (.., ["run"]) => {
                let earlier = self.source.tree.body.blocks_of("run").filter(|run| run.span.end <= typing.word.start);
                named(earlier.filter_map(|run| Some(run.label(0)?.as_str())), Kind::Module)
            }
            (.., ["run", name]) => {
                self.run_named(name).and_then(|run| self.module_run_by(run)).map(|it| outputs(&it)).unwrap_or_default()
            }
            _ => {
                let mut items = self.in_module(module).in_value(typing, attribute);
                let starts = items.iter().any(|item| item.kind == Kind::Module && item.label == "var");
                items.extend(built_in("", ["output", "run"].into_iter().filter(|_| starts), Kind::Module));
                items
            }
        }
    }

    /// The attributes that a provider computes.
    fn mockable(&self, typing: &Typing) -> Option<Vec<Completion>> {
        let mock = typing
            .blocks
            .last()
            .filter(|_| typing.open.len() == 1 && typing.innermost() == Some(TokenKind::OpenBrace))?;
        let is_mocked = |name: &foreplan_analysis::ResourceName| {
            Some(&name.kind) == mock.label(0)
                && (name.mode == foreplan_schemas::Mode::Data) == (mock.kind.text == "mock_data")
        };
        let (_, resource) = self.module.resources.iter().find(|(name, _)| is_mocked(name))?;
        let schema = self.schema_of(resource.block().node)?;
        let computed = schema.kind.shape.fields.iter().filter(|field| field.is_computed());
        Some(super::typed::unset(typing, computed.map(|field| argument(&field.name, false)).collect()))
    }
}
