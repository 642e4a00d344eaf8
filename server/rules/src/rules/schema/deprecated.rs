use foreplan_analysis::{Location, ResourceName};

use super::body::SchemaBody;
use crate::context::{Mistake, SchemaConfidence};
use crate::finding::{Message, Severity};
use crate::fix::names::respell;
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "deprecated",
    summary: "A resource type, argument or attribute is deprecated by its provider",
    page: r#"## What it does
Checks for resource types, arguments, blocks and attributes that are deprecated in the provider version that you use. If
a later version is known to have removed the name, the message says which. The finding is a hint, and editors strike the
name through.

## Why it is bad
Terraform prints a warning in every plan, and the next major version of the provider may remove the name.

## Example
```terraform
resource "aws_s3_bucket" "assets" {
  acl = "private"
}
```

## Fix safety
If the provider's releases show which argument takes the place of the old one, the fix renames it. It is unsafe, because
the two may differ in details.
"#,
    check: |context| super::MISTAKES.report(context),
};

pub(super) fn search(body: &SchemaBody, mistakes: &mut Vec<Mistake>) {
    if let Some(name) = body.resource.filter(|name| body.path.is_empty() && is_deprecated(body.confidence, name)) {
        let place = body.block.location_of(body.block.labels[0].span);
        let is_in = |release: &_| {
            body.confidence.releases.is_some_and(|it| it.history.has(name.mode, &name.kind, &[], release))
        };
        mistakes.push(hint(body.confidence, &name.kind, place, is_in));
    }
    let attributes = body.attributes.iter().map(|it| (&it.node.name.text, it.with(&it.node.name)));
    let blocks =
        body.blocks.iter().map(|it| (it.generated_kind(), it.with(it.node.labels.first().unwrap_or(&it.node.kind))));
    for (name, word) in
        attributes.chain(blocks).filter(|(name, _)| body.shape.field(name).is_some_and(|it| it.is_deprecated()))
    {
        let mut mistake = hint(body.confidence, name, word.location_of(word.span), |release| body.is_in(name, release));
        if let Some(successor) = body.successor_of(name) {
            mistake.message.help = format!("Use `{successor}`.");
            let fix = respell(&mistake.location, &successor);
            mistake = mistake.with(fix);
        }
        mistakes.push(mistake.with(body.replacement_of(name)));
    }
}

fn is_deprecated(confidence: &SchemaConfidence, name: &ResourceName) -> bool {
    let (mode, kind) = (name.mode, &name.kind);
    confidence.own.and_then(|own| own.details(mode, kind)).is_some_and(|details| details.is_deprecated)
        || confidence.releases.is_some_and(|it| it.each().all(|release| it.history.is_deprecated(mode, kind, release)))
}

pub(super) fn hint(
    confidence: &SchemaConfidence,
    name: &str,
    place: Location,
    is_in: impl Fn(&foreplan_schemas::history::Release) -> bool,
) -> Mistake {
    let all = confidence.releases.map_or(&[][..], |releases| releases.history.releases());
    let last = all.iter().rposition(is_in).filter(|last| last + 1 < all.len());
    let removal = last.map(|last| format!("It no longer exists in version {}.", all[last + 1].version));
    let message = Message::new(format!("`{name}` is deprecated in {}.", confidence.provider()))
        .with_help("See the provider's documentation for its replacement.");
    Mistake::new(RULE.id, place, message.explained(removal.unwrap_or_default())).at_most(Severity::Hint)
}
