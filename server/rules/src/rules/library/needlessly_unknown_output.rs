use foreplan_analysis::{Target, references_in};

use crate::context::Context;
use crate::finding::{Message, Severity};
use crate::fix::Draft;
use crate::fix::references::twin_of;
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "needlessly-unknown-output",
    summary: "An output is not known until apply, although an equal value is known during the plan",
    page: r#"## What it does
Gives a hint if an output of a [library](../contracts.md#libraries) (a module that is meant to be called from elsewhere)
reads an attribute, such as `id`, that always equals an argument of the same resource, such as `name`. The known pairs
are part of the [provider data](../contributing/quirks.md).

## Why it is bad
Until the resource exists, callers cannot use the output in a `count`, in the keys of a `for_each`, or in a test for
null.

## Example
```terraform
resource "aws_s3_bucket" "logs" {
  bucket = var.name
}

output "bucket_name" {
  value = aws_s3_bucket.logs.id
}
```
Read the argument instead: `aws_s3_bucket.logs.bucket`.

## Fix safety
The fix is unsafe. Resources that use the output still wait for the resource to be created, but a data source that uses
it is now read during the plan, before the resource exists.
"#,
    check,
};

fn check(context: &Context) {
    let Some(library) = context.library else { return };
    for (name, output) in library.module.output_blocks() {
        for reference in output.value().map(|value| references_in(library.module, value.expr())).unwrap_or_default() {
            let (Target::Resource(index), Some(attribute)) = (reference.target, reference.attribute()) else {
                continue;
            };
            let Some(plan) = library.analysis.opaque_plan().instance.resource(index) else { continue };
            let Some(twin) = twin_of(plan, &attribute.text).filter(|_| !plan.instances.is_empty()) else { continue };
            let mut values = plan.instances.iter().filter_map(|it| it.config.argument(twin)).map(|it| &it.value);
            if values.any(|value| value.holds_unknown() || value.holds_unseen()) {
                continue;
            }
            let read = &attribute.text;
            let message = Message::new(format!("The output `{name}` is not known until apply, although it could be."))
                .explained(format!(
                    "It reads `{read}` of `{}`, which always equals the argument `{twin}`.",
                    plan.address
                ))
                .with_help(format!(
                    "Read `{twin}` instead, so that callers can use the output in `count` and `for_each`."
                ));
            context.remark_with(Severity::Hint, reference.expr.location_of(attribute.span), message, || {
                let mut draft = Draft::default();
                draft.replace(reference.expr.source, attribute.span, twin.as_str());
                draft.finish(format!("Read `{twin}` instead of `{read}`"), false).into_iter().collect()
            });
        }
    }
}
