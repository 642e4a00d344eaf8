use foreplan_schemas::Sdk;
use foreplan_schemas::conventions::is_trigger;
use foreplan_value::{Event, Marks};

use crate::context::Context;
use crate::context::{DowngradeReason, Prediction};
use crate::finding::{Outcome, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "whole-resource-in-trigger",
    summary: "A trigger is made from a whole resource object, which the next refresh rewrites",
    page: r#"## What it does
Reports `triggers`, `triggers_replace` or `keepers` made from a whole object of a resource of the old provider SDK. The
provider's own documentation shows this shape for API Gateway deployments and the harm is slight, so it is a hint.

## Why it is bad
Unset collections of such an object are null after the create and empty after the next refresh. The trigger changes,
and the resource is replaced once more for nothing.

## Example
```terraform
resource "aws_api_gateway_deployment" "status" {
  triggers = {
    shape = sha256(jsonencode([aws_api_gateway_method.get, aws_api_gateway_integration.get]))
  }
}
```
Hash the attributes that matter, not the objects.
"#,
    check,
};

fn check(context: &Context) {
    for subject in context.update.subjects_with(Marks::WHOLE_OBJECT) {
        let triggers = subject
            .config()
            .arguments
            .iter()
            .filter(|it| is_trigger(&it.name) && it.value.marks().contains(Marks::WHOLE_OBJECT));
        for trigger in triggers {
            let trail = trigger.value.deep_trail();
            let whole = trail.steps(Marks::WHOLE_OBJECT).into_iter().find_map(|step| {
                let Event::Computed { address, .. } = &step.event else { return None };
                let (_, plan) = context.update.block(address)?;
                (plan.kind.as_ref()?.sdk == Sdk::Legacy).then_some(address)
            });
            let Some(address) = whole else { continue };
            let prediction = Prediction {
                occasion: "The apply after the first".into(),
                effect: format!(
                    "replace {} once more: `{}` is made from the whole of {address}, whose unset \
                     collections turn from null to empty when it is next refreshed.",
                    subject.plan.address, trigger.name,
                ),
                harm: "the trigger changes with the refresh".into(),
                doubt: Some(DowngradeReason::Unusual("Hashing chosen attributes avoids that.".into())),
                ..subject.prediction(Outcome::NeverSettles, Severity::Hint, trigger.site, &trail)
            };
            context.predict(prediction, Vec::new);
        }
    }
}
