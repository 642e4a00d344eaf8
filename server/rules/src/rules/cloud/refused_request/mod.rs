mod values;

use foreplan_analysis::{Config, ignored_paths};
use foreplan_schemas::conditions::{self, Condition};
use foreplan_syntax::Name;
use foreplan_value::{Trail, Value};

use super::identity::referent;
use super::{CloudObject, possible_objects};
use crate::context::Context;
use crate::finding::Message;
use crate::rules::Rule;
use crate::rules::schema::invalid_combination::{Part, requirement};

pub static RULE: Rule = Rule {
    id: "refused-request",
    summary: "The cloud refuses a value or a combination of arguments that the provider accepts",
    page: r#"## What it does
Reports values and combinations that AWS, Azure or Google Cloud refuse, and that the provider does not check. Examples are
an underscore in the name of a bucket, a capital letter in a label, a Fargate task with too little memory for its CPU, and
an HTTPS listener without a certificate.

For AWS, it also checks the lengths, patterns, ranges and lists of values that the API models state, including those of
tags. Such lists grow, so a value that is not listed is reported only if it is a misspelling of a listed one.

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
    for object in possible_objects(&context.create).filter(|it| !it.subject.plan.is_imported) {
        values::check(context, object);
        conditions::of_cloud(object.source(), object.kind()).iter().for_each(|it| check_condition(context, object, it));
    }
}

fn is_secret(object: CloudObject, path: &str) -> bool {
    let field = object.subject.plan.shape().and_then(|shape| shape.field_at(path));
    field.and_then(|field| field.attribute()).is_some_and(|attribute| attribute.is_secret())
}

fn check_condition<'a>(context: &'a Context<'a>, object: CloudObject<'a>, condition: &Condition) {
    let follow = |value: &Value| -> Option<&Config> { Some(referent(context, object.subject.visit, value)?.1) };
    let resource = Part::resource(object.subject.config()).applied().following(&follow);
    let violations = condition.violations(&resource);
    let is_read = |name: &str| condition.paths().any(|path| path.split('.').next() == Some(name));
    let is_ignored = |path: &Vec<Name>| path.first().is_none_or(|name| is_read(name));
    if violations.is_empty() || ignored_paths(object.subject.declaration()).iter().any(is_ignored) {
        return;
    }
    for violation in violations {
        let readings = || violation.failed.iter().map(|(reading, _)| reading).chain(&violation.reasons);
        let trail: Trail = readings().chain(&violation.compared).map(|reading| reading.node.trail()).collect();
        let (verb, details) = match &condition.by_chance {
            Some(reason) => ("may", reason.clone()),
            None => ("will", requirement(condition, &violation, &|path| is_secret(object, path))),
        };
        let address = &object.subject.plan.address;
        let message = Message::new(format!("The apply {verb} fail because the arguments of `{address}` are refused."))
            .explained(details)
            .with_help(&condition.help);
        let place = readings().find_map(|reading| reading.node.location(context));
        let place = place.unwrap_or_else(|| object.place_of(context, None));
        context.reject(object.refusal_at(context, place, message, &trail), |_| Vec::new());
    }
}
