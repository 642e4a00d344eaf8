//! Which JSON properties Terraform reads as blocks, and how it reads the strings in the others.

use jsonc_parser::ast::Value;

use crate::grammar::{Contents, Entry, Strings};

/// The kind of body that a JSON object is.
#[derive(Clone, Copy)]
pub enum JsonLayout {
    /// A configuration file, or a block in one.
    Terraform(&'static Entry),
    Variables,
    Terragrunt,
    /// The `terraform` block of a Terragrunt file.
    TerragruntEngine,
    TerragruntBlock,
    /// A test or mock file.
    Test,
    TestRun,
    TestBlock,
}

pub enum Meaning {
    Block { labels: usize, layout: JsonLayout },
    Attribute(Strings),
}

/// What the property `name` is in a body.
pub fn meaning(parent: JsonLayout, name: &str, value: &Value) -> Meaning {
    use JsonLayout::*;
    let terragrunt_block = |labels: usize| Meaning::Block { labels, layout: TerragruntBlock };
    let test_block = |labels: usize| Meaning::Block { labels, layout: TestBlock };
    match (parent, name) {
        (Terraform(outer), _) => {
            let is_block = outer.block(name).is_some()
                || outer.contents == Some(Contents::ProviderSchema) && (name == "dynamic" || holds_dynamic(value));
            match outer.nested(name).filter(|_| is_block) {
                Some(inner) => Meaning::Block { labels: inner.labels.len(), layout: Terraform(inner) },
                None => Meaning::Attribute(outer.value_of(name).json_strings),
            }
        }
        (Variables, _) => Meaning::Attribute(Strings::Literal),
        (Terragrunt, "terraform") => Meaning::Block { labels: 0, layout: TerragruntEngine },
        (Terragrunt, "locals" | "remote_state" | "dependencies" | "exclude") => terragrunt_block(0),
        (Terragrunt, "include") if has_path(value) => terragrunt_block(0),
        (Terragrunt, "include" | "dependency" | "generate" | "feature")
        | (TerragruntEngine, "extra_arguments" | "before_hook" | "after_hook" | "error_hook") => terragrunt_block(1),
        (Test, "run") => Meaning::Block { labels: 1, layout: TestRun },
        (Test, "variable" | "provider" | "mock_provider" | "mock_resource" | "mock_data") => test_block(1),
        (Test, "test" | "variables") | (TestRun, "variables" | "module" | "assert" | "plan_options") => test_block(0),
        (TestRun, "expect_failures") => Meaning::Attribute(Strings::Expression),
        _ => Meaning::Attribute(Strings::Template),
    }
}

/// Whether an `include` has no label.
fn has_path(value: &Value) -> bool {
    value.as_object().is_some_and(|object| object.get_string("path").is_some())
}

fn holds_dynamic(value: &Value) -> bool {
    match value {
        Value::Array(array) => array.elements.iter().any(holds_dynamic),
        Value::Object(object) => object.properties.iter().any(|property| {
            // A map may have a plain entry of that name, such as a tag.
            let is_block = matches!(property.value, Value::Object(_) | Value::Array(_));
            (property.name.as_str() == "dynamic" && is_block) || holds_dynamic(&property.value)
        }),
        _ => false,
    }
}
