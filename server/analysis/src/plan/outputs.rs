//! The values of a module's outputs.

use foreplan_syntax::{Attribute, ExprKind, Name};
use foreplan_value::{Event, Kind, Marks, Scope, Step, Trail, Value};

use super::Cause;
use super::evaluator::Evaluator;
use super::parts::assumed;
use crate::{At, OutputBlock};

impl Evaluator<'_> {
    pub(super) fn outputs(&self) -> Value {
        let output = |(index, (name, block)): (usize, (&Name, OutputBlock))| {
            let (value, recorded) =
                self.reused_output(index).unwrap_or_else(|| self.recorded(|| self.output(name, block)));
            self.instance.each_output[index].get_or_init(|| (value.clone(), recorded));
            (name.clone(), value)
        };
        let wanted = self.module().output_blocks().enumerate().filter(|(index, _)| self.is_output_wanted(*index));
        Value::object(wanted.map(output).collect())
    }

    fn output(&self, name: &Name, block: OutputBlock) -> Value {
        let Some(attribute) = block.value() else { return Value::unseen() };
        let mut value = self.value_of(attribute.expr(), &[]);
        match block.constraint().map(|constraint| constraint.map(|it| it.apply(&value, self.dialect()))) {
            None => {}
            Some(Ok(Ok(converted))) => value = self.carried(&value, converted),
            Some(Ok(Err(error))) => {
                let cause = Cause::Declared { name: name.clone(), declaration: block.block().site(), error };
                self.fail(attribute.site(), cause, &value.deep_trail());
                value = Value::unseen();
            }
            Some(Err(_)) => value = Value::unseen(),
        }
        let sensitivity = self.sensitivity(&block);
        if self.instance.node.address.is_empty() && sensitivity.is_empty() {
            self.refuse_sensitive(sensitive_part(&value), attribute);
        }
        let event = Event::Output { address: self.instance.node.address.clone(), name: name.clone() };
        value.hop(&Step { site: attribute.site(), event }).with(&sensitivity)
    }

    /// What is computed from something opaque is marked to be safe, though the plan may take only a harmless part.
    pub(super) fn refuse_sensitive(&self, part: Option<&Value>, attribute: At<Attribute>) {
        let Some(part) = part.filter(|part| part.trail.has(Marks::SENSITIVE)) else { return };
        let is_direct = |reference| {
            self.module()
                .reference(reference)
                .is_some_and(|it| !matches!(it.target, crate::Target::Local(_) | crate::Target::Call(_)))
        };
        let is_plain = match &attribute.node.value.kind {
            ExprKind::Template(_) => true,
            _ => is_direct(attribute.expr()),
        };
        let assumption = if part.is_opaque() && !is_plain {
            assumed(attribute.site(), "it holds the sensitive part")
        } else {
            Trail::EMPTY
        };
        self.fail(attribute.site(), Cause::Sensitive, &part.trail.join(&assumption));
    }
}

fn sensitive_part(value: &Value) -> Option<&Value> {
    match &value.kind {
        _ if !value.marks().contains(Marks::SENSITIVE) => None,
        _ if value.trail.has(Marks::SENSITIVE) => Some(value),
        Kind::Sequence(sequence) => sequence.items().iter().find_map(sensitive_part),
        Kind::Mapping(mapping) => mapping.entries().iter().find_map(|(_, member)| sensitive_part(member)),
        _ => None,
    }
}
