//! Requests, with their redirects and credentials. No error holds more of a URL than its host.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use regex_lite::Regex;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::{Origin, Url};

use crate::address::{has_credentials, without_credentials};
use crate::digest::sha256_of;
use crate::limits::SizeLimit;
use crate::netrc::Netrc;
use crate::proxy::Proxies;
use crate::retry::{ErrorStatus, retried};

const MAX_REDIRECTS: usize = 10;
const MAX_PAGE_BYTES: u64 = 32 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// Receives the number of bytes that have arrived, and the size of the file if the server gives it.
pub type DownloadProgress<'a> = &'a (dyn Fn(u64, Option<u64>) + Sync);

pub struct HttpClient {
    agent: Agent,
    proxies: Proxies,
    netrc: Netrc,
    timeout: Duration,
}

/// The value of an `Authorization` header.
pub struct Credentials {
    header: String,
    /// The only origin that receives the header, even after a redirect.
    origin: Origin,
}

impl Credentials {
    pub fn token(token: &str, url: &Url) -> Credentials {
        Credentials { header: format!("Bearer {}", token.trim()), origin: url.origin() }
    }

    fn password(user: &[u8], password: &[u8], url: &Url) -> Credentials {
        let encoded = BASE64_STANDARD.encode([user, b":", password].concat());
        Credentials { header: format!("Basic {encoded}"), origin: url.origin() }
    }

    /// Returns the user name and the password that are written in a URL.
    fn in_url(url: &Url) -> Option<Credentials> {
        let [user, password] =
            [url.username(), url.password().unwrap_or_default()].map(|it| percent_decode_str(it).collect::<Vec<u8>>());
        has_credentials(url).then(|| Credentials::password(&user, &password, url))
    }
}

pub struct Page {
    /// The final URL, after redirects.
    pub url: Url,
    /// Whether the request and all its redirects used HTTPS.
    pub is_secure: bool,
    /// The header `X-Terraform-Get`.
    pub source: Option<String>,
    body: Vec<u8>,
}

impl Page {
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    pub fn json(&self) -> Result<serde_json::Value> {
        serde_json::from_slice(&self.body).map_err(|_| anyhow!("{} did not return valid JSON", host_of(&self.url)))
    }
}

impl HttpClient {
    /// `timeout` limits each whole request.
    pub fn new(timeout: Duration) -> HttpClient {
        HttpClient::with_deadline(timeout, Some(timeout))
    }

    /// `timeout` limits only the time in which no data arrives, so a slow but steady download succeeds.
    pub fn for_large_files(timeout: Duration) -> HttpClient {
        HttpClient::with_deadline(timeout, None)
    }

    fn with_deadline(timeout: Duration, deadline: Option<Duration>) -> HttpClient {
        #[expect(deprecated, reason = "the provider with post-quantum key exchange adds minutes of C to each build")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls =
            TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).root_certs(RootCerts::PlatformVerifier);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("foreplan/", env!("CARGO_PKG_VERSION")))
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_resolve(Some(timeout))
            .timeout_per_read(Some(timeout))
            .timeout_global(deadline);
        let proxies = Proxies::from_variables(|name| std::env::var(name).ok());
        HttpClient { agent: config.build().into(), proxies, netrc: Netrc::read(), timeout }
    }

    pub fn page(&self, url: &Url, credentials: Option<Credentials>) -> Result<Page> {
        retried(host_of(url), self.timeout, || self.read_page(url, credentials.as_ref()))
    }

    /// Returns `None` if the server answers "not found".
    pub fn optional_page(&self, url: &Url, credentials: Option<Credentials>) -> Result<Option<Page>> {
        retried(host_of(url), self.timeout, || match self.read_page(url, credentials.as_ref()) {
            Err(error) if error.downcast_ref().is_some_and(ErrorStatus::is_not_found) => Ok(None),
            page => page.map(Some),
        })
    }

    fn read_page(&self, url: &Url, credentials: Option<&Credentials>) -> Result<Page> {
        let (page, mut body) = self.get(url, credentials)?;
        Ok(Page { body: body.with_config().limit(MAX_PAGE_BYTES).read_to_vec()?, ..page })
    }

    /// Downloads a file, and returns its SHA-256 hash.
    pub fn save(&self, url: &Url, file: &Path, limit: SizeLimit, progress: DownloadProgress) -> Result<String> {
        let credentials = self.netrc_credentials(url);
        retried(host_of(url), self.timeout, || {
            let body = self.get(url, credentials.as_ref())?.1;
            let (total, mut body) = (body.content_length(), body.into_reader());
            let (mut target, mut buffer, mut size) = (File::create(file)?, vec![0; 1 << 16], 0);
            loop {
                progress(size, total);
                let count = body.read(&mut buffer).map_err(ureq::Error::from)?;
                if count == 0 {
                    return Ok(sha256_of(file)?);
                }
                size += count as u64;
                limit.check(size, 1)?;
                target.write_all(&buffer[..count])?;
            }
        })
    }

    /// The source that a page names, in its header or in a `meta` element.
    pub fn source_behind(&self, url: &Url) -> Result<String> {
        let page = self.page(url, self.netrc_credentials(url))?;
        let (element, content) = (
            Regex::new(r#"(?i)<meta\s[^>]*name=["']terraform-get["'][^>]*>"#)?,
            Regex::new(r#"(?i)content=["']([^"']*)"#)?,
        );
        let text = page.text();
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

    pub fn netrc_credentials(&self, url: &Url) -> Option<Credentials> {
        let entry = self.netrc.entry_for(url)?;
        Some(Credentials::password(entry.login.as_bytes(), entry.password.as_bytes(), url))
    }

    /// Follows the redirects, and returns the last page with its body still unread.
    fn get(&self, url: &Url, credentials: Option<&Credentials>) -> Result<(Page, Body)> {
        let (mut url, mut is_secure) = (url.clone(), true);
        for _ in 0..=MAX_REDIRECTS {
            is_secure &= url.scheme() == "https";
            let response = self.send(&url, credentials)?;
            let Some(next) = header(&response, "location").filter(|_| response.status().is_redirection()) else {
                let source = header(&response, "x-terraform-get").map(String::from);
                return Ok((Page { url, is_secure, source, body: Vec::new() }, response.into_body()));
            };
            url = url.join(next).context("a redirect has an invalid URL")?;
        }
        bail!("there are too many redirects")
    }

    /// Sends one request. A user name in the URL takes precedence over `credentials`.
    fn send(&self, url: &Url, credentials: Option<&Credentials>) -> Result<Response<Body>> {
        let request = self.agent.get(without_credentials(url).as_str());
        let mut request = request.config().proxy(self.proxies.for_url(url)?).build();
        let written = Credentials::in_url(url);
        if let Some(credentials) = written.as_ref().or(credentials).filter(|it| it.origin == url.origin()) {
            request = request.header("authorization", &credentials.header);
        }
        let response = request.call()?;
        let status = response.status().as_u16();
        ensure!(status < 400, ErrorStatus::new(status, header(&response, "retry-after"), SystemTime::now()));
        Ok(response)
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

pub fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or("the server")
}
