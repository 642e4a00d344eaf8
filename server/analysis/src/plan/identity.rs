//! Which of the identities of a resource type the arguments of an instance decide.

use foreplan_schemas::cloud::{CloudFacts, Identity};

use super::{Config, ResourcePlan};
use crate::resource_kind;

impl ResourcePlan {
    /// The identities whose key is certainly set. It leaves out those under which the provider may adopt an object that
    /// already exists.
    pub fn identities<'a>(&'a self, config: &'a Config) -> impl Iterator<Item = &'static Identity> + 'a {
        let facts =
            self.provider.as_ref().and_then(|it| CloudFacts::of(&it.source)?.of_type(resource_kind(&self.address)));
        let is_required =
            |name: &str| self.shape().and_then(|shape| shape.field(name)).is_some_and(|it| it.is_required());
        let is_set = move |name: &str| {
            config.argument(name).is_some_and(|argument| match argument.value.as_str() {
                Some(text) => !text.is_empty(),
                // An opaque value may be null, unless it is an attribute of a resource or is put together.
                None if argument.value.is_opaque() && !argument.never_null && !is_required(name) => {
                    argument.value.text_shape().is_some()
                        && argument.value.symbol().is_none_or(|it| it.address != "var")
                }
                None => true,
            })
        };
        let adopts = |name: &str| config.argument(name).is_some_and(|it| it.value.as_bool() != Some(false));
        let all = facts.into_iter().flat_map(|facts| facts.identities.iter().copied());
        all.filter(move |it| it.key.iter().all(|name| is_set(name)) && !it.unless.as_deref().is_some_and(adopts))
    }
}
