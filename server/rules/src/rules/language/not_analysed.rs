use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Crash, Location, Source};
use foreplan_syntax::Span;

use crate::context::Context;
use crate::finding::{Finding, Message, Severity};
use crate::rules::Rule;
use crate::unchecked::over_limit;

pub static RULE: Rule = Rule {
    id: "not-analysed",
    summary: "Part of the configuration exceeds one of Foreplan's limits",
    page: r#"## What it does
Marks the places where Foreplan stopped evaluating the configuration because it reached a limit. Examples are a module
that calls itself, a block with thousands of instances, a very long chain of references, and a very large file or value.
Foreplan treats the values from that part as undetermined, and checks the rest as usual.

## Why it is bad
That part can contain mistakes that Foreplan does not report. `foreplan check` always lists it as not checked, even if
this rule is turned off.

## Example
```terraform
resource "terraform_data" "many" {
  count = 100000000
}
```
"#,
    check,
};

fn check(context: &Context) {
    super::syntax_error::report(context, RULE.id);
    for notice in context.create.visits.iter().flat_map(|visit| visit.instance.notices()) {
        if let Some(location) =
            context.store().locate(notice.site).filter(|location| context.root.owns(location.path()))
        {
            context.remark(Severity::Hint, location, over_limit(&notice.message));
        }
    }
}

pub fn after_panic(folder: &Path, first_file: Arc<Source>, crash: &Crash) -> Finding {
    let message = Message::new("This folder was not checked, because Foreplan crashed on it.")
        .explained(format!("The internal error was: {crash}."))
        .with_help("Please report this bug.");
    let location = Location { source: first_file, span: Span::default() };
    Finding { is_crash: true, ..Finding::plain(RULE.id, Severity::Warning, folder.into(), location, message) }
}
