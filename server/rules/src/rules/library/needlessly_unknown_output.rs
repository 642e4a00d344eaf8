use foreplan_analysis::{Target, references_in};

use crate::context::Context;
use crate::finding::Severity;
use crate::fix::Draft;
use crate::fix::references::twin_of;
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "needlessly-unknown-output",
    summary: "An output reads an attribute that is known only after apply, though an equal one is known",
    page: r#"## What it does
Hints at an output of a [library](../contracts.md#libraries) that reads an attribute, such as `id`, which comes out
equal to an argument that the block sets, such as `name`. The pairs are [quirks](../contributing/quirks.md).

## Why it is bad
Callers cannot use the output in a `count`, in the keys of a `for_each` or in a test for null until the resource exists.

## Example
```terraform
resource "aws_s3_bucket" "logs" {
  bucket = var.name
}

output "bucket_name" {
  value = aws_s3_bucket.logs.id
}
```

## Fix safety
The fix reads the argument. What reads the output still waits for the resource, but a data source that does is then
read during the plan, before the resource exists. So it is unsafe.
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
            let message = format!(
                "Callers know `output.{name}` only after apply, as it reads `{read}`. In {} that equals `{twin}`, which the plan knows.",
                plan.address
            );
            context.remark_with(Severity::Hint, reference.expr.location_of(attribute.span), message, || {
                let mut draft = Draft::default();
                draft.replace(reference.expr.source, attribute.span, twin.as_str());
                draft.finish(format!("Read `{twin}` in place of `{read}`"), false).into_iter().collect()
            });
        }
    }
}
