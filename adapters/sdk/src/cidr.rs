//! Address ranges, as allow lists hold them.

use std::net::IpAddr;

fn parse(range: &str) -> Option<(IpAddr, u8)> {
    let (address, length) = range.split_once('/').unzip();
    let address: IpAddr = address.unwrap_or(range).parse().ok()?;
    let bits = if address.is_ipv4() { 32 } else { 128 };
    let length = length.map_or(Ok(bits), str::parse).ok()?;
    (length <= bits).then_some((address, length))
}

/// Whether it is an address, with or without a prefix length.
pub fn is_valid(range: &str) -> bool {
    parse(range).is_some()
}

/// Gives a bare address its full prefix length. What is not a range is left as it is.
///
/// ```
/// use trueup_adapter_sdk::cidr::canonical;
///
/// assert_eq!(canonical("192.0.2.7"), "192.0.2.7/32");
/// assert_eq!(canonical("2001:DB8:0::/48"), "2001:db8::/48");
/// ```
pub fn canonical(range: &str) -> String {
    parse(range).map_or_else(
        || range.into(),
        |(address, length)| format!("{address}/{length}"),
    )
}
