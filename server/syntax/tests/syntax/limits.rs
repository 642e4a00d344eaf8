use foreplan_syntax::*;

fn on_a_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(32 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn deep_nesting_loses_only_one_attribute() {
    on_a_large_stack(|| {
        let nested = [("[", "]"), ("(", ")"), ("{a=", "}"), ("\"${", "}\""), ("!", ""), ("a?b:", ""), ("1+", "")];
        let values = nested.map(|(open, close)| format!("{}a{}", open.repeat(20_000), close.repeat(20_000)));
        let others = [format!("a{}", "[*]".repeat(20_000)), format!("\"{}\"", "%{if a}".repeat(20_000))];
        for value in values.iter().chain(&others) {
            let file = parse(&format!("x = {value}\ny = 1\n"));
            assert!(file.errors[0].message.contains("too deeply"), "{:.9}: {:?}", value, file.errors[0]);
            assert_eq!(file.body.attributes.len(), 2);
        }
        assert!(!parse(&"a {\n".repeat(20_000)).errors.is_empty());
        assert!(parse_json(&("[".repeat(20_000) + &"]".repeat(20_000))).errors[0].message.contains("too deeply"));
    });
}

#[test]
fn a_wide_object_is_read_whole() {
    let items: String = (0..50_000).map(|key| format!("k{key} = 1\n")).collect();
    let ExprKind::Object(items) = parse_expression(&format!("{{\n{items}}}")).unwrap().kind else { panic!() };
    assert_eq!(items.len(), 50_000);
}

#[test]
fn endless_errors_are_cut_short() {
    let file = parse(&"x = <<A\n".repeat(5_000));
    assert!(file.errors.len() < 200 && file.body.damaged);
    let deep: String = (0..200).map(|index| format!("x{index} = {}{}\n", "[".repeat(70), "]".repeat(70))).collect();
    assert!(parse(&deep).errors.iter().all(|error| error.is_past_limit));
}

#[test]
fn any_sequence_of_tokens_gives_valid_spans() {
    let pieces = [
        "a", "é", " ", "  ", "\n", "\n", "\r\n", "\r", "=", " = ", "{", "}", "[", "]", "(", ")", "\"", "${", "%{", "~",
        "<<E\n", "E\n", "\\", ".", ",", ":", "?", "*", "-", "1", "#", "/*", "*/", "for ", " in ", "if ", "\0",
        "\u{feff}", "\u{a0}", "a {\n", "x = ", "\"s\"",
    ];
    let mut seed = 1u64;
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % below
    };
    for _ in 0..30_000 {
        let text: String = (0..random(14)).map(|_| pieces[random(pieces.len())]).collect();
        let json = format!(r#"{{"locals": {{"a": {}}}}}"#, serde_json::to_string(&text).unwrap());
        for (text, file) in [(&text, parse(&text)), (&text, parse_json(&text)), (&json, parse_json(&json))] {
            let mut spans: Vec<Span> = file.errors.iter().map(|error| error.span).collect();
            file.body.walk_expressions(&mut |expr| spans.push(expr.span));
            assert!(spans.iter().all(|span| text.get(span.range()).is_some()), "{text:?}");
        }
        assert_eq!(format(&format(&text)), format(&text), "{text:?}");
    }
}

#[test]
fn blocks_nested_too_deeply_are_one_notice() {
    on_a_large_stack(|| {
        let file = parse(&format!("{}{}y = 1\n", "a {\n".repeat(20_000), "}\n".repeat(20_000)));
        assert!(matches!(&file.errors[..], [only] if only.is_past_limit), "{:?}", file.errors);
        assert_eq!(file.body.attributes.len(), 1);
    });
}
