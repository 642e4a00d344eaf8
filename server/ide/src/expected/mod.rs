//! Finds the type and the values that a variable or a provider's schema expects at the cursor.

mod allowed;
mod form;

use std::sync::Arc;

use foreplan_analysis::{Module, is_call_setting};
use foreplan_syntax::{Name, Span, TokenKind as Kind, grammar};
use foreplan_value::Type;

use crate::Document;
use crate::schema::BlockSchema;
use crate::typing::{Typing, is_name_part};
pub use form::{ExpectedType, ObjectMember};

/// Functions whose arguments have the same type as their result.
const PASSING: [&str; 10] =
    ["coalesce", "compact", "concat", "distinct", "merge", "sensitive", "tolist", "tomap", "toset", "try"];

/// One step into a nested value.
#[derive(Clone, PartialEq)]
pub enum ValueStep {
    Key(Name),
    Element,
}

pub struct Expectation {
    pub form: ExpectedType,
    /// The argument, or the innermost attribute of an object.
    pub name: Name,
    /// The allowed values, without quotes.
    pub allowed: Vec<Name>,
    /// For a provider's argument, its schema and the path of the value in it.
    pub in_schema: Option<(BlockSchema, Vec<Name>)>,
}

impl Document<'_> {
    pub(crate) fn expectation(&self, typing: &Typing) -> Option<Expectation> {
        let (attribute, steps) = (typing.attribute()?, steps(typing)?);
        if let Some((module, name, steps)) = self.variable_set(typing, attribute, &steps) {
            let variable = module.variables.get(&name)?;
            let form = variable
                .attribute("type")
                .map_or(ExpectedType::Type(Type::Dynamic), |ty| ExpectedType::written(ty.expr()));
            let (mut expectation, path) = descend(form, name, steps)?;
            expectation.allowed = allowed::by_validation(variable, &path);
            return Some(expectation);
        }
        let in_schema = self.schema_around(&typing.blocks).and_then(|(schema, nested)| {
            let scope = schema.scope(nested)?;
            let form = ExpectedType::Type(scope.shape.field(attribute)?.ty().clone());
            let (mut expectation, path) = descend(form, attribute.into(), &steps)?;
            let keys =
                path.iter().filter_map(|step| if let ValueStep::Key(key) = step { Some(key.as_str()) } else { None });
            let path: Vec<&str> = scope.path.iter().map(|it| it.name.as_str()).chain([attribute]).chain(keys).collect();
            expectation.allowed = allowed::by_provider(&schema, &path.join("."));
            let path = path.into_iter().map(Name::from).collect();
            expectation.in_schema = Some((schema, path));
            Some(expectation)
        });
        let is_flag = grammar::value_at(typing.kinds(), attribute).is_bool;
        in_schema
            .or_else(|| Some(descend(is_flag.then_some(ExpectedType::Type(Type::Bool))?, attribute.into(), &steps)?.0))
    }

    /// Finds the variable that an attribute sets, and the steps into its value.
    fn variable_set<'s>(
        &self,
        typing: &Typing,
        attribute: &str,
        steps: &'s [ValueStep],
    ) -> Option<(Arc<Module>, Name, &'s [ValueStep])> {
        let (module, name) = match (&typing.blocks[..], steps) {
            ([], [ValueStep::Key(name), rest @ ..]) if self.is_terragrunt() && attribute == "inputs" => {
                return Some((self.module.clone(), name.clone(), rest));
            }
            ([], _) if self.is_variables() => (self.module.clone(), attribute),
            ([.., last], _) if self.is_test() && last.kind.text == "variables" => {
                (self.module_run_by(typing.blocks[0])?, attribute)
            }
            ([top], _) if top.kind.text == "module" && !is_call_setting(attribute) => {
                (self.callee(&self.module, top.label(0)?)?, attribute)
            }
            ([top], _) if top.kind.text == "variable" && attribute == "default" => {
                (self.module.clone(), top.label(0)?.as_str())
            }
            _ => return None,
        };
        Some((module, name.into(), steps))
    }

    /// The attribute of an object type that the key under the cursor sets, and what is expected of that object.
    pub(crate) fn member_at(&self, offset: u32) -> Option<(Span, ObjectMember, Expectation)> {
        let rest = self.source.text.get(offset as usize..)?;
        let end = offset as usize + rest.len() - rest.trim_start_matches(is_name_part).len();
        let typing = Typing::at(&self.source, end as u32).filter(Typing::is_at_key)?;
        let name = self.source.slice(typing.word);
        let object = self.expectation(&typing)?;
        Some((typing.word, object.form.members().into_iter().find(|it| it.name == name)?, object))
    }
}

/// Follows steps into a type. Also returns the steps, with each map key turned into an element step.
fn descend(mut form: ExpectedType, mut name: Name, steps: &[ValueStep]) -> Option<(Expectation, Vec<ValueStep>)> {
    let mut path = Vec::new();
    for step in steps {
        let member = form.members().into_iter().find(|member| *step == ValueStep::Key(member.name.clone()));
        path.push(if member.is_some() { step.clone() } else { ValueStep::Element });
        (form, name) = match member {
            Some(member) => (member.form, member.name),
            None => (form.element()?, name),
        };
    }
    Some((Expectation { form, name, allowed: Vec::new(), in_schema: None }, path))
}

/// Derives the steps from the open brackets. None inside a bracket whose content is not part of the value.
fn steps(typing: &Typing) -> Option<Vec<ValueStep>> {
    let mut steps = Vec::new();
    for &opener in &typing.open {
        let inside: Vec<_> = typing.directly_in(opener).collect();
        let last_of = |kind| inside.iter().rposition(|token| token.kind == kind);
        let is_loop = inside.first().is_some_and(|first| typing.text(*first) == "for");
        let before = typing.tokens[opener.checked_sub(1)?];
        match typing.tokens[opener].kind {
            Kind::OpenBracket if before.kind == Kind::Name || before.kind.is_closer() => return None,
            Kind::OpenBracket if is_loop => steps.push(last_of(Kind::Colon).map(|_| ValueStep::Element)?),
            Kind::OpenBracket => steps.push(ValueStep::Element),
            Kind::OpenBrace if is_loop => steps.push(last_of(Kind::Arrow).map(|_| ValueStep::Element)?),
            Kind::OpenBrace if Some(&opener) == typing.open.last() && typing.is_at_key() => {}
            Kind::OpenBrace => {
                let key = inside[last_of(Kind::Equals).or(last_of(Kind::Colon))?.checked_sub(1)?];
                steps.push(ValueStep::Key(typing.text(key).trim_matches('"').into()));
            }
            Kind::OpenParen if before.kind != Kind::Name || PASSING.contains(&typing.text(before)) => {}
            Kind::OpenQuote => {}
            _ => return None,
        }
    }
    Some(steps)
}
