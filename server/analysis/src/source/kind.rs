//! What a file or a folder is, judging by its name.

use std::path::Path;

pub const SETTINGS_FILE: &str = "foreplan.toml";
pub const LOCK_FILE: &str = ".terraform.lock.hcl";
pub const UNIT_FILE: &str = "terragrunt.hcl";
/// Terragrunt takes the first of these that a folder has.
pub const UNIT_FILES: [&str; 2] = ["terragrunt.hcl.json", UNIT_FILE];
pub const TERRAGRUNT_STACK_FILE: &str = "terragrunt.stack.hcl";

/// The kind of a file. A JSON variant, such as `.tf.json`, has the same kind as its native form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FileKind {
    /// `.tf` or `.tofu`.
    Configuration,
    /// `.tfvars`.
    Variables,
    /// `.tftest.hcl` or `.tofutest.hcl`.
    Test,
    /// `.tfmock.hcl`.
    Mock,
    /// `.tfquery.hcl`.
    Query,
    /// `.tfcomponent.hcl` of a Terraform stack, or `.tfstack.hcl`, its earlier name.
    StackComponent,
    /// `.tfdeploy.hcl` of a Terraform stack.
    StackDeployment,
    LockFile,
    TerragruntUnit,
    TerragruntStack,
    /// Any other `.hcl` file that Terragrunt may include or read.
    TerragruntInclude,
    /// An `.hcl` file of another tool, such as `.pkr.hcl`.
    OtherHcl,
    /// foreplan.toml.
    Settings,
    /// `.tftpl` or `.tpl`. `templatefile` can read a file of any other name too.
    Template,
    Documentation,
    Data,
}

impl FileKind {
    pub fn of(path: &Path) -> FileKind {
        let name = name_of(path);
        let (native, is_json) = name.strip_suffix(".json").map_or((name, false), |native| (native, true));
        let (stem, extension) = native.rsplit_once('.').unwrap_or((native, ""));
        match extension {
            // Terraform skips hidden files.
            "tf" | "tofu" if !name.starts_with('.') => FileKind::Configuration,
            "tfvars" => FileKind::Variables,
            "hcl" if name == LOCK_FILE => FileKind::LockFile,
            "hcl" if native == UNIT_FILE => FileKind::TerragruntUnit,
            "hcl" if name == TERRAGRUNT_STACK_FILE => FileKind::TerragruntStack,
            "hcl" => stem.rsplit_once('.').and_then(|(_, word)| marked_by(word)).unwrap_or(FileKind::TerragruntInclude),
            _ if is_json && let Some(kind) = marked_by(extension).filter(|kind| *kind != FileKind::OtherHcl) => kind,
            "toml" if name == SETTINGS_FILE => FileKind::Settings,
            "tftpl" | "tpl" if !is_json => FileKind::Template,
            "md" | "rst" | "adoc" if !is_json => FileKind::Documentation,
            _ if is_named_as_documentation(name) => FileKind::Documentation,
            _ => FileKind::Data,
        }
    }

    /// Whether a plan reads it as a part of a module or as the module's inputs.
    pub fn is_plan_input(self) -> bool {
        matches!(self, FileKind::Configuration | FileKind::Variables)
    }

    pub fn is_test_or_mock(self) -> bool {
        matches!(self, FileKind::Test | FileKind::Mock)
    }

    pub fn is_stack(self) -> bool {
        matches!(self, FileKind::StackComponent | FileKind::StackDeployment)
    }

    /// Whether it is one of Terraform's files that no plan of a module reads, and that is checked by itself.
    pub fn is_auxiliary(self) -> bool {
        self.is_test_or_mock() || self.is_stack() || self == FileKind::Query
    }

    pub fn may_be_terragrunt(self) -> bool {
        self.marks_unit() || self == FileKind::TerragruntInclude
    }

    /// Whether it makes its folder a Terragrunt unit or stack.
    pub fn marks_unit(self) -> bool {
        matches!(self, FileKind::TerragruntUnit | FileKind::TerragruntStack)
    }

    /// Whether it makes its folder one to check.
    pub fn marks_module(self) -> bool {
        self == FileKind::Configuration || self.marks_unit()
    }

    /// Whether it is written in HCL, either in the native syntax or as JSON.
    pub fn is_hcl(self) -> bool {
        !matches!(self, FileKind::Settings | FileKind::Template | FileKind::Documentation | FileKind::Data)
    }
}

/// The kind that the word before `.hcl` or `.json` stands for.
fn marked_by(word: &str) -> Option<FileKind> {
    Some(match word {
        "tftest" | "tofutest" => FileKind::Test,
        "tfmock" => FileKind::Mock,
        "tfquery" => FileKind::Query,
        "tfcomponent" | "tfstack" => FileKind::StackComponent,
        "tfdeploy" => FileKind::StackDeployment,
        "lock" | "tflint" | "pkr" | "pkrvars" | "nomad" | "tm" => FileKind::OtherHcl,
        _ => return None,
    })
}

fn is_named_as_documentation(name: &str) -> bool {
    let words = ["README", "LICENSE", "LICENCE", "NOTICE", "CHANGELOG", "CODEOWNERS", "CONTRIBUTING"];
    words.iter().any(|word| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn is_json(path: &Path) -> bool {
    name_of(path).ends_with(".json")
}

/// Whether it is a configuration or test file that only OpenTofu reads.
pub fn is_tofu(path: &Path) -> bool {
    let name = name_of(path).trim_end_matches(".json");
    name.ends_with(".tofu") || name.trim_end_matches(".hcl").ends_with(".tofutest")
}

/// The name of the file that OpenTofu reads instead of a `.tf` or `.tftest.hcl` file.
pub fn tofu_counterpart(name: &str) -> Option<String> {
    let (stem, rest) = name.rsplit_once(".tf")?;
    matches!(rest, "" | ".json" | "test.hcl" | "test.json").then(|| format!("{stem}.tofu{rest}"))
}

pub fn is_override(path: &Path) -> bool {
    let name = name_of(path);
    let stem = name.trim_end_matches(".json").rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem == "override" || stem.ends_with("_override")
}

/// Whether it is a variable file that the engine loads without `-var-file`.
pub fn is_automatic(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    stem == "terraform.tfvars" || stem.ends_with(".auto.tfvars")
}

/// Whether a tool fills a folder of this name, so that it holds nothing that the user wrote.
pub fn is_tool_folder(name: &str) -> bool {
    matches!(name, ".git" | ".terraform" | ".terragrunt-cache" | ".terragrunt-stack" | ".venv" | "node_modules")
}

#[cfg(test)]
mod tests {
    use super::FileKind::*;
    use super::*;

    #[test]
    fn each_name_has_one_kind() {
        for (kind, names) in [
            (Configuration, &["main.tf", "a.tofu", "a.tf.json", "readme.tf", "a.tftest.tf"][..]),
            (Variables, &["a.tfvars", "a.auto.tfvars.json", ".tfvars"]),
            (Test, &["a.tftest.hcl", "a.tofutest.hcl", "a.tftest.json"]),
            (Mock, &["a.tfmock.hcl"]),
            (Query, &["a.tfquery.hcl", "a.tfquery.json"]),
            (StackComponent, &["a.tfcomponent.hcl", "a.tfstack.hcl"]),
            (StackDeployment, &["a.tfdeploy.hcl"]),
            (LockFile, &[".terraform.lock.hcl"]),
            (TerragruntUnit, &["terragrunt.hcl", "terragrunt.hcl.json"]),
            (TerragruntStack, &["terragrunt.stack.hcl"]),
            (TerragruntInclude, &["root.hcl", "env.prod.hcl", "root.hcl.json", "lock.hcl", "terragrunt.values.hcl"]),
            (OtherHcl, &[".tflint.hcl", "image.pkr.hcl"]),
            (Settings, &["foreplan.toml"]),
            (Template, &["a.json.tftpl", "a.tpl"]),
            (Documentation, &["README", "guide.md", "license.txt"]),
            (Data, &[".hidden.tf", "a.json", "a.lock.json", "Cargo.toml", "tf", "é", ""]),
        ] {
            for name in names {
                assert_eq!(FileKind::of(&Path::new("/r").join(name)), kind, "{name}");
            }
        }
    }
}
