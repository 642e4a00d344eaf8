//! The arguments that make an instance the object that it is. The others can change while it is renamed.

use std::borrow::Cow;

use foreplan_analysis::{Config, Field, ResourcePlan, resource_kind};
use foreplan_schemas::{Replaces, changes};
use foreplan_syntax::Name;
use foreplan_value::{Fingerprints, fingerprint};

use crate::ignore::is_filled_in;

/// What counts if there is no schema: the name of a resource, or the source and the name of a module.
const WITHOUT_SCHEMA: [&str; 2] = ["name", "source"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Essence {
    /// The top-level arguments and blocks that force replacement, or that name the object.
    pub arguments: Vec<Name>,
    /// Whether they include a known name, or the parent that has only one such part. Otherwise two unrelated objects may well agree in all of them.
    pub is_named: bool,
}

impl Essence {
    /// `plan` is None for the call of a module that is not available.
    pub fn of(plan: Option<&ResourcePlan>, config: &Config) -> Essence {
        let identity = plan.and_then(|plan| plan.identities(config).next());
        let names: Vec<Name> = identity.map_or_else(|| vec![Name::new_static("name")], |it| it.key.clone());
        let is_known = |name: &Name| {
            config.argument(name).is_some_and(|it| !it.value.is_null() && !super::signature::is_open(&it.value))
        };
        let mut arguments: Vec<Name> = match plan.and_then(ResourcePlan::shape) {
            Some(shape) => {
                let replacing = shape.fields.iter().filter(|field| field.facts.replaces == Replaces::Always);
                // If such an argument is not set, the provider keeps the value that the object has.
                let is_kept = |field: &&Field| {
                    is_filled_in(field) && config.argument(&field.name).is_none_or(|it| it.value.is_null())
                };
                replacing.filter(|field| !is_kept(field) || field.is_block()).map(|field| field.name.clone()).collect()
            }
            None => WITHOUT_SCHEMA.map(Name::new_static).into(),
        };
        let is_named = names.iter().all(is_known) || plan.and_then(parent_argument).is_some_and(is_known);
        arguments.extend(names);
        Essence { arguments, is_named }
    }

    /// The part of a configuration that is compared: all of it, if there is no essence.
    pub fn view<'a>(essence: Option<&Essence>, config: &'a Config) -> Cow<'a, Config> {
        let Some(Essence { arguments, .. }) = essence else { return Cow::Borrowed(config) };
        let mut part = config.clone();
        part.arguments.retain(|argument| arguments.contains(&argument.name));
        part.blocks.retain(|block| arguments.contains(&block.name));
        Cow::Owned(part)
    }
}

/// For a setting of another resource, such as `aws_s3_bucket_logging`, the argument that names that resource.
///
/// It is the only required argument that forces replacement, and the name of the type contains it.
fn parent_argument(plan: &ResourcePlan) -> Option<&Name> {
    let shape = plan.shape().filter(|shape| shape.field("name").is_none())?;
    let mut replacing = shape.fields.iter().filter(|it| it.is_required() && it.facts.replaces == Replaces::Always);
    let only = replacing.next().filter(|_| replacing.next().is_none())?;
    resource_kind(&plan.address).contains(&format!("_{}_", only.name)).then_some(&only.name)
}

/// A fingerprint of the account, the region and the project that a resource is in.
pub(crate) fn place_of(prints: &Fingerprints, config: &Config, provider: &Config) -> u64 {
    let setting = |name: &str| {
        let set = [config, provider].into_iter().filter_map(|it| it.argument(name)).find(|it| !it.value.is_null());
        set.filter(|_| provider.argument(name).is_some()).map(|it| prints.of(&it.value))
    };
    let account = changes::accounts().map(|name| provider.fingerprint(prints, Some(&Name::new_static(name))));
    fingerprint((Vec::from_iter(changes::places().map(setting)), Vec::from_iter(account)))
}
