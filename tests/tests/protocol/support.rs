//! Requests by the text around a cursor, in files that are awkward on purpose.

use std::collections::BTreeMap;

use foreplan_tests::client::Client;
use foreplan_tests::project::Project;
use serde_json::{Value, json};

pub const AWS: (&str, &str) = ("versions.tf", "terraform {\n  required_providers {\n    aws = \"5.100.0\"\n  }\n}\n");

/// Lines end in CRLF, and `☺` stands for a comment with text outside the Basic Multilingual Plane.
pub fn awkward(text: &str) -> String {
    text.replace('☺', "/* 😀𝒳 */").replace('\n', "\r\n")
}

pub fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[]);
    files.iter().for_each(|(name, text)| project.write(name, awkward(text)));
    project
}

/// A client that keeps the text of its files, and counts columns in UTF-16.
pub struct Editor<'a> {
    pub client: Client<'a>,
    project: &'a Project,
    open: BTreeMap<String, String>,
}

impl<'a> Editor<'a> {
    pub fn start(project: &'a Project) -> Self {
        let completion = json!({ "completionItem": { "snippetSupport": true } });
        let symbols = json!({ "hierarchicalDocumentSymbolSupport": true });
        Self::with(
            project,
            json!({ "textDocument": { "completion": completion, "documentSymbol": symbols } }),
            Value::Null,
        )
    }

    pub fn with(project: &'a Project, capabilities: Value, options: Value) -> Self {
        let root = foreplan_tests::client::uri(project, "");
        let params = json!({ "capabilities": capabilities, "rootUri": root, "initializationOptions": options });
        Self { client: Client::start_with(project, params), project, open: BTreeMap::new() }
    }

    pub fn in_environment(project: &'a Project, variables: &[(&str, &str)]) -> Self {
        let params = json!({ "capabilities": {}, "rootUri": foreplan_tests::client::uri(project, "") });
        Self { client: Client::start_in_environment(project, params, variables), project, open: BTreeMap::new() }
    }

    /// With only one folder of the project open.
    pub fn in_folder(project: &'a Project, folder: &str, capabilities: Value) -> Self {
        let params = json!({ "capabilities": capabilities, "rootUri": foreplan_tests::client::uri(project, folder) });
        Self { client: Client::start_with(project, params), project, open: BTreeMap::new() }
    }

    pub fn text(&self, name: &str) -> String {
        self.open.get(name).cloned().unwrap_or_else(|| self.project.read(name))
    }

    pub fn set(&mut self, name: &str, text: &str) {
        match self.open.insert(name.into(), text.into()) {
            Some(_) => self.client.change(name, json!([{ "text": text }])),
            None => self.client.open(name, text),
        }
    }

    /// The whole response to a request about a file, which is opened first.
    pub fn about(&mut self, method: &str, name: &str, mut params: Value) -> Value {
        if !self.open.contains_key(name) {
            self.set(name, &self.text(name));
        }
        params["textDocument"] = json!({ "uri": self.client.uri(name) });
        self.client.request(&format!("textDocument/{method}"), params)
    }

    /// `place` is text of the file, with `‸` for the cursor.
    #[track_caller]
    pub fn at(&mut self, method: &str, name: &str, place: &str, mut params: Value) -> Value {
        let (text, place) = (self.text(name), awkward(place));
        let start = text.find(&place.replace('‸', "")).expect("the place is in the file");
        let before = &text[..start + place.find('‸').unwrap()];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        params["position"] = json!({ "line": before.matches('\n').count(), "character": column });
        self.about(method, name, params)
    }

    #[track_caller]
    pub fn result(&mut self, method: &str, name: &str, place: &str) -> Value {
        let mut response = self.at(
            method,
            name,
            place,
            json!({ "context": { "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false } }),
        );
        assert_eq!(response["error"], Value::Null);
        response["result"].take()
    }

    /// Makes `text` the content of the file, and asks at its `‸`.
    pub fn typed(&mut self, method: &str, name: &str, text: &str) -> Value {
        self.set(name, &awkward(&text.replace('‸', "")));
        self.result(method, name, text)
    }

    #[track_caller]
    pub fn hover(&mut self, name: &str, place: &str) -> String {
        self.result("hover", name, place)["contents"]["value"].as_str().unwrap_or_default().into()
    }

    /// Each as the line up to the hint, and its label in angle brackets.
    pub fn hints(&mut self, name: &str) -> Vec<String> {
        let range = foreplan_tests::client::range((0, 0), (1000, 0));
        let (hints, text) =
            (self.about("inlayHint", name, json!({ "range": range }))["result"].take(), self.text(name));
        let show = |hint: &Value| {
            let line = text[..offset(&text, &hint["position"])].rsplit('\n').next().unwrap();
            format!("{} <{}>", line.split_whitespace().collect::<Vec<_>>().join(" "), hint["label"].as_str().unwrap())
        };
        hints.as_array().unwrap().iter().map(show).collect()
    }

    pub fn name_of(&self, uri: &str) -> String {
        uri.strip_prefix(&self.client.uri("")).unwrap().into()
    }

    pub fn slice(&self, name: &str, range: &Value) -> String {
        let text = self.text(name);
        text[offset(&text, &range["start"])..offset(&text, &range["end"])].into()
    }

    /// As `file:line:text`, with lines from 1.
    pub fn show(&self, location: &Value) -> String {
        let (name, range) = (self.name_of(location["uri"].as_str().unwrap()), &location["range"]);
        format!("{name}:{}:{}", range["start"]["line"].as_u64().unwrap() + 1, self.slice(&name, range))
    }

    /// Applies an edit, and returns the names of the edited files.
    pub fn apply(&mut self, edit: &Value) -> Vec<String> {
        let mut names = Vec::new();
        for (uri, edits) in edit["changes"].as_object().unwrap() {
            let name = self.name_of(uri);
            let mut text = self.text(&name);
            for edit in edits.as_array().unwrap().iter().rev() {
                let range = offset(&text, &edit["range"]["start"])..offset(&text, &edit["range"]["end"]);
                text.replace_range(range, edit["newText"].as_str().unwrap());
            }
            self.set(&name, &text);
            names.push(name);
        }
        names.sort();
        names
    }
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    start + String::from_utf16(&text[start..].encode_utf16().take(column).collect::<Vec<_>>()).unwrap().len()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no `{part}`, in this order, in:\n{text}")).1;
    }
}
