//! Finds an IAM action that is a misspelling of a real one. AWS adds actions all the time, so no other is reported.

use foreplan_schemas::limits::{aws_actions, aws_services};
use foreplan_value::HOLE;
use rapidfuzz::distance::osa;

/// A shorter prefix is one letter away from too many others.
const SHORTEST_SERVICE: usize = 5;

/// The action that was meant. None if the action exists, may be new, or is a pattern.
pub fn correction(action: &str) -> Option<String> {
    let action = action.to_ascii_lowercase();
    let (service, name) = action.split_once(':').filter(|_| !action.contains(['*', '?', HOLE]))?;
    let find = |service: &str| aws_actions(service).iter().find(|known| known.eq_ignore_ascii_case(name));
    if aws_actions(service).is_empty() {
        let near = aws_services().filter(|known| service.len() >= SHORTEST_SERVICE && is_slip(service, known));
        return near.filter_map(|service| Some(format!("{service}:{}", find(service)?))).min();
    }
    let near = || aws_actions(service).iter().find(|known| is_slip(name, known));
    find(service).is_none().then(near).flatten().map(|name| format!("{service}:{name}"))
}

/// Whether one letter is added, left out, changed or swapped. A new version of an action differs in a digit.
fn is_slip(written: &str, known: &str) -> bool {
    let digits = |text: &str| text.matches(char::is_numeric).collect::<String>();
    written.len().abs_diff(known.len()) < 2
        && osa::distance(written.bytes(), known.to_ascii_lowercase().bytes()) == 1
        && digits(written) == digits(known)
}

/// Whether an entry of `Action` includes an action. Of a pattern, only the part before its first wildcard is compared.
pub fn includes(entry: &str, action: &str) -> bool {
    let (entry, action) = (entry.to_ascii_lowercase(), action.to_ascii_lowercase());
    entry.split_once(['*', '?', HOLE]).map_or(entry == action, |(start, _)| action.starts_with(start))
}
