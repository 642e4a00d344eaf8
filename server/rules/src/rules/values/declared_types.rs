//! Reports the attributes and outputs that the declarations rule out, in expressions that the plan may not evaluate.

use foreplan_analysis::{
    AbsentAttribute, At, DeclaredHolder, DeclaredTypes, Module, Reading, Surroundings, is_override,
};
use foreplan_syntax::{Expr, ExprKind, Name, Span, Word};
use foreplan_value::Type;
use rustc_hash::FxHashSet;

use super::guards::Guards;
use super::unknown_attribute::{RULE, not_an_object};
use crate::context::{Callee, Harm, Mistake, PerModule};
use crate::finding::{Message, MissingThing, Severity};
use crate::fix::names::respell;
use crate::rules::language::{about_downloaded_copy, may_be_overridden};
use crate::rules::schema::references::{missing_instance_key, with_key};
use crate::wording::{closest, did_you_mean, is_misspelling, quoted_or};

pub static MISTAKES: PerModule = PerModule::with_callees(search);

fn search(module: &Module, callees: &[Option<Callee>]) -> Vec<Mistake> {
    let mut types = DeclaredTypes::new(module, callees.iter().map(|it| it.as_ref().map(|it| &*it.module)));
    let has_overrides = module.sources.iter().any(|source| is_override(&source.path));
    // The expressions that test for an attribute which cannot exist.
    let mut failing_tests = FxHashSet::default();
    let mut found = Vec::new();
    for (index, source) in module.sources.iter().enumerate() {
        Surroundings::walk(&source.tree.body, &mut |expr, around| match &expr.kind {
            ExprKind::Traversal(_) => {
                let Some(absent) = types.absent_attribute(expr, around) else { return };
                let is_evaluated = around.reading() == Reading::Value && around.is_evaluated();
                match Guards::of(module, expr, around) {
                    None => _ = failing_tests.insert(std::ptr::from_ref(expr)),
                    Some(_) if !is_evaluated || has_overrides && may_be_overridden(module, index, around) => {}
                    Some(guards) => found.push((At { source, node: expr }, absent, guards)),
                }
            }
            ExprKind::Call(call) => {
                if let ("lookup", [holder, key, _]) = (call.function_name(), &*call.arguments)
                    && let Some(text) = key.as_str()
                    && types.lacks(holder, &Word { text: text.clone(), span: key.span }, around)
                {
                    failing_tests.insert(std::ptr::from_ref(expr));
                }
            }
            _ => {}
        });
    }
    found.retain(|(_, absent, guards)| !guards.test_for(module, &absent.name.text, &failing_tests));
    found.iter().filter_map(|(expr, absent, guards)| mistake(module, callees, *expr, absent, guards)).collect()
}

fn mistake(
    module: &Module,
    callees: &[Option<Callee>],
    expr: At<Expr>,
    absent: &AbsentAttribute,
    guards: &Guards,
) -> Option<Mistake> {
    let holder = expr.location_of(Span { start: expr.span.start, end: absent.holder_end });
    let (subject, name) = (quoted_or(&holder, "A value in this expression"), &absent.name.text);
    let word = expr.location_of(absent.name.span);
    let lacking = |noun: &str, near: Option<&str>| {
        let message = Message::new(format!("{subject} has no {noun} `{name}`.")).with_help(did_you_mean(near));
        (message, near.and_then(|near| respell(&word, near)))
    };
    let mut missing = None;
    let (message, fix) = match &absent.holder {
        DeclaredHolder::Variable(index, ty) => {
            let variable = &module.variables.keys()[*index];
            let (message, fix) = match ty {
                Type::Object(attributes) => {
                    let near = closest(name, attributes.iter().map(|it| it.0.as_str()));
                    // Each misspelling needs its own edit, but one change of the type resolves all other uses.
                    missing = (!is_misspelling(name, near)).then(|| {
                        let owner = format!("{} in var.{variable}", holder.text());
                        MissingThing::member(&module.folder, &owner, name)
                    });
                    lacking("attribute", near)
                }
                _ => (not_an_object(&subject, ty, name), None),
            };
            (message.explained(format!("This follows from the type of `var.{variable}`.")), fix)
        }
        DeclaredHolder::Outputs(index) => {
            let callee = callees[*index].as_ref()?;
            let (message, fix) = lacking("output", closest(name, callee.module.outputs.keys().map(Name::as_str)));
            (if callee.is_owned { message } else { about_downloaded_copy(message, callee.is_fetched) }, fix)
        }
        DeclaredHolder::CountedCall(index) => {
            let count = module.calls[*index].repeated_over()?;
            (missing_instance_key(&subject, "count", name), with_key(module, &holder, count, None))
        }
    };
    let mistake = Mistake::new(RULE.id, expr.location_of(expr.span).first_line(), message.explained(guards.effect()));
    Some(Mistake { harm: Harm::WhenEvaluated, missing, ..mistake }.at_most(Severity::Warning).with(fix))
}
