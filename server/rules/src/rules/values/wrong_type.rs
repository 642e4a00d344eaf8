use std::path::Path;

use foreplan_analysis::{At, Cause, FileKind, Location, Module, ProviderName, Versions};
use foreplan_syntax::{Expr, ExprKind, Name};
use foreplan_value::{Error, ErrorKind, Part};

use super::accesses::FailedAccess;
use crate::context::{Context, Mistake, PerModule, PlanFailure, Rejection, SchemaConfidence};
use crate::finding::{Message, Note, Severity};
use crate::rules::{Rule, with_reason};
use crate::wording::quoted_or;

pub static RULE: Rule = Rule {
    id: "wrong-type",
    summary: "A value is null, or cannot be converted to the required type",
    page: r#"## What it does
Checks for:

- A value that cannot be converted to the type of a variable, an output, a resource argument or an operand.
- A null value that is used in a template, or whose attribute is read.
- A conditional whose two results have incompatible types.

It also checks the `variables` of a test file against the module of each `run` block.

## Why it is bad
Terraform fails with an error such as "Invalid value for input variable" or "Incorrect attribute value type". Nothing is
reported if `try`, `can` or an unselected branch of a conditional hides the error.

## Example
```terraform
variable "servers" {
  type = list(string)
}

locals {
  resolver = "nameserver ${var.servers}"
}
```
"#,
    check,
};

static DEFAULTS: PerModule = PerModule::new(search);

fn check(context: &Context) {
    DEFAULTS.report(context);
    for met in &context.failures() {
        let rejection = match &met.failure.cause {
            Cause::Expression(error) => in_expression(met, error),
            Cause::Argument(error) => of_argument(context, met, error),
            Cause::Declared { name, declaration, error } => {
                let location = context.store().locate(*declaration);
                let notes = location.map(|location| Note { message: format!("`{name}` is declared here"), location });
                let is_installed = notes.as_ref().is_some_and(|note| !context.root.owns(note.location.path()));
                let module = &met.node.module;
                let mut declared = module.variables.get(name).into_iter().chain(module.outputs.get(name));
                let rejection = failed_conversion(met, name, error, declared.any(|it| it.is_sensitive()))
                    .at_most(if is_installed { Severity::Warning } else { Severity::Error });
                Some(Rejection { notes: notes.into_iter().collect(), ..rejection })
            }
            Cause::NullInput { name } => Some(met.rejection(null_input(name))),
            _ => None,
        };
        rejection.into_iter().for_each(|rejection| context.reject(rejection, |_| Vec::new()));
    }
}

pub fn null_input(name: &str) -> Message {
    Message::new(format!("`{name}` cannot be null.")).explained("The variable has `nullable = false` and no default.")
}

fn in_expression<'a>(met: &'a PlanFailure, error: &Error) -> Option<Rejection<'a>> {
    Some(met.rejection(match error.kind() {
        ErrorKind::Attribute { holder, name, position } if holder.is_null() => {
            let access = position.and_then(|position| FailedAccess::at(met, position));
            let subject = FailedAccess::subject(access.as_ref(), "A value in this expression");
            format!("{subject} is null, so it has no attribute `{name}`.").into()
        }
        ErrorKind::Type => {
            with_reason(&format!("{} cannot be used here", quoted_or(&met.location, "This value")), error)
        }
        _ => return None,
    }))
}

fn of_argument<'a>(context: &Context, met: &'a PlanFailure, error: &Error) -> Option<Rejection<'a>> {
    let top = met.top()?;
    let local = if top.kind.text == "provider" { top.label(0)?.clone() } else { ProviderName::asked_for_by(top).local };
    let confidence = SchemaConfidence::of_installed(context.root.providers.named(&met.node.module, &local)?)?;
    let rejection = failed_conversion(met, &met.attribute()?.name.text, error, false).at_most(confidence.severity);
    Some(Rejection { message: rejection.message.assuming(confidence.assumption()), ..rejection })
}

fn failed_conversion<'a>(met: &'a PlanFailure, name: &Name, error: &Error, is_sensitive: bool) -> Rejection<'a> {
    let message = conversion_message(name, error, met.location.path(), is_sensitive);
    Rejection { marked: met.expr().map(|expr| part_at_fault(expr, error)), ..met.rejection(message) }
}

/// The message for a failed conversion. It omits the keys of a sensitive value, and the keys in a variable file, which
/// may contain unmarked secrets.
pub fn conversion_message(name: &str, error: &Error, file: &Path, is_sensitive: bool) -> Message {
    let shows_keys = !is_sensitive && FileKind::of(file) == FileKind::Configuration;
    let step = |part: &Part| match part {
        Part::Key(key) if shows_keys => format!(".{key}"),
        Part::Index(index) => format!("[{index}]"),
        _ => "[*]".to_owned(),
    };
    with_reason(&format!("`{name}{}` has the wrong type", error.path().map(step).collect::<String>()), error)
}

/// The innermost part of a literal that contains the value that cannot be converted.
pub fn part_at_fault(expr: At<Expr>, error: &Error) -> Location {
    let mut part = expr.node;
    for step in error.path() {
        let inner = match (&part.kind, step) {
            (ExprKind::Tuple(items), Part::Index(index)) => items.get(*index),
            (ExprKind::Object(items), Part::Key(key)) => {
                items.iter().rfind(|it| it.key.as_str() == Some(key)).map(|it| &it.value)
            }
            _ => None,
        };
        let Some(inner) = inner else { break };
        part = inner;
    }
    expr.location_of(part.span)
}

fn search(module: &Module, _: &Versions) -> Vec<Mistake> {
    let mistake = |index: usize| {
        let (attribute, error) = module.variable_error(index)?;
        Some(match attribute.name.text.as_str() {
            "type" => Mistake::new(
                RULE.id,
                attribute.location_of(attribute.value.span),
                with_reason("This type constraint is invalid", error),
            ),
            _ => Mistake::new(
                RULE.id,
                part_at_fault(attribute.expr(), &error),
                conversion_message("default", &error, &attribute.source.path, module.variables[index].is_sensitive()),
            ),
        })
    };
    (0..module.variables.len()).filter_map(mistake).collect()
}
