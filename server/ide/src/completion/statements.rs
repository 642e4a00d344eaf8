//! Completes arguments, blocks and labels at the start of a line.

use foreplan_analysis::{Basis, Declaration, Field, Module, ProviderChoice};
use foreplan_schemas::{Mode, bundled};
use foreplan_syntax::{Block, Body, TokenKind, grammar};

use super::language::keyword;
use super::{Completion, CompletionKind, DeferredDocumentation, Rank, documentation};
use crate::Document;
use crate::language::{describe_entry, kinds_of, types_of};
use crate::provider_docs::MemberDocs;
use crate::schema::{BlockSchema, brief};
use crate::typing::{Typing, is_name_part};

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
            FileKind::Configuration => without_second_blocks(typing, self.body_items(&typing.blocks)),
            FileKind::Variables => self.settable_variables(),
            _ if self.is_test() => self.test_statements(typing),
            _ => self.terragrunt_statements(typing),
        };
        let body: &Body = typing.blocks.last().map_or(&self.source.tree.body, |block| &block.body);
        let is_set = |name: &str| body.attribute(name).is_some_and(|it| it.span.start != typing.word.start);
        items.retain(|item| !is_set(&item.label));
        let is_line_begun = typing.rest_of_line().starts_with(['=', '{', '"']);
        for item in &mut items {
            item.snippet.take_if(|_| is_line_begun);
            if body.blocks_of(&item.label).next().is_some() {
                item.rank = item.rank.max(Rank::Usual);
            }
        }
        items.extend(all_required(&items));
        items
    }

    /// The variables of all the modules that this variable file is for.
    fn settable_variables(&self) -> Vec<Completion> {
        let mut seen = rustc_hash::FxHashSet::default();
        let modules = match self.given_to.is_empty() {
            false => self.given_to.clone(),
            true if self.module.sources.is_empty() => self.modules_of_similar_files(),
            true => vec![self.module.clone()],
        };
        let all = modules.iter().flat_map(|module| inputs(module));
        all.filter(|item| seen.insert(item.label.clone())).collect()
    }

    pub(super) fn body_items(&self, blocks: &[&Block]) -> Vec<Completion> {
        let mut items = self.language_items(blocks);
        if kinds_of(blocks) == ["terraform", "required_providers"] {
            items.extend(self.requirements());
        }
        if let [call] = blocks
            && let Some(name) = call.label(0).filter(|_| call.kind.text == "module")
        {
            items.extend(
                self.callee(&self.module, name)
                    .iter()
                    .flat_map(|callee| self.with_requirements(callee, inputs(callee))),
            );
        }
        if let Some((schema, nested)) = self.schema_around(blocks)
            && let Some(scope) = schema.scope(nested)
        {
            // The old SDK declares every resource's `id` as optional.
            let is_id = |field: &Field| nested.is_empty() && field.name == "id" && field.is_computed();
            let is_managed = schema.resource.as_ref().is_some_and(|name| name.mode == Mode::Managed);
            let fields = scope.shape.fields.iter().filter(|field| field.is_settable() && !(is_managed && is_id(field)));
            let (docs, names) = (self.provider_docs(&schema), scope.names());
            let docs = docs.inside(&names);
            items.extend(fields.flat_map(|it| field(&schema, &docs, &scope.path, it)));
            if scope.shape.fields.iter().any(|field| field.inner().is_some()) {
                let snippet = Some("dynamic \"$1\" {\n\tfor_each = $2\n\n\tcontent {\n\t\t$0\n\t}\n}".into());
                let documentation = Some(describe_entry(&grammar::DYNAMIC));
                items.push(Completion { snippet, documentation, ..block("dynamic", &[]).ranked(Rank::Last) });
            }
        }
        items
    }

    /// Lists each bundled provider at its newest major version, with the providers in use first.
    fn requirements(&self) -> Vec<Completion> {
        let (used, mut items) = (self.module.providers_in_use(), Vec::<Completion>::new());
        for provider in bundled().iter().rev().filter(|it| !it.source().starts_with("builtin/")) {
            let (source, version) = (provider.source(), provider.version());
            let name = source.rsplit('/').next().unwrap_or(source);
            let constraint = format!("~> {}.{}", version.major, version.minor);
            let snippet = format!("{name} = {{\n\tsource  = \"{source}\"\n\tversion = \"${{1:{constraint}}}\"\n}}");
            let rank = if used.iter().any(|it| it.local == name) { Rank::Fitting } else { Rank::Usual };
            if items.iter().all(|item| item.label != name) {
                items
                    .push(Completion { snippet: Some(snippet), ..argument(name, false).detailed(source).ranked(rank) });
            }
        }
        items
    }

    /// Adds each input's requirements to its documentation. `items` must match the order of the module's variables.
    pub(super) fn with_requirements(&self, module: &Module, mut items: Vec<Completion>) -> Vec<Completion> {
        let contract = self.contract(module);
        for (item, terms) in items.iter_mut().zip(contract.iter().flat_map(|contract| &contract.inputs)) {
            let paragraphs: Vec<String> =
                item.documentation.take().into_iter().chain(self.describe_requirements(terms)).collect();
            item.documentation = Some(paragraphs.join("\n\n"));
        }
        items
    }

    fn labels(&self, typing: &Typing, kind: &str) -> Vec<Completion> {
        let mode = match kind {
            "resource" | "mock_resource" => Mode::Managed,
            "data" | "mock_data" => Mode::Data,
            "backend" | "provisioner" => return types_of(kind).iter().map(keyword).collect(),
            "ephemeral" => Mode::Ephemeral,
            "provider" | "mock_provider" => {
                let required = self.module.requirements.providers.keys().map(|local| local.as_str());
                let known = bundled().iter().filter_map(|it| it.source().strip_prefix("hashicorp/"));
                return required.chain(known).map(|name| Completion::new(name, CompletionKind::Module)).collect();
            }
            "dynamic" => {
                let Some((schema, nested)) = self.schema_around(&typing.blocks) else { return Vec::new() };
                let Some(scope) = schema.scope(nested) else { return Vec::new() };
                let (docs, names) = (self.provider_docs(&schema), scope.names());
                let docs = docs.inside(&names);
                let item = |field: &Field| Completion {
                    documentation: documentation::of_field(&schema, &docs, &scope.path, field),
                    ..Completion::new(field.name.as_str(), CompletionKind::Block)
                };
                return scope
                    .shape
                    .fields
                    .iter()
                    .filter(|it| it.inner().is_some() && it.is_settable())
                    .map(item)
                    .collect();
            }
            _ => return Vec::new(),
        };
        self.resource_types(mode)
    }

    /// Lists the resource types that `check` accepts. Types of providers that are not used yet come last.
    fn resource_types(&self, mode: Mode) -> Vec<Completion> {
        let (root, unused) = (self.root(), self.unused_providers());
        let used = root.providers.values().map(|choice| (&**choice, Rank::Usual));
        let all = used.chain(unused.iter().map(|choice| (&**choice, Rank::Last)));
        let choices: Vec<(&ProviderChoice, Rank)> = all.filter(|(choice, _)| choice.schema.is_some()).collect();
        let mut items = Vec::new();
        for (choice, rank) in &choices {
            // Without a `provider` argument, the first word of a type decides which provider must have it.
            let belongs_to_other = |name: &str| {
                let source = self.module.requirements.source_of(&name.split('_').next().unwrap_or_default().into());
                source != choice.source && choices.iter().any(|(other, _)| other.source == source)
            };
            let is_too_new = |name: &str| name == "terraform_data" && !root.dialect.has(grammar::TERRAFORM_DATA);
            let origin = installed_origin(choice);
            let names =
                choice.installed_type_names(mode).into_iter().filter(|it| !belongs_to_other(it) && !is_too_new(it));
            items.extend(names.map(|name| Completion {
                deferred: Some(DeferredDocumentation::ResourceType(mode, choice.source.clone())),
                ..Completion::new(name, CompletionKind::ResourceType).detailed(&origin).ranked(*rank)
            }));
        }
        items
    }

    pub(super) fn unused_providers(&self) -> Vec<std::sync::Arc<ProviderChoice>> {
        let root = self.root();
        root.unused_providers(&self.checker.store().reader(), &self.checker.base_settings(root.folder()))
    }
}

/// Names the provider version, such as `hashicorp/aws 5.100.0`.
fn installed_origin(choice: &ProviderChoice) -> String {
    let release = choice.installed.filter(|_| choice.basis != Basis::Pinned).map(|it| &it.upper.version);
    let version = release.or(choice.version.as_ref()).map(|version| format!(" {version}"));
    format!("{}{}", choice.source, version.unwrap_or_default())
}

/// Removes each block of the language that may be written only once, and already is.
fn without_second_blocks(typing: &Typing, mut items: Vec<Completion>) -> Vec<Completion> {
    let Some((outer, grammar)) = typing.blocks.last().zip(grammar::block_at(&typing.kinds())) else { return items };
    let is_written = |kind: &str| outer.body.blocks_of(kind).any(|block| block.span.start != typing.word.start);
    items.retain(|item| grammar.block(&item.label).is_none_or(|it| it.is_repeatable || !is_written(it.name)));
    items
}

pub(super) fn argument(name: &str, is_required: bool) -> Completion {
    let rank = if is_required { Rank::First } else { Rank::Usual };
    Completion { snippet: Some(format!("{name} = $0")), rank, ..Completion::new(name, CompletionKind::Argument) }
}

/// Builds the item for a block. `header` is the block type, followed by one word for each label.
pub(super) fn block(header: &str, required: &[&str]) -> Completion {
    let (kind, labels) = header.split_once(' ').unwrap_or((header, ""));
    let mut stops = 1..;
    let labels: String = labels.split_whitespace().zip(&mut stops).map(|(_, stop)| format!(" \"${stop}\"")).collect();
    let width = required.iter().map(|name| name.len()).max().unwrap_or(0);
    let lines: String = required.iter().zip(stops).map(|(name, stop)| format!("\t{name:width$} = ${stop}\n")).collect();
    let snippet = format!("{kind}{labels} {{\n{}}}", if lines.is_empty() { "\t$0\n" } else { &lines });
    Completion { snippet: Some(snippet), ..Completion::new(kind, CompletionKind::Block) }
}

/// Builds one item that inserts all missing required arguments and blocks, if there are several.
fn all_required(items: &[Completion]) -> Option<Completion> {
    let is_missing = |item: &&Completion| item.rank == Rank::First && item.label.chars().all(is_name_part);
    let (arguments, blocks): (Vec<_>, Vec<_>) = items
        .iter()
        .filter(is_missing)
        .filter(|it| it.snippet.is_some())
        .partition(|it| it.kind == CompletionKind::Argument);
    let names: Vec<&str> = arguments.iter().chain(&blocks).map(|item| item.label.as_str()).collect();
    let width = arguments.iter().map(|item| item.label.len()).max().unwrap_or(0);
    let line = |(index, name): (usize, &&str)| match index < arguments.len() {
        true => format!("{name:width$} = ${}", index + 1),
        false => format!("{name} {{\n\t${}\n}}", index + 1),
    };
    let snippet = Some(names.iter().enumerate().map(line).collect::<Vec<_>>().join("\n"));
    let item = Completion::text("all required arguments", CompletionKind::Block).detailed(names.join(", "));
    (names.len() > 1).then(|| Completion { snippet, needs_snippet: true, ..item.ranked(Rank::Fitting) })
}

/// Builds the items for a field. An attribute that holds objects is offered as a block first, and then as an argument.
fn field(schema: &BlockSchema, docs: &MemberDocs, path: &[&Field], field: &Field) -> impl Iterator<Item = Completion> {
    let is_required = schema.requires(path, field);
    let need = if is_required { "required" } else { "optional" };
    let as_block = field.inner().map(|inner| {
        let path = [path, &[field]].concat();
        let required = inner.fields.iter().filter(|it| schema.requires(&path, it) && it.inner().is_none());
        let rank = if is_required { Rank::First } else { Rank::Usual };
        let names: Vec<&str> = required.map(|field| field.name.as_str()).collect();
        block(&field.name, &names).ranked(rank).detailed(format!("block, {need}"))
    });
    let as_argument = (!field.is_block()).then(|| {
        let item = argument(&field.name, is_required).detailed(format!("{}, {need}", brief(field.ty())));
        if as_block.is_some() { item.ranked(Rank::Last) } else { item }
    });
    as_block.into_iter().chain(as_argument).map(|item| Completion {
        is_deprecated: field.is_deprecated(),
        documentation: documentation::of_field(schema, docs, path, field),
        ..item
    })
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
