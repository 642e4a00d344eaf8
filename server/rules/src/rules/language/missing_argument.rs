use foreplan_analysis::{Field, FieldKind};

use super::schema_body::SchemaBody;
use crate::context::Context;
use crate::finding::Severity;
use crate::rules::Rule;
use crate::wording::listed;

pub static RULE: Rule = Rule {
    id: "missing-argument",
    summary: "A resource leaves out an argument or a block that its type requires",
    page: r#"## What it does
Reports a resource, a data source or a block in one that lacks a required argument or block. It runs only if the
provider's version is pinned, by the lock file, an exact constraint or a setting, and the schema at hand is of that very
version.

## Why it is bad
Terraform stops with "Missing required argument" or "Insufficient blocks" before it plans.

## Example
```terraform
resource "aws_subnet" "app" {
  cidr_block = "10.0.1.0/24" # and no `vpc_id`
}
```
"#,
    check: |context| SchemaBody::for_each(context, &|body| check(context, body)),
};

fn check(context: &Context, body: &SchemaBody) {
    let is_required = |field: &&Field| match field.kind {
        FieldKind::Attribute(attribute) => attribute.required,
        FieldKind::Block(block) => block.min_items > 0,
        FieldKind::Member(_) => false,
    };
    let is_written = |name: &str| {
        body.attributes.iter().any(|it| it.name.text == name)
            || body.blocks.iter().any(|it| it.generated_kind() == name)
    };
    let required = body.shape.fields.iter().filter(is_required).map(|field| field.name.as_str());
    let missing: Vec<&str> = required.filter(|name| !is_written(name)).collect();
    if !missing.is_empty() {
        let message = format!("`{}` needs {} in {}.", body.name, listed(&missing), body.provider);
        context.remark(Severity::Error, body.header.clone(), message);
    }
}
