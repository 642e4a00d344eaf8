//! Each kind of declaration, with accessors for the arguments that Terraform itself defines.

use std::ops::Deref;

use foreplan_syntax::{Attribute, Expr, ExprKind, Name};

use super::{Address, At, Declaration, Local, Module, ObjectName, ProviderName, Target};

macro_rules! typed_declarations {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a>(&'a Declaration);

        impl<'a> $name<'a> {
            pub fn declaration(self) -> &'a Declaration {
                self.0
            }
        }

        impl Deref for $name<'_> {
            type Target = Declaration;

            fn deref(&self) -> &Declaration {
                self.0
            }
        }
    )*};
}

typed_declarations! {
    VariableBlock,
    OutputBlock,
    /// A `resource`, `data` or `ephemeral` block.
    ResourceBlock,
    /// A `module` block.
    CallBlock,
    ProviderBlock,
    ImportBlock,
    /// A `moved` or a `removed` block.
    MovedBlock,
}

/// What a name stands for in a module.
#[derive(Clone, Copy)]
pub enum Declared<'a> {
    Variable(VariableBlock<'a>),
    Local(&'a Local),
    Output(OutputBlock<'a>),
    Resource(ResourceBlock<'a>),
    Call(CallBlock<'a>),
    Provider(ProviderBlock<'a>),
    Action(&'a Declaration),
    Check(&'a Declaration),
}

impl Module {
    pub fn declared(&self, name: &ObjectName) -> Option<Declared<'_>> {
        Some(match name {
            ObjectName::Variable(name) => Declared::Variable(VariableBlock(self.variables.get(name)?)),
            ObjectName::Local(name) => Declared::Local(self.locals.get(name)?),
            ObjectName::Output(name) => Declared::Output(OutputBlock(self.outputs.get(name)?)),
            ObjectName::Resource(name) => Declared::Resource(ResourceBlock(self.resources.get(name)?)),
            ObjectName::Call(name) => Declared::Call(CallBlock(self.calls.get(name)?)),
            ObjectName::Provider(name) => Declared::Provider(ProviderBlock(self.providers.get(name)?)),
            ObjectName::Action(_) => Declared::Action(self.actions.get(name.to_string().as_str())?),
            ObjectName::Check(name) => Declared::Check(self.checks.get(name)?),
        })
    }

    /// The declared names of the same kind and type as this one, which need not be declared.
    pub fn names_like(&self, name: &ObjectName) -> Vec<&str> {
        let names: Vec<&Name> = match name {
            ObjectName::Variable(_) => self.variables.keys().collect(),
            ObjectName::Local(_) => self.locals.keys().collect(),
            ObjectName::Output(_) => self.outputs.keys().collect(),
            ObjectName::Call(_) => self.calls.keys().collect(),
            ObjectName::Check(_) => self.checks.keys().collect(),
            ObjectName::Resource(like) => self
                .resources
                .keys()
                .filter(|it| (it.mode, &it.kind) == (like.mode, &like.kind))
                .map(|it| &it.name)
                .collect(),
            ObjectName::Provider(like) => {
                self.providers.keys().filter(|it| it.local == like.local).filter_map(|it| it.alias.as_ref()).collect()
            }
            ObjectName::Action(_) => {
                let prefix = name.renamed("").to_string();
                return self.actions.keys().filter_map(|it| it.strip_prefix(&prefix)).collect();
            }
        };
        names.into_iter().map(Name::as_str).collect()
    }

    /// None for a local, which is no block.
    pub fn declaration_of(&self, target: Target) -> Option<&Declaration> {
        match target {
            Target::Variable(index) => Some(&self.variables[index]),
            Target::Resource(index) => Some(&self.resources[index]),
            Target::Call(index) => Some(&self.calls[index]),
            Target::Local(_) => None,
        }
    }

    pub fn variable_block(&self, name: &str) -> Option<VariableBlock<'_>> {
        self.variables.get(name).map(VariableBlock)
    }

    pub fn variable_blocks(&self) -> impl Iterator<Item = (&Name, VariableBlock<'_>)> {
        self.variables.iter().map(|(name, it)| (name, VariableBlock(it)))
    }

    pub fn output_blocks(&self) -> impl Iterator<Item = (&Name, OutputBlock<'_>)> {
        self.outputs.iter().map(|(name, it)| (name, OutputBlock(it)))
    }

    pub fn call_block(&self, index: usize) -> CallBlock<'_> {
        CallBlock(&self.calls[index])
    }

    pub fn call_blocks(&self) -> impl Iterator<Item = CallBlock<'_>> {
        self.calls.values().map(CallBlock)
    }

    pub fn import_blocks(&self) -> impl Iterator<Item = ImportBlock<'_>> {
        self.imports.iter().map(ImportBlock)
    }

    /// In the order of the files.
    pub fn moved_blocks(&self) -> impl Iterator<Item = MovedBlock<'_>> {
        self.moves.iter().map(MovedBlock)
    }

    /// The provider configuration of a resource.
    pub fn provider_of(&self, index: usize) -> ProviderName {
        ResourceBlock(&self.resources[index]).provider()
    }

    /// The source of each resource's provider.
    pub(crate) fn provider_sources(&self) -> &[Name] {
        let source = |index| self.requirements.source_of(&self.provider_of(index).local);
        self.provider_sources.get_or_init(|| (0..self.resources.len()).map(source).collect())
    }

    /// Whether the module has a configuration of its own under this name, so that it takes none from its caller.
    pub fn configures(&self, provider: &ProviderName) -> bool {
        self.providers.get(provider).is_some_and(|block| ProviderBlock(block).is_configured())
    }
}

impl<'a> Declared<'a> {
    /// The word that declares it.
    pub fn name(self) -> Option<At<'a, foreplan_syntax::Word>> {
        let block = match self {
            Declared::Local(local) => return Some(local.attribute().with(&local.attribute().node.name)),
            Declared::Variable(VariableBlock(it))
            | Declared::Output(OutputBlock(it))
            | Declared::Resource(ResourceBlock(it))
            | Declared::Call(CallBlock(it))
            | Declared::Provider(ProviderBlock(it))
            | Declared::Action(it)
            | Declared::Check(it) => it.block(),
        };
        ObjectName::declared_by(block.node).next().map(|(_, word)| block.with(word))
    }
}

impl<'a> VariableBlock<'a> {
    pub fn default(self) -> Option<At<'a, Expr>> {
        self.0.attribute("default").map(At::expr)
    }

    pub fn is_required(self) -> bool {
        self.default().is_none()
    }
}

impl<'a> OutputBlock<'a> {
    pub fn value(self) -> Option<At<'a, Attribute>> {
        self.0.attribute("value")
    }
}

impl ResourceBlock<'_> {
    pub fn provider(self) -> ProviderName {
        ProviderName::used_by(self.0)
    }
}

impl<'a> CallBlock<'a> {
    pub fn source(self) -> Option<At<'a, Expr>> {
        self.0.attribute("source").map(At::expr)
    }

    /// What the caller names the provider configuration that the called module knows as `name`.
    pub fn provider_in(self, caller: &Module, callee: &Module, name: &ProviderName) -> Option<ProviderName> {
        if let Some(passed) = self.attribute("providers") {
            let ExprKind::Object(items) = &passed.value.kind else { return None };
            if let Some(item) = items.iter().find(|item| ProviderName::written_as(&item.key).as_ref() == Some(name)) {
                let mut passed = ProviderName::written_as(&item.value)?;
                passed.alias.take_if(|alias| alias == "*");
                return Some(passed);
            }
        }
        let source = callee.requirements.source_of(&name.local);
        let renamed =
            caller.requirements.providers.iter().find(|(_, (other, _))| *other == source).map(|(local, _)| local);
        name.alias.is_none().then(|| ProviderName { local: renamed.unwrap_or(&name.local).clone(), alias: None })
    }
}

impl ProviderBlock<'_> {
    /// An empty provider block in a called module only says that the caller must pass one.
    pub fn is_configured(self) -> bool {
        self.blocks().next().is_some()
            || self.attributes().any(|it| !matches!(it.name.text.as_str(), "alias" | "version"))
    }
}

impl<'a> ImportBlock<'a> {
    pub fn to(self) -> Option<Address> {
        Address::written_as(&self.attribute("to")?.value)
    }

    /// The `id` or the `identity`.
    pub fn id(self) -> Option<At<'a, Attribute>> {
        self.0.attribute("id").or_else(|| self.0.attribute("identity"))
    }
}

impl<'a> MovedBlock<'a> {
    pub fn from(self) -> Option<(Address, At<'a, Expr>)> {
        self.end("from")
    }

    /// None in a `removed` block.
    pub fn to(self) -> Option<(Address, At<'a, Expr>)> {
        self.end("to")
    }

    fn end(self, name: &str) -> Option<(Address, At<'a, Expr>)> {
        let expr = self.0.attribute(name)?.expr();
        Some((Address::written_as(&expr)?, expr))
    }
}
