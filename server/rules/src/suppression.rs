//! `# foreplan: ignore[rule] reason` and `# foreplan: ignore-file[rule] reason`.

use std::sync::Arc;

use foreplan_analysis::{Location, Source};
use foreplan_syntax::{Body, ExprKind, Span};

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
        self.rule.as_deref() == Some(rule)
            && self.comment.path() == place.path()
            && (self.covers.start..=self.covers.end).contains(&place.span.start)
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
    source.tree.body.walk_expressions(&mut |expr| {
        is_inside |=
            matches!(expr.kind, ExprKind::String(_) | ExprKind::Template(_)) && expr.span.range().contains(&offset);
    });
    is_inside
}

/// The line, and the whole of any block or attribute that starts on it.
fn extent(body: &Body, line: Span) -> Span {
    let items = body.attributes.iter().map(|it| it.span).chain(body.blocks.iter().map(|it| it.span));
    match items.filter(|span| (line.start..line.end).contains(&span.start)).map(|span| span.end).max() {
        Some(end) => Span { start: line.start, end: end.max(line.end) },
        None => body
            .blocks
            .iter()
            .find(|block| block.span.range().contains(&(line.start as usize)))
            .map_or(line, |block| extent(&block.body, line)),
    }
}

/// The start of the attribute around an offset, since a comment cannot stand inside a heredoc.
fn item_start(body: &Body, offset: u32) -> u32 {
    let holds = |span: Span| span.range().contains(&(offset as usize));
    match body.attributes.iter().find(|attribute| holds(attribute.span)) {
        Some(attribute) => attribute.span.start,
        None => {
            body.blocks.iter().find(|block| holds(block.span)).map_or(offset, |block| item_start(&block.body, offset))
        }
    }
}

impl Finding {
    /// The edit that writes a comment which suppresses this finding at its location or at one of its ends. None
    /// where no comment can.
    pub fn suppression_at(&self, place: &Location) -> Option<Fix> {
        let source = Some(&place.source).filter(|_| crate::rules::can_be_suppressed(self.rule))?;
        let line = line_at(&source.text, item_start(&source.tree.body, place.span.start) as usize);
        let code = source.slice(line).trim_start_matches('\u{feff}');
        let indent = &code[..code.len() - code.trim_start().len()];
        let mut draft = Draft::default();
        draft.insert(source, line.end - code.len() as u32, format!("{indent}# {MARKER} ignore[{}]\n", self.rule));
        draft.finish(format!("Ignore `{}` here", self.rule), true)
    }
}
