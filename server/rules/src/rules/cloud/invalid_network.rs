use foreplan_analysis::{Argument, Config, resource_kind};
use foreplan_schemas::cloud::{Network, Ranges, Spread};
use foreplan_syntax::Name;
use foreplan_value::{Trail, Value};
use ipnet::IpNet;
use rustc_hash::FxHashMap;

use super::identity::{Signer, Terms, referent};
use super::{CloudObject, elements, objects, quoted};
use crate::context::{Context, Rejection};
use crate::finding::{Message, Note};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "invalid-network",
    summary: "The cloud refuses an address range or a choice of zones",
    page: r#"## What it does
Reports:

- A subnet that is outside the address space of its network, or that overlaps another subnet of that network.
- An address range that is too large or too small, or that has host bits where the cloud refuses them.
- An availability zone of another region than the one that the resource is in.
- A load balancer, a database subnet group or a cluster whose subnets are all in one zone.

It compares only the resources of one root module.

## Why it is bad
The plan passes, and the apply stops after it has created part of the network.

## Example
```terraform
resource "aws_vpc" "main" {
  cidr_block = "10.20.0.0/16"
}

resource "aws_subnet" "private" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.21.0.0/24"
}
```
Derive the ranges of subnets from that of their network, with `cidrsubnet` or `cidrsubnets`.
"#,
    check,
};

/// One address range of a resource.
#[derive(Clone)]
struct Range<'a> {
    object: CloudObject<'a>,
    argument: &'a Argument,
    net: IpNet,
    trail: Trail,
}

fn check(context: &Context) {
    let mut by_network: FxHashMap<(*const Ranges, Terms), usize> = FxHashMap::default();
    let mut networks: Vec<Vec<Range>> = Vec::new();
    for object in objects(&context.create).filter(|it| !it.subject.plan.is_imported) {
        for facts in &object.facts.ranges {
            let own = ranges_of(object, &facts.argument);
            own.iter().for_each(|range| check_size(context, facts, range));
            facts.network.iter().for_each(|network| _ = check_containment(context, facts, network, &own));
            let signer = Some(Signer::new(context, object, false)).filter(|_| !facts.link.is_empty());
            if let Some(network) =
                signer.and_then(|it| Some(it.required(&facts.link)?.scope(&facts.scope)?.signature()))
            {
                let index = *by_network.entry((*facts, network.terms)).or_insert(networks.len());
                networks.resize(networks.len().max(index + 1), Vec::new());
                networks[index].extend(own.into_iter().map(|it| Range { trail: it.trail.join(&network.trail), ..it }));
            }
        }
        object.facts.zone_arguments.iter().for_each(|path| check_zones(context, object, path));
        object.facts.spreads.iter().for_each(|spread| _ = check_spread(context, object, spread));
    }
    networks.into_iter().for_each(|ranges| check_overlaps(context, ranges));
}

fn parsed(value: &Value) -> Option<IpNet> {
    value.as_str()?.parse().ok()
}

fn ranges_of<'a>(object: CloudObject<'a>, name: &str) -> Vec<Range<'a>> {
    let Some(argument) = object.subject.config().argument(name) else { return Vec::new() };
    let range = |value: Value| Some(Range { object, argument, net: parsed(&value)?, trail: value.trail });
    elements(&argument.value).into_iter().filter_map(range).collect()
}

impl<'a> Range<'a> {
    /// Such as "the range `10.0.0.0/24`".
    fn described(&self) -> String {
        quoted(&self.net.to_string(), &self.trail).map_or("the range".into(), |text| format!("the range {text}"))
    }

    /// `problem` completes a sentence whose subject is the range.
    fn refusal(&self, context: &Context, problem: &str, details: Message, trail: &Trail) -> Rejection<'a> {
        let summary = format!(
            "The apply will fail because {} of `{}` {problem}.",
            self.described(),
            self.object.subject.plan.address
        );
        self.object.refusal(context, self.argument, Message { summary, ..details }, &self.trail.join(trail))
    }
}

fn check_size(context: &Context, facts: &Ranges, range: &Range) {
    let ([shortest, longest], length) = (facts.prefix, range.net.prefix_len());
    let is_version_4 = matches!(range.net, IpNet::V4(_));
    let limits = || Message::default().explained(format!("Its prefix length must be from {shortest} to {longest}."));
    let (problem, details) = if is_version_4 && length > longest {
        ("is too small", limits())
    } else if is_version_4 && length < shortest {
        ("is too large", limits())
    } else if facts.exact && range.net != range.net.trunc() {
        let start = quoted(&range.net.trunc().to_string(), &range.trail);
        let help = start.map(|text| format!("The range that contains this address is {text}.")).unwrap_or_default();
        (
            "has host bits",
            Message::default().explained("A range must be written with its first address.").with_help(help),
        )
    } else {
        return;
    };
    context.reject(range.refusal(context, problem, details, &Trail::EMPTY), |_| Vec::new());
}

fn check_containment(context: &Context, facts: &Ranges, network: &Network, ranges: &[Range]) -> Option<()> {
    let (address, config, link) = network_of(context, ranges.first()?.object, facts, network)?;
    let space = &config.argument(&network.argument)?.value;
    let nets: Vec<IpNet> = elements(space).iter().map(parsed).collect::<Option<_>>()?;
    for range in ranges.iter().filter(|range| !nets.iter().any(|net| net.contains(&range.net))) {
        if network.extended_by.as_ref().is_some_and(|kind| may_have(context, kind)) {
            return None;
        }
        let trail = space.deep_trail().join(&link);
        let listed = quoted(&nets.iter().map(IpNet::to_string).collect::<Vec<_>>().join(", "), &trail);
        let details = Message::default()
            .explained(listed.map(|text| format!("The address space of `{address}` is {text}.")).unwrap_or_default())
            .with_help(format!("Choose a range inside `{address}`, or extend its address space."));
        context.reject(range.refusal(context, "is outside its network", details, &trail), |_| Vec::new());
    }
    Some(())
}

/// The address and the arguments of a subnet's network, with the trail of the link to it.
fn network_of<'a>(
    context: &'a Context<'a>,
    subnet: CloudObject<'a>,
    facts: &Ranges,
    network: &Network,
) -> Option<(&'a Name, &'a Config, Trail)> {
    if network.named_by.is_empty() {
        let link = &subnet.subject.config().argument(facts.link.first()?)?.value;
        let (address, config) = referent(context, subnet.subject.visit, link)?;
        return (resource_kind(address) == network.resource).then(|| (address, config, link.trail.clone()));
    }
    let signature =
        |object, names| Some(Signer::new(context, object, false).required(names)?.scope(&facts.scope)?.signature());
    let link = signature(subnet, &facts.link)?;
    let is_it = |it: &CloudObject<'a>| signature(*it, &network.named_by).is_some_and(|own| own.terms == link.terms);
    let found = objects(&context.create).filter(|it| it.kind() == network.resource).find(is_it)?;
    Some((&found.subject.plan.address, found.subject.config(), link.trail))
}

/// Whether the root has an instance of a resource type, or a module that may have one.
fn may_have(context: &Context, kind: &str) -> bool {
    let calls = context.create.visits.iter().flat_map(|visit| visit.instance.calls());
    calls.flat_map(|call| &call.instances).any(|instance| instance.module.is_none())
        || context.create.subjects().any(|subject| resource_kind(&subject.plan.address) == kind)
}

fn check_overlaps(context: &Context, mut ranges: Vec<Range>) {
    // Two ranges overlap only if one contains the other, and the larger one then comes first.
    ranges.sort_by_key(|range| range.net.trunc());
    let mut outer: Option<&Range> = None;
    for range in &ranges {
        let Some(other) = outer.filter(|outer| outer.net.contains(&range.net)) else {
            outer = Some(range);
            continue;
        };
        let details = Message::default()
            .explained(format!("It overlaps {} of `{}`, in the same network.", other.described(), other.object.name()))
            .with_help("`cidrsubnets` divides a range into parts of different sizes that do not overlap.");
        let trail = other.trail.join(&other.object.premise()).join(&range.object.premise());
        let rejection = range.refusal(context, "is already in use", details, &trail);
        let address = &other.object.subject.plan.address;
        let note =
            Note { message: "the other range".into(), location: other.object.place_of(context, Some(other.argument)) };
        let (also, notes) =
            (*address != range.object.subject.plan.address).then(|| (address.to_string(), note)).into_iter().unzip();
        context.reject(Rejection { also, notes, ..rejection }, |_| Vec::new());
    }
}

/// The region of an ordinary zone, such as `eu-west-1` for `eu-west-1a`. Zones at the edge have longer names.
fn region_of(zone: &str) -> Option<&str> {
    let region = zone.strip_suffix(|last: char| last.is_ascii_lowercase())?;
    let (words, number) = region.rsplit_once('-')?;
    let is_plain = words.contains('-') && words.chars().all(|it| it.is_ascii_lowercase() || it == '-');
    (is_plain && number.parse::<u8>().is_ok()).then_some(region)
}

fn check_zones(context: &Context, object: CloudObject, path: &str) {
    let (config, provider) = (object.subject.config(), object.subject.provider_block());
    let settings = provider.filter(|it| it.declaration.attribute("for_each").is_none()).map(|it| it.config);
    let Some(region) = config.argument("region").or_else(|| settings?.argument("region")).map(|it| &it.value) else {
        return;
    };
    let Some(name) = region.as_str().filter(|name| !name.is_empty()) else { return };
    for (argument, premise) in config.arguments_at(path) {
        for zone in elements(&argument.value) {
            let Some(text) = zone.as_str().filter(|text| region_of(text).is_some_and(|it| it != name)) else {
                continue;
            };
            let trail = zone.trail.join(&region.trail).join(&premise);
            let zone = quoted(text, &trail).map_or("a zone".into(), |text| format!("the zone {text}"));
            let message = Message::new(format!(
                "The apply will fail because {zone} of `{}` is in another region.",
                object.subject.plan.address
            ))
            .explained(quoted(name, &trail).map(|name| format!("The resource is in {name}.")).unwrap_or_default())
            .with_help("Build the names of zones from the region, or read them from a data source.");
            context.reject(object.refusal(context, argument, message, &trail), |_| Vec::new());
        }
    }
}

fn check_spread(context: &Context, object: CloudObject, spread: &Spread) -> Option<()> {
    let config = object.subject.config();
    let condition = spread.when.as_ref().and_then(|[name, wanted]| Some((&config.argument(name)?.value, wanted)));
    let (argument, premise) = config
        .arguments_at(&spread.argument)
        .pop()
        .filter(|_| condition.is_none_or(|(value, wanted)| value.as_str() == Some(wanted)))?;
    let zone_of =
        |subnet: &Value| Some(&referent(context, object.subject.visit, subnet)?.1.argument(&spread.zone)?.value);
    let zones: Vec<&Value> = argument.value.items()?.iter().map(zone_of).collect::<Option<_>>()?;
    let zone = zones
        .first()?
        .as_str()
        .filter(|first| region_of(first).is_some() && zones.iter().all(|it| it.as_str() == Some(first)))?;
    let trails = zones.iter().copied().chain(condition.map(|(value, _)| value)).map(|value| &value.trail);
    let trail = trails.collect::<Trail>().join(&premise).join(&argument.value.deep_trail());
    let message = Message::new(format!(
        "The apply will fail because the subnets of `{}` are in only one zone.",
        object.subject.plan.address
    ))
    .explained(quoted(zone, &trail).map(|zone| format!("That zone is {zone}.")).unwrap_or_default())
    .with_help("Use subnets in at least two zones.");
    context.reject(object.refusal(context, argument, message, &trail), |_| Vec::new());
    Some(())
}
