//! Parquet as a [`Shell`]: pieces stay packed until every value has had its say in the types.

use std::io::Write;
use std::sync::Arc;

use super::shell::Packed;
use super::{Encoder, Filled, Shell, Table, parquet};
use crate::diagnostic::Result;
use crate::route::placement::Room;

/// About what a column's page headers and its entries in the footer take.
const COLUMN_BYTES: u64 = 130;

pub(super) struct ParquetShell(pub Arc<[Table]>);

impl Shell for ParquetShell {
    fn room(&self, _link: usize, _sheet: &str) -> Result<Room> {
        Ok(Room { existing: 0, capacity: u64::MAX })
    }

    fn encoder(&self, _link: usize, _sheet: &str) -> Result<Arc<dyn Encoder>> {
        Ok(Arc::new(Packed))
    }

    fn estimate(&self, links: &[usize]) -> u64 {
        links.iter().map(|&link| self.0[link].columns.len() as u64 * COLUMN_BYTES).sum()
    }

    fn finish(&self, sheets: Vec<Filled>, out: &mut (dyn Write + Send)) -> Result<()> {
        let table = &self.0[sheets[0].link];
        let pieces = sheets.into_iter().flat_map(|sheet| sheet.pieces).map(|piece| piece.bytes).collect();
        parquet::write(&table.columns, table.profile.get_or_init(Default::default), pieces, out)
    }
}
