//! Visits the expressions of a file, tracking the enclosing blocks and loops and the names that they bind.

pub use foreplan_syntax::grammar::Reading;
use foreplan_syntax::grammar::{self, ValueRules};
use foreplan_syntax::{Attribute, Block, Body, Expr, ExprKind, LoopHead, TemplatePart, Word};

/// The blocks, the attribute and the loops that an expression stands in.
#[derive(Debug, Clone, Default)]
pub struct Surroundings<'a> {
    /// The outermost first.
    pub blocks: Vec<&'a Block>,
    pub attribute: Option<&'a Attribute>,
    /// The outermost first.
    pub binders: Vec<Binder<'a>>,
}

/// What gives a name to each member of a collection.
#[derive(Debug, Clone, Copy)]
pub enum Binder<'a> {
    /// With the `if` that a member has passed by the time it gets here.
    Loop(&'a LoopHead, Option<&'a Expr>),
    Dynamic(&'a Block),
}

impl<'a> Binder<'a> {
    pub fn collection(self) -> Option<&'a Expr> {
        match self {
            Binder::Loop(head, _) => Some(&head.collection),
            Binder::Dynamic(block) => Some(&block.body.attribute("for_each")?.value),
        }
    }

    pub fn names(self) -> impl Iterator<Item = Word> {
        let names = match self {
            Binder::Loop(head, _) => [head.key_name.clone(), Some(head.value_name.clone())],
            Binder::Dynamic(block) => match block.body.attribute("iterator").map(|it| &it.value) {
                Some(Expr { kind: ExprKind::Variable(name) | ExprKind::String(name), span, .. }) => {
                    [Some(Word { text: name.clone(), span: *span }), None]
                }
                _ => [block.labels.first().cloned(), None],
            },
        };
        names.into_iter().flatten()
    }
}

impl<'a> Surroundings<'a> {
    /// Visits each expression before those inside it.
    pub fn walk(body: &'a Body, visit: &mut dyn FnMut(&'a Expr, &Surroundings<'a>)) {
        Surroundings::default().body(body, visit);
    }

    /// Inside some blocks, of which the outermost is first.
    pub fn inside(blocks: &[&'a Block]) -> Self {
        let mut around = Surroundings::default();
        blocks.iter().for_each(|block| around.enter(block));
        around
    }

    /// The place in `binders` of the one that binds a name, and the name as it stands there.
    pub fn binding(&self, name: &str) -> Option<(usize, Word)> {
        let mut binders = self.binders.iter().enumerate().rev();
        binders.find_map(|(index, binder)| Some((index, binder.names().find(|word| word.text == name)?)))
    }

    /// Steps into a block.
    pub fn enter(&mut self, block: &'a Block) {
        let around = self.blocks.last().filter(|outer| outer.kind.text == "dynamic");
        self.binders.extend(around.map(|dynamic| Binder::Dynamic(dynamic)));
        self.blocks.push(block);
    }

    pub fn reading(&self) -> Reading {
        self.value_rules().reading
    }

    /// Whether Terraform is known to evaluate the attribute. What a later release adds may hold words of any kind.
    pub fn is_evaluated(&self) -> bool {
        self.value_rules().is_evaluated
    }

    fn value_rules(&self) -> ValueRules {
        let kinds = self.blocks.iter().map(|block| block.kind.text.as_str());
        grammar::value_at(kinds, self.attribute.map_or("", |attribute| &attribute.name.text))
    }

    fn body(&mut self, body: &'a Body, visit: &mut dyn FnMut(&'a Expr, &Surroundings<'a>)) {
        let outer = self.binders.len();
        body.attributes.iter().for_each(|attribute| self.walk_attribute(attribute, visit));
        for block in &body.blocks {
            self.enter(block);
            self.body(&block.body, visit);
            self.blocks.pop();
            self.binders.truncate(outer);
        }
    }

    /// Like [`walk`](Self::walk), for one attribute of the innermost block.
    pub(crate) fn walk_attribute(
        &mut self,
        attribute: &'a Attribute,
        visit: &mut dyn FnMut(&'a Expr, &Surroundings<'a>),
    ) {
        let outer = self.binders.len();
        let dynamic = self.blocks.last().filter(|it| it.kind.text == "dynamic" && attribute.name.text == "labels");
        self.binders.extend(dynamic.map(|block| Binder::Dynamic(block)));
        self.attribute = Some(attribute);
        self.expression(&attribute.value, visit);
        self.binders.truncate(outer);
    }

    fn expression(&mut self, expr: &'a Expr, visit: &mut dyn FnMut(&'a Expr, &Surroundings<'a>)) {
        visit(expr, self);
        match &expr.kind {
            ExprKind::For(parts) => {
                self.expression(&parts.head.collection, visit);
                let results = parts.key.iter().chain([&parts.value]).map(|result| (result, parts.condition.as_ref()));
                for (inner, filter) in results.chain(parts.condition.iter().map(|condition| (condition, None))) {
                    self.binders.push(Binder::Loop(&parts.head, filter));
                    self.expression(inner, visit);
                    self.binders.pop();
                }
            }
            ExprKind::Template(parts) => self.template(parts, visit),
            ExprKind::Call(call) if let ("convert", [value, ty]) = (call.function_name(), &*call.arguments) => {
                self.expression(value, visit);
                self.defaults_in_type(ty, visit);
            }
            // The name at the start of a reference is no expression of its own.
            ExprKind::Traversal(traversal) if matches!(traversal.source.kind, ExprKind::Variable(_)) => {
                expr.for_each_child(&mut |child| {
                    if !std::ptr::eq(child, &traversal.source) {
                        self.expression(child, visit);
                    }
                });
            }
            _ => expr.for_each_child(&mut |child| self.expression(child, visit)),
        }
    }

    /// The words of a type are no references, but the default of an optional attribute is an expression.
    fn defaults_in_type(&mut self, ty: &'a Expr, visit: &mut dyn FnMut(&'a Expr, &Surroundings<'a>)) {
        match &ty.kind {
            ExprKind::Call(call)
                if let ("optional", [inner, default]) = (call.name.text.as_str(), &*call.arguments) =>
            {
                self.defaults_in_type(inner, visit);
                self.expression(default, visit);
            }
            _ => ty.for_each_child(&mut |inner| self.defaults_in_type(inner, visit)),
        }
    }

    fn template(&mut self, parts: &'a [TemplatePart], visit: &mut dyn FnMut(&'a Expr, &Surroundings<'a>)) {
        for part in parts {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Interpolation(value) => self.expression(value, visit),
                TemplatePart::If(directive) => {
                    self.expression(&directive.condition, visit);
                    self.template(&directive.then, visit);
                    self.template(&directive.otherwise, visit);
                }
                TemplatePart::For(directive) => {
                    self.expression(&directive.head.collection, visit);
                    self.binders.push(Binder::Loop(&directive.head, None));
                    self.template(&directive.body, visit);
                    self.binders.pop();
                }
            }
        }
    }
}
