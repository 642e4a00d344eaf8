//! Floating-point notations in the form that Go prints them.

/// With an exponent that has a sign and at least two digits. Without `decimals`, as few digits as read back the same.
pub(crate) fn scientific_notation(value: f64, decimals: Option<usize>) -> String {
    let (mantissa, exponent) = split(value, decimals);
    format!("{mantissa}e{exponent:+03}")
}

/// The shorter of plain and scientific notation, as `%g` picks it.
pub(crate) fn general_notation(value: f64, digits: Option<usize>) -> String {
    let (mantissa, exponent) = split(value, digits.map(|digits| digits.max(1) - 1));
    let rounded: f64 = format!("{mantissa}e{exponent}").parse().unwrap_or(value);
    let plain_below = digits.map_or(6, |digits| digits.max(1) as i32);
    if (-4..plain_below).contains(&exponent) { rounded.to_string() } else { scientific_notation(rounded, None) }
}

fn split(value: f64, decimals: Option<usize>) -> (String, i32) {
    let text = decimals.map_or_else(|| format!("{value:e}"), |decimals| format!("{value:.decimals$e}"));
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.to_owned(), exponent.parse().unwrap_or(0))
}
