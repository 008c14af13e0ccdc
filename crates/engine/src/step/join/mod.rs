//! `join`: adds the columns of another link's matching rows. [`compare`] matches rows in the same way.

pub mod compare;
mod hash_table;
mod matching;
mod other;
mod partitioned;

use std::sync::Arc;

use self::matching::{Combine, Matching};
use self::other::{Other, Partner, Unmatched};
use super::{Notes, Pipeline, position_of};
use crate::diagnostic::{Code, Error, Result};
use crate::job::{ColumnPick, JoinKind, Partners};
use crate::table::{Batch, Key, Row, RowPlace};
use crate::text::quoted;

const REPEATS: &str =
    "remove one of the rows, join on more columns, or add many = true to get a row for each";

/// Adds the step. By default it adds all of the other link's `columns` but its key.
pub fn add(
    pipeline: &mut Pipeline,
    partners: &Partners,
    columns: Option<&[ColumnPick]>,
    kind: JoinKind,
    many: bool,
) -> Result<()> {
    let wanted = if kind == JoinKind::Anti { &[] } else { columns.unwrap_or(&[ColumnPick::Rest]) };
    let key = pipeline.key(&partners.here).map_err(|error| error.key("on"))?;
    let other = Other::new(&pipeline.context, partners, wanted)?;
    let width = pipeline.columns.len();
    let key_name = partners.here.names.join(", ");
    let matching = Matching {
        other: Arc::clone(&other),
        key: key.clone(),
        matches_empty: false,
        hint_for_repeats: (!many && kind != JoinKind::Anti).then_some(REPEATS),
        combine: Arc::new(Join { kind, other: Arc::clone(&other), key: key.clone(), key_name }),
    };
    matching.add(pipeline)?;
    for column in &other.columns {
        let mut column = column.clone();
        if position_of(&pipeline.columns, &column.name).is_ok() {
            column.name = format!("{}.{}", partners.name, column.name);
        }
        if position_of(&pipeline.columns, &column.name).is_ok() {
            let error = Error::invalid(format!("two columns would be called {}", quoted(&column.name)));
            return Err(error
                .hint("list the other link's columns, and give this one another name")
                .key("columns"));
        }
        pipeline.columns.push(column);
    }
    if kind == JoinKind::Full {
        let table = Arc::clone(&other);
        let push_cells = move |row: Row, out: &mut Batch| {
            for column in 0..width {
                match key.columns().iter().position(|&of_key| of_key == column) {
                    Some(part) => out.rows.push_cell(row.cell(part)),
                    None => out.rows.push_empty(),
                }
            }
            out.rows.push_cells(&table.values(row));
        };
        pipeline.add_step(Unmatched::new(&other, push_cells)?);
    }
    Ok(())
}

struct Join {
    kind: JoinKind,
    other: Arc<Other>,
    key: Key,
    key_name: String,
}

impl Combine for Join {
    fn combine(
        &self,
        row: Row,
        place: RowPlace,
        partners: &mut dyn Iterator<Item = Partner>,
        out: &mut Batch,
        notes: &mut Notes,
    ) {
        let mut has_partner = false;
        for partner in partners {
            has_partner = true;
            match self.kind {
                JoinKind::Anti => return,
                JoinKind::Full => self.other.mark_matched(&partner),
                JoinKind::Left | JoinKind::Inner => {}
            }
            out.rows.push_cells(&row);
            out.push(&self.other.values(partner.row), place);
        }
        if has_partner {
            return;
        }
        notes.count_not_found(|| self.key.spelt(&row));
        if self.kind == JoinKind::Left {
            let message = || {
                format!("{} is not a key of {}; left empty", quoted(&self.key.spelt(&row)), self.other.name)
            };
            notes.count(Code::NotFound, place, &self.key_name, message);
        }
        if self.kind != JoinKind::Inner {
            out.rows.push_cells(&row);
            for _ in &self.other.columns {
                out.rows.push_empty();
            }
            out.end_row(place);
        }
    }
}
