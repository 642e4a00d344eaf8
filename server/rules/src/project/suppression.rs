//! `# foreplan: ignore[rule] reason` and `# foreplan: ignore-file[rule] reason`.

use std::cell::Cell;
use std::sync::Arc;

use foreplan_analysis::{Location, Module, Query, Reader, Root, Source, slot_of};
use foreplan_syntax::{ExprKind, Span};
use rustc_hash::FxHashSet;

use crate::context::Suppresses;
use crate::finding::{Finding, Fix};
use crate::fix::Draft;
use crate::rules::can_be_suppressed;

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
    fn covers(&self, rule: &str, place: &Location) -> bool {
        (self.covers.start..=self.covers.end).contains(&place.span.start)
            && self.comment.source.id == place.source.id
            && self.rule.as_deref() == Some(rule)
    }
}

/// The comments in the user's own modules under a root, each with whether a finding has needed it.
pub struct Suppressions(Vec<(Suppression, Cell<bool>)>);

#[derive(Clone, PartialEq)]
struct FindSuppressions(Arc<Module>);

impl Query for FindSuppressions {
    type Value = Arc<[Suppression]>;

    fn slot(&self) -> u64 {
        slot_of(&self.0.folder)
    }

    fn compute(&self, _: &Reader, _: Option<&Self::Value>) -> Self::Value {
        self.0.sources.iter().flat_map(suppressions_in).collect()
    }
}

impl Suppressions {
    pub fn under(reader: &Reader, root: &Root) -> Suppressions {
        let (nodes, mut seen) = (root.tree.all(), FxHashSet::default());
        let own = nodes.iter().filter(|node| node.is_owned() && seen.insert(&node.module.folder));
        let of_unit = root.unit.iter().flat_map(|unit| &unit.files).filter(|file| root.owns(&file.path));
        let in_modules = own.flat_map(|node| reader.query(FindSuppressions(node.module.clone())).to_vec());
        let all = in_modules.chain(of_unit.flat_map(suppressions_in));
        Suppressions(all.map(|suppression| (suppression, Cell::new(false))).collect())
    }

    pub fn in_file(source: &Arc<Source>) -> Suppressions {
        Suppressions(suppressions_in(source).into_iter().map(|suppression| (suppression, Cell::new(false))).collect())
    }

    pub fn with_use(&self) -> impl Iterator<Item = (&Suppression, bool)> {
        let written = self.0.iter().filter(|(suppression, _)| !suppression.comment.source.is_generated());
        written.map(|(suppression, is_used)| (suppression, is_used.get()))
    }
}

impl Suppresses for Suppressions {
    fn suppresses(&self, rule: &str, places: &dyn Fn() -> Vec<Location>) -> bool {
        if !self.0.iter().any(|(it, _)| it.rule.as_deref() == Some(rule)) || !can_be_suppressed(rule) {
            return false;
        }
        let places: Vec<Location> = places().into_iter().flat_map(|place| [place.as_written(), place]).collect();
        let covering = self.0.iter().filter(|(it, _)| places.iter().any(|place| it.covers(rule, place)));
        covering.map(|(_, is_used)| is_used.set(true)).count() > 0
    }
}

fn suppressions_in(source: &Arc<Source>) -> Vec<Suppression> {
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
                source.extent_of_line(next_code_line(text, line))
            }
            "ignore" => source.extent_of_line(line),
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
    if let Some(attribute) = source.attribute_at(offset as u32) {
        attribute.value.walk(&mut |expr| {
            is_inside |=
                matches!(expr.kind, ExprKind::String(_) | ExprKind::Template(_)) && expr.span.range().contains(&offset);
        });
    }
    is_inside
}

impl Finding {
    /// The edit that writes a comment which suppresses this finding at its location or at one of its ends. None
    /// where no comment can.
    pub fn suppression_at(&self, place: &Location) -> Option<Fix> {
        // A template has no comments.
        let place = if *place == self.location { self.anchor() } else { place };
        let source = Some(&place.source).filter(|_| can_be_suppressed(self.rule))?;
        // A comment cannot stand inside a heredoc, so it goes above the whole attribute.
        let start = source.attribute_at(place.span.start).map_or(place.span.start, |it| it.span.start);
        let line = line_at(&source.text, start as usize);
        let code = source.slice(line).trim_start_matches('\u{feff}');
        let indent = &code[..code.len() - code.trim_start().len()];
        let mut draft = Draft::default();
        draft.insert(source, line.end - code.len() as u32, format!("{indent}# {MARKER} ignore[{}]\n", self.rule));
        let mut fix = draft.finish(format!("Ignore `{}` here", self.rule), true)?;
        fix.tidy().then_some(fix)
    }
}
