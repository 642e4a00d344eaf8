use foreplan_analysis::{At, Declaration, Location, Module, ModuleNode};
use foreplan_schemas::Mode;
use foreplan_schemas::quirks::VersionRange;
use foreplan_syntax::Attribute;
use foreplan_syntax::grammar::{self, TERRAFORM_DATA};
use foreplan_value::{Dialect, Engine};

use crate::context::Context;
use crate::finding::{Finding, Message, Note, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "conflicting-versions",
    summary: "No version of Terraform or of a provider meets all the requirements",
    page: r#"## What it does
Checks for version requirements that cannot all be met:

- Version constraints, in a root module and the modules that it calls, that have no version in common.
- A `required_version` that excludes the version selected by your settings or by `.terraform-version`.
- A `required_version` that allows only versions that are too old for a feature in use, such as `terraform_data` or an
  `import` block.

## Why it is bad
`terraform init` or the plan fails with "Unsupported Terraform Core version" or "no available releases match the given
constraints".

## Example
```terraform
terraform {
  required_version = "~> 1.3.0"
}

resource "terraform_data" "marker" {}
```
"#,
    check,
};

const ALIGN_CONSTRAINTS: &str = "Change the constraints so that they have a version in common.";
const VERSION_SOURCE: &str = "That version is selected by your Foreplan settings or by a version file, such as `.terraform-version` or `.tool-versions`.";

fn check(context: &Context) {
    let nodes = context.root.tree.all();
    for choice in context.root.providers.values().filter(|choice| !is_met(&choice.allowed)) {
        let is_it = |node: &ModuleNode, entry: &At<Attribute>| {
            node.module.requirements.source_of(&entry.name.text) == choice.source
                && entry.expr().text().contains(char::is_numeric)
        };
        let entries =
            nodes.iter().flat_map(|node| required_providers(&node.module).filter(move |entry| is_it(node, entry)));
        report(
            context,
            entries.collect(),
            Message::new(format!(
                "No version of the provider `{}` meets all of its version constraints.",
                choice.source
            ))
            .with_help(ALIGN_CONSTRAINTS),
            None,
        );
    }
    if context.root.dialect.engine != Engine::Terraform {
        return;
    }
    let mut allowed = VersionRange::default();
    nodes.iter().for_each(|node| allowed.narrow(&node.module.requirements.engine));
    let constraints = |rules_out: &dyn Fn(&VersionRange) -> bool| -> Vec<At<Attribute>> {
        let nodes = nodes.iter().filter(|node| rules_out(&node.module.requirements.engine));
        nodes.flat_map(|node| settings(&node.module).filter_map(|block| block.attribute("required_version"))).collect()
    };
    if !is_met(&allowed) {
        report(
            context,
            constraints(&|_| true),
            Message::new("No version of Terraform meets all the `required_version` constraints.")
                .with_help(ALIGN_CONSTRAINTS),
            None,
        );
    } else if let Some(version) = context.root.engine_version.as_ref().filter(|version| !allowed.allows(version)) {
        let message = Message::new(format!("`required_version` does not allow Terraform {version}."))
            .explained(VERSION_SOURCE)
            .with_help("Change the constraint, or select a version that it allows.");
        report(context, constraints(&|range| !range.allows(version)), message, None);
    } else if context.root.dialect.minor < Dialect::NEWEST_TERRAFORM.minor
        && let Some((minor, feature, location)) =
            context.modules().iter().flat_map(|node| features(&node.module)).max_by_key(|it| it.0)
        && context.root.dialect.minor < minor
    {
        let later = VersionRange::parse(&format!(">= 1.{minor}")).unwrap_or_default();
        let note = Note { message: format!("{feature} is used here"), location: location.clone() };
        match constraints(&|range| !range.overlaps(&later)) {
            none if none.is_empty() => {
                let summary = format!("The selected version of Terraform is too old for {feature}.");
                let message = Message::new(summary)
                    .explained(VERSION_SOURCE)
                    .with_help(format!("Select Terraform 1.{minor} or later."));
                context.remark(Severity::Error, location, message);
            }
            some => report(
                context,
                some,
                Message::new(format!("`required_version` allows only versions that are too old for {feature}."))
                    .with_help(format!("Change the constraint to allow Terraform 1.{minor} or later.")),
                Some(note),
            ),
        }
    }
}

fn is_met(range: &VersionRange) -> bool {
    range.overlaps(&VersionRange::default())
}

/// Reports at the first constraint in the user's own files, and lists the others in the trail.
fn report(context: &Context, constraints: Vec<At<Attribute>>, message: Message, last: Option<Note>) {
    let mut places: Vec<Location> = Vec::new();
    for place in constraints.iter().map(|it| it.location_of(it.value.span)) {
        places.extend((!places.contains(&place)).then_some(place));
    }
    let Some(first) = places.iter().position(|place| context.root.owns(place.path())).map(|first| places.remove(first))
    else {
        return;
    };
    let severity =
        if places.iter().all(|place| context.root.owns(place.path())) { Severity::Error } else { Severity::Warning };
    let trail = places
        .into_iter()
        .map(|location| Note { message: "another constraint is set here".into(), location })
        .chain(last)
        .collect();
    context.add(Finding { trail, ..Finding::plain("", severity, context.root.folder().into(), first, message) });
}

fn settings(module: &Module) -> impl Iterator<Item = At<'_, foreplan_syntax::Block>> {
    module
        .sources
        .iter()
        .flat_map(|source| source.tree.body.blocks_of("terraform").map(move |node| At { source, node }))
}

fn required_providers(module: &Module) -> impl Iterator<Item = At<'_, Attribute>> {
    settings(module)
        .flat_map(At::blocks)
        .filter(|block| block.kind.text == "required_providers")
        .flat_map(At::attributes)
}

/// The language features that a module uses, each with the minor version of Terraform 1 that introduced it.
fn features(module: &Module) -> Vec<(u32, &'static str, Location)> {
    let since = |path: &[&str]| {
        let (name, outer) = path.split_last()?;
        grammar::entries_at(outer).iter().find(|entry| entry.name == *name)?.since.terraform
    };
    let header = |it: &Declaration| it.block().location_of(it.block().header());
    let mut features = Vec::new();
    for (name, declaration) in &module.resources {
        let (minor, feature) = match name.mode {
            Mode::Ephemeral => (since(&["ephemeral"]), "an `ephemeral` block"),
            _ if name.kind == "terraform_data" => (TERRAFORM_DATA.terraform, "`terraform_data`"),
            _ if declaration.has_conditions() => {
                (since(&["resource", "lifecycle", "precondition"]), "a precondition or postcondition")
            }
            _ if declaration.lifecycle("replace_triggered_by").is_some() => {
                (since(&["resource", "lifecycle", "replace_triggered_by"]), "`replace_triggered_by`")
            }
            _ => continue,
        };
        features.extend(minor.map(|minor| (minor, feature, header(declaration))));
    }
    for source in &module.sources {
        for block in &source.tree.body.blocks {
            let (kind, has) = (block.kind.text.as_str(), |name| block.body.attribute(name).is_some());
            let (minor, feature) = match kind {
                "moved" => (since(&[kind]), "a `moved` block"),
                "variable" if has("nullable") => (since(&[kind, "nullable"]), "`nullable`"),
                "variable" if has("ephemeral") => (since(&[kind, "ephemeral"]), "an ephemeral variable"),
                "check" => (since(&[kind]), "a `check` block"),
                "import" if has("for_each") => (since(&[kind, "for_each"]), "an `import` block with `for_each`"),
                "import" => (since(&[kind]), "an `import` block"),
                "removed" => (since(&[kind]), "a `removed` block"),
                "action" => (since(&[kind]), "an `action` block"),
                _ => continue,
            };
            features
                .extend(minor.map(|minor| (minor, feature, Location { source: source.clone(), span: block.header() })));
        }
    }
    features
}
