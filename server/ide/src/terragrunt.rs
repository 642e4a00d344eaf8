//! Resolves the names in a Terragrunt file.

use std::sync::Arc;

use foreplan_analysis::{At, Location, Module, written_inputs};
use foreplan_syntax::{Attribute, Block, Expr, Name, ObjectItem, Span};

use crate::Document;
use crate::cursor::{Spot, spot};
use crate::document::touches;

pub(crate) enum TerragruntMention<'a> {
    /// A key of `inputs`, with a module that has that variable.
    Input(&'a Name, &'a ObjectItem, &'a Module),
    Local(At<'a, Attribute>),
    Dependency(At<'a, Block>),
    Output(Arc<Module>, Name),
    /// The value of `source` or `config_path`, or the path of an include.
    File(Location),
}

impl Document<'_> {
    pub(crate) fn terragrunt_mention(&self, offset: u32) -> Option<(Span, TerragruntMention<'_>)> {
        if let Some((name, item)) =
            written_inputs(&self.source).into_iter().find(|(_, it)| touches(it.key.span, offset))
        {
            let module = self.units.iter().flat_map(|unit| &unit.module).find(|it| it.variables.contains_key(name))?;
            return Some((item.key.span, TerragruntMention::Input(name, item, module)));
        }
        match spot(&self.source.tree.body, offset)? {
            (Spot::AttributeName(local), around) if around.blocks.first()?.kind.text == "locals" => {
                Some((local.name.span, TerragruntMention::Local(self.at(local))))
            }
            (Spot::Expression(expr), around) => {
                let in_path =
                    || self.file_named(around.blocks.first()?, around.attribute?).map(TerragruntMention::File);
                Some((expr.span, self.referent(expr).or_else(in_path)?))
            }
            _ => None,
        }
    }

    fn referent(&self, expr: &Expr) -> Option<TerragruntMention<'_>> {
        let (root, accesses) = crate::cursor::named(expr)?;
        let names: Vec<Name> = accesses.iter().map_while(crate::cursor::name_in).map(|word| word.text).collect();
        match (root.as_str(), &names[..]) {
            ("local", [name, ..]) => {
                self.terragrunt_locals().find(|it| it.name.text == *name).map(TerragruntMention::Local)
            }
            ("dependency", [name, _, output, ..])
                if let Some(module) = self.module_of_dependency(name).filter(|it| it.outputs.contains_key(output)) =>
            {
                Some(TerragruntMention::Output(module, output.clone()))
            }
            ("dependency", [name, ..]) => {
                self.dependency_blocks().find(|block| block.label(0) == Some(name)).map(TerragruntMention::Dependency)
            }
            _ => None,
        }
    }

    fn file_named(&self, block: &Block, attribute: &Attribute) -> Option<Location> {
        let (unit, reader) = (self.units.first()?, self.checker.store().reader());
        let in_folder = |folder: &std::path::Path| {
            let module = self.checker.module(folder);
            let main = module.sources.iter().find(|it| it.path.ends_with("main.tf")).or(module.sources.first());
            let unit_file = foreplan_analysis::UNIT_FILES
                .into_iter()
                .chain([foreplan_analysis::TERRAGRUNT_STACK_FILE])
                .find(|name| reader.has(folder, name));
            unit_file.map(|name| reader.source(&folder.join(name))).or(main.cloned())
        };
        let source = match (block.kind.text.as_str(), attribute.name.text.as_str()) {
            (_, "source") => {
                let written = self.at(attribute).location_of(attribute.value.span);
                let mut sources = self.units.iter().flat_map(|unit| &unit.sources);
                in_folder(sources.find(|source| source.location == written)?.folder.as_ref().ok()?)
            }
            ("dependency", "config_path") => in_folder(unit.dependencies.get(block.label(0)?)?),
            ("include", "path") => {
                let path =
                    path_clean::clean(unit.folder.join(unit.value_at(self.at(attribute).site())?.as_str()?.as_str()));
                unit.files.iter().find(|file| *file.path == path).cloned()
            }
            _ => None,
        };
        Some(Location { source: source?, span: Span::default() })
    }

    pub(crate) fn terragrunt_locals(&self) -> impl Iterator<Item = At<'_, Attribute>> {
        self.source.tree.body.blocks_of("locals").flat_map(|block| self.at(block).attributes())
    }

    /// Lists the unit's `dependency` blocks, starting with those in this file.
    pub(crate) fn dependency_blocks(&self) -> impl Iterator<Item = At<'_, Block>> {
        let files = [&self.source].into_iter().chain(self.units.iter().take(1).flat_map(|unit| &unit.files));
        files.flat_map(|source| source.tree.body.blocks_of("dependency").map(move |node| At { source, node }))
    }

    pub(crate) fn module_of_dependency(&self, name: &str) -> Option<Arc<Module>> {
        let folder = self.units.iter().find_map(|unit| unit.dependencies.get(name))?;
        self.checker.units(std::slice::from_ref(folder)).pop()?.module.clone()
    }

    pub(crate) fn terragrunt_definition(&self, offset: u32) -> Option<Location> {
        let label = |block: At<Block>| {
            Some(block.location_of(crate::document::unquoted(block.source, block.labels.first()?.span)))
        };
        let place = match self.terragrunt_mention(offset)?.1 {
            TerragruntMention::Input(name, .., module) => label(module.variables[name].block())?,
            TerragruntMention::Local(local) => local.location_of(local.name.span),
            TerragruntMention::Dependency(block) => label(block)?,
            TerragruntMention::Output(module, name) => label(module.outputs[&name].block())?,
            TerragruntMention::File(start) => start,
        };
        Some(place.as_written())
    }
}
