//! What must hold for any configuration, tried on the cases with seeded changes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use foreplan_analysis::{FileKind, MemoryFiles, Settings};
use foreplan_rules::{Checker, Finding, Severity};
use foreplan_tests::case::{Case, cases_folder};

type Texts = BTreeMap<PathBuf, String>;

fn cases() -> impl Iterator<Item = (String, Texts)> {
    let texts = |case: &Case| {
        case.files()
            .into_iter()
            .map(|(path, bytes)| (Path::new("/w").join(path), String::from_utf8(bytes).unwrap()))
            .collect()
    };
    Case::all_under(&cases_folder()).unwrap().into_iter().map(move |case| (case.name(), texts(&case)))
}

fn is_own_module_file(path: &Path) -> bool {
    FileKind::of(path) == Some(FileKind::Configuration) && !path.starts_with("/w/.terraform")
}

fn open(texts: &Texts) -> (Arc<MemoryFiles>, Checker, Vec<PathBuf>) {
    let files = Arc::new(MemoryFiles::default());
    texts.iter().for_each(|(path, text)| files.write(path, text));
    let folders =
        texts.keys().filter(|path| is_own_module_file(path)).map(|path| path.parent().unwrap().into()).collect();
    (files.clone(), Checker::new(files, Settings::default()), folders)
}

fn check(texts: &Texts) -> Vec<Finding> {
    let (_, mut checker, folders) = open(texts);
    checker.check(&folders).findings
}

/// What was found, apart from where.
fn verdicts(texts: &Texts) -> Vec<(&'static str, Severity, String)> {
    let each_victim =
        |it: &Finding| it.victims().map(|victim| (it.rule, it.severity, victim.clone())).collect::<Vec<_>>();
    let mut verdicts: Vec<_> = check(texts).iter().flat_map(each_victim).collect();
    verdicts.sort();
    verdicts
}

fn edited(rng: &mut Rng, text: &str, original: &str) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    let at = rng.usize(..lines.len().max(1));
    match rng.u8(..5) {
        _ if lines.is_empty() => return original.into(),
        0 => drop(lines.remove(at)),
        1 => lines.insert(at, ""),
        2 => lines.insert(at, lines[rng.usize(..lines.len())]),
        3 => lines[at] = &lines[at][..lines[at].floor_char_boundary(rng.usize(..=lines[at].len()))],
        _ => return original.into(),
    }
    lines.join("\n") + "\n"
}

#[test]
fn after_any_edits_the_findings_are_those_of_a_fresh_check() {
    let mut rng = Rng::with_seed(1);
    for (name, original) in cases().filter(|(_, texts)| texts.len() > 1) {
        let (files, mut checker, folders) = open(&original);
        let (mut texts, paths): (Texts, Vec<&PathBuf>) = (original.clone(), original.keys().collect());
        checker.set_open(vec!["/w/main.tf".into()]);
        for round in 0..12 {
            assert_eq!(checker.check(&folders).findings, check(&texts), "{name}, after {round} edits");
            let path = paths[rng.usize(..paths.len())];
            let text = edited(&mut rng, &texts[path], &original[path]);
            files.write(path, &text);
            texts.insert(path.clone(), text);
            checker.changed(path);
        }
    }
}

#[test]
fn reordering_blocks_and_splitting_files_changes_no_finding() {
    let mut rng = Rng::with_seed(2);
    for (name, texts) in cases() {
        let mut shuffled = texts.clone();
        for (path, text) in texts.iter().filter(|(path, _)| is_own_module_file(path)) {
            let file = foreplan_syntax::parse(text);
            let mut blocks: Vec<&str> = file.body.blocks.iter().map(|block| &text[block.span.range()]).collect();
            rng.shuffle(&mut blocks);
            let (first, second) = blocks.split_at(blocks.len() / 2);
            shuffled.extend([
                (path.clone(), first.join("\n") + "\n"),
                (path.with_extension("more.tf"), second.join("\n") + "\n"),
            ]);
        }
        assert_eq!(verdicts(&shuffled), verdicts(&texts), "{name}");
    }
}

#[test]
fn files_as_people_save_them_give_the_same_findings() {
    let variants: [fn(&str) -> String; 2] =
        [|text| format!("\u{feff}{}", text.replace('\n', "\r\n")), |text| text.replace("  ", "\t").trim_end().into()];
    for (name, texts) in cases() {
        for variant in variants {
            let is_hcl = |path: &Path| FileKind::of(path).is_some() || path.ends_with(".terraform.lock.hcl");
            let saved = texts
                .iter()
                .map(|(path, text)| (path.clone(), if is_hcl(path) { variant(text) } else { text.clone() }));
            assert_eq!(verdicts(&saved.collect()), verdicts(&texts), "{name}");
        }
    }
}

#[test]
fn making_an_input_opaque_adds_no_error() {
    let mut tried = 0;
    for (name, texts) in cases() {
        let (before, main) = (verdicts(&texts), &texts[Path::new("/w/main.tf")]);
        let file = foreplan_syntax::parse(main);
        let inputs = file
            .body
            .blocks_of("module")
            .flat_map(|call| &call.body.attributes)
            .filter(|it| !foreplan_analysis::is_call_setting(&it.name.text));
        let constants = inputs.filter(|input| !main[input.value.span.range()].contains('.'));
        for input in
            file.body.blocks_of("variable").filter_map(|variable| variable.body.attribute("default")).chain(constants)
        {
            let mut text = main.clone();
            text.replace_range(input.value.span.range(), "var.untold");
            if input.name.text == "default" {
                text = [&main[..input.span.start as usize], &main[input.span.end as usize..]].concat();
            }
            let mut opaque = texts.clone();
            opaque.insert("/w/main.tf".into(), text + "\nvariable \"untold\" {}\n");
            let added: Vec<_> =
                verdicts(&opaque).into_iter().filter(|it| it.1 == Severity::Error && !before.contains(it)).collect();
            assert_eq!(added, [], "{name}, without `{}`", &main[input.span.range()]);
            tried += 1;
        }
    }
    assert!(tried > 50);
}
