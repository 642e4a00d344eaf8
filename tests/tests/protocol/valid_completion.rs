//! Completion offers what the engine and the provider versions in use have, and nothing that `check` rejects.

use foreplan_tests::project::Project;
use serde_json::Value;

use crate::completion::{items, labels};
use crate::support::{Editor, assert_has, project};

/// The blocks that these tests write are incomplete, and proving a fix for each of them would take minutes.
const QUIET: &str = "[rules]\nmissing-argument = \"off\"\ndeprecated = \"off\"\ninvalid-value = \"off\"\n\
                     wrong-type = \"off\"\nunused-declaration = \"off\"\n";

fn with_engine(engine: &str, version: &str) -> Project {
    let settings = format!("engine = \"{engine}\"\nengine-version = \"{version}\"\n{QUIET}");
    project(&[("foreplan.toml", &settings), ("main.tf", ""), (".terraform.lock.hcl", "")])
}

fn with_locked(provider: &str, version: &str) -> Project {
    let lock = format!("provider \"registry.terraform.io/hashicorp/{provider}\" {{\n  version = \"{version}\"\n}}\n");
    project(&[(".terraform.lock.hcl", &lock), ("foreplan.toml", QUIET), ("main.tf", "")])
}

/// A line inside nested blocks, whose headers are given from the outermost.
fn inside(headers: &[impl AsRef<str>], line: &str) -> String {
    let opening: String = headers.iter().map(|header| format!("{} {{\n", header.as_ref())).collect();
    format!("{opening}{line}\n{}", "}\n".repeat(headers.len()))
}

/// One top-level block for each item that is offered inside `headers`, or up to `depth` blocks further in.
/// `@` stands for a name that must be unique.
fn write_offered(editor: &mut Editor, headers: &[String], depth: usize) -> Vec<String> {
    let mut written = Vec::new();
    for item in items(editor, &inside(headers, "‸").replace('@', "a")) {
        let (label, snippet) = (item["label"].as_str().unwrap(), item["textEdit"]["newText"].as_str().unwrap());
        if snippet.starts_with(&format!("{label} =")) {
            written.push(inside(headers, &format!("{label} = true")));
        } else if !["all required arguments", "dynamic"].contains(&label) {
            let header = snippet.split(" {").next().unwrap().replace("$1", "@").replace("$2", "@");
            let headers = [headers, &[header]].concat();
            written.push(inside(&headers, ""));
            written.extend(depth.checked_sub(1).into_iter().flat_map(|depth| write_offered(editor, &headers, depth)));
        }
    }
    written
}

/// The messages in which `check` says that something in these blocks does not exist, or not in that place or version.
fn rejections(project: &Project, blocks: &[String]) -> Vec<String> {
    let named = blocks.iter().enumerate().map(|(index, block)| block.replace('@', &format!("n{index}")));
    project.write("main.tf", named.collect::<String>());
    let is_rejection = |finding: &&Value| {
        let says = |text: &&str| finding["message"].as_str().unwrap().contains(text);
        match finding["rule"].as_str().unwrap() {
            "invalid-block" => ["has no", "takes", "is a block"].iter().any(says),
            "invalid-meta-argument" => says(&"applies only"),
            "unknown-argument" | "unknown-attribute" | "unknown-resource-type" => true,
            rule => ["conflicting-versions", "syntax-error"].contains(&rule),
        }
    };
    let findings = project.findings(&["--min-severity", "hint"]);
    findings.iter().filter(is_rejection).map(|finding| finding["message"].to_string()).collect()
}

#[test]
fn check_accepts_every_offered_part_of_the_language() {
    let terraform = ["1.0.11", "1.3.9", "1.5.7", "1.9.8", "1.15.5", "1.16.0"].map(|version| ("terraform", version));
    let opentofu = ["1.6.2", "1.11.5", "1.12.0"].map(|version| ("opentofu", version));
    for (engine, version) in terraform.into_iter().chain(opentofu) {
        let project = with_engine(engine, version);
        let mut editor = Editor::start(&project);
        let mut blocks = write_offered(&mut editor, &[], 3);
        let built_in = labels(&mut editor, "resource \"terraform_‸\" \"a\" {}\n");
        let built_in = built_in.iter().filter(|name| name.starts_with("terraform_"));
        blocks.extend(built_in.map(|name| format!("resource \"{name}\" \"@\" {{}}\n")));
        assert!(blocks.len() > 50, "{engine} {version}: {blocks:?}");
        assert_eq!(rejections(&project, &blocks), [""; 0], "{engine} {version}");
    }
}

#[test]
fn check_accepts_every_offered_part_of_a_locked_provider() {
    let aws = ["provider \"aws\"", "resource \"aws_s3_bucket\" \"@\"", "data \"aws_vpc\" \"@\""];
    let azurerm = ["provider \"azurerm\"", "resource \"azurerm_storage_account\" \"@\""];
    let helm = ["provider \"helm\"", "resource \"helm_release\" \"@\""];
    for (provider, version, headers) in [
        ("aws", "3.40.0", &aws[..]),
        ("aws", "4.20.1", &aws),
        ("aws", "5.49.0", &aws),
        ("aws", "6.46.0", &aws),
        ("azurerm", "3.20.0", &azurerm),
        ("helm", "2.5.1", &helm),
    ] {
        let project = with_locked(provider, version);
        let (mut editor, mut blocks) = (Editor::start(&project), Vec::new());
        for header in headers {
            let offered = write_offered(&mut editor, &[header.to_string()], 1);
            assert!(offered.len() > 5, "{header} in {version}: {offered:?}");
            // Each `provider` block needs an alias, or only the first is checked.
            let with_alias = |block: &String| block.replacen("{\n", "{\nalias = \"@\"\n", 1);
            match header.starts_with("provider") {
                true => blocks.extend(offered.iter().filter(|it| !it.contains("\nalias =")).map(with_alias)),
                false => blocks.extend(offered),
            }
        }
        for (kind, start) in [("resource", ""), ("resource", provider), ("data", provider)] {
            let types = labels(&mut editor, &format!("{kind} \"{start}‸\" \"a\" {{}}\n"));
            assert!(!types.is_empty(), "{kind} {provider} {version}");
            blocks.extend(types.iter().map(|name| format!("{kind} \"{name}\" \"@\" {{}}\n")));
        }
        assert_eq!(rejections(&project, &blocks), [""; 0], "{provider} {version}");
    }
}

#[test]
fn the_locked_version_decides_which_types_and_arguments_are_offered() {
    for (version, is_offered) in [("5.10.0", false), ("5.100.0", true)] {
        let project = with_locked("aws", version);
        let mut editor = Editor::start(&project);
        for (text, label) in [
            // No provider is in use yet, since the first word of the type is incomplete.
            ("resource \"s3_directory_bu‸\" \"a\" {}\n", "aws_s3_directory_bucket"),
            ("resource \"aws_s3_directory_bu‸\" \"a\" {}\n", "aws_s3_directory_bucket"),
            ("resource \"aws_s3_directory_bucket\" \"a\" {\n  ‸\n}\n", "bucket"),
            ("provider \"aws\" {\n  ‸\n}\n", "token_bucket_rate_limiter_capacity"),
        ] {
            assert_eq!(labels(&mut editor, text).contains(&label.into()), is_offered, "{version}: {text}");
        }
    }
}

#[test]
fn an_obsolete_argument_in_use_does_not_bring_back_the_others() {
    // Only aws 5 and earlier have `vpc`, but nothing keeps `init` from installing the newest version.
    let obsolete = "resource \"aws_eip\" \"old\" {\n  vpc = true\n}\n";
    let project = project(&[("old.tf", obsolete), ("main.tf", ""), (".terraform.lock.hcl", "")]);
    let mut editor = Editor::start(&project);
    let attributes = labels(&mut editor, "locals {\n  a = aws_eip.old.‸\n}\n");
    assert_eq!(["vpc", "domain"].map(|name| attributes.contains(&name.into())), [false, true]);
    let offered = write_offered(&mut editor, &["resource \"aws_eip\" \"@\"".into()], 1);
    assert!(offered.iter().any(|block| block.contains("\nregion =")), "{offered:?}");
    let rejected = rejections(&project, &offered);
    assert!(matches!(&rejected[..], [only] if only.contains("no argument `vpc`")), "{rejected:?}");
}

#[test]
fn the_engine_and_its_version_decide_which_parts_of_the_language_are_offered() {
    let engines = [("terraform", "1.3.9"), ("terraform", "1.15.5"), ("opentofu", "1.9.1"), ("opentofu", "1.11.5")];
    let resource = "resource \"a\" \"a\"";
    let cases: [(&[&str], &str, [bool; 4]); 11] = [
        (&[resource, "lifecycle"], "enabled", [false, false, false, true]),
        (&["data \"a\" \"a\"", "lifecycle"], "enabled", [false, false, false, true]),
        (&["module \"a\"", "lifecycle"], "enabled", [false, false, false, true]),
        (&["module \"a\""], "lifecycle", [false, false, false, true]),
        (&["provider \"a\""], "for_each", [false, false, true, true]),
        (&["terraform"], "encryption", [false, false, true, true]),
        (&[resource, "lifecycle"], "action_trigger", [false, true, false, false]),
        (&["variable \"a\""], "ephemeral", [false, true, false, true]),
        (&[], "import", [false, true, true, true]),
        (&["check \"a\"", "data \"a\" \"a\""], "count", [false; 4]),
        (&[resource, "lifecycle"], "ignore_changes", [true; 4]),
    ];
    for (index, (engine, version)) in engines.into_iter().enumerate() {
        let project = with_engine(engine, version);
        let mut editor = Editor::start(&project);
        for (headers, label, expected) in cases {
            let is_offered = labels(&mut editor, &inside(headers, "‸")).contains(&label.into());
            assert_eq!(is_offered, expected[index], "`{label}` in {headers:?}, {engine} {version}");
        }
    }
}

#[test]
fn keywords_follow_the_version_and_a_single_block_is_offered_once() {
    let resource = "resource \"a\" \"a\"";
    let events = inside(&[resource, "lifecycle", "action_trigger"], "events = [‸]");
    assert_eq!(labels(&mut Editor::start(&with_engine("terraform", "1.16.0")), &events).len(), 6);
    let project = with_engine("terraform", "1.15.5");
    let mut editor = Editor::start(&project);
    assert_eq!(labels(&mut editor, &events), ["after_create", "after_update", "before_create", "before_update"]);
    let offered = labels(&mut editor, &inside(&[resource], "lifecycle {}\nprovisioner \"file\" {}\n‸"));
    assert_eq!(["lifecycle", "provisioner"].map(|kind| offered.contains(&kind.into())), [false, true]);
    assert_eq!(labels(&mut editor, &inside(&[resource], "lifecycle‸ {}"))[0], "lifecycle");
}

#[test]
fn completion_and_hover_describe_the_language() {
    let project = with_engine("opentofu", "1.11.5");
    let mut editor = Editor::start(&project);
    let offered = items(&mut editor, &inside(&["resource \"a\" \"a\"", "lifecycle"], "‸"));
    let enabled = offered.iter().find(|item| item["label"] == "enabled").unwrap();
    let description = "Whether the object has one instance or none. Requires OpenTofu 1.11 or later.";
    assert_eq!(enabled["documentation"]["value"], description);

    let text = "resource \"a\" \"a\" {\n  lifecycle {\n    enabled = true\n  }\n  rule {\n    count = 1\n  }\n}\n";
    editor.set("main.tf", text);
    assert_eq!(editor.hover("main.tf", "ena‸bled"), description);
    assert_has(&editor.hover("main.tf", "life‸cycle"), &["how the object is planned"]);
    assert_eq!(editor.hover("main.tf", "cou‸nt"), "", "an argument of the provider is no meta-argument");
}
