//! `for` expressions.

use std::collections::BTreeMap;

use foreplan_syntax::{Expr, For, LoopHead, Name};
use rustc_hash::FxHashSet;

use super::ExprEvaluator;
use crate::error::{Error, Result};
use crate::opaque::{Gathered, one_of};
use crate::{AtPlan, Event, Kind, Loss, Marks, Misplan, Site, Trail, Type, Value};

/// A loop in an expression or in a template.
pub(super) struct Loop<'a, Body> {
    pub head: &'a LoopHead,
    pub key: Option<&'a Expr>,
    pub condition: Option<&'a Expr>,
    pub groups: bool,
    pub body: Body,
    pub site: Site,
}

struct Output {
    members: Gathered<Value>,
    /// One for each member that is seen, in a loop that makes an object.
    keys: Vec<Name>,
    is_unknown: bool,
}

impl ExprEvaluator<'_> {
    pub(super) fn for_expression(&mut self, expr: &For, site: Site) -> Result<Value> {
        let (key, condition) = (expr.key.as_ref(), expr.condition.as_ref());
        let body = |this: &mut Self| this.eval(&expr.value);
        self.run_loop(&Loop { head: &expr.head, key, condition, groups: expr.groups, body, site })
    }

    pub(super) fn run_loop(&mut self, each: &Loop<impl Fn(&mut Self) -> Result<Value>>) -> Result<Value> {
        let collection = self.eval(&each.head.collection)?;
        if collection.is_null() || !collection.has_shape() && collection.ty().is_primitive() {
            let found = if collection.is_null() { "null" } else { collection.ty().noun() };
            let error = Error::new(format!("`for` needs a collection, not {found}"));
            return Err(error.because_of(&collection.trail).at(self.site(&each.head.collection)));
        }
        if let Some(condition) = each.condition
            && (collection.member_count() == Some(0)
                || collection.is_unknown() && !collection.is_untyped() && self.context.dialect.refines())
        {
            // Terraform tries the condition once, on members of which nothing is known.
            let member = (Value::unknown(Type::Dynamic), Value::unknown(Type::Dynamic));
            self.bound(each.head, member, |this| this.operand(condition, &Type::Bool, "the `if`"))?;
        }
        if collection.is_unknown() {
            self.context.may_fail_if(collection.has_undetermined_type());
            return Ok(Value::unknown(Type::Dynamic).with(&collection.trail));
        }
        let mut output = Output { members: Gathered::new(), keys: Vec::new(), is_unknown: false };
        output.members.depend_on(&collection.trail);
        let ignores_order =
            each.key.is_some() && !each.groups && each.head.key_name.as_ref().is_none_or(|it| it.text == "_");
        let (sure, other) = match collection.as_opaque() {
            Some(opaque) => (collection.visible_elements(), Some(collection.element_with(opaque.other_member()))),
            None => (collection.iterate().unwrap_or_default(), None),
        };
        for (key, value) in sure {
            let value = if ignores_order { value.order_aside() } else { value };
            let (key, value) = if collection.is_opaque() { self.iterated((key, value)) } else { (key, value) };
            match self.bound(each.head, (key, value), |this| this.turn(each, true, &mut output)) {
                Err(_) if collection.is_unseen() => self.context.may_fail_if(true),
                result => result.map_err(|error| error.assuming_trail(&collection.trail))?,
            }
            if !self.context.spend(1) {
                return Ok(Value::unseen());
            }
        }
        if let Some(member) = other {
            let context = self.context;
            let member = self.iterated(member);
            let failed = context
                .tentatively(|| self.bound(each.head, member, |this| this.turn(each, false, &mut output)))
                .is_err();
            self.context.may_fail_if(failed || collection.as_opaque().is_some_and(|it| it.typical.is_none()));
            output.members.at_plan = output.members.at_plan.and(collection.at_plan());
            if failed {
                output.members.others.push(Value::unseen());
            } else if output.members.others.is_empty() && !output.members.seen.is_empty() {
                // The order of the members that are seen, and whether they are distinct, still cannot be determined.
                output.members.others.push(one_of(&output.members.seen, each.site));
            }
        }
        if !each.groups && !collection.is_unseen() && output.has_duplicate_key() {
            let error = Error::new("two elements have the same key").of_kind(crate::ErrorKind::DuplicateKey);
            return Err(error.because_of(&output.members.trail));
        } else if output.is_unknown {
            return Ok(Value::unknown(Type::Dynamic).with(&output.members.trail));
        }
        if each.key.is_some() {
            return Ok(output.into_object(each.groups, each.site));
        }
        let mut members = output.members;
        if !members.is_complete() {
            return Ok(members.into_opaque(Type::list(Type::Dynamic), Value::tuple, each.site));
        }
        mark_set_order(&collection, &mut members.seen, each.site);
        Ok(Value::tuple(members.seen).with(&members.trail))
    }

    fn bound<T>(&mut self, head: &LoopHead, (key, value): (Value, Value), run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.iterators.len();
        self.iterators.extend(head.key_name.as_ref().map(|name| (name.text.clone(), key)));
        self.iterators.push((head.value_name.text.clone(), value));
        let result = run(self);
        self.iterators.truncate(outer);
        result
    }

    /// Evaluates a key or a condition. Once the result is unknown, Terraform skips one that is null or mistyped.
    fn decider(&mut self, expr: &Expr, to: &Type, role: &str, output: &Output) -> Result<Option<Value>> {
        let value = self.eval(expr)?;
        match if value.is_unknown() && *to == Type::String { Ok(value) } else { self.context.operand(value, to, role) }
        {
            Err(_) if output.members.at_plan == AtPlan::Unseen => {
                self.context.may_fail_if(!output.is_unknown);
                Ok(None)
            }
            result => result.map(Some).map_err(|error| error.at(self.site(expr))),
        }
    }

    /// One iteration of the loop, for a member that certainly or only possibly exists.
    fn turn(
        &mut self,
        each: &Loop<impl Fn(&mut Self) -> Result<Value>>,
        is_sure: bool,
        output: &mut Output,
    ) -> Result<()> {
        let Some(condition) = each.condition else { return self.produce(each, is_sure, output) };
        let Some(keeps) = self.decider(condition, &Type::Bool, "the `if`", output)? else { return Ok(()) };
        let trail = keeps.trail.as_condition().without(Marks::MISPLANNED).lost(each.site, || Loss::Filter);
        output.decide_on(&keeps, &trail, is_sure, each.site);
        match keeps.kind {
            Kind::Bool(true) => self.produce(each, is_sure, output).map_err(|error| error.assuming_trail(&keeps.trail)),
            Kind::Opaque(_) => {
                if self.context.tentatively(|| self.produce(each, false, output)).is_err() {
                    self.context.may_fail_if(true);
                    output.members.others.push(Value::unseen());
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn produce(
        &mut self,
        each: &Loop<impl Fn(&mut Self) -> Result<Value>>,
        is_sure: bool,
        output: &mut Output,
    ) -> Result<()> {
        let mut is_seen = is_sure;
        let mut name = None;
        if let Some(key) = each.key {
            let Some(key) = self.decider(key, &Type::String, "the key", output)? else { return Ok(()) };
            output.decide_on(&key, &key.trail.lost(each.site, || Loss::Key), is_sure, each.site);
            if key.is_unknown() {
                return Ok(());
            }
            name = key.as_str().cloned();
            is_seen &= name.is_some();
            self.context.may_fail_if(!is_seen && !each.groups && !output.keys.is_empty());
        }
        let value = (each.body)(self)?;
        if is_seen {
            output.keys.extend(name);
            output.members.seen.push(value);
        } else {
            output.members.others.push(value);
        }
        Ok(())
    }
}

impl Output {
    /// Records a key or a condition that the shape of the result depends on.
    fn decide_on(&mut self, decider: &Value, trail: &Trail, is_sure: bool, site: Site) {
        self.members.depend_on(&if is_sure { trail.clone() } else { trail.undecided(site) });
        self.is_unknown |= is_sure && decider.is_unknown();
        if decider.may_hold_unknown() {
            self.members.at_plan = AtPlan::Unseen;
        }
    }

    fn has_duplicate_key(&self) -> bool {
        !self.keys.is_sorted_by(|left, right| left < right)
            && self.keys.iter().collect::<FxHashSet<_>>().len() < self.keys.len()
    }

    fn into_object(self, groups: bool, site: Site) -> Value {
        let Gathered { seen, mut others, at_plan, trail, .. } = self.members;
        let mut entries: Vec<(Name, Value)> = self.keys.into_iter().zip(seen).collect();
        if groups {
            if others.len() > 1 {
                others = vec![one_of(&others, site)];
            }
            let mut grouped: BTreeMap<Name, Vec<Value>> = BTreeMap::new();
            entries.into_iter().for_each(|(key, value)| grouped.entry(key).or_default().push(value));
            let group = |seen: Vec<Value>| match (Gathered { seen, others: others.clone(), ..Gathered::new() }) {
                group if group.is_complete() => Value::tuple(group.seen),
                group => group.into_opaque(Type::list(Type::Dynamic), Value::tuple, site),
            };
            entries = grouped.into_iter().map(|(key, values)| (key, group(values))).collect();
            others = if others.is_empty() { Vec::new() } else { vec![group(Vec::new())] };
        }
        let members = Gathered { seen: entries, others, at_plan, trail, ..Gathered::new() };
        if members.is_complete() {
            Value::object(members.seen).with(&members.trail)
        } else {
            members.into_opaque(Type::map(Type::Dynamic), Value::object, site)
        }
    }
}

/// Marks the known parts of a list that was made from a set whose order the apply may change.
pub(super) fn mark_set_order(source: &Value, items: &mut [Value], site: Site) {
    if !source.may_reorder() || items.windows(2).all(|pair| pair[0].is_same_constant(&pair[1])) {
        return;
    }
    let misplanned = Trail::origin(Marks::MISPLANNED, site, Event::Misplanned(Misplan::SetOrder));
    for item in items.iter_mut().filter(|item| !item.is_unknown()) {
        item.trail = item.trail.join(&misplanned);
    }
}
