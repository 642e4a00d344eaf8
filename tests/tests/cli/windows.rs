//! Windows paths, in arguments and in the configuration.

use foreplan_tests::project::Project;
use foreplan_tests::samples::FAULTY;

use crate::paths;
use crate::support::GATED;

fn spellings(project: &Project) -> [String; 4] {
    let (root, verbatim) = (project.root().to_str().unwrap(), project.root().canonicalize().unwrap());
    [root.into(), root.to_lowercase(), root.replace('\\', "/"), verbatim.to_str().unwrap().into()]
}

#[test]
fn any_spelling_of_a_folder_gives_the_same_paths() {
    let project = Project::new(FAULTY);
    for given in spellings(&project).into_iter().chain([r".\child\..\main.tf".into()]) {
        assert_eq!(paths(&project, &[&given]), ["child/main.tf"], "{given}");
    }
}

#[test]
#[ignore = "needs the shares that `scripts/wine` sets up"]
fn a_folder_on_a_share_or_in_wsl_is_checked() {
    // Wine cannot start a program in a folder of a share.
    let here = Project::new(&[]);
    for project in Project::on_each_share(FAULTY) {
        let found = spellings(&project).map(|given| paths(&here, &[&given]));
        assert!(matches!(&found[0][..], [path] if path.as_str().unwrap().ends_with("/child/main.tf")), "{found:?}");
        assert!(found.iter().all(|paths| *paths == found[0]), "{found:?}");
    }
}

#[test]
#[ignore = "needs the shares that `scripts/wine` sets up"]
fn a_repository_leads_only_to_a_server_that_the_user_has_named() {
    for remote in Project::on_each_share(&[("network/main.tf", "variable \"size\" {}\n"), ("empty.tfvars", "")]) {
        let source = "acme/network/aws";
        let module = serde_json::json!({ "Key": "network", "Source": source, "Dir": remote.path("network") });
        let project = Project::new(&[
            ("main.tf", &format!("module \"network\" {{\n  source = \"{source}\"\n}}\n")),
            (".terraform/modules/modules.json", &serde_json::json!({ "Modules": [module] }).to_string()),
        ]);
        let check = |arguments: &[&str]| {
            let output = project.command(arguments).env_remove("FOREPLAN_TEST_SHARES").output().unwrap();
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
        };
        let unnamed = check(&["check"]);
        assert!(unnamed.contains("was not checked") && !unnamed.contains("missing-module-input"), "{unnamed}");
        let named = check(&["check", "--var-file", remote.path("empty.tfvars").to_str().unwrap()]);
        assert!(named.contains("missing-module-input"), "{named}");
    }
}

#[test]
fn an_absolute_path_has_forward_slashes() {
    let project = Project::new(&[("main.tf", "")]);
    let expected = format!("\"{}\"", project.root().to_str().unwrap().replace('\\', "/"));
    for expression in ["path.cwd", "abspath(path.module)"] {
        assert_eq!(project.run(&["eval", expression]).stdout.lines().next(), Some(&*expected));
    }
}

#[test]
fn a_path_longer_than_260_characters_is_relative_too() {
    let folder = ["a-folder-with-a-long-name"; 11].join("/");
    let file = format!("{folder}/main.tf");
    assert_eq!(paths(&Project::new(&[(&file, GATED)]), &[&folder]), [file]);
}

#[test]
fn a_backslash_separates_names_in_functions() {
    let project = Project::new(&[("main.tf", ""), ("data/name.txt", "shop")]);
    for (expression, expected) in [
        (r#"basename("data\\name.txt")"#, "\"name.txt\""),
        (r#"dirname("data\\name.txt")"#, "\"data\""),
        (r#"file("data\\name.txt")"#, "\"shop\""),
    ] {
        assert_eq!(project.run(&["eval", expression]).stdout.lines().next(), Some(expected));
    }
}
