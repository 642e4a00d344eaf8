//! What can be said of a generated file whose `contents` cannot be fully evaluated.

use foreplan_syntax::{Expr, ExprKind, TemplatePart};
use foreplan_value::{Scope, Type, Value, convert, fingerprint};

use super::scope::FileScope;
use crate::Omitted;
use crate::source::declares_objects;

/// An expression that is opaque in the plan of any unit. It stands for a value in the text that cannot be determined.
const GAP: &str = "path.cwd";

pub(super) struct PartialText {
    /// The parts that the real file is sure to have.
    pub text: String,
    pub omitted: Omitted,
    /// Of all that `text` does not show.
    pub fingerprint: u64,
}

#[derive(Default)]
struct Builder {
    text: String,
    /// The text with every branch of its directives, to see what kinds of block it may have.
    all_branches: String,
    gaps: Vec<u64>,
    omits_directive: bool,
    /// Something opaque stands where a block or an argument may.
    omits_structure: bool,
    omits_within_block: bool,
    /// Something opaque stands in an argument that the engine reads before it evaluates anything.
    has_static_gap: bool,
}

impl PartialText {
    pub fn of(scope: FileScope, contents: &Value, written: Option<&Expr>) -> PartialText {
        let mut builder = Builder::default();
        match written.map(|expr| (expr, &expr.kind)) {
            Some((template, ExprKind::Template(parts))) => {
                parts.iter().for_each(|it| builder.part(scope, template, it))
            }
            _ => builder.value(scope, contents),
        }
        let has_only_providers = !builder.omits_structure && !declares_objects(&builder.all_branches);
        let rest = if has_only_providers { Omitted::Providers } else { Omitted::Anything };
        let is_usable = !builder.has_static_gap
            && (has_only_providers || !builder.omits_within_block)
            && foreplan_syntax::parse(&builder.text).errors.is_empty();
        if !is_usable {
            return PartialText {
                text: String::new(),
                omitted: rest,
                fingerprint: scope.config.run.prints.of(contents),
            };
        }
        let omitted = if builder.omits_directive || builder.omits_structure { rest } else { Omitted::Nothing };
        PartialText { text: builder.text, omitted, fingerprint: fingerprint(builder.gaps) }
    }
}

impl Builder {
    fn part(&mut self, scope: FileScope, template: &Expr, part: &TemplatePart) {
        if let TemplatePart::Text(text) = part {
            return self.push(text);
        }
        let value =
            scope.part(&Expr { kind: ExprKind::Template([part.clone()].into()), id: template.id, span: template.span });
        match convert(&value, &Type::String, scope.dialect()).ok().as_ref().and_then(Value::as_str) {
            Some(text) => self.push(text),
            None if matches!(part, TemplatePart::Interpolation(_)) => self.value(scope, &value),
            None => {
                self.gaps.push(scope.config.run.prints.of(&value));
                self.omits_directive = true;
                self.omits_within_block |= self.is_within_block();
                self.add_branches(std::slice::from_ref(part));
            }
        }
    }

    fn push(&mut self, text: &str) {
        self.text += text;
        self.all_branches += text;
    }

    fn value(&mut self, scope: FileScope, value: &Value) {
        let prints = &scope.config.run.prints;
        self.gaps.extend(prints.opaque_parts(value));
        for (index, constant) in prints.constant_parts(value).iter().enumerate() {
            if index > 0 {
                self.gap();
            }
            self.push(constant);
        }
    }

    fn gap(&mut self) {
        let line = last_line(&self.text);
        let Some((argument, _)) = line.split_once('=') else {
            self.omits_structure = true;
            self.omits_within_block |= self.is_within_block() || !line.trim().is_empty();
            return;
        };
        self.has_static_gap |= matches!(argument.trim(), "alias" | "default" | "source");
        let is_quoted = (line.matches('"').count() - line.matches("\\\"").count()) % 2 == 1;
        self.push(&if is_quoted { format!("${{{GAP}}}") } else { format!("jsondecode({GAP})") });
    }

    fn add_branches(&mut self, parts: &[TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(text) => self.all_branches += text,
                TemplatePart::Interpolation(_) => self.omits_structure |= !last_line(&self.all_branches).contains('='),
                TemplatePart::If(it) => [&it.then, &it.otherwise].into_iter().for_each(|it| self.add_branches(it)),
                TemplatePart::For(it) => self.add_branches(&it.body),
            }
        }
    }

    fn is_within_block(&self) -> bool {
        self.text.matches('{').count() > self.text.matches('}').count()
    }
}

fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default()
}
