use foreplan_analysis::{At, CallBlock, Module, ModuleNode, ProviderName};
use foreplan_syntax::{Expr, ExprKind};

use crate::context::Context;
use crate::finding::{Message, Severity};
use crate::fix::names::respell;
use crate::rules::Rule;
use crate::wording::{closest, did_you_mean, listed};

pub static RULE: Rule = Rule {
    id: "invalid-provider-wiring",
    summary: "A provider configuration is missing, or is not passed to a module correctly",
    page: r#"## What it does
Checks how provider configurations are selected and passed to modules. It reports:

- A `provider` or `providers` argument that uses an alias which the module neither configures nor receives.
- A module call that does not pass one of the module's `configuration_aliases`.
- `count`, `for_each` or `depends_on` on a call to a module that configures its own provider.
- A resource of a popular third-party provider, in a module whose `required_providers` does not give its source. A module
  does not inherit that from its caller.

## Why it is bad
Terraform fails with "Provider configuration not present", "Missing required provider configuration", "Module is
incompatible with count, for_each, and depends_on" or "Failed to query available provider packages".

## Example
```terraform
provider "random" {
  alias = "primary"
}

resource "random_pet" "replica" {
  provider = random.secondary
}
```

## Fix safety
The fix replaces the alias with the most similar one. It is unsafe, because you may have meant another alias.
"#,
    check: |context| check(context, &context.root.tree, &[]),
};

fn check(context: &Context, node: &ModuleNode, passed: &[ProviderName]) {
    let module = &node.module;
    if !node.is_owned() || module.is_damaged() {
        return;
    }
    super::provider_sources::check(context, module);
    let uses = module.resources.values().chain(&module.imports).filter_map(|it| it.attribute("provider")).map(At::expr);
    let passes = module.call_blocks().flat_map(entries).map(|(_, value)| value);
    let aliased: Vec<_> = uses
        .chain(passes)
        .filter_map(|expr| Some((ProviderName::written_as(&expr).filter(|it| it.alias.is_some())?, expr)))
        .collect();
    // An alias that is not a literal could be any name, and files that a wrapper generates could declare any alias.
    let is_listed =
        || module.providers.values().all(|block| block.attribute("alias").is_none_or(|it| it.value.as_str().is_some()));
    if !aliased.is_empty() && is_listed() && module.omitted() == foreplan_analysis::Omitted::Nothing {
        let known: Vec<ProviderName> =
            module.providers.keys().chain(passed).cloned().chain(expected_by(module)).collect();
        let is_open = node.address.is_empty() && module.providers.is_empty() && !context.trusts_defaults();
        for (name, expr) in aliased.into_iter().filter(|(name, _)| !known.contains(name)) {
            let names: Vec<String> = known
                .iter()
                .filter(|it| it.local == name.local && it.alias.is_some())
                .map(ToString::to_string)
                .collect();
            let near = closest(&name.to_string(), names.iter().map(String::as_str));
            let message = Message::new(format!("The provider configuration `{name}` does not exist in this module."))
                .explained("No `provider` block has that alias, and no caller passes it in.")
                .with_help(did_you_mean(near));
            let (place, severity) =
                (expr.location_of(expr.span), if is_open { Severity::Hint } else { Severity::Error });
            context.remark_with(severity, place.clone(), message, || {
                near.and_then(|near| respell(&place, near)).into_iter().collect()
            });
        }
    }
    for (call, child) in module.call_blocks().zip(&node.children) {
        let Some(child) = child.as_ref().ok().filter(|child| !child.module.is_damaged()) else { continue };
        let passed: Vec<ProviderName> = entries(call).filter_map(|(key, _)| ProviderName::written_as(&key)).collect();
        check_call(context, call, child, &passed);
        check(context, child, &passed);
    }
}

fn check_call(context: &Context, call: CallBlock, child: &ModuleNode, passed: &[ProviderName]) {
    let severity = if child.is_owned() { Severity::Error } else { Severity::Warning };
    let block = call.declaration().block();
    let is_missing =
        |name: &ProviderName| name.alias.is_some() && !passed.contains(name) && !child.module.configures(name);
    let missing: Vec<String> = expected_by(&child.module).filter(is_missing).map(|name| name.to_string()).collect();
    if !missing.is_empty() && !block.source.is_json() {
        let names: Vec<&str> = missing.iter().map(String::as_str).collect();
        let module = block.label(0).map_or("", |name| name.as_str());
        let message = Message::new(format!("`module.{module}` must pass {} in `providers`.", listed(&names)))
            .explained("The module requires this in its `configuration_aliases`.");
        context.remark(severity, block.location_of(block.header()), message);
    }
    let is_empty =
        |it: &At<foreplan_syntax::Attribute>| matches!(&it.value.kind, ExprKind::Tuple(items) if items.is_empty());
    let Some(argument) =
        call.declaration().repeated_over().or(call.declaration().attribute("depends_on").filter(|it| !is_empty(it)))
    else {
        return;
    };
    let configured =
        |node: &ModuleNode| node.module.providers.keys().find(|name| node.module.configures(name)).cloned();
    if let Some(name) = child.all().into_iter().find_map(configured) {
        let module = block.label(0).map_or("", |name| name.as_str());
        let message = Message::new(format!("`module.{module}` cannot use `{}`.", argument.name.text))
            .explained(format!("The module, or one that it calls, configures the provider `{name}` itself."))
            .with_help("Move the `provider` block to the root module.");
        context.remark(severity, argument.location_of(argument.name.span), message);
    }
}

fn entries<'a>(call: CallBlock<'a>) -> impl Iterator<Item = (At<'a, Expr>, At<'a, Expr>)> {
    call.declaration().attribute("providers").into_iter().flat_map(|attribute| {
        let items = if let ExprKind::Object(items) = &attribute.node.value.kind { &**items } else { &[] };
        items.iter().map(move |item| (attribute.with(&item.key), attribute.with(&item.value)))
    })
}

/// The `configuration_aliases` of a module.
fn expected_by(module: &Module) -> impl Iterator<Item = ProviderName> {
    let settings = module.sources.iter().flat_map(|source| source.tree.body.blocks_of("terraform"));
    let required =
        settings.flat_map(|block| block.body.blocks_of("required_providers")).flat_map(|block| &block.body.attributes);
    let fields =
        required.flat_map(|entry| if let ExprKind::Object(items) = &entry.value.kind { &**items } else { &[] });
    let lists = fields.filter(|item| item.key.as_str().is_some_and(|key| key == "configuration_aliases"));
    lists
        .flat_map(|item| if let ExprKind::Tuple(items) = &item.value.kind { &**items } else { &[] })
        .filter_map(ProviderName::written_as)
}
