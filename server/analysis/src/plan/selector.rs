//! Finds the values that a root expects for its workspace, or for a variable that selects its environment.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use foreplan_syntax::{Expr, ExprKind, Name};
use foreplan_value::{Marks, Value};
use rustc_hash::FxHashMap;

use super::context::Context;
use super::evaluator::Evaluator;
use super::instance::Inputs;
use super::selector_uses::{SelectorUses, Use, UseKind};
use super::{Instance, Phase};
use crate::{At, Reader, Root};

/// A table with more keys than this lists something other than the environments of one root.
const MAX_KEYS: usize = 12;
/// No table has this key, so a key expression that gives a real key for it does not depend on the selector.
const UNLIKELY_VALUE: &str = "\u{1}";
const DEFAULT: &str = "default";
/// An entry whose keys all have one of these words was copied from a template.
const PLACEHOLDER_WORDS: [&str; 3] = ["example", "placeholder", "todo"];

/// An input that decides which environment a root is run for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selector {
    Workspace,
    Variable(Name),
}

/// How the configuration shows that a selector takes a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// The validation of the variable allows only some values.
    Validation,
    /// Every plan looks the selector up in a table, so it must have one of the keys.
    Table,
    /// It is compared with the value, and may have any other too.
    Comparison,
}

/// One value of a selector.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SelectorValue {
    pub value: Name,
    /// The value without the prefix or the suffix that the configuration removes from it.
    pub short_name: Name,
    pub evidence: Evidence,
    /// The file that has the evidence.
    pub file: Arc<Path>,
    /// Its entry in a table has few of the keys that another entry has, as a placeholder does.
    pub looks_unfinished: bool,
}

/// The values for which there is the strongest evidence, sorted.
pub fn selector_values(reader: &Reader, root: &Root, selector: &Selector) -> Vec<SelectorValue> {
    let uses = SelectorUses::of(&root.tree.module, selector);
    let mut search = Search { reader, root, selector, instances: RefCell::default(), affixes: Vec::new() };
    search.affixes = uses.affixes.iter().filter_map(|affix| search.evaluate(*affix, None)?.as_str().cloned()).collect();
    search.affixes.retain(|affix| !affix.is_empty());
    search.affixes.sort();
    search.affixes.dedup();
    for evidence in [Evidence::Validation, Evidence::Table, Evidence::Comparison] {
        let mut values: Vec<SelectorValue> =
            uses.all.iter().filter(|it| it.evidence == evidence).flat_map(|it| search.values_from(it)).collect();
        // A shared file may compare the workspace with that of another root, which lacks this root's prefix.
        if values.iter().any(|it| it.short_name != it.value) {
            values.retain(|it| it.short_name != it.value);
        }
        values.sort_by(|left, right| {
            left.value.cmp(&right.value).then(right.looks_unfinished.cmp(&left.looks_unfinished))
        });
        values.dedup_by(|later, first| later.value == first.value);
        if (1..=MAX_KEYS).contains(&values.len()) {
            return values;
        }
    }
    Vec::new()
}

struct Search<'a> {
    reader: &'a Reader<'a>,
    root: &'a Root,
    selector: &'a Selector,
    /// The root module for each value of the selector that was tried. Its objects are evaluated only when they are read.
    instances: RefCell<FxHashMap<Option<Name>, Instance>>,
    /// The texts that the configuration removes from the selector.
    affixes: Vec<Name>,
}

impl Search<'_> {
    fn values_from(&self, used: &Use) -> Vec<SelectorValue> {
        let mut expr = used.other.node.clone();
        if let (UseKind::Key(Some(length)), ExprKind::Traversal(traversal)) = (used.kind, &mut expr.kind) {
            traversal.accesses = traversal.accesses[..length].into();
        }
        let Some(other) = self.evaluate(used.other.with(&expr), None).filter(|it| !it.trail.has(Marks::HIDDEN)) else {
            return Vec::new();
        };
        let keys: Vec<(Name, bool)> = match used.kind {
            UseKind::Key(_) => keys_of(&other),
            UseKind::Equal => other.as_str().map(|text| (text.clone(), false)).into_iter().collect(),
            UseKind::Member => {
                other.items().into_iter().flatten().filter_map(|it| Some((it.as_str()?.clone(), false))).collect()
            }
        };
        if keys.len() > MAX_KEYS {
            return Vec::new();
        }
        let value_for = |(key, looks_unfinished): (Name, bool)| {
            let (value, file) = (self.value_giving(used.key, &key)?, used.key.source.path.clone());
            let short_name = self.short_name(&value);
            Some(SelectorValue { value, short_name, evidence: used.evidence, file, looks_unfinished })
        };
        // `default` is a fallback entry, or a workspace that the configuration refuses to run in.
        let is_real = |(key, _): &(Name, bool)| {
            !key.is_empty()
                && !key.contains(['{', '$', '<'])
                && (key != DEFAULT || used.evidence != Evidence::Comparison)
        };
        keys.into_iter().filter(is_real).filter_map(value_for).collect()
    }

    /// The value of the selector for which an expression gives `key`.
    fn value_giving(&self, expr: At<Expr>, key: &Name) -> Option<Name> {
        let gives_key = |value: &Name| self.evaluate(expr, Some(value)).is_some_and(|it| it.as_str() == Some(key));
        let folder = self.root.folder().file_name().unwrap_or_default().display();
        let affixes = self.affixes.iter().filter(|_| key != DEFAULT);
        let with_affix = affixes.flat_map(|affix| [format!("{affix}{key}"), format!("{key}{affix}")]);
        let others = [key.to_string(), format!("{folder}-{key}"), format!("{folder}_{key}")];
        with_affix.chain(others).map(Name::from).find(gives_key).filter(|_| !gives_key(&UNLIKELY_VALUE.into()))
    }

    fn short_name(&self, value: &str) -> Name {
        let stripped =
            self.affixes.iter().filter_map(|it| value.strip_prefix(it.as_str()).or(value.strip_suffix(it.as_str())));
        let shortest = stripped.map(|rest| rest.trim_matches(['-', '_', '.'])).filter(|rest| !rest.is_empty());
        shortest.min_by_key(|rest| rest.len()).unwrap_or(value).into()
    }

    /// None if the expression fails, as it does when it needs the members of a loop around it.
    fn evaluate(&self, expr: At<Expr>, selected: Option<&Name>) -> Option<Value> {
        let mut context = Context::new(self.reader.store, self.root, Phase::Create, None);
        let mut instances = self.instances.borrow_mut();
        let instance = instances
            .entry(selected.cloned())
            .or_insert_with(|| Instance::new(self.root.tree.clone(), Inputs::default(), 0));
        match (self.selector, selected) {
            (Selector::Workspace, _) => context.workspace = selected,
            (Selector::Variable(name), Some(value)) => {
                let index = self.root.tree.module.variables.get_index_of(name)?;
                instance.variables[index].get_or_init(|| Value::string(value.clone()));
            }
            (Selector::Variable(_), None) => {}
        }
        let evaluator = Evaluator::new(&context, instance, None).for_a_question();
        let value = foreplan_value::evaluate(expr.node, expr.source.id, &evaluator, &[]);
        self.reader.depend_on(&evaluator.reader.dependencies());
        value.ok()
    }
}

/// The keys of a table, each with whether its entry is a placeholder, or has fewer than half of the keys of the largest.
fn keys_of(table: &Value) -> Vec<(Name, bool)> {
    let entries = table.entries().unwrap_or_default();
    let names =
        |entry: &Value| entry.as_mapping().map(|it| it.entries().iter().map(|(name, _)| name.clone()).collect());
    let largest: Vec<Name> =
        entries.iter().filter_map(|(_, entry)| names(entry)).max_by_key(Vec::len).unwrap_or_default();
    let is_placeholder = |name: &Name| name.split('_').any(|word| PLACEHOLDER_WORDS.contains(&word));
    let is_unfinished = |own: Vec<Name>| {
        own.iter().filter(|name| largest.contains(name)).count() * 2 < largest.len()
            || !own.is_empty() && own.iter().all(is_placeholder)
    };
    entries.iter().map(|(key, entry)| (key.clone(), names(entry).is_some_and(is_unfinished))).collect()
}
