//! The queries that read the file system. Each follows symbolic links, and depends on every link on the way.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use foreplan_value::FileId;
use rustc_hash::FxHashSet;

use super::reader::Dependency;
use super::{Query, Reader, Store, slot_of};
use crate::source::{Entry, EntryKind, Files, Node, Origin, Source};

/// No operating system follows a longer chain of symbolic links.
const MAX_LINKS: u8 = 64;
/// A path with more names than this is taken not to exist, which bounds the recursion.
const MAX_DEPTH: usize = 500;

impl Reader<'_> {
    /// A file that cannot be read gives an empty source with one error.
    pub fn source(&self, path: &Path) -> Arc<Source> {
        self.query(ReadSource(self.store.id(path)))
    }

    /// A file of any name as `templatefile` reads it, with an empty tree. None if it cannot be read as text.
    pub fn template(&self, path: &Path) -> Option<Arc<Source>> {
        let source = self.source(path);
        (!source.is_unreadable()).then(|| Arc::new(source.without_tree()))
    }

    /// These are not cached, since a data file can be large.
    pub fn bytes(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        self.read(self.store.id(path))
    }

    /// Sorted by name, and empty for a folder that cannot be listed.
    pub fn listing(&self, folder: &Path) -> Arc<[Entry]> {
        self.query(List(self.store.id(folder)))
    }

    pub fn has(&self, folder: &Path, name: &str) -> bool {
        entry_named(&self.listing(folder), name).is_some()
    }

    /// Whether the last component of a path is a symbolic link.
    pub fn is_link(&self, path: &Path) -> bool {
        matches!(self.follow(self.store.id(path), MAX_LINKS).own, Some(Node::Link(_)))
    }

    /// The path with its symbolic links followed, if it exists.
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let target = self.open(self.store.id(path));
        target.kind.map(|_| target.path.to_path_buf())
    }

    /// The path with its symbolic links followed as far as it exists. This does not count as reading it.
    pub fn real_path(&self, path: &Path) -> PathBuf {
        self.follow(self.store.id(path), MAX_LINKS).path.to_path_buf()
    }

    /// A file that is on no disk. If it `is_shown`, trails that lead into it can be located from now on.
    pub(crate) fn generated(&self, path: &Path, text: &str, origin: Origin, is_shown: bool) -> Arc<Source> {
        let id = self.store.id(path);
        let source = Arc::new(Source::new(id, path.into(), Ok(text.as_bytes().into()), None).generated_by(origin));
        if is_shown {
            self.store.assign(ReadSource(id), source.clone());
        }
        source
    }

    fn read(&self, id: FileId) -> io::Result<Arc<[u8]>> {
        let target = self.open(id);
        // The file system says best why a file is missing, but it may find one past the limits here.
        let content = self.store.files.read(&target.path)?;
        target.kind.map(|_| content).ok_or_else(|| io::Error::other("its path cannot be followed"))
    }

    fn follow(&self, id: FileId, links_left: u8) -> LinkDestination {
        self.query(Follow { id, links_left })
    }

    /// Records a read under each name that leads to the file.
    fn open(&self, id: FileId) -> LinkDestination {
        let target = self.follow(id, MAX_LINKS);
        target.links.iter().chain([&id, &target.id]).for_each(|name| self.record(Dependency::content(*name)));
        target
    }
}

impl Store {
    /// None for a file that was not read as a source.
    pub fn source(&self, id: FileId) -> Option<Arc<Source>> {
        let query = ReadSource(id);
        self.cached(&query).or_else(|| self.last_result(&query).map(|_| self.reader().query(query)))
    }

    /// The inputs that are out of date once some paths have changed, and the files have become `now`. Nothing depends on
    /// a path that has no id yet.
    pub(super) fn outdated_by(&self, paths: &[PathBuf], now: &dyn Files) -> Vec<Dependency> {
        let (mut outdated, mut compared) = (Vec::new(), FxHashSet::default());
        for path in paths {
            outdated
                .extend(self.known_id(path).into_iter().flat_map(|id| [Dependency::content(id), Dependency::node(id)]));
            // The folders above may have been created or deleted with it.
            for path in path.ancestors().take_while(|path| compared.insert(*path)) {
                if path.parent().is_some_and(|folder| self.known_id(folder).is_some()) {
                    outdated.extend(self.contradicted_by(path, now.node(path)));
                }
            }
        }
        outdated
    }

    /// What is not cached counts as contradicted, since a snapshot may be computing it.
    fn contradicted_by(&self, path: &Path, node: Option<Node>) -> impl Iterator<Item = Dependency> + use<> {
        let is_followed =
            |id| self.cached(&Follow { id, links_left: MAX_LINKS }).is_some_and(|target| target.own == node);
        let is_listed = |entry: &Option<Entry>| match (entry, &node) {
            (Some(entry), Some(Node::Plain(kind))) => !entry.is_link && entry.kind == *kind,
            (Some(entry), Some(Node::Link(_))) => entry.is_link,
            (entry, node) => entry.is_none() && node.is_none(),
        };
        let folder = path.parent().filter(|_| !self.cached_entry(path).as_ref().is_some_and(is_listed));
        folder
            .map(|it| Dependency::content(self.id(it)))
            .into_iter()
            .chain(self.known_id(path).filter(|id| !is_followed(*id)).map(Dependency::node))
    }

    /// None if the listing of the path's folder is not cached.
    fn cached_entry(&self, path: &Path) -> Option<Option<Entry>> {
        let listing = self.cached(&List(self.id(path.parent()?)))?;
        Some(entry_named(&listing, path.file_name()?.to_str()?).cloned())
    }
}

fn entry_named<'a>(listing: &'a [Entry], name: &str) -> Option<&'a Entry> {
    listing.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok().map(|index| &listing[index])
}

#[derive(Clone, PartialEq)]
struct Follow {
    id: FileId,
    links_left: u8,
}

/// Where a path leads.
#[derive(Clone)]
struct LinkDestination {
    path: Arc<Path>,
    id: FileId,
    /// None if nothing is there.
    kind: Option<EntryKind>,
    /// What is at the path itself, before a link there is followed.
    own: Option<Node>,
    /// The links on the way.
    links: Vec<FileId>,
}

/// It has no `is_same`, so that a folder that was replaced as a whole outdates everything under it.
impl Query for Follow {
    type Value = LinkDestination;

    fn slot(&self) -> u64 {
        slot_of((self.id, self.links_left))
    }

    fn compute(&self, reader: &Reader, _: Option<&LinkDestination>) -> LinkDestination {
        let (store, written) = (reader.store, reader.store.path(self.id));
        let parts = written.parent().zip(written.file_name()).filter(|_| written.iter().count() <= MAX_DEPTH);
        let Some((parent, name)) = parts else {
            let own = written.parent().is_none().then_some(Node::Plain(EntryKind::Folder));
            let kind = own.as_ref().map(|_| EntryKind::Folder);
            return LinkDestination { path: written, id: self.id, kind, own, links: Vec::new() };
        };
        let folder = reader.follow(store.id(parent), self.links_left);
        let id = store.id(&folder.path.join(name));
        let path = store.path(id);
        reader.record(Dependency::node(id));
        // A listing saves a system call.
        let listed = || store.cached_entry(&path)?.filter(|entry| !entry.is_link).map(|entry| Node::Plain(entry.kind));
        // The file system must not follow a link that was not followed here.
        let own = folder
            .kind
            .filter(|kind| *kind == EntryKind::Folder)
            .and_then(|_| listed().or_else(|| store.files.node(&path)));
        let mut target = LinkDestination { path, id, kind: None, own: own.clone(), links: folder.links };
        match own {
            Some(Node::Plain(kind)) => target.kind = Some(kind),
            Some(Node::Link(way)) if self.links_left > 0 => {
                target.links.push(id);
                let mut path = folder.path.to_path_buf();
                for component in way.components() {
                    match component {
                        Component::ParentDir => _ = path.pop(),
                        Component::CurDir => {}
                        name => path.push(name),
                    }
                    let step = reader.follow(store.id(&path), self.links_left - 1);
                    target.links.extend(step.links);
                    path = step.path.to_path_buf();
                    (target.path, target.id, target.kind) = (step.path, step.id, step.kind);
                    // The rest cannot exist, and a loop of links would make it grow without end.
                    if matches!(step.own, Some(Node::Link(_))) && step.kind.is_none() {
                        break;
                    }
                }
                target.links.sort_unstable();
                target.links.dedup();
            }
            _ => {}
        }
        target
    }
}

#[derive(Clone, PartialEq)]
struct List(FileId);

impl Query for List {
    type Value = Arc<[Entry]>;

    fn slot(&self) -> u64 {
        slot_of(self.0)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let folder = reader.open(self.0);
        if folder.kind != Some(EntryKind::Folder) {
            return Arc::default();
        } else if folder.id != self.0 {
            return reader.query(List(folder.id));
        }
        let entry = |(name, node): (String, Node)| match node {
            Node::Plain(kind) => Entry { name, kind, is_link: false },
            Node::Link(_) => {
                let kind = reader.follow(reader.store.id(&folder.path.join(&name)), MAX_LINKS).kind;
                Entry { name, kind: kind.unwrap_or(EntryKind::Other), is_link: true }
            }
        };
        let mut entries: Vec<Entry> = reader.store.files.list(&folder.path).into_iter().map(entry).collect();
        entries.sort();
        entries.into()
    }

    fn is_same(old: &Self::Value, new: &Self::Value) -> bool {
        old == new
    }
}

#[derive(Clone, PartialEq)]
struct ReadSource(FileId);

impl Query for ReadSource {
    type Value = Arc<Source>;

    fn slot(&self) -> u64 {
        slot_of(self.0)
    }

    fn compute(&self, reader: &Reader, earlier: Option<&Arc<Source>>) -> Arc<Source> {
        let (content, path) = (reader.read(self.0), reader.store.path(self.0));
        Arc::new(match reader.unprepared_content(&path, &content) {
            Some(reason) => Source::unprepared(self.0, path, reason),
            None => Source::new(self.0, path, content, earlier),
        })
    }

    fn is_same(old: &Arc<Source>, new: &Arc<Source>) -> bool {
        // A file that cannot be read has no text either.
        old.text == new.text && !old.text.is_empty()
    }
}
