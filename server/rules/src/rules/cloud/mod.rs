//! Rules about requests that the cloud refuses during the apply, although the plan passes.

pub mod colliding_replacement;
pub mod duplicate_object;
mod identity;
pub mod invalid_network;
pub mod invalid_policy;
pub mod refused_request;
pub mod wrong_reference;

use foreplan_analysis::{Argument, At, Key, Location, Target, references_in, resource_kind};
use foreplan_schemas::cloud::{CloudFacts, Identity, TypeFacts};
use foreplan_value::{Marks, Trail, Value};

use crate::context::{Context, PlanIndex, Rejection, Subject};
use crate::finding::{Message, Severity};
pub use identity::Terms;

/// A message does not quote a longer value.
const LONGEST_QUOTE: usize = 60;

/// One instance of a resource of a provider that has facts about its cloud.
#[derive(Clone, Copy)]
struct CloudObject<'a> {
    subject: Subject<'a>,
    provider: &'static CloudFacts,
    facts: &'static TypeFacts,
}

/// The instances that the plan certainly creates. Blocks whose instances cannot be determined are often alternatives.
fn objects<'a>(plan: &'a PlanIndex) -> impl Iterator<Item = CloudObject<'a>> {
    possible_objects(plan).filter(|object| !object.premise().has(Marks::ASSUMED))
}

/// Also one instance for each block whose instances cannot be determined. Use it for a mistake within one block.
fn possible_objects<'a>(plan: &'a PlanIndex) -> impl Iterator<Item = CloudObject<'a>> {
    static NO_FACTS: std::sync::LazyLock<TypeFacts> = std::sync::LazyLock::new(TypeFacts::default);
    let blocks =
        plan.blocks().filter(|(_, plan)| plan.mode == foreplan_schemas::Mode::Managed && !plan.instances.is_empty());
    let with_facts = blocks.filter_map(|(visit, plan)| {
        let provider = CloudFacts::of(&plan.provider.as_ref()?.source)?;
        let facts = provider.of_type(resource_kind(&plan.address)).unwrap_or(&NO_FACTS);
        let whole = plan.instances.iter().filter(|it| !it.config.damaged);
        Some(whole.map(move |instance| CloudObject { subject: Subject { visit, plan, instance }, provider, facts }))
    });
    with_facts.flatten()
}

impl<'a> CloudObject<'a> {
    fn kind(self) -> &'a str {
        resource_kind(&self.subject.plan.address)
    }

    fn source(self) -> &'a str {
        self.subject.plan.provider.as_ref().map_or("", |choice| &choice.source)
    }

    /// The address with the key of the instance, but without those of its modules.
    fn name(self) -> String {
        format!("{}{}", self.subject.plan.address, self.subject.instance.each.shown_key())
    }

    fn identities(self) -> impl Iterator<Item = &'static Identity> + 'a {
        self.subject.plan.identities(self.subject.config())
    }

    /// What the existence of the instance depends on.
    fn premise(self) -> Trail {
        let creation = self
            .subject
            .instance
            .saved
            .as_ref()
            .filter(|it| it.instance.creates())
            .map(|it| it.cause.only(Marks::PLANNED));
        self.subject.visit.premise.join(&self.subject.instance.each.premise).join(&creation.unwrap_or_default())
    }

    /// The declarations that the expression of an argument refers to.
    fn references(self, context: &Context, argument: &Argument) -> Vec<Target> {
        let Some(source) = context.source(argument.site) else { return Vec::new() };
        let expr = source.attribute_around(argument.site.node).map(|(_, it)| At { source: &source, node: &it.value });
        let references = expr.map(|expr| references_in(self.subject.visit.module(), expr)).unwrap_or_default();
        references.into_iter().map(|reference| reference.target).collect()
    }

    /// The value of an argument as it is written, or else the header of the block.
    fn place_of(self, context: &Context, argument: Option<&Argument>) -> Location {
        let value = argument.and_then(|argument| context.value_of(argument));
        let block = self.subject.declaration().block();
        value.unwrap_or_else(|| block.location_of(block.header()))
    }

    /// Prepares a warning that the apply fails. No fact was confirmed in a real cloud, so none gives an error.
    fn refusal(self, context: &Context, argument: &Argument, message: Message, trail: &Trail) -> Rejection<'a> {
        self.refusal_at(context, self.place_of(context, Some(argument)), message, trail)
    }

    fn refusal_at(self, context: &Context, place: Location, message: Message, trail: &Trail) -> Rejection<'a> {
        let mut premise = context.uncertain_part(&self.premise());
        // A block is written to be used, so a mistake in it counts, unless it needs a default that may not apply then.
        let is_own_mistake = premise.has(Marks::ASSUMED) && !trail.has(Marks::DEFAULT | Marks::BY_DEFAULT);
        let message = match is_own_mistake {
            true => message.explained("This applies wherever the resource is created."),
            false => message,
        };
        if is_own_mistake {
            premise = premise.only(!Marks::ASSUMED);
        }
        let rejection = Rejection::new(Some(self.subject.visit), place, message);
        let key =
            Some(self.subject.instance.each.shown_key()).filter(|it| matches!(it, Key::Name(_) | Key::Index(1..)));
        Rejection {
            key,
            is_dormant: context.is_saved() && !self.premise().join(trail).has(Marks::PLANNED),
            fails_apply_of: Some(self.subject.plan.address.to_string()),
            ..rejection.assuming(&premise.join(trail)).at_most(Severity::Warning)
        }
    }
}

/// The known elements of a list, or else the value itself.
fn elements(value: &Value) -> Vec<Value> {
    value.items().unwrap_or_else(|| if value.ty().is_sequence() { value.seen_members() } else { vec![value.clone()] })
}

/// A text in backticks, unless it is a secret or does not fit in a message.
fn quoted(text: &str, trail: &Trail) -> Option<String> {
    let is_plain = text.chars().count() <= LONGEST_QUOTE && !text.contains(['`', '\n', foreplan_value::HOLE]);
    (is_plain && !trail.has(Marks::HIDDEN)).then(|| format!("`{text}`"))
}
