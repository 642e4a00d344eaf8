//! The root causes for a pull request or a job's summary.

use std::io::{self, Write};

use foreplan_diff::{CauseGroup, Reason};
use foreplan_ide::markdown::{code, fenced, prose, text};

use super::{Explanation, MOVES, alike, counts, remarks};
use crate::commands::diff::wording::detail;
use crate::output::comment::{self, Part, at_most, item};

const MAX_DETAILS: usize = 20;

pub(super) fn write(explanation: &Explanation, is_selection: bool, output: &mut dyn Write) -> io::Result<()> {
    let stated = |reason: &Reason| {
        let place = explanation.place(reason.location.as_ref());
        format!("{}{}", prose(&reason.clause), place.map(|it| format!(" ({})", code(&it))).unwrap_or_default())
    };
    let entries = |group: &CauseGroup| {
        let entry = |(name, instances, action): (String, Option<usize>, &foreplan_diff::ExplainedAction)| {
            let count = instances.map(|count| format!(" ({count} instances)")).unwrap_or_default();
            let reasons: Vec<String> = action.reasons.iter().map(|it| format!("because {}", stated(it))).collect();
            let remarks: String = remarks(action).iter().map(|remark| format!(" {}", prose(remark))).collect();
            let sentence = format!(
                "{}{count} will be {} {}.{remarks}",
                code(&name),
                action.instance.action.participle(),
                reasons.join(", ")
            );
            let values = Vec::from_iter(action.values.iter().filter(|_| instances.is_none()).map(detail));
            let values = (!values.is_empty()).then(|| fenced("diff", &at_most(MAX_DETAILS, values).join("\n")));
            item([sentence].into_iter().chain(values))
        };
        alike(group).into_iter().map(entry).collect()
    };
    let cause = |(index, group): (usize, &CauseGroup)| {
        let heading = format!("Cause {}: {} ({})", index + 1, prose(&group.cause.clause), counts(group.actions.iter()));
        Part { heading, is_folded: false, entries: entries(group) }
    };
    let blocks = explanation.moves.blocks.iter().map(|block| fenced("hcl", block.trim_end()));
    let moves =
        Vec::from_iter(explanation.moves.blocks.first().map(|_| format!("{MOVES}\n\n")).into_iter().chain(blocks));
    let unchecked = explanation.unchecked.iter().map(|it| item([prose(&it.message)])).collect();
    let others = [("Renamed resources", moves), ("Not checked", unchecked)];
    let others = others.map(|(heading, entries)| Part { heading: heading.into(), is_folded: false, entries });
    let parts = explanation.causes.iter().enumerate().map(cause).chain(others).collect();
    comment::write(&text(&explanation.totals(is_selection)), parts, "foreplan explain --plan", output)
}
