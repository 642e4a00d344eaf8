use foreplan_analysis::{
    At, Binder, BuiltIn, Location, Module, ObjectName, ProviderName, Reading, Referent, Surroundings, Versions,
    is_override,
};
use foreplan_syntax::{Access, Expr, ExprKind, Span, Word};

use crate::context::{Harm, Mistake, PerModule};
use crate::fix::names::{declare, respell};
use crate::rules::Rule;
use crate::wording::{closest, meant};

pub static RULE: Rule = Rule {
    id: "undeclared-reference",
    summary: "An expression names something that its module does not declare",
    page: r#"## What it does
Reports a reference to a variable, a local, a resource, a data source, a module call or a loop variable that is not
declared, and `each`, `count` or `self` in a place that does not have it. It is silent while a file of the module has a syntax error.

In a test file it reports a name that the module under test does not declare, and a run or an output of a run that does
not exist. A variable that nothing declares or sets is at most a warning there, since the command line can supply it.

## Why it is bad
Terraform stops before it plans, even if the reference is inside `try` or on a branch that is not taken. It lets two
places pass for now, where this is only a hint: the content of a `dynamic` block that has no member, and a `provider`
block that no resource uses, here or in a module below. Names inside a block or an argument of the language that Foreplan
does not know are left alone.

## Example
```terraform
variable "region" {}

locals {
  zone = "${var.regoin}a"
}
```

## Fix safety
The fixes take the nearest name, or declare the variable. Both are guesses, and so unsafe.
"#,
    check: |context| MISTAKES.report(context),
};

static MISTAKES: PerModule = PerModule::new(search);

/// A module with more mistakes than this lacks a file, and has no use for near names.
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

/// Terraform evaluates neither the content of a `dynamic` block with no member, nor a provider that nothing uses.
fn harm(around: &Surroundings) -> Harm {
    let top = around.blocks[0];
    let dynamic = around.binders.iter().rev().find_map(|binder| match binder {
        Binder::Dynamic(block) => Some(block.id),
        Binder::Loop(..) => None,
    });
    let provider = ProviderName::declared_by(top).filter(|_| top.kind.text == "provider");
    dynamic.map(Harm::WithMember).or(provider.map(Harm::WithUser)).unwrap_or(Harm::Always)
}

/// Terraform never looks at what an override file replaces, nor at the `lifecycle` conditions and triggers in one.
fn may_be_overridden(module: &Module, source: usize, around: &Surroundings) -> bool {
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
    let only_a_start = || {
        let message = format!("`{root}` is only the start of a reference. A name must follow it.");
        Some(Mistake::new(RULE.id, at.location_of(start.span), message))
    };
    let (name, used) = match Referent::of_accesses(root, accesses) {
        (Referent::Incomplete, _)
            if accesses.is_empty() && !["var", "local", "module", "data", "action"].contains(&root.as_str()) =>
        {
            return Some(Mistake::new(
                RULE.id,
                at.location_of(expr.span),
                format!("`{root}` is not declared here. Text needs quotes."),
            ));
        }
        (Referent::Incomplete, _) if root != "action" => return only_a_start(),
        (Referent::BuiltIn(BuiltIn::Count | BuiltIn::Each | BuiltIn::Path), _) if accesses.is_empty() => {
            return only_a_start();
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
        || module.may_declare_more()
        || scoped.any(|block| ObjectName::of(block).as_ref() == Some(&name))
    {
        return None;
    }
    let near = suggests.then(|| closest(name.name(), module.names_like(&name).into_iter())).flatten();
    let Access::Attribute(last) = &accesses[used - 1] else { return None };
    let place = at.location_of(Span { start: start.span.start, end: last.span.end });
    let declaration =
        (suggests && matches!(name, ObjectName::Variable(_))).then(|| declare(module, name.name())).flatten();
    let fixes = near.and_then(|near| respell(&at.location_of(last.span), near)).into_iter().chain(declaration);
    let mistake =
        Mistake::new(RULE.id, place, format!("`{name}` is not declared in this module.{}", meant(near))).with(fixes);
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
        let target = ObjectName::of(top).and_then(|name| module.target_of(&Referent::Object(name)));
        let declared =
            target.and_then(|target| module.declaration_of(target)).is_some_and(|it| it.attribute(argument).is_some());
        let is_that_argument = around.blocks.len() == 1 && attribute.name.text == argument;
        (declared || top.body.attribute(argument).is_some()) && top.kind.text != "locals" && !is_that_argument
    };
    let has_self = around.blocks.iter().any(|block| {
        matches!(block.kind.text.as_str(), "provisioner" | "connection" | "postcondition" | "action_trigger")
    });
    let needs = match built_in {
        BuiltIn::Count if !has("count") => "a block with `count`",
        BuiltIn::Each if !has("for_each") => "a block with `for_each`",
        BuiltIn::Own if !has_self => "a provisioner, a connection or a postcondition",
        _ => {
            let known = built_in.attributes().filter(|known| !known.contains(&word.text.as_str()))?;
            // The engines add to theirs from time to time.
            let near = closest(&word.text, known.iter().copied());
            let fix = near.and_then(|near| respell(&Location { span: word.span, ..place.clone() }, near));
            let message = format!("There is no `{}`.{}", place.text(), meant(near));
            return (built_in != BuiltIn::Engine || near.is_some())
                .then(|| Mistake::new(RULE.id, place, message).with(fix));
        }
    };
    let message = format!("`{}` exists only in {needs}.", place.text());
    Some(Mistake::new(RULE.id, place, message))
}
