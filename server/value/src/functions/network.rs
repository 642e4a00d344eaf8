//! Functions over IP addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::{Invocation, Signature, define};
use crate::Value;
use crate::error::{Result, fail};

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define(
            "cidrhost(prefix: string, host: number) string",
            "The address of a numbered host in a network.",
            |call, it| with_network(call, it, cidrhost),
        ),
        define("cidrnetmask(prefix: string) string", "The mask of an IPv4 network, in dotted form.", |call, it| {
            with_network(call, it, |network, _| match network {
                IpNet::V4(network) => Ok(Value::string(network.netmask().to_string())),
                IpNet::V6(_) => fail("an IPv6 network has no mask"),
            })
        }),
        define(
            "cidrsubnet(prefix: string, bits: number, index: number) string",
            "A numbered subnet of a network.",
            |call, it| with_network(call, it, cidrsubnet),
        ),
        define(
            "cidrsubnets(prefix: string, ...bits: number) list(string)",
            "Consecutive subnets of a network.",
            |call, it| with_network(call, it, cidrsubnets),
        ),
        define(
            "cidrcontains(prefix: string, other: string) bool",
            "Whether a network contains an address or another network.",
            |call, it| {
                if is_unusual(it[1].text()) { call.unmodelled() } else { with_network(call, it, cidrcontains) }
            },
        )
        .since(None, Some(7))
        .nullable(),
    ]
}

/// Leading zeros, and IPv4 inside IPv6, which Terraform reads and prints in ways of its own.
fn is_unusual(text: &str) -> bool {
    let has_leading_zero = |part: &str| part.len() > 1 && part.starts_with('0');
    if text.contains(':') {
        text.contains('.') || text.starts_with("::") && !text.starts_with("::/")
    } else {
        text.split(['.', '/']).any(has_leading_zero)
    }
}

fn with_network(call: &Invocation, arguments: &[Value], run: fn(IpNet, &[Value]) -> Result<Value>) -> Result<Value> {
    let is_negative = arguments[1..].iter().any(|it| it.as_number().is_some_and(|it| it.is_negative()));
    if is_unusual(arguments[0].text()) || is_negative && call.function.name == "cidrsubnet" {
        return call.unmodelled();
    }
    match arguments[0].text().parse::<IpNet>() {
        Ok(network) => run(network.trunc(), &arguments[1..]),
        Err(_) => fail("the prefix is not in CIDR notation"),
    }
}

fn integer(value: &Value) -> Result<BigInt> {
    value.numeric()?.as_integer().map_or_else(|| fail("a whole number is required"), Ok)
}

/// The number of addresses under a prefix of this length.
fn size(network: IpNet, length: u8) -> BigInt {
    BigInt::from(1) << (network.max_prefix_len() - length)
}

fn address(network: IpNet, offset: &BigInt) -> Result<IpAddr> {
    let Some(offset) = offset.to_u128().filter(|_| *offset < size(network, network.prefix_len())) else {
        return fail("the network is too small for the requested host or subnet");
    };
    Ok(match network.addr() {
        IpAddr::V4(start) => Ipv4Addr::from_bits(start.to_bits() + offset as u32).into(),
        IpAddr::V6(start) => Ipv6Addr::from_bits(start.to_bits() + offset).into(),
    })
}

fn extended(network: IpNet, bits: &Value) -> Result<u8> {
    let length = u8::try_from(bits.whole()?).ok().and_then(|bits| bits.checked_add(network.prefix_len()));
    length
        .filter(|length| *length <= network.max_prefix_len())
        .map_or_else(|| fail("the new prefix would be longer than the address"), Ok)
}

fn cidrhost(network: IpNet, arguments: &[Value]) -> Result<Value> {
    let host = integer(&arguments[0])?;
    let offset = if host.is_negative() { size(network, network.prefix_len()) + host } else { host };
    Ok(Value::string(address(network, &offset)?.to_string()))
}

fn cidrsubnet(network: IpNet, arguments: &[Value]) -> Result<Value> {
    let length = extended(network, &arguments[0])?;
    Ok(Value::string(format!("{}/{length}", address(network, &(integer(&arguments[1])? * size(network, length)))?)))
}

fn cidrsubnets(network: IpNet, arguments: &[Value]) -> Result<Value> {
    let (mut free, mut subnets) = (BigInt::from(0), Vec::new());
    for bits in arguments {
        if !(1..=32).contains(&bits.whole()?) {
            return fail("each subnet must add from 1 to 32 bits");
        }
        if network.addr().is_unspecified() {
            return fail("the network cannot start at address zero");
        }
        let length = extended(network, bits)?;
        let start = num_integer::Integer::next_multiple_of(&free, &size(network, length));
        subnets.push(format!("{}/{length}", address(network, &start)?));
        free = start + size(network, length);
    }
    Ok(Value::strings(subnets))
}

fn cidrcontains(network: IpNet, arguments: &[Value]) -> Result<Value> {
    let text = arguments[0].text();
    match text.parse::<IpAddr>().map(IpNet::from).or_else(|_| text.parse::<IpNet>()) {
        Ok(other) if other.max_prefix_len() == network.max_prefix_len() => Ok(Value::bool(network.contains(&other))),
        _ => fail("the second argument is not an address or a prefix of the same family"),
    }
}
