//! A trial that failed, in a form that outlasts the run and suits other releases.

use foreplan_schemas::Block;
use foreplan_schemas::faults::{Condition, Form, Occasion, Symptom};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::trial::Trial;
use foreplan_prober::planning::member::{Member, collect, elements, members};
use foreplan_prober::plugin::Value;

/// What the sweep made of one resource type.
#[derive(Default, Serialize, Deserialize)]
pub struct TypeResults {
    pub arguments: usize,
    /// Those with a trial in which the provider gave both plans.
    pub tried: usize,
    pub trials: usize,
    pub hits: Vec<Hit>,
    /// The arguments with a hit for which no valid configuration was found.
    pub unwritable: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Hit {
    pub argument: String,
    pub occasion: Occasion,
    pub form: Form,
    pub symptom: Symptom,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attribute: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_defaults: bool,
    /// With any of these the trial is sound.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unless: Vec<Condition>,
    /// With some other arguments set it is sound, and `unless` does not tell which.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_unexplained: bool,
    /// With other values of the argument itself it is sound.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_values: bool,
    pub state: Json,
    pub config: Json,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Hit {
    pub fn trial(&self, block: &Block) -> Trial {
        let state = if self.state.is_null() { Value::Null } else { from_json(block, &self.state) };
        Trial { state, config: from_json(block, &self.config), argument: self.argument.clone(), form: self.form }
    }
}

/// Without what is absent.
pub fn to_json(block: &Block, value: &Value) -> Json {
    let field = |member: Member| {
        let value = Some(value.get(member.name())).filter(|value| **value != member.absent())?;
        let json = match member.inner() {
            Some((nesting, inner)) => elements(nesting, value).into_iter().map(|it| to_json(inner, it)).collect(),
            None => value.to_json()?,
        };
        Some((member.name().to_string(), json))
    };
    if *value == Value::Null { Json::Null } else { Json::Object(members(block).filter_map(field).collect()) }
}

/// What this release's schema lacks is left out.
fn from_json(block: &Block, json: &Json) -> Value {
    let field = |member: Member| {
        let value = match (member.inner(), &json[member.name().as_str()]) {
            (_, Json::Null) => member.absent(),
            (Some((nesting, inner)), all) => {
                collect(nesting, all.as_array().into_iter().flatten().map(|it| from_json(inner, it)).collect())
            }
            (None, json) => json.into(),
        };
        (member.name().clone(), value)
    };
    Value::Map(members(block).map(field).collect())
}
