//! Evaluating expressions.

mod access;
mod attempt;
mod call;
mod conditional;
mod fingerprints;
mod loops;
mod operators;
mod template;

use std::cell::{Cell, RefCell};

use foreplan_syntax::{Access, Expr, ExprKind, Name, ObjectItem};

use crate::error::{Result, fail};
use crate::limits::Limit;
use crate::opaque::Gathered;
use crate::{Dialect, Error, ErrorKind, FileId, Kind, Loss, Marks, Number, Scope, Site, Type, Value, convert, limits};

/// The cost of working with a number that is not a machine integer.
const FRACTION_STEPS: usize = 200;

/// Each costs one more evaluation of the expression.
const MAX_FAILURES: usize = 8;

/// `bindings` are looked up before the scope is asked, and later ones shadow earlier ones.
pub fn evaluate(expr: &Expr, file: FileId, scope: &dyn Scope, bindings: &[(Name, Value)]) -> Result<Value> {
    let context = EvalContext::new(scope);
    let result = ExprEvaluator::new(&context, ValuePosition::File(file), bindings).eval(expr);
    context.finish(result)
}

/// Like [`evaluate`], but treats a part that fails as undetermined, so that the rest still has a value. The failures
/// include missing files.
pub fn evaluate_past_failures(
    expr: &Expr,
    file: FileId,
    scope: &dyn Scope,
    bindings: &[(Name, Value)],
) -> (Value, Vec<Error>) {
    let mut failures: Vec<Error> = Vec::new();
    while failures.len() < MAX_FAILURES {
        let context =
            EvalContext { passed_over: failures.iter().filter_map(Error::site).collect(), ..EvalContext::new(scope) };
        let result = ExprEvaluator::new(&context, ValuePosition::File(file), bindings).eval(expr);
        match context.finish(result) {
            Ok(value) => {
                failures.extend(context.missing_files.take());
                return (value, failures);
            }
            Err(error) => failures.push(error),
        }
    }
    (Value::unseen(), failures)
}

pub fn access(
    value: &Value,
    accesses: &[Access],
    file: FileId,
    scope: &dyn Scope,
    bindings: &[(Name, Value)],
) -> Result<Value> {
    let context = EvalContext::new(scope);
    let mut evaluator = ExprEvaluator::new(&context, ValuePosition::File(file), bindings);
    let site = Site { file, node: foreplan_syntax::NodeId::default() };
    context.finish(evaluator.access_from(value.clone(), accesses, Some(0), site))
}

/// The state of evaluating one expression, including the templates that it renders.
pub(crate) struct EvalContext<'a> {
    pub scope: &'a dyn Scope,
    pub dialect: Dialect,
    steps: Cell<usize>,
    plan_steps: Option<&'a Cell<usize>>,
    /// Whether an operation succeeded here that may fail in the plan, depending on an opaque value.
    may_fail: Cell<bool>,
    /// Whether a `try` or `can` is waiting for a failure.
    pub is_attempt: Cell<bool>,
    template_depth: Cell<usize>,
    /// The expressions that failed in an earlier try.
    passed_over: Vec<Site>,
    /// Whether the plan may never evaluate the current part, or may ignore its failure.
    is_tentative: Cell<bool>,
    missing_files: RefCell<Vec<Error>>,
    prints: Option<&'a crate::Fingerprints>,
    /// The operands of the current expression so far. Kept only for fingerprints.
    operands: RefCell<fingerprints::Operands>,
}

impl<'a> EvalContext<'a> {
    fn new(scope: &'a dyn Scope) -> Self {
        EvalContext {
            scope,
            dialect: scope.dialect(),
            steps: Cell::new(0),
            plan_steps: scope.plan_steps(),
            may_fail: Cell::new(false),
            is_attempt: Cell::new(false),
            template_depth: Cell::new(0),
            passed_over: Vec::new(),
            is_tentative: Cell::new(false),
            missing_files: RefCell::default(),
            prints: scope.fingerprints(),
            operands: RefCell::default(),
        }
    }

    /// False once the budget is used up.
    pub fn spend(&self, steps: usize) -> bool {
        if self.limit_reached().is_none() {
            // Work past the limit is refused, so the plan does not pay for it.
            let allowed = steps.min(self.allowance() + 1 - self.steps.get());
            self.steps.set(self.steps.get() + allowed);
            self.plan_steps.inspect(|total| total.set(total.get().saturating_add(allowed)));
        }
        self.limit_reached().is_none()
    }

    pub fn steps(&self) -> usize {
        self.steps.get()
    }

    fn allowance(&self) -> usize {
        let is_plan_spent = self.plan_steps.is_some_and(|total| total.get() > limits::PLAN_STEPS);
        if is_plan_spent { limits::FEW_STEPS } else { limits::STEPS }
    }

    fn limit_reached(&self) -> Option<Limit> {
        match self.steps.get() {
            steps if steps <= limits::FEW_STEPS || steps <= self.allowance() => None,
            steps if steps > limits::STEPS => Some(Limit::Steps),
            _ => Some(Limit::PlanSteps),
        }
    }

    /// Charges the steps for visiting the whole of a value.
    pub fn spend_on(&self, value: &Value) -> bool {
        let summary = value.summary();
        self.spend(summary.nodes as usize / 4 + summary.bytes as usize / 64)
    }

    pub fn may_fail_if(&self, condition: bool) {
        self.may_fail.set(self.may_fail.get() || condition);
    }

    /// Runs something whose failure may be caught. Also returns whether it may fail in the real plan only.
    fn apart<T>(&self, run: impl FnOnce() -> T) -> (T, bool) {
        let before = self.may_fail.replace(false);
        (self.tentatively(run), self.may_fail.replace(before))
    }

    fn tentatively<T>(&self, run: impl FnOnce() -> T) -> T {
        let before = self.is_tentative.replace(true);
        let result = run();
        self.is_tentative.set(before);
        result
    }

    /// Records a missing file. It may be created before the plan, so evaluation continues.
    pub fn note_missing_file(&self, path: std::sync::Arc<std::path::Path>, written: &Value, site: Site) {
        if !self.is_tentative.get() && !self.is_rendering() {
            let error = Error::new("there is no such file").of_kind(ErrorKind::MissingFile(path));
            self.missing_files.borrow_mut().push(error.at(site).assuming([written.clone()]));
        }
    }

    /// Converts a value that an operator, a key or a condition needs, and that cannot be null.
    pub fn operand(&self, value: Value, to: &Type, role: &str) -> Result<Value> {
        match (&value.kind, to) {
            (Kind::Bool(_), Type::Bool) | (Kind::Number(_), Type::Number) | (Kind::String(_), Type::String) => {
                Ok(value)
            }
            (Kind::Null(_), _) => Err(Error::new(format!("{role} is null")).because_of(&value.trail)),
            _ => {
                self.may_fail_if(value.is_opaque() || value.has_undetermined_type());
                if value.as_number().is_some() && value.as_i64().is_none() {
                    self.spend(FRACTION_STEPS);
                }
                convert(&value, to, self.dialect).map_err(|error| {
                    let message = match value.kind {
                        Kind::String(_) => {
                            format!("{role} must be {}, and this string cannot be converted to one", to.noun())
                        }
                        _ => format!("{role} must be {}, not {}", to.noun(), value.ty().noun()),
                    };
                    Error::new(message).because_of(error.trail())
                })
            }
        }
    }

    fn finish(&self, result: Result<Value>) -> Result<Value> {
        if let Ok(value) = &result {
            self.spend_on(value);
            self.plan_steps.inspect(|total| total.set(total.get().saturating_add(steps_to_keep(value))));
        }
        self.limit_reached().map_or(result, |limit| Ok(limit.result()))
    }
}

/// The plan keeps a result, perhaps as a converted copy, and as another if it has trails to extend. Charging for that
/// makes the limit on steps one on memory too.
fn steps_to_keep(value: &Value) -> usize {
    let summary = value.summary();
    summary.nodes as usize * if summary.marks.intersects(Marks::TRACED) { 5 } else { 2 } + summary.bytes as usize / 32
}

/// The site that the steps inside an expression are attributed to.
#[derive(Clone, Copy)]
pub(crate) enum ValuePosition {
    File(FileId),
    /// For a template that is in no file: at the call that renders it.
    Call(Site),
}

struct ExprEvaluator<'a> {
    context: &'a EvalContext<'a>,
    place: ValuePosition,
    bindings: &'a [(Name, Value)],
    /// The variables of the enclosing `for` expressions.
    iterators: Vec<(Name, Value)>,
    /// A template file sees its own variables and nothing else.
    is_closed: bool,
}

impl<'a> ExprEvaluator<'a> {
    fn new(context: &'a EvalContext<'a>, place: ValuePosition, bindings: &'a [(Name, Value)]) -> Self {
        ExprEvaluator { context, place, bindings, iterators: Vec::new(), is_closed: false }
    }

    fn site(&self, expr: &Expr) -> Site {
        match self.place {
            ValuePosition::File(file) => Site { file, node: expr.id },
            ValuePosition::Call(site) => site,
        }
    }

    fn eval(&mut self, expr: &Expr) -> Result<Value> {
        if !self.context.spend(1) {
            return Ok(Value::unseen());
        }
        let site = self.site(expr);
        let value = match self.context.prints {
            Some(prints) => self.eval_with_fingerprints(expr, site, prints)?,
            None if self.context.passed_over.contains(&site) => return Ok(Value::unseen()),
            None => self.eval_kind(expr, site).map_err(|error| error.at(site))?,
        };
        Ok(self.context.scope.mark_secrets(site, value))
    }

    /// Evaluates an operand. A wrong type is reported at the operand's own expression.
    fn operand(&mut self, expr: &Expr, to: &Type, role: &str) -> Result<Value> {
        let value = self.eval(expr)?;
        self.context.operand(value, to, role).map_err(|error| error.at(self.site(expr)))
    }

    /// For the places where Terraform does not look at the type of an unknown.
    fn operand_unless_unknown(&mut self, expr: &Expr, to: &Type, role: &str) -> Result<Value> {
        match self.eval(expr)? {
            value if value.is_unknown() => Ok(value),
            value => self.context.operand(value, to, role).map_err(|error| error.at(self.site(expr))),
        }
    }

    #[inline]
    fn eval_kind(&mut self, expr: &Expr, site: Site) -> Result<Value> {
        match &expr.kind {
            ExprKind::Null => Ok(Value::null(Type::Dynamic)),
            ExprKind::Bool(value) => Ok(Value::bool(*value)),
            ExprKind::Number(digits) => Ok(Value::computed_number(Number::parse(digits).ok())),
            ExprKind::String(text) => Ok(Value::string(text.clone())),
            ExprKind::Template(parts) => self.template(parts, site),
            ExprKind::Tuple(items) => Ok(Value::tuple(self.eval_all(items)?)),
            ExprKind::Object(items) => self.object(items, site),
            ExprKind::Variable(root) => self.reference(root, &[], site),
            ExprKind::Traversal(traversal) => match &traversal.source.kind {
                ExprKind::Variable(root) => self.reference(root, &traversal.accesses, site),
                _ => self
                    .eval(&traversal.source)
                    .and_then(|source| self.access_from(source, &traversal.accesses, Some(0), site)),
            },
            ExprKind::Call(call) => self.call(call, site),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand),
            ExprKind::Binary(operator, operands) => {
                let mut result = self.binary(*operator, operands, site)?;
                if result.is_unseen() && result.trail.has(Marks::UNKNOWN) {
                    result.trail = result.trail.undecided(site);
                }
                Ok(result)
            }
            ExprKind::Conditional(parts) => self.conditional(parts, site),
            ExprKind::For(expr) => self.for_expression(expr, site),
            ExprKind::Parenthesized(inner) => self.eval(inner),
            ExprKind::Broken => {
                self.context.may_fail_if(true);
                Ok(Value::unseen())
            }
        }
    }

    fn eval_all(&mut self, exprs: &[Expr]) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.eval(expr)?);
        }
        Ok(values)
    }

    fn reference(&mut self, root: &Name, accesses: &[Access], site: Site) -> Result<Value> {
        let bound = self.bindings.iter().chain(&self.iterators).rfind(|(name, _)| name == root);
        let (value, used) = match bound {
            Some((_, value)) => (value.clone(), 0),
            None if self.is_closed => return fail(format!("no variable `{root}` is defined here")),
            None => {
                let names = accesses.iter().map_while(|access| match access {
                    Access::Attribute(word) => Some(&word.text),
                    _ => None,
                });
                self.context.scope.resolve(root, &names.collect::<smallvec::SmallVec<[&Name; 8]>>(), accesses, site)?
            }
        };
        self.access_from(value, accesses, Some(used), site)
    }

    fn object(&mut self, items: &[ObjectItem], site: Site) -> Result<Value> {
        let mut members: Gathered<(Name, Value)> = Gathered::new();
        let mut is_unknown = false;
        members.seen.reserve_exact(items.len());
        for item in items {
            let key = self.operand(&item.key, &Type::String, "an object's key")?;
            let value = self.eval(&item.value)?;
            members.depend_on(&key.trail.lost(site, || Loss::Key));
            members.at_plan = members.at_plan.and(key.at_plan());
            match key.kind {
                Kind::String(name) => members.seen.push((name, value)),
                Kind::Unknown(_) => is_unknown = true,
                _ => members.add_overriding(crate::opaque::opaque_result(Type::Dynamic, [&value], site), site),
            }
        }
        Ok(if is_unknown {
            Value::unknown(Type::Dynamic).with(&members.trail)
        } else if members.is_complete() {
            Value::object(members.seen).with(&members.trail)
        } else {
            members.into_opaque(Type::map(Type::Dynamic), Value::object, site)
        })
    }
}
