//! Checks the program output and the links in the documentation.
//!
//! A page shows output as a fenced block between the lines `<!-- output: FOLDER: foreplan ARGS -->` and
//! `<!-- end -->`. The block holds standard output, followed by standard error. A `console` block also starts with the
//! command. `FOREPLAN_UPDATE_DOCS=1 cargo test` rewrites the blocks.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use foreplan_tests::case::files_under;
use foreplan_tests::project::Project;

const START: &str = "<!-- output: ";
const END: &str = "<!-- end -->";
const FENCE: &str = "```";

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "md")
}

fn pages() -> Vec<PathBuf> {
    let mut pages = files_under(&repository().join("docs"));
    pages.retain(|path| is_page(path));
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| repository().join(name)));
    pages.sort();
    pages
}

fn read(page: &Path) -> String {
    fs::read_to_string(page).unwrap().replace("\r\n", "\n")
}

/// Splits a command line at spaces, except inside single quotes.
fn split_arguments(line: &str) -> Vec<&str> {
    let parts = line.split('\'').enumerate();
    parts
        .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
        .collect()
}

/// Runs the command in a copy of the folder, so that `--fix` does not change the original.
fn output_of(folder: &str, arguments: &str) -> String {
    let (folder, project) = (repository().join(folder), Project::new(&[]).with_cache());
    for file in files_under(&folder) {
        project.write(file.strip_prefix(&folder).unwrap().to_str().unwrap(), read(&file));
    }
    let run = project.run(&split_arguments(arguments));
    assert!(matches!(run.status, 0 | 1), "`foreplan {arguments}` could not run in {}: {run:?}", folder.display());
    (run.stdout + &run.stderr).trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// Returns the page with the current output in each of its marked blocks.
fn with_current_output(page: &str) -> String {
    let (mut updated, mut lines) = (String::new(), page.split_inclusive('\n'));
    while let Some(line) = lines.next() {
        updated += line;
        let Some(marker) = line.strip_prefix(START) else { continue };
        let parts = marker.strip_suffix(" -->\n").and_then(|marker| marker.split_once(": foreplan "));
        let (folder, arguments) = parts.unwrap_or_else(|| panic!("expected `FOLDER: foreplan ARGS` in {line}"));
        let fence = lines.next().filter(|next| next.starts_with(FENCE));
        let fence = fence.unwrap_or_else(|| panic!("expected a fenced block after {line}"));
        let end = lines.find(|next| next.trim_end() == END || next.starts_with(START));
        assert!(end.is_some_and(|end| end.trim_end() == END), "expected `{END}` after {line}");
        let prompt = if fence.trim_end() == "```console" { format!("$ foreplan {arguments}\n") } else { String::new() };
        updated += &format!("{fence}{prompt}{}{FENCE}\n{END}\n", output_of(folder, arguments));
    }
    updated
}

/// The lines outside fenced blocks.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    let mut is_fenced = false;
    page.lines().filter(move |line| {
        let is_fence = line.trim_start().starts_with(FENCE);
        is_fenced ^= is_fence;
        !is_fenced && !is_fence
    })
}

/// The targets of the inline links and images, except those in code.
fn link_targets(page: &str) -> Vec<&str> {
    let outside_code = prose(page).flat_map(|line| line.split('`').step_by(2));
    outside_code.flat_map(|text| text.split("](").skip(1)).filter_map(|rest| Some(rest.split_once(')')?.0)).collect()
}

/// The anchors that GitHub gives the headings. A repeated heading gets a number.
fn anchors(page: &str) -> BTreeSet<String> {
    let mut anchors = BTreeSet::new();
    for heading in prose(page).filter_map(|line| line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ')) {
        let mut anchor = heading.trim().to_lowercase().replace(' ', "-");
        anchor.retain(|character| character.is_alphanumeric() || matches!(character, '-' | '_'));
        let numbered = (1..).map(|number| format!("{anchor}-{number}"));
        let unused = [anchor.clone()].into_iter().chain(numbered).find(|candidate| !anchors.contains(candidate));
        anchors.extend(unused);
    }
    anchors
}

fn link_exists(page: &Path, target: &str) -> bool {
    let (path, anchor) = target.split_once('#').unwrap_or((target, ""));
    let file = if path.is_empty() { page.to_owned() } else { page.parent().unwrap().join(path) };
    file.exists() && (anchor.is_empty() || !is_page(&file) || anchors(&read(&file)).contains(anchor))
}

/// One test does both, so that no page is read while it is being rewritten.
#[test]
fn the_output_is_current_and_every_relative_link_exists() {
    let mut problems = Vec::new();
    for page in pages() {
        let text = read(&page);
        let updated = with_current_output(&text);
        if updated != text && std::env::var_os("FOREPLAN_UPDATE_DOCS").is_some() {
            fs::write(&page, updated).unwrap();
        } else if updated != text {
            problems
                .push(format!("{}: the output is outdated. Run `FOREPLAN_UPDATE_DOCS=1 cargo test`", page.display()));
        }
        let broken = link_targets(&text).into_iter().filter(|it| !it.contains("://") && !link_exists(&page, it));
        problems.extend(broken.map(|target| format!("{}: broken link to {target}", page.display())));
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn links_and_anchors_in_code_are_ignored() {
    let page = "# `a.b` [c]\n[`x`](x.md#y) `z[0](1)` ![i](i.png)\n```sh\n# comment [n](n.md)\n```\n## `a.b` [c]\n";
    assert_eq!(link_targets(page), ["x.md#y", "i.png"]);
    assert_eq!(Vec::from_iter(anchors(page)), ["ab-c", "ab-c-1"]);
}

#[test]
fn a_missing_file_or_heading_is_a_broken_link() {
    let readme = repository().join("README.md");
    assert!(link_exists(&readme, "#foreplan") && link_exists(&readme, "docs/settings.md#foreplantoml"));
    assert!(!link_exists(&readme, "docs/missing.md") && !link_exists(&readme, "docs/settings.md#missing"));
}
