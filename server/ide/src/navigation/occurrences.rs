//! Every place in a file that names something.

use std::sync::Arc;

use foreplan_analysis::{FileKind, Location, Module, ProviderName, Source, is_call_setting};
use foreplan_analysis::{ObjectName, OutputSource, Referent, outputs_read};
use foreplan_analysis::{Reading, Surroundings};
use foreplan_syntax::{Access, Block, Expr, Span, Word};

use super::{Entity, EntityName, Occurrence, Role};
use crate::Document;
use crate::cursor::{name_in, named, split};
use crate::document::unquoted;
use crate::test_files::is_test_file;

pub(super) fn name_location(source: &Arc<Source>, word: &Word) -> Location {
    Location { source: source.clone(), span: unquoted(source, word.span) }
}

pub(super) struct OccurrenceCollector<'a> {
    pub document: &'a Document<'a>,
    pub module: &'a Module,
    pub source: &'a Arc<Source>,
    pub found: Vec<Occurrence>,
}

impl Document<'_> {
    pub(super) fn occurrences(&self, module: &Module, source: &Arc<Source>) -> Vec<Occurrence> {
        let mut collector = OccurrenceCollector { document: self, module, source, found: Vec::new() };
        let body = &source.tree.body;
        if is_test_file(&source.path) {
            collector.test_file();
        } else if FileKind::of(&source.path).may_be_terragrunt() {
            for (name, item) in foreplan_analysis::written_inputs(source) {
                let word = Word { text: name.clone(), span: item.key.without_parentheses().span };
                collector.add(
                    module,
                    EntityName::Object(ObjectName::Variable(name.clone())),
                    &word,
                    word.span,
                    Role::Assignment,
                );
            }
        } else if FileKind::of(&source.path) != FileKind::Configuration {
            for name in body.attributes.iter().map(|attribute| &attribute.name) {
                collector.add(
                    module,
                    EntityName::Object(ObjectName::Variable(name.text.clone())),
                    name,
                    name.span,
                    Role::Assignment,
                );
            }
        } else {
            body.blocks.iter().for_each(|block| _ = collector.declarations(block));
            Surroundings::walk(body, &mut |expr, around| _ = collector.expression(expr, around));
        }
        let mut found = collector.found;
        // A loop variable is recorded once for each use, so remove the duplicates.
        found.sort_by_key(|occurrence| occurrence.location.span);
        found.dedup_by(|later, first| {
            (later.location.span, &later.entity.folder) == (first.location.span, &first.entity.folder)
        });
        found
    }
}

impl OccurrenceCollector<'_> {
    pub fn add(&mut self, module: &Module, name: EntityName, word: &Word, extent: Span, role: Role) {
        let (entity, location) = (Entity { folder: module.folder.clone(), name }, name_location(self.source, word));
        self.found.push(Occurrence { entity, location, extent, role });
    }

    fn declare(&mut self, name: EntityName, word: &Word) {
        self.add(self.module, name, word, word.span, Role::Declaration);
    }

    fn declarations(&mut self, block: &Block) -> Option<()> {
        for (name, word) in ObjectName::declared_by(block) {
            self.declare(EntityName::Object(name), word);
        }
        match ObjectName::of(block)? {
            ObjectName::Check(_) => block.body.blocks_of("data").for_each(|scoped| _ = self.declarations(scoped)),
            ObjectName::Call(name) => {
                let callee = self.document.callee(self.module, &name)?;
                let plain = block.body.attributes.iter().filter(|input| !is_call_setting(&input.name.text));
                for input in
                    plain.chain(block.body.blocks_of("_").flat_map(|it| &it.body.attributes)).map(|it| &it.name)
                {
                    self.add(
                        &callee,
                        EntityName::Object(ObjectName::Variable(input.text.clone())),
                        input,
                        input.span,
                        Role::Assignment,
                    );
                }
            }
            _ => {}
        }
        Some(())
    }

    pub fn expression(&mut self, expr: &Expr, around: &Surroundings) -> Option<()> {
        let (start, accesses) = split(expr);
        let role = match around.reading() {
            // OpenTofu allows variables and locals in a backend and similar blocks.
            Reading::Keyword
                if named(expr).is_some_and(|(root, _)| root == "var" || root == "local")
                    && around.blocks.first()?.kind.text == "terraform" =>
            {
                Role::Read
            }
            Reading::Keyword => return None,
            Reading::Provider => {
                let name = ProviderName::written_as(expr).filter(|_| named(expr).is_some())?;
                let word = Word { text: name.local.clone(), span: expr.span };
                self.add(self.module, EntityName::Object(ObjectName::Provider(name)), &word, expr.span, Role::Read);
                return None;
            }
            Reading::History => Role::History,
            _ => Role::Read,
        };
        let is_address = matches!(around.reading(), Reading::History | Reading::ImportTarget);
        for (source, word) in outputs_read(self.module, expr, around).into_iter().filter(|_| !is_address) {
            if let OutputSource::Call(call) = source
                && let Some(callee) = self.document.callee(self.module, &call)
            {
                self.add(&callee, EntityName::Object(ObjectName::Output(word.text.clone())), &word, word.span, role);
            }
        }
        let root = Word { text: named(expr)?.0.clone(), span: start.span };
        if let Some((_, binding)) = around.binding(&root.text) {
            let bound = EntityName::Bound(name_location(self.source, &binding));
            self.declare(bound.clone(), &binding);
            self.add(self.module, bound, &root, root.span, role);
            return None;
        }
        self.reference(self.module, &root, accesses, role, is_address)
    }

    /// Records a reference. An address is also followed into the module that it names.
    pub fn reference(
        &mut self,
        module: &Module,
        root: &Word,
        accesses: &[Access],
        role: Role,
        is_address: bool,
    ) -> Option<()> {
        // A name may also be written as `var["name"]`.
        let words: Vec<Word> = accesses.iter().take(2).map_while(name_in).collect();
        let names: Vec<_> = words.iter().map(|word| &word.text).collect();
        let (Referent::Object(name), used) = Referent::of(&root.text, &names) else { return None };
        let (word, is_call) = (&words[used - 1], matches!(name, ObjectName::Call(_)));
        self.add(module, EntityName::Object(name), word, Span { start: root.span.start, end: word.span.end }, role);
        if !(is_address && is_call) {
            return None;
        }
        let callee = self.document.callee(module, &word.text)?;
        match &accesses[1..] {
            [Access::Index(..), Access::Attribute(next), rest @ ..] | [Access::Attribute(next), rest @ ..] => {
                self.reference(&callee, next, rest, role, true)
            }
            _ => None,
        }
    }
}
