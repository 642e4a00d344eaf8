use std::sync::Arc;

use foreplan_analysis::{At, Location, Module, Source, Versions, is_override, is_reserved_variable_name};
use foreplan_syntax::grammar::{Constancy, Contents, Entry, FILE, ValueRules};
use foreplan_syntax::{Attribute, Block, Body, Expr, ExprKind, TemplatePart, Word};
use foreplan_value::Engine;

use crate::context::{Context, Mistake, PerModule};
use crate::finding::Severity;
use crate::fix::names::respell;
use crate::rules::Rule;
use crate::wording::{closest, listed, meant};

pub static RULE: Rule = Rule {
    id: "invalid-block",
    summary: "One of Terraform's own blocks is not written as the language has it",
    page: r#"## What it does
Reports, in `variable`, `output`, `lifecycle` and the other blocks of the language itself: a wrong number of labels, a
misspelt or missing argument or block, a name that is reserved or not valid, and a reference or a function where only a
constant may stand, as in a default, a backend or a tfvars file.

A name that is near no known one may be of a later release, and is only a hint. What OpenTofu alone allows, such as a
variable in `prevent_destroy`, is a warning where nothing names the engine.

## Why it is bad
Terraform stops before it plans, with "Unsupported argument", "Variables not allowed" or the like.

## Example
```terraform
variable "region" {
  defualt = "eu-west-1"
}
```

## Fix safety
The fix takes the nearest name. That is a guess, and so unsafe.
"#,
    check,
};

static MISTAKES: PerModule = PerModule::new(search);

const IN_OPENTOFU: &str = " OpenTofu allows it: if that is the engine, set `engine` in foreplan.toml.";

fn check(context: &Context) {
    MISTAKES.report(context);
    let files = context
        .root
        .variable_files
        .iter()
        .filter(|source| source.tree.errors.is_empty() && context.root.owns(&source.path));
    for (source, attribute) in files.flat_map(|source| source.tree.body.attributes.iter().map(move |it| (source, it))) {
        let is_declared = context.root.tree.module.variables.contains_key(&attribute.name.text);
        if let Some(part) = first_non_constant(&attribute.value).filter(|_| is_declared) {
            let message = "A tfvars file holds only constants: no reference and no function. Text needs quotes.";
            context.remark(Severity::Error, Location { source: source.clone(), span: part.span }, message);
        }
    }
}

struct BlockSearch<'a> {
    source: &'a Arc<Source>,
    engine: Engine,
    /// What one file leaves out, another may give.
    has_overrides: bool,
    mistakes: &'a mut Vec<Mistake>,
}

fn search(module: &Module, versions: &Versions) -> Vec<Mistake> {
    let (mut mistakes, has_overrides) = (Vec::new(), module.sources.iter().any(|source| is_override(&source.path)));
    for source in module.sources.iter().filter(|source| !source.is_json()) {
        BlockSearch { source, engine: versions.dialect.engine, has_overrides, mistakes: &mut mistakes }
            .body(&source.tree.body, &FILE);
    }
    mistakes
}

impl BlockSearch<'_> {
    fn place(&self, span: foreplan_syntax::Span) -> Location {
        At { source: self.source, node: &() }.location_of(span)
    }

    fn refuse(&mut self, span: foreplan_syntax::Span, message: String) {
        self.mistakes.push(Mistake::new(RULE.id, self.place(span), message));
    }

    fn refuse_layout(&mut self, span: foreplan_syntax::Span, message: String) {
        self.mistakes.push(Mistake::new(RULE.id, self.place(span), message).in_terraform_ls());
    }

    fn body(&mut self, body: &Body, grammar: &Entry) {
        let is_closed = grammar.contents == Some(Contents::Closed);
        for attribute in &body.attributes {
            let name = attribute.name.text.as_str();
            // A provider or a module may have an argument that is named like any other block.
            if grammar.block(name).is_some() && (is_closed || name == "lifecycle") {
                self.refuse_layout(attribute.name.span, format!("`{name}` is a block. Write it without `=`."));
            } else if is_closed && grammar.argument(name).is_none() {
                self.unknown("argument", &attribute.name, grammar, grammar.arguments());
            } else {
                self.constant(attribute, grammar.value_of(name));
            }
        }
        for block in body.blocks.iter().filter(|_| grammar.contents != Some(Contents::Open)) {
            let kind = block.kind.text.as_str();
            match grammar.nested(kind) {
                // The rules on schemas check the provider's blocks, apart from the `dynamic` blocks in them.
                Some(inner) if inner.name != kind => self.body(&block.body, inner),
                Some(inner) => self.block(block, inner),
                None if !is_closed || grammar.argument(kind).is_some() => {
                    let message = format!("`{}` takes no `{kind}` block. An argument needs `=`.", grammar.name);
                    self.refuse_layout(block.header(), message);
                }
                None => self.unknown("block", &block.kind, grammar, grammar.blocks()),
            }
        }
    }

    fn block(&mut self, block: &Block, grammar: &Entry) {
        let kind = grammar.name;
        for inner in grammar.blocks().filter(|inner| inner.is_required && block.body.blocks.is_empty()) {
            self.refuse(block.header(), format!("A `{kind}` block needs a `{}` block.", inner.name));
        }
        if block.labels.len() != grammar.labels.len() {
            let wanted = ["no label", "one label", "two labels: a type and a name"][grammar.labels.len()];
            return self.refuse_layout(block.header(), format!("`{kind}` takes {wanted}."));
        }
        if let Some(name) =
            block.labels.last().filter(|_| matches!(kind, "variable" | "output" | "module" | "resource" | "data"))
        {
            // Only the newest Terraform has reserved that one.
            let is_reserved = is_reserved_variable_name(&name.text) && name.text != "ignore_nested_deprecations";
            if kind == "variable" && is_reserved {
                self.refuse(
                    name.span,
                    format!("`{}` cannot name a variable, since a `module` block has that word for itself.", name.text),
                );
            } else if name.text.is_empty()
                || name.text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
                || name.text.contains(|c: char| c.is_ascii() && !c.is_alphanumeric() && !"_-".contains(c))
            {
                self.refuse(
                    name.span,
                    "A name starts with a letter or `_`, and holds only letters, digits, `_` and `-`.".into(),
                );
            }
        }
        let before = self.mistakes.len();
        self.body(&block.body, grammar);
        let required = grammar.arguments().filter(|it| it.is_required && grammar.contents != Some(Contents::Open));
        let missing: Vec<&str> =
            required.map(|it| it.name).filter(|name| block.body.attribute(name).is_none()).collect();
        if !missing.is_empty() && !self.has_overrides && self.mistakes[before..].iter().all(|it| it.fixes.is_empty()) {
            self.refuse_layout(block.header(), format!("`{kind}` needs {}.", listed(&missing)));
        }
        if let Some(ty) =
            block.body.attribute("type").filter(|it| kind == "variable" && matches!(it.value.kind, ExprKind::String(_)))
        {
            let message = "A type in quotes is refused since Terraform 0.15. Write it without them.";
            self.mistakes.push(Mistake::new(RULE.id, self.place(ty.value.span), message).at_most(Severity::Warning));
        }
    }

    fn unknown(&mut self, noun: &str, word: &Word, grammar: &Entry, known: impl Iterator<Item = &'static Entry>) {
        let near = closest(&word.text, known.map(|entry| entry.name));
        let owner = if grammar.name.is_empty() { "A file".to_owned() } else { format!("`{}`", grammar.name) };
        let place = self.place(word.span);
        // No release will take a loose argument, or another part of the language, here.
        let is_sure = near.is_some()
            || grammar.name == "dynamic"
            || grammar.name.is_empty() && noun == "argument"
            || ["count", "default", "depends_on", "for_each", "value"].contains(&word.text.as_str())
                && grammar.name != "moved"
                && grammar.name != "removed";
        let later = if is_sure { "" } else { " A later release than Foreplan knows may have it." };
        let mistake = Mistake::new(
            RULE.id,
            place.clone(),
            format!("{owner} has no {noun} `{}`.{}{later}", word.text, meant(near)),
        );
        self.mistakes.push(
            mistake
                .in_terraform_ls()
                .at_most(if is_sure { Severity::Error } else { Severity::Hint })
                .with(near.and_then(|near| respell(&place, near))),
        );
    }

    fn constant(&mut self, attribute: &Attribute, rules: ValueRules) {
        if rules.constancy == Constancy::Neither {
            return;
        }
        let is_no_flag = match &attribute.value.kind {
            ExprKind::String(text) => !["true", "false", "0", "1"].contains(&text.as_str()),
            kind => matches!(kind, ExprKind::Number(_) | ExprKind::Tuple(_) | ExprKind::Object(_)),
        };
        if rules.is_bool && is_no_flag {
            return self.refuse(attribute.value.span, format!("`{}` must be `true` or `false`.", attribute.name.text));
        }
        let is_early = rules.constancy == Constancy::Terraform;
        let Some(part) = first_non_constant(&attribute.value).filter(|_| !is_early || self.engine == Engine::Terraform)
        else {
            return;
        };
        let what = if matches!(part.kind, ExprKind::Call(_)) { "call a function" } else { "refer to anything" };
        let message = format!(
            "`{}` is read before the plan, so it cannot {what}.{}",
            attribute.name.text,
            if is_early { IN_OPENTOFU } else { "" }
        );
        let mistake = Mistake::new(RULE.id, self.place(attribute.value.span), message);
        self.mistakes.push(mistake.at_most(if is_early { Severity::Warning } else { Severity::Error }));
    }
}

/// The first reference or function call in an expression. A name that a loop anywhere in it binds is none.
fn first_non_constant(expr: &Expr) -> Option<&Expr> {
    let (mut bound, mut found) = (Vec::new(), None);
    let mut has_template_loop = false;
    expr.walk(&mut |inner| match &inner.kind {
        ExprKind::For(each) => {
            bound.extend(each.head.key_name.iter().chain([&each.head.value_name]).map(|word| &word.text))
        }
        ExprKind::Template(parts) => {
            has_template_loop |= parts.iter().any(|part| matches!(part, TemplatePart::For(_) | TemplatePart::If(_)))
        }
        ExprKind::Call(_) => found = found.or(Some(inner)),
        ExprKind::Variable(name) if !has_template_loop && !bound.contains(&name) => found = found.or(Some(inner)),
        _ => {}
    });
    found
}
