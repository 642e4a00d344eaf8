//! Follows a resource or a module call through a rename by the expressions that refer to it.
//!
//! If an argument reads `aws_ebs_volume.primary` before the edit and `aws_ebs_volume.writer` after it, and is otherwise
//! the same, then `writer` is the new name of `primary`.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use foreplan_analysis::{AddressStep, Holder, InstanceKey, Key, Mention, Module, ModuleNode, Target};
use foreplan_syntax::{Access, ExprKind, Name, Span};
use foreplan_value::fingerprint;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::moves::module_at;
use crate::state::Object;

pub(super) struct Referrers<'a> {
    base: &'a ModuleNode,
    head: &'a ModuleNode,
    /// The new name of each block that `moved` blocks rename, by the folder of its module and its old name.
    moved: FxHashMap<(&'a Path, &'a str), &'a Name>,
    /// A cache, by the folders of the old and the new module.
    successors: RefCell<FxHashMap<[&'a Path; 2], Rc<Successors>>>,
}

/// A block, with the key of one instance if the reference spells it out.
type Referenced = (Name, Option<InstanceKey>);

/// What the references to each old block or instance name after the edit.
type Successors = FxHashMap<Referenced, FxHashSet<Referenced>>;

impl<'a> Referrers<'a> {
    pub fn new(base: &'a ModuleNode, head: &'a ModuleNode, objects: &'a [Object]) -> Self {
        let mut moved = FxHashMap::default();
        for Object { applied_at, address, .. } in objects.iter().filter(|it| it.applied_at.len() == it.address.len()) {
            for depth in (0..address.len()).filter(|depth| applied_at[*depth].0 != address[*depth].0) {
                let folder = module_at(base, &applied_at[..depth]).map(|node| &*node.module.folder);
                moved.extend(folder.map(|folder| ((folder, applied_at[depth].0.as_str()), &address[depth].0)));
            }
        }
        Referrers { base, head, moved, successors: RefCell::default() }
    }

    /// The address that the references to a deleted object, and to the calls around it, now lead to.
    pub fn expected_address(&self, old: &Object) -> Option<Vec<AddressStep>> {
        let mut expected: Vec<AddressStep> = Vec::new();
        (old.applied_at.len() == old.address.len()).then_some(())?;
        for (depth, ((name, key), current)) in old.applied_at.iter().zip(&old.address).enumerate() {
            let successors = self.successors(&old.applied_at[..depth], &expected)?;
            let only = |key: Option<InstanceKey>| {
                let all = successors.get(&(name.clone(), key)).filter(|all| all.len() == 1)?;
                all.iter().next().cloned()
            };
            let step = only(Some(key.clone())).or_else(|| only(None));
            expected.push(step.map_or_else(|| current.clone(), |(name, key)| (name, key.unwrap_or(current.1.clone()))));
        }
        Some(expected)
    }

    /// Whether the references to a deleted object now lead to some other block than the one at `new`.
    pub fn contradict(&self, old: &Object, new: &[AddressStep]) -> bool {
        let leads_elsewhere = |depth: usize| {
            let name = &old.applied_at[depth].0;
            let successors = self.successors(&old.applied_at[..depth], &new[..depth]);
            let all = successors.as_ref().and_then(|it| it.get(&(name.clone(), None)));
            all.is_some_and(|all| [name, &new[depth].0].iter().all(|it| !all.contains(&((*it).clone(), None))))
        };
        old.applied_at.len() == new.len() && (0..new.len()).any(leads_elsewhere)
    }

    fn successors(&self, old_calls: &[AddressStep], new_calls: &[AddressStep]) -> Option<Rc<Successors>> {
        let (old, new) = (&*module_at(self.base, old_calls)?.module, &*module_at(self.head, new_calls)?.module);
        let find = || {
            let renamed = |holder: &str| self.moved.get(&(&*old.folder, holder)).map(|name| name.to_string());
            let (after, mut successors) = (references(new, |_| None), Successors::default());
            for (site, (name, key)) in references(old, renamed) {
                let Some((new_name, new_key)) = after.get(&site) else { continue };
                successors.entry((name.clone(), None)).or_default().insert((new_name.clone(), None));
                if key.is_some() && new_key.is_some() {
                    successors.entry((name, key)).or_default().insert((new_name.clone(), new_key.clone()));
                }
            }
            Rc::new(successors)
        };
        Some(self.successors.borrow_mut().entry([&old.folder, &new.folder]).or_insert_with(find).clone())
    }
}

/// Lists each reference to a resource or a call, by a hash of its context: the object that contains it, the surrounding
/// argument or block without such references, and its position among them.
fn references(module: &Module, renamed: impl Fn(&str) -> Option<String>) -> FxHashMap<u64, Referenced> {
    let of_blocks = module.mentions().iter().filter(|it| matches!(it.target, Target::Resource(_) | Target::Call(_)));
    let located: Vec<(&Mention, Span)> = of_blocks.filter_map(|it| Some((it, item_around(module, it)?))).collect();
    let (mut found, mut repeats) = (FxHashMap::default(), FxHashMap::<u64, usize>::default());
    for in_item in located.chunk_by(|left, right| (left.0.source, left.1) == (right.0.source, right.1)) {
        let (first, item) = in_item[0];
        let holder = match first.holder {
            Some(Holder::Object(target)) => module.name_of(target),
            Some(Holder::Output(index)) => format!("output.{}", module.outputs.keys()[index]),
            _ => continue,
        };
        let (source, mut text, mut done) = (&module.sources[first.source], String::new(), item.start);
        let mut referenced = Vec::new();
        for (mention, _) in in_item {
            let (name, key) = (module.name_of(mention.target), literal_key(mention));
            text += source.slice(Span { start: done, end: mention.span.start });
            text += name.rsplit_once('.').map_or("", |(kind, _)| kind);
            done = key.as_ref().map_or(mention.span.end, |(_, span)| span.end);
            referenced.push((name.into(), key.map(|(key, _)| InstanceKey::Known(key))));
        }
        text += source.slice(Span { start: done, end: item.end });
        text.retain(|character| !character.is_whitespace());
        let site = fingerprint((renamed(&holder).unwrap_or(holder), text));
        let repeat = *repeats.entry(site).and_modify(|count| *count += 1).or_default();
        found.extend(
            referenced.into_iter().enumerate().map(|(position, it)| (fingerprint((site, repeat, position)), it)),
        );
    }
    found
}

/// Finds the argument or nested block of a top-level block that contains a reference.
fn item_around(module: &Module, mention: &Mention) -> Option<Span> {
    fn around<T>(items: &[T], span_of: fn(&T) -> Span, inner: Span) -> Option<&T> {
        let before = &items[..items.partition_point(|item| span_of(item).start <= inner.start)];
        before.last().filter(|item| span_of(item).contains(inner))
    }
    let body = &around(&module.sources[mention.source].tree.body.blocks, |it| it.span, mention.span)?.body;
    let attribute = around(&body.attributes, |it| it.span, mention.span).map(|it| it.span);
    attribute.or_else(|| Some(around(&body.blocks, |it| it.span, mention.span)?.span))
}

fn literal_key(mention: &Mention) -> Option<(Key, Span)> {
    let Access::Index(key, span) = mention.accesses.first()? else { return None };
    match &key.kind {
        ExprKind::String(name) => Some((Key::Name(name.clone()), *span)),
        ExprKind::Number(digits) => Some((Key::Index(digits.parse().ok()?), *span)),
        _ => None,
    }
}
