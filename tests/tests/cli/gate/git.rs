//! Links, submodules, line endings and filters.

use foreplan_tests::project::Project;

use super::{call, disk, disk_module, edit, expect};

const REPLACED: &str = "live: replace module.it.terraform_data.disk";
const HEREDOC: &str = "<<EOT\nline\nEOT";

#[cfg(unix)]
fn link(project: &Project, name: &str, target: &str) {
    _ = std::fs::remove_file(project.path(name));
    std::fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, project.path(name)).unwrap();
}

#[cfg(unix)]
#[test]
fn a_link_to_a_file_that_is_deleted_or_retargeted_is_compared() {
    let project = Project::committed(&[("live/main.tf", "locals {}\n"), ("a.txt", &disk("1")), ("b.txt", &disk("2"))]);
    link(&project, "middle", "a.txt");
    link(&project, "live/disk.tf", "../middle");
    project.commit();
    for (name, target) in [("middle", "b.txt"), ("live/disk.tf", "../b.txt")] {
        link(&project, name, target);
        expect(&project, &[], &["live: replace terraform_data.disk"]);
        super::reset(&project);
    }
    project.git(&["rm", "--quiet", "a.txt"]);
    expect(&project, &[], &["live! live/disk.tf: This file cannot be read"]);
    super::reset(&project);
    project.git(&["rm", "--quiet", "live/disk.tf"]);
    expect(&project, &[], &["live: delete terraform_data.disk"]);
    project.write("live/disk.tf", disk("1"));
    expect(&project, &[], &[]);
}

#[cfg(unix)]
#[test]
fn a_module_behind_a_link_is_compared() {
    let other = disk_module().replace("= var.name", "= \"b\"");
    let files =
        [("live/main.tf", &*call("./current/disk")), ("v1/disk/main.tf", &disk_module()), ("v2/disk/main.tf", &other)];
    let project = Project::committed(&files);
    link(&project, "live/current", "../v1");
    project.commit();
    link(&project, "live/current", "../v2");
    expect(&project, &[], &[REPLACED]);
    super::reset(&project);
    project.write("v1/disk/main.tf", &other);
    expect(&project, &["HEAD", "live"], &[REPLACED]);
    super::reset(&project);

    // A copy takes the place of the link.
    project.git(&["rm", "--quiet", "live/current"]);
    project.write("live/current/disk/main.tf", disk_module());
    expect(&project, &[], &[]);
    project.commit();
    project.git(&["rm", "--quiet", "-r", "live/current"]);
    link(&project, "live/current", "../v2");
    expect(&project, &[], &[REPLACED]);
}

#[cfg(unix)]
#[test]
fn a_link_that_may_be_a_root_is_reported() {
    let project = Project::committed(&[("v1/main.tf", &disk("1")), ("v2/main.tf", &disk("2"))]);
    link(&project, "prod", "v1");
    project.commit();
    link(&project, "prod", "v2");
    expect(&project, &[], &["prod! symbolic link to a module"]);
}

#[cfg(unix)]
#[test]
fn a_retargeted_link_is_compared_between_two_copies() {
    let other = disk_module().replace("= var.name", "= \"b\"");
    let project = Project::new(&[("v1/main.tf", &disk_module()), ("v2/main.tf", &other)]);
    for (copy, target) in [("old", "../v1"), ("live", "../v2")] {
        project.write(&format!("{copy}/main.tf"), call("./current"));
        link(&project, &format!("{copy}/current"), target);
    }
    expect(&project, &["--base", "old", "live"], &[REPLACED]);
}

#[test]
fn a_submodule_is_compared_or_reported() {
    let library = Project::committed(&[("main.tf", &disk_module())]);
    let project = Project::committed(&[("live/main.tf", &call("../disk"))]);
    let add =
        ["-c", "protocol.file.allow=always", "submodule", "add", "--quiet", library.root().to_str().unwrap(), "disk"];
    project.git(&add);
    project.commit();
    edit(&project, "disk/main.tf", "= var.name", "= \"b\"");
    expect(&project, &[], &[REPLACED]);
    project.git(&["-C", "disk", "commit", "--quiet", "--all", "--message", "Edit"]);
    expect(&project, &[], &[REPLACED]);
    project.commit();
    expect(&project, &[], &[]);
    expect(&project, &["HEAD~1"], &[REPLACED]);
    project.git(&["submodule", "deinit", "--quiet", "--force", "disk"]);
    expect(&project, &[], &[]);
    expect(&project, &["HEAD~1"], &["live! The submodule disk changed, and it is not checked out"]);
}

#[test]
fn each_path_is_compared_in_its_own_repository() {
    let [first, second] = [(); 2].map(|()| Project::committed(&[("main.tf", &disk("1"))]));
    second.write("main.tf", disk("2"));
    expect(&second, &["HEAD", first.root().to_str().unwrap(), "."], &[".: replace terraform_data.disk"]);
}

#[test]
fn line_endings_that_git_converts_are_no_edit() {
    let (lf, crlf) = (disk(HEREDOC), disk(HEREDOC).replace('\n', "\r\n"));
    let mixed = lf.replacen('\n', "\r\n", 1) + "#\r\n#\r\n#\r\n#\r\n#\r\n";
    for (autocrlf, attributes) in
        [("true", ""), ("input", ""), ("true", "* text=auto eol=lf"), ("false", "* text eol=crlf")]
    {
        let project = Project::committed(&[("main.tf", &lf), (".gitattributes", attributes)]);
        project.git(&["config", "core.autocrlf", autocrlf]);
        for text in [&lf, &crlf, &mixed] {
            project.write("main.tf", format!("{text}# more\n"));
            expect(&project, &[], &[]);
        }
        project.write("main.tf", crlf.replace("line", "other"));
        expect(&project, &[], &[".: replace terraform_data.disk"]);
    }
}

#[test]
fn line_endings_that_git_keeps_are_an_edit() {
    let project = Project::committed(&[("main.tf", &disk(HEREDOC)), (".gitattributes", "* -text")]);
    project.git(&["config", "core.autocrlf", "true"]);
    project.write("main.tf", disk(HEREDOC).replace('\n', "\r\n"));
    expect(&project, &[], &[".: replace terraform_data.disk"]);
}

#[test]
fn a_file_that_is_renamed_keeps_the_line_endings_of_a_checkout() {
    let project = Project::committed(&[("main.tf", &disk(HEREDOC))]);
    project.git(&["config", "core.autocrlf", "true"]);
    project.git(&["rm", "--quiet", "main.tf"]);
    project.write("disk.tf", disk(HEREDOC).replace('\n', "\r\n"));
    expect(&project, &[], &[]);
}

#[test]
fn a_filtered_file_is_never_compared_with_its_encrypted_form() {
    let project =
        Project::committed(&[("main.tf", &disk("file(\"key.txt\")")), (".gitattributes", "key.txt filter=crypt")]);
    ["clean", "smudge"].iter().for_each(|it| project.git(&["config", &format!("filter.crypt.{it}"), "tr a-z n-za-m"]));
    project.write("key.txt", "secret");
    project.commit();
    project.write("other.tf", "locals {}\n");
    expect(&project, &[], &[]);
    project.write("key.txt", "another secret");
    expect(&project, &[], &[".! needs the git filter `crypt`"]);
}
