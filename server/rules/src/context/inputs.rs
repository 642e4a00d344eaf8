//! Follows an expression back to the inputs that it is made from, and judges how far a root's inputs are its real ones.

use std::collections::VecDeque;

use std::path::{Path, PathBuf};

use foreplan_analysis::{
    EntryKind, FileKind, Holder, Location, Module, Query, Reader, Target, decode, is_automatic, mentions_workspace,
    rendered_name, repository_of, slot_of,
};
use foreplan_syntax::Span;
use foreplan_workspace::purpose;
use rustc_hash::FxHashSet;

use crate::context::{Context, Visit};
use crate::finding::Note;

/// A caller's argument, a line of a tfvars file or an input of a unit, with the way from it to an expression.
pub(super) struct Input<'a> {
    pub value: Location,
    /// Where it stands. None for a root's input.
    pub visit: Option<&'a Visit<'a>>,
    pub trail: Vec<Note>,
}

impl<'a> Context<'a> {
    /// The inputs that are given, not left to their defaults, and that the text at a place is made from.
    pub(super) fn inputs_of<'b>(&'b self, visit: &'b Visit<'b>, place: &Location) -> Vec<Input<'b>> {
        let module = visit.module();
        let mut queue: VecDeque<(Target, Vec<Note>)> =
            read_at(module, place).into_iter().map(|it| (it, Vec::new())).collect();
        let (mut inputs, mut seen) = (Vec::new(), FxHashSet::default());
        // The workspace is an input too, but no line of a file sets it.
        let reads_workspace = |place: &Location| self.root.workspace.is_some() && mentions_workspace(place.text());
        if reads_workspace(place) {
            return inputs;
        }
        while let Some((target, mut trail)) = queue.pop_front() {
            match target {
                _ if !seen.insert(target) => {}
                Target::Local(index) => {
                    let attribute = module.locals[index].attribute();
                    let location = attribute.location_of(attribute.span);
                    if reads_workspace(&location) && self.root.owns(location.path()) {
                        return Vec::new();
                    }
                    let targets =
                        module.mentions_in(&location).iter().map(|mention| mention.target).collect::<Vec<_>>();
                    trail.insert(
                        0,
                        Note { message: format!("the value passes through `{}`", module.name_of(target)), location },
                    );
                    queue.extend(targets.into_iter().map(|target| (target, trail.clone())));
                }
                Target::Variable(index) => {
                    let name = &module.variables.keys()[index];
                    let (attribute, visit, message) = match &visit.caller {
                        Some(caller) => {
                            let given = caller.declaration().inputs().find(|input| input.name.text == *name);
                            (
                                given,
                                Some(&*caller.visit),
                                format!("the value is passed to `{}` as `{name}`", caller.call.address),
                            )
                        }
                        None => (self.root.assignment_of(name), None, format!("`var.{name}` is set here")),
                    };
                    let places = attribute.map(|it| (it.location_of(it.span), it.location_of(it.value.span)));
                    let of_unit = self.root.unit_input(name).filter(|_| visit.is_none());
                    let places = places.or(of_unit.map(|input| (input.key.clone(), input.expression.clone())));
                    inputs.extend(places.map(|(location, value)| {
                        trail.insert(0, Note { message, location });
                        Input { value, visit, trail }
                    }));
                }
                _ => {}
            }
        }
        inputs
    }

    pub fn may_be_library(&self) -> bool {
        purpose::may_be_library(self.reader, self.root)
    }

    /// False where inputs are seen to come from elsewhere, which may well replace the defaults too.
    pub fn trusts_defaults(&self) -> bool {
        *self.trusts_defaults.get_or_init(|| {
            let may_be_called = self.was_found_by_search && !purpose::shows_use(self.reader, self.root);
            // The files that an environment leaves unread are those of the other environments.
            let has_environment = self.root.variable_files.iter().any(|it| !self.is_loaded_anyway(&it.path));
            let has_unread_inputs = || !has_environment && self.has_unread_inputs();
            !(purpose::lacks_inputs(self.root) || may_be_called || self.may_be_library() || has_unread_inputs())
        })
    }

    fn is_loaded_anyway(&self, file: &Path) -> bool {
        let is_automatic = || file.file_name().is_some_and(|name| is_automatic(&name.to_string_lossy()));
        self.root.unit.is_some() || file.parent() == Some(self.root.folder()) && is_automatic()
    }

    /// Whether a pipeline, a Makefile or direnv in the repository sets variables in the environment.
    pub fn sets_variables_in_scripts(&self) -> bool {
        scripts_mention(self.reader, self.root.folder(), &["TF_VAR_"])
    }

    /// Whether files lie in or just below the root's folder that may be passed to it, or samples of such files.
    pub fn has_unread_inputs(&self) -> bool {
        let is_unread = |path: &Path| self.root.variable_files.iter().all(|it| *it.path != *path);
        let is_sample = |name: &str| {
            rendered_name(name).is_some_and(|it| {
                FileKind::of(Path::new(it)) == FileKind::Variables && is_unread(&self.root.folder().join(it))
            })
        };
        has_variable_files(self.reader, self.root.folder(), is_unread)
            || self.reader.listing(self.root.folder()).iter().any(|entry| is_sample(&entry.name))
    }
}

/// Whether a variable file that `counts` lies in a folder or directly below it.
pub fn has_variable_files(reader: &Reader, folder: &Path, counts: impl Fn(&Path) -> bool) -> bool {
    let is_input = |path: PathBuf| FileKind::of(&path) == FileKind::Variables && counts(&path);
    let holds_inputs = |folder: &Path| reader.listing(folder).iter().any(|it| is_input(folder.join(&it.name)));
    let listing = reader.listing(folder);
    let mut inner = listing.iter().filter(|it| it.kind == EntryKind::Folder && !it.name.starts_with('.'));
    holds_inputs(folder) || inner.any(|entry| holds_inputs(&folder.join(&entry.name)))
}

/// Whether a pipeline, a Makefile or direnv file that may apply to a folder contains one of the words.
pub fn scripts_mention(reader: &Reader, folder: &Path, words: &'static [&'static str]) -> bool {
    let scripts =
        [".envrc", ".env", ".gitlab-ci.yml", "atlantis.yaml", "azure-pipelines.yml", "Jenkinsfile", "Makefile"];
    let mentions = |file: PathBuf| reader.query(SearchScript { file, words });
    let Some(top) = repository_of(reader, folder) else { return false };
    let workflows = top.join(".github").join("workflows");
    let above = folder.ancestors().take_while(|folder| folder.starts_with(top));
    let mut named = above.flat_map(|folder| scripts.map(|name| (folder, name)));
    named.any(|(folder, name)| reader.has(folder, name) && mentions(folder.join(name)))
        || reader.listing(&workflows).iter().any(|entry| mentions(workflows.join(&entry.name)))
}

/// All the roots of a repository ask about the same scripts.
#[derive(Clone, PartialEq, Hash)]
struct SearchScript {
    file: PathBuf,
    words: &'static [&'static str],
}

impl Query for SearchScript {
    type Value = bool;

    fn slot(&self) -> u64 {
        slot_of(self)
    }

    fn compute(&self, reader: &Reader, _: Option<&bool>) -> bool {
        reader.bytes(&self.file).is_ok_and(|bytes| self.words.iter().any(|word| decode(&bytes).contains(word)))
    }

    fn is_same(old: &bool, new: &bool) -> bool {
        old == new
    }
}

/// An expression that names no object is made from the members of what is repeated over around it.
pub(super) fn read_at(module: &Module, place: &Location) -> Vec<Target> {
    let within = |span: Span| {
        let place = Location { source: place.source.clone(), span };
        module.mentions_in(&place).iter().map(|mention| mention.target).collect::<Vec<_>>()
    };
    let mut targets = within(place.span);
    let Some(attribute) = place.source.attribute_at(place.span.start) else { return targets };
    let mut names_something = false;
    attribute.value.walk(&mut |expr| {
        names_something |=
            place.span.contains(expr.span) && matches!(expr.kind, foreplan_syntax::ExprKind::Variable(_));
    });
    if targets.is_empty() && names_something {
        targets = within(attribute.span);
    }
    if targets.is_empty() && names_something || place.text().contains("each.") {
        let blocks = place.source.attribute_around(attribute.id).map(|(blocks, _)| blocks).unwrap_or_default();
        let repeated = blocks.iter().rev().filter_map(|block| block.body.attribute("for_each"));
        targets.extend(repeated.flat_map(|for_each| within(for_each.span)));
    }
    // A validation is about its own variable.
    let own = module.mentions_in(place).iter().find_map(|mention| match mention.holder {
        Some(Holder::Object(own @ Target::Variable(_))) => Some(own),
        _ => None,
    });
    own.map_or(targets, |own| vec![own])
}
