//! `array_field`: each object of `fieldNames` and `fieldValues` becomes a row.
//!
//! A row has the named fields first, then the record's own columns, which can route it or be picked.

mod fields;

use std::collections::VecDeque;
use std::sync::Arc;

use self::fields::{Fields, Sorter, items};
use super::columns::position_of;
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::job::ResolvedLink;
use crate::parallel::{Cancel, Ordered};
use crate::source::{Batch, Fault, Held, Remark, Source, push_json_value};
use crate::spill::Spool;
use crate::table::{Cell, Column, name_key};

/// The records that give the fields their types, and at a glance their names too.
pub const FIRST_RECORDS: u64 = 10_000;
/// The memory for records that wait for the last field's name. Past it they go to a temporary file.
const WAITING_BUDGET: usize = 16 << 20;
/// Goes before the name of a record's own column when a field has that name too.
const RECORD: &str = "record.";
const SHAPE: &str = "it must hold an object, or an array of objects, with fieldNames and fieldValues";
/// Stands in for the array of a record that is at fault or has no objects, which then gives one row.
const NO_FIELDS: &str = r#"{"fieldNames":[],"fieldValues":[]}"#;

/// Wraps `source`, and says how many fields there are. They are learnt from all of it, or from its
/// `first` records.
pub fn expand(
    mut source: Box<dyn Source>,
    field: &str,
    first: Option<u64>,
    cancel: &Cancel,
) -> Result<(Box<dyn Source>, usize)> {
    let field = position_of(source.columns(), field).map_err(|error| error.key("array_field"))?;
    let (mut fields, mut held, mut records) = (Fields::default(), VecDeque::new(), 0);
    let (spool, mut is_over) = (Spool::new(WAITING_BUDGET), false);
    while first.is_none_or(|first| records < first) {
        cancel.check()?;
        let Some(batch) = source.next()? else {
            is_over = true;
            break;
        };
        for row in batch.rows.iter() {
            fields.learn(row.cell(field).text, records < FIRST_RECORDS);
            records += 1;
        }
        held.push_back(Held::in_spool(batch, &spool)?);
    }
    let own =
        source.columns().iter().map(|column| match fields.columns.contains_key(&name_key(&column.name)) {
            true => Column { name: format!("{RECORD}{}", column.name), ..column.clone() },
            false => column.clone(),
        });
    let columns = fields.columns.values().cloned().chain(own).collect();
    let (count, fields, queue) = (fields.columns.len(), Arc::new(fields), Ordered::default());
    Ok((Box::new(Expanded { source, held, field, fields, columns, is_over, queue }), count))
}

/// Refuses to mark waves or to route rows by a name that both a field and one of the record's columns have.
pub fn check_keys(link: &ResolvedLink, columns: &[Column]) -> Result<()> {
    let marking = link.shaping.waves.iter().map(|(column, _)| column);
    for name in marking.chain(&link.shaping.sheet_field).chain(&link.shaping.partition_by) {
        let own = format!("{RECORD}{}", name.trim());
        if position_of(columns, name).is_ok() && position_of(columns, &own).is_ok() {
            return Err(Error::failed(format!("both the record and the objects of its array have a {name}"))
                .hint(format!(
                    "write {own} for the record's; for the objects', give it another name in `columns`"
                ))
                .key("array_field"));
        }
    }
    Ok(())
}

struct Expanded {
    source: Box<dyn Source>,
    held: VecDeque<Held>,
    field: usize,
    fields: Arc<Fields>,
    columns: Vec<Column>,
    /// Whether the source has ended.
    is_over: bool,
    queue: Ordered<Result<Batch>>,
}

impl Source for Expanded {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn size(&self) -> Option<u64> {
        self.source.size()
    }

    fn next(&mut self) -> Result<Option<Batch>> {
        let field = self.field;
        while !self.queue.is_full()
            && let Some(held) = self.held.pop_front()
        {
            let fields = Arc::clone(&self.fields);
            self.queue.push(move || Ok(expanded(held.release()?, field, &fields)));
        }
        match self.queue.pop() {
            None if !self.is_over => {
                Ok(self.source.next()?.map(|batch| expanded(batch, field, &self.fields)))
            }
            next => next.transpose(),
        }
    }

    fn detected(&self) -> Vec<(String, String)> {
        self.source.detected()
    }
}

/// A row for each object in the column `field` of a batch.
fn expanded(batch: Batch, field: usize, fields: &Fields) -> Batch {
    let Batch { rows, numbers, origin, faults, remarks, warnings, consumed, .. } = batch;
    let mut out = Batch { origin, warnings, consumed, ..Batch::default() };
    out.faults.extend(faults.iter().filter(|fault| fault.row.is_none()).cloned());
    let (shift, mut remarks) = (fields.columns.len(), remarks.into_iter().peekable());
    let (mut sorter, mut values) = (Sorter::new(fields), vec!["null"; shift]);
    for (index, (record, number)) in rows.iter().zip(numbers).enumerate() {
        let (fault, first) = (faults.iter().find(|fault| fault.row == Some(index)), out.rows.len());
        while let Some(remark) = remarks.next_if(|remark| remark.row <= index) {
            out.remarks.push(Remark { row: first, column: remark.column + shift, ..remark });
        }
        out.faults.extend(fault.map(|fault| {
            let column = fault.column.map(|column| column + shift);
            Fault { row: Some(first), column, ..fault.clone() }
        }));
        let mut items = items(if fault.is_some() { NO_FIELDS } else { record.cell(field).text });
        if items.is_empty() {
            out.remarks.retain(|remark| remark.row < first);
            let warning =
                Warning::new(Code::EmptyArray, "the array field is empty, so the record gives no row");
            out.warnings.push(warning.at(out.origin.place().row(number)));
            out.stand_ins.push(first);
            items.push(NO_FIELDS);
        }
        for item in items {
            values.fill("null");
            if let Err(reason) = sorter.sort(item, &mut values) {
                let (row, column, hint) = (Some(out.rows.len()), Some(field + shift), Some(SHAPE.to_owned()));
                out.faults.push(Fault { row, column, value: item.to_owned(), reason, hint });
            }
            values.iter().for_each(|value| push_json_value(&mut out.rows, value));
            // A copy of the whole array beside each of its objects would grow as its square.
            let own = record.clone().enumerate();
            out.rows.push_row(own.map(|(column, cell)| if column == field { Cell::EMPTY } else { cell }));
            out.numbers.push(number);
        }
    }
    out
}
