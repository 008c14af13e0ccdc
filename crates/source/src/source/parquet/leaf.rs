//! The values of one stored column, taken one at a time.

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType, FixedLenByteArray, Int96};
use parquet::errors::Result;

use super::meaning::{Meaning, timestamp};
use crate::source::building::{Spelt, boolean, float, integer};
use crate::table::temporal::DAY;

/// The Julian day of 1970-01-01; INT96 timestamps hold Julian days.
const JULIAN_EPOCH: i64 = 2_440_588;

enum Values {
    Boolean(Vec<bool>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Int96(Vec<Int96>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Bytes(Vec<ByteArray>),
    Fixed(Vec<FixedLenByteArray>),
}

/// Some records of one stored column, and how far they have been taken.
pub struct Leaf {
    meaning: Meaning,
    values: Values,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    level: usize,
    value: usize,
}

impl Leaf {
    /// Reads the next records; `None` if the column has fewer.
    pub fn read(reader: &mut ColumnReader, meaning: Meaning, records: usize) -> Result<Option<Leaf>> {
        type Levels = (usize, Vec<i16>, Vec<i16>);
        fn read<T: DataType>(reader: &mut ColumnReaderImpl<T>, levels: &mut Levels) -> Result<Vec<T::T>> {
            let mut values = Vec::with_capacity(levels.0);
            levels.0 =
                reader.read_records(levels.0, Some(&mut levels.1), Some(&mut levels.2), &mut values)?.0;
            Ok(values)
        }
        let mut levels = (records, Vec::new(), Vec::new());
        let values = match reader {
            ColumnReader::BoolColumnReader(reader) => Values::Boolean(read(reader, &mut levels)?),
            ColumnReader::Int32ColumnReader(reader) => Values::Int32(read(reader, &mut levels)?),
            ColumnReader::Int64ColumnReader(reader) => Values::Int64(read(reader, &mut levels)?),
            ColumnReader::Int96ColumnReader(reader) => Values::Int96(read(reader, &mut levels)?),
            ColumnReader::FloatColumnReader(reader) => Values::Float(read(reader, &mut levels)?),
            ColumnReader::DoubleColumnReader(reader) => Values::Double(read(reader, &mut levels)?),
            ColumnReader::ByteArrayColumnReader(reader) => Values::Bytes(read(reader, &mut levels)?),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => Values::Fixed(read(reader, &mut levels)?),
        };
        let (found, definitions, repetitions) = levels;
        Ok((found == records).then_some(Leaf {
            meaning,
            values,
            definitions,
            repetitions,
            level: 0,
            value: 0,
        }))
    }

    /// About how many bytes its values take as text.
    pub fn weight(&self) -> usize {
        match &self.values {
            Values::Bytes(values) => values.iter().map(|value| value.len() + 2).sum(),
            Values::Fixed(values) => values.iter().map(|value| value.len() * 2).sum(),
            _ => self.repetitions.len() * 8,
        }
    }

    /// Whether the next entry is there down to a level of nesting.
    #[inline]
    pub fn is_defined(&self, level: i16) -> bool {
        self.definitions.get(self.level).is_some_and(|&defined| defined >= level)
    }

    /// Whether the next entry goes on with the list at a level of nesting.
    pub fn repeats(&self, level: i16) -> bool {
        self.repetitions.get(self.level) == Some(&level)
    }

    /// Passes an entry that has no value.
    #[inline]
    pub fn skip(&mut self) {
        self.level += 1;
    }

    /// Takes the next value if it is plain text, which needs no respelling.
    #[inline]
    pub fn take_text(&mut self) -> Option<&[u8]> {
        let (Meaning::Text, Values::Bytes(values)) = (self.meaning, &self.values) else { return None };
        (self.level, self.value) = (self.level + 1, self.value + 1);
        values.get(self.value - 1).map(ByteArray::data)
    }

    /// Takes the next value and spells it.
    #[inline]
    pub fn take(&mut self, out: &mut String) -> Spelt {
        let (meaning, at) = (self.meaning, self.value);
        (self.level, self.value) = (self.level + 1, at + 1);
        match &self.values {
            Values::Int32(values) if meaning == Meaning::Unsigned => integer(out, *values.get(at)? as u32),
            Values::Int64(values) if meaning == Meaning::Unsigned => integer(out, *values.get(at)? as u64),
            Values::Int32(values) => meaning.number((*values.get(at)?).into(), out),
            Values::Int64(values) => meaning.number(*values.get(at)?, out),
            Values::Boolean(values) => boolean(out, *values.get(at)?),
            Values::Float(values) => float(out, *values.get(at)?),
            Values::Double(values) => float(out, *values.get(at)?),
            Values::Bytes(values) => meaning.bytes(values.get(at)?.data(), out),
            Values::Fixed(values) => meaning.bytes(values.get(at)?.data(), out),
            Values::Int96(values) => {
                let &[low, high, day] = values.get(at)?.data() else { return None };
                let nanos = i64::from(high) << 32 | i64::from(low);
                timestamp(
                    out,
                    i64::from(day as i32) - JULIAN_EPOCH + nanos.div_euclid(DAY),
                    nanos.rem_euclid(DAY),
                    false,
                )
            }
        }
    }
}
