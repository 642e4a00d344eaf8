//! The fix that replaces a provider's `default_tags` with a local value that every resource merges.

use foreplan_analysis::{ModuleNode, ProviderName};
use foreplan_schemas::Mode;

use super::deferral::declare_variable;
use super::{Draft, comments_between, free_name, inline};
use crate::context::Context;
use crate::context::ProviderBlock;
use crate::finding::Fix;

/// `defaults` is the path of the provider's tags, `argument` holds a resource's own, and `merged` both.
pub fn replace_with_local(
    context: &Context,
    provider: &ProviderBlock,
    defaults: &str,
    argument: &str,
    merged: &str,
) -> Option<Fix> {
    let (block_kind, attribute) = defaults.split_once('.')?;
    let block = provider.declaration.blocks().find(|block| block.kind.text == block_kind)?;
    let tags = block.attribute(attribute)?.expr();
    let node = &provider.visit.instance.node;
    let local = free_name(&name_for(block_kind, provider.name), |name| node.module.locals.contains_key(name));

    let mut merger = Merger { context, draft: Draft::default(), block_kind, argument, merged };
    merger.draft.remove(block.source, block.span);
    let comments = comments_between(block.source, block.span, [tags.span]);
    merger
        .draft
        .add_above(provider.declaration.block(), &format!("locals {{\n{comments}{local} = {}\n}}", tags.text()));
    merger.merge_into(node, provider.name, &format!("local.{local}"))?;
    let title = format!(
        "Replace `{block_kind}` with a local value that every resource merges (new resources must merge it too)"
    );
    merger.draft.finish(title, false)
}

fn name_for(block_kind: &str, provider: &ProviderName) -> String {
    provider.alias.as_ref().map_or_else(|| block_kind.to_owned(), |alias| format!("{alias}_{block_kind}"))
}

struct Merger<'a> {
    context: &'a Context<'a>,
    draft: Draft,
    block_kind: &'a str,
    argument: &'a str,
    merged: &'a str,
}

impl Merger<'_> {
    /// Whether any resource here or below gets the tags. None if some cannot be reached, and would lose them.
    fn merge_into(&mut self, node: &ModuleNode, provider: &ProviderName, tags: &str) -> Option<bool> {
        let module = &node.module;
        let mut is_used = false;
        for (index, (name, declaration)) in module.resources.iter().enumerate() {
            if name.mode != Mode::Managed || module.provider_of(index) != *provider {
                continue;
            }
            let kind = self.context.root.providers.named(module, &provider.local)?.resource_type(name)?;
            if kind.shape.field(self.merged).is_some() {
                is_used = true;
                match declaration.attribute(self.argument) {
                    Some(own) => self.draft.replace_expr(own.expr(), format!("merge({tags}, {})", inline(own.expr()))),
                    None => self.draft.add_argument(declaration.block(), &format!("{} = {tags}", self.argument)),
                }
            }
        }
        for (call, child) in module.call_blocks().zip(&node.children) {
            let child = child.as_ref().ok()?;
            for inherited in provider_names(child) {
                let is_own = child.module.configures(&inherited);
                if is_own || call.provider_in(module, &child.module, &inherited).as_ref() != Some(provider) {
                    continue;
                }
                let variable =
                    free_name(&name_for(self.block_kind, &inherited), |name| child.module.variables.contains_key(name));
                if self.merge_into(child, &inherited, &format!("var.{variable}"))? {
                    is_used = true;
                    declare_variable(
                        &mut self.draft,
                        &child.module,
                        &format!("variable \"{variable}\" {{\ntype = map(string)\ndefault = {{}}\n}}"),
                    );
                    self.draft.add_argument(call.block(), &format!("{variable} = {tags}"));
                }
            }
        }
        Some(is_used)
    }
}

/// The provider configurations that a module uses, or may pass to the modules that it calls.
fn provider_names(node: &ModuleNode) -> Vec<ProviderName> {
    let mut names = Vec::new();
    for below in node.all() {
        let module = &below.module;
        names.extend((0..module.resources.len()).map(|index| module.provider_of(index)));
        for passed in module.calls.values().filter_map(|call| call.attribute("providers")) {
            passed.node.value.walk(&mut |expr| {
                if matches!(expr.kind, foreplan_syntax::ExprKind::Traversal(_)) {
                    names.extend(ProviderName::written_as(expr));
                }
            });
        }
    }
    names.sort();
    names.dedup();
    names
}
