//! The signatures of functions and type constructors, and the help for the call that is being typed.

mod tables;

use std::ops::Range;

use foreplan_syntax::TokenKind as Kind;
use foreplan_value::{Signature, functions};

use crate::schema::brief;
use crate::typing::Typing;
use crate::{Document, markdown};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SignatureHelp {
    /// The signature, in ASCII.
    pub label: String,
    /// Where each parameter is in the label.
    pub parameters: Vec<Range<usize>>,
    pub active: usize,
    /// Markdown.
    pub summary: &'static str,
}

/// A function or a type constructor.
pub struct Callable {
    pub name: &'static str,
    /// Such as `join(separator: string, ...lists: list(string)) string`.
    pub label: String,
    /// Where each parameter is in the label.
    pub parameters: Vec<Range<usize>>,
    /// Markdown.
    pub summary: &'static str,
}

impl Callable {
    fn new(name: &'static str, parameters: &[impl AsRef<str>], result: &str, summary: &'static str) -> Callable {
        let (mut label, mut ranges) = (format!("{name}("), Vec::new());
        for parameter in parameters {
            label += if ranges.is_empty() { "" } else { ", " };
            let start = label.len();
            label += parameter.as_ref();
            ranges.push(start..label.len());
        }
        Callable { name, label: format!("{label}) {result}").trim_end().into(), parameters: ranges, summary }
    }

    pub fn of(function: &Signature) -> Callable {
        let fixed = function.parameters.iter().map(|parameter| ("", parameter));
        let all = fixed.chain(function.variadic.iter().map(|parameter| ("...", parameter)));
        let parameters: Vec<String> = all.map(|(dots, it)| format!("{dots}{}: {}", it.name, brief(&it.ty))).collect();
        Callable::new(function.name, &parameters, &brief(&function.returns), function.summary)
    }

    pub fn of_terragrunt() -> impl Iterator<Item = Callable> {
        let functions = tables::TERRAGRUNT_FUNCTIONS.iter();
        functions.map(|(name, parameters, result, summary)| Callable::new(name, parameters, result, summary))
    }

    pub fn type_constructors() -> impl Iterator<Item = Callable> {
        tables::TYPE_CONSTRUCTORS.iter().map(|(name, parameters, summary)| Callable::new(name, parameters, "", summary))
    }

    pub fn describe(&self) -> String {
        format!("{}\n{}", markdown::code_block(&self.label), self.summary)
    }
}

/// Whether an argument inside blocks of these kinds holds a type constraint.
pub fn is_type_constraint(kinds: &[&str], argument: &str) -> bool {
    matches!((kinds, argument), (["variable" | "output"], "type"))
}

impl Document<'_> {
    pub fn signature_help(&self, offset: u32) -> Option<SignatureHelp> {
        let typing = Typing::at(&self.source, offset)?;
        let (opener, name) =
            typing.open.iter().rev().find_map(|opener| Some((*opener, called_name(&typing, *opener)?)))?;
        let is_type = typing.attribute().is_some_and(|argument| is_type_constraint(&typing.kinds(), argument));
        let Callable { label, parameters, summary, .. } = self.callable(&name, is_type)?;
        let commas = typing.directly_in(opener).filter(|token| token.kind == Kind::Comma).count();
        let is_variadic = parameters.last().is_some_and(|last| label[last.clone()].starts_with("..."));
        let active = if is_variadic { commas.min(parameters.len() - 1) } else { commas };
        Some(SignatureHelp { label, parameters, active, summary })
    }

    /// Finds what a call refers to in this file. With `is_type`, the call is in a type constraint.
    pub(crate) fn callable(&self, name: &str, is_type: bool) -> Option<Callable> {
        if is_type {
            return Callable::type_constructors().find(|it| it.name == name);
        }
        let name = name.trim_start_matches("core::");
        let of_terragrunt = || self.is_terragrunt().then(|| Callable::of_terragrunt().find(|it| it.name == name))?;
        functions().find(|function| function.name == name).map(Callable::of).or_else(of_terragrunt)
    }
}

/// The name before an opening parenthesis, with its namespace. None if the token does not start the arguments of a call.
fn called_name(typing: &Typing, opener: usize) -> Option<String> {
    let before = &typing.tokens[..opener];
    let is_call = typing.tokens[opener].kind == Kind::OpenParen
        && before.last().is_some_and(|it| it.kind == Kind::Name && !matches!(typing.text(*it), "if" | "in"));
    let rest = before.get(..opener.checked_sub(1)?).filter(|_| is_call)?;
    let namespaces = rest.rchunks_exact(2).take_while(|pair| pair[1].kind == Kind::DoubleColon).count();
    Some(before[rest.len() - 2 * namespaces..].iter().map(|token| typing.text(*token)).collect())
}
