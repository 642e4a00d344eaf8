//! Each request of the language server, while a line of a file is typed key by key.

use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use serde_json::json;

use crate::editor::Editor;
use crate::edits::Edits;
use crate::process::{median, quantile};
use crate::programs::Programs;

const BETWEEN_KEYS: Duration = Duration::from_millis(60);
const LONGEST_LINE: usize = 80;

const REQUESTS: [&str; 18] = [
    "textDocument/completion",
    "textDocument/hover",
    "textDocument/signatureHelp",
    "textDocument/definition",
    "textDocument/references",
    "textDocument/documentHighlight",
    "textDocument/prepareRename",
    "textDocument/rename",
    "textDocument/codeAction",
    "textDocument/codeLens",
    "textDocument/inlayHint",
    "textDocument/documentSymbol",
    "textDocument/documentLink",
    "textDocument/foldingRange",
    "textDocument/selectionRange",
    "textDocument/semanticTokens/full",
    "textDocument/formatting",
    "workspace/symbol",
];

/// Types the line once for each request whose name contains one of `only`, and sends that request after every key.
pub fn run(programs: &Programs, workspace: &Path, file: &Path, only: &[String]) -> anyhow::Result<()> {
    let workspace = workspace.canonicalize().with_context(|| format!("cannot find {}", workspace.display()))?;
    let kinds = Edits::of(&workspace.join(file))?;
    let text = kinds[0].text(0);
    let lines: Vec<&str> = text.split('\n').collect();
    let number = line_to_type(&lines).context("the file has no argument with a reference on one line")?;
    let (line, before, after) = (lines[number], lines[..number].join("\n"), lines[number + 1..].join("\n"));
    let (mut editor, _) = Editor::open(&mut programs.foreplan(&workspace, &["server"]), &workspace, &kinds[0])?;
    editor.wait_until_idle()?;

    println!("Line {} is typed: `{}`\n", number + 1, line.trim());
    println!("| request | median | 95th percentile | longest |\n| --- | ---: | ---: | ---: |");
    for method in REQUESTS.into_iter().filter(|method| only.iter().any(|part| method.contains(part))) {
        let mut waits = Vec::new();
        for typed in line.len() - line.trim_start().len() + 1..=line.len() {
            editor.replace(&format!("{before}\n{}\n{after}", &line[..typed]))?;
            let cursor = json!({ "line": number, "character": typed });
            let start =
                if method.ends_with("inlayHint") { json!({ "line": 0, "character": 0 }) } else { cursor.clone() };
            // The server ignores the parameters that a request does not have.
            let params = json!({
                "position": cursor,
                "positions": [cursor],
                "range": { "start": start, "end": cursor },
                "context": { "triggerKind": 1, "isRetrigger": false, "includeDeclaration": true, "diagnostics": [] },
                "options": { "tabSize": 2, "insertSpaces": true },
                "newName": "renamed",
                "query": "name",
            });
            waits.push(editor.request(method, params)? * 1e3);
            std::thread::sleep(BETWEEN_KEYS);
        }
        let (slow, longest) = (quantile(waits.clone(), 0.95), waits.iter().copied().fold(0.0, f64::max));
        println!("| `{method}` | {:.1} ms | {slow:.1} ms | {longest:.1} ms |", median(waits));
    }
    println!("\nThe server's peak memory is {:.0} MB.", editor.process().peak_megabytes()?);
    Ok(())
}

/// The longest argument that fits on one line and has a reference.
fn line_to_type(lines: &[&str]) -> Option<usize> {
    let is_argument = |line: &str| hcl::edit::parser::parse_body(line).is_ok_and(|body| body.attributes().count() == 1);
    let has_reference = |line: &str| ["var.", "local.", "module.", "data."].iter().any(|scope| line.contains(scope));
    let suits = |line: &str| line.is_ascii() && line.len() <= LONGEST_LINE && has_reference(line) && is_argument(line);
    (1..lines.len()).filter(|&number| suits(lines[number])).max_by_key(|&number| lines[number].trim().len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_typed_line_is_a_whole_argument_with_a_reference() {
        let lines = [
            "locals {",
            "a = var.a",
            "b = upper(var.b)",
            "c = \"a long text that refers to nothing\"",
            "d = merge(var.first, var.second, {",
        ];
        assert_eq!(super::line_to_type(&lines), Some(2));
    }
}
