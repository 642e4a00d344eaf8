//! A mock of every cloud, on loopback. It immediately rejects all requests, except those that providers need in order
//! to start.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, OnceLock};
use std::thread;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

pub const ZERO_UUID: &str = "00000000-0000-0000-0000-000000000000";

/// The addresses of the two servers, which run until the process ends.
#[derive(Debug)]
pub struct RefusingCloud {
    port: u16,
    secure_port: u16,
    certificate: String,
}

impl RefusingCloud {
    /// Stands in for the servers where they cannot run. Nothing listens on its ports.
    pub const UNREACHABLE: &Self = &Self { port: 9, secure_port: 9, certificate: String::new() };

    /// Starts both servers, unless they are already running.
    pub fn start() -> io::Result<&'static Self> {
        static RUNNING: OnceLock<RefusingCloud> = OnceLock::new();
        if let Some(running) = RUNNING.get() {
            return Ok(running);
        }
        let (certificate, tls) = identity().map_err(io::Error::other)?;
        let bind = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
        let (plain, secure) = (bind()?, bind()?);
        let (port, secure_port) = (plain.local_addr()?.port(), secure.local_addr()?.port());
        listen(plain, move |stream| answer(stream, secure_port));
        listen(secure, move |stream| {
            let connection = ServerConnection::new(tls.clone()).map_err(io::Error::other)?;
            answer(StreamOwned::new(connection, stream), secure_port)
        });
        Ok(RUNNING.get_or_init(|| Self { port, secure_port, certificate }))
    }

    /// The host and the port of the plain HTTP server.
    pub fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.host())
    }

    /// The host and the port of the HTTPS server.
    pub fn secure_host(&self) -> String {
        format!("127.0.0.1:{}", self.secure_port)
    }

    /// The certificate of the HTTPS server, as PEM.
    pub fn certificate(&self) -> &str {
        &self.certificate
    }
}

fn identity() -> Result<(String, Arc<ServerConfig>), Box<dyn std::error::Error + Send + Sync>> {
    let identity = rcgen::generate_simple_self_signed([Ipv4Addr::LOCALHOST.to_string()])?;
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    #[expect(deprecated, reason = "it lacks post-quantum key exchange, which a mock on loopback does not need")]
    let tls = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let tls = tls.with_safe_default_protocol_versions()?.with_no_client_auth();
    Ok((identity.cert.pem(), Arc::new(tls.with_single_cert(vec![identity.cert.der().clone()], key.into())?)))
}

fn listen(listener: TcpListener, serve: impl Fn(TcpStream) -> io::Result<()> + Clone + Send + 'static) {
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = serve.clone();
            thread::spawn(move || serve(stream));
        }
    });
}

fn answer(stream: impl Read + Write, secure_port: u16) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).map(|line| line.to_lowercase()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    // Closing with the body unread would reset the connection, and the client would try again.
    io::copy(&mut reader.by_ref().take(length.unwrap_or(0)), &mut io::sink())?;

    let (status, body) = match head.first() {
        Some(request) if request.contains("/metadata/endpoints?api-version=2022") => {
            ("200 OK", azure_endpoints(secure_port))
        }
        // Earlier versions of this API answer with a list.
        Some(request) if request.contains("/metadata/endpoints") => ("200 OK", json!([azure_endpoints(secure_port)])),
        Some(request) if request.contains("/oauth2/") => ("200 OK", azure_token()),
        Some(request) if request.contains("/_ping") => ("200 OK", json!({})),
        Some(request) if request.contains("/auth/token/") => ("200 OK", vault_token()),
        // A table's update plan looks the table up, and ignores only this error.
        _ if head.iter().any(|line| line.starts_with("x-amz-target: dynamodb")) => {
            ("400 Bad Request", json!({ "__type": "ResourceNotFoundException" }))
        }
        _ => ("403 Forbidden", json!({})),
    };
    let (body, stream) = (body.to_string(), reader.get_mut());
    let headers = format!("Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close", body.len());
    stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").as_bytes())?;
    stream.flush()
}

fn azure_endpoints(secure_port: u16) -> serde_json::Value {
    let url = format!("https://127.0.0.1:{secure_port}");
    json!({
        "name": "AzureCloud",
        "authentication": { "loginEndpoint": url, "audiences": [url], "tenant": "common", "identityProvider": "AAD" },
        "resourceManager": url,
        "microsoftGraphResourceId": url,
        "graph": url,
        "batch": url,
        "suffixes": {
            "keyVaultDns": "vault.invalid",
            "mhsmDns": "hsm.invalid",
            "storage": "storage.invalid",
            "synapseAnalytics": "synapse.invalid",
        },
    })
}

fn vault_token() -> serde_json::Value {
    json!({ "auth": { "client_token": "test", "policies": [] }, "data": { "display_name": "test" } })
}

fn azure_token() -> serde_json::Value {
    let claims = json!({ "oid": ZERO_UUID, "tid": ZERO_UUID, "appid": ZERO_UUID });
    let token = ["{}", &claims.to_string(), "unsigned"].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".");
    json!({ "access_token": token, "token_type": "Bearer", "expires_in": 86400 })
}
