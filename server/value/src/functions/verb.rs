//! One `%` verb of a format string.

use num_bigint::BigInt;
use num_traits::Signed;
use unicode_segmentation::UnicodeSegmentation;

use super::Invocation;
use super::json::to_json;
use crate::error::{Result, fail};
use crate::render::{general_notation, scientific_notation};
use crate::{Kind, Number, Type, Value};

/// More decimals than this are not modelled.
const MAX_DECIMALS: usize = 200;

pub(super) struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// Counted from zero.
    pub argument: Option<usize>,
    letter: char,
}

fn take_while(text: &str, test: fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|character| !test(character)).unwrap_or(text.len()))
}

fn take_number(text: &str) -> (usize, &str) {
    let (digits, rest) = take_while(text, |character| character.is_ascii_digit());
    (if digits.is_empty() { 0 } else { digits.parse::<u32>().unwrap_or(u32::MAX) as usize }, rest)
}

impl<'a> Verb<'a> {
    /// Reads from just past the `%`, and returns the rest of the text too.
    pub fn parse(text: &'a str) -> Result<(Verb<'a>, &'a str)> {
        let (flags, rest) = take_while(text, |character| "0#-+ ".contains(character));
        let (width, rest) = take_number(rest);
        let (precision, rest) =
            rest.strip_prefix('.').map(take_number).map_or((None, rest), |(number, rest)| (Some(number), rest));
        let (argument, rest) = match rest.strip_prefix('[').map(take_number) {
            Some((number @ 1.., rest)) if rest.starts_with(']') => (Some(number - 1), &rest[1..]),
            _ => (None, rest),
        };
        match rest.chars().next().filter(|letter| "vtbdoxXeEfgGsq".contains(*letter)) {
            Some(letter) => Ok((Verb { flags, width, precision, argument, letter }, &rest[1..])),
            None => fail("the format has a verb that is not valid"),
        }
    }

    /// The most that it adds to a value's own text.
    pub fn size(&self) -> usize {
        self.width.max(self.precision.unwrap_or(0))
    }

    /// Whether it inserts a string without changing it.
    pub fn copies_strings(&self) -> bool {
        matches!(self.letter, 's' | 'v') && self.flags.is_empty() && self.size() == 0
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    /// None for what is not modelled.
    pub fn apply(&self, call: &Invocation, value: &Value) -> Result<Option<String>> {
        if value.is_null() && self.letter != 'v' {
            return fail("a null can only be formatted with %v");
        }
        Ok(match (self.letter, &value.kind) {
            ('v', Kind::String(text)) if !self.has('#') => Some(self.padded(text)),
            ('v', Kind::Number(number)) if !self.has('#') => {
                as_float(number, 15).map(|it| self.padded(&general_notation(it, None)))
            }
            ('v', _) => Some(self.padded(&to_json(value))),
            ('t', _) => call.convert(value, &Type::Bool)?.as_bool().map(|value| value.to_string()),
            ('s' | 'q', _) => {
                let text = call.convert(value, &Type::String)?;
                let text: String = match self.precision {
                    Some(most @ 1..) => text.text().graphemes(true).take(most).collect(),
                    _ => text.text().to_owned(),
                };
                Some(self.padded(&if self.letter == 'q' { to_json(&Value::string(text)) } else { text }))
            }
            _ => match call.convert(value, &Type::Number)?.as_number() {
                Some(number) if "eEfgG".contains(self.letter) => self.fraction(number),
                Some(number) => {
                    self.integer(&number.as_integer().map_or_else(|| fail("a whole number is required"), Ok)?)
                }
                None => None,
            },
        })
    }

    fn padded(&self, text: &str) -> String {
        let missing = if self.width == 0 { 0 } else { self.width.saturating_sub(super::search::characters(text)) };
        let padding = if self.has('0') { "0" } else { " " }.repeat(missing);
        if self.has('-') { format!("{text}{padding}") } else { padding + text }
    }

    fn signed(&self, is_negative: bool, digits: &str, pads_with_zeros: bool) -> Option<String> {
        // What Go does with these flags together has changed between its releases.
        if self.has('#') || self.has('0') && self.has('-') || self.has('+') && self.has(' ') {
            return None;
        }
        let sign =
            if is_negative { "-" } else { ["+", " "].into_iter().find(|sign| self.flags.contains(sign)).unwrap_or("") };
        let missing = self.width.saturating_sub(sign.len() + digits.len());
        Some(match (self.has('-'), self.has('0') && pads_with_zeros) {
            (true, _) => format!("{sign}{digits}{}", " ".repeat(missing)),
            (_, true) => format!("{sign}{}{digits}", "0".repeat(missing)),
            _ => format!("{}{sign}{digits}", " ".repeat(missing)),
        })
    }

    fn integer(&self, integer: &BigInt) -> Option<String> {
        let magnitude = integer.magnitude();
        let digits = match self.letter {
            'b' => format!("{magnitude:b}"),
            'o' => format!("{magnitude:o}"),
            'x' => format!("{magnitude:x}"),
            'X' => format!("{magnitude:X}"),
            _ => magnitude.to_string(),
        };
        let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
        let is_blank = self.precision == Some(0) && digits == "0";
        if is_blank {
            Some(String::new())
        } else {
            self.signed(integer.is_negative(), &(zeros + &digits), self.precision.is_none())
        }
    }

    fn fraction(&self, number: &Number) -> Option<String> {
        let decimals = Some(self.precision.unwrap_or(6)).filter(|decimals| *decimals <= MAX_DECIMALS)?;
        let digits = match self.letter {
            'f' => number.magnitude_with_decimals(decimals),
            'e' | 'E' if decimals < 15 => scientific_notation(as_float(number, decimals + 1)?.abs(), Some(decimals)),
            'g' | 'G' if self.precision.is_none() => general_notation(as_float(number, 15)?.abs(), None),
            _ => return None,
        };
        self.signed(
            number.is_negative(),
            &if self.letter.is_uppercase() { digits.to_uppercase() } else { digits },
            true,
        )
    }
}

/// The number, if it has no more than so many significant digits and so needs no rounding.
fn as_float(number: &Number, most_digits: usize) -> Option<f64> {
    let text = number.to_string();
    let float: f64 = text.parse().ok()?;
    (text.replace(['-', '.'], "").trim_matches('0').len() <= most_digits && float.to_string() == text).then_some(float)
}
