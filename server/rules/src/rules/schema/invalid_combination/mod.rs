mod message;
mod part;

use foreplan_analysis::{Nearness, ignored_paths};
use foreplan_schemas::Mode;
use foreplan_schemas::conditions::{self, Condition, Violation};
use foreplan_value::Trail;

use super::instances::CheckedInstance;
use crate::finding::{Note, Severity};
use crate::rules::Rule;
pub use message::requirement;
pub use part::Part;

pub static RULE: Rule = Rule {
    id: "invalid-combination",
    summary: "The provider rejects a combination of arguments when it plans the resource",
    page: r#"## What it does
Checks the conditions across arguments that a provider tests during `terraform plan`, and that `terraform validate`
mostly misses. For example, a FIFO queue needs a name that ends in `.fifo`, and a `gp2` volume cannot set `iops`.

Each condition was [confirmed with real plans](../provider-data.md#conditions-across-arguments) of the provider versions
that it applies to. A condition is reported only if all the values that it reads are known.

The finding is a warning if a resource that already exists may be planned without the error. That is the case if the
provider checks only new or changed values, or if `ignore_changes` lists one of the arguments.

## Why it is bad
The plan fails with the provider's error message.

## Example
```terraform
resource "aws_sqs_queue" "orders" {
  name       = "orders"
  fifo_queue = true
}
```
"#,
    check: |context| CheckedInstance::for_each(context, in_instance),
};

pub(super) fn in_instance(instance: &CheckedInstance) {
    let is_planned = instance.is_planned() && instance.name.mode == Mode::Managed;
    let Some(releases) = instance.confidence.releases.filter(|it| is_planned && it.nearness != Nearness::Far) else {
        return;
    };
    for condition in conditions::of(&instance.confidence.choice.source, &instance.name.kind) {
        if releases.each().all(|release| condition.holds_in(&release.version)) {
            let violations = condition.violations(&Part::resource(instance.config));
            violations.iter().for_each(|violation| report(instance, condition, violation));
        }
    }
}

fn report(instance: &CheckedInstance, condition: &Condition, violation: &Violation<Part>) {
    let failed = || violation.failed.iter().map(|(reading, _)| reading);
    let readings = || failed().chain(&violation.reasons);
    let trail: Trail = readings().chain(&violation.compared).map(|reading| reading.node.trail()).collect();
    let Some(place) = failed().find_map(|reading| instance.locate(&reading.node)).or_else(|| instance.header()) else {
        return;
    };
    let may_exist = condition.only_new || is_ignored(instance, condition);
    let message = message::describe(instance, condition, violation, may_exist);
    let Some(mut rejection) = instance.timed_rejection(place, false, message, &trail) else { return };
    for reason in &violation.reasons {
        let location = instance.locate(&reason.node).filter(|it| *it != rejection.location && reason.node.is_written());
        let note = |location| Note { message: format!("{} is set here", message::name_of(reason)), location };
        rejection.notes.extend(location.map(note));
    }
    // An added schema makes other findings certain, but the conditions were confirmed only for the known releases.
    let unconfirmed = instance.confidence.releases.filter(|releases| releases.nearness != Nearness::Exact);
    if let Some(releases) = unconfirmed.filter(|_| instance.confidence.assumption().is_none()) {
        let basis = format!("This was confirmed for version {}, and not for your version.", releases.upper.version);
        rejection.message = rejection.message.explained(basis);
    }
    let severity = if may_exist || unconfirmed.is_some() { Severity::Warning } else { Severity::Error };
    instance.report(rejection.at_most(severity), |_| Vec::new());
}

/// Whether `ignore_changes` covers any part of an argument that the condition reads.
fn is_ignored(instance: &CheckedInstance, condition: &Condition) -> bool {
    let is_read = |name: &str| condition.paths().any(|path| path.split('.').next() == Some(name));
    ignored_paths(instance.declaration).iter().any(|path| path.first().is_none_or(|name| is_read(name)))
}
