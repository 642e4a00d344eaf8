//! Finds a file's module calls and backend from its tokens, which is much faster than parsing it.

use crate::Name;
use crate::lexer::{Kind, Lexer, Token};

/// What the call graph needs from one file in the native syntax.
#[derive(Debug, Default, PartialEq)]
pub struct Skimmed {
    /// The name of each `module` block, with its `source` if it has one.
    pub calls: Vec<(Name, Option<Name>)>,
    /// The types of the blocks inside `terraform` blocks.
    pub settings_blocks: Vec<Name>,
}

/// None if the file must be parsed to know: a `source` is not a plain string, or the brackets do not match.
pub fn skim(text: &str) -> Option<Skimmed> {
    let mut skimmed = Skimmed::default();
    if !may_have_block(text, "module") && !may_have_block(text, "terraform") {
        return Some(skimmed);
    }
    let (mut depth, mut top_block) = (0usize, "");
    // The tokens of the current statement, at the top level or directly inside a top-level block.
    let mut statement: Vec<Token> = Vec::new();
    for token in Lexer::new(text, 0).filter(|token| token.kind != Kind::Comment) {
        if matches!(token.kind, Kind::UnclosedQuote | Kind::UnclosedComment | Kind::Invalid) {
            return None;
        }
        let (word, is_end) = (|token: &Token| token.text(text), matches!(token.kind, Kind::Newline | Kind::CloseBrace));
        match (depth, token.kind, &statement[..]) {
            (0, Kind::OpenBrace, [kind, labels @ ..]) => {
                top_block = word(kind);
                if top_block == "module" {
                    let [label] = labels else { return None };
                    let name = if label.kind == Kind::Name { word(label) } else { plain_string(*label, text)? };
                    skimmed.calls.push((name.into(), None));
                }
                statement.clear();
            }
            (1, _, [name, rest @ ..]) if is_end && top_block == "module" && word(name) == "source" => {
                let [Token { kind: Kind::Equals, .. }, value] = rest else { return None };
                skimmed.calls.last_mut()?.1.get_or_insert(plain_string(*value, text)?.into());
                statement.clear();
            }
            (1, Kind::OpenBrace, [kind, labels @ ..])
                if top_block == "terraform" && labels.iter().all(|label| label.kind != Kind::Equals) =>
            {
                skimmed.settings_blocks.push(word(kind).into());
            }
            (0 | 1, ..) if is_end => statement.clear(),
            (0 | 1, ..) => statement.push(token),
            _ => {}
        }
        depth = (depth + usize::from(token.kind.closer().is_some())).checked_sub(token.kind.is_closer().into())?;
    }
    (depth == 0).then_some(skimmed)
}

/// A quick test of the text alone. If it is false, the file has no block of that kind.
pub fn may_have_block(text: &str, kind: &str) -> bool {
    text.contains(kind) && text.split(kind).skip(1).any(|rest| rest.starts_with([' ', '\t', '"', '{', '/']))
}

/// None unless it is a quoted string whose value is its text.
fn plain_string(token: Token, text: &str) -> Option<&str> {
    let inside = token.text(text).strip_prefix('"')?.strip_suffix('"').filter(|_| token.kind == Kind::String)?;
    (inside.is_ascii() && !inside.contains(['\\', '$', '%'])).then_some(inside)
}
