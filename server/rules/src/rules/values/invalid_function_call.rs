use std::path::Path;

use foreplan_analysis::{Cause, EntryKind, Location, ResourcePlan, Target, relative_path};
use foreplan_schemas::Mode;
use foreplan_syntax::{Call, ExprKind, Name};
use foreplan_value::{Dialect, Engine, ErrorKind, Marks, functions};

use crate::context::{Context, Met, Rejection};
use crate::finding::{Fix, Severity};
use crate::fix::names::{respell, rewrite};
use crate::rules::Rule;
use crate::wording::{closest, meant, sentence};

pub static RULE: Rule = Rule {
    id: "invalid-function-call",
    summary: "A function does not exist, or refuses its arguments",
    page: r#"## What it does
Reports a call of a function that the engine in use does not have, a wrong number or type of arguments, values that the
function refuses, a template that lacks a variable or does not parse, and a file that is not there.

A failure in one of your templates is marked in the template. To ignore it, put the suppression comment on the call.

A file may be made before the plan, so a missing one is at most a warning: for `templatefile`, for a script or a
document that `file` reads from a folder that is there, where a file of nearly that name is found, and where the path is that of a resource which
runs only during the apply. Otherwise it is a
hint. So is a function that only the other engine has, unless a setting or a version file names the engine.

## Why it is bad
Terraform stops with "Call to unknown function", "Invalid function argument" or "Error in function call". Foreplan is
silent where `try`, `can` or a branch that is not taken hides the mistake.

## Example
```terraform
locals {
  hosts = join(["web-1", "web-2"], ",")
}
```

## Fix safety
The fixes take the nearest function, or start a path at `path.module`. Both are guesses, and so unsafe.
"#,
    check,
};

/// People write these and commit them. Archives and keys are more often made or fetched before a plan.
const WRITTEN_BY_HAND: [&str; 13] =
    ["cfg", "conf", "hcl", "json", "ps1", "py", "sh", "sql", "tftpl", "tmpl", "tpl", "yaml", "yml"];

fn check(context: &Context) {
    for met in &context.failures() {
        let Cause::Expression(error) = &met.failure.cause else { continue };
        let call =
            met.expr().and_then(|expr| if let ExprKind::Call(call) = &expr.node.kind { Some(&**call) } else { None });
        match (error.kind(), call) {
            (ErrorKind::Call, _) => {
                let template = context.in_template(error, &met.location);
                context.reject(Rejection { template, ..met.rejection(sentence(error)) }, |_| Vec::new());
            }
            (ErrorKind::UnknownFunction(name), Some(call)) => unknown_function(context, met, name, call),
            (ErrorKind::MissingFile(path), Some(call)) => missing_file(context, met, path, call),
            _ => {}
        }
    }
}

fn unknown_function(context: &Context, met: &Met, name: &Name, call: &Call) {
    let Dialect { engine, minor } = context.root.dialect;
    let word = Location { source: met.location.source.clone(), span: call.name.span };
    let (own, other) = if engine == Engine::Terraform { ("Terraform", "OpenTofu") } else { ("OpenTofu", "Terraform") };
    let known = functions().find(|function| function.name == name);
    let since =
        known.and_then(|function| if engine == Engine::Terraform { function.terraform } else { function.opentofu });
    let near = closest(name, functions().filter(|it| it.is_in(context.root.dialect)).map(|it| it.name))
        .filter(|_| known.is_none());
    let (message, severity) = match (name.as_str(), since) {
        ("list" | "map", _) if minor == 0 => return,
        ("list", _) => ("`list` was removed from the language. Write `tolist([...])`.".into(), Severity::Error),
        ("map", _) => ("`map` was removed from the language. Write `tomap({ ... })`.".into(), Severity::Error),
        (_, Some(since)) if since <= minor => {
            (format!("{own} 1.{minor} has no namespaces for functions."), Severity::Error)
        }
        (_, Some(since)) => {
            (format!("`{name}` needs {own} 1.{since}, and this root runs with 1.{minor} at most."), Severity::Error)
        }
        _ if known.is_some() => {
            let is_named = context.root.engine_version.is_some();
            (format!("Only {other} has `{name}`."), if is_named { Severity::Error } else { Severity::Hint })
        }
        _ => (format!("There is no function `{name}`.{}", meant(near)), Severity::Error),
    };
    let fix = near.filter(|_| !matches!(name.as_str(), "list" | "map")).and_then(|near| respell(&word, near));
    let rejection = Rejection { marked: Some(word), stays: true, ..met.rejection(message) };
    context.reject(rejection.at_most(severity), |_| fix.into_iter().collect());
}

/// The resource or data source that the path is read from, and which is taken to write the file.
fn maker<'a>(met: &Met<'a>) -> Option<&'a ResourcePlan> {
    let expr = met.expr()?;
    let ExprKind::Call(call) = &expr.node.kind else { return None };
    let Target::Resource(index) = met.node.module.reference(expr.with(call.arguments.first()?))?.target else {
        return None;
    };
    met.visit?.instance.resource(index)
}

fn missing_file(context: &Context, met: &Met, path: &Path, call: &Call) {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name().and_then(|name| name.to_str())) else { return };
    let maker = maker(met);
    if maker.is_some_and(|plan| plan.mode == Mode::Data && plan.instances.iter().all(|it| it.deferral().is_none())) {
        return;
    }
    let literal = call.arguments.first().and_then(|first| Some((first.as_str()?, first.span)));
    let in_module =
        literal.filter(|(written, _)| context.reader.resolve(&met.node.module.folder.join(written.as_str())).is_some());
    let listing = context.reader.listing(folder);
    let is_secret = met.failure.premise.has(Marks::HIDDEN);
    let same_kind =
        listing.iter().filter(|it| it.kind != EntryKind::Folder && Path::new(&it.name).extension() == path.extension());
    let near = closest(name, same_kind.map(|entry| entry.name.as_str())).filter(|_| !is_secret);
    let is_written =
        call.name.text == "file" && path.extension().is_some_and(|it| WRITTEN_BY_HAND.iter().any(|known| it == *known));
    let is_mistake = maker.is_some()
        || in_module.is_some()
        || near.is_some()
        || call.name.text == "templatefile"
        || is_written && !listing.is_empty();

    let shown =
        if is_secret { "at this path".to_owned() } else { format!("`{}`", relative_path(context.root.folder(), path)) };
    let advice = if in_module.is_some() {
        " A relative path starts at the root module, not at this one.".into()
    } else {
        meant(near)
    };
    let rejection = met.rejection(match maker {
        Some(plan) => format!(
            "There is no file {shown} yet: `{}` runs during the apply, and `{}` during the plan.",
            plan.address, call.name.text
        ),
        None => format!("There is no file {shown}.{advice} The plan fails unless something makes it first."),
    });
    let fix: Option<Fix> = in_module.and_then(|(_, span)| {
        let place = Location { source: met.location.source.clone(), span };
        let inside = place.text().strip_prefix('"')?.trim_start_matches("./");
        rewrite(&place, format!("\"${{path.module}}/{inside}"), "Start the path at `path.module`")
    });
    context.reject(rejection.at_most(if is_mistake { Severity::Warning } else { Severity::Hint }), |_| {
        fix.into_iter().collect()
    });
}
