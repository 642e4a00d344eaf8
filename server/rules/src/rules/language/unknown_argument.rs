use foreplan_analysis::FieldKind;

use super::schema_body::SchemaBody;
use crate::context::Context;
use crate::finding::Severity;
use crate::rules::Rule;
use crate::wording::suggestion;

pub static RULE: Rule = Rule {
    id: "unknown-argument",
    summary: "A resource sets an argument or a block that its type does not have",
    page: r#"## What it does
Reports an argument or a nested block of a resource or a data source that the provider's schema lacks, that is read-only,
or that is written as a block where it is an argument or the other way round. It runs only if the provider's version is
pinned, by the lock file, an exact constraint or a setting, and the schema at hand is of that very version.

## Why it is bad
Terraform stops with "Unsupported argument" or "Unsupported block type" before it plans.

## Example
```terraform
resource "aws_vpc" "main" {
  cidr_blok = "10.0.0.0/16"
}
```
"#,
    check: |context| SchemaBody::for_each(context, &|body| check(context, body)),
};

fn check(context: &Context, body: &SchemaBody) {
    let SchemaBody { name: owner, provider, shape, .. } = body;
    let lacks = |noun: &str, name: &str| {
        let settable = shape.fields.iter().filter(|field| field.is_settable());
        let hint = suggestion(name, settable.map(|field| field.name.as_str()));
        format!("`{owner}` has no {noun} `{name}` in {provider}.{hint}")
    };
    for attribute in &body.attributes {
        let name = &attribute.name.text;
        let message = match shape.field(name) {
            None => lacks("argument", name),
            Some(field) if !field.is_settable() => format!("`{name}` of `{owner}` is read-only in {provider}."),
            Some(field) if matches!(field.kind, FieldKind::Block(_)) && !attribute.source.is_json() => {
                format!("`{name}` of `{owner}` is a block in {provider}. Write it without `=`.")
            }
            Some(_) => continue,
        };
        context.remark(Severity::Error, attribute.location_of(attribute.name.span), message);
    }
    // In JSON only the schema tells a block from an object.
    for block in body.blocks.iter().filter(|block| !block.source.is_json()) {
        let name = block.generated_kind();
        let message = match shape.field(name) {
            None => lacks("block", name),
            Some(field) if field.inner().is_none() => {
                format!("`{name}` of `{owner}` is an argument in {provider}. Write it with `=`.")
            }
            Some(_) => continue,
        };
        context.remark(Severity::Error, block.location_of(block.header()), message);
    }
}
