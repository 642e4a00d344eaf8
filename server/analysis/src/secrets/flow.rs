//! Follows a secret from the place that uses it back to the literals and inputs that it is made from.
//!
//! This reads the syntax and not a plan, because a secret in a branch that is not taken, in an overridden default or in
//! a block without instances is still a secret. Each module is followed once, for all its callers together.

use std::path::Path;

use foreplan_schemas::conventions::is_public_name;
use foreplan_syntax::{Call, Expr, ExprKind, Name, TemplatePart};
use foreplan_value::Site;
use rustc_hash::{FxHashMap, FxHashSet};

use super::redefinitions::Redefinitions;
use super::references::{LoopVariables, OptionalDefaults};
use super::text::Extent;
use super::{SecretPath, Secrets, Selector};
use crate::{At, Declaration, ModuleNode, Root};

/// Past these limits a path is cut short, so that more of the value counts as secret. That bounds the work on any input.
const MAX_PATH_LENGTH: usize = 8;
const MAX_PATHS: usize = 128;

/// Functions whose result has the members of their arguments, at the same depth.
const SHAPE_PRESERVING: [&str; 15] = [
    "coalesce",
    "coalescelist",
    "compact",
    "concat",
    "distinct",
    "flatten",
    "merge",
    "nonsensitive",
    "one",
    "optional",
    "sensitive",
    "tolist",
    "tomap",
    "toset",
    "try",
];

/// How sure it is that a value is a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Certainty {
    /// A schema or a declaration says so. All of a constant is masked, including its keys.
    Declared,
    /// Its name says so, or it flows into a secret.
    Inferred,
    /// It is written in an argument that has no schema. It is masked there, but the value is not marked.
    Possible,
    /// It flows into such an argument. This hides only what comes from outside the configuration files.
    PossibleSource,
}

/// What gives the names in an expression their meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    /// An index into [`Flow::modules`].
    Module(usize),
    VariableFile,
    Terragrunt,
}

pub(super) struct Flow<'a> {
    pub root: &'a Root,
    /// One node for each folder, with the root module first.
    pub modules: Vec<&'a ModuleNode>,
    /// For each module, the blocks that call it, with the index of the module that holds each.
    pub callers: Vec<Vec<(usize, &'a Declaration)>>,
    /// For the index of a module and the index of a call in it, the modules that are called.
    pub callees: FxHashMap<(usize, usize), Vec<usize>>,
    /// One for each module.
    pub redefinitions: Vec<Redefinitions<'a>>,
    pub loop_variables: LoopVariables<'a>,
    /// For each type that has been searched.
    pub optional_defaults: FxHashMap<Site, OptionalDefaults<'a>>,
    pub secrets: Secrets,
    pending: Vec<(Owner, At<'a, Expr>, SecretPath, Certainty)>,
    visited: FxHashMap<Site, FxHashSet<(SecretPath, Certainty)>>,
}

impl Certainty {
    pub fn marks_values(self) -> bool {
        matches!(self, Certainty::Declared | Certainty::Inferred)
    }

    /// The certainty for what a reference points to.
    pub fn past_reference(self) -> Certainty {
        if self.marks_values() { Certainty::Inferred } else { Certainty::PossibleSource }
    }
}

impl<'a> Flow<'a> {
    pub fn new(root: &'a Root) -> Self {
        let (nodes, mut modules, mut indices) = (root.tree.all(), Vec::new(), FxHashMap::default());
        let folder = |node: &'a ModuleNode| Path::as_os_str(&node.module.folder);
        for node in &nodes {
            indices.entry(folder(node)).or_insert_with(|| {
                modules.push(*node);
                modules.len() - 1
            });
        }
        let (mut callers, mut callees) = (vec![Vec::new(); modules.len()], FxHashMap::<_, Vec<usize>>::default());
        for node in nodes {
            let caller = indices[folder(node)];
            for (position, (call, child)) in node.module.calls.values().zip(&node.children).enumerate() {
                let Ok(child) = child else { continue };
                let (callee, known) = (indices[folder(child)], callees.entry((caller, position)).or_default());
                if !known.contains(&callee) {
                    known.push(callee);
                    callers[callee].push((caller, call));
                }
            }
        }
        let (loop_variables, optional_defaults, secrets, pending, visited) = Default::default();
        let redefinitions = modules.iter().map(|node| Redefinitions::of(&node.module)).collect();
        Flow {
            root,
            modules,
            callers,
            callees,
            redefinitions,
            loop_variables,
            optional_defaults,
            secrets,
            pending,
            visited,
        }
    }

    pub fn finish(mut self) -> Secrets {
        while let Some((owner, expr, path, certainty)) = self.pending.pop() {
            self.follow(owner, expr, &path, certainty);
        }
        self.secrets
    }

    /// Says that the part of an expression's value at `path` is a secret.
    pub fn add(&mut self, owner: Owner, expr: At<'a, Expr>, path: SecretPath, certainty: Certainty) {
        let Some(path) = self.first_visit(expr.site(), path, certainty) else { return };
        self.record_expression(owner, expr, &path, certainty);
        self.pending.push((owner, expr, path, certainty));
    }

    /// Returns the path to follow, or None if an earlier visit covers it.
    pub fn first_visit(&mut self, site: Site, mut path: SecretPath, certainty: Certainty) -> Option<SecretPath> {
        let visits = self.visited.entry(site).or_default();
        path.truncate(if visits.len() < MAX_PATHS { MAX_PATH_LENGTH } else { 1 });
        visits.insert((path.clone(), certainty)).then_some(path)
    }

    /// Has the evaluator mark the part of a value at `path`.
    pub fn record(&mut self, site: Site, path: &[Selector]) {
        self.secrets.parts.entry(site).or_default().insert(path.to_vec());
    }

    /// Terragrunt's expressions are already evaluated, so there is nothing to mark in them.
    fn record_expression(&mut self, owner: Owner, expr: At<Expr>, path: &[Selector], certainty: Certainty) {
        if certainty.marks_values() && owner != Owner::Terragrunt {
            self.record(expr.site(), path);
        }
    }

    fn follow(&mut self, owner: Owner, expr: At<'a, Expr>, path: &[Selector], certainty: Certainty) {
        if certainty == Certainty::Declared && path.is_empty() && is_constant(&expr) {
            return self.hide(owner, expr, Extent::AllWords, certainty);
        }
        let mut follow = |inner: &'a Expr, path: &[Selector]| self.follow(owner, expr.with(inner), path, certainty);
        match &expr.node.kind {
            ExprKind::Parenthesized(inner) | ExprKind::Unary(_, inner) => follow(inner, path),
            ExprKind::Conditional(parts) => parts[1..].iter().for_each(|result| follow(result, path)),
            ExprKind::Tuple(items) => items.iter().for_each(|item| follow(item, in_element(path))),
            ExprKind::For(parts) if parts.key.is_none() => follow(&parts.value, in_element(path)),
            ExprKind::For(parts) => follow(&parts.value, path.get(1..).unwrap_or_default()),
            ExprKind::Template(parts) if let [TemplatePart::Interpolation(only)] = &**parts => follow(only, path),
            ExprKind::Object(items) => {
                for item in items {
                    self.follow_member(owner, item.key.as_str(), expr.with(&item.value), path, certainty);
                }
            }
            ExprKind::Call(call) => self.follow_call(owner, expr, call, path, certainty),
            ExprKind::Variable(_) | ExprKind::Traversal(_) => self.follow_reference(owner, expr, path, certainty),
            _ if path.last() == Some(&Selector::NonPublicKey) => {}
            ExprKind::Broken => self.hide(owner, expr, Extent::AllWords, certainty),
            // Text that stands where a collection belongs is parsed later, or is a mistake. It can hold the secret.
            ExprKind::String(_) | ExprKind::Template(_) => {
                self.hide(owner, expr, Extent::Literals, certainty);
                if let ExprKind::Template(parts) = &expr.node.kind {
                    for_each_interpolation(parts, &mut |inner| self.follow(owner, expr.with(inner), &[], certainty));
                }
            }
            ExprKind::Number(_) if path.is_empty() && certainty.marks_values() => {
                self.hide(owner, expr, Extent::Literals, certainty);
            }
            ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::Binary(..) => {}
        }
    }

    fn follow_member(
        &mut self,
        owner: Owner,
        key: Option<&Name>,
        value: At<'a, Expr>,
        path: &[Selector],
        certainty: Certainty,
    ) {
        match (path.split_first(), key) {
            (Some((selector, _)), Some(key)) if !selector.selects(key) => {}
            (Some((_, rest)), _) => self.follow(owner, value, rest, certainty),
            // A region that is stored beside a password is not a secret everywhere else.
            (None, Some(key)) if is_public_name(key) && certainty.marks_values() => {
                self.follow(owner, value, path, Certainty::Possible);
            }
            (None, Some(key)) if is_public_name(key) => {}
            (None, _) => self.follow(owner, value, path, certainty),
        }
    }

    fn follow_call(
        &mut self,
        owner: Owner,
        expr: At<'a, Expr>,
        call: &'a Call,
        path: &[Selector],
        certainty: Certainty,
    ) {
        let name = call.function_name();
        let reads_file = name.starts_with("file") || name.starts_with("read_") || name == "templatefile";
        // No literal marks what comes from a file, or one part of a decoded document.
        if reads_file || name.ends_with("decode") {
            self.record_expression(owner, expr, path, certainty);
        }
        let under = |selector: Selector| [&[selector], path].concat();
        for (index, argument) in call.arguments.iter().enumerate() {
            let path = match (name, index) {
                (_, 0) if reads_file => continue,
                // These arguments choose or separate the parts of the result.
                ("get_env" | "join" | "optional" | "split", 0) | ("element" | "lookup", 1) | ("length", _) => continue,
                ("lookup", 0) => under(selector_for(call.arguments.get(1))),
                ("element", 0) => under(Selector::AnyMember),
                ("lookup", _) => path.to_vec(),
                ("values", _) => [&[Selector::AnyMember], in_element(path)].concat(),
                _ if SHAPE_PRESERVING.contains(&name) && call.expands_last => under(Selector::AnyMember),
                _ if SHAPE_PRESERVING.contains(&name) => path.to_vec(),
                _ if path.last() == Some(&Selector::NonPublicKey) => continue,
                _ if matches!(argument.kind, ExprKind::Number(_)) => continue,
                // One part of a decoded document does not make the rest of it secret.
                _ if name.ends_with("decode") && !path.is_empty() && argument.as_str().is_none() => continue,
                _ => Vec::new(),
            };
            self.follow(owner, expr.with(argument), &path, certainty);
        }
    }

    /// Masks the text of a literal, and marks its value.
    pub fn hide(&mut self, owner: Owner, expr: At<Expr>, extent: Extent, certainty: Certainty) {
        if certainty != Certainty::PossibleSource || !matches!(owner, Owner::Module(_)) {
            self.secrets.text.add(expr.source, expr.span, extent);
        }
        self.record_expression(owner, expr, &[], certainty);
    }
}

/// The selector for an index expression.
pub(super) fn selector_for(key: Option<&Expr>) -> Selector {
    key.and_then(Expr::as_str).map_or(Selector::AnyMember, |key| Selector::Key(key.clone()))
}

/// The path inside each element of a list.
fn in_element(path: &[Selector]) -> &[Selector] {
    path.strip_prefix(&[Selector::AnyMember]).unwrap_or(path)
}

fn is_constant(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Tuple(items) => items.iter().all(is_constant),
        ExprKind::Object(items) => items.iter().all(|item| is_constant(&item.key) && is_constant(&item.value)),
        kind => matches!(kind, ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::String(_)),
    }
}

fn for_each_interpolation<'a>(parts: &'a [TemplatePart], visit: &mut dyn FnMut(&'a Expr)) {
    for part in parts {
        match part {
            TemplatePart::Text(_) => {}
            TemplatePart::Interpolation(inner) => visit(inner),
            TemplatePart::If(it) => [&it.then, &it.otherwise].iter().for_each(|it| for_each_interpolation(it, visit)),
            TemplatePart::For(it) => for_each_interpolation(&it.body, visit),
        }
    }
}
