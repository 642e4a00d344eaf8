//! Edits one file through any language server, and times its diagnostics.

use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::Context;
use lsp_server::{Message, Notification, Request, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::process::Running;

const PATIENCE: Duration = Duration::from_secs(120);
const QUIET: Duration = Duration::from_millis(400);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

pub struct Editor {
    server: Child,
    input: ChildStdin,
    messages: Receiver<Message>,
    uri: String,
    saved: String,
    version: usize,
}

impl Editor {
    /// Also gives the seconds from the start of the process to the first diagnostics of the file.
    pub fn open(command: &mut Command, workspace: &Path, file: &Path) -> anyhow::Result<(Editor, f64)> {
        let saved = std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
        let start = Instant::now();
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (input, output) = server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?;
        let (mut output, (sender, messages)) = (BufReader::new(output), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?).try_for_each(|message| sender.send(message).ok())
        });
        let mut editor = Editor { server, input, messages, uri: uri(file), saved, version: 0 };

        let folders = json!([{ "uri": uri(workspace), "name": "workspace" }]);
        let params = json!({ "capabilities": {}, "rootUri": uri(workspace), "workspaceFolders": folders });
        Message::from(Request::new(1.into(), "initialize".into(), params)).write(&mut editor.input)?;
        editor.wait_for(|message| matches!(message, Message::Response(_)))?;
        editor.notify("initialized", json!({}))?;
        let document = json!({ "uri": editor.uri, "languageId": "terraform", "version": 0, "text": editor.text() });
        editor.notify("textDocument/didOpen", json!({ "textDocument": document }))?;
        editor.wait_for_diagnostics()?;
        Ok((editor, start.elapsed().as_secs_f64()))
    }

    /// The seconds from an edit to its diagnostics.
    pub fn edit(&mut self) -> anyhow::Result<f64> {
        self.version += 1;
        let document = json!({ "uri": self.uri, "version": self.version });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": self.text() }] });
        let start = Instant::now();
        self.notify("textDocument/didChange", params)?;
        self.wait_for_diagnostics()?;
        Ok(start.elapsed().as_secs_f64())
    }

    pub fn wait_until_idle(&self) -> anyhow::Result<Running> {
        let process = Running(self.server.id());
        loop {
            let before = process.clock()?;
            std::thread::sleep(QUIET);
            if process.clock()? == before {
                return Ok(process);
            }
        }
    }

    fn text(&self) -> String {
        edited(&self.saved, self.version)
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
        })
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Message) -> bool) -> anyhow::Result<()> {
        loop {
            match self.messages.recv_timeout(PATIENCE).context("the server did not answer")? {
                message if is_wanted(&message) => return Ok(()),
                Message::Request(request) => Message::from(Response::new_ok(request.id, ())).write(&mut self.input)?,
                _ => {}
            }
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // Asked first, so that it ends the processes that it started.
        let _ = Message::from(Request::new(2.into(), "shutdown".into(), ())).write(&mut self.input);
        let _ = self.wait_for(|message| matches!(message, Message::Response(_)));
        let _ = self.notify("exit", Value::Null);
        let _ = self.messages.recv_timeout(QUIET);
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn uri(path: &Path) -> String {
    format!("file://{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED))
}

fn marker(version: usize) -> String {
    format!("edit_{version}_")
}

/// No two versions are alike. Each changes another of the file's strings, and ends in a mistake that Foreplan and
/// tflint both name, which shows that their diagnostics are of this very text.
fn edited(saved: &str, version: usize) -> String {
    let is_setting = |at: usize| ["source", "version", "alias"].iter().any(|it| saved[..at].trim_end().ends_with(it));
    let strings: Vec<usize> = saved.match_indices("= \"").map(|(at, _)| at).filter(|at| !is_setting(*at)).collect();
    let (mut text, marker) = (saved.to_owned(), marker(version));
    if let Some(at) = version.checked_rem(strings.len()).map(|index| strings[index]) {
        text.insert_str(at + 3, &format!("e{version}"));
    }
    format!("{text}\nlocals {{\n  {marker} = var.{marker}\n}}\n")
}

#[cfg(test)]
mod tests {
    use super::edited;

    #[test]
    fn an_edit_changes_a_value_and_never_which_module_is_called() {
        let saved = "module \"m\" {\n  source = \"./m\"\n  a = \"x\"\n  b = \"y\"\n}\n";
        assert!(edited(saved, 2).contains("source = \"./m\"\n  a = \"e2x\"\n  b = \"y\""));
        assert!(edited(saved, 3).contains("source = \"./m\"\n  a = \"x\"\n  b = \"e3y\""));
        assert_eq!(edited("", 7), "\nlocals {\n  edit_7_ = var.edit_7_\n}\n");
    }
}
