//! Guesses a `provider` block for a provider that we have no settings for, from the names of its arguments.

use foreplan_schemas::{Attribute, Block, Type};
use serde_json::{Map, Value as Json, json};

use super::{Value, conform};
use crate::sandbox::RefusingCloud;

/// It has the length and the characters that most tokens have.
pub(super) const DUMMY: &str = "0123456789abcdef0123456789abcdef01234567";

const TOKEN_ENDINGS: [&str; 5] = ["token", "api_key", "apikey", "app_key", "auth"];
const LOGIN_ENDINGS: [&str; 11] = [
    "user",
    "username",
    "user_name",
    "email",
    "password",
    "client_id",
    "secret",
    "access_key",
    "secret_key",
    "token_key",
    "organization",
];
const ADDRESS_ENDINGS: [&str; 6] = ["url", "uri", "endpoint", "address", "host", "server"];

#[derive(Clone, Copy)]
struct Guess<'a> {
    /// The endings of the optional arguments that get [`DUMMY`].
    credentials: &'a [&'a str],
    sets_addresses: bool,
    cloud: &'a RefusingCloud,
}

/// The blocks to try in turn. Providers refuse too many kinds of credentials as well as too few.
pub fn guesses(schema: &Block, cloud: &RefusingCloud) -> Vec<Value> {
    let kinds: [(&[&str], bool); 5] =
        [(&TOKEN_ENDINGS, true), (&LOGIN_ENDINGS, true), (&[], true), (&TOKEN_ENDINGS, false), (&[], false)];
    let block = |(credentials, sets_addresses)| Guess { credentials, sets_addresses, cloud }.block(schema);
    kinds.map(|kind| conform(schema, &block(kind))).into()
}

impl Guess<'_> {
    fn block(self, schema: &Block) -> Json {
        let attributes = schema.attributes.iter().filter_map(|it| Some((it.name.to_string(), self.attribute(it)?)));
        let required = schema.blocks.iter().filter(|nested| nested.min_items > 0);
        let blocks = required.map(|nested| (nested.name.to_string(), self.block(&nested.block)));
        Json::Object(attributes.chain(blocks).collect::<Map<_, _>>())
    }

    fn attribute(self, attribute: &Attribute) -> Option<Json> {
        let (name, is_required) = (attribute.name.as_str(), attribute.required);
        let ends_in = |endings: &[&str]| {
            endings.iter().filter_map(|ending| name.strip_suffix(ending)).any(|it| it.is_empty() || it.ends_with('_'))
        };
        let is_check = name == "validate" || name.ends_with("auth_check");
        Some(match &attribute.ty {
            _ if !is_required && (attribute.deprecated || !attribute.optional) => return None,
            Type::Bool if is_check => json!(false),
            Type::String if is_check => json!("false"),
            Type::Bool if name.starts_with("skip_") => json!(true),
            Type::Number if name.ends_with("retries") => json!(0),
            Type::String if ends_in(&ADDRESS_ENDINGS) && (is_required || self.sets_addresses) => {
                json!(self.cloud.url())
            }
            Type::String if is_required || ends_in(self.credentials) => json!(DUMMY),
            Type::Bool if is_required => json!(false),
            Type::Number if is_required => json!(1),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use foreplan_schemas::Provider;

    use super::*;

    #[test]
    fn a_token_and_a_login_are_tried_separately() {
        let optional = |ty: &str| json!({ "type": ty, "optional": true });
        let attributes = json!({
            "api_token": optional("string"), "username": optional("string"), "base_url": optional("string"),
            "ghost": optional("string"), "validate": optional("bool"), "tenant": { "type": "string", "required": true },
        });
        let schemas = json!({ "a/b": { "provider": { "block": { "attributes": attributes } } } });
        let json = json!({ "format_version": "1.0", "provider_schemas": schemas }).to_string();
        let provider = Provider::from_terraform_json(json.as_bytes(), "a/b", semver::Version::new(1, 0, 0)).unwrap();
        let names_set = |guess: &Value| {
            let names = provider.configuration().attributes.iter().map(|it| it.name.as_str());
            names.filter(|name| *guess.get(name) != Value::Null).collect::<Vec<_>>().join(" ")
        };
        let all: Vec<String> =
            guesses(provider.configuration(), RefusingCloud::UNREACHABLE).iter().map(names_set).collect();
        assert_eq!(all[..2], ["api_token base_url tenant validate", "base_url tenant username validate"]);
        assert_eq!(all.last().unwrap(), "tenant validate");
    }
}
