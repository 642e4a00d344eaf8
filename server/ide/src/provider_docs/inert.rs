//! Reduces a provider's Markdown to words and inline code, so that no link, image or HTML in it takes effect.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::markdown;

/// The approximate size at which a description is cut.
const MAX_BYTES: usize = 1500;

/// Anything else in angle brackets is more likely a placeholder, as in `projects/<name>`.
const HTML_TAGS: [&str; 15] =
    ["a", "b", "br", "code", "div", "em", "i", "img", "li", "ol", "p", "span", "strong", "sup", "ul"];

/// The text of one paragraph or list item.
#[derive(Debug, Default, Clone)]
pub struct Paragraph {
    /// Text and code alternate. Escaping two neighbours of one kind separately would not be safe.
    pub runs: Vec<Run>,
    pub is_item: bool,
    open_images: usize,
}

#[derive(Debug, Clone)]
pub struct Run {
    pub text: String,
    pub is_code: bool,
}

impl Paragraph {
    pub fn item() -> Paragraph {
        Paragraph { is_item: true, ..Paragraph::default() }
    }

    /// Adds the text of an inline event. `source` is the Markdown that the event stands for.
    pub fn add(&mut self, event: &Event, source: &str) {
        match event {
            Event::Start(Tag::Image { .. }) => self.open_images += 1,
            Event::End(TagEnd::Image) => self.open_images = self.open_images.saturating_sub(1),
            _ if self.open_images > 0 => {}
            Event::Text(text) => self.push(text, false),
            Event::Code(code) => self.push(code, true),
            Event::SoftBreak | Event::HardBreak => self.push(" ", false),
            Event::InlineHtml(html) if is_html(html) => {
                self.push(if html.starts_with("<br") { " " } else { "" }, false)
            }
            Event::InlineHtml(text) | Event::Html(text) => self.push(text, false),
            // The stars in `*/*` are wildcards.
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis)
                if !source.get(1..).is_some_and(|inside| inside.starts_with(char::is_alphanumeric)) =>
            {
                self.push(source.get(..1).unwrap_or_default(), false);
            }
            _ => {}
        }
    }

    fn push(&mut self, text: &str, is_code: bool) {
        match self.runs.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.is_code == is_code => last.text += text,
            None if text.trim().is_empty() => {}
            _ => self.runs.push(Run { text: text.into(), is_code }),
        }
    }

    pub fn plain_text(&self) -> String {
        self.runs.iter().map(|run| run.text.as_str()).collect()
    }
}

fn is_html(text: &str) -> bool {
    let name = text.trim_start_matches(['<', '/']).split([' ', '/', '>']).next().unwrap_or_default();
    name.starts_with("!--") || HTML_TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(name))
}

/// Writes paragraphs as Markdown. None if they have no text.
pub fn render<'a>(paragraphs: impl IntoIterator<Item = &'a Paragraph>) -> Option<String> {
    let (mut output, mut follows_item) = (String::new(), false);
    for paragraph in paragraphs.into_iter().filter(|it| !it.runs.is_empty()) {
        if !output.is_empty() {
            output += if follows_item && paragraph.is_item { "\n" } else { "\n\n" };
        }
        output += if paragraph.is_item { "- " } else { "" };
        follows_item = paragraph.is_item;
        for (index, Run { text, is_code }) in paragraph.runs.iter().enumerate() {
            let text = if index == 0 { text.trim_start() } else { text };
            let kept = &text[..text.floor_char_boundary(MAX_BYTES.saturating_sub(output.len()))];
            output += &if *is_code && !kept.is_empty() { markdown::code(kept) } else { markdown::text(kept) };
            if kept.len() < text.len() {
                return Some(output + "…");
            }
        }
        output.truncate(output.trim_end().len());
    }
    (!output.is_empty()).then_some(output)
}

/// Converts a description in a schema, which is Markdown or plain text.
pub fn description(source: &str) -> Option<String> {
    let (mut paragraphs, mut is_fenced) = (vec![Paragraph::default()], false);
    for (event, range) in Parser::new(source).into_offset_iter() {
        let last = paragraphs.last_mut()?;
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => is_fenced = true,
            Event::Text(code) if is_fenced => last.push(code.trim_end(), true),
            Event::Start(Tag::Item) => paragraphs.push(Paragraph::item()),
            Event::End(
                TagEnd::Paragraph | TagEnd::Item | TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::HtmlBlock,
            ) => {
                is_fenced = false;
                paragraphs.push(Paragraph::default());
            }
            event => last.add(&event, &source[range]),
        }
    }
    render(&paragraphs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_and_code_are_kept() {
        for (source, expected) in [
            ("The **size** in\n`GiB`. See [the guide](https://a.test).", "The size in `GiB`. See the guide."),
            ("One of:\n* `A`: first\n* `B`\n\nOr *none*.", "One of:\n\n- `A`: first\n- `B`\n\nOr none."),
            ("As in projects/<id> or */*.<br>Next", r"As in projects/\<id\> or \*/\*. Next"),
            ("Example:\n```\na = 1\n```", "Example:\n\n`a = 1`"),
        ] {
            assert_eq!(description(source).as_deref(), Some(expected));
        }
        assert_eq!(description(" ![logo](a.png) "), None);
    }

    #[test]
    fn no_markup_survives() {
        let parts = [
            "[run](command:a.b)",
            "![a](https://a.test/a.png)",
            "<img src=a>",
            "<script>a</script>",
            "<https://a.test>",
            "[a]: https://a.test",
            r"\[a\](b)",
            "&lt;video&gt;",
            "`a`",
            "`` `[a](b) ``",
            "`",
            r"\",
            "<b></b>",
            "\n\n",
            "\n```\n",
            "\n* ",
        ];
        for first in parts {
            for second in parts {
                for third in parts {
                    let shown = description(&[first, second, third].concat()).unwrap_or_default();
                    let is_live = |event: Event| match event {
                        Event::Start(tag) => !matches!(tag, Tag::Paragraph | Tag::List(_) | Tag::Item),
                        event => matches!(event, Event::Html(_) | Event::InlineHtml(_)),
                    };
                    assert!(!Parser::new(&shown).any(is_live), "{first:?} {second:?} {third:?} gave {shown:?}");
                }
            }
        }
    }

    #[test]
    fn a_long_text_is_cut() {
        let shown = description(&"é `code` ".repeat(1000)).unwrap();
        assert!(shown.ends_with('…') && shown.len() < MAX_BYTES + 10, "{shown}");
    }
}
