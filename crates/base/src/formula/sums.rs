//! Sums over many numbers that lose no more digits than they must.

use crate::table::{Decimal, Number};

/// A sum. Its exact terms and its doubles are added apart, so that neither loses digits to the other.
pub struct Addition {
    exact: Decimal,
    /// The sum of the doubles, and what rounding has lost of it (Neumaier's method).
    doubles: Option<Box<(f64, f64)>>,
    pub count: i64,
}

impl Addition {
    pub const EMPTY: Addition = Addition { exact: Decimal::ZERO, doubles: None, count: 0 };

    #[inline]
    pub fn add(&mut self, number: Number) -> Option<()> {
        self.count += 1;
        match number {
            Number::Exact(term) => self.exact = self.exact.checked_add(term)?,
            Number::Double(term) => {
                let (sum, lost) = &mut **self.doubles.get_or_insert_default();
                let next = *sum + term;
                *lost += if sum.abs() >= term.abs() { (*sum - next) + term } else { (term - next) + *sum };
                *sum = next;
            }
        }
        Some(())
    }

    pub fn sum(&self) -> Option<Number> {
        match self.doubles.as_deref() {
            None => Some(Number::Exact(self.exact)),
            Some((sum, lost)) => Number::double(sum + lost)?.checked_add(Number::Exact(self.exact)),
        }
    }
}

/// How far numbers lie from their mean, by Welford's method.
#[derive(Default)]
pub struct Spread {
    /// It is taken off every number, exactly, so that large numbers keep their small differences.
    first: Option<Number>,
    pub count: i64,
    mean: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
}

impl Spread {
    pub fn add(&mut self, number: Number) -> Option<()> {
        let number = number.checked_sub(*self.first.get_or_insert(number))?.to_f64();
        let distance = number - self.mean;
        self.count += 1;
        self.mean += distance / self.count as f64;
        self.squares += distance * (number - self.mean);
        Some(())
    }

    /// The standard deviation, where the squares are shared among `divisor` numbers.
    pub fn deviation(&self, divisor: i64) -> Option<Number> {
        Number::double((self.squares / divisor as f64).sqrt())
    }
}
