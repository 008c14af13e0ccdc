//! `flatten`: opens one level of a column of JSON. Objects become columns, and arrays become rows.
//!
//! Every row is looked at first, since the last may have a key that no other has. A column with any
//! array in it becomes rows, where a value that is no array stays as it is.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::reshape::{Around, may_multiply, replace_column};
use super::{Notes, Pipeline, Problem, RowStep, position_of};
use crate::diagnostic::{Error, Result};
use crate::source::{push_json_value, unique_names};
use crate::table::{Batch, Cell, Column, EXCEL_COLUMNS, Kind, RowPlace, Rows};
use crate::text::{grouped, quoted};

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, name: &str) -> Result<()> {
    let column = position_of(&pipeline.columns, name)?;
    let own = pipeline.columns[column].clone();
    let mut shape = Shape::default();
    pipeline.read_ahead(|batch, _| {
        for row in batch.rows.iter() {
            shape.learn(row.cell(column), &own.name)?;
        }
        Ok(true)
    })?;
    let mut new = Vec::new();
    if shape.has_arrays || shape.others.is_some() || shape.keys.is_empty() {
        let objects = if shape.keys.is_empty() || !shape.has_arrays { Kind::Empty } else { Kind::Json };
        new.push(Column::new(
            &own.name,
            widened(widened(shape.items, objects), shape.others.unwrap_or_default()),
        ));
    }
    let keeps_column = !new.is_empty();
    if !shape.has_arrays {
        let names = unique_names(shape.keys.keys().map(|key| (0, format!("{}.{key}", own.name))));
        new.extend(names.into_iter().zip(shape.keys.values()).map(|(name, kind)| Column::new(name, *kind)));
    }
    replace_column(pipeline, column, new)?;
    pipeline.add_row_step(Flatten { column, name: own.name, shape, keeps_column });
    Ok(())
}

/// What a cell holds.
enum Content<'a> {
    Object(Vec<(Key<'a>, &'a RawValue)>),
    Array(Vec<&'a RawValue>),
    /// Text that starts as an object or an array does, and is neither.
    Broken(serde_json::Error),
    Other,
}

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Reads an object's members in their order, a repeated key included.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(Key<'a>, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn content(cell: Cell<'_>) -> Content<'_> {
    let text = cell.text.trim();
    let parsed = match text.as_bytes().first() {
        Some(b'[') => serde_json::from_str(text).map(Content::Array),
        Some(b'{') => {
            let mut json = serde_json::Deserializer::from_str(text);
            json.deserialize_map(Members).and_then(|members| json.end().map(|()| Content::Object(members)))
        }
        _ => Ok(Content::Other),
    };
    parsed.unwrap_or_else(Content::Broken)
}

fn widened(a: Kind, b: Kind) -> Kind {
    a.widen(b).unwrap_or(Kind::Text)
}

/// What the whole column holds.
#[derive(Default)]
struct Shape {
    has_arrays: bool,
    /// The type of the arrays' items.
    items: Kind,
    /// The objects' keys in order of first appearance, each with the type of its values.
    keys: IndexMap<String, Kind, foldhash::fast::FixedState>,
    /// The type of the values that are neither, if there are any.
    others: Option<Kind>,
    spare: Rows,
}

impl Shape {
    fn kind_of(&mut self, value: &RawValue) -> Kind {
        self.spare.truncate(0);
        push_json_value(&mut self.spare, value.get());
        self.spare.end_row();
        self.spare.row(0).cell(0).kind
    }

    fn learn(&mut self, cell: Cell, name: &str) -> Result<()> {
        match content(cell) {
            Content::Array(items) => {
                self.has_arrays = true;
                for item in items {
                    self.items = widened(self.items, self.kind_of(item));
                }
            }
            Content::Object(members) => {
                for (Key(key), value) in members {
                    let kind = self.kind_of(value);
                    match self.keys.get_mut(&*key) {
                        Some(known) => *known = widened(*known, kind),
                        None => drop(self.keys.insert(key.into_owned(), kind)),
                    }
                }
            }
            Content::Other if !is_nothing(cell) => {
                self.others = Some(widened(self.others.unwrap_or_default(), cell.kind))
            }
            Content::Other | Content::Broken(_) => {}
        }
        if self.keys.len() > EXCEL_COLUMNS as usize {
            let most = grouped(EXCEL_COLUMNS.into());
            return Err(Error::failed(format!("the objects in {name} have more than {most} different keys"))
                .hint("keys that are data, such as ids, cannot become columns"));
        }
        Ok(())
    }
}

fn is_nothing(cell: Cell) -> bool {
    matches!(cell.text.trim(), "" | "null")
}

struct Flatten {
    column: usize,
    name: String,
    shape: Shape,
    /// Whether the column itself stays, for the items of arrays or the values that are no objects.
    keeps_column: bool,
}

impl Flatten {
    fn reject(&self, cell: Cell, why: impl fmt::Display, place: RowPlace, notes: &mut Notes) {
        notes.reject(place, Problem::in_cell(&self.name, cell, format!("{} {why}", quoted(cell.text))));
    }
}

impl RowStep for Flatten {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let mut out = Batch::with_capacity(batch.rows.weight());
        let mut around = Around::default();
        let mut values = vec![None; if self.shape.has_arrays { 0 } else { self.shape.keys.len() }];
        for (row, place) in batch.iter() {
            let cell = around.take(row, self.column);
            let mut kept = if is_nothing(cell) { Cell::EMPTY } else { cell };
            values.fill(None);
            match content(cell) {
                Content::Broken(why) => {
                    self.reject(cell, format!("is not JSON: {why}"), place, notes);
                    continue;
                }
                Content::Array(items) if items.is_empty() => kept = Cell::EMPTY,
                Content::Array(items) => {
                    if may_multiply(around.weight(), items.len(), place, notes) {
                        for item in items {
                            around.push(&mut out, place, |rows| push_json_value(rows, item.get()));
                        }
                    }
                    continue;
                }
                Content::Object(members) if !self.shape.has_arrays => {
                    kept = Cell::EMPTY;
                    let mut repeated = None;
                    for (Key(key), value) in members {
                        if let Some(index) = self.shape.keys.get_index_of(&*key)
                            && values[index].replace(value).is_some()
                        {
                            repeated = Some(key);
                        }
                    }
                    if let Some(key) = repeated {
                        self.reject(cell, format!("has the key {} twice", quoted(&key)), place, notes);
                        continue;
                    }
                }
                Content::Object(_) | Content::Other => {}
            }
            around.push(&mut out, place, |rows| {
                if self.keeps_column {
                    rows.push_cell(kept);
                }
                for value in &values {
                    push_json_value(rows, value.map_or("null", RawValue::get));
                }
            });
        }
        Ok(out)
    }
}
