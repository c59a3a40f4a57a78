//! The address rules, which hold with or without a policy.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::policy::Denial;

/// Instance metadata services that are not in a link-local range.
const METADATA: [IpAddr; 3] = [
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)),
    IpAddr::V6(Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254)),
];

/// EKS's pod identity agent, where a cluster has no IPv4.
const POD_AGENT: IpAddr = IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23));

/// Whether this is where machines keep their own credentials: link-local, or a metadata service.
pub fn is_forbidden_address(address: IpAddr) -> bool {
    let address = address.to_canonical();
    let link_local = match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    link_local || address.is_unspecified() || METADATA.contains(&address)
}

/// `scheme://host[:port]` in one spelling, if `url` is an HTTP URL.
pub(crate) fn origin_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    matches!(url.scheme(), "http" | "https").then(|| url.origin().ascii_serialization())
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    url.domain() == Some("localhost") || literal(url).is_some_and(|address| address.is_loopback())
}

/// Whether it may be a service of this machine's, or of its platform's, that gives credentials.
pub(super) fn is_machines_own(url: &Url) -> bool {
    is_loopback(url) || literal(url).is_some_and(|it| is_forbidden_address(it) || it == POD_AGENT)
}

fn literal(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
    }
}

/// What can be decided without asking DNS.
pub(super) fn check_url(url: &Url) -> Result<(), Denial> {
    let host = url.host_str().unwrap_or_default();
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Denial(format!(
            "the URL of {host} may not hold a user name or password"
        )));
    }
    check_addresses(host, literal(url))?;
    match url.scheme() {
        "https" => Ok(()),
        "http" if is_loopback(url) => Ok(()),
        scheme => Err(Denial(format!(
            "{scheme}://{host} is refused: only HTTPS is allowed, except on loopback"
        ))),
    }
}

fn check_addresses(host: &str, addresses: impl IntoIterator<Item = IpAddr>) -> Result<(), Denial> {
    if addresses.into_iter().any(is_forbidden_address) {
        return Err(Denial(format!(
            "{host} is a link-local or metadata address, which is never reached"
        )));
    }
    Ok(())
}

async fn resolve(host: &str) -> io::Result<Vec<SocketAddr>> {
    Ok(tokio::net::lookup_host((host, 0)).await?.collect())
}

/// For a client that has its own resolver. A name that does not resolve passes, since a proxy may
/// know it.
pub(crate) async fn check_resolved(url: &Url) -> Result<(), Denial> {
    let Some(host) = url.domain() else {
        return Ok(());
    };
    let addresses = resolve(host).await.unwrap_or_default();
    check_addresses(host, addresses.iter().map(SocketAddr::ip))
}

/// Checks the very addresses that are then connected to, so a name cannot change in between.
pub(super) struct CheckedResolver;

impl Resolve for CheckedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses = resolve(name.as_str()).await?;
            check_addresses(name.as_str(), addresses.iter().map(SocketAddr::ip))?;
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed(url: &str) -> bool {
        check_url(&Url::parse(url).unwrap()).is_ok()
    }

    #[test]
    fn plain_http_is_for_loopback_only() {
        for url in ["http://127.0.0.2:1", "http://[::1]", "http://LOCALHOST"] {
            assert!(allowed(url), "{url}");
        }
        assert!(allowed("https://10.0.0.1"));
        for url in [
            "http://api.example.com",
            "http://10.0.0.1",
            "http://localhost.example.com",
            "http://127.0.0.1@example.com",
            "https://user:password@example.com",
            "file:///etc/passwd",
        ] {
            assert!(!allowed(url), "{url}");
        }
    }

    #[test]
    fn link_local_is_refused_in_every_spelling() {
        for host in [
            "169.254.169.254",
            "2852039166",
            "0xa9.0xfe.0xa9.0xfe",
            "[::ffff:169.254.169.254]",
            "[fe80::1]",
            "[fd00:ec2::254]",
            "0.0.0.0",
        ] {
            assert!(!allowed(&format!("https://{host}/")), "{host}");
        }
    }

    #[test]
    fn one_link_local_answer_refuses_the_name() {
        let answers = ["192.0.2.1", "169.254.0.1"].map(|address| address.parse().unwrap());
        assert!(check_addresses("api.example.com", [answers[0]]).is_ok());
        assert!(check_addresses("api.example.com", answers).is_err());
    }
}
