//! Finds the ranges that can be folded: brackets, heredocs and runs of comments.

use foreplan_syntax::{Lexer, Span, TokenKind};

use crate::Document;

/// A range that the editor can collapse.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fold {
    /// Covers several lines, and ends before the line of a closing bracket so that the bracket stays visible.
    pub span: Span,
    pub is_comment: bool,
}

impl Document<'_> {
    /// Returns the folds in order, with at most one starting on each line.
    pub fn folds(&self) -> Vec<Fold> {
        let text = &self.source.text;
        let line_start = |offset: u32| text[..offset as usize].rfind('\n').map_or(0, |at| at + 1);
        let (mut folds, mut open): (Vec<Fold>, Vec<u32>) = Default::default();
        for token in Lexer::new(text, 0) {
            if token.kind.closer().is_some() {
                open.push(token.span.start);
            } else if token.kind.is_closer() || token.kind == TokenKind::UnclosedQuote {
                let Some(start) = open.pop() else { continue };
                let inside = self.source.slice(Span { start, end: token.span.start });
                let end = start as usize + inside.rfind('\n').map_or(0, |at| inside[..at].trim_end_matches('\r').len());
                folds.push(Fold { span: Span::new(start as usize, end), is_comment: false });
            } else if token.kind == TokenKind::Comment
                && text[line_start(token.span.start)..token.span.start as usize].trim().is_empty()
                && text[token.span.end as usize..].lines().next().is_none_or(|rest| rest.trim().is_empty())
            {
                let gap = |last: &Fold| self.source.slice(Span { start: last.span.end, end: token.span.start });
                let is_next_line = |gap: &str| gap.trim().is_empty() && gap.matches('\n').count() == 1;
                match folds.last_mut().filter(|last| last.is_comment && is_next_line(gap(last))) {
                    Some(run) => run.span.end = token.span.end,
                    None => folds.push(Fold { span: token.span, is_comment: true }),
                }
            }
        }
        folds.retain(|fold| self.source.slice(fold.span).contains('\n'));
        folds.sort_by_key(|fold| fold.span.start);
        folds.dedup_by_key(|fold| line_start(fold.span.start));
        folds
    }
}
