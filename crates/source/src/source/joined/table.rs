//! The columns of several files as one table, matched by name.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::diagnostic::{Code, Place, Warning};
use crate::source::SourceBatch;
use crate::table::{Cell, Column, Kind, Rows, name_key, number_format};
use crate::text::listed;
use crate::typing::are_several_currencies;

/// What columns are matched by: a name, or for a metadata column the entry that asked for it.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Name(String),
    Take(usize),
}

fn key(column: &Column) -> Key {
    column.take.map_or_else(|| Key::Name(name_key(&column.name)), Key::Take)
}

/// Every column that any file has, in order of first appearance, with metadata columns last.
#[derive(Default)]
pub struct Table {
    columns: IndexMap<Key, Column>,
    /// The first file with columns, which the others are compared with: its name and its columns.
    first: Option<(String, Vec<String>)>,
    /// For each column with numbers, the currency or other unit of the first, and whether all agree.
    units: HashMap<Key, (Option<String>, bool)>,
}

impl Table {
    /// Adds a file's columns, and says how they differ from the first file's.
    pub fn add(&mut self, file: &str, columns: &[Column]) -> Vec<Warning> {
        let mixed: Vec<Warning> = columns.iter().filter_map(|column| self.add_column(file, column)).collect();
        self.columns.sort_by_key(|_, column| column.take.is_some());
        self.drift(file, columns).into_iter().chain(mixed).collect()
    }

    /// One file's format must not show another's numbers in the wrong currency.
    fn add_column(&mut self, file: &str, column: &Column) -> Option<Warning> {
        let letter = column.letter.filter(|_| self.first.is_none());
        let known = self.columns.entry(key(column)).or_insert_with(|| Column { letter, ..column.clone() });
        if known.kind == Kind::Empty || known.kind == Kind::Integer && column.kind.is_numeric() {
            known.format.clone_from(&column.format);
        }
        known.kind = known.kind.widen(column.kind).unwrap_or(known.kind);
        known.has_currency |= column.has_currency;
        let unit =
            column.kind.is_numeric().then(|| column.format.as_deref().and_then(number_format::unit))?;
        let (first, agree) = self.units.entry(key(column)).or_insert((unit.clone(), true));
        *agree &= *first == unit;
        known.format.take_if(|_| !*agree);
        let unit = unit?;
        let first = first.get_or_insert_with(|| unit.clone());
        let are_currencies = are_several_currencies([first.as_str(), &unit].into_iter());
        known.has_currency |= are_currencies;
        let outcome =
            if are_currencies { "so the amounts are text, each with its own" } else { "neither is written" };
        let message = format!("its format shows {unit}, but an earlier one shows {first}; {outcome}");
        (*first != unit)
            .then(|| Warning::new(Code::UnitDrift, message).at(Place::file(file).column(&column.name)))
    }

    fn drift(&mut self, file: &str, columns: &[Column]) -> Option<Warning> {
        if self.first.is_none() && !data_names(columns).is_empty() {
            self.first = Some((file.to_owned(), data_names(columns)));
        }
        let (first_file, _) = self.first.as_ref()?;
        let message =
            format!("its columns differ from those of {first_file}: it {}", self.difference(columns)?);
        Some(Warning::new(Code::Drift, message).at(Place::file(file)))
    }

    /// How a file's columns differ from the first file's: `adds note, and lacks day`.
    pub fn difference(&self, columns: &[Column]) -> Option<String> {
        let (_, first_names) = self.first.as_ref()?;
        let names = data_names(columns);
        let changes = [("adds", only_in(&names, first_names)), ("lacks", only_in(first_names, &names))];
        let changes = changes.iter().filter(|(_, names)| !names.is_empty());
        let changes: Vec<String> = changes.map(|(verb, names)| format!("{verb} {}", listed(names))).collect();
        (!names.is_empty() && !changes.is_empty()).then(|| changes.join(", and "))
    }

    pub fn columns(&self) -> Vec<Column> {
        self.columns.values().cloned().collect()
    }

    /// Where each of a file's columns is in the table; `None` if one is not there.
    pub fn places(&self, columns: &[Column]) -> Option<Places> {
        let mut found = Places {
            places: Vec::new(),
            units: Vec::new(),
            constants: Rows::default(),
            width: self.columns.len(),
        };
        for column in columns {
            let (place, _, joined) = self.columns.get_full(&key(column))?;
            found.places.push(place);
            if joined.has_currency && joined.format.is_none() && !column.has_currency {
                found
                    .units
                    .extend(column.format.as_deref().and_then(number_format::unit).map(|unit| (place, unit)));
            }
        }
        Some(found)
    }
}

fn data_names(columns: &[Column]) -> Vec<String> {
    columns.iter().filter(|column| column.take.is_none()).map(|column| column.name.clone()).collect()
}

fn only_in<'a>(these: &'a [String], those: &[String]) -> Vec<&'a String> {
    let those: std::collections::HashSet<String> = those.iter().map(|name| name_key(name)).collect();
    these.iter().filter(|name| !those.contains(&name_key(name))).collect()
}

/// Where one file's columns are in the table.
pub struct Places {
    places: Vec<usize>,
    /// The currency that only a format shows, at each place where other files have other currencies.
    units: Vec<(usize, String)>,
    /// One row of values that follow those of every row; no row if there are none.
    pub constants: Rows,
    width: usize,
}

impl Places {
    /// Moves a batch's cells to their places.
    pub fn arrange(&self, batch: &mut SourceBatch) {
        if self.places.iter().copied().eq(0..self.width) && self.units.is_empty() && self.constants.is_empty()
        {
            return;
        }
        let mut rows =
            Rows::with_capacity(batch.rows.weight() + batch.rows.len() * (self.width - self.places.len()));
        let mut cells = vec![Cell::EMPTY; self.width];
        for row in batch.rows.iter() {
            row.chain(self.constants.iter().flatten())
                .zip(&self.places)
                .for_each(|(cell, &place)| cells[place] = cell);
            for (place, &cell) in cells.iter().enumerate() {
                match self.units.iter().find(|(at, _)| *at == place && cell.kind.is_numeric()) {
                    Some((_, unit)) => {
                        rows.push_cell(Cell { spelt: Some(&format!("{} {unit}", cell.text)), ..cell })
                    }
                    None => rows.push_cell(cell),
                }
            }
            rows.end_row();
        }
        batch.rows = rows;
        batch.remarks.iter_mut().for_each(|remark| remark.column = self.places[remark.column]);
        batch
            .faults
            .iter_mut()
            .for_each(|fault| fault.column = fault.column.map(|column| self.places[column]));
    }
}
