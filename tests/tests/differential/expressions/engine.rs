//! Asks a real engine what its plan knows of expressions.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Output;

use foreplan_toolbox::Sandbox;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub const INPUTS: &str = include_str!("inputs.tf");
pub const FILES: [(&str, &str); 2] =
    [("page.tftpl", "to ${a}:\n%{ for line in b ~}\n  - ${line}\n%{ endfor ~}\n"), ("notes/a.txt", "é\n")];

/// The line of output.tf that has the first expression.
const FIRST_LINE: u64 = 4;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum EngineResult {
    Value {
        after: Json,
        unknown: Json,
    },
    Error(String),
    /// The engine crashed, or could not save the value.
    NoAnswer,
}

pub struct Planner {
    binary: PathBuf,
    sandbox: Sandbox,
    folder: tempfile::TempDir,
}

impl Planner {
    pub fn new(binary: PathBuf) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let planner = Planner { binary, sandbox: Sandbox::new(folder.path().join("home")).unwrap(), folder };
        fs::create_dir_all(planner.root().join("notes")).unwrap();
        for (name, text) in FILES.into_iter().chain([("inputs.tf", INPUTS)]) {
            fs::write(planner.root().join(name), text).unwrap();
        }
        assert!(
            matches!(planner.plan(&["local.string"])[..], [EngineResult::Value { .. }]),
            "the engine cannot plan inputs.tf"
        );
        planner
    }

    fn root(&self) -> PathBuf {
        self.folder.path().join("root")
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.sandbox.command(Path::new(&self.binary)).args(arguments).current_dir(self.root()).output().unwrap()
    }

    /// Keeps the answers in `folder`, if one is given, so that a long run can be repeated at once.
    pub fn plan_or_recall(&self, expressions: &[&str], folder: Option<&Path>) -> Vec<EngineResult> {
        let Some(folder) = folder else { return self.plan(expressions) };
        let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((&self.binary, INPUTS, FILES, expressions));
        let path = folder.join(format!("{key:x}.json"));
        fs::read(&path).ok().and_then(|kept| serde_json::from_slice(&kept).ok()).unwrap_or_else(|| {
            let answers = self.plan(expressions);
            fs::create_dir_all(folder).and_then(|()| fs::write(&path, serde_json::to_vec(&answers)?)).unwrap();
            answers
        })
    }

    /// Plans all of them as one tuple, and again without those that fail.
    fn plan(&self, expressions: &[&str]) -> Vec<EngineResult> {
        if expressions.is_empty() {
            return Vec::new();
        }
        // The condition is unknown during validation, which hides the failures that only validation has.
        let value = format!("terraform_data.bool.input ? [\n{},\n] : null", expressions.join(",\n"));
        let output = format!("output \"all\" {{\nsensitive = true\nvalue = {value}\n}}\n");
        fs::write(self.root().join("output.tf"), output).unwrap();
        let plan = self.run(&["plan", "-json", "-lock=false", "-out=../plan"]);
        if plan.status.success()
            && let Some(values) = self.show(expressions.len())
        {
            return values;
        }
        let errors = errors_by_line(&plan.stdout, expressions.len());
        let rest: Vec<&str> =
            expressions.iter().zip(&errors).filter(|(_, error)| error.is_none()).map(|(text, _)| *text).collect();
        if rest.len() < expressions.len() {
            let mut rest = self.plan(&rest).into_iter();
            return errors
                .into_iter()
                .map(|error| error.map_or_else(|| rest.next().unwrap(), EngineResult::Error))
                .collect();
        } else if expressions.len() == 1 {
            return vec![EngineResult::NoAnswer];
        }
        let (left, right) = expressions.split_at(expressions.len() / 2);
        [self.plan(left), self.plan(right)].concat()
    }

    fn show(&self, count: usize) -> Option<Vec<EngineResult>> {
        let shown: Json = serde_json::from_slice(&self.run(&["show", "-json", "../plan"]).stdout).ok()?;
        let change = shown["output_changes"].get("all")?;
        let value = |index| EngineResult::Value {
            after: change["after"][index].clone(),
            unknown: change["after_unknown"][index].clone(),
        };
        Some((0..count).map(value).collect())
    }
}

fn errors_by_line(log: &[u8], count: usize) -> Vec<Option<String>> {
    let mut errors = vec![None; count];
    for message in serde_json::Deserializer::from_slice(log).into_iter::<Json>().map_while(Result::ok) {
        let diagnostic = &message["diagnostic"];
        let line = diagnostic["range"]["start"]["line"].as_u64().and_then(|line| line.checked_sub(FIRST_LINE));
        if diagnostic["severity"] == "error"
            && diagnostic["range"]["filename"] == "output.tf"
            && let Some(error) = line.and_then(|line| errors.get_mut(line as usize))
        {
            error.get_or_insert(diagnostic["detail"].as_str().unwrap_or_default().chars().take(160).collect());
        }
    }
    errors
}

impl std::fmt::Display for EngineResult {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            EngineResult::Value { after, unknown } => write!(formatter, "{after}, unknown: {unknown}"),
            EngineResult::Error(detail) => write!(formatter, "error: {}", detail.replace('\n', " ")),
            EngineResult::NoAnswer => formatter.write_str("no answer"),
        }
    }
}
