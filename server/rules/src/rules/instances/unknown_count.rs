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
    summary: "`count` is known only after apply",
    page: r#"## What it does
Reports a `count`, on a resource, a data source, an action or a module call, whose value a plan from empty state cannot
know. The message names the step that lost it, such as `try`, `toset`, a type constraint or `depends_on`.

## Why it is bad
Plan stops with "Invalid count argument". It does so only while the origin of the value is yet to be created, so the
plan of an existing environment can be green while the next fresh one fails.

## Example
```terraform
resource "aws_kms_grant" "queue" {
  count = var.key_id != null ? 1 : 0 # the caller passes aws_kms_key.main.id
}
```
Decide on something that the plan knows: a separate flag, or an object around the late value (`var.key != null`).

## Fix safety
Reading an argument in place of the attribute that copies it is safe, and so is nesting the conditions of an `&&` for an
engine that does not short-circuit. The other fixes change the order of the apply or what an expression accepts, and are
unsafe.
"#,
    check: |context| {
        unknown_instances::check(context, Repeat::Count, "Invalid count argument", "`count`", nest_conditions)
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
        draft.finish(format!("Test `{first}` in a conditional of its own"), true)
    };
    fix().into_iter().collect()
}
