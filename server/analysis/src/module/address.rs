//! Addresses as the state has them, such as `module.network[0].aws_subnet.private["a"]`.

use std::fmt;

use foreplan_syntax::{Access, Expr, ExprKind, Name};

use super::{ObjectName, Referent, ResourceName};

/// A module call or a resource, or one instance of either, as seen from some module.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Address {
    /// The outermost first.
    pub calls: Vec<(Name, Key)>,
    /// None for the address of a module call.
    pub resource: Option<(ResourceName, Key)>,
}

/// Which instance of a block is meant.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Key {
    None,
    Index(usize),
    Name(Name),
    /// It stands for instances whose keys cannot be determined.
    Opaque,
}

impl Address {
    /// The address of an object. None if the state does not store it under its name, as for a variable or a data
    /// source.
    pub fn of(object: &ObjectName) -> Option<Address> {
        match object {
            ObjectName::Call(name) => Some(Address { calls: vec![(name.clone(), Key::None)], resource: None }),
            ObjectName::Resource(name) if name.is_managed() => {
                Some(Address { calls: Vec::new(), resource: Some((name.clone(), Key::None)) })
            }
            _ => None,
        }
    }

    pub fn parse(text: &str) -> Option<Address> {
        Address::of_traversal(&foreplan_syntax::parse_expression(text).ok()?)
    }

    /// The address in a `from` or a `to`, which JSON writes as a string. A key that is no literal is opaque.
    pub fn written_as(expr: &Expr) -> Option<Address> {
        expr.as_str().map_or_else(|| Address::of_traversal(expr), |text| Address::parse(text))
    }

    fn of_traversal(expr: &Expr) -> Option<Address> {
        let ExprKind::Traversal(traversal) = &expr.kind else { return None };
        let ExprKind::Variable(first) = &traversal.source.kind else { return None };
        let (mut root, mut rest) = (first, &*traversal.accesses);
        let mut address = Address { calls: Vec::new(), resource: None };
        loop {
            let (Referent::Object(object), used) = Referent::of_accesses(root, rest) else { return None };
            let key;
            (key, rest) = match &rest[used..] {
                [Access::Index(key, _), rest @ ..] => (Key::written_as(key), rest),
                rest => (Key::None, rest),
            };
            match object {
                ObjectName::Call(name) => address.calls.push((name, key)),
                ObjectName::Resource(name) if rest.is_empty() => address.resource = Some((name, key)),
                _ => return None,
            }
            (root, rest) = match rest {
                [] => return Some(address),
                [Access::Attribute(next), rest @ ..] => (&next.text, rest),
                _ => return None,
            };
        }
    }

    /// The key at its end.
    pub fn key(&self) -> &Key {
        self.resource.as_ref().map(|(_, key)| key).or(self.calls.last().map(|(_, key)| key)).unwrap_or(&Key::None)
    }

    /// Whether any of its keys is no literal.
    pub fn has_computed_key(&self) -> bool {
        self.calls.iter().map(|(_, key)| key).chain([self.key()]).any(|key| *key == Key::Opaque)
    }

    /// The address of the block itself, with all instance keys removed.
    pub fn without_keys(&self) -> Address {
        let calls = self.calls.iter().map(|(name, _)| (name.clone(), Key::None)).collect();
        Address { calls, resource: self.resource.as_ref().map(|(name, _)| (name.clone(), Key::None)) }
    }
}

impl Key {
    fn written_as(expr: &Expr) -> Key {
        match &expr.kind {
            ExprKind::String(name) => Key::Name(name.clone()),
            ExprKind::Number(digits) => digits.parse().map_or(Key::Opaque, Key::Index),
            _ => Key::Opaque,
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls = self.calls.iter().map(|(name, key)| format!("module.{name}{key}"));
        let steps: Vec<String> = calls.chain(self.resource.iter().map(|(name, key)| format!("{name}{key}"))).collect();
        formatter.write_str(&steps.join("."))
    }
}

/// With its brackets.
impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::None => Ok(()),
            Key::Index(index) => write!(formatter, "[{index}]"),
            Key::Name(name) => {
                let quoted = foreplan_value::Value::string(name.clone()).to_string();
                write!(formatter, "[{}]", quoted.replace("${", "$${").replace("%{", "%%{"))
            }
            Key::Opaque => formatter.write_str("[*]"),
        }
    }
}

/// The type in a resource's address that has no instance keys.
pub fn resource_kind(address: &str) -> &str {
    address.rsplit('.').nth(1).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_prints_as_it_is_written() {
        for text in ["aws_vpc.main", "module.a", r#"module.a[0].module.b["x.\"$${y}"].data.aws_ami.base[12]"#] {
            assert_eq!(Address::parse(text).unwrap().to_string(), text);
        }
    }

    #[test]
    fn keys_can_be_left_out() {
        let address = Address::parse("module.a[0].resource.aws_vpc.main[each.key]").unwrap();
        assert_eq!((address.key(), &*address.without_keys().to_string()), (&Key::Opaque, "module.a.aws_vpc.main"));
    }

    #[test]
    fn other_references_are_no_addresses() {
        for text in ["aws_vpc", "aws_vpc.main.id", "var.a", "module.a.output", "module.a[0][1]", "data.aws_ami", "1"] {
            assert_eq!(Address::parse(text), None, "{text}");
        }
    }
}
