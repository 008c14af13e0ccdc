//! Finds the types for a new table: for each column, the first of the database's that holds every value.

use crate::database::{Dialect, TableColumn};
use crate::table::{Column, Kind, Row};

/// What is still possible for each column.
pub struct NewTypes {
    columns: Vec<Candidates>,
    scratch: String,
}

struct Candidates {
    /// The kind that the source or the job gives the column.
    kind: Kind,
    left: Vec<TableColumn>,
}

impl NewTypes {
    pub fn new(dialect: &Dialect, columns: &[Column]) -> NewTypes {
        let candidates = |column: &Column| {
            let mut left: Vec<_> =
                dialect.new_types.iter().map(|it| dialect.column(&column.name, it)).collect();
            // Amounts that are whole today may not be tomorrow.
            if column.kind != Kind::Empty {
                left.retain(|candidate| candidate.sql_type.suits_kind(column.kind));
            }
            Candidates { kind: column.kind, left }
        };
        NewTypes { columns: columns.iter().map(candidates).collect(), scratch: String::new() }
    }

    #[inline]
    pub fn observe(&mut self, row: Row) {
        for (cell, column) in row.zip(&mut self.columns) {
            if cell.kind != Kind::Empty && !column.left.is_empty() {
                column.kind = cell.kind;
                column.left.retain(|it| it.sql_type.suits(cell) && it.fit(cell, &mut self.scratch).is_ok());
            }
        }
    }

    /// The columns, given those that they would be as text.
    pub fn choose(&self, as_text: &[TableColumn]) -> Vec<TableColumn> {
        let choose = |(column, as_text): (&Candidates, &TableColumn)| match column.left.first() {
            Some(first) if column.kind != Kind::Empty => first.clone(),
            _ => as_text.clone(),
        };
        self.columns.iter().zip(as_text).map(choose).collect()
    }
}
