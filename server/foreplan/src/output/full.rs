//! Each finding with an excerpt of its place and of each step of its trail.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use foreplan_analysis::{Location, SecretText};
use foreplan_rules::Severity;
use foreplan_syntax::Span;

use crate::terminal::{WorkingFolder, is_unprintable, listed, printable, without_commands};

/// Of a longer line, as in generated JSON, only this many bytes are shown on each side of a place.
const MAX_CONTEXT: usize = 500;

pub fn write(
    findings: &[super::Group],
    secrets: &SecretText,
    here: &WorkingFolder,
    output: &mut dyn Write,
) -> io::Result<()> {
    // The stream drops the styles where colour is not wanted.
    let renderer = Renderer::styled();
    findings.iter().try_for_each(|finding| writeln!(output, "{}\n", renderer.render(&groups(finding, secrets, here))))
}

fn groups<'a>(shared: &super::Group<'a>, secrets: &SecretText, here: &WorkingFolder) -> Vec<Group<'a>> {
    let (finding, message, roots) = (shared.finding, &shared.finding.message, shared.roots(here));
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::INFO.with_name("hint"),
    };
    let title = level.primary_title(printable(&message.summary)).id(finding.rule);
    let mut main = title.elements(excerpt(&finding.location, finding.address.as_deref(), secrets, here));
    main = main.elements(Some(message.explanation.clone()).filter(|text| !text.is_empty()).map(note));
    if roots.len() > 1 {
        let names = format!(
            "This applies to {} root modules: {}. The steps below are those of the first.",
            roots.len(),
            roots.join(", ")
        );
        main = main.element(note(names));
    } else if finding.location.path().parent() != Some(&*finding.root) {
        main = main.element(note(format!("This applies to the root module `{}`.", here.relative(&finding.root))));
    }
    if !finding.also.is_empty() {
        main = main.element(note(format!("This also affects {}.", listed(&finding.also))));
    }
    let help = Some(&message.help).filter(|text| !text.is_empty()).map(|text| Level::HELP.message(printable(text)));
    let main = main.elements(help).elements(message.assumptions.iter().map(|it| note(it.to_string())));
    let steps = finding.trail.iter().enumerate().map(|(index, step)| {
        let title = Level::NOTE.with_name(format!("step {}", index + 1)).secondary_title(printable(&step.message));
        if step.location == finding.location {
            Group::with_title(title)
        } else {
            title.elements(excerpt(&step.location, None, secrets, here))
        }
    });
    let fixes = finding.fixes.iter().map(|fix| {
        let safety = if fix.safe { "safe" } else { "unsafe" };
        Group::with_title(Level::HELP.with_name(format!("{safety} fix")).secondary_title(printable(&fix.title)))
    });
    std::iter::once(main).chain(steps).chain(fixes).collect()
}

fn note(text: String) -> annotate_snippets::Message<'static> {
    Level::NOTE.message(printable(&text).into_owned())
}

/// Only the lines of the location, with secrets masked and with what a terminal would act on made visible.
fn excerpt<'a>(
    location: &Location,
    label: Option<&'a str>,
    secrets: &SecretText,
    here: &WorkingFolder,
) -> Vec<Element<'a>> {
    let (text, span) = (&location.source.text, location.span.range());
    let from = text.ceil_char_boundary(span.start.saturating_sub(MAX_CONTEXT));
    let before = text.get(from..span.start).unwrap_or_default();
    let after = text.get(span.end..text.floor_char_boundary(span.end + MAX_CONTEXT)).unwrap_or_default();
    let is_cut = from > 0 && !before.contains('\n');
    let part = |start, end| Location { source: location.source.clone(), span: Span::new(start, end) };
    let before = part(span.start - before.rsplit('\n').next().unwrap_or_default().len(), span.start);
    let after = part(span.end, span.end + after.lines().next().unwrap_or_default().len());
    // The renderer counts the column in `before`, so a mask there is as wide as its secret.
    let before = visible(&secrets.masked_by(&before, |secret| "*".repeat(secret.chars().count())));
    let (marked, after) = (visible(&secrets.masked(location)), visible(&secrets.masked(&after)));
    let annotation = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    let (start, path) = (location.start(), printable(&here.relative(location.path())).into_owned());
    let snippet = Snippet::source(before + &marked + &after + "\n").line_start(start.line);
    let snippet = snippet.annotation(annotation.label(label.map(printable)));
    // The renderer would count the column from the start of what it is given.
    match is_cut {
        true => vec![Origin::path(path).line(start.line).char_column(start.column).into(), snippet.into()],
        false => vec![snippet.path(path).into()],
    }
}

fn visible(text: &str) -> String {
    let text = without_commands(text.trim_start_matches('\u{feff}')).replace("\r\n", "\n");
    text.replace(|next: char| is_unprintable(next) && next != '\n' && next != '\t', "\u{fffd}")
}
