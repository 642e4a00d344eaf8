//! The tree that both native syntax and JSON are lowered to.

use smol_str::SmolStr;

pub type Name = SmolStr;

/// Byte offsets into the text as it was given, the end exclusive.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// Identifies a node by its place in the structure, so that it survives edits elsewhere in the file.
///
/// It is a hash of the enclosing blocks' headers (with a count among equal headers), the attribute's name, and the
/// expression's ordinal within that attribute. It is unique within a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u64);

/// The tree of one file, with its syntax errors.
#[derive(Debug, Clone, Default)]
pub struct File {
    pub body: Body,
    pub errors: Vec<SyntaxError>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub span: Span,
    /// One sentence.
    pub message: String,
    /// The text may well be valid, but it is too large or too deeply nested to be read.
    pub is_past_limit: bool,
}

/// The contents of a block, or the top level of a file.
#[derive(Debug, Clone, Default)]
pub struct Body {
    pub attributes: Box<[Attribute]>,
    pub blocks: Box<[Block]>,
    /// Recovery dropped unnamed text here, so an argument or a block that seems absent may be intended.
    pub damaged: bool,
}

#[derive(Debug, Clone)]
pub struct Attribute {
    pub id: NodeId,
    /// From the name to the end of the value.
    pub span: Span,
    pub name: Word,
    pub value: Expr,
}

#[derive(Debug, Clone)]
pub struct Block {
    pub id: NodeId,
    pub span: Span,
    pub kind: Word,
    /// A quoted label's span includes its quotes.
    pub labels: Box<[Word]>,
    /// From the opening brace to just past the closing one, or to where an unclosed block was ended.
    pub braces: Span,
    pub body: Body,
}

/// A name or a label, with its span.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Word {
    pub text: Name,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Expr {
    pub id: NodeId,
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Debug, Clone)]
pub enum ExprKind {
    Null,
    Bool(bool),
    /// The digits as written, so that none is lost to rounding.
    Number(Name),
    /// A quoted string or heredoc without interpolation, unescaped; also a bare object key.
    String(Name),
    /// Indentation and `~` are already stripped from the text parts. A lone interpolation stays a lone part only where
    /// Terraform passes its value through unconverted.
    Template(Box<[TemplatePart]>),
    Tuple(Box<[Expr]>),
    /// In source order, duplicate keys included.
    Object(Box<[ObjectItem]>),
    Variable(Name),
    Traversal(Box<Traversal>),
    Call(Box<Call>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    /// The condition, then the two results.
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
    Parenthesized(Box<Expr>),
    /// Text that could not be parsed.
    Broken,
}

#[derive(Debug, Clone)]
pub struct ObjectItem {
    pub key: Expr,
    pub value: Expr,
}

/// An expression followed by attributes, indexes or splats, such as `var.a[0].b`.
#[derive(Debug, Clone)]
pub struct Traversal {
    pub source: Expr,
    pub accesses: Box<[Access]>,
}

/// One step of a [`Traversal`].
#[derive(Debug, Clone)]
pub enum Access {
    /// The span is the name's, without the dot.
    Attribute(Word),
    /// `[key]` or the legacy `.0`. The span includes the brackets.
    Index(Expr, Span),
    /// `[*]` or `.*`, with the accesses that apply to each element.
    Splat(Box<[Access]>, Span),
}

#[derive(Debug, Clone)]
pub struct Call {
    /// With its namespace, as in `provider::aws::arn_parse`.
    pub name: Word,
    pub arguments: Box<[Expr]>,
    /// The last argument is followed by `...`.
    pub expands_last: bool,
}

impl Call {
    /// The name without `core::`, which may precede that of a built-in function.
    pub fn function_name(&self) -> &str {
        self.name.text.trim_start_matches("core::")
    }
}

#[derive(Debug, Clone)]
pub struct For {
    pub head: LoopHead,
    /// Present when the result is an object.
    pub key: Option<Expr>,
    pub value: Expr,
    pub groups: bool,
    pub condition: Option<Expr>,
}

/// The `for key, value in collection` of an expression or a template.
#[derive(Debug, Clone)]
pub struct LoopHead {
    pub key_name: Option<Word>,
    pub value_name: Word,
    pub collection: Expr,
}

#[derive(Debug, Clone)]
pub enum TemplatePart {
    Text(Name),
    Interpolation(Expr),
    If(Box<TemplateIf>),
    For(Box<TemplateFor>),
}

#[derive(Debug, Clone)]
pub struct TemplateIf {
    pub condition: Expr,
    pub then: Box<[TemplatePart]>,
    pub otherwise: Box<[TemplatePart]>,
}

#[derive(Debug, Clone)]
pub struct TemplateFor {
    pub head: LoopHead,
    pub body: Box<[TemplatePart]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOperator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        let offset = |at: usize| u32::try_from(at).unwrap_or(u32::MAX);
        Self { start: offset(start), end: offset(end) }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

impl Body {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name.text == name)
    }

    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind.text == kind)
    }
}

impl Block {
    pub fn label(&self, index: usize) -> Option<&Name> {
        self.labels.get(index).map(|label| &label.text)
    }

    /// The kind and the labels.
    pub fn header(&self) -> Span {
        Span { start: self.kind.span.start, end: self.labels.last().unwrap_or(&self.kind).span.end }
    }
}

impl Access {
    pub fn span(&self) -> Span {
        match self {
            Access::Attribute(word) => word.span,
            Access::Index(_, span) | Access::Splat(_, span) => *span,
        }
    }
}

impl Expr {
    pub fn without_parentheses(&self) -> &Expr {
        match &self.kind {
            ExprKind::Parenthesized(inner) => inner.without_parentheses(),
            _ => self,
        }
    }

    pub fn as_str(&self) -> Option<&Name> {
        match &self.without_parentheses().kind {
            ExprKind::String(text) => Some(text),
            _ => None,
        }
    }
}
