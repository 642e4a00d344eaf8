//! Compares the results with those of the simple method, which is a complete plan for each input.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::analysis::{ContractAnalysis, Subject};
use super::sample::Filling;
use super::{Clause, InputVerdict};
use crate::{MemoryFiles, Root, Settings, Store};

fn copy(folder: &Path, files: &MemoryFiles) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with(".git") {
            copy(&path, files);
        } else if let Ok(text) = std::fs::read_to_string(&path) {
            files.write(&path, &text);
        }
    }
}

/// How many verdicts were compared, and those that differ.
fn compare(folder: &Path) -> (usize, Vec<String>) {
    let files = Arc::new(MemoryFiles::default());
    copy(folder, &files);
    let store = Store::new(files);
    let reader = store.reader();
    let root = Arc::new(Root::load(&reader, folder, &Settings::default()));
    let analysis = ContractAnalysis::of(&reader, &root, &root.tree);
    let contract = analysis.contract();

    let mut questions =
        vec![("depends_on".to_owned(), Subject::DependsOn, foreplan_value::Value::unseen(), &contract.depends_on)];
    for (index, input) in contract.inputs.iter().enumerate() {
        let subject = Subject::Variable(index);
        questions.push((format!("{} whole", input.name), subject, analysis.unknown_whole(index), &input.whole));
        questions.push((
            format!("{} leaves", input.name),
            subject,
            analysis.unknown_leaves(index, |_| true),
            &input.leaves,
        ));
    }
    let differs =
        |(name, subject, value, Clause { verdict, .. }): &(String, Subject, foreplan_value::Value, &Clause)| {
            let stops = |call| {
                let sinks = analysis.called.plan(call).1;
                sinks.iter().any(|sink| sink.is_unknown && analysis.route(*subject, sink).is_some())
            };
            let usual = analysis.call(*subject, value.clone());
            let mut sampled = usual.clone();
            for (value, layout) in sampled.values.iter_mut().zip(&analysis.layouts) {
                value.get_or_insert_with(|| layout.sample(Filling::ON));
            }
            let is_right = match (stops(&usual), stops(&sampled)) {
                (true, _) => *verdict == InputVerdict::Fails,
                (false, true) => *verdict == InputVerdict::MayFail,
                // The search tries more inputs than these two.
                (false, false) => *verdict != InputVerdict::Fails,
            };
            (!is_right).then(|| format!("{}: {name} is not {verdict:?}", folder.display()))
        };
    (questions.len(), questions.iter().filter_map(differs).collect())
}

/// `FOREPLAN_MODULES` may name more folders, as `PATH` does.
#[test]
fn the_marks_find_what_a_plan_for_each_input_finds() {
    let cases = path_clean::clean(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/contracts"));
    let mut folders: Vec<PathBuf> = std::fs::read_dir(cases).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.extend(std::env::var_os("FOREPLAN_MODULES").iter().flat_map(std::env::split_paths));
    let run = move || folders.iter().map(|folder| compare(folder)).unzip();
    let thread = std::thread::Builder::new().stack_size(crate::STACK_SIZE).spawn(run).unwrap();
    let (counts, wrong): (Vec<usize>, Vec<Vec<String>>) = thread.join().unwrap();
    println!("{} verdicts compared", counts.iter().sum::<usize>());
    assert!(counts.len() >= 12);
    assert_eq!(wrong.concat(), Vec::<String>::new());
}
