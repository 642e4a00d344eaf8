//! Converts between paths and URIs, which editors write in different ways.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tower_lsp_server::jsonrpc::Request;
use tower_lsp_server::ls_types::Uri;

/// The path of a `file:` URI. Other schemes, such as `git:`, have none.
pub fn to_spelled_path(uri: &Uri) -> Option<PathBuf> {
    let path = uri.scheme().as_str().eq_ignore_ascii_case("file").then(|| uri.path().decode().to_string_lossy())?;
    let host = uri.authority().map_or("", |authority| authority.host());
    let path = PathBuf::from(if cfg!(windows) { windows_path(host, &path) } else { path.into() });
    path.is_absolute().then(|| path_clean::clean(path))
}

/// Joins the host and the decoded path of a URI. The protocol library takes the name of a server for a drive.
fn windows_path(host: &str, path: &str) -> String {
    let host = percent_encoding::percent_decode_str(host).decode_utf8_lossy();
    let path = path.replace('/', r"\");
    let names = path.trim_start_matches('\\');
    match &*host {
        _ if names.get(1..2) == Some(":") => names.into(),
        // Some clients leave the host empty, and write `file:////server/share`.
        "" if path.starts_with(r"\\") => format!(r"\\{names}"),
        "" => path,
        _ => format!(r"\\{host}\{names}"),
    }
}

/// The `file:` URI of a path. The server of a Windows share is its host.
pub fn from_path(path: impl AsRef<Path>) -> Option<Uri> {
    let uri = Uri::from_file_path(path)?;
    match uri.as_str().strip_prefix("file://///") {
        Some(share) => format!("file://{share}").parse().ok(),
        None => Some(uri),
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uri_names_a_drive_or_a_share_on_windows() {
        for (host, path, expected) in [
            ("", "/c:/infra/main.tf", r"c:\infra\main.tf"),
            ("localhost", "/C:/infra", r"C:\infra"),
            ("server", "/share/infra", r"\\server\share\infra"),
            ("localhost", "/c$/infra", r"\\localhost\c$\infra"),
            ("wsl.localhost", "/Ubuntu/home", r"\\wsl.localhost\Ubuntu\home"),
            ("wsl%24", "/Ubuntu/home", r"\\wsl$\Ubuntu\home"),
            ("", "//server/share", r"\\server\share"),
            ("", "///server/share", r"\\server\share"),
            ("", "/é", r"\é"),
            ("", "", ""),
        ] {
            assert_eq!(windows_path(host, path), expected);
        }
    }
}
