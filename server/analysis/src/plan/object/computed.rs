//! Computed attributes that follow, wholly or in part, from the configuration.

use foreplan_schemas::conventions::{ends_like_identifier, is_identifier};
use foreplan_schemas::quirks;
use foreplan_syntax::Name;
use foreplan_value::{Marks, Piece, Scope, Symbol, TextShape, Trail, Value};

use super::{Builder, formula};
use crate::plan::data::Read;
use crate::plan::evaluator::Evaluator;
use crate::plan::{EDITED, ResourceInstance, ResourcePlan, policy};
use crate::{Exposure, Key, resource_kind};

/// The marks that say how far a finding can rely on a value.
const RELIABILITY: Marks = Marks::ASSUMED.union(Marks::DEFAULT).union(Marks::BY_DEFAULT);

impl Evaluator<'_> {
    /// The attributes that can be determined. Each is a known string or has a text shape.
    fn computed_attributes(&self, plan: &ResourcePlan, instance: &ResourceInstance) -> Vec<(Name, Value)> {
        let (config, is_read) = (&instance.config, matches!(instance.read, Some(Read::AtPlan(_))));
        let Some((provider, schema)) = plan.provider.as_ref().and_then(|it| Some((it, it.schema?))) else {
            return Vec::new();
        };
        if config.damaged || plan.is_imported || !is_read && !self.needs_text_shapes() {
            return Vec::new();
        }
        let (source, kind) = (schema.source(), resource_kind(&plan.address));
        let settings = plan.provider_settings.as_deref();
        let attributes = match quirks::policy_document(source, plan.mode, kind) {
            Some(entry) if provider.exposure(&entry.versions) >= Exposure::Assumed => policy::attributes(config),
            _ => quirks::computed_for(source, plan.mode, kind)
                .map_or_else(Vec::new, |computed| formula::attributes(computed, config, settings, self.dialect())),
        };
        if attributes.is_empty() {
            return attributes;
        }
        let inputs = config.trail().join(&settings.map(|it| it.trail()).unwrap_or_default());
        let kept = if self.context.state.is_some() { RELIABILITY | EDITED } else { RELIABILITY };
        // Terraform does not mark the result as sensitive, but it can contain a secret argument.
        let trail: Trail = inputs.only(kept).join(&inputs.recast(Marks::HIDDEN, Marks::SECRET));
        attributes.into_iter().map(|(name, value)| (name, Value { trail: trail.clone(), ..value })).collect()
    }

    /// Rules read text shapes only from the create plan and from a saved plan.
    pub(in crate::plan) fn needs_text_shapes(&self) -> bool {
        !self.supposes_changes() && self.context.state.is_none()
    }
}

impl Builder<'_> {
    /// Adds what follows from the configuration to the value of an attribute that is not set.
    pub(super) fn refined(&self, value: Value, path: &Name) -> Value {
        let all =
            self.instance.computed.get_or_init(|| self.evaluator.computed_attributes(self.plan, self.instance).into());
        let Some((_, computed)) = all.iter().find(|(name, _)| name == path) else {
            return self.named(value, path);
        };
        if computed.as_str().is_some() && matches!(self.instance.read, Some(Read::AtPlan(_))) {
            computed.clone().with(&value.trail)
        } else if self.evaluator.needs_text_shapes() {
            let value = value.with_text_shape(Some(TextShape::of(computed))).with(&computed.trail);
            let pieces = value.text_shape().map(|shape| shape.recipe().pieces());
            if pieces == Some(&[Piece::Unnamed]) { self.with_symbol(value, path) } else { value }
        } else {
            value
        }
    }

    /// Gives an identifier a symbol, by which rules can tell which object it refers to.
    fn named(&self, value: Value, path: &Name) -> Value {
        let is_identifier = || !path.contains('.') && (is_identifier(path) || ends_like_identifier(path));
        if self.evaluator.needs_text_shapes() && is_identifier() { self.with_symbol(value, path) } else { value }
    }

    fn with_symbol(&self, value: Value, path: &Name) -> Value {
        let is_one_string = (value.is_unknown() || value.is_opaque()) && self.instance.each.key != Key::Opaque;
        let position = self.plan.instances.element_offset(self.instance).filter(|_| is_one_string);
        let Some(instance) = position else { return value };
        let (root, address) = (self.evaluator.context.root.symbol_scope(), self.plan.address.clone());
        value.with_recipe(Symbol { root, address, instance, attribute: path.clone() }.into())
    }
}
