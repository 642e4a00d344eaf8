//! Gives each opaque result the fingerprint of its operation and its operands, where a scope asks for that.

use foreplan_syntax::{Access, Call, Expr, ExprKind, TemplatePart};

use super::ExprEvaluator;
use crate::error::Result;
use crate::fingerprint::{Fingerprints, fingerprint};
use crate::{Marks, Site, Value};

/// Functions that give different results for different arguments.
const ENCODINGS: [&str; 9] =
    ["base64encode", "base64sha256", "base64sha512", "jsonencode", "md5", "sha1", "sha256", "sha512", "yamlencode"];

/// The values of the expressions directly below one, in the order of their evaluation. None stands for a failure.
pub(super) type Operands = Vec<Option<Value>>;

impl ExprEvaluator<'_> {
    pub(super) fn eval_with_fingerprints(&mut self, expr: &Expr, site: Site, prints: &Fingerprints) -> Result<Value> {
        let outer = self.context.operands.take();
        let result = match self.context.passed_over.contains(&site) {
            true => Ok(prints.fail(Value::unseen())),
            false => self.eval_kind(expr, site).map_err(|error| error.at(site)),
        };
        let operands = self.context.operands.replace(outer);
        let files = self.files_named(expr, &operands, site);
        let result = result
            .map(|it| if it.holds_opaque() { self.fingerprinted(expr, it, &operands, files, prints) } else { it });
        self.context.operands.borrow_mut().push(result.as_ref().ok().cloned());
        result
    }

    /// The fingerprint of the files that a call may read. Providers and Terragrunt name their functions alike.
    fn files_named(&self, expr: &Expr, operands: &Operands, site: Site) -> Option<u64> {
        let ExprKind::Call(call) = &expr.kind else { return None };
        let path = operands.first().filter(|_| call.name.text.contains("file"))?.as_ref()?;
        let glob = operands.get(1).filter(|_| call.name.text.ends_with("fileset")).and_then(Option::as_ref);
        Some(self.context.scope.files_fingerprint(path, glob, site))
    }

    fn fingerprinted(
        &self,
        expr: &Expr,
        result: Value,
        operands: &Operands,
        files: Option<u64>,
        prints: &Fingerprints,
    ) -> Value {
        let values: Vec<Value> = operands.iter().flatten().cloned().collect();
        let operation = match &expr.kind {
            // Each access has already set its own fingerprint.
            ExprKind::Variable(_) | ExprKind::Traversal(_) | ExprKind::Parenthesized(_) => return result,
            ExprKind::Tuple(_) | ExprKind::Object(_) if result.has_shape() => return result,
            ExprKind::Conditional(_)
                if let [Some(condition), Some(taken), ..] = &operands[..]
                    && condition.is_constant() =>
            {
                return prints.carry(taken, result);
            }
            _ if result.is_opaque() && values.iter().any(|value| prints.holds_failure(value)) => {
                return prints.fail(result);
            }
            ExprKind::Template(parts) if let [TemplatePart::Interpolation(_)] = **parts => return result,
            ExprKind::Template(parts) => {
                match interpolated(parts, &values).and_then(|it| prints.joined(&result, &it)) {
                    Some(text) => return text,
                    None => layout(parts),
                }
            }
            ExprKind::Call(call) => match rewritten(call, &result, &values, prints) {
                Some(result) => return result,
                None => fingerprint((&call.name.text, call.expands_last, files)),
            },
            ExprKind::Unary(operator, _) => fingerprint(("unary", *operator as u8)),
            ExprKind::Binary(operator, _) => fingerprint(("binary", *operator as u8)),
            ExprKind::For(parts) => fingerprint(("for", parts.key.is_some(), parts.condition.is_some(), parts.groups)),
            other => fingerprint(std::mem::discriminant(other)),
        };
        // A loop over a known collection depends only on what it takes from the members, which its other operands show.
        let is_unrolled = matches!(expr.kind, ExprKind::For(_)) && values.first().is_some_and(Value::has_shape);
        let used = operands.iter().skip(usize::from(is_unrolled));
        let source = fingerprint((operation, used.map(|it| it.as_ref().map(|it| prints.of(it))).collect::<Vec<_>>()));
        if let (ExprKind::Conditional(_), [_, first, second]) = (&expr.kind, &values[..])
            && let Some(text) =
                first.as_str().zip(second.as_str()).and_then(|it| prints.either(&result, [it.0, it.1], source))
        {
            return text;
        }
        // One member represents many in an opaque collection, so its own fingerprint is not enough.
        let is_typical = |value: &Value| value.as_opaque().is_some_and(|it| it.typical.is_some() && !it.is_primitive());
        if values.iter().any(is_typical) { prints.rename(result, source) } else { prints.complete(result, source) }
    }

    /// `member` was taken from `holder` by an access, whose own expressions gave the operands from `first` on.
    pub(super) fn accessed(&self, holder: &Value, access: &Access, first: usize, member: Value) -> Value {
        let Some(prints) = self.context.prints.filter(|_| member.holds_opaque()) else { return member };
        let operands = self.context.operands.borrow();
        let keys: Vec<&Value> = operands.iter().skip(first).flatten().collect();
        if !holder.is_opaque() && !keys.iter().any(|key| key.is_opaque()) && !matches!(access, Access::Splat(..)) {
            return member;
        }
        let key = match access {
            Access::Attribute(word) => Value::string(word.text.clone()),
            Access::Index(..) => keys.first().map_or_else(Value::unseen, |key| (*key).clone()),
            Access::Splat(each, _) => Value::tuple(names(each).into_iter().chain(keys.into_iter().cloned()).collect()),
        };
        taken(prints, holder, &key, member)
    }

    /// The variables of a loop over an opaque collection, which stand for any of its members.
    pub(super) fn iterated(&self, (key, value): (Value, Value)) -> (Value, Value) {
        let Some(prints) = self.context.prints else { return (key, value) };
        let place = |name: &str| fingerprint((name, self.iterators.len()));
        (prints.complete(key, place("key")), prints.complete(value, place("value")))
    }
}

fn taken(prints: &Fingerprints, holder: &Value, key: &Value, member: Value) -> Value {
    if prints.has_failed(holder) || prints.has_failed(key) {
        return prints.fail(member);
    }
    let seen = key.as_str().and_then(|key| holder.visible().get(key)).filter(|it| !it.trail.has(Marks::ASSUMED));
    let source = fingerprint(("member", prints.of(holder), prints.of(key)));
    match seen {
        Some(seen) if seen.is_opaque() => prints.carry(&seen, member),
        None if prints.are_instances(holder) && member.has_shape() => {
            // A value that represents several instances has parts that none of them has.
            prints.at_key(prints.complete(member, source), prints.of(key))
        }
        None if holder.is_opaque() => prints.rename(member, source),
        _ => prints.complete(member, source),
    }
}

/// The calls that are another way to write a template, an index or a conversion.
fn rewritten(call: &Call, result: &Value, operands: &[Value], prints: &Fingerprints) -> Option<Value> {
    let name = Some(call.name.text.as_str()).filter(|_| !call.expands_last)?;
    match (name, operands) {
        ("format", [pattern, values @ ..]) => {
            let pattern = pattern.as_str()?.replace("%d", "%s").replace("%v", "%s");
            let texts: Vec<&str> = pattern.split("%s").collect();
            let is_plain = texts.len() == values.len() + 1 && !texts.iter().any(|text| text.contains('%'));
            let parts =
                texts.iter().enumerate().flat_map(|(at, text)| [Some(Value::string(*text)), values.get(at).cloned()]);
            let is_text = |value: &Value| {
                value.ty().is_primitive() || !call.arguments[0].as_str().is_none_or(|it| it.contains("%v"))
            };
            prints
                .joined(result, &parts.flatten().collect::<Vec<_>>())
                .filter(|_| is_plain && values.iter().all(is_text))
        }
        ("join", [separator, list]) => {
            let parts = list.as_sequence()?.items().iter().flat_map(|item| [separator.clone(), item.clone()]);
            prints.joined(result, &parts.skip(1).collect::<Vec<_>>())
        }
        ("templatefile", [_, _, text]) if result.is_opaque() => Some(prints.carry(text, result.clone())),
        ("lookup", [map, key]) if map.is_opaque() => Some(taken(prints, map, key, result.clone())),
        // Past the end of the list `element` wraps around and an index fails, so where both work they agree.
        ("element", [list, index]) if list.is_opaque() => Some(taken(prints, list, index, result.clone())),
        ("nonsensitive" | "sensitive" | "tomap" | "toset" | "tostring", [value]) => {
            Some(prints.carry(value, result.clone()))
        }
        ("abspath", [path]) => Some(prints.with_any_folder(result.clone(), path)),
        ("tolist", [value]) if !value.is_set() => Some(prints.carry(value, result.clone())),
        (_, [argument]) if ENCODINGS.contains(&name) => Some(prints.encoded(result.clone(), name, argument)),
        _ => None,
    }
}

/// The parts of a template that has no directive.
fn interpolated(parts: &[TemplatePart], operands: &[Value]) -> Option<Vec<Value>> {
    let mut operands = operands.iter();
    let part = |part: &TemplatePart| match part {
        TemplatePart::Text(text) => Some(Value::string(text.clone())),
        TemplatePart::Interpolation(_) => operands.next().cloned(),
        TemplatePart::If(_) | TemplatePart::For(_) => None,
    };
    parts.iter().map(part).collect()
}

/// Hashes everything in a template that is not an expression.
fn layout(parts: &[TemplatePart]) -> u64 {
    let part = |part: &TemplatePart| match part {
        TemplatePart::Text(text) => fingerprint(text),
        TemplatePart::Interpolation(_) => 0,
        TemplatePart::If(directive) => fingerprint([layout(&directive.then), layout(&directive.otherwise)]),
        TemplatePart::For(directive) => fingerprint([layout(&directive.body)]),
    };
    fingerprint(parts.iter().map(part).collect::<Vec<u64>>())
}

fn names(accesses: &[Access]) -> Vec<Value> {
    let name = |access: &Access| match access {
        Access::Attribute(word) => Value::string(word.text.clone()),
        Access::Index(..) => Value::bool(true),
        Access::Splat(each, _) => Value::tuple(names(each)),
    };
    accesses.iter().map(name).collect()
}
