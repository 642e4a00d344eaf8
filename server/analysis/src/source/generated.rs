//! Files that a tool writes just before the plan, and where their text comes from.

use foreplan_syntax::Span;

use super::{Location, Source};

/// The expression that gives a generated file its text.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    pub expression: Location,
    /// Something stands in for a part that cannot be determined.
    pub has_gaps: bool,
    pub omitted: Omitted,
}

/// What a generated file may declare besides what its known text does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omitted {
    #[default]
    Nothing,
    /// `provider` and `terraform` blocks.
    Providers,
    Anything,
}

/// Whether a text, which need not be valid, has a block that an expression or a caller can refer to.
pub(crate) fn declares_objects(text: &str) -> bool {
    let kinds = ["variable", "locals", "resource", "data", "ephemeral", "module", "output"];
    text.split(['\n', '}'])
        .filter_map(|line| line.trim_start().split([' ', '\t', '"', '{']).next())
        .any(|word| kinds.contains(&word))
}

impl Source {
    pub(crate) fn generated_by(self, origin: Origin) -> Source {
        Source { origin: Some(Box::new(origin)), ..self }
    }

    /// Whether Terragrunt writes it, so that it is on no disk.
    pub fn is_generated(&self) -> bool {
        self.origin.is_some()
    }

    pub(crate) fn generating_expression(&self) -> Option<&Location> {
        self.origin.as_ref().map(|origin| &origin.expression)
    }

    /// Whether it is generated from something that cannot be determined, so that its text is not the real one.
    pub fn has_gaps(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.has_gaps)
    }

    pub fn omitted(&self) -> Omitted {
        self.origin.as_ref().map_or(Omitted::Nothing, |origin| origin.omitted)
    }
}

impl Location {
    /// For a place in a generated file, the same words in the expression that generates it, or else its first line.
    pub fn as_written(&self) -> Location {
        let Some(Origin { expression, .. }) = self.source.origin.as_deref() else { return self.clone() };
        let (text, start) = (&self.source.text, self.span.start as usize);
        let before = text.get(..start).unwrap_or_default().rsplit('\n').next().unwrap_or_default().trim_start();
        let line = text.get(start - before.len()..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let written = expression.text();
        let (offset, length) = match written.match_indices(line).take(2).collect::<Vec<_>>()[..] {
            [(at, _)] => (at + before.len(), self.text().len().min(line.len().saturating_sub(before.len()))),
            _ => (0, written.lines().next().map_or(0, str::len)),
        };
        let start = expression.span.start as usize + offset;
        Location { source: expression.source.clone(), span: Span::new(start, start + length) }
    }
}
