//! Converts between the protocol's lines and columns and byte offsets.

use foreplan_syntax::Span;
use ropey::Rope;
use tower_lsp_server::ls_types::{Position, Range, TextDocumentContentChangeEvent};

/// The unit in which the client counts columns.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    /// Converts a position to a character index. A position past the end of its line or of the text means that end.
    fn char_index(self, text: &Rope, position: Position) -> usize {
        let Some(line) = text.get_line(position.line as usize) else { return text.len_chars() };
        let line_break = line.chars_at(line.len_chars()).reversed().take_while(|last| matches!(last, '\r' | '\n'));
        let line = line.slice(..line.len_chars() - line_break.count());
        let column = position.character as usize;
        text.line_to_char(position.line as usize)
            + match self {
                Encoding::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
                Encoding::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
            }
    }

    pub fn offset(self, text: &Rope, position: Position) -> u32 {
        text.char_to_byte(self.char_index(text, position)) as u32
    }

    fn position(self, text: &Rope, offset: u32) -> Position {
        let index = text.byte_to_char((offset as usize).min(text.len_bytes()));
        let line = text.char_to_line(index);
        let before = text.slice(text.line_to_char(line)..index);
        let column = if self == Encoding::Utf8 { before.len_bytes() } else { before.len_utf16_cu() };
        Position::new(line as u32, column as u32)
    }

    pub fn range(self, text: &Rope, span: Span) -> Range {
        Range::new(self.position(text, span.start), self.position(text, span.end))
    }

    pub fn apply(self, text: &mut Rope, change: &TextDocumentContentChangeEvent) {
        let Some(range) = change.range else { return *text = Rope::from_str(&change.text) };
        let (start, end) = (self.char_index(text, range.start), self.char_index(text, range.end));
        text.remove(start.min(end)..start.max(end));
        text.insert(start.min(end), &change.text);
    }
}
