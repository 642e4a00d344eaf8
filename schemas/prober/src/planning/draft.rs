//! Writes configurations for one resource type, and learns from the provider's objections to them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use foreplan_schemas::{Block, Type};
use regex_lite::Regex;

use super::guess::{Samples, pattern};
use super::member::{self, Member, is_within, join, members};
use crate::plugin::{Problem, Value};

/// What to write at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pick {
    Absent,
    /// By its index. For a block, the index is passed on to its required arguments.
    Sample(usize),
    /// One more element in a collection or a repeated block.
    Longer,
    Unknown,
    UnknownElement,
}

/// A configuration holds these, the blocks around them, and whatever is required. The empty path is the resource.
pub type Picks = BTreeMap<String, Pick>;

pub fn edit(path: &str, pick: Pick) -> Picks {
    [(path.to_owned(), pick)].into()
}

pub struct Draft<'a> {
    root: &'a Block,
    /// With the number of times that each was repaired.
    learnt: BTreeMap<String, (Samples, usize)>,
    /// Required by validation, though not by the schema.
    needed: BTreeSet<String>,
    /// Samples that the smallest configuration needs in place of the first.
    pinned: Picks,
    /// Pairs that may not be set together, in both orders.
    rivals: BTreeSet<(String, String)>,
}

impl<'a> Draft<'a> {
    pub fn new(root: &'a Block) -> Self {
        Self { root, learnt: BTreeMap::new(), needed: BTreeSet::new(), pinned: Picks::new(), rivals: BTreeSet::new() }
    }

    pub fn write(&self, picks: &Picks) -> Value {
        self.object(self.root, "", picks, if let Some(Pick::Sample(index)) = picks.get("") { *index } else { 0 })
    }

    /// Makes these part of every configuration that has the blocks around them.
    pub fn require(&mut self, picks: Picks) {
        self.needed.extend(picks.keys().cloned());
        self.pinned.extend(picks.into_iter().filter(|(_, pick)| *pick != Pick::Sample(0)));
    }

    pub fn is_needed(&self, path: &str, member: Member) -> bool {
        member.is_required() || self.needed.contains(path)
    }

    pub fn rivals_of(&self, path: &str) -> impl Iterator<Item = &str> {
        let from_here = self.rivals.range((path.to_owned(), String::new())..);
        from_here.take_while(move |(first, _)| first == path).map(|(_, rival)| rival.as_str())
    }

    /// Sets `path` and leaves out whatever conflicts with it, or with the blocks around it.
    pub fn only(&self, path: &str, pick: Pick) -> Picks {
        let around = path.match_indices('.').map(|(end, _)| &path[..end]).chain([path]);
        let rivals = around.flat_map(|outer| self.rivals_of(outer)).filter(|rival| !is_within(path, rival));
        rivals.map(|rival| (rival.to_owned(), Pick::Absent)).chain([(path.to_owned(), pick)]).collect()
    }

    pub fn samples(&self, path: &str, ty: &Type) -> Samples {
        match self.learnt.get(path) {
            Some((samples, _)) => samples.clone(),
            None if *innermost(ty) == Type::Number => Samples::for_number(),
            None => Samples::for_name(member::last_name(path)),
        }
    }

    pub fn sample(&self, path: &str, ty: &Type, index: usize) -> Value {
        let text = || {
            let mut values = self.samples(path, ty).values;
            values.swap_remove(index % values.len())
        };
        match ty {
            Type::Bool => Value::Bool(index % 2 == 1),
            Type::Number => Value::Number(text().parse().unwrap_or(index as f64)),
            Type::String => Value::String(text().into()),
            Type::Dynamic => Value::Typed(br#""string""#.to_vec(), Box::new(Value::String(text().into()))),
            Type::List(element) | Type::Set(element) => Value::List(vec![self.sample(path, element, index)]),
            Type::Map(element) => Value::Map([("key".into(), self.sample(path, element, index))].into()),
            Type::Tuple(elements) => Value::List(elements.iter().map(|ty| self.sample(path, ty, index)).collect()),
            Type::Object(fields) => Value::Map(
                fields.iter().map(|(name, ty)| (name.clone(), self.sample(&join(path, name), ty, index))).collect(),
            ),
        }
    }

    fn object(&self, block: &Block, parent: &str, picks: &Picks, index: usize) -> Value {
        let field = |member: Member| {
            let path = join(parent, member.name());
            let holds_a_pick = || {
                let later = picks.range(format!("{path}.")..);
                later.take_while(|(inner, _)| is_within(inner, &path)).any(|(_, pick)| *pick != Pick::Absent)
            };
            let implied = || self.is_needed(&path, member) || (member.inner().is_some() && holds_a_pick());
            let pick = picks
                .get(&path)
                .or(self.pinned.get(&path))
                .copied()
                .or_else(|| implied().then_some(Pick::Sample(index)));
            (member.name().clone(), self.value(member, &path, pick.unwrap_or(Pick::Absent), picks))
        };
        Value::Map(members(block).map(field).collect())
    }

    fn value(&self, member: Member, path: &str, pick: Pick, picks: &Picks) -> Value {
        if let (Some((nesting, block)), false) = (member.inner(), pick == Pick::Absent) {
            let first = if let Pick::Sample(index) = pick { index } else { 0 };
            let mut elements = vec![self.object(block, path, picks, first)];
            if pick == Pick::Longer {
                let second = |(path, pick): (&String, &Pick)| {
                    (path.clone(), if *pick == Pick::Sample(0) { Pick::Sample(1) } else { *pick })
                };
                elements.push(self.object(block, path, &picks.iter().map(second).collect(), 1));
            }
            return member::collect(nesting, elements);
        }
        match (pick, member.leaf_type()) {
            (Pick::Absent, _) | (_, None) => member.absent(),
            (Pick::Sample(index), Some(ty)) => self.sample(path, ty, index),
            (Pick::Longer, Some(Type::List(ty) | Type::Set(ty))) => {
                Value::List(vec![self.sample(path, ty, 0), self.sample(path, ty, 1)])
            }
            (Pick::Longer, Some(Type::Map(ty))) => Value::Map(
                [("key".into(), self.sample(path, ty, 0)), ("other".into(), self.sample(path, ty, 1))].into(),
            ),
            (Pick::Longer, Some(ty)) => self.sample(path, ty, 1),
            (Pick::UnknownElement, Some(Type::List(_) | Type::Set(_))) => Value::List(vec![Value::Unknown]),
            (Pick::UnknownElement, Some(Type::Map(_))) => Value::Map([("key".into(), Value::Unknown)].into()),
            (Pick::Unknown | Pick::UnknownElement, _) => Value::Unknown,
        }
    }

    /// Whether anything was learnt. With `add_missing`, what the provider asks for is written from now on.
    pub fn learn(&mut self, problems: &[Problem], add_missing: bool) -> bool {
        static INDICES: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[Value\(.*?\)\]|\[[\d*]+\]|\.\d+\b"));
        static CONFLICT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"conflicts with ([\w.]+)|only one of `[^`]*` can be specified, but `([^`]*)`|"([\w.]+)" cannot be specified when|attributes specified when one \(and only one\) of \[([^\]]*)\]"#,
            )
        });
        static MISSING: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"one of `([^`]*)` must be specified|(?:No attribute specified when one \(and only one\) of|At least one attribute out of|one of these attributes must be configured:) \[([^\]]*)\]|Block (\S+) must have a configuration value|Attribute (\S+) (?:list|set) must contain at least",
            )
        });
        let before = (self.needed.len(), self.rivals.len());
        let mut repaired = BTreeSet::new();
        for problem in problems {
            let message = INDICES.replace_all(&problem.message, "");
            let path = full_path(&problem.path, &message);
            let named = |regex: &Regex| {
                Some(self.resolve(regex.captures(&message)?.iter().skip(1).flatten().next()?.as_str(), &path))
            };
            if let Some(rivals) = named(&CONFLICT) {
                for rival in rivals.into_iter().filter(|rival| *rival != path) {
                    self.rivals.extend([(path.clone(), rival.clone()), (rival, path.clone())]);
                }
            } else if let Some(options) = named(&MISSING) {
                if add_missing && !options.iter().any(|option| self.needed.contains(option)) {
                    self.needed.extend(options.into_iter().next());
                }
            } else if !message.contains("be specified")
                && !repaired.contains(&path)
                && self.repair(&path, &problem.message)
            {
                repaired.insert(path);
            }
        }
        !repaired.is_empty() || before != (self.needed.len(), self.rivals.len())
    }

    /// The paths in a list from an error, which may be absolute or beside `near`.
    fn resolve(&self, list: &str, near: &str) -> Vec<String> {
        let exists = |path: &String| member::find(self.root, path).is_some_and(Member::is_settable);
        let resolve = |name: &str| {
            [name.to_owned(), join(member::parent(near), member::last_name(name))].into_iter().find(exists)
        };
        list.split(',').filter_map(resolve).collect()
    }

    fn repair(&mut self, path: &str, message: &str) -> bool {
        let Some(ty) = self.type_at(path) else { return false };
        let is_number = match innermost(ty) {
            Type::Number => true,
            Type::String => false,
            _ => return false,
        };
        let (old, attempt) = (self.samples(path, ty), self.learnt.get(path).map_or(0, |(_, attempt)| *attempt));
        // Choices came from the provider itself, so a later objection is about something else.
        let is_settled = old.ordered && !is_number;
        let Some(new) = old.repaired(message, is_number, attempt).filter(|new| *new != old && !is_settled) else {
            return false;
        };
        self.learnt.insert(path.to_owned(), (new, attempt + 1));
        true
    }

    /// Also looks inside attributes whose type is an object.
    fn type_at(&self, path: &str) -> Option<&'a Type> {
        if let Some(member) = member::find(self.root, path) {
            return member.leaf_type();
        }
        let (parent, name) = path.rsplit_once('.')?;
        let Type::Object(fields) = innermost(self.type_at(parent)?) else { return None };
        fields.iter().find(|(field, _)| field == name).map(|(_, ty)| ty)
    }
}

pub fn innermost(ty: &Type) -> &Type {
    match ty {
        Type::List(element) | Type::Set(element) | Type::Map(element) => innermost(element),
        _ => ty,
    }
}

/// A problem's path stops at the first set, but its message usually spells out the rest.
fn full_path(path: &str, message: &str) -> String {
    let words = message.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    let mut longer = words.map(|word| word.trim_end_matches('.')).filter(|word| is_within(word, path));
    longer.next().filter(|_| !path.is_empty()).unwrap_or(path).to_owned()
}
