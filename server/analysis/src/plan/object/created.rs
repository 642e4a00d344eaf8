//! What the create plan holds for a field that is not set.

use foreplan_schemas::AtCreate;
use foreplan_schemas::quirks::Mechanism;
use foreplan_syntax::Name;
use foreplan_value::{AtPlan, Event, Marks, Scope, Trail, Type, Value};

use super::Builder;
use crate::{Exposure, Field, FieldKind, GuardResult, verdict};

impl Builder<'_> {
    pub(super) fn created(&self, field: &Field, path: &Name) -> Value {
        let unseen = || Value::opaque(field.ty().clone(), AtPlan::Unseen);
        if self.plan.is_imported && self.instance.saved.is_none() {
            return unseen();
        }
        if let Some(value) = self.by_quirk(path) {
            return value;
        }
        if let Some(value) = self.default(field) {
            return value;
        }
        // The old SDK declares `id` optional, though nobody can set it.
        let is_read_only = field.attribute().is_some_and(|it| it.computed && (!it.optional || path == "id"));
        match field.kind {
            _ if is_read_only && matches!(field.facts.at_create, AtCreate::Unknown | AtCreate::NotProbed) => {
                self.unknown(field.ty().clone(), path)
            }
            _ if field.facts.at_create == AtCreate::Unknown => self.as_probed(self.unknown(field.ty().clone(), path)),
            FieldKind::Attribute(attribute) if !attribute.computed => Value::opaque(field.ty().clone(), AtPlan::Known),
            _ => unseen(),
        }
    }

    pub(super) fn unknown(&self, ty: Type, attribute: &Name) -> Value {
        let event = Event::Computed { address: self.plan.address.clone(), attribute: attribute.clone() };
        let value = Value::unknown(ty).with(&Trail::origin(Marks::UNKNOWN, self.site, event));
        if self.is_builtin() && attribute == "id" && self.evaluator.dialect().refines() {
            value.not_null()
        } else {
            value
        }
    }

    fn by_quirk(&self, path: &Name) -> Option<Value> {
        let config = &self.instance.config;
        self.plan.quirks().filter(|(_, exposure)| *exposure >= Exposure::Assumed).find_map(|(quirk, _)| {
            match &quirk.mechanism {
                Mechanism::Mirror { attribute, argument } if attribute == path => {
                    Some(match config.argument(argument) {
                        None => Value::null(Type::Dynamic),
                        Some(input) if input.value.is_opaque() && !input.never_null => Value::unseen(),
                        // The type of an object would reveal its keys.
                        Some(input)
                            if input.value.as_mapping().is_some() && input.value.trail.has(Marks::SENSITIVE) =>
                        {
                            self.unknown(Type::Dynamic, path).vague()
                        }
                        // The plan knows the type of an opaque value even where that cannot be determined.
                        Some(input) if input.value.holds_opaque() => self.unknown(input.value.ty(), path).vague(),
                        Some(input) => self.unknown(input.value.ty(), path),
                    })
                }
                Mechanism::PlannedAtCreate { attribute, value } if attribute == path => {
                    Some(match verdict(quirk, config) {
                        GuardResult::Holds => self.planned(value, path).unwrap_or_else(Value::unseen),
                        GuardResult::Fails | GuardResult::Undecided(_) => Value::unseen(),
                    })
                }
                _ => None,
            }
        })
    }

    /// A provider reads an unknown argument as empty, so the expression holds only for arguments that are known.
    fn planned(&self, expression: &str, path: &Name) -> Option<Value> {
        let argument = |field: &Field| {
            let value = match self.instance.config.argument(&field.name) {
                Some(written) if written.value.holds_unknown() => Value::unseen(),
                Some(written) => written.value.clone(),
                None => Value::null(field.ty().clone()),
            };
            (field.name.clone(), value)
        };
        let arguments = Value::object(self.plan.shape()?.fields.iter().map(argument).collect());
        let bindings =
            [(Name::new_static("self"), arguments), (Name::new_static("unknown"), self.unknown(Type::String, path))];
        let expr = foreplan_syntax::parse_expression(expression).ok()?;
        let nowhere = self.evaluator.file_id(self.evaluator.working_directory());
        foreplan_value::evaluate(&expr, nowhere, self.evaluator, &bindings).ok()
    }
}
