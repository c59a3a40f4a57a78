//! Decimal numbers, exact to about as many digits as Terraform's 512 bits hold.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};

use crate::error::{Error, Result};
use crate::limits;

const SHOWN_DIGITS: u64 = 154;
/// The spare digits absorb rounding, so that `1 / 3 * 3` is 1.
const KEPT_DIGITS: u64 = 170;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Number(Repr);

/// A number that fits `Small` is never `Big`.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Repr {
    Small(i64),
    Big(Arc<BigDecimal>),
}

impl Number {
    /// The number, if it is whole and fits.
    pub fn as_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small(small) => Some(small),
            Repr::Big(_) => None,
        }
    }

    pub fn to_f64(&self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }

    pub(crate) fn from_f64(float: f64) -> Result<Self> {
        float
            .to_string()
            .parse()
            .map_err(|_| Error::invalid("the result is not a finite number"))
    }

    pub(crate) fn as_integer(&self) -> Option<BigInt> {
        let decimal = self.decimal();
        decimal
            .is_integer()
            .then(|| decimal.with_scale(0).into_bigint_and_scale().0)
    }

    pub(crate) fn decimal(&self) -> BigDecimal {
        match &self.0 {
            Repr::Small(small) => BigDecimal::from(*small),
            Repr::Big(big) => BigDecimal::clone(big),
        }
    }

    pub(crate) fn from_decimal(mut decimal: BigDecimal) -> Result<Self> {
        if decimal.is_zero() {
            return Ok(0.into());
        }
        let magnitude =
            i128::from(decimal.digits()) - 1 - i128::from(decimal.fractional_digit_count());
        if magnitude.abs() > limits::EXPONENT.into() {
            return Err(limits::exceeded(
                "for a number's power of ten",
                limits::EXPONENT as usize,
            ));
        }
        if decimal.digits() > SHOWN_DIGITS {
            let shown = decimal.with_prec(SHOWN_DIGITS).normalized();
            let is_round = shown.digits() < SHOWN_DIGITS - 10;
            decimal = if is_round {
                shown
            } else {
                decimal.with_prec(KEPT_DIGITS)
            };
        }
        Ok(
            match decimal.is_integer().then(|| decimal.to_i64()).flatten() {
                Some(small) => small.into(),
                None => Self(Repr::Big(Arc::new(decimal.normalized()))),
            },
        )
    }

    fn combine(
        &self,
        other: &Self,
        small: fn(i64, i64) -> Option<i64>,
        big: fn(BigDecimal, BigDecimal) -> BigDecimal,
    ) -> Result<Self> {
        match self
            .as_i64()
            .zip(other.as_i64())
            .and_then(|(a, b)| small(a, b))
        {
            Some(result) => Ok(result.into()),
            None => Self::from_decimal(big(self.decimal(), other.decimal())),
        }
    }

    pub(crate) fn plus(&self, other: &Self) -> Result<Self> {
        self.combine(other, i64::checked_add, |a, b| a + b)
    }

    pub(crate) fn minus(&self, other: &Self) -> Result<Self> {
        self.combine(other, i64::checked_sub, |a, b| a - b)
    }

    pub(crate) fn times(&self, other: &Self) -> Result<Self> {
        self.combine(other, i64::checked_mul, |a, b| a * b)
    }

    pub(crate) fn divided_by(&self, other: &Self) -> Result<Self> {
        if other.as_i64() == Some(0) {
            return Err(Error::invalid("cannot divide by zero"));
        }
        self.combine(
            other,
            |a, b| (a.checked_rem(b)? == 0).then(|| a / b),
            |a, b| {
                let shift = KEPT_DIGITS + b.digits();
                let ((a, a_scale), (b, b_scale)) =
                    (a.into_bigint_and_scale(), b.into_bigint_and_scale());
                BigDecimal::new(
                    a * BigInt::from(10).pow(shift as u32) / b,
                    a_scale - b_scale + shift as i64,
                )
            },
        )
    }

    /// As in Terraform, the remainder of a division by zero is the dividend.
    pub(crate) fn remainder(&self, other: &Self) -> Result<Self> {
        if other.as_i64() == Some(0) {
            return Ok(self.clone());
        }
        self.combine(other, i64::checked_rem, |a, b| a % b)
    }

    pub(crate) fn negated(&self) -> Result<Self> {
        Self::from(0).minus(self)
    }

    pub(crate) fn rounded(&self, mode: RoundingMode) -> Result<Self> {
        Self::from_decimal(self.decimal().with_scale_round(0, mode))
    }

    pub(crate) fn sign(&self) -> Ordering {
        self.cmp(&0.into())
    }
}

impl From<i64> for Number {
    fn from(small: i64) -> Self {
        Self(Repr::Small(small))
    }
}

impl FromStr for Number {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Ok(small) = text.parse::<i64>() {
            return Ok(small.into());
        }
        limits::check(
            text.len(),
            4 * limits::EXPONENT as usize,
            "characters in a number",
        )
        .map_err(|error| Error::invalid(error.message))?;
        // Rust's floats have Terraform's syntax; BigDecimal alone would let `1_0` through.
        let decimal = text.parse::<f64>().ok().and_then(|_| text.parse().ok());
        Self::from_decimal(decimal.ok_or_else(|| Error::invalid("a number is required"))?)
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => a.cmp(b),
            _ => self.decimal().cmp(&other.decimal()),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Small(small) => write!(f, "{small}"),
            Repr::Big(big) => big
                .with_prec(SHOWN_DIGITS)
                .normalized()
                .write_plain_string(f),
        }
    }
}
