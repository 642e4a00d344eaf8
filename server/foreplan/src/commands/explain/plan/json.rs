//! The root causes for scripts. Fields may be added, but never renamed or removed.

use std::io::{self, Write};

use foreplan_diff::{CauseGroup, ExplainedAction, Reason};
use serde_json::{Value, json};

use super::Explanation;
use crate::output::json::location;
use crate::terminal;

pub(super) fn write(explanation: &Explanation, _: bool, output: &mut dyn Write) -> io::Result<()> {
    let place = |reason: &Reason| reason.location.as_ref().map(|it| location(it, explanation.here));
    let reasons =
        |all: &[Reason]| Value::from_iter(all.iter().map(|it| json!({ "message": it.clause, "location": place(it) })));
    let action = |it: &ExplainedAction| {
        json!({
            "address": it.address(),
            "action": it.instance.action.name(),
            "arguments": Value::from_iter(it.values.iter().map(|value| value.path.as_str())),
            "unnecessary": it.is_unnecessary,
            "reasons": reasons(&it.reasons),
            "possible_causes": reasons(&it.possible_causes),
            "other_causes": reasons(&it.other_causes),
        })
    };
    let cause = |group: &CauseGroup| {
        json!({
            "kind": group.kind.name(),
            "message": group.cause.clause,
            "location": place(&group.cause),
            "changes": Value::from_iter(group.actions.iter().map(action)),
        })
    };
    let unchecked = explanation
        .unchecked
        .iter()
        .map(|it| json!({ "message": it.message, "location": location(&it.location, explanation.here) }));
    let whole = json!({
        "version": 1,
        "causes": Value::from_iter(explanation.causes.iter().map(cause)),
        "moves": Value::from_iter(explanation.moves.instances.iter().map(|[from, to]| json!({ "from": from, "to": to }))),
        "moved_blocks": explanation.moves.blocks,
        "unchecked": Value::from_iter(unchecked),
    });
    writeln!(output, "{}", terminal::json(&whole)?)
}
