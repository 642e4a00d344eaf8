//! The start of a line in a body: arguments, blocks and their labels.

use foreplan_analysis::{Declaration, Field, Module};
use foreplan_schemas::{Mode, Provider, bundled};
use foreplan_syntax::{Block, Body, TokenKind};

use super::language::vocabulary;
use super::{Completion, CompletionKind, Rank};
use crate::schema::brief;
use crate::typing::{Typing, is_name_part};
use crate::{Document, markdown};

use foreplan_analysis::FileKind;

impl Document<'_> {
    pub(super) fn statements(&self, typing: &Typing) -> Vec<Completion> {
        match typing.tokens[..] {
            [] => {}
            [kind, quote] if quote.kind == TokenKind::OpenQuote && !self.is_terragrunt() => {
                return self.labels(typing, typing.text(kind));
            }
            _ => return Vec::new(),
        }
        let mut items = match FileKind::of(&self.source.path) {
            Some(FileKind::Configuration) => self.body_items(&typing.blocks),
            Some(FileKind::Variables) => inputs(&self.module),
            None => self.terragrunt_statements(typing),
        };
        let body: &Body = typing.blocks.last().map_or(&self.source.tree.body, |block| &block.body);
        let is_set = |name: &str| body.attribute(name).is_some_and(|it| it.span.start != typing.word.start);
        items.retain(|item| !is_set(&item.label));
        let after = self.source.text[typing.word.end as usize..].trim_start_matches(is_name_part);
        let is_line_begun = after.trim_start_matches([' ', '\t']).starts_with(['=', '{', '"']);
        for item in &mut items {
            item.snippet.take_if(|_| is_line_begun);
            if body.blocks_of(&item.label).next().is_some() {
                item.rank = item.rank.max(Rank::Usual);
            }
        }
        items
    }

    fn body_items(&self, blocks: &[&Block]) -> Vec<Completion> {
        let kinds: Vec<&str> = blocks.iter().map(|block| block.kind.text.as_str()).collect();
        let own = vocabulary(&kinds);
        let mut items: Vec<Completion> = own.required.iter().map(|name| argument(name, true)).collect();
        items.extend(own.optional.iter().map(|name| argument(name, false).ranked(Rank::Last)));
        items.extend(own.blocks.iter().map(|header| {
            let inner = vocabulary(&[&kinds[..], &[header.split(' ').next().unwrap_or_default()]].concat());
            block(header, inner.required).ranked(Rank::Last)
        }));
        if let [call] = blocks
            && let Some(name) = call.label(0).filter(|_| call.kind.text == "module")
        {
            items.extend(
                self.callee(&self.module, name).iter().flat_map(|callee| self.with_verdicts(callee, inputs(callee))),
            );
        }
        if let Some((schema, nested)) = self.schema_around(blocks)
            && let Some(scope) = schema.scope(nested)
        {
            // The old SDK declares every resource's `id` as optional.
            let is_id = |field: &Field| nested.is_empty() && field.name == "id" && field.is_computed();
            let is_managed = schema.resource.as_ref().is_some_and(|name| name.mode == Mode::Managed);
            let fields = scope.shape.fields.iter().filter(|field| field.is_settable() && !(is_managed && is_id(field)));
            items.extend(fields.map(field));
            if scope.shape.fields.iter().any(|field| field.inner().is_some()) {
                let snippet = Some("dynamic \"$1\" {\n\tfor_each = $2\n\n\tcontent {\n\t\t$0\n\t}\n}".into());
                items.push(Completion { snippet, ..block("dynamic", &[]).ranked(Rank::Last) });
            }
        }
        items
    }

    /// `items` are those of a module's variables, in their order.
    pub(super) fn with_verdicts(&self, module: &Module, mut items: Vec<Completion>) -> Vec<Completion> {
        let contract = self.contract(module);
        for (item, terms) in items.iter_mut().zip(contract.iter().flat_map(|contract| &contract.inputs)) {
            let paragraphs: Vec<String> = self.verdicts(terms).into_iter().chain(item.documentation.take()).collect();
            item.documentation = Some(paragraphs.join("\n\n"));
        }
        items
    }

    fn labels(&self, typing: &Typing, kind: &str) -> Vec<Completion> {
        let mode = match kind {
            "resource" => Mode::Managed,
            "data" => Mode::Data,
            "ephemeral" => Mode::Ephemeral,
            "provider" => {
                let required = self.module.requirements.providers.keys().map(|local| local.as_str());
                let known = bundled().iter().filter_map(|it| it.source().strip_prefix("hashicorp/"));
                return required.chain(known).map(|name| Completion::new(name, CompletionKind::Module)).collect();
            }
            "dynamic" => {
                let Some((schema, nested)) = self.schema_around(&typing.blocks) else { return Vec::new() };
                let fields = schema.scope(nested).into_iter().flat_map(|scope| &scope.shape.fields);
                let blocks = fields.filter(|field| field.inner().is_some() && field.is_settable());
                return blocks.map(|field| Completion::new(field.name.as_str(), CompletionKind::Block)).collect();
            }
            _ => return Vec::new(),
        };
        let mut schemas: Vec<(&Provider, Rank)> =
            self.root().providers.values().filter_map(|choice| Some((choice.schema?, Rank::Usual))).collect();
        // The newest of each other provider, since this may be its first resource.
        for schema in bundled().iter().rev() {
            if schemas.iter().all(|(other, _)| other.source() != schema.source()) {
                schemas.push((schema, Rank::Last));
            }
        }
        let items = schemas.into_iter().flat_map(|(schema, rank)| {
            let origin = format!("{} {}", schema.source(), schema.version());
            schema
                .names(mode)
                .map(move |it| Completion::new(it, CompletionKind::ResourceType).detailed(&origin).ranked(rank))
        });
        items.collect()
    }
}

pub(super) fn argument(name: &str, is_required: bool) -> Completion {
    let rank = if is_required { Rank::First } else { Rank::Usual };
    Completion { snippet: Some(format!("{name} = $0")), rank, ..Completion::new(name, CompletionKind::Argument) }
}

/// `header` is the kind, then a word for each label.
pub(super) fn block(header: &str, required: &[&str]) -> Completion {
    let (kind, labels) = header.split_once(' ').unwrap_or((header, ""));
    let mut stops = 1..;
    let labels: String = labels.split_whitespace().zip(&mut stops).map(|(_, stop)| format!(" \"${stop}\"")).collect();
    let width = required.iter().map(|name| name.len()).max().unwrap_or(0);
    let lines: String = required.iter().zip(stops).map(|(name, stop)| format!("\t{name:width$} = ${stop}\n")).collect();
    let snippet = format!("{kind}{labels} {{\n{}}}", if lines.is_empty() { "\t$0\n" } else { &lines });
    Completion { snippet: Some(snippet), ..Completion::new(kind, CompletionKind::Block) }
}

fn field(field: &Field) -> Completion {
    let need = if field.is_required() { "required" } else { "optional" };
    let item = match field.inner().filter(|_| field.is_block()) {
        Some(inner) => {
            let required = inner.fields.iter().filter(|field| field.is_required() && !field.is_block());
            let rank = if field.is_required() { Rank::First } else { Rank::Usual };
            let names: Vec<&str> = required.map(|field| field.name.as_str()).collect();
            block(&field.name, &names).ranked(rank).detailed(format!("block, {need}"))
        }
        None => argument(&field.name, field.is_required()).detailed(format!("{}, {need}", brief(field.ty()))),
    };
    let documentation = field.attribute().and_then(|it| it.description.as_deref()).map(markdown::prose);
    Completion { is_deprecated: field.is_deprecated(), documentation, ..item }
}

pub(super) fn inputs(module: &Module) -> Vec<Completion> {
    let input = |(name, declaration): (&foreplan_syntax::Name, foreplan_analysis::VariableBlock)| {
        let is_required = declaration.is_required();
        let need = if is_required { "required" } else { "optional" };
        let item = argument(name, is_required).detailed(format!("{}, {need}", type_of(&declaration)));
        Completion { documentation: crate::hover::description(&declaration), ..item }
    };
    module.variable_blocks().map(input).collect()
}

/// The first line of a variable's type.
pub fn type_of(variable: &Declaration) -> String {
    let written = variable.attribute("type").map_or("any", |ty| ty.expr().text());
    written.split_once('\n').map_or(written.into(), |(first, _)| format!("{}…", first.trim_end()))
}
