use foreplan_analysis::Cause;

use crate::context::{Context, Rejection};
use crate::finding::{Message, Note};
use crate::rules::Rule;
use crate::wording::sentence;

pub static RULE: Rule = Rule {
    id: "failed-condition",
    summary: "A validation, a precondition or a postcondition is false",
    page: r#"## What it does
Checks for a `validation`, `precondition` or `postcondition` that is false for the current inputs, and shows its
`error_message`. The finding is placed on the argument or the `.tfvars` line that supplies the value.

An `assert` in a `check` block is not reported, because it only causes a warning in Terraform.

## Why it is bad
The plan fails with the condition's error message.

## Example
```terraform
variable "environment" {
  default = "production"

  validation {
    condition     = contains(["dev", "prod"], var.environment)
    error_message = "Use dev or prod."
  }
}
```
"#,
    check,
};

const LONGEST_MESSAGE: usize = 300;

fn check(context: &Context) {
    for met in &context.failures() {
        let Cause::Condition { message } = &met.failure.cause else { continue };
        let blocks = met.blocks();
        let (Some(top), Some(own)) = (blocks.first(), blocks.last()) else { continue };
        let header = met.location.source.slice(top.header()).replace('"', "");
        let mut text = Message::new(match top.label(0).filter(|_| top.kind.text == "variable") {
            Some(name) => format!("The value of `var.{name}` fails its validation."),
            None => format!(
                "A {} of `{}` fails.",
                own.kind.text,
                header.split_whitespace().skip(1).collect::<Vec<_>>().join(".")
            ),
        });
        if let Some(message) = message.as_ref().filter(|message| !message.trim().is_empty()) {
            let words = message.split_whitespace().collect::<Vec<_>>().join(" ");
            let words = sentence(&words[..words.floor_char_boundary(LONGEST_MESSAGE)]);
            text = text.explained(format!("The error message is: \"{words}\""));
        }
        // If a default fails, Terraform points at the variable.
        let location = foreplan_analysis::Location { source: met.location.source.clone(), span: top.header() };
        let notes =
            (top.kind.text == "variable").then(|| Note { message: "the variable is declared here".into(), location });
        context.reject(
            Rejection { notes: notes.into_iter().collect(), is_condition: true, ..met.rejection(text) },
            |_| Vec::new(),
        );
    }
}
