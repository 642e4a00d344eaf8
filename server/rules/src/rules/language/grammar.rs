//! What Terraform's own blocks hold, in either engine.

use foreplan_syntax::{Expr, ExprKind, TemplatePart};

pub struct Grammar {
    pub kind: &'static str,
    pub labels: usize,
    /// None where a provider, a module or the user chooses the names.
    pub arguments: Option<&'static [&'static str]>,
    pub required: &'static [&'static str],
    /// Those that are read before anything can be referred to.
    pub constants: &'static [&'static str],
    pub blocks: &'static [&'static Grammar],
    /// A provider may have further kinds of block.
    pub has_other_blocks: bool,
}

const fn open(kind: &'static str, labels: usize) -> Grammar {
    Grammar { kind, labels, arguments: None, required: &[], constants: &[], blocks: &[], has_other_blocks: true }
}

const fn closed(
    kind: &'static str,
    labels: usize,
    arguments: &'static [&'static str],
    required: &'static [&'static str],
) -> Grammar {
    Grammar { arguments: Some(arguments), required, has_other_blocks: false, ..open(kind, labels) }
}

const fn condition(kind: &'static str) -> Grammar {
    closed(kind, 0, &["condition", "error_message"], &["condition", "error_message"])
}

pub const DYNAMIC: Grammar = Grammar {
    blocks: &[&open("content", 0)],
    ..closed("dynamic", 1, &["for_each", "iterator", "labels"], &["for_each"])
};

const LIFECYCLE: Grammar = Grammar {
    constants: &["create_before_destroy", "prevent_destroy"],
    blocks: &[&condition("precondition"), &condition("postcondition"), &open("action_trigger", 0)],
    ..closed(
        "lifecycle",
        0,
        &["create_before_destroy", "destroy", "enabled", "ignore_changes", "prevent_destroy", "replace_triggered_by"],
        &[],
    )
};

const fn resource(kind: &'static str) -> Grammar {
    Grammar { blocks: const { &[&LIFECYCLE, &open("provisioner", 1)] }, ..open(kind, 2) }
}

const VARIABLE_ARGUMENTS: &[&str] =
    &["const", "default", "deprecated", "description", "ephemeral", "nullable", "sensitive", "type"];
const OUTPUT_ARGUMENTS: &[&str] =
    &["depends_on", "deprecated", "description", "ephemeral", "sensitive", "type", "value"];

const TERRAFORM: Grammar = Grammar {
    constants: &["required_version"],
    blocks: &[
        &open("backend", 1),
        &open("cloud", 0),
        &open("encryption", 0),
        &open("provider_meta", 1),
        &Grammar { has_other_blocks: false, ..open("required_providers", 0) },
        &open("state_store", 1),
    ],
    ..closed("terraform", 0, &["experiments", "language", "required_version"], &[])
};

/// A whole file.
pub const FILE: Grammar = Grammar {
    blocks: &[
        &open("action", 2),
        &Grammar { blocks: &[&condition("assert"), &resource("data")], ..closed("check", 1, &[], &[]) },
        &resource("data"),
        &resource("ephemeral"),
        &closed("import", 0, &["for_each", "id", "identity", "provider", "to"], &["to"]),
        &open("language", 0),
        &Grammar { has_other_blocks: false, ..open("locals", 0) },
        &Grammar {
            required: &["source"],
            blocks: &[&LIFECYCLE, &open("_", 0)],
            has_other_blocks: false,
            ..open("module", 1)
        },
        &closed("moved", 0, &["from", "to"], &["from", "to"]),
        &Grammar {
            constants: &["description", "ephemeral", "sensitive"],
            blocks: &[&condition("precondition")],
            ..closed("output", 1, OUTPUT_ARGUMENTS, &["value"])
        },
        &Grammar { constants: &["alias"], ..open("provider", 1) },
        &Grammar {
            blocks: &[&LIFECYCLE, &open("provisioner", 1), &open("connection", 0)],
            ..closed("removed", 0, &["from"], &["from"])
        },
        &resource("resource"),
        &TERRAFORM,
        &Grammar {
            constants: &["default", "description", "ephemeral", "nullable", "sensitive"],
            blocks: &[&condition("validation")],
            ..closed("variable", 1, VARIABLE_ARGUMENTS, &[])
        },
    ],
    ..closed("", 0, &[], &[])
};

/// The first reference or function call in an expression. A name that a loop anywhere in it binds is none.
pub fn first_non_constant(expr: &Expr) -> Option<&Expr> {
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
