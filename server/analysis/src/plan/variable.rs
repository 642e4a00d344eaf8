//! The value of an input variable.

use foreplan_syntax::{ExprKind, Name};
use foreplan_value::{AtPlan, Change, Event, Kind, Loss, Marks, Scope, Site, Step, Trail, Type, Value};

use super::Cause;
use super::evaluator::Evaluator;
use super::parts::{has_unknown_set, mark_leaves};
use crate::module::Given;
use crate::{At, Declaration};

impl Evaluator<'_> {
    pub(super) fn variable_value(&self, index: usize) -> Value {
        let Some((name, declaration)) = self.module().variables.get_index(index) else { return Value::unseen() };
        let Some(variable) = self.module().variable(index) else { return Value::unseen() };
        let site = declaration.block().site();
        let is_root = self.instance.node.address.is_empty();

        let given = if is_root { self.root_input(name, &variable.ty()) } else { self.module_input(name) };
        let given_at = || {
            let assignment =
                self.context.root.assignment_of(name).filter(|_| is_root).map(At::<foreplan_syntax::Attribute>::site);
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
                    Value::unseen()
                });
                if has_unknown_set(&value) && !has_unknown_set(&given) {
                    let site = declaration.attribute("type").map_or(site, |ty| ty.site());
                    value.hop(&Step { site, event: Event::Lost(Loss::SetType { variable: name.clone() }) })
                } else {
                    value
                }
            }
            (None, Some(default)) if is_root => {
                default.clone().with(&Trail::origin(Marks::DEFAULT, site, Event::Default { variable: name.clone() }))
            }
            (None, Some(default)) => default.clone(),
            (None, None) => {
                let at_plan = if is_root && !declaration.is_damaged() { AtPlan::Known } else { AtPlan::Unseen };
                variable.converted(&Value::opaque(variable.ty(), at_plan), self.dialect())
            }
        };
        if is_root {
            value = self.as_changeable(value, name, site);
        }
        value.with(&self.sensitivity(declaration))
    }

    fn module_input(&self, name: &Name) -> Option<Value> {
        let argument = self.instance.inputs.argument(name)?;
        let event = Event::Input { address: self.instance.node.address.clone(), name: name.clone() };
        Some(argument.value.hop(&Step { site: argument.site, event }))
    }

    fn root_input(&self, name: &Name, ty: &Type) -> Option<Value> {
        Some(match self.context.root.given.get(name)? {
            Given::Attribute(source, index) => {
                self.value_of(At { source, node: &source.tree.body.attributes[*index].value }, &[])
            }
            Given::Text(text) => {
                let is_untyped = self.module().variables[name].attribute("type").is_none();
                if is_untyped || matches!(ty, Type::Bool | Type::Number | Type::String) {
                    return Some(Value::string(text.as_str()));
                }
                let file = self.context.store.id(self.working_directory());
                let parsed = foreplan_syntax::parse_expression(text).ok();
                parsed
                    .and_then(|expr| foreplan_value::evaluate(&expr, file, self, &[]).ok())
                    .unwrap_or_else(Value::unseen)
            }
        })
    }

    /// A root variable may be given another value later, unless it is a switch.
    fn as_changeable(&self, value: Value, name: &Name, site: Site) -> Value {
        let change = |path: &str| Trail::origin(Marks::CHANGES, site, Event::Change(Change::Variable(path.into())));
        match value.kind {
            Kind::Bool(on) if self.context.flipped == Some(name) => Value::bool(!on).with(&change(name)),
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
