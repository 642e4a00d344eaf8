//! Inside a value: the names that a reference may start or go on with, and functions.

use foreplan_analysis::{Binder, Surroundings};
use foreplan_analysis::{ObjectName, Referent};
use foreplan_schemas::Mode;
use foreplan_syntax::{Name, TokenKind};
use foreplan_value::functions;

use super::statements::type_of;
use super::{Completion, CompletionKind as Kind, Rank};
use crate::hover::description;
use crate::typing::{Typing, is_name_part};
use crate::{Document, signature};

const TYPES: &[&str] = &["string", "number", "bool", "any", "list", "set", "map", "object", "tuple", "optional"];

const EVENTS: &[&str] =
    &["before_create", "after_create", "before_update", "after_update", "before_destroy", "after_destroy"];

impl Document<'_> {
    pub(super) fn in_value(&self, typing: &Typing, attribute: &str) -> Vec<Completion> {
        let loops = typing.loops();
        let mut around = Surroundings::default();
        typing.blocks.iter().for_each(|block| around.enter(block));
        around.binders.extend(loops.iter().map(|head| Binder::Loop(head, None)));
        let kinds: Vec<&str> = typing.blocks.iter().map(|block| block.kind.text.as_str()).collect();
        match (&kinds[..], attribute, typing.receiver()) {
            ([_, "provisioner"], "when", None) => named(["create", "destroy"], Kind::Keyword),
            ([_, "provisioner"], "on_failure", None) => named(["continue", "fail"], Kind::Keyword),
            ([.., "action_trigger"], "on_failure", None) => named(["continue", "halt", "taint"], Kind::Keyword),
            ([.., "action_trigger"], "events", None) => named(EVENTS.iter().copied(), Kind::Keyword),
            ([.., "action_trigger"], "actions", receiver) => next_names(self.module.actions.keys(), receiver),
            // These name what is new, or what is no longer declared.
            ([.., "dynamic"], "iterator", _) | (["moved" | "removed"], "from", _) => Vec::new(),
            ([_, "lifecycle"], "ignore_changes", None) if typing.open.is_empty() => named(["all"], Kind::Keyword),
            (["variable" | "output"], "type", None) => named(TYPES.iter().copied(), Kind::Keyword),
            ([] | ["variable"] | ["terraform", ..], _, None) => named(["true", "false", "null"], Kind::Keyword),
            (["resource" | "data" | "ephemeral" | "import" | "action"], "provider", receiver) => {
                next_names(self.module.providers.keys(), receiver)
            }
            (["resource", "lifecycle"], "ignore_changes", None) => self.members("self", &around),
            (.., Some(receiver)) => self.declared(receiver, &around).unwrap_or_else(|| self.members(receiver, &around)),
            (.., None) if is_at_key(typing) => Vec::new(),
            (.., None) => {
                let is_repeating = kinds.len() == 1 && matches!(attribute, "count" | "for_each");
                let mut items = self.starts(&around, is_repeating);
                items.extend(self.functions(typing));
                items
            }
        }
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
        let own = own.into_iter().filter_map(|(name, is_here)| is_here.then_some(Name::new_static(name)));
        let mut items: Vec<Completion> =
            named(bound.chain(own), Kind::Variable).into_iter().map(|item| item.ranked(Rank::First)).collect();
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
        items.extend(named(spaces.into_iter().filter_map(|(name, is_used)| is_used.then_some(name)), Kind::Module));
        items.extend(self.kinds(Mode::Managed));
        items.extend(named(["true", "false", "null"], Kind::Keyword).into_iter().map(|item| item.ranked(Rank::Last)));
        items
    }

    pub(super) fn functions(&self, typing: &Typing) -> impl Iterator<Item = Completion> {
        let dialect = self.root().dialect;
        let is_called = self.source.text[typing.word.end as usize..].trim_start_matches(is_name_part).starts_with('(');
        functions().filter(move |function| function.is_in(dialect)).map(move |function| Completion {
            documentation: Some(function.summary.into()),
            snippet: (!is_called).then(|| format!("{}($0)", function.name)),
            ..Completion::new(function.name, Kind::Function).detailed(signature::label(function).0).ranked(Rank::Last)
        })
    }

    fn kinds(&self, mode: Mode) -> Vec<Completion> {
        let of_mode = self.module.resources.keys().filter(|name| name.mode == mode);
        named(of_mode.map(|name| name.kind.as_str()), Kind::ResourceType)
    }

    /// What may follow, where that is the name of a declaration and not a member of a value.
    fn declared(&self, receiver: &str, around: &Surroundings) -> Option<Vec<Completion>> {
        let module = &self.module;
        let names: Vec<Name> = receiver.split('.').map(Name::from).collect();
        if around.binding(&names[0]).is_some() || !receiver.chars().all(|it| is_name_part(it) || it == '.') {
            return None;
        }
        // What is being typed stands as an empty name.
        let next = Name::default();
        let following: Vec<&Name> = names[1..].iter().chain([&next]).collect();
        let (referent, used) = Referent::of(&names[0], &following);
        Some(match referent {
            Referent::BuiltIn(built_in) if names.len() == 1 => {
                named(built_in.attributes()?.iter().copied(), Kind::Attribute)
            }
            Referent::Incomplete => match Referent::of(&names[0], &[&next, &next]).0 {
                Referent::Object(ObjectName::Resource(like)) => self.kinds(like.mode),
                _ => Vec::new(),
            },
            _ if used < following.len() => return None,
            Referent::Object(ObjectName::Variable(_)) => {
                Vec::from_iter(module.variables.iter().map(|(name, variable)| Completion {
                    documentation: description(variable),
                    has_verdict: true,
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

/// What is left of each dotted name that starts with the receiver.
fn next_names(names: impl Iterator<Item = impl ToString>, receiver: Option<&str>) -> Vec<Completion> {
    let prefix = receiver.map(|receiver| format!("{receiver}.")).unwrap_or_default();
    named(names.filter_map(|name| Some(name.to_string().strip_prefix(&prefix)?.to_owned())), Kind::Module)
}

/// Whether the word starts an entry of an object.
pub(super) fn is_at_key(typing: &Typing) -> bool {
    let Some(brace) = typing.open.last().filter(|_| typing.innermost() == Some(TokenKind::OpenBrace)) else {
        return false;
    };
    let is_loop = typing.directly_in(*brace).next().is_some_and(|first| typing.text(first) == "for");
    let starts_entry = |kind| matches!(kind, TokenKind::OpenBrace | TokenKind::Comma | TokenKind::Newline);
    !is_loop && typing.tokens.last().is_some_and(|last| starts_entry(last.kind))
}
