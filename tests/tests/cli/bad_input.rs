use std::process::Stdio;

use foreplan_tests::project::{Project, Run};

#[test]
fn a_run_that_cannot_start_exits_with_2_and_names_the_cause() {
    let project = Project::new(&[("main.tf", ""), ("bad.tfvars", "a = ["), ("notes.txt", "")]);
    for (arguments, cause) in [
        (&["check", "missing"][..], "missing"),
        (&["check", "notes.txt"], "notes.txt"),
        (&["check", "--nonsense"], "--nonsense"),
        (&["check", "--var", "novalue"], "NAME=VALUE"),
        (&["check", "--var-file", "gone.tfvars"], "gone.tfvars"),
        (&["check", "--var-file", "bad.tfvars"], "bad.tfvars:1"),
        (&["eval", "--dir", "missing", "1"], "missing"),
        (&["rule", "no-such-rule"], "no-such-rule"),
    ] {
        let run = project.run(arguments);
        assert!(run.status == 2 && run.stderr.contains(cause) && run.stdout.is_empty(), "{run:?}");
    }
}

#[test]
fn an_empty_folder_is_reported_as_having_no_files() {
    assert!(Project::new(&[]).run(&["check"]).stderr.contains("No Terraform files"));
}

#[cfg(unix)]
#[test]
fn unreadable_files_do_not_affect_other_files() {
    let project = Project::new(&[("main.tf", "locals {")]);
    project.write("binary.tf", [0, 159, 146, 150]);
    project.write("utf16.tf", "\u{feff}locals {}\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    assert!(std::process::Command::new("mkfifo").arg(project.path("pipe.tf")).status().unwrap().success());
    for (link, target) in [("loop", "."), ("self.tf", "self.tf"), ("zero.tf", "/dev/zero")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    let paths = crate::paths(&project, &[]);
    assert!(
        ["binary.tf", "utf16.tf", "pipe.tf", "self.tf", "zero.tf", "main.tf"]
            .iter()
            .all(|name| paths.iter().any(|path| path == name)),
        "{paths:?}"
    );
}

#[cfg(unix)]
#[test]
fn text_from_files_cannot_control_the_terminal() {
    let text = "module \"m\" {\n  source = \"x/\\u001b[2J/y\"\n}\nlocals {\n  a = b. # \x1b]0;title\x07 \u{9b}2J \r\u{202e}\n}\n";
    let project = Project::new(&[("\x1b[31m\u{9b}/main.tf", text), ("\x1b[31m\u{9b}/a.tfvars", "")]);
    for format in ["full", "concise", "json"] {
        let run = project.run(&["check", "--output-format", format]);
        let is_raw = |next: char| (next.is_control() && next != '\n') || next == '\u{202e}';
        assert!(run.status == 1 && !run.stdout.contains(is_raw) && !run.stderr.contains(is_raw), "{run:?}");
        let coloured = Run::of(project.command(&["check", "--output-format", format]).env("CLICOLOR_FORCE", "1"));
        assert!(!coloured.stdout.contains("\x1b]0") && !coloured.stdout.contains("\x1b[31m"), "{coloured:?}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(Project::new(&[]).command(&["rule"]).stdout(Stdio::from(writer)));
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
}
