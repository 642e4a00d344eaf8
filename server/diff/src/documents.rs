//! Compares JSON documents by their content.

use foreplan_value::{Fingerprints, Kind, Value, fingerprint};

/// The object or the list that a JSON text stands for.
pub(crate) fn parsed(text: &str) -> Option<Value> {
    let json = serde_json::from_str(text).ok().filter(|json: &serde_json::Value| json.is_object() || json.is_array());
    json.map(|json| Value::from_json(&json))
}

/// Like [`parsed`]. If the text is not known, it is the value that was given to `jsonencode`.
pub(crate) fn decoded(prints: &Fingerprints, value: &Value) -> Option<Value> {
    value.as_str().map_or_else(|| prints.decoded(value), |text| parsed(text))
}

/// A fingerprint that ignores what IAM ignores: the order of a list, a list around one element, and quotes around a number.
pub(crate) fn as_policy(prints: &Fingerprints, value: &Value) -> u64 {
    match (&value.kind, value.items(), value.entries()) {
        (_, Some(items), _) => {
            let mut all: Vec<u64> = items.iter().map(|item| as_policy(prints, item)).collect();
            all.sort_unstable();
            all.dedup();
            if let [only] = all[..] { only } else { fingerprint(all) }
        }
        (.., Some(entries)) => {
            fingerprint(entries.iter().map(|(key, it)| (key, as_policy(prints, it))).collect::<Vec<_>>())
        }
        (Kind::Bool(_) | Kind::Number(_), ..) => prints.of(&Value::string(value.to_string())),
        _ => prints.of(value),
    }
}
