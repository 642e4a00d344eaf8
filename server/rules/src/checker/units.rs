//! What changes in a finding because its root is a Terragrunt unit.

use std::path::Path;

use foreplan_analysis::{Root, relative_path};

use crate::finding::Finding;
use crate::rules::language::unused_declaration;

/// Moves the finding to places that the user can open, and names its unit. None if the user cannot fix it.
pub(super) fn for_the_user(root: &Root, mut finding: Finding) -> Option<Finding> {
    let Some(unit) = &root.unit else { return Some(finding) };
    let (source, module) = (&finding.location.source, &root.tree.module.folder);
    // What a unit adds is shared by modules that each use a part of it.
    let is_copied =
        || unit.added.iter().any(|added| added.id == source.id && added.path.parent() != Some(&unit.folder));
    let is_shared = finding.rule == unused_declaration::RULE.id && (source.is_generated() || is_copied());
    if is_shared || (source.has_gaps() && finding.outcome.is_none()) {
        return None;
    }
    let places = finding.trail.iter_mut().map(|note| &mut note.location).chain(&mut finding.ends);
    places.chain([&mut finding.location]).for_each(|place| *place = place.as_written());
    let anchor = root.anchor().filter(|anchor| anchor.path() != finding.location.path());
    if let Some(anchor) = anchor.filter(|_| finding.outcome.is_some() && **module != *unit.folder) {
        let shared = unit.folder.ancestors().find(|above| finding.location.path().starts_with(above));
        let name = relative_path(shared.unwrap_or(Path::new("")), &unit.folder);
        finding.message = finding.message.explained(format!("This applies to the Terragrunt unit `{name}`."));
        finding.ends.push(anchor.clone());
    }
    Some(finding)
}
