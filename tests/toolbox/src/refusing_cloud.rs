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

/// Fixed ports keep runs alike, and the namespace keeps them free.
pub const HTTP_PORT: u16 = 8080;
pub const HTTPS_PORT: u16 = 8443;
pub const ZERO_UUID: &str = "00000000-0000-0000-0000-000000000000";

/// Starts both servers unless they run already, and gives the certificate to trust, as PEM.
pub(crate) fn start() -> io::Result<&'static str> {
    static CERTIFICATE: OnceLock<String> = OnceLock::new();
    if let Some(certificate) = CERTIFICATE.get() {
        return Ok(certificate);
    }
    if !crate::in_namespace() {
        return Err(io::Error::other("providers may only run cut off from the network"));
    }
    let (certificate, tls) = identity().map_err(io::Error::other)?;

    listen(HTTP_PORT, answer)?;
    listen(HTTPS_PORT, move |stream| {
        answer(StreamOwned::new(ServerConnection::new(tls.clone()).map_err(io::Error::other)?, stream))
    })?;
    Ok(CERTIFICATE.get_or_init(|| certificate))
}

fn identity() -> Result<(String, Arc<ServerConfig>), Box<dyn std::error::Error + Send + Sync>> {
    let identity = rcgen::generate_simple_self_signed([Ipv4Addr::LOCALHOST.to_string()])?;
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    #[expect(deprecated, reason = "it lacks post-quantum key exchange, which a mock on loopback does not need")]
    let tls = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let tls = tls.with_safe_default_protocol_versions()?.with_no_client_auth();
    Ok((identity.cert.pem(), Arc::new(tls.with_single_cert(vec![identity.cert.der().clone()], key.into())?)))
}

/// What points aws, azurerm and google at these servers. `settings` are the names in the `provider` blocks.
pub(crate) fn variables<'a>(settings: impl IntoIterator<Item = &'a str>) -> Vec<(String, String)> {
    let (url, host) = (format!("http://127.0.0.1:{HTTP_PORT}"), format!("127.0.0.1:{HTTPS_PORT}"));
    let fixed = [
        ("HTTPS_PROXY", url.as_str()),
        ("AWS_MAX_ATTEMPTS", "1"),
        ("ARM_METADATA_HOSTNAME", &host),
        ("ARM_SUBSCRIPTION_ID", ZERO_UUID),
        ("ARM_TENANT_ID", ZERO_UUID),
        ("ARM_CLIENT_ID", ZERO_UUID),
        ("ARM_CLIENT_SECRET", "test"),
        ("ARM_PROVIDER_ENHANCED_VALIDATION", "false"),
        ("ARM_RESOURCE_PROVIDER_REGISTRATIONS", "none"),
        ("GOOGLE_OAUTH_ACCESS_TOKEN", "test"),
    ];
    let endpoints = settings.into_iter().filter(|name| name.ends_with("_custom_endpoint"));
    let endpoints = endpoints.map(|name| (format!("GOOGLE_{}", name.to_uppercase()), format!("{url}/v1/")));
    fixed.into_iter().map(|(name, value)| (name.into(), value.into())).chain(endpoints).collect()
}

fn listen(port: u16, serve: impl Fn(TcpStream) -> io::Result<()> + Clone + Send + 'static) -> io::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = serve.clone();
            thread::spawn(move || serve(stream));
        }
    });
    Ok(())
}

fn answer(stream: impl Read + Write) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).map(|line| line.to_lowercase()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    // Closing with the body unread would reset the connection, and the client would try again.
    io::copy(&mut reader.by_ref().take(length.unwrap_or(0)), &mut io::sink())?;

    let (status, body) = match head.first() {
        Some(request) if request.contains("/metadata/endpoints?api-version=2022") => ("200 OK", azure_endpoints()),
        // Earlier versions of this API answer with a list.
        Some(request) if request.contains("/metadata/endpoints") => ("200 OK", json!([azure_endpoints()])),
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

fn azure_endpoints() -> serde_json::Value {
    let url = format!("https://127.0.0.1:{HTTPS_PORT}");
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
