use foreplan_analysis::Repeat;
use foreplan_syntax::{BinaryOperator, ExprKind};
use foreplan_value::Step;

use super::unknown_instances::{self, Failing};
use crate::context::Context;
use crate::finding::Fix;
use crate::fix::Draft;
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "unknown-count",
    summary: "`count` is not known until apply",
    page: r#"## What it does
Reports a `count` whose value is not known during the first plan. It checks resources, data sources, actions and module
calls. The message names the step that made the value unknown, such as `try`, `toset`, a type constraint or
`depends_on`.

## Why it is bad
The plan fails with "Invalid count argument". This happens only while the resource that supplies the value does not
exist yet. The plan of an existing environment can therefore succeed, while the first plan of a new environment fails.

## Example
```terraform
resource "aws_kms_grant" "queue" {
  count = var.key_id != null ? 1 : 0 # the caller passes aws_kms_key.main.id
}
```
Base `count` on something that is known during the plan. Use a separate boolean variable, or pass the unknown value
inside an object and test the object (`var.key != null`).

## Fix safety
Two fixes are safe: reading an argument instead of the attribute that copies it, and splitting an `&&` into nested
conditional expressions for a Terraform version that always evaluates both sides. The other fixes are unsafe, because
they change the order of the apply or the values that an expression accepts.
"#,
    check: |context| {
        let help = "Base `count` on a value that is known during the plan, such as a separate boolean variable.";
        unknown_instances::check(context, Repeat::Count, help, nest_conditions)
    },
};

/// An old engine evaluates both sides of `&&`, but only one result of a conditional.
fn nest_conditions(context: &Context, failing: &Failing, _: &[&Step]) -> Vec<Fix> {
    let fix = || {
        let count = failing.declaration.attribute("count").filter(|_| !context.root.dialect.short_circuits())?.expr();
        let ExprKind::Conditional(parts) = &count.node.without_parentheses().kind else { return None };
        let ExprKind::Binary(BinaryOperator::And, sides) = &parts[0].without_parentheses().kind else { return None };
        let [first, second, then, otherwise] =
            [&sides[0], &sides[1], &parts[1], &parts[2]].map(|part| count.with(part).text());
        let mut draft = Draft::default();
        draft.replace_expr(count, format!("{first} ? ({second} ? {then} : {otherwise}) : {otherwise}"));
        draft.finish(format!("Test `{first}` in a separate conditional expression"), true)
    };
    fix().into_iter().collect()
}
