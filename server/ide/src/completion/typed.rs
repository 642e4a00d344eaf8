//! Completion based on the expected type: object keys, allowed values and matching references.

use foreplan_analysis::{Declaration, ResourceName};
use foreplan_syntax::TokenKind;
use foreplan_value::Type;

use super::statements::argument;
use super::{Completion, CompletionKind as Kind, Rank};
use crate::Document;
use crate::document::needs_no_escapes;
use crate::expected::{Expectation, ExpectedType};
use crate::typing::Typing;

impl Document<'_> {
    pub(super) fn keys(&self, typing: &Typing) -> Vec<Completion> {
        let Some(object) = self.expectation(typing) else { return Vec::new() };
        let members = object.form.members().into_iter();
        let mut items =
            unset(typing, members.map(|it| argument(&it.name, it.is_required).detailed(it.detail)).collect());
        if let Some((schema, path)) = &object.in_schema {
            self.document_members(schema, &Vec::from_iter(path.iter().map(|name| name.as_str())), &mut items);
        }
        items
    }

    /// Ranks the general items by how well they match the expected type, and adds items specific to it.
    pub(super) fn fit(&self, typing: &Typing, items: &mut Vec<Completion>) {
        let Some(expected) = (!typing.is_at_key()).then(|| self.expectation(typing)).flatten() else { return };
        let ty = expected.form.outline();
        for item in items.iter_mut() {
            let has_type = item.ty.as_ref().map(|own| is_alike(own, &ty));
            if item.kind == Kind::Keyword && ty == Type::Bool && item.label != "null" {
                item.rank = Rank::Best;
            } else if typing.receiver().is_some()
                && has_type != Some(false)
                && is_named_like(&expected.name, &item.label)
            {
                item.rank = Rank::First;
            } else if has_type == Some(true) {
                item.rank = item.rank.min(Rank::Fitting);
            }
        }
        use TokenKind::*;
        let starts_value = |kind| matches!(kind, Equals | Colon | Question | Comma | OpenBracket | Newline | Arrow);
        if typing.tokens.last().is_some_and(|last| starts_value(last.kind)) {
            let quote = if ty == Type::Number { "" } else { "\"" };
            items.extend(allowed(&expected, quote));
            if self.is_configuration() && !matches!(typing.kinds()[..], ["variable"] | [.., "lifecycle"]) {
                items.extend(self.fitting_resources(typing, &expected.name, &ty));
                items.extend(self.fitting_names(&expected.name, &ty));
            }
        }
    }

    /// Suggests the resources whose type best matches the argument's name: `aws_security_group` for
    /// `vpc_security_group_ids`.
    fn fitting_resources(&self, typing: &Typing, argument: &str, expected: &Type) -> Vec<Completion> {
        let singular = argument.strip_suffix('s').unwrap_or(argument);
        let readings = singular
            .rsplit_once('_')
            .into_iter()
            .chain(singular.strip_suffix("_self_link").map(|it| (it, "self_link")));
        let own = typing.blocks.first().and_then(|top| ResourceName::of(top));
        let mut found = Vec::new();
        for (noun, attribute) in readings.chain([(singular, "id")]) {
            for (name, declaration) in self.module.resources.iter().filter(|(name, _)| Some(*name) != own.as_ref()) {
                let words =
                    name.kind.rsplit('_').zip(noun.rsplit('_')).take_while(|(left, right)| left == right).count();
                let has_it = || {
                    self.schema_of(declaration.block().node).is_none_or(|it| it.kind.shape.field(attribute).is_some())
                };
                if words > 0 && has_it() {
                    found.extend(reference(name, declaration, attribute, expected).map(|item| (words, item)));
                }
            }
        }
        let most = found.iter().map(|(words, _)| *words).max();
        found.into_iter().filter(|(words, _)| Some(*words) == most).map(|(_, item)| item.ranked(Rank::Best)).collect()
    }

    fn fitting_names(&self, argument: &str, expected: &Type) -> Vec<Completion> {
        let is_near = |name: &&foreplan_syntax::Name| is_named_like(name, argument) || is_named_like(argument, name);
        let has_type = |variable: &Declaration| {
            let ty = variable.attribute("type").map_or(Type::Dynamic, |ty| ExpectedType::written(ty.expr()).outline());
            ty == Type::Dynamic || is_alike(&ty, expected)
        };
        let variables = self.module.variables.iter().filter(|(_, it)| has_type(it)).map(|(name, _)| name);
        let mut labels: Vec<String> = variables.filter(is_near).map(|name| format!("var.{name}")).collect();
        labels.extend(self.module.locals.keys().filter(is_near).map(|name| format!("local.{name}")));
        for (call, _) in self.module.calls.iter().filter(|(_, call)| call.repeated_over().is_none()) {
            let callee = self.callee(&self.module, call);
            let outputs = callee.iter().flat_map(|it| it.outputs.keys()).filter(|name| *name == argument);
            labels.extend(outputs.map(|name| format!("module.{call}.{name}")));
        }
        labels.into_iter().map(|label| Completion::new(label, Kind::Variable).ranked(Rank::First)).collect()
    }
}

/// Keeps the items that are not yet set in the innermost object.
pub(super) fn unset(typing: &Typing, mut items: Vec<Completion>) -> Vec<Completion> {
    let taken = typing.other_keys();
    items.retain(|item| !taken.contains(&item.label.as_str()));
    if typing.rest_of_line().starts_with(['=', ':']) {
        items.iter_mut().for_each(|item| item.snippet = None);
    }
    items
}

/// Lists the allowed values, except those that would need escaping.
pub(super) fn allowed(expected: &Expectation, quote: &str) -> Vec<Completion> {
    let is_plain = |value: &&foreplan_syntax::Name| !value.is_empty() && needs_no_escapes(value);
    let item = |value: &foreplan_syntax::Name| Completion::text(format!("{quote}{value}{quote}"), Kind::Keyword);
    let values = expected.allowed.iter().filter(is_plain).filter(|_| expected.form.element().is_none());
    values.map(|value| Completion { filter: Some(value.to_string()), ..item(value).ranked(Rank::Best) }).collect()
}

fn reference(name: &ResourceName, declaration: &Declaration, attribute: &str, expected: &Type) -> Option<Completion> {
    let is_many = match expected {
        Type::List(_) | Type::Set(_) => true,
        Type::String | Type::Dynamic => false,
        _ => return None,
    };
    let (label, snippet) = match (declaration.repeated_over().map(|by| by.name.text == "count"), is_many) {
        (None, false) => (format!("{name}.{attribute}"), None),
        (None, true) => (format!("[{name}.{attribute}]"), None),
        (Some(_), false) => (format!("{name}[].{attribute}"), Some(format!("{name}[$1].{attribute}"))),
        (Some(true), true) => (format!("{name}[*].{attribute}"), None),
        (Some(false), true) => (format!("values({name})[*].{attribute}"), None),
    };
    let is_name = name.name.chars().chain(name.kind.chars()).all(crate::typing::is_name_part);
    is_name.then(|| Completion { snippet, ..Completion::text(label, Kind::Variable) })
}

/// Whether `name` is `ending`, or ends in it as a word of its own, or in its plural.
fn is_named_like(name: &str, ending: &str) -> bool {
    let ends = |name: &str| name.strip_suffix(ending).is_some_and(|start| start.is_empty() || start.ends_with('_'));
    ends(name) || name.strip_suffix('s').is_some_and(ends)
}

fn is_alike(own: &Type, expected: &Type) -> bool {
    match (own, expected) {
        (Type::List(_) | Type::Set(_) | Type::Tuple(_), Type::List(_) | Type::Set(_)) => true,
        (Type::Map(_) | Type::Object(_), Type::Map(_) | Type::Object(_)) => true,
        _ => own == expected,
    }
}
