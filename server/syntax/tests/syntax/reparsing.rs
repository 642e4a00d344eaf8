use foreplan_syntax::{parse, parse_again};

const TEXT: &str = "# head\nlocals {\n  a = [for k, v in var.é : f(v[*].b[0].c, k.*.d) if !v]\n}\n\n\
    resource \"t\" \"n\" {\n  inner {\n    b = <<E\n}\n%{if a}%{for k, v in x}${v.y}%{endfor}%{else}%{for v in x}%{endfor}%{endif}\nE\n  }\n}\n\
    locals {}\nlocals {} # tail\n/* c */ output \"o\" { value = { a = (1) } }\nlocals {}";

#[test]
fn after_any_edit_the_tree_is_that_of_a_fresh_parse() {
    for text in [TEXT.to_owned(), format!("\u{feff}{}", TEXT.replace('\n', "\r\n"))] {
        let saved = parse(&text);
        assert_eq!(saved.errors, []);
        for (at, character) in text.char_indices() {
            let typed = ["\n", " ", "{", "}", "\"", "#", "/*", "\r", "a = 1\n", "locals {}\n", "locals {}", "<<E\n"];
            let inserted = typed.map(|typed| format!("{}{typed}{}", &text[..at], &text[at..]));
            let removed = [format!("{}{}", &text[..at], &text[at + character.len_utf8()..]), text[at..].into()];
            for edited in inserted.iter().chain(&removed) {
                let fresh = parse(edited);
                assert_eq!(format!("{:?}", parse_again(edited, &text, &saved)), format!("{fresh:?}"), "{edited}");
                assert_eq!(format!("{:?}", parse_again(&text, edited, &fresh)), format!("{saved:?}"), "{edited}");
            }
        }
    }
}
