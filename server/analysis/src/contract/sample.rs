//! Sample input values. Every attribute is present, every boolean is true, and every collection has elements.

use foreplan_syntax::Name;
use foreplan_value::{Kind, Type, Value};

use super::usage::Usage;

/// Deeper than this, a collection has one member, so that a sample does not double with each level.
const PAIRED_DEPTH: usize = 1;

/// The layout of a variable's values, from its type and, where that is `any`, from its use and its default.
pub(super) enum Layout {
    Leaf(Leaf),
    Object(Vec<(Name, Layout)>),
    Tuple(Vec<Layout>),
    Collection { member: Box<Layout>, is_map: bool, size: usize },
}

/// A string, a number or a bool.
pub(super) struct Leaf {
    /// As in `var.queues[*].key_id`.
    pub path: Name,
    /// The nearest variable or attribute.
    pub name: Name,
    pub ty: Type,
    constants: Vec<Value>,
    is_enumerated: bool,
}

/// One of the ways to fill a layout.
#[derive(Clone, Copy)]
pub(super) struct Filling {
    flags: bool,
    /// Which of the constants that a leaf is compared with it takes.
    constant: Option<usize>,
}

impl Filling {
    pub const ON: Filling = Filling { flags: true, constant: None };

    /// [`Self::ON`] first.
    pub fn all() -> impl Iterator<Item = Filling> {
        let constants = (0..4).map(|index| Filling { flags: true, constant: Some(index) });
        [Filling::ON, Filling { flags: false, constant: None }].into_iter().chain(constants)
    }
}

impl Layout {
    pub fn of(variable: &Name, ty: &Type, usage: &Usage, default: Option<&Value>) -> Layout {
        let place = SamplePath { path: format!("var.{variable}"), name: variable, depth: 0 };
        let by_default = default.filter(|it| !it.is_null()).map(|default| match &default.kind {
            Kind::Sequence(_) => Type::list(Type::Dynamic),
            Kind::Mapping(_) => Type::map(Type::Dynamic),
            _ => default.ty(),
        });
        place.layout(ty, &Usage { ty: by_default.or_else(|| usage.ty.clone()), ..usage.clone() })
    }

    /// `leaf` also gets a number that differs between the members of a collection.
    pub fn filled(&self, leaf: &dyn Fn(&Leaf, usize) -> Value) -> Value {
        self.fill(leaf, 0)
    }

    fn fill(&self, leaf: &dyn Fn(&Leaf, usize) -> Value, number: usize) -> Value {
        match self {
            Layout::Leaf(own) => leaf(own, number),
            Layout::Object(parts) => {
                Value::object(parts.iter().map(|(name, part)| (name.clone(), part.fill(leaf, number))).collect())
            }
            Layout::Tuple(parts) => Value::tuple(parts.iter().map(|part| part.fill(leaf, number)).collect()),
            Layout::Collection { member, is_map, size } => {
                let members = (0..*size).map(|index| member.fill(leaf, number * 2 + index));
                match is_map {
                    true => Value::object(["first", "second"].map(Name::new_static).into_iter().zip(members).collect()),
                    false => Value::tuple(members.collect()),
                }
            }
        }
    }

    pub fn sample(&self, filling: Filling) -> Value {
        self.filled(&|leaf, number| leaf.sample(filling, number))
    }

    /// None where no value is empty.
    pub fn empty(&self) -> Option<Value> {
        match self {
            Layout::Leaf(Leaf { ty: Type::String, .. }) => Some(Value::string("")),
            Layout::Leaf(Leaf { ty: Type::Number, .. }) => Some(Value::number(0)),
            Layout::Collection { is_map: true, .. } => Some(Value::object(Vec::new())),
            Layout::Collection { .. } => Some(Value::tuple(Vec::new())),
            _ => None,
        }
    }

    pub fn leaves(&self) -> Vec<&Leaf> {
        match self {
            Layout::Leaf(leaf) => vec![leaf],
            Layout::Object(parts) => parts.iter().flat_map(|(_, part)| part.leaves()).collect(),
            Layout::Tuple(parts) => parts.iter().flat_map(Layout::leaves).collect(),
            Layout::Collection { member, .. } => member.leaves(),
        }
    }
}

impl Leaf {
    /// Whether the module compares it with this value.
    pub fn is_constant(&self, value: &Value) -> bool {
        self.constants.iter().any(|constant| constant.is_identical(value))
    }
    pub fn sample(&self, filling: Filling, number: usize) -> Value {
        let constant = filling.constant.or(self.is_enumerated.then_some(0)).and_then(|index| self.constants.get(index));
        let has = |word: &str| self.name.split('_').any(|part| part.strip_suffix('s').unwrap_or(part) == word);
        match (&self.ty, constant) {
            (Type::Bool, _) => Value::bool(filling.flags),
            (ty, Some(constant)) if constant.ty() == *ty => constant.clone(),
            (Type::Number, _) => Value::number(2 + number as i64),
            // Functions take these apart, and fail on any other text.
            _ if has("cidr") => Value::string(format!("10.{number}.0.0/16")),
            _ if has("arn") => Value::string(format!("arn:aws:iam::123456789012:role/sample{number}")),
            _ if has("json") => Value::string("{}"),
            _ => Value::string(format!("{}-{number}", self.name.replace('_', "-"))),
        }
    }
}

/// Whether a text is the sample of the leaf at a path, and not something made from it.
pub(super) fn is_sample_of(path: &str, text: &str) -> bool {
    let name = path.trim_end_matches("[*]").rsplit('.').next().unwrap_or(path).replace('_', "-");
    text.rsplit_once('-').is_some_and(|(start, number)| start == name && number.parse::<usize>().is_ok())
}

struct SamplePath<'a> {
    path: String,
    name: &'a Name,
    /// How many collections it lies in.
    depth: usize,
}

impl SamplePath<'_> {
    fn layout(&self, ty: &Type, usage: &Usage) -> Layout {
        let nothing = Usage::default();
        let attribute = |name: &Name, ty: &Type| {
            let place = SamplePath { path: format!("{}.{name}", self.path), name, depth: self.depth };
            (name.clone(), place.layout(ty, usage.attributes.get(name).unwrap_or(&nothing)))
        };
        match ty {
            Type::Object(attributes) => {
                Layout::Object(attributes.iter().map(|(name, ty)| attribute(name, ty)).collect())
            }
            Type::Tuple(items) => Layout::Tuple(items.iter().map(|item| self.member(item, usage)).collect()),
            Type::Map(member)
                if !usage.attributes.is_empty() && usage.member.is_none() && **member == Type::Dynamic =>
            {
                self.layout(&Type::Dynamic, usage)
            }
            Type::List(member) | Type::Set(member) | Type::Map(member) => {
                let member = Box::new(self.member(member, usage));
                let is_paired = self.depth < PAIRED_DEPTH || matches!(*member, Layout::Leaf(_));
                let size = if is_paired || matches!(ty, Type::Set(_)) { 2 } else { 1 };
                Layout::Collection { member, is_map: matches!(ty, Type::Map(_)), size }
            }
            Type::Dynamic => match &usage.ty {
                Some(list @ Type::List(_)) => self.layout(list, usage),
                // A loop over an object that is also read by name would meet the attributes as members.
                _ if !usage.attributes.is_empty()
                    && usage.member.as_ref().is_none_or(|it| it.attributes.is_empty()) =>
                {
                    Layout::Object(usage.attributes.keys().map(|name| attribute(name, &Type::Dynamic)).collect())
                }
                None if usage.member.is_some() => self.layout(&Type::map(Type::Dynamic), usage),
                ty => self.layout(ty.as_ref().filter(|ty| **ty != Type::Dynamic).unwrap_or(&Type::String), usage),
            },
            Type::Bool | Type::Number | Type::String => Layout::Leaf(Leaf {
                path: self.path.as_str().into(),
                name: self.name.clone(),
                ty: ty.clone(),
                constants: usage.constants.clone(),
                is_enumerated: usage.is_enumerated && usage.constants.first().is_some_and(|it| !is_bound(it)),
            }),
        }
    }

    fn member(&self, ty: &Type, usage: &Usage) -> Layout {
        let place = SamplePath { path: format!("{}[*]", self.path), name: self.name, depth: self.depth + 1 };
        place.layout(ty, usage.member.as_deref().unwrap_or(&Usage::default()))
    }
}

/// A validation that names a number or the empty string sets a limit, and lists no choice.
fn is_bound(constant: &Value) -> bool {
    constant.as_str().is_none_or(|text| text.is_empty())
}
