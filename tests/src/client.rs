//! A language client that talks to `foreplan server` over its standard streams.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{MAIN_SEPARATOR, Path};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::project::Project;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Client<'a> {
    project: &'a Project,
    server: Child,
    messages: Receiver<Value>,
    last_id: i64,
    versions: HashMap<String, i64>,
    /// The latest `publishDiagnostics` of each URI.
    published: HashMap<String, Value>,
    /// The server's answer to `initialize`.
    pub initialized: Value,
    /// Every request and notification that the server has sent.
    pub received: Vec<Value>,
    /// The answer to `workspace/configuration`.
    pub settings: Value,
}

impl<'a> Client<'a> {
    /// Starts a server with the project as its workspace.
    pub fn start(project: &'a Project, capabilities: Value) -> Self {
        let folders = json!([{ "uri": uri(project, "").trim_end_matches('/'), "name": "project" }]);
        Self::start_with(project, json!({ "capabilities": capabilities, "workspaceFolders": folders }))
    }

    pub fn start_with(project: &'a Project, initialize: Value) -> Self {
        Self::start_in_environment(project, initialize, &[])
    }

    pub fn start_in_environment(project: &'a Project, initialize: Value, variables: &[(&str, &str)]) -> Self {
        Self::start_command(
            project,
            initialize,
            project.command(&["server", "--stdio"]).envs(variables.iter().copied()),
        )
    }

    pub fn start_command(project: &'a Project, initialize: Value, command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || std::iter::from_fn(|| read(&mut output)).try_for_each(|it| sender.send(it).ok()));
        let (versions, published) = Default::default();
        let (initialized, received, settings) = Default::default();
        let mut client =
            Self { project, server, messages, last_id: 0, versions, published, initialized, received, settings };
        client.initialized = client.request("initialize", initialize)["result"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        uri(self.project, name)
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        message.as_object_mut().unwrap().retain(|key, value| key != "params" || !value.is_null());
        let body = message.to_string();
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.server.stdin.as_mut().unwrap().write_all(frame.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// The whole response, with its `result` or `error`.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        self.wait_for(|message| message["method"].is_null() && message["id"] == id)
    }

    /// Sends a request, and gives back its id without waiting.
    pub fn ask(&mut self, method: &str, params: Value) -> i64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    /// The next message that is wanted.
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.receive();
            if is_wanted(&message) {
                return message;
            }
        }
    }

    #[track_caller]
    fn receive(&mut self) -> Value {
        let Ok(message) = self.messages.recv_timeout(PATIENCE) else {
            panic!("the server sent nothing more after {:#?}", self.published);
        };
        if message["method"] == "textDocument/publishDiagnostics" {
            self.published.insert(message["params"]["uri"].as_str().unwrap().into(), message["params"].clone());
        }
        if message["method"].is_string() {
            self.received.push(message.clone());
            if !message["id"].is_null() {
                let result = (message["method"] == "workspace/configuration").then(|| json!([self.settings]));
                self.send(json!({ "id": message["id"], "result": result }));
            }
        }
        message
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.open_uri(&self.uri(name), text);
    }

    pub fn open_uri(&mut self, uri: &str, text: &str) {
        self.versions.insert(uri.replace('[', "%5B").replace(']', "%5D"), 1);
        let document = json!({ "uri": uri, "languageId": "terraform", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn change(&mut self, name: &str, changes: Value) {
        let uri = self.uri(name);
        let version = self.versions.entry(uri.clone()).and_modify(|version| *version += 1).or_default();
        let params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": changes });
        self.notify("textDocument/didChange", params);
    }

    pub fn close(&mut self, name: &str) {
        self.versions.remove(&self.uri(name));
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// Waits until the file has `count` diagnostics, which for an open file must be of its latest version. The hints
    /// at unused declarations, which most small sources have, are left out.
    #[track_caller]
    pub fn diagnostics(&mut self, name: &str, count: usize) -> Vec<Value> {
        let counts = |it: &Value| it["code"] != "unused-declaration";
        let all = self.diagnostics_when(name, |all| all.iter().filter(|it| counts(it)).count() == count);
        all.into_iter().filter(counts).collect()
    }

    #[track_caller]
    pub fn diagnostics_when(&mut self, name: &str, are_awaited: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let uri = self.uri(name);
        loop {
            if let Some(params) = self.published.get(&uri)
                && params["version"].as_i64() == self.versions.get(&uri).copied()
                && let Some(all) = params["diagnostics"].as_array().filter(|all| are_awaited(all))
            {
                return all.clone();
            }
            self.receive();
        }
    }

    /// By URI, those of each file that has any.
    pub fn all_diagnostics(&self) -> BTreeMap<String, Value> {
        let all = self.published.iter().map(|(uri, params)| (uri.clone(), params["diagnostics"].clone()));
        all.filter(|(_, diagnostics)| *diagnostics != json!([])).collect()
    }

    #[track_caller]
    pub fn wait_until(&mut self, holds: impl Fn(&Self) -> bool) {
        while !holds(self) {
            self.receive();
        }
    }

    pub fn code_actions(&mut self, name: &str, range: &Value) -> Vec<Value> {
        let params =
            json!({ "textDocument": { "uri": self.uri(name) }, "range": range, "context": { "diagnostics": [] } });
        let is_fix = |action: &Value| action["kind"] == "quickfix";
        let all = self.request("textDocument/codeAction", params)["result"].take();
        all.as_array().unwrap().iter().filter(|action| is_fix(action)).cloned().collect()
    }

    /// Closes the server's input, as a client that vanishes does.
    pub fn hang_up(&mut self) {
        self.server.stdin = None;
    }

    pub fn exit_status(&mut self) -> Option<i32> {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            if let Some(status) = self.server.try_wait().unwrap() {
                return status.code();
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("the server is still running");
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

pub fn range(start: (u32, u32), end: (u32, u32)) -> Value {
    json!({ "start": { "line": start.0, "character": start.1 }, "end": { "line": end.0, "character": end.1 } })
}

pub fn uri(project: &Project, name: &str) -> String {
    file_uri(&project.path(name))
}

pub fn file_uri(path: &Path) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let path = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    let path: String = path.bytes().map(encode).collect();
    match path.strip_prefix("//") {
        Some(share) => format!("file://{share}"),
        None => format!("file:///{}", path.trim_start_matches('/')),
    }
}

fn read(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let headers: Vec<String> = output.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = headers.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())?;
    let mut body = vec![0; length];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
