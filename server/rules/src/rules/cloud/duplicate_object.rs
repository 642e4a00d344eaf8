use std::collections::hash_map::Entry;

use foreplan_analysis::Instance;
use foreplan_schemas::cloud::{Identity, Place};
use foreplan_value::{Marks, Trail};
use rustc_hash::FxHashMap;

use super::identity::{Signature, Signer, Terms};
use super::{CloudObject, elements, objects, quoted};
use crate::context::{Context, PlanIndex, Rejection};
use crate::finding::{Message, Note};
use crate::rules::Rule;
use crate::wording::listed;

pub static RULE: Rule = Rule {
    id: "duplicate-object",
    summary: "Two resource instances would create the same object in the cloud",
    page: r#"## What it does
Reports two instances that have the same name, priority, route, rule or DNS record where the cloud allows only one. It
compares the instances of `count` and `for_each`, and those in different modules. It knows whether a name must be unique
everywhere, or only in an account, a project, a region or a parent object.

A value need not be known. Two values count as equal if they are made of the same text, attributes and variables. Two
`provider` blocks count as one account if they differ only in settings such as the region.

It does not report blocks whose instances cannot be determined, or a resource that an `import` block adopts.

## Why it is bad
The plan passes. The apply creates the first object, and stops when the cloud refuses the second.

## Example
```terraform
resource "aws_cloudwatch_log_group" "service" {
  for_each = { api = "shop", worker = "shop" }
  name     = "/teams/${each.value}"
}
```
Include what distinguishes the instances in the name, such as `each.key`.
"#,
    check,
};

/// The identity, and the resource type unless several types share it.
type Namespace<'a> = (*const Identity, &'a str);

fn check(context: &Context) {
    let mut first_with: FxHashMap<(Namespace, Terms), (CloudObject, Trail)> = FxHashMap::default();
    let copies = std::cell::LazyCell::new(|| copies_of_modules(&context.create));
    for object in objects(&context.create).filter(|it| !it.subject.plan.is_imported) {
        for identity in object.identities().filter(|it| !it.is_idempotent) {
            let namespace = (std::ptr::from_ref(identity), if identity.shared { "" } else { object.kind() });
            for Signature { terms, trail } in signatures(context, object, identity).unwrap_or_default() {
                let is_copied = object.subject.visit.is_repeated()
                    && !terms.depends_on_module_instance()
                    && copies.get(&std::ptr::from_ref(object.subject.visit.instance)).is_some_and(|count| *count > 1);
                match first_with.entry((namespace, terms)) {
                    _ if is_copied => report(context, identity, [object; 2], &trail),
                    Entry::Vacant(entry) => drop(entry.insert((object, trail))),
                    // A list may have an element twice.
                    Entry::Occupied(first) if first.get().0.subject.is(object.subject) => {}
                    Entry::Occupied(first) => {
                        report(context, identity, [first.get().0, object], &trail.join(&first.get().1))
                    }
                }
            }
        }
    }
}

/// One for each object that the instance creates.
fn signatures(context: &Context, object: CloudObject, identity: &Identity) -> Option<Vec<Signature>> {
    let signer = || {
        let signer = Signer::new(context, object, identity.ignore_case);
        signer.required(&identity.key)?.optional(&identity.optional)?.scope(&identity.scope)
    };
    let Some(list) = &identity.each else { return Some(vec![signer()?.signature()]) };
    let elements = elements(&object.subject.config().argument(list)?.value);
    Some(elements.iter().filter_map(|element| Some(signer()?.value(element)?.signature())).collect())
}

/// How many instances of a module certainly exist with the same inputs. The plan has them only once.
fn copies_of_modules(plan: &PlanIndex) -> FxHashMap<*const Instance, usize> {
    let mut copies = FxHashMap::from_iter([(std::ptr::from_ref(plan.visits[0].instance), 1_usize)]);
    for visit in &plan.visits {
        let outer = copies.get(&std::ptr::from_ref(visit.instance)).copied().unwrap_or(0);
        let instances = visit.instance.calls().flat_map(|call| &call.instances);
        for module in instances.filter(|it| !it.each.premise.has(Marks::ASSUMED)).filter_map(|it| it.module.as_deref())
        {
            let count = copies.entry(module).or_default();
            *count = count.saturating_add(outer);
        }
    }
    copies
}

fn report(context: &Context, identity: &Identity, [first, second]: [CloudObject; 2], trail: &Trail) {
    let config = second.subject.config();
    let names = identity.key.iter().chain(&identity.optional).chain(&identity.each);
    let arguments: Vec<_> = names.filter_map(|name| config.argument(name)).collect();
    // The last argument of a key is the object's own, and those before it name its parent.
    let own = identity.each.as_ref().or(identity.key.last()).and_then(|name| config.argument(name));
    let Some(own) = own else { return };
    let (address, other) = (&second.subject.plan.address, &first.subject.plan.address);
    let apply = context.first_apply();
    let summary = match address == other {
        true => format!("{apply} will fail because two instances of `{address}` create the same object."),
        false => format!("{apply} will fail because `{other}` and `{address}` create the same object."),
    };
    let value = own.value.as_str().and_then(|text| quoted(text, &own.value.trail));
    let value = value.map(|text| format!(" The value of `{}` is {text}.", own.name)).unwrap_or_default();
    let same = listed(&arguments.iter().map(|it| it.name.as_str()).collect::<Vec<_>>());
    let instances = match first.subject.instance.each.key == second.subject.instance.each.key || address != other {
        true => "They".to_owned(),
        false => format!("`{}` and `{}`", first.name(), second.name()),
    };
    let message = Message::new(summary)
        .explained(format!("{instances} have the same {same}, {}.{value}", uniqueness(identity, arguments.len())))
        .with_help("Give them different values, or remove one of them.");
    let note = Note {
        message: format!("`{}` has the same value", first.name()),
        location: first.place_of(context, first.subject.config().argument(&own.name)),
    };
    let rejection = second.refusal(context, own, message, &trail.join(&first.premise()).join(&second.premise()));
    let (also, notes) = (address != other).then(|| (other.to_string(), note)).into_iter().unzip();
    context.reject(Rejection { key: None, also, notes, ..rejection }, |_| Vec::new());
}

fn uniqueness(identity: &Identity, arguments: usize) -> &'static str {
    match identity.scope.last() {
        _ if arguments > 1 || identity.key[0].ends_with("_id") && identity.scope.len() != 1 => {
            "and the cloud allows only one such object"
        }
        None => "which must be unique across all accounts",
        Some(Place::Account) => "which must be unique in the account",
        Some(Place::Project) => "which must be unique in the project",
        Some(Place::Region) => "which must be unique in the region",
        Some(Place::Zone) => "which must be unique in the zone",
    }
}
