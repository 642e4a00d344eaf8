//! Stack and query files in the editor.

use serde_json::{Value, json};

use crate::support::{Editor, project};

const TEXT: &str = "variable \"region\" {\ntype=string\n}\n";

#[test]
fn they_get_syntax_errors_formatting_and_an_outline_but_no_module_features() {
    // The unit would read any other `.hcl` file of these names as one of its own.
    let unit = ("unit/terragrunt.hcl", "locals {\n  a = file(\"../a.tfdeploy.hcl\")\n}\n");
    for name in ["a.tfcomponent.hcl", "a.tfdeploy.hcl", "a.tfquery.hcl"] {
        let project = project(&[(name, TEXT), unit]);
        let mut editor = Editor::start(&project);
        assert_eq!(editor.about("documentSymbol", name, json!({}))["result"][0]["name"], "var.region");
        assert_eq!(editor.about("foldingRange", name, json!({}))["result"][0]["endLine"], 1);
        let options = json!({ "options": { "tabSize": 2, "insertSpaces": true } });
        assert_eq!(editor.about("formatting", name, options)["result"][0]["newText"], "  type = string\r\n");
        assert_eq!(editor.result("completion", name, "ty‸pe"), Value::Null);
        assert_eq!(editor.client.diagnostics(name, 1)[0]["code"], "not-checked");
        editor.set(name, "component \"a\" {\n");
        assert_eq!(editor.client.diagnostics(name, 1)[0]["code"], "syntax-error");
    }
}
