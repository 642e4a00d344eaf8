//! Builds the hover for the item under the cursor.

mod argument;
mod groups;
mod language;
mod quirks;
mod terragrunt;
mod values;
mod variable;

use foreplan_analysis::Target;
use foreplan_analysis::{Reading, Surroundings};
use foreplan_schemas::Mode;
use foreplan_syntax::{Access, Attribute, Block, Expr, ExprKind, Span, Traversal, Word};

use crate::cursor::{Spot, attribute_names, is_literal, name_in, named, spot};
use crate::document::touches;
use crate::provider_docs::Description;
use crate::{Document, markdown};
pub(crate) use variable::description;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hover {
    pub span: Span,
    pub markdown: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HoverDetail {
    Full,
    /// Leaves out types, descriptions and links, because another language server shows them.
    PlanOnly,
}

/// The kinds of content in a hover, in the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Description,
    /// A paragraph of a provider's documentation, which another language server does not show.
    ProviderPage,
    Value,
    /// What must be known at plan time, what forces replacement, and known provider problems.
    Behaviour,
    /// A type can be many lines long, so it comes after the value.
    Type,
    Link,
    /// How to get a description.
    Hint,
}

/// The paragraphs of a hover, in Markdown.
struct HoverPage {
    detail: HoverDetail,
    paragraphs: Vec<(Section, String)>,
}

impl HoverPage {
    fn add(&mut self, section: Section, paragraphs: impl IntoIterator<Item = String>) {
        if self.detail == HoverDetail::Full
            || matches!(section, Section::ProviderPage | Section::Value | Section::Behaviour)
        {
            self.paragraphs.extend(paragraphs.into_iter().map(|text| (section, text)));
        }
    }

    fn add_provider_description(&mut self, description: Option<Description>) {
        if let Some(Description { markdown, is_from_page }) = description {
            self.add(if is_from_page { Section::ProviderPage } else { Section::Description }, [markdown]);
        }
    }

    /// Joins the paragraphs in the order of their sections. None if there are none.
    fn into_markdown(mut self) -> Option<String> {
        self.paragraphs.sort_by_key(|(section, _)| *section);
        let texts: Vec<String> = self.paragraphs.into_iter().map(|(_, text)| text).collect();
        (!texts.is_empty()).then(|| texts.join("\n\n"))
    }
}

impl Document<'_> {
    pub fn hover(&self, offset: u32, detail: HoverDetail) -> Option<Hover> {
        if let Some(hover) = self.planned_hover(offset, detail) {
            return Some(hover);
        }
        let (spot, around) = spot(&self.source.tree.body, offset)?;
        // The other server does not read Terragrunt's files.
        let mut page =
            HoverPage { detail: if self.is_terragrunt() { HoverDetail::Full } else { detail }, paragraphs: Vec::new() };
        let (word, description) = self.language_word(&spot, &around, offset).unzip();
        page.add(Section::Description, description);
        let span = match spot {
            _ if let Some((span, member, object)) = self.member_at(offset) => {
                if let Some((schema, outer)) = &object.in_schema {
                    let path: Vec<&str> = outer.iter().chain([&member.name]).map(|name| name.as_str()).collect();
                    self.describe_path(&mut page, schema, &path);
                }
                page.add(
                    Section::Type,
                    [format!("{}: {}", markdown::code(&member.name), markdown::code(&member.detail))],
                );
                span
            }
            // A test has its own values, and the plans here do not use them.
            Spot::AttributeName(name) if self.is_test() && around.blocks.last()?.kind.text == "variables" => {
                let module = self.module_run_by(around.blocks.first()?)?;
                self.describe_variable(&mut page, &module, &name.name.text, false);
                name.name.span
            }
            _ if self.is_test() => word?,
            _ if self.is_terragrunt() => self.on_terragrunt(&mut page, offset).or(word)?,
            Spot::Header(word) => {
                self.on_header(&mut page, word, &around.blocks);
                word.span
            }
            Spot::AttributeName(attribute) => {
                self.on_attribute(&mut page, attribute, &around);
                attribute.name.span
            }
            Spot::Expression(expr) => self.on_expression(&mut page, expr, offset, &around),
        };
        page.into_markdown().map(|markdown| Hover { span, markdown })
    }

    fn on_header(&self, page: &mut HoverPage, word: &Word, blocks: &[&Block]) -> Option<()> {
        let (block, outer) = blocks.split_last()?;
        if let Some((schema, nested)) = self.planned_schema_around(outer) {
            return self.describe_argument(page, &schema, nested, self.at(*block).generated_kind());
        }
        match block.kind.text.as_str() {
            "variable" => self.describe_variable(page, &self.module, block.label(0)?, true),
            "output" if word.span != block.kind.span => {
                let attribute = block.body.attribute("value")?;
                let around = Surroundings { blocks: vec![block], attribute: Some(attribute), binders: Vec::new() };
                self.on_attribute(page, attribute, &around);
            }
            _ => {
                self.planned_schema_of(block).inspect(|schema| self.describe_type(page, schema));
                page.add(Section::Behaviour, self.deferral_section(block));
            }
        }
        Some(())
    }

    fn on_attribute(&self, page: &mut HoverPage, attribute: &Attribute, around: &Surroundings) {
        let name = &attribute.name.text;
        let declaration = match around.blocks[..] {
            [] if self.is_variables() => return self.describe_assignment(page, name),
            [call] if call.kind.text == "module" => {
                let callee = call.label(0).and_then(|call| self.callee(&self.module, call));
                callee.as_ref().inspect(|callee| self.describe_variable(page, callee, name, false));
                callee.and_then(|callee| callee.variables.get(name).cloned())
            }
            [output] if output.kind.text == "output" => {
                output.label(0).and_then(|name| self.module.outputs.get(name)).cloned()
            }
            _ => None,
        };
        let mut is_sensitive = declaration.is_some_and(|declaration| declaration.is_sensitive());
        if let Some((schema, nested)) = self.planned_schema_around(&around.blocks) {
            self.describe_argument(page, &schema, nested, name);
            let field = schema.scope(nested).and_then(|scope| scope.shape.field(name)?.attribute());
            is_sensitive |= field.is_some_and(|field| field.is_secret());
        }
        if around.reading() == Reading::Value && !is_literal(&attribute.value) {
            match is_sensitive {
                true => page.add(Section::Value, [markdown::code_block(&format!("{name} = (sensitive value)"))]),
                false => page.add(Section::Value, self.value_sections(name, &attribute.value, around)),
            }
        }
    }

    fn on_expression(&self, page: &mut HoverPage, expr: &Expr, offset: u32, around: &Surroundings) -> Span {
        if around.reading() != Reading::Value || is_literal(expr) {
            return expr.span;
        }
        let shortened = self.up_to(expr, offset);
        let expr = shortened.as_ref().unwrap_or(expr);
        let text = self.source.slice(expr.span);
        let name = if named(expr).is_some() && text.len() <= 80 && !text.contains('\n') { text } else { "" };
        page.add(Section::Value, self.value_sections(name, expr, around));
        if named(expr).is_some_and(|(root, _)| around.binding(root).is_none()) {
            self.on_reference(page, expr);
        }
        expr.span
    }

    fn on_reference(&self, page: &mut HoverPage, expr: &Expr) -> Option<()> {
        let reference = self.module.reference(self.at(expr))?;
        match reference.target {
            Target::Variable(index) if reference.accesses.is_empty() => {
                self.describe_variable(page, &self.module, &self.module.variables.keys()[index], false);
            }
            Target::Call(index) => {
                let callee = self.callee(&self.module, &self.module.calls.keys()[index])?;
                page.add(
                    Section::Description,
                    variable::description(callee.outputs.get(&reference.attribute()?.text)?),
                );
            }
            Target::Resource(index) => {
                let schema = self.planned_schema_of(self.module.resources[index].block().node)?;
                let is_managed = schema.resource.as_ref().is_some_and(|name| name.mode == Mode::Managed);
                let attribute = reference.attribute().map(|word| &word.text);
                page.add(
                    Section::Behaviour,
                    attribute.filter(|_| is_managed).into_iter().flat_map(|it| quirks::on_attribute(&schema, it)),
                );
                self.describe_attribute(page, &schema, &attribute_names(reference.accesses));
                page.add(Section::Link, argument::link(&schema));
            }
            _ => {}
        }
        Some(())
    }

    /// Cuts a reference after the name under the cursor: on `b` in `var.a.b.c`, it returns `var.a.b`.
    fn up_to(&self, expr: &Expr, offset: u32) -> Option<Expr> {
        let ExprKind::Traversal(traversal) = &expr.kind else { return None };
        let own = self.module.reference(self.at(expr)).map_or(0, |it| traversal.accesses.len() - it.accesses.len());
        let is_here = |access: &Access| matches!(access, Access::Attribute(word) if touches(word.span, offset));
        let last = traversal.accesses.iter().position(is_here).filter(|last| *last >= own)?;
        let span = Span { start: expr.span.start, end: name_in(&traversal.accesses[last])?.span.end };
        let shorter = Traversal { source: traversal.source.clone(), accesses: traversal.accesses[..=last].into() };
        (last + 1 < traversal.accesses.len()).then(|| Expr {
            id: expr.id,
            span,
            kind: ExprKind::Traversal(shorter.into()),
        })
    }
}
