use std::sync::atomic::AtomicUsize;

use super::*;
use crate::{EntryKind, MemoryFiles, Version};

/// The length of a file's text, or with `is_outer` twice that. It counts how often it runs.
#[derive(Clone)]
struct Length {
    path: &'static str,
    is_outer: bool,
    runs: Arc<[AtomicUsize; 2]>,
}

impl PartialEq for Length {
    fn eq(&self, other: &Length) -> bool {
        (self.path, self.is_outer) == (other.path, other.is_outer)
    }
}

impl Query for Length {
    type Value = usize;

    fn slot(&self) -> u64 {
        slot_of((self.path, self.is_outer))
    }

    fn compute(&self, reader: &Reader, _: Option<&usize>) -> usize {
        self.runs[usize::from(self.is_outer)].fetch_add(1, Ordering::Relaxed);
        match self.is_outer {
            true => 2 * reader.query(Length { is_outer: false, ..self.clone() }),
            false => reader.source(Path::new(self.path)).text.len(),
        }
    }

    fn is_same(old: &usize, new: &usize) -> bool {
        old == new
    }
}

impl Length {
    fn of(path: &'static str) -> Length {
        Length { path, is_outer: true, runs: Arc::default() }
    }

    /// The result, and how often the inner and the outer query ran for it.
    fn ask(&self, store: &Store) -> (usize, [usize; 2]) {
        (store.reader().query(self.clone()), [0, 1].map(|index| self.runs[index].swap(0, Ordering::Relaxed)))
    }
}

fn store_with(texts: &[(&str, &str)]) -> (Arc<MemoryFiles>, Store) {
    let files = Arc::new(MemoryFiles::default());
    texts.iter().for_each(|(path, text)| files.write(path, text));
    (files.clone(), Store::new(files))
}

fn text(path: &str, text: &str) -> Layer {
    Layer::from_iter([(path.into(), Version::File(text.as_bytes().into()))])
}

fn links(all: &[(&str, &str)]) -> Layer {
    all.iter().map(|(path, target)| (path.into(), Version::Link(target.into()))).collect()
}

#[test]
fn a_query_runs_again_only_if_a_result_that_it_used_differs() {
    let ((files, mut store), length) = (store_with(&[("/w/a", "1"), ("/w/b", "")]), Length::of("/w/a"));
    assert_eq!(length.ask(&store), (2, [1, 1]));
    for (path, text, expected) in [
        ("/w/b", "other", (2, [0, 0])),
        ("/w/new", "", (2, [0, 0])),
        ("/w/a", "1", (2, [0, 0])),
        ("/w/a", "2", (2, [1, 0])),
        ("/w/a", "22", (4, [1, 1])),
    ] {
        files.write(path, text);
        store.changed(Path::new(path));
        assert_eq!(length.ask(&store), expected, "{path} {text}");
    }
}

#[test]
fn a_path_is_the_same_file_however_it_is_spelled() {
    let ((files, mut store), length) = (store_with(&[("/w/a/b", "1")]), Length::of("/w//a/./b"));
    for (spelling, text) in [("/w/a/b", "22"), ("/w/a//b", "333"), ("/w/a/", "4444")] {
        length.ask(&store);
        files.write("/w/a/b", text);
        store.changed(Path::new(spelling));
        assert_eq!(length.ask(&store).0, 2 * text.len(), "{spelling}");
    }
}

#[test]
fn a_folder_that_changes_outdates_all_that_is_under_it() {
    let ((files, mut store), length) = (store_with(&[("/w/a/b/c", "1")]), Length::of("/w/a/b/c"));
    length.ask(&store);
    files.write("/w/a/b/c", "22");
    store.changed(Path::new("/w/a"));
    assert_eq!(length.ask(&store).0, 4);
}

#[test]
fn a_new_file_brings_the_folders_above_it() {
    let (files, mut store) = store_with(&[("/w/a", "")]);
    let state = |store: &Store| (store.reader().has("/w".as_ref(), "b"), store.reader().resolve("/w/b/c".as_ref()));
    assert_eq!(state(&store), (false, None));
    files.write("/w/b/c/d", "");
    store.changed(Path::new("/w/b/c/d"));
    assert_eq!(state(&store), (true, Some("/w/b/c".into())));
}

#[test]
fn a_snapshot_keeps_its_version_and_hands_its_work_to_the_latest_one() {
    let (_, mut store) = store_with(&[("/w/a", "1"), ("/w/b", "1")]);
    let (snapshot, edited, other) = (store.clone(), Length::of("/w/a"), Length::of("/w/b"));
    store.update(text("/w/a", "22"), &[]);
    store.update(text("/w/a", "333"), &[]);
    assert_eq!([edited.ask(&snapshot), other.ask(&snapshot)], [(2, [1, 1]); 2]);
    assert_eq!([edited.ask(&store), other.ask(&store)], [(6, [1, 1]), (2, [0, 0])]);
}

#[test]
fn forks_and_changed_snapshots_affect_no_other_store() {
    let ((_, mut store), length) = (store_with(&[("/w/a", "1")]), Length::of("/w/a"));
    let (fork, mut branch) = (store.fork(text("/w/a", "22")), store.clone());
    branch.update(text("/w/a", "333"), &[]);
    store.update(text("/w/b", ""), &[]);
    assert_eq!([&fork, &branch, &store, &fork].map(|store| length.ask(store).0), [4, 6, 2, 4]);
}

#[test]
fn a_read_depends_on_every_link_on_its_way() {
    let ((files, mut store), length) = (store_with(&[("/w/x/a", "1"), ("/w/y/a", "22")]), Length::of("/w/first"));
    for (target, expected) in [("x", 2), ("./y", 4), ("/w/z", 0)] {
        store.update(links(&[("/w/first", "x/../second/a"), ("/w/second", target)]), &[]);
        assert_eq!(length.ask(&store).0, expected, "{target}");
    }
    let kind = |store: &Store| store.reader().listing(Path::new("/w"))[0].kind;
    assert_eq!(kind(&store), EntryKind::Other);
    files.write("/w/z/a", "333");
    store.changed(Path::new("/w/z/a"));
    assert_eq!((length.ask(&store).0, kind(&store)), (6, EntryKind::File));
}

#[test]
fn loops_of_links_and_endless_paths_lead_nowhere() {
    let store = store_with(&[]).1.fork(links(&[("/a", "a/a/a"), ("/b", "c"), ("/c", "b"), ("/d", "d/../d/../d")]));
    for path in ["/a", "/a/a", "/b", "/d", &"/e".repeat(100_000)] {
        assert_eq!(store.reader().resolve(Path::new(path)), None);
    }
}

#[test]
fn a_file_whose_links_are_not_followed_is_not_read() {
    let deep = "/a".repeat(600);
    let (_, store) = store_with(&[(&deep, "text")]);
    assert!(store.reader().resolve(deep.as_ref()).is_none() && store.reader().bytes(deep.as_ref()).is_err());
}

#[test]
fn cancelled_work_leaves_nothing_behind() {
    let ((_, store), length) = (store_with(&[("/w/a", "1")]), Length::of("/w/a"));
    let (mut cancelled, token) = (store.clone(), Cancellation::default());
    cancelled.cancel_with(token.clone());
    token.cancel();
    assert_eq!(catch_cancellation(|| catch_crash(|| length.ask(&cancelled))), None);
    assert_eq!(length.ask(&store), (2, [1, 1]));
}
