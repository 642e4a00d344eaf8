//! The signature of the function whose arguments are being typed.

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

impl Document<'_> {
    pub fn signature_help(&self, offset: u32) -> Option<SignatureHelp> {
        let typing = Typing::at(&self.source, offset)?;
        let before = |opener: usize, count: usize| opener.checked_sub(count).map(|index| typing.tokens[index]);
        let (opener, name) = typing.open.iter().rev().find_map(|opener| {
            let name =
                before(*opener, 1).filter(|it| it.kind == Kind::Name && !matches!(typing.text(*it), "if" | "in"));
            Some((*opener, name.filter(|_| typing.tokens[*opener].kind == Kind::OpenParen)?))
        })?;
        let is_of_provider = before(opener, 2).is_some_and(|it| it.kind == Kind::DoubleColon);
        let function = find(typing.text(name)).filter(|_| !is_of_provider)?;
        let (label, parameters) = label(function);
        let commas = typing.directly_in(opener).filter(|token| token.kind == Kind::Comma).count();
        let active = if function.variadic.is_some() { commas.min(parameters.len() - 1) } else { commas };
        Some(SignatureHelp { label, parameters, active, summary: function.summary })
    }
}

pub fn find(name: &str) -> Option<&'static Signature> {
    functions().find(|function| function.name == name)
}

pub fn describe(function: &Signature) -> String {
    format!("{}\n{}", markdown::code_block(&label(function).0), function.summary)
}

pub fn label(function: &Signature) -> (String, Vec<Range<usize>>) {
    let (mut label, mut ranges) = (format!("{}(", function.name), Vec::new());
    let fixed = function.parameters.iter().map(|parameter| ("", parameter));
    for (dots, parameter) in fixed.chain(function.variadic.iter().map(|parameter| ("...", parameter))) {
        label += if ranges.is_empty() { "" } else { ", " };
        let start = label.len();
        label += &format!("{dots}{}: {}", parameter.name, brief(&parameter.ty));
        ranges.push(start..label.len());
    }
    (format!("{label}) {}", brief(&function.returns)), ranges)
}
