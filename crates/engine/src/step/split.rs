//! `split`: cuts a column's text into columns, or into rows.

use super::reshape::{Around, may_multiply, replace_column};
use super::{Notes, Pipeline, RowStep, position_of};
use crate::diagnostic::Result;
use crate::table::{Batch, Column, Kind, Rows};

/// Adds the step. Without names to split `into`, each piece gets a row.
pub fn add(pipeline: &mut Pipeline, name: &str, at: &str, into: &[String]) -> Result<()> {
    let column = position_of(&pipeline.columns, name)?;
    let mut new: Vec<Column> = into.iter().map(|name| Column::new(name.trim(), Kind::Text)).collect();
    if new.is_empty() {
        new.push(Column::new(&pipeline.columns[column].name, Kind::Text));
    }
    replace_column(pipeline, column, new)?;
    pipeline.add_row_step(Split { column, at: at.to_owned(), into: into.len() });
    Ok(())
}

struct Split {
    column: usize,
    at: String,
    /// How many columns there are to be; 0 for rows.
    into: usize,
}

fn push_piece(rows: &mut Rows, piece: &str) {
    if piece.is_empty() { rows.push_empty() } else { rows.push(Kind::Text, piece) }
}

impl RowStep for Split {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let mut out = Batch::with_capacity(batch.rows.weight() + 2 * self.into * batch.len());
        let mut around = Around::default();
        for (row, place) in batch.iter() {
            let text = around.take(row, self.column).source_text();
            if self.into > 0 {
                let mut pieces = text.splitn(self.into, &self.at);
                around.push(&mut out, place, |rows| {
                    for _ in 0..self.into {
                        push_piece(rows, pieces.next().unwrap_or_default());
                    }
                });
            } else if may_multiply(around.weight(), text.split(&self.at).count(), place, notes) {
                for piece in text.split(&self.at) {
                    around.push(&mut out, place, |rows| push_piece(rows, piece));
                }
            }
        }
        Ok(out)
    }
}
