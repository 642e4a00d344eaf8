//! Evaluation that exceeds a limit stops quickly, and its result is undetermined.

use foreplan_value::{Dialect, Value, limits};

use crate::support::{check, check_in};

#[test]
fn huge_results_are_unseen() {
    check(
        r#"
        setproduct(range(1000), range(1000), range(1000)) ==> unseen
        format("%999999999999d", 1) ==> unseen
        indent(9999999999, "a\nb") ==> unseen
        replace(format("%9999s", ""), " ", format("%9999s", "")) ==> unseen
        [for a in range(1000) : [for b in range(1000) : [for c in range(1000) : 1]]] ==> unseen
        pow(10, 99999999) ==> known
        1e999999999 * 2 ==> known
        range(1e9) ==> error
        "#,
    );
}

#[test]
fn a_template_that_renders_itself_ends() {
    check(r#"templatefile("again.tftpl", {}) ==> error"#);
    check_in(Dialect::NEWEST_OPENTOFU, r#"templatefile("again.tftpl", {}) ==> unseen"#);
}

#[test]
fn a_value_cannot_grow_without_end() {
    let mut doubled = Value::number(1);
    let mut nested = Value::number(1);
    for _ in 0..20_000 {
        doubled = Value::tuple(vec![doubled.clone(), doubled]);
        nested = Value::tuple(vec![nested]);
        assert!(doubled.size() <= limits::VALUE_NODES && nested.size() <= limits::VALUE_DEPTH + 1);
    }
    assert!(doubled.holds_unseen() && nested.holds_unseen());
}
