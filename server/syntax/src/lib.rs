//! Terraform source text to a compact tree, with recovery.
//!
//! `lexer` scans the text once, and `structure` finds its blocks and arguments. For each value, `preprocess` rewrites what
//! hcl-rs would misread, hcl-rs parses it, and `lower` builds the tree. Only a file that fails goes on to `recover`.

mod explain;
mod format;
pub mod grammar;
mod ids;
mod json;
mod lexer;
mod lower;
mod plain;
mod preprocess;
mod recover;
mod reparse;
mod respell;
mod skim;
mod structure;
mod template;
mod tree;
mod walk;

pub use format::format;
pub use json::{parse_json, parse_json_terragrunt, parse_json_test, parse_json_variables};
pub use lexer::{Kind as TokenKind, Lexer, Token};
pub use reparse::parse_again;
pub use respell::format_file;
pub use skim::{Skimmed, may_have_block, skim};
pub use tree::*;

use lower::SourceText;

/// The longest text that callers parse. In the worst case, parsing takes 140 bytes of memory for each byte.
pub const MAX_BYTES: usize = 8 << 20;

/// Parses native syntax. It never fails: what is broken is listed in [`File::errors`], and the rest is kept.
///
/// Spans index `text` as given, byte order mark and CRLF included.
pub fn parse(text: &str) -> File {
    let mut file = match parse_valid(text) {
        Some(body) => File { body, errors: Vec::new() },
        None => recover::file(text),
    };
    ids::assign_in_body(&mut file.body);
    file
}

/// Parses a variable file. Any word of one may be a secret that lacks its quotes, so no error repeats a value.
pub fn parse_variables(text: &str) -> File {
    without_quoted_values(parse(text), text)
}

fn without_quoted_values(mut file: File, text: &str) -> File {
    // A block with a label, such as a `run` of a test, is not a value that lost its quotes.
    let names_block = |word: &str| {
        let mut labelled = file.body.blocks.iter().filter(|block| !block.labels.is_empty());
        labelled.any(|block| block.kind.text == word || block.body.blocks_of(word).next().is_some())
    };
    for error in &mut file.errors {
        explain::withhold_words(error, text, |word| file.body.attribute(word).is_some() || names_block(word));
    }
    file
}

/// Parses one expression, which may run over several lines.
pub fn parse_expression(text: &str) -> Result<Expr, SyntaxError> {
    let tokens: Vec<_> = Lexer::new(text, 0).collect();
    SourceText::new(text).expression(&tokens, Span::new(0, text.len())).map(ids::assign_in_expression)
}

/// Parses the text of a template file, to a string or a template.
pub fn parse_template(text: &str) -> Result<Expr, SyntaxError> {
    let tokens: Vec<_> = Lexer::template(text).collect();
    template::bare(SourceText::new(text), &tokens).map(ids::assign_in_expression)
}

/// The syntax error of a template file, if it has one. The message repeats no word, since any may be part of a secret.
pub fn template_error(text: &str) -> Option<SyntaxError> {
    let mut error = parse_template(text).err()?;
    explain::withhold_words(&mut error, text, |word| {
        matches!(word.trim_matches(['%', '{', '}', ' ']), "if" | "else" | "endif" | "for" | "in" | "endfor")
    });
    Some(error)
}

fn parse_valid(text: &str) -> Option<Body> {
    structure::file(text, Lexer::new(text, 0))
}
