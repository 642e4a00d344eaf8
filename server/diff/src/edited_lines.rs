//! The lines of one attribute that an edit adds or changes.

use std::sync::Arc;

use foreplan_analysis::{Location, Source};
use foreplan_syntax::{Attribute, Span};
use similar::{Algorithm, DiffTag};

pub(crate) struct EditedLines {
    attribute: Location,
    /// Never empty. A line that is removed counts as an edit of the line before it.
    lines: Vec<Span>,
}

impl EditedLines {
    /// `earlier` is the text of the attribute in the base. None if only the alignment changed.
    pub fn of(source: &Arc<Source>, attribute: &Attribute, earlier: Option<&str>) -> Option<EditedLines> {
        let words = |text: &str| text.split_whitespace().collect::<Vec<&str>>().join(" ");
        let (text, value) = (source.slice(attribute.span), source.slice(attribute.value.span));
        if earlier.is_some_and(|earlier| earlier.ends_with(value) && words(earlier) == words(text)) {
            return None;
        }
        let [old, new] = [earlier.unwrap_or_default(), text].map(|text| Vec::from_iter(text.lines().map(words)));
        let operations = similar::capture_diff_slices(Algorithm::Patience, &old, &new);
        let mut indices: Vec<usize> = Vec::new();
        for (tag, _, range) in operations.iter().map(|operation| operation.as_tag_tuple()) {
            match tag {
                DiffTag::Equal => {}
                DiffTag::Delete => indices.push(range.start.saturating_sub(1)),
                DiffTag::Insert | DiffTag::Replace => indices.extend(range),
            }
        }
        let all: Vec<&str> = text.lines().map(str::trim).collect();
        let span = |line: &&str| {
            let start = attribute.span.start as usize + line.as_ptr().addr() - text.as_ptr().addr();
            Span::new(start, start + line.len())
        };
        let edited = indices.iter().filter_map(|index| all.get(*index)).filter(|line| !line.is_empty());
        let lines = Some(Vec::from_iter(edited.map(span))).filter(|lines| !lines.is_empty());
        let lines = lines.or_else(|| Some(vec![span(all.first()?)]))?;
        Some(EditedLines { attribute: Location { source: source.clone(), span: attribute.span }, lines })
    }

    /// The line that most likely affects an instance with this key, whose arguments get these new strings.
    pub fn closest(&self, key: Option<&str>, strings: &[&str]) -> Location {
        let (source, start) = (&self.attribute.source, self.attribute.span.start as usize);
        let is_entry = |line: &&str| {
            let rest = key.and_then(|key| line.trim_start().trim_start_matches('"').strip_prefix(key));
            rest.is_some_and(|rest| rest.trim_start_matches(['"', ' ']).starts_with(['=', ':']))
        };
        let text = self.attribute.text();
        let entry = text.lines().find(is_entry).map_or(0, |line| start + line.as_ptr().addr() - text.as_ptr().addr());
        let mut later = self.lines.iter().filter(|line| line.start as usize >= entry);
        let has_string = |line: &&Span| strings.iter().any(|text| source.slice(**line).contains(text));
        let span = later.clone().find(has_string).or_else(|| later.next()).unwrap_or(&self.lines[0]);
        Location { source: source.clone(), span: *span }
    }
}
