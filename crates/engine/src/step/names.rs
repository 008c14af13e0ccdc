//! Finds the columns that a job names.

use crate::diagnostic::{Error, Result};
use crate::table::{Column, name_key};
use crate::text::{did_you_mean, quoted};

/// The index of the data column with this name.
pub fn position_of(columns: &[Column], name: &str) -> Result<usize> {
    let key = name_key(name);
    let data = || columns.iter().take_while(|column| column.take.is_none());
    data().position(|column| name_key(&column.name) == key).ok_or_else(|| unknown_column(name, data()))
}

/// The indexes of the data columns with these names.
pub fn positions_of(columns: &[Column], names: &[String]) -> Result<Vec<usize>> {
    names.iter().map(|name| position_of(columns, name)).collect()
}

/// The error for a name that none of the `known` columns has.
pub fn unknown_column<'a>(name: &str, known: impl Iterator<Item = &'a Column>) -> Error {
    let known: indexmap::IndexSet<&str> = known.map(|column| column.name.as_str()).collect();
    Error::invalid(format!("there is no column {}", quoted(name)))
        .hint(did_you_mean(name, &Vec::from_iter(known)))
}
