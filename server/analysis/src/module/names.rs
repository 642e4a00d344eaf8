//! What a block declares, and what the start of a reference names.

use std::fmt;

use foreplan_schemas::Mode;
use foreplan_syntax::{Access, Block, Name, Word};

use super::ProviderName;

/// Something that a module may declare. It prints as an expression would name it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ObjectName {
    Variable(Name),
    Local(Name),
    Output(Name),
    Resource(ResourceName),
    Call(Name),
    Provider(ProviderName),
    /// The type and the name, with a dot between them.
    Action(Name),
    Check(Name),
}

/// The two labels of a `resource`, `data` or `ephemeral` block.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceName {
    pub mode: Mode,
    pub kind: Name,
    pub name: Name,
}

/// What a reference starts with, unless a loop binds its first name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Referent {
    /// It need not be declared.
    Object(ObjectName),
    BuiltIn(BuiltIn),
    /// More names must follow, as after `var` or `data.aws_ami`.
    Incomplete,
}

/// An object that Terraform provides.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BuiltIn {
    Count,
    Each,
    /// `self`.
    Own,
    Path,
    /// `terraform` or `tofu`.
    Engine,
    /// The resource that triggers an action.
    Caller,
}

impl BuiltIn {
    /// None for one that is a resource.
    pub fn attributes(self) -> Option<&'static [&'static str]> {
        match self {
            BuiltIn::Count => Some(&["index"]),
            BuiltIn::Each => Some(&["key", "value"]),
            BuiltIn::Path => Some(&["module", "root", "cwd"]),
            BuiltIn::Engine => Some(&["workspace"]),
            BuiltIn::Own | BuiltIn::Caller => None,
        }
    }
}

impl Referent {
    /// What `root.names...` starts with, and how many of the names that takes.
    pub fn of(root: &Name, names: &[&Name]) -> (Referent, usize) {
        let built_in = |it| (Referent::BuiltIn(it), 0);
        let resource = |mode, kind: &Name, name: &Name| {
            ObjectName::Resource(ResourceName { mode, kind: kind.clone(), name: name.clone() })
        };
        let (object, used) = match (root.as_str(), names) {
            ("count", _) => return built_in(BuiltIn::Count),
            ("each", _) => return built_in(BuiltIn::Each),
            ("self", _) => return built_in(BuiltIn::Own),
            ("path", _) => return built_in(BuiltIn::Path),
            ("terraform" | "tofu", _) => return built_in(BuiltIn::Engine),
            ("caller", _) => return built_in(BuiltIn::Caller),
            (_, []) | ("data" | "ephemeral" | "resource" | "action", [_]) => {
                return (Referent::Incomplete, names.len());
            }
            ("var", [name, ..]) => (ObjectName::Variable((*name).clone()), 1),
            ("local", [name, ..]) => (ObjectName::Local((*name).clone()), 1),
            ("module", [name, ..]) => (ObjectName::Call((*name).clone()), 1),
            ("data", [kind, name, ..]) => (resource(Mode::Data, kind, name), 2),
            ("ephemeral", [kind, name, ..]) => (resource(Mode::Ephemeral, kind, name), 2),
            ("resource", [kind, name, ..]) => (resource(Mode::Managed, kind, name), 2),
            ("action", [kind, name, ..]) => (ObjectName::Action(format!("{kind}.{name}").into()), 2),
            (_, [name, ..]) => (resource(Mode::Managed, root, name), 1),
        };
        (Referent::Object(object), used)
    }

    /// Likewise for a traversal as it is parsed.
    pub fn of_accesses(root: &Name, accesses: &[Access]) -> (Referent, usize) {
        let name = |index: usize| match accesses.get(index)? {
            Access::Attribute(word) => Some(&word.text),
            _ => None,
        };
        match (name(0), name(1)) {
            (Some(first), Some(second)) => Referent::of(root, &[first, second]),
            (first, _) => Referent::of(root, first.as_slice()),
        }
    }
}

impl ObjectName {
    /// What a top-level block declares, each with the word that names it. Only `locals` declares more than one.
    pub fn declared_by(block: &Block) -> impl Iterator<Item = (ObjectName, &Word)> {
        let locals = block.body.attributes.iter().filter(|_| block.kind.text == "locals");
        locals.map(|it| (ObjectName::Local(it.name.text.clone()), &it.name)).chain(ObjectName::labelled(block))
    }

    /// What the labels of a block declare.
    pub fn of(block: &Block) -> Option<ObjectName> {
        ObjectName::labelled(block).map(|(name, _)| name)
    }

    fn labelled(block: &Block) -> Option<(ObjectName, &Word)> {
        let first = block.labels.first()?;
        let name = first.text.clone();
        Some(match block.kind.text.as_str() {
            "variable" => (ObjectName::Variable(name), first),
            "output" => (ObjectName::Output(name), first),
            "module" => (ObjectName::Call(name), first),
            "check" => (ObjectName::Check(name), first),
            "provider" => (ObjectName::Provider(ProviderName::declared_by(block)?), first),
            "action" => (ObjectName::Action(format!("{name}.{}", block.label(1)?).into()), &block.labels[1]),
            _ => (ObjectName::Resource(ResourceName::of(block)?), &block.labels[1]),
        })
    }

    /// The last of its names.
    pub fn name(&self) -> &str {
        match self {
            ObjectName::Resource(resource) => &resource.name,
            ObjectName::Provider(provider) => provider.alias.as_ref().unwrap_or(&provider.local),
            ObjectName::Action(both) => both.rsplit('.').next().unwrap_or(both),
            ObjectName::Variable(name)
            | ObjectName::Local(name)
            | ObjectName::Output(name)
            | ObjectName::Call(name)
            | ObjectName::Check(name) => name,
        }
    }

    /// Another of the same kind and type.
    pub fn renamed(&self, name: &str) -> ObjectName {
        let name = Name::from(name);
        match self {
            ObjectName::Variable(_) => ObjectName::Variable(name),
            ObjectName::Local(_) => ObjectName::Local(name),
            ObjectName::Output(_) => ObjectName::Output(name),
            ObjectName::Call(_) => ObjectName::Call(name),
            ObjectName::Check(_) => ObjectName::Check(name),
            ObjectName::Resource(old) => ObjectName::Resource(ResourceName { name, ..old.clone() }),
            ObjectName::Provider(old) => ObjectName::Provider(ProviderName { alias: Some(name), ..old.clone() }),
            ObjectName::Action(old) => {
                ObjectName::Action(format!("{}.{name}", old.split('.').next().unwrap_or(old)).into())
            }
        }
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ObjectName::Variable(name) => write!(formatter, "var.{name}"),
            ObjectName::Local(name) => write!(formatter, "local.{name}"),
            ObjectName::Output(name) => write!(formatter, "output.{name}"),
            ObjectName::Resource(name) => name.fmt(formatter),
            ObjectName::Call(name) => write!(formatter, "module.{name}"),
            ObjectName::Provider(name) => write!(formatter, "provider.{name}"),
            ObjectName::Action(name) => write!(formatter, "action.{name}"),
            ObjectName::Check(name) => write!(formatter, "check.{name}"),
        }
    }
}

impl ResourceName {
    pub fn of(block: &Block) -> Option<ResourceName> {
        let mode = match block.kind.text.as_str() {
            "resource" => Mode::Managed,
            "data" => Mode::Data,
            "ephemeral" => Mode::Ephemeral,
            _ => return None,
        };
        Some(ResourceName { mode, kind: block.label(0)?.clone(), name: block.label(1)?.clone() })
    }

    pub fn is_managed(&self) -> bool {
        self.mode == Mode::Managed
    }
}

impl fmt::Display for ResourceName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.mode {
            Mode::Managed => "",
            Mode::Data => "data.",
            Mode::Ephemeral => "ephemeral.",
        };
        write!(formatter, "{prefix}{}.{}", self.kind, self.name)
    }
}
