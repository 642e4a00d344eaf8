//! Prints a contract as text or Markdown.

use std::io::{self, Write};

use foreplan_analysis::contract::InputVerdict;
use foreplan_ide::markdown::{cell, code, prose};
use foreplan_rules::{Term, Terms};

use super::json::Stricter;
use crate::output::place;
use crate::terminal::{WorkingFolder, counted, printable};

pub fn text(terms: &Terms, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let inputs = terms.inputs.iter().map(|input| (input.name.as_str(), input.demands()));
    let call = Some(&terms.depends_on).filter(|term| term.verdict != InputVerdict::Works);
    for (name, demands) in inputs.chain([("depends_on", call.into_iter().collect())]).filter(|(_, it)| !it.is_empty()) {
        writeln!(output, "{}", printable(name))?;
        demands.into_iter().try_for_each(|term| writeln!(output, "  {}", line(term, here)))?;
        writeln!(output)?;
    }
    writeln!(output, "{}", the_rest(terms))
}

/// Prints Markdown. It has no line numbers, so that a README changes only when the contract does.
pub fn markdown(terms: &Terms, output: &mut dyn Write) -> io::Result<()> {
    let sentence = |term: &Term| format!("{}, because {}.", term.demand, term.reason);
    let demanding: Vec<_> = terms.inputs.iter().filter(|input| !input.demands().is_empty()).collect();
    if !demanding.is_empty() {
        writeln!(output, "| Input | Requirement |\n| --- | --- |")?;
    }
    for input in &demanding {
        let demands: Vec<String> = input.demands().into_iter().map(sentence).collect();
        let [name, demands] = [code(&input.name), prose(&demands.join(" "))].map(|it| cell(&it));
        writeln!(output, "{}", printable(&format!("| {name} | {demands} |")))?;
    }
    let call = Some(&terms.depends_on).filter(|term| term.verdict != InputVerdict::Works);
    let closing: Vec<String> = [the_rest(terms)].into_iter().chain(call.map(sentence)).collect();
    writeln!(output, "{}{}", if demanding.is_empty() { "" } else { "\n" }, printable(&prose(&closing.join(" "))))
}

pub fn incompatibilities(
    breaking: &[String],
    all: &[Stricter],
    here: &WorkingFolder,
    output: &mut dyn Write,
) -> io::Result<()> {
    breaking.iter().try_for_each(|change| writeln!(output, "{}\n", printable(change)))?;
    for Stricter { name, before, now } in all {
        writeln!(
            output,
            "{} has a stricter requirement (was `{}`, now `{}`):",
            printable(name),
            before.name(),
            now.verdict.name()
        )?;
        writeln!(output, "  {}\n", line(now, here))?;
    }
    match breaking.len() + all.len() {
        0 => writeln!(output, "The module is compatible with the recorded contract."),
        count => writeln!(output, "Found {} that could break callers of this module.", counted(count, "change")),
    }
}

fn line(term: &Term, here: &WorkingFolder) -> String {
    let at = term.location.iter().map(|location| format!(" ({})", place(location, here))).collect::<String>();
    printable(&format!("{}, because {}{at}.", term.demand, term.reason)).into_owned()
}

fn the_rest(terms: &Terms) -> String {
    let inputs = match terms.inputs.iter().filter(|input| input.demands().is_empty()).count() {
        _ if terms.inputs.is_empty() => "The module has no inputs.".into(),
        0 => "Every input has a requirement.".into(),
        free if free == terms.inputs.len() => "Every input accepts a value that is not known until apply.".into(),
        1 => "The other input accepts a value that is not known until apply.".into(),
        free => format!("The other {free} inputs accept values that are not known until apply."),
    };
    if terms.depends_on.verdict == InputVerdict::Works {
        inputs + " Using `depends_on` on a call of this module does not make the plan fail."
    } else {
        inputs
    }
}
