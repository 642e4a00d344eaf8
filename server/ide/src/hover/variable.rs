//! Describes a variable: its declaration, and the module's requirements on it.

use std::sync::Arc;

use foreplan_analysis::Surroundings;
use foreplan_analysis::{Declaration, Module, relative_path};
use foreplan_syntax::{Access, Expr, ExprKind, Name, Span, Traversal, Word};

use super::groups::listed;
use super::{HoverPage, Section};

use crate::{Document, markdown};

const MAX_TYPE_LINES: usize = 16;

impl Document<'_> {
    /// Describes a line of a variable file. In the file of an environment, it also shows the value in each.
    pub(super) fn describe_assignment(&self, page: &mut HoverPage, name: &Name) {
        self.describe_variable(page, &self.module, name, !self.given_to.is_empty());
        let Some(folder) = self.source.path.parent().filter(|_| self.given_to.len() > 1) else { return };
        let name_of = |module: &Arc<Module>| markdown::code(&relative_path(folder, &module.folder));
        let modules: Vec<String> = self.modules_declaring(name).map(name_of).collect();
        let note = match &modules[..] {
            [] => return,
            [only] => format!("Declared in {only}."),
            [first, others @ ..] => {
                format!("This describes the variable in {first}. It is also set for {}.", listed(others))
            }
        };
        page.add(Section::Link, [note]);
    }

    pub(super) fn describe_variable(&self, page: &mut HoverPage, module: &Module, name: &Name, with_value: bool) {
        let Some(declaration) = module.variables.get(name) else { return };
        let requirements = self.contract_for(module, name);
        page.add(Section::Behaviour, requirements.iter().flat_map(|terms| self.describe_requirements(terms)));
        let need = if declaration.attribute("default").is_some() { "optional" } else { "required" };
        // The default of an optional attribute can be a secret.
        let written = declaration.attribute("type").map(|ty| ty.location_of(ty.value.span));
        let ty = &written.map_or("any".into(), |ty| self.root().secrets.text.masked(&ty));
        let shown = markdown::code(name);
        page.add(
            Section::Type,
            [if ty.contains('\n') {
                let cut = (ty.lines().count() > MAX_TYPE_LINES).then_some("…");
                let lines: Vec<&str> = ty.lines().take(MAX_TYPE_LINES).chain(cut).collect();
                format!("{shown}, {need}:\n{}", markdown::code_block(&lines.join("\n")))
            } else {
                format!("{shown}: {}, {need}", markdown::code(ty))
            }],
        );
        page.add(Section::Description, description(declaration));
        if with_value {
            page.add(
                Section::Value,
                self.value_sections(&format!("var.{name}"), &reference_to(name), &Surroundings::default()),
            );
        }
    }
}

pub fn description(declaration: &Declaration) -> Option<String> {
    let text = declaration.attribute("description")?.node.value.as_str()?.trim();
    (!text.is_empty()).then(|| markdown::prose(text))
}

fn reference_to(variable: &Name) -> Expr {
    let node = |kind| Expr { id: Default::default(), span: Span::default(), kind };
    let accesses = [Access::Attribute(Word { text: variable.clone(), span: Span::default() })].into();
    node(ExprKind::Traversal(Box::new(Traversal { source: node(ExprKind::Variable("var".into())), accesses })))
}
