//! Decides which of the changed values of a plan may be printed.

use foreplan_syntax::Name;
use foreplan_value::{Kind, Value};
use rustc_hash::FxHashSet;

use crate::arguments::Difference;

/// A shorter string is too likely to be equal to another by chance.
const MIN_LENGTH: usize = 4;

/// The strings of the secret arguments that change in one plan.
///
/// Marks follow references. Comparing the text also finds a secret that is written twice, or read from a file twice.
pub(crate) struct ChangedSecrets<'a>(FxHashSet<&'a Name>);

impl<'a> ChangedSecrets<'a> {
    pub fn among(differences: impl Iterator<Item = &'a Difference>) -> Self {
        let (mut remaining, mut all) = (Vec::from_iter(differences), Vec::new());
        while let Some(difference) = remaining.pop() {
            remaining.extend(difference.bodies.iter().flatten().flatten());
            all.push(difference);
        }
        let values = all.into_iter().filter(|it| it.is_secret).flat_map(|it| it.values.iter().flatten());
        ChangedSecrets(values.flat_map(strings_in).filter(|text| text.len() >= MIN_LENGTH).collect())
    }

    /// Whether a text contains one of the secrets.
    pub fn occur_in(&self, text: &str) -> bool {
        self.0.iter().any(|secret| text.contains(secret.as_str()))
    }

    /// Returns the old and the new value, unless one of them contains a secret.
    pub fn printable<'d>(&self, difference: &'d Difference) -> Option<&'d [Value; 2]> {
        let repeats_secret = |values: &[Value; 2]| values.iter().flat_map(strings_in).any(|text| self.0.contains(text));
        difference.values.as_ref().filter(|values| !difference.is_secret && !repeats_secret(values))
    }
}

/// The strings that printing a value shows, except for keys and empty strings.
pub(crate) fn strings_in(value: &Value) -> Vec<&Name> {
    match &value.kind {
        Kind::String(text) if !text.is_empty() => vec![text],
        Kind::Sequence(sequence) => sequence.items().iter().flat_map(strings_in).collect(),
        Kind::Mapping(mapping) => mapping.entries().iter().flat_map(|(_, member)| strings_in(member)).collect(),
        Kind::Opaque(opaque) => {
            opaque.seen.iter().filter(|observed| observed.as_str().is_none()).flat_map(strings_in).collect()
        }
        _ => Vec::new(),
    }
}
