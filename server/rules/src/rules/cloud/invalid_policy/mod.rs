mod actions;
mod grammar;

use foreplan_analysis::{Argument, Location, Target};
use foreplan_schemas::cloud::PolicyUse;
use foreplan_syntax::Span;
use foreplan_value::{HOLE, Trail};

use super::{CloudObject, possible_objects, quoted};
use crate::context::{Context, Rejection};
use crate::finding::Message;
use crate::rules::Rule;
use grammar::Flaw;

pub static RULE: Rule = Rule {
    id: "invalid-policy",
    summary: "AWS refuses a policy document, or ignores a part of it",
    page: r#"## What it does
Checks the policies of IAM roles, users and groups, trust policies, bucket policies and key policies. The document can
come from `jsonencode`, a heredoc, a template or `aws_iam_policy_document`, and may contain values that are not known.

It reports:

- An element that the policy language does not have, or a wrong `Version`, `Effect` or condition operator.
- An element that this kind of policy requires or forbids, such as a `Principal` in the policy of a role.
- An action without its service, a resource that is not an ARN, and a principal that is neither an ARN nor an account.
- A `Sid` that is repeated or has other characters than letters and digits, where IAM refuses that.
- A document that exceeds the size limit.

It also reports two mistakes that AWS accepts in most policies, although that part of the policy then has no effect:

- An action that is one letter away from a real one, unless the policy has the real one too. Other unknown actions are
  not reported, because they may be new.
- A statement of a key policy without an `Action` or a `Resource`.

## Why it is bad
The provider checks only that the document is JSON. The apply stops with "MalformedPolicyDocument".

## Example
```terraform
resource "aws_iam_policy" "metrics" {
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "cloudwatch:PutMetricData" }]
  })
}
```
Add `Resource = "*"` to the statement.
"#,
    check,
};

fn check(context: &Context) {
    for object in possible_objects(&context.create) {
        for (path, usage) in &object.facts.policies {
            for (argument, premise) in object.subject.config().arguments_at(path) {
                if let Some(flaw) = flaw_in(&argument.value.text_with_holes(), usage) {
                    report(context, object, argument, flaw, &argument.value.trail.join(&premise));
                }
            }
        }
    }
}

fn flaw_in(text: &str, usage: &PolicyUse) -> Option<Flaw> {
    // The provider reports invalid JSON, and a hole outside a string makes valid JSON look invalid.
    let document: serde_json::Value = serde_json::from_str(text).ok()?;
    let too_long = || {
        // A hole may stand for its quotes too, and an escape sequence may count as one character.
        let length = document
            .to_string()
            .replace(&format!("\"{HOLE}\""), "")
            .chars()
            .filter(|it| !it.is_whitespace() && !matches!(*it, HOLE | '\\'))
            .count();
        let longest = usage.longest.filter(|longest| length > *longest)?;
        let explanation =
            format!("It has at least {length} characters that are not white space, and the limit is {longest}.");
        Some(Flaw::new("is too long", explanation).with_help("Split it into several policies, or use wildcards."))
    };
    let ignored = || grammar::check_effect(&document, usage.kind).err();
    grammar::check(&document, usage.kind).err().or_else(too_long).or_else(ignored)
}

fn report(context: &Context, object: CloudObject, argument: &Argument, flaw: Flaw, trail: &Trail) {
    let (name, address) = (&argument.name, &object.subject.plan.address);
    let word = flaw.word.as_ref().and_then(|word| quoted(word, trail));
    let lead = if flaw.is_refused { "The apply will fail because " } else { "" };
    let message = Message::new(format!("{lead}`{name}` of `{address}` {}.", flaw.problem))
        .explained(word.map(|word| format!("It is {word}.")).unwrap_or_default())
        .explained(flaw.statement.map(|number| format!("This is in statement {number}.")).unwrap_or_default())
        .explained(flaw.explanation)
        .with_help(flaw.help);
    let rejection = object.refusal(context, argument, message, trail);
    let marked = flaw.word.and_then(|word| written(context, object, argument, &word));
    let fails_apply_of = rejection.fails_apply_of.clone().filter(|_| flaw.is_refused);
    context.reject(Rejection { stays: marked.is_some(), marked, fails_apply_of, ..rejection }, |_| Vec::new());
}

/// Finds a word of the document in the argument, or in a local or a data source that the argument refers to.
fn written(context: &Context, object: CloudObject, argument: &Argument, word: &str) -> Option<Location> {
    let module = object.subject.visit.module();
    let declarations = object.references(context, argument).into_iter().filter_map(|target| match target {
        Target::Local(index) => Some(module.locals[index].attribute().expr()).map(|it| it.location_of(it.span)),
        Target::Resource(index) => Some(module.resources[index].block()).map(|it| it.location_of(it.span)),
        _ => None,
    });
    context.value_of(argument).into_iter().chain(declarations).find_map(|place| {
        let text = place.text();
        let is_whole = |(start, _): &(usize, &str)| {
            text[..*start].ends_with(['"', ' ', '\t', '{'])
                && text[start + word.len()..].starts_with(['"', ' ', '=', ':'])
        };
        let mut matches = text.match_indices(word).filter(is_whole).filter(|_| !word.is_empty());
        // If the word occurs twice, only one of the two may be wrong.
        let start = place.span.start + matches.next().filter(|_| matches.next().is_none())?.0 as u32;
        Some(Location { span: Span { start, end: start + word.len() as u32 }, source: place.source.clone() })
    })
}
