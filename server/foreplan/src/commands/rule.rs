//! `foreplan rule`.

use std::process::ExitCode;

use anyhow::Context;
use foreplan_rules::RULES;

use crate::terminal;

pub fn run(id: Option<&str>) -> anyhow::Result<ExitCode> {
    match id {
        Some(id) => show(id)?,
        None => list()?,
    }
    Ok(ExitCode::SUCCESS)
}

pub fn page(rule: &foreplan_rules::Rule) -> String {
    format!("# {}\n{}.\n\n{}\n", rule.id, rule.summary, rule.page.trim_end())
}

fn show(id: &str) -> anyhow::Result<()> {
    let rule = foreplan_rules::rule(id)
        .with_context(|| format!("unknown rule `{id}`; run `foreplan rule` to list all rules"))?;
    terminal::print(|output| write!(output, "{}", page(rule)))
}

fn list() -> anyhow::Result<()> {
    let width = RULES.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    terminal::print(|output| RULES.iter().try_for_each(|rule| writeln!(output, "{:width$}  {}", rule.id, rule.summary)))
}
