use std::fs;

use foreplan_tests::project::Project;
use foreplan_tests::samples::{CHILD, FAULTY, ROOT};

const FIX_ALL: &[&str] = &["check", "--fix", "--unsafe-fixes"];

#[test]
fn fixes_clear_the_finding_and_then_change_nothing() {
    let project = Project::new(FAULTY);
    let run = project.run(FIX_ALL);
    assert!(run.status == 0 && run.stderr.contains("Applied 1 fix"), "{run:?}");
    let fixed = [project.read("main.tf"), project.read("child/main.tf")];
    assert_ne!(fixed, [ROOT, CHILD]);
    assert_eq!(project.run(FIX_ALL).status, 0);
    assert_eq!([project.read("main.tf"), project.read("child/main.tf")], fixed);
}

#[test]
fn nothing_is_written_without_the_fix_flag() {
    let project = Project::new(FAULTY);
    assert_eq!(project.run(&["check", "--unsafe-fixes"]).status, 1);
    assert_eq!([project.read("main.tf"), project.read("child/main.tf")], [ROOT, CHILD]);
}

#[test]
fn several_findings_in_one_file_are_all_fixed() {
    let call = &ROOT[ROOT.find("module").unwrap()..];
    let root = format!("{ROOT}\n{}", call.replace("child", "other"));
    let project = Project::new(&[("main.tf", &root), ("child/main.tf", CHILD), ("other/main.tf", CHILD)]);
    let run = project.run(FIX_ALL);
    assert!(run.status == 0 && run.stderr.contains("Applied 2 fixes"), "{run:?}");
}

#[cfg(unix)]
#[test]
fn a_file_keeps_its_mode_its_link_and_its_bytes() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Project::new(&FAULTY[1..]);
    let (before, after) = ROOT.split_once("\n  depends_on").unwrap();
    let windows = |text: &str| text.replace('\n', "\r\n").into_bytes();
    let comment = b" # caf\xe9";
    let parts = ["\u{feff}".into(), windows(before), comment.to_vec(), windows("\n  depends_on"), windows(after)];
    project.write("shared/root.txt", parts.concat());
    let target = project.path("shared/root.txt");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("shared/root.txt", project.path("main.tf")).unwrap();

    assert_eq!(project.run(FIX_ALL).status, 0);
    let fixed = fs::read(&target).unwrap();
    assert_ne!(fixed, parts.concat());
    assert!(project.path("main.tf").is_symlink() && fixed.starts_with("\u{feff}".as_bytes()));
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(fixed.windows(comment.len()).any(|window| window == comment));
    assert!(fixed.windows(2).all(|pair| pair[1] != b'\n' || pair[0] == b'\r'));
}

#[test]
fn a_read_only_file_stops_the_whole_write() {
    let project = Project::new(FAULTY);
    let mut permissions = fs::metadata(project.path("main.tf")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.path("main.tf"), permissions).unwrap();
    let run = project.run(FIX_ALL);
    assert!(run.status == 2 && run.stderr.contains("read-only"), "{run:?}");
    assert_eq!([project.read("main.tf"), project.read("child/main.tf")], [ROOT, CHILD]);
    assert_eq!(fs::read_dir(project.path("child")).unwrap().count(), 1);
}

#[test]
fn installed_modules_are_never_edited() {
    let manifest = r#"{"Modules": [{"Key": "child", "Source": "registry.terraform.io/acme/child/aws", "Dir": ".terraform/modules/child"}]}"#;
    let project = Project::new(&[
        ("main.tf", &ROOT.replace("./child", "acme/child/aws")),
        (".terraform/modules/modules.json", manifest),
        (".terraform/modules/child/main.tf", CHILD),
    ]);
    assert_eq!(crate::paths(&project, &[]), ["main.tf"]);
    project.run(FIX_ALL);
    assert_eq!(project.read(".terraform/modules/child/main.tf"), CHILD);
}

#[test]
fn an_unsafe_fix_needs_its_flag() {
    let before_call = &ROOT[..ROOT.find("module").unwrap()];
    let text = format!(
        "{before_call}resource \"aws_sqs_queue\" \"second\" {{\n  tags = {{ Peer = aws_sqs_queue.first.id }}\n}}\n"
    );
    let project = Project::new(&[("main.tf", &text)]);
    let run = project.run(&["check", "--fix"]);
    assert!(run.status == 1 && run.stderr.contains("`--fix --unsafe-fixes`"), "{run:?}");
    assert_eq!(project.read("main.tf"), text);
    assert_eq!(project.run(FIX_ALL).status, 0);
}

/// Past a few, the fixes of a root are tried together.
#[test]
fn among_many_fixes_only_the_one_that_does_harm_is_dropped() {
    let block = |index: usize| {
        let gate = "resource \"terraform_data\" \"gate\" {\n  count = length(values(terraform_data.t7)[0].id)\n}\n";
        format!(
            "resource \"random_pet\" \"p{index}\" {{}}\n\nresource \"terraform_data\" \"t{index}\" {{\n  for_each = toset([random_pet.p{index}.id])\n}}\n\n{}",
            if index == 7 { gate } else { "" }
        )
    };
    let project = Project::new(&[("main.tf", &(0..20).map(block).collect::<String>())]);
    let found = crate::support::findings(&project, &[]);
    let unfixed: Vec<_> = found.iter().filter(|it| it["fixes"][0].is_null()).map(|it| &it["address"]).collect();
    assert_eq!((found.len(), unfixed), (20, vec![&"terraform_data.t7".into()]));
}

#[test]
fn a_fix_is_formatted_although_another_block_of_its_file_is_broken() {
    let text = "locals {\n  a =\n}\n\nresource \"random_pet\" \"p\" {}\n\nresource \"terraform_data\" \"t\" {\n  \
                input = random_pet.p.id\n}\n\ndata \"local_file\" \"f\" {\n  filename   = \"a\"\n  \
                depends_on = [terraform_data.t]\n}\n\nresource \"terraform_data\" \"u\" {\n  \
                count = length(data.local_file.f.content)\n}\n";
    let project = Project::new(&[("main.tf", text)]);
    project.run(&["check", "--fix", "--unsafe-fixes"]);
    assert!(project.read("main.tf").contains("{\n  filename = \"a\"\n}\n"), "{}", project.read("main.tf"));
}

const SHARED: &str = "variable \"names\" {}\n\nresource \"terraform_data\" \"each\" {\n  for_each = toset(var.names)\n}\n\n\
                      output \"all\" {\n  value = terraform_data.each\n}\n";

fn caller(names: &str) -> String {
    format!(
        "variable \"given\" {{}}\nresource \"random_pet\" \"late\" {{}}\nmodule \"m\" {{\n  source = \"../m\"\n  names  = {names}\n}}\n"
    )
}

#[test]
fn a_fix_in_a_shared_module_must_leave_every_root_as_it_is() {
    let faulty = caller("[random_pet.late.id]");
    for healthy in ["[\"blue\"]", "var.given"].map(caller) {
        let project = Project::new(&[("a/main.tf", &faulty), ("b/main.tf", &healthy), ("m/main.tf", SHARED)]);
        assert_eq!(project.findings(&[])[0]["fixes"], serde_json::json!([]));
        for folder in [".", "a"] {
            assert_eq!(project.run(&[FIX_ALL, &[folder]].concat()).status, 1);
            assert_eq!(project.read("m/main.tf"), SHARED);
        }
    }
    let project = Project::new(&[("a/main.tf", &faulty), ("b/main.tf", &faulty), ("m/main.tf", SHARED)]);
    let run = project.run(FIX_ALL);
    assert!(run.status == 0 && run.stderr.contains("replaces existing instances"), "{run:?}");
}

#[test]
fn a_fix_that_breaks_a_reference_to_an_instance_is_not_offered() {
    let root = caller("[\"blue\", random_pet.late.id]") + "output \"blue\" {\n  value = module.m.all[\"blue\"]\n}\n";
    let project = Project::new(&[("a/main.tf", &root), ("m/main.tf", SHARED)]);
    assert_eq!(project.run(FIX_ALL).status, 1);
    assert_eq!(project.read("m/main.tf"), SHARED);
}

#[test]
fn a_module_that_is_installed_outside_dot_terraform_is_not_the_users() {
    let manifest =
        r#"{"Modules": [{"Key": "m", "Source": "registry.terraform.io/acme/m/aws//sub", "Dir": "../vendor/m/sub"}]}"#;
    let example = crate::support::GATED;
    let project = Project::new(&[
        ("a/main.tf", &caller("[random_pet.late.id]").replace("../m", "acme/m/aws//sub")),
        ("a/.terraform/modules/modules.json", manifest),
        ("vendor/m/sub/main.tf", SHARED),
        ("vendor/m/example/main.tf", example),
    ]);
    assert_eq!(crate::paths(&project, &[]), ["a/main.tf"]);
    assert_eq!(project.run(FIX_ALL).status, 1);
    assert_eq!(project.read("vendor/m/sub/main.tf"), SHARED);
}

#[test]
fn a_byte_that_is_not_utf8_survives_an_edit_of_its_line_and_is_never_moved() {
    let latin = |text: &str| text.chars().map(|character| character as u8).collect::<Vec<u8>>();
    let text = "resource \"random_pet\" \"p\" {}\nresource \"terraform_data\" \"t\" {\n  \
                for_each = toset(/* é */ [random_pet.p.id /* à ? è */]) # café\n}\n";
    let project = Project::new(&[]);
    project.write("main.tf", latin(text));
    let run = project.run(FIX_ALL);
    assert!(run.status == 1 && run.stderr.contains("A fix in main.tf was not applied"), "{run:?}");
    assert_eq!(fs::read(project.path("main.tf")).unwrap(), latin(text));

    project.write("main.tf", latin(&text.replace("/* é */ ", "").replace(" /* à ? è */", "")));
    let edits = project.findings(&[])[0]["fixes"][0]["edits"].to_string();
    assert!(edits.contains("index") && !edits.contains("caf"), "{edits}");
    assert_eq!(project.run(FIX_ALL).status, 0);
    assert!(fs::read(project.path("main.tf")).unwrap().ends_with(&latin("index => value } # café\n}\n")));
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_temporary_file_and_no_half_fix() {
    let text = "resource \"random_pet\" \"p\" {}\nresource \"terraform_data\" \"t\" {\n  for_each = toset([random_pet.p.id])\n}\n";
    let project = Project::new(&[]);
    let names: Vec<String> = (0..200).map(|index| format!("r{index:03}/main.tf")).collect();
    names.iter().for_each(|name| project.write(name, text));
    let mut child = project.command(FIX_ALL).stderr(std::process::Stdio::null()).spawn().unwrap();
    let files_beside = |name: &String| fs::read_dir(project.path(name).parent().unwrap()).unwrap().count() - 1;
    while files_beside(&names[0]) == 0 && child.try_wait().unwrap().is_none() {}
    if child.try_wait().unwrap().is_none() {
        std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    }
    child.wait().unwrap();
    assert_eq!(names.iter().map(files_beside).sum::<usize>(), 0);
    assert!([0, names.len()].contains(&names.iter().filter(|name| project.read(name) == text).count()));
}

#[test]
fn a_fix_must_also_be_right_for_roots_and_variable_files_that_are_not_checked() {
    let (faulty, healthy) = (caller("[random_pet.late.id]"), caller("[\"blue\"]"));
    let files = [("a/main.tf", &*faulty), ("b/main.tf", &healthy), ("m/main.tf", SHARED)];
    assert_eq!(Project::new(&files).findings(&["a"])[0]["fixes"], serde_json::json!([]));
    let excluded = Project::new(&[&files[..], &[("foreplan.toml", "exclude = [\"b\"]\n")]].concat());
    assert_eq!(excluded.run(FIX_ALL).status, 1);
    assert_eq!(excluded.read("m/main.tf"), SHARED);

    let root = caller("var.given == null ? [random_pet.late.id] : var.given")
        .replace("{}\nres", "{\n  default = null\n}\nres");
    let project = Project::new(&[("a/main.tf", &root), ("m/main.tf", SHARED)]);
    assert!(project.findings(&[])[0]["fixes"][0].is_object());
    project.write("envs/prod.tfvars", "given = [\"blue\"]\n");
    assert_eq!(project.findings(&[])[0]["fixes"], serde_json::json!([]));
}

#[test]
fn a_safe_fix_does_not_make_a_data_source_read_before_its_object_exists() {
    let module = "data \"aws_iam_account_alias\" \"this\" {}\nresource \"aws_s3_bucket\" \"b\" {\n  \
                  bucket = \"${data.aws_iam_account_alias.this.account_alias}-logs\"\n}\n";
    let moved_out = "resource \"aws_iam_role\" \"r\" {\n  assume_role_policy = \"{}\"\n}\nmodule \"logs\" {\n  \
                     source     = \"./m\"\n  depends_on = [aws_iam_role.r]\n}\n";
    // `input` is known at once, so the data source would no longer wait for the resource.
    let made_known = "resource \"terraform_data\" \"writer\" {\n  input = \"a.txt\"\n}\nlocals {\n  \
                      name = terraform_data.writer.output\n}\ndata \"local_file\" \"f\" {\n  filename = local.name\n}\n\
                      resource \"terraform_data\" \"b\" {\n  count = length(local.name)\n}\n";
    for files in [&[("main.tf", moved_out), ("m/main.tf", module)][..], &[("main.tf", made_known)]] {
        let project = Project::new(files);
        let run = project.run(&["check", "--fix"]);
        assert!(run.status == 1 && run.stderr.contains("`--fix --unsafe-fixes`"), "{run:?}");
        assert_eq!(project.read("main.tf"), files[0].1);
    }
}

#[test]
fn blocks_become_a_list_where_the_schema_wants_one_and_an_object_is_reported_there() {
    let release = |body: &str| {
        format!(
            "terraform {{\n  required_providers {{\n    helm = {{ source = \"hashicorp/helm\", version = \"3.1.2\" }}\n  }}\n}}\n\
             resource \"helm_release\" \"web\" {{\n  name  = \"web\"\n  chart = \"web\"\n{body}}}\n"
        )
    };
    let project =
        Project::new(&[("main.tf", &release("  set {\n    name = \"a\"\n  }\n  set {\n    name = \"b\"\n  }\n"))]);
    assert_eq!(project.run(FIX_ALL).status, 0);
    let list = "  set = [\n    {\n      name = \"a\"\n    },\n    {\n      name = \"b\"\n    },\n  ]\n";
    assert_eq!(project.read("main.tf"), release(list));
    for wrong in ["{ name = \"a\" }", "[\"a\"]", "[{ name = [\"a\"] }]", "\"a\""] {
        project.write("main.tf", release(&format!("  set = {wrong}\n")));
        assert_eq!(project.findings(&[])[0]["rule"], "wrong-type", "{wrong}");
    }
}

#[test]
fn an_unknown_input_is_not_answered_with_a_variable_that_nothing_reads() {
    let (root, module) =
        ("module \"m\" {\n  source = \"./m\"\n  region = \"eu\"\n}\n", "output \"a\" {\n  value = 1\n}\n");
    let project = Project::new(&[("main.tf", root), ("m/main.tf", module)]);
    assert_eq!(project.run(FIX_ALL).status, 1);
    assert_eq!([project.read("main.tf"), project.read("m/main.tf")], [root, module]);
}

#[cfg(unix)]
#[test]
fn a_declaration_that_another_module_reads_through_a_link_is_not_removed() {
    let (shared, reader) = ("locals {\n  name = \"a\"\n}\n", "output \"name\" {\n  value = local.name\n}\n");
    let project = Project::new(&[("a/shared.tf", shared), ("b/main.tf", reader)]);
    std::os::unix::fs::symlink("../a/shared.tf", project.path("b/shared.tf")).unwrap();
    project.run(&[FIX_ALL, &["--min-severity", "hint", "a"]].concat());
    assert_eq!(project.read("a/shared.tf"), shared);
}
