//! Fixes for a name that is misspelled or not declared. They guess what the user meant, so none is safe.

use foreplan_analysis::{Location, Module};
use foreplan_value::{Type, Value};

use crate::finding::Fix;
use crate::fix::Draft;
use crate::fix::deferral::declare_variable;

/// Replaces a name. If the place is a quoted string, the new name is quoted too.
pub fn respell(place: &Location, meant: &str) -> Option<Fix> {
    let quoted = || Value::string(meant).to_string().replace("${", "$${").replace("%{", "%%{");
    rewrite(
        place,
        if place.text().starts_with('"') { quoted() } else { meant.to_owned() },
        format!("Replace with `{meant}`"),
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
