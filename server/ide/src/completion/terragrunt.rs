//! Completion in Terragrunt's files.

use foreplan_analysis::{FileKind, TERRAGRUNT_FUNCTIONS, written_inputs};
use foreplan_syntax::TokenKind;

use super::references::named;
use super::statements::{argument, block, inputs};
use super::{Completion, CompletionKind as Kind, Rank};
use crate::Document;
use crate::typing::Typing;

/// Each block's header, required arguments and optional arguments.
const BLOCKS: [(&str, &[&str], &[&str]); 10] = [
    ("dependencies", &["paths"], &[]),
    (
        "dependency NAME",
        &["config_path"],
        &["enabled", "mock_outputs", "mock_outputs_allowed_terraform_commands", "skip_outputs"],
    ),
    ("feature NAME", &["default"], &[]),
    ("generate NAME", &["path", "if_exists", "contents"], &["disable", "if_disabled"]),
    ("include NAME", &["path"], &["expose", "merge_strategy"]),
    ("locals", &[], &[]),
    ("remote_state", &["backend", "config"], &["generate"]),
    ("terraform", &["source"], &[]),
    ("stack NAME", &["source", "path"], &["values"]),
    ("unit NAME", &["source", "path"], &["values"]),
];

impl Document<'_> {
    pub(super) fn terragrunt_statements(&self, typing: &Typing) -> Vec<Completion> {
        let is_stack = FileKind::of(&self.source.path) == FileKind::TerragruntStack;
        let kind_of = |header: &'static str| header.split(' ').next().unwrap_or_default();
        match typing.blocks[..] {
            [] => {
                let fits = |kind| kind == "locals" || matches!(kind, "stack" | "unit") == is_stack;
                let blocks = BLOCKS.iter().filter(|(header, ..)| fits(kind_of(header)));
                let inputs = Completion { snippet: Some("inputs = {\n\t$0\n}".into()), ..argument("inputs", false) };
                blocks
                    .map(|(header, required, _)| block(header, required))
                    .chain((!is_stack).then_some(inputs))
                    .collect()
            }
            [top] => {
                let known = BLOCKS.iter().filter(|(header, ..)| kind_of(header) == top.kind.text);
                let names = known.flat_map(|(_, required, others)| required.iter().chain(*others));
                names.map(|name| argument(name, false)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn in_terragrunt_value(&self, typing: &Typing, attribute: &str) -> Vec<Completion> {
        let names: Vec<&str> = typing.receiver().into_iter().flat_map(|text| text.split('.')).collect();
        match names[..] {
            [] if typing.is_at_key() && attribute == "inputs" && is_in_inputs(typing) => self.unset_inputs(typing),
            [] if typing.is_at_key() => self.keys(typing),
            [] => {
                let mut items = named(["dependency", "include", "local", "values"], Kind::Module);
                items.extend(TERRAGRUNT_FUNCTIONS.map(|name| Completion {
                    snippet: Some(format!("{name}($0)")),
                    ..Completion::new(name, Kind::Function)
                }));
                items.extend(
                    named(["true", "false", "null"], Kind::Keyword).into_iter().map(|it| it.ranked(Rank::Last)),
                );
                items.extend(self.functions());
                items
            }
            ["local"] => named(self.terragrunt_locals().map(|local| local.node.name.text.as_str()), Kind::Variable),
            ["dependency"] => {
                named(self.dependency_blocks().filter_map(|it| it.node.label(0)).map(|it| it.as_str()), Kind::Module)
            }
            ["dependency", _] => named(["outputs"], Kind::Attribute),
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
