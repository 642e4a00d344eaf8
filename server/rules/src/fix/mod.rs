//! Builds fixes as text edits that keep comments and leave a file as `terraform fmt` would.

pub mod default_tags;
pub mod deferral;
mod edit_set;
pub mod inputs;
mod line_diff;
pub mod names;
pub mod references;
pub mod shape;
mod text;

use std::path::PathBuf;
use std::sync::Arc;

use foreplan_analysis::{At, Declaration, Location, Source};
use foreplan_syntax::{Attribute, Block, Expr, ExprKind, Lexer, Span, TokenKind};

use crate::finding::{Edit, Fix};
pub use edit_set::EditSet;
pub use line_diff::{LineChange, line_changes};
pub use text::{differences, edited_texts};

/// Edits as a rule writes them: with `\n`, and without indentation or alignment.
#[derive(Default)]
pub struct Draft {
    edits: Vec<Edit>,
    pub needs_sole_caller: Vec<PathBuf>,
}

impl Draft {
    pub fn replace(&mut self, source: &Arc<Source>, span: Span, text: impl Into<String>) {
        let edit = Edit { location: Location { source: source.clone(), span }, text: text.into() };
        if !self.edits.contains(&edit) {
            self.edits.push(edit);
        }
    }

    pub fn insert(&mut self, source: &Arc<Source>, offset: u32, text: impl Into<String>) {
        self.replace(source, Span { start: offset, end: offset }, text);
    }

    pub fn replace_expr(&mut self, expr: At<Expr>, text: impl Into<String>) {
        self.replace(expr.source, expr.span, text);
    }

    /// Removes an attribute or a block, with its line and any blank line that is no longer needed.
    pub fn remove(&mut self, source: &Arc<Source>, span: Span) {
        let text = &source.text;
        let (before, after) = (&text[..span.start as usize], &text[span.end as usize..]);
        let (above, indent) = before.split_at(before.rfind('\n').map_or(0, |at| at + 1));
        let (rest_of_line, below) = after.split_at(after.find('\n').map_or(after.len(), |at| at + 1));
        if !indent.trim().is_empty() || !rest_of_line.trim().is_empty() {
            return self.replace(source, span, "");
        }
        let (mut start, mut end) = (above.len(), text.len() - below.len());
        let line_above = above.split_inclusive('\n').next_back().unwrap_or_default();
        let line_below = below.split_inclusive('\n').next().unwrap_or_default();
        let is_first = above.is_empty() || line_above.trim_end().ends_with('{');
        if line_above.trim().is_empty() && !above.is_empty() && matches!(line_below.trim(), "" | "}") {
            start -= line_above.len();
        } else if is_first && line_below.trim().is_empty() {
            end += line_below.len();
        }
        self.replace(source, Span::new(start, end), "");
    }

    /// Adds lines at the end of a block's body, after a blank line if `set_apart`.
    pub fn append_to(&mut self, block: At<Block>, lines: &str, set_apart: bool) {
        let inside = Span { start: block.braces.start + 1, end: block.braces.end.saturating_sub(1) };
        let body = block.source.slice(inside);
        let gap = if set_apart && !body.trim().is_empty() { "\n" } else { "" };
        match body.rfind('\n').filter(|at| body[*at..].trim().is_empty()) {
            Some(at) => self.insert(block.source, inside.start + at as u32 + 1, format!("{gap}{lines}\n")),
            None => {
                if !body.contains('\n') && !body.trim().is_empty() {
                    self.insert(block.source, inside.start, "\n");
                }
                self.insert(block.source, inside.end, format!("\n{gap}{lines}\n"));
            }
        }
    }

    /// Adds an argument after the block's last one that is not a meta-argument.
    pub fn add_argument(&mut self, block: At<Block>, line: &str) {
        let is_ordinary =
            |attribute: &At<Attribute>| !matches!(attribute.name.text.as_str(), "depends_on" | "providers");
        let line_end = block.attributes().filter(is_ordinary).last().and_then(|last| {
            let rest = block.source.slice(Span { start: last.span.end, end: block.braces.end });
            Some(last.span.end + rest.find('\n')? as u32 + 1)
        });
        match line_end {
            Some(offset) => self.insert(block.source, offset, format!("{line}\n")),
            None => self.append_to(block, line, false),
        }
    }

    /// Adds a top-level block above another one and its leading comments.
    pub fn add_above(&mut self, block: At<Block>, text: &str) {
        self.insert(block.source, start_of_leading_comments(block), format!("{text}\n\n"));
    }

    pub fn add_at_end(&mut self, source: &Arc<Source>, text: &str) {
        let gap = match source.text.trim_start_matches('\u{feff}') {
            "" => "",
            old if old.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        self.insert(source, source.text.len() as u32, format!("{gap}{text}\n"));
    }

    /// Adds an entry to a list in the resource's `lifecycle` block, and creates the list or the block if necessary.
    pub fn add_to_lifecycle(&mut self, resource: &Declaration, list: &str, entry: &str) -> Option<()> {
        match (resource.lifecycle(list), resource.lifecycle_blocks().next()) {
            (Some(attribute), _) => {
                let ExprKind::Tuple(items) = &attribute.value.kind else { return None };
                let separator = if attribute.expr().text().contains('\n') { ",\n" } else { ", " };
                match items.last() {
                    Some(last) => self.insert(attribute.source, last.span.end, format!("{separator}{entry}")),
                    None => self.insert(attribute.source, attribute.value.span.start + 1, entry),
                }
            }
            (None, Some(lifecycle)) => self.add_argument(lifecycle, &format!("{list} = [{entry}]")),
            (None, None) => self.append_to(resource.block(), &format!("lifecycle {{\n{list} = [{entry}]\n}}"), true),
        }
        Some(())
    }

    /// None if there is nothing to edit, or a file is not the user's own native syntax, or edits overlap.
    pub fn finish(mut self, title: impl Into<String>, safe: bool) -> Option<Fix> {
        self.keep_comments();
        self.edits.sort_by(|left, right| left.location.cmp(&right.location));
        for in_file in self.edits.chunk_by(|left, right| left.location.path() == right.location.path()) {
            let source = &in_file[0].location.source;
            let overlaps = in_file.windows(2).any(|pair| pair[0].location.span.end > pair[1].location.span.start);
            if overlaps || source.is_json() || !source.is_owned() {
                return None;
            }
        }
        let Draft { edits, needs_sole_caller } = self;
        let changes_text = edits.iter().any(|edit| edit.text != edit.location.text());
        changes_text.then(|| Fix { title: title.into(), safe, edits, needs_sole_caller, is_tidy: false })
    }

    /// Like [`Draft::finish`], for one removal that leaves the rest aligned, so that its file needs no formatting.
    pub fn finish_removal(self, title: impl Into<String>, safe: bool) -> Option<Fix> {
        let Draft { edits, needs_sole_caller } = self;
        let is_editable = edits.iter().all(|it| !it.location.source.is_json() && it.location.source.is_owned());
        is_editable.then(|| Fix { title: title.into(), safe, edits, needs_sole_caller, is_tidy: true })
    }

    /// A comment that the edits would drop goes above the argument that held it.
    fn keep_comments(&mut self) {
        let mut kept = Vec::new();
        for Edit { location, .. } in &self.edits {
            let (source, old) = (&location.source, location.text());
            let comments =
                Lexer::new(old, 0).filter(|token| token.kind == TokenKind::Comment).map(|it| it.text(old).trim_end());
            let is_dropped = |comment: &&str| !self.edits.iter().any(|edit| edit.text.contains(comment));
            let dropped: String = comments.filter(is_dropped).map(|comment| format!("{comment}\n")).collect();
            if !dropped.is_empty() {
                let start = source.attribute_at(location.span.start).map_or(location.span, |it| it.span).start;
                let line = source.text[..start as usize].rfind('\n').map_or(0, |at| at + 1);
                kept.push((source.clone(), line as u32, dropped));
            }
        }
        kept.into_iter().for_each(|(source, offset, comments)| self.insert(&source, offset, comments));
    }
}

/// Where a top-level block starts, with the comments directly above it. That is never inside a comment.
pub fn start_of_leading_comments(block: At<Block>) -> u32 {
    let (text, blocks) = (&block.source.text, &block.source.tree.body.blocks);
    let previous = blocks[..blocks.partition_point(|it| it.span.start < block.span.start)].last();
    let from = previous.map_or(text.len() - text.trim_start_matches('\u{feff}').len(), |it| it.span.end as usize);
    // The rest of the previous block's line belongs to that block, and a blank line ends a comment.
    let (mut start, mut is_on_own_line, mut is_line_empty) = (from as u32, previous.is_none(), true);
    for token in Lexer::new(text, from).take_while(|token| token.span.start < block.span.start) {
        let is_newline = token.kind == TokenKind::Newline;
        if is_newline && (is_line_empty || !is_on_own_line) {
            (start, is_on_own_line) = (token.span.end, true);
        }
        is_line_empty = is_newline;
    }
    start
}

/// The first of `wanted`, `wanted_2` and so on that is free.
pub fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}_{number}"));
    std::iter::once(wanted.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// The text of an expression, for use as an operand or in the head of a `for`.
pub fn operand(expr: At<Expr>) -> String {
    match expr.kind {
        ExprKind::Conditional(_) | ExprKind::Binary(..) => format!("({})", expr.text()),
        _ => inline(expr),
    }
}

/// The text of an expression, such that more text can follow it. A heredoc must end its line.
pub fn inline(expr: At<Expr>) -> String {
    if expr.text().starts_with("<<") { format!("{}\n", expr.text()) } else { expr.text().to_owned() }
}

/// The comments in a span, each on a line of its own, so that a rewrite can keep them. `parts` are not looked into.
pub fn comments_between(source: &Source, span: Span, parts: impl IntoIterator<Item = Span>) -> String {
    let mut start = span.start;
    let mut comments = String::new();
    for part in parts.into_iter().chain([Span { start: span.end, end: span.end }]) {
        let mut gap = source.slice(Span { start, end: part.start });
        while let Some(at) = gap.find(['#', '/']) {
            let end = if gap[at..].starts_with("/*") {
                gap[at..].find("*/").map(|end| end + 2)
            } else {
                gap[at..].find('\n')
            };
            let (comment, rest) = gap[at..].split_at(end.unwrap_or(gap.len() - at));
            comments = comments + comment.trim_end() + "\n";
            gap = rest;
        }
        start = part.end;
    }
    comments
}
