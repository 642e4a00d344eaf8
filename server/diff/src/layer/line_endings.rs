//! Gives a committed text the line endings of the working copy, where git does not count them as an edit.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// Gives each line the ending that it has in `current`, or else the most common ending there.
pub(super) fn like(committed: &Arc<[u8]>, current: &[u8]) -> Arc<[u8]> {
    if !committed.contains(&b'\r') && !current.contains(&b'\r') || !current.contains(&b'\n') {
        return committed.clone();
    }
    let crlf_lines = lines(current).filter(|(_, ending)| *ending == b"\r\n").count();
    let usual: &[u8] = if crlf_lines * 2 > lines(current).count() { b"\r\n" } else { b"\n" };
    let mut endings: FxHashMap<&[u8], Vec<&[u8]>> = FxHashMap::default();
    lines(current).rev().for_each(|(text, ending)| endings.entry(text).or_default().push(ending));
    let mut adapted = Vec::with_capacity(committed.len() + committed.len() / 16);
    for (text, ending) in lines(committed) {
        let own = endings.get_mut(text).and_then(Vec::pop).filter(|ending| !ending.is_empty());
        adapted.extend(text);
        adapted.extend(if ending.is_empty() { ending } else { own.unwrap_or(usual) });
    }
    adapted.into()
}

/// Splits a text into lines and their endings. The last line may have no ending.
fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = (&[u8], &[u8])> {
    text.split_inclusive(|byte| *byte == b'\n')
        .map(|line| line.split_at(line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line).len()))
}
