//! Parses a documentation page into lists of arguments, each with the titles that introduce it.

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::inert::Paragraph;

/// The words of a leading remark such as `(Optional)` that only repeat the schema.
const SCHEMA_WORDS: [&str; 17] = [
    "attributes",
    "block",
    "boolean",
    "computed",
    "list",
    "map",
    "max",
    "min",
    "number",
    "object",
    "of",
    "optional",
    "output",
    "required",
    "sensitive",
    "set",
    "string",
];

#[derive(Debug, Default)]
pub struct Page {
    /// The first paragraph, which says what the type is for.
    pub summary: Option<Paragraph>,
    /// In the order of the page.
    pub lists: Vec<ArgumentList>,
}

/// The entries between one heading or introduction and the next.
#[derive(Debug, Default)]
pub struct ArgumentList {
    /// The heading directly above the list, unless it starts a part of the page such as "Argument Reference".
    pub heading: Option<Paragraph>,
    /// A sentence such as "The `rule` block supports:".
    pub introduction: Option<Paragraph>,
    /// Whether it is the first list after a heading of any kind.
    pub follows_heading: bool,
    /// The link targets that lead to the list.
    pub anchors: Vec<String>,
    /// For a list that is indented below an entry, the indices of that entry's list and of the entry.
    pub owner: Option<(usize, usize)>,
    pub entries: Vec<Entry>,
}

/// A list item that describes an argument or an attribute.
#[derive(Debug, Default)]
pub struct Entry {
    /// A name may be a path with dots.
    pub names: Vec<String>,
    pub paragraphs: Vec<Paragraph>,
    /// The items that are indented below it, which may be its values or its own arguments.
    pub items: Vec<Paragraph>,
    /// The anchors on this page that it links to.
    pub links: Vec<String>,
}

impl Page {
    pub fn parse(text: &str) -> Page {
        let text = without_front_matter(text);
        let mut reader = PageReader::default();
        Parser::new(text).into_offset_iter().for_each(|(event, range)| reader.read(&event, &text[range]));
        reader.page
    }
}

fn without_front_matter(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    text.strip_prefix("---").and_then(|rest| rest.split_once("\n---")).map_or(text, |(_, body)| body)
}

#[derive(Default)]
struct PageReader {
    page: Page,
    text: Paragraph,
    links: Vec<String>,
    /// The titles and anchors that wait for their first entry.
    next_list: ArgumentList,
    /// The list that a further entry continues.
    current_list: Option<usize>,
    open_items: Vec<OpenItem>,
    headings_seen: usize,
    is_in_code: bool,
    /// The lists in examples and in the instructions for importing do not describe arguments.
    is_in_other_part: bool,
}

#[derive(Default)]
struct OpenItem {
    has_text: bool,
    /// The indices of its list and its entry, if it is one.
    entry: Option<(usize, usize)>,
    inner_list: Option<usize>,
}

impl PageReader {
    fn read(&mut self, event: &Event, source: &str) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => self.is_in_code = true,
            Event::End(TagEnd::CodeBlock) => self.is_in_code = false,
            _ if self.is_in_code => {}
            Event::End(TagEnd::Heading(level)) => self.end_heading(*level),
            Event::End(TagEnd::Paragraph) | Event::Start(Tag::List(_) | Tag::Heading { .. }) => self.end_paragraph(),
            Event::Start(Tag::Item) => self.open_items.push(OpenItem::default()),
            Event::End(TagEnd::Item) => {
                self.end_paragraph();
                self.open_items.pop();
            }
            Event::Start(Tag::Link { dest_url, .. }) => self.links.extend(dest_url.strip_prefix('#').map(slug)),
            Event::Html(html) => self.next_list.anchors.extend(anchor_in(html)),
            Event::InlineHtml(html) if let Some(anchor) = anchor_in(html) => self.next_list.anchors.push(anchor),
            _ => self.text.add(event, source),
        }
    }

    fn end_heading(&mut self, level: HeadingLevel) {
        let heading = std::mem::take(&mut self.text);
        let title = heading.plain_text().to_lowercase();
        let starts_with = |words: &[&str]| words.iter().any(|word| title.starts_with(word));
        let is_reference = level <= HeadingLevel::H2 && starts_with(&["argument", "attribute", "schema"]);
        if level <= HeadingLevel::H2 || starts_with(&["argument"]) {
            self.is_in_other_part = starts_with(&["example", "import"]);
        }
        self.headings_seen += 1;
        self.current_list = None;
        self.links.clear();
        self.next_list.anchors.push(slug(&title));
        self.next_list.heading = (!is_reference && level > HeadingLevel::H1).then_some(heading);
        (self.next_list.introduction, self.next_list.follows_heading) = (None, true);
    }

    fn end_paragraph(&mut self) {
        let (text, links) = (std::mem::take(&mut self.text), std::mem::take(&mut self.links));
        if text.runs.is_empty() {
            return;
        }
        if !self.open_items.is_empty() {
            return self.add_to_item(text, links);
        }
        let plain = text.plain_text();
        if ["~>", "->", "!>", "note", "warning"].iter().any(|start| plain.to_lowercase().starts_with(start)) {
            return;
        }
        if self.headings_seen <= 1 && self.page.summary.is_none() {
            self.page.summary = Some(text.clone());
        }
        if plain.trim_end().ends_with(':') || starts_with_block(&text) || plain.contains("supports the following") {
            self.current_list = None;
            // "The following arguments are required:" must not replace the sentence that names the block.
            if self.next_list.introduction.is_none() || text.runs.iter().any(|run| run.is_code) {
                self.next_list.introduction = Some(text);
            }
        }
    }

    fn add_to_item(&mut self, text: Paragraph, links: Vec<String>) {
        let Some((item, outer_items)) = self.open_items.split_last_mut() else { return };
        let lists = &mut self.page.lists;
        if std::mem::replace(&mut item.has_text, true) {
            if let Some((list, entry)) = item.entry {
                let entry = &mut lists[list].entries[entry];
                entry.paragraphs.push(text);
                entry.links.extend(links);
            }
            return;
        }
        let owner = outer_items.last_mut().and_then(|outer| Some((outer.entry?, &mut outer.inner_list)));
        if let Some(((list, entry), _)) = owner {
            let mut line = text.clone();
            line.is_item = true;
            lists[list].entries[entry].items.push(line);
        }
        let Some((names, description)) = split_entry(text).filter(|_| !self.is_in_other_part) else { return };
        let mut start = |list| {
            lists.push(list);
            lists.len() - 1
        };
        let list = match owner {
            Some((owner, inner)) => {
                *inner.get_or_insert_with(|| start(ArgumentList { owner: Some(owner), ..ArgumentList::default() }))
            }
            None => *self.current_list.get_or_insert_with(|| start(std::mem::take(&mut self.next_list))),
        };
        item.entry = Some((list, lists[list].entries.len()));
        lists[list].entries.push(Entry { names, paragraphs: vec![description], items: Vec::new(), links });
    }
}

/// Whether a sentence starts like "The `rule` block".
fn starts_with_block(sentence: &Paragraph) -> bool {
    matches!(&sentence.runs[..], [article, name, rest, ..]
        if matches!(article.text.trim(), "A" | "An" | "The") && name.is_code && rest.text.starts_with(" block"))
}

/// Splits "`a`, `b` - (Optional) Text." into the names and the text. None if the item does not start with a name.
fn split_entry(mut item: Paragraph) -> Option<(Vec<String>, Paragraph)> {
    let is_joint = |text: &str| matches!(text.trim(), "," | "/" | "and" | "or" | ", and" | ", or");
    let written: Vec<String> = if item.runs.first()?.is_code {
        let joined = item.runs[1..].chunks_exact(2).take_while(|pair| is_joint(&pair[0].text)).count();
        item.runs.drain(..=2 * joined).filter(|run| run.is_code).map(|run| run.text).collect()
    } else {
        let first = &mut item.runs[0].text;
        let end = first.find(' ').filter(|end| first[*end..].starts_with(" - ") || first[*end..].starts_with(" ("))?;
        vec![first.drain(..end).collect()]
    };
    let names: Vec<String> = written.iter().flat_map(|it| it.split('/')).map(argument_path).collect::<Option<_>>()?;
    if let Some(first) = item.runs.first_mut().filter(|run| !run.is_code) {
        first.text = without_schema_remark(&first.text).into();
    }
    item.runs.retain(|run| !run.text.is_empty());
    Some((names, item))
}

/// Normalizes `a[0].b` and `a.0.b` to `a.b`. None if the text is not the name or the path of an argument.
pub fn argument_path(text: &str) -> Option<String> {
    let is_index = |part: &str| part.chars().all(|it| it.is_ascii_digit() || matches!(it, '#' | '*'));
    let parts: Vec<&str> = text.trim().split(['.', '[', ']']).filter(|part| !is_index(part)).collect();
    let is_name = |part: &&str| part.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '_');
    (!parts.is_empty() && parts.iter().all(is_name)).then(|| parts.join("."))
}

fn without_schema_remark(text: &str) -> &str {
    const SEPARATORS: [char; 5] = [' ', '-', '–', '—', ':'];
    let text = text.trim_start_matches(SEPARATORS);
    let repeats_schema = |remark: &str| {
        let mut words = remark.split(|it: char| !it.is_alphabetic()).filter(|word| !word.is_empty());
        words.all(|word| SCHEMA_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)))
    };
    match text.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
        Some((remark, rest)) if repeats_schema(remark) => rest.trim_start_matches(SEPARATORS),
        _ => text,
    }
}

/// The target that a tag such as `<a name="x">` defines.
fn anchor_in(html: &str) -> Option<String> {
    let tag = html.trim_start().strip_prefix("<a ")?;
    let (_, value) = tag.split_once("name=").or_else(|| tag.split_once("id="))?;
    value.split(['"', '\'', '>']).find(|part| !part.is_empty()).map(slug)
}

/// Keeps only the letters and digits, because sites differ in how they turn a heading into a link target.
fn slug(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|it| it.to_ascii_lowercase()).collect()
}
