//! The update plan of one resource instance: which ordinary changes update it, and which replace it.

use foreplan_schemas::{Replaces, conventions};
use foreplan_syntax::Name;
use foreplan_value::{Change, Event, Kind, Marks, Site, Trail};

use super::evaluator::Evaluator;
use super::parts::mark_leaves;
use super::triggers::Triggers;
use super::{Config, Each};
use crate::{Declaration, Field, Shape};

/// The ordinary changes that affect an instance. Each set of changes is a trail that has [`Marks::CHANGES`] under those
/// changes.
#[derive(Debug, Clone, Default)]
pub struct Changes {
    /// An argument that does not surely replace the resource is planned differently.
    pub updated: Trail,
    /// The plan replaces the resource, whether or not that is needed.
    pub replaced: Trail,
    /// An argument that replaces, or that may, really gets another value.
    pub maybe_replaced: Trail,
    /// `replace_triggered_by` fires.
    pub triggered: Trail,
    /// Why it does: this has [`Marks::NEEDLESSLY_UNKNOWN`] too, and [`Marks::CHANGES`] only for a real reason to replace.
    pub trigger_reasons: Trail,
    /// The name of the argument that holds its tags, and the change of retagging it.
    pub(super) retag: Option<(Name, Trail)>,
}

/// The marks under which an argument is planned differently from what is stored.
const DIFFERS: Marks = Marks::CHANGES.union(Marks::TURNS_UNKNOWN).union(Marks::IMPURE);

pub(super) fn differences(trail: &Trail) -> Trail {
    trail.recast(DIFFERS, Marks::CHANGES)
}

pub(super) fn edit(site: Site, address: &Name, argument: &str) -> Trail {
    Trail::origin(
        Marks::CHANGES,
        site,
        Event::Change(Change::Edit { address: address.clone(), argument: argument.into() }),
    )
}

impl Evaluator<'_> {
    pub(super) fn changes_of(
        &self,
        declaration: &Declaration,
        address: &Name,
        shape: Option<&Shape>,
        config: &mut Config,
        each: &Each,
        ignored: &[Vec<Name>],
    ) -> Changes {
        let is_ignored =
            |name: &Name| ignored.iter().any(|path| path.len() <= 1 && path.iter().all(|only| only == name));
        let tags = shape.and_then(tags_field).filter(|field| !is_ignored(&field.name));
        let retag = tags.map(|field| {
            let site = config.argument(&field.name).map_or(declaration.block().site(), |tags| tags.site);
            let event = Event::Change(Change::Retag { address: address.clone() });
            (field.name.clone(), Trail::origin(Marks::CHANGES, site, event))
        });
        // Retagging stands for every harmless update. Where that is not possible, each argument may be edited.
        if let Some(shape) = shape.filter(|_| retag.is_none()) {
            mark_edits(config, shape, address);
        }

        let Triggers { fired: triggered, reasons } = self.triggers(declaration, each);
        let mut changes = Changes {
            updated: retag.iter().map(|(_, change)| change).collect(),
            replaced: triggered.clone(),
            maybe_replaced: triggered.clone(),
            triggered,
            trigger_reasons: reasons,
            retag,
        };
        config.for_each_leaf(shape, &mut |leaf| {
            if !leaf.marks().intersects(DIFFERS) {
                return;
            }
            let trail = leaf.trail();
            let replaces = leaf.field.map_or(Replaces::NotProbed, |field| field.facts.replaces);
            let real = trail.recast(Marks::CHANGES | Marks::IMPURE, Marks::CHANGES);
            if replaces != Replaces::Never {
                changes.maybe_replaced = changes.maybe_replaced.join(&real);
                if changes.trigger_reasons.has(Marks::NEEDLESSLY_UNKNOWN) {
                    changes.trigger_reasons = changes.trigger_reasons.join(&real);
                }
            }
            match (replaces, leaf.field.is_some_and(Field::replaces_when_unknown)) {
                (Replaces::Always, true) => changes.replaced = changes.replaced.join(&differences(&trail)),
                (Replaces::Always, false) if !trail.has(Marks::TURNS_UNKNOWN) => {
                    changes.replaced = changes.replaced.join(&real)
                }
                _ => changes.updated = changes.updated.join(&differences(&trail)),
            }
        });
        changes
    }
}

/// Tags are a map that can be changed in place.
fn tags_field(shape: &Shape) -> Option<&Field> {
    conventions::names_for_tags().filter_map(|name| shape.field(name)).find(|field| {
        field.is_settable()
            && field.facts.replaces == Replaces::Never
            && matches!(field.ty(), foreplan_value::Type::Map(_))
    })
}

fn mark_edits(config: &mut Config, shape: &Shape, address: &Name) {
    for argument in config.arguments.iter_mut().filter(|argument| !argument.ignored) {
        let Some(field) = shape.field(&argument.name).filter(|field| field.facts.replaces == Replaces::Never) else {
            continue;
        };
        let site = argument.site;
        if *field.ty() == foreplan_value::Type::Dynamic {
            argument.value = mark_leaves(&argument.value, &argument.name, &|path| edit(site, address, path));
        } else if !matches!(argument.value.kind, Kind::Bool(_) | Kind::Null(_)) {
            argument.value = argument.value.clone().with(&edit(site, address, &argument.name));
        }
    }
    for block in &mut config.blocks {
        if let Some(inner) =
            shape.field(&block.name).filter(|field| !conventions::is_timeouts(&field.name)).and_then(Field::inner)
        {
            block.bodies.iter_mut().for_each(|(body, _)| mark_edits(body, inner, address));
        }
    }
}
