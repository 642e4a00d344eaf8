//! An evaluated body, as a condition reads it.

use foreplan_analysis::{Argument, Config, Location, resource_kind};
use foreplan_schemas::conditions::{Content, Literal, Node};
use foreplan_value::{Fingerprints, HOLE, Kind, Site, Trail, Value};

use super::super::instances::block_count;
use crate::context::Context;

/// Finds the resource that a value is an attribute of.
type Follow<'a> = &'a dyn Fn(&Value) -> Option<&'a Config>;

#[derive(Clone)]
pub struct Part<'a> {
    kind: PartKind<'a>,
    /// The innermost block around it, or the block itself. None for the resource.
    block: Option<Site>,
    /// The body of that block.
    body: Option<&'a Config>,
    /// What the existence of that block depends on.
    premise: Trail,
    follow: Option<Follow<'a>>,
    /// The argument that led here, if this is a part of another resource.
    link: Option<&'a Argument>,
    is_applied: bool,
}

#[derive(Clone)]
enum PartKind<'a> {
    Body(&'a Config),
    /// The blocks of one type, of which there is at least one.
    Blocks(Vec<Part<'a>>),
    /// The value of an argument, or a part of it.
    Value(&'a Argument, Value),
    Absent,
    Undetermined,
}

impl<'a> Part<'a> {
    pub fn resource(config: &'a Config) -> Self {
        Part {
            kind: PartKind::Body(config),
            block: None,
            body: None,
            premise: Trail::EMPTY,
            follow: None,
            link: None,
            is_applied: false,
        }
    }

    /// Lets a path continue in another resource, with a name such as `@subnet_id`.
    pub fn following(self, follow: Follow<'a>) -> Self {
        Part { follow: Some(follow), ..self }
    }

    /// Reads the values as they are during the apply, when each unknown value has been filled in.
    pub fn applied(self) -> Self {
        Part { is_applied: true, ..self }
    }

    fn linked(&self, config: &'a Config, name: &str) -> Option<Self> {
        let link = config.argument(name)?;
        let kind = PartKind::Body(self.follow?(&link.value).filter(|other| !other.damaged)?);
        Some(Part { premise: self.premise.join(&link.value.trail), link: Some(link), ..self.with(kind) })
    }

    pub fn trail(&self) -> Trail {
        if let PartKind::Value(_, value) = &self.kind { self.premise.join(&value.trail) } else { self.premise.clone() }
    }

    pub fn is_written(&self) -> bool {
        !matches!(self.kind, PartKind::Absent)
    }

    /// The value of its argument, or else the header of its block. None for the resource itself.
    pub fn location(&self, context: &Context) -> Option<Location> {
        match &self.kind {
            _ if let Some(link) = self.link => context.value_of(link),
            PartKind::Value(argument, _) => context.value_of(argument),
            PartKind::Blocks(blocks) => blocks.first()?.location(context),
            _ => context.store().locate(self.block?),
        }
    }

    /// Its argument, or else its block. None for the resource itself.
    pub fn site(&self) -> Option<Site> {
        match &self.kind {
            PartKind::Value(argument, _) => Some(argument.site),
            PartKind::Blocks(blocks) => blocks.first()?.site(),
            _ => self.block,
        }
    }

    fn with(&self, kind: PartKind<'a>) -> Self {
        Part { kind, premise: self.premise.clone(), ..*self }
    }

    fn blocks(&self, config: &'a Config, name: &str) -> Self {
        let Some((_, trail)) = block_count(config, name) else { return self.with(PartKind::Undetermined) };
        let (premise, mut blocks) = (self.premise.join(&trail), Vec::new());
        for block in config.blocks.iter().filter(|block| block.name == name) {
            for (body, own) in &block.bodies {
                blocks.push(Part {
                    block: Some(block.site),
                    body: Some(body),
                    premise: premise.join(own),
                    ..self.with(PartKind::Body(body))
                });
            }
        }
        let kind = if blocks.is_empty() { PartKind::Absent } else { PartKind::Blocks(blocks) };
        Part { premise, ..self.with(kind) }
    }
}

impl Node for Part<'_> {
    fn content(&self) -> Content<Self> {
        let (argument, value) = match &self.kind {
            PartKind::Body(_) => return Content::Object { is_empty: false },
            PartKind::Blocks(blocks) => return Content::List(blocks.clone()),
            PartKind::Absent => return Content::Unset,
            PartKind::Undetermined => return Content::Undetermined,
            PartKind::Value(argument, value) => (argument, value),
        };
        match &value.kind {
            Kind::Null(_) => Content::Unset,
            Kind::Bool(value) => Content::Literal(Literal::Bool(*value)),
            Kind::String(text) => Content::Literal(Literal::String(text.clone())),
            Kind::Number(number) => {
                number.to_string().parse().map_or(Content::Undetermined, |it| Content::Literal(Literal::Number(it)))
            }
            Kind::Unknown(_) | Kind::Opaque(_) => {
                let text = value.text_with_holes();
                let is_filled = self.origin().is_some() || text.chars().any(|it| it != HOLE);
                if self.is_applied && is_filled { Content::Partial(text.to_string()) } else { Content::Undetermined }
            }
            // A provider may see a collection with an unknown element as wholly unknown.
            _ if !self.is_applied && (value.holds_unknown() || value.holds_opaque()) => Content::Undetermined,
            Kind::Mapping(map) => Content::Object { is_empty: map.entries().iter().all(|(_, it)| it.is_null()) },
            _ => value.items().map_or(Content::Undetermined, |items| {
                let items = items.into_iter().filter(|item| !item.is_null());
                Content::List(items.map(|item| self.with(PartKind::Value(argument, item))).collect())
            }),
        }
    }

    fn member(&self, name: &str) -> Self {
        match &self.kind {
            PartKind::Body(config) if let Some(link) = name.strip_prefix('@') => {
                self.linked(config, link).unwrap_or_else(|| self.with(PartKind::Undetermined))
            }
            PartKind::Body(config) => match config.arguments.iter().find(|argument| argument.name == name) {
                Some(argument) => self.with(PartKind::Value(argument, argument.value.clone())),
                None => self.blocks(config, name),
            },
            PartKind::Value(argument, value) => match value.get(name) {
                Some(member) => self.with(PartKind::Value(argument, member)),
                None => Part { premise: self.trail(), ..self.with(PartKind::Absent) },
            },
            _ => self.with(PartKind::Undetermined),
        }
    }

    fn members(&self) -> Option<Vec<Self>> {
        match &self.kind {
            PartKind::Body(config) if !config.damaged => {
                let names = config.arguments.iter().map(|it| &it.name).chain(config.blocks.iter().map(|it| &it.name));
                Some(names.map(|name| self.member(name)).collect())
            }
            PartKind::Value(_, value) => Some(value.entries()?.iter().map(|(key, _)| self.member(key)).collect()),
            _ => None,
        }
    }

    fn is_in_copy_of(&self, other: &Self) -> bool {
        let prints = Fingerprints::default();
        // The conditions of providers are confirmed with equal blocks.
        self.body.zip(other.body).filter(|_| self.is_applied).is_some_and(|(own, other)| {
            !std::ptr::eq(own, other) && own.fingerprint(&prints, None) == other.fingerprint(&prints, None)
        })
    }

    fn origin(&self) -> Option<String> {
        let PartKind::Value(_, value) = &self.kind else { return None };
        let symbol = value.symbol().filter(|symbol| symbol.address != "var")?;
        Some(format!("{}.{}", resource_kind(&symbol.address), symbol.attribute))
    }
}
