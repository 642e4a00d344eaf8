//! Masks the secrets in source text that an output quotes.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use foreplan_schemas::conventions::is_secret_name;
use foreplan_syntax::{Lexer, Span, Token, TokenKind};
use foreplan_value::MASK;
use rustc_hash::FxHashMap;

use crate::{FileKind, Location, Source};

/// Where the secrets are in the text of some files.
#[derive(Debug, Clone, Default)]
pub struct SecretText(FxHashMap<Arc<Path>, FileSecrets>);

#[derive(Debug, Clone, Default)]
struct FileSecrets {
    regions: Vec<(Span, Extent)>,
    /// The text to mask, sorted and without overlaps. Finding it takes the tokens, so it waits until it is needed.
    spans: OnceLock<Vec<Span>>,
}

/// How much of a region is masked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extent {
    /// Strings, numbers and the text of templates.
    Literals,
    /// Those, and also keys and other bare words.
    AllWords,
    /// All of it, for text that is not HCL.
    Exact,
}

impl SecretText {
    /// Adds the secrets that another root found. Roots can share files.
    pub fn merge(&mut self, other: &SecretText) {
        for (path, file) in &other.0 {
            let own = self.0.entry(path.clone()).or_default();
            own.regions.extend(&file.regions);
            own.spans.take();
        }
    }

    /// The parts of a file to mask that overlap `within`, in order.
    pub fn spans(&self, source: &Source, within: Span) -> &[Span] {
        let Some(file) = self.0.get(&source.path) else { return &[] };
        let spans = file.spans.get_or_init(|| spans_to_mask(source, &file.regions));
        let rest = &spans[spans.partition_point(|span| span.end <= within.start)..];
        &rest[..rest.partition_point(|span| span.start < within.end)]
    }

    /// The text of a location with its secrets masked. It keeps its number of lines.
    pub fn masked(&self, location: &Location) -> String {
        self.masked_by(location, |_| MASK.to_owned())
    }

    /// Like [`masked`](Self::masked), with a function that makes the mask for each secret.
    pub fn masked_by(&self, location: &Location, mask: impl Fn(&str) -> String) -> String {
        let Location { source, span: whole } = location;
        let (mut masked, mut start) = (String::new(), whole.start);
        for span in self.spans(source, *whole).iter().filter(|_| whole.start < whole.end) {
            let secret = Span { start: span.start.max(start), end: span.end.min(whole.end) };
            masked += source.slice(Span { start, end: secret.start });
            masked += &mask(source.slice(secret));
            start = secret.end;
        }
        masked + source.slice(Span { start, end: whole.end })
    }

    /// Masks what a message about a location quotes, in backticks, from the secrets on its line.
    pub fn masked_message(&self, message: &str, location: &Location) -> String {
        /// A syntax error also quotes the token next to it.
        const NEIGHBOURHOOD: u32 = 64;
        let Location { source, span } = location;
        let near =
            Span { start: span.start.saturating_sub(NEIGHBOURHOOD), end: span.end.saturating_add(NEIGHBOURHOOD) };
        let is_secret = |quoted: &str| {
            let in_location = self.spans(source, *span).iter().any(|it| source.slice(*it).contains(quoted));
            let is_neighbour = || self.spans(source, near).iter().any(|it| source.slice(*it) == quoted);
            quoted.contains(char::is_alphanumeric) && (in_location || !source.tree.errors.is_empty() && is_neighbour())
        };
        let mask = |(index, part): (usize, &str)| match index % 2 {
            1 if part == location.text() => self.masked(location),
            1 if is_secret(part.trim_matches('"')) => MASK.to_owned(),
            _ => part.to_owned(),
        };
        message.split('`').enumerate().map(mask).collect::<Vec<_>>().join("`")
    }

    /// Whether a location may hold a secret. Unlike [`spans`](Self::spans), this does not read the file's tokens.
    pub fn may_overlap(&self, location: &Location) -> bool {
        let Some(file) = self.0.get(&location.source.path) else { return false };
        let overlaps = |(span, _): &(Span, Extent)| span.start < location.span.end && location.span.start < span.end;
        file.spans.get().is_some() || !location.source.tree.errors.is_empty() || file.regions.iter().any(overlaps)
    }

    pub(super) fn add(&mut self, source: &Arc<Source>, span: Span, extent: Extent) {
        self.0.entry(source.path.clone()).or_default().regions.push((span, extent));
        if source.is_generated() {
            let generated = Location { source: source.clone(), span };
            let written = generated.as_written();
            if !written.source.is_generated() && generated.text().starts_with(written.text()) {
                self.add(&written.source, written.span, Extent::Literals);
            }
        }
    }

    /// A file with a syntax error has secrets to mask even if none of its expressions could be read.
    pub(super) fn add_if_broken(&mut self, source: &Source) {
        if !source.tree.errors.is_empty() {
            self.0.entry(source.path.clone()).or_default();
        }
    }
}

fn spans_to_mask(source: &Source, regions: &[(Span, Extent)]) -> Vec<Span> {
    // A template is not HCL, so `//` in it starts no comment.
    if !regions.is_empty() && regions.iter().all(|(_, extent)| *extent == Extent::Exact) {
        return merged(regions.iter().flat_map(|(span, _)| lines_of(source, *span)).collect());
    }
    let tokens: Vec<Token> = Lexer::new(&source.text, 0).collect();
    let (mut regions, mut spans) = (regions.to_vec(), in_broken_text(source, &tokens));
    regions.sort();
    regions.dedup();
    for (region, extent) in regions {
        // The lexer reads native syntax, and the escapes in a JSON string can mislead it.
        match source.is_json() {
            _ if extent == Extent::Exact => spans.push(region),
            true => spans.push(without_quotes(source, region)),
            false => spans.extend(in_region(source, &tokens, region, extent)),
        }
    }
    spans.sort();
    let comments = comments_beside(source, &tokens, &spans);
    spans.extend(comments);
    merged(spans.into_iter().flat_map(|span| lines_of(source, span)).collect())
}

/// The text to mask in a region of native syntax. An interpolation is an expression, which has regions of its own.
fn in_region(source: &Source, tokens: &[Token], region: Span, extent: Extent) -> impl Iterator<Item = Span> {
    let rest = &tokens[tokens.partition_point(|token| token.span.end <= region.start)..];
    let mut depth = 0_usize;
    rest.iter().take_while(move |token| token.span.start < region.end).filter_map(move |token| {
        match token.kind {
            TokenKind::OpenInterpolation | TokenKind::OpenDirective => depth += 1,
            TokenKind::CloseSequence => depth = depth.saturating_sub(1),
            _ => {}
        }
        let span = content(source, *token, extent).filter(|_| depth == 0 || extent == Extent::AllWords)?;
        Some(Span { start: span.start.max(region.start), end: span.end.min(region.end) })
    })
}

/// The part of a token to mask.
fn content(source: &Source, token: Token, extent: Extent) -> Option<Span> {
    match token.kind {
        TokenKind::String => Some(without_quotes(source, token.span)),
        // Such text separates two interpolations.
        TokenKind::Text if matches!(source.slice(token.span), "-" | "." | "/" | ":" | "@" | "_") => None,
        TokenKind::Text | TokenKind::Number => Some(token.span),
        TokenKind::Name if matches!(source.slice(token.span), "null" | "true" | "false") => None,
        TokenKind::Name | TokenKind::Invalid | TokenKind::Comment if extent == Extent::AllWords => Some(token.span),
        _ => None,
    }
}

/// Nothing is known about the meaning of text that does not parse. So every value of a broken variable file or JSON
/// file is masked, and in other files the values on the lines with an error.
fn in_broken_text(source: &Source, tokens: &[Token]) -> Vec<Span> {
    let (errors, mut spans) = (&source.tree.errors, Vec::new());
    let kind = FileKind::of(&source.path);
    let is_data = source.is_json() || kind == FileKind::Variables || kind.is_auxiliary();
    let is_separator = |token: &Token| matches!(token.kind, TokenKind::Equals | TokenKind::Colon);
    for line in tokens.split_inclusive(|token| token.kind == TokenKind::Newline).filter(|_| !errors.is_empty()) {
        let (start, end) = (line[0].span.start, line[line.len() - 1].span.end);
        if !is_data && !errors.iter().any(|error| error.span.start <= end && start <= error.span.end) {
            continue;
        }
        let mut extent = None;
        for (index, token) in line.iter().enumerate() {
            let is_key = line.get(index + 1).is_some_and(is_separator) && (source.is_json() || extent.is_none());
            if let Some(extent) = extent.or(is_data.then_some(Extent::AllWords)).filter(|_| !is_key) {
                // An argument that the parser recovered is masked like any other, if it is a secret.
                let is_recovered = extent == Extent::Literals && source.attribute_at(token.span.start).is_some();
                spans.extend(content(source, *token, extent).filter(|_| !is_recovered));
            }
            let names_secret = token.kind == TokenKind::Name && is_secret_name(source.slice(token.span));
            extent = extent.max(match is_separator(token) {
                _ if names_secret => Some(Extent::AllWords),
                true => Some(if is_data { Extent::AllWords } else { Extent::Literals }),
                false => None,
            });
        }
    }
    spans
}

/// A comment after a secret often holds its previous value. `secrets` is sorted.
fn comments_beside(source: &Source, tokens: &[Token], secrets: &[Span]) -> Vec<Span> {
    let follows_secret = |comment: &&Token| {
        let before = secrets[..secrets.partition_point(|span| span.start < comment.span.start)].last();
        before.is_some_and(|span| source.position(span.end).line == source.position(comment.span.start).line)
    };
    let comments = tokens.iter().filter(|token| token.kind == TokenKind::Comment).filter(follows_secret);
    let text = |comment: &Token| {
        let written = source.slice(comment.span);
        let marker = written.len() - written.trim_start_matches(['#', '/', '*']).len();
        // A suppression comment is the subject of findings of its own.
        let is_suppression = written[marker..].trim_start().starts_with("foreplan");
        (!is_suppression).then_some(Span { start: comment.span.start + marker as u32, ..comment.span })
    };
    comments.filter_map(text).collect()
}

fn without_quotes(source: &Source, span: Span) -> Span {
    let text = source.slice(span);
    let is_quoted = text.len() >= 2 && text.starts_with('"') && text.ends_with('"');
    if is_quoted { Span { start: span.start + 1, end: span.end - 1 } } else { span }
}

/// Each line of a span, without the white space around it. Blank lines are left out.
fn lines_of(source: &Source, span: Span) -> impl Iterator<Item = Span> {
    let mut offset = span.start as usize;
    source.slice(span).split_inclusive('\n').filter_map(move |line| {
        let start = offset + line.len() - line.trim_start().len();
        offset += line.len();
        Some(Span::new(start, start + line.trim().len())).filter(|span| span.start < span.end)
    })
}

fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort();
    spans.dedup_by(|later, first| {
        let touches = later.start <= first.end;
        if touches {
            first.end = first.end.max(later.end);
        }
        touches
    });
    spans
}
