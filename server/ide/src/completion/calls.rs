//! Completes functions and type constraints, with their parentheses.

use foreplan_syntax::TokenKind;
use foreplan_value::functions;

use super::{Completion, CompletionKind, Rank};
use crate::Document;
use crate::language::PRIMITIVE_TYPES;
use crate::signature::Callable;
use crate::typing::Typing;

impl Document<'_> {
    pub(super) fn functions(&self) -> impl Iterator<Item = Completion> {
        let dialect = self.root().dialect;
        functions().filter(move |it| it.is_in(dialect)).map(|it| call(Callable::of(it), ["(", ")"]).ranked(Rank::Last))
    }
}

pub(super) fn terragrunt_functions() -> impl Iterator<Item = Completion> {
    Callable::of_terragrunt().map(|function| call(function, ["(", ")"]))
}

pub(super) fn types(typing: &Typing) -> Vec<Completion> {
    if typing.is_at_key() {
        return Vec::new();
    }
    let primitive = |(name, text): (&str, &str)| Completion::new(name, CompletionKind::Keyword).documented(text);
    let constructor = |constructor: Callable| match constructor.name {
        "object" => Some(call(constructor, ["({", "})"])),
        "tuple" => Some(call(constructor, ["([", "])"])),
        "optional" if typing.innermost() != Some(TokenKind::OpenBrace) => None,
        _ => Some(call(constructor, ["(", ")"])),
    };
    PRIMITIVE_TYPES.map(primitive).into_iter().chain(Callable::type_constructors().filter_map(constructor)).collect()
}

fn call(Callable { name, label, parameters, summary }: Callable, [open, close]: [&str; 2]) -> Completion {
    let item = Completion::new(name, CompletionKind::Function).detailed(label).documented(summary);
    if parameters.is_empty() {
        return Completion { plain_text: Some(format!("{name}()")), ..item };
    }
    // Without a snippet the cursor ends up after the text, so the call stays open.
    let (snippet, plain_text) = (Some(format!("{name}{open}$0{close}")), Some(format!("{name}{open}")));
    Completion { snippet, plain_text, opens_call: true, ..item }
}
