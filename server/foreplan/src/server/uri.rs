//! Converts between paths and URIs, which editors write in different ways.

use std::path::PathBuf;

use serde_json::Value;
use tower_lsp_server::jsonrpc::Request;
use tower_lsp_server::ls_types::Uri;

/// The path of a `file:` URI. Other schemes, such as `git:`, have none.
pub fn to_spelled_path(uri: &Uri) -> Option<PathBuf> {
    let path = uri.scheme().as_str().eq_ignore_ascii_case("file").then(|| uri.to_file_path())??;
    path.is_absolute().then(|| path_clean::clean(path))
}

/// The one path that a file is known by, however its URI is spelled.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    if uri.scheme().as_str() == "untitled" {
        // Each is a module of its own, in a folder that does not exist.
        let name = percent_encoding::utf8_percent_encode(uri.path().as_str(), percent_encoding::NON_ALPHANUMERIC);
        return std::path::absolute(format!("/untitled:{name}/main.tf")).ok();
    }
    to_spelled_path(uri).map(|path| crate::disk::in_real_folder(&path))
}

/// Escapes what Helix and others leave raw in a URI, since the protocol library would drop the whole message.
pub fn escape_in(request: Request) -> Request {
    let (method, id, params) = request.into_parts();
    let mut request = Request::build(method);
    if let Some(id) = id {
        request = request.id(id);
    }
    if let Some(mut params) = params {
        escape_below(&mut params);
        request = request.params(params);
    }
    request.finish()
}

fn escape_below(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(escape_below),
        Value::Object(fields) => {
            for (key, field) in fields {
                match field {
                    Value::String(uri) if key == "uri" || key.ends_with("Uri") => *uri = escape(uri),
                    _ => escape_below(field),
                }
            }
        }
        _ => {}
    }
}

fn escape(uri: &str) -> String {
    const RAW: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'<')
        .add(b'>')
        .add(b'[')
        .add(b'\\')
        .add(b']')
        .add(b'^')
        .add(b'`')
        .add(b'{')
        .add(b'|')
        .add(b'}');
    percent_encoding::utf8_percent_encode(uri, RAW).to_string()
}
