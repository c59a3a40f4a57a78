//! IP address ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use bigdecimal::num_bigint::BigInt;
use ipnet::IpNet;

use super::signature::Shape::{Bool, Num, Str, Strs};
use super::signature::{Call, Function, function, invalid, strings};
use crate::Value;
use crate::error::Result;

pub(super) const TABLE: &[Function] = &[
    function("cidrcontains", &[Str, Str], Bool, contains),
    function("cidrhost", &[Str, Num], Str, host),
    function("cidrnetmask", &[Str], Str, netmask),
    function("cidrsubnet", &[Str, Num, Num], Str, subnet),
    function("cidrsubnets", &[Str], Strs, subnets).variadic(Num),
];

fn network(text: &str) -> Result<IpNet> {
    // Terraform reads an octet with leading zeros as decimal.
    let octets: Vec<_> = text
        .split_inclusive(['.', '/'])
        .map(|part| {
            let zeros = part.len() - part.trim_start_matches('0').len();
            let digits = part.bytes().take_while(u8::is_ascii_digit).count();
            &part[zeros.min(digits.saturating_sub(1))..]
        })
        .collect();
    let parsed = octets
        .concat()
        .parse::<IpNet>()
        .map_err(|_| invalid(format!("{text:?} is not a range such as \"10.0.0.0/16\"")))?;
    Ok(parsed.trunc())
}

/// How many addresses a range of the same family has with this prefix length.
fn span(network: IpNet, prefix: u8) -> BigInt {
    BigInt::from(1) << (network.max_prefix_len() - prefix)
}

/// The address this far into the range, if it reaches so far.
fn address(network: IpNet, offset: &BigInt) -> Option<IpAddr> {
    let offset = u128::try_from(offset)
        .ok()
        .filter(|_| *offset < span(network, network.prefix_len()))?;
    Some(match network.network() {
        IpAddr::V4(start) => Ipv4Addr::from_bits(start.to_bits() + offset as u32).into(),
        IpAddr::V6(start) => Ipv6Addr::from_bits(start.to_bits() + offset).into(),
    })
}

fn whole(call: &Call, at: usize) -> Result<BigInt> {
    call.number(at)?
        .as_integer()
        .ok_or_else(|| invalid(format!("{} is not a whole number", call[at])))
}

fn extended_prefix(network: IpNet, bits: usize) -> Result<u8> {
    let prefix = u8::try_from(bits)
        .ok()
        .and_then(|bits| bits.checked_add(network.prefix_len()));
    prefix
        .filter(|prefix| *prefix <= network.max_prefix_len())
        .ok_or_else(|| invalid(format!("{network} has no room for {bits} more bits")))
}

fn contains(call: &mut Call) -> Result<Value> {
    let outer = network(call.text(0)?)?;
    let inner = call
        .text(1)?
        .parse::<IpAddr>()
        .map(IpNet::from)
        .or_else(|_| network(call.text(1)?))?;
    if outer.max_prefix_len() != inner.max_prefix_len() {
        return Err(invalid("one is IPv4 and the other IPv6"));
    }
    Ok(outer.contains(&inner).into())
}

fn host(call: &mut Call) -> Result<Value> {
    let (network, mut offset) = (network(call.text(0)?)?, whole(call, 1)?);
    if call.number(1)?.sign().is_lt() {
        offset += span(network, network.prefix_len());
    }
    let address = address(network, &offset)
        .ok_or_else(|| invalid(format!("{network} has no host number {}", call[1])))?;
    Ok(address.to_string().into())
}

fn netmask(call: &mut Call) -> Result<Value> {
    match network(call.text(0)?)? {
        IpNet::V4(network) => Ok(network.netmask().to_string().into()),
        IpNet::V6(_) => Err(invalid("only IPv4 ranges have a netmask")),
    }
}

fn subnet(call: &mut Call) -> Result<Value> {
    let network = network(call.text(0)?)?;
    let prefix = extended_prefix(network, call.size(1)?)?;
    let start = address(network, &(whole(call, 2)? * span(network, prefix)));
    let start = start.ok_or_else(|| {
        invalid(format!(
            "{network} has no /{prefix} subnet number {}",
            call[2]
        ))
    })?;
    Ok(format!("{start}/{prefix}").into())
}

fn subnets(call: &mut Call) -> Result<Value> {
    let network = network(call.text(0)?)?;
    let (mut used, mut ranges) = (BigInt::ZERO, Vec::new());
    for at in 1..call.arguments.len() {
        if call.size(at)? == 0 {
            return Err(invalid("each subnet must add at least one bit"));
        }
        let prefix = extended_prefix(network, call.size(at)?)?;
        let size = span(network, prefix);
        let offset = (used + &size - 1) / &size * &size;
        let start = address(network, &offset)
            .ok_or_else(|| invalid(format!("{network} has no room left for a /{prefix}")))?;
        ranges.push(format!("{start}/{prefix}"));
        used = offset + size;
    }
    Ok(strings(ranges))
}
