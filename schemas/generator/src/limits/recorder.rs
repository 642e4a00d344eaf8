//! A server on loopback that refuses every request of an AWS client, and keeps its fields.

use std::sync::mpsc::{self, Receiver};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// No client retries an error that it does not know.
const REFUSAL: &str = r#"{"__type":"Recorded"}"#;

/// What identifies the operation of a request.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Call {
    /// The ID of the service, as the client gives it in `User-Agent`.
    pub service: String,
    /// None in a REST protocol, where the method and the URL identify the operation.
    pub operation: Option<String>,
    pub method: String,
    pub segments: Vec<String>,
    pub query_names: Vec<String>,
}

/// A place in a request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Field {
    /// By its position in the path of the URL.
    Segment(usize),
    /// A header, or a parameter of the URL.
    Parameter(String),
    /// By the names that lead to it. Positions in lists are left out.
    Value(Vec<String>),
    /// A key of the object to which these names lead.
    Key(Vec<String>),
}

pub struct Request {
    pub call: Call,
    fields: Vec<(Field, String)>,
}

pub struct Recorder {
    port: u16,
    requests: Receiver<Request>,
}

impl Recorder {
    /// The server runs until the process ends.
    pub fn start() -> Result<Self> {
        let server = tiny_http::Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?;
        let port = server.server_addr().to_ip().context("the server has no port")?.port();
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let headers = request.headers().iter().map(|it| (it.field.to_string(), it.value.to_string())).collect();
                let mut body = Vec::new();
                if request.as_reader().read_to_end(&mut body).is_ok() {
                    let _ = sender.send(Request::parse(request.method().as_str(), request.url(), headers, &body));
                }
                let _ = request.respond(tiny_http::Response::from_string(REFUSAL).with_status_code(400));
            }
        });
        Ok(Self { port, requests })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The requests since the previous call.
    pub fn take(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }
}

impl Request {
    pub fn parse(method: &str, url: &str, headers: Vec<(String, String)>, body: &[u8]) -> Self {
        let header = |name: &str| headers.iter().find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, it)| it);
        // A request that came through the proxy setting has the host in its URL.
        let url = url.strip_prefix("http://").and_then(|it| it.split_once('/')).map_or(url, |(_, path)| path);
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let segments: Vec<String> = path.split('/').filter(|it| !it.is_empty()).map(String::from).collect();
        let query: Vec<(String, String)> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let content_type = header("content-type").map_or("", String::as_str);
        let mut fields = body_fields(content_type, body);

        let action = fields.iter().find(|(field, _)| *field == Field::Value(vec!["Action".into()]));
        let operation = match content_type {
            "application/cbor" => segments.last().map(String::as_str),
            "application/x-www-form-urlencoded" => action.map(|(_, name)| name.as_str()),
            _ => header("x-amz-target").and_then(|target| target.rsplit('.').next()),
        };
        let service = header("user-agent").and_then(|it| it.split_once(" api/")?.1.split('#').next());
        let call = Call {
            service: service.unwrap_or_default().into(),
            operation: operation.map(String::from),
            method: method.into(),
            segments: segments.clone(),
            query_names: query.iter().map(|(name, _)| name.clone()).collect(),
        };
        fields.extend(segments.into_iter().enumerate().map(|(index, text)| (Field::Segment(index), text)));
        fields.extend(query.into_iter().chain(headers).map(|(name, text)| (Field::Parameter(name), text)));
        Self { call, fields }
    }

    pub fn field_with(&self, text: &str) -> Option<&Field> {
        self.fields.iter().find(|(_, value)| value == text).map(|(field, _)| field)
    }
}

fn body_fields(content_type: &str, body: &[u8]) -> Vec<(Field, String)> {
    match content_type {
        "application/x-www-form-urlencoded" => {
            let names = |key: &str| key.split('.').filter(|it| it.parse::<u32>().is_err()).map(String::from).collect();
            form_urlencoded::parse(body).map(|(key, text)| (Field::Value(names(&key)), text.into_owned())).collect()
        }
        "application/xml" => xml_fields(&String::from_utf8_lossy(body)),
        "application/cbor" => json_fields(&ciborium::from_reader(body).unwrap_or_default(), &[]),
        _ => json_fields(&serde_json::from_slice(body).unwrap_or_default(), &[]),
    }
}

fn json_fields(value: &Json, names: &[String]) -> Vec<(Field, String)> {
    match value {
        Json::String(text) => vec![(Field::Value(names.to_vec()), text.clone())],
        Json::Number(number) => {
            Vec::from_iter(number.as_f64().map(|it| (Field::Value(names.to_vec()), it.to_string())))
        }
        Json::Array(items) => items.iter().flat_map(|item| json_fields(item, names)).collect(),
        Json::Object(members) => {
            let keys = members.keys().map(|name| (Field::Key(names.to_vec()), name.clone()));
            let inner =
                members.iter().flat_map(|(name, it)| json_fields(it, &[names, std::slice::from_ref(name)].concat()));
            keys.chain(inner).collect()
        }
        Json::Null | Json::Bool(_) => Vec::new(),
    }
}

/// The root element stands for the whole body, so its name is left out.
fn xml_fields(text: &str) -> Vec<(Field, String)> {
    let Ok(document) = roxmltree::Document::parse(text) else { return Vec::new() };
    let field = |node: roxmltree::Node| {
        let elements: Vec<_> = node.ancestors().filter(roxmltree::Node::is_element).collect();
        let names = elements.iter().rev().skip(1).map(|element| element.tag_name().name().to_owned());
        (Field::Value(names.collect()), node.text().unwrap_or_default().to_owned())
    };
    document.descendants().filter(roxmltree::Node::is_text).map(field).collect()
}
