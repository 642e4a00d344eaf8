//! Finds the places in which the files are not those that a saved plan was made from.

use std::collections::BTreeSet;

use foreplan_schemas::{Mode, Sdk};
use foreplan_syntax::{Attribute, ExprKind, Name};
use foreplan_value::Value;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::saved_plan::{PlannedBlock, PlannedConfiguration};
use crate::{
    At, Declaration, Instance, Location, Module, ModuleNode, Plan, Referent, ResourcePlan, SavedModuleId, SavedPlan,
    references_in,
};

#[derive(Debug, Clone)]
pub struct Mismatch {
    /// Of a resource or a module call, without keys.
    pub address: Name,
    pub kind: MismatchKind,
    /// The header of the block. None if the files do not have it.
    pub location: Option<Location>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MismatchKind {
    OnlyInFiles,
    OnlyInPlan,
    Argument(Name),
    Instances,
}

impl Plan {
    /// It misses an edit that the plan has no record of, such as most edits of a local value.
    pub fn mismatches(&self) -> Vec<Mismatch> {
        let (Some(saved), mut found) = (&self.root.saved_plan, Vec::new()) else { return Vec::new() };
        in_text(&self.root.tree, &saved.configuration, &mut found);
        in_values(saved, &self.instance, SavedModuleId::default(), &mut found);
        found
    }

    /// Whether the files have none of the top-level blocks of the saved plan.
    pub fn is_of_another_root(&self) -> bool {
        self.root
            .saved_plan
            .as_ref()
            .is_some_and(|it| matches!(it.blocks_shared_with(&self.root.tree.module), (0, 1..)))
    }
}

fn mismatch(address: Name, kind: MismatchKind, declaration: Option<&Declaration>) -> Mismatch {
    let location = declaration.map(|it| it.block().location_of(it.block().header()));
    Mismatch { address, kind, location }
}

fn in_text(node: &ModuleNode, planned: &PlannedConfiguration, found: &mut Vec<Mismatch>) {
    let module = &node.module;
    let mut left: FxHashMap<String, &PlannedBlock> = (planned.resources.iter().map(|it| (it.address.to_string(), it)))
        .chain(planned.module_calls.iter().map(|(name, it)| (format!("module.{name}"), it)))
        .collect();
    let mut compare = |name: String, address: Name, declaration: &Declaration| {
        let block = left.remove(&name);
        let kind = block.map_or(Some(MismatchKind::OnlyInFiles), |it| differing_argument(module, declaration, it));
        found.extend(kind.map(|kind| mismatch(address, kind, Some(declaration))));
        block
    };
    // Terraform leaves ephemeral resources out of the summary.
    for (name, declaration) in module.resources.iter().filter(|(name, _)| name.mode != Mode::Ephemeral) {
        compare(name.to_string(), node.address_of(name), declaration);
    }
    let calls = module.calls.iter().enumerate();
    let calls: Vec<_> =
        calls.map(|(index, (name, it))| compare(format!("module.{name}"), node.call_address(index), it)).collect();
    // A data source in a `check` block is not among the module's resources.
    let is_missed =
        |name: &String| !name.starts_with("data.") && !name.starts_with("ephemeral.") && !module.may_declare_more();
    for name in left.into_keys().filter(is_missed).collect::<BTreeSet<_>>() {
        let address = if node.address.is_empty() { name } else { format!("{}.{name}", node.address) };
        found.push(mismatch(address.into(), MismatchKind::OnlyInPlan, None));
    }
    for (child, block) in node.children.iter().zip(calls) {
        if let (Ok(child), Some(block)) = (child, block) {
            in_text(child, &block.module, found);
        }
    }
}

fn differing_argument(module: &Module, declaration: &Declaration, planned: &PlannedBlock) -> Option<MismatchKind> {
    let source = declaration.block().source;
    // JSON does not distinguish a block from an argument, and what Terragrunt generates may depend on the run.
    if source.is_json() || source.is_generated() || declaration.is_damaged() {
        return None;
    }
    let is_call = declaration.block().kind.text == "module";
    let written: Vec<At<Attribute>> =
        if is_call { declaration.inputs().collect() } else { declaration.own_arguments().collect() };
    let repetitions = [("count", &planned.count_expression), ("for_each", &planned.for_each_expression)];
    let repetition = repetitions.into_iter().find(|(name, json)| match (declaration.attribute(name), json) {
        (Some(attribute), Some(json)) => differs(module, attribute, json),
        // The plan omits an expression that has neither a constant value nor references.
        (None, json) => json.is_some(),
        (Some(_), None) => false,
    });
    let edited = written.iter().find(|attribute| match planned.expressions.get(&attribute.name.text) {
        Some(json) => differs(module, **attribute, json),
        None => true,
    });
    let is_written = |name: &Name| {
        written.iter().any(|it| it.name.text == *name) || declaration.own_blocks().any(|it| it.generated_kind() == name)
    };
    let removed = planned.expressions.keys().filter(|name| !is_written(name)).min();
    let dependencies = declaration.attribute("depends_on").map_or(0, |list| match &list.value.kind {
        ExprKind::Tuple(items) => items.len(),
        _ => 0,
    });
    let name = (repetition.map(|(name, _)| Name::new_static(name)))
        .or(edited.map(|it| it.name.text.clone()))
        .or(removed.cloned())
        .or((dependencies != planned.depends_on.len()).then(|| Name::new_static("depends_on")));
    name.map(MismatchKind::Argument)
}

/// Compares a literal by its value, and any other expression by what it refers to.
fn differs(module: &Module, attribute: At<Attribute>, planned: &Json) -> bool {
    if let Some(constant) = planned.get("constant_value") {
        return match &attribute.value.kind {
            ExprKind::String(text) => Value::from_json(constant).as_str() != Value::string(text.clone()).as_str(),
            ExprKind::Bool(on) => constant != on,
            ExprKind::Number(digits) => digits.parse::<f64>().ok() != constant.as_f64(),
            _ => !references_in(module, attribute.expr()).is_empty(),
        };
    }
    let target = |reference: &Json| {
        let names: Vec<Name> = reference.as_str()?.split(['.', '[']).map(Name::from).collect();
        let (referent, _) = Referent::of(&names[0], &Vec::from_iter(&names[1..]));
        Some(module.name_of(module.target_of(&referent)?))
    };
    let old: BTreeSet<String> = planned["references"].as_array().into_iter().flatten().filter_map(target).collect();
    let new: BTreeSet<String> =
        references_in(module, attribute.expr()).iter().map(|it| module.name_of(it.target)).collect();
    // An argument that is written as blocks has no summary of this kind.
    planned.is_object() && old != new
}

/// Compares the keys of the instances, and the values that a provider may not alter.
fn in_values(saved: &SavedPlan, instance: &Instance, id: SavedModuleId, found: &mut Vec<Mismatch>) {
    let module = &instance.node.module;
    for plan in instance.resources().filter(|plan| plan.is_managed()) {
        let (name, declaration) = module.resources.get_index(plan.index).expect("the index is of this module");
        let planned = saved.block(id, name).map_or(0, |all| all.values().filter(|it| it.is_configured()).count());
        let matched = plan.instances.iter().filter(|it| it.saved.is_some()).count();
        let kind = match matched < planned || saved.is_complete && planned > 0 && matched < plan.instances.len() {
            true => Some(MismatchKind::Instances),
            false => differing_value(plan).map(MismatchKind::Argument),
        };
        found.extend(kind.map(|kind| mismatch(plan.address.clone(), kind, Some(declaration))));
    }
    for child in instance.children() {
        child.inputs.saved_module.into_iter().for_each(|id| in_values(saved, child, id, found));
    }
}

/// A provider on the old SDK may plan another value than the one that is written, so only its names are compared.
fn differing_value(plan: &ResourcePlan) -> Option<Name> {
    let (provider, kind) = plan.provider.as_ref().zip(plan.kind.as_ref())?;
    let is_exact = provider.sdk(kind) == Sdk::Framework || provider.source.starts_with("builtin/");
    plan.instances.iter().find_map(|instance| {
        let saved = &instance.saved.as_ref().filter(|it| it.instance.action == crate::SavedAction::Create)?.instance;
        let differs = |argument: &&crate::Argument| {
            let is_impure =
                argument.value.marks().intersects(foreplan_value::Marks::IMPURE | foreplan_value::Marks::FILE);
            match argument.value.as_str().filter(|_| !is_impure).zip(saved.after().get(argument.name.as_str()).as_str())
            {
                Some((written, planned)) if is_exact => written != planned,
                Some((written, planned)) => argument.name == "name" && !is_normalized(written, planned),
                None => false,
            }
        };
        instance.config.arguments.iter().find(differs).map(|argument| argument.name.clone())
    })
}

/// Providers change the case of a name, and add or remove a prefix or a suffix.
fn is_normalized(written: &str, planned: &str) -> bool {
    let [written, planned] = [written, planned].map(str::to_lowercase);
    written.contains(&planned) || planned.contains(&written)
}
