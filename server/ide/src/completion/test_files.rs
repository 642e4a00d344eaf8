//! Completion in test files and mocks.

use foreplan_analysis::FileKind;
use foreplan_syntax::TokenKind;

use super::references::named;
use super::statements::{argument, arguments, block, inputs};
use super::{Completion, CompletionKind as Kind};
use crate::Document;
use crate::typing::Typing;

const OVERRIDES: [&str; 3] = ["override_resource", "override_data", "override_module"];
const MOCKS: &[&str] = &["mock_resource type", "mock_data type", "override_resource", "override_data"];

#[derive(Default)]
struct Vocabulary {
    required: &'static [&'static str],
    optional: &'static [&'static str],
    /// The block headers with their labels, as in `resource type name`.
    blocks: &'static [&'static str],
}

/// Returns what a block accepts, except the [`OVERRIDES`] that the top level and `run` blocks also accept.
fn vocabulary(kinds: &[&str]) -> Vocabulary {
    let (required, optional, blocks): (&[&str], &[&str], &[&str]) = match kinds {
        [] => (&[], &[], &["run name", "variables", "variable name", "provider name", "mock_provider name", "test"]),
        ["test"] => (&[], &["parallel"], &[]),
        ["run"] => (
            &[],
            &["command", "expect_failures", "providers", "state_key", "parallel"],
            &["assert", "variables", "module", "plan_options"],
        ),
        [.., "assert"] => (&["condition", "error_message"], &[], &[]),
        [.., "module"] => (&["source"], &["version"], &[]),
        [.., "plan_options"] => (&[], &["mode", "refresh", "replace", "target"], &[]),
        ["mock_provider"] => (&[], &["alias", "source", "override_during"], MOCKS),
        [.., "mock_resource" | "mock_data"] => (&[], &["defaults", "override_during"], &[]),
        [.., "override_resource" | "override_data"] => (&["target"], &["values", "override_during"], &[]),
        [.., "override_module"] => (&["target"], &["outputs"], &[]),
        _ => return Vocabulary::default(),
    };
    Vocabulary { required, optional, blocks }
}

impl Document<'_> {
    pub(super) fn test_statements(&self, typing: &Typing) -> Vec<Completion> {
        let kinds = typing.kinds();
        match kinds[..] {
            [.., "variables"] => return self.module_run_by(typing.blocks[0]).map(|it| inputs(&it)).unwrap_or_default(),
            ["provider" | "variable", ..] => return self.body_items(&typing.blocks),
            _ => {}
        }
        let is_mock = kinds.is_empty() && FileKind::of(&self.source.path) == FileKind::Mock;
        let own = if is_mock { Vocabulary { blocks: MOCKS, ..Vocabulary::default() } } else { vocabulary(&kinds) };
        let overrides = OVERRIDES.iter().filter(|_| !is_mock && matches!(kinds[..], [] | ["run"]));
        let blocks = own.blocks.iter().chain(overrides).map(|header| block(header, vocabulary(&[header]).required));
        arguments(own.required, own.optional).into_iter().chain(blocks).collect()
    }

    pub(super) fn in_test_value(&self, typing: &Typing, attribute: &str) -> Vec<Completion> {
        let Some(module) = typing.blocks.first().and_then(|top| self.module_run_by(top)) else { return Vec::new() };
        let outputs =
            |module: &foreplan_analysis::Module| named(module.outputs.keys().map(|it| it.as_str()), Kind::Attribute);
        let names: Vec<&str> = typing.receiver().into_iter().flat_map(|text| text.split('.')).collect();
        match (&typing.kinds()[..], attribute, &names[..]) {
            (["run"], "command", []) | (_, "override_during", []) => named(["plan", "apply"], Kind::Keyword),
            (["run", "plan_options"], "mode", []) => named(["normal", "refresh-only"], Kind::Keyword),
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
                items.extend(named(["output", "run"].into_iter().filter(|_| starts), Kind::Module));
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
