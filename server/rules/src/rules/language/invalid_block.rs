use std::sync::Arc;

use foreplan_analysis::{At, Location, Module, Source, Versions, is_override, is_reserved_variable_name};
use foreplan_syntax::grammar::{Constancy, Contents, Entry, FILE, ValueRules};
use foreplan_syntax::{Attribute, Block, Body, Expr, ExprKind, TemplatePart, Word};
use foreplan_value::Engine;

use crate::context::{Context, Mistake, PerModule};
use crate::finding::{Message, Severity};
use crate::fix::names::respell;
use crate::rules::Rule;
use crate::wording::{closest, did_you_mean, listed};

pub static RULE: Rule = Rule {
    id: "invalid-block",
    summary: "A block of the Terraform language, such as `variable` or `lifecycle`, is not written correctly",
    page: r#"## What it does
Checks `variable`, `output`, `lifecycle` and the other blocks that the language itself defines for:

- The wrong number of labels.
- A misspelled or missing argument or nested block.
- A name that is reserved or invalid.
- A condition, a `validation` block or a `depends_on` in an override file.
- Syntax that only OpenTofu has, such as `enabled` in `lifecycle`, if the engine is set to Terraform.
- A reference or a function call where only a constant is allowed, such as in a `default`, a `backend` block or a
  `.tfvars` file.

An unrecognized name that is not similar to any valid name is only a hint, because a newer Terraform version may support
it. Code that only OpenTofu accepts, such as a variable in `prevent_destroy`, is a warning unless the engine is
OpenTofu.

## Why it is bad
Terraform fails before it creates a plan, with an error such as "Unsupported argument" or "Variables not allowed".

## Example
```terraform
variable "region" {
  defualt = "eu-west-1"
}
```

## Fix safety
The fix replaces the name with the most similar valid name. It is unsafe, because you may have meant another name.
"#,
    check,
};

static MISTAKES: PerModule = PerModule::new(search);

const IN_OPENTOFU: &str = "OpenTofu allows this. If you use OpenTofu, set `engine = \"opentofu\"` in foreplan.toml.";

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
            let summary = format!("The value of `{}` must be a constant.", attribute.name.text);
            let message = Message::new(summary)
                .explained("A `.tfvars` file cannot contain references or function calls.")
                .with_help("If the value is a string, put it in double quotes.");
            context.remark(Severity::Error, Location { source: source.clone(), span: part.span }, message);
        }
    }
}

struct BlockSearch<'a> {
    source: &'a Arc<Source>,
    engine: Engine,
    /// An override file may supply an argument that another file omits.
    has_overrides: bool,
    /// The module needs OpenTofu, so only a setting can have selected Terraform.
    has_wrong_engine: bool,
    mistakes: &'a mut Vec<Mistake>,
}

fn search(module: &Module, versions: &Versions) -> Vec<Mistake> {
    let (mut mistakes, has_overrides) = (Vec::new(), module.sources.iter().any(|source| is_override(&source.path)));
    let engine = versions.dialect.engine;
    let has_wrong_engine = engine == Engine::Terraform && module.uses_opentofu();
    for source in module.sources.iter().filter(|source| !source.is_json()) {
        let mut search = BlockSearch { source, engine, has_overrides, has_wrong_engine, mistakes: &mut mistakes };
        search.body(&source.tree.body, &FILE);
        if is_override(&source.path) {
            source.tree.body.blocks.iter().for_each(|block| search.overriding(block));
        }
    }
    mistakes
}

impl BlockSearch<'_> {
    fn place(&self, span: foreplan_syntax::Span) -> Location {
        At { source: self.source, node: &() }.location_of(span)
    }

    fn refuse(&mut self, span: foreplan_syntax::Span, message: impl Into<Message>) {
        self.mistakes.push(Mistake::new(RULE.id, self.place(span), message));
    }

    fn refuse_layout(&mut self, span: foreplan_syntax::Span, message: impl Into<Message>) {
        self.mistakes.push(Mistake::new(RULE.id, self.place(span), message).in_terraform_ls());
    }

    /// Refuses the parts of a top-level block that an override file cannot change.
    fn overriding(&mut self, block: &Block) {
        let unsupported = |what: &str| {
            Message::new(format!("An override file cannot contain {what}.")).with_help("Move it to the original block.")
        };
        let kind = block.kind.text.as_str();
        if !matches!(kind, "resource" | "data" | "ephemeral" | "module" | "output" | "variable") {
            return;
        }
        let is_empty = |it: &&Attribute| matches!(&it.value.kind, ExprKind::Tuple(items) if items.is_empty());
        if let Some(depends_on) = block.body.attribute("depends_on").filter(|it| !is_empty(it)) {
            self.refuse(depends_on.name.span, unsupported("`depends_on`"));
        }
        let own = block.body.blocks.iter().filter(|_| matches!(kind, "output" | "variable"));
        for inner in own.chain(block.body.blocks_of("lifecycle").flat_map(|it| &it.body.blocks)) {
            if matches!(inner.kind.text.as_str(), "precondition" | "postcondition" | "validation") {
                self.refuse(inner.header(), unsupported(&format!("a `{}` block", inner.kind.text)));
            }
        }
    }

    /// Refuses an argument or a block that only OpenTofu has. Returns whether it did.
    fn refuse_opentofu_syntax(&mut self, name: &Word, entry: Option<&Entry>) -> bool {
        let is_refused = self.has_wrong_engine
            && entry.is_some_and(|it| it.since.terraform.is_none() && it.since.opentofu.is_some());
        if is_refused {
            let message = Message::new(format!("Terraform does not support `{}` here.", name.text));
            self.refuse(name.span, message.with_help(IN_OPENTOFU));
        }
        is_refused
    }

    fn body(&mut self, body: &Body, grammar: &Entry) {
        let is_closed = grammar.contents == Some(Contents::Closed);
        for attribute in &body.attributes {
            let name = attribute.name.text.as_str();
            // A provider or a module may have an argument that is named like any other block.
            if grammar.block(name).is_some() && (is_closed || name == "lifecycle") {
                let message = Message::new(format!("`{name}` must be a block, not an argument."));
                self.refuse_layout(attribute.name.span, message.with_help("Remove the `=`."));
            } else if is_closed && grammar.argument(name).is_none() {
                self.unknown("argument", &attribute.name, grammar, grammar.arguments());
            } else if !self.refuse_opentofu_syntax(&attribute.name, grammar.argument(name)) {
                self.constant(attribute, grammar.value_of(name));
            }
        }
        for block in body.blocks.iter().filter(|_| grammar.contents != Some(Contents::Open)) {
            let kind = block.kind.text.as_str();
            if self.refuse_opentofu_syntax(&block.kind, grammar.block(kind)) {
                continue;
            }
            match grammar.nested(kind) {
                // The rules on schemas check the provider's blocks, apart from the `dynamic` blocks in them.
                Some(inner) if inner.name != kind => self.body(&block.body, inner),
                Some(inner) => self.block(block, inner),
                None if !is_closed || grammar.argument(kind).is_some() => {
                    let help = if grammar.argument(kind).is_some() { "Add" } else { "If you meant an argument, add" };
                    let message = Message::new(format!("A `{kind}` block is not allowed in `{}`.", grammar.name))
                        .with_help(format!("{help} `=` after `{kind}`."));
                    self.refuse_layout(block.header(), message);
                }
                None => self.unknown("block", &block.kind, grammar, grammar.blocks()),
            }
        }
    }

    fn block(&mut self, block: &Block, grammar: &Entry) {
        let kind = grammar.name;
        for inner in grammar.blocks().filter(|inner| inner.is_required && block.body.blocks.is_empty()) {
            self.refuse(block.header(), format!("This `{kind}` block is missing its required `{}` block.", inner.name));
        }
        if block.labels.len() != grammar.labels.len() {
            let wanted = ["no labels", "one label", "two labels (a type and a name)"][grammar.labels.len()];
            let message = format!("This `{kind}` block must have {wanted}, but it has {}.", block.labels.len());
            return self.refuse_layout(block.header(), message);
        }
        if let Some(name) =
            block.labels.last().filter(|_| matches!(kind, "variable" | "output" | "module" | "resource" | "data"))
        {
            // Only the newest Terraform reserves `ignore_nested_deprecations`.
            let is_reserved = is_reserved_variable_name(&name.text) && name.text != "ignore_nested_deprecations";
            if kind == "variable" && is_reserved {
                self.refuse(
                    name.span,
                    Message::new(format!("`{}` cannot be used as a variable name.", name.text))
                        .explained("The name is reserved, because it has a special meaning in `module` blocks."),
                );
            } else if name.text.is_empty()
                || name.text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
                || name.text.contains(|c: char| c.is_ascii() && !c.is_alphanumeric() && !"_-".contains(c))
            {
                self.refuse(
                    name.span,
                    Message::new(format!("The name of this `{kind}` block is invalid.")).explained(
                        "A name must start with a letter or `_`, and contain only letters, digits, `_` and `-`.",
                    ),
                );
            }
        }
        let before = self.mistakes.len();
        self.body(&block.body, grammar);
        let required = grammar.arguments().filter(|it| it.is_required && grammar.contents != Some(Contents::Open));
        let missing: Vec<&str> =
            required.map(|it| it.name).filter(|name| block.body.attribute(name).is_none()).collect();
        if !missing.is_empty() && !self.has_overrides && self.mistakes[before..].iter().all(|it| it.fixes.is_empty()) {
            let message = format!("This `{kind}` block must set {}.", listed(&missing));
            self.refuse_layout(block.header(), message);
        }
        if let Some(ty) =
            block.body.attribute("type").filter(|it| kind == "variable" && matches!(it.value.kind, ExprKind::String(_)))
        {
            let message = Message::new("Terraform 0.15 and later do not accept a `type` in quotes.")
                .with_help("Remove the quotes.");
            self.mistakes.push(Mistake::new(RULE.id, self.place(ty.value.span), message).at_most(Severity::Warning));
        }
    }

    fn unknown(&mut self, noun: &str, word: &Word, grammar: &Entry, known: impl Iterator<Item = &'static Entry>) {
        let near = closest(&word.text, known.map(|entry| entry.name));
        let owner = if grammar.name.is_empty() {
            "at the top level of a file".into()
        } else {
            format!("in `{}`", grammar.name)
        };
        let place = self.place(word.span);
        // No future release will accept a top-level argument, or another part of the language, here.
        let is_sure = near.is_some()
            || grammar.name == "dynamic"
            || grammar.name.is_empty() && noun == "argument"
            || ["count", "default", "depends_on", "for_each", "value"].contains(&word.text.as_str())
                && grammar.name != "moved"
                && grammar.name != "removed";
        let later = if is_sure { "" } else { "A version of Terraform that is newer than Foreplan may support it." };
        let message = Message::new(format!("The {noun} `{}` is not supported {owner}.", word.text))
            .explained(later)
            .with_help(did_you_mean(near));
        let mistake = Mistake::new(RULE.id, place.clone(), message);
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
        let is_not_bool = match &attribute.value.kind {
            ExprKind::String(text) => !["true", "false", "0", "1"].contains(&text.as_str()),
            kind => matches!(kind, ExprKind::Number(_) | ExprKind::Tuple(_) | ExprKind::Object(_)),
        };
        if rules.is_bool && is_not_bool {
            return self.refuse(attribute.value.span, format!("`{}` must be `true` or `false`.", attribute.name.text));
        }
        let is_early = rules.constancy == Constancy::Terraform;
        let Some(part) = first_non_constant(&attribute.value).filter(|_| !is_early || self.engine == Engine::Terraform)
        else {
            return;
        };
        let what = if matches!(part.kind, ExprKind::Call(_)) { "call a function" } else { "contain a reference" };
        let message = Message::new(format!("`{}` cannot {what}.", attribute.name.text))
            .explained("Terraform reads it before the plan, so it must be a constant.")
            .with_help(if is_early { IN_OPENTOFU } else { "" });
        let mistake = Mistake::new(RULE.id, self.place(attribute.value.span), message);
        self.mistakes.push(mistake.at_most(if is_early { Severity::Warning } else { Severity::Error }));
    }
}

/// The first reference or function call in an expression. Loop variables do not count as references.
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
