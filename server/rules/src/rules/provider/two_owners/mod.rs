mod parent;

use std::hash::{DefaultHasher, Hash, Hasher};

use foreplan_analysis::{GuardResult, ignored_paths, resource_kind, verdict_on_tests};
use foreplan_schemas::quirks::{self, Overlap, Side};
use foreplan_syntax::Name;
use foreplan_value::{HOLE, Marks, Site, Trail, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::{Context, DowngradeReason, Prediction, Subject};
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::Draft;
use crate::rules::Rule;
use crate::rules::cloud::Terms;
use crate::wording::Forecast;
use parent::Parent;

pub static RULE: Rule = Rule {
    id: "two-owners",
    summary: "Two resources manage the same setting, and undo each other's changes in every apply",
    page: r#"## What it does
Reports a resource that adds an item to an object, if an argument of that object defines the complete list of such
items. Examples are a separate rule for a security group that has inline `ingress` blocks, and an `aws_ec2_tag` for a
subnet that the same root module manages. It also reports two resources of a type that an object can have only once,
such as `aws_s3_bucket_notification`.

For Google Cloud, it reports an `_iam_policy` or `_iam_binding` resource that removes what another IAM resource grants on
the same object. The two may be in different modules.

The [list of provider faults](../faults/README.md) has the known pairs. The finding says so if the provider's
documentation describes the conflict but no apply has confirmed it.

## Why it is bad
One apply removes what the other resource created, and the next apply restores it. In between, the rule, route or tag is
missing.

## Example
```terraform
resource "aws_security_group" "web" {
  ingress {}
}

resource "aws_vpc_security_group_ingress_rule" "metrics" {
  security_group_id = aws_security_group.web.id
}
```
Define all the items in one way: either inline or as separate resources.

## Fix safety
The fix adds the argument, or one key of it, to `ignore_changes`. It is unsafe, because later edits to that argument
have no effect.
"#,
    check,
};

type ByKind<'a> = std::collections::BTreeMap<&'a str, Vec<Subject<'a>>>;

fn check(context: &Context) {
    // Blocks whose instances cannot be determined are often alternatives, of which only one exists.
    let is_sure = |subject: &Subject| !premise(*subject).has(Marks::ASSUMED);
    let mut by_kind = ByKind::default();
    context
        .create
        .subjects()
        .filter(is_sure)
        .for_each(|it| by_kind.entry(resource_kind(&it.plan.address)).or_default().push(it));

    let sources: std::collections::BTreeSet<&str> =
        context.root.providers.keys().map(|source| source.trim_end_matches("-beta")).collect();
    for overlap in sources.into_iter().flat_map(quirks::overlaps) {
        let others = linked(context, &by_kind, overlap, overlap.other.as_ref().unwrap_or(&overlap.owner));
        match &overlap.other {
            _ if others.is_empty() => {}
            Some(side) => check_others(context, &by_kind, overlap, side, &others),
            None => check_only_one(context, overlap, &others),
        }
    }
}

fn premise(subject: Subject) -> Trail {
    subject.visit.premise.join(&subject.instance.each.premise)
}

/// With the family of the type, and the values of the arguments that must be the same.
type Key = (Parent, Name, Vec<Terms>);

fn linked<'a>(
    context: &Context,
    by_kind: &ByKind<'a>,
    overlap: &Overlap,
    side: &Side,
) -> Vec<(Key, Subject<'a>, Site)> {
    let link = |subject: Subject<'a>, family: &str| {
        let (parent, link) = Parent::of(context, subject, side, &overlap.owner)?;
        let terms = |name: &Name| Terms::of(context, subject.visit, &subject.config().argument(name)?.value, false);
        let key = (parent, family.into(), overlap.same.iter().map(terms).collect::<Option<_>>()?);
        applies(side, subject).then_some((key, subject, link.site))
    };
    let families = by_kind.iter().filter_map(|(kind, subjects)| Some((side.family_of(kind)?, subjects)));
    families.flat_map(|(family, subjects)| subjects.iter().filter_map(move |it| link(*it, family))).collect()
}

fn applies(side: &Side, subject: Subject) -> bool {
    matches!(verdict_on_tests(&side.when, subject.config()), GuardResult::Holds)
}

fn check_others(context: &Context, by_kind: &ByKind, overlap: &Overlap, side: &Side, others: &[(Key, Subject, Site)]) {
    let mut owners: FxHashMap<Key, Vec<Subject>> = FxHashMap::default();
    if overlap.owner.has_link() {
        linked(context, by_kind, overlap, &overlap.owner)
            .into_iter()
            .for_each(|(key, it, _)| owners.entry(key).or_default().push(it));
    } else {
        let is_owner =
            |kind: &str| overlap.owner.resources.is_empty() || overlap.owner.resources.iter().any(|it| it == kind);
        for subject in by_kind.iter().filter(|(kind, _)| is_owner(kind)).flat_map(|(_, subjects)| subjects) {
            let same = |name: &Name| Terms::of(context, subject.visit, &subject.config().argument(name)?.value, false);
            let same: Option<Vec<Terms>> = overlap.same.iter().map(same).collect();
            let Some(same) = same.filter(|_| applies(&overlap.owner, *subject)) else { continue };
            for parent in Parent::itself(*subject, &overlap.owner) {
                owners.entry((parent, Name::default(), same.clone())).or_default().push(*subject);
            }
        }
    }
    for (key, other, link) in others {
        // The link may be to any of the parent's instances, so each must have an owner.
        let Some(owners) = owners.get(key).filter(|owners| owners.len() >= key.0.choices(context, other.visit)) else {
            continue;
        };
        let item =
            side.holds.as_ref().and_then(|path| other.config().arguments_at(path).pop()).map(|(it, _)| &it.value);
        if owners.iter().all(|owner| undoes(*owner, &overlap.owner, item)) {
            let advice = match overlap.owner.holds.as_ref().filter(|_| !overlap.owner.has_link()) {
                Some(name) if overlap.owner.always => {
                    format!(
                        "Set the value in `{name}` instead of in a separate resource, or add it to `ignore_changes`."
                    )
                }
                Some(name) => format!("Use either `{name}` or separate resources, but not both."),
                None => format!("Manage {} in only one of the two resources.", overlap.what),
            };
            report(context, overlap, [owners[0], *other], *link, &advice, || {
                ignore(owners[0], &overlap.owner, item.and_then(name_of))
            });
        }
    }
}

fn name_of(item: &Value) -> Option<&Name> {
    item.as_str().filter(|_| !item.trail.has(Marks::SENSITIVE))
}

/// Whether two items are certainly different. An id that the apply creates differs from every known text.
fn differ(left: &Value, right: &Value) -> bool {
    let texts = [left, right].map(|it| it.text_with_holes());
    let known = |(left, right): &(char, char)| *left != HOLE && *right != HOLE;
    let starts_differ = texts[0].chars().zip(texts[1].chars()).take_while(known).any(|(left, right)| left != right);
    match (left.as_str(), right.as_str()) {
        (Some(left), Some(right)) => left != right,
        (Some(_), None) if right.is_unknown() => true,
        (None, Some(_)) if left.is_unknown() => true,
        _ => starts_differ,
    }
}

/// Whether the owner removes what the other resource adds.
/// `added` names that item, if the other resource has such an argument.
fn undoes(owner: Subject, side: &Side, added: Option<&Value>) -> bool {
    let item = added.map(name_of);
    let (config, Some(name)) = (owner.config(), &side.holds) else { return true };
    let is_ignored = |path: &Vec<Name>| match (&path[..], item.flatten()) {
        ([first, key, ..], Some(item)) if first == name => key == item,
        _ => path.first().is_none_or(|first| first == name),
    };
    let is_spared = |block: &Name| owner.provider_block().is_none_or(|it| it.config.blocks_of(block).next().is_some());
    let is_listed = side.family_of(resource_kind(&owner.plan.address)).is_some();
    let has_field = owner.plan.shape().map_or(is_listed, |shape| shape.field(name).is_some());
    let has_provider = owner.provider_block().is_some();
    if !has_field
        || ignored_paths(owner.declaration()).iter().any(is_ignored)
        || has_provider && side.spared_by.iter().any(is_spared)
    {
        return false;
    }
    let mut written = config
        .blocks_of(name)
        .flat_map(|block| &block.bodies)
        .filter(|(_, premise)| !premise.has(Marks::ASSUMED))
        .peekable();
    match (config.argument(name).map(|argument| &argument.value), item) {
        (None, _) if written.peek().is_none() => side.always && config.blocks_of(name).next().is_none(),
        (None, Some(item)) => {
            let may_be_it =
                |argument: &foreplan_analysis::Argument| item.is_none_or(|item| argument.value.as_str() == Some(item));
            !written.any(|(body, _)| body.arguments.iter().any(may_be_it))
        }
        (None, None) => true,
        // A document that mentions the item may agree with the other resource.
        (Some(value), Some(item)) if value.ty() == foreplan_value::Type::String => {
            item.is_some_and(|item| !value.text_with_holes().contains(item.as_str()))
        }
        (Some(value), _) if value.is_opaque() => false,
        (Some(value), None) => value.as_str().is_none_or(|text| !text.is_empty()),
        // It may list the item too, and then they agree.
        (Some(value), Some(item)) => match (value.entries(), value.items(), item) {
            (Some(entries), _, Some(item)) => entries.iter().all(|(key, _)| key != item),
            (_, Some(items), _) => added.is_some_and(|added| items.iter().all(|it| differ(it, added))),
            _ => false,
        },
    }
}

fn check_only_one(context: &Context, overlap: &Overlap, all: &[(Key, Subject, Site)]) {
    let mut by_parent: FxHashMap<&Key, Vec<(Subject, Site)>> = FxHashMap::default();
    all.iter().for_each(|(key, subject, link)| by_parent.entry(key).or_default().push((*subject, *link)));
    for (key, ..) in all {
        let Some(owners) = by_parent.remove(key) else { continue };
        let [(first, _), .., (last, link)] = owners[..] else { continue };
        // More owners than the parent has instances must share one. Those that say the same do no harm.
        let different: FxHashSet<u64> =
            owners.iter().map(|(subject, _)| content(context, *subject, &overlap.owner)).collect();
        if different.len() > key.0.choices(context, first.visit) {
            for (owner, _) in &owners {
                let other = if owner.plan.address == last.plan.address { first } else { last };
                report(context, overlap, [*owner, other], link, "Merge them into one resource.", || None);
            }
        }
    }
}

/// A hash of the resource's arguments other than its link. A value that is not known counts by its expression.
fn content(context: &Context, subject: Subject, side: &Side) -> u64 {
    let mut hasher = DefaultHasher::new();
    subject.config().for_each_leaf(None, &mut |leaf| {
        let is_in_link = !side.links_all_but.is_empty() && !side.links_all_but.contains(leaf.path[0]);
        if side.link.as_ref() != Some(leaf.path[0]) && !is_in_link {
            let value = leaf.argument.value.without_marks(Marks::all());
            let written =
                (value.holds_opaque() || value.holds_unknown()).then(|| context.value_of(leaf.argument)).flatten();
            (leaf.path, written.as_ref().map(|it| it.text())).hash(&mut hasher);
            value.fingerprint(&mut hasher);
        }
    });
    hasher.finish()
}

fn report(
    context: &Context,
    overlap: &Overlap,
    [owner, other]: [Subject; 2],
    link: Site,
    advice: &str,
    fix: impl FnOnce() -> Option<Fix>,
) {
    let (address, what) = (&owner.plan.address, &overlap.what);
    let owners = match *address == other.plan.address {
        true => format!("The instances of `{address}`"),
        false => format!("`{address}` and `{}`", other.plan.address),
    };
    let prediction = Prediction {
        visit: other.visit,
        forecast: Forecast::new(owners, "undo each other's changes in every apply")
            .explained(format!("They manage {what} of the same object."))
            .with_help(advice),
        caption: format!("`{address}` also manages {what} of this object"),
        downgrade: overlap.case.is_none().then_some(DowngradeReason::OnlyDocumented),
        ..owner.prediction(Outcome::NeverSettles, Severity::Warning, link, &premise(other))
    };
    context.predict(prediction, || fix().into_iter().collect());
}

fn ignore(owner: Subject, side: &Side, item: Option<&Name>) -> Option<Fix> {
    let name = side.holds.as_ref().filter(|_| !side.has_link() && owner.visit.instance.node.is_owned())?;
    let is_map = matches!(owner.plan.shape()?.field(name)?.ty(), foreplan_value::Type::Map(_));
    let entry = match item.filter(|_| is_map).map(|key| foreplan_value::Value::string(key.clone())) {
        Some(key) => {
            let merged = foreplan_schemas::changes::defaults()
                .iter()
                .filter(|it| it.own == *name)
                .map(|it| format!(", {}[{key}]", it.merged));
            format!("{name}[{key}]{}", merged.collect::<String>())
        }
        None => name.to_string(),
    };
    let mut draft = Draft::default();
    draft.add_to_lifecycle(owner.declaration(), "ignore_changes", &entry)?;
    draft.finish(format!("Make `{}` ignore changes to `{}`", owner.plan.address, entry.split(", ").next()?), false)
}
