//! Describes the keywords and the built-in names of expressions.

pub const PRIMITIVE_TYPES: [(&str, &str); 4] = [
    ("any", "Accepts a value of any type."),
    ("bool", "Either `true` or `false`."),
    ("number", "A whole number or a fraction."),
    ("string", "A sequence of Unicode characters."),
];

/// Describes a keyword, the first name of a reference, or a whole reference such as `each.key`.
pub fn describe_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "true" => "The Boolean value for yes.",
        "false" => "The Boolean value for no.",
        "null" => "No value. An argument that is null behaves as if it were not set.",
        "all" => "Ignores changes to every argument, so the resource is never updated.",
        "count" => "The current instance of a block that has `count`.",
        "count.index" => "The number of the current instance, starting at 0.",
        "data" => "The data sources of this module.",
        "each" => "The current instance of a block that has `for_each`.",
        "each.key" => "The map key or the set element of the current instance.",
        "each.value" => "The map value or the set element of the current instance.",
        "ephemeral" => "The ephemeral resources of this module.",
        "local" => "The values that `locals` blocks define.",
        "module" => "The outputs of the modules that this module calls.",
        "path" => "The folders of this module and of the run.",
        "path.cwd" => "The absolute path of the folder in which the command was started.",
        "path.module" => "The path of the folder of this module.",
        "path.root" => "The path of the folder of the root module.",
        "self" => "The resource that contains this block.",
        "terraform" | "tofu" => "Information about the current run.",
        "terraform.workspace" | "tofu.workspace" => "The name of the selected workspace.",
        "var" => "The input variables of this module.",
        // In test files.
        "output" => "The outputs of the module that this `run` block tests.",
        "run" => "The outputs of earlier `run` blocks.",
        // In Terragrunt's files.
        "dependency" => "The units that `dependency` blocks name.",
        "feature" => "The flags that `feature` blocks declare.",
        "include" => "The included files that have `expose = true`.",
        "outputs" => "The outputs of the other unit, or its `mock_outputs`.",
        "values" => "The values that the stack passes to this unit.",
        _ => return None,
    })
}
