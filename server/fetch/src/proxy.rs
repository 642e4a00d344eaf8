//! Selects the proxy for a request. The variables are read as Go programs, and therefore Terraform, read them.

use std::net::IpAddr;

use anyhow::{Result, anyhow};
use ipnet::IpNet;
use ureq::Proxy;
use url::{Host, Url};

pub struct Proxies {
    http: Option<String>,
    https: Option<String>,
    /// The value of `NO_PROXY`, in lower case.
    exceptions: String,
}

impl Proxies {
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Proxies {
        let read = |name: &str| {
            [name, &name.to_lowercase()].into_iter().filter_map(&variable).find(|value| !value.trim().is_empty())
        };
        Proxies {
            http: read("HTTP_PROXY").or_else(|| read("ALL_PROXY")),
            https: read("HTTPS_PROXY").or_else(|| read("ALL_PROXY")),
            exceptions: read("NO_PROXY").unwrap_or_default().to_lowercase(),
        }
    }

    /// Returns `None` for a direct connection. The error does not quote the address, which may contain a password.
    pub fn for_url(&self, url: &Url) -> Result<Option<Proxy>> {
        let is_direct = is_loopback(url) || self.exceptions.split(',').any(|entry| covers(entry.trim(), url));
        let address = if url.scheme() == "https" { &self.https } else { &self.http };
        let Some(address) = address.as_deref().filter(|_| !is_direct) else { return Ok(None) };
        // Go lets a SOCKS proxy resolve host names, which ureq does only for `socks5h`.
        let proxy = Proxy::new(&address.trim().replacen("socks5://", "socks5h://", 1));
        proxy.map(Some).map_err(|_| anyhow!("the proxy address in the environment is not valid"))
    }
}

/// Whether a request to this URL stays on this machine.
pub fn is_loopback(url: &Url) -> bool {
    url.domain() == Some("localhost") || ip_address(url).is_some_and(|address| address.is_loopback())
}

fn ip_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
        Host::Domain(_) => None,
    }
}

/// Whether one entry of `NO_PROXY` applies to a URL.
fn covers(entry: &str, url: &Url) -> bool {
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
        return ip_address(url).is_some_and(|address| network.contains(&address));
    }
    let (host, port) = entry.rsplit_once(':').unwrap_or((entry, ""));
    if host.is_empty() || !port.is_empty() && port.parse().ok() != url.port_or_known_default() {
        return false;
    }
    let Some(domain) = url.domain() else {
        return host.trim_matches(['[', ']']).parse().ok() == ip_address(url);
    };
    match host.strip_prefix("*.").or_else(|| host.strip_prefix('.')) {
        Some(parent) => domain.ends_with(&format!(".{parent}")),
        None => domain == host || domain.ends_with(&format!(".{host}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(variables: &[(&str, &str)], url: &str) -> Result<Option<Proxy>> {
        let variable = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        Proxies::from_variables(variable).for_url(&Url::parse(url).unwrap())
    }

    #[test]
    fn each_scheme_has_its_own_variable() {
        for (variables, http, https) in [
            (&[("HTTP_PROXY", "http://a:1")][..], Some("a"), None),
            (&[("https_proxy", "b:1")], None, Some("b")),
            (&[("HTTPS_PROXY", "a:1"), ("https_proxy", "b:1")], None, Some("a")),
            (&[("HTTPS_PROXY", ""), ("https_proxy", "b:1")], None, Some("b")),
            (&[("ALL_PROXY", "socks5://a:1"), ("HTTPS_PROXY", "b:1")], Some("a"), Some("b")),
        ] {
            for (url, expected) in [("http://corp.test", http), ("https://corp.test", https)] {
                assert_eq!(selected(variables, url).unwrap().as_ref().map(Proxy::host), expected, "{variables:?}");
            }
        }
    }

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (exceptions, host, is_direct) in [
            ("corp.test", "corp.test", true),
            ("corp.test", "a.b.corp.test", true),
            ("corp.test", "notcorp.test", false),
            (".corp.test", "a.corp.test", true),
            (".corp.test", "corp.test", false),
            ("*.corp.test", "a.corp.test", true),
            ("other.test , CORP.test ,", "corp.test", true),
            ("other.test,", "corp.test.", false),
            ("corp.test:443", "a.corp.test", true),
            ("corp.test:8443", "corp.test", false),
            ("other.test, *", "corp.test", true),
            ("192.0.2.0/24", "192.0.2.7", true),
            ("192.0.2.0/30", "192.0.2.7", false),
            ("192.0.2.7:443", "192.0.2.7", true),
            ("2.7", "192.0.2.7", false),
            ("2001:db8::1", "[2001:db8::1]", true),
            ("[2001:db8::1]:8443", "[2001:db8::1]:8443", true),
            ("", "localhost", true),
            ("", "127.0.0.2", true),
            ("", "[::1]", true),
        ] {
            let proxy = selected(&[("HTTPS_PROXY", "a:1"), ("no_proxy", exceptions)], &format!("https://{host}"));
            assert_eq!(proxy.unwrap().is_none(), is_direct, "{host} with {exceptions}");
        }
    }

    #[test]
    fn a_password_for_the_proxy_is_decoded_and_never_quoted() {
        let proxy = |address| selected(&[("HTTPS_PROXY", address)], "https://corp.test");
        assert_eq!(proxy("http://me:p%40ss@a:1").unwrap().unwrap().password(), Some("p@ss"));
        assert!(!format!("{:#}", proxy("ftp://me:secret@a").unwrap_err()).contains("secret"));
    }
}
