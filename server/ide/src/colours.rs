//! Finds the names in expressions for semantic highlighting, and which of them are not known until apply.

use foreplan_analysis::{Reading, Surroundings, Target};
use foreplan_syntax::{Access, Expr, ExprKind, Span};

use crate::Document;
use crate::cursor::split;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ColouredName {
    pub span: Span,
    pub kind: NameKind,
    /// Whether the enclosing reference or call is unknown until apply in every instance.
    pub is_known_after_apply: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    /// The start of a reference, such as `var` or `data`.
    Namespace,
    ResourceType,
    /// An object that the module declares.
    Object,
    /// A loop variable or an iterator.
    Bound,
    Attribute,
    Function,
}

impl Document<'_> {
    /// Returns the names in the order in which they appear in the file.
    pub fn coloured_names(&self) -> Vec<ColouredName> {
        let (uses, mut names) = (self.sampled_uses(), Vec::new());
        Surroundings::walk(&self.source.tree.body, &mut |expr, around| {
            let parts = self.name_parts(expr, around);
            if !parts.is_empty() && !matches!(around.reading(), Reading::Keyword | Reading::Provider) {
                let is_known_after_apply = around.reading() == Reading::Value && self.is_unknown(&uses, expr, around);
                names.extend(parts.into_iter().map(|(span, kind)| ColouredName { span, kind, is_known_after_apply }));
            }
        });
        names.retain(|name| !self.source.is_json() && !self.source.slice(name.span).contains(['\r', '\n']));
        // The walk visits a reference before the name that it starts with, so duplicates must be removed.
        names.sort_by_key(|name| name.span.start);
        names.dedup_by(|later, first| later.span.start < first.span.end);
        names
    }

    fn name_parts(&self, expr: &Expr, around: &Surroundings) -> Vec<(Span, NameKind)> {
        let (start, accesses) = split(expr);
        let mut parts = Vec::new();
        match &start.kind {
            ExprKind::Call(call) if accesses.is_empty() => parts.push((call.name.span, NameKind::Function)),
            ExprKind::Variable(name) if around.binding(name).is_some() => parts.push((start.span, NameKind::Bound)),
            ExprKind::Variable(_) if !accesses.is_empty() => parts.push((start.span, NameKind::Namespace)),
            _ => {}
        }
        let is_free = parts.first().is_some_and(|(_, kind)| *kind == NameKind::Namespace);
        attributes(accesses, &mut parts);
        if let Some(reference) = self.module.reference(self.at(expr)).filter(|_| is_free) {
            let own = accesses.len() - reference.accesses.len();
            if accesses[..own].iter().all(|access| matches!(access, Access::Attribute(_))) {
                parts[own].1 = NameKind::Object;
                if matches!(reference.target, Target::Resource(_)) {
                    parts[own - 1].1 = NameKind::ResourceType;
                }
            }
        }
        parts
    }
}

fn attributes(accesses: &[Access], parts: &mut Vec<(Span, NameKind)>) {
    for access in accesses {
        match access {
            Access::Attribute(word) => parts.push((word.span, NameKind::Attribute)),
            Access::Splat(each, _) => attributes(each, parts),
            Access::Index(..) => {}
        }
    }
}
