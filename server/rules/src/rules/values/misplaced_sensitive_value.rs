use foreplan_analysis::{At, Cause, Declaration, Location, Module, ModuleNode, Target};
use foreplan_schemas::Mode;
use foreplan_syntax::{Attribute, Expr, ExprKind, TemplatePart};
use foreplan_value::Marks;

use crate::context::{Context, PlanFailure, Rejection, SchemaConfidence};
use crate::finding::{Finding, Message, Note, Severity};
use crate::fix::Draft;
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "misplaced-sensitive-value",
    summary: "A sensitive or ephemeral value is used where Terraform would show or store it",
    page: r#"## What it does
Checks for a sensitive value that is used in:

- `for_each`.
- An output of a root module that is not marked `sensitive`.

It also checks for an ephemeral value that is used in:

- An argument that is not write-only.
- `count` or `for_each`.
- A variable or an output that is not marked `ephemeral`.

In a folder that looks like a reusable module, a finding about an output is only a hint.

## Why it is bad
Terraform fails with "Output refers to sensitive values", "Invalid for_each argument" or "Invalid use of ephemeral
value".

## Example
```terraform
resource "random_password" "db" {
  length = 24
}

output "password" {
  value = random_password.db.result
}
```

## Fix safety
The fix adds `sensitive = true` to the output. It is safe.
"#,
    check,
};

/// Functions whose result is ephemeral if any argument is.
const KEEP_EPHEMERAL: [&str; 9] =
    ["base64encode", "format", "join", "jsonencode", "lower", "sensitive", "tostring", "trimspace", "upper"];
const MAX_LOCALS: usize = 8;

fn check(context: &Context) {
    context
        .failures()
        .iter()
        .filter(|met| matches!(met.failure.cause, Cause::Sensitive))
        .for_each(|met| sensitive(context, met));
    for node in context.modules() {
        let module = &node.module;
        if module.variables.values().any(is_ephemeral)
            || module.resources.keys().any(|name| name.mode == Mode::Ephemeral)
        {
            ephemeral(context, node);
        }
    }
}

fn is_ephemeral(declaration: &Declaration) -> bool {
    declaration.attribute("ephemeral").is_some_and(|it| matches!(it.value.kind, ExprKind::Bool(true)))
}

fn sensitive(context: &Context, met: &PlanFailure) {
    // An ephemeral value has the same mark, so that no message shows it.
    let is_sensitive = |location: &Location| {
        let block = location.source.tree.body.blocks.iter().find(|block| block.span.contains(location.span));
        block.is_none_or(|block| {
            block.body.attribute("ephemeral").is_none() || block.body.attribute("sensitive").is_some()
        })
    };
    let steps = met.failure.premise.steps(Marks::SENSITIVE);
    let origins = steps.iter().filter(|step| step.event == foreplan_value::Event::Sensitive);
    let Some(location) = origins.filter_map(|step| context.store().locate(step.site)).find(is_sensitive) else {
        return;
    };
    let mut notes = vec![Note { message: "the sensitive value comes from here".into(), location }];
    let Some(output) = met.top().filter(|top| top.kind.text == "output") else {
        let message = Message::new("`for_each` cannot use a sensitive value.")
            .explained("Its keys would be visible in the addresses of the instances.")
            .with_help(
                "If the keys are not secret, wrap the whole expression in `nonsensitive()`. Otherwise, use other keys.",
            );
        return context.reject(Rejection { notes, stays: true, ..met.rejection(message) }, |_| Vec::new());
    };
    let location = Location { source: met.location.source.clone(), span: output.header() };
    notes.push(Note { message: "this output is not marked `sensitive`".into(), location });
    let name = output.label(0).map_or("", |name| name.as_str());
    let message = Message::new(format!("`output.{name}` contains a sensitive value, but is not marked `sensitive`."))
        .explained("Terraform requires this for the outputs of a root module.")
        .with_help("Add `sensitive = true` to the output.");
    let mut rejection = met.rejection(message);
    // The value is sensitive whatever the defaults are.
    rejection.premise = rejection.premise.without(Marks::DEFAULT);
    let fixes = |_: &[Location]| {
        let (mut draft, block) = (Draft::default(), At { source: &met.location.source, node: output });
        match block.attribute("sensitive") {
            Some(written) => draft.replace_expr(written.expr(), "true"),
            None => draft.add_argument(block, "sensitive = true"),
        }
        draft.finish("Mark the output as `sensitive`", true).into_iter().collect()
    };
    let severity = if context.may_be_library() { Severity::Hint } else { Severity::Error };
    context.reject(Rejection { notes, stays: true, ..rejection.at_most(severity) }, fixes);
}

fn ephemeral(context: &Context, node: &ModuleNode) {
    let module = &*node.module;
    let refuse = |attribute: At<Attribute>, severity: Severity, why: &str, help: &str| {
        if let Some(source) = ephemeral_in(module, attribute.expr(), MAX_LOCALS) {
            let (name, argument) = (module.name_of(source), &attribute.name.text);
            let message = Message::new(format!("`{name}` is ephemeral, so it cannot be used in `{argument}`."))
                .explained(why)
                .with_help(help);
            let note = |block: At<foreplan_syntax::Block>, message: &str| Note {
                message: message.into(),
                location: block.location_of(block.header()),
            };
            let holder = attribute
                .source
                .block_around(attribute.id)
                .map(|block| note(attribute.with(block), "it would be stored here"));
            let trail = module
                .declaration_of(source)
                .map(|it| note(it.block(), "it is declared here"))
                .into_iter()
                .chain(holder)
                .collect();
            let location = attribute.location_of(attribute.value.span);
            context.add(Finding {
                trail,
                ..Finding::plain("", severity, context.root.folder().into(), location, message)
            });
        }
    };
    for declaration in module.resources.values().chain(module.calls.values()) {
        declaration
            .repeated_over()
            .into_iter()
            .for_each(|it| refuse(it, Severity::Error, "Terraform stores instance keys in the state.", ""));
    }
    for (index, (name, declaration)) in
        module.resources.iter().enumerate().filter(|(_, (name, _))| name.mode != Mode::Ephemeral)
    {
        let Some(choice) = context.root.providers.of_resource(module, index) else { continue };
        let Some((confidence, kind)) = SchemaConfidence::of_installed(choice).zip(choice.installed_type(name)) else {
            continue;
        };
        for argument in declaration.own_arguments() {
            if kind
                .shape
                .field(&argument.name.text)
                .and_then(|field| field.attribute())
                .is_some_and(|it| !it.write_only && it.nested.is_none())
            {
                refuse(
                    argument,
                    confidence.severity,
                    "The argument is not write-only, so Terraform stores it in the state.",
                    "",
                );
            }
        }
    }
    for (call, child) in module.calls.values().zip(&node.children) {
        let Some(callee) = child.as_ref().ok().filter(|callee| !callee.module.is_damaged()) else { continue };
        for input in call.inputs().filter(|it| {
            callee.module.variables.get(&it.name.text).is_some_and(|it| it.attribute("ephemeral").is_none())
        }) {
            let help = "Add `ephemeral = true` to the variable in the called module.";
            refuse(input, Severity::Error, "That variable is not marked `ephemeral`.", help);
        }
    }
    let is_root = node.address.is_empty() && !context.may_be_library();
    for (_, output) in module.output_blocks() {
        match output.value() {
            Some(value) if is_root => {
                refuse(value, Severity::Error, "Terraform stores the outputs of a root module in the state.", "")
            }
            Some(value) if output.attribute("ephemeral").is_none() => refuse(
                value,
                Severity::Error,
                "This output is not marked `ephemeral`.",
                "Add `ephemeral = true` to it.",
            ),
            _ => {}
        }
    }
}

/// The ephemeral variable or resource that an expression certainly contains a part of.
fn ephemeral_in(module: &Module, expr: At<Expr>, locals: usize) -> Option<Target> {
    let inner = |inner: &Expr| ephemeral_in(module, expr.with(inner), locals);
    match &expr.node.kind {
        ExprKind::Traversal(_) => {
            let reference = module.reference(expr)?;
            match reference.target {
                Target::Variable(index) => is_ephemeral(&module.variables[index]).then_some(reference.target),
                Target::Resource(index) => {
                    (module.resources.keys()[index].mode == Mode::Ephemeral).then_some(reference.target)
                }
                Target::Local(index) if reference.accesses.is_empty() => {
                    ephemeral_in(module, module.locals[index].attribute().expr(), locals.checked_sub(1)?)
                }
                _ => None,
            }
        }
        ExprKind::Template(parts) => {
            parts.iter().find_map(|part| if let TemplatePart::Interpolation(part) = part { inner(part) } else { None })
        }
        ExprKind::Tuple(items) => items.iter().find_map(inner),
        ExprKind::Object(items) => items.iter().find_map(|item| inner(&item.value)),
        ExprKind::Call(call) if KEEP_EPHEMERAL.contains(&call.name.text.as_str()) => {
            call.arguments.iter().find_map(inner)
        }
        ExprKind::Parenthesized(part) => inner(part),
        _ => None,
    }
}
