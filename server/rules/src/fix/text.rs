//! From edits to text, and back.

use std::path::PathBuf;
use std::sync::Arc;

use foreplan_analysis::{Location, Source, UNDECODED};
use foreplan_syntax::Span;

use super::{LineChange, line_changes};
use crate::finding::{Edit, Fix};

impl Fix {
    /// A fix without a title, from edits in any order and with any layout. It is formatted as by `terraform fmt`.
    pub fn formatted(edits: Vec<Edit>) -> Option<Fix> {
        let mut fix = super::Draft { edits, ..Default::default() }.finish("", false)?;
        fix.tidy().then_some(fix)
    }

    /// An unsafe fix that replaces the text of some files, which must be sorted.
    pub fn rewriting<'a>(title: String, files: impl Iterator<Item = (Arc<Source>, &'a str)>) -> Option<Fix> {
        let edits: Vec<Edit> = files.flat_map(|(source, text)| differences(&source, text)).collect();
        (!edits.is_empty()).then_some(Fix { title, safe: false, edits, needs_sole_caller: Vec::new(), is_tidy: true })
    }

    /// The new text of each file that it edits.
    pub fn applied(&self) -> Vec<(PathBuf, String)> {
        edited_texts(&self.edits)
    }

    pub fn alters_undecoded(&self) -> bool {
        self.edits.iter().any(Edit::alters_undecoded)
    }

    /// Formats the edits as a rule wrote them. False if they then change nothing.
    pub(crate) fn tidy(&mut self) -> bool {
        if !std::mem::replace(&mut self.is_tidy, true) {
            let in_files = self.edits.chunk_by(|left, right| left.location.path() == right.location.path());
            self.edits = in_files.flat_map(|edits| tidied(&edits[0].location.source, edits)).collect();
        }
        !self.edits.is_empty()
    }
}

impl Edit {
    /// Whether it would remove, move or copy bytes that are not UTF-8, which its text cannot hold.
    pub fn alters_undecoded(&self) -> bool {
        self.text.contains(UNDECODED) || self.location.text().contains(UNDECODED)
    }
}

/// The new text of each file that some sorted edits change.
pub fn edited_texts(edits: &[Edit]) -> Vec<(PathBuf, String)> {
    let in_files = edits.chunk_by(|left, right| left.location.path() == right.location.path());
    in_files.map(|edits| (edits[0].location.path().to_owned(), applied(edits))).collect()
}

/// The new text of one file. The edits must be sorted, and none may overlap another.
pub(super) fn applied(edits: &[Edit]) -> String {
    let source = &edits[0].location.source;
    splice(source, whole(source), edits).0
}

/// Sorted edits of one file, as edits of whole lines that are formatted. Only the blocks that they touch are looked at.
fn tidied(source: &Arc<Source>, edits: &[Edit]) -> Vec<Edit> {
    let first_line = source.text.split_inclusive('\n').next().unwrap_or_default();
    let line_end = if first_line.ends_with("\r\n") { "\r\n" } else { "\n" };
    let mut regions: Vec<(Span, Vec<Edit>)> = Vec::new();
    for edit in edits {
        let region = blocks_around(source, edit.location.span);
        let edit = Edit { text: edit.text.replace("\r\n", "\n").replace('\n', line_end), ..edit.clone() };
        match regions.last_mut() {
            Some((last, inside)) if region.start <= last.end => {
                last.end = last.end.max(region.end);
                inside.push(edit);
            }
            _ => regions.push((region, vec![edit])),
        }
    }
    let tidy =
        |(region, edits): &(Span, Vec<Edit>)| differences_in(source, *region, &formatted(source, *region, edits));
    regions.iter().flat_map(tidy).collect()
}

/// The whole lines that differ, as edits of the source.
pub fn differences(source: &Arc<Source>, new: &str) -> Vec<Edit> {
    differences_in(source, whole(source), new)
}

fn whole(source: &Source) -> Span {
    Span::new(0, source.text.len())
}

/// From the start of one top-level block to that of a later one, which is text that can be formatted by itself.
fn blocks_around(source: &Source, span: Span) -> Span {
    let blocks = &source.tree.body.blocks;
    let (before, after) = blocks.split_at(blocks.partition_point(|block| block.span.start <= span.start));
    let starts_line = |start: &u32| source.text[..*start as usize].ends_with('\n');
    let start = before.iter().rev().map(|block| block.span.start).find(starts_line);
    let end = after.iter().map(|block| block.span.start).filter(|start| *start > span.end).find(starts_line);
    Span { start: start.unwrap_or(0), end: end.unwrap_or(whole(source).end) }
}

/// The edited text of a region, and where the new parts are in it.
fn splice(source: &Source, region: Span, edits: &[Edit]) -> (String, Vec<Span>) {
    let (mut new, mut inserted, mut done) = (String::new(), Vec::new(), region.start);
    for Edit { location, text } in edits {
        new.push_str(source.slice(Span { start: done, end: location.span.start }));
        inserted.push(Span::new(new.len(), new.len() + text.len()));
        new.push_str(text);
        done = location.span.end;
    }
    (new + source.slice(Span { start: done, end: region.end }), inserted)
}

/// Applies the edits to a region and formats it. If it was not formatted before, only the edited lines are.
fn formatted(source: &Source, region: Span, edits: &[Edit]) -> String {
    let (old, (raw, inserted)) = (source.slice(region), splice(source, region, edits));
    let tidy = foreplan_syntax::format(&raw);
    if foreplan_syntax::format(old) == old {
        return tidy;
    }
    if tidy.lines().count() != raw.lines().count() {
        return raw;
    }
    let mut end = 0;
    let pick = |(raw, tidy): (&'_ str, &'_ str)| {
        let line = Span::new(end, end + raw.len());
        end += raw.len();
        let is_touched = inserted.iter().any(|new| new.start < line.end && line.start < new.end);
        if is_touched { tidy.to_owned() } else { raw.to_owned() }
    };
    raw.split_inclusive('\n').zip(tidy.split_inclusive('\n')).map(pick).collect()
}

fn differences_in(source: &Arc<Source>, region: Span, new: &str) -> Vec<Edit> {
    // An edit cannot contain a byte that is not UTF-8, so around one the comparison is by words, which leaves it alone.
    let ends: &[char] = if source.slice(region).contains(UNDECODED) { &[' ', '\r', '\n'] } else { &['\n'] };
    let (old_lines, new_lines): (Vec<&str>, Vec<&str>) =
        (source.slice(region).split_inclusive(ends).collect(), new.split_inclusive(ends).collect());
    let mut offsets = vec![region.start as usize];
    old_lines.iter().for_each(|line| offsets.push(offsets[offsets.len() - 1] + line.len()));
    let edit = |LineChange { old, new }| Edit {
        location: Location { source: source.clone(), span: Span::new(offsets[old.start], offsets[old.end]) },
        text: new_lines[new].concat(),
    };
    line_changes(&old_lines, &new_lines).into_iter().map(edit).collect()
}
