//! Functions over numbers.

use num_bigint::BigInt;
use num_rational::BigRational;

use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::{Number, Type, Value, limits};

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define("abs(number: number) number", "A number without its sign.", |_, it| {
            let number = it[0].numeric()?;
            Ok(Value::computed_number(if number.is_negative() { number.negated() } else { Some(number.clone()) }))
        }),
        define("ceil(number: number) number", "The nearest whole number at or above a number.", |_, it| {
            Ok(Value::computed_number(it[0].numeric()?.whole(BigRational::ceil)))
        }),
        define("floor(number: number) number", "The nearest whole number at or below a number.", |_, it| {
            Ok(Value::computed_number(it[0].numeric()?.whole(BigRational::floor)))
        }),
        define("log(number: number, base: number) number", "The logarithm of a number in a base.", log),
        define("max(...numbers: number) number", "The greatest of the numbers.", |_, it| {
            extreme(it.iter().rev().filter_map(Value::as_number).max())
        }),
        define("min(...numbers: number) number", "The least of the numbers.", |_, it| {
            extreme(it.iter().filter_map(Value::as_number).min())
        }),
        define("parseint(digits: any, base: number) number", "Reads a whole number in a base from 2 to 62.", parseint)
            .typed_by(parseint_type),
        define("pow(number: number, power: number) number", "A number raised to a power.", pow),
        define("signum(number: number) number", "The sign of a whole number: -1, 0 or 1.", |_, it| {
            Ok(Value::number(it[0].whole()?.signum()))
        }),
        define("sum(list: any) number", "The total of the elements of a list or set.", sum).typed_by(|_, it| {
            if it[0].has_shape() && !it[0].ty().is_sequence() { fail(NUMBERS_REQUIRED) } else { Ok(Type::Number) }
        }),
    ]
}

const NUMBERS_REQUIRED: &str = "a list, set or tuple of at least one number is required";

fn extreme(number: Option<&Number>) -> Result<Value> {
    number.map_or_else(|| fail("at least one number is required"), |number| Ok(Value::number(number.clone())))
}

fn from_float(call: &Invocation, float: f64) -> Result<Value> {
    if float.is_nan() {
        return fail("the result is not a number");
    }
    let number = Number::from_f64(float).filter(|_| float != 0.0 || float.is_sign_positive());
    number.map_or_else(|| call.unmodelled(), |number| Ok(Value::number(number)))
}

/// libm uses the same algorithm as Go, which the system's library may not.
fn log(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    from_float(call, libm::log(arguments[0].numeric()?.to_f64()) / libm::log(arguments[1].numeric()?.to_f64()))
}

/// Only a result that needs no rounding is certain to equal Go's.
fn pow(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (base, power) = (arguments[0].numeric()?.to_f64(), arguments[1].numeric()?.to_f64());
    if power == 0.5 {
        return from_float(call, base.sqrt());
    }
    let result = base.powf(power);
    let is_exact = power.fract() == 0.0
        && power.abs() <= 1024.0
        && base != 0.0
        && result.is_normal()
        && BigRational::from_float(base).map(|base| base.pow(power as i32)) == BigRational::from_float(result);
    if is_exact || result.is_nan() || base == 0.0 { from_float(call, result) } else { call.unmodelled() }
}

fn parseint_type(_: &Invocation, arguments: &[Value]) -> Result<Type> {
    if arguments[0].ty() == Type::String { Ok(Type::Number) } else { fail("the digits must be a string") }
}

fn parseint(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    parseint_type(call, arguments)?;
    let (text, base @ 2..=62) = (arguments[0].text(), arguments[1].whole()?) else {
        return fail("the base must be between 2 and 62");
    };
    if text.len() as u64 > limits::NUMBER_BITS {
        return call.unmodelled();
    }
    let digit = |it: char| Some(it.to_digit(36)? as u8 + if base > 36 && it.is_ascii_uppercase() { 26 } else { 0 });
    let digits: Option<Vec<u8>> = text.strip_prefix(['-', '+']).unwrap_or(text).chars().map(digit).collect();
    let sign = if text.starts_with('-') { num_bigint::Sign::Minus } else { num_bigint::Sign::Plus };
    match digits
        .filter(|digits| !digits.is_empty())
        .and_then(|digits| BigInt::from_radix_be(sign, &digits, base as u32))
    {
        Some(integer) => Ok(Value::computed_number(Number::from_integer(integer))),
        None => fail("the string is not a whole number in that base"),
    }
}

fn sum(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let Some(items @ [_, ..]) = arguments[0].as_sequence().map(|sequence| sequence.items()) else {
        return fail(NUMBERS_REQUIRED);
    };
    let mut total = None;
    for item in items {
        let term = call.context.operand(item.clone(), &Type::Number, "a member")?;
        total = term.as_number().and_then(|term| total.map_or(Some(term.clone()), |total: Number| total.plus(term)));
        if total.is_none() {
            return call.unmodelled();
        }
    }
    Ok(Value::computed_number(total))
}
