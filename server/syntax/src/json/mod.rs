//! Lowers Terraform's JSON syntax to the same tree as native syntax.

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use rustc_hash::FxHashSet;

use crate::explain::{self, error};
use crate::grammar::{self, Strings};
use crate::lower::node;
use crate::tree::*;
use layout::{JsonLayout, Meaning};

mod document;
mod layout;
mod strings;

/// Parses a `.tf.json` file. Spans index `text`.
///
/// Only a schema distinguishes a provider's nested blocks from objects, so they become attributes unless they contain a
/// `dynamic` block.
pub fn parse_json(text: &str) -> File {
    lower(text, JsonLayout::Terraform(&grammar::FILE))
}

/// Parses a `.tfvars.json` file: each key is an attribute, and strings are literal.
pub fn parse_json_variables(text: &str) -> File {
    lower(text, JsonLayout::Variables)
}

/// Parses a `terragrunt.hcl.json`, or another of Terragrunt's files in JSON.
pub fn parse_json_terragrunt(text: &str) -> File {
    lower(text, JsonLayout::Terragrunt)
}

/// Parses a `.tftest.json` or `.tfmock.json` file.
pub fn parse_json_test(text: &str) -> File {
    crate::without_quoted_values(lower(text, JsonLayout::Test), text)
}

fn lower(text: &str, layout: JsonLayout) -> File {
    let mut lowering = JsonLowering { text, base: crate::lexer::bom_length(text), end: text.len(), errors: Vec::new() };
    let mut body = match document::parse(text) {
        Ok(Value::Object(root)) => lowering.body(&root, layout),
        Ok(other) => lowering.dropped(error(lowering.span(&other), "Expected a JSON object here.")),
        Err(error) => lowering.before(error, layout),
    };
    crate::ids::assign_in_body(&mut body);
    File { body, errors: lowering.errors }
}

struct JsonLowering<'a> {
    text: &'a str,
    /// The document's offsets start after the byte order mark.
    base: usize,
    /// Where a broken text was cut. Anything that extends past it is incomplete.
    end: usize,
    errors: Vec<SyntaxError>,
}

impl JsonLowering<'_> {
    fn span(&self, ranged: &impl Ranged) -> Span {
        Span::new(self.end.min(self.base + ranged.start()), self.end.min(self.base + ranged.end()))
    }

    fn is_cut(&self, ranged: &impl Ranged) -> bool {
        self.base + ranged.end() > self.end
    }

    /// Lowers the complete members that come before a syntax error.
    fn before(&mut self, fault: SyntaxError, layout: JsonLayout) -> Body {
        // If the text simply ends, the error is placed on its last valid character.
        for place in [fault.span.end, fault.span.start] {
            let (closed, end) = document::closed_before(self.text, place as usize);
            let Ok(Value::Object(root)) = document::parse(&closed) else { continue };
            self.end = end;
            let body = self.body(&root, layout);
            self.errors = vec![fault];
            return Body { damaged: true, ..body };
        }
        self.dropped(fault)
    }

    fn key(&self, property: &ObjectProp) -> Word {
        Word { text: property.name.as_str().into(), span: self.span(&property.name) }
    }

    fn dropped(&mut self, error: SyntaxError) -> Body {
        self.errors.push(error);
        Body { damaged: true, ..Body::default() }
    }

    fn body(&mut self, object: &Object, layout: JsonLayout) -> Body {
        let (mut attributes, mut blocks) = (Vec::new(), Vec::new());
        let mut names = FxHashSet::default();
        let mut damaged = self.is_cut(object);
        for property in object.properties.iter().filter(|property| property.name.as_str() != "//") {
            let name = self.key(property);
            match layout::meaning(layout, property.name.as_str(), &property.value) {
                Meaning::Block { labels, layout } => {
                    damaged |= !self.blocks(&property.value, &mut vec![name], labels, layout, &mut blocks);
                }
                Meaning::Attribute(_) if !names.insert(name.text.clone()) => {
                    self.errors.push(explain::duplicate(&name.text, name.span));
                }
                Meaning::Attribute(strings) => {
                    let value = self.expression(&property.value, strings);
                    attributes.push(Attribute { id: NodeId::default(), span: self.span(property), name, value });
                }
            }
        }
        Body { attributes: attributes.into(), blocks: blocks.into(), damaged }
    }

    /// Adds the blocks that `value` holds below `header`, with `labels` more to come. Says whether all could be read.
    fn blocks(
        &mut self,
        value: &Value,
        header: &mut Vec<Word>,
        labels: usize,
        layout: JsonLayout,
        out: &mut Vec<Block>,
    ) -> bool {
        let mut is_whole = true;
        match value {
            Value::NullKeyword(_) => {}
            Value::Array(array) => {
                array.elements.iter().for_each(|element| is_whole &= self.blocks(element, header, labels, layout, out));
            }
            Value::Object(object) if labels > 0 => {
                for property in object.properties.iter().filter(|property| property.name.as_str() != "//") {
                    header.push(self.key(property));
                    is_whole &= self.blocks(&property.value, header, labels - 1, layout, out);
                    header.pop();
                }
            }
            Value::Object(object) => {
                let braces = self.span(object);
                out.push(Block {
                    id: NodeId::default(),
                    span: Span { start: header[0].span.start, end: braces.end },
                    kind: header[0].clone(),
                    labels: header[1..].into(),
                    braces,
                    body: self.body(object, layout),
                });
            }
            _ => {
                let message = format!("Expected a JSON object here, for a `{}` block.", header[0].text);
                self.errors.push(error(self.span(value), message));
                is_whole = false;
            }
        }
        is_whole
    }

    fn expression(&mut self, value: &Value, strings: Strings) -> Expr {
        let span = self.span(value);
        let kind = match value {
            _ if self.is_cut(value) => ExprKind::Broken,
            Value::NullKeyword(_) => ExprKind::Null,
            Value::BooleanLit(literal) => ExprKind::Bool(literal.value),
            Value::NumberLit(literal) => match literal.value.strip_prefix('-') {
                Some(digits) => {
                    let number = node(Span { start: span.start + 1, ..span }, ExprKind::Number(digits.into()));
                    ExprKind::Unary(UnaryOperator::Negate, Box::new(number))
                }
                None => ExprKind::Number(literal.value.into()),
            },
            Value::StringLit(literal) => return self.string(&literal.value, span, strings),
            Value::Array(array) => {
                ExprKind::Tuple(array.elements.iter().map(|element| self.expression(element, strings)).collect())
            }
            Value::Object(object) => {
                ExprKind::Object(object.properties.iter().map(|property| self.item(property, strings)).collect())
            }
        };
        node(span, kind)
    }

    fn item(&mut self, property: &ObjectProp, strings: Strings) -> ObjectItem {
        let mut key = self.string(property.name.as_str(), self.span(&property.name), strings);
        if let ExprKind::Variable(name) = &key.kind {
            key.kind = ExprKind::String(name.clone());
        }
        let is_aliases = strings == Strings::Literal && property.name.as_str() == "configuration_aliases";
        ObjectItem {
            key,
            value: self.expression(&property.value, if is_aliases { Strings::Expression } else { strings }),
        }
    }

    fn string(&mut self, value: &str, span: Span, strings: Strings) -> Expr {
        strings::read(self.text, value, span, strings).unwrap_or_else(|error| {
            self.errors.push(error);
            node(span, ExprKind::Broken)
        })
    }
}
