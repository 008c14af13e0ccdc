//! A batch: rows that each keep their place in their source, wherever they are moved.

use std::ops::Range;

use super::{Row, Rows};

const NUMBER_BITS: u32 = 40;
const MARKER_ONLY: u64 = 1 << 63;

/// Where a row came from, as the index of its origin and its number there, and whether it is a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowPlace(u64);

impl RowPlace {
    /// The most origins that rows can be told apart by.
    pub const ORIGINS: usize = 1 << 23;

    /// The place of a record.
    #[inline]
    pub fn new(origin: usize, number: u64) -> RowPlace {
        RowPlace((origin as u64) << NUMBER_BITS | number & ((1 << NUMBER_BITS) - 1))
    }

    /// The index of its file, sheet or query.
    #[inline]
    pub fn origin(self) -> usize {
        ((self.0 & !MARKER_ONLY) >> NUMBER_BITS) as usize
    }

    /// Its row or line there, from 1.
    #[inline]
    pub fn number(self) -> u64 {
        self.0 & ((1 << NUMBER_BITS) - 1)
    }

    /// The place of the next row of its origin.
    pub fn next(self) -> RowPlace {
        RowPlace(self.0 + 1)
    }

    /// As one number.
    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// The reverse of [`RowPlace::to_bits`].
    pub fn from_bits(bits: u64) -> RowPlace {
        RowPlace(bits)
    }

    /// Whether the row is to be written. One that is not stays only because it may end a wave.
    #[inline]
    pub fn is_record(self) -> bool {
        self.0 & MARKER_ONLY == 0
    }

    /// The same place, for a row that is no record.
    #[inline]
    pub fn marker_only(self) -> RowPlace {
        RowPlace(self.0 | MARKER_ONLY)
    }
}

/// Some rows, each with its place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// The rows.
    pub rows: Rows,
    /// One for each row.
    pub places: Vec<RowPlace>,
}

impl Batch {
    /// The weight at which a batch that is being made is big enough to hand on.
    pub const WEIGHT: usize = 256 << 10;

    /// Empty, with room for about `bytes` of values.
    pub fn with_capacity(bytes: usize) -> Batch {
        Batch { rows: Rows::with_capacity(bytes), places: Vec::new() }
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// Each row with its place.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Row<'_>, RowPlace)> {
        self.rows.iter().zip(self.places.iter().copied())
    }

    /// Finishes the row that is being built in `rows`.
    #[inline]
    pub fn end_row(&mut self, place: RowPlace) {
        self.rows.end_row();
        self.places.push(place);
    }

    /// Adds a row's cells to the row that is being built, and finishes that.
    #[inline]
    pub fn push(&mut self, row: &Row, place: RowPlace) {
        self.rows.push_cells(row);
        self.end_row(place);
    }

    /// Drops all rows.
    pub fn clear(&mut self) {
        self.rows.truncate(0);
        self.places.clear();
    }

    /// Drops the row that is being built.
    pub fn abandon_row(&mut self) {
        self.rows.truncate(self.places.len());
    }

    /// Copies some of `other`'s rows.
    #[inline]
    pub fn extend(&mut self, other: &Batch, rows: Range<usize>) {
        self.places.extend_from_slice(&other.places[rows.clone()]);
        self.rows.extend(&other.rows, rows);
    }

    /// The batch without the rows that are no records.
    pub fn records(self) -> Batch {
        if self.places.iter().all(|place| place.is_record()) {
            return self;
        }
        let mut records = Batch::with_capacity(self.rows.weight());
        for (row, place) in self.places.iter().enumerate() {
            if place.is_record() {
                records.extend(&self, row..row + 1);
            }
        }
        records
    }

    /// Appends the stored form.
    pub fn write_to(&self, out: &mut Vec<u8>) {
        self.rows.write_numbered(self.places.iter().map(|place| place.0), out);
    }

    /// Takes what [`Batch::write_to`] wrote off the front of `bytes`; `None` if it is damaged.
    pub fn read_from(bytes: &mut &[u8]) -> Option<Batch> {
        let (rows, places) = Rows::read_numbered(bytes)?;
        Some(Batch { rows, places: places.into_iter().map(RowPlace).collect() })
    }
}
