//! Applies the refactorings and renames that are offered at random places, and requires that no root then has a new
//! finding or a change in its plan.
//!
//! It runs on the cases. `FOREPLAN_REFACTOR_FOLDERS` names other folders, separated as in `PATH`, which are read and
//! never written. `FOREPLAN_REFACTOR_PLACES` and `FOREPLAN_REFACTOR_SEED` set the places for each folder and the seed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use foreplan_analysis::{
    FileKind, Layer, MemoryFiles, Reading, STACK_SIZE, Settings, Source, Surroundings, is_call_setting,
};
use foreplan_diff::{Comparison, PlanAction};
use foreplan_ide::Document;
use foreplan_rules::{Checker, Edit, Refusal, Severity, edited_texts};
use foreplan_syntax::Span;
use foreplan_tests::case::{Case, cases_folder};
use foreplan_workspace::Inventory;

const TOP: &str = "/workspace";
const NEW_NAME: &str = "renamed_by_the_test";

struct Workspace {
    files: Arc<MemoryFiles>,
    checker: Checker,
    folders: Vec<PathBuf>,
}

/// An edit that was asked for at one place.
struct Request {
    kind: &'static str,
    place: String,
    result: Result<Vec<Edit>, Refusal>,
    renamed_variable: Option<String>,
}

#[derive(Debug, Default)]
struct Counts {
    offered: usize,
    refused: usize,
    wrong: usize,
}

impl Workspace {
    fn new(contents: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> Workspace {
        let (files, mut inventory) = (Arc::new(MemoryFiles::default()), Inventory::default());
        for (path, content) in contents {
            let path = Path::new(TOP).join(path);
            if path.iter().all(|name| !name.to_string_lossy().starts_with('.')) {
                inventory.add(&path);
            }
            files.write(path, content);
        }
        let mut settings = Settings::default();
        (settings.workspace, settings.working_folders) = (vec![TOP.into()], vec![TOP.into()]);
        let (mut checker, folders) =
            (Checker::new(files.clone(), settings), inventory.modules.iter().cloned().collect());
        checker.set_inventory(Arc::new(inventory));
        Workspace { files, checker, folders }
    }

    fn sources(&self) -> Vec<Arc<Source>> {
        let all = self.folders.iter().flat_map(|folder| self.checker.module(folder).sources.clone());
        all.filter(|source| FileKind::of(&source.path).is_plan_input() && !source.is_json()).collect()
    }

    /// The number of findings of each rule in each root, from each severity up.
    fn findings(&mut self) -> BTreeMap<(PathBuf, &'static str, Severity), usize> {
        let mut counts = BTreeMap::new();
        for finding in self.checker.check(&self.folders).findings {
            for least in
                [Severity::Hint, Severity::Warning, Severity::Error].into_iter().filter(|it| *it <= finding.severity)
            {
                *counts.entry((finding.root.clone(), finding.rule, least)).or_default() += 1;
            }
        }
        counts
    }

    /// Writes the texts, and returns those that it replaced.
    fn write(&mut self, texts: &[(PathBuf, String)]) -> Vec<(PathBuf, String)> {
        let write = |(path, text): &(PathBuf, String)| {
            let old = self.checker.store().reader().source(path).text.to_string();
            self.files.write(path, text);
            self.checker.store_mut().changed(path);
            (path.clone(), old)
        };
        texts.iter().map(write).collect()
    }

    /// What the plans of all roots do besides moving, if the base has these texts.
    fn changes_since(&mut self, base: &[(PathBuf, String)], renamed_variable: Option<&str>) -> BTreeSet<String> {
        let (roots, mut layer) =
            (Vec::from_iter(self.checker.whole_graph(&self.folders).roots.clone()), Layer::default());
        base.iter().for_each(|(path, text)| layer.set(path.clone(), Some(text.as_bytes().into())));
        let mut head = self.checker.fork(Layer::default());
        renamed_variable.into_iter().for_each(|old| head.set_renamed_variable(old, NEW_NAME));
        let diff = Comparison::new(&head, layer).of_roots(&roots);
        let changes = diff.changes.iter().filter(|change| change.action != PlanAction::Move);
        changes
            .map(|it| {
                format!("{} {} in {}", it.action.name(), it.from.as_ref().unwrap_or(&it.address), it.root.display())
            })
            .collect()
    }

    /// Applies the edits, says what is wrong with the result, and undoes them.
    fn faults_of(&mut self, edits: &[Edit], renamed_variable: Option<&str>) -> Vec<String> {
        let before = self.findings();
        let originals = self.write(&edited_texts(edits));
        let is_new = |(key, count): &(_, usize)| before.get(key).is_none_or(|known| known < count);
        let mut faults: Vec<String> =
            self.findings().into_iter().filter(is_new).map(|it| format!("new finding: {it:?}")).collect();
        let changes = self.changes_since(&originals, renamed_variable);
        self.write(&originals);
        if !changes.is_empty() {
            // `diff` lists a value such as `timestamp()` whenever its text is edited, even if only by parentheses.
            let padded: Vec<_> =
                originals.iter().map(|(path, text)| (path.clone(), with_parentheses(path, text))).collect();
            let noise = self.changes_since(&padded, None);
            println!(
                "{} of {} changes also follow from parentheses",
                changes.intersection(&noise).count(),
                changes.len()
            );
            faults.extend(changes.difference(&noise).cloned());
        }
        faults
    }
}

/// The same configuration, with the value of each argument in parentheses.
fn with_parentheses(path: &Path, text: &str) -> String {
    let (mut spans, mut text) = (Vec::new(), text.to_owned());
    let file = foreplan_syntax::parse(if path.extension().is_some_and(|it| it == "tf") { &text } else { "" });
    Surroundings::walk(&file.body, &mut |expr, around| {
        let is_whole = around.attribute.is_some_and(|it| it.value.span == expr.span && !is_call_setting(&it.name.text));
        spans.extend((is_whole && around.is_evaluated() && around.reading() == Reading::Value).then_some(expr.span));
    });
    spans.sort();
    spans.dedup();
    for span in spans.into_iter().rev() {
        text.insert_str(span.end as usize, "\n)");
        text.insert(span.start as usize, '(');
    }
    text
}

/// The places of each kind in some files: expressions, locals, `count` arguments and declared names.
fn places(workspace: &Workspace) -> Vec<Vec<(Arc<Source>, Span)>> {
    let mut kinds = vec![Vec::new(); 4];
    for source in workspace.sources() {
        let mut add = |kind: usize, span: Span| kinds[kind].push((source.clone(), span));
        let start = |span: Span| Span { start: span.start, end: span.start };
        for block in source.tree.body.blocks.iter().filter(|block| block.kind.text != "variable") {
            block.body.walk_expressions(&mut |expr| add(0, expr.span));
            block.body.attributes.iter().filter(|_| block.kind.text == "locals").for_each(|it| add(1, start(it.span)));
            let count = block.body.attribute("count").filter(|it| source.slice(it.value.span).starts_with("length("));
            count.into_iter().for_each(|it| add(2, start(it.span)));
        }
        let document = Document::new(&workspace.checker, &workspace.folders, &source.path).unwrap();
        document.declared_names().into_iter().for_each(|span| add(3, span));
    }
    kinds.retain(|places| !places.is_empty());
    kinds
}

fn requests_at(workspace: &Workspace, source: &Arc<Source>, span: Span) -> Vec<Request> {
    let document = Document::new(&workspace.checker, &workspace.folders, &source.path).unwrap();
    let place = format!("{}:{}", source.path.display(), source.position(span.start).line);
    if document.declared_names().contains(&span) {
        let is_variable = source.tree.body.blocks_of("variable").any(|block| block.header().contains(span));
        let renamed_variable = is_variable.then(|| source.slice(span).to_owned());
        return vec![Request {
            kind: "rename",
            place,
            result: document.rename(span.start, NEW_NAME),
            renamed_variable,
        }];
    }
    let request = |refactoring: foreplan_ide::Refactoring| {
        let kinds = ["Extract to `local", "Extract to `var", "Inline", "Convert `count`"];
        let kind = kinds.into_iter().find(|kind| refactoring.title.starts_with(kind)).unwrap();
        Request {
            kind,
            place: place.clone(),
            result: document.prove(&refactoring).map(|fix| fix.edits),
            renamed_variable: None,
        }
    };
    document.refactorings(span).into_iter().map(request).collect()
}

fn try_places(name: &str, mut workspace: Workspace, count: usize, rng: &mut Rng, totals: &mut BTreeMap<&str, Counts>) {
    let mut kinds = places(&workspace);
    for _ in 0..count {
        let Some(of_kind) = rng.choice(0..kinds.len()).map(|index| &mut kinds[index]) else { return };
        let (source, span) = of_kind.swap_remove(rng.usize(..of_kind.len()));
        kinds.retain(|places| !places.is_empty());
        for Request { kind, place, result, renamed_variable } in requests_at(&workspace, &source, span) {
            let counts = totals.entry(kind).or_default();
            match result {
                Err(Refusal(reason)) => {
                    counts.refused += 1;
                    println!("refused: {kind} at {place} of {name}: {reason}");
                }
                Ok(edits) => {
                    let faults = workspace.faults_of(&edits, renamed_variable.as_deref());
                    counts.offered += 1;
                    counts.wrong += usize::from(!faults.is_empty());
                    faults.iter().for_each(|fault| println!("WRONG: {kind} at {place} of {name}: {fault}"));
                }
            }
        }
    }
}

/// A link to a file is read as a copy of that file.
fn read_folder(top: &Path, inside: &Path, contents: &mut Vec<(PathBuf, Vec<u8>)>) {
    for entry in std::fs::read_dir(top.join(inside)).unwrap().flatten().filter(|it| it.file_name() != ".git") {
        let path = inside.join(entry.file_name());
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            read_folder(top, &path, contents);
        } else {
            contents.extend(std::fs::read(entry.path()).ok().map(|content| (path, content)));
        }
    }
}

fn run() {
    let number = |name: &str| std::env::var(name).ok().map(|text| text.parse::<usize>().unwrap());
    let (count, mut totals) = (number("FOREPLAN_REFACTOR_PLACES"), BTreeMap::new());
    let mut rng = Rng::with_seed(number("FOREPLAN_REFACTOR_SEED").unwrap_or(1) as u64);
    let folders = std::env::var_os("FOREPLAN_REFACTOR_FOLDERS");
    for folder in folders.iter().flat_map(std::env::split_paths) {
        let mut contents = Vec::new();
        read_folder(&folder, Path::new(""), &mut contents);
        try_places(&folder.to_string_lossy(), Workspace::new(contents), count.unwrap_or(50), &mut rng, &mut totals);
    }
    for case in Case::all_under(&cases_folder()).unwrap().iter().filter(|_| folders.is_none()) {
        try_places(&case.name(), Workspace::new(case.files()), count.unwrap_or(3), &mut rng, &mut totals);
    }
    totals.iter().for_each(|(kind, counts)| println!("{kind}: {counts:?}"));
    let sum = |part: fn(&Counts) -> usize| totals.values().map(part).sum::<usize>();
    assert_eq!(sum(|it| it.wrong), 0);
    assert!(sum(|it| it.offered) > sum(|it| it.refused), "most edits must be offered");
}

#[test]
fn an_offered_refactoring_changes_no_plan_and_adds_no_finding() {
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(run).unwrap().join().unwrap();
}
