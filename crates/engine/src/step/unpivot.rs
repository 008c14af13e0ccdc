//! `unpivot`: a row for each listed column that has a value, with that column's name beside the value.

use super::reshape::{may_multiply, refuse_same_names};
use super::{Notes, Pipeline, RowStep, live, positions_of};
use crate::diagnostic::{Error, Result};
use crate::table::{Batch, Cell, Column, Kind, Rows};
use crate::text::quoted;
use crate::typing::{Spelling, read_as};

/// Adds the step. With none `listed`, it takes all columns but those in `keep`; without `keep`, all others stay.
pub fn add(
    pipeline: &mut Pipeline,
    listed: Option<&[String]>,
    keep: &[String],
    name: &str,
    value: &str,
) -> Result<()> {
    let before = pipeline.columns.clone();
    let all_but =
        |these: &[usize]| (0..before.len()).filter(|index| !these.contains(index)).collect::<Vec<_>>();
    let mut kept = positions_of(&before, keep).map_err(|error| error.key("keep"))?;
    let listed = listed.map_or_else(|| Ok(all_but(&kept)), |names| positions_of(&before, names))?;
    if keep.is_empty() {
        kept = all_but(&listed);
    }
    if let Some((_, &twice)) = listed.iter().enumerate().find(|(at, index)| listed[..*at].contains(index)) {
        return Err(Error::invalid(format!("{} is listed twice", quoted(&before[twice].name)))
            .hint("list each column once"));
    }
    pipeline.columns = kept.iter().map(|&index| before[index].clone()).collect();
    for index in all_but(&kept) {
        live::refuse_change(&pipeline.columns, &before[index].name)?;
    }
    let name_kind = kind_of_names(listed.iter().map(|&index| before[index].name.as_str()));
    pipeline.columns.push(Column::new(name.trim(), name_kind));
    pipeline.columns.push(values_of(listed.iter().map(|&index| &before[index]), value.trim()));
    refuse_same_names(&pipeline.columns)
        .map_err(|error| error.hint("set name and value to names that are free"))?;
    let listed = listed.into_iter().map(|index| (index, before[index].name.clone())).collect();
    pipeline.add_row_step(Unpivot { kept, listed, name_kind });
    Ok(())
}

/// Headers that were all dates or all whole numbers, such as years, become such values again.
fn kind_of_names<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Kind {
    let mut canonical = String::new();
    for kind in [Kind::Date, Kind::Integer] {
        let is_of_kind =
            |name| read_as(name, kind, &Spelling::default(), &mut canonical) == Ok(kind) && canonical == name;
        if names.clone().all(is_of_kind) {
            return kind;
        }
    }
    Kind::Text
}

/// A column for the values of several. It has a number format only if they agree on it.
fn values_of<'a>(columns: impl Iterator<Item = &'a Column>, name: &str) -> Column {
    let mut values = Column::new(name, Kind::Empty);
    for column in columns.filter(|column| column.kind != Kind::Empty) {
        if values.kind == Kind::Empty {
            values.format.clone_from(&column.format);
        } else if values.format != column.format {
            values.format = None;
        }
        values.kind = values.kind.widen(column.kind).unwrap_or(Kind::Text);
        values.has_currency |= column.has_currency;
    }
    values
}

struct Unpivot {
    kept: Vec<usize>,
    listed: Vec<(usize, String)>,
    name_kind: Kind,
}

impl RowStep for Unpivot {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let mut out = Batch::with_capacity(batch.rows.weight() * 2);
        let mut cells: Vec<Cell> = Vec::new();
        let mut kept = Rows::default();
        for (row, place) in batch.iter() {
            cells.clear();
            cells.extend(row);
            kept.truncate(0);
            kept.push_row(self.kept.iter().map(|&index| cells[index]));
            if !may_multiply(kept.weight(), self.listed.len(), place, notes) {
                continue;
            }
            for (index, name) in &self.listed {
                if !cells[*index].text.trim_start().is_empty() {
                    out.rows.push_cells(&kept.row(0));
                    out.rows.push(self.name_kind, name);
                    out.rows.push_cell(cells[*index]);
                    out.end_row(place);
                }
            }
        }
        Ok(out)
    }
}
