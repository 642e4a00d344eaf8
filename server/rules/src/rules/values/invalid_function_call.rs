use std::path::Path;

use foreplan_analysis::{Cause, EntryKind, Location, ResourcePlan, Target, relative_path};
use foreplan_schemas::Mode;
use foreplan_syntax::{Call, ExprKind, Name};
use foreplan_value::{Dialect, Engine, ErrorKind, Marks, functions};

use crate::context::{Context, PlanFailure, Rejection};
use crate::finding::{Fix, Message, MissingThing, Severity};
use crate::fix::names::{respell, rewrite};
use crate::rules::{Rule, with_reason};
use crate::unchecked::leave_unprepared_file;
use crate::wording::{closest, did_you_mean, sentence};

pub static RULE: Rule = Rule {
    id: "invalid-function-call",
    summary: "A function does not exist, or is called with invalid arguments",
    page: r#"## What it does
Checks function calls for:

- A function that your version of Terraform or OpenTofu does not have.
- The wrong number or type of arguments, or values that the function rejects.
- A template that has a syntax error, or uses a variable that is not passed to it.
- A file that does not exist.

A failure in one of your templates is marked in the template. To suppress it, put the comment on the call.

A file that a [fresh clone](../how-it-works.md#fresh-clones) does not have yet is listed as not checked. Any other
missing file is never an error, because a script may create it before the plan. It is a warning in these cases, and
otherwise a hint:

- The function is `templatefile`.
- `file` reads a script or a document from a folder that exists.
- A file with a similar name exists.
- The path comes from a resource that only runs during apply.

A function that only the other engine has is also a hint, unless a setting or a version file selects the engine.

## Why it is bad
Terraform fails with "Call to unknown function", "Invalid function argument" or "Error in function call". Nothing is
reported if `try`, `can` or an unselected branch of a conditional hides the error.

## Example
```terraform
locals {
  hosts = join(["web-1", "web-2"], ",")
}
```

## Fix safety
The fixes replace the function name with the most similar one, or prefix a path with `path.module`. Both are unsafe,
because they guess what you meant.
"#,
    check,
};

/// Extensions of files that are usually committed. Archives and keys are more often created just before a plan.
const COMMITTED_EXTENSIONS: [&str; 13] =
    ["cfg", "conf", "hcl", "json", "ps1", "py", "sh", "sql", "tftpl", "tmpl", "tpl", "yaml", "yml"];

fn check(context: &Context) {
    for met in &context.failures() {
        let Cause::Expression(error) = &met.failure.cause else { continue };
        let call =
            met.expr().and_then(|expr| if let ExprKind::Call(call) = &expr.node.kind { Some(&**call) } else { None });
        match (error.kind(), call) {
            (ErrorKind::Call, _) => {
                let template = context.in_template(error, &met.location);
                let message = match error.function() {
                    Some(function) => with_reason(&format!("The call to `{function}` fails"), error.reason()),
                    None => sentence(error).into(),
                };
                context.reject(Rejection { template, ..met.rejection(message) }, |_| Vec::new());
            }
            (ErrorKind::UnknownFunction(name), Some(call)) => unknown_function(context, met, name, call),
            (ErrorKind::MissingFile(path), Some(call)) => missing_file(context, met, path, call),
            _ => {}
        }
    }
}

fn unknown_function(context: &Context, met: &PlanFailure, name: &Name, call: &Call) {
    let Dialect { engine, minor } = context.root.dialect;
    let word = Location { source: met.location.source.clone(), span: call.name.span };
    let (own, other) = if engine == Engine::Terraform { ("Terraform", "OpenTofu") } else { ("OpenTofu", "Terraform") };
    let known = functions().find(|function| function.name == name);
    let since =
        known.and_then(|function| if engine == Engine::Terraform { function.terraform } else { function.opentofu });
    let near = closest(name, functions().filter(|it| it.is_in(context.root.dialect)).map(|it| it.name))
        .filter(|_| known.is_none());
    let removed = |replacement: &str| {
        Message::new(format!("The function `{name}` was removed from the language."))
            .with_help(format!("Use `{replacement}` instead."))
    };
    let (message, severity) = match (name.as_str(), since) {
        ("list" | "map", _) if minor == 0 => return,
        ("list", _) => (removed("tolist([...])"), Severity::Error),
        ("map", _) => (removed("tomap({ ... })"), Severity::Error),
        (_, Some(since)) if since <= minor => {
            (format!("{own} 1.{minor} does not support namespaces in function names.").into(), Severity::Error)
        }
        (_, Some(since)) => {
            let message = Message::new(format!("The function `{name}` requires {own} 1.{since} or later."));
            (message.explained(format!("This root module runs with 1.{minor} or earlier.")), Severity::Error)
        }
        _ if known.is_some() => {
            let is_named = context.root.engine_version.is_some();
            let message = Message::new(format!("The function `{name}` exists in {other}, but not in {own}."))
                .with_help(format!("If you use {other}, set `engine` in foreplan.toml."));
            (message, if is_named { Severity::Error } else { Severity::Hint })
        }
        _ => (
            Message::new(format!("There is no function named `{name}`.")).with_help(did_you_mean(near)),
            Severity::Error,
        ),
    };
    let fix = near.filter(|_| !matches!(name.as_str(), "list" | "map")).and_then(|near| respell(&word, near));
    let rejection = Rejection { marked: Some(word), stays: true, ..met.rejection(message) };
    context.reject(rejection.at_most(severity), |_| fix.into_iter().collect());
}

/// The resource or data source that the path is read from, which is assumed to write the file.
fn writer<'a>(met: &PlanFailure<'a>) -> Option<&'a ResourcePlan> {
    let expr = met.expr()?;
    let ExprKind::Call(call) = &expr.node.kind else { return None };
    let Target::Resource(index) = met.node.module.reference(expr.with(call.arguments.first()?))?.target else {
        return None;
    };
    met.visit?.instance.resource(index)
}

fn missing_file(context: &Context, met: &PlanFailure, path: &Path, call: &Call) {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name().and_then(|name| name.to_str())) else { return };
    let writer = writer(met);
    if writer.is_some_and(|plan| plan.mode == Mode::Data && plan.instances.iter().all(|it| it.deferral().is_none())) {
        return;
    }
    let literal = call.arguments.first().and_then(|first| Some((first.as_str()?, first.span)));
    let in_module =
        literal.filter(|(written, _)| context.reader.resolve(&met.node.module.folder.join(written.as_str())).is_some());
    let listing = context.reader.listing(folder);
    let is_secret = met.failure.premise.has(Marks::HIDDEN);
    let may_be_unprepared = writer.is_none() && (in_module.is_none() || context.reader.resolve(path).is_some());
    if may_be_unprepared && leave_unprepared_file(context, &met.location, path, &met.failure.premise) {
        return;
    }
    let same_kind =
        listing.iter().filter(|it| it.kind != EntryKind::Folder && Path::new(&it.name).extension() == path.extension());
    let near = closest(name, same_kind.map(|entry| entry.name.as_str())).filter(|_| !is_secret);
    let is_written = call.name.text == "file"
        && path.extension().is_some_and(|it| COMMITTED_EXTENSIONS.iter().any(|known| it == *known));
    let is_mistake = writer.is_some()
        || in_module.is_some()
        || near.is_some()
        || call.name.text == "templatefile"
        || is_written && !listing.is_empty();

    let shown =
        if is_secret { "at this path".to_owned() } else { format!("`{}`", relative_path(context.root.folder(), path)) };
    let advice = if in_module.is_some() {
        "A relative path starts at the root module. To start at this module, use `path.module`.".into()
    } else {
        did_you_mean(near)
    };
    let rejection = met.rejection(match writer {
        Some(plan) => Message::new(format!("The file {shown} does not exist yet when `{}` reads it.", call.name.text))
            .explained(format!("The function runs during the plan, but `{}` only runs during apply.", plan.address)),
        None => Message::new(format!("The file {shown} does not exist."))
            .explained("The plan fails unless something creates the file first.")
            .with_help(advice),
    });
    let fix: Option<Fix> = in_module.and_then(|(_, span)| {
        let place = Location { source: met.location.source.clone(), span };
        let inside = place.text().strip_prefix('"')?.trim_start_matches("./");
        rewrite(&place, format!("\"${{path.module}}/{inside}"), "Prefix the path with `path.module`")
    });
    let is_only_absent = writer.is_none() && in_module.is_none() && near.is_none();
    let rejection = Rejection { missing: is_only_absent.then(|| MissingThing::path(path)), ..rejection };
    context.reject(rejection.at_most(if is_mistake { Severity::Warning } else { Severity::Hint }), |_| {
        fix.into_iter().collect()
    });
}
