//! Compares values that need not be known, and the places that resources are in.

use std::hash::{DefaultHasher, Hash, Hasher};

use foreplan_analysis::{Config, Instance, Key, ProviderName};
use foreplan_schemas::cloud::Place;
use foreplan_schemas::{AtCreate, Mode};
use foreplan_syntax::Name;
use foreplan_value::{Kind, Marks, Piece, Site, Symbol, Trail, Value};

use super::CloudObject;
use crate::context::{Context, Subject, Visit};

/// A part of a [`Signature`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Term {
    Text(String),
    /// With the instance of its module, if that module is repeated.
    Symbol(std::sync::Arc<Symbol>, Option<*const Instance>),
    /// A setting that only the provider block knows.
    Provider(Result<Site, ProviderName>),
    /// A hash of the settings that select an account.
    Account(u64),
    /// It ends one value.
    Separator,
}

/// Some values of a resource. If two signatures are equal, the values are equal in the real apply.
#[derive(Clone, Default)]
pub(super) struct Signature {
    pub terms: Terms,
    pub trail: Trail,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Terms(Vec<Term>);

impl Terms {
    /// How a value that a module uses is made. None if it cannot be compared.
    pub fn of(context: &Context, user: &Visit, value: &Value, ignores_case: bool) -> Option<Terms> {
        let text = |text: &str| Term::Text(if ignores_case { text.to_lowercase() } else { text.to_owned() });
        let term = |piece: &Piece| match piece {
            Piece::Literal(literal) => Some(text(literal)),
            Piece::Symbol(symbol) => Some(Term::Symbol(symbol.clone(), home_of(context, user, symbol)?.repeated)),
            Piece::Unnamed => None,
        };
        Some(Terms(match &value.kind {
            _ if value.trail.has(Marks::ASSUMED) && value.text_shape().is_none() => return None,
            Kind::String(string) => vec![text(string)],
            Kind::Number(_) | Kind::Bool(_) => vec![Term::Text(value.without_marks(Marks::all()).to_string())],
            _ => value.text_shape()?.recipe().pieces().iter().map(term).collect::<Option<_>>()?,
        }))
    }

    /// Whether it may differ between instances of a module that have equal inputs.
    pub fn depends_on_module_instance(&self) -> bool {
        self.0.iter().any(|term| matches!(term, Term::Symbol(_, Some(_))))
    }
}

/// Builds a signature. Each method returns None if a value cannot be compared.
pub(super) struct Signer<'a> {
    context: &'a Context<'a>,
    object: CloudObject<'a>,
    ignores_case: bool,
    signature: Signature,
}

impl<'a> Signer<'a> {
    pub fn new(context: &'a Context<'a>, object: CloudObject<'a>, ignores_case: bool) -> Signer<'a> {
        Signer { context, object, ignores_case, signature: Signature::default() }
    }

    pub fn signature(&self) -> Signature {
        self.signature.clone()
    }

    /// Adds arguments that must be set.
    pub fn required(mut self, names: &[Name]) -> Option<Self> {
        for name in names {
            let value = &self.object.subject.config().argument(name)?.value;
            self = self.value(value)?;
        }
        Some(self)
    }

    /// Adds arguments that count as their default if they are not set.
    pub fn optional(mut self, names: &[Name]) -> Option<Self> {
        for name in names {
            let field = self.object.subject.plan.shape()?.field(name);
            self = match (self.object.subject.config().argument(name), field.map(|it| &it.facts.at_create)) {
                (Some(argument), _) => self.value(&argument.value)?,
                (None, Some(AtCreate::Default(json))) => self.value(&Value::string(json.trim_matches('"')))?,
                (None, _) => self.value(&Value::string(""))?,
            };
        }
        Some(self)
    }

    pub fn value(mut self, value: &Value) -> Option<Self> {
        let Terms(terms) = Terms::of(self.context, self.object.subject.visit, value, self.ignores_case)?;
        self.signature.terms.0.extend(terms.into_iter().chain([Term::Separator]));
        self.signature.trail = self.signature.trail.join(&value.trail);
        Some(self)
    }

    pub fn scope(mut self, places: &[Place]) -> Option<Self> {
        let subject = self.object.subject;
        for place in places {
            let block = subject.provider_block();
            // With OpenTofu, each instance of a module may get another instance of the provider.
            if block.as_ref().is_some_and(|it| it.declaration.attribute("for_each").is_some() || it.config.damaged) {
                return None;
            }
            let provider = || {
                Some(Term::Provider(
                    block.as_ref().map(|it| it.declaration.block().site()).ok_or(name_in_root(subject)?),
                ))
            };
            let term = match (place.argument(), &block) {
                (Some(name), _) if let Some(own) = subject.config().argument(name) => {
                    self = self.value(&own.value)?;
                    continue;
                }
                (Some(name), Some(block))
                    if let Some(setting) = block.config.argument(name).filter(|it| it.value.as_str().is_some()) =>
                {
                    self = self.value(&setting.value)?;
                    continue;
                }
                (None, Some(block))
                    if let Some(hash) = account_hash(block.config, &self.object.provider.cloud.other_settings) =>
                {
                    Term::Account(hash)
                }
                _ => provider()?,
            };
            self.signature.terms.0.push(term);
        }
        Some(self)
    }
}

/// What the root module calls the provider of a resource.
fn name_in_root(subject: Subject) -> Option<ProviderName> {
    let (mut name, mut module) = (subject.visit.module().provider_of(subject.plan.index), subject.visit.module());
    for caller in subject.visit.callers() {
        // A block of its own needs no name from further up.
        if module.configures(&name) {
            break;
        }
        (name, module) = (caller.provider_for(module, &name)?, caller.visit.module());
    }
    Some(name)
}

/// None if a setting that may select the account is not known.
fn account_hash(settings: &Config, others: &[Name]) -> Option<u64> {
    let (mut hasher, mut is_known) = (DefaultHasher::new(), true);
    settings.for_each_leaf(None, &mut |leaf| {
        if !others.contains(leaf.path[0]) && leaf.path[0] != "alias" {
            let value = leaf.argument.value.without_marks(Marks::all());
            is_known &= !value.holds_opaque() && !value.holds_unknown();
            (leaf.path, value.to_string()).hash(&mut hasher);
        }
    });
    is_known.then(|| hasher.finish())
}

/// Where the resource of a symbol is, as seen from a module that uses it.
struct Home<'a> {
    module: &'a Instance,
    /// The innermost module instance around both, if there are several instances of that module.
    repeated: Option<*const Instance>,
}

/// None if the value has left a repeated module, or comes from another root, so that it may belong to several objects.
fn home_of<'a>(context: &Context, user: &'a Visit<'a>, symbol: &Symbol) -> Option<Home<'a>> {
    let contains = |address: &str| symbol.address.strip_prefix(address).is_some_and(|rest| rest.starts_with('.'));
    let mut visits = std::iter::successors(Some(user), |visit| visit.caller.as_ref().map(|caller| &*caller.visit));
    let shared = visits.find(|visit| visit.caller.is_none() || contains(&visit.instance.node.address))?;
    let mut module = Some(shared.instance).filter(|_| symbol.root == context.root.symbol_scope())?;
    while let Some(call) = module.calls().find(|call| contains(&call.address)) {
        let [only] = &call.instances[..] else { return None };
        module = only.module.as_deref().filter(|_| only.each.key != Key::Opaque)?;
    }
    Some(Home { module, repeated: shared.is_repeated().then_some(shared.instance) })
}

/// The managed resource that a value is an attribute of: its address, and the arguments of that instance.
pub(super) fn referent<'a>(context: &Context, user: &'a Visit<'a>, value: &Value) -> Option<(&'a Name, &'a Config)> {
    let symbol = value.symbol()?;
    let mut plans = home_of(context, user, symbol)?.module.resources();
    let plan = plans.find(|plan| plan.address == symbol.address && plan.mode == Mode::Managed)?;
    Some((&plan.address, &plan.instances.get(symbol.instance)?.config))
}
