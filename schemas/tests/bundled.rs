//! The bundled data opens, and says what the real providers were seen to do.

use foreplan_schemas::{AtCreate, Attribute, Block, Mode, Provider, Replaces, Sdk, UnknownAfter, bundled};

fn provider(name: &str, major: u64) -> &'static Provider {
    let is_it =
        |provider: &&Provider| provider.source().ends_with(&format!("/{name}")) && provider.version().major == major;
    bundled().iter().find(is_it).unwrap()
}

/// `path` starts with the resource type.
fn attribute(major: u64, path: &str) -> &'static Attribute {
    let names: Vec<&str> = path.split('.').collect();
    let [resource, blocks @ .., name] = &names[..] else { panic!("{path}") };
    let resource = provider(resource.split('_').next().unwrap(), major).resource(Mode::Managed, resource).unwrap();
    let block = blocks.iter().fold(&resource.block, |block, name| &block.nested_block(name).unwrap().block);
    block.attribute(name).unwrap()
}

fn assert_sorted_and_undescribed(block: &Block) {
    assert!(block.attributes.is_sorted_by_key(|attribute| &attribute.name));
    assert!(block.blocks.is_sorted_by_key(|nested| &nested.name));
    assert!(block.attributes.iter().all(|attribute| attribute.description.is_none()));
    let of_attributes = block.attributes.iter().filter_map(|attribute| Some(&attribute.nested.as_ref()?.1));
    of_attributes.chain(block.blocks.iter().map(|nested| &nested.block)).for_each(assert_sorted_and_undescribed);
}

#[test]
fn every_type_of_every_provider_opens() {
    for embedded in bundled() {
        // A copy checks the checksum, and frees what it decodes.
        let copy = Provider::from_bytes(embedded.as_bytes().to_vec()).unwrap();
        assert_eq!((copy.source(), copy.version()), (embedded.source(), embedded.version()));
        assert_ne!(Mode::ALL.into_iter().flat_map(|mode| copy.names(mode)).count(), 0, "{copy:?}");
        assert_sorted_and_undescribed(copy.configuration());
        for mode in Mode::ALL {
            copy.names(mode).for_each(|name| assert_sorted_and_undescribed(&copy.resource(mode, name).unwrap().block));
        }
    }
}

#[test]
fn providers_are_sorted_and_small() {
    assert!(bundled().is_sorted_by_key(|provider| (provider.source(), provider.version())));
    assert!(bundled().iter().map(|provider| provider.as_bytes().len()).sum::<usize>() < 6_000_000);
}

#[test]
fn schemas_follow_the_version() {
    let has_tags = |major| {
        provider("aws", major)
            .resource(Mode::Managed, "aws_autoscaling_group")
            .unwrap()
            .block
            .attribute("tags")
            .is_some()
    };
    assert_eq!([3, 4, 5, 6].map(has_tags), [true, true, false, false]);
    assert!(provider("aws", 6).configuration().nested_block("default_tags").is_some());
    assert!(provider("random", 3).resource(Mode::Ephemeral, "random_password").is_some());
    assert_eq!(provider("terraform", 1).source(), "builtin/terraform");
    assert!(provider("terraform", 1).resource(Mode::Data, "terraform_remote_state").is_some());
}

#[test]
fn what_replaces() {
    use Replaces::*;
    for (major, path, known, unknown) in [
        (3, "null_resource.triggers", Always, Always),
        (4, "tls_self_signed_cert.private_key_pem", Always, Always),
        (3, "aws_security_group.vpc_id", Always, Always),
        (4, "aws_security_group.vpc_id", Always, Always),
        (6, "aws_security_group.vpc_id", Always, Always),
        (6, "aws_vpc.tags", Never, Never),
        (5, "aws_batch_compute_environment.compute_resources.launch_template.version", Conditionally, Never),
        (5, "aws_secretsmanager_secret_version.secret_string", Always, Always),
        (6, "aws_secretsmanager_secret_version.secret_string", Always, Never),
        (4, "azurerm_resource_group.location", Always, Always),
        (7, "google_compute_subnetwork.network", Always, Always),
    ] {
        let facts = &attribute(major, path).facts;
        assert_eq!((facts.replaces, facts.replaces_when_unknown), (known, unknown), "{path} on {major}");
    }
}

#[test]
fn what_a_create_plan_holds() {
    for (major, path, expected) in [
        (3, "random_password.special", AtCreate::Default("true".into())),
        (3, "random_password.result", AtCreate::Unknown),
        (6, "aws_iam_role.path", AtCreate::Default(r#""/""#.into())),
        (6, "aws_iam_role.description", AtCreate::Null),
        (6, "aws_vpc.id", AtCreate::Unknown),
        (6, "aws_vpc.tags_all", AtCreate::Derived),
        (6, "aws_vpc.region", AtCreate::Derived),
        (6, "aws_acm_certificate.domain_validation_options", AtCreate::Derived),
        (7, "google_compute_network.project", AtCreate::Derived),
    ] {
        assert_eq!(attribute(major, path).facts.at_create, expected, "{path} on {major}");
    }
}

#[test]
fn what_an_update_turns_unknown() {
    let UnknownAfter::Arguments(causes) = &attribute(6, "aws_launch_template.latest_version").facts.unknown_after
    else {
        panic!("it follows some arguments only");
    };
    assert!(causes.contains(&"image_id".into()) && !causes.contains(&"description".into()));
    assert_eq!(attribute(6, "aws_vpc.id").facts.unknown_after, UnknownAfter::Nothing);
    assert_eq!(attribute(2, "archive_file.output_md5").facts.unknown_after, UnknownAfter::AnyUpdate);
}

#[test]
fn a_block_that_is_dropped_when_unknown() {
    let function = provider("aws", 6).resource(Mode::Managed, "aws_lambda_function").unwrap();
    assert_eq!(function.sdk, Sdk::Legacy);
    assert!(function.block.nested_block("environment").unwrap().facts.drops_unknown);
}
