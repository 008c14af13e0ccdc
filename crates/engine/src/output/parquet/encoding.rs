//! Parquet's encodings of values and of small numbers.

use std::cmp::Ordering;
use std::hash::Hash;

use parquet::file::statistics::{Statistics, ValueStatistics};

/// Longer texts would swell the footer, so a column that starts or ends with one has no bounds there.
const LONGEST_BOUND: usize = 256;

/// A value of one of Parquet's physical types. Its order is that of the statistics.
pub trait Value: Copy + Hash + Ord {
    /// Whether the type may have a dictionary.
    const HAS_DICTIONARY: bool = true;

    /// Appends values in the encoding `PLAIN`.
    fn push_plain(values: &[Self], out: &mut Vec<u8>);

    /// The least and the greatest of some values.
    fn bounds(values: &[Self]) -> Option<(Self, Self)> {
        values.iter().copied().min().zip(values.iter().copied().max())
    }

    /// What the footer says of a column, from its least and its greatest value.
    fn statistics(bounds: Option<(Self, Self)>, nulls: u64) -> Statistics;
}

impl Value for bool {
    const HAS_DICTIONARY: bool = false;

    fn push_plain(values: &[bool], out: &mut Vec<u8>) {
        push_bit_packed(values, 1, out);
    }

    fn statistics(bounds: Option<(bool, bool)>, nulls: u64) -> Statistics {
        let (min, max) = bounds.unzip();
        Statistics::boolean(min, max, None, Some(nulls), false)
    }
}

impl Value for i32 {
    fn push_plain(values: &[i32], out: &mut Vec<u8>) {
        out.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }

    fn statistics(bounds: Option<(i32, i32)>, nulls: u64) -> Statistics {
        let (min, max) = bounds.unzip();
        Statistics::int32(min, max, None, Some(nulls), false)
    }
}

impl Value for i64 {
    fn push_plain(values: &[i64], out: &mut Vec<u8>) {
        out.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }

    fn statistics(bounds: Option<(i64, i64)>, nulls: u64) -> Statistics {
        let (min, max) = bounds.unzip();
        Statistics::int64(min, max, None, Some(nulls), false)
    }
}

/// The digits of a wide decimal, which are the only number that Parquet stores with the high byte first.
impl Value for i128 {
    fn push_plain(values: &[i128], out: &mut Vec<u8>) {
        out.extend(values.iter().flat_map(|value| value.to_be_bytes()));
    }

    fn statistics(bounds: Option<(i128, i128)>, nulls: u64) -> Statistics {
        let bytes = |value: i128| value.to_be_bytes().to_vec().into();
        let (min, max) = bounds.map(|(min, max)| (bytes(min), bytes(max))).unzip();
        Statistics::fixed_len_byte_array(min, max, None, Some(nulls), false)
    }
}

impl Value for &[u8] {
    fn push_plain(values: &[&[u8]], out: &mut Vec<u8>) {
        for value in values {
            out.extend_from_slice(&(value.len() as u32).to_le_bytes());
            out.extend_from_slice(value);
        }
    }

    /// Most texts are passed over at their first bytes.
    fn bounds(values: &[Self]) -> Option<(Self, Self)> {
        let (mut min, mut max) = (*values.first()?, *values.first()?);
        let (mut min_start, mut max_start) = (start_of(min), start_of(max));
        for &value in values {
            let start = start_of(value);
            if start <= min_start && value < min {
                (min, min_start) = (value, start);
            } else if start >= max_start && value > max {
                (max, max_start) = (value, start);
            }
        }
        Some((min, max))
    }

    fn statistics(bounds: Option<(Self, Self)>, nulls: u64) -> Statistics {
        let bounds = bounds.filter(|(min, max)| min.len().max(max.len()) <= LONGEST_BOUND);
        let (min, max) = bounds.map(|(min, max)| (min.to_vec().into(), max.to_vec().into())).unzip();
        Statistics::byte_array(min, max, None, Some(nulls), false)
    }
}

/// The first four bytes of a text, filled with zeros, as a number that sorts as they do.
#[inline(always)]
fn start_of(text: &[u8]) -> u32 {
    u32::from_be_bytes(match *text {
        [a, b, c, d, ..] => [a, b, c, d],
        [a, b, c] => [a, b, c, 0],
        [a, b] => [a, b, 0, 0],
        [a] => [a, 0, 0, 0],
        [] => [0; 4],
    })
}

/// The bits of a double that is a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Double(pub u64);

impl Ord for Double {
    #[inline]
    fn cmp(&self, other: &Double) -> Ordering {
        f64::from_bits(self.0).total_cmp(&f64::from_bits(other.0))
    }
}

impl PartialOrd for Double {
    #[inline]
    fn partial_cmp(&self, other: &Double) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Value for Double {
    fn push_plain(values: &[Double], out: &mut Vec<u8>) {
        out.extend(values.iter().flat_map(|value| value.0.to_le_bytes()));
    }

    fn statistics(bounds: Option<(Double, Double)>, nulls: u64) -> Statistics {
        let (min, max) = bounds.map(|(min, max)| (f64::from_bits(min.0), f64::from_bits(max.0))).unzip();
        // The file declares IEEE 754's total order, under which readers also need the count of NaNs.
        Statistics::Double(ValueStatistics::new(min, max, None, Some(nulls), false).with_nan_count(Some(0)))
    }
}

/// Appends numbers of `width` bits in the encoding `RLE`: as one repeated number, or else bit-packed.
pub fn push_runs<T: Copy + PartialEq + Into<u32>>(numbers: &[T], width: u32, out: &mut Vec<u8>) {
    let Some(&first) = numbers.first() else { return };
    if numbers.iter().all(|&number| number == first) {
        push_varint(numbers.len() << 1, out);
        out.extend_from_slice(&first.into().to_le_bytes()[..width.div_ceil(8) as usize]);
    } else {
        push_varint(numbers.len().div_ceil(8) << 1 | 1, out);
        push_bit_packed(numbers, width, out);
    }
}

/// Packs numbers from the lowest bit up, and fills the last group of eight with zeros.
fn push_bit_packed<T: Copy + Into<u32>>(numbers: &[T], width: u32, out: &mut Vec<u8>) {
    let end = out.len() + numbers.len().div_ceil(8) * width as usize;
    let (mut bits, mut count) = (0_u64, 0);
    for &number in numbers {
        bits |= u64::from(number.into()) << count;
        count += width;
        if count >= 32 {
            out.extend_from_slice(&(bits as u32).to_le_bytes());
            bits >>= 32;
            count -= 32;
        }
    }
    out.extend_from_slice(&bits.to_le_bytes());
    out.resize(end, 0);
}

fn push_varint(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(numbers: &[u32], width: u32) -> Vec<u8> {
        let mut out = Vec::new();
        push_runs(numbers, width, &mut out);
        out
    }

    #[test]
    fn the_bounds_of_texts_are_their_least_and_greatest() {
        let texts = ["abcde", "b", "abcd", "", "a\0", "a", "zzzz", "é", "zzzzz", "ab"].map(str::as_bytes);
        for first in 0..texts.len() {
            for some in (first + 1..=texts.len()).map(|end| &texts[first..end]) {
                assert_eq!(Value::bounds(some), some.iter().copied().min().zip(some.iter().copied().max()));
            }
        }
    }

    #[test]
    fn numbers_are_packed_as_the_formats_own_example_is() {
        assert_eq!(runs(&[0, 1, 2, 3, 4, 5, 6, 7], 3), [3, 0b1000_1000, 0b1100_0110, 0b1111_1010]);
        assert_eq!(runs(&[1, 0], 9), [3, 1, 0, 0, 0, 0, 0, 0, 0, 0]);
        assert_eq!(runs(&[300; 200], 9), [0x90, 3, 44, 1]);
    }
}
