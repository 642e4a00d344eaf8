//! Which types convert to which, and the one type that several can share.

use crate::Type;

/// Whether some value of type `from` converts to `to`.
pub(crate) fn convertible(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Dynamic, _) | (_, Type::Dynamic) => true,
        _ if from.is_shared_with(to) => true,
        (Type::String, _) => to.is_primitive(),
        (Type::Bool | Type::Number, _) => from == to || *to == Type::String,
        (Type::Tuple(left), Type::Tuple(right)) => {
            left.len() == right.len() && left.iter().zip(right.iter()).all(|(from, to)| convertible(from, to))
        }
        (Type::Object(given), Type::Object(wanted)) => {
            // Both are sorted by name.
            let mut given = given.iter();
            wanted
                .iter()
                .all(|(name, to)| given.find(|it| it.0 == *name).is_some_and(|(_, from)| convertible(from, to)))
        }
        (Type::Map(element), Type::Object(_)) => to.parts().all(|to| convertible(element, to)),
        (Type::List(from) | Type::Set(from), Type::List(to) | Type::Set(to)) | (Type::Map(from), Type::Map(to)) => {
            convertible(from, to)
        }
        (Type::Tuple(_), Type::List(element) | Type::Set(element)) | (Type::Object(_), Type::Map(element)) => {
            element_for(from, element).is_some_and(|to| from.parts().all(|from| convertible(from, &to)))
        }
        _ => false,
    }
}

/// The element type that a tuple or object gets in a collection of `wanted`.
pub(crate) fn element_for(from: &Type, wanted: &Type) -> Option<Type> {
    if !wanted.is_dynamic() || from.length() == Some(0) {
        return Some(wanted.clone());
    }
    let element = unify(from.parts())?;
    let is_mixed = element.is_dynamic() && matches!(from, Type::Tuple(_)) && !from.parts().all(Type::is_dynamic);
    (!is_mixed).then_some(element)
}

/// `to`, with each `Dynamic` in it filled in from `from`.
pub(crate) fn resolve(from: &Type, to: &Type) -> Type {
    match (from, to) {
        (Type::Dynamic, _) => to.clone(),
        (_, Type::Dynamic) => from.clone(),
        _ if !to.has_dynamic() => to.clone(),
        (_, Type::List(element) | Type::Set(element) | Type::Map(element)) => {
            let shared = unify(from.parts()).unwrap_or(Type::Dynamic);
            to.with_parts(std::iter::once(resolve(&shared, element)))
        }
        (_, Type::Object(wanted)) => to.with_parts(
            wanted.iter().map(|(name, to)| resolve(from.attribute(name).or(from.element()).unwrap_or(to), to)),
        ),
        (Type::Tuple(_), Type::Tuple(_)) if from.length() == to.length() => {
            to.with_parts(from.parts().zip(to.parts()).map(|(from, to)| resolve(from, to)))
        }
        _ => to.clone(),
    }
}

pub(crate) fn unify<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
    let mut types: Vec<&Type> = types.into_iter().collect();
    types.dedup();
    if let [] | [_] = types[..] {
        return types.pop().cloned();
    }
    let typed: Vec<&Type> = types.iter().copied().filter(|ty| !ty.is_dynamic()).collect();
    let first = *typed.first()?;
    if !first.is_primitive() && typed.iter().all(|ty| std::mem::discriminant(*ty) == std::mem::discriminant(first)) {
        return if typed.len() < types.len() { Some(Type::Dynamic) } else { unify_one_kind(&types) };
    }
    let is_ordered = |ty: &&Type| matches!(ty, Type::List(_) | Type::Tuple(_));
    if typed.iter().all(is_ordered) || typed.iter().all(|ty| ty.is_mapping()) {
        let (structures, mut others): (Vec<&Type>, Vec<&Type>) = types.iter().partition(|ty| ty.length().is_some());
        if let Some(collection) = as_collection(&structures) {
            others.push(&collection);
            if let Some(unified) = unify(others).filter(|unified| !unified.is_dynamic()) {
                return Some(unified);
            }
        }
    } else if typed.iter().any(|ty| matches!(ty, Type::Tuple(_)))
        && typed.iter().any(|ty| matches!(ty, Type::Object(_)))
    {
        return None;
    }
    let mut candidates = types.clone();
    candidates.sort_by(|left, right| generality(left).cmp(generality(right)));
    candidates.dedup();
    candidates.into_iter().find(|to| types.iter().all(|from| convertible(from, to))).cloned()
}

fn unify_one_kind(types: &[&Type]) -> Option<Type> {
    let first = types[0];
    if types.iter().all(|ty| ty.has_layout_of(first)) {
        let mut rows: Vec<_> = types.iter().map(|ty| ty.parts()).collect();
        let columns = first.parts().map(|_| unify(rows.iter_mut().filter_map(Iterator::next)));
        let unified = first.with_parts(columns.collect::<Option<Vec<Type>>>()?.into_iter());
        if types.iter().all(|from| convertible(from, &unified)) {
            return Some(unified);
        }
    }
    first.length().and_then(|_| as_collection(types))
}

/// The list that holds all of some tuples, or the map that holds all of some objects.
fn as_collection(structures: &[&Type]) -> Option<Type> {
    let element = unify(structures.iter().flat_map(|ty| ty.parts()))?;
    let unified = if structures.first()?.is_mapping() { Type::map(element) } else { Type::list(element) };
    structures.iter().all(|from| convertible(from, &unified)).then_some(unified)
}

/// Sorts the types that are preferred as a target first. It is lazy, since the outermost part nearly always decides.
fn generality(ty: &Type) -> Box<dyn Iterator<Item = u8> + '_> {
    let own = match ty {
        Type::String | Type::List(_) | Type::Map(_) => 0,
        Type::Bool | Type::Number | Type::Tuple(_) | Type::Object(_) => 1,
        Type::Set(_) => 2,
        Type::Dynamic => 3,
    };
    Box::new(std::iter::once(own).chain(ty.parts().flat_map(generality)))
}
