//! Numbers as Terraform has them: binary floating point, with a precision that depends on where a number came from.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::limits;

const WRITTEN_BITS: u16 = 512;
const COUNTED_BITS: u16 = 64;
const FLOAT_BITS: u16 = 53;

/// A number of Terraform's, which has more digits than a float.
#[derive(Debug, Clone)]
pub struct Number(NumberForm);

/// Each form ends with the precision in bits.
#[derive(Debug, Clone)]
enum NumberForm {
    Small(i64, u16),
    /// Never a value that `Small` can hold.
    Large(Arc<BigRational>, u16),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ParseError {
    Invalid,
    /// Terraform may accept it, but it is infinite, negative zero, in binary notation or over the limit.
    Unmodelled,
}

impl Number {
    pub fn as_i64(&self) -> Option<i64> {
        match self.0 {
            NumberForm::Small(value, _) => Some(value),
            NumberForm::Large(..) => None,
        }
    }

    pub(crate) fn parse(text: &str) -> Result<Number, ParseError> {
        if let Ok(value) = text.parse()
            && (value != 0 || !text.starts_with('-'))
        {
            return Ok(Number(NumberForm::Small(value, WRITTEN_BITS)));
        }
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E', 'p', 'P']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = format!("{whole}{fraction}");
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if !is_digits(&digits) || !is_digits(exponent.strip_prefix(['-', '+']).unwrap_or(exponent)) {
            return Err(if matches!(unsigned, "inf" | "Inf") { ParseError::Unmodelled } else { ParseError::Invalid });
        }
        let exponent: i16 = exponent.parse().map_err(|_| ParseError::Unmodelled)?;
        if unsigned.contains(['p', 'P'])
            || digits.len() as u64 + u64::from(exponent.unsigned_abs()) > limits::NUMBER_BITS
        {
            return Err(ParseError::Unmodelled);
        }
        let digits: BigInt = digits.parse().map_err(|_| ParseError::Invalid)?;
        let negative = text.starts_with('-');
        if negative && digits.is_zero() {
            return Err(ParseError::Unmodelled);
        }
        let exact = scaled(if negative { -digits } else { digits }, i32::from(exponent) - fraction.len() as i32);
        Number::rounded(&exact, WRITTEN_BITS).ok_or(ParseError::Unmodelled)
    }

    pub(crate) fn from_f64(value: f64) -> Option<Number> {
        Number::rounded(&BigRational::from_float(value)?, FLOAT_BITS)
    }

    pub(crate) fn from_integer(value: BigInt) -> Option<Number> {
        let bits = u16::try_from(value.bits()).ok()?.max(COUNTED_BITS);
        Number::rounded(&value.into(), bits)
    }

    /// The nearest number with so many significant bits, a tie going to the even one. None past the limit.
    fn rounded(exact: &BigRational, bits: u16) -> Option<Number> {
        let (numerator, denominator) = (exact.numer().abs(), exact.denom());
        let magnitude = numerator.bits() as i64 - denominator.bits() as i64;
        if magnitude.unsigned_abs() > limits::NUMBER_BITS {
            return None;
        }
        let divide = |shift: i64| {
            let divisor = denominator << (-shift).max(0);
            let (quotient, remainder) = (&numerator << shift.max(0)).div_rem(&divisor);
            let half = (remainder * 2u8).cmp(&divisor);
            (quotient, half, shift)
        };
        let first = divide(i64::from(bits) - magnitude);
        let (mut mantissa, half, shift) = if first.0.bits() > u64::from(bits) { divide(first.2 - 1) } else { first };
        if half.is_gt() || half.is_eq() && mantissa.is_odd() {
            mantissa += 1u8;
        }
        let spare = mantissa.trailing_zeros().map_or(shift, |zeros| shift.min(zeros as i64));
        let mantissa = (mantissa >> spare.max(0) << (-spare).max(0)) * exact.numer().signum();
        let value = BigRational::new_raw(mantissa, BigInt::from(1) << (shift - spare));
        Some(Number(match value.numer().to_i64() {
            Some(small) if value.is_integer() => NumberForm::Small(small, bits),
            _ => NumberForm::Large(Arc::new(value), bits),
        }))
    }

    fn bits(&self) -> u16 {
        let (NumberForm::Small(_, bits) | NumberForm::Large(_, bits)) = self.0;
        bits
    }

    pub(crate) fn exact(&self) -> BigRational {
        match &self.0 {
            NumberForm::Small(value, _) => BigInt::from(*value).into(),
            NumberForm::Large(value, _) => (**value).clone(),
        }
    }

    pub(crate) fn as_integer(&self) -> Option<BigInt> {
        Some(self.exact()).filter(BigRational::is_integer).map(|exact| exact.to_integer())
    }

    pub(crate) fn to_f64(&self) -> f64 {
        self.exact().to_f64().unwrap_or(f64::NAN)
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.as_i64() == Some(0)
    }

    pub(crate) fn is_negative(&self) -> bool {
        *self < Number::from(0)
    }

    fn combine(
        &self,
        other: &Number,
        small: fn(i64, i64) -> Option<i64>,
        large: fn(BigRational, BigRational) -> BigRational,
    ) -> Option<Number> {
        let bits = self.bits().max(other.bits());
        match self.as_i64().zip(other.as_i64()).and_then(|(left, right)| small(left, right)) {
            Some(value) if bits >= COUNTED_BITS => Some(Number(NumberForm::Small(value, bits))),
            _ => Number::rounded(&large(self.exact(), other.exact()), bits),
        }
    }

    pub(crate) fn plus(&self, other: &Number) -> Option<Number> {
        self.combine(other, i64::checked_add, |left, right| left + right)
    }

    pub(crate) fn minus(&self, other: &Number) -> Option<Number> {
        self.combine(other, i64::checked_sub, |left, right| left - right)
    }

    /// A product grows in precision as far as it must, up to that of a written number.
    pub(crate) fn times(&self, other: &Number) -> Option<Number> {
        let bits = self.bits().max(other.bits());
        if let Some(value) = self.as_i64().zip(other.as_i64()).and_then(|(left, right)| left.checked_mul(right))
            && bits >= COUNTED_BITS
        {
            return Some(Number(NumberForm::Small(value, bits)));
        }
        let product = Number::rounded(&(self.exact() * other.exact()), WRITTEN_BITS)?.exact();
        let needed = product.numer().bits() - product.numer().trailing_zeros().unwrap_or(0);
        Number::rounded(&product, bits.max(needed as u16))
    }

    /// None for a divisor of zero, since infinities are not modelled.
    pub(crate) fn divided_by(&self, other: &Number) -> Option<Number> {
        if other.is_zero() {
            return None;
        }
        let whole = |left: i64, right: i64| left.checked_div(right).filter(|_| left % right == 0);
        self.combine(other, whole, |left, right| left / right)
    }

    pub(crate) fn remainder(&self, other: &Number) -> Option<Number> {
        if other.is_zero() {
            return Some(self.clone());
        }
        if let Some(value) = self.as_i64().zip(other.as_i64()).and_then(|(left, right)| left.checked_rem(right)) {
            return Some(Number(NumberForm::Small(value, self.bits())));
        }
        let round = |exact: BigRational| Some(Number::rounded(&exact, self.bits())?.exact());
        let taken = round(round(self.divided_by(other)?.exact().trunc())? * other.exact())?;
        Number::rounded(&(self.exact() - taken), self.bits())
    }

    pub(crate) fn negated(&self) -> Option<Number> {
        Number(NumberForm::Small(0, self.bits())).minus(self)
    }

    /// A whole number near this one, at the same precision.
    pub(crate) fn whole(&self, round: fn(&BigRational) -> BigRational) -> Option<Number> {
        if self.as_i64().is_some() { Some(self.clone()) } else { Number::rounded(&round(&self.exact()), self.bits()) }
    }

    /// Without the sign, and a tie going to the even digit.
    pub(crate) fn magnitude_with_decimals(&self, decimals: usize) -> String {
        let shifted = self.exact().abs() * scaled(1.into(), decimals as i32);
        let nearest = shifted.round().to_integer();
        let is_odd_tie = *shifted.denom() == 2.into() && nearest.is_odd();
        with_point(&(nearest - u8::from(is_odd_tie)).to_string(), decimals)
    }

    /// What `==` says: fractions are equal when they print alike, whatever their precision.
    pub(crate) fn equals(&self, other: &Number) -> bool {
        match (&self.0, &other.0) {
            (NumberForm::Large(left, left_bits), NumberForm::Large(right, right_bits))
                if left_bits != right_bits && !left.is_integer() && !right.is_integer() =>
            {
                self.to_string() == other.to_string()
            }
            _ => self == other,
        }
    }
}

fn with_point(digits: &str, decimals: usize) -> String {
    let padded = "0".repeat((decimals + 1).saturating_sub(digits.len())) + digits;
    let (whole, fraction) = padded.split_at(padded.len() - decimals);
    if decimals == 0 { whole.to_owned() } else { format!("{whole}.{fraction}") }
}

fn scaled(digits: BigInt, exponent: i32) -> BigRational {
    let power = |exponent: i32| BigInt::from(10).pow(exponent.max(0).unsigned_abs());
    BigRational::new_raw(digits * power(exponent), power(-exponent))
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number(NumberForm::Small(value, COUNTED_BITS))
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Number) -> Ordering {
        match self.as_i64().zip(other.as_i64()) {
            Some((left, right)) => left.cmp(&right),
            None => self.exact().cmp(&other.exact()),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Number) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            NumberForm::Small(value, _) => value.hash(state),
            NumberForm::Large(value, _) => (value.numer(), value.denom()).hash(state),
        }
    }
}

/// The fewest decimal digits that read back as the same number, without an exponent.
impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            NumberForm::Small(value, bits) if bits >= COUNTED_BITS => return write!(formatter, "{value}"),
            _ if self.bits() == FLOAT_BITS && self.to_f64().is_normal() => {
                return write!(formatter, "{}", self.to_f64());
            }
            _ if self.is_zero() => return formatter.write_str("0"),
            _ => {}
        }
        let short = self.to_f64().to_string();
        if self.bits() == WRITTEN_BITS && Number::parse(&short).is_ok_and(|read| read == *self) {
            return formatter.write_str(&short);
        }
        let exact = self.exact();
        let digits_at = |places: i32| {
            let shifted = scaled(exact.numer().abs(), places);
            BigRational::new_raw(shifted.numer().clone(), shifted.denom() * exact.denom()).round().to_integer()
        };
        let reads_back = |places: i32| {
            let read = Number::rounded(&scaled(digits_at(places) * exact.numer().signum(), -places), self.bits());
            read.map(|read| read.exact())
                .is_some_and(|read| (read.numer(), read.denom()) == (exact.numer(), exact.denom()))
        };
        let (mut low, mut high) = (-(exact.numer().bits() as i32) / 3 - 1, exact.denom().bits() as i32);
        while low < high {
            let middle = low + (high - low) / 2;
            if reads_back(middle) { high = middle } else { low = middle + 1 }
        }
        let sign = if exact.is_negative() { "-" } else { "" };
        let (digits, places) = (digits_at(low).to_string(), low.unsigned_abs() as usize);
        if low <= 0 {
            return write!(formatter, "{sign}{digits}{}", "0".repeat(places));
        }
        write!(formatter, "{sign}{}", with_point(&digits, places))
    }
}
