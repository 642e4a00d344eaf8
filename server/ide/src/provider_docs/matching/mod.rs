//! Chooses the lists of a page that describe one block of a schema.
//!
//! Pages are written by hand, and blocks share the names of their arguments. So a list is chosen by three signs: a link
//! from the entry of the block, a title that names the block, and how well its entries fit the block's schema.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::inert;
use super::page::{Entry, Page};
use super::subjects;

/// The names in a block, each with whether it has members of its own.
pub type Members<'a> = FxHashMap<&'a str, bool>;

/// A list that no title or link identifies must have this many of the block's members.
const MIN_UNNAMED_MATCHES: usize = 3;

pub struct IndexedPage {
    page: Page,
    subjects: Vec<Vec<String>>,
}

/// How many entries of a list are members of a block, and how many are not.
#[derive(Clone, Copy)]
struct Fit {
    known: usize,
    unknown: usize,
}

impl Fit {
    fn is_plausible(self) -> bool {
        self.known >= self.unknown
    }

    fn is_close(self) -> bool {
        self.known >= 4 * self.unknown
    }

    fn score(self) -> isize {
        self.known as isize - self.unknown as isize
    }
}

impl IndexedPage {
    pub fn parse(text: &str) -> IndexedPage {
        let page = Page::parse(text);
        IndexedPage { subjects: subjects::of_lists(&page), page }
    }

    pub fn summary(&self) -> Option<String> {
        inert::render(&self.page.summary)
    }

    /// Returns the indices of the lists for the block at `path`, best first. `levels` has the members of the type, and
    /// then those of each block on the path.
    pub fn lists_for(&self, path: &[&str], levels: &[Members]) -> Vec<usize> {
        let (mut lists, mut taken) = (Vec::new(), Vec::new());
        for (depth, members) in levels.iter().enumerate() {
            let starts = match path[..depth].split_last() {
                None => self.top_level_lists(members),
                Some((name, outer)) => {
                    let named = self.named_lists(outer, name, &lists, members);
                    if named.is_empty() { Vec::from_iter(self.unnamed_list(name, &taken, members)) } else { named }
                }
            };
            lists = starts.into_iter().flat_map(|start| self.with_continuations(start, members)).collect();
            taken.extend(&lists);
        }
        lists
    }

    /// Describes a member of the block at `path`, given the result of [`Self::lists_for`].
    pub fn describe(&self, path: &[&str], lists: &[usize], name: &str, members: &Members) -> Option<String> {
        let by_path = || {
            let whole = [path, &[name]].concat().join(".");
            (0..self.page.lists.len()).find_map(|list| self.entry(&[list], &whole)).filter(|_| !path.is_empty())
        };
        let (list, index) = self.entry(lists, name).or_else(by_path)?;
        let entry = &self.page.lists[list].entries[index];
        // What is indented below a plain argument lists its values, unless it is the next arguments.
        let holds_arguments = members.get(name) == Some(&true)
            || lists.iter().any(|inner| self.page.lists[*inner].owner == Some((list, index)));
        let (first, rest) = entry.paragraphs.split_first()?;
        inert::render([first].into_iter().chain(entry.items.iter().filter(|_| !holds_arguments)).chain(rest))
    }

    fn entry(&self, lists: &[usize], name: &str) -> Option<(usize, usize)> {
        let has_name = |entry: &Entry| entry.names.iter().any(|it| it == name);
        lists.iter().find_map(|list| Some((*list, self.page.lists[*list].entries.iter().position(has_name)?)))
    }

    fn fit(&self, list: usize, members: &Members) -> Fit {
        let entries = &self.page.lists[list].entries;
        let is_member = |name: &String| members.contains_key(name.split('.').next().unwrap_or_default());
        let known = entries.iter().filter(|entry| entry.names.iter().any(is_member)).count();
        Fit { known, unknown: entries.len() - known }
    }

    /// Whether the titles of a list name a block. A plain member, as in "If `type` is set", does not count.
    fn names_block(&self, list: usize, members: &Members) -> bool {
        self.subjects[list].iter().any(|subject| members.get(subject.as_str()) != Some(&false))
    }

    fn top_level_lists(&self, members: &Members) -> Vec<usize> {
        let is_top_level = |index: &usize| {
            let (list, fit) = (&self.page.lists[*index], self.fit(*index, members));
            let names_member = self.subjects[*index].iter().any(|it| members.get(it.as_str()) == Some(&true));
            match &list.heading {
                // Several types can share a page, so the main list may have many other entries.
                None => (list.follows_heading || *index == 0) && !names_member,
                Some(_) if *index == 0 => fit.is_plausible(),
                Some(_) => fit.is_close() && !self.names_block(*index, members),
            }
        };
        let mut lists: Vec<usize> = (0..self.page.lists.len()).filter(is_top_level).collect();
        // A heading that is not recognized may belong to a block, so the lists without one come first.
        lists.sort_by_key(|index| *index > 0 && self.page.lists[*index].heading.is_some());
        lists
    }

    fn named_lists(&self, outer: &[&str], name: &str, outer_lists: &[usize], members: &Members) -> Vec<usize> {
        let own_entry = self.entry(outer_lists, name);
        let links = own_entry.map_or(&[][..], |(list, entry)| &self.page.lists[list].entries[entry].links);
        let after = own_entry.map_or(0, |(list, _)| list);
        let mut candidates = Vec::new();
        for (index, (list, subjects)) in self.page.lists.iter().zip(&self.subjects).enumerate() {
            let is_indented = list.owner.is_some() && list.owner == own_entry;
            let is_linked = list.anchors.iter().any(|anchor| links.contains(anchor));
            let is_named = subjects.iter().any(|subject| is_path_of(subject, outer, name));
            let signs = 2 * usize::from(is_indented) + usize::from(is_linked) + usize::from(is_named);
            let Some(fit) = (signs > 0).then(|| self.fit(index, members)).filter(|fit| fit.is_plausible()) else {
                continue;
            };
            // "The `inner` block within `name`" is about the inner block.
            let is_of_member = subjects.iter().any(|it| it != name && members.get(it.as_str()) == Some(&true));
            let parts = || subjects.iter().flat_map(|subject| subject.split('.'));
            let outer_named = outer.iter().filter(|block| parts().any(|part| part == **block)).count();
            let rank = (signs, !is_of_member, outer_named, fit.score(), index > after, Reverse(index.abs_diff(after)));
            candidates.push((Reverse(rank), index, is_named && !is_of_member && fit.unknown == 0));
        }
        candidates.sort();
        // A block can have a second list for the attributes that it exports.
        let chosen = candidates.iter().enumerate().filter(|(place, (.., is_exact))| *place == 0 || *is_exact);
        chosen.map(|(_, (_, index, _))| *index).collect()
    }

    /// Finds a list by its entries, for a block whose title has other words, or which shares the list of a similar one.
    /// `taken` has the lists of the blocks around it.
    fn unnamed_list(&self, name: &str, taken: &[usize], members: &Members) -> Option<usize> {
        let fitting = |index: usize| {
            let (list, fit) = (&self.page.lists[index], self.fit(index, members));
            let has_title = list.heading.is_some() || list.introduction.is_some() && !list.follows_heading;
            let is_whole = fit.unknown == 0 && fit.known == members.len() && !self.names_block(index, members);
            let is_large = fit.known >= MIN_UNNAMED_MATCHES && fit.is_close() && 2 * fit.known > members.len();
            let is_alike =
                |subject: &String| subject.split(['_', '.']).any(|word| name.split('_').any(|it| it == word));
            let may_be_own = !self.names_block(index, members) || self.subjects[index].iter().any(is_alike);
            let is_fitting = has_title && may_be_own && (is_whole || is_large) && !taken.contains(&index);
            is_fitting.then_some((Reverse(fit.score()), index))
        };
        let mut all: Vec<_> = (0..self.page.lists.len()).filter_map(fitting).collect();
        all.sort();
        match all[..] {
            [(best, _), (second, _), ..] if best == second => None,
            _ => all.first().map(|(_, index)| *index),
        }
    }

    /// Adds the lists that continue one, such as the optional arguments after the required ones.
    fn with_continuations(&self, start: usize, members: &Members) -> Vec<usize> {
        let mut lists = vec![start];
        for (index, list) in self.page.lists.iter().enumerate().skip(start + 1) {
            let continues = match list.owner {
                // An entry that is indented by mistake.
                Some((outer, entry)) => {
                    let is_plain = |name: &String| members.get(name.as_str()) == Some(&false);
                    lists.contains(&outer) && self.page.lists[outer].entries[entry].names.iter().all(is_plain)
                }
                None if self.page.lists[start].owner.is_some() => break,
                None if list.follows_heading || self.names_block(index, members) => break,
                None => true,
            };
            lists.extend((continues && self.fit(index, members).is_close()).then_some(index));
        }
        lists
    }
}

/// Whether a name or a dotted path in a title can stand for the block `name` inside the blocks `outer`.
fn is_path_of(subject: &str, outer: &[&str], name: &str) -> bool {
    let (mut parts, mut outer) = (subject.rsplit('.'), outer.iter().rev());
    parts.next() == Some(name) && parts.all(|part| outer.any(|block| *block == part))
}

#[cfg(test)]
mod tests;
