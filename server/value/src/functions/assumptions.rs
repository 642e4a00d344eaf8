//! OpenTofu's `assume…` functions, by which an author says what an unknown value will be.

use super::{Signature, define};
use crate::Value;

const VALUE: &str = "Returns the value, and states an assumption that applies while it is unknown.";

pub(super) fn functions() -> Vec<Signature> {
    let declarations = [
        "assumeequal(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE, expected: any +NULL +UNKNOWN +UNTYPED +OPAQUE) any",
        "assumenotnull(value: any +UNKNOWN +UNTYPED +OPAQUE) any",
        "assumestringprefix(value: string +NULL +UNKNOWN +OPAQUE, prefix: string +OPAQUE) string",
        "assumelistlength(value: list(any) +NULL +UNKNOWN +OPAQUE, min: number +OPAQUE, max: number +OPAQUE) list(any)",
        "assumelistlengthmin(value: list(any) +NULL +UNKNOWN +OPAQUE, min: number +OPAQUE) list(any)",
        "assumelistlengthmax(value: list(any) +NULL +UNKNOWN +OPAQUE, max: number +OPAQUE) list(any)",
        "assumesetlength(value: set(any) +NULL +UNKNOWN +OPAQUE, min: number +OPAQUE, max: number +OPAQUE) set(any)",
        "assumesetlengthmin(value: set(any) +NULL +UNKNOWN +OPAQUE, min: number +OPAQUE) set(any)",
        "assumesetlengthmax(value: set(any) +NULL +UNKNOWN +OPAQUE, max: number +OPAQUE) set(any)",
        "assumemaplength(value: map(any) +NULL +UNKNOWN +OPAQUE, min: number +OPAQUE, max: number +OPAQUE) map(any)",
        "assumemaplengthmin(value: map(any) +NULL +UNKNOWN +OPAQUE, min: number +OPAQUE) map(any)",
        "assumemaplengthmax(value: map(any) +NULL +UNKNOWN +OPAQUE, max: number +OPAQUE) map(any)",
    ];
    let assume = |declaration| {
        define(declaration, VALUE, |call, arguments| {
            call.context.may_fail_if(true);
            // Their effect on an unknown has not been verified against OpenTofu, so nothing is reported about the
            // result.
            let is_late = arguments[0].may_hold_unknown() || arguments[0].marks().intersects(crate::Marks::TRACED);
            let kept = arguments[0].deep_trail().only(crate::Marks::HIDDEN | crate::Marks::CHANGES);
            Ok(if is_late { Value::unseen().with(&kept) } else { arguments[0].clone() })
        })
        .keeping_shape()
        .since(None, Some(13))
    };
    declarations.map(assume).into()
}
