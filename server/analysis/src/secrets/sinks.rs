//! Finds the places where a root uses a secret: sensitive arguments, variables and outputs.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use foreplan_schemas::conventions::{is_public_collection, is_public_name, is_secret_name};
use foreplan_schemas::{self as schemas, Nesting};
use foreplan_syntax::{Attribute, Block, Expr, Name};

use super::evident::{self, Evidence};
use super::flow::{Certainty, Flow, Owner};
use super::text::Extent;
use super::{SecretPath, Selector};
use crate::{At, Declaration, Field, FieldKind, Module, ObjectName, Shape, Source, is_meta_argument, is_meta_block};

/// Some schemas nest blocks very deeply, and a secret is never that far down in one argument.
const MAX_SCHEMA_DEPTH: usize = 4;
/// A name that differs from a sensitive one by at most this many edits is taken to be a misspelling of it.
const MAX_TYPOS: usize = 2;

/// What a schema says about the inside of a block.
#[derive(Clone, Copy)]
enum Schema<'s> {
    Top(&'s Shape),
    Nested(&'static schemas::Block),
    Missing,
}

/// The secret parts of the arguments of one block.
type SecretArguments<'a> = Vec<(At<'a, Expr>, SecretPath, Certainty)>;

pub(super) fn add_all(flow: &mut Flow) {
    let root = flow.root;
    for (index, node) in flow.modules.clone().into_iter().enumerate() {
        let (module, owner) = (&*node.module, Owner::Module(index));
        module.sources.iter().for_each(|source| add_evident(flow, owner, source));
        add_declarations(flow, index, module);
        (0..module.resources.len()).for_each(|position| add_resource(flow, index, position));
        for (name, declaration) in &module.providers {
            let kind =
                root.providers.named(module, &name.local).and_then(|provider| provider.installed_configuration());
            add_arguments(flow, index, declaration, kind.as_ref().map(|it| &it.shape));
        }
        for (call, child) in module.calls.values().zip(&node.children) {
            let Ok(child) = child else { continue };
            for input in call.inputs().filter(|it| is_misspelled_secret_input(&it.name.text, &child.module)) {
                flow.add(owner, input.expr(), Vec::new(), Certainty::Declared);
            }
        }
    }
    root.variable_files.iter().for_each(|source| add_evident(flow, Owner::VariableFile, source));
    let Some(unit) = &root.unit else { return };
    unit.files.iter().for_each(|source| add_evident(flow, Owner::Terragrunt, source));
    for name in unit.inputs.keys().filter(|name| is_misspelled_secret_input(name, &root.tree.module)) {
        flow.add_unit_input(name, &[], Certainty::Declared);
    }
}

fn add_evident<'a>(flow: &mut Flow<'a>, owner: Owner, source: &'a Arc<Source>) {
    flow.secrets.text.add_if_broken(source);
    evident::search(source, &mut |block, evidence| {
        // A default is evaluated before there is a root, so the variable has to be searched for secrets.
        if let Some(node) = block.filter(|block| block.kind.text == "variable") {
            flow.secrets.parts.entry(At { source, node }.site()).or_default();
        }
        match evidence {
            Evidence::Value(node) => {
                flow.record(At { source, node }.site(), &[]);
                flow.add(owner, At { source, node }, Vec::new(), Certainty::Inferred);
            }
            Evidence::Inside(node, span) => {
                flow.record(At { source, node }.site(), &[]);
                flow.secrets.text.add(source, span, Extent::Literals);
                node.for_each_child(&mut |node| {
                    if span.contains(node.span) {
                        flow.add(owner, At { source, node }, Vec::new(), Certainty::Inferred);
                    }
                });
            }
        }
    });
}

fn add_declarations<'a>(flow: &mut Flow<'a>, index: usize, module: &'a Module) {
    let certainty = |name: &Name, declaration: &Declaration| match declaration.is_sensitive() {
        true => Some(Certainty::Declared),
        false => is_secret_name(name).then_some(Certainty::Inferred),
    };
    for (name, declaration) in &module.variables {
        certainty(name, declaration).inspect(|certainty| flow.add_variable(index, name, &[], *certainty));
    }
    for (name, declaration) in &module.outputs {
        if let Some(certainty) = certainty(name, declaration)
            && let Some(value) = declaration.attribute("value")
        {
            flow.add(Owner::Module(index), value.expr(), Vec::new(), certainty);
        }
    }
}

/// Few resources set a secret, and many roots can share a module, so the module remembers those that do not.
fn add_resource(flow: &mut Flow, index: usize, position: usize) {
    let (root, module) = (flow.root, &*flow.modules[index].module);
    let (name, declaration) = module.resources.get_index(position).expect("the position is of this module");
    let Some(provider) = root.providers.of_resource(module, position) else {
        add_arguments(flow, index, declaration, None);
        return;
    };
    let without_secrets = &module.providers_without_secrets[position];
    if without_secrets.load(Ordering::Relaxed) != provider.fingerprint
        && !add_arguments(flow, index, declaration, provider.resource_type(name).as_ref().map(|kind| &kind.shape))
    {
        without_secrets.store(provider.fingerprint, Ordering::Relaxed);
    }
}

/// Returns whether any argument is a secret.
fn add_arguments<'a>(flow: &mut Flow<'a>, module: usize, declaration: &'a Declaration, shape: Option<&Shape>) -> bool {
    let (mut found, schema) = (Vec::new(), shape.map_or(Schema::Missing, Schema::Top));
    let others = flow.redefinitions[module].blocks(|| ObjectName::of(declaration.block().node));
    let arguments = others.iter().flat_map(|block| block.attributes()).filter(|it| !is_meta_argument(&it.name.text));
    arguments.chain(declaration.own_arguments()).for_each(|argument| search_argument(argument, schema, &mut found));
    let blocks = others.iter().flat_map(|block| block.blocks()).filter(|it| !is_meta_block(&it.kind.text));
    blocks.chain(declaration.own_blocks()).for_each(|block| search_block(block, schema, &mut found));
    let has_secret = !found.is_empty();
    found.into_iter().for_each(|(value, path, certainty)| flow.add(Owner::Module(module), value, path, certainty));
    has_secret
}

fn search_block<'a>(block: At<'a, Block>, outer: Schema, found: &mut SecretArguments<'a>) {
    let Some(content) = block.content() else { return };
    let schema = match outer.member(block.generated_kind()) {
        Some(member) if is_sensitive(member) => Schema::Missing,
        Some(member) if let Some((_, nested)) = nested_schema(member) => Schema::Nested(nested),
        Some(_) => return,
        None => Schema::Missing,
    };
    content.attributes().for_each(|argument| search_argument(argument, schema, found));
    content.blocks().for_each(|inner| search_block(inner, schema, found));
}

fn search_argument<'a>(argument: At<'a, Attribute>, schema: Schema, found: &mut SecretArguments<'a>) {
    let name = &argument.name.text;
    let mut add = |path: &[Selector], certainty| found.push((argument.expr(), path.to_vec(), certainty));
    match (schema.member(name), schema) {
        (Some(member), _) => {
            for_each_sensitive_path(member, &mut Vec::new(), &mut |path| add(path, Certainty::Declared))
        }
        (None, Schema::Missing) if !is_public_name(name) => add(&[], Certainty::Possible),
        (None, Schema::Missing) if !is_public_collection(name) => add(&[Selector::NonPublicKey], Certainty::Possible),
        (None, _) if schema.sensitive_names().into_iter().any(|other| is_misspelling(name, other)) => {
            add(&[], Certainty::Declared);
        }
        (None, _) => {}
    }
}

impl Schema<'_> {
    fn member(self, name: &str) -> Option<FieldKind> {
        match self {
            Schema::Top(shape) => shape.field(name).map(|field| field.kind),
            Schema::Nested(block) => block
                .attribute(name)
                .map(FieldKind::Attribute)
                .or_else(|| block.nested_block(name).map(FieldKind::Block)),
            Schema::Missing => None,
        }
    }

    /// Includes the arguments that the schema does not mark, but whose name says that they are secrets.
    fn sensitive_names(self) -> Vec<&'static Name> {
        let attributes: Vec<&schemas::Attribute> = match self {
            Schema::Top(shape) => shape.fields.iter().filter_map(Field::attribute).collect(),
            Schema::Nested(block) => block.attributes.iter().collect(),
            Schema::Missing => Vec::new(),
        };
        let secret = attributes.into_iter().filter(|it| it.is_secret() || is_secret_name(&it.name));
        secret.map(|attribute| &attribute.name).collect()
    }
}

fn is_sensitive(member: FieldKind) -> bool {
    matches!(member, FieldKind::Attribute(attribute) if attribute.is_secret())
}

fn nested_schema(member: FieldKind) -> Option<(Nesting, &'static schemas::Block)> {
    match member {
        FieldKind::Attribute(attribute) => attribute.nested.as_deref().map(|(nesting, block)| (*nesting, block)),
        FieldKind::Block(nested) => Some((nested.nesting, &nested.block)),
        FieldKind::Member(_) => None,
    }
}

/// Visits the sensitive parts of an argument. In JSON, blocks are written as arguments too.
fn for_each_sensitive_path(member: FieldKind, path: &mut SecretPath, visit: &mut dyn FnMut(&[Selector])) {
    if is_sensitive(member) {
        return visit(path);
    }
    let length = path.len();
    let Some((nesting, block)) = nested_schema(member).filter(|_| length < MAX_SCHEMA_DEPTH) else { return };
    let attributes = block.attributes.iter().map(|it| (&it.name, FieldKind::Attribute(it)));
    for (name, inner) in attributes.chain(block.blocks.iter().map(|it| (&it.name, FieldKind::Block(it)))) {
        path.extend((nesting == Nesting::Map).then_some(Selector::AnyMember));
        path.push(Selector::Key(name.clone()));
        for_each_sensitive_path(inner, path, visit);
        path.truncate(length);
    }
}

fn is_misspelled_secret_input(name: &str, callee: &Module) -> bool {
    !callee.variables.contains_key(name)
        && (callee.variables.iter())
            .any(|(other, it)| is_misspelling(name, other) && (it.is_sensitive() || is_secret_name(other)))
}

fn is_misspelling(written: &str, meant: &str) -> bool {
    written.len().abs_diff(meant.len()) <= MAX_TYPOS
        && rapidfuzz::distance::osa::distance(written.chars(), meant.chars()) <= MAX_TYPOS
}
