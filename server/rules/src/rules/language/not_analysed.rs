use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Crash, Location, Source};
use foreplan_syntax::Span;

use crate::context::Context;
use crate::finding::{Finding, Severity};
use crate::rules::Rule;
use crate::unchecked::past_limit;

pub static RULE: Rule = Rule {
    id: "not-analysed",
    summary: "Part of the configuration is past one of Foreplan's limits",
    page: r#"## What it does
Says where Foreplan stopped following the configuration: at a module that calls itself, a block with thousands of
instances, a very long chain of references, or a huge file or value. That part is opaque, and the rest is analysed as
usual.

## Why it is bad
That part can have mistakes that Foreplan does not report. `check` lists it as not checked, whatever the level of this
rule is.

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
            context.remark(Severity::Hint, location, past_limit(&notice.message));
        }
    }
}

pub fn after_panic(folder: &Path, first_file: Arc<Source>, crash: &Crash) -> Finding {
    let message =
        format!("This folder was not checked, because Foreplan crashed on it ({crash}). Please report this bug.");
    let location = Location { source: first_file, span: Span::default() };
    Finding { is_crash: true, ..Finding::plain(RULE.id, Severity::Warning, folder.into(), location, message) }
}
