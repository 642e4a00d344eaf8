use foreplan_analysis::{Argument, Config, ignored_paths};
use foreplan_schemas::cloud::{TextPart, TextRule, TextTest};
use foreplan_schemas::conditions::{self, Condition};
use foreplan_schemas::validation::Check;
use foreplan_value::{HOLE, Trail, Value};

use super::identity::referent;
use super::{CloudObject, elements, objects, quoted};
use crate::context::Context;
use crate::finding::Message;
use crate::rules::Rule;
use crate::rules::schema::invalid_combination::{Part, requirement};
use crate::rules::schema::{may_pass, provider_rejects};

pub static RULE: Rule = Rule {
    id: "refused-request",
    summary: "The cloud refuses a value or a combination of arguments that the provider accepts",
    page: r#"## What it does
Reports values and combinations that AWS, Azure or Google Cloud refuse, and that the provider does not check. Examples are
an underscore in the name of a bucket, a capital letter in a label, a Fargate task with too little memory for its CPU, and
an HTTPS listener without a certificate.

A name is reported if its known parts make it invalid, whatever its other parts are. A combination is reported only if all
its values are known. It is not reported if `ignore_changes` lists one of the arguments.

## Why it is bad
The plan passes, and the apply stops when it reaches the resource.

## Example
```terraform
resource "aws_ebs_volume" "archive" {
  availability_zone = "eu-west-1a"
  type              = "st1"
  size              = 50
}
```
A volume of this type needs at least 125 GiB.
"#,
    check,
};

fn check(context: &Context) {
    for object in objects(&context.create).filter(|it| !it.subject.plan.is_imported) {
        let general = object.provider.of_any_type().into_iter().flat_map(|facts| &facts.texts);
        for (path, rule) in object.facts.texts.iter().chain(general) {
            for (argument, premise) in object.subject.config().arguments_at(path) {
                check_text(context, object, (path, argument), rule, &premise);
            }
        }
        let source = object.subject.plan.provider.as_ref().map_or("", |choice| &choice.source);
        conditions::of_cloud(source, object.kind()).iter().for_each(|it| check_condition(context, object, it));
    }
}

fn check_text(
    context: &Context,
    object: CloudObject,
    (path, argument): (&str, &Argument),
    rule: &TextRule,
    premise: &Trail,
) {
    let entries = || argument.value.entries().unwrap_or_default().into_iter();
    let values: Vec<Value> = match rule.part {
        None => elements(&argument.value),
        Some(TextPart::Keys) => entries()
            .filter(|(_, it)| !it.is_null())
            .map(|(key, _)| Value::string(key).with(&argument.value.trail))
            .collect(),
        Some(TextPart::Values) => entries().map(|(_, value)| value).collect(),
    };
    let Some(value) = values.iter().find(|value| fails(&rule.test, value)) else { return };
    let (plan, module) = (object.subject.plan, object.subject.visit.module());
    if plan.provider.as_ref().is_some_and(|it| provider_rejects(it, &module.resources.keys()[plan.index], path, value))
    {
        return;
    }
    let (name, address) = (&argument.name, &object.subject.plan.address);
    let (subject, noun) = match rule.part {
        None => (format!("`{name}`"), "value"),
        Some(TextPart::Keys) => (format!("a key of `{name}`"), "key"),
        Some(TextPart::Values) => (format!("a value in `{name}`"), "value"),
    };
    let text = value.text_with_holes().replace(HOLE, "…");
    let shown = quoted(&text, &value.trail).filter(|_| !is_secret(object, path));
    let message = Message::new(format!("The apply will fail because {subject} of `{address}` is not valid."))
        .explained(shown.map(|text| format!("The {noun} is {text}.")).unwrap_or_default())
        .explained(format!("It must {}.", rule.must));
    context.reject(object.refusal(context, argument, message, &value.trail.join(premise)), |_| Vec::new());
}

/// Whether a string fails a test, whatever its unknown parts are. Providers leave out an empty string.
fn fails(test: &TextTest, value: &Value) -> bool {
    let text = value.as_str().filter(|text| !text.is_empty());
    let matches = |pattern: &String, text: &str| Check::Pattern(pattern.clone()).passes(text);
    match test {
        TextTest::Matches(pattern) => match value.text_shape() {
            Some(shape) => !may_pass(&Check::Pattern(pattern.clone()), shape),
            None => text.is_some_and(|text| !matches(pattern, text)),
        },
        TextTest::Avoids(pattern) => text.is_some_and(|text| text.is_ascii() && matches(pattern, text)),
        TextTest::Lacks(characters) => value.text_with_holes().contains(|it| characters.contains(it)),
    }
}

fn is_secret(object: CloudObject, path: &str) -> bool {
    let field = object.subject.plan.shape().and_then(|shape| shape.field_at(path));
    field.and_then(|field| field.attribute()).is_some_and(|attribute| attribute.is_secret())
}

fn check_condition<'a>(context: &'a Context<'a>, object: CloudObject<'a>, condition: &Condition) {
    let follow = |value: &Value| -> Option<&Config> { Some(referent(context, object.subject.visit, value)?.1) };
    for violation in condition.violations(&Part::resource(object.subject.config()).following(&follow)) {
        let is_read = |name: &str| condition.paths().any(|path| path.split('.').next() == Some(name));
        if ignored_paths(object.subject.declaration()).iter().any(|path| path.first().is_none_or(|name| is_read(name)))
        {
            return;
        }
        let readings = || violation.failed.iter().map(|(reading, _)| reading).chain(&violation.reasons);
        let trail: Trail = readings().chain(&violation.compared).map(|reading| reading.node.trail()).collect();
        let details = requirement(condition, &violation, &|path| is_secret(object, path));
        let message = Message::new(format!(
            "The apply will fail because the cloud refuses the arguments of `{}`.",
            object.subject.plan.address
        ))
        .explained(details)
        .with_help(&condition.help);
        let place = readings().find_map(|reading| reading.node.location(context));
        let place = place.unwrap_or_else(|| object.place_of(context, None));
        context.reject(object.refusal_at(context, place, message, &trail), |_| Vec::new());
    }
}
