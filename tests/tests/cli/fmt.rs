use foreplan_tests::project::Project;

const UNTIDY: &str =
    "variable a {\ntype=\"list\"\ndefault=\"${[\n1]}\"\n}\nlocals {\na=\"${var.a}\"\nlong=\"${1}${2}\"\n}\n";
const TIDY: &str = "variable \"a\" {\n  type = list(string)\n  default = ([\n  1])\n}\nlocals {\n  a    = var.a\n  long = \"${1}${2}\"\n}\n";

#[test]
fn files_of_each_kind_are_formatted_and_named() {
    let plain = ["a.tfvars", "root.hcl", "tests/a.tftest.hcl", "unit/terragrunt.hcl"];
    let others = [".terraform/modules/a/main.tf", "a.pkr.hcl", "a.tf.json"];
    let project = Project::new(&[("main.tf", UNTIDY)]);
    plain.iter().chain(&others).for_each(|name| project.write(name, "a=\"${1}\"\n"));
    let named = "a.tfvars\nmain.tf\nroot.hcl\ntests/a.tftest.hcl\nunit/terragrunt.hcl\n";
    let check = project.run(&["fmt", "--check"]);
    assert_eq!((check.status, check.stdout.as_str()), (1, named));
    let diff = project.run(&["fmt", "--diff", "a.tfvars"]);
    assert!(diff.status == 1 && diff.stdout.ends_with("-a=\"${1}\"\n+a = 1\n"), "{diff:?}");
    assert_eq!(project.read("main.tf"), UNTIDY);

    let run = project.run(&["fmt"]);
    assert_eq!((run.status, run.stdout.as_str()), (0, named));
    assert_eq!(project.read("main.tf"), TIDY);
    assert_eq!(plain.map(|name| project.read(name)), ["a = 1\n", "a = \"${1}\"\n", "a = 1\n", "a = \"${1}\"\n"]);
    assert_eq!(others.map(|name| project.read(name)), ["a=\"${1}\"\n"; 3]);
    assert_eq!(project.run(&["fmt", "--check"]).status, 0);
}

#[test]
fn a_broken_file_is_named_and_left_alone() {
    let project = Project::new(&[("broken.tf", "locals {\na=var.\n}\n"), ("main.tf", UNTIDY), ("policy.hcl", "a=1\n")]);
    project.write("wide.tf", b"\xff\xfea\0=\x001\0");
    let run = project.run(&["fmt"]);
    assert!(
        run.status == 2 && run.stderr.contains("broken.tf:2: ") && run.stderr.contains("wide.tf is UTF-16"),
        "{run:?}"
    );
    assert_eq!(
        ["broken.tf", "main.tf", "policy.hcl"].map(|name| project.read(name)),
        ["locals {\na=var.\n}\n", TIDY, "a=1\n"]
    );
}

#[test]
fn a_file_keeps_its_byte_order_mark_line_endings_and_bytes() {
    let project = Project::new(&[]);
    project.write("main.tf", b"\xef\xbb\xbflocals {\r\na=1 # caf\xe9\r\n}");
    assert_eq!(project.run(&["fmt"]).status, 0);
    assert_eq!(std::fs::read(project.path("main.tf")).unwrap(), b"\xef\xbb\xbflocals {\r\n  a = 1 # caf\xe9\r\n}");
}
