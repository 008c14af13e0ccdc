//! One column of a row group, as pages.
//!
//! The library writes the pages' headers and the footer. Its own column writer is slower: it
//! counts references to every text, and fills a dictionary even for a column of unique values.

use std::collections::HashMap;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::encoding::{Value, push_runs};

const PAGE_ROWS: usize = 20_000;
/// This many values show whether a dictionary is worth going on with.
const TRIAL_VALUES: usize = 8192;

/// A column's pages, and what the footer says of them.
pub type Chunk = (Bytes, ColumnCloseResult);

/// Each value once, and for each row that has a value the index of that.
struct Dictionary<T> {
    entries: Vec<T>,
    indices: Vec<u32>,
}

impl<T: Value> Dictionary<T> {
    /// `None` unless at least half of the values are repeats.
    fn of(values: &[T]) -> Option<Dictionary<T>> {
        if !T::HAS_DICTIONARY || values.is_empty() {
            return None;
        }
        let mut known = HashMap::with_capacity_and_hasher(
            values.len().min(TRIAL_VALUES),
            foldhash::fast::RandomState::default(),
        );
        let (mut entries, mut indices) = (Vec::new(), Vec::with_capacity(values.len()));
        for some in values.chunks(TRIAL_VALUES) {
            for &value in some {
                indices.push(*known.entry(value).or_insert_with(|| {
                    entries.push(value);
                    entries.len() as u32 - 1
                }));
            }
            // Where half will be repeats in the end, their share grows about as the share of values seen.
            let (seen, repeats) = (indices.len(), indices.len() - entries.len());
            if 2 * repeats * values.len() < seen * seen {
                return None;
            }
        }
        Some(Dictionary { entries, indices })
    }

    /// The bits of an index.
    fn width(&self) -> u32 {
        self.entries.len().next_power_of_two().ilog2().max(1)
    }
}

/// Compresses pages, and puts them end to end.
struct Pages {
    out: TrackedWrite<Vec<u8>>,
    snappy: snap::raw::Encoder,
    uncompressed_size: usize,
}

impl Pages {
    fn push(&mut self, content: &[u8], page: impl FnOnce(Bytes) -> Page) -> Result<()> {
        let page = CompressedPage::new(page(self.snappy.compress_vec(content)?.into()), content.len());
        self.uncompressed_size +=
            SerializedPageWriter::new(&mut self.out).write_page(page)?.uncompressed_size;
        Ok(())
    }
}

/// `is_filled` says of each row whether it has one of the `values`.
pub fn encode<T: Value>(column: ColumnDescPtr, is_filled: &[bool], values: &[T]) -> Result<Chunk> {
    let dictionary = Dictionary::of(values);
    let (out, snappy) = (TrackedWrite::new(Vec::new()), snap::raw::Encoder::new());
    let mut pages = Pages { out, snappy, uncompressed_size: 0 };
    let (mut content, mut encoding) = (Vec::new(), Encoding::PLAIN);
    if let Some(Dictionary { entries, .. }) = &dictionary {
        T::push_plain(entries, &mut content);
        let num_values = entries.len() as u32;
        pages.push(&content, |buf| Page::DictionaryPage { buf, num_values, encoding, is_sorted: false })?;
        encoding = Encoding::RLE_DICTIONARY;
    }
    let data_offset = pages.out.bytes_written();
    let mut first = 0;
    for rows in is_filled.chunks(PAGE_ROWS) {
        let end = first + rows.iter().filter(|&&is_filled| is_filled).count();
        start_page(rows, &mut content);
        match &dictionary {
            Some(dictionary) => {
                content.push(dictionary.width() as u8);
                push_runs(&dictionary.indices[first..end], dictionary.width(), &mut content);
            }
            None => T::push_plain(&values[first..end], &mut content),
        }
        pages.push(&content, |buf| Page::DataPage {
            buf,
            num_values: rows.len() as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })?;
        first = end;
    }

    let distinct = dictionary.as_ref().map_or(values, |dictionary| &dictionary.entries);
    let bytes = Bytes::from(pages.out.into_inner()?);
    let metadata = ColumnChunkMetaData::builder(column)
        .set_compression(Compression::SNAPPY)
        .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, encoding])
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size(pages.uncompressed_size as i64)
        .set_num_values(is_filled.len() as i64)
        .set_dictionary_page_offset(dictionary.is_some().then_some(0))
        .set_data_page_offset(data_offset as i64)
        .set_statistics(T::statistics(T::bounds(distinct), (is_filled.len() - values.len()) as u64))
        .build()?;
    let closed = ColumnCloseResult {
        bytes_written: bytes.len() as u64,
        rows_written: is_filled.len() as u64,
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    };
    Ok((bytes, closed))
}

/// A page starts with which of its rows are filled, after the length of that.
fn start_page(is_filled: &[bool], content: &mut Vec<u8>) {
    content.clear();
    content.extend_from_slice(&[0; 4]);
    push_runs(is_filled, 1, content);
    let length = content.len() as u32 - 4;
    content[..4].copy_from_slice(&length.to_le_bytes());
}
