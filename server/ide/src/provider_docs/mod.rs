//! Describes the types and arguments of providers, from added schemas and downloaded documentation pages.

mod built_in;
mod inert;
mod matching;
mod page;
mod store;
mod subjects;

use foreplan_analysis::{Shape, provider_source};
use foreplan_schemas::{Block, Provider};
use foreplan_value::Type;
use semver::Version;

use crate::schema::BlockSchema;
use crate::{Document, markdown};
use matching::{IndexedPage, Members};
pub use store::{PageStore, PageTopic, documented_version, version_distance};

const HOW_TO_DOWNLOAD: &str =
    "To see a description, download the provider's documentation with `foreplan schema docs`.";

/// The sources of descriptions for one resource type or `provider` block.
pub struct ProviderDocs<'a> {
    schema: &'a BlockSchema,
    /// The nearest version is first.
    sources: Vec<(Version, DescriptionSource)>,
    lacks_page: bool,
}

enum DescriptionSource {
    Schema(&'static Provider),
    Page(IndexedPage),
}

pub struct Description {
    pub markdown: String,
    pub is_from_page: bool,
}

/// The descriptions of the members of one block or object.
pub struct MemberDocs<'a> {
    docs: &'a ProviderDocs<'a>,
    path: &'a [&'a str],
    members: Members<'a>,
    /// The lists of the page that describe the members.
    lists: Vec<usize>,
}

impl Document<'_> {
    pub(crate) fn provider_docs<'a>(&self, schema: &'a BlockSchema) -> ProviderDocs<'a> {
        let source = schema.provider.source.as_str();
        let Some(wanted) = documented_version(&schema.provider).filter(|_| source != built_in::SOURCE) else {
            return ProviderDocs { schema, sources: Vec::new(), lacks_page: false };
        };
        let added = self.checker.settings().added_providers.iter().filter(|it| provider_source(it.source()) == source);
        let mut sources: Vec<_> = added.map(|it| (it.version().clone(), DescriptionSource::Schema(it))).collect();
        let topic = match &schema.resource {
            Some(name) => PageTopic::of_type(name.mode, &name.kind),
            None => Some(PageTopic::Provider),
        };
        let mut lacks_page = false;
        if let Some((store, topic)) = self.pages.zip(topic) {
            let mut versions = store.versions(source);
            versions.sort_by_key(|version| version_distance(wanted, version));
            let page = versions.into_iter().find_map(|version| Some((store.page(source, &version, &topic)?, version)));
            // The source of a provider from a private registry includes the host.
            let is_public = schema.provider.schema.is_some_and(|it| it.source().split('/').count() == 2);
            lacks_page = is_public && page.as_ref().is_none_or(|(_, version)| version != wanted);
            sources.extend(page.map(|(text, version)| (version, DescriptionSource::Page(IndexedPage::parse(&text)))));
        }
        sources.sort_by_key(|(version, _)| version_distance(wanted, version));
        ProviderDocs { schema, sources, lacks_page }
    }
}

impl<'a> ProviderDocs<'a> {
    pub fn of_type(&self) -> Option<Description> {
        self.first("", |source| match source {
            DescriptionSource::Schema(provider) => self.in_schema(provider, &[]),
            DescriptionSource::Page(page) => page.summary(),
        })
    }

    /// Describes the argument, block or attribute at a path.
    pub fn at(&self, path: &[&str]) -> Option<Description> {
        let (name, outer) = path.split_last()?;
        self.inside(outer).get(name)
    }

    pub fn inside(&'a self, path: &'a [&'a str]) -> MemberDocs<'a> {
        let page = self.sources.iter().find_map(|(_, source)| match source {
            DescriptionSource::Page(page) => Some(page),
            DescriptionSource::Schema(_) => None,
        });
        let mut levels = page.and_then(|_| levels(&self.schema.kind.shape, path)).unwrap_or_default();
        let lists = page.map(|page| page.lists_for(path, &levels)).unwrap_or_default();
        MemberDocs { docs: self, path, members: levels.pop().unwrap_or_default(), lists }
    }

    /// Says how to get descriptions, if the page of this type has not been downloaded for the version in use.
    pub fn download_hint(&self) -> Option<String> {
        self.lacks_page.then(|| HOW_TO_DOWNLOAD.into())
    }

    fn first(&self, name: &str, text_in: impl Fn(&DescriptionSource) -> Option<String>) -> Option<Description> {
        let provider = &self.schema.provider;
        if provider.source == built_in::SOURCE {
            let markdown = built_in::describe(&self.schema.resource.as_ref()?.kind, name)?.into();
            return Some(Description { markdown, is_from_page: false });
        }
        self.sources.iter().find_map(|(version, source)| {
            let mut markdown = text_in(source)?;
            if Some(version) != documented_version(provider) {
                markdown +=
                    &format!("\n\n*{}*", markdown::text(&format!("As described in {} {version}.", provider.name())));
            }
            Some(Description { markdown, is_from_page: matches!(source, DescriptionSource::Page(_)) })
        })
    }

    fn in_schema(&self, provider: &Provider, path: &[&str]) -> Option<String> {
        let (block, details) = match &self.schema.resource {
            Some(name) => (&provider.resource(name.mode, &name.kind)?.block, provider.details(name.mode, &name.kind)),
            None => (provider.configuration(), None),
        };
        let of_block = || details?.descriptions.get(path.join(".").as_str()).map(String::as_str);
        inert::description(attribute_description(block, path).or_else(of_block)?)
    }
}

impl MemberDocs<'_> {
    pub fn get(&self, name: &str) -> Option<Description> {
        self.docs.first(name, |source| match source {
            DescriptionSource::Schema(provider) => self.docs.in_schema(provider, &[self.path, &[name]].concat()),
            DescriptionSource::Page(page) => page.describe(self.path, &self.lists, name, &self.members),
        })
    }
}

fn attribute_description<'a>(top: &'a Block, path: &[&str]) -> Option<&'a str> {
    let (name, outer) = path.split_last()?;
    let block = outer.iter().try_fold(top, |block, name| match block.nested_block(name) {
        Some(nested) => Some(&nested.block),
        None => Some(&block.attribute(name)?.nested.as_ref()?.1),
    })?;
    block.attribute(name)?.description.as_deref()
}

/// The members of a type, and of each block or object on a path. None if the schema does not have the path.
fn levels<'a>(mut shape: &'a Shape, path: &[&str]) -> Option<Vec<Members<'a>>> {
    let of_shape = |shape: &'a Shape| {
        let fields = shape.fields.iter();
        fields.map(|it| (it.name.as_str(), it.is_block() || object_in(it.ty()).is_some())).collect::<Members>()
    };
    let (mut levels, mut object) = (vec![of_shape(shape)], None);
    for name in path {
        let ty = match object {
            Some(object) => member_type(object, name)?,
            None if let Some(inner) = shape.field(name)?.inner() => {
                shape = inner;
                levels.push(of_shape(inner));
                continue;
            }
            None => shape.field(name)?.ty(),
        };
        let members = object_in(ty)?;
        levels.push(members.iter().map(|(name, ty)| (name.as_str(), object_in(ty).is_some())).collect());
        object = Some(members);
    }
    Some(levels)
}

type ObjectMembers = [(foreplan_syntax::Name, Type)];

/// The members of an object, or of the objects in a collection.
fn object_in(ty: &Type) -> Option<&ObjectMembers> {
    match ty {
        Type::Object(members) => Some(members),
        _ => object_in(ty.element()?),
    }
}

fn member_type<'a>(members: &'a ObjectMembers, name: &str) -> Option<&'a Type> {
    members.iter().find(|(member, _)| member == name).map(|(_, ty)| ty)
}
