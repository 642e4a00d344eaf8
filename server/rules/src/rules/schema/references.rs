//! Checks references to resources against their schemas. Terraform does this without evaluating them, so it also
//! applies inside `try` and in unselected branches.

use foreplan_analysis::{At, Holder, Location, Mention, Module, Providers, Reading, ResourceName, Shape, Target};
use foreplan_syntax::{Access, Attribute, ExprKind, Name, Span, Word};
use foreplan_value::Type;

use crate::context::{Harm, Mistake, SchemaConfidence};
use crate::finding::{Fix, Message};
use crate::fix::names::{respell, rewrite};
use crate::rules::values::{invalid_index, unknown_attribute};
use crate::wording::{closest, did_you_mean};

pub const SET_HELP: &str = "A set has no order. Use `one`, `tolist` or a `for` expression.";

/// The message for an attribute that is read from a repeated block without a key. `by` is `count` or `for_each`.
pub fn missing_instance_key(subject: &str, by: &str, attribute: &str) -> Message {
    Message::new(format!("{subject} uses `{by}`, so an instance key must come before `{attribute}`."))
}

pub(super) fn search(module: &Module, providers: &Providers, mistakes: &mut Vec<Mistake>) {
    for mention in module.mentions().iter().filter(|mention| !mention.accesses.is_empty()) {
        let harm = match (mention.dynamic, mention.holder) {
            (Some(block), _) => Harm::WithMember(block),
            (_, Some(Holder::Provider(index))) => Harm::WithUser(module.providers.keys()[index].clone()),
            _ => Harm::Always,
        };
        mistakes.extend(mistake_in(module, providers, mention).map(|mistake| Mistake { harm, ..mistake }));
    }
    for (index, (name, declaration)) in module.resources.iter().enumerate() {
        let Some(list) = declaration.lifecycle("ignore_changes") else { continue };
        let (ExprKind::Tuple(items), Some(choice)) = (&list.value.kind, providers.of_resource(module, index)) else {
            continue;
        };
        let Some((confidence, kind)) = SchemaConfidence::of_installed(choice).zip(choice.installed_type(name)) else {
            continue;
        };
        for item in items {
            let (start, rest) = match &item.kind {
                ExprKind::Traversal(traversal) => (&traversal.source, &*traversal.accesses),
                _ => (item, &[][..]),
            };
            if let ExprKind::Variable(text) = &start.kind {
                let first = Word { text: text.clone(), span: start.span };
                let path = AttributePath { name, confidence: &confidence, start: list.location_of(start.span) };
                mistakes
                    .extend(path.follow(&kind.shape, &first, rest).filter(|it| it.rule != super::deprecated::RULE.id));
            }
        }
    }
}

pub fn is_refused(module: &Module, providers: &Providers, mention: &Mention) -> bool {
    mistake_in(module, providers, mention).is_some_and(|mistake| mistake.rule != super::deprecated::RULE.id)
}

fn mistake_in(module: &Module, providers: &Providers, mention: &Mention) -> Option<Mistake> {
    let (Target::Resource(index), Reading::Value, Some(_)) = (mention.target, mention.reading, mention.holder) else {
        return None;
    };
    let (name, declaration) = module.resources.get_index(index)?;
    let place = || module.location_of(mention);
    let (first, rest) = match (declaration.repeated_over(), &*mention.accesses) {
        (Some(by), [Access::Attribute(word), ..]) => {
            let message = missing_instance_key(&format!("`{name}`"), &by.name.text, &word.text);
            return Some(Mistake::new(unknown_attribute::RULE.id, place(), message).with(with_key(
                module,
                &place(),
                by,
                None,
            )));
        }
        (None, [Access::Index(_, span), ..]) => {
            let key = Location { span: *span, ..place() };
            let message = format!("`{name}` uses neither `count` nor `for_each`, so it cannot have an instance key.");
            return Some(Mistake::new(invalid_index::RULE.id, key.clone(), message).with(rewrite(
                &key,
                "",
                "Remove the instance key",
            )));
        }
        (_, [Access::Attribute(first), rest @ ..] | [Access::Index(..), Access::Attribute(first), rest @ ..]) => {
            (first, rest)
        }
        _ => return None,
    };
    let choice = providers.of_resource(module, index)?;
    let (confidence, kind) = SchemaConfidence::of_installed(choice).zip(choice.installed_type(name))?;
    AttributePath { name, confidence: &confidence, start: place() }.follow(&kind.shape, first, rest)
}

/// A fix that adds an instance key: that of the reading block if it is repeated in the same way, and else the first.
pub fn with_key(module: &Module, reference: &Location, by: At<Attribute>, first: Option<&Name>) -> Option<Fix> {
    let source = module.sources.iter().find(|source| source.id == reference.source.id)?;
    let reader = source.tree.body.blocks.iter().find(|block| block.span.contains(reference.span))?;
    let own = reader.body.attribute(&by.name.text).filter(|own| !own.span.contains(reference.span));
    let is_alike = own.is_some_and(|own| source.slice(own.value.span) == by.expr().text());
    let key = match (by.name.text.as_str(), is_alike, first) {
        ("count", true, _) => "count.index".to_owned(),
        ("count", false, _) => "0".to_owned(),
        (_, false, Some(first)) => {
            return rewrite_end(reference, &foreplan_analysis::Key::Name(first.clone()).to_string());
        }
        _ if own.is_some() => "each.key".to_owned(),
        _ => return None,
    };
    rewrite_end(reference, &format!("[{key}]"))
}

fn rewrite_end(place: &Location, key: &str) -> Option<Fix> {
    let end = Location { span: Span { start: place.span.end, end: place.span.end }, source: place.source.clone() };
    rewrite(&end, key, format!("Add `{key}`"))
}

/// The accesses into one instance of a resource.
struct AttributePath<'a> {
    name: &'a ResourceName,
    confidence: &'a SchemaConfidence<'a>,
    /// Where the traversal starts.
    start: Location,
}

impl AttributePath<'_> {
    fn place(&self, span: Span) -> Location {
        Location { source: self.start.source.clone(), span }
    }

    fn follow(&self, shape: &Shape, first: &Word, rest: &[Access]) -> Option<Mistake> {
        let Some(field) = shape.field(&first.text) else {
            return self.lacking(&[], first, shape.fields.iter().map(|field| field.name.as_str()));
        };
        let (mut names, mut end) = (vec![first.text.as_str()], first.span.end);
        let mut ty = if rest.is_empty() { &Type::Dynamic } else { field.ty() };
        for access in rest {
            let so_far = || self.place(Span { start: self.start.span.start, end });
            let refuse = |rule, span, effect: &str, help: &str| {
                let (name, provider) = (names.join("."), self.confidence.provider());
                let message = Message::new(format!("`{name}` is {} in {provider}, so {effect}.", ty.noun()))
                    .with_help(help)
                    .assuming(self.confidence.assumption());
                Mistake::new(rule, self.place(span), message).at_most(self.confidence.severity)
            };
            (ty, end) = match (ty, access) {
                (Type::Map(member), Access::Attribute(Word { span, .. }) | Access::Index(_, span)) => {
                    (&**member, span.end)
                }
                // Terraform does not look at the key of a list of blocks.
                (Type::List(_), Access::Index(key, _)) if key.as_str().is_some() => break,
                (Type::List(member), Access::Index(_, span)) => (&**member, span.end),
                (Type::Object(attributes), Access::Attribute(word)) => match ty.attribute(&word.text) {
                    Some(member) => {
                        names.push(&word.text);
                        (member, word.span.end)
                    }
                    None => return self.lacking(&names, word, attributes.iter().map(|(name, _)| name.as_str())),
                },
                (Type::Dynamic | Type::Object(_) | Type::Tuple(_), _) | (_, Access::Splat(..)) => break,
                (Type::List(_), Access::Attribute(word)) => {
                    let effect = format!("an index must come before `{}`", word.text);
                    return Some(
                        refuse(unknown_attribute::RULE.id, word.span, &effect, "").with(rewrite_end(&so_far(), "[0]")),
                    );
                }
                (Type::Set(_), Access::Index(_, span)) => {
                    let fix = rewrite(
                        &so_far(),
                        format!("tolist({})", so_far().text()),
                        "Convert the set to a list with `tolist`",
                    );
                    return Some(refuse(invalid_index::RULE.id, *span, "it cannot be indexed", SET_HELP).with(fix));
                }
                (_, Access::Index(_, span)) => {
                    return Some(refuse(invalid_index::RULE.id, *span, "it cannot be indexed", ""));
                }
                (_, Access::Attribute(word)) => {
                    return Some(refuse(unknown_attribute::RULE.id, word.span, "it has no attributes", ""));
                }
            };
        }
        let is_in = |release: &_| {
            self.confidence
                .releases
                .is_some_and(|it| it.history.has(self.name.mode, &self.name.kind, &names[..1], release))
        };
        field
            .is_deprecated()
            .then(|| super::deprecated::hint(self.confidence, &first.text, self.place(first.span), is_in))
    }

    fn lacking<'n>(&self, outer: &[&str], word: &Word, names: impl Iterator<Item = &'n str>) -> Option<Mistake> {
        let (ResourceName { mode, kind, .. }, path) = (self.name, [outer, &[word.text.as_str()]].concat());
        let elsewhere = self.confidence.releases.and_then(|it| {
            self.confidence.in_other_versions("has", |release| it.history.has(*mode, kind, &path, release))
        });
        let near = closest(&word.text, names).filter(|_| elsewhere.is_none());
        let severity = self.confidence.of_absence(&word.text, near, elsewhere.is_some())?;
        let near = self.confidence.suggestion(&word.text, near);
        let releases = self.confidence.releases.filter(|_| elsewhere.is_some());
        let successor = releases.and_then(|it| it.history.successor(*mode, kind, &path, it.lower));
        let near = near.or(successor.as_deref());
        let owner = outer.last().copied().unwrap_or(kind);
        let message =
            Message::new(format!("`{owner}` has no attribute `{}` in {}.", word.text, self.confidence.provider()))
                .explained(elsewhere.unwrap_or_default())
                .with_help(did_you_mean(near))
                .assuming(self.confidence.assumption());
        let fix = near.and_then(|near| respell(&self.place(word.span), near));
        Some(Mistake::new(unknown_attribute::RULE.id, self.place(word.span), message).at_most(severity).with(fix))
    }
}
