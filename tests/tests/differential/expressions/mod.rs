//! Generated expressions, planned by the real engines and compared with the evaluator.
//!
//! `FOREPLAN_EXPRESSIONS` is how many the newest Terraform gets (the others get a quarter), and `FOREPLAN_SEED` picks them.
//! `FOREPLAN_ANSWERS` names a folder in which the engines' answers are kept for the next run.

mod engine;
mod generator;
mod world;

use std::collections::BTreeMap;
use std::path::PathBuf;

use foreplan_value::{AtPlan, Dialect, Engine, Error, FileId, Kind, Marks, Value, evaluate, functions};
use serde_json::Value as Json;

use crate::setting;
use engine::{EngineResult, Planner};
use generator::{GRAMMAR, Generator};
use world::{Inputs, World};

const BATCH: usize = 250;

fn any_true(flags: &Json) -> bool {
    match flags {
        Json::Array(items) => items.iter().any(any_true),
        Json::Object(entries) => entries.values().any(any_true),
        _ => *flags == true,
    }
}

/// Whether everything that `ours` claims holds in the plan.
fn agrees(ours: &Value, after: &Json, unknown: &Json, inputs: Inputs) -> bool {
    match &ours.kind {
        // A value of undetermined type is assumed not to convert neighbouring numbers and bools to strings.
        Kind::Bool(_) | Kind::Number(_) if inputs == Inputs::Unseen && after.is_string() => *after == ours.to_string(),
        Kind::Unknown(_) => *unknown == true,
        Kind::Opaque(_) if ours.surely_holds_unknown() && !any_true(unknown) => false,
        Kind::Opaque(opaque) if opaque.at_plan == AtPlan::Unseen => true,
        _ if *unknown == true => false,
        Kind::Opaque(_) => ours.holds_unknown() || ours.holds_unseen() || !any_true(unknown),
        Kind::Sequence(sequence) => {
            after.as_array().is_some_and(|items| items.len() == sequence.items().len())
                && sequence
                    .items()
                    .iter()
                    .enumerate()
                    .all(|(index, item)| agrees(item, &after[index], &unknown[index], inputs))
        }
        Kind::Mapping(mapping) => {
            let keys = after.as_object().into_iter().chain(unknown.as_object()).flat_map(|entries| entries.keys());
            let has = |key: &str| after.get(key).is_some() || unknown.get(key).is_some();
            after.is_object()
                && keys.into_iter().all(|key| ours.get(key).is_some())
                && (mapping.entries().iter())
                    .all(|(key, it)| has(key) && agrees(it, &after[key.as_str()], &unknown[key.as_str()], inputs))
        }
        // JSON is read into floats. The grammar also turns numbers into strings, which compare every digit.
        Kind::Number(number) => {
            let ours: f64 = number.to_string().parse().unwrap();
            after.as_f64().is_some_and(|planned| (planned - ours).abs() <= ours.abs() * 1e-14)
        }
        _ => ours.to_plan_json().after == *after,
    }
}

fn verdict(ours: &Result<Value, Error>, planned: &EngineResult, inputs: Inputs) -> &'static str {
    match (ours, planned) {
        (_, EngineResult::NoAnswer) => "no answer from the engine",
        (Err(_), EngineResult::Error(_)) => "both fail",
        (Err(_), _) => "wrong",
        // Predictions about opaque inputs hold only if the plan succeeds.
        (Ok(value), EngineResult::Error(_)) if inputs != Inputs::Constant || value.holds_opaque() => "undecided",
        // A missing file is assumed to be created before the plan.
        (Ok(_), EngineResult::Error(detail))
            if detail.contains("no file exists") || detail.contains("no such file") =>
        {
            "undecided"
        }
        (Ok(_), EngineResult::Error(_)) => "failure missed",
        (Ok(value), _) if value.marks().contains(Marks::ASSUMED) => "assumed",
        (Ok(value), EngineResult::Value { after, unknown }) if !agrees(value, after, unknown, inputs) => "wrong",
        (Ok(value), _) if value.holds_opaque() => "undecided",
        (Ok(_), _) => "exact",
    }
}

/// Whether the evaluator says, through `can`, that a part which it does not model may fail.
fn admits_failure(text: &str, dialect: Dialect) -> bool {
    let expr = foreplan_syntax::parse_expression(&format!("can({text})")).unwrap();
    let world = World { dialect: Dialect { minor: dialect.minor.max(6), ..dialect }, inputs: Inputs::Constant };
    evaluate(&expr, FileId(0), &world, &[]).is_ok_and(|value| value.is_opaque())
}

fn compare(binary: PathBuf, dialect: Dialect, share: usize) {
    let planner = Planner::new(binary);
    let mut generator = Generator::new(setting("FOREPLAN_SEED", 1) as u64 * 100 + u64::from(dialect.minor));
    // An engine that lacks these rejects the whole file, and not the one expression.
    let is_readable = |text: &String| {
        (dialect.refines() || !text.contains("core::")) && (dialect == TERRAFORM || !text.contains("convert("))
    };
    let expressions = std::iter::repeat_with(|| generator.expression()).filter(is_readable);
    let expressions: Vec<String> = expressions.take(setting("FOREPLAN_EXPRESSIONS", 1000) / share).collect();
    let mut tally: BTreeMap<String, usize> = BTreeMap::new();
    let (mut faults, mut assumed_types) = (Vec::new(), Vec::new());
    let answers = std::env::var_os("FOREPLAN_ANSWERS").map(PathBuf::from);
    for batch in expressions.chunks(BATCH) {
        let texts: Vec<&str> = batch.iter().map(String::as_str).collect();
        for (text, planned) in texts.iter().zip(planner.plan_or_recall(&texts, answers.as_deref())) {
            let expr =
                foreplan_syntax::parse_expression(text).unwrap_or_else(|error| panic!("{text}: {}", error.message));
            let has_inputs = text.contains("local.known_");
            for inputs in
                [Inputs::Constant, Inputs::Opaque, Inputs::Unseen].into_iter().take(if has_inputs { 3 } else { 1 })
            {
                let ours = evaluate(&expr, FileId(0), &World { dialect, inputs }, &[]);
                let mut verdict = verdict(&ours, &planned, inputs);
                if verdict == "failure missed" && admits_failure(text, dialect) {
                    verdict = "undecided";
                }
                if verdict == "wrong" && inputs == Inputs::Unseen && text.contains(" ? ") {
                    verdict = "type of an untaken branch assumed";
                    assumed_types.push(*text);
                }
                *tally.entry(format!("{inputs:?} inputs, {verdict}")).or_default() += 1;
                if matches!(verdict, "wrong" | "failure missed") {
                    let ours = ours.map_or_else(|error| format!("error: {error}"), |value| value.to_string());
                    faults.push(format!("{inputs:?}: {text}\n  plan: {planned}\n  ours: {}", ours.replace('\n', " ")));
                    break;
                }
            }
        }
    }
    println!("{dialect:?}, {} expressions: {tally:#?}", expressions.len());
    // An untaken branch of undetermined type is assumed not to convert the other branch. That must rarely be wrong.
    assert!(assumed_types.len() <= 1 + expressions.len() / 5000, "{assumed_types:#?}");
    faults.sort_by_key(String::len);
    assert!(faults.is_empty(), "{} disagreements:\n{}", faults.len(), faults.join("\n"));
}

/// The newest engines that can be installed.
const TERRAFORM: Dialect = Dialect { engine: Engine::Terraform, minor: 15 };
const OPENTOFU: Dialect = Dialect { engine: Engine::OpenTofu, minor: 11 };

#[test]
fn the_grammar_has_every_function() {
    let missing: Vec<&str> = (functions()
        .filter(|it| it.is_in(TERRAFORM) || it.is_in(OPENTOFU))
        .map(|function| function.name))
    .filter(|name| !name.contains("::") && !GRAMMAR.split(|it: char| !it.is_alphanumeric()).any(|word| word == *name))
    .collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn newest_terraform() {
    compare(foreplan_toolbox::terraform("1.15.5").unwrap(), TERRAFORM, 1);
}

#[test]
fn terraform_without_refinements() {
    compare(foreplan_toolbox::terraform("1.5.7").unwrap(), Dialect { engine: Engine::Terraform, minor: 5 }, 4);
}

#[test]
fn opentofu() {
    compare(foreplan_toolbox::opentofu("1.11.5").unwrap(), OPENTOFU, 4);
}
