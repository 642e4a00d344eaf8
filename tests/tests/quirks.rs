//! Keeps the quirks true to the schemas and the cases.

use std::collections::HashSet;

use foreplan_analysis::Shape;
use foreplan_schemas::quirks::{self, Mechanism, Quirk};
use foreplan_schemas::{Mode, bundled};
use foreplan_tests::case::{Case, cases_folder};

/// The fields of the resource that a quirk names.
fn fields(quirk: &Quirk) -> Vec<&str> {
    let mut names: Vec<&foreplan_syntax::Name> = match &quirk.mechanism {
        Mechanism::Replaces { arguments } => arguments.iter().collect(),
        Mechanism::PlannedAtCreate { attribute, .. } | Mechanism::ChangedByOther { attribute, .. } => vec![attribute],
        Mechanism::Mirror { attribute, argument } | Mechanism::SameAs { attribute, argument } => {
            vec![attribute, argument]
        }
        Mechanism::Recomputed { attribute, after, except } => after.iter().chain(except).chain([attribute]).collect(),
        Mechanism::CollapsingSet { argument, block } => vec![argument, block],
        Mechanism::EarlyTagMerge { argument, merged, .. } | Mechanism::UnknownDefaultTags { argument, merged, .. } => {
            vec![argument, merged]
        }
        Mechanism::Stale { attribute, inputs, identity, .. } => {
            inputs.iter().chain(identity).chain([attribute]).collect()
        }
        Mechanism::LateReplacement { argument } | Mechanism::DroppedChange { argument, .. } => vec![argument],
        Mechanism::DerivedFromUnknown { attribute, arguments } => arguments.iter().chain([attribute]).collect(),
        Mechanism::UnknownInSetBlock { block } | Mechanism::SoundSetBlock { block } => vec![block],
        Mechanism::WritesFile { argument, digests } => digests.values().chain([argument]).collect(),
    };
    names.extend(quirk.when.iter().chain(&quirk.unless).map(|test| &test.argument));
    names.into_iter().map(|name| name.as_str()).collect()
}

#[test]
fn each_quirk_names_only_what_a_schema_has() {
    for source in quirks::sources() {
        for (quirk, resource) in
            quirks::of(source).iter().flat_map(|quirk| quirk.resources.iter().map(move |it| (quirk, it)))
        {
            let schemas = bundled().iter().filter(|provider| provider.source() == source);
            let shapes: Vec<Shape> =
                schemas.filter_map(|it| Some(Shape::of(&it.resource(Mode::Managed, resource)?.block, false))).collect();
            for field in fields(quirk) {
                assert!(
                    shapes.iter().any(|shape| shape.field_at(field).is_some()),
                    "{}: no schema has {resource}.{field}",
                    quirk.id
                );
            }
        }
    }
}

#[test]
fn each_quirk_has_its_own_id_and_a_case_that_uses_its_resource() {
    for source in quirks::sources() {
        let mut ids = HashSet::new();
        for quirk in quirks::of(source) {
            assert!(ids.insert(&quirk.id), "{} is there twice", quirk.id);
            let case = Case::read(&cases_folder().join(&quirk.case)).unwrap();
            let text: String =
                case.files().iter().map(|(_, content)| String::from_utf8_lossy(content).into_owned()).collect();
            let is_used = quirk.resources.iter().any(|resource| text.contains(&format!("resource \"{resource}\"")));
            assert!(is_used || quirk.resources.is_empty(), "{}: its case has none of its resources", quirk.id);
        }
    }
}
