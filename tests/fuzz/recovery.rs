//! Any text parses, as native syntax, JSON or a template, to a tree whose spans are in the text.

#![no_main]

use foreplan_syntax::{Body, Span, format, parse, parse_json, parse_json_variables, parse_template};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for file in [parse(text), parse_json(text), parse_json_variables(text)] {
        let mut spans: Vec<Span> = file.errors.iter().map(|error| error.span).collect();
        add_statements(&file.body, &mut spans);
        file.body.walk_expressions(&mut |expr| spans.push(expr.span));
        for span in spans {
            assert!(text.get(span.range()).is_some(), "{span:?} is not in the text");
        }
    }
    drop(parse_template(text));

    let formatted = format(text);
    assert_eq!(format(&formatted), formatted);
    assert!(formatted.split_whitespace().flat_map(str::chars).eq(text.split_whitespace().flat_map(str::chars)));
});

fn add_statements(body: &Body, spans: &mut Vec<Span>) {
    spans.extend(body.attributes.iter().flat_map(|attribute| [attribute.span, attribute.name.span]));
    for block in &body.blocks {
        spans.extend([block.span, block.header(), block.braces]);
        add_statements(&block.body, spans);
    }
}
