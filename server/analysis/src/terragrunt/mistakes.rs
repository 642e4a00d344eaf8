//! The mistakes for which Terragrunt rejects a configuration whatever its expressions evaluate to.

use foreplan_syntax::{ExprKind, Name};

use super::config::{Config, File, Merge};
use super::scope::FileScope;
use crate::{Location, Surroundings, Table, UnitMistake};

pub(super) fn record(config: &Config) {
    let mut mistakes = duplicate_generate_labels(config);
    mistakes.extend([&config.own].into_iter().chain(config.includes()).flat_map(unavailable_in_locals));
    config.run.mistakes.borrow_mut().extend(mistakes);
}

/// Terragrunt looks at the names before it evaluates a local, so `try` does not catch this.
fn unavailable_in_locals(file: &File) -> Vec<(Location, UnitMistake)> {
    let mut mistakes = Vec::new();
    for block in file.blocks("locals") {
        Surroundings::walk(&block.node.body, &mut |expr, around| {
            let root = if let ExprKind::Traversal(traversal) = &expr.kind { &traversal.source } else { expr };
            if let ExprKind::Variable(name) = &root.kind
                && !["local", "include", "feature", "values"].contains(&name.as_str())
                && around.binding(name).is_none()
            {
                mistakes.push((block.location_of(root.span), UnitMistake::UnavailableInLocals(name.clone())));
            }
        });
    }
    mistakes.dedup();
    mistakes
}

/// A label may be repeated only to override a block of a file that is included with a deep merge.
fn duplicate_generate_labels(config: &Config) -> Vec<(Location, UnitMistake)> {
    let (mut overriding, mut mistakes) = (Table::<Name, Location>::default(), Vec::new());
    for scope in config.merged() {
        let mut in_file = Table::<Name, Location>::default();
        for (label, location) in generate_labels(scope) {
            let duplicate =
                |other: &Location| UnitMistake::DuplicateGenerate { label: label.clone(), other: other.clone() };
            if let Some(first) = in_file.get(&label) {
                mistakes.push((location, duplicate(first)));
                continue;
            }
            if let Some(later) = overriding.get(&label).filter(|_| scope.file.merge != Merge::Deep) {
                mistakes.push((later.clone(), duplicate(&location)));
            }
            in_file.insert(label, location);
        }
        overriding.extend(in_file);
    }
    mistakes
}

fn generate_labels(scope: FileScope) -> Vec<(Name, Location)> {
    let blocks = scope.file.blocks("generate");
    let mut labels: Vec<_> =
        blocks.filter_map(|it| Some((it.label(0)?.clone(), it.location_of(it.header())))).collect();
    if let Some(attribute) = scope.file.attribute("generate") {
        // The labels may be others in another environment.
        let value = Some(scope.attribute(attribute)).filter(|it| !it.trail.has(foreplan_value::Marks::ASSUMED));
        let entries = value.and_then(|value| value.entries()).unwrap_or_default();
        labels.extend(entries.into_iter().map(|(label, _)| (label, attribute.location_of(attribute.name.span))));
    }
    labels
}
