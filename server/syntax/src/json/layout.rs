//! Which JSON properties Terraform reads as blocks, and how it reads the strings in the others.

use jsonc_parser::ast::Value;

/// The kinds of body that are not named after a block.
pub const CONFIGURATION: &str = "configuration file";
pub const VARIABLES: &str = "variables file";
pub const TERRAGRUNT: &str = "Terragrunt file";
const TERRAGRUNT_BLOCK: &str = "Terragrunt block";
const TERRAGRUNT_ENGINE: &str = "Terragrunt's terraform block";
const NESTED: &str = "nested block";
const INPUTS: &str = "module inputs";
const SETTINGS: &str = "settings block";

#[derive(Clone, Copy, PartialEq)]
pub enum Strings {
    Literal,
    Template,
    /// Native syntax, as in `"list(string)"`.
    Expression,
}

pub enum Meaning<'a> {
    /// `kind` is that of the block's own body.
    Block {
        labels: usize,
        kind: &'a str,
    },
    Attribute(Strings),
}

/// What the property `name` is in a body of the kind `parent`.
pub fn meaning<'a>(parent: &str, name: &'a str, value: &Value) -> Meaning<'a> {
    let block = |labels: usize| Meaning::Block { labels, kind: name };
    let is_resource = matches!(parent, "resource" | "data" | "ephemeral" | "action");
    let has_schema = is_resource || matches!(parent, "provider" | "provisioner" | "content" | NESTED);
    let terragrunt_block = |labels: usize| Meaning::Block { labels, kind: TERRAGRUNT_BLOCK };
    match (parent, name) {
        (TERRAGRUNT, "terraform") => Meaning::Block { labels: 0, kind: TERRAGRUNT_ENGINE },
        (TERRAGRUNT, "locals" | "remote_state" | "dependencies" | "exclude") => terragrunt_block(0),
        (TERRAGRUNT, "include") if has_path(value) => terragrunt_block(0),
        (TERRAGRUNT, "include" | "dependency" | "generate" | "feature")
        | (TERRAGRUNT_ENGINE, "extra_arguments" | "before_hook" | "after_hook" | "error_hook") => terragrunt_block(1),
        (CONFIGURATION, "resource" | "data" | "ephemeral" | "action") | ("check", "data") => block(2),
        (CONFIGURATION, "variable" | "output" | "module" | "provider" | "check") => block(1),
        (CONFIGURATION, "terraform" | "language" | "locals" | "moved" | "import" | "removed") => block(0),
        ("language", "compatible_with") => Meaning::Block { labels: 0, kind: SETTINGS },
        ("lifecycle", "action_trigger") => block(0),
        ("action", "config") => Meaning::Block { labels: 0, kind: NESTED },
        // It holds arguments whose names would otherwise be Terraform's own.
        ("module", "_") => Meaning::Block { labels: 0, kind: INPUTS },
        ("provider" | "provisioner", "_") => Meaning::Block { labels: 0, kind: NESTED },
        (_, "_") if is_resource => Meaning::Block { labels: 0, kind: NESTED },
        ("terraform", "backend" | "state_store" | "provider_meta") => Meaning::Block { labels: 1, kind: SETTINGS },
        ("terraform", "cloud" | "encryption") => Meaning::Block { labels: 0, kind: SETTINGS },
        ("terraform", "required_providers") | ("variable", "validation") | ("check", "assert") => block(0),
        ("lifecycle" | "output", "precondition" | "postcondition") | ("dynamic", "content") => block(0),
        ("resource" | "removed", "provisioner") => block(1),
        ("resource" | "removed" | "provisioner", "connection") | ("removed" | "module", "lifecycle") => block(0),
        (_, "lifecycle") if is_resource => block(0),
        (_, "dynamic") if has_schema => block(1),
        _ if has_schema && holds_dynamic(value) => Meaning::Block { labels: 0, kind: NESTED },
        (_, "depends_on" | "provider") if is_resource => Meaning::Attribute(Strings::Expression),
        ("variable" | "output", "type")
        | ("action_trigger", "events" | "actions" | "on_failure")
        | ("module", "depends_on" | "providers")
        | ("output", "depends_on")
        | ("lifecycle", "ignore_changes" | "replace_triggered_by")
        | ("dynamic", "iterator")
        | ("provisioner", "when" | "on_failure")
        | ("import", "provider")
        | ("moved" | "import" | "removed", "to" | "from") => Meaning::Attribute(Strings::Expression),
        (CONFIGURATION | VARIABLES | SETTINGS | "terraform" | "language" | "required_providers" | "variable", _)
        | ("provider", "alias" | "version")
        | ("output", "description" | "deprecated") => Meaning::Attribute(Strings::Literal),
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
