//! Any expression evaluates and prints, over unknown, opaque and sensitive values, in both plans and two dialects.

#![no_main]

use std::path::Path;
use std::sync::{Arc, LazyLock};

use foreplan_analysis::{MemoryFiles, Phase, Plan, Root, Settings, Store};

const SECRET: &str = "kq7zx0vw3j";

/// Beside the resources and locals that the measured expressions use.
const INPUTS: &str = r#"
variable "any" {}
variable "s" { type = string }
variable "n" { type = number }
variable "b" { type = bool }
variable "l" { type = list(object({ a = string, b = optional(set(number)) })) }
variable "m" { type = map(any) }
variable "hush" { sensitive = true }
module "far" { source = "not/installed/here" }
"#;

static WORLD: LazyLock<(Store, Vec<Plan>)> = LazyLock::new(|| {
    let measured: serde_json::Value =
        serde_json::from_str(include_str!("../../server/value/tests/measured.json")).unwrap();
    let files = Arc::new(MemoryFiles::default());
    files.write("/w/main.tf", measured["preamble"].as_str().unwrap());
    files.write("/w/inputs.tf", INPUTS);
    files.write("/w/terraform.tfvars", format!("hush = {{ a = {SECRET:?}, {SECRET} = [{SECRET:?}] }}\n"));
    files.write("/w/t", "%{ for item in a }${item}%{ endfor }");
    let store = Store::new(files);
    let plan = |(version, phase): (&str, Phase)| {
        let (reader, mut settings) = (store.reader(), Settings::default());
        settings.engine_version = version.parse().ok();
        Plan::new(&reader, &Arc::new(Root::load(&reader, Path::new("/w"), &settings)), phase, None)
    };
    let plans = [("1.15.5", Phase::Create), ("1.15.5", Phase::Update), ("1.5.7", Phase::Create)].map(plan).into();
    (store, plans)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(expr) = foreplan_syntax::parse_expression(text) else { return };
    let (store, plans) = &*WORLD;
    // It may read the secret from its file, spell it out, or ask to see it.
    let may_show_it = ["file", SECRET, "nonsensitive"].iter().any(|word| text.contains(word));
    for plan in plans {
        let shown = match plan.evaluate(&store.reader(), &plan.instance, &expr, store.id(Path::new("/w")), &[]) {
            Ok(value) => format!("{value} {:?}", value.redacted().to_plan_json()),
            Err(error) => error.to_string(),
        };
        assert!(may_show_it || !shown.contains(SECRET), "{shown}");
    }
});
