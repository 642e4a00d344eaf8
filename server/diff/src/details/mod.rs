//! Describes the differences of an instance for a reader, without showing a secret.

mod parts;

use foreplan_analysis::{Location, State};
use foreplan_syntax::{ExprKind, Lexer, TokenKind};
use foreplan_value::{HOLE, Marks, Value};

use crate::arguments::{Difference, WrittenAt, is_reordered};
use crate::secrets::ChangedSecrets;
use crate::{ChangedValue, ComparedPlan, Comparison, ShownChange};
use parts::Part;

/// In characters. A value that is added or removed has the line to itself, and may be twice as long.
const LONGEST_VALUE: usize = 80;
/// How many equal characters are shown before the first one that differs, if the start of a value is left out.
const CONTEXT: usize = 20;

pub(crate) struct Describer<'a> {
    pub comparison: &'a Comparison<'a>,
    pub planned: &'a ComparedPlan<'a>,
    pub secrets: ChangedSecrets<'a>,
}

impl Describer<'_> {
    /// One entry for each part of the value that differs.
    pub fn describe(&self, difference: &Difference) -> Vec<ChangedValue> {
        let entry = |path: &str, shown| ChangedValue {
            path: path.into(),
            shown,
            replaces: difference.replaces,
            is_certain: difference.uncertainty.is_none(),
        };
        let path = &difference.path;
        let [removed, added] = &difference.bodies;
        if !removed.is_empty() || !added.is_empty() {
            let removed = removed.iter().map(|body| ShownChange::Removed(self.body(path, body)));
            let added = added.iter().map(|body| ShownChange::Added(self.body(path, body)));
            return removed.chain(added).map(|shown| entry(path, shown)).collect();
        }
        let prints = self.planned.predictor.fingerprints();
        if difference.values.as_ref().is_some_and(|lists| is_reordered(prints, lists.each_ref())) {
            return vec![entry(path, ShownChange::Reordered)];
        }
        let Some(values) = self.secrets.printable(difference) else { return vec![entry(path, ShownChange::Hidden)] };
        let parts = parts::between(prints, path, values.each_ref());
        if parts.is_empty() {
            return vec![entry(path, shown([0, 1].map(|side| self.whole(difference, side, &values[side]))))];
        }
        parts.iter().map(|part| entry(&part.path, self.part(part))).collect()
    }

    fn part(&self, Part { values, .. }: &Part) -> ShownChange {
        let texts = values.each_ref().map(|value| value.as_ref().map(written));
        let is_marked = values.iter().flatten().any(|value| value.marks().intersects(Marks::HIDDEN));
        match is_marked || texts.iter().flatten().any(|text| self.secrets.occur_in(text)) {
            true => ShownChange::Hidden,
            false => shown(texts),
        }
    }

    /// The arguments of a block that is added or removed.
    fn body(&self, path: &str, arguments: &[Difference]) -> String {
        let argument = |argument: &Difference| {
            let name = argument.path.strip_prefix(path).unwrap_or(&argument.path).trim_start_matches('.');
            let value = self.secrets.printable(argument).and_then(|[_, value]| self.whole(argument, 1, value));
            match (&argument.bodies[1][..], value) {
                ([], Some(value)) => format!("{name} = {}", abridged(&value, LONGEST_VALUE)),
                ([], None) => name.to_owned(),
                (inner, _) => inner
                    .iter()
                    .map(|it| format!("{name} {}", self.body(&argument.path, it)))
                    .collect::<Vec<_>>()
                    .join(", "),
            }
        };
        let arguments: Vec<String> = arguments.iter().map(argument).collect();
        if arguments.is_empty() {
            "{}".into()
        } else {
            abridged(&format!("{{ {} }}", arguments.join(", ")), 4 * LONGEST_VALUE)
        }
    }

    /// A value that cannot be determined is shown as its expression, where that is possible. None for a null.
    fn whole(&self, difference: &Difference, side: usize, value: &Value) -> Option<String> {
        let expression = || self.expression(&difference.origin, side).filter(|_| value.holds_opaque());
        (!value.is_null()).then(|| expression().unwrap_or_else(|| written(value)))
    }

    /// Returns the source text of a value in the base (side 0) or the head (side 1). None if it may contain a secret.
    fn expression(&self, origin: &WrittenAt, side: usize) -> Option<String> {
        let checker = [&self.comparison.base, self.comparison.head][side];
        let root = [self.planned.predictor.state.root.as_ref(), Some(&self.planned.plan.root)][side]?;
        let Location { source, span } = checker.store().locate(origin.arguments[side]?)?;
        let span = origin
            .keys
            .iter()
            .try_fold(&source.attribute_at(span.start)?.value, |expr, key| {
                let ExprKind::Object(items) = &expr.kind else { return None };
                items.iter().rfind(|item| item.key.as_str() == Some(key)).map(|item| &item.value)
            })?
            .span;
        let text = source.slice(span);
        // A comment may contain anything, and cannot be shown on one line with the code after it.
        let has_comment = Lexer::new(text, 0).any(|token| token.kind == TokenKind::Comment);
        let has_secret = !root.secrets.text.spans(&source, span).is_empty() || self.secrets.occur_in(text);
        (!has_comment && !has_secret).then(|| text.into())
    }
}

fn written(value: &Value) -> String {
    match value.as_str() {
        Some(text) if text.contains(HOLE) => Value::string(text.replace(HOLE, "…")).to_string(),
        _ if value.is_opaque() => "(cannot be determined)".into(),
        _ => value.to_string(),
    }
}

/// Of two long texts, it shows the place where they start to differ.
pub(crate) fn shown(texts: [Option<String>; 2]) -> ShownChange {
    match texts.map(|text| text.as_deref().map(on_one_line)) {
        [Some(old), Some(new)] => {
            let equal = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
            let is_far = old != new && equal + CONTEXT > LONGEST_VALUE;
            let from_there = |text: String| match is_far {
                true => ['…'].into_iter().chain(text.chars().skip(equal - CONTEXT)).collect(),
                false => text,
            };
            ShownChange::Changed([old, new].map(|text| abridged(&from_there(text), LONGEST_VALUE)))
        }
        [None, Some(new)] => ShownChange::Added(abridged(&new, 2 * LONGEST_VALUE)),
        [Some(old), None] => ShownChange::Removed(abridged(&old, 2 * LONGEST_VALUE)),
        [None, None] => ShownChange::Hidden,
    }
}

fn on_one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<&str>>().join(" ")
}

fn abridged(text: &str, longest: usize) -> String {
    let text = on_one_line(text);
    text.char_indices().nth(longest).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}
