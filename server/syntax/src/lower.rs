//! Parses an expression with hcl-rs, and lowers its tree to ours. Node ids are left for `ids`.

use std::ops::Range;

use hcl::edit::expr::{self as hcl_expr, Expression, TraversalOperator};
use hcl::edit::{Decorated, Ident, Span as _, parser};

use crate::lexer::{Kind, Token, matching};
use crate::preprocess::{Preprocessed, check_tokens, preprocess};
use crate::tree::*;
use crate::{explain, plain, template};

/// Bounds the recursion of everything that walks an expression.
const MAX_DEPTH: usize = 256;

pub type Lowered<T> = Result<T, SyntaxError>;

/// The whole text, and how deep in an expression we are.
#[derive(Clone, Copy)]
pub struct SourceText<'a> {
    pub text: &'a str,
    depth: usize,
}

impl<'a> SourceText<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, depth: 0 }
    }

    pub fn deeper(self, at: Span) -> Lowered<Self> {
        if self.depth == MAX_DEPTH { Err(explain::too_deep(at)) } else { Ok(Self { depth: self.depth + 1, ..self }) }
    }

    /// Parses the expression in `tokens`. If there are none, the error is reported at `place`.
    pub fn expression(self, tokens: &[Token], place: Span) -> Lowered<Expr> {
        let first = tokens.iter().position(|token| !token.kind.is_trivia());
        let last = tokens.iter().rposition(|token| !token.kind.is_trivia());
        let (first, last) = first.zip(last).ok_or_else(|| explain::error(place, "Expected an expression here."))?;
        let tokens = &tokens[first..=last];
        if let Some(plain) = plain::expression(self.text, tokens) {
            return Ok(plain);
        }
        check_tokens(self.text, tokens)?;
        if is_template(tokens[0]) && matching(tokens) == Some(last - first) {
            let span = Span { end: tokens[last - first].span.end, ..tokens[0].span };
            return Ok(node(span, template::delimited(self.deeper(span)?, tokens)?));
        }
        let preprocessed = preprocess(self.text, tokens)?;
        let parsed = parser::parse_expr(&preprocessed.text).map_err(|error| {
            // After a value, hcl-rs takes a blanked template for an index, and stops only at its end.
            let offset = preprocessed.base + error.location().offset();
            let holds_it = |(start, inside): &&(u32, Range<usize>)| {
                (*start as usize..tokens[inside.end - 1].span.end as usize).contains(&offset)
            };
            let offset = preprocessed.templates.iter().find(holds_it).map_or(offset, |(start, _)| *start as usize);
            explain::expression(self.text, tokens, offset, error.message())
        })?;
        Lowering { source: self, tokens, preprocessed: &preprocessed }.expression(&parsed)
    }
}

/// Whether a token starts a string, a quoted template or a heredoc.
pub fn is_template(token: Token) -> bool {
    matches!(token.kind, Kind::String | Kind::OpenQuote | Kind::OpenHeredoc)
}

pub fn node(span: Span, kind: ExprKind) -> Expr {
    Expr { id: NodeId::default(), span, kind }
}

#[derive(Clone, Copy)]
struct Lowering<'a> {
    source: SourceText<'a>,
    tokens: &'a [Token],
    preprocessed: &'a Preprocessed,
}

impl Lowering<'_> {
    fn word(self, ident: &Decorated<Ident>) -> Word {
        Word { text: ident.as_str().into(), span: self.preprocessed.span(ident.span()) }
    }

    fn template_at(&self, span: Span) -> Option<&[Token]> {
        let index = self.preprocessed.templates.binary_search_by_key(&span.start, |(start, _)| *start).ok()?;
        Some(&self.tokens[self.preprocessed.templates[index].1.clone()])
    }

    fn expression(mut self, expression: &Expression) -> Lowered<Expr> {
        let mut span = self.preprocessed.span(expression.span());
        self.source = self.source.deeper(span)?;
        let written = &self.source.text[span.range()];
        let kind = match expression {
            Expression::Null(_) => ExprKind::Null,
            Expression::Bool(value) => ExprKind::Bool(*value.value()),
            Expression::Number(_) => self.number(span),
            Expression::Array(_) if let Some(tokens) = self.template_at(span) => {
                template::delimited(self.source, tokens)?
            }
            Expression::Array(items) if written.starts_with('{') => self.object(items)?,
            Expression::Array(items) => ExprKind::Tuple(self.all(items.iter())?),
            Expression::Variable(name) => ExprKind::Variable(name.as_str().into()),
            Expression::Parenthesis(inner) => ExprKind::Parenthesized(Box::new(self.expression(inner.inner())?)),
            Expression::Conditional(parts) => ExprKind::Conditional(Box::new([
                self.expression(&parts.cond_expr)?,
                self.expression(&parts.true_expr)?,
                self.expression(&parts.false_expr)?,
            ])),
            Expression::FuncCall(call) => self.call(call, span)?,
            Expression::Traversal(traversal) => ExprKind::Traversal(Box::new(Traversal {
                source: self.expression(&traversal.expr)?,
                accesses: self.accesses(&traversal.operators)?,
            })),
            Expression::UnaryOp(unary) => {
                let operator = match unary.operator.value() {
                    hcl_expr::UnaryOperator::Neg => UnaryOperator::Negate,
                    hcl_expr::UnaryOperator::Not => UnaryOperator::Not,
                };
                ExprKind::Unary(operator, Box::new(self.expression(&unary.expr)?))
            }
            Expression::BinaryOp(binary) => {
                let operands = [self.expression(&binary.lhs_expr)?, self.expression(&binary.rhs_expr)?];
                span = Span { start: operands[0].span.start, end: operands[1].span.end };
                ExprKind::Binary(binary_operator(*binary.operator.value()), Box::new(operands))
            }
            Expression::ForExpr(parts) => self.for_expression(parts)?,
            // Preprocessing removes all of these.
            Expression::Object(_)
            | Expression::String(_)
            | Expression::StringTemplate(_)
            | Expression::HeredocTemplate(_) => {
                return Err(explain::error(span, "This expression cannot be read."));
            }
        };
        Ok(node(span, kind))
    }

    fn all<'e>(self, expressions: impl Iterator<Item = &'e Expression>) -> Lowered<Box<[Expr]>> {
        expressions.map(|expression| self.expression(expression)).collect()
    }

    /// hcl-rs folds a minus sign into the number.
    fn number(self, span: Span) -> ExprKind {
        let preprocessed = &self.preprocessed.text[span.start as usize - self.preprocessed.base..];
        let sign = preprocessed.find(|next: char| next.is_ascii_digit()).unwrap_or(0);
        let digits = Span { start: span.start + sign as u32, end: span.end };
        let number = ExprKind::Number(self.source.text[digits.range()].into());
        if sign == 0 { number } else { ExprKind::Unary(UnaryOperator::Negate, Box::new(node(digits, number))) }
    }

    fn object(self, keys_and_values: &hcl_expr::Array) -> Lowered<ExprKind> {
        let mut items = Vec::with_capacity(keys_and_values.len() / 2);
        let mut rest = keys_and_values.iter();
        while let Some((key, value)) = rest.next().zip(rest.next()) {
            let mut key = self.expression(key)?;
            if let ExprKind::Variable(_) | ExprKind::Null | ExprKind::Bool(_) = key.kind {
                key.kind = ExprKind::String(self.source.text[key.span.range()].into());
            }
            items.push(ObjectItem { key, value: self.expression(value)? });
        }
        Ok(ExprKind::Object(items.into()))
    }

    fn call(self, call: &hcl_expr::FuncCall, span: Span) -> Lowered<ExprKind> {
        let start = span.start as usize;
        let written =
            self.preprocessed.text[start - self.preprocessed.base..].split('(').next().unwrap_or_default().trim_end();
        let text = written.chars().filter(|&next| next != ' ').collect();
        Ok(ExprKind::Call(Box::new(Call {
            name: Word { text, span: Span::new(start, start + written.len()) },
            arguments: self.all(call.args.iter())?,
            expands_last: call.args.expand_final(),
        })))
    }

    fn accesses(mut self, mut operators: &[Decorated<TraversalOperator>]) -> Lowered<Box<[Access]>> {
        let mut accesses = Vec::with_capacity(operators.len());
        while let Some((operator, rest)) = operators.split_first() {
            let span = self.preprocessed.span(operator.span());
            let ending = |length: usize| Span::new(span.end as usize - length, span.end as usize);
            operators = rest;
            accesses.push(match operator.value() {
                TraversalOperator::GetAttr(name) => {
                    Access::Attribute(Word { text: name.as_str().into(), span: ending(name.len()) })
                }
                TraversalOperator::Index(key) => Access::Index(self.expression(key)?, span),
                TraversalOperator::LegacyIndex(index) => {
                    let digits = index.value().to_string();
                    Access::Index(node(ending(digits.len()), ExprKind::Number(digits.into())), span)
                }
                splat @ (TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_)) => {
                    // `[*]` takes all that follows; `.*` only what follows with a dot.
                    let is_taken = |next: &&Decorated<TraversalOperator>| {
                        matches!(splat, TraversalOperator::FullSplat(_))
                            || matches!(next.value(), TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_))
                    };
                    let (each, after) = rest.split_at(rest.iter().take_while(is_taken).count());
                    operators = after;
                    self.source = self.source.deeper(span)?;
                    Access::Splat(self.accesses(each)?, span)
                }
            });
        }
        Ok(accesses.into())
    }

    fn for_expression(self, parts: &hcl_expr::ForExpr) -> Lowered<ExprKind> {
        Ok(ExprKind::For(Box::new(For {
            head: LoopHead {
                key_name: parts.intro.key_var.as_ref().map(|name| self.word(name)),
                value_name: self.word(&parts.intro.value_var),
                collection: self.expression(&parts.intro.collection_expr)?,
            },
            key: parts.key_expr.as_ref().map(|key| self.expression(key)).transpose()?,
            value: self.expression(&parts.value_expr)?,
            groups: parts.grouping,
            condition: parts.cond.as_ref().map(|condition| self.expression(&condition.expr)).transpose()?,
        })))
    }
}

fn binary_operator(operator: hcl_expr::BinaryOperator) -> BinaryOperator {
    use hcl_expr::BinaryOperator as Hcl;
    match operator {
        Hcl::Or => BinaryOperator::Or,
        Hcl::And => BinaryOperator::And,
        Hcl::Eq => BinaryOperator::Equal,
        Hcl::NotEq => BinaryOperator::NotEqual,
        Hcl::Less => BinaryOperator::Less,
        Hcl::LessEq => BinaryOperator::LessOrEqual,
        Hcl::Greater => BinaryOperator::Greater,
        Hcl::GreaterEq => BinaryOperator::GreaterOrEqual,
        Hcl::Plus => BinaryOperator::Add,
        Hcl::Minus => BinaryOperator::Subtract,
        Hcl::Mul => BinaryOperator::Multiply,
        Hcl::Div => BinaryOperator::Divide,
        Hcl::Mod => BinaryOperator::Remainder,
    }
}
