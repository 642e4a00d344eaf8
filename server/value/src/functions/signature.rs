//! How a built-in function is declared.

use super::Invocation;
use crate::error::Result;
use crate::{Dialect, Engine, Type, Value};

pub(crate) type FunctionBody = fn(&Invocation, &[Value]) -> Result<Value>;
pub(crate) type TypeRule = fn(&Invocation, &[Value]) -> Result<Type>;

/// A function as completion and signature help show it.
#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
    /// Takes any number of further arguments.
    pub variadic: Option<Parameter>,
    pub returns: Type,
    pub summary: &'static str,
    /// The first minor version of Terraform 1 that has it.
    pub terraform: Option<u32>,
    /// The first minor version of OpenTofu 1 that has it.
    pub opentofu: Option<u32>,
    pub(crate) body: FunctionBody,
    /// The result's type, for when the body does not run. Without it, `returns`.
    pub(crate) type_rule: Option<TypeRule>,
    /// The body accepts collections with any members, and handles the trails itself.
    pub(crate) keeps_shape: bool,
    /// The engines that do not refine an unknown result as not null.
    nullable_in: Vec<Engine>,
    /// Whether these arguments remove every part of `plantimestamp()` that changes within a day.
    pub(crate) settles: Option<fn(&[Value]) -> bool>,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub ty: Type,
    pub(crate) accepts: Accepts,
}

bitflags::bitflags! {
    /// What reaches the body, besides constants.
    #[derive(Debug, Clone, Copy)]
    pub(crate) struct Accepts: u8 {
        const NULL = 1;
        const UNKNOWN = 1 << 1;
        /// A null or an unknown of no type. Otherwise one makes the result an unknown of no type.
        const UNTYPED = 1 << 2;
        const OPAQUE = 1 << 3;
        /// A null of no type, where an unknown of no type does not.
        const UNTYPED_NULL = 1 << 4;
    }
}

/// `declaration` reads `name(first: type, ...rest: type +FLAG) type`, with the flags of [`Accepts`].
///
/// The body runs only on constants, and its result depends on the whole of each.
pub(crate) fn define(declaration: &'static str, summary: &'static str, body: FunctionBody) -> Signature {
    let (name, rest) = declaration.split_once('(').expect("a declaration has parameters");
    let (parameters, returns) = rest.rsplit_once(") ").expect("a declaration has a result");
    let mut parameters: Vec<Parameter> = parameters.split_terminator(", ").map(parameter).collect();
    let variadic = parameters.pop_if(|last| last.name.starts_with("..."));
    Signature {
        name,
        parameters,
        variadic: variadic.map(|it| Parameter { name: it.name.trim_start_matches('.'), ..it }),
        returns: named_type(returns),
        summary,
        terraform: Some(0),
        opentofu: Some(0),
        body,
        type_rule: None,
        keeps_shape: false,
        nullable_in: Vec::new(),
        settles: None,
    }
}

fn parameter(text: &'static str) -> Parameter {
    let (name, rest) = text.split_once(": ").expect("a parameter has a type");
    let mut words = rest.split(" +");
    let ty = named_type(words.next().unwrap_or_default());
    Parameter { name, ty, accepts: words.map(|flag| Accepts::from_name(flag).expect("a known flag")).collect() }
}

fn named_type(text: &str) -> Type {
    match (text, text.strip_suffix(')').and_then(|text| text.split_once('('))) {
        ("any", _) => Type::Dynamic,
        ("bool", _) => Type::Bool,
        ("number", _) => Type::Number,
        ("string", _) => Type::String,
        (_, Some(("list", element))) => Type::list(named_type(element)),
        (_, Some(("set", element))) => Type::set(named_type(element)),
        (_, Some(("map", element))) => Type::map(named_type(element)),
        _ => unreachable!("`{text}` is not a type"),
    }
}

impl Signature {
    pub fn is_in(&self, dialect: Dialect) -> bool {
        let since = if dialect.engine == Engine::Terraform { self.terraform } else { self.opentofu };
        since.is_some_and(|since| dialect.minor >= since)
    }

    pub(crate) fn parameter(&self, index: usize) -> Option<&Parameter> {
        self.parameters.get(index).or(self.variadic.as_ref())
    }

    pub(crate) fn since(self, terraform: Option<u32>, opentofu: Option<u32>) -> Self {
        Signature { terraform, opentofu, ..self }
    }

    pub(crate) fn typed_by(self, rule: TypeRule) -> Self {
        Signature { type_rule: Some(rule), ..self }
    }

    pub(crate) fn settled_by(self, test: fn(&[Value]) -> bool) -> Self {
        Signature { settles: Some(test), ..self }
    }

    pub(crate) fn keeping_shape(self) -> Self {
        Signature { keeps_shape: true, ..self }
    }

    pub(crate) fn nullable(self) -> Self {
        Signature { nullable_in: vec![Engine::Terraform, Engine::OpenTofu], ..self }
    }

    pub(crate) fn nullable_in(self, engine: Engine) -> Self {
        Signature { nullable_in: vec![engine], ..self }
    }

    pub(crate) fn refines_result(&self, dialect: Dialect) -> bool {
        !self.nullable_in.contains(&dialect.engine)
    }
}
