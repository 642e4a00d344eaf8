//! Describes the types of the built-in provider, which has no pages in a registry.

pub const SOURCE: &str = "builtin/terraform";

/// `name` is empty for the type itself.
pub fn describe(kind: &str, name: &str) -> Option<&'static str> {
    Some(match (kind, name) {
        ("terraform_data", "") => "Stores a value in the state, or holds provisioners, without a real object.",
        ("terraform_data", "id") => "A random identifier, which changes when the resource is replaced.",
        ("terraform_data", "input") => "A value to store, which `output` returns after apply.",
        ("terraform_data", "output") => "The value of `input`. It is not known until apply whenever `input` changes.",
        ("terraform_data", "triggers_replace") => "A value whose changes replace the resource.",
        ("terraform_remote_state", "") => "Reads the outputs of another root module from its state.",
        ("terraform_remote_state", "backend") => "The type of the backend that stores the state, such as `s3`.",
        ("terraform_remote_state", "config") => "The arguments of that backend.",
        ("terraform_remote_state", "defaults") => "The values to use for outputs that the state does not have.",
        ("terraform_remote_state", "outputs") => "The outputs of the other root module.",
        ("terraform_remote_state", "workspace") => "The workspace whose state is read.",
        _ => return None,
    })
}
