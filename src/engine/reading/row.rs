//! One row at a time: its picked values, its keys, and what stops it from being written.

use super::columns::{Currency, Mapping, Pick, Supply};
use super::remarks::{Noted, Why};
use crate::diagnostic::Result;
use crate::job::{OutputFormat, Take};
use crate::output::Epoch;
use crate::output::excel::{self, Excess};
use crate::source::{Batch, Concern, Fault, Remark};
use crate::table::{Cell, Column, Kind, Rows};
use crate::text::quoted;
use crate::typing;

/// The values of a row that mark its wave, route it, or let it be looked up.
#[derive(Default)]
pub struct Keys {
    pub wave: String,
    pub lookup: String,
    /// One row of the routing columns' values; no row if there are no such columns.
    pub route: Rows,
}

/// A fault, and the name of the column that it is in.
pub type Refusal<'a> = (Fault, Option<&'a str>);

/// Picks the rows of one batch, in order.
pub struct Picker<'a> {
    mapping: &'a Mapping,
    columns: &'a [Column],
    values: Values<'a>,
    for_excel: bool,
    needs_cells: bool,
    faults: std::iter::Peekable<std::vec::IntoIter<&'a Fault>>,
    remarks: &'a [Remark],
    /// The picked rows; `None` if they are the batch's own.
    rows: Option<Rows>,
    noted: Vec<Noted<'a>>,
    scratch: String,
}

/// What the row at hand can supply.
struct Values<'a> {
    batch: &'a Batch,
    cells: Vec<Cell<'a>>,
    /// The row that each join found, if it found one.
    joined: Vec<Rows>,
    number: String,
    size: String,
    modified: String,
}

impl Values<'_> {
    #[inline]
    fn of(&self, supply: &Supply) -> Cell<'_> {
        let origin = &self.batch.origin;
        let (kind, text) = match supply {
            Supply::Source(column) => return self.cells.get(*column).copied().unwrap_or(Cell::EMPTY),
            Supply::Joined { join, column } => {
                return self.joined[*join].iter().next().map_or(Cell::EMPTY, |row| row.cell(*column));
            }
            Supply::Fact(Take::RowNumber) => (Kind::Integer, Some(&self.number)),
            Supply::Fact(Take::FileSize) => (Kind::Integer, Some(&self.size)),
            Supply::Fact(Take::FileModified) => (Kind::DateTime, Some(&self.modified)),
            Supply::Fact(Take::FileName) => (Kind::Text, origin.file.as_ref().map(|file| &file.name)),
            Supply::Fact(Take::FilePath) => (Kind::Text, origin.file.as_ref().map(|file| &file.path)),
            Supply::Fact(_) => (Kind::Text, origin.sheet.as_ref()),
        };
        text.filter(|text| !text.is_empty()).map_or(Cell::EMPTY, |text| Cell::new(kind, text))
    }

    /// A pick's value as its declared type.
    #[inline]
    fn typed<'v, 'p>(
        &'v self,
        pick: &'p Pick,
        scratch: &'v mut String,
    ) -> Result<Cell<'v>, Box<Refusal<'p>>> {
        let cell = self.of(&pick.supply);
        let Some(kind) = pick.declared else { return Ok(cell) };
        typing::convert(cell, kind, &self.batch.origin.spelling, scratch)
            .map_err(|reason| refusal(pick, &cell, reason))
    }
}

fn refusal<'p>(pick: &'p Pick, cell: &Cell, reason: String) -> Box<Refusal<'p>> {
    Box::new((
        Fault { value: cell.source_text().to_owned(), reason, ..Fault::default() },
        Some(&pick.column.name),
    ))
}

/// As much of a value as a warning quotes.
fn excerpt(text: &str) -> String {
    text.chars().take(50).collect()
}

impl<'a> Picker<'a> {
    /// For rows that are written in `format`, if they are written at all.
    pub fn new(
        mapping: &'a Mapping,
        columns: &'a [Column],
        batch: &'a Batch,
        format: Option<OutputFormat>,
    ) -> Self {
        let for_excel = format == Some(OutputFormat::Xlsx);
        let file = batch.origin.file.as_ref();
        // Excel has no zones, and a column of text would not sort or filter as dates.
        let pattern = if for_excel { "%Y-%m-%dT%H:%M:%S" } else { "%Y-%m-%dT%H:%M:%SZ" };
        let values = Values {
            batch,
            cells: Vec::new(),
            joined: vec![Rows::default(); mapping.joins.len()],
            number: String::new(),
            size: file.map(|file| file.size.to_string()).unwrap_or_default(),
            modified: file
                .and_then(|file| file.modified)
                .map(|time| time.strftime(pattern).to_string())
                .unwrap_or_default(),
        };
        let rows = (!mapping.is_identity(columns.len())).then(|| Rows::with_capacity(batch.rows.weight()));
        let mut faults: Vec<&Fault> = batch.faults.iter().filter(|fault| fault.row.is_some()).collect();
        faults.sort_by_key(|fault| fault.row);
        faults.dedup_by_key(|fault| fault.row);
        Picker {
            needs_cells: rows.is_some()
                || mapping.wave.is_some()
                || mapping.key.is_some()
                || mapping.routing().next().is_some(),
            faults: faults.into_iter().peekable(),
            remarks: &batch.remarks,
            mapping,
            columns,
            values,
            for_excel,
            rows,
            noted: Vec::new(),
            scratch: String::new(),
        }
    }

    /// Picks a row and fills in its keys. Gives its fault if it cannot be written, and then only
    /// its wave's key is filled in.
    #[inline]
    pub fn pick(&mut self, row: usize, keys: &mut Keys) -> Result<Option<Refusal<'a>>> {
        self.noted.clear();
        if self.needs_cells {
            self.load(row, keys)?;
        }
        if let Some(fault) = self.faults.next_if(|fault| fault.row == Some(row)) {
            let column = fault.column.map(|column| self.columns[column].name.as_str());
            return Ok(Some((self.shown(fault.clone()), column)));
        }
        if let Err(refusal) = self.route(&mut keys.route).and_then(|()| self.write(row)) {
            self.rows.iter_mut().for_each(|rows| rows.truncate(rows.len()));
            return Ok(Some((self.shown(Fault { row: Some(row), ..refusal.0 }), refusal.1)));
        }
        if !self.remarks.is_empty() {
            self.note_remarks(row);
        }
        Ok(None)
    }

    /// As much of a fault as may be shown.
    fn shown(&self, fault: Fault) -> Fault {
        if self.mapping.hides_rejects { fault.without_values() } else { fault }
    }

    /// The cells of the last row that are to be counted.
    #[inline]
    pub fn noted(&mut self) -> impl Iterator<Item = Noted<'a>> {
        self.noted.drain(..)
    }

    /// The rows that could be written; `None` if they are the batch's own.
    pub fn into_rows(self) -> Option<Rows> {
        self.rows
    }

    /// Finds what a row can supply, and fills in the keys of its wave and its lookup. It writes nothing.
    pub fn load(&mut self, row: usize, keys: &mut Keys) -> Result<()> {
        let values = &mut self.values;
        values.cells.clear();
        values.cells.extend(values.batch.rows.row(row));
        itoa::Buffer::new().format(values.batch.numbers[row]).clone_into(&mut values.number);
        for (index, join) in self.mapping.joins.iter().enumerate() {
            values.of(&join.on.supply).key().clone_into(&mut self.scratch);
            join.table.find(&self.scratch, &mut values.joined[index])?;
            if values.joined[index].is_empty() {
                self.noted.push(Noted {
                    why: Why::NotFound(index),
                    column: &join.on.column.name,
                    value: excerpt(&self.scratch),
                });
            }
        }
        for (pick, key) in [(&self.mapping.wave, &mut keys.wave), (&self.mapping.key, &mut keys.lookup)] {
            pick.iter().for_each(|pick| values.of(&pick.supply).key().clone_into(key));
        }
        Ok(())
    }

    #[inline]
    fn route(&mut self, route: &mut Rows) -> Result<(), Box<Refusal<'a>>> {
        route.truncate(0);
        for pick in self.mapping.routing() {
            let cell = self.values.typed(pick, &mut self.scratch)?;
            // A date or a number has one name however it was spelt, but "yes" does not become "true".
            let text = if cell.kind == Kind::Boolean { cell.source_text() } else { cell.text };
            let name = text.trim();
            if name.len() < text.len() {
                self.noted.push(Noted { why: Why::Trimmed, column: &pick.column.name, value: excerpt(text) });
            }
            route.push(Kind::Text, name);
        }
        if route.weight() > 0 {
            route.end_row();
        }
        Ok(())
    }

    #[inline]
    fn write(&mut self, row: usize) -> Result<(), Box<Refusal<'a>>> {
        let Some(rows) = &mut self.rows else {
            if self.for_excel {
                for (cell, pick) in self.values.batch.rows.row(row).zip(&self.mapping.written) {
                    check_for_excel(pick, &cell, &self.mapping.epoch, &mut self.noted)?;
                }
            }
            return Ok(());
        };
        for pick in &self.mapping.written {
            let cell = self.values.typed(pick, &mut self.scratch)?;
            if !matches!(pick.currency, Currency::Safe) {
                check_currency(pick, &cell, &mut self.noted)?;
            }
            if self.for_excel {
                check_for_excel(pick, &cell, &self.mapping.epoch, &mut self.noted)?;
            }
            rows.push_cell(cell);
        }
        rows.end_row();
        Ok(())
    }

    fn note_remarks(&mut self, row: usize) {
        let (these, later) =
            self.remarks.split_at(self.remarks.iter().take_while(|remark| remark.row <= row).count());
        self.remarks = later;
        for Remark { column, concern, .. } in these.iter().filter(|remark| remark.row == row).copied() {
            if self.mapping.uses(column, matches!(concern, Concern::Misfit(_))) {
                let value = excerpt(self.values.batch.rows.row(row).cell(column).source_text());
                self.noted.push(Noted {
                    why: Why::Source(concern),
                    column: &self.columns[column].name,
                    value,
                });
            }
        }
    }
}

fn check_currency<'p>(
    pick: &'p Pick,
    cell: &Cell,
    noted: &mut Vec<Noted<'p>>,
) -> Result<(), Box<Refusal<'p>>> {
    // A value that does not fit its column is written as it was typed.
    let is_kept = matches!(pick.currency, Currency::Only { .. }) && !cell.kind.is_numeric();
    let Some(currency) = typing::currency(cell.source_text()).filter(|_| !is_kept) else { return Ok(()) };
    let mut count =
        |why| noted.push(Noted { why, column: &pick.column.name, value: excerpt(cell.source_text()) });
    let Currency::Only { first, is_counted } = &pick.currency else {
        count(Why::Currencies);
        return Ok(());
    };
    let first = *first.get_or_init(|| currency);
    if currency == first {
        if *is_counted {
            count(Why::BareAmount);
        }
        return Ok(());
    }
    let reason = format!("{} is not in {first}, as the amounts before it are", quoted(cell.source_text()));
    let mut refusal = refusal(pick, cell, reason);
    refusal.0.hint = Some("to keep each currency, list the column again with type = \"text\"".to_owned());
    Err(refusal)
}

#[inline(always)]
fn check_for_excel<'p>(
    pick: &'p Pick,
    cell: &Cell,
    epoch: &Option<Epoch>,
    noted: &mut Vec<Noted<'p>>,
) -> Result<(), Box<Refusal<'p>>> {
    match excel::excess_in(cell, || epoch.as_ref().is_some_and(Epoch::is_1904)) {
        None => {}
        Some(Excess::Length) => {
            return Err(refusal(
                pick,
                cell,
                format!("{} {}", quoted(cell.text), Excess::Length.describe().1),
            ));
        }
        Some(excess) => noted.push(Noted {
            why: Why::Excel(excess),
            column: &pick.column.name,
            value: excerpt(cell.text),
        }),
    }
    Ok(())
}
