//! The object that a reference to a resource instance gives: what is written, and what the provider fills in.

mod computed;
mod created;
mod existing;
mod formula;
mod saved;
mod stored;

use foreplan_schemas::conventions::{ends_like_identifier, is_identifier};
use foreplan_schemas::{AtCreate, Mode, Nesting, Sdk};
use foreplan_syntax::Name;
use foreplan_value::{AtPlan, Event, Marks, Opaque, Presence, Scope, Site, Step, Trail, Type, Value, convert};
use smol_str::format_smolstr;

use super::data::Read;
use super::evaluator::Evaluator;
use super::parts::{assumed, unknowns};
use super::{Argument, Config, Nested, ResourceInstance, ResourcePlan};
use crate::{Field, FieldKind};

struct Builder<'a> {
    evaluator: &'a Evaluator<'a>,
    plan: &'a ResourcePlan,
    instance: &'a ResourceInstance,
    site: Site,
    /// Says that a value is made from this object.
    source: Trail,
}

impl Evaluator<'_> {
    pub(super) fn object(&self, plan: &ResourcePlan, instance: &ResourceInstance) -> Value {
        self.object_with(plan, instance, None)
    }

    /// `only_field` is an index into the fields of the resource's schema.
    pub(super) fn object_with(
        &self,
        plan: &ResourcePlan,
        instance: &ResourceInstance,
        only_field: Option<usize>,
    ) -> Value {
        let site = self.module().resources[plan.index].block().site();
        let address = plan.address.clone();
        let event = match plan.mode {
            Mode::Managed => Event::Computed { address, attribute: Name::default() },
            _ => Event::ReadLate { address, attribute: Name::default() },
        };
        let mark =
            |marks| if self.supposes_changes() { Trail::origin(marks, site, event.clone()) } else { Trail::EMPTY };
        let builder = Builder { evaluator: self, plan, instance, site, source: mark(Marks::SOURCE) };
        let object = match (plan.shape(), &instance.saved) {
            _ if plan.mode == Mode::Ephemeral => return self.made_from(Value::unseen(), &plan.address),
            (Some(shape), _) => {
                let fields = only_field.map_or(&shape.fields[..], |index| &shape.fields[index..=index]);
                builder.body(&instance.config, fields, "").with(&mark(Marks::WHOLE_OBJECT))
            }
            (None, Some(saved)) => builder.saved_without_schema(saved),
            (None, None) => builder.without_schema(),
        };
        match instance.read {
            Some(Read::AtPlan(_)) => self.as_source(object, || Step { site, event }),
            _ => object,
        }
    }
}

impl Builder<'_> {
    /// `prefix` is the path of the enclosing blocks, with a dot after it.
    fn body(&self, config: &Config, fields: &[Field], prefix: &str) -> Value {
        let member = |field: &Field| {
            let path = if prefix.is_empty() { field.name.clone() } else { format_smolstr!("{prefix}{}", field.name) };
            let blocks: Vec<&Nested> = config.blocks_of(&field.name).collect();
            let value = match (config.argument(&field.name), self.blocks(&blocks, field, &path)) {
                (_, Some(value)) => value,
                (Some(argument), None) => self.written(argument, Some(field)),
                (None, None) if config.damaged => Value::opaque(field.ty().clone(), AtPlan::Unseen),
                (None, None) => self.refined(self.unset(field, &path), &path),
            };
            let value = if prefix.is_empty() {
                self.as_saved(self.stored_as(value, config, &field.name), &field.name)
            } else {
                value
            };
            let is_sensitive = field.attribute().is_some_and(|attribute| attribute.sensitive);
            let sensitivity = is_sensitive.then(|| Trail::origin(Marks::SENSITIVE, self.site, Event::Sensitive));
            (field.name.clone(), value.with(&sensitivity.unwrap_or_default()))
        };
        Value::object(fields.iter().map(member).collect())
    }

    /// The arguments can be seen, and the rest is as known as the moment of the read.
    fn without_schema(&self) -> Value {
        let arguments = self.instance.config.arguments.iter().filter(|argument| !argument.value.is_null());
        let seen =
            Value::object(arguments.map(|argument| (argument.name.clone(), self.written(argument, None))).collect());
        let at_plan = if self.is_known() { AtPlan::Known } else { AtPlan::Unseen };
        let changes = match &self.instance.read {
            Some(Read::AtPlan(trail) | Read::Undecided(trail)) => trail.only(Marks::CHANGES),
            _ => self.instance.changes.maybe_replaced.clone(),
        };
        let object = Value::partly(Opaque { ty: Type::Dynamic, at_plan, seen: Some(seen), typical: None, text: None });
        let cause = self.instance.planned.as_ref().map(|planned| planned.cause.clone()).unwrap_or_default();
        let source = self.fingerprint().filter(|_| !matches!(self.instance.read, Some(Read::Deferred(_))));
        let object = if let Some(source) = source { self.evaluator.made_from(object, source) } else { object };
        object.with(&changes.join(&self.source).join(&cause))
    }

    /// Whether it exists, or is read during the plan.
    fn is_known(&self) -> bool {
        match &self.instance.read {
            Some(read) => matches!(read, Read::AtPlan(_)),
            None => self.instance.planned.as_ref().is_some_and(|planned| planned.object.is_some()),
        }
    }

    fn written(&self, argument: &Argument, field: Option<&Field>) -> Value {
        let value = &argument.value;
        let attribute = field.and_then(Field::attribute);
        if attribute.is_some_and(|attribute| attribute.write_only) {
            return Value::null(value.ty());
        }
        let event = Event::Argument { address: self.plan.address.clone(), name: argument.name.clone() };
        let mut value = value.hop(&Step { site: argument.site, event });
        // Refinements do not cross the plugin protocol.
        if value.holds_unknown() && !self.is_builtin() {
            value = self.as_the_sdk_plans(value.without_refinements(), argument.site);
        }
        let is_new = !self.evaluator.is_update() && !self.is_known();
        let may_be_computed = value.is_opaque() && !argument.never_null && field.is_none_or(Field::is_computed);
        if attribute.is_some_and(|attribute| attribute.nested.is_some()) && !value.is_unknown() {
            // The provider fills in fields of its own, so what is written is not the whole of it.
            Value::unseen().with(&value.deep_trail().without(Marks::UNKNOWN))
        } else if is_new && may_be_computed {
            Value::opaque(value.ty(), AtPlan::Unseen).with(&value.trail)
        } else {
            value
        }
    }

    /// The old SDK plans a map that holds an unknown as wholly unknown.
    fn as_the_sdk_plans(&self, value: Value, site: Site) -> Value {
        let (Some(provider), Some(kind)) = (&self.plan.provider, &self.plan.kind) else { return value };
        let is_map = value.as_mapping().is_some_and(|mapping| mapping.is_map()) && self.plan.mode == Mode::Managed;
        match (provider.sdk(kind), unknowns(&value, site).filter(|_| is_map)) {
            (Sdk::Legacy, Some(trail)) => Value::unknown(value.ty()).with(&trail),
            (Sdk::NotProbed, Some(_)) => {
                Value::opaque(value.ty(), AtPlan::Unseen).with(&value.deep_trail().without(Marks::UNKNOWN))
            }
            _ => value,
        }
    }

    /// Adds the assumption that the provider version in use behaves like the version that was probed.
    fn as_probed(&self, value: Value) -> Value {
        let Some(provider) = self.plan.provider.as_ref().filter(|_| !self.evaluator.is_update()) else { return value };
        let kind = self.plan.kind.as_ref().filter(|_| !self.is_builtin());
        let Some(probed) = kind.and_then(|kind| provider.facts_of_other_version(kind)) else { return value };
        let what = format_smolstr!("the {} in use plans {} as {probed} does", provider.name(), self.plan.address);
        value.with(&assumed(self.site, what))
    }

    /// A computed attribute of something that exists.
    fn stored(field: &Field) -> Value {
        match field.ty() {
            Type::String if is_identifier(&field.name) => Value::non_empty_string(Presence::Sure),
            Type::String if ends_like_identifier(&field.name) => Value::non_empty_string(Presence::Likely),
            ty => Value::opaque(ty.clone(), AtPlan::Known),
        }
    }

    /// None if no block of the kind results.
    fn blocks(&self, blocks: &[&Nested], field: &Field, path: &str) -> Option<Value> {
        let shape = field.inner().filter(|_| blocks.iter().any(|block| !block.bodies.is_empty()))?;
        let collections = || blocks.iter().filter_map(|block| block.repeated_over.as_ref()).map(|it| &it.value);
        let trail: Trail = collections().map(|collection| collection.trail.as_condition()).collect();
        if collections().any(Value::is_unknown) {
            // Providers differ in what they make of the one block that stands for any number.
            return Some(Value::opaque(field.ty().clone(), AtPlan::Unseen));
        }
        let prefix = format!("{path}.");
        let mut objects: Vec<Value> = blocks
            .iter()
            .flat_map(|block| &block.bodies)
            .map(|(body, _)| self.body(body, &shape.fields, &prefix))
            .collect();
        let value = match (field.nesting(), field.ty()) {
            (Nesting::Map, _) => Value::unseen(),
            (_, ty) if collections().any(Value::is_opaque) => {
                let typical = objects.pop().filter(|_| matches!(ty, Type::List(_) | Type::Set(_)));
                Value::partly(Opaque { ty: ty.clone(), at_plan: AtPlan::Unseen, seen: None, typical, text: None })
            }
            (Nesting::Single | Nesting::Group, _) => objects.pop()?,
            (Nesting::Set, Type::Set(element)) => Value::set((**element).clone(), objects),
            (_, Type::List(element)) => Value::list((**element).clone(), objects),
            _ => Value::tuple(objects),
        };
        Some(value.with(&trail))
    }

    fn unset(&self, field: &Field, path: &Name) -> Value {
        let ty = || field.ty().clone();
        let late = |trail: &Trail| {
            let event = Event::ReadLate { address: self.plan.address.clone(), attribute: path.clone() };
            trail.hop(&Step { site: self.site, event })
        };
        match &self.instance.read {
            None if let Some(planned) = &self.instance.planned => self.planned_value(planned, field, path),
            None if let Some(saved) = &self.instance.saved => self.unset_in_saved_plan(saved, field, path),
            None if self.evaluator.is_update() => self.existing(field, path),
            None => self.created(field, path),
            Some(Read::AtPlan(trail)) if field.is_computed() => {
                Self::stored(field).with(&late(trail).join(&self.source))
            }
            Some(Read::AtPlan(trail)) => Value::opaque(ty(), AtPlan::Known).with(&trail.only(Marks::CHANGES)),
            Some(Read::Deferred(trail)) if field.is_computed() => Value::unknown(ty()).with(&late(trail)),
            Some(Read::Deferred(_)) if field.attribute().is_some() => Value::null(ty()),
            Some(Read::Undecided(trail)) if field.is_computed() => {
                Value::opaque(ty(), AtPlan::Unseen).with(&late(trail).join(&self.source))
            }
            Some(_) => Value::opaque(ty(), AtPlan::Unseen),
        }
    }

    /// The provider inside the engine has no defaults, and its values cross no plugin protocol.
    fn is_builtin(&self) -> bool {
        self.plan.provider.as_ref().is_some_and(|provider| provider.source.starts_with("builtin/"))
    }

    /// What an unset field is in every plan, if that was probed.
    fn default(&self, field: &Field) -> Option<Value> {
        match (&field.facts.at_create, field.kind) {
            (AtCreate::Default(json), _) => {
                let value = Value::from_json(&serde_json::from_str(json).ok()?);
                convert(&value, field.ty(), self.evaluator.dialect()).ok().map(|value| self.as_probed(value))
            }
            (AtCreate::Null, FieldKind::Attribute(it)) if it.computed => {
                Some(self.as_probed(Value::null(field.ty().clone())))
            }
            (AtCreate::Null, FieldKind::Attribute(_)) => Some(Value::null(field.ty().clone())),
            _ if self.is_builtin() && !field.is_computed() => Some(Value::null(field.ty().clone())),
            _ => None,
        }
    }
}
