//! Edits one file through any language server, and times its diagnostics.

use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use wait_timeout::ChildExt;

use crate::edits::{Edits, marker};
use crate::process::Running;

const PATIENCE: Duration = Duration::from_secs(120);
const TIME_TO_EXIT: Duration = Duration::from_secs(5);
const QUIET: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(10);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

pub struct Editor<'a> {
    server: Child,
    input: ChildStdin,
    messages: Receiver<Message>,
    uri: String,
    edits: &'a Edits,
    version: usize,
    started: Instant,
}

impl<'a> Editor<'a> {
    /// Also gives the seconds from the start of the process to the first diagnostics of the file.
    pub fn open(command: &mut Command, workspace: &Path, edits: &'a Edits) -> anyhow::Result<(Self, f64)> {
        let started = Instant::now();
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (input, output) = server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?;
        let (mut output, (sender, messages)) = (BufReader::new(output), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?).try_for_each(|message| sender.send(message).ok())
        });
        let mut editor = Editor { server, input, messages, uri: uri(&edits.file), edits, version: 0, started };

        let folders = json!([{ "uri": uri(workspace), "name": "workspace" }]);
        let params = json!({ "capabilities": {}, "rootUri": uri(workspace), "workspaceFolders": folders });
        Message::from(Request::new(1.into(), "initialize".into(), params)).write(&mut editor.input)?;
        editor.wait_for(|message| matches!(message, Message::Response(_)))?;
        editor.notify("initialized", json!({}))?;
        let document = json!({ "uri": editor.uri, "languageId": "terraform", "version": 0, "text": editor.text() });
        editor.notify("textDocument/didOpen", json!({ "textDocument": document }))?;
        editor.wait_for_diagnostics()?;
        Ok((editor, started.elapsed().as_secs_f64()))
    }

    /// The seconds from an edit to its diagnostics.
    pub fn edit(&mut self) -> anyhow::Result<f64> {
        let (text, start) = (self.edits.text(self.version + 1), Instant::now());
        self.replace(&text)?;
        self.wait_for_diagnostics()?;
        Ok(start.elapsed().as_secs_f64())
    }

    pub fn replace(&mut self, text: &str) -> anyhow::Result<()> {
        self.version += 1;
        let document = json!({ "uri": self.uri, "version": self.version });
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [{ "text": text }] }))
    }

    /// The seconds until a request at the end of the text, in `var.edit_0_`, is answered.
    pub fn ask(&mut self, method: &str) -> anyhow::Result<f64> {
        let text = self.text();
        let (line, character) = (text.lines().count() - 2, text.lines().nth_back(1).map_or(0, |it| it.len() - 1));
        self.request(method, json!({ "position": { "line": line, "character": character } }))
    }

    /// The seconds until a request about the file is answered.
    pub fn request(&mut self, method: &str, mut params: Value) -> anyhow::Result<f64> {
        params["textDocument"] = json!({ "uri": self.uri });
        let start = Instant::now();
        Message::from(Request::new(3.into(), method.into(), params)).write(&mut self.input)?;
        let answer = self.wait_for(|message| matches!(message, Message::Response(_)))?;
        let seconds = start.elapsed().as_secs_f64();
        // A request that the server did not understand would look quick.
        if let Message::Response(Response { response_result: Err(error), .. }) = answer {
            let misunderstood = [ErrorCode::MethodNotFound as i32, ErrorCode::InvalidParams as i32];
            ensure!(!misunderstood.contains(&error.code), "`{method}` failed: {}", error.message);
        }
        Ok(seconds)
    }

    pub fn process(&self) -> Running {
        Running(self.server.id())
    }

    /// The seconds from the start of the process to the end of its work so far.
    pub fn wait_until_idle(&self) -> anyhow::Result<f64> {
        let (mut clock, mut last_work) = (self.process().clock()?, Instant::now());
        while last_work.elapsed() < QUIET {
            std::thread::sleep(TICK);
            if std::mem::replace(&mut clock, self.process().clock()?) != clock {
                last_work = Instant::now();
            }
        }
        Ok((last_work - self.started).as_secs_f64())
    }

    fn text(&self) -> String {
        self.edits.text(self.version)
    }

    fn notify(&mut self, method: &str, params: Value) -> anyhow::Result<()> {
        Ok(Message::from(Notification::new(method.into(), params)).write(&mut self.input)?)
    }

    fn wait_for_diagnostics(&mut self) -> anyhow::Result<()> {
        let (uri, marker) = (self.uri.clone(), marker(self.version));
        let names_it = |diagnostic: &Value| diagnostic["message"].as_str().is_some_and(|text| text.contains(&marker));
        self.wait_for(|message| {
            let Message::Notification(Notification { params, .. }) = message else { return false };
            params["uri"] == uri && params["diagnostics"].as_array().is_some_and(|all| all.iter().any(names_it))
        })?;
        Ok(())
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Message) -> bool) -> anyhow::Result<Message> {
        loop {
            match self.messages.recv_timeout(PATIENCE).context("the server did not answer")? {
                message if is_wanted(&message) => return Ok(message),
                Message::Request(request) => Message::from(Response::new_ok(request.id, ())).write(&mut self.input)?,
                _ => {}
            }
        }
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        // Asked first, so that it ends the processes that it started.
        let _ = Message::from(Request::new(2.into(), "shutdown".into(), ())).write(&mut self.input);
        let _ = self.wait_for(|message| matches!(message, Message::Response(_)));
        let _ = self.notify("exit", Value::Null);
        let _ = self.server.wait_timeout(TIME_TO_EXIT);
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn uri(path: &Path) -> String {
    format!("file://{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED))
}
