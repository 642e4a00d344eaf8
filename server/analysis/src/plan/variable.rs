//! The value of an input variable.

use foreplan_syntax::{ExprKind, Name};
use foreplan_value::{AtPlan, Change, Event, Kind, Loss, Marks, Scope, Site, Step, Trail, Type, Value};

use super::Cause;
use super::evaluator::Evaluator;
use super::parts::{has_unknown_set, mark_leaves};
use crate::module::Given;
use crate::{At, Declaration};

use crate::{Constants, UnitInput};

impl Evaluator<'_> {
    pub(super) fn variable_value(&self, index: usize) -> Value {
        let Some((name, declaration)) = self.module().variables.get_index(index) else { return Value::unseen() };
        let Some(variable) = self.module().variable(index) else { return Value::unseen() };
        let site = declaration.block().site();
        let is_root = self.instance.node.address.is_empty() && !self.context.is_called;

        let given = if is_root { self.root_input(name, &variable.ty()) } else { self.module_input(name) };
        let given_at = || {
            let assignment =
                self.context.root.assignment_of(name).filter(|_| is_root).map(At::<foreplan_syntax::Attribute>::site);
            let assignment = assignment.or(self.context.root.unit_input(name).filter(|_| is_root).map(|it| it.site));
            assignment.or(self.instance.inputs.argument(name).map(|argument| argument.site)).unwrap_or(site)
        };
        if let Some(null) =
            given.as_ref().filter(|it| it.is_null() && !variable.is_nullable && variable.default.is_none())
        {
            self.fail(given_at(), Cause::NullInput { name: name.clone() }, &null.trail);
        }
        let mut value = match (given.filter(|value| variable.is_nullable || !value.is_null()), &variable.default) {
            (Some(given), _) => {
                let value = variable.try_converting(&given, self.dialect()).unwrap_or_else(|error| {
                    self.fail(
                        given_at(),
                        Cause::Declared { name: name.clone(), declaration: site, error },
                        &given.deep_trail(),
                    );
                    self.failed(Value::unseen())
                });
                let value = self.with_defaults(variable, &given, value);
                if has_unknown_set(&value) && !has_unknown_set(&given) {
                    let site = declaration.attribute("type").map_or(site, |ty| ty.site());
                    value.hop(&Step { site, event: Event::Lost(Loss::SetType { variable: name.clone() }) })
                } else {
                    value
                }
            }
            (None, Some(default)) if is_root => self.default_of(declaration, default).with(&Trail::origin(
                Marks::DEFAULT,
                site,
                Event::Default { variable: name.clone() },
            )),
            (None, Some(default)) => self.default_of(declaration, default),
            (None, None) => {
                let at_plan = if is_root && !declaration.is_damaged() { AtPlan::Known } else { AtPlan::Unseen };
                let given = self.made_from(Value::opaque(variable.ty(), at_plan), ("var", name));
                self.with_defaults(variable, &given, variable.converted(&given, self.dialect()))
            }
        };
        if is_root {
            value = self.as_changeable(value, name, site);
        }
        value.with(&self.sensitivity(declaration))
    }

    fn default_of(&self, declaration: &Declaration, default: &Value) -> Value {
        match self.context.state.and_then(|_| declaration.attribute("default")) {
            Some(written) => {
                self.as_edited(self.made_from(default.clone(), written.expr().text()), written.expr().site())
            }
            None => default.clone(),
        }
    }

    /// Gives a converted value its fingerprints. An opaque one may have taken the default of an optional attribute.
    fn with_defaults(&self, variable: &crate::module::Variable, given: &Value, converted: Value) -> Value {
        let Some(prints) = self.prints() else { return converted };
        let defaults = if given.is_opaque() { variable.optional_defaults() } else { Vec::new() };
        match defaults.is_empty() {
            true => prints.carry(given, converted),
            false => prints.rename(converted, prints.of(&Value::tuple([defaults, vec![given.clone()]].concat()))),
        }
    }

    fn module_input(&self, name: &Name) -> Option<Value> {
        let argument = self.instance.inputs.argument(name)?;
        let event = Event::Input { address: self.instance.node.address.clone(), name: name.clone() };
        Some(argument.value.hop(&Step { site: argument.site, event }))
    }

    fn root_input(&self, name: &Name, ty: &Type) -> Option<Value> {
        // The engine parses the text of a flag or of the environment only for a type that needs it.
        let is_untyped = || self.module().variables[name].attribute("type").is_none();
        let takes_text = || is_untyped() || matches!(ty, Type::Bool | Type::Number | Type::String);
        let value = match self.context.root.given.get(name)? {
            Given::Attribute(source, index) => {
                self.value_of(At { source, node: &source.tree.body.attributes[*index].value }, &[])
            }
            Given::Text(text) if takes_text() => Value::string(text.as_str()),
            Given::Text(text) => self.parsed(text).unwrap_or_else(Value::unseen),
            // Terragrunt writes a string as it is, anything else as JSON, and a null into a file.
            Given::Input(UnitInput { value, .. }) => match &value.kind {
                Kind::Null(_) => value.clone(),
                Kind::String(_) if takes_text() => value.clone(),
                Kind::String(text) => self.parsed(text).map_or_else(|| value.clone(), |it| it.with(&value.trail)),
                Kind::Opaque(opaque) if takes_text() || opaque.ty == Type::String => {
                    Value::opaque(Type::Dynamic, AtPlan::Known).with(&value.trail)
                }
                _ if !takes_text() => value.clone(),
                _ if value.holds_opaque() => Value::opaque(Type::String, AtPlan::Known),
                _ => Value::string(value.to_plan_json().after.to_string()).with(&value.deep_trail()),
            },
        };
        // What Terragrunt cannot tell is taken to be the same while it is written the same.
        let input = self.context.root.unit_input(name).filter(|_| self.context.state.is_some());
        Some(match input {
            Some(input) => {
                let value = self.made_from(value, (name, input.expression.text()));
                let written = input.expression.source.attribute_at(input.expression.span.start).map(|it| it.value.id);
                self.as_edited(value, Site { node: written.unwrap_or_default(), ..input.site })
            }
            None => self.made_from(value, ("var", name)),
        })
    }

    /// A value as a flag or the environment writes it, which can refer to nothing.
    fn parsed(&self, text: &str) -> Option<Value> {
        let expr = foreplan_syntax::parse_expression(text).ok()?;
        let file = self.context.store.id(self.working_directory());
        foreplan_value::evaluate(&expr, file, &Constants::default(), &[]).ok().filter(|value| !value.holds_unseen())
    }

    /// A root variable may be given another value later, unless it is a switch.
    fn as_changeable(&self, value: Value, name: &Name, site: Site) -> Value {
        let change = |path: &str| Trail::origin(Marks::CHANGES, site, Event::Change(Change::Variable(path.into())));
        match value.kind {
            Kind::Bool(on) if self.context.flipped == Some(name) => Value::bool(!on).with(&change(name)),
            Kind::Number(_)
                if self.context.flipped == Some(name)
                    && let Some(count) = value.as_i64() =>
            {
                Value::number(count.saturating_add(1)).with(&change(name))
            }
            _ if !self.is_update() || value.is_null() || value.ty() == Type::Bool => value,
            _ => mark_leaves(&value, name, &change).with(&change(name)),
        }
    }

    pub(super) fn sensitivity(&self, declaration: &Declaration) -> Trail {
        let is_on =
            |name| declaration.attribute(name).is_some_and(|it| !matches!(it.value.kind, ExprKind::Bool(false)));
        if is_on("sensitive") || is_on("ephemeral") {
            Trail::origin(Marks::SENSITIVE, declaration.block().site(), Event::Sensitive)
        } else {
            Trail::EMPTY
        }
    }
}
