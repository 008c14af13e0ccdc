//! JSON and JSON Lines: each record is a row, and each key that any of them has is a column.
//!
//! `layout` finds where the records are, `framing` divides them, and `keys` finds the columns.

mod framing;
mod keys;
mod layout;
mod scanner;

pub use scanner::{DEEPEST, Value};

use std::cell::OnceCell;
use std::sync::Arc;

use super::building::{Building, Spelt, untypable};
use super::input::{Input, Pass, Piece, Pieces, Pipeline, SAMPLE};
use super::stored_text::stored_as_text;
use super::{Origin, Request, Source, SourceBatch, unique_names};
use crate::diagnostic::{Code, Result, Warning};
use crate::job::SourceFormat;
use crate::table::{Cell, Column, Kind, Rows};
use crate::text::{counted, quoted};
use framing::{Framing, Record, RecordEnds};
use keys::Keys;
use layout::JsonLayout;
use scanner::{Flaw, Key, Scanner};

/// Writes the canonical text of one JSON value that a database or a Parquet file holds.
pub fn spell(text: &str, out: &mut String) -> Spelt {
    let mut scanner = Scanner::new(text);
    let value = scanner.value().ok().filter(|_| scanner.peek().is_none());
    value.and_then(|value| value.spell(out).ok()).unwrap_or_else(|| untypable(out, text))
}

/// Adds one JSON value to the row being built.
pub fn push_json_value(rows: &mut Rows, json: &str) {
    match Scanner::new(json).value() {
        Ok(value) if value.raw.len() == json.len() => value.push_to(rows),
        _ => push_spelt(rows, json),
    }
}

fn push_spelt(rows: &mut Rows, json: &str) {
    let mut text = String::new();
    let kind = spell(json, &mut text).unwrap_or(Kind::Text);
    rows.push_cell(Cell::new(kind, &text));
}

/// An array's items, whose insides are not checked; `None` if `json` is no array.
pub fn json_items(json: &str) -> Option<Vec<Value<'_>>> {
    let mut scanner = Scanner::new(json);
    scanner.array().ok().filter(|_| scanner.peek().is_none())
}

/// The texts of an object's members, each after its key in quotes; `None` if `json` is no object.
pub fn json_members(json: &str) -> Option<Vec<(&str, &str)>> {
    let (mut scanner, mut members) = (Scanner::new(json), Vec::new());
    scanner.object(&[], &mut members).ok().filter(|()| scanner.peek().is_none())?;
    let texts = members.into_iter().map(|(key, value)| match key {
        Key::Other(key) => (key.raw, value.raw),
        Key::Likely => unreachable!("no key was likely"),
    });
    Some(texts.collect())
}

/// The records that are looked at for numbers in strings.
const ROWS_LOOKED_AT: usize = 200;

/// A JSON text. It holds nothing open until its first batch is asked for.
pub struct Json {
    input: Input,
    request: Request,
    columns: Vec<Column>,
    parser: Arc<Parser>,
    warnings: Vec<Warning>,
    batches: Option<Pipeline<Pieces<RecordEnds>, (SourceBatch, bool)>>,
    records: u64,
}

struct Parser {
    layout: Arc<JsonLayout>,
    keys: Keys,
    origin: Arc<Origin>,
    /// At a glance, keys that the first records lack are passed over.
    glance: bool,
}

impl Json {
    pub fn open(input: Input, format: SourceFormat, request: &Request) -> Result<Self> {
        let burst = input.burst(request);
        let layout = JsonLayout::find(
            &mut input.text(Pass::Early, request)?,
            format,
            request.link(),
            burst.is_some(),
        )?;
        let layout = Arc::new(layout);
        let mut text = input.text(Pass::Early, request)?;
        layout.enter(&mut text)?;
        let wanted =
            [burst, request.glance.then_some(SAMPLE), request.link().limit].into_iter().flatten().min();
        let keys = Keys::scan(text, &layout, wanted.unwrap_or(u64::MAX).max(1), burst.is_some())?;
        if matches!(layout.framing, Framing::InnerArray | Framing::Keyed)
            && burst.is_none()
            && wanted.is_none_or(|wanted| keys.records < wanted)
        {
            framing::check_one_object(input.text(Pass::Early, request)?)?;
        }
        let names = unique_names((0..).zip(keys.found.keys()));
        let column = |((letter, name), (kind, _)): ((u32, String), &(Kind, u64))| Column {
            letter: Some(letter),
            ..Column::new(name, *kind)
        };
        let columns = (0..).zip(names).zip(keys.found.values()).map(column).collect();
        let origin = Arc::new(input.origin());
        let empty = (keys.records == 0).then(|| Warning::new(Code::Empty, "the file has no records"));
        let warnings = empty
            .into_iter()
            .chain(layout.warning.clone())
            .map(|warning| warning.at(origin.place()))
            .collect();
        let parser = Arc::new(Parser { layout, keys, origin, glance: request.glance });
        Ok(Json { input, request: request.clone(), columns, parser, warnings, batches: None, records: 0 })
    }

    /// Names the columns whose first strings are all numbers. Dates are strings in any JSON, so those are no news.
    fn numbers_in_strings(&self, batch: &SourceBatch) -> Vec<Warning> {
        let mut texts = vec![Vec::new(); self.columns.len()];
        for (row, &number) in batch.rows.iter().zip(&batch.numbers).take(ROWS_LOOKED_AT) {
            for (cell, texts) in row.zip(&mut texts).filter(|(cell, _)| cell.kind == Kind::Text) {
                texts.push((number, cell.text.to_owned()));
            }
        }
        let mut warnings = Vec::new();
        for (column, texts) in self.columns.iter().zip(&texts) {
            let warning = stored_as_text(texts, &column.name, self.request.link().spelling());
            if let Some(warning) = warning.filter(|warning| warning.choices == [Kind::Number.name()]) {
                warnings.push(batch.origin.locate(warning));
            }
        }
        warnings
    }

    fn start(&self) -> Result<Pipeline<Pieces<RecordEnds>, (SourceBatch, bool)>> {
        let (mut text, layout) = (self.input.text(Pass::Last, &self.request)?, &self.parser.layout);
        layout.enter(&mut text)?;
        let (parser, eager) = (Arc::clone(&self.parser), self.input.burst(&self.request).is_some());
        Ok(Pipeline::new(
            Pieces::new(text, RecordEnds::new(layout.framing, layout.shape), eager),
            eager,
            move |piece| parser.parse(&piece),
        ))
    }
}

impl Parser {
    /// A piece's rows, and whether they are the last.
    fn parse(&self, piece: &Piece) -> Result<(SourceBatch, bool)> {
        let (mut building, mut values) = (Building::new(&self.origin), vec![None; self.keys.found.len()]);
        let last = self.layout.walk(
            piece,
            &self.origin.label,
            &OnceCell::from(self.keys.likely.clone()),
            |record| {
                if let Err(reason) = self.place(&record, &mut values) {
                    building.fault(None, record.raw, reason);
                }
                for (column, value) in values.iter_mut().enumerate() {
                    push(column, value.take().unwrap_or(Value::NULL), &mut building);
                }
                building.end_row(record.line);
            },
        )?;
        Ok((SourceBatch { consumed: piece.consumed, ..building.batch }, last))
    }

    /// Puts each of a record's values in its column.
    #[inline]
    fn place<'a>(&self, record: &Record<'a, '_>, values: &mut [Option<Value<'a>>]) -> Result<(), String> {
        let members = record.members.as_ref().map_err(not_json)?;
        for (place, (key, value)) in members.iter().enumerate() {
            let column = match key {
                Key::Likely if place < values.len() => place,
                Key::Likely => {
                    let [values, columns] = [(members.len(), "value"), (values.len(), "column")]
                        .map(|(count, noun)| counted(count as u64, noun));
                    return Err(format!("the row has {values} but the table has {columns}"));
                }
                Key::Other(key)
                    if let Some(column) = key.plain().and_then(|name| self.keys.found.get_index_of(name)) =>
                {
                    column
                }
                Key::Other(key) => {
                    match self.keys.found.get_index_of(&keys::name(key).map_err(|flaw| not_json(&flaw))?) {
                        Some(column) => column,
                        None if self.glance => continue,
                        None => {
                            return Err(format!(
                                "the key {} is not in the first records, which gave the columns",
                                key.raw
                            ));
                        }
                    }
                }
            };
            if values[column].replace(*value).is_some() {
                let name = self.keys.found.get_index(column).map_or("", |(name, _)| name);
                return Err(format!("the record has the key {} twice", quoted(name)));
            }
        }
        Ok(())
    }
}

fn not_json(flaw: &Flaw) -> String {
    format!("the record is not valid JSON: {flaw}")
}

#[inline]
fn push(column: usize, value: Value, building: &mut Building) {
    if let Some(text) = value.plain() {
        return building.batch.rows.push(value.kind, text);
    }
    let mut flaw = None;
    building.push(column, |out| {
        value.spell(out).map_err(|found| flaw = Some(found)).unwrap_or(Some(Kind::Empty))
    });
    if let Some(flaw) = flaw {
        building.fault(Some(column), value.raw, not_json(&flaw));
    }
}

impl Source for Json {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn size(&self) -> Option<u64> {
        self.input.size()
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        let batches = match self.batches {
            Some(ref mut batches) => batches,
            None => self.batches.insert(self.start()?),
        };
        let Some((mut batch, last)) = batches.pop()? else { return Ok(None) };
        if last {
            batches.stop();
        }
        // An array is often all on one line, so its records are known by their places in it.
        if self.parser.layout.framing != Framing::Lines {
            batch.numbers = (self.records + 1..).take(batch.rows.len()).collect();
        }
        if self.records == 0 {
            self.warnings.extend(self.numbers_in_strings(&batch));
        }
        self.records += batch.rows.len() as u64;
        batch.warnings.append(&mut self.warnings);
        Ok(Some(batch))
    }

    fn detected(&self) -> Vec<(String, String)> {
        let path = &self.parser.layout.path;
        let is_found = !path.is_empty() && self.request.link().range.is_empty();
        Vec::from_iter(is_found.then(|| ("range".to_owned(), path.join("."))))
    }
}
