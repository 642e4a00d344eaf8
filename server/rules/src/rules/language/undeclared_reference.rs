use foreplan_analysis::{
    At, Binder, BuiltIn, Location, Module, ObjectName, ProviderName, Reading, Referent, Surroundings, Versions,
    is_override,
};
use foreplan_syntax::{Access, Expr, ExprKind, Span, Word};

use crate::context::{Harm, Mistake, PerModule};
use crate::finding::{Message, MissingThing};
use crate::fix::names::{declare, respell};
use crate::rules::Rule;
use crate::wording::{closest, did_you_mean, is_misspelling};

pub static RULE: Rule = Rule {
    id: "undeclared-reference",
    summary: "An expression refers to something that its module does not declare",
    page: r#"## What it does
Checks for references to a variable, local value, resource, data source, module call or loop variable that is not
declared. It also checks for `each`, `count` and `self` in places where they are not available. The rule skips a module
while one of its files has a syntax error.

In a test file, it reports names that the module under test does not declare, and runs or outputs of runs that do not
exist. A variable that is neither declared nor set is at most a warning there, because the command line can supply it.

## Why it is bad
Terraform fails before it creates a plan. This happens even if the reference is inside `try`, or in a branch of a
conditional that is not selected.

In two places Terraform does not evaluate the reference yet, so the finding is only a hint:

- The `content` of a `dynamic` block whose collection is empty.
- A `provider` block that no resource uses, in this module or in a module that it calls.

Names inside a language block or argument that Foreplan does not recognize are not checked.

## Example
```terraform
variable "region" {}

locals {
  zone = "${var.regoin}a"
}
```

## Fix safety
The fixes replace the name with the most similar one, or declare the variable. Both are unsafe, because they guess what
you meant.
"#,
    check: |context| MISTAKES.report(context),
};

static MISTAKES: PerModule = PerModule::new(search);

/// A module with more mistakes than this probably lacks a file, so suggesting similar names would not help.
const MAX_SUGGESTIONS: usize = 200;

fn search(module: &Module, _: &Versions) -> Vec<Mistake> {
    let has_overrides = module.sources.iter().any(|source| is_override(&source.path));
    let mut mistakes = Vec::new();
    for (index, source) in module.sources.iter().enumerate() {
        Surroundings::walk(&source.tree.body, &mut |expr, around| {
            let Some(mistake) = undeclared(module, At { source, node: expr }, around, mistakes.len() < MAX_SUGGESTIONS)
            else {
                return;
            };
            if around.is_evaluated() && !(has_overrides && may_be_overridden(module, index, around)) {
                mistakes.push(Mistake { harm: harm(around), ..mistake });
            }
        });
    }
    mistakes
}

/// When a mistake takes effect. Terraform evaluates neither an empty `dynamic` block nor a provider that nothing uses.
fn harm(around: &Surroundings) -> Harm {
    let top = around.blocks[0];
    let dynamic = around.binders.iter().rev().find_map(|binder| match binder {
        Binder::Dynamic(block) => Some(block.id),
        Binder::Loop(..) => None,
    });
    let provider = ProviderName::declared_by(top).filter(|_| top.kind.text == "provider");
    dynamic.map(Harm::WithMember).or(provider.map(Harm::WithUser)).unwrap_or(Harm::Always)
}

/// Whether Terraform may ignore an expression: an override file replaces it, or it is in an override's `lifecycle`.
pub fn may_be_overridden(module: &Module, source: usize, around: &Surroundings) -> bool {
    if is_override(&module.sources[source].path) && around.blocks.iter().any(|block| block.kind.text == "lifecycle") {
        return true;
    }
    let later = module.sources[source + 1..].iter().filter(|source| is_override(&source.path));
    let labels = |block: &foreplan_syntax::Block| block.labels.iter().map(|it| it.text.clone()).collect::<Vec<_>>();
    let top = around.blocks[0];
    later.flat_map(|source| source.tree.body.blocks_of(&top.kind.text)).any(|other| labels(other) == labels(top))
}

fn undeclared(module: &Module, at: At<Expr>, around: &Surroundings, suggests: bool) -> Option<Mistake> {
    let expr = at.node;
    let (start, accesses) = match &expr.kind {
        ExprKind::Traversal(traversal) => (&traversal.source, &*traversal.accesses),
        _ => (expr, &[][..]),
    };
    let ExprKind::Variable(root) = &start.kind else { return None };
    let is_reference = matches!(around.reading(), Reading::Value | Reading::Dependency);
    if !is_reference || around.binding(root).is_some() {
        return None;
    }
    let incomplete = || {
        let message = Message::new(format!("`{root}` is not a complete reference."))
            .with_help(format!("Add a name after it, as in `{root}.NAME`."));
        Some(Mistake::new(RULE.id, at.location_of(start.span), message))
    };
    let (name, used) = match Referent::of_accesses(root, accesses) {
        (Referent::Incomplete, _)
            if accesses.is_empty() && !["var", "local", "module", "data", "action"].contains(&root.as_str()) =>
        {
            return Some(Mistake::new(
                RULE.id,
                at.location_of(expr.span),
                Message::new(format!("`{root}` is not declared here."))
                    .with_help("If you meant a string, put it in double quotes."),
            ));
        }
        (Referent::Incomplete, _) if root != "action" => return incomplete(),
        (Referent::BuiltIn(BuiltIn::Count | BuiltIn::Each | BuiltIn::Path), _) if accesses.is_empty() => {
            return incomplete();
        }
        (Referent::BuiltIn(built_in), _) => {
            let Access::Attribute(word) = accesses.first()? else { return None };
            return misplaced(
                module,
                built_in,
                at.location_of(Span { start: start.span.start, end: word.span.end }),
                word,
                around,
            );
        }
        (Referent::Object(name), used) if !matches!(name, ObjectName::Action(_)) => (name, used),
        _ => return None,
    };
    // A `check` block may hold a data source of its own.
    let mut scoped = around.blocks.iter().take(1).filter(|top| top.kind.text == "check").flat_map(|it| &it.body.blocks);
    if module.declared(&name).is_some()
        || module.is_damaged()
        || scoped.any(|block| ObjectName::of(block).as_ref() == Some(&name))
    {
        return None;
    }
    let near = suggests.then(|| closest(name.name(), module.names_like(&name).into_iter())).flatten();
    let is_typo = is_misspelling(name.name(), near);
    let is_in_template = || module.templates.iter().any(|template| template.source.text.contains(name.name()));
    if module.may_declare_more() && (!is_typo || is_in_template()) {
        return None;
    }
    let Access::Attribute(last) = &accesses[used - 1] else { return None };
    let place = at.location_of(Span { start: start.span.start, end: last.span.end });
    let declaration =
        (suggests && matches!(name, ObjectName::Variable(_))).then(|| declare(module, name.name())).flatten();
    let fixes = near.and_then(|near| respell(&at.location_of(last.span), near)).into_iter().chain(declaration);
    let message = Message::new(format!("`{name}` is not declared in this module.")).with_help(did_you_mean(near));
    // Each misspelling needs its own edit.
    let missing = (!is_typo).then(|| MissingThing::Declaration(module.folder.clone(), name.to_string()));
    let mistake = Mistake { missing, ..Mistake::new(RULE.id, place, message).with(fixes) };
    Some(if matches!(name, ObjectName::Variable(_) | ObjectName::Local(_)) {
        mistake.in_terraform_ls()
    } else {
        mistake
    })
}

fn misplaced(
    module: &Module,
    built_in: BuiltIn,
    place: Location,
    word: &Word,
    around: &Surroundings,
) -> Option<Mistake> {
    let (top, attribute) = (around.blocks[0], around.attribute?);
    let has = |argument: &str| {
        let is_that_argument = around.blocks.len() == 1 && attribute.name.text == argument;
        module.argument_of(top, argument).is_some() && top.kind.text != "locals" && !is_that_argument
    };
    let has_self = around.blocks.iter().any(|block| {
        matches!(block.kind.text.as_str(), "provisioner" | "connection" | "postcondition" | "action_trigger")
    });
    let needs = match built_in {
        BuiltIn::Count if !has("count") => "a block that sets `count`",
        BuiltIn::Each if !has("for_each") => "a block that sets `for_each`",
        BuiltIn::Own if !has_self => "a `provisioner`, `connection` or `postcondition` block",
        _ => {
            let known = built_in.attributes().filter(|known| !known.contains(&word.text.as_str()))?;
            // New versions add attributes to `terraform` and `tofu`.
            let near = closest(&word.text, known.iter().copied());
            let fix = near.and_then(|near| respell(&Location { span: word.span, ..place.clone() }, near));
            let message = Message::new(format!("`{}` does not exist.", place.text())).with_help(did_you_mean(near));
            return (built_in != BuiltIn::Engine || near.is_some())
                .then(|| Mistake::new(RULE.id, place, message).with(fix));
        }
    };
    let message = format!("`{}` can be used only in {needs}.", place.text());
    Some(Mistake::new(RULE.id, place, message))
}
