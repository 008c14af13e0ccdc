//! `array_field`: each object of `fieldNames` and `fieldValues` becomes a row.
//!
//! A row has the named fields first, then the record's own columns, which can route it or be picked.

mod fields;

use self::fields::{Fields, Sorter, items};
use super::{Notes, Pipeline, Problem, RowStep, position_of};
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::source::JsonValue;
use crate::table::{Batch, Cell, Column, name_key};

/// The records that give the fields their types, and at a glance their names too.
pub const FIRST_RECORDS: u64 = 10_000;
/// Goes before the name of a record's own column when a field has that name too.
const RECORD: &str = "record.";
const SHAPE: &str = "it must hold an object, or an array of objects, with fieldNames and fieldValues";
/// Stands in for the array of a record that is at fault or has no objects, which then gives one row.
const NO_FIELDS: &str = r#"{"fieldNames":[],"fieldValues":[]}"#;

/// Adds the step, and says how many fields there are. They are learnt from all records, or from the `first`.
pub fn add(pipeline: &mut Pipeline, field: &str, first: Option<u64>) -> Result<usize> {
    let field = position_of(&pipeline.columns, field).map_err(|error| error.key("array_field"))?;
    let mut fields = Fields::default();
    let mut records = 0;
    pipeline.read_ahead(|batch, _| {
        for row in batch.rows.iter() {
            fields.learn(row.cell(field).text, records < FIRST_RECORDS);
            records += 1;
        }
        Ok(first.is_none_or(|first| records < first))
    })?;
    let name = pipeline.columns[field].name.clone();
    let mut columns: Vec<Column> = fields.columns.values().cloned().collect();
    for mut column in pipeline.columns.drain(..) {
        if fields.columns.contains_key(&name_key(&column.name)) {
            column.name = format!("{RECORD}{}", column.name);
        }
        columns.push(column);
    }
    pipeline.columns = columns;
    let count = fields.columns.len();
    pipeline.add_row_step(Expand { field, name, fields });
    Ok(count)
}

/// Refuses to mark waves or to route rows by a name that both a field and one of the record's columns have.
pub fn check_name(name: &str, columns: &[Column]) -> Result<()> {
    let own = format!("{RECORD}{}", name.trim());
    if position_of(columns, name).is_err() || position_of(columns, &own).is_err() {
        return Ok(());
    }
    Err(Error::failed(format!("both the record and the objects of its array have a {name}"))
        .hint(format!("write {own} for the record's; for the objects', give it another name in `columns`"))
        .key("array_field"))
}

/// Makes a row of each object in the column `field`.
struct Expand {
    field: usize,
    name: String,
    fields: Fields,
}

impl RowStep for Expand {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let mut out = Batch::with_capacity(batch.rows.weight());
        let mut sorter = Sorter::new(&self.fields);
        let mut values = vec![JsonValue::NULL; self.fields.columns.len()];
        notes.read = 0;
        for (record, mut place) in batch.iter() {
            let mut items = items(if place.is_record() { record.cell(self.field).text } else { NO_FIELDS });
            notes.read += items.len() as u64;
            if items.is_empty() {
                let warning =
                    Warning::new(Code::EmptyArray, "the array field is empty, so the record gives no row");
                notes.warnings.push(warning.at(notes.origins.place(place)));
                place = place.marker_only();
                items.push(NO_FIELDS);
            }
            for item in items {
                values.fill(JsonValue::NULL);
                let sorted = sorter.sort(item, &mut values);
                for value in &values {
                    value.push_to(&mut out.rows);
                }
                // A copy of the whole array beside each of its objects would grow as its square.
                for (column, cell) in record.clone().enumerate() {
                    out.rows.push_cell(if column == self.field { Cell::EMPTY } else { cell });
                }
                out.end_row(if sorted.is_ok() { place } else { place.marker_only() });
                if let Err(reason) = sorted {
                    let column = Some(self.name.clone());
                    notes.reject(
                        place,
                        Problem { column, value: item.to_owned(), reason, hint: None }.hint(SHAPE),
                    );
                }
            }
        }
        Ok(out)
    }
}
