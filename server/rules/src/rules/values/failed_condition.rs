use foreplan_analysis::Cause;

use crate::context::{Context, Rejection};
use crate::finding::Note;
use crate::rules::Rule;
use crate::wording::sentence;

pub static RULE: Rule = Rule {
    id: "failed-condition",
    summary: "A validation, a precondition or a postcondition is false",
    page: r#"## What it does
Reports a variable's `validation`, or a `precondition` or `postcondition`, that is false for the inputs at hand, with its
own `error_message`. The finding sits on the argument or the tfvars line that gives the value. An `assert` in a `check`
block only makes Terraform warn, and is not reported.

## Why it is bad
Terraform stops the plan with that message.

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
        let mut text = match top.label(0).filter(|_| top.kind.text == "variable") {
            Some(name) => format!("`var.{name}` fails its validation."),
            None => format!(
                "A {} of `{}` is false.",
                own.kind.text,
                header.split_whitespace().skip(1).collect::<Vec<_>>().join(".")
            ),
        };
        if let Some(message) = message.as_ref().filter(|message| !message.trim().is_empty()) {
            let words = message.split_whitespace().collect::<Vec<_>>().join(" ");
            text = format!("{text} {}", sentence(&words[..words.floor_char_boundary(LONGEST_MESSAGE)]));
        }
        // Where a default fails, Terraform names the variable.
        let location = foreplan_analysis::Location { source: met.location.source.clone(), span: top.header() };
        let notes =
            (top.kind.text == "variable").then(|| Note { message: "the variable is declared here".into(), location });
        context.reject(Rejection { notes: notes.into_iter().collect(), ..met.rejection(text) }, |_| Vec::new());
    }
}
