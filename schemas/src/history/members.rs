//! The arguments and blocks that a type has ever had, each with the releases that have it.

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::releases::Releases;
use crate::{Attribute, Block, Facts, NestedBlock, Nesting, Type};

/// Sorted by name. A name is there once for each shape that it has had.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Members(Vec<Member>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Member {
    name: SmolStr,
    shape: Shape,
    releases: Releases,
    inner: Members,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Shape {
    Attribute { ty: Type, nesting: Option<Nesting>, flags: [bool; 6] },
    Block { nesting: Nesting, min_items: u32, max_items: u32, deprecated: bool },
}

impl Members {
    pub fn add(&mut self, block: &Block, release: u16) {
        for attribute in &block.attributes {
            let &Attribute { required, optional, computed, sensitive, deprecated, write_only, .. } = attribute;
            let nested = attribute.nested.as_deref();
            let shape = Shape::Attribute {
                // A nested type follows from its fields.
                ty: if nested.is_some() { Type::Dynamic } else { attribute.ty.clone() },
                nesting: nested.map(|(nesting, _)| *nesting),
                flags: [required, optional, computed, sensitive, deprecated, write_only],
            };
            self.add_one(&attribute.name, shape, nested.map(|(_, inner)| inner), release);
        }
        for nested in &block.blocks {
            let &NestedBlock { nesting, min_items, max_items, deprecated, .. } = nested;
            let shape = Shape::Block { nesting, min_items, max_items, deprecated };
            self.add_one(&nested.name, shape, Some(&nested.block), release);
        }
    }

    fn add_one(&mut self, name: &SmolStr, shape: Shape, inner: Option<&Block>, release: u16) {
        let first = self.0.partition_point(|member| member.name < *name);
        let known = self.named(name).position(|member| member.shape == shape);
        if known.is_none() {
            let (releases, inner) = Default::default();
            self.0.insert(first, Member { name: name.clone(), shape, releases, inner });
        }
        let member = &mut self.0[first + known.unwrap_or(0)];
        member.releases.add(release);
        if let Some(inner) = inner {
            member.inner.add(inner, release);
        }
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Member> {
        let first = self.0.partition_point(|member| member.name.as_str() < name);
        self.0[first..].iter().take_while(move |member| member.name == name)
    }

    pub fn block_in(&self, release: u16) -> Block {
        let mut block = Block::default();
        for member in self.0.iter().filter(|member| member.releases.contains(release)) {
            let (name, inner, facts) = (member.name.clone(), member.inner.block_in(release), Facts::default());
            match member.shape {
                Shape::Attribute { ref ty, nesting, flags } => {
                    let [required, optional, computed, sensitive, deprecated, write_only] = flags;
                    block.attributes.push(Attribute {
                        name,
                        ty: nesting.map_or_else(|| ty.clone(), |nesting| Type::of_nested(nesting, &inner)),
                        nested: nesting.map(|nesting| Box::new((nesting, inner))),
                        required,
                        optional,
                        computed,
                        sensitive,
                        deprecated,
                        write_only,
                        description: None,
                        facts,
                    });
                }
                Shape::Block { nesting, min_items, max_items, deprecated } => {
                    block.blocks.push(NestedBlock {
                        name,
                        nesting,
                        min_items,
                        max_items,
                        deprecated,
                        block: inner,
                        facts,
                    });
                }
            }
        }
        block
    }

    pub fn hash_presence(&self, release: u16, hasher: &mut impl std::hash::Hasher) {
        for (index, member) in self.0.iter().enumerate().filter(|(_, member)| member.releases.contains(release)) {
            hasher.write_usize(index);
            member.inner.hash_presence(release, hasher);
        }
        hasher.write_usize(usize::MAX);
    }

    /// The path may lead into an attribute whose type is an object.
    pub fn has(&self, path: &[&str], release: u16) -> bool {
        let Some((name, rest)) = path.split_first() else { return true };
        self.named(name).filter(|member| member.releases.contains(release)).any(|member| match &member.shape {
            Shape::Attribute { ty, nesting: None, .. } => has_field(ty, rest),
            _ => member.inner.has(rest, release),
        })
    }
}

fn has_field(ty: &Type, path: &[&str]) -> bool {
    match (ty, path) {
        (_, []) => true,
        (Type::List(element) | Type::Set(element) | Type::Map(element), _) => has_field(element, path),
        (Type::Object(fields), [name, rest @ ..]) => {
            fields.iter().any(|(field, ty)| field == name && has_field(ty, rest))
        }
        _ => false,
    }
}
