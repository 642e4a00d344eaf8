use std::collections::BTreeMap;
use std::path::PathBuf;

use foreplan_analysis::{At, Target};
use foreplan_schemas::quirks::Mechanism;
use foreplan_syntax::{ExprKind, Name};
use foreplan_value::{Event, Marks, Site};

use crate::context::Context;
use crate::context::Prediction;
use crate::context::Subject;
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::Draft;
use crate::rules::Rule;
use crate::wording::Forecast;

pub static RULE: Rule = Rule {
    id: "file-rewritten-during-apply",
    summary: "A function reads a file during the plan, but a resource writes that file during the apply",
    page: r#"## What it does
Reports a call of `file`, `filemd5` or a similar function on an existing file that a resource such as `local_file` will
overwrite with different content, if the result reaches an argument of another resource. It also reports `fileexists`,
and a read inside `try` or `can`, of a file that the apply creates.

## Why it is bad
Functions run during the plan, so they see the old content. Either the apply fails because the result has changed, or
the resource gets the new content only with the next apply.

## Example
```terraform
resource "terraform_data" "upload" {
  triggers_replace = filemd5(local_file.settings.filename)
}
```
Read an attribute of the resource that writes the file: `local_file.settings.content_md5`.

## Fix safety
The fix is safe if the file exists, because the attribute is the same hash of the same content. Otherwise it is unsafe:
the first apply then uses the content instead of the fallback value.
"#,
    check,
};

struct FileWriter<'a> {
    subject: Subject<'a>,
    path: PathBuf,
    digests: &'a BTreeMap<Name, Name>,
    exists: bool,
}

fn check(context: &Context) {
    let writers: Vec<FileWriter> = context.create.subjects().flat_map(|subject| writer(context, subject)).collect();
    for subject in context.create.subjects_with(Marks::FILE).filter(|_| !writers.is_empty()) {
        subject.config().for_each_leaf(None, &mut |leaf| {
            let trail = leaf.trail();
            for step in trail.steps(Marks::FILE) {
                let Event::FileRead { path } = &step.event else { continue };
                let Some(writer) =
                    writers.iter().find(|it| it.path == **path && it.subject.plan.address != subject.plan.address)
                else {
                    continue;
                };
                let exists = || is_call_of(context, step.site, "fileexists");
                // A plain read of a missing file stops the plan, and has no value to get wrong.
                let is_harmless = if writer.exists { exists() } else { leaf.argument.value.holds_opaque() };
                if is_harmless {
                    continue;
                }
                let forecast = Forecast::about(&subject.plan.address, "be planned with the outdated content of a file")
                    .explained(format!(
                        "`{}` uses a file that is read{} during the plan, but `{}` \
                         writes that file during the apply.",
                        leaf.name(),
                        context.wording().at(step.site),
                        writer.subject.plan.address
                    ))
                    .explained(
                        "The apply then fails with an inconsistent plan, or the new \
                         content arrives only with the next apply.",
                    )
                    .with_help(
                        "Read an attribute of the resource that writes the file, \
                         such as `content` or `content_md5`.",
                    );
                let premise = [&trail, leaf.premise, &writer.subject.instance.each.premise].into_iter().collect();
                let prediction = Prediction {
                    forecast,
                    caption: "this is planned from the old content".into(),
                    cause: step.site,
                    steps: vec![step],
                    ..subject.prediction(Outcome::InconsistentPlan, Severity::Warning, leaf.argument.site, &premise)
                };
                context.predict(prediction, || read_the_digest(context, writer, step.site).into_iter().collect());
            }
        });
    }
}

fn is_call_of(context: &Context, site: Site, function: &str) -> bool {
    let source = context.source(site);
    let expr = source.as_ref().and_then(|source| source.attribute_around(site.node)?.1.expression(site.node));
    expr.is_some_and(|expr| matches!(&expr.kind, ExprKind::Call(call) if call.name.text == function))
}

/// A resource that will make a file, or put other content into it.
fn writer<'a>(context: &Context, subject: Subject<'a>) -> Option<FileWriter<'a>> {
    let mut quirks = subject.quirks(|quirk| match &quirk.mechanism {
        Mechanism::WritesFile { argument, digests } => Some((argument, digests)),
        _ => None,
    });
    let (_, (argument, digests)) = quirks.next()?;
    let path =
        path_clean::clean(context.root.folder().join(subject.config().argument(argument)?.value.as_str()?.as_str()));
    let old = context.root.may_read(context.reader, &path).then(|| context.reader.bytes(&path).ok())?;
    let content = subject.config().argument("content").map(|content| &content.value);
    let differs =
        |old: &[u8]| content.is_some_and(|it| it.is_unknown() || it.as_str().is_some_and(|new| new.as_bytes() != old));
    old.as_deref().is_none_or(differs).then_some(FileWriter { subject, path, digests, exists: old.is_some() })
}

fn read_the_digest(context: &Context, writer: &FileWriter, read: Site) -> Option<Fix> {
    let module = writer.subject.visit.module();
    let source = context.source(read).filter(|source| module.sources.iter().any(|own| own.id == source.id))?;
    let (_, attribute) = source.attribute_around(read.node)?;
    let expr = At { source: &source, node: attribute.expression(read.node)? };
    let ExprKind::Call(call) = &expr.kind else { return None };
    let digest = writer.digests.get(&call.name.text).filter(|_| writer.subject.plan.repetition.is_none())?;
    let is_given =
        |field: &foreplan_analysis::Field| field.is_computed() || writer.subject.config().argument(digest).is_some();
    writer.subject.plan.shape()?.field(digest).filter(|field| is_given(field))?;
    let text = format!("{}.{digest}", module.name_of(Target::Resource(writer.subject.plan.index)));
    let mut draft = Draft::default();
    draft.replace_expr(expr, &text);
    draft.finish(format!("Read `{text}` instead of the file"), writer.exists)
}
