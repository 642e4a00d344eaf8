//! The root causes for a terminal.

use std::io::{self, Write};

use foreplan_diff::Reason;

use super::{Explanation, MOVES, alike, counts, remarks};
use crate::commands::diff::wording::detail;
use crate::terminal::printable;

pub(super) fn write(explanation: &Explanation, is_selection: bool, output: &mut dyn Write) -> io::Result<()> {
    let stated = |reason: &Reason| {
        let place = explanation.place(reason.location.as_ref());
        format!("{}{}", reason.clause, place.map(|it| format!(" ({it})")).unwrap_or_default())
    };
    let mut lines = Vec::new();
    for (index, group) in explanation.causes.iter().enumerate() {
        lines.push(format!("Cause {}: {}", index + 1, stated(&group.cause)));
        lines.push(format!("  Result: {}", counts(group.actions.iter())));
        for (name, instances, action) in alike(group) {
            let instances = instances.map(|count| format!(" ({count} instances)")).unwrap_or_default();
            lines.push(format!("  {name}{instances} will be {}", action.instance.action.participle()));
            // The heading already has a reason that stands alone.
            lines.extend(
                action
                    .reasons
                    .iter()
                    .filter(|_| action.reasons.len() > 1)
                    .map(|reason| format!("      because {}", stated(reason))),
            );
            let values = action.values.iter().filter(|_| instances.is_empty());
            lines.extend(values.map(detail).chain(remarks(action)).map(|line| format!("      {line}")));
        }
        lines.push(String::new());
    }
    if !explanation.moves.blocks.is_empty() {
        lines.extend([MOVES.to_owned(), String::new()]);
        lines.extend(explanation.moves.blocks.iter().flat_map(|block| block.lines().chain([""])).map(String::from));
    }
    lines.push(explanation.totals(is_selection));
    lines.iter().try_for_each(|line| writeln!(output, "{}", printable(line)))
}
