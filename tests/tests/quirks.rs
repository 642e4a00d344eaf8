//! Checks that the quirks agree with the schemas and the cases.

use std::collections::HashSet;

use foreplan_analysis::Shape;
use foreplan_schemas::faults;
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
            let shapes = shapes(source, resource);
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
            if quirk.case.is_empty() {
                assert!(quirk.report.is_some(), "{} has no evidence", quirk.id);
                continue;
            }
            let case = Case::read(&cases_folder().join(&quirk.case)).unwrap();
            let text: String =
                case.files().iter().map(|(_, content)| String::from_utf8_lossy(content).into_owned()).collect();
            let is_used = quirk.resources.iter().any(|resource| text.contains(&format!("resource \"{resource}\"")));
            assert!(is_used || quirk.resources.is_empty(), "{}: its case has none of its resources", quirk.id);
        }
    }
}

fn shapes(source: &str, resource: &str) -> Vec<Shape> {
    let schemas = bundled().iter().filter(|provider| provider.source() == source);
    schemas.filter_map(|it| Some(Shape::of(&it.resource(Mode::Managed, resource)?.block, false))).collect()
}

#[test]
fn each_overlap_names_only_what_a_schema_and_its_case_have() {
    for source in quirks::sources() {
        let sides = quirks::overlaps(source)
            .iter()
            .flat_map(|it| it.other.iter().chain([&it.owner]).map(move |side| (it, side)));
        let overlaps = sides.map(|(overlap, side)| {
            assert!(overlap.case.is_some() || overlap.report.is_some(), "{overlap:?} has no evidence");
            let fields =
                side.link.iter().chain(&side.holds).chain(&overlap.same).chain(side.when.iter().map(|it| &it.argument));
            (&side.resources, fields.collect::<Vec<_>>(), overlap.case.as_ref())
        });
        for (resources, fields, case) in overlaps {
            for (resource, field) in
                resources.iter().flat_map(|resource| fields.iter().map(move |field| (resource, field)))
            {
                let resource = resource.replace('*', "google_project");
                assert!(
                    foreplan_schemas::history_of(source).is_none()
                        || shapes(source, &resource).iter().any(|it| it.field_at(field).is_some()),
                    "no schema has {resource}.{field}"
                );
            }
            let text = case.map(|case| std::fs::read_to_string(cases_folder().join(case).join("main.tf")).unwrap());
            let is_used = |text: String| {
                resources.is_empty() || resources.iter().any(|it| text.contains(&format!("resource \"{it}\"")))
            };
            assert!(text.is_none_or(is_used), "{case:?} has none of {resources:?}");
        }
    }
}

#[test]
fn the_case_of_each_drift_expects_a_fault_in_one_of_its_types() {
    let mut is_expected = std::collections::BTreeMap::<_, bool>::new();
    for (source, name) in foreplan_schemas::conditions::drift_types() {
        for drift in foreplan_schemas::conditions::of_drift(source, name).iter().flat_map(|it| &it.drift) {
            let Some(case) = &drift.case else { continue };
            let text = std::fs::read_to_string(cases_folder().join(case).join("case.toml")).unwrap();
            *is_expected.entry((case, &drift.because)).or_default() |= text.contains(&format!("{name}."));
        }
    }
    assert!(is_expected.len() > 20 && is_expected.values().all(|it| *it), "{is_expected:?}");
}

#[test]
fn each_fault_from_automated_testing_is_found_by_its_type_and_has_a_proof() {
    let mut proved = HashSet::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../schemas/faults/proofs")).unwrap() {
        let file = flate2::read::GzDecoder::new(std::fs::File::open(file.unwrap().path()).unwrap());
        for line in std::io::read_to_string(file).unwrap().lines() {
            let proof: serde_json::Value = serde_json::from_str(line).unwrap();
            let resource =
                if proof["except"].is_null() { proof["resource"].as_str().unwrap() } else { faults::EVERY_TYPE };
            proved.insert(format!("{resource} {} {}", proof["argument"].as_str().unwrap(), proof["symptom"]));
        }
    }
    assert!(faults::all().count() > 1000);
    for (source, resource, fault) in faults::all() {
        let name = format!("{resource} {} {}", fault.argument, serde_json::json!(fault.symptom));
        assert!(proved.contains(&name), "{name} has no proof");
        assert!(faults::of(source, resource).iter().any(|it| std::ptr::eq(*it, fault)), "{name} is out of order");
    }
}
