//! Repairs the removal of an element from the middle of a counted list. Terraform refuses a move from an index that is
//! still in use, so the instances are first keyed by their elements.

use std::path::PathBuf;

use foreplan_analysis::{
    Address, AddressStep, At, Declaration, FileKind, Location, Module, ModuleNode, Reader, Reading, ResourceName,
    Surroundings, Target, static_path,
};
use foreplan_rules::{Edit, Refusal};
use foreplan_syntax::{Access, Expr, ExprKind, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::signature::{Wildcards, may_be_same};
use crate::ComparedPlan;
use crate::address::{BlockAddress, block_at};
use crate::moves::{declared, module_at};
use crate::predictor::{Observations, ResourceChange};
use crate::state::Object;

/// Returns one instance of each counted resource that now has the arguments of another index.
pub(super) fn shifted<'a>(planned: &ComparedPlan, observed: &'a Observations) -> Vec<&'a [AddressStep]> {
    let (predictor, block_of) = (planned.predictor, |address: &[AddressStep]| block_at(address, address.len() - 1));
    let is_counted =
        |it: &&ResourceChange| declared(&planned.plan.root.tree, &it.address).and_then(counted_list).is_some();
    let changed: Vec<&ResourceChange> =
        observed.resources.iter().filter(|it| it.object.is_some() && it.action.is_some()).filter(is_counted).collect();
    let mut objects: FxHashMap<BlockAddress, Vec<&Object>> = FxHashMap::default();
    for object in predictor.state.objects.iter().filter(|_| !changed.is_empty()) {
        objects.entry(block_of(&object.address)).or_default().push(object);
    }
    let has_shifted = |instances: &[&'a ResourceChange]| {
        // The instances of one block share their expressions, so the unknowns of the last one represent all.
        let wildcards = Wildcards::of(instances.last()?.config.as_ref()?);
        let old = objects.get(&block_of(&instances[0].address))?.iter();
        let old: FxHashMap<u64, &Object> =
            old.map(|it| (wildcards.signature(predictor.prints, &it.config), *it)).collect();
        let took_over = |new: &&&ResourceChange| {
            let Some(config) = &new.config else { return false };
            let twin = old.get(&wildcards.signature(predictor.prints, config));
            twin.is_some_and(|it| it.address != new.address && may_be_same(predictor.prints, &it.config, config))
        };
        instances.iter().find(took_over).map(|resource| &resource.address[..])
    };
    changed
        .chunk_by(|left, right| block_of(&left.address) == block_of(&right.address))
        .filter_map(has_shifted)
        .collect()
}

/// `LIST` in `count = length(LIST)`.
pub fn counted_list(block: &Declaration) -> Option<At<'_, Expr>> {
    let count = block.attribute("count")?.expr();
    let ExprKind::Call(call) = &count.node.kind else { return None };
    let [list] = &*call.arguments else { return None };
    (call.name.text == "length" && static_path(list).is_some()).then(|| count.with(list))
}

/// Returns the edits that convert shifted resources to `for_each`. Empty if none is in the user's own modules.
pub(super) fn edits(planned: &ComparedPlan, reader: &Reader) -> Result<Vec<Edit>, Refusal> {
    let (top, observed) = (&planned.plan.root.tree, planned.predictor.observed.borrow());
    let all = shifted(planned, &observed);
    let module = all.first().and_then(|first| module_at(top, &first[..first.len() - 1])).filter(|node| node.is_owned());
    let list = all.first().and_then(|first| counted_list(declared(top, first)?));
    let Some((module, list)) = module.map(|node| &node.module).zip(list) else { return Ok(Vec::new()) };
    let blocks: FxHashSet<*const Declaration> =
        all.iter().filter_map(|it| declared(top, it)).map(std::ptr::from_ref).collect();
    let is_alike = |block: &Declaration| {
        blocks.contains(&std::ptr::from_ref(block)) && counted_list(block).is_some_and(|it| it.text() == list.text())
    };
    let resources: Vec<usize> =
        module.resources.values().enumerate().filter(|(_, it)| is_alike(it)).map(|it| it.0).collect();
    let names = resources.iter().filter_map(|index| Some(module.resources.get_index(*index)?.0));
    if let Some((name, file)) = names.filter_map(|name| Some((name, outside_reader(top, module, name, reader)?))).next()
    {
        return Err(Refusal(format!(
            "{} may refer to an instance of `{name}` by its index.",
            planned.plan.root.name_of(&file)
        )));
    }
    rekeyed(module, list.text(), &resources)
}

/// A file outside the module that names one of its resources: that of an `import` block in the root, or a test.
fn outside_reader(top: &ModuleNode, module: &Module, name: &ResourceName, reader: &Reader) -> Option<PathBuf> {
    let is_target = |address: Address| !address.calls.is_empty() && address.resource.is_some_and(|(it, _)| it == *name);
    let import = top.module.import_blocks().find(|import| import.to().is_some_and(is_target));
    let files_in = |folder: PathBuf| reader.listing(&folder).iter().map(|it| folder.join(&it.name)).collect::<Vec<_>>();
    let names_it =
        |path: &PathBuf| FileKind::of(path) == FileKind::Test && reader.source(path).text.contains(&name.to_string());
    let test =
        || [module.folder.to_path_buf(), module.folder.join("tests")].into_iter().flat_map(files_in).find(names_it);
    import.map(|import| import.block().source.path.to_path_buf()).or_else(test)
}

/// The edits that turn resources counted over `list` into ones keyed by its elements. `resources` are sorted indexes
/// into the module's table.
pub fn rekeyed(module: &Module, list: &str, resources: &[usize]) -> Result<Vec<Edit>, Refusal> {
    let mut rewriter = Rewriter { module, list, resources, edits: Vec::new(), refusal: None, rewritten: None };
    for block in resources.iter().map(|index| &module.resources[*index]) {
        let count = block.attribute("count").filter(|_| !block.is_overridden());
        let count = count.ok_or_else(|| {
            Refusal("This resource is also defined in an override file, which cannot be updated automatically.".into())
        })?;
        rewriter
            .edits
            .push(Edit { location: count.location_of(count.span), text: format!("for_each = toset({list})") });
    }
    for source in &module.sources {
        Surroundings::walk(&source.tree.body, &mut |node, around| rewriter.visit(At { source, node }, around));
    }
    rewriter.refusal.map_or(Ok(rewriter.edits), Err)
}

struct Rewriter<'a> {
    module: &'a Module,
    list: &'a str,
    resources: &'a [usize],
    edits: Vec<Edit>,
    refusal: Option<Refusal>,
    /// The latest place in which `count.index` was replaced. The walk reaches that `count.index` right afterwards.
    rewritten: Option<Location>,
}

impl Rewriter<'_> {
    fn visit(&mut self, expr: At<Expr>, around: &Surroundings) {
        let is_rewritten = |place: &Location| place.source.id == expr.source.id && place.span.contains(expr.span);
        if self.rewritten.as_ref().is_some_and(is_rewritten) {
            return;
        }
        let holder = around.blocks.first().and_then(|top| ResourceName::of(top));
        let is_inside =
            holder.and_then(|name| self.module.resources.get_index_of(&name)).is_some_and(|it| self.has(it));
        let reference =
            self.module.reference(expr).filter(|it| matches!(it.target, Target::Resource(index) if self.has(index)));
        let own_element = self.own_element(expr).map(|span| (span, "each.value"));
        let own_sibling = reference.and_then(|reference| match reference.accesses.first()? {
            Access::Index(key, _) if is_count_index(key) => Some((key.span, "each.key")),
            _ => None,
        });
        if let Some((span, text)) = own_element.or(own_sibling).filter(|_| is_inside) {
            self.check_unbound(expr, around, ["each", "count"]);
            self.rewritten = Some(expr.location_of(span));
            return self.edits.push(Edit { location: expr.location_of(span), text: text.into() });
        }
        if is_inside && is_count_index(expr.node) {
            return self.refuse(expr, "uses `count.index` for something other than selecting an element of the list");
        }
        let Some(reference) = reference else { return };
        match around.reading() {
            // The reference must still give a list, in the order of the elements.
            Reading::Value => {
                let Some(mention) = self.module.mentions_in(&expr.location_of(expr.span)).first() else { return };
                let (location, list) = (self.module.location_of(mention), self.list);
                self.check_unbound(expr, around, list.split(['.', '[', ']']).take(1));
                self.edits.push(Edit { text: format!("[for key in {list} : {}[key]]", location.text()), location });
            }
            Reading::Dependency | Reading::ImportTarget if !reference.accesses.is_empty() => {
                self.refuse(
                    expr,
                    "refers to an instance by its index, in a place where Terraform does not allow an expression",
                );
            }
            _ => {}
        }
    }

    fn has(&self, resource: usize) -> bool {
        self.resources.binary_search(&resource).is_ok()
    }

    /// The span of `LIST[count.index]` or `element(LIST, count.index)`, if the expression starts with it.
    fn own_element(&self, expr: At<Expr>) -> Option<Span> {
        match &expr.node.kind {
            ExprKind::Call(call) if call.name.text == "element" => {
                let [list, index] = &*call.arguments else { return None };
                (expr.with(list).text() == self.list && is_count_index(index)).then_some(expr.span)
            }
            ExprKind::Traversal(traversal) => traversal.accesses.iter().find_map(|access| {
                let Access::Index(key, span) = access else { return None };
                let collection = expr.source.slice(Span { start: expr.span.start, end: span.start });
                (collection == self.list && is_count_index(key))
                    .then_some(Span { start: expr.span.start, end: span.end })
            }),
            _ => None,
        }
    }

    fn check_unbound<'n>(&mut self, expr: At<Expr>, around: &Surroundings, names: impl IntoIterator<Item = &'n str>) {
        if let Some(name) = names.into_iter().find(|name| around.binding(name).is_some()) {
            self.refuse(expr, &format!("is inside a loop whose variable hides `{name}`"));
        }
    }

    fn refuse(&mut self, expr: At<Expr>, problem: &str) {
        let place = expr.location_of(expr.span);
        let file = place.path().file_name().unwrap_or_default().to_string_lossy();
        self.refusal
            .get_or_insert_with(|| Refusal(format!("The expression at {file}:{} {problem}.", place.start().line)));
    }
}

fn is_count_index(expr: &Expr) -> bool {
    expr.as_str().is_none() && static_path(expr).is_some_and(|path| path == ["count", "index"])
}
