//! Makes one schema from those of two versions.

use crate::{AtCreate, Attribute, Block, Facts, Replaces, Type};

impl Facts {
    fn fill_from(&mut self, other: &Facts) {
        if *self == Facts::default() {
            self.clone_from(other);
            return;
        }
        if self.replaces == Replaces::NotProbed {
            (self.replaces, self.replaces_when_unknown) = (other.replaces, other.replaces_when_unknown);
            self.drops_unknown = other.drops_unknown;
        }
        if self.at_create == AtCreate::NotProbed {
            self.at_create = other.at_create.clone();
        }
    }
}

impl Block {
    /// Takes the facts that it lacks from the same arguments and blocks of another version.
    pub fn adopt_facts(&mut self, probed: &Block) {
        for attribute in &mut self.attributes {
            let Some(other) = probed.attribute(&attribute.name) else { continue };
            attribute.facts.fill_from(&other.facts);
            if let (Some(own), Some(other)) = (&mut attribute.nested, &other.nested) {
                own.1.adopt_facts(&other.1);
            }
        }
        for nested in &mut self.blocks {
            let Some(other) = probed.nested_block(&nested.name) else { continue };
            nested.facts.fill_from(&other.facts);
            nested.block.adopt_facts(&other.block);
        }
    }

    /// Allows all that an older version allows too, for a version that lies between the two. A name whose shape differs
    /// between them becomes an argument of any type.
    pub fn widen(&mut self, mut older: Block) {
        for nested in self.blocks.extract_if(.., |nested| older.attribute(&nested.name).is_some()) {
            let attribute = older.attribute(&nested.name).cloned();
            self.attributes.extend(attribute.map(|it| Attribute {
                ty: Type::Dynamic,
                nested: None,
                required: false,
                ..it
            }));
        }
        for attribute in &mut self.attributes {
            let other = older.attribute(&attribute.name);
            let is_settable = |required: bool, optional: bool| required || optional;
            let was_settable = other.is_some_and(|it| is_settable(it.required, it.optional));
            let is_settable = was_settable || is_settable(attribute.required, attribute.optional);
            attribute.required &= other.is_some_and(|it| it.required);
            attribute.optional = is_settable && !attribute.required;
            attribute.deprecated &= other.is_some_and(|it| it.deprecated);
            attribute.sensitive &= other.is_none_or(|it| it.sensitive);
            if other.is_some_and(|it| it.ty != attribute.ty) || older.nested_block(&attribute.name).is_some() {
                attribute.ty = Type::Dynamic;
            }
        }
        for nested in &mut self.blocks {
            let position = older.blocks.iter().position(|other| other.name == nested.name);
            let Some(other) = position.map(|position| older.blocks.remove(position)) else {
                (nested.min_items, nested.deprecated) = (0, false);
                continue;
            };
            nested.min_items = nested.min_items.min(other.min_items);
            nested.max_items =
                if nested.max_items == 0 || other.max_items == 0 { 0 } else { nested.max_items.max(other.max_items) };
            nested.deprecated &= other.deprecated;
            nested.block.widen(other.block);
        }
        let is_new = |name: &str| self.attribute(name).is_none() && self.nested_block(name).is_none();
        older.attributes.retain(|attribute| is_new(&attribute.name));
        older.blocks.retain(|nested| is_new(&nested.name));
        for attribute in &mut older.attributes {
            (attribute.optional, attribute.required) = (attribute.optional || attribute.required, false);
        }
        older.blocks.iter_mut().for_each(|nested| nested.min_items = 0);
        self.attributes.extend(older.attributes);
        self.blocks.extend(older.blocks);
        self.attributes.sort_by(|a, b| a.name.cmp(&b.name));
        self.blocks.sort_by(|a, b| a.name.cmp(&b.name));
    }
}
