use foreplan_schemas::Sdk;
use foreplan_schemas::conventions::is_trigger;
use foreplan_value::{Event, Marks};

use crate::context::Context;
use crate::context::{DowngradeReason, Prediction};
use crate::finding::{Outcome, Severity};
use crate::rules::Rule;
use crate::wording::Forecast;

pub static RULE: Rule = Rule {
    id: "whole-resource-in-trigger",
    summary: "A trigger uses all attributes of a resource, and some of them change after the first refresh",
    page: r#"## What it does
Reports a `triggers`, `triggers_replace` or `keepers` argument that is made from a whole resource, if the provider
implements that resource with the older plugin SDK. This is only a hint, because the effect is small and the AWS
provider's documentation recommends this pattern for API Gateway deployments.

## Why it is bad
Unset collections of such a resource are null after it is created, and empty after the next refresh. The trigger
therefore changes, and the second apply replaces the resource unnecessarily.

## Example
```terraform
resource "aws_api_gateway_deployment" "status" {
  triggers = {
    shape = sha256(jsonencode([aws_api_gateway_method.get, aws_api_gateway_integration.get]))
  }
}
```
Hash only the attributes that should trigger a replacement.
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
                forecast: Forecast::about(&subject.plan.address, "be replaced unnecessarily by the second apply")
                    .explained(format!("`{}` is made from all attributes of `{address}`.", trigger.name))
                    .explained("The first refresh of that resource changes its unset collections from null to empty.")
                    .with_help("Use only the attributes that should trigger a replacement."),
                caption: "the trigger changes after the first refresh".into(),
                downgrade: Some(DowngradeReason::Unusual("This is only a hint because it happens once.".into())),
                ..subject.prediction(Outcome::NeverSettles, Severity::Hint, trigger.site, &trail)
            };
            context.predict(prediction, Vec::new);
        }
    }
}
