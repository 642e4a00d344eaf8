//! Hovers in Terragrunt's files.

use foreplan_syntax::Span;
use foreplan_value::Value;

use super::{HoverPage, Section, variable};
use crate::terragrunt::TerragruntMention;
use crate::{Document, markdown};

const MAX_LINES: usize = 24;

impl Document<'_> {
    pub(super) fn on_terragrunt(&self, page: &mut HoverPage, offset: u32) -> Option<Span> {
        let (span, mention) = self.terragrunt_mention(offset)?;
        // A file that several units share has a value for each.
        let root = (self.units.len() == 1).then(|| self.checker.root(&self.units[0].folder));
        let unit = root.as_ref().and_then(|root| root.unit.as_ref());
        let marked = |site, value: &Value| Some(root.as_ref()?.secrets.mark_variable(site, true, value.clone()));
        match mention {
            TerragruntMention::Input(name, item, module) => {
                self.describe_variable(page, module, name, false);
                let declaration = &module.variables[name];
                let is_shown = !declaration.is_sensitive() && !crate::cursor::is_literal(&item.value);
                let input = unit.and_then(|unit| unit.inputs.get(name)).filter(|_| is_shown);
                page.add(
                    Section::Value,
                    input.and_then(|it| marked(declaration.block().site(), &it.value)).map(|it| shown(name, &it)),
                );
            }
            TerragruntMention::Local(local) => {
                let value = unit.and_then(|unit| marked(local.site(), unit.value_at(local.site())?));
                page.add(Section::Value, value.map(|value| shown(&format!("local.{}", local.name.text), &value)));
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
}

fn shown(name: &str, value: &Value) -> String {
    let text = format!("{name} = {value}");
    let cut = (text.lines().count() > MAX_LINES).then_some("…");
    markdown::code_block(&text.lines().take(MAX_LINES).chain(cut).collect::<Vec<_>>().join("\n"))
}
