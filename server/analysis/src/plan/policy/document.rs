//! An IAM policy as the provider reads, merges and writes it.
//!
//! These types accept only JSON whose treatment by the provider is certain. It ignores unknown keys, for example, but
//! it also matches keys in any letter case.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "PascalCase")]
pub(super) struct Document {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub version: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub statement: Vec<Statement>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "PascalCase")]
pub(super) struct Statement {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub sid: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub effect: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Strings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_action: Option<Strings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<Strings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_resource: Option<Strings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub principal: Option<Principals>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_principal: Option<Principals>,
    /// By the test, and then by the variable.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub condition: BTreeMap<String, BTreeMap<String, Strings>>,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
pub(super) enum Strings {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
pub(super) enum Principals {
    Everyone(String),
    ByType(BTreeMap<String, Strings>),
}

impl Strings {
    /// A list of one string is written as that string.
    pub fn of(strings: Vec<String>) -> Strings {
        <[String; 1]>::try_from(strings).map_or_else(Strings::Many, |[only]| Strings::One(only))
    }

    pub fn as_slice(&self) -> &[String] {
        match self {
            Strings::One(only) => std::slice::from_ref(only),
            Strings::Many(all) => all,
        }
    }
}

impl Principals {
    /// None if there are no principals.
    fn normalized(self) -> Option<Principals> {
        let everyone = || Some(Principals::Everyone("*".into()));
        let Principals::ByType(mut types) = self else { return everyone() };
        if types.len() == 1 && types.get("*").is_some_and(|identifiers| identifiers.as_slice() == ["*"]) {
            return everyone();
        }
        for identifiers in types.values_mut() {
            if let Strings::Many(all) = identifiers {
                all.sort_by(|left, right| right.cmp(left));
            }
        }
        (!types.is_empty()).then_some(Principals::ByType(types))
    }
}

impl Statement {
    fn normalized(mut self) -> Statement {
        self.principal = self.principal.and_then(Principals::normalized);
        self.not_principal = self.not_principal.and_then(Principals::normalized);
        self.condition.retain(|_, variables| !variables.is_empty());
        for values in self.condition.values_mut().flat_map(BTreeMap::values_mut) {
            *values = Strings::of(values.as_slice().to_vec());
        }
        self
    }
}

impl Document {
    pub fn parse(json: &str) -> Option<Document> {
        // Serde would also read a struct from an array.
        json.trim_start().starts_with('{').then(|| serde_json::from_str(json).ok())?
    }

    /// Adds the statements of another document. One with the `Sid` of an earlier statement takes its place.
    pub fn merge(&mut self, other: Document) {
        if !other.id.is_empty() {
            self.id = other.id;
        }
        if other.version > self.version {
            self.version = other.version;
        }
        for added in other.statement.into_iter().map(Statement::normalized) {
            let named = self.statement.iter_mut().take_while(|_| !added.sid.is_empty()).find(|it| it.sid == added.sid);
            match named {
                Some(earlier) => *earlier = added,
                None => self.statement.push(added),
            }
        }
    }
}
