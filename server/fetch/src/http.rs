//! Requests, with their redirects and retries. No error holds more of a URL than its host.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex_lite::Regex;
use sha2::{Digest, Sha256};
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::{Origin, Url};

use crate::cache::{MAX_BYTES, too_large};

const MAX_REDIRECTS: usize = 10;
const MAX_PAGE_BYTES: u64 = 32 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// The pause before each retry.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

pub struct HttpClient(Agent);

pub struct RegistryToken<'a> {
    pub secret: &'a str,
    /// The only origin that receives the token, even after a redirect.
    pub origin: Origin,
}

pub struct Page {
    /// The final URL, after redirects.
    pub url: Url,
    /// The header `X-Terraform-Get`.
    pub source: Option<String>,
    body: Vec<u8>,
}

impl Page {
    pub fn json(&self) -> Result<serde_json::Value> {
        serde_json::from_slice(&self.body).map_err(|_| anyhow!("{} did not return valid JSON", host_of(&self.url)))
    }
}

impl HttpClient {
    pub fn new(timeout: Duration) -> HttpClient {
        #[expect(deprecated, reason = "the provider with post-quantum key exchange adds minutes of C to each build")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls =
            TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).root_certs(RootCerts::PlatformVerifier);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("foreplan/", env!("CARGO_PKG_VERSION")))
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(timeout));
        HttpClient(config.build().into())
    }

    pub fn page(&self, url: &Url, token: Option<RegistryToken>) -> Result<Page> {
        retried(url, || {
            let (url, mut response) = self.get(url, token.as_ref())?;
            let source = header(&response, "x-terraform-get").map(String::from);
            Ok(Page { url, source, body: response.body_mut().with_config().limit(MAX_PAGE_BYTES).read_to_vec()? })
        })
    }

    /// Downloads a file, and returns its SHA-256 hash.
    pub fn save(&self, url: &Url, file: &Path) -> Result<String> {
        retried(url, || {
            let mut body = self.get(url, None)?.1.into_body().into_reader().take(MAX_BYTES + 1);
            let size = io::copy(&mut body, &mut File::create(file)?).map_err(ureq::Error::from)?;
            ensure!(size <= MAX_BYTES, too_large());
            let mut hasher = Sha256::new();
            io::copy(&mut File::open(file)?, &mut hasher)?;
            Ok(format!("{:x}", hasher.finalize()))
        })
    }

    /// The source that a page names, in its header or in a `meta` element.
    pub fn source_behind(&self, url: &Url) -> Result<String> {
        let page = self.page(url, None)?;
        let (element, content) = (
            Regex::new(r#"(?i)<meta\s[^>]*name=["']terraform-get["'][^>]*>"#)?,
            Regex::new(r#"(?i)content=["']([^"']*)"#)?,
        );
        let text = String::from_utf8_lossy(&page.body);
        let in_body = || Some(content.captures(element.find(&text)?.as_str())?[1].replace("&amp;", "&"));
        resolved(
            &page.url,
            &page
                .source
                .clone()
                .or_else(in_body)
                .context("the address is not an archive, and its page does not name a module source")?,
        )
    }

    fn get(&self, url: &Url, token: Option<&RegistryToken>) -> Result<(Url, Response<Body>)> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.0.get(url.as_str());
            if let Some(token) = token.filter(|token| token.origin == url.origin()) {
                request = request.header("authorization", format!("Bearer {}", token.secret.trim()));
            }
            let response = request.call()?;
            let Some(next) = header(&response, "location").filter(|_| response.status().is_redirection()) else {
                return Ok((url, response));
            };
            url = url.join(next).context("a redirect has an invalid URL")?;
        }
        bail!("there are too many redirects")
    }
}

/// A source that a server gives may be relative to the request.
pub fn resolved(request: &Url, source: &str) -> Result<String> {
    let is_relative = ["/", "./", "../"].iter().any(|start| source.starts_with(start));
    Ok(if is_relative { request.join(source)?.into() } else { source.into() })
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or("the server")
}

fn retried<T>(url: &Url, attempt: impl Fn() -> Result<T>) -> Result<T> {
    let is_temporary = |error: &anyhow::Error| match error.downcast_ref() {
        Some(ureq::Error::StatusCode(status)) => matches!(status, 408 | 429 | 500..),
        // A certificate that is refused comes as invalid data.
        Some(ureq::Error::Io(error)) => !matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::TimedOut),
        Some(ureq::Error::ConnectionFailed | ureq::Error::Protocol(_)) => true,
        _ => false,
    };
    let mut result = attempt();
    for pause in PAUSES {
        if result.as_ref().is_err_and(is_temporary) {
            thread::sleep(pause);
            result = attempt();
        }
    }
    let host = host_of(url);
    result.map_err(|error| match error.downcast_ref() {
        Some(ureq::Error::StatusCode(status @ (401 | 403))) => {
            anyhow!(
                "{host} denied access (HTTP {status}); for a private registry, set a token in `TF_TOKEN_*` \
                or in the credentials file"
            )
        }
        Some(ureq::Error::StatusCode(404)) => anyhow!("{host} returned \"not found\" (HTTP 404)"),
        Some(ureq::Error::StatusCode(status)) => anyhow!("{host} returned HTTP {status}"),
        Some(ureq::Error::Timeout(_)) => anyhow!("{host} timed out"),
        Some(ureq::Error::BadUri(_) | ureq::Error::Http(_)) => {
            anyhow!("the address or the token for {host} is not valid")
        }
        _ => error.context(format!("cannot download from {host}")),
    })
}
