//! `# foreplan: ignore[rule] reason` and `# foreplan: ignore-file[rule] reason`.

use std::sync::Arc;

use foreplan_analysis::{Location, Source};
use foreplan_syntax::{Attribute, Body, ExprKind, Span};

use crate::fix::Draft;
use crate::{Finding, Fix};

const MARKER: &str = "foreplan:";

/// One rule id of one comment.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Suppression {
    pub comment: Location,
    /// None if the comment is not well formed.
    pub rule: Option<String>,
    covers: Span,
}

impl Suppression {
    pub fn covers(&self, rule: &str, place: &Location) -> bool {
        (self.covers.start..=self.covers.end).contains(&place.span.start)
            && self.comment.source.id == place.source.id
            && self.rule.as_deref() == Some(rule)
    }
}

pub fn suppressions_in(source: &Arc<Source>) -> Vec<Suppression> {
    let text = &source.text;
    let mut found = Vec::new();
    // Nearly no file has one, and `contains` is many times quicker than a search for where.
    if !text.contains(MARKER) || source.is_json() {
        return found;
    }
    for (at, _) in text.match_indices(MARKER) {
        let line = line_at(text, at);
        let before = text[line.start as usize..at].trim_end();
        let Some(code) = before.strip_suffix('#').or(before.strip_suffix("//")).filter(|_| !is_in_string(source, at))
        else {
            continue;
        };
        let comment =
            Location { source: source.clone(), span: Span::new(line.start as usize + code.len(), line.end as usize) };
        let directive = text[at + MARKER.len()..line.end as usize].trim_start();
        let (keyword, rules) = directive.split_once(']').and_then(|(head, _)| head.split_once('[')).unwrap_or_default();
        let covers = match keyword.trim_end() {
            "ignore-file" => Span::new(0, text.len()),
            "ignore" if code.trim_start_matches('\u{feff}').trim().is_empty() => {
                extent(&source.tree.body, next_code_line(text, line))
            }
            "ignore" => extent(&source.tree.body, line),
            _ => {
                found.extend(directive.starts_with("ignore").then(|| Suppression {
                    comment,
                    rule: None,
                    covers: Span::default(),
                }));
                continue;
            }
        };
        found.extend(rules.split(',').map(|rule| Suppression {
            comment: comment.clone(),
            rule: Some(rule.trim().into()),
            covers,
        }));
    }
    found
}

/// Without its line end.
fn line_at(text: &str, offset: usize) -> Span {
    let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    Span::new(start, start + text[start..].lines().next().unwrap_or_default().len())
}

fn next_code_line(text: &str, after: Span) -> Span {
    let mut offset = after.end as usize;
    for line in text[offset..].split_inclusive('\n') {
        let code = line.trim();
        if !(code.is_empty() || code.starts_with('#') || code.starts_with("//")) {
            return line_at(text, offset);
        }
        offset += line.len();
    }
    after
}

fn is_in_string(source: &Source, offset: usize) -> bool {
    let mut is_inside = false;
    if let Some(attribute) = attribute_at(&source.tree.body, offset as u32) {
        attribute.value.walk(&mut |expr| {
            is_inside |=
                matches!(expr.kind, ExprKind::String(_) | ExprKind::Template(_)) && expr.span.range().contains(&offset);
        });
    }
    is_inside
}

/// Those of some items, which are in the order of the text, that overlap a span.
fn overlapping<T>(items: &[T], span_of: fn(&T) -> Span, span: Span) -> &[T] {
    let rest = &items[items.partition_point(|item| span_of(item).end <= span.start)..];
    &rest[..rest.partition_point(|item| span_of(item).start < span.end)]
}

pub fn attribute_at(body: &Body, offset: u32) -> Option<&Attribute> {
    let point = Span { start: offset, end: offset + 1 };
    let in_block = || attribute_at(&overlapping(&body.blocks, |it| it.span, point).first()?.body, offset);
    overlapping(&body.attributes, |it| it.span, point).first().or_else(in_block)
}

/// The line, and the whole of any block or attribute that starts on it.
fn extent(body: &Body, line: Span) -> Span {
    let blocks = overlapping(&body.blocks, |it| it.span, line);
    let attributes = overlapping(&body.attributes, |it| it.span, line);
    let items = attributes.iter().map(|it| it.span).chain(blocks.iter().map(|it| it.span));
    match items.filter(|span| span.start >= line.start).map(|span| span.end).max() {
        Some(end) => Span { start: line.start, end: end.max(line.end) },
        None => blocks.first().map_or(line, |block| extent(&block.body, line)),
    }
}

impl Finding {
    /// The edit that writes a comment which suppresses this finding at its location or at one of its ends. None
    /// where no comment can.
    pub fn suppression_at(&self, place: &Location) -> Option<Fix> {
        let source = Some(&place.source).filter(|_| crate::rules::can_be_suppressed(self.rule))?;
        // A comment cannot stand inside a heredoc, so it goes above the whole attribute.
        let start = attribute_at(&source.tree.body, place.span.start).map_or(place.span.start, |it| it.span.start);
        let line = line_at(&source.text, start as usize);
        let code = source.slice(line).trim_start_matches('\u{feff}');
        let indent = &code[..code.len() - code.trim_start().len()];
        let mut draft = Draft::default();
        draft.insert(source, line.end - code.len() as u32, format!("{indent}# {MARKER} ignore[{}]\n", self.rule));
        draft.finish(format!("Ignore `{}` here", self.rule), true)
    }
}
