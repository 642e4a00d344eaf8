//! Generates workspaces that each have one common structure on which the cost could be quadratic.

use std::fs;
use std::path::Path;

pub fn save(folder: &Path, name: &str, text: &str) -> anyhow::Result<()> {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    Ok(fs::write(path, text)?)
}

/// Each call of one module has a finding of its own, with a fix in the module and one at the call.
pub fn calls_with_fixes(folder: &Path, calls: usize) -> anyhow::Result<()> {
    let call = |index: usize| {
        format!(
            r#"
resource "terraform_data" "r{index}" {{}}

module "m{index}" {{
  source     = "./m"
  ids        = [terraform_data.r{index}.id]
  depends_on = [terraform_data.r{index}]
}}
"#
        )
    };
    let module = r#"variable "ids" {}

data "local_file" "settings" {
  filename = "settings.txt"
}

resource "terraform_data" "each" {
  for_each = toset(var.ids)
}

resource "terraform_data" "gate" {
  count = length(data.local_file.settings.content)
}
"#;
    save(folder, "m/main.tf", module)?;
    save(folder, "main.tf", &(0..calls).map(call).collect::<String>())
}

/// Each module has a data source, and `depends_on` the one before.
pub fn chain_of_modules(folder: &Path, calls: usize) -> anyhow::Result<()> {
    let call = |index: usize| {
        let order = index.checked_sub(1).map(|before| format!("  depends_on = [module.m{before}]\n"));
        format!("module \"m{index}\" {{\n  source = \"./m\"\n{}}}\n", order.unwrap_or_default())
    };
    let module = r#"data "aws_vpc" "main" {
  default = true
}

resource "aws_security_group" "app" {
  vpc_id = data.aws_vpc.main.id
}
"#;
    save(folder, "m/main.tf", module)?;
    save(folder, "main.tf", &(0..calls).map(call).collect::<String>())
}

/// As a program writes it, with a finding in each resource.
pub fn one_line_of_json(folder: &Path, findings: usize) -> anyhow::Result<()> {
    let resource = |index| format!(r#""é{index}": {{"count": "${{length(random_pet.late.id)}}"}}"#);
    let resources = (0..findings).map(resource).collect::<Vec<_>>().join(", ");
    let text = format!(r#"{{"resource": {{"random_pet": {{"late": {{}}}}, "terraform_data": {{{resources}}}}}}}"#);
    save(folder, "main.tf.json", &text)
}

/// Each has a trail and a fix.
pub fn findings(folder: &Path, findings: usize) -> anyhow::Result<()> {
    let resource =
        |index| format!("resource \"terraform_data\" \"r{index}\" {{\n  for_each = toset([random_pet.late.id])\n}}\n");
    save(
        folder,
        "main.tf",
        &format!("resource \"random_pet\" \"late\" {{}}\n{}", (0..findings).map(resource).collect::<String>()),
    )
}

/// Each resource of one file has a line to format.
pub fn unformatted_resources(folder: &Path, resources: usize) -> anyhow::Result<()> {
    let resource = |index| format!("resource \"terraform_data\" \"r{index}\" {{\ninput   = 1\n}}\n");
    save(folder, "main.tf", &(0..resources).map(resource).collect::<String>())
}

/// Every other line of one list needs formatting, and no line of it is unique.
pub fn unformatted_repeated_lines(folder: &Path, lines: usize) -> anyhow::Result<()> {
    save(folder, "main.tf", &format!("locals {{\n  list = [\n{}  ]\n}}\n", "1,\n    1,\n".repeat(lines / 2)))
}

/// Each resource of one file has a misspelled argument, which has a fix.
pub fn misspelled_arguments(folder: &Path, resources: usize) -> anyhow::Result<()> {
    let resource = |index| format!("resource \"aws_sqs_queue\" \"r{index}\" {{\n  nmae = \"queue\"\n}}\n");
    save(folder, "main.tf", &(0..resources).map(resource).collect::<String>())
}
