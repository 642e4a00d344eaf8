//! Type constraints, with optional attributes and their defaults.

mod interface;

use foreplan_syntax::{Call, Expr, ExprKind, Name, ObjectItem};

use crate::error::{Result, fail};
use crate::types::{find_by_name, sorted_by_name};
use crate::{Dialect, FileId, Kind, Opaque, Scope, Type, Unknown, Value, convert, evaluate};

/// The `type` of a variable, with the defaults of its optional attributes.
#[derive(Debug, Clone)]
pub struct Constraint {
    ty: Type,
    /// One for each part of the type, or none if nothing beneath is optional.
    parts: Vec<Constraint>,
    /// For an optional attribute, the value to use when it is absent or null.
    fallback: Option<Value>,
}

impl Constraint {
    pub fn from_expr(expr: &Expr, file: FileId, scope: &dyn Scope) -> Result<Constraint> {
        match &expr.without_parentheses().kind {
            ExprKind::Variable(keyword) => Constraint::from_keyword(keyword),
            // The quoted forms of Terraform 0.11, and every type in a .tf.json file.
            ExprKind::String(text) => match foreplan_syntax::parse_expression(text) {
                Ok(inner) if inner.as_str().is_none() => Constraint::from_expr(&inner, file, scope),
                _ => fail("this expression is not a type"),
            },
            ExprKind::Call(call) => Constraint::from_call(call, file, scope),
            _ => fail("this expression is not a type"),
        }
    }

    fn from_keyword(keyword: &str) -> Result<Constraint> {
        let ty = match keyword {
            "any" => Type::Dynamic,
            "bool" => Type::Bool,
            "number" => Type::Number,
            "string" => Type::String,
            "list" => Type::list(Type::Dynamic),
            "map" => Type::map(Type::Dynamic),
            _ => return fail(format!("`{keyword}` is not a type")),
        };
        Ok(Constraint { ty, parts: Vec::new(), fallback: None })
    }

    fn from_call(call: &Call, file: FileId, scope: &dyn Scope) -> Result<Constraint> {
        let name = call.name.text.as_str();
        let [argument] = &*call.arguments else { return fail(format!("`{name}` takes one argument in a type")) };
        let part = |expr: &Expr| Constraint::from_expr(expr, file, scope);
        let (layout, mut parts): (Type, Vec<Constraint>) = match (name, &argument.without_parentheses().kind) {
            ("list", _) => (Type::list(Type::Dynamic), vec![part(argument)?]),
            ("set", _) => (Type::set(Type::Dynamic), vec![part(argument)?]),
            ("map", _) => (Type::map(Type::Dynamic), vec![part(argument)?]),
            ("tuple", ExprKind::Tuple(items)) => {
                (Type::Tuple([].into()), items.iter().map(part).collect::<Result<_>>()?)
            }
            ("object", ExprKind::Object(items)) => {
                let attributes = items.iter().map(|item| Constraint::attribute(item, file, scope));
                let attributes = sorted_by_name(attributes.collect::<Result<_>>()?);
                let (names, parts): (Vec<_>, _) =
                    attributes.into_iter().map(|(name, it)| ((name, Type::Dynamic), it)).unzip();
                (Type::Object(names.into()), parts)
            }
            _ => return fail(format!("this call of `{name}` is not a valid type")),
        };
        let ty = layout.with_parts(parts.iter().map(Constraint::ty));
        if parts.iter().all(|part| part.parts.is_empty() && part.fallback.is_none()) {
            parts.clear();
        }
        Ok(Constraint { ty, parts, fallback: None })
    }

    fn attribute(item: &ObjectItem, file: FileId, scope: &dyn Scope) -> Result<(Name, Constraint)> {
        let Some(name) = item.key.as_str() else {
            return fail("the attribute names of an object type must be literals");
        };
        let arguments = match &item.value.without_parentheses().kind {
            ExprKind::Call(call) if call.name.text == "optional" => &*call.arguments,
            _ => return Ok((name.clone(), Constraint::from_expr(&item.value, file, scope)?)),
        };
        let ([ty] | [ty, _]) = arguments else { return fail("`optional` takes a type and at most one default") };
        let constraint = Constraint::from_expr(ty, file, scope)?;
        let fallback = match arguments.get(1) {
            Some(default) => constraint.apply(&evaluate(default, file, scope, &[])?, scope.dialect())?,
            None => Value::null(constraint.ty()),
        };
        Ok((name.clone(), Constraint { fallback: Some(fallback), ..constraint }))
    }

    pub fn ty(&self) -> Type {
        self.ty.clone()
    }

    /// The defaults of its optional attributes that are not null, at any depth.
    pub fn defaults(&self) -> Vec<Value> {
        let own = self.fallback.iter().filter(|fallback| !fallback.is_null()).cloned();
        own.chain(self.parts.iter().flat_map(Constraint::defaults)).collect()
    }

    /// Fills in the defaults, then converts.
    pub fn apply(&self, value: &Value, dialect: Dialect) -> Result<Value> {
        convert(&self.fill(value, dialect), &self.ty, dialect)
    }

    /// The constraints one level down. It is empty if nothing beneath is optional.
    pub fn parts(&self) -> &[Constraint] {
        &self.parts
    }

    /// Whether it is the constraint of an `optional` attribute.
    pub fn is_optional(&self) -> bool {
        self.fallback.is_some()
    }

    /// The [parts](Self::parts) of an object type, with their names.
    pub fn attributes(&self) -> impl Iterator<Item = (&Name, &Constraint)> {
        let names: &[(Name, Type)] = if let Type::Object(attributes) = &self.ty { attributes } else { &[] };
        names.iter().map(|(name, _)| name).zip(&self.parts)
    }

    fn fill(&self, value: &Value, dialect: Dialect) -> Value {
        let Some(first) = self.parts.first() else { return value.clone() };
        let filled = match (&value.kind, &self.ty) {
            (Kind::Null(ty), _) => Value::null(self.widen(ty)),
            (Kind::Unknown(unknown), _) => {
                return Unknown { ty: self.widen(&unknown.ty), ..(**unknown).clone() }
                    .build(dialect, value.trail.clone());
            }
            (Kind::Opaque(opaque), _) => {
                let is_collection = self.ty.element().is_some();
                let fill_members = |seen: &Value| {
                    if is_collection { self.fill(seen, dialect) } else { self.fill_present(seen, dialect) }
                };
                Value::partly(Opaque {
                    ty: self.widen(&opaque.ty),
                    at_plan: opaque.at_plan,
                    seen: opaque.seen.as_ref().map(fill_members),
                    typical: opaque
                        .typical
                        .as_ref()
                        .map(|it| if is_collection { first.fill(it, dialect) } else { it.clone() }),
                    text: None,
                })
            }
            (Kind::Mapping(mapping), Type::Object(_)) => {
                let attribute = |(name, part): (&Name, &Constraint)| {
                    let member =
                        find_by_name(&mapping.entries, name).map(|member| part.fill_attribute(member, dialect));
                    Some((name.clone(), member.or_else(|| part.fallback.clone())?))
                };
                Value::object(self.attributes().filter_map(attribute).collect())
            }
            (Kind::Mapping(mapping), Type::Map(_)) => {
                Value::object(mapping.entries.iter().map(|(key, it)| (key.clone(), first.fill(it, dialect))).collect())
            }
            (Kind::Sequence(sequence), _) if self.ty.is_sequence() => {
                let parts = self.parts.iter().cycle();
                let items: Vec<Value> =
                    sequence.items.iter().zip(parts).map(|(it, part)| part.fill(it, dialect)).collect();
                match items.first() {
                    Some(member) if value.is_set() => Value::set(member.ty(), items),
                    _ => Value::tuple(items),
                }
            }
            _ => return value.clone(),
        };
        filled.with(&value.trail)
    }

    /// For the seen part of an object, where an absent attribute may be among the rest.
    fn fill_present(&self, seen: &Value, dialect: Dialect) -> Value {
        let attribute =
            |(name, part): (&Name, &Constraint)| Some((name.clone(), part.fill_attribute(&seen.get(name)?, dialect)));
        if seen.as_mapping().is_some() {
            Value::object(self.attributes().filter_map(attribute).collect())
        } else {
            seen.clone()
        }
    }

    fn fill_attribute(&self, member: &Value, dialect: Dialect) -> Value {
        match &self.fallback {
            Some(fallback) if member.is_null() && !fallback.is_null() => fallback.clone().with(&member.trail),
            _ => self.fill(member, dialect),
        }
    }

    /// The type that a value of type `ty` has once its optional attributes are there.
    fn widen(&self, ty: &Type) -> Type {
        match &self.ty {
            _ if self.parts.is_empty() => ty.clone(),
            Type::Object(_) if ty.is_mapping() => {
                let attribute = |(name, part): (&Name, &Constraint)| {
                    let given = ty.attribute(name).or(ty.element().filter(|_| part.fallback.is_none()));
                    let widened = given.map(|given| part.widen(given));
                    Some((name.clone(), widened.or_else(|| part.fallback.as_ref().map(Value::ty))?))
                };
                Type::Object(self.attributes().filter_map(attribute).collect())
            }
            _ => ty.with_parts(ty.parts().zip(self.parts.iter().cycle()).map(|(given, part)| part.widen(given))),
        }
    }
}
