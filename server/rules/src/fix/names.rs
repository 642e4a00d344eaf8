//! Repairs for a name that is misspelt or not declared. What the user meant is a guess, so none is safe.

use foreplan_analysis::{Location, Module};
use foreplan_value::{Type, Value};

use crate::finding::Fix;
use crate::fix::Draft;
use crate::fix::deferral::declare_variable;

/// The place may hold the name in quotes, or a string that is nothing but the name.
pub fn respell(place: &Location, meant: &str) -> Option<Fix> {
    let quoted = || Value::string(meant).to_string().replace("${", "$${").replace("%{", "%%{");
    rewrite(
        place,
        if place.text().starts_with('"') { quoted() } else { meant.to_owned() },
        format!("Change it to `{meant}`"),
    )
}

pub fn rewrite(place: &Location, text: impl Into<String>, title: impl Into<String>) -> Option<Fix> {
    let mut draft = Draft::default();
    draft.replace(&place.source, place.span, text);
    draft.finish(title, false)
}

pub fn declare(module: &Module, variable: &str) -> Option<Fix> {
    let mut draft = Draft::default();
    declare_variable(&mut draft, module, &format!("variable \"{variable}\" {{}}"));
    draft.finish(format!("Declare `var.{variable}`"), false)
}

/// A variable of the same name if the module has one, and else an empty value to fill in.
pub fn value_for(module: &Module, name: &str, ty: &Type) -> String {
    match ty {
        _ if module.variables.contains_key(name) => return format!("var.{name}"),
        Type::Bool => "false",
        Type::Number => "0",
        Type::List(_) | Type::Set(_) | Type::Tuple(_) => "[]",
        Type::Map(_) | Type::Object(_) => "{}",
        Type::String | Type::Dynamic => "\"\"",
    }
    .to_owned()
}
