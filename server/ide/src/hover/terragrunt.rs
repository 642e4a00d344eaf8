//! Hovers in Terragrunt's files.

use foreplan_analysis::Unit;
use foreplan_syntax::Span;
use foreplan_value::{Site, Value};

use super::groups::{Compared, MAX_ENVIRONMENTS, ValueGroups, omission_note};
use super::{HoverPage, Section, variable};
use crate::terragrunt::TerragruntMention;
use crate::{Document, markdown};

const MAX_LINES: usize = 24;

impl Document<'_> {
    pub(super) fn on_terragrunt(&self, page: &mut HoverPage, offset: u32) -> Option<Span> {
        let (span, mention) = self.terragrunt_mention(offset)?;
        match mention {
            TerragruntMention::Input(name, item, module) => {
                self.describe_variable(page, module, name, false);
                let declaration = &module.variables[name];
                if !declaration.is_sensitive() && !crate::cursor::is_literal(&item.value) {
                    let input = |unit: &Unit| Some(unit.inputs.get(name)?.value.clone());
                    page.add(Section::Value, self.unit_values(name, declaration.block().site(), input));
                }
            }
            TerragruntMention::Local(local) => {
                let (name, site) = (format!("local.{}", local.name.text), local.site());
                page.add(Section::Value, self.unit_values(&name, site, |unit| unit.value_at(site).cloned()));
            }
            TerragruntMention::Output(module, name) => {
                let name_shown = markdown::code(&name);
                page.add(
                    Section::Value,
                    [format!("{name_shown} is an output of another unit, so it is known at plan time.")],
                );
                page.add(Section::Description, variable::description(&module.outputs[&name]));
            }
            TerragruntMention::Dependency(_) | TerragruntMention::File(_) => {}
        }
        Some(span)
    }

    /// Describes a value of the unit in each of its environments. `site` determines which parts are secret.
    fn unit_values(&self, name: &str, site: Site, value_in: impl Fn(&Unit) -> Option<Value>) -> Vec<String> {
        // A file that several units share has a value for each.
        let [unit] = &self.units[..] else { return Vec::new() };
        let mut environments = self.checker.environments(&unit.folder).to_vec();
        environments.sort_by_key(|environment| !self.checker.is_selected(environment));
        let (count, mut groups) = (environments.len().min(MAX_ENVIRONMENTS), ValueGroups::default());
        for environment in &environments[..count] {
            let root = self.checker.root_in(&unit.folder, environment);
            if let Some(value) = root.unit.as_deref().and_then(&value_in) {
                let text = shown(name, &root.secrets.mark_variable(site, true, value));
                groups.add(String::new(), Some(Compared { environment, count }), text, String::new());
            }
        }
        let mut sections = groups.sections(self.checker, false);
        sections.extend(omission_note(count, environments.len()).filter(|_| !sections.is_empty()));
        sections
    }
}

fn shown(name: &str, value: &Value) -> String {
    let text = format!("{name} = {value}");
    let cut = (text.lines().count() > MAX_LINES).then_some("…");
    markdown::code_block(&text.lines().take(MAX_LINES).chain(cut).collect::<Vec<_>>().join("\n"))
}
