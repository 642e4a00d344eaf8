//! Attributes, indexes and splats.

use foreplan_syntax::Access;

use super::{EvalContext, ExprEvaluator};
use crate::error::{Result, fail};
use crate::opaque::{Gathered, opaque_result};
use crate::{Engine, ErrorKind, Kind, Opaque, SequenceKind, Site, Type, Unknown, Value};

impl ExprEvaluator<'_> {
    fn access_all(&mut self, value: Value, accesses: &[Access], site: Site) -> Result<Value> {
        self.access_from(value, accesses, None, site)
    }

    /// `first` is where to start among the accesses of a whole expression, and none for those of a splat.
    pub(super) fn access_from(
        &mut self,
        mut value: Value,
        accesses: &[Access],
        first: Option<usize>,
        site: Site,
    ) -> Result<Value> {
        for (position, access) in accesses.iter().enumerate().skip(first.unwrap_or(0)) {
            let operands = self.context.operands.borrow().len();
            let taken = match access {
                Access::Attribute(name) => self.context.attribute(&value, &name.text, site).map_err(|error| {
                    let (holder, name) = (value.clone(), name.text.clone());
                    error.of_kind(ErrorKind::Attribute { holder, name, position: first.and(Some(position)) })
                }),
                Access::Index(key, _) => {
                    let key = self.eval(key)?;
                    self.context.index(&value, &key, site).map_err(|error| {
                        error.because_of(&key.trail).of_kind(ErrorKind::Index {
                            collection: value.clone(),
                            key,
                            position: first.and(Some(position)),
                        })
                    })
                }
                Access::Splat(each, _) => self.splat(&value, each, site),
            };
            let member = taken.map_err(|error| error.because_of(&value.trail))?;
            value = self.accessed(&value, access, operands, member);
        }
        Ok(value)
    }

    fn splat(&mut self, source: &Value, each: &[Access], site: Site) -> Result<Value> {
        let dialect = self.context.dialect;
        let ty = if source.has_shape() { Type::Dynamic } else { source.ty() };
        match &source.kind {
            Kind::Null(_) if ty.is_sequence() => fail("`[*]` cannot be applied to a null list, set or tuple"),
            Kind::Null(_) => Ok(Value::tuple(Vec::new()).with(&source.trail)),
            Kind::Sequence(sequence) => {
                let mut items = Vec::with_capacity(sequence.items.len());
                self.context.spend(sequence.items.len());
                for item in &sequence.items {
                    items.push(self.access_all(item.clone(), each, site)?);
                }
                super::loops::mark_set_order(source, &mut items, site);
                let result = match (sequence.kind(), items.first()) {
                    (SequenceKind::Tuple, _) => Value::tuple(items),
                    (_, Some(first)) => Value::list(first.ty(), items),
                    (_, None) => Value::list(self.type_after(sequence.ty().element(), each, site)?, items),
                };
                Ok(result.with(&source.trail))
            }
            Kind::Opaque(opaque) => Ok(self.splat_opaque(source, opaque, each, site)),
            Kind::Unknown(unknown) if ty.is_sequence() => {
                let parts =
                    ty.parts().map(|part| self.type_after(Some(part), each, site)).collect::<Result<Vec<Type>>>()?;
                let layout = if ty.element().is_some() { Type::list(Type::Dynamic) } else { ty.clone() };
                let result = Unknown {
                    bounds: unknown.bounds.clone(),
                    ..Unknown::present(layout.with_parts(parts.into_iter()))
                };
                if unknown.vague {
                    return Ok(opaque_result(result.ty, [source], site));
                }
                Ok(result.build(dialect, source.trail.clone()))
            }
            Kind::Unknown(unknown) if !unknown.not_null => {
                self.access_all(source.clone(), each, site)?;
                Ok(if unknown.vague {
                    opaque_result(Type::Dynamic, [source], site)
                } else {
                    Value::unknown(Type::Dynamic).with(&source.trail)
                })
            }
            _ => {
                // Whether there is a member depends on whether the source is null.
                let whole = source.trail.settled().as_condition();
                Ok(Value::tuple(vec![self.access_all(source.clone(), each, site)?]).with(&whole))
            }
        }
    }

    fn type_after(&mut self, member: Option<&Type>, each: &[Access], site: Site) -> Result<Type> {
        Ok(self.access_all(Value::unknown(member.cloned().unwrap_or(Type::Dynamic)), each, site)?.ty())
    }

    fn splat_opaque(&mut self, source: &Value, opaque: &Opaque, each: &[Access], site: Site) -> Value {
        let mut members = Gathered::new();
        if opaque.ty.is_sequence() || opaque.ty.is_dynamic() && opaque.seen.is_none() {
            members.add_members(source);
        } else {
            members.others.push(source.clone());
            members.at_plan = opaque.at_plan;
            members.depend_on(&source.trail);
        }
        self.context.may_fail_if(opaque.typical.is_none());
        for member in members.seen.iter_mut().chain(&mut members.others) {
            *member = self.access_all(member.clone(), each, site).unwrap_or_else(|_| {
                self.context.may_fail_if(true);
                Value::unseen()
            });
        }
        members.into_opaque(Type::list(Type::Dynamic), Value::tuple, site)
    }
}

impl EvalContext<'_> {
    pub(crate) fn attribute(&self, value: &Value, name: &str, site: Site) -> Result<Value> {
        let missing = || fail("there is no attribute or key of that name");
        match &value.kind {
            Kind::Mapping(_) => value.get(name).map_or_else(missing, Ok),
            Kind::Null(_) => fail("a null value has no attributes"),
            Kind::Unknown(unknown) if unknown.ty.is_mapping() || unknown.ty.is_dynamic() => {
                self.may_fail_if(!value.matches_the_plan() && unknown.ty.has_dynamic());
                let ty = unknown
                    .ty
                    .attribute(name)
                    .or(unknown.ty.element())
                    .or(Some(&unknown.ty).filter(|ty| ty.is_dynamic()));
                ty.map_or_else(missing, |ty| Ok(value.unknown_part(ty.clone())))
            }
            Kind::Opaque(opaque) if opaque.ty.is_mapping() || opaque.ty.is_dynamic() => {
                if let Some(member) = value.visible().get(name) {
                    return Ok(member.limited_to(opaque.at_plan).with(&value.inherited()));
                }
                match (&opaque.ty, opaque.ty.attribute(name)) {
                    (Type::Object(_), None) => missing(),
                    (_, Some(ty)) if opaque.typical.as_ref().is_none_or(Value::is_opaque) => {
                        self.may_fail_if(true);
                        let member = opaque_result(ty.clone(), &opaque.typical, site);
                        Ok(member.limited_to(opaque.at_plan).with(&value.inherited()))
                    }
                    _ => Ok(self.maybe_absent(value, value.typical_member(site))),
                }
            }
            _ => fail(format!("{} has no attributes", value.ty().noun())),
        }
    }

    /// Notes that the member may not exist, unless it is a typical member that is assumed to exist.
    pub(crate) fn maybe_absent(&self, collection: &Value, member: Value) -> Value {
        let is_assumed =
            member.trail.has(crate::Marks::ASSUMED) && collection.as_opaque().is_some_and(|it| it.typical.is_some());
        self.may_fail_if(!is_assumed || member.is_opaque() && member.children().next().is_none());
        member
    }

    pub(crate) fn index(&self, collection: &Value, key: &Value, site: Site) -> Result<Value> {
        if collection.is_null() || key.is_null() {
            return fail("the collection or the index is null");
        }
        let ty = match &collection.kind {
            Kind::Mapping(mapping) if !mapping.is_map() => Type::Object([].into()),
            Kind::Sequence(sequence) if sequence.kind() == SequenceKind::Tuple => Type::Tuple([].into()),
            _ => collection.ty(),
        };
        let unknown = |ty: Type| {
            let part = if key.has_undetermined_type() {
                Value::unknown(Type::Dynamic).vague()
            } else {
                collection.unknown_part(ty)
            };
            Ok(part.with(&collection.inherited()).with(&key.trail))
        };
        if key.is_unknown() && key.is_untyped() || collection.is_unknown() && ty.is_dynamic() {
            self.may_fail_if(collection.is_opaque() || collection.is_vague() || key.is_opaque());
            return unknown(Type::Dynamic);
        }
        let key = match &ty {
            Type::List(_) | Type::Tuple(_) => self.operand_of(collection, key, &Type::Number)?,
            Type::Map(_) | Type::Object(_) => self.operand_of(collection, key, &Type::String)?,
            Type::Dynamic => key.clone(),
            _ => return fail(format!("{} cannot be indexed", ty.noun())),
        };
        let member = match (&collection.kind, &key.kind) {
            (_, Kind::Unknown(_)) => {
                self.may_fail_if(collection.is_opaque());
                return unknown(ty.element().cloned().unwrap_or(Type::Dynamic));
            }
            // Only the newest Terraform is known to look a key up in the type of an unknown object.
            (Kind::Unknown(_), Kind::String(_)) if matches!(ty, Type::Object(_)) && !self.indexes_object_types() => {
                let member = collection.unknown_part(Type::Dynamic);
                if self.dialect.engine == Engine::Terraform && self.dialect.refines() { member.vague() } else { member }
            }
            (_, Kind::String(name)) if ty.is_mapping() || collection.visible().as_sequence().is_none() => {
                self.attribute(collection, name, site)?
            }
            (Kind::Sequence(sequence), Kind::Number(_)) => {
                position(&key, &sequence.items)?.clone().with(&collection.inherited())
            }
            (Kind::Unknown(_), _) => match (&ty, &key.kind) {
                (Type::Tuple(items), Kind::Number(_)) => collection.unknown_part(position(&key, items)?.clone()),
                _ => {
                    self.may_fail_if(key.is_opaque());
                    let member = collection.unknown_part(ty.element().cloned().unwrap_or(Type::Dynamic));
                    if ty.element().is_some() { member } else { member.vague() }
                }
            },
            _ => {
                self.spend_on(collection);
                self.maybe_absent(collection, collection.any_member(site)).limited_to(key.at_plan())
            }
        };
        Ok(member.with(&key.trail.as_condition()))
    }

    fn indexes_object_types(&self) -> bool {
        self.dialect.engine == Engine::Terraform && self.dialect.minor >= 15
    }

    /// An opaque key of a typical member is assumed to be valid, just as the member is assumed to exist.
    fn operand_of(&self, collection: &Value, key: &Value, to: &Type) -> Result<Value> {
        let (key, may_fail) = self.apart(|| self.operand(key.clone(), to, "the index"));
        self.may_fail_if(may_fail && !collection.is_opaque());
        key
    }
}

fn position<'a, T>(index: &Value, items: &'a [T]) -> Result<&'a T> {
    let item = index.as_i64().and_then(|index| items.get(usize::try_from(index).ok()?));
    item.map_or_else(|| fail("there is no element at that index"), Ok)
}
