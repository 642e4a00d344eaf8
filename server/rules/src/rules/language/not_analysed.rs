use std::sync::Arc;

use foreplan_analysis::{Location, Module, Source};
use foreplan_syntax::Span;

use crate::context::Context;
use crate::finding::{Finding, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "not-analysed",
    summary: "Part of the configuration is past one of Foreplan's limits",
    page: r#"## What it does
Says where Foreplan stopped following the configuration: at a module that calls itself, a block with thousands of
instances, a very long chain of references, or a huge file or value. That part is opaque, and the rest is analysed as
usual.

## Why it is bad
It need not be. It means that Foreplan's silence about that part is no pass.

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
            context.remark(Severity::Hint, location, format!("This is not analysed in full: {}.", notice.message));
        }
    }
}

pub fn after_panic(module: &Module) -> Vec<Finding> {
    let finding = |source: &Arc<Source>| {
        let message = "This folder was not analysed, because of a fault in Foreplan. Please report it.".to_owned();
        let location = Location { source: source.clone(), span: Span::default() };
        Finding {
            is_crash: true,
            ..Finding::plain(RULE.id, Severity::Warning, module.folder.to_path_buf(), location, message)
        }
    };
    module.sources.iter().take(1).map(finding).collect()
}
