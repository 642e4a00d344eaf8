//! What every call has in common: checking and converting arguments, and the default for what is not a constant.

use foreplan_syntax::Name;

use super::signature::{Accepts, Signature};
use crate::error::{Result, fail};
use crate::eval::EvalContext;
use crate::opaque::opaque_result;
use crate::provenance::UNKNOWN_IN_A_PLAN;
use crate::{Loss, Marks, Site, Trail, Type, Unknown, Value, convert};

pub(crate) struct Invocation<'a> {
    pub function: &'static Signature,
    pub context: &'a EvalContext<'a>,
    pub site: Site,
}

impl Invocation<'_> {
    pub fn run(&self, mut arguments: Vec<Value>) -> Result<Value> {
        let result = self.prepare(&mut arguments).and_then(|()| {
            // The first argument is the text that a function parses, such as a template, and an error can quote it.
            let parses_secret = arguments.first().is_some_and(|it| it.marks().intersects(Marks::HIDDEN));
            self.dispatch(&arguments).map_err(|error| if parses_secret { error.without_quotations() } else { error })
        });
        let result = result.map(|result| self.with_text_shape(result, &arguments));
        result.map_err(|error| {
            let trail: Trail = arguments.iter().map(|argument| &argument.trail).collect();
            let error = error.in_call(self.function.name);
            error.because_of(&trail).without_site().assuming(arguments)
        })
    }

    fn with_text_shape(&self, result: Value, arguments: &[Value]) -> Value {
        let lacks_shape = (result.is_opaque() || result.is_unknown()) && result.text_shape().is_none();
        if lacks_shape { result.with_text_shape(super::text_shapes::of_result(self, arguments)) } else { result }
    }

    fn prepare(&self, arguments: &mut [Value]) -> Result<()> {
        let (given, needed) = (arguments.len(), self.function.parameters.len());
        if given < needed || given > needed && self.function.variadic.is_none() {
            let least = if self.function.variadic.is_some() { "at least " } else { "" };
            return fail(format!(
                "it takes {least}{needed} argument{}, not {given}",
                if needed == 1 { "" } else { "s" }
            ));
        }
        // Terraform looks for nulls only up to the first argument that has no type.
        let mut checks_nulls = true;
        for (index, argument) in arguments.iter_mut().enumerate() {
            let Some(parameter) = self.function.parameter(index) else { break };
            if checks_nulls && argument.is_null() && !parameter.accepts.contains(Accepts::NULL) {
                return fail(format!("the argument `{}` is null", parameter.name));
            }
            checks_nulls &= !(argument.is_unknown() && argument.is_untyped() && parameter.ty.is_dynamic())
                || parameter.accepts.contains(Accepts::UNTYPED);
            let is_bare = argument.is_opaque() && argument.children().next().is_none();
            let is_examined = !self.function.keeps_shape || !parameter.ty.is_dynamic();
            self.context.may_fail_if(
                is_bare
                    || argument.has_undetermined_type() && !argument.is_opaque()
                    || is_examined && argument.holds_opaque(),
            );
            if is_examined {
                self.context.spend_on(argument);
            }
            if !parameter.ty.is_dynamic() {
                *argument = self.convert(argument, &parameter.ty).map_err(|error| error.in_argument(parameter.name))?;
            }
        }
        Ok(())
    }

    fn dispatch(&self, arguments: &[Value]) -> Result<Value> {
        if !self.context.spend(arguments.len()) {
            return Ok(Value::unseen());
        }
        let any_refused = |flag: Accepts, test: fn(&Value) -> bool| {
            let refuses = |index: usize| self.function.parameter(index).is_some_and(|it| !it.accepts.intersects(flag));
            arguments.iter().enumerate().any(|(index, argument)| test(argument) && refuses(index))
        };
        if any_refused(Accepts::UNTYPED, |it| it.is_untyped() && it.is_unknown())
            || any_refused(Accepts::UNTYPED | Accepts::UNTYPED_NULL, |it| it.is_untyped() && it.is_null())
        {
            // With the type that the plan may have, a function that takes unknowns could still answer.
            let takes_unknown = self.function.parameter(0).is_some_and(|it| it.accepts.contains(Accepts::UNKNOWN));
            if takes_unknown && arguments.iter().any(Value::has_undetermined_type) {
                return Ok(self.opaque(arguments));
            }
            let result = Value::unknown(Type::Dynamic).with(&self.lost(arguments));
            return Ok(if arguments.iter().any(Value::has_undetermined_type) { result.vague() } else { result });
        }
        let keeps_shape = self.function.keeps_shape;
        if any_refused(Accepts::UNKNOWN, if keeps_shape { Value::is_unknown } else { Value::surely_holds_unknown }) {
            return self.unknown(arguments);
        }
        if any_refused(Accepts::OPAQUE, if keeps_shape { Value::is_opaque } else { |it| !it.is_constant() }) {
            return Ok(self.opaque(arguments));
        }
        let result = match (self.function.body)(self, arguments) {
            // The plan does not get as far as the body if that argument is unknown.
            Err(_) if arguments.iter().any(Value::is_unseen) => return Ok(self.opaque(arguments)),
            result => result?,
        };
        if keeps_shape {
            self.context.spend(result.member_count().unwrap_or(0) / 4);
            return Ok(result);
        }
        self.context.spend_on(&result);
        let trail = self.lost(arguments);
        if result.may_hold_unknown() {
            return Ok(result.with(&trail));
        }
        let settles = trail.has(Marks::IMPURE) && self.function.settles.is_some_and(|settles| settles(arguments));
        Ok(result.with(&if settles { trail.without(Marks::IMPURE) } else { trail.settled() }))
    }

    pub fn convert(&self, value: &Value, to: &Type) -> Result<Value> {
        convert(value, to, self.context.dialect)
    }

    /// The trail of a result that depends on the whole of each argument.
    pub fn lost(&self, arguments: &[Value]) -> Trail {
        arguments.iter().map(|argument| argument.lost_trail(self.site, || self.loss())).collect()
    }

    /// The part of [`Invocation::lost`] for a result whose members keep their own trails.
    pub fn all_or_nothing(&self, argument: &Value) -> Trail {
        argument.trail.join(&argument.members_trail().only(UNKNOWN_IN_A_PLAN).lost(self.site, || self.loss()))
    }

    pub fn loss(&self) -> Loss {
        Loss::Function(Name::new_static(self.function.name))
    }

    /// The result's type, and whether the plan may have a more exact one.
    fn result_type(&self, arguments: &[Value]) -> Result<(Type, bool)> {
        let Some(rule) = self.function.type_rule else { return Ok((self.function.returns.clone(), false)) };
        let matches_the_plan =
            |argument: &Value| !argument.is_opaque() && (argument.matches_the_plan() || !argument.ty().has_dynamic());
        if arguments.iter().all(matches_the_plan) {
            let ty = rule(self, arguments)?;
            return Ok(ty.size().map_or((Type::Dynamic, true), |_| (ty, false)));
        }
        self.context.may_fail_if(true);
        Ok((self.function.returns.clone(), self.function.returns.has_dynamic()))
    }

    /// The usual unknown result. Its trail comes from the arguments that are unknown themselves, if there are any.
    pub fn unknown(&self, arguments: &[Value]) -> Result<Value> {
        let (ty, vague) = self.result_type(arguments)?;
        let is_cause = |argument: &Value| {
            !self.function.keeps_shape || argument.is_unknown() || !arguments.iter().any(Value::is_unknown)
        };
        let trail = arguments.iter().map(|argument| match is_cause(argument) {
            true => argument.lost_trail(self.site, || self.loss()),
            false => argument.trail.join(&argument.members_trail().only(Marks::IMPURE | Marks::HIDDEN)),
        });
        let unknown =
            Unknown { not_null: self.function.refines_result(self.context.dialect), vague, ..Unknown::of(ty) };
        Ok(unknown.build(self.context.dialect, trail.collect()))
    }

    /// The result when it cannot be determined from these arguments.
    pub fn opaque(&self, arguments: &[Value]) -> Value {
        self.context.may_fail_if(true);
        let ty = match self.function.type_rule {
            Some(rule)
                if !arguments.is_empty()
                    && arguments.iter().all(|it| it.matches_the_plan() || !it.ty().has_dynamic()) =>
            {
                rule(self, arguments).ok().filter(|ty| ty.size().is_some())
            }
            _ => None,
        };
        let ty = ty.unwrap_or_else(|| self.function.returns.clone());
        let hopped: Vec<Value> = (arguments.iter())
            .map(|it| {
                Value::opaque(Type::Dynamic, crate::AtPlan::known_if(!it.may_hold_unknown()))
                    .with(&it.lost_trail(self.site, || self.loss()))
            })
            .collect();
        let result = opaque_result(ty, &hopped, self.site);
        if arguments.iter().any(Value::holds_unknown) {
            Value { trail: result.trail.undecided(self.site), ..result }
        } else {
            result
        }
    }

    /// The result of a body that reached a case which is not modelled, with arguments that the plan knows.
    pub fn unmodelled(&self) -> Result<Value> {
        Ok(self.opaque(&[]))
    }

    /// The result of a body that would go past a limit.
    pub fn too_large(&self) -> Result<Value> {
        Ok(self.opaque(&[]).or_unknown().with(&crate::limits::Limit::Size.trail()))
    }
}

/// For bodies, whose arguments have been converted to the declared types.
impl Value {
    pub(crate) fn text(&self) -> &str {
        self.as_str().map_or("", Name::as_str)
    }

    pub(crate) fn whole(&self) -> Result<i64> {
        self.as_i64().map_or_else(|| fail("a whole number is required"), Ok)
    }

    pub(crate) fn numeric(&self) -> Result<&crate::Number> {
        self.as_number().map_or_else(|| fail("a number is required"), Ok)
    }

    /// The strings of a list that must have no null in it.
    pub(crate) fn texts(&self) -> Result<Vec<&Name>> {
        self.children().map(|item| item.as_str().map_or_else(|| fail("an element is null"), Ok)).collect()
    }
}
