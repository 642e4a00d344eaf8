//! The outputs that a producer stores in its state.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::Name;
use foreplan_value::{AtPlan, Kind, Marks, Opaque, Type, Value};

use super::OtherStates;
use crate::{Query, Reader, Table, outline_of_root, slot_of};

#[derive(Default)]
pub(crate) struct StoredOutputs {
    /// Each value, and whether the output is declared as sensitive.
    pub listed: Table<Name, (Value, bool)>,
    pub is_complete: bool,
}

pub(crate) fn stored_outputs(reader: &Reader, folder: &Path, states: &OtherStates) -> Arc<StoredOutputs> {
    reader.query(EvaluateOutputs { folder: folder.into(), states: states.clone() })
}

#[derive(Clone, PartialEq)]
struct EvaluateOutputs {
    folder: PathBuf,
    states: OtherStates,
}

impl Query for EvaluateOutputs {
    type Value = Arc<StoredOutputs>;

    fn slot(&self) -> u64 {
        slot_of((&self.folder, &self.states.settings, self.states.depth))
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let mut root = outline_of_root(reader, &self.folder, &self.states.settings).with_secrets();
        let module = root.tree.module.clone();
        if module.sources.is_empty() {
            return Arc::default();
        }
        // The inputs that it was applied with are not known.
        root.given = module.undetermined_inputs();
        root.other_states =
            Some(OtherStates { depth: self.states.depth - 1, ..self.states.clone() }).filter(|it| it.depth > 0);
        let values = root.outputs_once_applied(reader);
        let output = |(name, declaration): (&Name, &crate::Declaration)| {
            let value = values.get(name).filter(|_| !module.is_damaged()).map_or_else(any_value, |it| as_stored(&it));
            (name.clone(), (value, declaration.is_sensitive()))
        };
        let is_complete = !module.may_declare_more() && reader.ignored_configuration(&module.folder, true).is_none();
        Arc::new(StoredOutputs { listed: module.outputs.iter().map(output).collect(), is_complete })
    }
}

fn any_value() -> Value {
    Value::opaque(Type::Dynamic, AtPlan::Known)
}

/// A value as a reader gets it: known at plan time, with its type, and without its trail. A state does not keep
/// sensitivity, so a secret becomes opaque to keep it from being printed.
fn as_stored(value: &Value) -> Value {
    let is_primitive = || matches!(value.ty(), Type::Bool | Type::Number | Type::String);
    let is_hidden = value.trail.has(Marks::HIDDEN);
    let is_uncertain = value.trail.has(Marks::ASSUMED | Marks::IMPURE | Marks::STALE);
    match &value.kind {
        // Providers often store an empty value for an argument that is null.
        Kind::Null(_) => any_value(),
        _ if (is_hidden || is_uncertain) && is_primitive() => Value::opaque(value.ty(), AtPlan::Known),
        _ if is_hidden || is_uncertain => any_value(),
        // The attributes of a resource depend on the provider version that wrote the state.
        Kind::Mapping(_) if value.trail.has(Marks::WHOLE_OBJECT) => {
            let seen = Value::object(members(value));
            Value::partly(Opaque {
                ty: Type::Dynamic,
                at_plan: AtPlan::Known,
                seen: Some(seen),
                typical: None,
                text: None,
            })
        }
        Kind::Mapping(mapping) if !mapping.is_map() => Value::object(members(value)),
        Kind::Mapping(_) | Kind::Sequence(_) => collection(value),
        // The type of an opaque object may list keys that are secret.
        Kind::Opaque(_) | Kind::Unknown(_) if value.marks().intersects(Marks::HIDDEN) => any_value(),
        Kind::Opaque(_) | Kind::Unknown(_) => Value::opaque(value.ty(), AtPlan::Known),
        constant => constant.clone().into(),
    }
}

fn members(value: &Value) -> Vec<(Name, Value)> {
    value.entries().unwrap_or_default().into_iter().map(|(name, member)| (name, as_stored(&member))).collect()
}

fn collection(value: &Value) -> Value {
    let items = || value.items().unwrap_or_default().iter().map(as_stored).collect::<Vec<Value>>();
    match value.ty() {
        Type::Map(element) => Value::map((*element).clone(), members(value)),
        Type::List(element) => Value::list((*element).clone(), items()),
        // Opaque elements of a set may be equal, so its size is not known.
        ty @ Type::Set(_) if items().iter().any(Value::holds_opaque) => Value::opaque(ty, AtPlan::Known),
        Type::Set(element) => Value::set((*element).clone(), items()),
        _ => Value::tuple(items()),
    }
}
