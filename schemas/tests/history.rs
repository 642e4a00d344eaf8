use foreplan_schemas::history::{History, Release, Writer};
use foreplan_schemas::validation::Constraint;
use foreplan_schemas::{Block, Facts, Mode, bundled, history_of};
use semver::Version;

fn without_facts(block: &mut Block) {
    for attribute in &mut block.attributes {
        attribute.facts = Facts::default();
        attribute.nested.iter_mut().for_each(|nested| without_facts(&mut nested.1));
    }
    for nested in &mut block.blocks {
        nested.facts = Facts::default();
        without_facts(&mut nested.block);
    }
}

/// The bundled schemas were read by Terraform, and the histories straight from the providers.
#[test]
fn a_history_gives_each_bundled_schema_back() {
    for provider in bundled().iter().filter(|provider| provider.source() != "builtin/terraform") {
        let history = history_of(provider.source()).unwrap_or_else(|| panic!("{provider:?} has no history"));
        let release = history.releases().iter().find(|release| release.version == *provider.version());
        let release = release.unwrap_or_else(|| panic!("{provider:?} is not in its history"));
        for mode in Mode::ALL {
            assert!(history.names(mode, release).eq(provider.names(mode)), "{provider:?}");
            for name in provider.names(mode).step_by(25) {
                let mut expected = provider.resource(mode, name).unwrap().block.clone();
                without_facts(&mut expected);
                assert!(history.block(mode, name, release) == Some(expected), "{name} in {provider:?}");
            }
        }
    }
}

#[test]
fn releases_may_be_added_in_any_order_and_across_runs() {
    let random = bundled().iter().find(|provider| provider.source() == "hashicorp/random").unwrap();
    let block = |name| &random.resource(Mode::Managed, name).unwrap().block;
    let rivals = Constraint::AtMostOneOf(vec!["length".into(), "prefix".into()]);
    let mut history = History::from_bytes(Writer::default().to_bytes("a/b")).unwrap();
    for (major, name, constraints) in
        [(3, "random_pet", vec![rivals.clone()]), (1, "random_pet", vec![]), (2, "random_id", vec![])]
    {
        let mut writer = Writer::resuming(&history);
        writer.add_release(&Version::new(major, 0, 0), &Block::default());
        writer.add_type((Mode::Managed, "thing".into()), block(name), false, &constraints);
        history = History::from_bytes(writer.to_bytes("a/b")).unwrap();
    }
    let each = |test: &dyn Fn(&Release) -> bool| history.releases().iter().map(test).collect::<Vec<_>>();
    assert_eq!(each(&|release| history.has(Mode::Managed, "thing", &["separator"], release)), [true, false, true]);
    assert_eq!(
        each(&|release| history.constraints(Mode::Managed, "thing", release) == [&rivals]),
        [false, false, true]
    );
}

#[test]
fn a_version_between_two_allows_what_either_does() {
    let random = bundled().iter().find(|provider| provider.source() == "hashicorp/random").unwrap();
    let block = |name| random.resource(Mode::Managed, name).unwrap().block.clone();
    let mut between = block("random_password");
    between.widen(block("random_id"));
    let is_optional = |name| between.attribute(name).is_some_and(|it| it.optional && !it.required);
    assert!(is_optional("length") && is_optional("byte_length") && !is_optional("hex"));
    assert!(between.attributes.is_sorted_by_key(|attribute| attribute.name.clone()));
}

#[test]
fn the_bundled_data_stays_under_ten_megabytes() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/data")).unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() < 10_000_000);
}
