//! `ignore_changes`: in the update plan, what it covers keeps its stored value.

use foreplan_syntax::{ExprKind, Name};
use foreplan_value::{AtPlan, Kind, Marks, Type, Value};

use super::{Argument, Config};
use crate::{Declaration, Field, Shape, static_path};

/// The paths in a resource's `ignore_changes`. The empty path means the whole resource.
pub fn ignored_paths(declaration: &Declaration) -> Vec<Vec<Name>> {
    let Some(attribute) = declaration.lifecycle("ignore_changes") else { return Vec::new() };
    match &attribute.value.kind {
        ExprKind::Tuple(items) => {
            let path = |item| static_path(item).filter(|path| *path != ["*"]).unwrap_or_default();
            items.iter().map(path).collect()
        }
        _ => vec![Vec::new()],
    }
}

pub(super) fn ignore(config: &mut Config, shape: Option<&Shape>, path: &[Name]) {
    let (first, rest) = path.split_first().map_or((None, path), |(first, rest)| (Some(first), rest));
    let is_named = |name: &Name| first.is_none_or(|first| first == name);
    for argument in config.arguments.iter_mut().filter(|argument| is_named(&argument.name)) {
        let field = shape.and_then(|shape| shape.field(&argument.name));
        ignore_argument(argument, field, rest);
    }
    for block in config.blocks.iter_mut().filter(|block| is_named(&block.name)) {
        let inner = shape.and_then(|shape| shape.field(&block.name)?.inner());
        // An index is taken to cover every block of the kind.
        let inside =
            rest.split_first().filter(|(index, _)| index.parse::<usize>().is_ok()).map_or(rest, |(_, inside)| inside);
        block.bodies.iter_mut().for_each(|(body, _)| ignore(body, inner, inside));
        if let Some(collection) = block.repeated_over.as_mut().filter(|_| inside.is_empty()) {
            ignore_argument(collection, None, &[]);
        }
    }
}

fn ignore_argument(argument: &mut Argument, field: Option<&Field>, inside: &[Name]) {
    let value = &argument.value;
    match (inside.first(), field.map(Field::ty), &value.kind) {
        // Terraform looks the key up in the new value, and an unknown map has none.
        (Some(_), Some(Type::Map(_)), Kind::Unknown(_)) => {}
        (Some(key), Some(Type::Map(element)), Kind::Mapping(_)) => {
            let keep =
                |(name, member): (Name, Value)| if name == *key { (name, stored(&member)) } else { (name, member) };
            let entries = value.entries().into_iter().flatten().map(keep).collect();
            argument.value = Value::map((**element).clone(), entries).with(&value.trail);
        }
        _ => (argument.value, argument.ignored) = (stored(value), true),
    }
}

fn stored(value: &Value) -> Value {
    if value.holds_unknown() || value.holds_unseen() {
        Value::opaque(value.ty(), AtPlan::Known)
    } else {
        value.without_marks(!Marks::HIDDEN)
    }
}
