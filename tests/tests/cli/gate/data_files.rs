//! Files that functions and data sources read.

use foreplan_tests::project::Project;

use super::{disk, edit, expect};

fn with_files(root: &str) -> Project {
    Project::committed(&[
        ("live/main.tf", root),
        ("live/README.md", "1"),
        ("live/config/dev.json", "1"),
        ("live/config/prod.json", "1"),
        ("shared/prod.yaml", "1"),
        ("scripts/deploy.sh", "1"),
    ])
}

fn edit_what_nothing_reads(project: &Project) {
    ["live/README.md", "scripts/deploy.sh"].iter().for_each(|name| edit(project, name, "1", "2"));
    expect(project, &[], &[]);
}

#[test]
fn a_file_that_an_opaque_path_may_name_is_reported() {
    for (expression, name) in [
        ("jsondecode(file(\"${path.module}/config/${terraform.workspace}.json\"))", "live/config/prod.json"),
        ("file(format(\"../shared/%s.yaml\", var.stage))", "shared/prod.yaml"),
        ("templatefile(\"${var.stage}/prod.yaml\", {})", "shared/prod.yaml"),
        ("filemd5(var.stage)", "live/config/prod.json"),
        ("file(abspath(\"../shared/${var.stage}.yaml\"))", "shared/prod.yaml"),
        ("try(file(\"config/${var.stage}.json\"), \"\")", "live/config/prod.json"),
        ("[for name in fileset(\"config/${var.stage}\", \"*.json\") : name]", "live/config/eu/new.json"),
    ] {
        let project = with_files(&(disk(expression) + "variable \"stage\" {}\n"));
        edit_what_nothing_reads(&project);
        project.write(name, "2");
        let reported = format!("live! {name} changed, and live/main.tf:2 may read it");
        expect(&project, &[], &["live: replace? terraform_data.disk", &reported]);
    }
}

#[test]
fn a_new_layout_of_json_matters_only_where_the_file_is_read_as_text() {
    let read = "file(\"config/${var.stage}.json\")";
    let status = |expression: &str, content: &str| {
        let root = disk(expression) + "variable \"stage\" {}\n";
        let before = r#"{"a":["x \" y",10000000000000000000001]}"#;
        let project = Project::committed(&[("live/main.tf", &root), ("live/config/prod.json", before)]);
        project.write("live/config/prod.json", content);
        project.run(&["diff", "--fail-on", "destroy"]).status
    };
    let reformatted = "{\n  \"a\": [\"x \\\" y\", 10000000000000000000001]\n}\n";
    let decoded = format!("jsondecode({read})");
    assert_eq!(status(&decoded, reformatted), 0);
    assert_eq!(status(read, reformatted), 1);
    assert_eq!(status(&format!("[{decoded}, {read}]"), reformatted), 1);
    for (old, new) in [(" y", "y"), ("01", "02"), ("01", "0 1")] {
        assert_eq!(status(&decoded, &reformatted.replace(old, new)), 1, "{new}");
    }
}

#[test]
fn a_file_that_another_value_of_a_variable_would_name_is_reported() {
    let root = disk("file(\"config/${var.stage}.json\")") + "variable \"stage\" {\n  default = \"dev\"\n}\n";
    let project = with_files(&root);
    edit_what_nothing_reads(&project);
    edit(&project, "live/config/prod.json", "1", "2");
    expect(&project, &[], &["live! With the default values, live/main.tf:2 reads another file"]);
    expect(&project, &["--var", "stage=prod"], &["live: replace terraform_data.disk"]);
    expect(&project, &["--var", "stage=dev"], &[]);
}

#[test]
fn a_file_that_a_data_source_or_a_provider_reads_may_change_its_result() {
    let reader =
        |argument: &str| disk("data.sops_file.it.raw") + &format!("data \"sops_file\" \"it\" {{\n  {argument}\n}}\n");
    for root in [
        reader("source_file = \"../shared/prod.yaml\""),
        reader("pattern = \"../shared/*.yaml\""),
        disk("provider::sops::file(\"../shared/prod.yaml\")"),
    ] {
        let project = with_files(&root);
        edit_what_nothing_reads(&project);
        edit(&project, "shared/prod.yaml", "1", "2");
        let run = project.run(&["diff", "--fail-on", "destroy"]);
        assert!(run.status == 1 && run.stdout.contains("terraform_data.disk may be replaced"), "{root}: {run:?}");
    }
}

#[test]
fn a_file_that_a_module_outside_the_path_reads_is_compared() {
    let root = "module \"it\" {\n  source = \"../module\"\n}\n";
    let module = disk("file(\"${path.module}/list.txt\")");
    let project = Project::committed(&[("live/main.tf", root), ("module/main.tf", &module), ("module/list.txt", "1")]);
    edit(&project, "module/list.txt", "1", "2");
    expect(&project, &["HEAD", "live"], &["live: replace module.it.terraform_data.disk"]);
}

#[test]
fn a_file_that_leaves_a_listing_is_compared() {
    let project = with_files(&disk("1\n  for_each = fileset(\"config\", \"*\")"));
    project.git(&["rm", "--quiet", "live/config/dev.json"]);
    expect(&project, &[], &["live: delete terraform_data.disk[\"dev.json\"]"]);
}

#[test]
fn a_wholly_opaque_path_may_name_a_distant_file_that_the_text_suggests() {
    let table = "locals {\n  paths = { dev = \"dev.json\", prod = \"../shared/prod.yaml\" }\n}\n";
    for root in
        [disk("file(local.paths[md5(terraform.workspace)])") + table, disk("yamldecode(file(terraform.workspace))")]
    {
        let project = with_files(&root);
        edit_what_nothing_reads(&project);
        edit(&project, "shared/prod.yaml", "1", "2");
        expect(&project, &[], &["live! shared/prod.yaml changed"]);
    }
}

#[test]
fn a_module_that_is_not_downloaded_may_read_a_file_whose_path_it_gets() {
    let root =
        "module \"it\" {\n  source = \"acme/it/aws\"\n  delimiter = \".\"\n  config = \"../shared/prod.yaml\"\n}\n";
    let project = with_files(root);
    edit_what_nothing_reads(&project);
    edit(&project, "shared/prod.yaml", "1", "2");
    expect(&project, &[], &["live! is not downloaded"]);
}

#[test]
fn a_file_that_is_named_like_documentation_is_compared_if_a_root_reads_it() {
    for name in ["live/license.json", "live/README.md", "docs/notice.md"] {
        let project = Project::committed(&[("live/main.tf", &disk(&format!("file(\"../{name}\")"))), (name, "1")]);
        edit(&project, name, "1", "2");
        expect(&project, &[], &["live: replace terraform_data.disk"]);
    }
}
