//! `foreplan diff --fix` with several roots, environments and resources that look alike.

use foreplan_tests::project::{Project, Run};

const COUNTED: &str = "variable \"l\" {}\nresource \"terraform_data\" \"a\" {\n  count            = length(var.l)\n  \
                       triggers_replace = var.l[count.index]\n}\n";
const KEYED: &str = "variable \"l\" {}\nresource \"terraform_data\" \"a\" {\n  for_each         = toset(var.l)\n  \
                     triggers_replace = each.value\n}\n";

fn call(list: &str) -> String {
    format!("module \"m\" {{\n  source = \"../m\"\n  l      = {list}\n}}\n")
}

fn fix(project: &Project, arguments: &[&str]) -> Run {
    let run = project.run(&[&["diff", "--fix", "HEAD"], arguments].concat());
    assert_eq!(run.status, 0, "{run:?}");
    run
}

#[track_caller]
fn assert_nothing_is_destroyed(project: &Project, path: &str) {
    let run = project.run(&["diff", "--fail-on", "destroy", "HEAD", path]);
    assert_eq!(run.status, 0, "{run:?}");
}

/// Each block as `from -> to`.
fn moves(project: &Project, file: &str) -> Vec<String> {
    let text = project.read(file);
    let ends = |name: &str| {
        text.lines()
            .filter_map(|line| Some(line.trim().strip_prefix(name)?.split_once("= ")?.1.to_owned()))
            .collect::<Vec<_>>()
    };
    ends("from ").iter().zip(ends("to ")).map(|(from, to)| format!("{from} -> {to}")).collect()
}

#[test]
fn a_shared_module_is_not_rewritten_for_one_root() {
    let unit = "terraform {\n  source = \"../m\"\n}\ninputs = {\n  l = [\"x\", \"y\"]\n}\n";
    let (dev, prod) = (call(r#"["a", "b", "c"]"#), call(r#"["x", "y"]"#));
    let unknown = format!("variable \"given\" {{}}\n{}", call("var.given"));
    for other in
        [("prod/main.tf", &*prod), ("prod/main.tf", &unknown), ("prod/terragrunt.hcl", unit), (".live/main.tf", &prod)]
    {
        let project = Project::committed(&[("m/main.tf", COUNTED), ("dev/main.tf", &dev), other]);
        project.write("dev/main.tf", call(r#"["a", "c"]"#));
        let run = fix(&project, &["dev"]);
        let root = other.0.split('/').next().unwrap();
        assert!(run.stderr.contains(&format!("dev: Not fixed. In the root `{root}`")), "{run:?}");
        assert_eq!(project.read("m/main.tf"), COUNTED);
    }
}

#[test]
fn a_root_is_not_rewritten_for_one_variable_file() {
    let project = Project::committed(&[
        ("main.tf", COUNTED),
        ("dev.tfvars", "l = [\"a\", \"b\", \"c\"]\n"),
        (".gitignore", "prod.tfvars\n"),
    ]);
    project.write("prod.tfvars", "l = [\"x\", \"y\"]\n");
    project.write("dev.tfvars", "l = [\"a\", \"c\"]\n");
    assert!(fix(&project, &[]).stderr.contains("Not fixed"));
    assert_eq!(project.read("main.tf"), COUNTED);
}

#[test]
fn keys_that_differ_between_roots_are_moved_in_each_root() {
    let (dev, prod) = (call(r#"["a", "b"]"#), call(r#"["b", "a"]"#));
    let project = Project::committed(&[("m/main.tf", COUNTED), ("dev/main.tf", &dev), ("prod/main.tf", &prod)]);
    project.write("m/main.tf", KEYED);
    fix(&project, &["dev"]);
    assert_eq!((project.read("m/main.tf"), project.read("prod/main.tf")), (KEYED.into(), prod));
    fix(&project, &[]);
    assert_eq!(moves(&project, "prod/main.tf")[0], "module.m.terraform_data.a[0] -> module.m.terraform_data.a[\"b\"]");
    assert_nothing_is_destroyed(&project, ".");
}

#[test]
fn a_rename_in_a_shared_module_gets_one_block_for_all_roots() {
    let (dev, prod) = (call(r#"["a"]"#), call(r#"["x", "y"]"#));
    let project = Project::committed(&[("m/main.tf", KEYED), ("dev/main.tf", &dev), ("prod/main.tf", &prod)]);
    project.write("m/main.tf", KEYED.replace("\"a\"", "\"b\""));
    assert!(!fix(&project, &[]).stderr.contains("Not fixed"));
    assert_eq!(moves(&project, "m/main.tf"), ["terraform_data.a -> terraform_data.b"]);
    assert_nothing_is_destroyed(&project, ".");
}

#[test]
fn each_of_many_roots_is_repaired() {
    let text = |name: &str| format!("resource \"terraform_data\" \"{name}\" {{\n  input = 1\n}}\n");
    let (project, files) = (Project::committed(&[]), (0..12).map(|index| format!("r{index}/main.tf")));
    files.clone().for_each(|file| project.write(&file, text("a")));
    project.commit();
    files.for_each(|file| project.write(&file, text("b")));
    assert!(fix(&project, &[]).stderr.contains("for 12 root modules"));
    assert_nothing_is_destroyed(&project, ".");
}

fn volume(name: &str) -> String {
    format!(
        "resource \"aws_ebs_volume\" \"{name}\" {{\n  availability_zone = \"eu-west-1a\"\n  size              = 100\n}}\n"
    )
}

/// The blocks that are written when `primary` and `replica` get two other names.
fn rename_identical_resources(names: [&str; 2], users: impl Fn([&str; 2]) -> String) -> (Vec<String>, Run) {
    let text = |names: [&str; 2]| names.map(volume).concat() + &users(names);
    let project = Project::committed(&[("main.tf", &text(["primary", "replica"]))]);
    project.write("main.tf", text(names));
    let run = fix(&project, &[]);
    let mut written = moves(&project, "main.tf");
    written.retain(|it| it.starts_with("aws_ebs_volume"));
    (written.iter().map(|it| it.replace("aws_ebs_volume.", "")).collect(), run)
}

#[test]
fn identical_resources_are_paired_by_their_references() {
    let outputs = |[first, second]: [&str; 2]| {
        format!(
            "output \"one\" {{\n  value = aws_ebs_volume.{first}.id\n}}\noutput \"two\" {{\n  value = aws_ebs_volume.{second}.id\n}}\n"
        )
    };
    let list = |[first, second]: [&str; 2]| {
        format!("locals {{\n  ids = [aws_ebs_volume.{first}.id, aws_ebs_volume.{second}.id]\n}}\n")
    };
    let renamed_too = |names: [&str; 2]| {
        let attachment = |(name, device)| {
            format!(
                "resource \"aws_volume_attachment\" \"{name}\" {{\n  device_name = \"{device}\"\n  instance_id = \"i-1\"\n  \
                 volume_id   = aws_ebs_volume.{name}.id\n}}\n"
            )
        };
        names.into_iter().zip(["/dev/sdf", "/dev/sdg"]).map(attachment).collect::<String>()
    };
    for users in [&outputs as &dyn Fn([&str; 2]) -> String, &list, &renamed_too] {
        assert_eq!(
            rename_identical_resources(["writer", "reader"], users).0,
            ["primary -> writer", "replica -> reader"]
        );
    }
}

#[test]
fn indistinguishable_resources_are_not_paired() {
    let (written, run) = rename_identical_resources(["writer", "reader"], |_| String::new());
    assert!(written.is_empty() && run.stderr.contains("one of several resources with the same arguments"), "{run:?}");
    let reordered = |[first, second]: [&str; 2]| {
        let mut entries = [format!("one = aws_ebs_volume.{first}.id"), format!("two = aws_ebs_volume.{second}.id")];
        entries.rotate_left(usize::from(first == "writer"));
        format!("locals {{\n  ids = {{ {} }}\n}}\n", entries.join(", "))
    };
    assert_ne!(
        rename_identical_resources(["writer", "reader"], reordered).0,
        ["primary -> reader", "replica -> writer"]
    );
}

#[test]
fn a_resource_is_not_moved_if_an_identical_one_took_its_place() {
    let output = |[first, _]: [&str; 2]| format!("output \"one\" {{\n  value = aws_ebs_volume.{first}.id\n}}\n");
    assert_eq!(rename_identical_resources(["replica", "spare"], output).0, Vec::<String>::new());
}

#[test]
fn count_is_not_rewritten_while_an_import_or_a_test_names_an_index() {
    let import = "import {\n  to = module.m.terraform_data.a[0]\n  id = \"x\"\n}\n";
    let test = "run \"r\" {\n  assert {\n    condition = terraform_data.a[0].id != \"\"\n  }\n}\n";
    for other in [("dev/import.tf", import), ("m/tests/a.tftest.hcl", test)] {
        let project =
            Project::committed(&[("m/main.tf", COUNTED), ("dev/main.tf", &call(r#"["a", "b", "c"]"#)), other]);
        project.write("dev/main.tf", call(r#"["a", "c"]"#));
        let run = fix(&project, &[]);
        assert!(run.stderr.contains(&format!("{} may refer to an instance", other.0)), "{run:?}");
        assert_eq!(project.read("m/main.tf"), COUNTED);
    }
}
