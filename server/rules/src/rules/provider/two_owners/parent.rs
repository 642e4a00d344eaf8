//! Whether two resources reach the same parent.

use foreplan_analysis::{Argument, Instance, ResourcePlan};
use foreplan_schemas::changes::is_own_id;
use foreplan_schemas::quirks::Side;
use foreplan_syntax::Name;
use foreplan_value::{Event, Kind, Marks};

use crate::context::{Context, Subject, Visit};
use crate::fix::references::twin_of;
use crate::rules::cloud::Terms;

type Place = (Option<foreplan_value::Site>, Option<Name>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Parent {
    /// Some instance of a block. Inside a module that is repeated, with the instance of that.
    Block { address: Name, within: Option<*const Instance> },
    /// A name or an id, with the provider block and the region that it holds in.
    Named { name: Name, place: Place },
    /// A value that is not known, but is made in the same way, in whichever module.
    Made { terms: Terms, place: Place },
    /// The arguments that name it together.
    All(Vec<(Name, Parent)>),
    /// A value that cannot be determined, but is written the same way twice in one module.
    Written { text: String, within: *const Instance },
}

impl Parent {
    /// What the arguments of a resource name, and the first of those arguments.
    pub fn of<'a>(
        context: &Context,
        subject: Subject<'a>,
        side: &Side,
        owner: &Side,
    ) -> Option<(Parent, &'a Argument)> {
        if let Some(name) = &side.link {
            let link = subject.config().argument(name)?;
            return Some((Parent::linked(context, subject, link, owner)?, link));
        }
        let is_link = |argument: &&Argument| !argument.value.is_null() && !side.links_all_but.contains(&argument.name);
        let links = || subject.config().arguments.iter().filter(is_link);
        let part = |link: &Argument| Some((link.name.clone(), Parent::linked(context, subject, link, owner)?));
        let mut parts = links().map(part).collect::<Option<Vec<_>>>()?;
        parts.sort_by(|(left, _), (right, _)| left.cmp(right));
        Some((Parent::All(parts), links().next()?))
    }

    fn linked(context: &Context, subject: Subject, link: &Argument, owner: &Side) -> Option<Parent> {
        let made = || {
            let terms = Terms::of(context, subject.visit, &link.value, false)?;
            Some(Parent::Made { terms, place: place_of(subject, owner) })
        };
        if link.value.trail.has(Marks::SENSITIVE) {
            return None;
        }
        Parent::traced(context, subject, link, owner).or_else(made).or_else(|| Parent::written(subject, link))
    }

    /// None if the instances of the block may get different values from the expression.
    fn written(subject: Subject, link: &Argument) -> Option<Parent> {
        let text = subject.declaration().attribute(&link.name)?.expr().text().to_owned();
        let varies = ["each", "count"]
            .iter()
            .any(|word| text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == *word));
        (!varies && !link.value.trail.has(Marks::ASSUMED))
            .then_some(Parent::Written { text, within: subject.visit.instance })
    }

    /// Follows a link to a name, or to the resource that it is an attribute of.
    fn traced(context: &Context, subject: Subject, link: &Argument, owner: &Side) -> Option<Parent> {
        let value = &link.value;
        match &value.kind {
            _ if value.trail.has(Marks::ASSUMED) => None,
            Kind::String(name) => Some(Parent::named(subject, name, owner)),
            Kind::Unknown(_) => {
                let [route] = <[_; 1]>::try_from(value.trail.routes(Marks::UNKNOWN)).ok()?;
                let Event::Computed { address, attribute } = &route.origin().event else { return None };
                let is_plain =
                    !route.events().any(|it| matches!(it, Event::ReadLate { .. } | Event::Undecided | Event::Lost(_)));
                let is_identity = is_own_id(attribute) || owner.named_by.as_ref() == Some(attribute);
                let (visit, plan) = context.create.block(address).filter(|_| is_plain && is_identity)?;
                match (twin_of(plan, attribute), &plan.instances[..]) {
                    (Some(twin), [only])
                        if !visit.is_repeated()
                            && let Some(name) = only.config.argument(twin)?.value.as_str() =>
                    {
                        Some(Parent::named(subject, name, owner))
                    }
                    _ if !visit.is_repeated() => Some(Parent::block(visit, plan)),
                    _ if route.events().any(|it| matches!(it, Event::Input { .. } | Event::Output { .. })) => None,
                    _ => Some(Parent::block(subject.visit, plan)),
                }
            }
            _ => None,
        }
    }

    /// The ways in which a link may name a resource.
    pub fn itself(subject: Subject, owner: &Side) -> Vec<Parent> {
        let name = owner.named_by.as_ref().and_then(|name| subject.config().argument(name)?.value.as_str());
        name.map(|name| Parent::named(subject, name, owner))
            .into_iter()
            .chain([Parent::block(subject.visit, subject.plan)])
            .collect()
    }

    /// How many objects it may be.
    pub fn choices(&self, context: &Context, visit: &Visit) -> usize {
        let (address, within) = match self {
            Parent::Block { address, within } => (address, within),
            Parent::All(parts) => {
                return parts.iter().map(|(_, part)| part.choices(context, visit)).max().unwrap_or(1);
            }
            _ => return 1,
        };
        let plan = match within {
            Some(_) => visit.instance.resources().find(|plan| plan.address == *address),
            None => context.create.block(address).map(|(_, plan)| plan),
        };
        let has_known_keys =
            |plan: &&ResourcePlan| plan.instances.iter().all(|it| it.each.key != foreplan_analysis::Key::Opaque);
        plan.filter(has_known_keys).map_or(usize::MAX, |plan| plan.instances.len())
    }

    fn block(visit: &Visit, plan: &ResourcePlan) -> Parent {
        Parent::Block { address: plan.address.clone(), within: visit.is_repeated().then_some(visit.instance) }
    }

    fn named(subject: Subject, name: &Name, owner: &Side) -> Parent {
        Parent::Named { name: name.clone(), place: place_of(subject, owner) }
    }
}

/// The argument that says where a resource is counts only if it is not compared as a link.
fn place_of(subject: Subject, owner: &Side) -> Place {
    let provider = subject.provider_block().map(|it| it.declaration.block().site());
    let mut places = foreplan_schemas::changes::places().filter_map(|place| subject.config().argument(place));
    (provider, places.next().filter(|_| owner.links_all_but.is_empty()).map(|it| it.value.to_string().into()))
}
