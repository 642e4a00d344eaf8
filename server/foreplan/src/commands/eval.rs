//! `foreplan eval`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use foreplan_rules::Evaluated;
use serde::Serialize;
use serde_json::Value as Json;

use crate::arguments::EvalArguments;
use crate::output::place;
use crate::terminal::{self, WorkingFolder, printable};

type Answer = Result<Evaluated, String>;

#[derive(Serialize)]
#[serde(untagged)]
enum JsonLine<'a> {
    Value {
        expr: &'a str,
        after: Json,
        after_unknown: Json,
        opaque: Json,
        #[serde(skip_serializing_if = "Option::is_none")]
        after_sensitive: Option<Json>,
    },
    Error {
        expr: &'a str,
        error: &'a str,
    },
}

pub fn run(options: &EvalArguments) -> anyhow::Result<ExitCode> {
    let (here, folder) = (WorkingFolder::current()?, super::existing(&options.dir)?);
    anyhow::ensure!(folder.is_dir(), "{} is not a folder", options.dir.display());
    let checker = crate::environment::checker(super::settings(vec![folder.clone()], &options.inputs)?);
    super::stop_on_unknown_environment(&checker, std::slice::from_ref(&folder))?;
    let expressions = if options.expressions.is_empty() { standard_input()? } else { options.expressions.clone() };
    let answers = checker.evaluate(&folder, &expressions);
    terminal::print(|output| {
        expressions.iter().zip(&answers).try_for_each(|(expression, answer)| {
            if options.json {
                return writeln!(output, "{}", terminal::json(&line(expression, answer))?);
            }
            if expressions.len() > 1 {
                writeln!(output, "> {}", printable(expression))?;
            }
            describe(answer, &here, output)
        })
    })?;
    Ok(if answers.iter().all(Result::is_ok) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn standard_input() -> anyhow::Result<Vec<String>> {
    let text = io::read_to_string(io::stdin()).context("cannot read standard input")?;
    Ok(text.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect())
}

fn line<'a>(expr: &'a str, answer: &'a Answer) -> JsonLine<'a> {
    match answer {
        Ok(evaluated) => {
            let (json, hidden) = evaluated.value.to_redacted_plan_json();
            let after_sensitive = (hidden != false).then_some(hidden);
            JsonLine::Value {
                expr,
                after: json.after,
                after_unknown: json.after_unknown,
                opaque: json.opaque,
                after_sensitive,
            }
        }
        Err(error) => JsonLine::Error { expr, error },
    }
}

fn describe(answer: &Answer, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let evaluated = match answer {
        Ok(evaluated) => evaluated,
        Err(error) => return writeln!(output, "error: {}", printable(error)),
    };
    evaluated.value.to_string().lines().try_for_each(|line| writeln!(output, "{}", printable(line)))?;
    for (keys, trail) in evaluated.unknowns.iter().filter(|(_, trail)| !trail.is_empty()) {
        let part = if keys.is_empty() { "The value".into() } else { format!("`{}`", printable(keys)) };
        writeln!(output, "\n{part} is not known until apply, because:")?;
        for step in trail {
            writeln!(output, "  {}", printable(&format!("{}: {}", place(&step.location, here), step.message)))?;
        }
    }
    Ok(())
}
