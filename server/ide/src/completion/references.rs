//! Completes references and functions inside a value.

use foreplan_analysis::{Binder, Surroundings};
use foreplan_analysis::{ObjectName, Referent};
use foreplan_schemas::Mode;
use foreplan_syntax::{Name, grammar};

use super::language::{built_in, literals, statement};
use super::statements::type_of;
use super::typed::unset;
use super::{Completion, CompletionKind as Kind, DeferredDocumentation, Rank, calls};
use crate::Document;
use crate::expected::ExpectedType;
use crate::hover::description;
use crate::signature::is_type_constraint;
use crate::typing::{Typing, is_name_part};

impl Document<'_> {
    pub(super) fn in_value(&self, typing: &Typing, attribute: &str) -> Vec<Completion> {
        let loops = typing.loops();
        let mut around = Surroundings::inside(&typing.blocks);
        around.binders.extend(loops.iter().map(|head| Binder::Loop(head, None)));
        let kinds = typing.kinds();
        match (&kinds[..], attribute, typing.receiver()) {
            (.., None) if let Some(keywords) = self.keywords(&typing.blocks, attribute) => keywords,
            ([.., "action_trigger"], "actions", receiver) => next_names(self.module.actions.keys(), receiver),
            // These name something new, or something that is no longer declared.
            ([.., "dynamic"], "iterator", _) | (["moved" | "removed"], "from", _) => Vec::new(),
            ([_, "lifecycle"], "ignore_changes", None) if typing.open.is_empty() => {
                built_in("", ["all"], Kind::Keyword)
            }
            (.., None) if is_type_constraint(&kinds, attribute) => calls::types(typing),
            (["terraform", "required_providers"], _, None) if typing.is_at_key() => {
                unset(typing, grammar::PROVIDER_REQUIREMENT.iter().map(statement).collect())
            }
            (["module"], "providers", receiver) if !typing.is_after_equals() => {
                let callee = typing.blocks[0].label(0).and_then(|name| self.callee(&self.module, name));
                next_names(callee.iter().flat_map(|callee| callee.providers_in_use()), receiver)
            }
            (["module"], "providers", receiver) => next_names(self.module.providers.keys(), receiver),
            (.., None) if typing.is_at_key() => self.keys(typing),
            ([] | ["variable"] | ["terraform", ..], _, None) => literals(),
            ([_] | [_, "lifecycle"], "depends_on" | "replace_triggered_by", None)
            | (["moved" | "import"], "to", None)
                if kinds[0] != "locals" =>
            {
                self.addresses(typing, attribute)
            }
            (["resource" | "data" | "ephemeral" | "import" | "action"], "provider", receiver) => {
                next_names(self.module.providers.keys(), receiver)
            }
            (["resource", "lifecycle"], "ignore_changes", None) => self.members("self", &around),
            (.., Some(receiver)) => self.declared(receiver, &around).unwrap_or_else(|| self.members(receiver, &around)),

            (.., None) => {
                let is_repeating = kinds.len() == 1 && matches!(attribute, "count" | "for_each");
                let mut items = self.starts(&around, is_repeating);
                items.extend(self.functions());
                items
            }
        }
    }

    /// Lists the addresses for an argument that refers to whole objects, such as `depends_on`.
    fn addresses(&self, typing: &Typing, attribute: &str) -> Vec<Completion> {
        let own = typing.blocks.first().and_then(|top| ObjectName::of(top));
        let resources = self.module.resources.keys().filter(|it| it.mode == Mode::Managed || attribute == "depends_on");
        let calls = self.module.calls.keys().filter(|_| attribute != "replace_triggered_by");
        let all = resources.cloned().map(ObjectName::Resource).chain(calls.cloned().map(ObjectName::Call));
        named(all.filter(|it| Some(it) != own.as_ref()).map(|it| it.to_string()), Kind::Variable)
    }

    fn starts(&self, around: &Surroundings, is_repeating: bool) -> Vec<Completion> {
        let bound = around.binders.iter().flat_map(|binder| binder.names()).map(|word| word.text);
        let has = |name| !is_repeating && around.blocks.first().is_some_and(|top| top.body.attribute(name).is_some());
        let is_in = |kinds: &[&str]| around.blocks.iter().any(|block| kinds.contains(&block.kind.text.as_str()));
        let own = [
            ("each", has("for_each")),
            ("count", has("count")),
            ("self", is_in(&["provisioner", "connection", "postcondition"])),
        ];
        let own = built_in("", own.into_iter().filter_map(|(name, is_here)| is_here.then_some(name)), Kind::Variable);
        let mut items: Vec<Completion> =
            named(bound, Kind::Variable).into_iter().chain(own).map(|item| item.ranked(Rank::First)).collect();
        let module = &self.module;
        let has_mode = |mode| module.resources.keys().any(|name| name.mode == mode);
        let spaces = [
            ("var", true),
            ("local", true),
            ("module", !module.calls.is_empty()),
            ("data", has_mode(Mode::Data)),
            ("ephemeral", has_mode(Mode::Ephemeral)),
            ("path", true),
            ("terraform", true),
        ];
        items.extend(built_in(
            "",
            spaces.into_iter().filter_map(|(name, is_used)| is_used.then_some(name)),
            Kind::Module,
        ));
        items.extend(self.kinds(Mode::Managed));
        items.extend(literals());
        items
    }

    fn kinds(&self, mode: Mode) -> Vec<Completion> {
        let of_mode = self.module.resources.keys().filter(|name| name.mode == mode);
        named(of_mode.map(|name| name.kind.as_str()), Kind::ResourceType)
    }

    /// Lists the declared names that can follow a receiver such as `var`. None if the receiver is a value.
    fn declared(&self, receiver: &str, around: &Surroundings) -> Option<Vec<Completion>> {
        let module = &self.module;
        let names: Vec<Name> = receiver.split('.').map(Name::from).collect();
        if around.binding(&names[0]).is_some() || !receiver.chars().all(|it| is_name_part(it) || it == '.') {
            return None;
        }
        // An empty name represents the word that is being typed.
        let next = Name::default();
        let following: Vec<&Name> = names[1..].iter().chain([&next]).collect();
        let (referent, used) = Referent::of(&names[0], &following);
        Some(match referent {
            Referent::BuiltIn(object) if names.len() == 1 => {
                built_in(&format!("{receiver}."), object.attributes()?.iter().copied(), Kind::Attribute)
            }
            Referent::Incomplete => match Referent::of(&names[0], &[&next, &next]).0 {
                Referent::Object(ObjectName::Resource(like)) => self.kinds(like.mode),
                _ => Vec::new(),
            },
            _ if used < following.len() => return None,
            Referent::Object(ObjectName::Variable(_)) => {
                Vec::from_iter(module.variables.iter().map(|(name, variable)| Completion {
                    documentation: description(variable),
                    deferred: Some(DeferredDocumentation::Requirements),
                    ty: variable.attribute("type").map(|ty| ExpectedType::written(ty.expr()).outline()),
                    ..Completion::new(name.as_str(), Kind::Variable).detailed(type_of(variable))
                }))
            }
            Referent::Object(like @ ObjectName::Call(_)) => named(module.names_like(&like), Kind::Module),
            Referent::Object(like) => {
                let own = around.blocks.first().and_then(|top| ObjectName::of(top));
                let others = module.names_like(&like).into_iter().filter(|name| Some(like.renamed(name)) != own);
                named(others, Kind::Variable)
            }
            _ => return None,
        })
    }
}

pub(super) fn named(names: impl IntoIterator<Item = impl Into<String>>, kind: Kind) -> Vec<Completion> {
    names.into_iter().map(|name| Completion::new(name, kind)).collect()
}

/// Returns the rest of each dotted name that starts with the receiver.
fn next_names(names: impl Iterator<Item = impl ToString>, receiver: Option<&str>) -> Vec<Completion> {
    let prefix = receiver.map(|receiver| format!("{receiver}.")).unwrap_or_default();
    named(names.filter_map(|name| Some(name.to_string().strip_prefix(&prefix)?.to_owned())), Kind::Module)
}
