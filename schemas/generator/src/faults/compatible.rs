//! Terraform's demand on a provider: what it plans during the apply must fit what it planned before.

use foreplan_schemas::{Block, Nesting, Type};

use foreplan_prober::planning::member::{Member, elements, join, members};
use foreplan_prober::plugin::Value;

/// The path of the first part of `second` that contradicts `first`. An unknown in `first` fits anything.
pub fn misfit(block: &Block, parent: &str, [first, second]: [&Value; 2]) -> Option<String> {
    members(block).find_map(|member| {
        let (path, values) = (join(parent, member.name()), [first, second].map(|it| it.get(member.name())));
        match (member.inner(), values) {
            (_, [Value::Unknown, _]) => None,
            (None, _) => (!fits(member.leaf_type()?, values)).then_some(path),
            (_, [Value::Null, other] | [other, Value::Null]) if matches!(member, Member::Attribute(_)) => {
                (*other != Value::Null).then_some(path)
            }
            (Some((nesting, inner)), _) => {
                let [first, second] = values.map(|value| elements(nesting, value));
                match nesting {
                    Nesting::Set => {
                        (!sets_fit([&first, &second], |pair| misfit(inner, "", pair).is_none())).then_some(path)
                    }
                    _ if first.len() != second.len() => Some(path),
                    _ => first.into_iter().zip(second).find_map(|pair| misfit(inner, &path, pair.into())),
                }
            }
        }
    })
}

fn fits(ty: &Type, values: [&Value; 2]) -> bool {
    match (ty, values) {
        (_, [Value::Unknown, _]) => true,
        (Type::Set(element), [Value::List(first), Value::List(second)]) => {
            sets_fit([&first.iter().collect::<Vec<_>>(), &second.iter().collect::<Vec<_>>()], |pair| {
                fits(element, pair)
            })
        }
        (Type::List(element), [Value::List(first), Value::List(second)]) => {
            first.len() == second.len() && first.iter().zip(second).all(|pair| fits(element, pair.into()))
        }
        (Type::Map(element), [Value::Map(first), Value::Map(second)]) => {
            first.keys().eq(second.keys()) && first.values().zip(second.values()).all(|pair| fits(element, pair.into()))
        }
        (Type::Object(fields), [first @ Value::Map(_), second @ Value::Map(_)]) => {
            fields.iter().all(|(name, ty)| fits(ty, [first.get(name), second.get(name)]))
        }
        (_, [first, second]) => first == second,
    }
}

/// Each element needs a partner. A set may shrink, since unknown elements can turn out equal, but it may not grow.
fn sets_fit([first, second]: [&[&Value]; 2], fit: impl Fn([&Value; 2]) -> bool) -> bool {
    first.len() >= second.len()
        && first.iter().all(|planned| second.iter().any(|applied| fit([planned, applied])))
        && second.iter().all(|applied| first.iter().any(|planned| fit([planned, applied])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_may_shrink_and_a_map_may_not_gain_a_key() {
        let text = |text: &str| if text == "?" { Value::Unknown } else { Value::String(text.into()) };
        let list = |texts: &[&str]| Value::List(texts.iter().map(|it| text(it)).collect());
        let set = Type::Set(Box::new(Type::String));
        assert!(fits(&set, [&list(&["?", "a"]), &list(&["a"])]));
        assert!(fits(&set, [&list(&["?", "b"]), &list(&["b", "a"])]));
        assert!(!fits(&set, [&list(&["?"]), &list(&["a", "b"])]));
        assert!(!fits(&set, [&Value::Null, &list(&[])]));

        let map = |keys: &[&str]| Value::Map(keys.iter().map(|key| ((*key).into(), text("?"))).collect());
        assert!(!fits(&Type::Map(Box::new(Type::String)), [&map(&["a"]), &map(&["a", "b"])]));
    }
}
