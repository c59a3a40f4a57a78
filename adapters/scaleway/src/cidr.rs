//! Address ranges in access rules.

use std::net::IpAddr;

use ipnet::IpNet;
use trueup_adapter_sdk::{Json, Value, Verdict};

/// With a prefix length and without host bits, which reads back the same whether or not the server
/// masks them. What is no range stays as it is, for `check_rules` to name.
pub(crate) fn canonical(text: &str) -> String {
    let range = text
        .parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    range.map_or_else(|_| text.into(), |range| range.trunc().to_string())
}

/// Refuses each known `ip` that is not a range of a family that the list takes.
pub(crate) fn check_rules(rules: &[Value], takes_ipv6: bool, verdict: &mut Verdict) {
    for ip in rules.iter().filter_map(|rule| rule.text("ip")) {
        match ip.parse() {
            Err(_) => verdict.refuse(
                "acl_rules",
                format!("{ip:?} is not an address or a CIDR range"),
            ),
            Ok(IpNet::V6(_)) if !takes_ipv6 => {
                verdict.refuse(
                    "acl_rules",
                    format!("{ip} is IPv6, and this list takes only IPv4"),
                );
            }
            Ok(_) => {}
        }
    }
}
