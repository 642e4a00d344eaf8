//! A type that is either written in a variable block or defined by a schema.

use std::sync::Arc;

use foreplan_analysis::{At, Location, Source};
use foreplan_syntax::{Expr, ExprKind, Name};
use foreplan_value::Type;

use crate::schema::brief;

#[derive(Clone)]
pub enum ExpectedType {
    /// A type expression, without an enclosing `optional`.
    Written(Arc<Source>, Expr),
    Type(Type),
}

/// An attribute of an object type.
pub struct ObjectMember {
    pub name: Name,
    pub form: ExpectedType,
    pub is_required: bool,
    /// Its type in brief, and whether it is required, if that is known.
    pub detail: String,
    pub declared: Option<Location>,
}

impl ExpectedType {
    pub fn written(ty: At<Expr>) -> ExpectedType {
        ExpectedType::Written(ty.source.clone(), argument_of(ty.node, &["optional"]).unwrap_or(ty.node).clone())
    }

    /// Converts this to a [`Type`] whose objects have no attributes.
    pub fn outline(&self) -> Type {
        let ty = match self {
            ExpectedType::Type(ty) => return ty.clone(),
            ExpectedType::Written(_, ty) => ty,
        };
        let element = || self.element().map_or(Type::Dynamic, |element| element.outline());
        let keyword = match &ty.kind {
            ExprKind::Variable(name) => name.as_str(),
            ExprKind::Call(call) => call.name.text.as_str(),
            _ => "any",
        };
        match keyword {
            "string" => Type::String,
            "number" => Type::Number,
            "bool" => Type::Bool,
            "list" => Type::list(element()),
            "set" => Type::set(element()),
            "map" => Type::map(element()),
            "object" => Type::object(Vec::new()),
            _ => Type::Dynamic,
        }
    }

    pub fn element(&self) -> Option<ExpectedType> {
        match self {
            ExpectedType::Type(ty) => ty.element().cloned().map(ExpectedType::Type),
            ExpectedType::Written(source, ty) => {
                Some(ExpectedType::written(At { source, node: argument_of(ty, &["list", "set", "map"])? }))
            }
        }
    }

    pub fn members(&self) -> Vec<ObjectMember> {
        match self {
            ExpectedType::Type(Type::Object(members)) => {
                let member = |(name, ty): &(Name, Type)| {
                    let (name, form) = (name.clone(), ExpectedType::Type(ty.clone()));
                    ObjectMember { name, form, is_required: false, detail: brief(ty), declared: None }
                };
                members.iter().map(member).collect()
            }
            ExpectedType::Written(source, ty)
                if let Some(ExprKind::Object(items)) = argument_of(ty, &["object"]).map(|it| &it.kind) =>
            {
                let member = |item: &foreplan_syntax::ObjectItem| {
                    let ty = At { source, node: &item.value };
                    let (form, is_required) =
                        (ExpectedType::written(ty), argument_of(ty.node, &["optional"]).is_none());
                    let detail =
                        format!("{}, {}", brief(&form.outline()), if is_required { "required" } else { "optional" });
                    let declared = Some(ty.location_of(item.key.span));
                    Some(ObjectMember { name: item.key.as_str()?.clone(), form, is_required, detail, declared })
                };
                items.iter().filter_map(member).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn argument_of<'a>(ty: &'a Expr, constructors: &[&str]) -> Option<&'a Expr> {
    let ExprKind::Call(call) = &ty.kind else { return None };
    call.arguments.first().filter(|_| constructors.contains(&call.name.text.as_str()))
}
