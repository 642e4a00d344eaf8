//! Function calls.

use foreplan_syntax::{Call, Expr};

use super::ExprEvaluator;
use crate::error::{Result, fail};
use crate::functions::{self, Invocation};
use crate::opaque::opaque_result;
use crate::{Constraint, Dialect, Engine, Site, Type, Value};

impl ExprEvaluator<'_> {
    pub(super) fn call(&mut self, call: &Call, site: Site) -> Result<Value> {
        let (context, written) = (self.context, call.name.text.as_str());
        let name = written.strip_prefix("core::").unwrap_or(written);
        let function = functions::find(name).filter(|function| !name.contains("::") || function.is_in(context.dialect));
        if let Some(function) = function
            && (!function.is_in(context.dialect) || name != written && !has_namespaces(context.dialect))
        {
            return Err(unknown_function(
                format!("this version of Terraform or OpenTofu has no function `{written}`"),
                name,
            ));
        }
        if function.is_none() && context.scope.has_functions() {
            let arguments = self.eval_all(&call.arguments)?;
            let result =
                if call.expands_last { Value::unseen() } else { context.scope.call(name, &arguments, site)? };
            context.may_fail_if(result.is_opaque() && result.visible().is_opaque());
            return Ok(result);
        }
        if function.is_none() && !name.contains("::") && !is_newer_than_known(context.dialect) {
            return Err(unknown_function(format!("there is no function `{written}`"), name));
        }
        if !call.expands_last {
            match (name, &*call.arguments) {
                ("try", arguments) => return self.try_each(arguments, site),
                ("can", arguments) => return self.can(arguments, site),
                ("convert", [value, ty]) => return self.convert(value, ty),
                _ => {}
            }
        }
        let mut arguments = self.eval_all(&call.arguments)?;
        if call.expands_last
            && let Some(last) = arguments.pop()
        {
            if last.is_null() || !last.is_untyped() && !last.ty().is_sequence() && !last.is_opaque() {
                return fail("only a list, set or tuple can be expanded into arguments");
            } else if last.is_unknown() {
                return Ok(Value::unknown(Type::Dynamic).with(&last.trail));
            } else if last.is_opaque() {
                context.may_fail_if(true);
                return Ok(functions::with_opaque_expansion(name, arguments, &last, context, site));
            }
            context.spend(last.member_count().unwrap_or(0));
            arguments.extend(last.items().unwrap_or_default());
            return self.invoke(function, arguments, site).map(|result| result.with(&last.trail));
        }
        self.invoke(function, arguments, site)
    }

    fn invoke(
        &self,
        function: Option<&'static functions::Signature>,
        arguments: Vec<Value>,
        site: Site,
    ) -> Result<Value> {
        match function {
            Some(function) => Invocation { function, context: self.context, site }.run(arguments),
            // A provider's function. It may or may not accept unknowns.
            None => {
                self.context.may_fail_if(true);
                Ok(opaque_result(Type::Dynamic, &arguments, site))
            }
        }
    }

    fn convert(&mut self, value: &Expr, ty: &Expr) -> Result<Value> {
        let value = self.eval(value)?;
        self.context.may_fail_if(value.holds_opaque());
        self.context.spend_on(&value);
        let constraint = Constraint::from_expr(ty, self.site(ty).file, self.context.scope)?;
        if value.is_unknown() {
            return Ok(Value::unknown(constraint.ty()).with(&value.trail));
        }
        constraint.apply(&value, self.context.dialect)
    }
}

fn unknown_function(message: String, name: &str) -> crate::Error {
    crate::Error::new(message).of_kind(crate::ErrorKind::UnknownFunction(name.into()))
}

fn has_namespaces(dialect: Dialect) -> bool {
    dialect.minor >= if dialect.engine == Engine::Terraform { 8 } else { 7 }
}

fn is_newer_than_known(dialect: Dialect) -> bool {
    let newest = if dialect.engine == Engine::Terraform { Dialect::NEWEST_TERRAFORM } else { Dialect::NEWEST_OPENTOFU };
    dialect.minor > newest.minor
}
