//! `count` over a list becomes `for_each`, with the `moved` blocks that keep the instances.

use foreplan_analysis::Surroundings;
use foreplan_diff::{counted_list, rekeyed};
use foreplan_rules::Fix;
use foreplan_schemas::Mode;
use foreplan_syntax::{Expr, Name};
use foreplan_value::Marks;

use super::{edit, finish, point};
use crate::Document;
use crate::document::{needs_no_escapes, touches};

impl Document<'_> {
    /// For a cursor on a resource's `count = length(LIST)`. Others that are counted over the same list go with it.
    pub fn rekeying(&self, offset: u32) -> Option<Fix> {
        let resources = || self.module.resources.values().enumerate();
        let is_here = |count: foreplan_analysis::At<foreplan_syntax::Attribute>| {
            count.source.id == self.source.id && touches(count.span, offset)
        };
        let (own, resource) = resources().find(|(_, it)| it.attribute("count").is_some_and(is_here))?;
        let list = counted_list(resource).filter(|_| self.can_refactor())?;
        let keys = self.elements(list.node)?;
        let alike = resources().filter(|(_, it)| counted_list(it).is_some_and(|it| it.text() == list.text()));
        let choices = [alike.map(|(index, _)| index).collect(), vec![own]];
        let (indexes, mut edits) = choices
            .into_iter()
            .find_map(|it: Vec<usize>| rekeyed(&self.module, list.text(), &it).map(|edits| (it, edits)))?;
        for (name, resource) in indexes.iter().filter_map(|index| self.module.resources.get_index(*index)) {
            let moved = |(index, key)| format!("\n\nmoved {{\nfrom = {name}[{index}]\nto = {name}[\"{key}\"]\n}}");
            let blocks: String = keys.iter().enumerate().filter(|_| name.mode == Mode::Managed).map(moved).collect();
            edits.push(edit(resource.block().source, point(resource.block().span.end), blocks));
        }
        finish("Use `for_each` in place of `count`, with `moved` blocks".into(), edits)
    }

    /// None unless every caller has the same strings there, each once.
    fn elements(&self, list: &Expr) -> Option<Vec<Name>> {
        let (uses, around) = (self.uses(), Surroundings::default());
        let mut lists = uses.iter().map(|used| {
            let value = self.evaluate(used, self.frames(used, &around).first()?, list).ok()?;
            (!value.deep_trail().has(Marks::SENSITIVE | Marks::ASSUMED)).then_some(())?;
            value.items()?.iter().map(|item| item.as_str().cloned()).collect::<Option<Vec<Name>>>()
        });
        let keys = lists.next()??;
        let is_key = |(index, key): (usize, &Name)| needs_no_escapes(key) && !keys[..index].contains(key);
        (keys.iter().enumerate().all(is_key) && lists.all(|other| other.as_ref() == Some(&keys))).then_some(keys)
    }
}
