//! The value of an input variable.

use foreplan_syntax::Name;
use foreplan_value::{
    AtPlan, Change, Event, Kind, Loss, Marks, Scope, Site, Step, Symbol, Trail, Type, Value, fingerprint,
};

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
            (None, Some(_)) if is_root && self.context.state.is_some_and(|state| !state.trusts_defaults()) => {
                self.made_from(Value::opaque(variable.ty(), AtPlan::Known), ("var", name, self.default_text(name)))
            }
            (None, Some(default)) if is_root => self.default_of(declaration, default).with(&Trail::origin(
                Marks::DEFAULT,
                site,
                Event::Default { variable: name.clone() },
            )),
            (None, Some(default)) => self.default_of(declaration, default),
            (None, None) => {
                let at_plan = if is_root && !declaration.is_damaged() { AtPlan::Known } else { AtPlan::Unseen };
                let identity = self.context.root.identity_of(name);
                let given = self.made_from(Value::opaque(variable.ty(), at_plan), ("var", identity));
                let value = self.with_defaults(variable, &given, variable.converted(&given, self.dialect()));
                if is_root && self.needs_text_shapes() {
                    let (root, address) = (self.context.root.symbol_scope(), Name::new_static("var"));
                    value.with_recipe(Symbol { root, address, instance: 0, attribute: name.clone() }.into())
                } else {
                    value
                }
            }
        };
        if is_root {
            value = self.as_changeable(value, name, site);
        }
        self.context.root.secrets.mark_variable(site, is_root, value).with(&self.sensitivity(declaration))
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
        let step = Step { site: argument.site, event };
        Some(self.as_source(argument.value.hop(&step), || step))
    }

    fn default_text(&self, name: &Name) -> Option<&str> {
        Some(self.module().variables.get(name)?.attribute("default")?.expr().text())
    }

    /// The value of a reference to something that only a generated file can declare.
    pub(super) fn generated_object(&self, root: &Name, attributes: &[&Name]) -> Value {
        let variable = attributes.first().filter(|_| root == "var" && self.prints().is_some());
        let input = variable.and_then(|name| self.root_input(name, &Type::Dynamic));
        let value = self.made_from(Value::unseen(), (root, attributes, input.as_ref().map(|it| self.print_of(it))));
        input.map_or(value.clone(), |input| value.with(&input.trail.only(super::EDITED)))
    }

    fn print_of(&self, value: &Value) -> Option<u64> {
        self.prints().map(|prints| prints.of(value))
    }

    fn root_input(&self, name: &Name, ty: &Type) -> Option<Value> {
        let root = self.context.root;
        let value = self.given_value(name, root.given.get(name)?, ty);
        let (Some(input), Some(prints)) = (root.unit_input(name), self.prints()) else { return Some(value) };
        let value = match input.is_fallback {
            // The variable may just as well keep the value that it would have had.
            true => {
                let earlier = root.overridden.get(name).map(|given| prints.of(&self.given_value(name, given, ty)));
                prints.rename(value, fingerprint((name, prints.of(&input.value), earlier, self.default_text(name))))
            }
            false => value,
        };
        let written = input.expression.source.attribute_at(input.expression.span.start).map(|it| it.value.id);
        Some(self.as_edited(value, Site { node: written.unwrap_or_default(), ..input.site }))
    }

    fn given_value(&self, name: &Name, given: &Given, ty: &Type) -> Value {
        // The engine parses the text of a flag or of the environment only for a type that needs it.
        let is_untyped = || self.module().variables.get(name).is_some_and(|it| it.attribute("type").is_none());
        let takes_text = || is_untyped() || matches!(ty, Type::Bool | Type::Number | Type::String);
        let value = match given {
            Given::Attribute(source, index) => {
                self.value_of(At { source, node: &source.tree.body.attributes[*index].value }, &[])
            }
            Given::Saved(value) => value.clone(),
            Given::Unreadable => Value::opaque(ty.clone(), AtPlan::Known),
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
        let name = self.context.root.identity_of(name);
        match given {
            Given::Input(input) if input.value.is_opaque() => self.carried(&input.value, value),
            Given::Input(input) => self.made_from(value, self.print_of(&input.value)),
            Given::Attribute(..) | Given::Saved(_) | Given::Unreadable => self.made_from(value, ("var", name)),
            Given::Text(text) => self.made_from(value, ("var", name, text)),
        }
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
            _ if self.saved_plan().is_some() => {
                self.as_source(value, || Step { site, event: Event::Change(Change::Variable(name.clone())) })
            }
            _ if !self.is_update() || value.is_null() || value.ty() == Type::Bool => value,
            _ => mark_leaves(&value, name, &change).with(&change(name)),
        }
    }

    pub(super) fn sensitivity(&self, declaration: &Declaration) -> Trail {
        if declaration.is_sensitive() {
            Trail::origin(Marks::SENSITIVE, declaration.block().site(), Event::Sensitive)
        } else {
            Trail::EMPTY
        }
    }
}
