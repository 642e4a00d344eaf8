//! Each finding with an excerpt of its place and of each step of its trail.

use std::io::{self, Write};

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use foreplan_analysis::Location;
use foreplan_rules::{Finding, Severity};

use crate::terminal::{WorkingFolder, is_unprintable, listed, printable};

pub fn write(findings: &[&Finding], here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    // The stream drops the styles where colour is not wanted.
    let renderer = Renderer::styled();
    findings.iter().try_for_each(|finding| writeln!(output, "{}\n", renderer.render(&groups(finding, here))))
}

fn groups<'a>(finding: &'a Finding, here: &WorkingFolder) -> Vec<Group<'a>> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::INFO.with_name("hint"),
    };
    let title = level.primary_title(printable(&finding.message)).id(finding.rule);
    let mut main = title.element(excerpt(&finding.location, finding.address.as_deref(), here));
    if finding.location.path().parent() != Some(&*finding.root) {
        main = main.element(note(format!("reached from the root module `{}`", here.relative(&finding.root))));
    }
    if !finding.also.is_empty() {
        main = main.element(note(format!("also affects {}", listed(&finding.also))));
    }
    let steps = finding.trail.iter().enumerate().map(|(index, step)| {
        let title = Level::NOTE.with_name(format!("step {}", index + 1)).secondary_title(printable(&step.message));
        if step.location == finding.location {
            Group::with_title(title)
        } else {
            title.element(excerpt(&step.location, None, here))
        }
    });
    let fixes = finding.fixes.iter().map(|fix| {
        let safety = if fix.safe { "safe" } else { "unsafe" };
        Group::with_title(Level::HELP.secondary_title(format!("{} ({safety} fix)", printable(&fix.title))))
    });
    std::iter::once(main).chain(steps).chain(fixes).collect()
}

fn note(text: String) -> annotate_snippets::Message<'static> {
    Level::NOTE.message(printable(&text).into_owned())
}

/// Only the lines of the location, with what a terminal would act on made visible.
fn excerpt<'a>(location: &Location, label: Option<&'a str>, here: &WorkingFolder) -> Snippet<'a, Annotation<'a>> {
    let text = &location.source.text;
    let (before, after) = (text.get(..location.span.start as usize), text.get(location.span.end as usize..));
    let before = visible(before.unwrap_or_default().rsplit('\n').next().unwrap_or_default());
    let marked = visible(location.text());
    let after = visible(after.unwrap_or_default().lines().next().unwrap_or_default());
    let annotation = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    Snippet::source(before + &marked + &after + "\n")
        .line_start(location.start().line)
        .path(printable(&here.relative(location.path())).into_owned())
        .annotation(annotation.label(label.map(printable)))
}

fn visible(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    text.replace(|next: char| is_unprintable(next) && next != '\n' && next != '\t', "\u{fffd}")
}
