//! Lays out whitespace as `terraform fmt` does.

use unicode_segmentation::UnicodeSegmentation;

use crate::lexer::{Kind, Lexer, Token, bom_length};

/// Indents, spaces and aligns `text` as `terraform fmt` would, and changes nothing else.
///
/// Line ends, a byte order mark, comments and the text of heredocs are kept. Broken text is returned unchanged.
pub fn format(text: &str) -> String {
    let tokens: Vec<Token> = Lexer::new(text, 0).collect();
    if crate::structure::file(text, tokens.iter().copied()).is_none() {
        return text.to_owned();
    }
    let mut lines: Vec<CodeLine> =
        tokens.split_inclusive(|token| token.kind == Kind::Newline).map(|tokens| CodeLine::new(text, tokens)).collect();
    indent(&mut lines);
    align(&mut lines, ASSIGNMENT);
    align(&mut lines, COMMENT);
    let mut formatted = String::with_capacity(text.len());
    formatted.push_str(&text[..bom_length(text)]);
    for line in &lines {
        formatted.extend(line.cells.iter().map(String::as_str).chain([line.ending]));
    }
    // White space at the very end keeps its length.
    formatted + &text[tokens.last().map_or(bom_length(text), |last| last.span.end as usize)..].replace('\t', " ")
}

const LEAD: usize = 0;
const ASSIGNMENT: usize = 1;
const COMMENT: usize = 2;

/// A line of code. A heredoc belongs to the line that opens it.
struct CodeLine<'a> {
    /// The last two start with `=` and with a trailing comment, and are empty where there is nothing to align.
    cells: [String; 3],
    ending: &'a str,
    /// The number of brackets opened, minus the number closed.
    opens: isize,
}

impl<'a> CodeLine<'a> {
    fn new(text: &'a str, tokens: &[Token]) -> Self {
        let (mut code, ending) = match tokens {
            [code @ .., last] if last.kind == Kind::Newline => (code, last.text(text)),
            _ => (tokens, ""),
        };
        let mut comment = "";
        if let [before @ .., last] = code
            && last.kind == Kind::Comment
            && !before.is_empty()
        {
            (code, comment) = (before, last.text(text));
        }
        // A value that goes on to later lines is not aligned.
        let equals = code.iter().position(|token| token.kind == Kind::Equals);
        let split = equals.filter(|&at| at > 0 && net_brackets(&code[at..]) == 0).unwrap_or(code.len());
        let cells = [spaced(text, &code[..split]), spaced(text, &code[split..]), comment.to_owned()];
        // What a heredoc's interpolations leave open does not indent.
        let heredoc = code[..split].iter().position(|token| token.kind == Kind::OpenHeredoc);
        Self { cells, ending, opens: net_brackets(&code[..heredoc.unwrap_or(split)]) }
    }

    fn width_before(&self, cell: usize) -> usize {
        self.cells[..cell].iter().map(|text| text.graphemes(true).count()).sum()
    }
}

fn bracket_change(kind: Kind) -> isize {
    use Kind::*;
    match kind {
        OpenBrace | OpenBracket | OpenParen | OpenInterpolation | OpenDirective => 1,
        CloseBrace | CloseBracket | CloseParen | CloseSequence => -1,
        _ => 0,
    }
}

fn net_brackets(tokens: &[Token]) -> isize {
    tokens.iter().map(|token| bracket_change(token.kind)).sum()
}

/// A line indents what follows by one step however many brackets it opens, until all of them are closed.
fn indent(lines: &mut [CodeLine]) {
    let mut steps: Vec<isize> = Vec::new();
    for line in lines.iter_mut().filter(|line| !line.cells[LEAD].is_empty()) {
        let mut closing = -line.opens;
        while let Some(open) = steps.last_mut().filter(|_| closing > 0) {
            let closed = closing.min(*open);
            (*open, closing) = (*open - closed, closing - closed);
            steps.pop_if(|open| *open == 0);
        }
        line.cells[LEAD].insert_str(0, &"  ".repeat(steps.len()));
        if line.opens > 0 {
            steps.push(line.opens);
        }
    }
}

/// Starts `cell` in one column on each run of lines that have it.
fn align(lines: &mut [CodeLine], cell: usize) {
    for run in lines.split_mut(|line| line.cells[cell].is_empty()) {
        let widths: Vec<usize> = run.iter().map(|line| line.width_before(cell)).collect();
        let column = widths.iter().max().map_or(0, |widest| widest + 1);
        for (line, width) in run.iter_mut().zip(widths) {
            line.cells[cell].insert_str(0, &" ".repeat(column - width));
        }
    }
}

fn spaced(text: &str, tokens: &[Token]) -> String {
    let mut cell = String::new();
    for (index, &token) in tokens.iter().enumerate() {
        cell.push_str(token.text(text));
        let before = index.checked_sub(1).map(|index| tokens[index].kind);
        if tokens.get(index + 1).is_some_and(|next| has_space_after(text, before, token, next.kind)) {
            cell.push(' ');
        }
    }
    cell
}

fn has_space_after(text: &str, before: Option<Kind>, token: Token, next: Kind) -> bool {
    use Kind::*;
    match (token.kind, next) {
        (Name, OpenParen | DoubleColon) | (DoubleColon, Name) | (Dot, _) | (_, Dot | Comma | Ellipsis) => false,
        (Comma, _) => true,
        (Text | OpenQuote | OpenHeredoc, _) | (_, Text | CloseQuote | CloseHeredoc) => false,
        (Name, _) if before == Some(Name) && token.text(text) == "in" => true,
        (kind, OpenBracket) if matches!(kind, Name | Number) || bracket_change(kind) < 0 => false,
        (Bang, _) => false,
        // A minus sign has no space after it, but a subtraction does.
        (Minus, _) => !matches!(
            before,
            None | Some(
                OpenParen | OpenBrace | OpenBracket | Equals | Colon | Comma | Question | Operator | Minus | Bang
            )
        ),
        (OpenBrace, CloseBrace) => false,
        (OpenBrace, _) | (_, CloseBrace) => true,
        (OpenInterpolation | OpenDirective, OpenBrace) | (CloseBrace, CloseSequence) => true,
        (CloseSequence, OpenInterpolation | OpenDirective) => false,
        (kind, next) => bracket_change(kind) <= 0 && bracket_change(next) >= 0,
    }
}
