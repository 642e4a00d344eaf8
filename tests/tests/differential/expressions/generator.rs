//! Makes expressions from grammar.txt.

use std::collections::BTreeMap;

pub const GRAMMAR: &str = include_str!("grammar.txt");

/// One argument in so many is of a sort picked at random, to try conversions and errors.
const MISTYPED: u32 = 25;
const MAIN_SORTS: &[u8] = b"sssnnbbbllleemmrqaa";

#[derive(Default)]
struct Sort {
    leaves: Vec<&'static str>,
    forms: Vec<&'static str>,
}

pub struct Generator {
    sorts: BTreeMap<char, Sort>,
    random: fastrand::Rng,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut sorts: BTreeMap<char, Sort> = BTreeMap::new();
        let mut current = ' ';
        for line in GRAMMAR.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match (line.as_bytes(), line.strip_prefix("= ")) {
                ([b'[', name, b']'], _) => current = char::from(*name),
                (_, Some(leaves)) => sorts.entry(current).or_default().leaves.extend(leaves.split(" | ")),
                _ => sorts.entry(current).or_default().forms.push(line),
            }
        }
        Generator { sorts, random: fastrand::Rng::with_seed(seed) }
    }

    pub fn expression(&mut self) -> String {
        let (sort, depth) = (self.main_sort(), self.random.u32(1..=3));
        self.expand(sort, depth, false)
    }

    fn main_sort(&mut self) -> char {
        char::from(MAIN_SORTS[self.random.usize(..MAIN_SORTS.len())])
    }

    fn expand(&mut self, name: char, depth: u32, in_loop: bool) -> String {
        if name == 's' && in_loop && self.random.bool() {
            return "v".to_owned();
        } else if name == 'a' && depth == 0 && self.random.u32(..4) > 0 {
            let sort = self.main_sort();
            return self.expand(sort, 0, in_loop);
        }
        let sort = &self.sorts[&name];
        let choices = if depth == 0 || sort.forms.is_empty() { &sort.leaves } else { &sort.forms };
        let mut pieces = choices[self.random.usize(..choices.len())].split('@');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let wanted = char::from(piece.as_bytes()[0]);
            let sort = if self.random.u32(..MISTYPED) == 0 { 'a' } else { wanted.to_ascii_lowercase() };
            let depth = if self.random.u32(..4) == 0 { 0 } else { depth - 1 };
            let inner = self.expand(sort, depth, in_loop || wanted.is_uppercase());
            let is_traversed = piece[1..].starts_with(['.', '[']);
            text += &if is_traversed { format!("({inner})") } else { inner };
            text += &piece[1..];
        }
        text
    }
}
