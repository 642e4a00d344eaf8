//! For an element that is taken from the middle of a counted list. Terraform refuses a move from an index that is still
//! in use, so the instances get their elements as keys first.

use foreplan_analysis::{AddressStep, At, Declaration, Module, Reading, Target, static_path};
use foreplan_rules::Edit;
use foreplan_syntax::{Access, Expr, ExprKind, Span};

use super::pairs::may_be_same;
use crate::Planned;
use crate::judge::Seen;
use crate::moves::{declared, module_at};

/// One instance of each counted resource that has taken on what another index had.
pub(super) fn shifted<'a>(planned: &Planned, seen: &'a Seen) -> Vec<&'a [AddressStep]> {
    let (judge, mut found) = (planned.judge, Vec::<&[AddressStep]>::new());
    for verdict in seen.verdicts.iter().filter(|it| it.object.is_some() && it.action.is_some()) {
        let is_sibling = |other: &[AddressStep]| {
            let (address, last) = (&verdict.address, verdict.address.len() - 1);
            other.len() == address.len() && other[last].0 == address[last].0 && other[..last] == address[..last]
        };
        let is_counted = || declared(&planned.plan.root.tree, &verdict.address).and_then(counted_list).is_some();
        let mut others =
            judge.state.objects.iter().filter(|it| it.address != verdict.address && is_sibling(&it.address));
        let is_same = |config| verdict.config.as_ref().is_some_and(|new| may_be_same(judge.prints, config, new));
        if !found.iter().any(|it| is_sibling(it)) && is_counted() && others.any(|other| is_same(&other.config)) {
            found.push(&verdict.address);
        }
    }
    found
}

/// `LIST` in `count = length(LIST)`.
pub fn counted_list(block: &Declaration) -> Option<At<'_, Expr>> {
    let count = block.attribute("count")?.expr();
    let ExprKind::Call(call) = &count.node.kind else { return None };
    let [list] = &*call.arguments else { return None };
    (call.name.text == "length" && static_path(list).is_some()).then(|| count.with(list))
}

pub(super) fn edits(planned: &Planned) -> Vec<Edit> {
    let (top, seen) = (&planned.plan.root.tree, planned.judge.seen.borrow());
    let all = shifted(planned, &seen);
    let edits = || {
        let first = all.first()?;
        let module = &module_at(top, &first[..first.len() - 1]).filter(|node| node.is_owned())?.module;
        let list = counted_list(declared(top, first)?)?.text();
        let is_shifted =
            |block: &Declaration| all.iter().filter_map(|it| declared(top, it)).any(|it| std::ptr::eq(it, block));
        let is_alike =
            |block: &Declaration| is_shifted(block) && counted_list(block).is_some_and(|it| it.text() == list);
        rekeyed(
            module,
            list,
            &module.resources.values().enumerate().filter(|(_, it)| is_alike(it)).map(|it| it.0).collect::<Vec<_>>(),
        )
    };
    edits().unwrap_or_default()
}

/// The edits that turn resources counted over `list` into ones keyed by its elements. None if one of them needs its
/// index for anything but its element.
pub fn rekeyed(module: &Module, list: &str, resources: &[usize]) -> Option<Vec<Edit>> {
    let edit = |at: At<Expr>, span: Span, text: String| Edit { location: at.location_of(span), text };
    let is_index = |expr: &Expr| static_path(expr).is_some_and(|path| path == ["count", "index"]);
    let mut edits: Vec<Edit> = Vec::new();
    for block in resources.iter().map(|index| module.resources[*index].block()) {
        let count = block.attribute("count")?;
        edits.push(edit(count.expr(), count.span, format!("for_each = toset({list})")));
        let mut indexes = Vec::new();
        block.node.body.walk_expressions(&mut |node| {
            let expr = block.with(node);
            indexes.extend((is_index(node) && node.as_str().is_none()).then_some(node.span));
            match &node.kind {
                ExprKind::Call(call) if call.name.text == "element" => {
                    let is_own = matches!(&*call.arguments, [all, at] if expr.with(all).text() == list && is_index(at));
                    edits.extend(is_own.then(|| edit(expr, node.span, "each.value".into())));
                }
                ExprKind::Traversal(_) if expr.text().starts_with(&format!("{list}[count.index]")) => {
                    let start = node.span.start as usize;
                    edits.push(edit(
                        expr,
                        Span::new(start, start + list.len() + "[count.index]".len()),
                        "each.value".into(),
                    ));
                }
                _ => {}
            }
        });
        let siblings = resources.iter().flat_map(|index| module.references_to(Target::Resource(*index)));
        for reference in siblings.filter(|it| it.expr.source.id == block.source.id && block.span.contains(it.expr.span))
        {
            if let Some(Access::Index(key, _)) =
                reference.accesses.first().filter(|it| matches!(it, Access::Index(key, _) if is_index(key)))
            {
                edits.push(edit(reference.expr, key.span, "each.key".into()));
            }
        }
        let is_gone = |span: &Span| {
            edits.iter().any(|it| it.location.source.id == block.source.id && it.location.span.contains(*span))
        };
        indexes.iter().all(is_gone).then_some(())?;
    }
    // All else goes on reading them as a list, in the order of the elements.
    let is_reader = |it: &&foreplan_analysis::Mention| {
        it.reading == Reading::Value && matches!(it.target, Target::Resource(index) if resources.contains(&index))
    };
    for mention in module.mentions().iter().filter(is_reader) {
        let location = module.location_of(mention);
        let after = Span { start: location.span.end + 1, end: location.span.end + 1 };
        if !edits.iter().any(|it| {
            it.location.source.id == location.source.id && it.location.span.contains(after) && it.text == "each.key"
        }) {
            edits.push(Edit { text: format!("[for key in {list} : {}[key]]", location.text()), location });
        }
    }
    Some(edits)
}
