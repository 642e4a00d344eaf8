//! The evaluated body of a block.

use foreplan_syntax::{Attribute, Block, Expr, ExprKind, Name};
use foreplan_value::{Kind, Marks, Scope, Site, Trail, Type, Value, convert};
use smallvec::SmallVec;
use smol_str::format_smolstr;

use super::Cause;
use super::evaluator::{Bindings, Evaluator};
use super::members::{Member, key_and_value};
use super::parts::{assumed, unknowns};
use crate::{At, Declaration, Field, FieldKind, Shape, static_path};

/// The evaluated arguments and nested blocks of one body.
#[derive(Debug, Clone, Default)]
pub struct Config {
    pub arguments: Vec<Argument>,
    pub blocks: Vec<Nested>,
    /// A syntax error may have cost an argument.
    pub damaged: bool,
}

#[derive(Debug, Clone)]
pub struct Argument {
    pub name: Name,
    pub site: Site,
    /// Converted to the schema's type, where it can be.
    pub value: Value,
    /// The form of the expression rules out null, whatever its value is.
    pub never_null: bool,
    /// In the update plan: `ignore_changes` covers all of it.
    pub ignored: bool,
}

/// One block as written. A `dynamic` one has a body for each member of its collection.
#[derive(Debug, Clone)]
pub struct Nested {
    pub name: Name,
    pub site: Site,
    /// Each with the assumptions that its existence depends on.
    pub bodies: Vec<(Config, Trail)>,
    /// The `for_each` of a dynamic block.
    pub repeated_over: Option<Argument>,
}

/// An argument at any depth, or the collection of a dynamic block.
#[derive(Clone, Copy)]
pub struct Leaf<'a, 'p> {
    pub path: &'p [&'a Name],
    /// For a field inside an attribute that is written as blocks, that attribute.
    pub field: Option<&'a Field>,
    pub argument: &'a Argument,
    pub is_collection: bool,
    pub premise: &'p Trail,
}

impl Leaf<'_, '_> {
    /// The members of a dynamic block's collection count only where its body uses them.
    pub fn trail(&self) -> Trail {
        if self.is_collection { self.argument.value.trail.as_condition() } else { self.argument.value.deep_trail() }
    }

    pub fn marks(&self) -> Marks {
        if self.is_collection { self.argument.value.trail.marks() } else { self.argument.value.marks() }
    }

    /// Whether it is at a path of a saved plan, or above or below that. Indexes are ignored.
    pub fn is_on(&self, path: &[serde_json::Value]) -> bool {
        self.path.iter().zip(path.iter().filter_map(|step| step.as_str())).all(|(own, name)| *own == name)
    }

    pub fn name(&self) -> String {
        self.path.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(".")
    }
}

impl Config {
    /// None if it is not written, or null.
    pub fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.name == name && !argument.value.is_null())
    }

    pub fn blocks_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Nested> {
        self.blocks.iter().filter(move |block| block.name == name)
    }

    /// The arguments at a path with dots, each with the assumptions that its blocks depend on.
    pub fn arguments_at(&self, path: &str) -> Vec<(&Argument, Trail)> {
        let Some((first, rest)) = path.split_once('.') else {
            return self.argument(path).map(|argument| (argument, Trail::EMPTY)).into_iter().collect();
        };
        let bodies = self.blocks.iter().filter(|block| block.name == first).flat_map(|block| &block.bodies);
        bodies
            .flat_map(|(body, outer)| {
                body.arguments_at(rest).into_iter().map(move |(found, inner)| (found, outer.join(&inner)))
            })
            .collect()
    }

    pub fn for_each_leaf<'a>(&'a self, shape: Option<&'a Shape>, visit: &mut dyn FnMut(Leaf<'a, '_>)) {
        self.descend(shape, None, &mut Vec::new(), &Trail::EMPTY, visit);
    }

    fn descend<'a>(
        &'a self,
        shape: Option<&'a Shape>,
        owner: Option<&'a Field>,
        path: &mut Vec<&'a Name>,
        premise: &Trail,
        visit: &mut dyn FnMut(Leaf<'a, '_>),
    ) {
        let field_of = |name: &Name| owner.or_else(|| shape?.field(name));
        for argument in &self.arguments {
            path.push(&argument.name);
            visit(Leaf { path, field: field_of(&argument.name), argument, is_collection: false, premise });
            path.pop();
        }
        for block in &self.blocks {
            let field = field_of(&block.name);
            path.push(&block.name);
            if let Some(argument) = &block.repeated_over {
                visit(Leaf { path, field, argument, is_collection: true, premise });
            }
            let owner = field.filter(|field| field.attribute().is_some());
            for (body, own) in &block.bodies {
                body.descend(field.and_then(Field::inner), owner, path, &premise.join(own), visit);
            }
            path.pop();
        }
    }

    /// The trail of all that is known only after apply, if anything is.
    pub fn unknowns(&self) -> Option<Trail> {
        let mut trails = Vec::new();
        self.for_each_leaf(None, &mut |Leaf { argument, is_collection, premise, .. }| {
            if !is_collection || argument.value.is_unknown() {
                trails.extend(unknowns(&argument.value, argument.site).map(|trail| trail.join(premise)));
            }
        });
        if trails.iter().any(|trail| !trail.has(Marks::ASSUMED)) {
            trails.retain(|trail| !trail.has(Marks::ASSUMED));
        }
        (!trails.is_empty()).then(|| trails.into_iter().collect())
    }

    /// The marks on any argument or collection, at any depth.
    pub fn marks(&self) -> Marks {
        let own = self.arguments.iter().chain(self.blocks.iter().flat_map(|block| &block.repeated_over));
        let nested = self.blocks.iter().flat_map(|block| &block.bodies).map(|(body, _)| body.marks());
        own.map(|argument| argument.value.marks()).chain(nested).collect()
    }

    pub(super) fn holds_opaque(&self) -> bool {
        let mut bodies = self.blocks.iter().flat_map(|block| &block.bodies);
        self.arguments.iter().any(|it| it.value.holds_opaque()) || bodies.any(|(body, _)| body.holds_opaque())
    }

    pub fn trail(&self) -> Trail {
        let mut trail = Trail::EMPTY;
        self.for_each_leaf(None, &mut |leaf| trail = trail.join(&leaf.trail()));
        trail
    }
}

impl Evaluator<'_> {
    pub(super) fn config_of(&self, declaration: &Declaration, shape: Option<&Shape>, bindings: &Bindings) -> Config {
        let body = self.body(declaration.own_arguments(), declaration.own_blocks(), shape, bindings);
        Config { damaged: declaration.is_damaged(), ..body }
    }

    pub(super) fn argument(&self, attribute: At<Attribute>, bindings: &Bindings) -> Argument {
        let value = self.value_of(attribute.expr(), bindings);
        let (name, never_null) = (attribute.name.text.clone(), is_never_null(&attribute.value));
        Argument { name, site: attribute.site(), value, never_null, ignored: false }
    }

    pub(super) fn body<'b>(
        &self,
        attributes: impl Iterator<Item = At<'b, Attribute>>,
        blocks: impl Iterator<Item = At<'b, Block>>,
        shape: Option<&Shape>,
        bindings: &Bindings,
    ) -> Config {
        // A plan keeps many thousands of bodies, so their lists get no spare room.
        let (attributes, blocks): (SmallVec<[_; 16]>, SmallVec<[_; 8]>) = (attributes.collect(), blocks.collect());
        let (arguments, nested) = (Vec::with_capacity(attributes.len()), Vec::with_capacity(blocks.len()));
        let mut config = Config { arguments, blocks: nested, damaged: false };
        for attribute in attributes {
            self.add_argument(&mut config, self.argument(attribute, bindings), shape);
        }
        for block in blocks {
            let inner = shape.and_then(|shape| shape.field(block.generated_kind())?.inner());
            config.blocks.push(match block.kind.text.as_str() {
                "dynamic" => self.dynamic(block, inner, bindings),
                _ => {
                    let bodies = vec![(self.nested_body(block, inner, bindings), Trail::EMPTY)];
                    Nested { name: block.kind.text.clone(), site: block.site(), bodies, repeated_over: None }
                }
            });
        }
        config
    }

    fn nested_body(&self, block: At<Block>, shape: Option<&Shape>, bindings: &Bindings) -> Config {
        Config { damaged: block.body.damaged, ..self.body(block.attributes(), block.blocks(), shape, bindings) }
    }

    fn add_argument(&self, config: &mut Config, mut argument: Argument, shape: Option<&Shape>) {
        let Some(field) = shape.and_then(|shape| shape.field(&argument.name)) else {
            return config.arguments.push(argument);
        };
        if let FieldKind::Block(_) = field.kind {
            return config.blocks.push(self.blocks_from_json(argument, field));
        }
        let converted = convert(&argument.value, field.ty(), self.dialect());
        // The fields of a nested type are mostly optional, so the value may be right although it lacks some.
        let is_nested = field.attribute().is_some_and(|it| it.nested.is_some());
        let check_nested = |error| {
            if !is_nested {
                return Err(error);
            }
            let filled = with_missing_fields(&argument.value, field.ty());
            convert(&filled, field.ty(), self.dialect()).map(|_| None)
        };
        match converted.map(Some).or_else(check_nested) {
            Ok(Some(converted)) => argument.value = self.carried(&argument.value, converted),
            Ok(None) => {}
            // JSON writes blocks as such values.
            Err(_) if self.is_in_json(argument.site) => {}
            Err(error) => {
                // A collection is no string, whatever is assumed of its members.
                let is_primitive = matches!(field.ty(), Type::Bool | Type::Number | Type::String);
                let premise = if is_primitive { argument.value.trail.clone() } else { argument.value.deep_trail() };
                self.fail(argument.site, Cause::Argument(error), &premise);
                argument.value = self.failed(Value::unseen()).with(&argument.value.deep_trail().only(Marks::SENSITIVE));
            }
        }
        config.arguments.push(argument);
    }

    fn is_in_json(&self, site: Site) -> bool {
        self.module().sources.iter().any(|source| source.id == site.file && source.is_json())
    }

    /// In JSON, only the schema distinguishes a nested block from an object.
    fn blocks_from_json(&self, written: Argument, field: &Field) -> Nested {
        let body = |object: Value| {
            let mut body = Config { damaged: object.entries().is_none(), ..Config::default() };
            for (name, value) in object.entries().unwrap_or_default() {
                self.add_argument(
                    &mut body,
                    Argument { name, value, never_null: false, ..written.clone() },
                    field.inner(),
                );
            }
            (body, Trail::EMPTY)
        };
        let objects = written.value.items().unwrap_or_else(|| vec![written.value.clone()]);
        let bodies = objects.into_iter().filter(|object| !object.is_null()).map(body).collect();
        Nested { name: written.name.clone(), site: written.site, bodies, repeated_over: None }
    }

    fn dynamic(&self, block: At<Block>, shape: Option<&Shape>, bindings: &Bindings) -> Nested {
        let (name, site) = (block.generated_kind().clone(), block.site());
        let (Some(for_each), Some(content)) = (block.attribute("for_each"), block.content()) else {
            let bodies = vec![(Config { damaged: true, ..Config::default() }, Trail::EMPTY)];
            return Nested { name, site, bodies, repeated_over: None };
        };
        let collection = self.argument(for_each, bindings);
        if let Some(found) = super::repetition::other_than_a_collection(&collection.value) {
            self.fail(for_each.site(), Cause::repetition(None, found, &collection.value), &collection.value.trail);
        }
        let is_unknown = collection.value.is_unknown();
        if is_unknown && self.context.is_validation {
            let bodies = vec![(Config { damaged: true, ..Config::default() }, Trail::EMPTY)];
            return Nested { name, site, bodies, repeated_over: Some(collection) };
        }
        // Terraform does not evaluate the content then.
        let assumption =
            if is_unknown { assumed(site, format_smolstr!("there is a `{name}` block")) } else { Trail::EMPTY };
        let members = match &collection.value.kind {
            // Terraform makes one block in which every argument is unknown, and that stands for any number.
            Kind::Unknown(_) => {
                let unknown = Value::unknown(Type::Dynamic).with(&collection.value.trail);
                vec![Member { key: unknown.clone(), value: unknown, premise: Trail::EMPTY }]
            }
            _ => {
                let assumption = || format_smolstr!("there is a `{name}` block");
                self.members(&collection.value, collection.site, &assumption).unwrap_or_default()
            }
        };
        let iterator =
            block.attribute("iterator").and_then(|it| static_path(&it.value)?.pop()).unwrap_or_else(|| name.clone());
        let mut inner = bindings.to_vec();
        let bodies = members.into_iter().map(|Member { key, value, premise }| {
            inner.truncate(bindings.len());
            inner.push((iterator.clone(), key_and_value(key, value)));
            (self.assuming(&premise.join(&assumption), || self.nested_body(content, shape, &inner)), premise)
        });
        Nested { bodies: bodies.collect(), name, site, repeated_over: Some(collection) }
    }
}

/// A stand-in for a value, to check its type: each object has a null for the fields that it lacks, and what is not
/// known fits anything.
fn with_missing_fields(value: &Value, ty: &Type) -> Value {
    let filled = match (&value.kind, ty) {
        (Kind::Mapping(_), Type::Object(fields)) => {
            let field = |(name, ty): &(Name, Type)| {
                (
                    name.clone(),
                    value.get(name).map_or_else(|| Value::null(ty.clone()), |it| with_missing_fields(&it, ty)),
                )
            };
            Value::object(fields.iter().map(field).collect())
        }
        (Kind::Mapping(mapping), Type::Map(element)) => {
            let entries = mapping.entries().iter();
            Value::object(entries.map(|(key, it)| (key.clone(), with_missing_fields(it, element))).collect())
        }
        (Kind::Sequence(sequence), Type::List(element) | Type::Set(element)) => {
            Value::tuple(sequence.items().iter().map(|item| with_missing_fields(item, element)).collect())
        }
        (Kind::Null(_) | Kind::Unknown(_) | Kind::Opaque(_), _) | (_, Type::Dynamic) => Value::null(ty.clone()),
        _ => return value.clone(),
    };
    filled.with(&value.trail)
}

fn is_never_null(expr: &Expr) -> bool {
    match &expr.without_parentheses().kind {
        ExprKind::Template(parts) => parts.len() != 1,
        ExprKind::Call(call) => {
            let passes_null =
                ["lookup", "try", "one", "element", "nonsensitive", "sensitive", "convert", "ephemeralasnull"];
            let name = call.name.text.as_str();
            !(passes_null.contains(&name) || name.starts_with("to") || name.ends_with("decode") || name.contains("::"))
        }
        ExprKind::Conditional(parts) => parts[1..].iter().all(is_never_null),
        ExprKind::Null | ExprKind::Variable(_) | ExprKind::Traversal(_) | ExprKind::Broken => false,
        _ => true,
    }
}
