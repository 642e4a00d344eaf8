//! Describes what a saved plan does.

use foreplan_syntax::Name;
use foreplan_value::{Change, Event, PlannedEvent, Step};

/// A clause, such as "`aws_vpc.main` is tainted".
pub fn planned_clause(address: &Name, event: &PlannedEvent) -> String {
    match event {
        PlannedEvent::Created => format!("`{address}` is created"),
        PlannedEvent::DeletedOutside => format!("`{address}` was deleted outside Terraform"),
        PlannedEvent::GainsInstance => format!("an instance of `{address}` is created"),
        PlannedEvent::LosesInstance => format!("an instance of `{address}` is destroyed"),
        PlannedEvent::Tainted => format!("`{address}` is tainted"),
        PlannedEvent::Requested => format!("`{address}` was named in `-replace`"),
        PlannedEvent::Triggered => format!("`replace_triggered_by` of `{address}` fires"),
        PlannedEvent::Differs(name) => format!("`{name}` of `{address}` changes"),
        PlannedEvent::Unknown(name) => format!("`{name}` of `{address}` is not known until apply"),
        PlannedEvent::Drifted(name) => format!("`{name}` of `{address}` was changed outside Terraform"),
        PlannedEvent::Changed => format!("`{address}` changes"),
        PlannedEvent::ChangesInside => format!("a resource in `{address}` changes"),
        PlannedEvent::Untraced => format!("`{address}` waits for something that Foreplan cannot trace"),
    }
}

/// A clause for the first step of a route in a saved plan. None for a step that is no cause.
pub fn root_cause_clause(origin: &Step) -> Option<String> {
    Some(match &origin.event {
        Event::Change(Change::Planned { address, event }) => planned_clause(address, event),
        Event::Change(Change::Variable(name)) => format!("`var.{name}` supplies a different value"),
        Event::Local { name } => format!("`local.{name}` supplies a different value"),
        Event::Input { address, name } => format!("the input `{name}` of `{address}` supplies a different value"),
        Event::ReadLate { address, .. } => format!("`{address}` returns a different value"),
        Event::Impure { function } => format!("`{function}()` returns a new value in each run"),
        _ => return None,
    })
}
