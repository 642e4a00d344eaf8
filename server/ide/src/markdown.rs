//! Builds Markdown in which text from the user's files cannot become a link, an image or HTML.

/// Escapes plain text as one paragraph.
pub fn text(raw: &str) -> String {
    let mut escaped = String::new();
    let mut previous = ' ';
    for (at, character) in raw.char_indices() {
        let rest = &raw[at + character.len_utf8()..];
        let is_markup = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '&' | '#' | '|' | '~' | '@' | '$' => true,
            '_' => !(previous.is_alphanumeric() && rest.starts_with(char::is_alphanumeric)),
            // Renderers make links of bare addresses.
            ':' => rest.starts_with('/'),
            '.' => raw[..at].get(at.saturating_sub(3)..).is_some_and(|word| word.eq_ignore_ascii_case("www")),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\'));
        escaped.push(on_one_line(character));
        previous = character;
    }
    escaped
}

pub fn code(raw: &str) -> String {
    let raw: String = raw.chars().map(on_one_line).collect();
    let fence = "`".repeat(longest_backtick_run(&raw) + 1);
    let pad = if fence.len() > 1 || raw.is_empty() { " " } else { "" };
    format!("{fence}{pad}{raw}{pad}{fence}")
}

pub fn code_block(raw: &str) -> String {
    fenced("terraform", raw)
}

pub fn fenced(language: &str, raw: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(raw).max(2) + 1);
    format!("{fence}{language}\n{raw}\n{fence}")
}

/// Escapes a sentence, and keeps the parts in backticks as code.
pub fn prose(raw: &str) -> String {
    let part = |(index, part): (usize, &str)| if index % 2 == 1 { code(part) } else { text(part) };
    raw.split('`').enumerate().map(part).collect()
}

/// Escapes Markdown for a table cell, where `|` ends the cell even inside code.
pub fn cell(markdown: &str) -> String {
    markdown.replace("\\|", "|").replace('|', "\\|")
}

fn on_one_line(character: char) -> char {
    if character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') { ' ' } else { character }
}

fn longest_backtick_run(raw: &str) -> usize {
    raw.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped() {
        assert_eq!(text("![a](b) <img>\n# c"), r"!\[a\](b) \<img\> \# c");
        assert_eq!(text("https://a.test www.a.test a@b.test"), r"https\://a.test www\.a.test a\@b.test");
        assert_eq!(text("snake_case _é_"), r"snake_case \_é\_");
    }

    #[test]
    fn fences_are_longer_than_the_backticks_inside() {
        assert_eq!(code("a``b\n"), "``` a``b  ```");
        assert_eq!(code_block("\"````\""), "`````terraform\n\"````\"\n`````");
        assert_eq!(prose("use `a` or `[b](c)"), "use `a` or `[b](c)`");
    }
}
