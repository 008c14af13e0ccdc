//! Makes the rows that a list of picks describes.

use std::sync::Arc;

use super::{LookupBy, Pick, ValueSource};
use crate::diagnostic::{Code, Result, Warning};
use crate::job::Take;
use crate::source::Origin;
use crate::step::{Notes, Problem, RowStep, position_of};
use crate::table::{Batch, Cell, Column, Key, Kind, RowPlace, Rows};
use crate::text::quoted;
use crate::typing;

pub(super) struct Picker {
    pub input: Vec<Column>,
    pub picks: Vec<Pick>,
    pub lookups: Vec<LookupBy>,
    pub drops_zone: bool,
}

/// What the row at hand can supply.
#[derive(Default)]
struct Values<'a> {
    cells: Vec<Cell<'a>>,
    /// The row that each lookup found, if it found one.
    found: Vec<Rows>,
    /// The index of `origin`.
    origin_index: Option<usize>,
    origin: Arc<Origin>,
    number: String,
    size: String,
    modified: String,
}

impl Values<'_> {
    #[inline]
    fn of(&self, supply: &ValueSource) -> Cell<'_> {
        let file = self.origin.file.as_ref();
        let (kind, text) = match supply {
            ValueSource::Input(column) => return self.cells.get(*column).copied().unwrap_or(Cell::EMPTY),
            ValueSource::Nothing => return Cell::EMPTY,
            ValueSource::LookedUp { lookup, column } => {
                return self.found[*lookup].iter().next().map_or(Cell::EMPTY, |row| row.cell(*column));
            }
            ValueSource::Fact(Take::RowNumber) => (Kind::Integer, Some(&self.number)),
            ValueSource::Fact(Take::FileSize) => (Kind::Integer, Some(&self.size)),
            ValueSource::Fact(Take::FileModified) => (Kind::DateTime, Some(&self.modified)),
            ValueSource::Fact(Take::FileName) => (Kind::Text, file.map(|file| &file.name)),
            ValueSource::Fact(Take::FilePath) => (Kind::Text, file.map(|file| &file.path)),
            ValueSource::Fact(_) => (Kind::Text, self.origin.sheet.as_ref()),
        };
        text.filter(|text| !text.is_empty()).map_or(Cell::EMPTY, |text| Cell::new(kind, text))
    }

    /// A pick's value as its declared type, or why it cannot have that.
    #[inline]
    fn typed<'v>(&'v self, pick: &Pick, scratch: &'v mut String) -> Result<Cell<'v>, String> {
        let cell = self.of(&pick.supply);
        match pick.declared {
            Some(kind) => typing::convert(cell, kind, &self.origin.spelling, scratch),
            None => Ok(cell),
        }
    }

    fn move_to(&mut self, origin: Arc<Origin>, drops_zone: bool) {
        let pattern = if drops_zone { "%Y-%m-%dT%H:%M:%S" } else { "%Y-%m-%dT%H:%M:%SZ" };
        let file = origin.file.as_ref();
        self.size = file.map(|file| file.size.to_string()).unwrap_or_default();
        let modified = file.and_then(|file| file.modified);
        self.modified = modified.map(|time| time.strftime(pattern).to_string()).unwrap_or_default();
        self.origin = origin;
    }
}

impl Picker {
    /// Whether the rows go on as they come.
    pub fn changes_nothing(&self) -> bool {
        self.copied_columns().is_some_and(|columns| columns.into_iter().eq(0..self.input.len()))
    }

    /// The input's column for each pick, if all are copied as they are.
    fn copied_columns(&self) -> Option<Vec<usize>> {
        let copied = |pick: &Pick| match pick.supply {
            ValueSource::Input(column) if pick.declared.is_none() => Some(column),
            _ => None,
        };
        self.picks.iter().map(copied).collect()
    }

    /// Whether a warning about the input still matters. It does not if its column is left out, or if it
    /// is about the column's type and that is declared.
    fn heeds(&self, warning: &Warning) -> bool {
        let Some(Ok(column)) = warning.place.column.as_ref().map(|name| position_of(&self.input, name))
        else {
            return true;
        };
        let mut uses = self.picks.iter().filter(|pick| pick.supply == ValueSource::Input(column));
        uses.any(|pick| pick.declared.is_none() || warning.code.holds_for_any_type())
    }

    fn look_up(
        &self,
        values: &mut Values,
        place: RowPlace,
        notes: &mut Notes,
        spare: &mut Spare,
    ) -> Result<()> {
        for (index, LookupBy { name, table, on }) in self.lookups.iter().enumerate() {
            let cell = values.typed(on, &mut spare.text).unwrap_or(Cell::EMPTY);
            let found = match spare.key.to_match_cell(cell) {
                Some(key) => table.find(key, &mut spare.page)?,
                None => None,
            };
            if found.is_none() && place.is_record() {
                let message =
                    || format!("{} is not a key of {name}; left empty", quoted(cell.source_text().trim()));
                notes.count(Code::NotFound, place, &on.column.name, message);
            }
            values.found[index].truncate(0);
            if let Some(row) = found {
                values.found[index].push_cells(&row);
                values.found[index].end_row();
            }
        }
        Ok(())
    }
}

/// Buffers that are used again for each row.
#[derive(Default)]
struct Spare {
    text: String,
    key: Key,
    page: Rows,
}

impl RowStep for Picker {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        notes.warnings.retain(|warning| self.heeds(warning));
        if let Some(columns) = self.copied_columns() {
            return Ok(Batch { rows: batch.rows.select(&columns), places: batch.places });
        }
        let mut picked = Batch::with_capacity(batch.rows.weight());
        let mut values = Values { found: vec![Rows::default(); self.lookups.len()], ..Values::default() };
        let mut spare = Spare::default();
        for (row, mut place) in batch.iter() {
            if values.origin_index.replace(place.origin()) != Some(place.origin()) {
                values.move_to(notes.origins.get(place), self.drops_zone);
            }
            values.cells.clear();
            values.cells.extend(row);
            itoa::Buffer::new().format(place.number()).clone_into(&mut values.number);
            self.look_up(&mut values, place, notes, &mut spare)?;
            for pick in &self.picks {
                let name = &pick.column.name;
                let cell = values.typed(pick, &mut spare.text).unwrap_or_else(|reason| {
                    let cell = values.of(&pick.supply);
                    if place.is_record() {
                        notes.reject(place, Problem::in_cell(name, cell, reason));
                        place = place.marker_only();
                    }
                    cell
                });
                if pick.has_currencies && place.is_record() && typing::currency(cell.text).is_some() {
                    notes.count(Code::Currencies, place, name, || {
                        format!(
                            "{} is written as text, since its column has several currencies",
                            quoted(cell.text)
                        )
                    });
                }
                picked.rows.push_cell(cell);
            }
            picked.end_row(place);
        }
        Ok(picked)
    }
}
