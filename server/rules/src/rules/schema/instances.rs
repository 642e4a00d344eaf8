//! The evaluated bodies that a provider validates: each instance in the plan, and each block without instances as
//! `terraform validate` evaluates it.

use std::cell::Cell;

use foreplan_analysis::{
    Argument, Config, Declaration, Each, Key, Location, Module, ResourceName, ResourcePlan, ResourceType,
};
use foreplan_schemas::Sdk;
use foreplan_syntax::Name;
use foreplan_value::{Site, Trail};

use super::INSTANCE_CHECKS;
use super::constraints::Constraints;
use super::invalid_combination::Part;
use crate::context::{Context, Rejection, SchemaConfidence, Visit};
use crate::finding::{Fix, Message, Severity};

const CHECKED_AT_APPLY: &str =
    "The plan may succeed and the apply then fail, because the same block or argument contains an unknown value.";

/// One evaluated instance of a resource, with its schema and its constraints.
pub struct CheckedInstance<'a> {
    /// Private, since a check that passes is not run again for another root.
    context: &'a Context<'a>,
    /// None for a block as `validate` evaluates it.
    visit: Option<&'a Visit<'a>>,
    pub declaration: &'a Declaration,
    pub name: &'a ResourceName,
    pub kind: &'a ResourceType,
    pub confidence: &'a SchemaConfidence<'a>,
    pub constraints: &'a Constraints,
    pub config: &'a Config,
    premise: Trail,
    key: Key,
    /// Set instead of reporting, while the instance is only screened.
    is_suspect: Option<&'a Cell<bool>>,
}

/// A rule's check of one instance. It reports through the instance.
pub type InstanceCheck = fn(&CheckedInstance);

/// A resource block, in the plan or as `validate` evaluates it.
#[derive(Clone, Copy)]
struct ResourceBlock<'a> {
    context: &'a Context<'a>,
    visit: Option<&'a Visit<'a>>,
    module: &'a Module,
    index: usize,
}

/// Whether an argument or a block is set, with the trail of what decides that.
pub enum ArgumentPresence {
    Set(Site, Trail),
    Unset(Trail),
    Undecided,
}

impl<'a> CheckedInstance<'a> {
    /// Runs a check on every instance. Skips the blocks that are known to pass all of [`INSTANCE_CHECKS`].
    pub fn for_each(context: &Context, check: InstanceCheck) {
        for validation in context.validations() {
            let place = |index| ResourceBlock { context, visit: None, module: &validation.node.module, index };
            let alone = |config| std::iter::once((config, Trail::EMPTY, Key::None));
            let is_sound = |index, config: &Config| place(index).is_sound([(config, Trail::EMPTY, Key::None)]);
            for (index, config) in validation.suspects(is_sound) {
                place(*index).run(alone(config), &[check], None);
            }
        }
        for visit in context.create.visits.iter().filter(|visit| !visit.module().is_damaged()) {
            let plans = visit.instance.resources().filter(|plan| !plan.instances.is_empty());
            for plan in plans.filter(|plan| !passes_validation(context, visit, plan)) {
                ResourceBlock::planned(context, visit, plan).run(configs(context, visit, plan), &[check], None);
            }
        }
    }

    pub fn is_planned(&self) -> bool {
        self.visit.is_some()
    }

    /// The address with its module path. None for a block as `validate` evaluates it.
    pub fn address(&self) -> Option<String> {
        Some(self.visit?.instance.node.address_of(self.name).into())
    }

    pub fn provider(&self) -> String {
        self.confidence.provider()
    }

    /// Whether the schema hides the value at a path.
    pub fn is_secret(&self, path: &str) -> bool {
        self.kind.shape.field_at(path).and_then(|field| field.attribute()).is_some_and(|it| it.is_secret())
    }

    pub fn header(&self) -> Option<Location> {
        self.name_at(self.declaration.block().site())
    }

    /// Whether the top-level argument or block is written at all.
    pub fn writes(&self, name: &str) -> bool {
        self.config.arguments.iter().any(|it| it.name == name) || self.config.blocks.iter().any(|it| it.name == name)
    }

    /// Visits each body at a path of blocks, with its header and the assumptions that it depends on.
    pub fn in_scope(&self, scope: &str, visit: &mut dyn FnMut(&Config, Option<Location>, &Trail)) {
        let mut bodies = vec![(self.config, self.declaration.block().site(), Trail::EMPTY)];
        for name in scope.split('.').filter(|name| !name.is_empty()) {
            let inner = |(config, _, premise): (&'a Config, Site, Trail)| {
                let blocks = config.blocks.iter().filter(move |block| block.name == name && !is_unknown(block));
                blocks
                    .flat_map(|block| block.bodies.iter().map(|(body, own)| (body, block.site, own)))
                    .map(move |(body, site, own)| (body, site, premise.join(own)))
            };
            bodies = bodies.into_iter().flat_map(inner).collect();
        }
        for (config, site, premise) in bodies.into_iter().filter(|(config, ..)| !config.damaged) {
            visit(config, self.context.store().locate(site), &premise);
        }
    }

    pub fn value_of(&self, argument: &Argument) -> Option<Location> {
        self.context.value_of(argument)
    }

    pub fn locate(&self, part: &Part) -> Option<Location> {
        part.location(self.context)
    }

    /// The location of a whole argument, or of the header of a block.
    pub fn name_at(&self, site: Site) -> Option<Location> {
        self.context.store().locate(site)
    }

    /// Prepares a finding. `path` leads to the place, and is empty if Terraform itself does the check.
    pub fn rejection(&self, place: Location, path: &str, message: Message, trail: &Trail) -> Option<Rejection<'a>> {
        self.timed_rejection(place, self.is_deferred(path), message, trail)
    }

    /// Whether the provider skips the validation of this path during the plan.
    pub fn is_deferred(&self, path: &str) -> bool {
        self.kind.sdk != Sdk::Framework && holds_unknown(self.config, path.split('.').next().unwrap_or(path))
    }

    /// Prepares a finding. `is_deferred` says that an unknown value delays the check until apply.
    pub fn timed_rejection(
        &self,
        place: Location,
        is_deferred: bool,
        message: Message,
        trail: &Trail,
    ) -> Option<Rejection<'a>> {
        if let Some(is_suspect) = self.is_suspect {
            is_suspect.set(true);
            return None;
        }
        let (severity, timing) = match self.visit {
            None if is_deferred => return None,
            _ if is_deferred => (Severity::Warning, CHECKED_AT_APPLY),
            _ => (Severity::Error, ""),
        };
        let message = message.explained(timing).assuming(self.confidence.assumption());
        let rejection = Rejection::new(self.visit, place, message);
        let key = Some(self.key.clone()).filter(|key| matches!(key, Key::Name(_) | Key::Index(1..)));
        Some(Rejection {
            key,
            ..rejection.assuming(&self.premise.join(trail)).at_most(severity.min(self.confidence.severity))
        })
    }

    pub fn report(&self, rejection: Rejection<'a>, fixes: impl FnOnce(&[Location]) -> Vec<Fix>) {
        self.context.reject(rejection, fixes);
    }

    pub fn reject(
        &self,
        place: Option<Location>,
        path: &str,
        message: Message,
        trail: &Trail,
        fixes: impl FnOnce(&[Location]) -> Vec<Fix>,
    ) {
        let rejection = place
            .filter(|_| self.confidence.severity > Severity::Hint)
            .and_then(|it| self.rejection(it, path, message, trail));
        rejection.into_iter().zip([fixes]).for_each(|(rejection, fixes)| self.context.reject(rejection, fixes));
    }
}

/// Whether every instance of a block passes all of [`INSTANCE_CHECKS`].
fn passes_validation(context: &Context, visit: &Visit, plan: &ResourcePlan) -> bool {
    plan.is_sound(|| ResourceBlock::planned(context, visit, plan).is_sound(configs(context, visit, plan)))
}

fn configs<'p>(
    context: &Context,
    visit: &Visit,
    plan: &'p ResourcePlan,
) -> impl Iterator<Item = (&'p Config, Trail, Key)> {
    let premise = |each: &Each| context.uncertain_part(&visit.premise.join(&each.premise));
    plan.instances.iter().map(move |it| (&it.config, premise(&it.each), it.each.shown_key()))
}

impl<'a> ResourceBlock<'a> {
    fn planned(context: &'a Context<'a>, visit: &'a Visit<'a>, plan: &ResourcePlan) -> Self {
        ResourceBlock { context, visit: Some(visit), module: visit.module(), index: plan.index }
    }

    fn is_sound<'c>(self, configs: impl IntoIterator<Item = (&'c Config, Trail, Key)>) -> bool {
        let is_suspect = Cell::new(false);
        self.run(configs, &INSTANCE_CHECKS, Some(&is_suspect));
        !is_suspect.get()
    }

    fn run<'c>(
        self,
        configs: impl IntoIterator<Item = (&'c Config, Trail, Key)>,
        checks: &[InstanceCheck],
        is_suspect: Option<&Cell<bool>>,
    ) {
        let ResourceBlock { context, visit, module, index } = self;
        let Some((name, declaration)) = module.resources.get_index(index) else { return };
        let Some(choice) = context.root.providers.of_resource(module, index) else { return };
        let installed = || SchemaConfidence::of_installed(choice);
        let (probed, of_own) =
            choice.probed(name).and_then(|it| Some((it, installed().filter(|it| it.own.is_some())?))).unzip();
        let confidence = of_own.or_else(|| Some(SchemaConfidence::of(choice, choice.releases?))).or_else(installed);
        let (Some(confidence), Some(kind)) = (&confidence, &choice.resource_type(name)) else { return };
        let of_releases = || confidence.releases.map(|releases| Constraints::of(releases, name));
        let constraints = &probed.map(Constraints::of_probed).or_else(of_releases).unwrap_or_default();
        for (config, premise, key) in configs {
            let instance = CheckedInstance {
                context,
                visit,
                declaration,
                name,
                kind,
                confidence,
                constraints,
                config,
                premise,
                key,
                is_suspect,
            };
            checks.iter().for_each(|check| check(&instance));
        }
    }
}

fn is_unknown(block: &foreplan_analysis::Nested) -> bool {
    block.repeated_over.as_ref().is_some_and(|collection| collection.value.is_unknown())
}

/// Whether a top-level argument or block contains an unknown. The old SDK then skips its validation.
fn holds_unknown(config: &Config, name: &str) -> bool {
    let in_body = |body: &Config| {
        let mut is_found = false;
        body.for_each_leaf(None, &mut |leaf| {
            is_found |= leaf.argument.value.is_unknown() || !leaf.is_collection && leaf.argument.value.holds_unknown()
        });
        is_found
    };
    config.argument(name).is_some_and(|argument| argument.value.holds_unknown())
        || config.blocks_of(name).any(|block| is_unknown(block) || block.bodies.iter().any(|(body, _)| in_body(body)))
}

pub fn last_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// The path of the blocks that contain all the paths, and the rest of each path.
pub fn shared_scope(paths: &[Name]) -> (String, Vec<String>) {
    let split: Vec<Vec<&str>> = paths.iter().map(|path| path.split('.').collect()).collect();
    let is_shared =
        |depth: &usize| split.iter().all(|names| depth + 1 < names.len() && names[*depth] == split[0][*depth]);
    let depth = (0..).take_while(is_shared).count();
    (split[0][..depth].join("."), split.iter().map(|names| names[depth..].join(".")).collect())
}

/// The number of blocks of one type. None if it cannot be determined from the configuration.
pub fn block_count(config: &Config, name: &str) -> Option<(usize, Trail)> {
    let collections = || config.blocks_of(name).filter_map(|block| block.repeated_over.as_ref()).map(|it| &it.value);
    let is_listed =
        collections().all(|it| it.as_mapping().is_some() || it.as_sequence().is_some() && !it.holds_unknown());
    let is_whole =
        !config.damaged && config.blocks_of(name).flat_map(|block| &block.bodies).all(|(body, _)| !body.damaged);
    let count = config.blocks_of(name).map(|block| block.bodies.len()).sum();
    (is_listed && is_whole).then(|| (count, collections().map(|collection| &collection.trail).collect()))
}

pub fn presence_at(config: &Config, path: &str) -> ArgumentPresence {
    let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
    if let Some(Argument { value, site, never_null, .. }) =
        config.arguments.iter().find(|argument| argument.name == name)
    {
        return match rest {
            _ if value.is_null() => ArgumentPresence::Unset(value.trail.clone()),
            None if !value.holds_unknown() && !value.holds_unseen() && (*never_null || !value.is_opaque()) => {
                ArgumentPresence::Set(*site, value.trail.clone())
            }
            _ => ArgumentPresence::Undecided,
        };
    }
    let first = config.blocks_of(name).find_map(|block| Some((block.site, &block.bodies.first()?.0)));
    match (block_count(config, name), first, rest) {
        (Some((0, trail)), ..) => ArgumentPresence::Unset(trail),
        (Some(_), ..) if holds_unknown(config, name) => ArgumentPresence::Undecided,
        (Some((_, trail)), Some((site, _)), None) => ArgumentPresence::Set(site, trail),
        (Some((1, _)), Some((_, body)), Some(rest)) => presence_at(body, rest),
        _ => ArgumentPresence::Undecided,
    }
}
