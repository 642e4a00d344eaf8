//! Completion in test files and mocks.

use foreplan_syntax::TokenKind;

use super::references::named;
use super::statements::{argument, block, inputs};
use super::{Completion, CompletionKind as Kind};
use crate::Document;
use crate::typing::Typing;

const OVERRIDES: [&str; 3] = ["override_resource", "override_data", "override_module"];
const MOCKS: [&str; 4] = ["mock_resource type", "mock_data type", "override_resource", "override_data"];

/// The required arguments, the others, and the headers of the blocks.
fn vocabulary(kinds: &[&str]) -> (&'static [&'static str], &'static [&'static str], Vec<&'static str>) {
    let with_overrides = |blocks: &[&'static str]| [blocks, &OVERRIDES].concat();
    match kinds {
        [] => (
            &[],
            &[],
            with_overrides(&["run name", "variables", "variable name", "provider name", "mock_provider name", "test"]),
        ),
        ["test"] => (&[], &["parallel"], Vec::new()),
        ["run"] => (
            &[],
            &["command", "expect_failures", "providers", "state_key", "parallel"],
            with_overrides(&["assert", "variables", "module", "plan_options"]),
        ),
        [.., "assert"] => (&["condition", "error_message"], &[], Vec::new()),
        [.., "module"] => (&["source"], &["version"], Vec::new()),
        [.., "plan_options"] => (&[], &["mode", "refresh", "replace", "target"], Vec::new()),
        ["mock_provider"] => (&[], &["alias", "source", "override_during"], MOCKS.into()),
        [.., "mock_resource" | "mock_data"] => (&[], &["defaults", "override_during"], Vec::new()),
        [.., "override_resource" | "override_data"] => (&["target"], &["values", "override_during"], Vec::new()),
        [.., "override_module"] => (&["target"], &["outputs"], Vec::new()),
        _ => (&[], &[], Vec::new()),
    }
}

impl Document<'_> {
    pub(super) fn test_statements(&self, typing: &Typing) -> Vec<Completion> {
        let kinds = typing.kinds();
        match kinds[..] {
            [.., "variables"] => return self.module_run_by(typing.blocks[0]).map(|it| inputs(&it)).unwrap_or_default(),
            ["provider" | "variable", ..] => return self.body_items(&typing.blocks),
            _ => {}
        }
        let is_mock = kinds.is_empty() && self.source.path.to_string_lossy().ends_with(".tfmock.hcl");
        let (required, optional, blocks) = if is_mock { (&[][..], &[][..], MOCKS.into()) } else { vocabulary(&kinds) };
        let blocks = blocks.into_iter().map(|header| block(header, vocabulary(&[header]).0));
        let arguments =
            required.iter().map(|it| argument(it, true)).chain(optional.iter().map(|it| argument(it, false)));
        arguments.chain(blocks).collect()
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
